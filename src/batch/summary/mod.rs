//! Counts and statistics over many verdicts, in total and by group.
//!
//! A record counts once for a code or a subject, however often it has it, so every count is a
//! number of records. The error of an unreadable row is not the model's, and is not counted.

mod counts;
mod json;
mod labels;
mod metric;
mod missing_fields;
mod record_statistics;
mod tasks;

pub use counts::Counts;
pub(super) use json::write_metric;
pub use labels::{LabelFields, Labels};
pub use metric::Metric;
pub use missing_fields::MissingField;
pub use record_statistics::RecordStatistics;

use super::verdict::{Status, Verdict};
use crate::diagnostic::{Code, Safety};
use crate::protocol::Protocol;
use labels::format_group_name;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// How many distinct pairs of code and subject a merged summary counts. Without a limit, names that
/// a model invents could exhaust memory.
const MAX_SUBJECT_COUNT: usize = 100_000;

/// The counts and statistics of a run.
///
/// ```
/// use a2ui_batch::{Catalogs, Checker, Labels, Summary};
///
/// let checker = Checker::new(Catalogs::basic());
/// let mut summary = Summary::default();
/// for (model, response) in [("a", "Hello"), ("b", r#"<a2ui>root = Text("Hello")</a2ui>"#)] {
///     let mut labels = Labels::default();
///     labels.group.push(model.into());
///     summary.add_labelled(&checker.check(response), &labels);
/// }
/// assert_eq!(summary.total().valid_rate(), Some(0.5));
/// assert_eq!(summary.rank_groups()[0].name, "b");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Whether a record with no UI counts as a failure.
    pub requires_ui: bool,
    /// Whether each verdict is on a turn, so that the counts are of turns.
    pub counts_turns: bool,
    total: RecordStatistics,
    /// The number of records that are valid only after a repair.
    repaired_count: usize,
    /// The number of records in protocol version `v1.0`.
    candidate_version_count: usize,
    /// The number of diagnostics that have a fix, indexed by [`Safety`].
    fixable_counts: [usize; 2],
    /// The codes that were reported as errors, including denied warnings.
    error_codes: BTreeSet<Code>,
    counts_by_subject: BTreeMap<(Code, String), usize>,
    /// The name and the statistics of each group, by its [`Labels::group`].
    groups: BTreeMap<Vec<String>, (String, RecordStatistics)>,
}

/// One group of a [`Summary`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RankedGroup<'s> {
    /// One more than the number of groups with a higher valid rate.
    pub rank: usize,
    /// `values`, joined by ` / `.
    pub name: &'s str,
    /// The value of each field that records are grouped by.
    pub values: &'s [String],
    /// The statistics of its records.
    pub statistics: &'s RecordStatistics,
}

/// Returns the distinct codes of `verdict` that a summary counts.
pub(crate) fn list_counted_codes(verdict: &Verdict) -> Vec<Code> {
    if verdict.status == Status::Unreadable {
        return Vec::new();
    }
    let diagnostics = verdict.errors.iter().chain(&verdict.warnings);
    let mut codes: Vec<_> = diagnostics.map(|diagnostic| diagnostic.code).collect();
    codes.sort_unstable();
    codes.dedup();
    codes
}

impl Summary {
    /// Counts one verdict.
    pub fn add(&mut self, verdict: &Verdict) {
        self.total.add_verdict(verdict);
        self.candidate_version_count +=
            usize::from(verdict.protocol == Some(Protocol::V1_0Candidate));
        let has_diagnostics = !verdict.errors.is_empty() || !verdict.warnings.is_empty();
        if has_diagnostics && verdict.status != Status::Unreadable {
            self.count_codes(verdict);
            self.count_subjects(verdict);
            let diagnostics = verdict.errors.iter().chain(&verdict.warnings);
            for fix in diagnostics.filter_map(|diagnostic| diagnostic.fix.as_ref()) {
                self.fixable_counts[fix.safety as usize] += 1;
            }
        }
    }

    fn count_codes(&mut self, verdict: &Verdict) {
        self.error_codes.extend(verdict.errors.iter().map(|error| error.code));
        let codes = list_counted_codes(verdict);
        if verdict.status == Status::Valid && codes.contains(&Code::Repaired) {
            self.repaired_count += 1;
        }
        self.total.add_codes(&codes);
    }

    fn count_subjects(&mut self, verdict: &Verdict) {
        let mut subjects: Vec<_> = verdict
            .errors
            .iter()
            .filter_map(|error| Some((error.code, error.subject.as_deref()?)))
            .collect();
        subjects.sort_unstable();
        subjects.dedup();
        for (code, subject) in subjects {
            *self.counts_by_subject.entry((code, subject.into())).or_default() += 1;
        }
    }

    /// Counts one verdict, also under `group`.
    pub fn add_to_group(&mut self, verdict: &Verdict, group: &str) {
        self.add_labelled(verdict, &Labels { group: vec![group.into()], ..Labels::default() });
    }

    /// Counts one verdict with its group, task and metrics.
    pub fn add_labelled(&mut self, verdict: &Verdict, labels: &Labels<'_>) {
        self.add(verdict);
        self.total.add_labels(verdict, labels);
        if labels.group.is_empty() {
            return;
        }
        let statistics = match self.groups.get_mut(&labels.group) {
            Some((_, statistics)) => statistics,
            None => self.find_or_add_group(labels.group.clone()),
        };
        statistics.add_verdict(verdict);
        statistics.add_codes(&list_counted_codes(verdict));
        statistics.add_labels(verdict, labels);
    }

    /// Counts the `verdicts` on the turns of one record, or its one verdict. Its metrics count once.
    pub fn add_turns(&mut self, verdicts: &[Verdict], mut labels: Labels<'_>) {
        for verdict in verdicts {
            self.add_labelled(verdict, &labels);
            labels.metrics.clear();
        }
    }

    fn find_or_add_group(&mut self, values: Vec<String>) -> &mut RecordStatistics {
        let entry = self.groups.entry(values);
        &mut entry
            .or_insert_with_key(|values| (format_group_name(values), RecordStatistics::default()))
            .1
    }

    /// Adds the counts of `other`.
    pub fn merge(&mut self, other: Summary) {
        self.total.merge(other.total);
        self.repaired_count += other.repaired_count;
        self.candidate_version_count += other.candidate_version_count;
        for (count, other_count) in self.fixable_counts.iter_mut().zip(other.fixable_counts) {
            *count += other_count;
        }
        self.error_codes.extend(other.error_codes);
        for (values, (_, statistics)) in other.groups {
            self.find_or_add_group(values).merge(statistics);
        }
        for (key, count) in other.counts_by_subject {
            if self.counts_by_subject.len() < MAX_SUBJECT_COUNT
                || self.counts_by_subject.contains_key(&key)
            {
                *self.counts_by_subject.entry(key).or_default() += count;
            }
        }
    }

    /// Returns the number of records in protocol version `v1.0`, which no current release reads.
    pub fn candidate_version_count(&self) -> usize {
        self.candidate_version_count
    }

    /// Returns whether `code` made no record invalid.
    pub(crate) fn is_only_warning(&self, code: Code) -> bool {
        !self.error_codes.contains(&code)
    }

    /// Returns the statistics of all records.
    pub fn total(&self) -> &RecordStatistics {
        &self.total
    }

    /// Returns the number of records with each status.
    pub fn counts(&self) -> Counts {
        self.total.counts()
    }

    /// Returns the total number of records.
    pub fn records(&self) -> usize {
        self.counts().records()
    }

    /// Returns the number of records with `status`.
    pub fn count(&self, status: Status) -> usize {
        self.counts().of(status)
    }

    /// Returns the number of valid records that needed a repair.
    pub fn repaired(&self) -> usize {
        self.repaired_count
    }

    /// Returns the number of errors and warnings, not of records, that have a fix with `safety`.
    pub fn fixable_count(&self, safety: Safety) -> usize {
        self.fixable_counts[safety as usize]
    }

    /// Returns the number of invalid records that were truncated.
    pub fn truncated(&self) -> usize {
        self.total.get_code_count(Code::Truncated)
    }

    /// Returns [`RecordStatistics::codes`] over all records.
    pub fn codes(&self) -> Vec<(Code, usize)> {
        self.total.codes()
    }

    /// Returns each error code and [subject](crate::Diagnostic::subject), with its number of
    /// records, the most frequent first.
    pub fn faults(&self) -> Vec<(Code, &str, usize)> {
        let mut subjects: Vec<_> = self
            .counts_by_subject
            .iter()
            .map(|((code, subject), count)| (*code, subject.as_str(), *count))
            .collect();
        subjects.sort_by_key(|(.., count)| Reverse(*count));
        subjects
    }

    /// Returns the counts of each group, ordered by name.
    pub fn groups(&self) -> impl Iterator<Item = (&str, Counts)> {
        self.groups.values().map(|(name, statistics)| (name.as_str(), statistics.counts()))
    }

    /// Returns the groups, the highest valid rate first. Those with equal rates share a rank, and
    /// are ordered by name.
    pub fn rank_groups(&self) -> Vec<RankedGroup<'_>> {
        let mut groups: Vec<_> = self
            .groups
            .iter()
            .map(|(values, (name, statistics))| RankedGroup { rank: 1, name, values, statistics })
            .collect();
        let get_rate = |group: &RankedGroup<'_>| group.statistics.valid_rate().unwrap_or(0.0);
        groups.sort_by(|first, second| get_rate(second).total_cmp(&get_rate(first)));
        for index in 1..groups.len() {
            let previous = groups[index - 1];
            let is_tied = get_rate(&previous) == get_rate(&groups[index]);
            groups[index].rank = if is_tied { previous.rank } else { index + 1 };
        }
        groups
    }

    /// Returns [`Counts::pass_rate`] over all records.
    pub fn pass_rate(&self) -> Option<f64> {
        self.counts().pass_rate(self.requires_ui)
    }

    /// Returns whether the pass rate is 1. With no pass rate, a record must have been expected to
    /// have no UI.
    pub fn passed(&self) -> bool {
        self.pass_rate().map_or(self.counts().expected_no_ui_count() > 0, |rate| rate == 1.0)
    }
}
