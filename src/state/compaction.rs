//! Copies the live contents of a store to a new arena, without replaced values or the undo log.

use super::data_model::DataModel;
use super::graph::{Graph, NodeId};
use super::store::SurfaceStore;
use super::surface::{DeferredComponents, Surface, SurfaceHeader, SurfaceIndex};
use crate::catalog::validate::DefaultCatalog;
use crate::catalog::{Catalogs, CompiledCatalog};
use crate::json::{ArenaVec, Value};
use bumpalo::Bump;

impl<'a> SurfaceStore<'a> {
    /// Returns a copy in `arena` with an empty undo log. `catalogs` is the set that `self` uses.
    pub(super) fn copy_to<'b>(&self, arena: &'b Bump, catalogs: &'b Catalogs) -> SurfaceStore<'b> {
        let mut copy = SurfaceStore::new(arena, catalogs);
        copy.protocol = self.protocol;
        copy.turn = self.turn;
        copy.message_count = self.message_count;
        copy.budget = self.budget;
        copy.assumptions = self.assumptions.as_ref().map(|source| source.copy_to(arena));

        // Checked components are copied and marked first, so that the others remain unchecked.
        for source in self.surfaces() {
            let index = copy.copy_surface_without_components(source);
            for &node in &source.graph.defined_nodes {
                if !source.graph.is_unchecked(node) {
                    copy.copy_component(index, &source.graph, node);
                }
            }
        }
        copy.mark_checked();

        for (index, source) in self.surfaces().enumerate() {
            let index = SurfaceIndex::new(index);
            if source.change_position > self.checked_count {
                copy.mark_changed(index);
            }
            for &node in &source.graph.defined_nodes {
                if source.graph.is_unchecked(node) {
                    copy.copy_component(index, &source.graph, node);
                }
            }
            // The two passes have changed the order of definition.
            let graph = &mut copy.surfaces[index].graph;
            graph.expansion.has_index_call = source.graph.expansion.has_index_call;
            graph.defined_nodes.clear();
            for &node in &source.graph.defined_nodes {
                graph.defined_nodes.extend(graph.find_node(source.graph.nodes[node].id));
            }
        }
        copy.commit_changes();
        copy
    }

    fn copy_surface_without_components(&mut self, source: &Surface<'_>) -> SurfaceIndex {
        let arena = self.arena;
        let default_catalog = match source.header.default_catalog {
            DefaultCatalog::Known(catalog) => self.find_catalog_by_exact_id(&catalog.id).into(),
            DefaultCatalog::Unset => DefaultCatalog::Unset,
            DefaultCatalog::Unknown => DefaultCatalog::Unknown,
        };
        let index = self.add_surface(SurfaceHeader {
            id: arena.alloc(source.header.id.copy_to(arena)),
            default_catalog,
            root_id: arena.alloc_str(source.header.root_id),
            status: source.header.status,
        });
        let surface = &mut self.surfaces[index];
        surface.data = DataModel::new(arena, source.data.to_value(&Bump::new()).copy_to(arena));
        if source.is_awaiting_begin_rendering() {
            for deferred in &source.deferred_components {
                surface.deferred_components.push(DeferredComponents {
                    components: Value::List(deferred.components).copy_to(arena).items(),
                    message_number: deferred.message_number,
                });
            }
        }
        index
    }

    /// Copies the component of `node` in `source` to the surface at `surface`.
    fn copy_component(&mut self, surface: SurfaceIndex, source: &Graph<'_>, node: NodeId) {
        let Some(entry) = source.get_entry(node) else { return };
        let arena = self.arena;
        let copy_value = |value: &Value<'_>| &*arena.alloc(value.copy_to(arena));
        let value = copy_value(entry.value);
        let definition = entry.definition.and_then(|definition| {
            self.find_catalog_by_exact_id(&definition.catalog_id)?.components.get(&definition.name)
        });
        let references =
            source.outgoing_edges(node).map(|id| copy_value(source.edges[id].reference));
        let references = ArenaVec::from_iter_in(references, arena);
        let graph = &mut self.surfaces[surface].graph;
        let new_node = graph.find_or_insert_node(value.str_at("id").unwrap_or_default());
        graph.set_component(new_node, value, definition, &references, entry.message_number);
    }

    /// Returns the catalog whose own id is `id`. Ignores aliases, which were resolved already.
    fn find_catalog_by_exact_id(&self, id: &str) -> Option<&'a CompiledCatalog> {
        self.catalogs.iter_compiled(self.protocol?).find(|catalog| &*catalog.id == id)
    }
}
