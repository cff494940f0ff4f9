//! Who wrote a chat message, and which parts are reasoning.

use crate::json::cursor::JsonRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Speaker {
    Model,
    /// ShareGPT gives the model's tool calls a message of their own.
    ModelToolCall,
    Reasoning,
    /// AG-UI's message for what a run displayed.
    Activity,
    User,
    System,
    Tool,
    Unknown,
}

const SPEAKER_NAMES: [(Speaker, &[&str]); 7] = [
    (
        Speaker::Model,
        &[
            "assistant",
            "model",
            "gpt",
            "ai",
            "agent",
            "role_agent",
            "AIMessageChunk",
            "chatgpt",
            "bard",
            "bing",
            "bot",
            "chatbot",
        ],
    ),
    (Speaker::User, &["user", "human", "role_user", "HumanMessageChunk"]),
    (Speaker::System, &["system", "developer", "SystemMessageChunk"]),
    (
        Speaker::Tool,
        &[
            "tool",
            "function",
            "observation",
            "ipython",
            "function_response",
            "tool_response",
            "ToolMessageChunk",
        ],
    ),
    (Speaker::ModelToolCall, &["function_call", "tool_call"]),
    (Speaker::Reasoning, &["reasoning"]),
    (Speaker::Activity, &["activity"]),
];

/// Returns whether `name` is the role of a system prompt.
pub(in crate::input) fn is_system_name(name: &str) -> bool {
    let mut entries = SPEAKER_NAMES.iter();
    entries.any(|(speaker, names)| *speaker == Speaker::System && names.contains(&name))
}

/// Returns whether LangChain uses `type_name` as the `type` of a message.
pub(super) fn is_langchain_type(type_name: &str) -> bool {
    matches!(type_name, "system" | "human" | "ai" | "tool" | "function" | "chat")
        || type_name.ends_with("MessageChunk")
}

/// Returns `message` without the layer that LangChain's `messages_to_dict` or `dumpd` adds.
pub(super) fn unwrap_message(message: JsonRef<'_>) -> JsonRef<'_> {
    let inner = match message.get("type").text() {
        "" => return message,
        "constructor" => message.get("kwargs"),
        _ => message.get("data"),
    };
    if inner.find_member("content").is_some() { inner } else { message }
}

/// Returns the `role`, ShareGPT's `from` or LangChain's `type` of `message`.
pub(super) fn find_speaker_name(message: JsonRef<'_>) -> Option<&str> {
    if let Some(name) = message.get_any(&["role", "from"]).as_str() {
        return Some(name);
    }
    let inner = unwrap_message(message);
    inner.find_member("content")?;
    let type_names = [inner, message].map(|it| it.get("type").text());
    let type_name = type_names.into_iter().find(|name| is_langchain_type(name))?;
    inner.get("role").as_str().or(Some(type_name))
}

/// Returns `None` if `message` is not a chat message.
pub(super) fn find_speaker(message: JsonRef<'_>) -> Option<Speaker> {
    let name = find_speaker_name(message)?;
    let has_name = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    let entry = SPEAKER_NAMES.iter().find(|(_, names)| has_name(names));
    Some(entry.map_or(Speaker::Unknown, |(speaker, _)| *speaker))
}

/// Returns whether `part`, a content part or an event, is the model's reasoning.
pub(super) fn is_reasoning(part: JsonRef<'_>) -> bool {
    let type_name = part.get("type").text();
    let words = ["reasoning", "thinking", "REASONING", "THINKING"];
    (!matches!(type_name, "" | "text") && words.iter().any(|word| type_name.contains(word)))
        || part.get("thought").is_true()
        || part.get("metadata").get("adk_thought").is_true()
}
