//! `dedupe`: the first row of each fingerprint, unchanged and in input order.
//!
//! Workers compute the fingerprints, and the main thread decides in input order, so the output does
//! not depend on the number of threads.

use crate::batch::Sink;
use crate::cli::console::{Console, ExitStatus, NO_UI_NOTE, OutputStyle, print_note};
use crate::cli::options::{InputOptions, ProtocolOptions};
use crate::cli::run_loop::{RowOutput, run_job, run_row_job};
use crate::dedupe::{Deduplicator, NoFingerprint, Occurrence};
use crate::{Checker, Fingerprint, Input, Record, Source};
use anyhow::{Result, bail};
use std::path::PathBuf;

/// How many invalid or unreadable rows are named. The others are counted.
const MAX_NAMED_FAILURES: usize = 10;

#[derive(clap::Args)]
pub struct Dedupe {
    /// Also drop each row whose UI is in this file or directory, such as a test set (repeatable)
    #[arg(long, value_name = "PATH")]
    against: Vec<PathBuf>,
    /// Changes nothing, as the rows are JSON Lines already
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
}

/// The rows that have no fingerprint.
#[derive(Default)]
struct UncomparedRows {
    no_ui_count: usize,
    failed_count: usize,
    /// The name and the error of the first failed rows.
    failures: Vec<String>,
}

impl UncomparedRows {
    fn add_row(&mut self, record: &Record<'_>, cause: NoFingerprint) {
        let NoFingerprint::Failed(error) = cause else {
            self.no_ui_count += 1;
            return;
        };
        self.failed_count += 1;
        if self.failures.len() < MAX_NAMED_FAILURES {
            self.failures.push(format!("{}: not compared: {error}", record.name()));
        }
    }

    fn merge(&mut self, later: UncomparedRows) {
        self.no_ui_count += later.no_ui_count;
        self.failed_count += later.failed_count;
        self.failures.extend(later.failures);
        self.failures.truncate(MAX_NAMED_FAILURES);
    }

    /// Prints the failures and the counts. Each line starts with `prefix`, and a count ends with
    /// `consequence`.
    fn print_notes(&self, prefix: &str, consequence: &str) {
        for failure in &self.failures {
            print_note(&format!("{prefix}{failure}"));
        }
        let counts = [
            (self.failed_count, "are invalid or unreadable"),
            (self.no_ui_count, "display nothing"),
        ];
        for (count, cause) in counts {
            if count > 0 {
                print_note(&format!("{prefix}{count} row(s) {cause}, {consequence}"));
            }
        }
    }
}

#[derive(Default)]
struct DedupeOutput {
    /// The fingerprint of each record of the batch.
    fingerprints: Vec<Option<Fingerprint>>,
    uncompared: UncomparedRows,
}

#[derive(Default)]
struct OccurrenceCounts {
    duplicate_count: usize,
    excluded_count: usize,
}

impl OccurrenceCounts {
    /// Counts `occurrence`, and returns whether its row is kept.
    fn count_occurrence(&mut self, occurrence: Occurrence) -> bool {
        match occurrence {
            Occurrence::First => return true,
            Occurrence::Duplicate => self.duplicate_count += 1,
            Occurrence::Excluded => self.excluded_count += 1,
        }
        false
    }
}

impl Dedupe {
    pub fn run(self) -> Result<ExitStatus> {
        let checker = self.protocol.build_checker()?;
        let mut input = self.input.build_input(&checker.catalogs)?;
        input.whole_rows = true;
        let mut deduplicator = Deduplicator::default();
        let uncompared_tests = self.exclude_test_set(&checker, &input, &mut deduplicator)?;

        let mut console = Console::new(&input, OutputStyle::Raw);
        let mut counts = OccurrenceCounts::default();
        let mut uncompared = UncomparedRows::default();
        run_row_job(
            &mut console,
            &input,
            self.input.threads,
            |arena, record, output: &mut RowOutput<DedupeOutput>| {
                let DedupeOutput { fingerprints, uncompared } = &mut output.extra;
                let result = checker.compute_fingerprint(arena, record);
                fingerprints.push(result.map_err(|cause| uncompared.add_row(record, cause)).ok());
                output.rows.add_record(record, |rows| record.write_row(rows));
            },
            |_| 0,
            |output, rows| {
                let mut is_kept = |it| counts.count_occurrence(deduplicator.add_fingerprint(it));
                rows.retain_records(|index| output.fingerprints[index].is_none_or(&mut is_kept));
                uncompared.merge(output.uncompared);
                Ok(())
            },
        )?;
        let is_complete = uncompared.failed_count + uncompared_tests.failed_count == 0;
        if console.was_stopped_early() {
            return Ok(console.finish_run(ExitStatus::from_passed(is_complete)));
        }

        let distinct_count = deduplicator.distinct_count();
        let has_ui = distinct_count + counts.excluded_count > 0;
        let status = console.finish_run(ExitStatus::from_passed(is_complete && has_ui));
        uncompared_tests.print_notes("--against: ", "so their copies were not dropped");
        uncompared.print_notes("", "and were kept");
        self.print_counts(distinct_count, &counts);
        if !has_ui && uncompared.failed_count == 0 {
            print_note(NO_UI_NOTE);
        }
        Ok(status)
    }

    /// Excludes the fingerprints of `--against` in `deduplicator`, and returns its other rows.
    ///
    /// # Errors
    /// Fails if a part of it cannot be opened or none of it has UI, as leaks would then be kept.
    fn exclude_test_set(
        &self,
        checker: &Checker,
        main_input: &Input,
        deduplicator: &mut Deduplicator,
    ) -> Result<UncomparedRows> {
        let mut uncompared = UncomparedRows::default();
        if self.against.is_empty() {
            return Ok(uncompared);
        }
        let input = self.input.build_input_from(&self.against, &checker.catalogs)?;
        let reads_stdin =
            |input: &Input| input.sources.iter().any(|it| matches!(it, Source::Stdin));
        if reads_stdin(&input) && reads_stdin(main_input) {
            bail!("--against: standard input cannot be both the test set and the dataset");
        }
        let mut console = Console::new(&input, OutputStyle::Raw);
        let mut has_ui = false;
        run_job(
            &mut console,
            &input,
            self.input.threads,
            |arena, record, sink: &mut Sink<(Vec<Fingerprint>, UncomparedRows)>| {
                let (fingerprints, uncompared) = &mut sink.output;
                match checker.compute_fingerprint(arena, record) {
                    Ok(fingerprint) => fingerprints.push(fingerprint),
                    Err(cause) => uncompared.add_row(record, cause),
                }
            },
            |(fingerprints, _)| size_of_val(&fingerprints[..]),
            |_, (fingerprints, batch_uncompared), _| {
                has_ui |= !fingerprints.is_empty();
                for fingerprint in fingerprints {
                    deduplicator.exclude_fingerprint(fingerprint);
                }
                uncompared.merge(batch_uncompared);
                Ok(())
            },
        )?;
        console.clear_progress();
        if console.has_failed_source() {
            bail!("--against: no row was printed, as the test set could not be read");
        }
        if !has_ui {
            uncompared.print_notes("--against: ", "and cannot be compared");
            bail!("--against: no row was printed, as no row of the test set is valid and has UI");
        }
        Ok(uncompared)
    }

    fn print_counts(&self, distinct_count: usize, counts: &OccurrenceCounts) {
        let OccurrenceCounts { duplicate_count, excluded_count } = counts;
        let mut note = format!(
            "{distinct_count} distinct row(s) kept, {duplicate_count} duplicate(s) dropped"
        );
        if !self.against.is_empty() {
            note += &format!(", {excluded_count} dropped as found in --against");
        }
        print_note(&note);
    }
}
