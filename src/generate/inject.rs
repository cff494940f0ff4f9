//! Puts one error into a valid response. The caller verifies that it is reported, and alone.

use super::vocabulary::choose_item;
use crate::catalog::CompiledCatalog;
use crate::catalog::shape::{Property, Shape};
use crate::diagnostic::Code;
use crate::json::{ArenaVec, Member, Value};
use crate::protocol::message::{Message, get_component_type};
use bumpalo::Bump;
use fastrand::Rng;

/// The codes of the errors that can be injected.
pub(super) const INJECTED_CODES: [Code; 13] = [
    Code::Syntax,
    Code::Truncated,
    Code::BadVersion,
    Code::UnknownCatalog,
    Code::UnknownComponent,
    Code::MissingProperty,
    Code::UnknownProperty,
    Code::WrongType,
    Code::BadValue,
    Code::DuplicateId,
    Code::MissingRoot,
    Code::DanglingChild,
    Code::Unreachable,
];

/// Returns `messages` with an error of the kind `code`, at a random position. Returns `None` if
/// that position does not allow one. For an error of the text, returns them unchanged.
pub(super) fn inject_into_messages<'a>(
    arena: &'a Bump,
    rng: &mut Rng,
    catalog: &'a CompiledCatalog,
    messages: &'a [Value<'a>],
    code: Code,
) -> Option<&'a [Value<'a>]> {
    let find_body_value =
        |key| messages.iter().find_map(|it| Message::from_value(it)?.body.get(key));
    let list = find_body_value("components")?;
    let component = &list.items()[rng.u32(..list.items().len() as u32) as usize];
    let (name, properties) = get_component_type(component)?;
    let table = &catalog.components.get(name)?.table;
    let mut choose_member = |predicate: fn(&Property, &Value<'_>) -> bool| {
        let members = properties.members().iter();
        let matching: Vec<_> = members
            .filter(|it| table.get(it.key).is_some_and(|property| predicate(property, &it.value)))
            .collect();
        (!matching.is_empty()).then(|| choose_item(rng, &matching))
    };
    let append_component = |extra: Value<'a>| {
        Value::List(
            ArenaVec::from_iter_in(list.items().iter().copied().chain([extra]), arena)
                .into_bump_slice(),
        )
    };
    let (target, replacement) = match code {
        Code::BadVersion => (messages.last()?.get("version")?, Value::Str("v2.0")),
        Code::UnknownCatalog => {
            (find_body_value("catalogId")?, Value::Str("https://example.com/catalog.json"))
        }
        Code::UnknownComponent => {
            let component_type = component.get("component")?;
            let unknown_name = bumpalo::format!(in arena, "{}Widget", name).into_bump_str();
            match component_type {
                Value::Str(_) => (component_type, Value::Str(unknown_name)),
                _ => (component_type, Value::from_pairs(arena, [(unknown_name, *properties)])),
            }
        }
        Code::MissingProperty => {
            let key = choose_member(|property, _| property.is_required)?.key;
            let others = properties.members().iter().copied().filter(|member| member.key != key);
            (properties, Value::Object(ArenaVec::from_iter_in(others, arena).into_bump_slice()))
        }
        Code::UnknownProperty => {
            let members = properties
                .members()
                .iter()
                .copied()
                .chain([Member { key: "elevation", value: Value::Int(2) }]);
            (
                properties,
                Value::from_members(
                    arena,
                    ArenaVec::from_iter_in(members, arena).into_bump_slice_mut(),
                ),
            )
        }
        Code::WrongType => {
            let member = choose_member(|property, value| {
                value.as_str().is_some() && !matches!(*property.shape, Shape::Deferred)
            })?;
            (&member.value, Value::Int(7))
        }
        Code::BadValue => (
            &choose_member(|property, _| matches!(*property.shape, Shape::Enum(_)))?.value,
            Value::Str("unspecified"),
        ),
        Code::DuplicateId => (list, append_component(*component)),
        Code::MissingRoot => (list.items()[0].get("id")?, Value::Str("main")),
        Code::DanglingChild => (list, Value::List(list.items().split_last()?.1)),
        Code::Unreachable => (
            list,
            append_component(replace_value(
                arena,
                component,
                component.get("id")?,
                Value::Str("unused"),
            )),
        ),
        _ => return Some(messages),
    };
    Some(arena.alloc_slice_fill_iter(
        messages.iter().map(|it| replace_value(arena, it, target, replacement)),
    ))
}

/// Puts an error of the kind `code` into `response`, if that is an error of the text. The content
/// of its block starts at `content_start`.
pub(super) fn inject_into_text(
    rng: &mut Rng,
    response: &mut String,
    content_start: usize,
    code: Code,
) {
    let middle = content_start + (response.len() - content_start) * rng.u32(20..80) as usize / 100;
    let middle = response.floor_char_boundary(middle);
    if code == Code::Truncated {
        response.truncate(middle);
    } else if code == Code::Syntax
        && let Some(offset) = response[middle..].find([',', '"'])
    {
        response.remove(middle + offset);
    }
}

/// Returns a copy of `value` in which the value at the address `target` is `replacement`.
fn replace_value<'a>(
    arena: &'a Bump,
    value: &'a Value<'a>,
    target: &Value<'a>,
    replacement: Value<'a>,
) -> Value<'a> {
    let replace_nested = |nested| replace_value(arena, nested, target, replacement);
    match value {
        _ if std::ptr::eq(value, target) => replacement,
        Value::List(items) => {
            Value::List(arena.alloc_slice_fill_iter(items.iter().map(replace_nested)))
        }
        Value::Object(members) => Value::Object(
            arena.alloc_slice_fill_iter(
                members
                    .iter()
                    .map(|member| Member { key: member.key, value: replace_nested(&member.value) }),
            ),
        ),
        _ => *value,
    }
}
