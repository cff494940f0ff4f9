//! A hash of the UI after each turn of a conversation, which is valid within one process.
//!
//! It covers the order of the surfaces, and of each its catalog, theme, root, components with their
//! ids, and whole data model. It ignores how the messages were divided, the order of keys, and the
//! ids of the surfaces, which a backend may replace.

use crate::batch::{AppliedTurn, Checker, TurnContext, TurnHandler, apply_turns};
use crate::catalog::validate::DefaultCatalog;
use crate::diagnostic::{Code, Diagnostic};
use crate::input::{Record, Turn, hash_value};
use crate::json::{ArenaVec, Value};
use crate::protocol::message::{Message, MessageKind};
use crate::state::SurfaceStore;
use bumpalo::Bump;
use std::collections::HashMap;

/// The keys of a create message whose values the store has, or which are ignored.
const STORED_KEYS: [&str; 5] = ["surfaceId", "catalogId", "root", "components", "dataModel"];

/// The hash of no surface, and of no turn.
pub(super) const EMPTY_HASH: u64 = 0;

pub(super) fn combine_hashes(first: u64, second: u64) -> u64 {
    hash_value(&Value::Str(&format!("{first} {second}")))
}

pub(super) struct TurnHashes {
    /// The hash of the UI after each turn.
    pub hashes: Vec<u64>,
    pub message_count: usize,
}

/// Applies the turns of `record`.
///
/// # Errors
///
/// Returns the first error of `record`. A turn with no output is not one.
pub(super) fn hash_turns<'a>(
    checker: &'a Checker,
    arena: &'a Bump,
    record: &Record<'a>,
) -> Result<TurnHashes, Box<Diagnostic>> {
    let mut hasher = UiHasher::default();
    let verdict = apply_turns(checker, arena, record, &mut hasher);
    match verdict.errors.into_iter().find(|error| error.code != Code::EmptyResponse) {
        Some(error) => Err(Box::new(error)),
        None => Ok(TurnHashes { hashes: hasher.turn_hashes, message_count: verdict.messages }),
    }
}

#[derive(Default)]
struct UiHasher<'a> {
    turn_hashes: Vec<u64>,
    /// The hash of the other keys of each surface's create message, by surface id.
    option_hashes: HashMap<&'a str, u64>,
}

impl<'a> UiHasher<'a> {
    fn add_create_messages(&mut self, arena: &'a Bump, messages: &'a [Value<'a>]) {
        for message in messages.iter().filter_map(Message::from_value) {
            if message.kind == MessageKind::Create
                && let Some(id) = message.surface_id()
            {
                let members = message.body.members().iter().copied();
                let options = members.filter(|member| !STORED_KEYS.contains(&member.key));
                let options =
                    Value::Object(ArenaVec::from_iter_in(options, arena).into_bump_slice());
                self.option_hashes.insert(id, hash_value(&options));
            }
        }
    }

    fn hash_store(&self, store: &SurfaceStore<'a>) -> u64 {
        let mut hash = EMPTY_HASH;
        for surface in store.surfaces() {
            let catalog_id = match surface.header.default_catalog {
                DefaultCatalog::Known(catalog) => Value::Str(&catalog.id),
                _ => Value::Null,
            };
            let root_id = Value::Str(surface.header.root_id);
            let data = surface.data.to_value(store.arena());
            let part_hashes = [
                hash_value(&Value::List(&[catalog_id, root_id, data])),
                surface.components().map(hash_value).fold(0, u64::wrapping_add),
                self.option_hashes.get(surface.id()).copied().unwrap_or_default(),
            ];
            hash = part_hashes.into_iter().fold(hash, combine_hashes);
        }
        hash
    }
}

impl<'a> TurnHandler<'a> for UiHasher<'a> {
    const REPORTS_WARNINGS: bool = false;

    fn after_turn(
        &mut self,
        store: &SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        applied: &AppliedTurn<'a>,
    ) {
        if let Turn::Messages(messages) = turn.content {
            self.add_create_messages(store.arena(), messages);
        }
        for (_, block) in applied.blocks {
            self.add_create_messages(store.arena(), block.messages);
        }
        self.turn_hashes.push(self.hash_store(store));
    }
}
