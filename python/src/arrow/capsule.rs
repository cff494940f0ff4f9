//! Imports arrays from the capsules that other libraries export. This is the crate's only `unsafe`.
//!
//! The invariant is the PyCapsule interface's own: a capsule with one of these names points to
//! that C struct, well formed, and its consumer may move the struct out and leave it released.

#![expect(unsafe_code)]

use crate::errors::{self, convert_arrow_error};
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{ArrayReader, ArrayRef, make_array};
use arrow_schema::Field;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const STREAM_METHOD: &str = "__arrow_c_stream__";
const ARRAY_METHOD: &str = "__arrow_c_array__";

/// The chunks of a column or a table.
pub type Chunks = Box<dyn Iterator<Item = PyResult<ArrayRef>>>;

/// Whether `data` implements the Arrow PyCapsule interface.
pub fn is_arrow_exporter(data: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(data.hasattr(STREAM_METHOD)? || data.hasattr(ARRAY_METHOD)?)
}

/// Returns the field, which has the data type, and the chunks of `data`.
pub fn import_chunks(data: &Bound<'_, PyAny>) -> PyResult<(Field, Chunks)> {
    if let Some(export) = data.getattr_opt(STREAM_METHOD)? {
        let capsule = export.call0()?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: the name was checked, and `capsule` lives until the struct has been moved out.
        let reader = unsafe { ArrayStreamReader::from_raw(stream.cast().as_ptr()) };
        let reader = reader.map_err(convert_arrow_error)?;
        let field = Field::clone(reader.field());
        return Ok((field, Box::new(reader.map(|chunk| chunk.map_err(convert_arrow_error)))));
    }
    let export = data.getattr_opt(ARRAY_METHOD)?;
    let export =
        export.ok_or_else(|| errors::create_type_error("an Arrow column or table", data))?;
    let capsules: (Bound<PyCapsule>, Bound<PyCapsule>) = export.call0()?.extract()?;
    let schema = capsules.0.pointer_checked(Some(c"arrow_schema"))?;
    let array = capsules.1.pointer_checked(Some(c"arrow_array"))?;
    // SAFETY: both names were checked, and `capsules` lives until the structs have been moved out.
    let (schema, array) = unsafe {
        (
            FFI_ArrowSchema::from_raw(schema.cast().as_ptr()),
            FFI_ArrowArray::from_raw(array.cast().as_ptr()),
        )
    };
    if array.is_released() || schema.release().is_none() {
        return Err(PyValueError::new_err("the Arrow capsules have been used before"));
    }
    // SAFETY: neither struct is released, and one call exported both, so they agree.
    let array = make_array(unsafe { from_ffi(array, &schema) }.map_err(convert_arrow_error)?);
    let field = Field::try_from(&schema).map_err(convert_arrow_error)?;
    Ok((field, Box::new(std::iter::once(Ok(array)))))
}
