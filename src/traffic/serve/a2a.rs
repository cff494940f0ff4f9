//! A2A over JSON-RPC, in versions 0.3 and 1.0: requests and task events.
//!
//! Parts are sent in the message of a task's status, because A2UI's sample relay reads them there.

use super::encoder::{EventEncoder, ResponseMode, TURN_ERROR_MESSAGE, to_json};
use super::task::{TaskHandle, TaskPhase};
use crate::traffic::Recording;
use crate::traffic::recording::{RecordedPart, RecordedTurn, SuffixedMessage};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value as Json, json};

// JSON-RPC error codes.
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const TASK_NOT_FOUND: i32 = -32001;
const TASK_NOT_CANCELABLE: i32 = -32002;

#[derive(Clone, Copy)]
enum A2aVersion {
    V0_3,
    V1_0,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Send,
    /// `Send` whose configuration asks not to wait for the end of the task.
    SendWithoutWaiting,
    Stream,
    Get,
    Cancel,
}

const METHODS: [(&str, A2aVersion, Operation); 8] = [
    ("message/send", A2aVersion::V0_3, Operation::Send),
    ("message/stream", A2aVersion::V0_3, Operation::Stream),
    ("tasks/get", A2aVersion::V0_3, Operation::Get),
    ("tasks/cancel", A2aVersion::V0_3, Operation::Cancel),
    ("SendMessage", A2aVersion::V1_0, Operation::Send),
    ("SendStreamingMessage", A2aVersion::V1_0, Operation::Stream),
    ("GetTask", A2aVersion::V1_0, Operation::Get),
    ("CancelTask", A2aVersion::V1_0, Operation::Cancel),
];

/// A call of one of [`METHODS`].
#[derive(Clone)]
pub(super) struct JsonRpcRequest {
    id: Box<RawValue>,
    version: A2aVersion,
    pub operation: Operation,
    pub context_id: Option<String>,
    /// The task to get or cancel.
    pub task_id: Option<String>,
}

impl JsonRpcRequest {
    /// Parses `body`. The error is the JSON-RPC response to send.
    pub fn from_json(body: &[u8]) -> Result<JsonRpcRequest, Json> {
        let request: Json = serde_json::from_slice(body).map_err(|cause| {
            build_error(&Json::Null, PARSE_ERROR, &format!("not JSON: {cause}"))
        })?;
        let id = match &request["id"] {
            id @ (Json::String(_) | Json::Number(_)) => id,
            _ => &Json::Null,
        };
        let method = match request["method"].as_str() {
            Some(method) if !id.is_null() && request["jsonrpc"] == "2.0" => method,
            _ => {
                let message = r#"a request needs "jsonrpc": "2.0", an "id" and a "method""#;
                return Err(build_error(id, INVALID_REQUEST, message));
            }
        };
        let Some(&(_, version, mut operation)) = METHODS.iter().find(|(name, ..)| *name == method)
        else {
            let names = METHODS.map(|(name, ..)| name).join(", ");
            return Err(build_error(id, METHOD_NOT_FOUND, &format!("the methods are {names}")));
        };
        let params = &request["params"];
        let mut context_id = None;
        let mut task_id = None;
        if matches!(operation, Operation::Get | Operation::Cancel) {
            let build_failure = || build_error(id, INVALID_PARAMS, "params.id must be a string");
            task_id = Some(params["id"].as_str().ok_or_else(build_failure)?.to_owned());
        } else {
            context_id = extract_context_id(&params["message"])
                .map_err(|message| build_error(id, INVALID_PARAMS, message))?;
        }
        let configuration = &params["configuration"];
        if operation == Operation::Send
            && (configuration["blocking"] == false || configuration["returnImmediately"] == true)
        {
            operation = Operation::SendWithoutWaiting;
        }
        let id = to_raw_value(id).expect("the id is a string or a number");
        Ok(JsonRpcRequest { id, version, operation, context_id, task_id })
    }

    /// Returns the response that describes the task `task_id`, after canceling it if the request
    /// asks for that. `task` is `None` if there is no such task.
    pub fn answer_with_task(
        self,
        task_id: String,
        task: Option<&TaskHandle>,
        recording: &Recording,
    ) -> String {
        let Some(task) = task else {
            return build_error(&self.id, TASK_NOT_FOUND, "no task has this id").to_string();
        };
        if self.operation == Operation::Cancel && !task.try_advance(TaskPhase::Canceled) {
            return build_error(&self.id, TASK_NOT_CANCELABLE, "the task has ended").to_string();
        }
        let mut encoder = A2aEncoder::new(self, task_id, task.context_id.clone());
        let state = match task.get_phase() {
            TaskPhase::Finished => {
                return encoder.encode_result(task.get_turn(recording), &task.suffix);
            }
            TaskPhase::Canceled => TaskState::Canceled,
            TaskPhase::Streaming | TaskPhase::Detached => TaskState::Working,
        };
        encoder.encode_event(EventKind::Task, state, [], "")
    }
}

fn extract_context_id(message: &Json) -> Result<Option<String>, &'static str> {
    if !message.is_object() {
        return Err("params.message must be an object");
    }
    match &message["contextId"] {
        Json::String(id) if !id.is_empty() => Ok(Some(id.clone())),
        Json::String(_) | Json::Null => Ok(None),
        _ => Err("params.message.contextId must be a string"),
    }
}

fn build_error(id: &impl Serialize, code: i32, message: &str) -> Json {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

#[derive(Serialize)]
struct JsonRpcResponse<'e> {
    jsonrpc: &'static str,
    id: &'e RawValue,
    result: Event<'e>,
}

/// Version 0.3 names the type of an event in `kind`. Version 1.0 wraps the event in a key.
#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Event<'e> {
    TaskV0_3 {
        kind: &'static str,
        #[serde(flatten)]
        task: Task<'e>,
    },
    StatusUpdateV0_3 {
        kind: &'static str,
        r#final: bool,
        #[serde(flatten)]
        update: StatusUpdate<'e>,
    },
    TaskV1_0 {
        task: Task<'e>,
    },
    /// The result of getting or canceling a task, which has no key around it.
    BareTaskV1_0(Task<'e>),
    StatusUpdateV1_0 {
        status_update: StatusUpdate<'e>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Task<'e> {
    id: &'e str,
    context_id: &'e str,
    status: TaskStatus<'e>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StatusUpdate<'e> {
    task_id: &'e str,
    context_id: &'e str,
    status: TaskStatus<'e>,
}

#[derive(Serialize)]
struct TaskStatus<'e> {
    state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<AgentMessage<'e>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AgentMessage<'e> {
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    role: &'static str,
    message_id: String,
    task_id: &'e str,
    context_id: &'e str,
    parts: Vec<Part<'e>>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Part<'e> {
    TextV0_3 { kind: &'static str, text: &'e str },
    DataV0_3 { kind: &'static str, data: SuffixedMessage<'e>, metadata: PartMetadata },
    TextV1_0 { text: &'e str },
    DataV1_0 { media_type: &'static str, data: SuffixedMessage<'e>, metadata: PartMetadata },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PartMetadata {
    mime_type: &'static str,
}

impl<'e> Part<'e> {
    fn new(part: &'e RecordedPart, version: A2aVersion, suffix: &'e str) -> Self {
        match part {
            RecordedPart::Text(text) => match version {
                A2aVersion::V0_3 => Part::TextV0_3 { kind: "text", text },
                A2aVersion::V1_0 => Part::TextV1_0 { text },
            },
            RecordedPart::Message(message) => {
                let mime_type = message.extension.mime_type();
                let data = SuffixedMessage { message, suffix };
                let metadata = PartMetadata { mime_type };
                match version {
                    A2aVersion::V0_3 => Part::DataV0_3 { kind: "data", data, metadata },
                    A2aVersion::V1_0 => Part::DataV1_0 { media_type: mime_type, data, metadata },
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
enum EventKind {
    Task,
    StatusUpdate,
}

#[derive(Clone, Copy)]
enum TaskState {
    Submitted,
    Working,
    Completed,
    Failed,
    Canceled,
}

impl TaskState {
    fn wire_name(self, version: A2aVersion) -> &'static str {
        let (name_v0_3, name_v1_0) = match self {
            TaskState::Submitted => ("submitted", "TASK_STATE_SUBMITTED"),
            TaskState::Working => ("working", "TASK_STATE_WORKING"),
            TaskState::Completed => ("completed", "TASK_STATE_COMPLETED"),
            TaskState::Failed => ("failed", "TASK_STATE_FAILED"),
            TaskState::Canceled => ("canceled", "TASK_STATE_CANCELED"),
        };
        match version {
            A2aVersion::V0_3 => name_v0_3,
            A2aVersion::V1_0 => name_v1_0,
        }
    }

    fn is_final(self) -> bool {
        matches!(self, TaskState::Completed | TaskState::Failed | TaskState::Canceled)
    }
}

/// Encodes the events of the task that answers one request.
pub(super) struct A2aEncoder {
    request: JsonRpcRequest,
    task_id: String,
    context_id: String,
    event_count: usize,
}

impl A2aEncoder {
    pub fn new(request: JsonRpcRequest, task_id: String, context_id: String) -> Self {
        A2aEncoder { request, task_id, context_id, event_count: 0 }
    }

    /// Returns one event as JSON. Its status has a message unless `parts` is empty.
    fn encode_event<'p>(
        &mut self,
        kind: EventKind,
        state: TaskState,
        parts: impl IntoIterator<Item = &'p RecordedPart>,
        suffix: &str,
    ) -> String {
        let version = self.request.version;
        let parts = parts.into_iter().map(|part| Part::new(part, version, suffix)).collect();
        let status =
            TaskStatus { state: state.wire_name(version), message: self.build_message(parts) };
        let A2aEncoder { task_id, context_id, .. } = &*self;
        let result = match kind {
            EventKind::Task => {
                let task = Task { id: task_id, context_id, status };
                match version {
                    A2aVersion::V0_3 => Event::TaskV0_3 { kind: "task", task },
                    A2aVersion::V1_0 if self.request.task_id.is_some() => Event::BareTaskV1_0(task),
                    A2aVersion::V1_0 => Event::TaskV1_0 { task },
                }
            }
            EventKind::StatusUpdate => {
                let update = StatusUpdate { task_id, context_id, status };
                match version {
                    A2aVersion::V0_3 => Event::StatusUpdateV0_3 {
                        kind: "status-update",
                        r#final: state.is_final(),
                        update,
                    },
                    A2aVersion::V1_0 => Event::StatusUpdateV1_0 { status_update: update },
                }
            }
        };
        let json = to_json(&JsonRpcResponse { jsonrpc: "2.0", id: &self.request.id, result });
        self.event_count += 1;
        json
    }

    /// Returns the last event of a task that has played `turn`.
    fn encode_result(&mut self, turn: &RecordedTurn, suffix: &str) -> String {
        let parts = match self.response_mode() {
            ResponseMode::Streaming => &[][..],
            ResponseMode::Unary => &turn.unstreamed_parts[..],
        };
        let state = if turn.has_failed { TaskState::Failed } else { TaskState::Completed };
        let error_part = turn.has_failed.then(|| RecordedPart::Text(TURN_ERROR_MESSAGE.into()));
        self.encode_event(
            self.get_last_event_kind(),
            state,
            parts.iter().chain(&error_part),
            suffix,
        )
    }

    fn get_last_event_kind(&self) -> EventKind {
        match self.response_mode() {
            ResponseMode::Streaming => EventKind::StatusUpdate,
            ResponseMode::Unary => EventKind::Task,
        }
    }

    fn build_message<'e>(&'e self, parts: Vec<Part<'e>>) -> Option<AgentMessage<'e>> {
        if parts.is_empty() {
            return None;
        }
        let (kind, role) = match self.request.version {
            A2aVersion::V0_3 => (Some("message"), "agent"),
            A2aVersion::V1_0 => (None, "ROLE_AGENT"),
        };
        let A2aEncoder { task_id, context_id, event_count, .. } = self;
        let message_id = format!("{task_id}-{event_count}");
        Some(AgentMessage { kind, role, message_id, task_id, context_id, parts })
    }
}

impl EventEncoder for A2aEncoder {
    fn response_mode(&self) -> ResponseMode {
        match self.request.operation {
            Operation::Stream => ResponseMode::Streaming,
            _ => ResponseMode::Unary,
        }
    }

    fn encode_start(&mut self, events: &mut Vec<String>) {
        if self.response_mode() == ResponseMode::Streaming {
            events.push(self.encode_event(EventKind::Task, TaskState::Submitted, [], ""));
        }
    }

    fn encode_chunk(
        &mut self,
        turn: &RecordedTurn,
        index: usize,
        suffix: &str,
        events: &mut Vec<String>,
    ) {
        if self.response_mode() == ResponseMode::Streaming {
            let parts = &turn.chunks[index].parts;
            events.push(self.encode_event(
                EventKind::StatusUpdate,
                TaskState::Working,
                parts,
                suffix,
            ));
        }
    }

    fn encode_cancellation(&mut self, events: &mut Vec<String>) {
        events.push(self.encode_event(self.get_last_event_kind(), TaskState::Canceled, [], ""));
    }

    fn encode_end(&mut self, turn: &RecordedTurn, suffix: &str, events: &mut Vec<String>) {
        events.push(self.encode_result(turn, suffix));
    }
}
