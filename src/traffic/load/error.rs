//! Errors that prevent a load test from running. No variant stores a header value, a password or
//! a query, so no message can reveal a secret.

use hyper::header::HeaderName;
use std::path::PathBuf;
use std::{fmt, io};
use tokio_rustls::rustls::{self, pki_types::pem};

const PLACEHOLDER_NAMES: &str = "message, messages, surface, turn, sequence, context, session, record, setup.FIELD and env.NAME";

/// The reason that a load test cannot run. The message never includes a header value, a password
/// or a query.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(pub(super) LoadErrorKind);

#[derive(Debug, thiserror::Error)]
pub(super) enum LoadErrorKind {
    #[error("{0}: {1}")]
    InvalidField(PlanField, FieldError),
    #[error("{{{{setup}}}} has no value without a setup request")]
    MissingSetup,
    #[error("the URL or a header contains an invalid character")]
    InvalidCharacter,
    #[error("there is nothing to send")]
    EmptyRecording,
    #[error("cannot start a thread: {0}")]
    ThreadSpawn(io::Error),
    #[error("a thread of the generator failed")]
    ThreadPanic,
    #[error("cannot write the {name} log: {cause}")]
    LogWrite { name: &'static str, cause: io::Error },
}

/// The field of a [`Plan`](super::Plan) that a [`FieldError`] refers to.
#[derive(Clone, Copy, Debug)]
pub(super) enum PlanField {
    Url,
    Method,
    Header { index: usize },
    Body,
    SetupUrl,
    SetupBody,
}

impl PlanField {
    pub fn wrap_error(self, error: FieldError) -> LoadError {
        LoadError(LoadErrorKind::InvalidField(self, error))
    }
}

impl fmt::Display for PlanField {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            PlanField::Url => out.write_str("the URL"),
            PlanField::Method => out.write_str("the method"),
            PlanField::Header { index } => write!(out, "header {}", index + 1),
            PlanField::Body => out.write_str("the body"),
            PlanField::SetupUrl => out.write_str("the setup URL"),
            PlanField::SetupBody => out.write_str("the setup body"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum FieldError {
    #[error("it must begin with http://, https://, ws:// or wss://")]
    UnsupportedScheme,
    #[error("its host or port cannot be read; percent-encode any / ? or # in a password")]
    InvalidAuthority,
    #[error("cannot find its host: {0}")]
    HostLookup(io::Error),
    #[error("it must be HTTP or HTTPS")]
    HttpRequired,

    #[error("{}: {cause}", path.display())]
    UnreadableCertificates { path: PathBuf, cause: pem::Error },
    #[error("{} has no certificate to trust", .0.display())]
    NoCertificateInFile(PathBuf),
    #[error("the system has no certificate to trust")]
    NoSystemCertificate,
    #[error("{0}")]
    TlsConfig(rustls::Error),

    #[error("it must be one word, such as PUT")]
    InvalidMethod,
    #[error("write it as `Name: value`")]
    MalformedHeader,
    #[error("{0} is computed from each body, and cannot be set")]
    ReservedHeader(HeaderName),

    #[error("a {{{{ has no }}}}")]
    UnclosedPlaceholder,
    #[error("a {{{{ is not followed by a name; the names are {PLACEHOLDER_NAMES}")]
    MalformedPlaceholder,
    #[error("there is no {{{{{0}}}}}; the names are {PLACEHOLDER_NAMES}")]
    UnknownPlaceholder(String),
    #[error("{{{{{0}}}}} has no value yet when this template is rendered")]
    UnavailablePlaceholder(String),
    #[error("a backslash precedes a {{{{")]
    EscapedPlaceholder,
    #[error("it needs {{{{message}}}} or {{{{messages}}}}")]
    MissingMessagePlaceholder,
    #[error(
        "a client sends no messages, so it cannot have {{{{message}}}}, {{{{messages}}}} or {{{{surface}}}}"
    )]
    MessagePlaceholderInClient,
    #[error("the variable {0} is not set")]
    UnsetVariable(String),
    #[error("it is not JSON: {0}")]
    InvalidJson(serde_json::Error),
    #[error("spaces and letters outside ASCII must be percent-encoded")]
    UnencodedUrl,
}
