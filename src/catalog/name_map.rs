//! A map from the names of components or functions to their definitions.

use crate::json::PackedKey;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

const HASH_STATE: FixedState = FixedState::with_seed(0);

/// A map with string keys that keeps the order of insertion.
#[derive(Debug)]
pub(crate) struct NameMap<T> {
    pub names: Vec<Box<str>>,
    values: Vec<T>,
    /// Each name with its index in `names` and `values`.
    indices: HashTable<(PackedKey, usize)>,
}

impl<T> NameMap<T> {
    pub(super) fn new() -> Self {
        NameMap { names: Vec::new(), values: Vec::new(), indices: HashTable::new() }
    }

    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<&T> {
        let packed = PackedKey::new(name);
        // `HashTable::find` is not inlined, and the call costs as much as the search.
        for (candidate, index) in self.indices.iter_hash(packed.compute_hash(name, &HASH_STATE)) {
            if candidate.equals(&packed, || *self.names[*index] == *name) {
                return self.values.get(*index);
            }
        }
        None
    }

    /// Returns the values, in the order of `names`.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Adds `name`, which must not be in the map.
    pub(super) fn insert(&mut self, name: &str, value: T) {
        let entry = (PackedKey::new(name), self.names.len());
        self.names.push(name.into());
        self.values.push(value);
        let hash_entry = |(packed, index): &(PackedKey, usize)| {
            packed.compute_hash(&self.names[*index], &HASH_STATE)
        };
        self.indices.insert_unique(hash_entry(&entry), entry, hash_entry);
    }
}
