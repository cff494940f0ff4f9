//! The HTTP handlers. Each reads its request within size and time limits, and responds with the
//! events of a playback.

use super::ServerState;
use super::a2a::{A2aEncoder, JsonRpcRequest, Operation};
use super::ag_ui::{AgUiEncoder, RunInput};
use super::agent_card::build_agent_card;
use super::chat::{ChatEncoder, ChatRequest, MODEL_NAME};
use super::config::{BUFFER_BYTES, REQUEST_TIMEOUT};
use super::cors::apply_cors_policy;
use super::encoder::{MessageEncoder, ResponseMode};
use super::playback::{Playback, StreamPermit};
use super::session_table::{TurnAssignment, TurnRequest};
use crate::protocol::extension::Extension;
use crate::traffic::mutex::lock;
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use futures_util::{SinkExt, StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use std::sync::Arc;
use tokio::time::timeout;

/// Large enough for an AG-UI client, which sends its whole history with every run.
const MAX_REQUEST_BYTES: usize = 8 << 20;
const MAX_CONTEXT_ID_BYTES: usize = 256;

const ROUTE_LIST: &str = "the routes are GET /.well-known/agent-card.json, POST / (A2A), \
    POST /ag-ui, GET /stream, GET /ws, POST /v1/chat/completions and GET /stats";

/// The headers that list A2A extensions, in versions 1.0 and 0.3.
const EXTENSION_HEADERS: [&str; 2] = ["a2a-extensions", "x-a2a-extensions"];

type SharedState = State<Arc<ServerState>>;
type HttpError = (StatusCode, String);

pub(super) fn build_router(state: Arc<ServerState>) -> Router {
    Router::new()
        .route("/.well-known/agent-card.json", get(handle_agent_card))
        .route("/.well-known/agent.json", get(handle_agent_card))
        .route("/", post(handle_a2a).get(async || ROUTE_LIST))
        .route("/ag-ui", post(handle_ag_ui))
        .route("/stream", get(handle_sse))
        .route("/ws", get(handle_websocket))
        .route("/v1/chat/completions", post(handle_chat))
        .route("/v1/models", get(handle_models))
        .route("/stats", get(handle_stats))
        .fallback(async || (StatusCode::NOT_FOUND, ROUTE_LIST))
        .layer(axum::middleware::from_fn_with_state(state.clone(), apply_cors_policy))
        .with_state(state)
}

/// The query parameters of every route that starts a stream.
#[derive(Deserialize)]
struct StreamQuery {
    record: Option<String>,
    context: Option<String>,
}

/// What a request without a context id receives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ContextFallback<'r> {
    /// The first turn, under a generated context id.
    NewContext,
    /// The turn after the one with this raw text, or else a first turn.
    TurnAfter(Option<&'r str>),
    WholeConversation,
}

struct AcceptedRequest {
    permit: StreamPermit,
    assignment: TurnAssignment,
    stream_id: String,
    /// Empty if the request has no context.
    context_id: String,
}

/// Validates `query`, acquires a stream permit and assigns the turns to play.
fn accept_request(
    state: &Arc<ServerState>,
    query: StreamQuery,
    fallback: ContextFallback<'_>,
    extensions: &[Extension],
) -> Result<AcceptedRequest, HttpError> {
    let StreamQuery { record: record_id, context: mut context_id } = query;
    if context_id.as_ref().is_some_and(|id| id.len() > MAX_CONTEXT_ID_BYTES) {
        let message = format!("the context id exceeds {MAX_CONTEXT_ID_BYTES} bytes");
        return Err((StatusCode::BAD_REQUEST, message));
    }
    let not_found = || (StatusCode::NOT_FOUND, "no record that is played has this id".to_owned());
    let requested_record = match record_id {
        Some(id) => Some(state.sessions.find_record(&id).ok_or_else(not_found)?),
        None => None,
    };
    let Some(permit) = StreamPermit::try_acquire(state) else {
        return Err((StatusCode::SERVICE_UNAVAILABLE, "too many streams are open".into()));
    };
    let stream_id = format!("{}-{}", state.run_id, permit.stream_index);
    if context_id.is_none() && fallback == ContextFallback::NewContext {
        context_id = Some(format!("context-{stream_id}"));
    }
    let mut request = TurnRequest {
        context_id: context_id.as_deref(),
        record_index: requested_record,
        extensions,
        previous_text: None,
    };
    if let ContextFallback::TurnAfter(text) = fallback {
        request.previous_text = text;
    }
    let mut assignment = state.sessions.assign_turns(&state.recording, &request);
    if fallback != ContextFallback::WholeConversation {
        assignment.turns.end = assignment.turns.start + 1;
    }
    let context_id = context_id.unwrap_or_default();
    Ok(AcceptedRequest { permit, assignment, stream_id, context_id })
}

async fn handle_agent_card(State(state): SharedState, headers: HeaderMap) -> Response {
    // Unlike the bound address, the `Host` header is also right behind a container's port mapping.
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let host = host.map_or_else(|| state.address.to_string(), String::from);
    build_json_response(&build_agent_card(&state.recording, &format!("http://{host}/")))
}

async fn handle_stats(State(state): SharedState) -> Response {
    build_json_response(&*lock(&state.counters))
}

async fn handle_a2a(
    State(state): SharedState,
    Query(mut query): Query<StreamQuery>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, HttpError> {
    let mut request = match JsonRpcRequest::from_json(&read_body(body).await?) {
        Ok(request) => request,
        Err(error_response) => return Ok(build_json_response(&error_response)),
    };
    if let Some(task_id) = request.task_id.clone() {
        let task = lock(&state.tasks).get(&task_id).cloned();
        return Ok(wrap_json(request.answer_with_task(task_id, task.as_deref(), &state.recording)));
    }
    query.context = request.context_id.take().or(query.context);
    let extensions: Vec<_> =
        EXTENSION_HEADERS.iter().flat_map(|name| iter_extensions(&headers, name)).collect();
    let AcceptedRequest { permit, assignment, stream_id, context_id } =
        accept_request(&state, query, ContextFallback::NewContext, &extensions)?;
    let extension = state.recording.conversations[assignment.record_index].extension;
    let encoder = A2aEncoder::new(request.clone(), stream_id.clone(), context_id.clone());
    let mut playback = Playback::new(permit, assignment, encoder);
    let task = playback.register_task(&stream_id, context_id);
    let mut response = if request.operation == Operation::SendWithoutWaiting {
        playback.detach_task();
        wrap_json(request.answer_with_task(stream_id, Some(&task), &state.recording))
    } else {
        build_playback_response(playback, None)
    };
    // Only the extension of the record that is played is confirmed.
    for name in EXTENSION_HEADERS {
        if iter_extensions(&headers, name).any(|requested| requested == extension)
            && let Ok(uri) = HeaderValue::try_from(extension.format_uri())
        {
            response.headers_mut().insert(name, uri);
        }
    }
    Ok(response)
}

/// Returns the A2UI extensions that the header `name` lists.
fn iter_extensions(headers: &HeaderMap, name: &str) -> impl Iterator<Item = Extension> {
    let lists = headers.get_all(name).iter().filter_map(|list| list.to_str().ok());
    lists.flat_map(|list| list.split(',')).filter_map(|uri| Extension::from_uri(uri.trim()))
}

async fn handle_chat(
    State(state): SharedState,
    Query(query): Query<StreamQuery>,
    body: Body,
) -> Response {
    let start_completion = async {
        let request: ChatRequest = serde_json::from_slice(&read_body(body).await?)
            .map_err(|cause| (StatusCode::BAD_REQUEST, format!("not a chat request: {cause}")))?;
        let last_answer = request.extract_last_answer();
        let AcceptedRequest { permit, assignment, stream_id, .. } =
            accept_request(&state, query, ContextFallback::TurnAfter(last_answer.as_deref()), &[])?;
        let playback = Playback::new(permit, assignment, ChatEncoder::new(request, &stream_id));
        Ok(build_playback_response(playback, None))
    };
    start_completion.await.unwrap_or_else(|(status, message): HttpError| {
        let kind = if status.is_client_error() { "invalid_request_error" } else { "server_error" };
        let error =
            json!({"error": {"message": message, "type": kind, "param": null, "code": null}});
        (status, build_json_response(&error)).into_response()
    })
}

async fn handle_models() -> Response {
    let model = json!({"id": MODEL_NAME, "object": "model", "created": 0, "owned_by": MODEL_NAME});
    build_json_response(&json!({"object": "list", "data": [model]}))
}

async fn handle_ag_ui(
    State(state): SharedState,
    Query(mut query): Query<StreamQuery>,
    body: Body,
) -> Result<Response, HttpError> {
    let input: RunInput = serde_json::from_slice(&read_body(body).await?)
        .map_err(|cause| (StatusCode::BAD_REQUEST, format!("not the input of a run: {cause}")))?;
    query.context = input.thread_id.or(query.context);
    let AcceptedRequest { permit, assignment, stream_id, context_id } =
        accept_request(&state, query, ContextFallback::NewContext, &[])?;
    let encoder =
        AgUiEncoder::new(stream_id, context_id, input.run_id, state.settings.ag_ui_events);
    Ok(build_playback_response(Playback::new(permit, assignment, encoder), None))
}

async fn handle_sse(
    State(state): SharedState,
    Query(query): Query<StreamQuery>,
    headers: HeaderMap,
) -> Result<Response, HttpError> {
    // `EventSource` reconnects after every stream with the last id that it has seen, until it gets
    // status 204.
    if headers.contains_key("last-event-id") {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let AcceptedRequest { permit, assignment, stream_id, .. } =
        accept_request(&state, query, ContextFallback::WholeConversation, &[])?;
    let playback = Playback::new(permit, assignment, MessageEncoder);
    Ok(build_playback_response(playback, Some(format!("id: {stream_id}\n\n"))))
}

async fn handle_websocket(
    State(state): SharedState,
    Query(query): Query<StreamQuery>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, HttpError> {
    let AcceptedRequest { permit, assignment, .. } =
        accept_request(&state, query, ContextFallback::WholeConversation, &[])?;
    // The default buffers, of 128 KB each, would be most of the memory of a stream.
    let upgrade = upgrade
        .read_buffer_size(1 << 10)
        .write_buffer_size(BUFFER_BYTES)
        .max_message_size(MAX_REQUEST_BYTES)
        .max_frame_size(MAX_REQUEST_BYTES);
    Ok(upgrade.on_upgrade(|socket| {
        send_frames(socket, Playback::new(permit, assignment, MessageEncoder))
    }))
}

async fn send_frames(socket: WebSocket, mut playback: Playback) {
    let (mut sink, incoming) = socket.split();
    // Reading answers pings, and detects that the client has disconnected.
    let mut disconnected =
        std::pin::pin!(incoming.take_while(|frame| std::future::ready(frame.is_ok())).count());
    let send_and_close = async move {
        while let Some(events) = playback.next_events().await {
            let frames = events.ok()?.into_iter().map(|event| Ok(Message::text(event)));
            sink.send_all(&mut stream::iter(frames)).await.ok()?;
        }
        let close_frame = CloseFrame { code: close_code::NORMAL, reason: "".into() };
        sink.send(Message::Close(Some(close_frame))).await.ok()
    };
    tokio::select! {
        _ = &mut disconnected => {}
        closed = send_and_close => if closed.is_some() {
            _ = timeout(REQUEST_TIMEOUT, disconnected).await;
        }
    }
}

/// Returns a response that sends each event when it is due: as server-sent events, or for a unary
/// playback its only event as JSON. `preamble` is sent first.
fn build_playback_response(playback: Playback, preamble: Option<String>) -> Response {
    let (content_type, prefix, terminator) = match playback.response_mode() {
        ResponseMode::Streaming => ("text/event-stream", "data: ", "\n\n"),
        ResponseMode::Unary => ("application/json", "", ""),
    };
    let chunks = stream::unfold(playback, move |mut playback| async move {
        let chunk = playback.next_events().await?.map(|events| {
            events.iter().flat_map(|event| [prefix, event, terminator]).collect::<String>()
        });
        Some((chunk, playback))
    });
    let headers = [
        ("content-type", content_type),
        ("cache-control", "no-store"),
        // Buffering in an nginx proxy would cancel the pacing.
        ("x-accel-buffering", "no"),
    ];
    (headers, Body::from_stream(stream::iter(preamble.map(Ok)).chain(chunks))).into_response()
}

fn build_json_response(value: &impl serde::Serialize) -> Response {
    wrap_json(serde_json::to_string(value).unwrap_or_default())
}

fn wrap_json(body: String) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}

async fn read_body(body: Body) -> Result<Bytes, HttpError> {
    match timeout(REQUEST_TIMEOUT, axum::body::to_bytes(body, MAX_REQUEST_BYTES)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(_)) => {
            let message =
                format!("the body is incomplete or exceeds {} MiB", MAX_REQUEST_BYTES >> 20);
            Err((StatusCode::PAYLOAD_TOO_LARGE, message))
        }
        Err(_) => {
            let message = format!("reading the body timed out after {REQUEST_TIMEOUT:?}");
            Err((StatusCode::REQUEST_TIMEOUT, message))
        }
    }
}
