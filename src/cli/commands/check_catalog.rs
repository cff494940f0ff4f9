//! `check-catalog`: whether catalogs load, and what in them will make verdicts wrong.

use crate::cli::catalog_files::read_text;
use crate::cli::console::{self, ExitStatus};
use crate::report::catalog::check_catalogs;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct CheckCatalog {
    /// Catalogs, or a renderer's capabilities; they may refer to each other
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
    /// Print one JSON object per catalog
    #[arg(long)]
    json: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

impl CheckCatalog {
    pub fn run(self) -> Result<ExitStatus> {
        let mut documents = Vec::new();
        for path in &self.paths {
            documents.push((path.clone(), read_text(path)?));
        }
        let mut passed = true;
        for result in check_catalogs(&documents) {
            passed &= result.error.is_none() && (!self.strict || result.warnings.is_empty());
            let text = if self.json { result.format_json() + "\n" } else { result.format_text() };
            console::print_text(&text)?;
        }
        Ok(ExitStatus::from_passed(passed))
    }
}
