//! A parsed URL: the addresses to connect to, the TLS configuration, and a form safe to display.
//!
//! Only the origin goes through the URL parser, which would percent-encode the placeholders in the
//! path and query.

use super::error::FieldError;
use super::secrets::{REDACTED, Secrets};
use super::template::{EscapeContext, RenderPhase, Template};
use super::tls::build_connector;
use hyper::header::HeaderValue;
use hyper::http::uri::Authority;
use percent_encoding::percent_decode_str;
use std::net::SocketAddr;
use std::path::Path;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use url::{Position, Url};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Transport {
    Http,
    WebSocket,
}

#[derive(Clone)]
pub(super) struct Target {
    pub transport: Transport,
    /// The host, and the port unless it is the scheme's default.
    pub authority: Authority,
    pub addresses: Vec<SocketAddr>,
    pub tls: Option<(TlsConnector, ServerName<'static>)>,
    /// The URL's user and password, as the value of an `Authorization` header.
    pub credentials: Option<HeaderValue>,
    /// The path and the query.
    pub path: Template,
    /// The URL without credentials or query.
    pub redacted_url: String,
}

impl Target {
    /// Parses `url` and resolves its host. Its path may use the placeholders of `phase`.
    pub fn new(
        url: &str,
        phase: RenderPhase,
        certificates: Option<&Path>,
    ) -> Result<Self, FieldError> {
        let (origin, path) = parse_origin(url)?;
        let (transport, uses_tls) = match origin.scheme() {
            "http" => (Transport::Http, false),
            "https" => (Transport::Http, true),
            "ws" => (Transport::WebSocket, false),
            "wss" => (Transport::WebSocket, true),
            _ => return Err(FieldError::UnsupportedScheme),
        };
        let authority: Authority = origin[Position::BeforeHost..Position::AfterPort]
            .parse()
            .map_err(|_| FieldError::InvalidAuthority)?;
        let path_template = Template::parse(&path, EscapeContext::Url, phase)?;
        let addresses = origin.socket_addrs(|| None).map_err(FieldError::HostLookup)?;
        let mut tls = None;
        if uses_tls {
            let host = authority.host().trim_matches(['[', ']']).to_owned();
            let name = ServerName::try_from(host).map_err(|_| FieldError::InvalidAuthority)?;
            tls = Some((build_connector(certificates)?, name));
        }
        let path_without_query = path.split('?').next().unwrap_or_default();
        Ok(Target {
            transport,
            addresses,
            tls,
            credentials: encode_basic_credentials(&origin),
            path: path_template,
            redacted_url: format!("{}://{authority}{path_without_query}", origin.scheme()),
            authority,
        })
    }

    pub fn scheme(&self) -> &'static str {
        match (self.transport, &self.tls) {
            (Transport::Http, None) => "http",
            (Transport::Http, Some(_)) => "https",
            (Transport::WebSocket, None) => "ws",
            (Transport::WebSocket, Some(_)) => "wss",
        }
    }

    /// Adds the credentials, the values of the query and the variables of the path to `secrets`.
    pub fn collect_secrets(&self, secrets: &mut Secrets) {
        let header = self.credentials.as_ref().and_then(|value| value.to_str().ok());
        let encoded = header.unwrap_or_default().trim_prefix("Basic ");
        secrets.add_value(encoded);
        let decoded = data_encoding::BASE64.decode(encoded.as_bytes()).unwrap_or_default();
        let decoded = String::from_utf8_lossy(&decoded);
        // A user without a password is a token.
        let (user, password) = decoded.split_once(':').unwrap_or_default();
        secrets.add_value(if password.is_empty() { user } else { password });
        let path = self.path.collect_variables(secrets);
        for pair in path.split_once('?').unwrap_or_default().1.split('&') {
            secrets.add_value(pair.split_once('=').map_or(pair, |(_, value)| value));
        }
    }

    /// Returns this target without the secrets of its credentials and path.
    pub fn redact(&self) -> Self {
        let credentials = self.credentials.as_ref().map(|_| HeaderValue::from_static(REDACTED));
        Target { credentials, path: self.path.redact(str::to_owned), ..self.clone() }
    }

    /// Returns an HTTP target for `path` on the same server.
    pub fn with_http_path(&self, path: &str, phase: RenderPhase) -> Result<Self, FieldError> {
        let path = Template::parse(path, EscapeContext::Url, phase)?;
        Ok(Target { transport: Transport::Http, path, ..self.clone() })
    }
}

/// Returns the scheme, credentials, host and port of `url` as a [`Url`], and its unparsed path and
/// query, which start with `/`. The fragment is discarded.
fn parse_origin(url: &str) -> Result<(Url, String), FieldError> {
    let url = url.split('#').next().unwrap_or_default();
    let (scheme, rest) = url.split_once("://").ok_or(FieldError::UnsupportedScheme)?;
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    // The parser would end the authority at a backslash, and take `DOMAIN\user` for a host.
    let authority = authority.replace('\\', "%5C");
    let origin = Url::parse(&format!("{scheme}://{authority}")).map_err(|error| match error {
        url::ParseError::RelativeUrlWithoutBase => FieldError::UnsupportedScheme,
        // Also the result of a password with an unencoded `/` or `?`, so the text is not kept.
        _ => FieldError::InvalidAuthority,
    })?;
    let path = if path.starts_with('/') { path.to_owned() } else { format!("/{path}") };
    Ok((origin, path))
}

/// Returns the credentials of `url` in the format of RFC 7617, or `None` if it has none.
fn encode_basic_credentials(url: &Url) -> Option<HeaderValue> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let mut credentials: Vec<u8> = percent_decode_str(url.username()).collect();
    credentials.push(b':');
    credentials.extend(percent_decode_str(url.password().unwrap_or_default()));
    HeaderValue::try_from(format!("Basic {}", data_encoding::BASE64.encode(&credentials))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_target(url: &str) -> Result<Target, FieldError> {
        Target::new(url, RenderPhase::Session, None)
    }

    #[test]
    fn credentials_are_percent_decoded_and_base64_encoded() {
        for (user_info, expected) in [
            ("Aladdin:open%20sesame", "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="),
            ("a:b", "Basic YTpi"),
            ("100%", "Basic MTAwJTo="),
            (r"a\b:c@d:e", "Basic YVxiOmNAZDpl"),
        ] {
            let target = parse_target(&format!("http://{user_info}@127.0.0.1")).unwrap();
            assert_eq!(target.credentials.unwrap(), expected);
            assert_eq!(target.authority, "127.0.0.1");
        }
    }

    #[test]
    fn origin_is_parsed_and_path_stays_a_template() {
        for (url, address, redacted_url) in [
            ("HTTP://127.0.0.1", "127.0.0.1:80", "http://127.0.0.1/"),
            ("http://u:p@127.0.0.1:81?q#f", "127.0.0.1:81", "http://127.0.0.1:81/"),
            ("ws://[::1]:82/a/../{{session}}?q", "[::1]:82", "ws://[::1]:82/a/../{{session}}"),
        ] {
            let target = parse_target(url).unwrap();
            assert_eq!(target.addresses, [address.parse().unwrap()]);
            assert_eq!(target.redacted_url, redacted_url);
        }
    }

    #[test]
    fn invalid_origins_are_rejected() {
        for url in ["127.0.0.1:80", "://127.0.0.1", "ftp://127.0.0.1"] {
            assert!(matches!(parse_target(url), Err(FieldError::UnsupportedScheme)), "{url}");
        }
        for url in
            ["http:///a", "http://127.0.0.1:65536", r"http://127.0.0.1\a", "ws://{{session}}"]
        {
            assert!(matches!(parse_target(url), Err(FieldError::InvalidAuthority)), "{url}");
        }
    }
}
