//! Lets a long-lived state accept updates to surfaces that another agent created.
//!
//! Such a surface is added as an implicit one when it is first updated. A surface that this state
//! has seen deleted is never assumed, since the renderer no longer has it.

use super::store::SurfaceStore;
use super::surface::{DEFAULT_ROOT_ID, SurfaceHeader, SurfaceIndex, SurfaceStatus};
use super::surface_assumptions::SurfaceAssumptions;
use super::undo_log::UndoEntry;
use crate::catalog::validate::DefaultCatalog;
use crate::diagnostic::DiagnosticKind;
use crate::json::Value;
use crate::protocol::Protocol;

impl<'a> SurfaceStore<'a> {
    /// Assumes from now on that unknown surfaces exist. `catalog_ids` has pairs of a surface id and
    /// the id of its default catalog.
    pub fn assume_unknown_surfaces<'i>(
        &mut self,
        catalog_ids: impl Iterator<Item = (&'i str, &'i str)>,
    ) {
        self.assumptions = Some(SurfaceAssumptions::new(self.arena, catalog_ids));
    }

    /// Returns whether the surface `id`, which the store does not have, is assumed to exist. In
    /// v0.8 it is not, since updates normally come before `beginRendering`.
    pub(super) fn is_assumed(&self, protocol: Protocol, id: &str) -> bool {
        protocol != Protocol::V0_8
            && self.assumptions.as_ref().is_some_and(|it| !it.deleted_ids.contains_key(id))
    }

    /// Adds the surface `id`, on the catalog given for it or else the best for `components`.
    #[cold]
    pub(super) fn add_assumed_surface(
        &mut self,
        protocol: Protocol,
        id: &'a Value<'a>,
        components: &'a [Value<'a>],
    ) -> SurfaceIndex {
        let default_catalog = self
            .resolve_assumed_catalog(protocol, id)
            .unwrap_or_else(|| self.select_catalog(protocol, components.iter()).into());
        let status = SurfaceStatus::Implicit;
        self.add_surface(SurfaceHeader { id, default_catalog, root_id: DEFAULT_ROOT_ID, status })
    }

    /// Returns the default catalog that was given for the assumed surface `id`, if any. Adds an
    /// error if that catalog is not loaded.
    pub(super) fn resolve_assumed_catalog(
        &mut self,
        protocol: Protocol,
        id: &'a Value<'a>,
    ) -> Option<DefaultCatalog<'a>> {
        let catalog_id = *self.assumptions.as_ref()?.catalog_ids.get(id.as_str()?)?;
        if catalog_id.is_empty() {
            return protocol.is_v1().then_some(DefaultCatalog::Unset);
        }
        let catalog = self.catalogs.find_catalog(protocol, catalog_id);
        if catalog.is_none() {
            self.diagnostics.add_at_value(id, DiagnosticKind::SurfaceOnUnknownCatalog(catalog_id));
        }
        Some(catalog.into())
    }

    /// Records that the surface `id` was deleted, whether or not the store has it.
    pub(super) fn stop_assuming(&mut self, id: &'a str) {
        if let Some(assumptions) = &mut self.assumptions
            && assumptions.deleted_ids.insert(id, ()).is_none()
        {
            self.undo_log.push(UndoEntry::AssumptionEnded(id));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Catalogs, Code, Document, Protocol, RendererState};

    fn apply_message(state: &mut RendererState, kind: &str, members: &str) -> Result<(), Code> {
        let text = format!(r#"{{"version": "1.0", "{kind}": {{"surfaceId": "s"{members}}}}}"#);
        let message: Document = text.parse().unwrap();
        state.apply(message.value()).map_err(|error| error.diagnostics()[0].code)
    }

    #[test]
    fn surface_is_assumed_until_it_is_deleted() {
        let mut state = RendererState::new(Catalogs::basic()).assume_unknown_surfaces([]);
        let update = r#", "components": [{"id": "a", "component": "Card", "child": "b"}]"#;
        assert_eq!(apply_message(&mut state, "updateComponents", update), Ok(()));
        assert!(state.check_topology().is_ok());
        assert_eq!(
            state.surface("s").unwrap().catalog_id(),
            Some(Protocol::V1_0.basic_catalog_id())
        );
        assert_eq!(apply_message(&mut state, "createSurface", ""), Err(Code::DuplicateSurface));
        assert_eq!(apply_message(&mut state, "deleteSurface", ""), Ok(()));
        let result = apply_message(&mut state.clone(), "updateComponents", update);
        assert_eq!(result, Err(Code::UnknownSurface));
    }

    #[test]
    fn catalog_of_an_assumed_surface_must_be_loaded() {
        let mut state = RendererState::new(Catalogs::basic()).assume_unknown_surfaces([("s", "c")]);
        let result = apply_message(&mut state, "updateDataModel", r#", "value": {}"#);
        assert_eq!(result, Err(Code::UnknownSurface));
    }
}
