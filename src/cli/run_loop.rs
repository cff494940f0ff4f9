//! The loop that the commands share: run a job on every record in parallel, and consume the
//! output of each batch in input order.

use super::console::{Console, print_note};
use super::row_output::{RowBatch, RowJoiner};
use crate::batch::{Sink, run_with_flush};
use crate::report::repeats::{RenderedDiagnostics, RepeatFilter};
use crate::report::unknown_layouts::UnknownLayouts;
use crate::{Arena, Input, Record, Summary, Verdict};
use anyhow::Result;
use std::num::NonZeroUsize;

/// Calls `job` on a worker for each record, and `consume_output` on this thread for each batch,
/// with [`Batch::overflow`](crate::Batch::overflow) as its last argument. `get_buffered_size`
/// returns the number of bytes that an output has buffered.
///
/// `console` shows the progress and records unreadable sources. A broken pipe stops the run
/// without an error; see [`Console::was_stopped_early`].
pub fn run_job<T: Default + Send>(
    console: &mut Console,
    input: &Input,
    threads: Option<NonZeroUsize>,
    job: impl for<'a> Fn(&'a Arena, &Record<'a>, &mut Sink<'_, T>) + Sync,
    get_buffered_size: impl Fn(&T) -> usize + Sync,
    mut consume_output: impl FnMut(&mut Console, T, &[u8]) -> Result<()>,
) -> Result<()> {
    let result = run_with_flush(input, threads, job, get_buffered_size, |batch| {
        console.record_progress(&batch);
        consume_output(console, batch.output, &batch.overflow)
    });
    console.handle_run_result(result)
}

/// The output of one batch, for a command that prints text and counts verdicts.
#[derive(Default)]
pub struct VerdictOutput<T> {
    pub text: String,
    pub summary: Summary,
    pub unknown_layouts: UnknownLayouts,
    /// Data that is specific to the command.
    pub extra: T,
    diagnostics: RenderedDiagnostics,
}

impl<T> VerdictOutput<T> {
    /// Appends the diagnostics of `record` to `text`. Of one that repeats in the run, only the
    /// first few are printed, and the others are counted.
    #[inline]
    pub fn write_diagnostic_examples(&mut self, record: &Record<'_>, verdict: &Verdict) {
        if record.has_unknown_layout {
            self.unknown_layouts.write_or_collect(record, verdict, &mut self.text);
        } else if !verdict.errors.is_empty() || !verdict.warnings.is_empty() {
            self.diagnostics.write_examples(record, verdict, &mut self.text);
        }
    }
}

/// Like [`run_job`], but prints the text of each batch, merges its counts into `summary`, and
/// finally prints the rows that match no layout. `consume_extra` receives the rest of each batch.
pub fn run_verdict_job<T: Default + Send>(
    console: &mut Console,
    input: &Input,
    threads: Option<NonZeroUsize>,
    summary: &mut Summary,
    job: impl for<'a> Fn(&'a Arena, &Record<'a>, &mut Sink<'_, VerdictOutput<T>>) + Sync,
    mut consume_extra: impl FnMut(T, &[u8]) -> Result<()>,
) -> Result<()> {
    let mut unknown_layouts = UnknownLayouts::default();
    let mut repeat_filter = RepeatFilter::default();
    let shown_counts = repeat_filter.shown_counts.clone();
    run_job(
        console,
        input,
        threads,
        |arena, record, sink: &mut Sink<'_, VerdictOutput<T>>| {
            sink.output.diagnostics.set_shown_counts(&shown_counts);
            job(arena, record, sink);
        },
        |output| output.text.len(),
        |console, output, overflow| {
            summary.merge(output.summary);
            unknown_layouts.merge(output.unknown_layouts);
            consume_extra(output.extra, overflow)?;
            console.print_output(repeat_filter.filter_text(output.text, output.diagnostics))
        },
    )?;
    console.print_output(unknown_layouts.format_text() + &repeat_filter.format_omitted_counts())
}

/// The output of one batch, for a command that prints rows.
#[derive(Default)]
pub struct RowOutput<T> {
    pub rows: RowBatch,
    /// The messages on single rows, for standard error.
    pub notes: Vec<String>,
    /// Data that is specific to the command.
    pub extra: T,
}

/// Like [`run_job`], but prints the notes and the rows of each batch, and ends the last line.
/// `consume_extra` first receives the rest of each batch, and may remove rows. `get_extra_size`
/// returns the number of bytes that it has buffered.
pub fn run_row_job<T: Default + Send>(
    console: &mut Console,
    input: &Input,
    threads: Option<NonZeroUsize>,
    job: impl for<'a> Fn(&'a Arena, &Record<'a>, &mut RowOutput<T>) + Sync,
    get_extra_size: impl Fn(&T) -> usize + Sync,
    mut consume_extra: impl FnMut(T, &mut RowBatch) -> Result<()>,
) -> Result<()> {
    let mut joiner = RowJoiner::new(input);
    run_job(
        console,
        input,
        threads,
        |arena, record, sink: &mut Sink<RowOutput<T>>| job(arena, record, &mut sink.output),
        |output| output.rows.byte_count() + get_extra_size(&output.extra),
        |console, mut output, overflow| {
            for note in &output.notes {
                print_note(note);
            }
            consume_extra(output.extra, &mut output.rows)?;
            for bytes in joiner.join_rows(&output.rows, overflow) {
                console.print_output(bytes)?;
            }
            Ok(())
        },
    )?;
    if console.was_stopped_early() {
        return Ok(());
    }
    console.print_output(joiner.get_missing_newline())
}
