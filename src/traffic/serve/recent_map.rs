//! A map from ids that evicts its oldest entries, so that clients cannot exhaust the memory.

use std::collections::HashMap;

/// The map keeps at least this many recently inserted entries, and at most twice as many.
pub(super) const GENERATION_CAPACITY: usize = 100_000;

/// Two generations of entries. The older one is evicted when the newer is full.
pub(super) struct RecentMap<V> {
    current: HashMap<Box<str>, V>,
    previous: HashMap<Box<str>, V>,
}

impl<V> Default for RecentMap<V> {
    fn default() -> Self {
        RecentMap { current: HashMap::new(), previous: HashMap::new() }
    }
}

impl<V> RecentMap<V> {
    pub fn get(&self, id: &str) -> Option<&V> {
        self.current.get(id).or_else(|| self.previous.get(id))
    }

    pub fn insert(&mut self, id: &str, value: V) {
        if self.current.len() >= GENERATION_CAPACITY {
            self.previous = std::mem::take(&mut self.current);
        }
        self.current.insert(id.into(), value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_least_recently_inserted_entries_are_evicted() {
        let mut map = RecentMap::default();
        map.insert("idle", 0);
        for round in 0..5 {
            map.insert("active", round);
            for index in 0..GENERATION_CAPACITY / 2 {
                map.insert(&format!("{round}-{index}"), 0);
            }
            assert_eq!(map.get("active"), Some(&round));
        }
        assert_eq!(map.get("idle"), None);
        assert!(map.current.len() + map.previous.len() <= 2 * GENERATION_CAPACITY);
    }
}
