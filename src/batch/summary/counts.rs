//! Counts of records by status.

use crate::batch::verdict::{Status, Verdict};

/// The number of records with each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    by_status: [usize; Status::ALL.len()],
    /// The number of records with no UI whose assertions expect none.
    expected_no_ui_count: usize,
}

impl Counts {
    /// Returns the number of records with `status`.
    pub fn of(&self, status: Status) -> usize {
        self.by_status[status as usize]
    }

    /// Returns the total number of records.
    pub fn records(&self) -> usize {
        self.by_status.iter().sum()
    }

    /// Returns the number of records with no UI whose assertions expect none.
    pub fn expected_no_ui_count(&self) -> usize {
        self.expected_no_ui_count
    }

    /// Returns the denominator of the pass rate. It includes the records with no UI only if
    /// `requires_ui` is true, and their assertions do not expect that.
    pub fn judged(&self, requires_ui: bool) -> usize {
        self.records() - if requires_ui { self.expected_no_ui_count } else { self.of(Status::NoUi) }
    }

    /// Returns the fraction of the [`judged`](Self::judged) records that are valid, or `None` if
    /// there are none.
    pub fn pass_rate(&self, requires_ui: bool) -> Option<f64> {
        match self.judged(requires_ui) {
            0 => None,
            total => Some(self.of(Status::Valid) as f64 / total as f64),
        }
    }

    pub(in crate::batch) fn add_verdict(&mut self, verdict: &Verdict) {
        self.by_status[verdict.status as usize] += 1;
        self.expected_no_ui_count +=
            usize::from(verdict.expects_no_ui && verdict.status == Status::NoUi);
    }

    pub(in crate::batch) fn add_counts(&mut self, other: Counts) {
        for (count, other_count) in self.by_status.iter_mut().zip(other.by_status) {
            *count += other_count;
        }
        self.expected_no_ui_count += other.expected_no_ui_count;
    }
}
