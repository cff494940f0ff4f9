//! Chooses the new id of each component. Distinct ids stay distinct, in every turn.

use crate::catalog::validate::is_identifier;
use crate::format::identifier::build_identifier;
use crate::json::{ArenaMap, ShortKey, Value, create_arena_map, keys_equal};
use crate::protocol::message::Message;
use bumpalo::Bump;

pub(super) const ROOT_ID: &str = "root";

pub(super) struct IdRenamer<'a> {
    arena: &'a Bump,
    requires_identifiers: bool,
    lists: &'a [&'a [Value<'a>]],
    /// The ids of the conversation and those generated, each with the last suffix that was tried
    /// for it. It is filled when the first id changes.
    used_ids: ArenaMap<'a, ShortKey<'a>, usize>,
    new_ids: ArenaMap<'a, ShortKey<'a>, &'a str>,
}

impl<'a> IdRenamer<'a> {
    /// Creates a renamer for the conversation that consists of `lists`.
    pub fn new(arena: &'a Bump, lists: &'a [&'a [Value<'a>]], requires_identifiers: bool) -> Self {
        let used_ids = create_arena_map(arena);
        IdRenamer { arena, requires_identifiers, lists, used_ids, new_ids: create_arena_map(arena) }
    }

    /// Returns the new id of the component `id`, on a surface whose root was `root_id`.
    pub fn rename_id(&mut self, id: &'a str, root_id: &str) -> &'a str {
        if keys_equal(id, root_id) {
            return ROOT_ID;
        }
        if id != ROOT_ID && (!self.requires_identifiers || is_identifier(id)) {
            return id;
        }
        if let Some(new_id) = self.new_ids.get(&ShortKey(id)) {
            return new_id;
        }
        let new_id = self.generate_id(id);
        self.new_ids.insert(ShortKey(id), new_id);
        new_id
    }

    fn generate_id(&mut self, id: &str) -> &'a str {
        if self.used_ids.is_empty() {
            let messages = self.lists.iter().copied().flatten().filter_map(Message::from_value);
            let component_count: usize = messages.clone().map(|it| it.components().len()).sum();
            self.new_ids.reserve(component_count);
            self.used_ids.reserve(2 * component_count);
            let ids = messages.flat_map(|it| it.components()).filter_map(|it| it.str_at("id"));
            self.used_ids.extend(ids.chain([ROOT_ID]).map(|id| (ShortKey(id), 1)));
        }
        let stem = build_identifier(self.arena, id, is_identifier);
        let mut new_id = stem;
        while self.used_ids.contains_key(&ShortKey(new_id)) {
            let suffix = self.used_ids.entry(ShortKey(stem)).or_insert(1);
            *suffix += 1;
            new_id = bumpalo::format!(in self.arena, "{}_{}", stem, suffix).into_bump_str();
        }
        self.used_ids.insert(ShortKey(new_id), 1);
        new_id
    }
}
