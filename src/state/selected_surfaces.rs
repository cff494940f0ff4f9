//! Validates or marks the trees of selected surfaces. The changes of the others stay unchecked.

use super::renderer_state::{RendererState, SurfaceView, build_topology_diagnostics};
use super::store::SurfaceStore;
use super::undo_log::UndoEntry;
use crate::diagnostic::{DiagnosticKind, Error};
use crate::json::{ArenaVec, Value, create_arena_map};
use crate::protocol::message::{Message, MessageKind, as_message_list};
use bumpalo::Bump;

/// Returns the ids of the surfaces that `messages` create, update or delete, in the order of their
/// first appearance. `messages` is one message or a list of them.
pub fn list_surface_ids<'a>(messages: &'a Value<'a>) -> Vec<&'a str> {
    let arena = Bump::new();
    let mut seen_ids = create_arena_map(&arena);
    let messages = as_message_list(messages).iter().filter_map(Message::from_value);
    messages
        .filter(|message| !matches!(message.kind, MessageKind::Call | MessageKind::Response))
        .filter_map(|message| message.surface_id())
        .filter(|id| seen_ids.insert(*id, ()).is_none())
        .collect()
}

impl SurfaceStore<'_> {
    /// Runs `work` while exactly the surfaces `surface_ids` count as changed, and then marks them
    /// as checked. Unknown ids are ignored.
    fn check_selected_surfaces(&mut self, surface_ids: &[&str], work: impl FnOnce(&mut Self)) {
        let previous_count = self.checked_count;
        let pending = self.changed_surfaces[previous_count as usize..].iter().copied();
        let pending = ArenaVec::from_iter_in(pending, self.arena);
        // The graphs are not marked, so each keeps its unchecked components.
        self.checked_count = self.changed_surfaces.len() as u32;
        self.undo_log.push(UndoEntry::SurfacesMarkedChecked { previous_count });
        let pending_count = self.checked_count;
        for id in surface_ids {
            if let Some(&index) = self.surfaces_by_id.get(*id) {
                self.mark_changed(index);
            }
        }
        work(self);
        self.mark_checked();
        for index in pending {
            let surface = &self.surfaces[index];
            let is_selected = surface.change_position > pending_count;
            if !is_selected && !surface.is_deleted {
                self.mark_changed(index);
            }
        }
    }

    /// Marks the changes of the surfaces `surface_ids` as checked, without validating them.
    #[cold]
    pub fn mark_surfaces_checked(&mut self, surface_ids: &[&str]) {
        self.check_selected_surfaces(surface_ids, |_| {});
    }

    /// Adds an error for each dangling reference in the surface `surface_id`, including those of
    /// components that are marked as checked.
    fn validate_all_references(&mut self, surface_id: &str) {
        let Some(&index) = self.surfaces_by_id.get(surface_id) else { return };
        let surface = &self.surfaces[index];
        let graph = &surface.graph;
        if !surface.is_created() || graph.defined_nodes.len() == graph.node_count() {
            return;
        }
        for &node in &graph.defined_nodes {
            for (reference, child) in graph.iter_child_references(node) {
                if !graph.is_defined(child) {
                    let kind =
                        DiagnosticKind::DanglingChild { nearest_id: None, is_intended: false };
                    self.diagnostics.add_at_value(reference, kind);
                }
            }
        }
    }
}

impl RendererState {
    /// As [`check_topology`](Self::check_topology), for only the surfaces `surface_ids`. Unknown
    /// ids are ignored.
    ///
    /// # Errors
    /// Also fails for a missing root or a dangling reference that is marked as checked.
    pub fn check_surfaces(&mut self, surface_ids: &[&str]) -> Result<(), Error> {
        self.run_in_transaction(|store| {
            store.check_selected_surfaces(surface_ids, |store| store.validate_topology());
            for id in surface_ids {
                if store.diagnostics.error_count() == 0 {
                    store.validate_all_references(id);
                }
            }
            Error::fail_if_any(build_topology_diagnostics(store))
        })
    }

    /// As [`mark_checked`](Self::mark_checked), for only the surfaces `surface_ids`.
    pub fn mark_surfaces_checked(&mut self, surface_ids: &[&str]) {
        self.begin();
        self.with_store_mut(|store| store.mark_surfaces_checked(surface_ids));
        self.commit();
    }

    /// Applies `messages`, and validates the trees of the surfaces that they name.
    ///
    /// # Errors
    /// Returns the errors of [`apply`](Self::apply) or of [`check_surfaces`](Self::check_surfaces).
    /// The state is then unchanged.
    pub fn apply_and_check(&mut self, messages: &Value<'_>) -> Result<(), Error> {
        self.transaction(|state| {
            state.apply(messages)?;
            state.check_surfaces(&list_surface_ids(messages))
        })
    }
}

impl<'s> SurfaceView<'s> {
    /// Returns the ids that the component `id` references as children, in order.
    pub fn child_ids(self, id: &str) -> Vec<&'s str> {
        let graph = &self.0.graph;
        let Some(node) = graph.find_node(id) else { return Vec::new() };
        graph.iter_child_references(node).filter_map(|(reference, _)| reference.as_str()).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::{Catalogs, Code, Document, RendererState};

    /// Returns a state in which the roots of the surfaces `a` and `b` have a dangling child.
    fn build_incomplete_state() -> RendererState {
        let mut state = RendererState::new(Catalogs::basic());
        let catalog_id = crate::Protocol::V1_0.basic_catalog_id();
        for id in ["a", "b"] {
            let message: Document = format!(
                r#"{{"version": "1.0", "createSurface": {{"surfaceId": "{id}", "catalogId": "{catalog_id}",
                "components": [{{"id": "root", "component": "Card", "child": "missing"}}]}}}}"#
            )
            .parse()
            .unwrap();
            state.apply(message.value()).unwrap();
        }
        state
    }

    #[test]
    fn unselected_surface_stays_unchecked() {
        let mut state = build_incomplete_state();
        state.mark_surfaces_checked(&["a", "unknown"]);
        assert_eq!(state.clone().check_topology().unwrap_err().diagnostics().len(), 1);
        state.mark_surfaces_checked(&["b"]);
        assert!(state.check_topology().is_ok());
    }

    #[test]
    fn selected_surface_reports_a_dangling_child_that_is_marked_as_checked() {
        let mut state = build_incomplete_state();
        assert!(state.check_surfaces(&["unknown"]).is_ok());
        state.mark_checked();
        let error = state.check_surfaces(&["a"]).unwrap_err();
        assert_eq!(error.diagnostics()[0].code, Code::DanglingChild);
    }
}
