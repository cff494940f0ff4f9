//! `diff` on two reports of `load --json`.

use crate::cli::atomic_file::AtomicFile;
use crate::cli::console::{ExitStatus, print_json, print_text};
use crate::traffic::load::{Comparison, StoredReport};
use anyhow::{Result, bail};
use std::path::Path;

/// Returns `None` if neither file is a load report, and an error if only one is.
pub fn compare_load_reports(old_path: &Path, new_path: &Path) -> Result<Option<Comparison>> {
    match [old_path, new_path].map(StoredReport::from_file) {
        [Some(old), Some(new)] => Ok(Some(Comparison::new(&old, &new))),
        [None, None] => Ok(None),
        [old, _] => {
            let path = if old.is_some() { new_path } else { old_path };
            bail!(
                "{}: not a file with one report of `load --json`, as the other is",
                path.display()
            )
        }
    }
}

pub fn print_load_comparison(
    comparison: &Comparison,
    is_json: bool,
    summary_file: Option<AtomicFile>,
) -> Result<ExitStatus> {
    if let Some(mut file) = summary_file {
        file.write_all((serde_json::to_string(comparison)? + "\n").as_bytes())?;
        file.commit()?;
    }
    let print_result = if is_json {
        comparison.metrics.iter().try_for_each(print_json)
    } else {
        print_text(&comparison.to_string())
    };
    // Checked before `print_result`, because a broken pipe exits with status 0.
    if comparison.has_regression() {
        return Ok(ExitStatus::Failed);
    }
    print_result?;
    Ok(ExitStatus::Passed)
}
