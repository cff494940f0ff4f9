//! One session's connection to a target. It is opened on first use, and reopened after a failure.
//!
//! An HTTP connection is reused across sessions. A WebSocket belongs to one session.

use super::config::{Ack, Plan};
use super::reply_reader::ReplyReader;
use super::request_error::RequestError;
use super::request_template::RequestHead;
use super::target::{Target, Transport};
use bytes::Bytes;
use futures_util::{FutureExt, SinkExt, StreamExt};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};

/// The rest of a longer setup reply is read and discarded.
const MAX_SETUP_REPLY_BYTES: usize = 1 << 20;

/// How much of another reply is kept, to recognize an error in it and to log it.
const MAX_KEPT_REPLY_BYTES: usize = 64 << 10;

/// How long a body may stay open after its final event, before the connection is not reused.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);

const PING_PAYLOAD: &[u8] = b"ack";

trait ByteStream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> ByteStream for T {}

type WebSocket = WebSocketStream<Box<dyn ByteStream>>;

pub(super) struct HttpConnection {
    sender: SendRequest<Full<Bytes>>,
    /// The task that reads and writes the socket. Dropping the set aborts it.
    _driver: JoinSet<hyper::Result<()>>,
}

/// How much of the body of a reply a connection keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReplyPolicy {
    Discard,
    /// [`MAX_KEPT_REPLY_BYTES`].
    KeepStart,
    /// [`MAX_SETUP_REPLY_BYTES`]. Only the status can make such a reply an error.
    KeepSetup,
}

/// The last HTTP reply, or the WebSocket frame that was an error.
#[derive(Default)]
pub(super) struct KeptReply {
    pub status: Option<u16>,
    pub body: Vec<u8>,
    pub is_truncated: bool,
}

impl KeptReply {
    fn clear(&mut self) {
        self.status = None;
        self.body.clear();
        self.is_truncated = false;
    }

    fn append(&mut self, bytes: &[u8], policy: ReplyPolicy) {
        let capacity = match policy {
            ReplyPolicy::Discard => 0,
            ReplyPolicy::KeepStart => MAX_KEPT_REPLY_BYTES,
            ReplyPolicy::KeepSetup => MAX_SETUP_REPLY_BYTES,
        };
        let length = bytes.len().min(capacity - self.body.len());
        self.body.extend_from_slice(&bytes[..length]);
        self.is_truncated |= length < bytes.len();
    }
}

pub(super) struct Connection<'r> {
    target: &'r Target,
    plan: &'r Plan,
    reply_policy: ReplyPolicy,
    // A request takes the connection out of its `Option`, and restores it only if it is reusable.
    pub http: Option<HttpConnection>,
    websocket: Option<Box<WebSocket>>,
    pub reply: KeptReply,
    /// When the head of a client's reply arrived.
    pub head_arrival: Option<Instant>,
}

impl<'r> Connection<'r> {
    pub fn new(
        target: &'r Target,
        plan: &'r Plan,
        reply_policy: ReplyPolicy,
        http: Option<HttpConnection>,
    ) -> Self {
        let reply = KeptReply::default();
        Connection { target, plan, reply_policy, http, websocket: None, reply, head_arrival: None }
    }

    /// Sends `body` and waits for the reply, within the plan's timeout. The body of a successful
    /// HTTP reply is passed to `reader`.
    pub async fn send_request(
        &mut self,
        head: &RequestHead,
        body: String,
        reader: Option<&mut ReplyReader<'_>>,
    ) -> Result<(), RequestError> {
        let time_limit = self.plan.timeout;
        self.reply.clear();
        let request = async {
            match self.target.transport {
                Transport::Http => self.send_http_request(head, body, reader).await,
                Transport::WebSocket => Box::pin(self.send_frame(head, body)).await,
            }
        };
        timeout(time_limit, request).await.unwrap_or(Err(RequestError::Timeout))
    }

    /// Waits until `deadline`. An open WebSocket is read meanwhile, which also answers its pings.
    pub async fn wait_until(&mut self, deadline: Instant) -> Result<(), RequestError> {
        let Some(mut websocket) = self.websocket.take() else {
            sleep_until(deadline).await;
            return Ok(());
        };
        while Instant::now() < deadline {
            let Ok(frame) = timeout_at(deadline, websocket.next()).await else { break };
            self.check_frame(frame)?;
        }
        self.websocket = Some(websocket);
        Ok(())
    }

    /// Performs the closing handshake of an open WebSocket, so that the backend reads every
    /// message. Returns an error if the backend rejects one of them before it closes.
    pub async fn end_session(&mut self) -> Result<(), RequestError> {
        let Some(mut websocket) = self.websocket.take() else { return Ok(()) };
        let time_limit = self.plan.timeout;
        let close = async move {
            _ = SinkExt::close(&mut *websocket).await;
            loop {
                let frame = websocket.next().await;
                if let Err(error) = self.check_frame(frame) {
                    break error;
                }
            }
        };
        match timeout(time_limit, close).await {
            // Codes 1000 (normal closure) and 1001 (going away) are not errors.
            Ok(error @ (RequestError::ErrorTextMatched | RequestError::ClosedWithCode(1002..))) => {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    async fn send_http_request(
        &mut self,
        head: &RequestHead,
        body: String,
        reader: Option<&mut ReplyReader<'_>>,
    ) -> Result<(), RequestError> {
        let mut request = hyper::Request::new(Full::new(Bytes::from(body)));
        *request.method_mut() = head.method.clone();
        *request.uri_mut() = head.path.clone();
        *request.headers_mut() = head.headers.clone();
        let (http, response) = loop {
            let is_reused = self.http.is_some();
            let mut http = match self.http.take() {
                Some(http) => http,
                None => Box::pin(open_http(self.target)).await?,
            };
            // If the connection has closed, `try_send_request` fails and returns the request.
            _ = http.sender.ready().await;
            match http.sender.try_send_request(request).await {
                Ok(response) => break (http, response),
                // A request is retried only if none of it was written.
                Err(mut error) => match error.take_message() {
                    Some(unsent) if is_reused => request = unsent,
                    _ => return Err(error.into_error().into()),
                },
            }
        };
        let status = response.status();
        self.reply.status = Some(status.as_u16());
        let reader = reader.filter(|_| status.is_success());
        let has_reader = reader.is_some();
        self.head_arrival = has_reader.then(Instant::now);
        let mut body = response.into_body();
        let has_error_text = self.read_body(&mut body, reader).await?;
        if !has_reader || Box::pin(drain_body(body)).await {
            self.http = Some(http);
        }
        if !status.is_success() {
            return Err(RequestError::Status(status.as_u16()));
        }
        let is_message_reply = self.reply_policy == ReplyPolicy::KeepStart && !has_reader;
        if has_error_text || (is_message_reply && is_error_object(&self.reply.body)) {
            return Err(RequestError::ErrorTextMatched);
        }
        Ok(())
    }

    /// Reads `body` to its end, or to the final event of `reader`. Returns whether it contains the
    /// plan's error text.
    async fn read_body(
        &mut self,
        body: &mut Incoming,
        mut reader: Option<&mut ReplyReader<'_>>,
    ) -> Result<bool, RequestError> {
        let error_text = self.plan.error_if.as_deref();
        let error_text = error_text.filter(|_| self.reply_policy != ReplyPolicy::KeepSetup);
        let mut has_error_text = false;
        let mut window = Vec::new();
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame?.into_data() else { continue };
            self.reply.append(&data, self.reply_policy);
            if let Some(error_text) = error_text {
                // Keeps the end of the previous frame, where a match may start.
                window.drain(..window.len().saturating_sub(error_text.len()));
                window.extend_from_slice(&data);
                has_error_text = has_error_text || contains_text(&window, error_text);
            }
            if let Some(reader) = &mut reader {
                reader.push_bytes(&data)?;
                if reader.has_ended() {
                    break;
                }
            }
        }
        Ok(has_error_text)
    }

    async fn send_frame(&mut self, head: &RequestHead, body: String) -> Result<(), RequestError> {
        let mut websocket = match self.websocket.take() {
            Some(websocket) => websocket,
            None => Box::new(open_websocket(self.target, head).await?),
        };
        let ack = self.plan.ack;
        websocket.feed(Message::text(body)).await?;
        if ack == Ack::Pong {
            websocket.feed(Message::Ping(Bytes::from_static(PING_PAYLOAD))).await?;
        }
        websocket.flush().await?;
        loop {
            // Even with `Ack::None`, frames that have arrived are read, or the backend would block.
            let frame = match ack {
                Ack::None => websocket.next().now_or_never(),
                Ack::Pong | Ack::Reply => Some(websocket.next().await),
            };
            let Some(frame) = frame else { break };
            match self.check_frame(frame)? {
                Message::Pong(payload) if ack == Ack::Pong && payload == PING_PAYLOAD => break,
                Message::Text(_) | Message::Binary(_) if ack == Ack::Reply => break,
                _ => {}
            }
        }
        self.websocket = Some(websocket);
        Ok(())
    }

    /// Returns the frame in `read_result`, or an error if the WebSocket has ended or the frame
    /// is marked as an error.
    fn check_frame(
        &mut self,
        read_result: Option<tungstenite::Result<Message>>,
    ) -> Result<Message, RequestError> {
        let frame = read_result.ok_or(RequestError::Closed)??;
        let payload = match &frame {
            Message::Close(Some(close)) => {
                return Err(RequestError::ClosedWithCode(close.code.into()));
            }
            Message::Close(None) => return Err(RequestError::Closed),
            Message::Text(text) => text.as_bytes(),
            Message::Binary(bytes) => bytes,
            _ => return Ok(frame),
        };
        let has_error_text =
            self.plan.error_if.as_ref().is_some_and(|text| contains_text(payload, text));
        if has_error_text || is_error_object(payload) {
            self.reply.append(payload, self.reply_policy);
            return Err(RequestError::ErrorTextMatched);
        }
        Ok(frame)
    }
}

/// Returns true if `body` ends within [`DRAIN_TIMEOUT`], so that its connection can be reused.
async fn drain_body(mut body: Incoming) -> bool {
    let drain = async {
        while let Some(frame) = body.frame().await {
            frame.ok()?;
        }
        Some(())
    };
    matches!(timeout(DRAIN_TIMEOUT, drain).await, Ok(Some(())))
}

/// Returns true if `reply` is JSON with a non-empty object under `error`, which is how both an A2UI
/// renderer and JSON-RPC reject a message.
fn is_error_object(reply: &[u8]) -> bool {
    if reply.is_empty() || !contains_text(reply, "\"error\"") {
        return false;
    }
    let reply: serde_json::Value = serde_json::from_slice(reply).unwrap_or_default();
    reply["error"].as_object().is_some_and(|error| !error.is_empty())
}

fn contains_text(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

async fn open_stream(target: &Target) -> Result<Box<dyn ByteStream>, RequestError> {
    let socket = TcpStream::connect(&target.addresses[..]).await?;
    socket.set_nodelay(true)?;
    Ok(match &target.tls {
        Some((connector, name)) => Box::new(connector.connect(name.clone(), socket).await?),
        None => Box::new(socket),
    })
}

async fn open_http(target: &Target) -> Result<HttpConnection, RequestError> {
    let stream = TokioIo::new(open_stream(target).await?);
    // Bodies are small, so one copy costs less than a vectored write.
    let (sender, connection) = http1::Builder::new().writev(false).handshake(stream).await?;
    let mut driver = JoinSet::new();
    driver.spawn(connection);
    Ok(HttpConnection { sender, _driver: driver })
}

async fn open_websocket(target: &Target, head: &RequestHead) -> Result<WebSocket, RequestError> {
    let mut request = format!("ws://{}{}", target.authority, head.path).into_client_request()?;
    request.headers_mut().extend(head.headers.clone());
    let config = WebSocketConfig::default().read_buffer_size(4 << 10);
    let stream = open_stream(target).await?;
    let (websocket, _) =
        tokio_tungstenite::client_async_with_config(request, stream, Some(config)).await?;
    Ok(websocket)
}
