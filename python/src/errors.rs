//! Converts the library's errors to the exceptions of `a2ui_batch._errors`.

use a2ui_batch::{CatalogError, Diagnostic, Error, Format, Interface, PathError};
use arrow_schema::ArrowError;
use pyo3::call::PyCallArgs;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::fmt::Display;
use std::str::FromStr;

const MODULE: &str = "a2ui_batch._errors";

/// Returns an exception of the class `class_name`, without diagnostics.
pub fn create_error(py: Python<'_>, class_name: &str, message: impl Display) -> PyErr {
    call_constructor(py, "create_error", (class_name, message.to_string()))
}

/// Calls `name` in `a2ui_batch._errors`, and returns the exception that it returns or raises.
fn call_constructor<'py>(py: Python<'py>, name: &str, arguments: impl PyCallArgs<'py>) -> PyErr {
    let exception = py.import(MODULE).and_then(|module| module.call_method1(name, arguments));
    exception.map_or_else(|error| error, PyErr::from_value)
}

pub fn is_instance_of(py: Python<'_>, error: &PyErr, class_name: &str) -> bool {
    let class = py.import(MODULE).and_then(|module| module.getattr(class_name));
    class.is_ok_and(|class| error.is_instance(py, &class))
}

pub fn convert_catalog_error(py: Python<'_>, error: CatalogError) -> PyErr {
    create_error(py, "A2uiCatalogError", error)
}

pub fn convert_arrow_error(error: ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn convert_path_error(py: Python<'_>, path: &str, error: PathError) -> PyErr {
    create_error(py, "A2uiDataError", format!("the path {path:?} cannot be used: {error}"))
}

/// The operation that failed. Together with the error, it selects the exception class.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// `Parser.compile`, which translates one block.
    Compile,
    Validate,
    /// Compiling and validating a block of a compact format.
    ValidateCompact,
}

impl Operation {
    /// Returns the operation of validating a block of `format`.
    pub fn from_format(format: Option<Format>) -> Operation {
        match format {
            None | Some(Format::Json) => Operation::Validate,
            Some(_) => Operation::ValidateCompact,
        }
    }
}

/// Returns the exception for a rejected response, message or tree.
pub fn convert_error(py: Python<'_>, error: &Error) -> PyErr {
    convert_operation_error(py, error, Operation::Validate)
}

pub fn convert_operation_error(py: Python<'_>, error: &Error, operation: Operation) -> PyErr {
    let error = error.for_interface(Interface::Python);
    convert_error_with_message(py, &error, error.to_string(), operation)
}

pub fn convert_error_with_message(
    py: Python<'_>,
    error: &Error,
    message: String,
    operation: Operation,
) -> PyErr {
    let diagnostics = serialize_diagnostics(error.diagnostics());
    let operation_name = match operation {
        Operation::Compile => "compile",
        Operation::Validate => "validate",
        Operation::ValidateCompact => "validate_compact",
    };
    call_constructor(
        py,
        "create_exception",
        (message, error.category().name(), diagnostics, operation_name),
    )
}

/// Returns each diagnostic as JSON, the only form in which diagnostics are passed to Python.
pub fn serialize_diagnostics(diagnostics: &[Diagnostic]) -> Vec<String> {
    let serialize = |diagnostic: &Diagnostic| {
        let mut json = String::new();
        diagnostic.write_json(&mut json);
        json
    };
    diagnostics.iter().map(serialize).collect()
}

/// Returns a `TypeError` that names `expected` and the type of `found`.
pub fn create_type_error(expected: &str, found: &Bound<'_, PyAny>) -> PyErr {
    match found.get_type().name() {
        Ok(name) => PyTypeError::new_err(format!("expected {expected}, not {name}")),
        Err(error) => error,
    }
}

/// Parses a format, protocol, mode, code or field path. The library's error becomes a `ValueError`.
pub fn parse_argument<T: FromStr<Err: Display>>(text: &str) -> PyResult<T> {
    text.parse().map_err(|error: T::Err| PyValueError::new_err(error.to_string()))
}
