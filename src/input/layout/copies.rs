//! Finds the turn that each repeated text of a log belongs to, so that a rewrite changes every copy.

use super::built_turn::BuiltTurn;
use crate::input::origin::{TurnLocation, TurnOrigin};
use crate::json::cursor::JsonRef;
use crate::response::signature::holds_a2ui;
use bumpalo::Bump;

/// How many earlier turns are searched for each copy, which keeps the time linear.
const SEARCHED_TURNS_PER_COPY: usize = 4;

/// Adds `copies` to `origin`, that of the turn with `text`, or to the one of `earlier_turns` that
/// they repeat. A copy of A2UI that matches no turn makes `origin` read-only.
pub(super) fn locate_copies<'a>(
    arena: &'a Bump,
    mut copies: &[JsonRef<'a>],
    text: &str,
    origin: &mut TurnOrigin<'a>,
    earlier_turns: &mut [BuiltTurn<'a>],
) {
    // A snapshot repeats the earlier turns in their order.
    let mut turn_index = earlier_turns.len().saturating_sub(SEARCHED_TURNS_PER_COPY * copies.len());
    while let Some(copy) = copies.first() {
        let (chunk_count, is_complete) = match_chunks(copies, text);
        let (chunks, later_copies) = copies.split_at(chunk_count.max(1));
        copies = later_copies;
        if is_complete {
            let spans = chunks.iter().map(|chunk| (chunk.span(), chunk.text().len()));
            let location = match chunks {
                [_] => TurnLocation::Value(copy.span()),
                _ => TurnLocation::Chunks(arena.alloc_slice_fill_iter(spans)),
            };
            origin.add_location(arena, location);
            continue;
        }
        for chunk in chunks.iter().filter(|chunk| holds_a2ui(chunk.text())) {
            let mut candidates = earlier_turns[turn_index..].iter();
            match candidates.position(|built| built.turn.text() == chunk.as_str()) {
                Some(distance) => {
                    turn_index += distance;
                    let earlier_origin = &mut earlier_turns[turn_index].details.origin;
                    earlier_origin.add_location(arena, TurnLocation::Value(chunk.span()));
                }
                None => {
                    turn_index = earlier_turns.len();
                    origin.add_location(arena, TurnLocation::ReadOnly);
                }
            }
        }
    }
}

/// Returns how many of the first `copies` concatenate to a prefix of `text`, and whether that
/// prefix is all of it.
fn match_chunks(copies: &[JsonRef<'_>], mut text: &str) -> (usize, bool) {
    for (index, copy) in copies.iter().enumerate() {
        match copy.as_str().and_then(|chunk| text.strip_prefix(chunk)) {
            Some("") => return (index + 1, true),
            Some(rest) => text = rest,
            None => return (index, false),
        }
    }
    (copies.len(), false)
}
