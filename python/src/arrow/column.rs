//! Converts the cells of an Arrow column to JSON values, which borrow its strings.
//!
//! Strings are read as bytes and then validated, since some producers export invalid UTF-8.

use crate::value_builder::convert_float;
use a2ui_batch::{Arena, Input, Member, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayRef, BinaryArray, BinaryViewArray, LargeBinaryArray, downcast_integer_array,
};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::{DataType, Field};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use std::ops::Range;

/// The extension type of a string column whose cells are JSON.
const JSON_EXTENSION: &str = "arrow.json";

/// One chunk of a column.
pub struct Column {
    nulls: Option<NullBuffer>,
    data: ColumnData,
}

enum ColumnData {
    Null,
    /// Booleans and numbers.
    Scalars(Vec<Value<'static>>),
    Bytes(BinaryArray),
    LargeBytes(LargeBinaryArray),
    Views(BinaryViewArray),
    /// Strings that hold JSON.
    Json(Box<Column>),
    /// A dictionary's keys and values.
    Dictionary(Vec<usize>, Box<Column>),
    /// The offsets of lists, and their items.
    Lists(Vec<usize>, Box<Column>),
    /// The offsets of maps, their keys and their values.
    Maps(Vec<usize>, Box<[Column; 2]>),
    /// A struct has every field that any cell of its column has, so a null field is absent.
    Structs(Vec<(String, Column)>),
    /// The columns of a table. Unlike a struct, a row keeps its nulls.
    Rows(Vec<(String, Column)>),
}

/// Converts cells into one arena.
pub struct CellReader<'a> {
    pub arena: &'a Arena,
    pub has_invalid_unicode: bool,
}

impl Column {
    /// Raises `TypeError` if `array`, which has the type of `field`, has no JSON form.
    pub fn from_array(field: &Field, array: &ArrayRef) -> PyResult<Column> {
        let column = Column { nulls: array.nulls().cloned(), data: convert_array(array)? };
        if field.extension_type_name() == Some(JSON_EXTENSION) {
            return Ok(Column { nulls: None, data: ColumnData::Json(column.into()) });
        }
        Ok(column)
    }

    /// Returns the column whose cells are the rows of `columns`.
    pub fn from_table(columns: Vec<(String, Column)>) -> Column {
        Column { nulls: None, data: ColumnData::Rows(columns) }
    }

    /// Makes the cells null that `nulls` marks.
    pub fn add_nulls(&mut self, nulls: Option<&NullBuffer>) {
        self.nulls = NullBuffer::union(self.nulls.as_ref(), nulls);
    }

    fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Returns the approximate size of the cell at `row`.
    pub fn measure_cell(&self, row: usize) -> usize {
        if self.is_null(row) {
            return 0;
        }
        let measure_items = |offsets: &[usize], items: &Column| -> usize {
            get_item_range(offsets, row).map(|index| items.measure_cell(index)).sum()
        };
        let content_bytes = match &self.data {
            ColumnData::Null | ColumnData::Scalars(_) => 0,
            ColumnData::Bytes(array) => array.value(row).len(),
            ColumnData::LargeBytes(array) => array.value(row).len(),
            ColumnData::Views(array) => array.value(row).len(),
            ColumnData::Json(strings) => strings.measure_cell(row),
            ColumnData::Dictionary(keys, values) => values.measure_cell(keys[row]),
            ColumnData::Lists(offsets, items) => measure_items(offsets, items),
            ColumnData::Maps(offsets, entries) => measure_items(offsets, &entries[1]),
            ColumnData::Structs(fields) | ColumnData::Rows(fields) => {
                fields.iter().map(|(_, column)| column.measure_cell(row)).sum()
            }
        };
        Input::BYTES_PER_VALUE + content_bytes
    }
}

fn get_item_range(offsets: &[usize], row: usize) -> Range<usize> {
    offsets[row]..offsets[row + 1]
}

impl<'a> CellReader<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        CellReader { arena, has_invalid_unicode: false }
    }

    pub fn read_cell(&mut self, column: &'a Column, row: usize) -> Value<'a> {
        if column.is_null(row) {
            return Value::Null;
        }
        let arena = self.arena;
        match &column.data {
            ColumnData::Null => Value::Null,
            ColumnData::Scalars(values) => values[row],
            ColumnData::Bytes(array) => self.read_text(array.value(row)),
            ColumnData::LargeBytes(array) => self.read_text(array.value(row)),
            ColumnData::Views(array) => self.read_text(array.value(row)),
            ColumnData::Json(strings) => {
                let cell = self.read_cell(strings, row);
                cell.as_str().and_then(|json| Value::parse(arena, json).ok()).unwrap_or(cell)
            }
            ColumnData::Dictionary(keys, values) => self.read_cell(values, keys[row]),
            ColumnData::Lists(offsets, items) => {
                let values = get_item_range(offsets, row).map(|index| self.read_cell(items, index));
                Value::List(arena.alloc_slice_fill_iter(values))
            }
            ColumnData::Maps(offsets, entries) => {
                let [keys, values] = &**entries;
                let members = get_item_range(offsets, row).map(|index| {
                    let key = self.read_cell(keys, index);
                    let key = key.as_str().unwrap_or_else(|| arena.alloc_str(&key.to_string()));
                    Member { key, value: self.read_cell(values, index) }
                });
                Value::Object(arena.alloc_slice_fill_iter(members))
            }
            ColumnData::Structs(fields) => {
                let members = self.read_fields(fields, row);
                let mut present_count = 0;
                for index in 0..members.len() {
                    if !matches!(members[index].value, Value::Null) {
                        members[present_count] = members[index];
                        present_count += 1;
                    }
                }
                Value::Object(&members[..present_count])
            }
            ColumnData::Rows(columns) => Value::Object(self.read_fields(columns, row)),
        }
    }

    pub fn read_fields(
        &mut self,
        fields: &'a [(String, Column)],
        row: usize,
    ) -> &'a mut [Member<'a>] {
        let arena = self.arena;
        let members =
            fields.iter().map(|(key, column)| Member { key, value: self.read_cell(column, row) });
        arena.alloc_slice_fill_iter(members)
    }

    fn read_text(&mut self, bytes: &'a [u8]) -> Value<'a> {
        if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
            return Value::Str(text);
        }
        self.has_invalid_unicode = true;
        Value::Str(self.arena.alloc_str(&String::from_utf8_lossy(bytes)))
    }
}

fn convert_array(array: &ArrayRef) -> PyResult<ColumnData> {
    let convert_child = |field: &Field, array| Column::from_array(field, array).map(Box::new);
    Ok(match array.data_type() {
        DataType::Null => ColumnData::Null,
        DataType::Utf8 => ColumnData::Bytes(array.as_string::<i32>().clone().into()),
        DataType::LargeUtf8 => ColumnData::LargeBytes(array.as_string::<i64>().clone().into()),
        DataType::Utf8View => ColumnData::Views(array.as_string_view().clone().to_binary_view()),
        DataType::Binary => ColumnData::Bytes(array.as_binary().clone()),
        DataType::LargeBinary => ColumnData::LargeBytes(array.as_binary().clone()),
        DataType::BinaryView => ColumnData::Views(array.as_binary_view().clone()),
        DataType::Dictionary(_, value_type) => {
            let dictionary = array.as_any_dictionary();
            let field = Field::new("", (**value_type).clone(), true);
            let values = convert_child(&field, dictionary.values())?;
            if dictionary.values().is_empty() {
                ColumnData::Null
            } else {
                ColumnData::Dictionary(dictionary.normalized_keys(), values)
            }
        }
        DataType::List(field) => {
            let lists = array.as_list::<i32>();
            let items = convert_child(field, lists.values())?;
            ColumnData::Lists(convert_offsets(lists.offsets()), items)
        }
        DataType::LargeList(field) => {
            let lists = array.as_list::<i64>();
            let items = convert_child(field, lists.values())?;
            ColumnData::Lists(convert_offsets(lists.offsets()), items)
        }
        DataType::FixedSizeList(field, length) => {
            let offsets = (0..=array.len()).map(|row| row * *length as usize);
            let items = convert_child(field, array.as_fixed_size_list().values())?;
            ColumnData::Lists(offsets.collect(), items)
        }
        DataType::Map(..) => {
            let maps = array.as_map();
            let fields = maps.entries().fields();
            let keys = Column::from_array(&fields[0], maps.keys())?;
            let values = Column::from_array(&fields[1], maps.values())?;
            ColumnData::Maps(convert_offsets(maps.offsets()), Box::new([keys, values]))
        }
        DataType::Struct(fields) => {
            let children = fields.iter().zip(array.as_struct().columns());
            let columns = children.map(|(field, child)| {
                Column::from_array(field, child).map(|column| (field.name().clone(), column))
            });
            ColumnData::Structs(columns.collect::<PyResult<_>>()?)
        }
        _ => ColumnData::Scalars(convert_scalars(array)?),
    })
}

fn convert_offsets(offsets: &[impl ArrowNativeType]) -> Vec<usize> {
    offsets.iter().map(|offset| offset.as_usize()).collect()
}

fn convert_scalars(array: &ArrayRef) -> PyResult<Vec<Value<'static>>> {
    let array = array.as_ref();
    Ok(downcast_integer_array!(
        array => convert_integers(array.values()),
        DataType::Boolean => array.as_boolean().values().iter().map(Value::Bool).collect(),
        DataType::Float32 => {
            let numbers = array.as_primitive::<Float32Type>().values().iter();
            numbers.map(|number| convert_float(f64::from(*number))).collect()
        }
        DataType::Float64 => {
            let numbers = array.as_primitive::<Float64Type>().values().iter();
            numbers.copied().map(convert_float).collect()
        }
        DataType::Decimal128(_, scale) => {
            let divisor = 10f64.powi(i32::from(*scale));
            let numbers = array.as_primitive::<Decimal128Type>().values().iter();
            numbers.map(|number| convert_float(*number as f64 / divisor)).collect()
        }
        // A date, a time or a duration is its number of units.
        other if other.is_temporal() && other.primitive_width() == Some(4) => {
            convert_integers(&array.to_data().buffer::<i32>(0)[..array.len()])
        }
        other if other.is_temporal() && other.primitive_width() == Some(8) => {
            convert_integers(&array.to_data().buffer::<i64>(0)[..array.len()])
        }
        other => return Err(PyTypeError::new_err(format!("cannot read the Arrow type {other}"))),
    ))
}

fn convert_integers<T: Copy + Into<i128>>(integers: &[T]) -> Vec<Value<'static>> {
    let convert = |integer: i128| match i64::try_from(integer) {
        Ok(integer) => Value::Int(integer),
        Err(_) => Value::Float(integer as f64),
    };
    integers.iter().map(|integer| convert((*integer).into())).collect()
}
