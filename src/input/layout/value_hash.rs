//! Hashes JSON values, to find output that a recording holds twice.

use crate::json::{Member, Value};
use foldhash::quality::RandomState;
use std::hash::BuildHasher;
use std::sync::LazyLock;

/// Seeded for each process, so that no input can be made to collide.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// Protocol buffers keep no order of keys and make every number a float, so neither counts.
pub(crate) fn hash_value(value: &Value<'_>) -> u64 {
    hash_with(&HASHER, value)
}

#[inline(always)]
fn hash_with(state: &RandomState, value: &Value<'_>) -> u64 {
    match *value {
        Value::Str(text) => state.hash_one(text),
        Value::List(items) => hash_items(state, items),
        Value::Object(members) => hash_members(state, members),
        Value::Bool(value) => 3 + u64::from(value),
        // Adding zero takes the sign off a negative zero.
        _ => value.as_f64().map_or(5, |number| state.hash_one((number + 0.0).to_bits())),
    }
}

fn hash_items(state: &RandomState, items: &[Value<'_>]) -> u64 {
    items.iter().fold(1, |hash, item| state.hash_one((hash, hash_with(state, item))))
}

fn hash_members(state: &RandomState, members: &[Member<'_>]) -> u64 {
    members
        .iter()
        .map(|member| state.hash_one((member.key, hash_with(state, &member.value))))
        .fold(2, u64::wrapping_add)
}
