//! What a summary knows of a record besides its verdict, and how that is read from its row.

use crate::input::{FieldPath, Input, Record};
use crate::json::Value;
use std::borrow::Cow;
use std::path::Path;

/// The group value of a record that lacks the field.
pub(super) const MISSING_VALUE: &str = "(none)";

/// The group, task and metrics of one record.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Labels<'l> {
    /// The value of each field that records are grouped by. If it is empty, there is no group.
    pub group: Vec<String>,
    /// Records with the same task are repeated samples of it.
    pub task: Option<Cow<'l, str>>,
    /// The name of each numeric field, and its value if the record has one.
    pub metrics: Vec<(&'l str, Option<f64>)>,
}

/// Returns the name of the group with the field values `values`.
pub(super) fn format_group_name(values: &[String]) -> String {
    values.join(" / ")
}

/// The fields of a row that hold its [`Labels`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LabelFields {
    /// The fields to group by. For a row without such a field, `source` is the name of its file,
    /// and `directory` is that file's directory.
    pub group_by: Vec<FieldPath>,
    /// The field that names the task.
    pub sample_field: Option<FieldPath>,
    /// The numeric fields.
    pub metrics: Vec<FieldPath>,
}

impl LabelFields {
    /// Creates the fields. One that is repeated in `group_by` or `metrics` counts once.
    pub fn new(
        group_by: &[FieldPath],
        sample_field: Option<FieldPath>,
        metrics: &[FieldPath],
    ) -> Self {
        LabelFields {
            group_by: remove_duplicates(group_by),
            sample_field,
            metrics: remove_duplicates(metrics),
        }
    }

    /// Returns whether no field is named, so that every record has the default labels.
    pub fn is_empty(&self) -> bool {
        self.group_by.is_empty() && self.sample_field.is_none() && self.metrics.is_empty()
    }

    /// Makes `input` decode these fields, and keep the conversations of different groups apart.
    pub fn configure_input(&self, input: &mut Input) {
        let fields = self.group_by.iter().chain(&self.sample_field).chain(&self.metrics);
        input.other_fields.extend(fields.cloned());
        input.session_scope_fields.clone_from(&self.group_by);
    }

    /// Returns the labels of `record`, which was read from `input`.
    pub fn read_labels<'l>(&'l self, input: &Input, record: &Record<'l>) -> Labels<'l> {
        let task = self.sample_field.as_ref().and_then(|field| record.find_field(field));
        let metrics = self.metrics.iter();
        Labels {
            group: self.read_group(record),
            task: task.map(format_label),
            metrics: metrics.map(|it| (it.as_str(), read_metric(it, input, record))).collect(),
        }
    }

    /// Returns the [`Labels::group`] of `record`.
    pub(crate) fn read_group(&self, record: &Record<'_>) -> Vec<String> {
        self.group_by.iter().map(|field| read_group_value(field, record)).collect()
    }
}

fn remove_duplicates(fields: &[FieldPath]) -> Vec<FieldPath> {
    let is_first = |(index, field): &(usize, &FieldPath)| !fields[..*index].contains(field);
    fields.iter().enumerate().filter(is_first).map(|(_, field)| field.clone()).collect()
}

fn format_label(value: Value<'_>) -> Cow<'_, str> {
    match value {
        Value::Str(text) => text.into(),
        other => other.to_string().into(),
    }
}

fn read_group_value(field: &FieldPath, record: &Record<'_>) -> String {
    match record.find_field(field) {
        Some(value) => format_label(value).into_owned(),
        None => find_source_value(field, record.source).unwrap_or(MISSING_VALUE).into(),
    }
}

/// Returns the part of the file name `source` that `field` stands for, if it stands for one.
pub(super) fn find_source_value<'s>(field: &FieldPath, source: &'s str) -> Option<&'s str> {
    match field.as_str() {
        "source" => Some(source),
        "directory" => match Path::new(source).parent().and_then(Path::to_str) {
            None | Some("") => Some("."),
            directory => directory,
        },
        _ => None,
    }
}

/// Returns the value of `field` in `record`. The rows of a session are separate requests, so their
/// values are added. The events of a stream repeat a running total, so the last one counts.
fn read_metric(field: &FieldPath, input: &Input, record: &Record<'_>) -> Option<f64> {
    let values = record.iter_rows().filter_map(|row| sum_numbers(field, &row));
    if input.session_field.is_some() {
        values.reduce(|sum, value| sum + value)
    } else {
        values.last()
    }
}

/// Returns the sum of the numbers that `field` names in `row`, or `None` if it names none.
fn sum_numbers(field: &FieldPath, row: &Value<'_>) -> Option<f64> {
    let mut sum = None;
    field.each(row, &mut |value| {
        let number = match *value {
            Value::Bool(is_true) => Some(f64::from(is_true)),
            // Exports from CSV, and OpenTelemetry's 64-bit integers, have numbers as strings.
            Value::Str(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
            _ => value.as_f64(),
        };
        if let Some(number) = number {
            *sum.get_or_insert(0.0) += number;
        }
    });
    sum
}
