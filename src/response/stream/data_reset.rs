//! Builds the message that restores a data model after a wrong emission, such as a value that was
//! emitted before its `path` and was therefore written to the root.

use crate::json::{ArenaVec, Document, Value, pointer};
use crate::protocol::Protocol;
use crate::protocol::message::Message;
use crate::state::SurfaceStore;
use bumpalo::Bump;

/// Returns a message that sets the data model of the surface of `update` to its value in `state`,
/// or `None` if `update` names no surface.
pub(super) fn build_reset_message(
    state: &SurfaceStore<'_>,
    protocol: Protocol,
    update: &Value<'_>,
) -> Option<Document> {
    let message = Message::from_value(update)?;
    let surface_id = message.surface_id()?;
    Some(Document::build(|arena| {
        let id_member = ("surfaceId", Value::Str(surface_id));
        let data = state
            .find_surface(surface_id)
            .map_or(Value::Object(&[]), |surface| surface.data.to_value(arena));
        let reset_message = if protocol != Protocol::V0_8
            && let Some(version) = update.get("version")
        {
            let body =
                Value::from_pairs(arena, [id_member, ("path", Value::Str("/")), ("value", data)]);
            Value::from_pairs(arena, [("version", *version), (message.key, body)])
        } else {
            let mut entries = ArenaVec::new_in(arena);
            push_v0_8_entries(arena, &data, &mut String::new(), &mut entries);
            let contents = Value::List(entries.into_bump_slice());
            let body = Value::from_pairs(arena, [id_member, ("contents", contents)]);
            Value::from_pairs(arena, [(message.key, body)])
        };
        reset_message.copy_to(arena)
    }))
}

/// Appends an entry for `value`, which is at `path`, and for each value nested in it. One v0.8
/// entry cannot contain a nested value.
fn push_v0_8_entries<'a>(
    arena: &'a Bump,
    value: &Value<'a>,
    path: &mut String,
    entries: &mut ArenaVec<'a, Value<'a>>,
) {
    let value_member = match value {
        Value::Object(_) => Some(("valueMap", Value::List(&[]))),
        Value::Str(_) => Some(("valueString", *value)),
        Value::Bool(_) => Some(("valueBoolean", *value)),
        Value::Int(_) | Value::Float(_) => Some(("valueNumber", *value)),
        // Writing the items of a list creates the list, and the nulls between them.
        Value::List(_) | Value::Null => None,
    };
    if let Some(value_member) = value_member {
        let key = if path.is_empty() { "." } else { arena.alloc_str(&path[1..]) };
        entries.push(Value::from_pairs(arena, [("key", Value::Str(key)), value_member]));
    }
    let items = value.items().iter().enumerate().map(|(index, item)| (index.to_string(), item));
    let members = value.members().iter().map(|member| (member.key.to_owned(), &member.value));
    for (segment, child) in items.chain(members) {
        let parent_length = path.len();
        pointer::push_segment(path, &segment);
        push_v0_8_entries(arena, child, path, entries);
        path.truncate(parent_length);
    }
}
