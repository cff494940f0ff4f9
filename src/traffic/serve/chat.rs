//! OpenAI's chat completions: a turn is the model's text as it was recorded, blocks included.

use super::encoder::{EventEncoder, ResponseMode, to_json};
use crate::traffic::pacing::BYTES_PER_TOKEN;
use crate::traffic::recording::{RecordedTurn, Track};
use serde::Deserialize;
use serde_json::{Value as Json, json};

/// The model in responses to a request that names none, and in the list of models.
pub(super) const MODEL_NAME: &str = "a2ui-batch";

/// The body of a request.
#[derive(Deserialize)]
#[serde(expecting = "an object with messages")]
pub(super) struct ChatRequest {
    messages: Vec<Json>,
    model: Option<String>,
    stream: Option<bool>,
    #[serde(default)]
    stream_options: Json,
}

impl ChatRequest {
    /// Returns the text of the last assistant message, which shows how far the conversation is.
    pub fn extract_last_answer(&self) -> Option<String> {
        let message = self.messages.iter().rfind(|message| message["role"] == "assistant")?;
        Some(extract_text(message))
    }
}

/// Returns the content of `message`, which is a string or a list of parts.
fn extract_text(message: &Json) -> String {
    match &message["content"] {
        Json::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    }
}

fn estimate_tokens(byte_count: usize) -> u64 {
    (byte_count as f64 / BYTES_PER_TOKEN).ceil() as u64
}

/// Encodes the completion that answers one request.
pub(super) struct ChatEncoder {
    id: String,
    model: String,
    created: i64,
    mode: ResponseMode,
    includes_usage: bool,
    prompt_token_count: u64,
    has_sent_role: bool,
}

impl ChatEncoder {
    pub fn new(request: ChatRequest, stream_id: &str) -> Self {
        let prompt_bytes = request.messages.iter().map(|message| extract_text(message).len()).sum();
        let is_streamed = request.stream == Some(true);
        ChatEncoder {
            id: format!("chatcmpl-{stream_id}"),
            model: request.model.unwrap_or_else(|| MODEL_NAME.into()),
            created: jiff::Timestamp::now().as_second(),
            mode: if is_streamed { ResponseMode::Streaming } else { ResponseMode::Unary },
            includes_usage: request.stream_options["include_usage"] == true,
            prompt_token_count: estimate_tokens(prompt_bytes),
            has_sent_role: false,
        }
    }

    fn encode_response(&self, choices: Json, usage: Json) -> String {
        let object = match self.mode {
            ResponseMode::Streaming => "chat.completion.chunk",
            ResponseMode::Unary => "chat.completion",
        };
        let ChatEncoder { id, model, created, .. } = self;
        to_json(&json!({
            "id": id, "object": object, "created": created, "model": model,
            "choices": choices, "usage": usage,
        }))
    }

    fn encode_delta(&mut self, mut delta: Json, finish_reason: Option<&str>) -> String {
        if !std::mem::replace(&mut self.has_sent_role, true) {
            delta["role"] = "assistant".into();
        }
        let choice =
            json!({"index": 0, "delta": delta, "logprobs": null, "finish_reason": finish_reason});
        self.encode_response(json!([choice]), Json::Null)
    }
}

impl EventEncoder for ChatEncoder {
    fn response_mode(&self) -> ResponseMode {
        self.mode
    }

    fn track(&self) -> Track {
        Track::RawText
    }

    fn encode_chunk(
        &mut self,
        turn: &RecordedTurn,
        index: usize,
        _: &str,
        events: &mut Vec<String>,
    ) {
        if self.mode == ResponseMode::Streaming {
            events.push(self.encode_delta(json!({"content": turn.get_raw_delta(index)}), None));
        }
    }

    fn encode_end(&mut self, turn: &RecordedTurn, _suffix: &str, events: &mut Vec<String>) {
        let finish_reason = if turn.reached_token_limit { "length" } else { "stop" };
        let completion_token_count = estimate_tokens(turn.raw_text.len());
        let usage = json!({
            "prompt_tokens": self.prompt_token_count,
            "completion_tokens": completion_token_count,
            "total_tokens": self.prompt_token_count + completion_token_count,
        });
        if self.mode == ResponseMode::Unary {
            let message = json!({"role": "assistant", "content": turn.raw_text, "refusal": null});
            let choice = json!({
                "index": 0, "message": message, "logprobs": null, "finish_reason": finish_reason,
            });
            events.push(self.encode_response(json!([choice]), usage));
            return;
        }
        events.push(self.encode_delta(json!({}), Some(finish_reason)));
        if self.includes_usage {
            events.push(self.encode_response(json!([]), usage));
        }
        events.push("[DONE]".into());
    }
}
