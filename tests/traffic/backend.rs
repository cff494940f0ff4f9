//! A backend for `load` to send to, which logs every request.

use axum::Router;
use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};

/// An id in the setup reply. Unless it is escaped, it changes the structure of JSON or a URL.
pub const ROOM_ID: &str = "a\"},\\ /?&é{{record}}";

#[derive(Clone)]
pub struct ReceivedRequest {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
}

type RequestLog = Arc<Mutex<Vec<ReceivedRequest>>>;

pub struct Backend {
    pub port: u16,
    log: RequestLog,
}

impl Backend {
    pub async fn start(tls: Option<TlsAcceptor>) -> Backend {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let log = RequestLog::default();
        let port = listener.local_addr().unwrap().port();
        let router =
            Router::new().route("/ws/{behavior}", get(handle_websocket)).fallback(handle_http);
        let router = router.with_state(log.clone());
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let router = router.clone();
                let tls = tls.clone();
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => serve_connection(tls.accept(socket).await.ok()?, router).await,
                        None => serve_connection(socket, router).await,
                    }
                });
            }
        });
        Backend { port, log }
    }

    pub fn format_url(&self, scheme: &str, path: &str) -> String {
        format!("{scheme}://127.0.0.1:{}{path}", self.port)
    }

    /// Returns the requests received since the last call.
    pub fn take_requests(&self) -> Vec<ReceivedRequest> {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

async fn serve_connection(
    io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    router: Router,
) -> Option<()> {
    let http = hyper::server::conn::http1::Builder::new();
    let connection = http.serve_connection(TokioIo::new(io), TowerToHyperService::new(router));
    connection.with_upgrades().await.ok()
}

async fn handle_http(
    State(log): State<RequestLog>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let body: Value = serde_json::from_str(&body).unwrap();
    let echo = format!("{uri} {headers:?} {body}");
    log.lock().unwrap().push(ReceivedRequest { uri: uri.clone(), headers, body });
    match uri.path() {
        "/echo" => (StatusCode::BAD_REQUEST, echo).into_response(),
        "/rejecting" => {
            r#"{"version": "v0.9", "error": {"code": "VALIDATION_FAILED"}}"#.into_response()
        }
        // At most 50 requests a second.
        "/serial" => {
            static LOCK: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
            let _guard = LOCK.lock().await;
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            StatusCode::OK.into_response()
        }
        "/setup" => json!({"room": {"id": ROOM_ID}, "token": "t0", "lines": "a\r\nb: c"})
            .to_string()
            .into_response(),
        "/busy" => {
            (StatusCode::SERVICE_UNAVAILABLE, format!("no capacity for {uri}")).into_response()
        }
        "/error_text" => r#"{"error": 1}"#.into_response(),
        "/late_error_text" => format!("{}error", " ".repeat(3 << 20)).into_response(),
        "/closing" => [("connection", "close")].into_response(),
        "/silent" => std::future::pending().await,
        "/slow_setup" => {
            tokio::time::sleep(std::time::Duration::from_secs(2)).await;
            StatusCode::OK.into_response()
        }
        "/slow" => {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            StatusCode::OK.into_response()
        }
        _ => StatusCode::NO_CONTENT.into_response(),
    }
}

async fn handle_websocket(
    State(log): State<RequestLog>,
    uri: Uri,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    upgrade.on_upgrade(async move |mut socket: WebSocket| {
        while let Some(Ok(frame)) = socket.recv().await {
            if let Message::Pong(_) = frame {
                log.lock().unwrap().push(ReceivedRequest {
                    uri: uri.clone(),
                    headers: HeaderMap::new(),
                    body: "pong".into(),
                });
                _ = socket.send(Message::text("pong received")).await;
            }
            let Message::Text(text) = frame else { continue };
            let body = serde_json::from_str(&text).unwrap();
            log.lock().unwrap().push(ReceivedRequest {
                uri: uri.clone(),
                headers: headers.clone(),
                body,
            });
            _ = match uri.path() {
                "/ws/replying" => socket.send(Message::text("ok")).await,
                "/ws/pinging" => {
                    _ = socket.send(Message::text("ok")).await;
                    socket.send(Message::Ping("ping".into())).await
                }
                "/ws/closing" => {
                    socket
                        .send(Message::Close(Some(CloseFrame { code: 1008, reason: "".into() })))
                        .await
                }
                _ => Ok(()),
            };
        }
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CertificateKind {
    EndEntity,
    Authority,
}

/// Writes a self-signed certificate for `address` to `cert.pem` in `directory`, and returns an
/// acceptor that presents it.
pub fn create_tls_acceptor(directory: &Path, address: &str, kind: CertificateKind) -> TlsAcceptor {
    let is_authority = kind == CertificateKind::Authority;
    let arguments = format!(
        "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out cert.pem \
        -subj /CN=test -addext subjectAltName=IP:{address} -addext basicConstraints=CA:{is_authority}"
    );
    let output = Command::new("openssl").args(arguments.split(' ')).current_dir(directory).output();
    assert!(output.expect("this test needs the openssl command").status.success());
    let certificate = CertificateDer::from_pem_file(directory.join("cert.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(directory.join("key.pem")).unwrap();
    #[allow(deprecated, reason = "the features enable one provider, so none needs naming")]
    let config = ServerConfig::builder().with_no_client_auth();
    Arc::new(config.with_single_cert(vec![certificate], key).unwrap()).into()
}
