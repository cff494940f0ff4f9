//! The statistics of one set of records: a whole run, or one of its groups.

use super::counts::Counts;
use super::labels::Labels;
use super::metric::Metric;
use super::tasks::Tasks;
use crate::batch::statistics::{Interval, Samples, compute_wilson_interval};
use crate::batch::verdict::{Status, Verdict};
use crate::diagnostic::Code;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The statistics of a set of records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RecordStatistics {
    counts: Counts,
    /// In thousandths, so that the sum does not depend on the order of the records.
    score_sum: u64,
    counts_by_code: BTreeMap<Code, usize>,
    tasks: Tasks,
    /// In the order in which they were first named.
    metrics: Vec<Metric>,
}

impl RecordStatistics {
    #[inline]
    pub(super) fn add_verdict(&mut self, verdict: &Verdict) {
        self.counts.add_verdict(verdict);
        self.score_sum += u64::from(verdict.compute_score().to_thousandths());
    }

    /// Counts the distinct `codes` of one record.
    pub(super) fn add_codes(&mut self, codes: &[Code]) {
        for code in codes {
            *self.counts_by_code.entry(*code).or_default() += 1;
        }
    }

    /// Counts the task and the metrics of `verdict`, which `add_verdict` must also count.
    pub(super) fn add_labels(&mut self, verdict: &Verdict, labels: &Labels<'_>) {
        if let Some(task) = &labels.task {
            self.tasks.add_sample(task, verdict.turn, verdict.counts_as_valid());
        }
        for (name, value) in &labels.metrics {
            let metric = self.find_or_add_metric(name);
            if let Some(value) = value {
                metric.add_value(*value);
            }
        }
    }

    fn find_or_add_metric(&mut self, name: &str) -> &mut Metric {
        match self.metrics.iter().position(|metric| metric.name() == name) {
            Some(index) => &mut self.metrics[index],
            None => self.metrics.push_mut(Metric::new(name)),
        }
    }

    pub(super) fn merge(&mut self, other: RecordStatistics) {
        self.counts.add_counts(other.counts);
        self.score_sum += other.score_sum;
        for (code, count) in other.counts_by_code {
            *self.counts_by_code.entry(code).or_default() += count;
        }
        self.tasks.merge(other.tasks);
        for metric in other.metrics {
            self.find_or_add_metric(metric.name()).merge(metric);
        }
    }

    /// Returns the number of records with each status.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Returns the numerator of the [valid rate](Self::valid_rate): the valid records, and those
    /// with no UI where their assertions expect none.
    pub fn valid_count(&self) -> usize {
        self.counts.of(Status::Valid) + self.counts.expected_no_ui_count()
    }

    /// Returns the fraction of all the records that are valid, or `None` if there is no record.
    pub fn valid_rate(&self) -> Option<f64> {
        let record_count = self.counts.records();
        (record_count > 0).then(|| self.valid_count() as f64 / record_count as f64)
    }

    /// Returns the 95% Wilson interval of the valid rate. It is clustered by task if any record
    /// names one.
    pub fn valid_rate_interval(&self) -> Option<Interval> {
        let rate = self.valid_rate()?;
        let records = Samples { valid_count: self.valid_count(), count: self.counts.records() };
        Some(compute_wilson_interval(rate, self.tasks.estimate_sample_size(records)))
    }

    /// Returns the mean [score](Verdict::score) of all the records, or `None` if there is none.
    pub fn mean_score(&self) -> Option<f64> {
        let record_count = self.counts.records();
        (record_count > 0).then(|| self.score_sum as f64 / (1000 * record_count) as f64)
    }

    /// Returns the number of distinct tasks that the records name.
    pub fn task_count(&self) -> usize {
        self.tasks.list_clusters().len()
    }

    /// Returns the largest `k` for which pass@k exists: the fewest samples that any task has.
    pub fn max_k(&self) -> Option<usize> {
        self.tasks.find_max_k()
    }

    /// Returns the probability that `k` samples of a task include a valid one, averaged over the
    /// tasks. Returns `None` if `k` is over [`max_k`](Self::max_k).
    pub fn pass_at_k(&self, k: usize) -> Option<f64> {
        self.tasks.estimate_pass_at_k(k)
    }

    /// Returns the numeric fields, in the order in which they were first named.
    pub fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    /// Returns each code that occurred, with its number of records: errors before warnings, and
    /// then the most frequent first.
    pub fn codes(&self) -> Vec<(Code, usize)> {
        let mut codes: Vec<_> =
            self.counts_by_code.iter().map(|(code, count)| (*code, *count)).collect();
        codes.sort_by_key(|(code, count)| (code.is_warning(), Reverse(*count)));
        codes
    }

    pub(super) fn get_code_count(&self, code: Code) -> usize {
        self.counts_by_code.get(&code).copied().unwrap_or(0)
    }
}
