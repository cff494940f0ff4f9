//! Applies one message to a store.
//!
//! An invalid message is applied as far as possible, so that later messages report their own
//! errors and no cascading ones. The caller restores a checkpoint if any error was added.

use super::budget::MAX_CANDIDATE_COUNT;
use super::envelope::Envelope;
use super::graph::TraversalError;
use super::store::SurfaceStore;
use super::store_parts::build_data_model;
use super::surface::{
    DEFAULT_ROOT_ID, DeferredComponents, SurfaceHeader, SurfaceIndex, SurfaceStatus,
};
use super::undo_log::UndoEntry;
use crate::catalog::validate::{BODY_DEPTH, DefaultCatalog, ValidatedComponent, is_identifier};
use crate::diagnostic::DiagnosticKind;
use crate::json::pointer::{self, PathError};
use crate::json::{ArenaVec, Member, Value};
use crate::protocol::Protocol;
use crate::protocol::message::{MessageKind, is_from_renderer};
use bumpalo::Bump;
use std::mem;

/// The minimum number of components for which the first surface of a store reserves capacity.
const INITIAL_COMPONENT_CAPACITY: usize = 27;

/// The surface that an update applies to, and the message that contains the update.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UpdateTarget {
    pub protocol: Protocol,
    pub(super) surface: SurfaceIndex,
    pub(super) message_number: u32,
}

impl<'a> SurfaceStore<'a> {
    /// Validates and applies the message `value`, and adds its errors to the diagnostics.
    pub fn apply_message(&mut self, value: &'a Value<'a>) {
        if self.is_log && is_from_renderer(value) {
            self.validate_topology();
            self.mark_checked();
            self.turn += 1;
            return;
        }
        self.start_message();
        let Some(envelope) = self.validate_envelope(value) else { return };
        let Envelope { protocol, message, .. } = envelope;
        if message.kind == MessageKind::Call {
            self.validate_function_call(protocol, message.body);
            return;
        }
        let Some(id @ Value::Str(name)) = message.body.get("surfaceId") else { return };
        match message.kind {
            MessageKind::Create => self.create_surface(envelope, id),
            MessageKind::Components => {
                let components = message.components();
                let target = self.resolve_target(protocol, id, components);
                self.add_components(target, components);
            }
            MessageKind::Data => {
                let target = self.resolve_target(protocol, id, &[]);
                self.update_data_model(target, message.body);
            }
            MessageKind::Delete => {
                self.delete_surface(name);
                self.stop_assuming(name);
            }
            MessageKind::Call | MessageKind::Response => {}
        }
    }

    pub(super) fn start_message(&mut self) {
        self.message_count += 1;
        self.budget.grant_for_message();
    }

    fn create_surface(&mut self, envelope: Envelope<'a>, id: &'a Value<'a>) {
        let Envelope { protocol, message, .. } = envelope;
        let header = self.build_header(envelope, id);
        let name = id.as_str().unwrap_or_default();
        let surface = match self.surfaces_by_id.get(name).copied() {
            None => self.add_surface(header),
            Some(index) => match self.surfaces[index].header.status {
                SurfaceStatus::AwaitingBeginRendering => {
                    self.begin_rendering(index, header);
                    return;
                }
                SurfaceStatus::Created { turn } if turn < self.turn && self.allows_recreating => {
                    self.diagnostics.add_at_value(id, DiagnosticKind::RecreatedSurface);
                    // v0.8 sends the components first, and a renderer keeps them.
                    if protocol == Protocol::V0_8 {
                        self.replace_header(index, header);
                        return;
                    }
                    self.delete_surface(name);
                    self.add_surface(header)
                }
                SurfaceStatus::Implicit if self.assumptions.is_none() => index,
                SurfaceStatus::Created { .. } | SurfaceStatus::Implicit => {
                    self.diagnostics.add_at_value(id, DiagnosticKind::DuplicateSurface);
                    index
                }
            },
        };
        if protocol.is_v1() {
            let target = UpdateTarget { protocol, surface, message_number: self.message_count };
            self.add_components(target, message.components());
            if let Some(data) = message.body.get("dataModel") {
                self.write_inline_data(target, data);
            }
        }
    }

    fn replace_header(&mut self, surface: SurfaceIndex, header: SurfaceHeader<'a>) {
        let previous_header = mem::replace(&mut self.surfaces[surface].header, header);
        self.undo_log.push(UndoEntry::HeaderReplaced(surface, previous_header));
        self.mark_changed(surface);
    }

    /// Writes the `dataModel` of a create message. A renderer writes each of its keys as a path,
    /// so those have the restrictions of a segment, unlike the keys nested in them.
    fn write_inline_data(&mut self, target: UpdateTarget, data: &'a Value<'a>) {
        for member in data.members() {
            if pointer::is_forbidden_segment(member.key.as_bytes()) {
                self.diagnostics.add_at_key(&member.value, DiagnosticKind::ForbiddenDataKey);
            }
        }
        self.write_data(target, data, std::iter::empty(), Some(*data));
    }

    /// Returns the header that a create message describes, and validates its catalog and theme.
    fn build_header(&mut self, envelope: Envelope<'a>, id: &'a Value<'a>) -> SurfaceHeader<'a> {
        let protocol = envelope.protocol;
        let body = envelope.message.body;
        let default_catalog = self.resolve_default_catalog(envelope);
        let theme_key = if protocol == Protocol::V0_8 { "styles" } else { "theme" };
        if !protocol.is_v1()
            && let DefaultCatalog::Known(catalog) = default_catalog
            && let Some(theme @ Value::Object(_)) = body.get(theme_key)
        {
            let mut validator = self.create_validator(protocol, default_catalog);
            validator.validate_value(&catalog.theme, theme, BODY_DEPTH + 1);
        }
        let root_id =
            if protocol == Protocol::V0_8 { body.str_at("root") } else { Some(DEFAULT_ROOT_ID) };
        let status = match root_id {
            Some(_) => SurfaceStatus::Created { turn: self.turn },
            None => SurfaceStatus::Implicit,
        };
        SurfaceHeader { id, default_catalog, root_id: root_id.unwrap_or_default(), status }
    }

    fn resolve_default_catalog(&mut self, envelope: Envelope<'a>) -> DefaultCatalog<'a> {
        let protocol = envelope.protocol;
        match envelope.message.body.get("catalogId") {
            Some(id @ Value::Str(_)) => {
                let mut validator = self.create_validator(protocol, DefaultCatalog::Unset);
                validator.resolve_catalog_id(id).into()
            }
            None if protocol == Protocol::V0_8 => {
                let standard = self.catalogs.find_catalog(protocol, protocol.basic_catalog_id());
                standard.or_else(|| self.catalogs.iter_compiled(protocol).next()).into()
            }
            // An unknown key may be a misspelled `catalogId`. It has been reported, and `Unset`
            // would add a cascading error for every component.
            None if protocol.is_v1() && !envelope.has_unknown_body_key => DefaultCatalog::Unset,
            _ => DefaultCatalog::Unknown,
        }
    }

    /// Sets the header of a v0.8 surface, and applies the components that were waiting for it.
    fn begin_rendering(&mut self, surface: SurfaceIndex, header: SurfaceHeader<'a>) {
        self.replace_header(surface, header);
        for index in 0..self.surfaces[surface].deferred_components.len() {
            let DeferredComponents { components, message_number } =
                self.surfaces[surface].deferred_components[index];
            let target = UpdateTarget { protocol: Protocol::V0_8, surface, message_number };
            self.add_components(target, components);
        }
    }

    /// Returns the target of an update to the surface `id`, which is added if it does not exist.
    /// The `components` of the update select the catalog of a surface that is assumed.
    pub(super) fn resolve_target(
        &mut self,
        protocol: Protocol,
        id: &'a Value<'a>,
        components: &'a [Value<'a>],
    ) -> UpdateTarget {
        let name = id.as_str().unwrap_or_default();
        let surface = match self.surfaces_by_id.get(name) {
            Some(&index) => index,
            None if self.is_assumed(protocol, name) => {
                self.add_assumed_surface(protocol, id, components)
            }
            None => self.add_missing_surface(protocol, id),
        };
        UpdateTarget { protocol, surface, message_number: self.message_count }
    }

    /// Adds a surface that is updated before it is created. That is an error, except in v0.8 or if
    /// an earlier error explains it.
    fn add_missing_surface(&mut self, protocol: Protocol, id: &'a Value<'a>) -> SurfaceIndex {
        let rejected_catalog = self.rejected_surfaces.get(id.as_str().unwrap_or_default()).copied();
        let is_suppressed = self.diagnostics.are_cascading_errors_suppressed();
        let status = if is_suppressed || rejected_catalog.is_some() {
            SurfaceStatus::Implicit
        } else if protocol == Protocol::V0_8 {
            SurfaceStatus::AwaitingBeginRendering
        } else {
            self.report_unknown_surface(protocol, id);
            SurfaceStatus::Implicit
        };
        let mut catalogs = self.catalogs.iter_compiled(protocol);
        let default_catalog = match (rejected_catalog, catalogs.next()) {
            (Some(default_catalog), _) => default_catalog,
            (None, Some(only)) if !is_suppressed && catalogs.next().is_none() => {
                DefaultCatalog::Known(only)
            }
            _ => DefaultCatalog::Unknown,
        };
        self.add_surface(SurfaceHeader { id, default_catalog, root_id: DEFAULT_ROOT_ID, status })
    }

    fn report_unknown_surface(&mut self, protocol: Protocol, id: &'a Value<'a>) {
        let recent_surfaces = self.surfaces.iter().rev().take(MAX_CANDIDATE_COUNT);
        let ids = recent_surfaces.filter(|surface| !surface.is_deleted).map(|surface| surface.id());
        let ids = ArenaVec::from_iter_in(ids, self.arena).into_bump_slice();
        self.diagnostics
            .add_at_value(id, DiagnosticKind::UnknownSurface { protocol, existing_ids: ids });
    }

    /// Validates `components`, and adds or replaces them. A stream calls this several times for
    /// one message.
    pub fn add_components(&mut self, target: UpdateTarget, components: &'a [Value<'a>]) {
        if components.is_empty() {
            return;
        }
        self.mark_changed(target.surface);
        let surface = &mut self.surfaces[target.surface];
        let default_catalog = surface.header.default_catalog;
        if surface.is_awaiting_begin_rendering()
            && matches!(default_catalog, DefaultCatalog::Unknown)
        {
            let message_number = target.message_number;
            surface.deferred_components.push(DeferredComponents { components, message_number });
            self.undo_log.push(UndoEntry::ComponentsDeferred(target.surface));
            return;
        }
        let first_change_index = surface.graph.changes.len();
        let first_edge_index = surface.graph.edges.len();
        let mut capacity = components.len();
        // A stream adds a few components at a time, and most conversations have one surface.
        if target.surface == SurfaceIndex::new(0) && first_change_index == 0 {
            capacity = capacity.max(INITIAL_COMPONENT_CAPACITY);
        }
        surface.graph.reserve(capacity);
        surface.graph.set_root(surface.header.root_id);
        self.undo_log.reserve(components.len());
        for value in components {
            self.add_component(target, default_catalog, value);
        }
        if target.protocol.is_v1() {
            self.validate_child_ids(target.surface, first_edge_index);
        }
        self.report_cycles(target.surface, first_change_index);
    }

    /// Reports the edges from `first_edge_index` on whose child id is not an identifier. The id of
    /// a defined child was validated with that child.
    #[inline]
    fn validate_child_ids(&mut self, surface: SurfaceIndex, first_edge_index: usize) {
        let graph = &self.surfaces[surface].graph;
        if graph.defined_nodes.len() == graph.nodes.len() {
            return;
        }
        for edge in graph.edges.iter().skip(first_edge_index) {
            if !graph.is_defined(edge.child) && !is_identifier(graph.nodes[edge.child].id) {
                self.diagnostics.add_at_value(edge.reference, DiagnosticKind::InvalidChildId);
            }
        }
    }

    #[inline(always)]
    fn add_component(
        &mut self,
        target: UpdateTarget,
        default_catalog: DefaultCatalog<'a>,
        value: &'a Value<'a>,
    ) {
        let initial_error_count = self.diagnostics.error_count();
        let mut validator = self.create_validator(target.protocol, default_catalog);
        let ValidatedComponent { id, definition } = validator.validate_component(value);
        let has_index_call = validator.has_index_call();
        self.budget.grant_for_items(1 + self.child_references.len());
        let surface = &mut self.surfaces[target.surface];
        if has_index_call {
            surface.graph.expansion.has_index_call = true;
        }
        if let Some(id @ Value::Str(name)) = id {
            let node = surface.graph.find_or_insert_node(name);
            match surface.graph.get_entry(node) {
                Some(entry) if entry.message_number == target.message_number => {
                    self.diagnostics.add_at_value(id, DiagnosticKind::DuplicateId);
                }
                // Without this cost, rejected turns could unlink the same children without limit.
                Some(entry) if !self.budget.try_spend(entry.child_count()) => {
                    self.diagnostics.add_at_value(id, DiagnosticKind::WorkLimitExceeded);
                    self.diagnostics.suppress_cascading_errors();
                }
                _ => {
                    if self.is_recoverable {
                        surface.graph.reserve_component(&self.child_references);
                    }
                    let previous_entry = surface.graph.set_component(
                        node,
                        value,
                        definition,
                        &self.child_references,
                        target.message_number,
                    );
                    self.undo_log.push(UndoEntry::ComponentSet(target.surface, previous_entry));
                }
            }
        }
        if definition.is_none() || self.diagnostics.error_count() > initial_error_count {
            surface.invalid_components.push(value);
            self.undo_log.push(UndoEntry::InvalidComponentAdded(target.surface));
        }
    }

    /// Reports and breaks the cycles that the changes from `first_change_index` on have closed.
    fn report_cycles(&mut self, surface: SurfaceIndex, first_change_index: usize) {
        let surface = &mut self.surfaces[surface];
        let graph = &mut surface.graph;
        if !graph.may_have_cycle {
            return;
        }
        graph.may_have_cycle = false;
        for change_index in first_change_index..graph.changes.len() {
            let node = graph.changes[change_index];
            while graph.may_be_on_cycle(node) {
                match graph.compute_reachability(node, &mut self.budget) {
                    Ok(_) => break,
                    Err(TraversalError::Cycle { reference, ids }) => {
                        self.diagnostics.add_at_value(reference, DiagnosticKind::Cycle(ids));
                    }
                    Err(TraversalError::OutOfBudget) => {
                        let is_cascading = self.diagnostics.are_cascading_errors_suppressed()
                            && self.diagnostics.error_count() > 0;
                        if !is_cascading {
                            let id = surface.header.id;
                            self.diagnostics.add_at_value(id, DiagnosticKind::WorkLimitExceeded);
                        }
                        // Cycles may remain, so no topology can be validated in this turn.
                        self.diagnostics.suppress_cascading_errors();
                        return;
                    }
                }
            }
        }
    }

    fn update_data_model(&mut self, target: UpdateTarget, body: &'a Value<'a>) {
        let anchor = body.get("path").unwrap_or(body);
        let path = anchor.as_str().unwrap_or_default();
        // The validation of the envelope has reported an invalid path.
        if pointer::validate_path(path).is_err() {
            return;
        }
        if target.protocol == Protocol::V0_8 {
            self.write_entries(target, path, body.get("contents").map_or(&[], Value::items));
            return;
        }
        // v0.8 reads a relative path from the root. Later versions have no scope to resolve it in.
        if !path.is_empty() && !path.starts_with('/') {
            self.diagnostics.add_at_value(anchor, DiagnosticKind::RelativeUpdatePath);
        }
        let value = match body.get("value") {
            Some(Value::Null) if target.protocol.is_v1() => None,
            value => value.copied(),
        };
        self.write_data(target, anchor, pointer::split_segments_in(self.arena, path), value);
    }

    /// Writes each of the v0.8 `entries` at its key, relative to `path`.
    pub(super) fn write_entries(
        &mut self,
        target: UpdateTarget,
        path: &'a str,
        entries: &'a [Value<'a>],
    ) {
        let arena = self.arena;
        self.budget.grant_for_items(entries.len());
        for entry in entries {
            let Some(anchor @ Value::Str(key)) = entry.get("key") else { continue };
            let key = if *key == "." { "" } else { key };
            if let Err(error @ PathError::Forbidden) = pointer::validate_path(key) {
                self.diagnostics.add_at_value(anchor, DiagnosticKind::InvalidPath(error));
                continue;
            }
            let segments = pointer::split_segments_in(arena, path)
                .chain(pointer::split_segments_in(arena, key));
            self.write_data(target, anchor, segments, decode_entry_value(arena, entry));
        }
    }

    /// Returns the data model that results from applying `writes`, each a path and a value, to an
    /// empty object.
    ///
    /// # Errors
    /// Returns the index and the error of the first write that fails.
    pub fn build_data_model(
        &mut self,
        writes: impl Iterator<Item = (&'a str, Value<'a>)>,
    ) -> Result<Value<'a>, (usize, PathError)> {
        build_data_model(self.arena, &mut self.budget, writes)
    }

    /// Writes `value` at `segments`, or deletes there if it is `None`. Reports failure at `anchor`.
    fn write_data(
        &mut self,
        target: UpdateTarget,
        anchor: &'a Value<'a>,
        segments: impl Iterator<Item = &'a str>,
        value: Option<Value<'a>>,
    ) {
        let mut log_undo =
            |entry| self.undo_log.push(UndoEntry::DataWritten(target.surface, entry));
        let model = &mut self.surfaces[target.surface].data;
        if let Err(error) = model.write_value(segments, value, &mut self.budget, &mut log_undo) {
            self.diagnostics.add_at_value(anchor, DiagnosticKind::InvalidPath(error));
        }
    }

    /// Returns the default catalog of the surface `id` that a call names, if it is known. Adds an
    /// error if there is no such surface.
    fn resolve_call_surface(
        &mut self,
        protocol: Protocol,
        id: &'a Value<'a>,
    ) -> Option<DefaultCatalog<'a>> {
        let name = id.as_str()?;
        if let Some(surface) = self.find_surface(name) {
            // The catalog of an implicit surface is a guess, which only an assumed one keeps.
            let is_known = surface.is_created() || self.assumptions.is_some();
            return is_known.then_some(surface.header.default_catalog);
        }
        if self.is_assumed(protocol, name) {
            return self.resolve_assumed_catalog(protocol, id);
        }
        if !self.diagnostics.are_cascading_errors_suppressed()
            && !self.rejected_surfaces.contains_key(name)
        {
            self.report_unknown_surface(protocol, id);
        }
        None
    }

    /// Validates the call in `body`, the body of a `callRendererFunction` message.
    fn validate_function_call(&mut self, protocol: Protocol, body: &'a Value<'a>) {
        let Some(call) = body.get("callFunction") else { return };
        if call.is_object() && call.get("catalogId").is_none() {
            self.diagnostics.add_at_value(call, DiagnosticKind::MissingProperty("catalogId"));
        }
        // A nested call that names no catalog uses that of the surface, or else of the outer call.
        let surface_catalog =
            body.get("surfaceId").and_then(|id| self.resolve_call_surface(protocol, id));
        let default_catalog = match call.str_at("catalogId") {
            Some(id) => surface_catalog.unwrap_or(self.catalogs.find_catalog(protocol, id).into()),
            None => DefaultCatalog::Unknown,
        };
        self.create_validator(protocol, default_catalog).validate_agent_call(call, BODY_DEPTH + 1);
    }
}

/// Returns the JSON value that the v0.8 data entry `entry` encodes.
pub(crate) fn decode_entry_value<'a>(arena: &'a Bump, entry: &Value<'a>) -> Option<Value<'a>> {
    const SCALAR_KEYS: [&str; 3] = ["valueNumber", "valueString", "valueBoolean"];
    if let Some(scalar) = SCALAR_KEYS.iter().find_map(|key| entry.get(key)) {
        return Some(*scalar);
    }
    let members = entry.get("valueMap")?.items().iter().map(|nested_entry| Member {
        key: nested_entry.str_at("key").unwrap_or_default(),
        value: decode_entry_value(arena, nested_entry).unwrap_or_default(),
    });
    Some(Value::from_members(arena, arena.alloc_slice_fill_iter(members)))
}
