//! Converts JSON values to and from Python objects.

use crate::value_builder::{Tolerance, ValueBuilder};
use a2ui_batch::{Arena, Document, Input, Member, Value};
use foldhash::fast::FixedState;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use std::hash::BuildHasher;
use std::sync::Mutex;

/// A direct-mapped cache. Keys, types and ids repeat, and Python needs no allocation or hashing for
/// a reused string.
type StringCache = [Option<(Box<str>, Py<PyString>)>; 2048];
static STRING_CACHE: Mutex<StringCache> = Mutex::new([const { None }; 2048]);
const MAX_CACHED_STRING_BYTES: usize = 64;

/// Returns `value` as new lists and dicts.
pub fn to_python<'py>(py: Python<'py>, value: &Value<'_>) -> PyResult<Bound<'py, PyAny>> {
    // If the cache is locked, the conversion runs without it, and so never blocks.
    PyObjectBuilder { py, cache: STRING_CACHE.try_lock().ok().as_deref_mut() }.build_object(value)
}

/// Like `to_python`, but an absent `value` becomes `None`.
pub fn optional_to_python<'py>(
    py: Python<'py>,
    value: Option<Document>,
) -> PyResult<Bound<'py, PyAny>> {
    to_python(py, value.as_ref().map_or(&Value::Null, Document::value))
}

pub fn documents_to_python<'py>(
    py: Python<'py>,
    documents: &[Document],
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    documents.iter().map(|document| to_python(py, document.value())).collect()
}

struct PyObjectBuilder<'s, 'py> {
    py: Python<'py>,
    cache: Option<&'s mut StringCache>,
}

impl<'py> PyObjectBuilder<'_, 'py> {
    fn build_object(&mut self, value: &Value<'_>) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        match *value {
            Value::Null => Ok(py.None().into_bound(py)),
            Value::Bool(value) => value.into_bound_py_any(py),
            Value::Int(value) => value.into_bound_py_any(py),
            Value::Float(value) => value.into_bound_py_any(py),
            Value::Str(text) => Ok(self.intern_string(text).into_any()),
            Value::List(items) => {
                let list = PyList::empty(py);
                for item in items {
                    list.append(self.build_object(item)?)?;
                }
                Ok(list.into_any())
            }
            Value::Object(members) => {
                let dict = PyDict::new(py);
                for Member { key, value } in members {
                    dict.set_item(self.intern_string(key), self.build_object(value)?)?;
                }
                Ok(dict.into_any())
            }
        }
    }

    fn intern_string(&mut self, text: &str) -> Bound<'py, PyString> {
        if text.len() > MAX_CACHED_STRING_BYTES {
            return PyString::new(self.py, text);
        }
        let Some(cache) = self.cache.as_mut() else {
            return PyString::new(self.py, text);
        };
        let index = FixedState::default().hash_one(text) as usize % cache.len();
        match &mut cache[index] {
            Some((cached_text, string)) if **cached_text == *text => string.bind(self.py).clone(),
            slot => {
                let string = PyString::new(self.py, text);
                *slot = Some((text.into(), string.clone().unbind()));
                string
            }
        }
    }
}

/// Copies `object` into `arena`. A pydantic model is converted to its JSON form.
pub fn from_python<'a>(arena: &'a Arena, object: &Bound<'_, PyAny>) -> PyResult<Value<'a>> {
    let result = ValueBuilder::new(arena, Tolerance::Strict, usize::MAX).build_value(object, 0);
    result.map_err(|error| error.into_exception(object.py()))
}

/// Like `from_python`, but `object` may hold what a row of a data frame does, such as NaN or a date.
pub fn row_from_python<'a>(arena: &'a Arena, object: &Bound<'_, PyAny>) -> PyResult<Value<'a>> {
    let mut builder = ValueBuilder::new(arena, Tolerance::Lenient, Input::MAX_RECORD_BYTES);
    builder.build_value(object, 0).map_err(|error| error.into_exception(object.py()))
}

/// Copies `object` into a document that owns its arena.
pub fn to_document(object: &Bound<'_, PyAny>) -> PyResult<Document> {
    Ok(Document::from(&from_python(&Arena::new(), object)?))
}
