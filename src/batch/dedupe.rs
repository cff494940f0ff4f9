//! Finds the records that display the same UI as an earlier one, or as one of a test set.
//!
//! Only a valid record that displays something has a fingerprint. Any other cannot be compared, and
//! is never a duplicate.
//!
//! ```
//! use a2ui_batch::dedupe::{Deduplicator, Occurrence};
//! use a2ui_batch::{Arena, Catalogs, Checker, Record, Turn};
//!
//! let (checker, arena) = (Checker::new(Catalogs::basic()), Arena::new());
//! let mut deduplicator = Deduplicator::default();
//! let responses = [r#"<a2ui>root = Text("a")</a2ui>"#, r#"Sure. <a2ui>(Text "a")</a2ui>"#];
//! let occurrences = responses.map(|response| {
//!     let turns = [Turn::Text(response)];
//!     let fingerprint = checker.compute_fingerprint(&arena, &Record::new(&turns));
//!     fingerprint.map(|fingerprint| deduplicator.add_fingerprint(fingerprint))
//! });
//! assert_eq!(occurrences, [Ok(Occurrence::First), Ok(Occurrence::Duplicate)]);
//! ```

use super::checker::Checker;
use super::evaluation::{FingerprintMode, ObservedRecord};
use super::verdict::Status;
use crate::diagnostic::Diagnostic;
use crate::evaluate::Fingerprint;
use crate::input::Record;
use bumpalo::Bump;

/// Why a record has no fingerprint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoFingerprint {
    /// It displays nothing.
    NoUi,
    /// It is invalid or unreadable. This is its first error.
    Failed(Box<Diagnostic>),
}

impl Checker {
    /// Returns the fingerprint of `record`, as in [`Facts`](crate::Facts), if it is valid.
    /// Assertions are not evaluated. Working memory is allocated in `arena`.
    ///
    /// # Errors
    ///
    /// Fails if `record` is invalid or unreadable, or displays nothing.
    pub fn compute_fingerprint<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
    ) -> Result<Fingerprint, NoFingerprint> {
        let ObservedRecord { mut verdict, first_choice, .. } =
            self.observe_record(arena, record, None, FingerprintMode::Compute);
        match verdict.status {
            Status::Valid | Status::NoUi => {
                first_choice.get_fingerprint().ok_or(NoFingerprint::NoUi)
            }
            Status::Invalid | Status::Unreadable => {
                Err(NoFingerprint::Failed(Box::new(verdict.errors.swap_remove(0))))
            }
        }
    }
}

/// How a fingerprint relates to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occurrence {
    /// It is new.
    First,
    /// An earlier record has it.
    Duplicate,
    /// It has been [excluded](Deduplicator::exclude_fingerprint).
    Excluded,
}

/// The fingerprints that have been seen. Each distinct one takes 20 to 40 bytes.
#[derive(Clone, Debug, Default)]
pub struct Deduplicator {
    seen: foldhash::HashSet<Fingerprint>,
    excluded: foldhash::HashSet<Fingerprint>,
}

impl Deduplicator {
    /// Makes every occurrence of `fingerprint` excluded, as for a record of a test set.
    pub fn exclude_fingerprint(&mut self, fingerprint: Fingerprint) {
        self.excluded.insert(fingerprint);
    }

    /// Records an occurrence of `fingerprint`, and classifies it.
    pub fn add_fingerprint(&mut self, fingerprint: Fingerprint) -> Occurrence {
        if self.excluded.contains(&fingerprint) {
            Occurrence::Excluded
        } else if self.seen.insert(fingerprint) {
            Occurrence::First
        } else {
            Occurrence::Duplicate
        }
    }

    /// Returns the number of distinct fingerprints that were added and are not excluded.
    pub fn distinct_count(&self) -> usize {
        self.seen.len()
    }

    /// Adds the fingerprints that were added to `other`.
    pub(super) fn merge_seen(&mut self, other: Deduplicator) {
        self.seen.extend(other.seen);
    }
}
