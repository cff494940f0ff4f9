//! Splits a stream that has several choices into the events of each.

use super::turn_builder::TurnBuilder;
use crate::json::cursor::JsonRef;

/// Calls `add_choice` with the items under `key` of `events` that have the same `index`, once for
/// each index, as alternatives for one turn.
#[inline]
pub(super) fn add_streamed_choices<'i, 'a>(
    turns: &mut TurnBuilder<'i, 'a>,
    events: &[JsonRef<'a>],
    key: &str,
    add_choice: fn(&mut TurnBuilder<'i, 'a>, &[JsonRef<'a>]),
) {
    let get_index = |choice: &JsonRef<'a>| choice.get("index").as_i64().unwrap_or(0);
    let mut deltas = Vec::with_capacity(events.len());
    for event in events {
        deltas.extend(event.get(key).items());
    }
    let has_one_choice = deltas.iter().all(|delta| get_index(delta) == 0);
    if !has_one_choice {
        deltas.sort_by_key(get_index);
    }
    let mut previous = None;
    let is_same_choice = |one: &_, other: &_| has_one_choice || get_index(one) == get_index(other);
    for choice_deltas in deltas.chunk_by(is_same_choice) {
        let start = turns.start_choice(previous);
        let first_index = turns.turn_count();
        add_choice(turns, choice_deltas);
        if turns.turn_count() == first_index {
            turns.end_turn();
        }
        turns.end_choice(start);
        previous = Some(start);
    }
}
