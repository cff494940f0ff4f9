//! What a store knows about the surfaces that it assumes to exist.

use crate::json::{ArenaMap, create_arena_map};
use bumpalo::Bump;

pub(super) struct SurfaceAssumptions<'a> {
    /// The id of the default catalog by surface id, where the caller knows it.
    pub catalog_ids: ArenaMap<'a, &'a str, &'a str>,
    pub deleted_ids: ArenaMap<'a, &'a str, ()>,
}

impl<'a> SurfaceAssumptions<'a> {
    pub fn new<'i>(arena: &'a Bump, catalog_ids: impl Iterator<Item = (&'i str, &'i str)>) -> Self {
        let mut assumptions = SurfaceAssumptions {
            catalog_ids: create_arena_map(arena),
            deleted_ids: create_arena_map(arena),
        };
        for (surface_id, catalog_id) in catalog_ids {
            let catalog_id = arena.alloc_str(catalog_id);
            assumptions.catalog_ids.insert(arena.alloc_str(surface_id), catalog_id);
        }
        assumptions
    }

    pub fn copy_to<'b>(&self, arena: &'b Bump) -> SurfaceAssumptions<'b> {
        let catalog_ids = self.catalog_ids.iter().map(|(surface, catalog)| (*surface, *catalog));
        let mut copy = SurfaceAssumptions::new(arena, catalog_ids);
        copy.deleted_ids.extend(self.deleted_ids.keys().map(|id| (&*arena.alloc_str(id), ())));
        copy
    }
}
