//! Views of messages and components that hide the differences between protocol versions.

use super::Protocol;
pub(crate) use super::message_kind::MessageKind;
use crate::json::Value;

impl MessageKind {
    /// Returns the kind that `key` names in any protocol version.
    #[inline]
    pub fn from_key(key: &str) -> Option<MessageKind> {
        Protocol::V1_0.find_message_kind(key).or_else(|| Protocol::V0_8.find_message_kind(key))
    }
}

/// A message, not yet validated.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Message<'a> {
    pub kind: MessageKind,
    /// The key that names the kind.
    pub key: &'a str,
    pub body: &'a Value<'a>,
}

impl<'a> Message<'a> {
    #[inline]
    pub fn from_value(value: &Value<'a>) -> Option<Message<'a>> {
        value.members().iter().find_map(|member| {
            Some(Message {
                kind: MessageKind::from_key(member.key)?,
                key: member.key,
                body: &member.value,
            })
        })
    }

    pub fn surface_id(&self) -> Option<&'a str> {
        self.body.str_at("surfaceId")
    }

    #[inline]
    pub fn components(&self) -> &'a [Value<'a>] {
        self.body.get("components").map_or(&[], Value::items)
    }
}

/// Returns whether `value` is a message from the renderer to the agent, which ends a turn in a log.
pub(crate) fn is_from_renderer(value: &Value<'_>) -> bool {
    const KEYS: [&str; 5] =
        ["action", "userAction", "error", "callAgentFunction", "rendererFunctionResponse"];
    let mut members = value.members().iter().filter(|member| member.key != "version");
    members.next().is_some_and(|only| KEYS.contains(&only.key) && only.value.is_object())
        && members.next().is_none()
}

/// Returns the name of a component's type, and the object that holds its properties. In v0.8 the
/// properties are nested under the type.
pub(crate) fn get_component_type<'a>(component: &'a Value<'a>) -> Option<(&'a str, &'a Value<'a>)> {
    match component.get("component")? {
        Value::Str(name) => Some((name, component)),
        Value::Object([nested, ..]) => Some((nested.key, &nested.value)),
        _ => None,
    }
}

/// Returns the items of `messages` if it is a list, or else `messages` as the only item.
pub(crate) fn as_message_list<'a>(messages: &'a Value<'a>) -> &'a [Value<'a>] {
    if let Value::List(items) = messages { items } else { std::slice::from_ref(messages) }
}
