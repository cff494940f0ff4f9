//! Copies Python objects into an arena, as JSON values.

use crate::errors;
use a2ui_batch::{Arena, Input, ItemError, Member, Value};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use std::borrow::Cow;

/// The depth limit of the library's JSON parser. It also ends the recursion on a cyclic value.
const MAX_DEPTH: usize = 128;

/// What happens to an object that JSON cannot represent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tolerance {
    /// It raises an exception.
    Strict,
    /// It becomes what it would be in a row of a file: NaN is null, a lone surrogate is replaced,
    /// and a key or a date is text.
    Lenient,
}

/// Why an object was not converted.
pub enum BuildError {
    Exception(PyErr),
    Limit(ItemError),
}

impl From<PyErr> for BuildError {
    fn from(error: PyErr) -> Self {
        BuildError::Exception(error)
    }
}

impl BuildError {
    pub fn into_exception(self, py: Python<'_>) -> PyErr {
        match self {
            BuildError::Exception(error) => error,
            BuildError::Limit(ItemError::TooDeep) => errors::create_error(
                py,
                "A2uiRecursionError",
                format!("the value contains itself, or nests over {MAX_DEPTH} levels deep"),
            ),
            BuildError::Limit(_) => PyValueError::new_err("the value is too large"),
        }
    }
}

pub type BuildResult<T> = Result<T, BuildError>;

pub struct ValueBuilder<'a> {
    arena: &'a Arena,
    tolerance: Tolerance,
    /// Bounds the work on an object that refers to the same children many times.
    max_bytes: usize,
    /// The size of the values that have been built.
    pub byte_count: usize,
    pub has_invalid_unicode: bool,
}

impl<'a> ValueBuilder<'a> {
    pub fn new(arena: &'a Arena, tolerance: Tolerance, max_bytes: usize) -> Self {
        ValueBuilder { arena, tolerance, max_bytes, byte_count: 0, has_invalid_unicode: false }
    }

    /// Converts `object`, which is inside `depth` containers.
    pub fn build_value(
        &mut self,
        object: &Bound<'_, PyAny>,
        depth: usize,
    ) -> BuildResult<Value<'a>> {
        if depth > MAX_DEPTH {
            return Err(BuildError::Limit(ItemError::TooDeep));
        }
        if let Ok(text) = object.cast::<PyString>() {
            let text = self.read_text(text)?;
            self.charge_bytes(Input::BYTES_PER_VALUE + text.len())?;
            return Ok(Value::Str(self.arena.alloc_str(&text)));
        }
        if let Ok(dict) = object.cast::<PyDict>() {
            return self
                .build_object(dict, |builder, _, value| builder.build_value(value, depth + 1));
        }
        if let Ok(list) = object.cast::<PyList>() {
            return self.build_list(list, |builder, item| builder.build_value(item, depth + 1));
        }
        match self.convert_scalar(object)? {
            Some(scalar) => {
                self.charge_bytes(Input::BYTES_PER_VALUE)?;
                Ok(scalar)
            }
            None => self.build_value(&self.convert_to_builtin(object)?, depth + 1),
        }
    }

    /// Converts `dict`, and calls `build_member` with each key and value.
    pub fn build_object<'py>(
        &mut self,
        dict: &Bound<'py, PyDict>,
        mut build_member: impl FnMut(&mut Self, &str, &Bound<'py, PyAny>) -> BuildResult<Value<'a>>,
    ) -> BuildResult<Value<'a>> {
        self.charge_bytes(Input::BYTES_PER_VALUE)?;
        let empty_member = Member { key: "", value: Value::Null };
        let members = self.arena.alloc_slice_fill_copy(dict.len(), empty_member);
        for (member, (key, value)) in members.iter_mut().zip(dict) {
            member.key = self.build_key(&key)?;
            member.value = build_member(self, member.key, &value)?;
        }
        Ok(Value::Object(members))
    }

    /// Converts `list`, and calls `build_item` with each item.
    pub fn build_list<'py>(
        &mut self,
        list: &Bound<'py, PyList>,
        mut build_item: impl FnMut(&mut Self, &Bound<'py, PyAny>) -> BuildResult<Value<'a>>,
    ) -> BuildResult<Value<'a>> {
        self.charge_bytes(Input::BYTES_PER_VALUE)?;
        let values = self.arena.alloc_slice_fill_copy(list.len(), Value::Null);
        for (value, item) in values.iter_mut().zip(list) {
            *value = build_item(self, &item)?;
        }
        Ok(Value::List(values))
    }

    fn charge_bytes(&mut self, byte_count: usize) -> BuildResult<()> {
        self.byte_count += byte_count;
        if self.byte_count > self.max_bytes {
            return Err(BuildError::Limit(ItemError::TooLarge));
        }
        Ok(())
    }

    fn read_text<'t>(&mut self, text: &'t Bound<'_, PyString>) -> PyResult<Cow<'t, str>> {
        match text.to_str() {
            Ok(text) => Ok(Cow::Borrowed(text)),
            Err(error) if self.tolerance == Tolerance::Strict => Err(error),
            Err(_) => {
                self.has_invalid_unicode = true;
                Ok(text.to_string_lossy())
            }
        }
    }

    fn build_key(&mut self, key: &Bound<'_, PyAny>) -> BuildResult<&'a str> {
        match key.cast::<PyString>() {
            Ok(key) => {
                let key = self.read_text(key)?;
                self.charge_bytes(key.len())?;
                Ok(self.arena.alloc_str(&key))
            }
            Err(_) if self.tolerance == Tolerance::Lenient => self.build_key(key.str()?.as_any()),
            Err(_) => Err(PyTypeError::new_err(format!("the key {key} is not a str")).into()),
        }
    }

    /// Returns `None` unless `object` is `None`, a boolean or a number.
    fn convert_scalar(&self, object: &Bound<'_, PyAny>) -> PyResult<Option<Value<'static>>> {
        if object.is_none() {
            return Ok(Some(Value::Null));
        }
        if let Ok(flag) = object.cast::<PyBool>() {
            return Ok(Some(Value::Bool(flag.is_true())));
        }
        if object.is_instance_of::<PyInt>() {
            let integer = object.extract().map(Value::Int);
            return integer.or_else(|_| object.extract().map(Value::Float)).map(Some);
        }
        let Ok(number) = object.cast::<PyFloat>() else { return Ok(None) };
        if self.tolerance == Tolerance::Strict && !number.value().is_finite() {
            return Err(PyValueError::new_err(format!("{number} is not a JSON number")));
        }
        Ok(Some(convert_float(number.value())))
    }

    /// Returns a list, a dict or a scalar with the content of `object`, which is none of these.
    pub fn convert_to_builtin<'py>(
        &self,
        object: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        static CONVERT_OBJECT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        if let Ok(tuple) = object.cast::<PyTuple>() {
            return Ok(tuple.to_list().into_any());
        }
        // The class is asked, since the attributes of a pandas row are its values.
        if object.get_type().hasattr(intern!(py, "model_dump"))? {
            return dump_model(&object.getattr(intern!(py, "model_dump"))?);
        }
        if self.tolerance == Tolerance::Lenient {
            let convert = CONVERT_OBJECT.import(py, "a2ui_batch._objects", "convert_to_builtin")?;
            return convert.call1((object,));
        }
        if object.cast::<PyMapping>().is_ok() {
            return py.get_type::<PyDict>().call1((object,));
        }
        Err(errors::create_type_error("a JSON value", object))
    }
}

/// Returns `number` as a row of a file has it: NaN is null, and an infinity is the nearest finite
/// number.
pub fn convert_float(number: f64) -> Value<'static> {
    if number.is_nan() { Value::Null } else { Value::Float(number.clamp(f64::MIN, f64::MAX)) }
}

/// Returns the wire form of a pydantic model, given its `model_dump` method. `None` is omitted,
/// except as the `value` that deletes data.
fn dump_model<'py>(model_dump: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let dump_with_option = |option| {
        let options = PyDict::new(model_dump.py());
        options.set_item("mode", "json")?;
        options.set_item("by_alias", true)?;
        options.set_item(option, true)?;
        model_dump.call((), Some(&options))
    };
    let message = dump_with_option("exclude_none")?;
    if let Ok(body) = message.get_item("updateDataModel")
        && !body.contains("value")?
        && dump_with_option("exclude_unset")?.get_item("updateDataModel")?.contains("value")?
    {
        body.set_item("value", model_dump.py().None())?;
    }
    Ok(message)
}
