//! Compares the original messages with those that their decompiled text compiles to.

use super::groups::MessageGroup;
use crate::diagnostic::DecompileError;
use crate::json::{Member, Value, keys_equal, pointer};
use crate::protocol::message::MessageKind;

/// Returns the first part of `original` that is missing or different in `compiled`.
pub(crate) fn find_difference<'a>(
    original: &MessageGroup<'a>,
    compiled: Option<&MessageGroup<'_>>,
) -> Option<DecompileError<'a>> {
    let surface_id = original.surface_id;
    let Some(compiled) =
        compiled.filter(|group| group.kind == original.kind && group.surface_id == surface_id)
    else {
        return Some(match original.kind {
            MessageKind::Create if !original.has_component("root") => {
                DecompileError::MissingRoot { surface_id }
            }
            MessageKind::Call => DecompileError::ChangedCall,
            MessageKind::Data => DecompileError::ChangedDataUpdate { surface_id },
            _ => DecompileError::ChangedMessage { surface_id },
        });
    };
    for &component in &original.components {
        let id = component.str_at("id").unwrap_or_default();
        if !compiled.get_component(id).is_some_and(|other| is_equivalent(component, other)) {
            return Some(DecompileError::ChangedComponent { id });
        }
    }
    if !has_same_data(original, compiled) {
        return Some(DecompileError::ChangedData { surface_id });
    }
    for Member { key, value } in original.body.members() {
        if matches!(*key, "components" | "dataModel" | "path" | "value") {
            continue;
        }
        if !compiled.body.get(key).is_some_and(|other| is_equivalent(value, other)) {
            return Some(DecompileError::ChangedMember { key, surface_id });
        }
    }
    None
}

fn has_same_data(original: &MessageGroup<'_>, compiled: &MessageGroup<'_>) -> bool {
    let original_path = original.body.str_at("path").unwrap_or_default();
    let compiled_path = compiled.body.str_at("path").unwrap_or_default();
    original.data == compiled.data
        && original.body.get("value") == compiled.body.get("value")
        && pointer::split_segments(original_path).eq(pointer::split_segments(compiled_path))
}

/// Returns true if `compiled` has the meaning of `original`. The two may differ in an empty `args`
/// or `context` and in `returnType`; either may prefix a key with `@`, as another version
/// does, and `compiled` may add a catalog id.
#[inline(always)]
pub(crate) fn is_equivalent(original: &Value<'_>, compiled: &Value<'_>) -> bool {
    match (original, compiled) {
        (Value::Str(text), Value::Str(compiled_text)) => keys_equal(text, compiled_text),
        (Value::List(items), Value::List(compiled_items)) => {
            is_equivalent_list(items, compiled_items)
        }
        (Value::Object(_), Value::Object(compiled_members)) => {
            is_equivalent_object(original, compiled_members)
        }
        _ => original == compiled,
    }
}

fn is_equivalent_list(original: &[Value<'_>], compiled: &[Value<'_>]) -> bool {
    original.len() == compiled.len()
        && original.iter().zip(compiled).all(|(item, other)| is_equivalent(item, other))
}

fn is_equivalent_object(original: &Value<'_>, compiled: &[Member<'_>]) -> bool {
    let is_optional = |member: &Member<'_>| match member.key {
        "args" | "context" => matches!(member.value, Value::Object([])),
        key => key == "returnType" && original.get("call").is_some(),
    };
    let mut match_count = 0;
    // Keys mostly keep their order, so each search starts after the previous match.
    let mut start_index = 0;
    for member in original.members() {
        let index = match compiled.get(start_index) {
            Some(next) if keys_equal(next.key, member.key) => Some(start_index),
            _ => find_member_index(compiled, member.key, start_index),
        };
        match index {
            Some(index) if is_equivalent(&member.value, &compiled[index].value) => {
                match_count += 1;
                start_index = index + 1;
            }
            None if is_optional(member) => {}
            _ => return false,
        }
    }
    let allowed_additions = compiled.iter().filter(|member| {
        (is_optional(member) || matches!(member.key, "catalogId" | "@catalogId"))
            && original.get(member.key).is_none()
    });
    compiled.len() <= match_count || compiled.len() <= match_count + allowed_additions.count()
}

/// Returns the index of `key`, or else of the key that differs in an `@` prefix. The search wraps around from `start_index`.
#[inline(never)]
fn find_member_index(members: &[Member<'_>], key: &str, start_index: usize) -> Option<usize> {
    let indices = || (start_index..members.len()).chain(0..start_index);
    indices()
        .find(|&index| keys_equal(members[index].key, key))
        .or_else(|| indices().find(|&index| members[index].key.strip_prefix('@') == Some(key)))
        .or_else(|| indices().find(|&index| key.strip_prefix('@') == Some(members[index].key)))
}
