//! `summarize`, and the HTML report.

use super::{convert_template_error, create_value_error, parse_verdict};
use crate::assertion_presence::AssertionPresence;
use crate::checker::NativeChecker;
use crate::errors;
use crate::run::{Items, run_items};
use a2ui_batch::render::Renderer;
use a2ui_batch::report::html::{ExampleBatch, PageHeader, Sampler, notebook, render_report};
use a2ui_batch::report::{markdown, terminal};
use a2ui_batch::resolve::Resolver;
use a2ui_batch::{
    Document, FieldPath, Input, LabelFields, MissingField, Record, Summary, Value, Verdict,
};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

/// The paths of `group_by`, `sample_field` and `metrics`.
type LabelPaths = (Vec<String>, Option<String>, Vec<String>);

/// A summary as JSON, text, Markdown and an HTML fragment, and a note on each empty metric.
type SummaryForms = ((String, String, String, String), Vec<String>);

fn parse_label_fields(paths: LabelPaths) -> PyResult<LabelFields> {
    let parse_paths = |paths: Vec<String>| -> PyResult<Vec<FieldPath>> {
        paths.iter().map(|path| errors::parse_argument(path)).collect()
    };
    let (group_by, sample_field, metrics) = paths;
    let sample_field = sample_field.as_deref().map(errors::parse_argument).transpose()?;
    Ok(LabelFields::new(&parse_paths(group_by)?, sample_field, &parse_paths(metrics)?))
}

/// Raises `ValueError`, ending in `help`, if no record has a field to group by or the sample field.
fn format_summary(
    native_checker: &NativeChecker,
    mut summary: Summary,
    fields: &LabelFields,
    help: &str,
) -> PyResult<(Summary, SummaryForms)> {
    summary.requires_ui = native_checker.checker.requires_ui;
    let mut notes = Vec::new();
    for missing in summary.list_missing_fields(fields) {
        let keyword = match missing {
            _ if summary.records() == 0 => continue,
            MissingField::Group(_) => "group_by",
            MissingField::Sample(_) => "sample_field",
            MissingField::Metric(_) => {
                notes.push(format!("metrics: {missing}{help}"));
                continue;
            }
        };
        return Err(create_value_error(format!("{keyword}: {missing}{help}")));
    }
    let mut json = String::new();
    summary.write_json(&native_checker.checker.catalogs, &mut json);
    let mut text = String::new();
    terminal::write_summary(&summary, fields, &mut text);
    let markdown = markdown::format_summary(&summary, fields);
    let html = notebook::render_summary(&summary, fields).map_err(convert_template_error)?;
    Ok((summary, ((json, text, markdown, html), notes)))
}

/// The verdicts on one record, with the JSON of the first.
struct RecordVerdicts {
    json: Document,
    verdicts: Vec<Verdict>,
}

impl RecordVerdicts {
    /// Returns whether `verdict`, which has the JSON `json`, is on a later turn of this record.
    fn is_continued_by(&self, json: &Value<'_>, verdict: &Verdict) -> bool {
        let last_turn = self.verdicts.last().and_then(|last| last.turn);
        let is_equal = |key| self.json.value().get(key) == json.get(key);
        last_turn.is_some()
            && last_turn < verdict.turn
            && ["source", "row", "id"].into_iter().all(is_equal)
    }

    /// Counts the verdicts, with the labels in `row`, or else in the first verdict.
    fn add_to_summary(&self, summary: &mut Summary, fields: &LabelFields, row: Option<&Document>) {
        let json = self.json.value();
        let mut record = Record::new(&[]);
        record.source = json.str_at("source").unwrap_or_default();
        // An id that was generated from the row number names no task.
        let generated_id = json.get("row").map(|row| format!("{}:{row}", record.source));
        let mut members = json.members().to_vec();
        members.retain(|it| it.key != "id" || it.value.as_str() != generated_id.as_deref());
        record.fields = row.map_or(Value::Object(&members), |row| *row.value());
        summary.counts_turns |= self.verdicts[0].turn.is_some();
        summary.add_turns(&self.verdicts, fields.read_labels(&Input::new(Vec::new()), &record));
    }
}

/// Returns the named `fields` of each of `rows`.
fn read_rows(rows: &Items<'_>, fields: &LabelFields) -> PyResult<Vec<Document>> {
    let mut input = Input::new(Vec::new());
    input.decodes_all_fields = false;
    fields.configure_input(&mut input);
    // With a `field`, every item is a row, and no layout searches it for the model's output.
    input.field = input.other_fields.first().cloned();
    let mut documents = Vec::new();
    run_items(
        rows,
        &input,
        |_, record| Document::from(&record.fields),
        |document| {
            documents.push(document);
            Ok(())
        },
    )?;
    Ok(documents)
}

/// Summarizes the JSON verdicts `lines`. The labels are read from `rows`, which has one row for each
/// record, or else from the verdicts.
#[pyfunction]
pub fn summarize_verdicts(
    py: Python<'_>,
    native_checker: &NativeChecker,
    lines: Vec<PyBackedStr>,
    rows: Option<Items<'_>>,
    label_paths: LabelPaths,
) -> PyResult<SummaryForms> {
    let fields = parse_label_fields(label_paths)?;
    let rows = rows.map(|rows| read_rows(&rows, &fields)).transpose()?;
    let mut summary = Summary::default();
    let mut record_count = 0;
    let mut parsed_lines = lines.iter().map(|line| parse_verdict(line)).peekable();
    while let Some(parsed) = parsed_lines.next() {
        py.check_signals()?;
        let (json, verdict) = parsed?;
        let mut record = RecordVerdicts { json, verdicts: vec![verdict] };
        while let Some(Ok((_, verdict))) = parsed_lines.next_if(|next| {
            next.as_ref().is_ok_and(|(json, verdict)| record.is_continued_by(json.value(), verdict))
        }) {
            record.verdicts.push(verdict);
        }
        let row = rows.as_ref().and_then(|rows| rows.get(record_count));
        record.add_to_summary(&mut summary, &fields, row);
        record_count += 1;
    }
    if let Some(row_count) = rows.as_ref().map(Vec::len).filter(|count| *count != record_count) {
        let message =
            format!("rows has {row_count} row(s), and the verdicts are on {record_count}");
        return Err(create_value_error(message));
    }
    let help = if rows.is_some() { "" } else { "; pass the rows that were checked as rows=" };
    Ok(format_summary(native_checker, summary, &fields, help)?.1)
}

/// Checks `items`, and returns the page of `check --report` and the summary.
#[pyfunction]
pub fn build_report(
    native_checker: &NativeChecker,
    items: Items<'_>,
    label_paths: LabelPaths,
    title: &str,
) -> PyResult<(String, SummaryForms)> {
    let checker = &native_checker.checker;
    let fields = parse_label_fields(label_paths)?;
    let mut input = native_checker.build_input();
    input.decodes_all_fields = true;
    fields.configure_input(&mut input);
    let sampler = Sampler::new(Renderer::new(checker.clone(), Resolver::default()), fields.clone());
    let mut summary = Summary::default();
    summary.counts_turns = native_checker.per_turn;
    let presence = AssertionPresence::new(checker.assertions.as_ref());
    run_items(
        &items,
        &input,
        |arena, record| {
            presence.mark_record(record);
            let verdicts = if native_checker.per_turn {
                checker.check_each_turn(arena, record)
            } else {
                vec![checker.check_record(arena, record)]
            };
            let mut record_summary = Summary::default();
            record_summary.add_turns(&verdicts, fields.read_labels(&input, record));
            let mut examples = ExampleBatch::default();
            for verdict in &verdicts {
                sampler.collect_record(record, verdict, &mut examples);
            }
            (record_summary, examples)
        },
        |(record_summary, examples)| {
            summary.merge(record_summary);
            sampler.add_batch(examples);
            Ok(())
        },
    )?;
    presence.verify_found()?;
    let (summary, forms) = format_summary(native_checker, summary, &fields, "")?;
    let header = PageHeader { title, command_line: "a2ui_batch.report" };
    let page = render_report(&header, &summary, &fields, &checker.catalogs, &sampler);
    Ok((page.map_err(convert_template_error)?, forms))
}
