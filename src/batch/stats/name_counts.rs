//! Tables by name, whose size is bounded although a model may invent any number of names.

use crate::diagnostic::escape::truncate_name;
use std::cmp::Reverse;

/// A table with this many names takes no further one.
const MAX_NAME_COUNT: usize = 1 << 14;

#[derive(Clone, Debug, Default)]
pub(super) struct NameTable<T> {
    /// In the order of their first occurrence, so that a full table is the same in every run.
    entries: Vec<(Box<str>, T)>,
    indices: foldhash::HashMap<Box<str>, usize>,
}

impl<T: Default> NameTable<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.indices.get(name).map(|&index| &self.entries[index].1)
    }

    /// Returns the value of `name`, or `None` if it is new and the table is full.
    #[inline]
    pub fn find_or_add(&mut self, name: &str) -> Option<&mut T> {
        let index = match self.indices.get(name) {
            Some(&index) => index,
            None => self.add_entry(&truncate_name(name))?,
        };
        Some(&mut self.entries[index].1)
    }

    #[cold]
    fn add_entry(&mut self, name: &str) -> Option<usize> {
        if !self.indices.contains_key(name) && self.entries.len() < MAX_NAME_COUNT {
            self.indices.insert(name.into(), self.entries.len());
            self.entries.push((name.into(), T::default()));
        }
        self.indices.get(name).copied()
    }

    /// Calls `merge_value` with the value of each name of `later` here, and with its value there.
    pub fn merge(&mut self, later: Self, merge_value: impl Fn(&mut T, T)) {
        for (name, later_value) in later.entries {
            if let Some(value) = self.find_or_add(&name) {
                merge_value(value, later_value);
            }
        }
    }
}

/// The number of occurrences of each name.
pub(super) type NameCounts = NameTable<usize>;

impl NameCounts {
    #[inline]
    pub fn add_name(&mut self, name: &str) {
        if let Some(count) = self.find_or_add(name) {
            *count += 1;
        }
    }

    pub fn add_counts(&mut self, later: NameCounts) {
        self.merge(later, |count, later_count| *count += later_count);
    }

    /// Returns the names with their counts: the most frequent first, and then by name.
    pub fn list_by_frequency(&self) -> Vec<(&str, usize)> {
        let mut list: Vec<_> = self.entries.iter().map(|(name, count)| (&**name, *count)).collect();
        list.sort_unstable_by_key(|&(name, count)| (Reverse(count), name));
        list
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_table_counts_only_its_own_names() {
        let mut counts = NameCounts::default();
        for index in (0..MAX_NAME_COUNT + 10).chain([7]) {
            counts.add_name(&index.to_string());
        }
        let list = counts.list_by_frequency();
        assert_eq!((list.len(), list[0]), (MAX_NAME_COUNT, ("7", 2)));
    }
}
