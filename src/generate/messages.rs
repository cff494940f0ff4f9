//! Puts generated components and data into the messages of a protocol version.

use super::data::{DataBuilder, LIST_ITEM_COUNT};
use crate::json::{ArenaVec, Member, Value};
use crate::protocol::Protocol;
use crate::protocol::message::MessageKind;
use bumpalo::Bump;

/// Returns the messages that create a surface, which is named after the root key of `data`.
pub(super) fn build_messages<'a>(
    arena: &'a Bump,
    protocol: Protocol,
    catalog_id: &'a str,
    components: &'a [Value<'a>],
    data: &DataBuilder<'a>,
) -> &'a [Value<'a>] {
    let mut messages = ArenaVec::new_in(arena);
    let mut add_message = |kind: MessageKind, fields: &[(&'a str, Value<'a>)]| {
        let mut body =
            bumpalo::vec![in arena; Member { key: "surfaceId", value: Value::Str(data.root_key) }];
        body.extend(fields.iter().map(|&(key, value)| Member { key, value }));
        let message =
            (protocol.message_keys()[kind as usize].0, Value::Object(body.into_bump_slice()));
        messages.push(match protocol {
            Protocol::V0_8 => Value::from_pairs(arena, [message]),
            _ => Value::from_pairs(arena, [("version", Value::Str(protocol.name())), message]),
        });
    };
    let catalog = ("catalogId", Value::Str(catalog_id));
    let components = ("components", Value::List(components));
    if protocol == Protocol::V0_8 {
        add_message(MessageKind::Components, &[components]);
        for (path, members) in list_flat_objects(arena, data) {
            let contents = build_v0_8_contents(arena, members);
            add_message(MessageKind::Data, &[("path", Value::Str(path)), ("contents", contents)]);
        }
        add_message(MessageKind::Create, &[catalog, ("root", Value::Str("root"))]);
    } else {
        add_message(MessageKind::Create, &[catalog]);
        add_message(MessageKind::Components, &[components]);
        let data_model = build_data_model(arena, data);
        if !data_model.members().is_empty() {
            add_message(MessageKind::Data, &[("value", data_model)]);
        }
    }
    messages.into_bump_slice()
}

fn build_data_model<'a>(arena: &'a Bump, data: &DataBuilder<'a>) -> Value<'a> {
    let mut members = ArenaVec::new_in(arena);
    let fields = data.build_members(None, 0);
    if !fields.is_empty() {
        members.push(Member { key: data.root_key, value: Value::Object(fields) });
    }
    for (list, &key) in data.list_keys.iter().enumerate() {
        let items =
            (0..LIST_ITEM_COUNT).map(|item| Value::Object(data.build_members(Some(list), item)));
        members.push(Member { key, value: Value::List(arena.alloc_slice_fill_iter(items)) });
    }
    Value::Object(members.into_bump_slice())
}

/// Returns the path and members of each object of scalars, as v0.8 has no lists and little nesting.
fn list_flat_objects<'a>(
    arena: &'a Bump,
    data: &DataBuilder<'a>,
) -> Vec<(&'a str, &'a [Member<'a>])> {
    let root_path = bumpalo::format!(in arena, "/{}", data.root_key).into_bump_str();
    let mut objects = vec![(root_path, data.build_members(None, 0))];
    for (list, key) in data.list_keys.iter().enumerate() {
        for item in 0..LIST_ITEM_COUNT {
            let path = bumpalo::format!(in arena, "/{}/item{}", key, item + 1).into_bump_str();
            objects.push((path, data.build_members(Some(list), item)));
        }
    }
    objects.retain(|(_, members)| !members.is_empty());
    objects
}

fn build_v0_8_contents<'a>(arena: &'a Bump, members: &[Member<'a>]) -> Value<'a> {
    let build_entry = |&Member { key, value }: &Member<'a>| {
        let typed_value = match value {
            Value::Str(_) => ("valueString", value),
            Value::Bool(_) => ("valueBoolean", value),
            Value::Int(_) | Value::Float(_) => ("valueNumber", value),
            // A v0.8 renderer parses a string that holds JSON.
            _ => ("valueString", Value::Str(arena.alloc_str(&value.to_string()))),
        };
        Value::from_pairs(arena, [("key", Value::Str(key)), typed_value])
    };
    Value::List(arena.alloc_slice_fill_iter(members.iter().map(build_entry)))
}
