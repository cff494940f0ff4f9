//! Resolves what a rejected turn would have displayed, as far as it can be applied.
//!
//! The lints of these surfaces are dropped, as most would repeat an error of the turn.

use super::conversation::{AppliedTurn, TurnContext};
use super::parsed_turn::ParsedTurn;
use crate::format::Format;
use crate::json::memory_limit::with_scratch_arena;
use crate::json::{Member, Value};
use crate::protocol::message::Message;
use crate::resolve::{OutputBudget, Resolver, resolve_rejected_surface};
use crate::response::Parser;
use crate::state::SurfaceStore;
use bumpalo::Bump;

/// A stream undoes the chunk in which it fails, so small chunks keep the most.
const CHUNK_BYTES: usize = 16;

/// Returns the ids of the surfaces that the messages of `turn` name.
pub(super) fn collect_surface_ids<'a>(
    turn: &TurnContext<'a>,
    applied: &AppliedTurn<'a>,
) -> foldhash::HashSet<&'a str> {
    let parsed = ParsedTurn { content: turn.content, blocks: applied.blocks };
    let messages = parsed.iter_message_lists().flatten().filter_map(Message::from_value);
    messages.filter_map(|message| message.surface_id()).collect()
}

/// Returns `ID: {"data", "tree"}` for each surface that the rejected `turn` names. `store` must
/// not have been rolled back yet.
pub(super) fn resolve_rejected_turn<'a>(
    resolver: &'a Resolver,
    store: &SurfaceStore<'a>,
    turn: &TurnContext<'a>,
    applied: &AppliedTurn<'a>,
    budget: &mut OutputBudget,
) -> Vec<Member<'a>> {
    let arena = store.arena();
    let ids = collect_surface_ids(turn, applied);
    let mut surfaces = resolve_surfaces(resolver, store, arena, budget, |id| ids.contains(id));
    // A JSON block that is cut off or malformed has no messages, but a stream reads up to there.
    let has_unparsed_block = applied
        .blocks
        .iter()
        .any(|(_, block)| block.format == Format::Json && block.messages.is_empty());
    if has_unparsed_block && let Some(text) = turn.content.text() {
        let mut stream = Parser::new(Format::Json, store.catalogs().clone()).open_stream();
        for chunk in text.as_bytes().chunks(CHUNK_BYTES) {
            if stream.feed(chunk).is_err() {
                break;
            }
        }
        let state = stream.into_state();
        // The stream may have stopped early, at an error that `store` was applied beyond.
        let is_missing = |id: &str| {
            store.find_surface(id).is_none_or(|surface| surface.components().next().is_none())
        };
        surfaces.extend(resolve_surfaces(resolver, state.store(), arena, budget, is_missing));
    }
    surfaces
}

/// Resolves the surfaces of `store` whose id satisfies `is_included`, and copies them to `arena`.
fn resolve_surfaces<'a>(
    resolver: &Resolver,
    store: &SurfaceStore<'_>,
    arena: &'a Bump,
    budget: &mut OutputBudget,
    is_included: impl Fn(&str) -> bool,
) -> Vec<Member<'a>> {
    let mut surfaces = Vec::new();
    for surface in store.surfaces().filter(|surface| is_included(surface.id())) {
        let fields = with_scratch_arena(arena, |scratch| {
            let resolved = resolve_rejected_surface(resolver, scratch, store, surface, budget);
            [("data", resolved.data.copy_to(arena)), ("tree", resolved.tree.copy_to(arena))]
        });
        let value = Value::from_pairs(arena, fields);
        surfaces.push(Member { key: arena.alloc_str(surface.id()), value });
    }
    surfaces
}
