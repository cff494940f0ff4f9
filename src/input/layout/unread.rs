//! Searches values that no layout has read for A2UI, so that none is skipped.

use super::speaker::{Speaker, find_speaker, is_reasoning};
use crate::diagnostic::escape_and_truncate;
use crate::input::row_path::join_paths;
use crate::json::cursor::JsonRef;
use crate::protocol::message::MessageKind;
use crate::response::signature::holds_a2ui;

/// How many paths the error for an unknown layout names.
const MAX_PATH_COUNT: usize = 5;

/// Keys under which a result repeats its request, or holds reasoning, agent state or a tool's result.
pub(in crate::input) const NON_OUTPUT_KEYS: [&str; 24] = [
    "instructions",
    "input",
    "prompt",
    "request",
    "modelInput",
    "system",
    "systemInstruction",
    "tools",
    "automaticFunctionCallingHistory",
    "automatic_function_calling_history",
    "reasoning",
    "reasoning_content",
    "reasoningContent",
    "reasoning_details",
    "thinking",
    "thinking_blocks",
    "state",
    "actions",
    "adk_actions",
    "snapshot",
    "rawEvent",
    "raw_event",
    "functionResponse",
    "function_response",
];

/// Returns whether `value` itself is A2UI: a message, the parts of a surface, or text that has any.
fn is_a2ui(value: JsonRef<'_>) -> bool {
    let is_message = value
        .members()
        .iter()
        .any(|it| it.value.is_object() && MessageKind::from_key(it.key).is_some());
    is_message || (value.has("surfaceId") && value.has("components")) || holds_a2ui(value.text())
}

/// Returns the first A2UI in the parts of `value` that the model may have written.
pub(super) fn find_a2ui(value: JsonRef<'_>) -> Option<JsonRef<'_>> {
    if is_a2ui(value) {
        return Some(value);
    }
    let is_other_speaker = matches!(
        find_speaker(value),
        Some(Speaker::User | Speaker::System | Speaker::Tool | Speaker::Reasoning)
    );
    if is_other_speaker || is_reasoning(value) {
        return None;
    }
    value.items().iter().find_map(find_a2ui).or_else(|| find_a2ui_in_members(value, |_| true))
}

/// Does what [`find_a2ui`] does, in the members of `object` whose keys `is_searched` accepts.
pub(super) fn find_a2ui_in_members<'a>(
    object: JsonRef<'a>,
    is_searched: impl Fn(&str) -> bool,
) -> Option<JsonRef<'a>> {
    // In a tool call `input` is the arguments, and elsewhere it is the request.
    let is_output = |key| !NON_OUTPUT_KEYS.contains(&key) || (key == "input" && object.has("name"));
    let members = object.members().iter().filter(|it| is_searched(it.key) && is_output(it.key));
    members.into_iter().find_map(|member| find_a2ui(&member.value))
}

/// Returns the distinct paths in `row` that hold A2UI, as `--field` takes them.
pub(super) fn list_a2ui_paths(row: JsonRef<'_>) -> Vec<String> {
    let mut paths = Vec::new();
    collect_paths(row, &mut Vec::new(), &mut paths);
    paths
}

/// `keys` leads to `value`, with `None` for each list.
fn collect_paths<'a>(value: JsonRef<'a>, keys: &mut Vec<Option<&'a str>>, paths: &mut Vec<String>) {
    if paths.len() == MAX_PATH_COUNT {
        return;
    }
    if is_a2ui(value) || value.items().iter().any(|item| item.is_object() && is_a2ui(item)) {
        let segments = keys.iter().map(|key| key.map_or("[]".into(), escape_and_truncate));
        let path = segments.fold(String::new(), |path, segment| join_paths(&path, &segment));
        if !paths.contains(&path) {
            paths.push(path);
        }
        return;
    }
    let items = value.items().iter().map(|item| (None, item));
    for (key, child) in items.chain(value.members().iter().map(|it| (Some(it.key), &it.value))) {
        keys.push(key);
        collect_paths(child, keys, paths);
        keys.pop();
    }
}
