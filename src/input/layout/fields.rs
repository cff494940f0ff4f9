//! The field names that several layouts share, and tests for A2UI messages.

use crate::json::cursor::JsonRef;
use crate::protocol::Protocol;
use crate::protocol::message::MessageKind;
use crate::response::signature::WRAPPER_KEYS;

/// Fields that hold the model's output, in order of preference.
pub(super) const OUTPUT_FIELDS: [&str; 7] =
    ["response", "completion", "raw_output", "generated_text", "output", "text", "content"];

/// Fields that hold the last turn beside a transcript. There, `text` and `content` are the
/// transcript in a prompt template.
pub(super) const ANSWER_FIELDS: [&str; 7] =
    ["response", "completion", "raw_output", "generated_text", "output", "choices", "candidates"];

pub(in crate::input) const TRANSCRIPT_FIELDS: [&str; 5] =
    ["messages", "conversations", "conversation", "contents", "turns"];

/// Fields whose items are alternatives for one turn.
pub(super) const CHOICE_FIELDS: [&str; 4] = ["choices", "candidates", "generations", "outputs"];

/// Fields under which a provider's result holds its next layer.
pub(super) const LAYER_FIELDS: [&str; 13] = [
    "modelOutput",
    "body",
    "result",
    "choices",
    "candidates",
    "generations",
    "outputs",
    "message",
    "output",
    "content",
    "parts",
    "events",
    "results",
];

pub(super) const ID_FIELDS: [&str; 4] = ["custom_id", "recordId", "id", "key"];

/// Returns whether a field called `name` can hold the model's output.
pub(in crate::input) fn is_output_column(name: &str) -> bool {
    let groups =
        [&OUTPUT_FIELDS[..], &TRANSCRIPT_FIELDS, &WRAPPER_KEYS, &LAYER_FIELDS, &["chunks"]];
    groups.iter().any(|fields| fields.contains(&name))
}

/// Returns whether `value` is an object with the key of an A2UI message.
pub(super) fn has_message_key(value: JsonRef<'_>) -> bool {
    value.members().iter().any(|member| MessageKind::from_key(member.key).is_some())
}

/// Returns whether `value` is an A2UI message, or a list with any in it. A message with a misspelt
/// key is known by its version.
pub(in crate::input) fn is_messages(value: JsonRef<'_>) -> bool {
    value.as_list().iter().any(|item| {
        let is_row = || item.members().iter().any(|member| is_output_column(member.key));
        has_message_key(item)
            || (Protocol::from_version(item.get("version").text()).is_some() && !is_row())
    })
}

/// Returns whether `value` is a message from the renderer to the agent.
pub(super) fn is_renderer_message<'a>(arena: &'a bumpalo::Bump, value: JsonRef<'a>) -> bool {
    value.members().len() <= 2 && crate::protocol::message::is_from_renderer(&value.to_value(arena))
}

pub(super) fn is_string_list(value: JsonRef<'_>) -> bool {
    !value.items().is_empty() && value.items().iter().all(|item| item.is_string())
}
