//! The changes between two files of verdicts, and whether they are significant.

mod matching;
mod output;
mod relative_paths;
mod stored_verdict;

pub use stored_verdict::StoredVerdict;

use crate::batch::{Status, compute_paired_p_value};
use matching::{RecordPair, pair_records};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ChangeKind {
    /// The record was valid and no longer is, or had no UI and now fails.
    Broke,
    Fixed,
    /// Any other change of the status or the codes.
    Changed,
    Added,
    Removed,
}

/// At least one of `old` and `new` is `Some`.
struct Change<'s> {
    kind: ChangeKind,
    old: Option<&'s StoredVerdict>,
    new: Option<&'s StoredVerdict>,
}

/// Why two runs cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ComparisonError {
    /// One run has a verdict for each turn, and the other one for each record.
    #[error("only one run has a verdict for each turn")]
    MixedGranularity,
    /// No verdict has a counterpart in the other run.
    #[error("the two runs have no id in common, nor a file with the same relative path")]
    NoMatch,
}

/// The result of comparing two runs.
#[derive(Default)]
pub struct Comparison<'s> {
    /// In the order of the new run, followed by the removed records in the order of the old one.
    changes: Vec<Change<'s>>,
    /// The number of verdicts that have a counterpart in the other run.
    matched_count: usize,
    /// How many of those count as valid in the old run.
    old_valid_count: usize,
    /// How many of those count as valid in the new run.
    new_valid_count: usize,
    /// The number of records whose matched verdicts include more valid ones than before. The turns
    /// of a record are not independent, so the test takes a record as one observation.
    improved_count: usize,
    /// The number of records whose matched verdicts include fewer valid ones than before.
    worsened_count: usize,
    /// Whether either run read several files, so that an id alone may be ambiguous.
    has_several_sources: bool,
}

impl<'s> Comparison<'s> {
    /// Pairs the verdicts of the runs `old` and `new`.
    ///
    /// # Errors
    /// Fails if none can be paired.
    pub fn new(
        old: &'s [StoredVerdict],
        new: &'s [StoredVerdict],
    ) -> Result<Self, ComparisonError> {
        if let [Some(old), Some(new)] = [old, new].map(StoredVerdict::is_per_turn_run)
            && old != new
        {
            return Err(ComparisonError::MixedGranularity);
        }
        let has_several_sources =
            [old, new].iter().any(|run| run.iter().any(|verdict| verdict.source != run[0].source));
        let mut comparison = Comparison { has_several_sources, ..Comparison::default() };
        for pair in pair_records(old, new) {
            comparison.add_record(&pair);
        }
        if comparison.matched_count == 0 {
            return Err(ComparisonError::NoMatch);
        }
        Ok(comparison)
    }

    fn add_record(&mut self, pair: &RecordPair<'s>) {
        let mut old_valid_count = 0;
        let mut new_valid_count = 0;
        for (old, new) in pair_turns(pair) {
            if let Some(kind) = classify_change(old, new) {
                self.changes.push(Change { kind, old, new });
            }
            if let (Some(old), Some(new)) = (old, new) {
                self.matched_count += 1;
                old_valid_count += usize::from(old.counts_as_valid);
                new_valid_count += usize::from(new.counts_as_valid);
            }
        }
        self.old_valid_count += old_valid_count;
        self.new_valid_count += new_valid_count;
        self.improved_count += usize::from(new_valid_count > old_valid_count);
        self.worsened_count += usize::from(new_valid_count < old_valid_count);
    }

    /// Returns the number of verdicts that were valid and no longer are, or had no UI and now fail.
    pub fn count_broken(&self) -> usize {
        self.count_changes(ChangeKind::Broke)
    }

    fn count_changes(&self, kind: ChangeKind) -> usize {
        self.changes.iter().filter(|change| change.kind == kind).count()
    }

    /// Returns the number of valid verdicts of the old run that the new run lacks.
    pub fn count_removed_valid(&self) -> usize {
        let removed = self.changes.iter().filter(|change| change.kind == ChangeKind::Removed);
        removed.filter(|change| change.old.is_some_and(|old| old.counts_as_valid)).count()
    }

    fn compute_p_value(&self) -> f64 {
        compute_paired_p_value(self.improved_count, self.worsened_count)
    }
}

/// The verdicts of one turn, or of one whole record, in the old and the new run.
type VerdictPair<'s> = (Option<&'s StoredVerdict>, Option<&'s StoredVerdict>);

/// Pairs the verdicts of one record by their turn.
fn pair_turns<'s>(pair: &RecordPair<'s>) -> Vec<VerdictPair<'s>> {
    // An unreadable row has one verdict, which stands for every turn of its counterpart.
    let is_whole_row = |verdict: &StoredVerdict| verdict.turn.is_none();
    match (pair.old, pair.new) {
        ([old], new @ [_, ..]) if is_whole_row(old) => {
            new.iter().map(|new| (Some(old), Some(new))).collect()
        }
        (old @ [_, ..], [new]) if is_whole_row(new) => {
            old.iter().map(|old| (Some(old), Some(new))).collect()
        }
        (old, new) => {
            let mut pairs = BTreeMap::<_, VerdictPair<'s>>::new();
            for verdict in old {
                pairs.entry(verdict.turn).or_default().0 = Some(verdict);
            }
            for verdict in new {
                pairs.entry(verdict.turn).or_default().1 = Some(verdict);
            }
            pairs.into_values().collect()
        }
    }
}

/// Returns `None` if the outcome and the codes are unchanged.
fn classify_change(old: Option<&StoredVerdict>, new: Option<&StoredVerdict>) -> Option<ChangeKind> {
    let Some(old) = old else { return Some(ChangeKind::Added) };
    let Some(new) = new else { return Some(ChangeKind::Removed) };
    let has_new_failure =
        old.status == Status::NoUi && matches!(new.status, Status::Invalid | Status::Unreadable);
    if (old.counts_as_valid && !new.counts_as_valid) || has_new_failure {
        Some(ChangeKind::Broke)
    } else if new.counts_as_valid && !old.counts_as_valid {
        Some(ChangeKind::Fixed)
    } else if old.status != new.status || old.codes != new.codes {
        Some(ChangeKind::Changed)
    } else {
        None
    }
}
