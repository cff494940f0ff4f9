//! Typed `u32` indices, each of which can index only a vector of its own element type.

/// Defines the newtype `$name`, and implements indexing of `ArenaVec<$element>` with it.
macro_rules! define_index {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident for $element:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        $visibility struct $name(u32);

        impl $name {
            #[inline(always)]
            pub(super) fn new(index: usize) -> Self {
                $name(index as u32)
            }
        }

        impl<'a> std::ops::Index<$name> for $crate::json::ArenaVec<'_, $element<'a>> {
            type Output = $element<'a>;

            #[inline(always)]
            fn index(&self, index: $name) -> &Self::Output {
                &self[index.0 as usize]
            }
        }

        impl std::ops::IndexMut<$name> for $crate::json::ArenaVec<'_, $element<'_>> {
            #[inline(always)]
            fn index_mut(&mut self, index: $name) -> &mut Self::Output {
                &mut self[index.0 as usize]
            }
        }
    };
}

pub(super) use define_index;
