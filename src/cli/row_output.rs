//! Joins the rows of many batches into one stream, which reads back as the same records.
//!
//! Workers fill a [`RowBatch`], and a [`RowJoiner`] takes the batches in input order.

use crate::input::{ConversationNester, SpanningRecord, end_line};
use crate::{Input, Record};
use std::borrow::Cow;
use std::ops::Range;

const INITIAL_ROW_CAPACITY: usize = 1 << 20;

/// The lines of the records of one batch.
#[derive(Default)]
pub struct RowBatch {
    bytes: Vec<u8>,
    entries: Vec<RowEntry>,
}

struct RowEntry {
    /// The record's lines in [`RowBatch::bytes`].
    range: Range<usize>,
    spanning_record: Option<Box<SpanningRecord>>,
}

impl RowBatch {
    /// Adds the lines that `write` appends for `record`, and returns the result of `write`.
    pub fn add_record<T>(
        &mut self,
        record: &Record<'_>,
        write: impl FnOnce(&mut Vec<u8>) -> T,
    ) -> T {
        // A buffer that grows in steps and is freed by another thread makes the allocator retain
        // pages of every size class.
        if self.bytes.is_empty() {
            self.bytes.reserve(INITIAL_ROW_CAPACITY);
        }
        end_line(&mut self.bytes);
        if let Some(previous) = self.entries.last_mut() {
            previous.range.end = self.bytes.len();
        }
        let start = self.bytes.len();
        let result = write(&mut self.bytes);
        let spanning_record = SpanningRecord::from_record(record).map(Box::new);
        self.entries.push(RowEntry { range: start..self.bytes.len(), spanning_record });
        result
    }

    /// Removes each record for whose index `is_kept` returns false.
    pub fn retain_records(&mut self, mut is_kept: impl FnMut(usize) -> bool) {
        let mut kept_bytes = 0;
        for (index, entry) in std::mem::take(&mut self.entries).into_iter().enumerate() {
            if is_kept(index) {
                self.bytes.copy_within(entry.range.clone(), kept_bytes);
                let range = kept_bytes..kept_bytes + entry.range.len();
                kept_bytes = range.end;
                self.entries.push(RowEntry { range, ..entry });
            }
        }
        self.bytes.truncate(kept_bytes);
    }

    pub fn byte_count(&self) -> usize {
        self.bytes.len()
    }
}

pub struct RowJoiner<'i> {
    nester: ConversationNester<'i>,
    /// Whether the output so far ends within a line, as after a file without a final newline.
    is_line_open: bool,
}

impl<'i> RowJoiner<'i> {
    /// Creates the joiner of records that are read from `input`.
    pub fn new(input: &'i Input) -> Self {
        RowJoiner { nester: ConversationNester::new(input), is_line_open: false }
    }

    /// Returns the bytes to write for `batch` and `overflow`. `overflow` is the remainder of an
    /// oversized row, and continues whatever was written last.
    pub fn join_rows<'b>(&mut self, batch: &'b RowBatch, overflow: &'b [u8]) -> [Cow<'b, [u8]>; 3] {
        let rows = self.nest_conversations(batch);
        let separator = if rows.is_empty() { &[] } else { self.get_missing_newline() };
        if let Some(last_byte) = overflow.last().or(rows.last()) {
            self.is_line_open = *last_byte != b'\n';
        }
        [separator.into(), rows, overflow.into()]
    }

    /// Returns a newline if the last line is unterminated, or else an empty slice.
    pub fn get_missing_newline(&self) -> &'static [u8] {
        if self.is_line_open { b"\n" } else { b"" }
    }

    fn nest_conversations<'b>(&mut self, batch: &'b RowBatch) -> Cow<'b, [u8]> {
        let mut rows = Vec::new();
        let mut copied_end = 0;
        for entry in &batch.entries {
            let lines = &batch.bytes[entry.range.clone()];
            if let Some(row) = self.nester.nest_record(entry.spanning_record.as_deref(), lines) {
                rows.extend_from_slice(&batch.bytes[copied_end..entry.range.start]);
                rows.extend_from_slice(row.as_bytes());
                copied_end = entry.range.end;
            }
        }
        if copied_end == 0 {
            return Cow::Borrowed(&batch.bytes);
        }
        rows.extend_from_slice(&batch.bytes[copied_end..]);
        Cow::Owned(rows)
    }
}
