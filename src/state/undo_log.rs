//! The log of changes to a store, and checkpoints in it.
//!
//! Every change that a renderer could observe is logged, and entries are undone in reverse order.
//! Creating a checkpoint therefore copies nothing, and restoring one takes time proportional to
//! the changes made since.

use super::data_model::DataUndoEntry;
use super::graph::ComponentEntry;
use super::surface::{SurfaceHeader, SurfaceIndex};
use crate::diagnostic::DiagnosticCheckpoint;
use crate::json::ArenaVec;
use bumpalo::Bump;

const INITIAL_CAPACITY: usize = 64;

/// One change, with the previous value of whatever it replaced.
pub(super) enum UndoEntry<'a> {
    ProtocolSet,
    SurfaceAdded,
    SurfaceDeleted(SurfaceIndex),
    /// The id of a deleted surface that is no longer assumed to exist.
    AssumptionEnded(&'a str),
    HeaderReplaced(SurfaceIndex, SurfaceHeader<'a>),
    ComponentsDeferred(SurfaceIndex),
    InvalidComponentAdded(SurfaceIndex),
    ComponentSet(SurfaceIndex, Option<ComponentEntry<'a>>),
    DataWritten(SurfaceIndex, DataUndoEntry<'a>),
    SurfaceMarkedChanged {
        previous_position: u32,
    },
    SurfacesMarkedChecked {
        previous_count: u32,
    },
    GraphMarkedChecked {
        surface: SurfaceIndex,
        previous_count: u32,
    },
}

/// A state of a store that `SurfaceStore::restore` returns to: its surfaces, its diagnostics, and
/// whether cascading errors are suppressed. Clearing the undo log invalidates it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Checkpoint {
    entry_count: usize,
    generation: u32,
    pub(super) diagnostics: DiagnosticCheckpoint,
}

pub(super) struct UndoLog<'a> {
    entries: ArenaVec<'a, UndoEntry<'a>>,
    /// The number of calls to `clear`, to detect the use of an invalidated checkpoint.
    generation: u32,
}

impl<'a> UndoLog<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        UndoLog { entries: ArenaVec::with_capacity_in(INITIAL_CAPACITY, arena), generation: 0 }
    }

    /// Logs a change that has been made. The log grows afterwards, so that the memory limit cannot
    /// come between a change and its entry.
    #[inline(always)]
    pub fn push(&mut self, entry: UndoEntry<'a>) {
        self.entries.push(entry);
        self.entries.reserve(1);
    }

    #[inline]
    pub fn reserve(&mut self, entry_count: usize) {
        self.entries.reserve(entry_count + 1);
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.generation = self.generation.wrapping_add(1);
    }

    pub fn create_checkpoint(&self, diagnostics: DiagnosticCheckpoint) -> Checkpoint {
        Checkpoint { entry_count: self.entries.len(), generation: self.generation, diagnostics }
    }

    /// Returns the entries that are newer than `checkpoint`.
    pub fn entries_since(&self, checkpoint: Checkpoint) -> &[UndoEntry<'a>] {
        debug_assert_eq!(checkpoint.generation, self.generation, "the undo log was cleared");
        self.entries.get(checkpoint.entry_count..).unwrap_or_default()
    }

    /// Removes and returns the last entry, if it is newer than `checkpoint`.
    pub fn pop_since(&mut self, checkpoint: Checkpoint) -> Option<UndoEntry<'a>> {
        if self.entries_since(checkpoint).is_empty() { None } else { self.entries.pop() }
    }
}
