//! Limits the terminal output to a few examples of each repeated diagnostic.
//!
//! Workers render diagnostics and list them in [`RenderedDiagnostics`]. The [`RepeatFilter`] selects
//! from them in input order, so the output does not depend on how records are batched. Workers do not
//! render what it has already shown enough of.

use super::terminal;
use crate::batch::{Status, Verdict};
use crate::diagnostic::Diagnostic;
use crate::input::Record;
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::fmt::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How often a diagnostic is shown with one code and subject, or without a subject, one message.
const MAX_EXAMPLES_PER_DIAGNOSTIC: usize = 5;
const MAX_EXAMPLES_PER_CODE: usize = 50;

#[derive(Clone, PartialEq, Eq, Hash)]
struct RepeatKey {
    /// The code as it is shown.
    code: &'static str,
    topic: String,
}

impl RepeatKey {
    fn new(verdict: &Verdict, diagnostic: &Diagnostic) -> Self {
        // The message of an unreadable row says more than its subject.
        let subject = diagnostic.subject.as_ref().filter(|_| verdict.status != Status::Unreadable);
        let topic = subject.unwrap_or(&diagnostic.message).clone();
        RepeatKey { code: terminal::get_shown_code(verdict, diagnostic), topic }
    }
}

/// The diagnostics in the text of one batch.
#[derive(Default)]
pub struct RenderedDiagnostics {
    /// In ascending order.
    ranges: Vec<(RepeatKey, Range<usize>)>,
    counts: HashMap<RepeatKey, usize>,
    shown_counts: Option<SharedShownCounts>,
}

impl RenderedDiagnostics {
    /// Stops rendering the diagnostics that are at their limit in `shown_counts`.
    #[inline]
    pub fn set_shown_counts(&mut self, shown_counts: &SharedShownCounts) {
        self.shown_counts.get_or_insert_with(|| shown_counts.clone());
    }

    /// Appends the diagnostics of `verdict` to `text`, except those that the batch or the run has
    /// enough of.
    pub fn write_examples(&mut self, record: &Record<'_>, verdict: &Verdict, text: &mut String) {
        for (level, diagnostic) in terminal::list_diagnostics(verdict) {
            let entry = self.counts.entry(RepeatKey::new(verdict, diagnostic));
            let mut entry = match entry {
                Entry::Occupied(entry) => entry,
                Entry::Vacant(entry) => entry.insert_entry(0),
            };
            *entry.get_mut() += 1;
            let has_room = |counts: &SharedShownCounts| counts.lock().has_room(entry.key());
            if *entry.get() <= MAX_EXAMPLES_PER_DIAGNOSTIC
                && self.shown_counts.as_ref().is_none_or(has_room)
            {
                let start = text.len();
                terminal::write_diagnostic(record, verdict, level, diagnostic, text);
                self.ranges.push((entry.key().clone(), start..text.len()));
            }
        }
    }
}

/// How often a run has shown each diagnostic. The counts only increase.
#[derive(Default)]
struct ShownCounts {
    by_key: HashMap<RepeatKey, usize>,
    by_code: HashMap<&'static str, usize>,
}

impl ShownCounts {
    fn has_room(&self, key: &RepeatKey) -> bool {
        self.by_code.get(key.code).is_none_or(|count| *count < MAX_EXAMPLES_PER_CODE)
            && self.by_key.get(key).is_none_or(|count| *count < MAX_EXAMPLES_PER_DIAGNOSTIC)
    }

    fn try_show(&mut self, key: RepeatKey) -> bool {
        if !self.has_room(&key) {
            return false;
        }
        *self.by_code.entry(key.code).or_default() += 1;
        *self.by_key.entry(key).or_default() += 1;
        true
    }
}

/// The counts that a [`RepeatFilter`] writes and workers read.
#[derive(Clone, Default)]
pub struct SharedShownCounts(Arc<Mutex<ShownCounts>>);

impl SharedShownCounts {
    fn lock(&self) -> MutexGuard<'_, ShownCounts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The diagnostics that a run has shown and omitted.
#[derive(Default)]
pub struct RepeatFilter {
    pub shown_counts: SharedShownCounts,
    total_counts_by_code: BTreeMap<&'static str, usize>,
}

impl RepeatFilter {
    /// Returns `text`, of the next batch, without those of its `diagnostics` that are over a limit.
    pub fn filter_text(&mut self, text: String, diagnostics: RenderedDiagnostics) -> String {
        for (key, count) in diagnostics.counts {
            *self.total_counts_by_code.entry(key.code).or_default() += count;
        }
        if diagnostics.ranges.is_empty() {
            return text;
        }
        let mut filtered = String::new();
        let mut offset = 0;
        for (key, range) in diagnostics.ranges {
            if !self.shown_counts.lock().try_show(key) {
                filtered.push_str(&text[offset..range.start]);
                offset = range.end;
            }
        }
        filtered + &text[offset..]
    }

    /// Returns the number of omitted diagnostics of each code, or nothing if none was omitted.
    pub fn format_omitted_counts(&self) -> String {
        let mut text = String::new();
        for (code, &total) in &self.total_counts_by_code {
            let shown = self.shown_counts.lock().by_code.get(code).copied().unwrap_or(0);
            if total > shown {
                _ = writeln!(text, "{:>9}  more {code}", total - shown);
            }
        }
        if text.is_empty() {
            return text;
        }
        format!("repeated diagnostics not shown (--all-diagnostics shows them):\n{text}\n")
    }
}
