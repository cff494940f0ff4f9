//! `diff`: the records whose verdict changed between two runs.

use super::diff_load::{compare_load_reports, print_load_comparison};
use crate::cli::atomic_file::{AtomicFile, check_output_paths, install_cleanup_handler};
use crate::cli::console::{Console, ExitStatus, OutputStyle, print_note};
use crate::report::diff::{Comparison, ComparisonError, StoredVerdict};
use crate::{Input, Source};
use anyhow::{Context, Result, anyhow, ensure};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Diff {
    /// The verdicts of the earlier run
    old: PathBuf,
    /// The verdicts of the later run
    new: PathBuf,
    /// Print one JSON line per change, and nothing else
    #[arg(long)]
    json: bool,
    /// Do not fail on valid records that the later run lacks
    #[arg(long)]
    allow_removed: bool,
    /// Write the counts and the exact paired p-value as JSON
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

impl Diff {
    pub fn run(self) -> Result<ExitStatus> {
        let summary_file = self.create_summary_file()?;
        if let Some(comparison) = compare_load_reports(&self.old, &self.new)? {
            return print_load_comparison(&comparison, self.json, summary_file);
        }
        let old = read_verdicts(&self.old)?;
        let new = read_verdicts(&self.new)?;
        let comparison = Comparison::new(&old, &new).map_err(|error| match error {
            ComparisonError::MixedGranularity => {
                anyhow!("{error}; give `check` --per-turn for both or neither")
            }
            ComparisonError::NoMatch => {
                anyhow!("{error}; give `check` the same --id-field for both")
            }
        })?;
        if new.iter().filter(|verdict| !verdict.has_own_id).count() > 1 {
            print_note(
                "records with no id were matched by their order; `check --id-field` names an id",
            );
        }
        if let Some(mut file) = summary_file {
            let mut json = String::new();
            comparison.write_summary_json(&mut json);
            json.push('\n');
            file.write_all(json.as_bytes())?;
            file.commit()?;
        }
        let mut text = String::new();
        if self.json {
            comparison.write_json_lines(&mut text);
        } else {
            comparison.write_text(&mut text);
        }
        let mut console = Console::new(&Input::new(Vec::new()), OutputStyle::Raw);
        console.ignores_broken_pipe = true;
        console.print_output(&text)?;
        Ok(console.finish_run(self.check_regressions(&comparison)))
    }

    fn create_summary_file(&self) -> Result<Option<AtomicFile>> {
        let Some(path) = &self.summary else { return Ok(None) };
        let inputs = [&self.old, &self.new].map(|path| Input::new(Source::expand(path).0));
        check_output_paths(&[path], inputs.iter().flat_map(Input::files))?;
        install_cleanup_handler();
        AtomicFile::create(path).map(Some)
    }

    /// Fails if a record broke, or if a valid one is gone and that is not allowed.
    fn check_regressions(&self, comparison: &Comparison<'_>) -> ExitStatus {
        let removed_count = comparison.count_removed_valid();
        if removed_count > 0 && !self.allow_removed {
            print_note(&format!(
                "{removed_count} valid record(s) are gone or lost their id; --allow-removed accepts that"
            ));
            return ExitStatus::Failed;
        }
        ExitStatus::from_passed(comparison.count_broken() == 0)
    }
}

fn read_verdicts(path: &Path) -> Result<Vec<StoredVerdict>> {
    let mut verdicts = Vec::new();
    crate::run(
        &Input::new(Source::expand(path).0),
        None,
        |_, record, results: &mut Vec<Result<StoredVerdict>>| {
            results.push(StoredVerdict::from_json(&record.fields).with_context(|| {
                format!(
                    "{}:{}: this is not a verdict of `check --json`; run that on each dataset, \
                    and compare its output",
                    record.source, record.row
                )
            }));
        },
        |batch| {
            if let Some(error) = batch.failure {
                return Err(error.into());
            }
            for result in batch.output {
                verdicts.push(result?);
            }
            anyhow::Ok(())
        },
    )?;
    // An empty file comes from a failed run, and must not be reported as having no regressions.
    ensure!(!verdicts.is_empty(), "{} holds no verdicts", path.display());
    Ok(verdicts)
}
