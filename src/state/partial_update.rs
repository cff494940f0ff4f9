//! Validates and applies parts of a message that a stream is still receiving.
//!
//! An item is a component or a v0.8 data entry. The item that is being healed is validated in a
//! scratch arena and is not applied, so validating it on every chunk does not grow the store.

use super::apply::UpdateTarget;
use super::budget::Budget;
use super::store::SurfaceStore;
use crate::catalog::get_protocol_shapes;
use crate::catalog::shape::Shape;
use crate::catalog::validate::{COMPONENT_DEPTH, DefaultCatalog, Validator};
use crate::diagnostic::{DiagnosticKind, DiagnosticList};
use crate::json::{ArenaVec, Value};
use crate::protocol::Protocol;
use crate::protocol::message::MessageKind;
use bumpalo::Bump;

/// An incomplete item that is valid in its healed form.
pub(crate) struct HealedItem<'s> {
    /// The id of a component, or the key of a data entry.
    pub name: &'s str,
    child_references: &'s [&'s Value<'s>],
    /// Whether the item would remain valid with longer strings and lists.
    pub may_grow: bool,
}

/// Returns the shape of a v0.8 data entry.
fn get_entry_shape() -> &'static Shape {
    get_protocol_shapes(Protocol::V0_8)
        .get_body_shape(MessageKind::Data)
        .member_shape("contents")
        .item_shape()
}

impl<'a> SurfaceStore<'a> {
    /// Validates `header`, an update whose list of items is still empty. Returns the target of its
    /// items, or `None` if it is invalid.
    pub fn open_update(&mut self, header: &'a Value<'a>) -> Option<UpdateTarget> {
        self.start_message();
        let initial_error_count = self.diagnostics.error_count();
        let envelope = self.validate_envelope(header)?;
        // The empty list of components has enabled suppression, although it is expected here.
        self.diagnostics.allow_cascading_errors();
        let target =
            self.resolve_target(envelope.protocol, envelope.message.body.get("surfaceId")?, &[]);
        let new_errors = self.diagnostics.errors.get(initial_error_count..)?;
        let is_valid =
            new_errors.iter().all(|error| matches!(error.kind, DiagnosticKind::TooFewItems(_)));
        self.diagnostics.truncate_errors(initial_error_count);
        is_valid.then_some(target)
    }

    /// Applies `message` without charging the budget, which was charged when it was emitted.
    pub fn apply_emitted_message(&mut self, message: Value<'a>) {
        let budget = std::mem::replace(&mut self.budget, Budget::UNLIMITED);
        self.apply_message(self.arena.alloc(message));
        self.budget = budget;
    }

    /// Validates the v0.8 data `entries` of an open update, and writes them relative to `path`.
    pub fn apply_entries(&mut self, target: UpdateTarget, path: &str, entries: &'a [Value<'a>]) {
        let shape = get_entry_shape();
        let mut validator = self.create_validator(target.protocol, DefaultCatalog::Unknown);
        for entry in entries {
            validator.validate_value(shape, entry, COMPONENT_DEPTH);
        }
        self.write_entries(target, self.arena.alloc_str(path), entries);
    }

    /// Validates the healed `item` of a message of `kind`, and returns `None` if it is invalid. If
    /// the catalog of the surface is unknown, it is enough that one catalog accepts it.
    pub fn validate_healed_item<'s>(
        &self,
        scratch: &'s Bump,
        target: UpdateTarget,
        kind: MessageKind,
        item: &'s Value<'s>,
    ) -> Option<HealedItem<'s>>
    where
        'a: 's,
    {
        let validate_with = |default_catalog| {
            let mut diagnostics = DiagnosticList::new(scratch);
            let mut child_references = ArenaVec::new_in(scratch);
            let mut validator = Validator::new(
                scratch,
                self.catalogs,
                target.protocol,
                default_catalog,
                &mut diagnostics,
                &mut child_references,
            );
            let name = if kind == MessageKind::Data {
                validator.validate_value(get_entry_shape(), item, COMPONENT_DEPTH);
                item.str_at("key")?
            } else {
                let component = validator.validate_component(item);
                component.definition.and(component.id)?.as_str()?
            };
            let may_grow = !validator.has_used_subschema();
            if diagnostics.error_count() > 0 {
                return None;
            }
            Some(HealedItem {
                name,
                child_references: child_references.into_bump_slice(),
                may_grow,
            })
        };
        match self.surfaces[target.surface].header.default_catalog {
            DefaultCatalog::Unknown => self
                .catalogs
                .iter_compiled(target.protocol)
                .map(DefaultCatalog::Known)
                .find_map(validate_with),
            default_catalog => validate_with(default_catalog),
        }
    }

    /// Returns whether the component type `type_name` requires more than `id` and `component`.
    pub fn requires_properties(&self, target: UpdateTarget, type_name: &str) -> bool {
        let DefaultCatalog::Known(catalog) = self.surfaces[target.surface].header.default_catalog
        else {
            return false;
        };
        catalog
            .components
            .get(type_name)
            .is_some_and(|component| component.table.required_count > 0)
    }

    /// Returns whether the component `healed` has a unique id in its message and closes no cycle.
    pub fn can_add_component(&mut self, target: UpdateTarget, healed: &HealedItem<'_>) -> bool {
        self.budget.grant_for_items(1 + healed.child_references.len());
        let graph = &mut self.surfaces[target.surface].graph;
        let child_ids = healed.child_references.iter().filter_map(|reference| reference.as_str());
        if child_ids.clone().any(|id| id == healed.name) {
            return false;
        }
        let Some(node) = graph.find_node(healed.name) else { return true };
        if graph.get_entry(node).is_some_and(|entry| entry.message_number == target.message_number)
        {
            return false;
        }
        let defined_children: Vec<_> = child_ids
            .filter_map(|id| graph.find_node(id))
            .filter(|&child| graph.is_defined(child))
            .collect();
        defined_children.is_empty()
            || !graph.would_create_cycle(node, &defined_children, &mut self.budget)
    }

    /// Returns whether the v0.8 data entry `healed` can be written relative to `path`.
    pub fn can_write_entry(
        &mut self,
        target: UpdateTarget,
        path: &str,
        healed: &HealedItem<'_>,
    ) -> bool {
        let arena = self.arena;
        let checkpoint = self.checkpoint();
        let initial_error_count = self.diagnostics.error_count();
        // Only the key can make the write fail, so any value serves.
        let key = Value::Str(arena.alloc_str(healed.name));
        let entry = Value::from_pairs(arena, [("key", key), ("valueBoolean", Value::Bool(true))]);
        self.write_entries(target, arena.alloc_str(path), arena.alloc([entry]));
        let is_writable = self.diagnostics.error_count() == initial_error_count;
        self.restore(checkpoint);
        is_writable
    }

    /// Returns whether the surface `surface_id` has been created and has its root, which may be
    /// the healed component `healed_id`.
    pub fn can_render(&self, surface_id: &str, healed_id: Option<&str>) -> bool {
        self.find_surface(surface_id).is_some_and(|surface| {
            let root_id = surface.header.root_id;
            surface.is_created()
                && (healed_id == Some(root_id) || surface.graph.find_entry(root_id).is_some())
        })
    }

    /// Returns the id of the surface of `target`.
    pub fn get_surface_id(&self, target: UpdateTarget) -> &'a str {
        self.surfaces[target.surface].id()
    }
}
