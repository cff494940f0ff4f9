//! Corrects what a stream emitted of a block whose later text overrode it, as a repeated key or a
//! reassigned variable does.
//!
//! The store has the result of a whole parse of the block. The corrections give the same state to a
//! renderer that has received the earlier emissions.

use super::data_reset::build_reset_message;
use crate::catalog::validate::DefaultCatalog;
use crate::json::{ArenaMap, Member, Value, create_arena_map};
use crate::protocol::Protocol;
use crate::protocol::message::{Message, MessageKind};
use crate::state::{Surface, SurfaceStore};
use bumpalo::Bump;

/// The messages of one surface, each with its kind.
type SurfaceMessages<'a> = Vec<(MessageKind, &'a Value<'a>)>;

/// What a block does to one surface.
#[derive(Default)]
struct SurfaceChanges<'a> {
    id: &'a str,
    existed_before: bool,
    emitted: SurfaceMessages<'a>,
    accepted: SurfaceMessages<'a>,
}

/// The emitted and the accepted messages of a block, by surface in the order of their first use.
pub(super) struct BlockChanges<'a> {
    surfaces: Vec<SurfaceChanges<'a>>,
    surface_indices: ArenaMap<'a, &'a str, usize>,
    /// The calls and responses that have not been emitted.
    pending_calls: Vec<Value<'a>>,
}

impl<'a> BlockChanges<'a> {
    /// Groups the `emitted` and the `accepted` messages. `store` has the state before the block.
    pub fn new(
        store: &SurfaceStore<'a>,
        emitted: &'a [Value<'a>],
        accepted: &'a [Value<'a>],
    ) -> Self {
        let mut changes = BlockChanges {
            surfaces: Vec::new(),
            surface_indices: create_arena_map(store.arena()),
            pending_calls: Vec::new(),
        };
        let mut emitted_call_count = 0;
        for (value, message) in iter_messages(emitted) {
            match changes.find_or_insert_surface(store, message) {
                Some(surface) => surface.emitted.push((message.kind, value)),
                None => emitted_call_count += 1,
            }
        }
        for (value, message) in iter_messages(accepted) {
            match changes.find_or_insert_surface(store, message) {
                Some(surface) => surface.accepted.push((message.kind, value)),
                None if emitted_call_count > 0 => emitted_call_count -= 1,
                None => changes.pending_calls.push(*value),
            }
        }
        changes
    }

    /// Returns the changes to the surface of `message`, or `None` for a call or a response.
    fn find_or_insert_surface(
        &mut self,
        store: &SurfaceStore<'a>,
        message: Message<'a>,
    ) -> Option<&mut SurfaceChanges<'a>> {
        if matches!(message.kind, MessageKind::Call | MessageKind::Response) {
            return None;
        }
        let id = message.surface_id()?;
        let index = *self.surface_indices.entry(id).or_insert(self.surfaces.len());
        if index == self.surfaces.len() {
            let existed_before = store.find_surface(id).is_some();
            self.surfaces.push(SurfaceChanges { id, existed_before, ..Default::default() });
        }
        Some(&mut self.surfaces[index])
    }

    /// Returns the messages that remain to be emitted. `store` has the state after the block.
    pub fn build_corrections(self, store: &SurfaceStore<'a>) -> Vec<Value<'a>> {
        let mut messages = Vec::new();
        for surface in &self.surfaces {
            surface.push_corrections(store, &mut messages);
        }
        messages.extend(self.pending_calls);
        messages
    }
}

fn iter_messages<'a>(
    values: &'a [Value<'a>],
) -> impl Iterator<Item = (&'a Value<'a>, Message<'a>)> {
    values.iter().filter_map(|value| Some((value, Message::from_value(value)?)))
}

impl<'a> SurfaceChanges<'a> {
    fn push_corrections(&self, store: &SurfaceStore<'a>, messages: &mut Vec<Value<'a>>) {
        let Some(&(_, first_emitted)) = self.emitted.first() else {
            messages.extend(self.accepted.iter().map(|(_, value)| **value));
            return;
        };
        let version = first_emitted.get("version");
        let protocol = store.protocol().unwrap_or(Protocol::V0_8);
        let builder = MessageBuilder { arena: store.arena(), protocol, version, id: self.id };
        // In v0.8 a surface outlives a repeated `beginRendering`.
        let discards_surface = |&(kind, _): &(MessageKind, _)| {
            kind == MessageKind::Delete || (kind == MessageKind::Create && version.is_some())
        };
        let restart_index = self.accepted.iter().rposition(discards_surface);
        let surface = store.find_surface(self.id);
        let Some(surface) = surface.filter(|_| self.existed_before && restart_index.is_none())
        else {
            messages.push(builder.build_message(MessageKind::Delete, &[]));
            let replayed = &self.accepted[restart_index.unwrap_or(0)..];
            let replayed = replayed.iter().filter(|(kind, _)| *kind != MessageKind::Delete);
            messages.extend(replayed.map(|(_, value)| **value));
            return;
        };

        let find_component = |id| {
            let entry = surface.graph.get_entry(surface.graph.find_node(id)?)?;
            Some(*entry.value)
        };
        let mut seen_ids = foldhash::HashSet::default();
        let changed_ids = self.iter_component_ids().filter(|id| seen_ids.insert(*id));
        let changed_components: Option<Vec<_>> = changed_ids.map(find_component).collect();
        // An update cannot remove a component, so the surface is then created again.
        let kept_changes =
            if self.emitted.iter().any(discards_surface) { None } else { changed_components };
        let is_recreated = kept_changes.is_none();
        if is_recreated {
            messages.push(builder.build_message(MessageKind::Delete, &[]));
            messages.push(builder.build_creation(surface));
        }
        let components = kept_changes.unwrap_or_else(|| surface.components().copied().collect());
        if !components.is_empty() {
            let components = Value::List(store.arena().alloc_slice_copy(&components));
            messages.push(
                builder.build_message(MessageKind::Components, &[("components", components)]),
            );
        }
        let resets_data =
            is_recreated || self.emitted.iter().any(|(kind, _)| *kind == MessageKind::Data);
        if resets_data {
            let update = builder.build_message(MessageKind::Data, &[]);
            let reset = build_reset_message(store, protocol, &update);
            messages.extend(reset.map(|reset| reset.value().copy_to(store.arena())));
        }
        for &(kind, value) in &self.accepted {
            if kind == MessageKind::Create || (kind == MessageKind::Data && !resets_data) {
                messages.push(*value);
            }
        }
    }

    /// Returns the id of each component in the emitted and the accepted messages.
    fn iter_component_ids(&self) -> impl Iterator<Item = &'a str> {
        let values = self.emitted.iter().chain(&self.accepted).map(|(_, value)| *value);
        let components = values.filter_map(Message::from_value).flat_map(|it| it.components());
        components.filter_map(|component| component.str_at("id"))
    }
}

/// Builds messages for the surface `id`.
struct MessageBuilder<'a> {
    arena: &'a Bump,
    protocol: Protocol,
    /// `None` in v0.8.
    version: Option<&'a Value<'a>>,
    id: &'a str,
}

impl<'a> MessageBuilder<'a> {
    /// Returns a message of `kind` whose body has `surfaceId` and `members`.
    fn build_message(&self, kind: MessageKind, members: &[(&'a str, Value<'a>)]) -> Value<'a> {
        let body = [("surfaceId", Value::Str(self.id))].into_iter().chain(members.iter().copied());
        let body = body.map(|(key, value)| Member { key, value }).collect::<Vec<_>>();
        let body = Value::Object(self.arena.alloc_slice_copy(&body));
        let (key, _) = self.protocol.message_keys()[kind as usize];
        match self.version {
            Some(version) => Value::from_pairs(self.arena, [("version", *version), (key, body)]),
            None => Value::from_pairs(self.arena, [(key, body)]),
        }
    }

    fn build_creation(&self, surface: &Surface<'a>) -> Value<'a> {
        let mut members = Vec::new();
        if let DefaultCatalog::Known(catalog) = surface.header.default_catalog {
            members.push(("catalogId", Value::Str(&catalog.id)));
        }
        if self.protocol == Protocol::V0_8 {
            members.push(("root", Value::Str(surface.header.root_id)));
        }
        self.build_message(MessageKind::Create, &members)
    }
}
