//! The causes by which failed requests are grouped. No variant stores text from a request or a
//! reply, so the number of groups is bounded and no secret can reach a report.

use std::error::Error;
use std::{fmt, io};
use tokio_rustls::rustls::{self, CertificateError};
use tokio_tungstenite::tungstenite::{self, error::ProtocolError};

// Unix error numbers for "too many open files", which have no `io::ErrorKind`.
const ENFILE: i32 = 23;
const EMFILE: i32 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RequestError {
    /// An HTTP status outside 200 to 299.
    Status(u16),
    /// The reply contains the text of `Plan::error_if`, or is an object with an `error` object.
    ErrorTextMatched,
    /// A client's reply is invalid, or ends in a failure.
    InvalidStream,
    /// A client's reply is valid, but its final UI is not that of a recorded turn.
    StateMismatch,
    Timeout,
    /// The backend closed the connection cleanly, but before it replied.
    Closed,
    /// The backend sent a WebSocket close frame with this code.
    ClosedWithCode(u16),
    Io(io::ErrorKind),
    TooManyOpenFiles,
    UntrustedCertificate,
    ExpiredCertificate,
    HostnameMismatch,
    Tls,
    ProtocolViolation,
    MissingSetupField,
    /// A rendered header or URL contains an invalid character.
    InvalidValue,
}

impl RequestError {
    /// Classifies `error` by the first recognized type in its chain of sources.
    fn from_error_chain(error: &(dyn Error + 'static)) -> RequestError {
        if let Some(error) = error.downcast_ref() {
            RequestError::from_tls_error(error)
        } else if let Some(error) = error.downcast_ref() {
            RequestError::from_io_error(error)
        } else if let Some(error) = error.downcast_ref() {
            RequestError::from_websocket_error(error)
        } else if error.downcast_ref().is_some_and(hyper::Error::is_parse) {
            RequestError::ProtocolViolation
        } else {
            error.source().map_or(RequestError::Closed, RequestError::from_error_chain)
        }
    }

    fn from_tls_error(error: &rustls::Error) -> RequestError {
        let rustls::Error::InvalidCertificate(cause) = error else { return RequestError::Tls };
        match cause {
            CertificateError::ExpiredContext { .. } => RequestError::ExpiredCertificate,
            CertificateError::NotValidForNameContext { .. } => RequestError::HostnameMismatch,
            _ => RequestError::UntrustedCertificate,
        }
    }

    fn from_io_error(error: &io::Error) -> RequestError {
        if let Some(tls_error) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
            RequestError::from_tls_error(tls_error)
        } else if error.kind() == io::ErrorKind::UnexpectedEof {
            RequestError::Closed
        } else if cfg!(unix) && matches!(error.raw_os_error(), Some(ENFILE | EMFILE)) {
            RequestError::TooManyOpenFiles
        } else {
            RequestError::Io(error.kind())
        }
    }

    fn from_websocket_error(error: &tungstenite::Error) -> RequestError {
        match error {
            tungstenite::Error::Http(reply) => RequestError::Status(reply.status().as_u16()),
            tungstenite::Error::ConnectionClosed
            | tungstenite::Error::AlreadyClosed
            | tungstenite::Error::Protocol(
                ProtocolError::ResetWithoutClosingHandshake
                | ProtocolError::HandshakeIncomplete
                | ProtocolError::SendAfterClosing,
            ) => RequestError::Closed,
            tungstenite::Error::Io(error) => RequestError::from_io_error(error),
            _ => RequestError::ProtocolViolation,
        }
    }

    /// Returns true if the backend received the request and replied.
    pub fn has_reply(&self) -> bool {
        matches!(
            self,
            RequestError::Status(_)
                | RequestError::ErrorTextMatched
                | RequestError::InvalidStream
                | RequestError::StateMismatch
        )
    }

    /// Returns true if the request's duration belongs in the latency histogram. Fast failures,
    /// such as a refused connection, would make the backend look faster than it is.
    pub fn has_latency(&self) -> bool {
        self.has_reply() || *self == RequestError::Timeout
    }
}

impl<E: Error + 'static> From<E> for RequestError {
    fn from(error: E) -> Self {
        RequestError::from_error_chain(&error)
    }
}

/// These texts are the keys of `errors_by_cause` in the JSON report.
impl fmt::Display for RequestError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            RequestError::Status(status) => return write!(out, "HTTP {status}"),
            RequestError::ClosedWithCode(code) => {
                return write!(out, "WebSocket closed with code {code}");
            }
            RequestError::Io(io::ErrorKind::BrokenPipe) => "connection reset",
            RequestError::Io(kind) => return kind.fmt(out),
            RequestError::ErrorTextMatched => "reply marked as an error",
            RequestError::InvalidStream => "invalid_stream",
            RequestError::StateMismatch => "state_mismatch",
            RequestError::Timeout => "timed out",
            RequestError::Closed => "connection closed before the reply",
            RequestError::TooManyOpenFiles => "too many open files in the generator",
            RequestError::UntrustedCertificate => "TLS certificate not trusted for this host",
            RequestError::ExpiredCertificate => "TLS certificate has expired",
            RequestError::HostnameMismatch => "TLS certificate has no subjectAltName for this host",
            RequestError::Tls => "TLS failed",
            RequestError::ProtocolViolation => "reply breaks the protocol",
            RequestError::MissingSetupField => "setup reply lacks a field that a template names",
            RequestError::InvalidValue => "value does not fit in a header or URL",
        })
    }
}
