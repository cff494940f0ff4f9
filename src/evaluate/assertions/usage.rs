//! Tracks whether the assertions of a run find their records. If they do not, it must not pass.

use super::source::{AssertionSource, AssertionsById};
use crate::diagnostic::format_name_list;
use crate::input::Record;
use std::sync::atomic::{AtomicBool, Ordering};

/// Which assertions of a run have been applied to a record. Threads can share it.
#[derive(Debug)]
pub struct AssertionUsage<'s> {
    source: Option<&'s AssertionSource>,
    is_field_found: AtomicBool,
}

/// Assertions that a run applied to no record. Each variant has a description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnusedAssertions {
    /// No row has the field of the assertions. The run must fail.
    MissingField(String),
    /// Ids match no record, and records have no entry. The run must fail.
    UnmatchedIds(String),
    /// Ids match no record, but every record has an entry. So the input is a part of the dataset,
    /// such as one shard.
    OtherShards(String),
}

impl<'s> AssertionUsage<'s> {
    /// Starts to track `source`.
    pub fn new(source: Option<&'s AssertionSource>) -> Self {
        AssertionUsage { source, is_field_found: false.into() }
    }

    /// Call this for each record that is checked.
    #[inline]
    pub fn mark_record(&self, record: &Record<'_>) {
        if let Some(AssertionSource::Field(field)) = self.source
            && !self.is_field_found.load(Ordering::Relaxed)
            && record.find_field(field).is_some()
        {
            self.is_field_found.store(true, Ordering::Relaxed);
        }
    }

    /// Returns the assertions that found no record. Call this after the last record.
    pub fn find_unused(&self) -> Option<UnusedAssertions> {
        match self.source? {
            AssertionSource::Field(field) if !self.is_field_found.load(Ordering::Relaxed) => {
                Some(UnusedAssertions::MissingField(format!("no row has the field {field}")))
            }
            AssertionSource::ById(table) => find_unused_ids(table),
            _ => None,
        }
    }
}

fn find_unused_ids(table: &AssertionsById) -> Option<UnusedAssertions> {
    let unmatched_ids = table.list_unmatched_ids();
    if unmatched_ids.is_empty() {
        return None;
    }
    let description = format!(
        "{} of {} id(s) match no record: {}",
        unmatched_ids.len(),
        table.id_count(),
        format_name_list(unmatched_ids.iter().copied())
    );
    if unmatched_ids.len() == table.id_count() || table.has_unlisted_record() {
        return Some(UnusedAssertions::UnmatchedIds(description));
    }
    Some(UnusedAssertions::OtherShards(description))
}
