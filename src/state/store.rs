//! [`SurfaceStore`]: the surfaces of one conversation and the diagnostics of its current turn.
//!
//! Its fields are private to `state`, and every method that changes a surface logs the change, so
//! restoring a [`Checkpoint`] undoes it.

use super::budget::Budget;
use super::surface::{Surface, SurfaceHeader, SurfaceIndex};
use super::surface_assumptions::SurfaceAssumptions;
use super::undo_log::{Checkpoint, UndoEntry, UndoLog};
use crate::catalog::Catalogs;
use crate::catalog::validate::{DefaultCatalog, Validator};
use crate::diagnostic::DiagnosticList;
use crate::json::{ArenaMap, ArenaVec, Value, create_arena_map};
use crate::protocol::Protocol;
use bumpalo::Bump;
use std::mem;

pub(crate) const DEFAULT_SURFACE_ID: &str = "main";

pub(crate) struct SurfaceStore<'a> {
    /// The id of the surface of a compact block that names none.
    pub default_surface_id: &'a str,
    pub(super) arena: &'a Bump,
    pub(super) catalogs: &'a Catalogs,
    pub(super) protocol: Option<Protocol>,
    pub(super) diagnostics: DiagnosticList<'a>,
    pub(super) allows_recreating: bool,
    pub(super) is_log: bool,
    pub(super) turn: u32,
    pub(super) depth: u32,
    /// All surfaces in the order of their creation, including deleted ones.
    pub(super) surfaces: ArenaVec<'a, Surface<'a>>,
    /// The surfaces that are not deleted.
    pub(super) surfaces_by_id: ArenaMap<'a, &'a str, SurfaceIndex>,
    /// The default catalog of each surface that a rejected turn would have created, by surface id.
    pub(super) rejected_surfaces: ArenaMap<'a, &'a str, DefaultCatalog<'a>>,
    /// `Some` if a surface that is updated without being created is assumed to exist.
    pub(super) assumptions: Option<SurfaceAssumptions<'a>>,
    /// Surfaces whose topology changed. No surface appears twice among the unchecked entries.
    pub(super) changed_surfaces: ArenaVec<'a, SurfaceIndex>,
    /// The number of leading entries of `changed_surfaces` that are marked as checked.
    pub(super) checked_count: u32,
    /// Whether a checkpoint is restored after the memory limit has interrupted a change. Each change
    /// then allocates before it modifies anything, or is logged before it allocates.
    pub(super) is_recoverable: bool,
    pub(super) undo_log: UndoLog<'a>,
    pub(super) budget: Budget,
    /// The number of messages started, which is also the number of the current one.
    pub(super) message_count: u32,
    /// The child references that the most recent validator collected.
    pub(super) child_references: ArenaVec<'a, &'a Value<'a>>,
}

impl<'a> SurfaceStore<'a> {
    pub fn new(arena: &'a Bump, catalogs: &'a Catalogs) -> Self {
        SurfaceStore {
            default_surface_id: DEFAULT_SURFACE_ID,
            arena,
            catalogs,
            protocol: None,
            diagnostics: DiagnosticList::new(arena),
            allows_recreating: false,
            is_log: false,
            turn: 0,
            depth: 0,
            surfaces: ArenaVec::new_in(arena),
            surfaces_by_id: create_arena_map(arena),
            rejected_surfaces: create_arena_map(arena),
            assumptions: None,
            changed_surfaces: ArenaVec::new_in(arena),
            checked_count: 0,
            is_recoverable: false,
            undo_log: UndoLog::new(arena),
            budget: Budget::INITIAL,
            message_count: 0,
            child_references: ArenaVec::with_capacity_in(16, arena),
        }
    }

    #[inline]
    pub fn arena(&self) -> &'a Bump {
        self.arena
    }

    #[inline]
    pub fn catalogs(&self) -> &'a Catalogs {
        self.catalogs
    }

    /// Returns the protocol version, which the first message with a valid version determines.
    #[inline]
    pub fn protocol(&self) -> Option<Protocol> {
        self.protocol
    }

    /// Sets the protocol version, which must not be set yet.
    pub fn set_protocol(&mut self, protocol: Protocol) {
        debug_assert!(self.protocol.is_none(), "the protocol version is already set");
        self.protocol = Some(protocol);
        self.undo_log.push(UndoEntry::ProtocolSet);
    }

    #[inline]
    pub fn diagnostics(&self) -> &DiagnosticList<'a> {
        &self.diagnostics
    }

    #[inline]
    pub fn diagnostics_mut(&mut self) -> &mut DiagnosticList<'a> {
        &mut self.diagnostics
    }

    /// Returns whether a later turn may create an existing surface again, which replaces it.
    pub fn allows_recreating(&self) -> bool {
        self.allows_recreating
    }

    pub fn set_allows_recreating(&mut self, allows_recreating: bool) {
        self.allows_recreating = allows_recreating;
    }

    /// Returns whether the messages are a log. In a log, a message from the renderer ends a turn,
    /// and a component that a later message detaches from the tree is not an error.
    pub fn is_log(&self) -> bool {
        self.is_log
    }

    pub fn set_is_log(&mut self, is_log: bool) {
        self.is_log = is_log;
    }

    /// Returns the zero-based index of the current turn.
    pub fn turn(&self) -> u32 {
        self.turn
    }

    /// Returns the maximum number of levels in any component tree that has been validated.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// Makes [`depth`](Self::depth) cover only the trees that are validated from now on.
    pub fn reset_depth(&mut self) {
        self.depth = 0;
    }

    /// Clears the diagnostics of the previous turn.
    pub fn start_turn(&mut self) {
        self.diagnostics.clear();
    }

    /// Commits the changes of the current turn, and advances to the next turn.
    pub fn end_turn(&mut self) {
        self.commit_changes();
        self.turn += 1;
    }

    /// Returns the surfaces that are not deleted, oldest first.
    pub fn surfaces(&self) -> impl Iterator<Item = &Surface<'a>> {
        self.surfaces.iter().filter(|surface| !surface.is_deleted)
    }

    pub fn find_surface(&self, id: &str) -> Option<&Surface<'a>> {
        self.surfaces_by_id.get(id).map(|&index| &self.surfaces[index])
    }

    /// Returns a validator that writes to `diagnostics` and to the emptied `child_references`.
    #[inline]
    pub(super) fn create_validator(
        &mut self,
        protocol: Protocol,
        default_catalog: DefaultCatalog<'a>,
    ) -> Validator<'_, 'a> {
        self.child_references.clear();
        Validator::new(
            self.arena,
            self.catalogs,
            protocol,
            default_catalog,
            &mut self.diagnostics,
            &mut self.child_references,
        )
    }

    pub(super) fn add_surface(&mut self, header: SurfaceHeader<'a>) -> SurfaceIndex {
        let index = SurfaceIndex::new(self.surfaces.len());
        self.surfaces.push(Surface::new(self.arena, header));
        self.undo_log.push(UndoEntry::SurfaceAdded);
        self.surfaces_by_id.insert(self.surfaces[index].id(), index);
        self.mark_changed(index);
        index
    }

    pub(super) fn delete_surface(&mut self, id: &str) {
        if let Some(index) = self.surfaces_by_id.remove(id) {
            self.surfaces[index].is_deleted = true;
            self.surfaces[index].deletion_turn = self.turn;
            self.undo_log.push(UndoEntry::SurfaceDeleted(index));
        }
    }

    /// Records that the topology of the surface at `index` needs validation.
    #[inline]
    pub(super) fn mark_changed(&mut self, index: SurfaceIndex) {
        let surface = &mut self.surfaces[index];
        let previous_position = surface.change_position;
        if previous_position <= self.checked_count {
            self.changed_surfaces.push(index);
            surface.change_position = self.changed_surfaces.len() as u32;
            self.undo_log.push(UndoEntry::SurfaceMarkedChanged { previous_position });
        }
    }

    /// Marks all pending topology changes as checked, without validating them.
    pub fn mark_checked(&mut self) {
        for &surface in &self.changed_surfaces[self.checked_count as usize..] {
            let graph = &mut self.surfaces[surface].graph;
            let previous_count = mem::replace(&mut graph.checked_count, graph.changes.len() as u32);
            self.undo_log.push(UndoEntry::GraphMarkedChecked { surface, previous_count });
        }
        let previous_count = self.checked_count;
        self.checked_count = self.changed_surfaces.len() as u32;
        self.undo_log.push(UndoEntry::SurfacesMarkedChecked { previous_count });
    }

    /// Lets the store and the charges to its arena take `byte_count` more bytes.
    pub fn set_memory_limit(&mut self, byte_count: usize) {
        self.is_recoverable = true;
        crate::json::memory_limit::set_memory_limit(self.arena, byte_count);
    }

    pub fn remove_memory_limit(&mut self) {
        self.arena.set_allocation_limit(None);
    }

    /// Prepares for restoring a checkpoint, after the memory limit has interrupted a change.
    pub fn recover_from_memory_limit(&mut self) {
        self.remove_memory_limit();
        for surface in &mut self.surfaces {
            surface.graph.abort_traversal();
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        self.undo_log.create_checkpoint(self.diagnostics.checkpoint())
    }

    /// Returns the surfaces, the diagnostics and the suppression of cascading errors to their
    /// state at `checkpoint`.
    pub fn restore(&mut self, checkpoint: Checkpoint) {
        self.undo_changes(checkpoint);
        self.diagnostics.restore(checkpoint.diagnostics);
    }

    /// Makes all changes permanent, which invalidates every existing checkpoint.
    pub(super) fn commit_changes(&mut self) {
        self.undo_log.clear();
    }

    /// Undoes the changes of a rejected turn that started at `checkpoint`, and keeps its
    /// diagnostics. Records the surfaces that it created: an update to one of them in a later turn
    /// would only be a cascading error.
    pub fn reject_turn(&mut self, checkpoint: Checkpoint) {
        let entries = self.undo_log.entries_since(checkpoint).iter();
        let added_count = entries.filter(|entry| matches!(entry, UndoEntry::SurfaceAdded)).count();
        for surface in &self.surfaces[self.surfaces.len() - added_count..] {
            self.rejected_surfaces.insert(surface.id(), surface.header.default_catalog);
        }
        self.undo_changes(checkpoint);
    }

    fn undo_changes(&mut self, checkpoint: Checkpoint) {
        while let Some(entry) = self.undo_log.pop_since(checkpoint) {
            self.undo_entry(entry);
        }
        debug_assert!(self.checked_count as usize <= self.changed_surfaces.len());
    }

    /// Undoes `entry`. All newer entries must have been undone.
    fn undo_entry(&mut self, entry: UndoEntry<'a>) {
        match entry {
            UndoEntry::ProtocolSet => self.protocol = None,
            UndoEntry::SurfaceAdded => {
                debug_assert!(!self.surfaces.is_empty());
                if let Some(surface) = self.surfaces.pop() {
                    debug_assert!(!surface.is_deleted && surface.graph.changes.is_empty());
                    self.surfaces_by_id.remove(surface.id());
                }
            }
            UndoEntry::SurfaceDeleted(index) => {
                let surface = &mut self.surfaces[index];
                debug_assert!(surface.is_deleted);
                surface.is_deleted = false;
                self.surfaces_by_id.insert(surface.id(), index);
            }
            UndoEntry::AssumptionEnded(id) => {
                if let Some(assumptions) = &mut self.assumptions {
                    assumptions.deleted_ids.remove(id);
                }
            }
            UndoEntry::HeaderReplaced(index, header) => self.surfaces[index].header = header,
            UndoEntry::ComponentsDeferred(index) => {
                let removed = self.surfaces[index].deferred_components.pop();
                debug_assert!(removed.is_some());
            }
            UndoEntry::InvalidComponentAdded(index) => {
                let removed = self.surfaces[index].invalid_components.pop();
                debug_assert!(removed.is_some());
            }
            UndoEntry::ComponentSet(index, previous_entry) => {
                self.surfaces[index].graph.undo_set_component(previous_entry);
            }
            UndoEntry::DataWritten(index, data_entry) => {
                self.surfaces[index].data.undo_write(data_entry, &mut self.budget);
            }
            UndoEntry::SurfaceMarkedChanged { previous_position } => {
                let position = self.changed_surfaces.len() as u32;
                debug_assert!(position > self.checked_count);
                if let Some(index) = self.changed_surfaces.pop() {
                    debug_assert_eq!(self.surfaces[index].change_position, position);
                    self.surfaces[index].change_position = previous_position;
                }
            }
            UndoEntry::SurfacesMarkedChecked { previous_count } => {
                debug_assert!(previous_count <= self.checked_count);
                self.checked_count = previous_count;
            }
            UndoEntry::GraphMarkedChecked { surface, previous_count } => {
                let graph = &mut self.surfaces[surface].graph;
                debug_assert_eq!(graph.checked_count as usize, graph.changes.len());
                graph.checked_count = previous_count;
            }
        }
    }
}
