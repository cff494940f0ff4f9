//! The flags of `check` that divide its summary, and the notes on fields that no row has.

use super::console::print_note;
use crate::{FieldPath, Input, LabelFields, MissingField, Record, Summary};

// The groups, tasks and metrics of the summary.
#[derive(clap::Args)]
#[command(next_help_heading = "Comparing")]
pub struct SummaryOptions {
    /// Rank the values of this field, such as `model`, or of `source` or `directory` (repeatable)
    #[arg(long, value_name = "PATH")]
    group_by: Vec<FieldPath>,
    /// Records with the same value here are samples of one task: adds pass@k, and clusters intervals
    #[arg(long, value_name = "PATH")]
    sample_field: Option<FieldPath>,
    /// Summarize this numeric field, such as `usage.total_tokens`, for each group (repeatable)
    #[arg(long, value_name = "PATH")]
    metric: Vec<FieldPath>,
}

impl SummaryOptions {
    /// Returns the fields that the flags name, and makes `input` read them.
    pub fn build_label_fields(&self, input: &mut Input) -> LabelFields {
        let fields = LabelFields::new(&self.group_by, self.sample_field.clone(), &self.metric);
        fields.configure_input(input);
        fields
    }
}

/// The flags that name a field, each with that field. One that no row has is probably misspelled.
pub struct FieldFlags<'f>(Vec<(&'static str, &'f FieldPath)>);

/// For each of the [`FieldFlags`], whether any row has its field. Missing entries are false.
#[derive(Default)]
pub struct FoundFields(Vec<bool>);

impl FoundFields {
    pub fn merge(&mut self, other: FoundFields) {
        self.0.resize(self.0.len().max(other.0.len()), false);
        for (is_found, is_in_other) in self.0.iter_mut().zip(other.0) {
            *is_found |= is_in_other;
        }
    }
}

impl<'f> FieldFlags<'f> {
    pub fn new(input: &'f Input) -> Self {
        let mut flags = Vec::new();
        flags.extend(input.id_field.iter().map(|field| ("--id-field", field)));
        flags.extend(input.session_field.iter().map(|field| ("--session-field", field)));
        FieldFlags(flags)
    }

    #[inline]
    pub fn mark_found_fields(&self, record: &Record<'_>, found: &mut FoundFields) {
        if self.0.is_empty() {
            return;
        }
        found.0.resize(self.0.len(), false);
        for ((_, field), is_found) in self.0.iter().zip(&mut found.0) {
            *is_found = *is_found || record.find_field(field).is_some();
        }
    }

    /// Prints a note for each field that is not in `found`.
    pub fn report_missing_fields(&self, found: &FoundFields) {
        for (index, (flag, field)) in self.0.iter().enumerate() {
            if found.0.get(index) != Some(&true) {
                print_note(&format!("{flag}: no row has the field {field}"));
            }
        }
    }
}

/// Prints a note for each of `label_fields` that no record of `summary` has.
pub fn report_missing_labels(summary: &Summary, label_fields: &LabelFields) {
    for missing in summary.list_missing_fields(label_fields) {
        let flag = match missing {
            MissingField::Group(_) => "--group-by",
            MissingField::Sample(_) => "--sample-field",
            MissingField::Metric(_) => "--metric",
        };
        print_note(&format!("{flag}: {missing}"));
    }
}
