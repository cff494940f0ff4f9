//! The flags of `check` that evaluate a response beyond its validity.

use super::catalog_files::read_text;
use super::console::print_note;
use crate::{AssertionSource, AssertionUsage, Checker, FieldPath, Input, UnusedAssertions};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};

// Assertions, verdicts on turns, and further fields of a verdict.
#[derive(clap::Args)]
#[command(next_help_heading = "Evaluating")]
pub struct EvaluationOptions {
    /// What responses must contain: one object for all records, or rows of `id` and `assertions`
    #[arg(long, value_name = "FILE")]
    assertions: Option<PathBuf>,
    /// Where each row has its own assertions
    #[arg(long, value_name = "PATH", conflicts_with = "assertions")]
    assertions_field: Option<FieldPath>,
    /// Give each turn its own verdict; the state still carries from turn to turn
    #[arg(long)]
    pub per_turn: bool,
    /// Add what each record uses, and a fingerprint of its UI, to its verdict; implies --json
    #[arg(long, conflicts_with = "quiet")]
    facts: bool,
    /// Add the errors as text for a retry prompt to each verdict; implies --json
    #[arg(long, conflicts_with = "quiet")]
    feedback: bool,
}

impl EvaluationOptions {
    /// Returns whether a flag asks for a field that only a JSON verdict has.
    pub fn adds_json_fields(&self) -> bool {
        self.facts || self.feedback
    }

    pub fn get_assertions_path(&self) -> Option<&Path> {
        self.assertions.as_deref()
    }

    /// Applies the flags to `checker`, and makes `input` read the field that they name.
    pub fn configure_checker(&self, checker: &mut Checker, input: &mut Input) -> Result<()> {
        checker.adds_facts = self.facts;
        checker.adds_feedback = self.feedback;
        if let Some(path) = &self.assertions {
            let format_path = || path.display().to_string();
            let source = AssertionSource::from_text(&read_text(path)?).with_context(format_path)?;
            source.validate_names(&checker.catalogs).with_context(format_path)?;
            checker.assertions = Some(source);
        }
        if let Some(field) = &self.assertions_field {
            input.other_fields.push(field.clone());
            checker.assertions = Some(AssertionSource::Field(field.clone()));
        }
        Ok(())
    }
}

/// Call this after the last record.
///
/// # Errors
/// Fails if no row has the field, or if ids of the file match no record.
pub fn verify_assertions_applied(usage: &AssertionUsage<'_>) -> Result<()> {
    match usage.find_unused() {
        Some(UnusedAssertions::MissingField(cause)) => bail!("--assertions-field: {cause}"),
        Some(UnusedAssertions::UnmatchedIds(cause)) => bail!(
            "--assertions: {cause}; correct them, or name the field of the ids with --id-field"
        ),
        Some(UnusedAssertions::OtherShards(cause)) => print_note(&format!("--assertions: {cause}")),
        None => {}
    }
    Ok(())
}
