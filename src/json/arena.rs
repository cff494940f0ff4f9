//! Collections in an arena, and when an arena returns its memory.

use allocator_api2::alloc::{AllocError, Allocator};
use std::alloc::Layout;
use std::ptr::NonNull;

/// A growable list in an arena.
pub(crate) type ArenaVec<'a, T> = bumpalo::collections::Vec<'a, T>;

/// A hash map in an arena.
pub(crate) type ArenaMap<'a, K, V> =
    hashbrown::HashMap<K, V, foldhash::fast::RandomState, ArenaAllocator<'a>>;

/// Returns an empty [`ArenaMap`].
#[inline]
pub(crate) fn create_arena_map<K, V>(arena: &bumpalo::Bump) -> ArenaMap<'_, K, V> {
    ArenaMap::with_hasher_in(Default::default(), ArenaAllocator(arena))
}

/// An arena as the allocator of a hash table. It unwinds at the arena's memory limit, because
/// hashbrown aborts the process if an allocator returns an error.
#[derive(Clone, Copy)]
pub(crate) struct ArenaAllocator<'a>(pub &'a bumpalo::Bump);

// SAFETY: a block of the arena stays valid while the arena is borrowed, which every copy of the
// allocator does.
#[expect(unsafe_code)]
unsafe impl Allocator for ArenaAllocator<'_> {
    #[inline]
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        Ok(NonNull::slice_from_raw_parts(self.0.alloc_layout(layout), layout.size()))
    }

    #[inline]
    unsafe fn deallocate(&self, _pointer: NonNull<u8>, _layout: Layout) {}
}

/// An arena or buffer that has grown past this size for one large record is freed.
pub(crate) const MAX_RETAINED_BYTES: usize = 4 << 20;

/// Empties an arena for the next use.
pub(crate) fn reset_arena(arena: &mut bumpalo::Bump) {
    if arena.allocated_bytes() > MAX_RETAINED_BYTES {
        *arena = bumpalo::Bump::new()
    } else {
        arena.reset()
    }
}
