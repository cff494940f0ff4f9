//! Selects the items in an Arrow column or table, and splits them into jobs.

use super::capsule;
use super::column::{CellReader, Column};
use crate::job::{ITEM_OVERHEAD_BYTES, Job, TARGET_JOB_BYTES, reject_invalid_response};
use crate::run::Items;
use a2ui_batch::{Arena, Input, ItemError, Member, Value};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StructArray, new_empty_array};
use arrow_schema::{DataType, Field};
use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// The columns of one chunk that a call reads.
struct Selection {
    items: Column,
    /// The columns beside `items` that an option names.
    side_columns: Vec<(String, Column)>,
}

impl Selection {
    /// Selects from `array`, a chunk of `items` that has the type of `field`.
    fn new(items: &Items<'_>, input: &Input, field: &Field, array: &ArrayRef) -> PyResult<Self> {
        let without_side_columns = |items| Selection { items, side_columns: Vec::new() };
        match (array.as_struct_opt(), items.column.as_deref()) {
            (Some(table), Some(name)) => Selection::from_named_column(input, table, name),
            (None, Some(name)) => {
                Err(PyTypeError::new_err(format!("column={name:?} needs a table, not a column")))
            }
            (Some(table), None) if items.is_table => match &table.column_names()[..] {
                [name] if input.field.is_none() => Selection::from_named_column(input, table, name),
                _ => convert_rows(input, table).map(without_side_columns),
            },
            _ => convert_items(field, array).map(without_side_columns),
        }
    }

    fn from_named_column(input: &Input, table: &StructArray, name: &str) -> PyResult<Self> {
        let Some((index, field)) = table.fields().find(name) else {
            let names = table.column_names().join(", ");
            let message = format!("no column is named {name:?}; there are: {names}");
            return Err(PyKeyError::new_err(message));
        };
        let mut items = convert_items(field, table.column(index))?;
        items.add_nulls(table.nulls());
        let is_side_column = |other: &str| other != name && input.names_field(other);
        Ok(Selection { items, side_columns: convert_columns(table, is_side_column)? })
    }

    /// Returns the end index of the job that starts at `rows.start`.
    fn find_job_end(&self, mut rows: Range<usize>) -> usize {
        let mut byte_count = 0;
        while byte_count < TARGET_JOB_BYTES
            && let Some(row) = rows.next()
        {
            byte_count += ITEM_OVERHEAD_BYTES + self.items.measure_cell(row);
        }
        rows.start
    }
}

/// Converts a column whose cells are items. Raises `TypeError` if they are numbers or booleans.
fn convert_items(field: &Field, array: &ArrayRef) -> PyResult<Column> {
    let data_type = array.data_type();
    // pandas types an all-null column as float, the type of NaN.
    let is_missing = *data_type == DataType::Float64 && array.null_count() == array.len();
    if (data_type.is_primitive() || *data_type == DataType::Boolean) && !is_missing {
        let message = format!("expected a column of strings, lists or structs, not {data_type}");
        return Err(PyTypeError::new_err(message));
    }
    Column::from_array(field, array)
}

/// Converts a table whose rows are items. Raises `TypeError` if no column can hold the output.
fn convert_rows(input: &Input, table: &StructArray) -> PyResult<Column> {
    let names = table.column_names();
    // A row that is an event or a tool call has no output field, but has fields that are read.
    let is_known = |name: &&str| input.is_output_field(name) || input.reads_field(name);
    if !names.iter().any(is_known) {
        return Err(PyTypeError::new_err(format!("choose a column: {}", names.join(", "))));
    }
    let has_output = names.iter().any(|name| input.is_output_field(name));
    let columns = convert_columns(table, |name| !has_output || input.reads_field(name))?;
    Ok(Column::from_table(columns))
}

fn convert_columns(
    table: &StructArray,
    is_selected: impl Fn(&str) -> bool,
) -> PyResult<Vec<(String, Column)>> {
    let columns = table.fields().iter().zip(table.columns());
    let selected = columns.filter(|(field, _)| is_selected(field.name()));
    selected
        .map(|(field, array)| Ok((field.name().clone(), Column::from_array(field, array)?)))
        .collect()
}

/// Consecutive rows of one chunk.
pub struct RowRange {
    selection: Arc<Selection>,
    rows: Range<usize>,
}

impl Job for RowRange {
    fn item_count(&self) -> usize {
        self.rows.len()
    }

    fn read_item<'a>(&'a self, arena: &'a Arena, index: usize) -> Result<Value<'a>, ItemError> {
        let mut reader = CellReader::new(arena);
        let item = reader.read_cell(&self.selection.items, self.rows.start + index);
        if reader.has_invalid_unicode { reject_invalid_response(item) } else { Ok(item) }
    }

    fn read_columns<'a>(&'a self, arena: &'a Arena, index: usize) -> &'a [Member<'a>] {
        CellReader::new(arena).read_fields(&self.selection.side_columns, self.rows.start + index)
    }
}

/// Returns the jobs that cover `items`, whose data exports Arrow. Chunks are imported lazily.
pub fn split_into_jobs(
    items: &Items<'_>,
    input: &Input,
) -> PyResult<impl Iterator<Item = PyResult<RowRange>>> {
    let (field, mut chunks) = capsule::import_chunks(&items.data)?;
    // Selecting from an empty array rejects a wrong type or name even if there are no chunks.
    let empty_chunk = new_empty_array(field.data_type());
    let mut selection = Arc::new(Selection::new(items, input, &field, &empty_chunk)?);
    let mut rows = 0..0;
    let mut next_job = move || {
        while rows.is_empty() {
            let Some(chunk) = chunks.next().transpose()? else { return Ok(None) };
            selection = Selection::new(items, input, &field, &chunk)?.into();
            rows = 0..chunk.len();
        }
        let job_rows = rows.start..selection.find_job_end(rows.clone());
        rows.start = job_rows.end;
        Ok(Some(RowRange { selection: selection.clone(), rows: job_rows }))
    };
    Ok(std::iter::from_fn(move || next_job().transpose()))
}
