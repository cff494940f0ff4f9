//! `convert` and `fix`. Each rewrites the JSON row of an item, and `a2ui_batch._rewritten` gives the
//! new row the item's types.

use crate::checker::NativeChecker;
use crate::errors::{self, serialize_diagnostics};
use crate::run::{Items, run_item, run_items};
use crate::verdicts::SerializedVerdict;
use a2ui_batch::convert::{Conversion, Converter};
use a2ui_batch::fix::Fixer;
use a2ui_batch::{Arena, Diagnostic, Input, Record, Safety};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

/// The JSON of an item before and after it was rewritten. If the item is only the model's output,
/// there is no old row, and the new one wraps the new output.
type RowEdit = (Option<Vec<u8>>, Vec<u8>);

fn build_row_edit(record: &Record<'_>, new_row: Vec<u8>) -> RowEdit {
    ((!record.is_bare_output()).then(|| record.raw.to_vec()), new_row)
}

fn build_rewrite_input(native_checker: &NativeChecker) -> Input {
    let mut input = native_checker.build_input();
    input.whole_rows = true;
    input
}

fn serialize_error(error: Option<&Diagnostic>) -> Vec<String> {
    serialize_diagnostics(error.map_or(&[], std::slice::from_ref))
}

/// The status, the edit, and as JSON diagnostics the error (if any), the losses and the notes.
type ConvertedItem = (&'static str, Option<RowEdit>, Vec<String>, Vec<String>, Vec<String>);

/// The format to write, the version to migrate to, and whether content may be lost.
type ConvertOptions = (Option<String>, Option<String>, bool);

fn create_converter(
    native_checker: &NativeChecker,
    options: ConvertOptions,
) -> PyResult<Converter> {
    let (format, protocol, allows_loss) = options;
    if format.is_none() && protocol.is_none() {
        return Err(PyTypeError::new_err("pass to=, to_protocol= or both"));
    }
    let format = format.as_deref().map(errors::parse_argument).transpose()?;
    let protocol = protocol.as_deref().map(errors::parse_argument).transpose()?;
    let mut converter = Converter::with_targets(native_checker.checker.clone(), format, protocol);
    converter.allows_loss = allows_loss;
    Ok(converter)
}

fn convert_record<'a>(
    converter: &'a Converter,
    arena: &'a Arena,
    record: &Record<'a>,
) -> ConvertedItem {
    let mut row = Vec::new();
    let report = converter.convert_and_report(arena, record, &mut row);
    let (status, edit, error) = match &report.conversion {
        Conversion::Done(_) => ("converted", Some(build_row_edit(record, row)), None),
        Conversion::NoUi => ("no_ui", None, None),
        Conversion::Refused(error) => ("failed", None, Some(&**error)),
        _ => ("unchanged", None, None),
    };
    let notes = report.portability_note.iter().map(|note| note.message.clone()).collect();
    (status, edit, serialize_error(error), serialize_diagnostics(&report.losses), notes)
}

/// Converts one item.
#[pyfunction]
pub fn convert_item(
    native_checker: &NativeChecker,
    item: &Bound<'_, PyAny>,
    options: ConvertOptions,
) -> PyResult<ConvertedItem> {
    let converter = create_converter(native_checker, options)?;
    let input = build_rewrite_input(native_checker);
    run_item(item, &input, |arena, record| convert_record(&converter, arena, record))
}

/// Converts each of `items`.
#[pyfunction]
pub fn convert_items(
    native_checker: &NativeChecker,
    items: Items<'_>,
    options: ConvertOptions,
) -> PyResult<Vec<ConvertedItem>> {
    let converter = create_converter(native_checker, options)?;
    let mut results = Vec::new();
    run_items(
        &items,
        &build_rewrite_input(native_checker),
        |arena, record| convert_record(&converter, arena, record),
        |result| {
            results.push(result);
            Ok(())
        },
    )?;
    Ok(results)
}

/// The verdict on the result, the edit, and as JSON the error (if any) and the changes.
type PyFixedItem<'py> = (Bound<'py, PyAny>, Option<RowEdit>, Vec<String>, Vec<String>);

struct FixedItem {
    verdict: SerializedVerdict,
    edit: Option<RowEdit>,
    error: Vec<String>,
    changes: Vec<String>,
}

impl FixedItem {
    fn new<'a>(fixer: &'a Fixer, arena: &'a Arena, record: &Record<'a>) -> Self {
        let mut row = Vec::new();
        let outcome = fixer.fix_record(arena, record, &mut row);
        let mut changes = Vec::new();
        for change in &outcome.changes {
            change.write_json(record, changes.push_mut(String::new()));
        }
        FixedItem {
            verdict: SerializedVerdict::new(record, &outcome.verdict),
            edit: (!changes.is_empty()).then(|| build_row_edit(record, row)),
            error: serialize_error(outcome.obstacle.as_deref().or(outcome.verdict.errors.first())),
            changes,
        }
    }

    fn into_python(self, py: Python<'_>) -> PyResult<PyFixedItem<'_>> {
        Ok((self.verdict.into_python(py)?, self.edit, self.error, self.changes))
    }
}

fn create_fixer(native_checker: &NativeChecker, allows_unsafe: bool) -> Fixer {
    let max_safety = if allows_unsafe { Safety::Unsafe } else { Safety::Safe };
    Fixer::new(native_checker.checker.clone(), max_safety)
}

/// Fixes one item.
#[pyfunction]
pub fn fix_item<'py>(
    native_checker: &NativeChecker,
    item: &Bound<'py, PyAny>,
    allows_unsafe: bool,
) -> PyResult<PyFixedItem<'py>> {
    let fixer = create_fixer(native_checker, allows_unsafe);
    let input = build_rewrite_input(native_checker);
    run_item(item, &input, |arena, record| FixedItem::new(&fixer, arena, record))?
        .into_python(item.py())
}

/// Fixes each of `items`.
#[pyfunction]
pub fn fix_items<'py>(
    py: Python<'py>,
    native_checker: &NativeChecker,
    items: Items<'py>,
    allows_unsafe: bool,
) -> PyResult<Vec<PyFixedItem<'py>>> {
    let fixer = create_fixer(native_checker, allows_unsafe);
    let mut results = Vec::new();
    run_items(
        &items,
        &build_rewrite_input(native_checker),
        |arena, record| FixedItem::new(&fixer, arena, record),
        |result| {
            results.push(result.into_python(py)?);
            Ok(())
        },
    )?;
    Ok(results)
}
