//! Builds Arrow columns from verdicts, named as in the JSON verdict. Only basic types are used, so
//! that every consumer, including Spark, accepts them.

use crate::checker::NativeChecker;
use crate::errors::convert_arrow_error;
use a2ui_batch::{Diagnostic, Facts, Streamed, Verdict};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    ArrayRef, Float64Array, Int64Array, ListArray, RecordBatch, RecordBatchIterator, StringArray,
    StructArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, Field};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::sync::Arc;

/// The approximate number of rows plus diagnostics in one batch.
const TARGET_BATCH_ITEM_COUNT: usize = 1 << 16;

/// The data of an `a2ui_batch.VerdictTable`.
#[pyclass(frozen, module = "a2ui_batch._native")]
pub struct NativeTable {
    /// Never empty, though a batch may be.
    batches: Vec<RecordBatch>,
}

#[pymethods]
impl NativeTable {
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface allows a producer to ignore the request, and the consumer then casts.
        _ = requested_schema;
        let batches = self.batches.clone().into_iter().map(Ok);
        let reader = Box::new(RecordBatchIterator::new(batches, self.batches[0].schema()));
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(reader), c"arrow_array_stream")
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema =
            FFI_ArrowSchema::try_from(&*self.batches[0].schema()).map_err(convert_arrow_error)?;
        PyCapsule::new_with_value(py, schema, c"arrow_schema")
    }

    fn __len__(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }
}

/// Collects verdicts into record batches.
pub struct TableBuilder<'c> {
    /// Its options decide which columns the table has.
    options: &'c NativeChecker,
    pending: Vec<Verdict>,
    /// The number of the item of each of `pending`, from 1.
    pending_rows: Vec<usize>,
    /// The number of verdicts in `pending`, plus their diagnostics.
    pending_item_count: usize,
    batches: Vec<RecordBatch>,
}

impl<'c> TableBuilder<'c> {
    pub fn new(options: &'c NativeChecker) -> Self {
        TableBuilder {
            options,
            pending: Vec::new(),
            pending_rows: Vec::new(),
            pending_item_count: 0,
            batches: Vec::new(),
        }
    }

    pub fn add_verdict(&mut self, row: usize, verdict: Verdict) -> PyResult<()> {
        self.pending_item_count += 1 + verdict.errors.len() + verdict.warnings.len();
        self.pending.push(verdict);
        self.pending_rows.push(row);
        if self.pending_item_count < TARGET_BATCH_ITEM_COUNT { Ok(()) } else { self.flush_batch() }
    }

    pub fn finish(mut self) -> PyResult<NativeTable> {
        if self.pending_item_count > 0 || self.batches.is_empty() {
            self.flush_batch()?;
        }
        Ok(NativeTable { batches: self.batches })
    }

    fn flush_batch(&mut self) -> PyResult<()> {
        self.batches.push(
            build_verdict_batch(self.options, &self.pending, &self.pending_rows)
                .map_err(convert_arrow_error)?,
        );
        self.pending.clear();
        self.pending_rows.clear();
        self.pending_item_count = 0;
        Ok(())
    }
}

fn build_string_column<T>(rows: &[T], field: impl Fn(&T) -> Option<&str>) -> ArrayRef {
    Arc::new(rows.iter().map(field).collect::<StringArray>())
}

fn build_integer_column<T>(rows: &[T], field: impl Fn(&T) -> Option<usize>) -> ArrayRef {
    Arc::new(rows.iter().map(|row| field(row).map(|count| count as i64)).collect::<Int64Array>())
}

/// Every column may hold nulls, so that the schema does not depend on the rows.
fn build_nullable_batch(columns: Vec<(&str, ArrayRef)>) -> Result<RecordBatch, ArrowError> {
    let nullable = columns.into_iter().map(|(name, column)| (name, column, true));
    RecordBatch::try_from_iter_with_nullable(nullable)
}

fn build_verdict_batch(
    options: &NativeChecker,
    rows: &[Verdict],
    row_numbers: &[usize],
) -> Result<RecordBatch, ArrowError> {
    let mut columns = Vec::new();
    if options.per_turn {
        columns.push(("row", build_integer_column(row_numbers, |number| Some(*number))));
        columns.push(("turn", build_integer_column(rows, |verdict| verdict.turn)));
    }
    columns.extend([
        ("status", build_string_column(rows, |verdict| Some(verdict.status.name()))),
        (
            "code",
            build_string_column(rows, |verdict| {
                verdict.errors.first().map(|error| error.code.name())
            }),
        ),
        ("score", Arc::new(Float64Array::from_iter_values(rows.iter().map(Verdict::score)))),
        ("errors", build_diagnostic_column(rows, |verdict| &verdict.errors)?),
        ("warnings", build_diagnostic_column(rows, |verdict| &verdict.warnings)?),
    ]);
    for (key, get_name) in Verdict::NAME_FIELDS {
        #[expect(clippy::redundant_closure, reason = "the closure shortens the result's lifetime")]
        columns.push((key, build_string_column(rows, |verdict| get_name(verdict))));
    }
    for (key, get_count) in Verdict::COUNT_FIELDS {
        columns.push((key, build_integer_column(rows, |verdict| Some(get_count(verdict)))));
    }
    if options.checker.stream.is_some() {
        for (key, get_count) in Streamed::COUNT_FIELDS {
            let column = build_integer_column(rows, |verdict| get_count(verdict.stream.as_ref()?));
            columns.push((key, column));
        }
    }
    if options.checker.adds_facts {
        columns.push(("facts", build_facts_column(rows)?));
    }
    if options.checker.adds_feedback {
        columns
            .push(("feedback", build_string_column(rows, |verdict| verdict.feedback.as_deref())));
    }
    build_nullable_batch(columns)
}

/// Returns a list of `items` for each of `lengths`.
fn build_list_column(
    items: ArrayRef,
    lengths: impl Iterator<Item = usize>,
) -> Result<ArrayRef, ArrowError> {
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), items, None)?))
}

fn build_struct_column(fields: Vec<(&str, ArrayRef)>) -> Result<ArrayRef, ArrowError> {
    Ok(Arc::new(StructArray::from(build_nullable_batch(fields)?)))
}

fn build_facts_column(rows: &[Verdict]) -> Result<ArrayRef, ArrowError> {
    let no_facts = Facts::default();
    let facts: Vec<_> = rows.iter().map(|row| row.facts.as_deref().unwrap_or(&no_facts)).collect();
    let build_name_column = |get_names: fn(&Facts) -> &[String]| {
        let names = StringArray::from_iter_values(
            facts.iter().flat_map(|it| get_names(it)).collect::<Vec<_>>(),
        );
        build_list_column(Arc::new(names), facts.iter().map(|it| get_names(it).len()))
    };
    let counts: Vec<_> = facts.iter().flat_map(|it| &it.components).collect();
    let components = build_struct_column(vec![
        ("type", build_string_column(&counts, |(type_name, _)| Some(type_name))),
        ("count", build_integer_column(&counts, |(_, count)| Some(*count))),
    ])?;
    let fingerprints: StringArray =
        facts.iter().map(|it| it.fingerprint.map(|hash| hash.to_string())).collect();
    build_struct_column(vec![
        ("components", build_list_column(components, facts.iter().map(|it| it.components.len()))?),
        ("bindings", build_name_column(|facts| &facts.bindings)?),
        ("actions", build_name_column(|facts| &facts.actions)?),
        ("functions", build_name_column(|facts| &facts.functions)?),
        ("fingerprint", Arc::new(fingerprints)),
    ])
}

fn build_diagnostic_column(
    rows: &[Verdict],
    get_diagnostics: fn(&Verdict) -> &[Diagnostic],
) -> Result<ArrayRef, ArrowError> {
    let diagnostics: Vec<_> = rows.iter().flat_map(get_diagnostics).collect();
    let items = build_struct_column(vec![
        ("code", build_string_column(&diagnostics, |diagnostic| Some(diagnostic.code.name()))),
        (
            "category",
            build_string_column(&diagnostics, |diagnostic| Some(diagnostic.code.category().name())),
        ),
        ("stage", build_string_column(&diagnostics, |diagnostic| Some(diagnostic.stage.name()))),
        ("message", build_string_column(&diagnostics, |diagnostic| Some(&diagnostic.message))),
        ("help", build_string_column(&diagnostics, |diagnostic| diagnostic.help.as_deref())),
        ("turn", build_integer_column(&diagnostics, |diagnostic| diagnostic.turn)),
        ("chunk", build_integer_column(&diagnostics, |diagnostic| diagnostic.chunk)),
        ("line", build_integer_column(&diagnostics, |diagnostic| diagnostic.line)),
        ("column", build_integer_column(&diagnostics, |diagnostic| diagnostic.column)),
        ("path", build_string_column(&diagnostics, |diagnostic| diagnostic.path.as_deref())),
        ("surface", build_string_column(&diagnostics, |diagnostic| diagnostic.surface.as_deref())),
        (
            "component",
            build_string_column(&diagnostics, |diagnostic| diagnostic.component.as_deref()),
        ),
        ("subject", build_string_column(&diagnostics, |diagnostic| diagnostic.subject.as_deref())),
    ])?;
    build_list_column(items, rows.iter().map(|row| get_diagnostics(row).len()))
}
