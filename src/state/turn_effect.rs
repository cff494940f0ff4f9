//! What the changes of one turn do to the display, read from the undo log.
//!
//! The search ends at the first visible change, which for a new surface is its first component.

use super::store::SurfaceStore;
use super::surface::{Surface, SurfaceStatus};
use super::undo_log::{Checkpoint, UndoEntry};

/// What messages do to the display. The effect of several turns is the maximum of theirs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UiEffect {
    /// The display is as it was.
    #[default]
    None,
    /// A surface that an earlier turn drew is deleted, and nothing is drawn.
    Deletes,
    /// A component is added or changed, or the data of a surface that has components is changed.
    Draws,
}

impl<'a> SurfaceStore<'a> {
    /// Returns the effect of the changes since `checkpoint`, which must be in the current turn.
    /// An invalid component counts as drawn.
    #[inline]
    pub fn compute_effect(&self, checkpoint: Checkpoint) -> UiEffect {
        let mut effect = UiEffect::None;
        for entry in self.undo_log.entries_since(checkpoint) {
            if self.is_visible_change(entry) {
                return UiEffect::Draws;
            }
            if let UndoEntry::SurfaceDeleted(index) = entry
                && self.was_displayed(&self.surfaces[*index])
            {
                effect = UiEffect::Deletes;
            }
        }
        effect
    }

    #[inline]
    fn is_visible_change(&self, entry: &UndoEntry<'a>) -> bool {
        // A log spans time, so a surface that it deletes was displayed until then.
        let is_displayed = |surface: &Surface<'_>| !surface.is_deleted || self.is_log;
        match entry {
            UndoEntry::ComponentSet(index, None)
            | UndoEntry::ComponentsDeferred(index)
            | UndoEntry::InvalidComponentAdded(index) => is_displayed(&self.surfaces[*index]),
            UndoEntry::ComponentSet(index, Some(previous)) => {
                let surface = &self.surfaces[*index];
                let id = previous.value.str_at("id").unwrap_or_default();
                let current = surface.graph.find_entry(id).map(|entry| entry.value);
                is_displayed(surface) && current != Some(previous.value)
            }
            UndoEntry::DataWritten(index, write) => {
                let surface = &self.surfaces[*index];
                let has_components =
                    surface.is_implicit() || !surface.graph.defined_nodes.is_empty();
                is_displayed(surface) && has_components && surface.data.is_changed_since(write)
            }
            _ => false,
        }
    }

    /// Returns the surfaces that `first_turn` or a later turn created, and that were displayed
    /// before they were deleted or created again.
    pub fn iter_removed_surfaces(&self, first_turn: u32) -> impl Iterator<Item = &Surface<'a>> {
        self.surfaces.iter().filter(move |surface| {
            let SurfaceStatus::Created { turn } = surface.header.status else { return false };
            surface.is_deleted
                && turn >= first_turn
                && (turn < surface.deletion_turn || self.is_log)
        })
    }

    /// Returns whether an earlier turn created `surface`, and it has components.
    fn was_displayed(&self, surface: &Surface<'_>) -> bool {
        matches!(surface.header.status, SurfaceStatus::Created { turn } if turn < self.turn)
            && !surface.graph.defined_nodes.is_empty()
    }
}
