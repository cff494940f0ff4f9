//! Runs a job on the rows of one work item, and recovers from a row that fails.
//!
//! A row that exceeds its thread's budget or panics leaves the output in an unknown state. So
//! the unsent output is discarded, and the earlier rows run again. The row then runs with the whole
//! memory limit, and if it fails again the job gets an unreadable record in its place.
//!
//! Only the oldest work item may use the whole limit. The consumer is waiting for that item, so it
//! can always send its output and release the limit.

use super::sink::Sink;
use crate::diagnostic::Diagnostic;
use crate::input::{
    Input, MemoryBudget, RawRow, Record, RowBuffer, WorkItem, decode_raw_row, for_each_raw_row,
    reject_raw_row,
};
use crate::json::memory_limit::{catch_failure, charge_memory};
use bumpalo::Bump;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

/// What one thread needs to run a job on one work item.
pub(super) struct Worker<'w, T, J> {
    pub input: &'w Input,
    pub budget: &'w MemoryBudget,
    pub job: &'w J,
    pub sink: Sink<'w, T>,
    pub has_stopped: &'w AtomicBool,
    /// Blocks until every earlier work item has been consumed.
    pub wait_until_oldest: &'w dyn Fn(),
}

impl<T, J> Worker<'_, T, J>
where
    T: Default,
    J: for<'a> Fn(&'a Bump, &Record<'a>, &mut Sink<'_, T>),
{
    /// Runs the job on every record of `work_item`, and sends all of its output.
    pub fn run_work_item(
        mut self,
        mut work_item: WorkItem<'_>,
        buffer: &mut RowBuffer,
        arena: &mut Bump,
    ) {
        let mut row_index = 0;
        while work_item.prepare_buffer(self.input, self.budget, buffer, arena) {
            for_each_raw_row(buffer, |row| {
                if self.has_stopped.load(Ordering::Relaxed) {
                    return ControlFlow::Break(());
                }
                self.budget.reset_to_thread_budget(arena);
                if catch_failure(|| self.run_row(arena, buffer, row)).is_ok() {
                    self.sink.end_row();
                } else {
                    *arena = Bump::new();
                    self.recover_row(&work_item, buffer, row, row_index);
                }
                row_index += 1;
                ControlFlow::Continue(())
            });
            self.sink.end_buffer(self.input, buffer);
        }
        self.sink.flush();
    }

    #[inline]
    fn run_row(&mut self, arena: &Bump, buffer: &RowBuffer, row: &RawRow<'_>) {
        decode_raw_row(arena, self.input, buffer, row, |arena, record| {
            // A row can wrap any number of records.
            self.sink.flush_if_full();
            (self.job)(arena, record, &mut self.sink);
        });
    }

    /// Sends the output of the rows of `work_item` up to the failed `row`, whose index is `row_index`.
    #[cold]
    fn recover_row(
        &mut self,
        work_item: &WorkItem<'_>,
        buffer: &RowBuffer,
        row: &RawRow<'_>,
        row_index: usize,
    ) {
        let first_unsent_index = row_index - self.sink.discard_output();
        (self.wait_until_oldest)();
        if self.has_stopped.load(Ordering::Relaxed) {
            return;
        }
        self.sink.is_exclusive = true;
        let mut arena = Bump::new();
        work_item.revisit_rows(buffer, first_unsent_index..row_index, |buffer, row| {
            arena.reset();
            self.run_row(&arena, buffer, row);
        });
        drop(arena);
        self.sink.flush();
        self.run_exclusively(buffer, row);
        self.sink.is_exclusive = false;
    }

    /// Runs the job on the records of `row` with the whole limit, and sends the output of each.
    fn run_exclusively(&mut self, buffer: &RowBuffer, row: &RawRow<'_>) {
        let _guard = self.budget.lock_exclusively();
        let mut sent_count = 0;
        // Why the record after the first `sent_count` is unreadable.
        let mut error: Option<Box<Diagnostic>> = None;
        loop {
            let arena = self.budget.create_exclusive_arena();
            let first_index = sent_count;
            let is_substituting = error.is_some();
            let result = catch_failure(|| {
                if !is_substituting {
                    charge_memory(&arena, row.get_bytes(buffer).len());
                }
                let mut visited_count = 0;
                decode_raw_row(&arena, self.input, buffer, row, |arena, record| {
                    visited_count += 1;
                    if visited_count <= sent_count {
                        return;
                    }
                    let substitute = error.take().map(|error| record.with_error(error));
                    (self.job)(arena, substitute.as_ref().unwrap_or(record), &mut self.sink);
                    self.sink.flush();
                    sent_count += 1;
                });
            });
            let Err(failure) = result else { return };
            drop(arena);
            self.sink.discard_output();
            // Earlier records of the row used part of the limit, so this one runs again as the first.
            if sent_count > first_index {
                continue;
            }
            let diagnostic = self.budget.build_diagnostic(&failure);
            if is_substituting {
                return self.reject_row(buffer, row, diagnostic);
            }
            error = Some(diagnostic);
        }
    }

    /// Runs the job on one unreadable record in place of `row`, which cannot be decoded.
    fn reject_row(&mut self, buffer: &RowBuffer, row: &RawRow<'_>, error: Box<Diagnostic>) {
        reject_raw_row(&Bump::new(), self.input, buffer, row, error, |arena, record| {
            (self.job)(arena, record, &mut self.sink);
        });
        self.sink.flush();
    }
}
