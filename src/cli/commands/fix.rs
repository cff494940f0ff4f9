//! `fix`: every row, repaired where that is unambiguous.

use crate::cli::atomic_file::{AtomicFile, check_output_paths, install_cleanup_handler};
use crate::cli::console::{Console, ExitStatus, NO_UI_NOTE, OutputStyle, print_note};
use crate::cli::options::{InputOptions, ProtocolOptions};
use crate::cli::run_loop::{RowOutput, run_row_job};
use crate::fix::{FixOutcome, Fixer};
use crate::{Input, Safety, Status};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Fix {
    /// Also drop unknown properties and unreachable components, and close truncated blocks
    #[arg(long = "unsafe")]
    allows_unsafe: bool,
    /// Write every edit to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    changes: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
}

#[derive(Default)]
struct FixOutput {
    changes: String,
    counts: RowCounts,
}

#[derive(Default)]
struct RowCounts {
    /// The rows that were invalid, and are valid now.
    fixed_count: usize,
    /// The rows that were valid, and were edited to remove warnings.
    normalized_count: usize,
    unchanged_valid_count: usize,
    failed_count: usize,
    no_ui_count: usize,
}

impl RowCounts {
    fn merge(&mut self, other: &RowCounts) {
        self.fixed_count += other.fixed_count;
        self.normalized_count += other.normalized_count;
        self.unchanged_valid_count += other.unchanged_valid_count;
        self.failed_count += other.failed_count;
        self.no_ui_count += other.no_ui_count;
    }

    fn add_outcome(&mut self, outcome: &FixOutcome) {
        let count = match (outcome.verdict.status, outcome.original_status) {
            (Status::Valid, _) if outcome.changes.is_empty() => &mut self.unchanged_valid_count,
            (Status::Valid, Status::Valid) => &mut self.normalized_count,
            (Status::Valid, _) => &mut self.fixed_count,
            (Status::NoUi, _) => &mut self.no_ui_count,
            _ => &mut self.failed_count,
        };
        *count += 1;
    }

    fn valid_count(&self) -> usize {
        self.fixed_count + self.normalized_count + self.unchanged_valid_count
    }
}

impl Fix {
    pub fn run(self) -> Result<ExitStatus> {
        let checker = self.protocol.build_checker()?;
        let mut input = self.input.build_input(&checker.catalogs)?;
        input.whole_rows = true;
        let mut changes_file = self.create_changes_file(&input)?;
        let fixer =
            Fixer::new(checker, if self.allows_unsafe { Safety::Unsafe } else { Safety::Safe });
        let mut console = Console::new(&input, OutputStyle::Raw);
        console.ignores_broken_pipe = changes_file.is_some();
        let mut counts = RowCounts::default();
        let records_changes = changes_file.is_some();
        run_row_job(
            &mut console,
            &input,
            self.input.threads,
            |arena, record, output: &mut RowOutput<FixOutput>| {
                let outcome =
                    output.rows.add_record(record, |rows| fixer.fix_record(arena, record, rows));
                output.extra.counts.add_outcome(&outcome);
                if let Some(reason) = outcome.obstacle.as_deref().or(outcome.verdict.errors.first())
                {
                    output.notes.push(format!("{}: not fixed: {reason}", record.name()));
                }
                if records_changes {
                    for change in &outcome.changes {
                        change.write_json(record, &mut output.extra.changes);
                        output.extra.changes.push('\n');
                    }
                }
            },
            |output| output.changes.len(),
            |output, _| {
                counts.merge(&output.counts);
                if let Some(file) = &mut changes_file {
                    file.write_all(output.changes.as_bytes())?;
                }
                Ok(())
            },
        )?;
        if console.was_stopped_early() {
            return Ok(console.finish_run(ExitStatus::from_passed(counts.failed_count == 0)));
        }
        let passed = counts.failed_count == 0 && counts.valid_count() > 0;
        let status = console.finish_run(ExitStatus::from_passed(passed));
        if let Some(file) = changes_file
            && status != ExitStatus::Error
        {
            file.commit()?;
        }
        print_counts(&counts, status);
        Ok(status)
    }

    fn create_changes_file(&self, input: &Input) -> Result<Option<AtomicFile>> {
        let Some(path) = &self.changes else { return Ok(None) };
        check_output_paths(&[path], input.files().chain(self.protocol.iter_catalog_paths()))?;
        install_cleanup_handler();
        AtomicFile::create(path).map(Some)
    }
}

fn print_counts(counts: &RowCounts, status: ExitStatus) {
    let RowCounts {
        fixed_count,
        normalized_count,
        unchanged_valid_count,
        failed_count,
        no_ui_count,
    } = counts;
    print_note(&format!(
        "{fixed_count} row(s) fixed, {normalized_count} valid and edited for warnings, {unchanged_valid_count} valid and unchanged, {failed_count} not fixed, {no_ui_count} with no UI"
    ));
    if counts.valid_count() + failed_count == 0 && status == ExitStatus::Failed {
        print_note(NO_UI_NOTE);
    }
}
