//! The parts of a response: converts the library's to the package's classes, and to A2A parts.

use crate::errors::{self, Operation};
use crate::{json, messages};
use a2ui_batch::{Arena, Document, Error, Part, RawPart, Value, to_a2a_parts};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString, PyType};
use pyo3::{PyTraverseError, PyVisit};
use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Returns the class `$name` of `$module`, which is imported once for each use of the macro.
macro_rules! import_class {
    ($py:expr, $module:literal, $name:literal) => {{
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        CLASS.import($py, concat!("a2ui_batch.", $module), $name)?
    }};
}

/// A list of messages that is not converted to Python objects yet.
pub enum MessageSource {
    Parsed(Document),
    /// The JSON that a stream has emitted. A growing message is emitted often and may never be
    /// read, so it is parsed only on demand.
    Json(String),
}

impl MessageSource {
    fn parse(&self) -> Cow<'_, Document> {
        match self {
            MessageSource::Parsed(document) => Cow::Borrowed(document),
            MessageSource::Json(text) => Cow::Owned(text.parse().expect("a stream emits JSON")),
        }
    }
}

/// The messages of one block. They become Python objects when `a2ui` is first read.
#[pyclass(frozen, subclass, module = "a2ui_batch")]
pub struct A2uiPart {
    source: MessageSource,
    /// The value of `a2ui` once it has been read or set. It replaces `source`.
    loaded: Mutex<Option<Py<PyAny>>>,
}

impl A2uiPart {
    fn lock(&self) -> MutexGuard<'_, Option<Py<PyAny>>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get_loaded(&self, py: Python<'_>) -> Option<Py<PyAny>> {
        self.lock().as_ref().map(|messages| messages.clone_ref(py))
    }

    /// Returns the list of the messages, with any modification that was made to `a2ui`.
    pub fn to_document(&self, py: Python<'_>) -> PyResult<Cow<'_, Document>> {
        let Some(loaded) = self.get_loaded(py) else { return Ok(self.source.parse()) };
        let arena = Arena::new();
        Ok(Cow::Owned(match messages::from_python(&arena, loaded.bind(py))? {
            list @ Value::List(_) => Document::from(&list),
            message => Document::from(&Value::List(&[message])),
        }))
    }
}

#[pymethods]
impl A2uiPart {
    #[new]
    fn new(a2ui: Py<PyAny>) -> Self {
        A2uiPart { source: MessageSource::Json(String::new()), loaded: Mutex::new(Some(a2ui)) }
    }

    #[classattr]
    fn __match_args__() -> (&'static str,) {
        ("a2ui",)
    }

    /// The messages. They are a copy, so modifying them modifies no state.
    #[getter]
    fn get_a2ui(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        if let Some(loaded) = self.get_loaded(py) {
            return Ok(loaded);
        }
        let list = messages::to_python(py, self.source.parse().value())?.into_any();
        Ok(self.lock().get_or_insert_with(|| list.clone().unbind()).clone_ref(py))
    }

    #[setter]
    fn set_a2ui(&self, messages: Py<PyAny>) {
        // Dropping the previous value may run Python code, so the lock is released first.
        let previous = self.lock().replace(messages);
        drop(previous);
    }

    /// Returns the messages as JSON text, which is faster than serializing `a2ui`.
    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        Ok(self.to_document(py)?.to_string())
    }

    fn __eq__(&self, py: Python<'_>, other: &Self) -> PyResult<bool> {
        self.get_a2ui(py)?.bind(py).eq(other.get_a2ui(py)?)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyType>, (Py<PyAny>,))> {
        Ok((this.get_type(), (this.get().get_a2ui(this.py())?,)))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("A2uiPart(a2ui={})", self.get_a2ui(py)?.bind(py).repr()?))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.loaded.try_lock().map_or(Ok(()), |loaded| visit.call(&*loaded))
    }
}

/// A part that refers neither to a stream nor to Python.
pub enum OwnedPart {
    Text(String),
    Messages(MessageSource),
    Error(Box<Error>),
}

impl OwnedPart {
    /// Returns a `TextPart`, an `A2uiPart`, or an `ErrorPart` for a failed `operation`.
    pub fn into_python(self, py: Python<'_>, operation: Operation) -> PyResult<Bound<'_, PyAny>> {
        match self {
            OwnedPart::Text(text) => import_class!(py, "_parts", "TextPart").call1((text,)),
            OwnedPart::Messages(source) => {
                Ok(Bound::new(py, A2uiPart { source, loaded: Mutex::new(None) })?.into_any())
            }
            OwnedPart::Error(error) => import_class!(py, "_errors", "ErrorPart")
                .call1((errors::convert_operation_error(py, &error, operation).into_value(py),)),
        }
    }
}

/// Returns `parts` as a list of `TextPart`, `A2uiPart` and `ErrorPart`.
pub fn to_python(py: Python<'_>, parts: Vec<Part>) -> PyResult<Bound<'_, PyList>> {
    let list = PyList::empty(py);
    for part in parts {
        let part = match part {
            Part::Text(text) => OwnedPart::Text(text),
            Part::Messages(messages) => OwnedPart::Messages(MessageSource::Parsed(messages)),
            Part::Error(error) => OwnedPart::Error(Box::new(error)),
            _ => continue,
        };
        list.append(part.into_python(py, Operation::Validate)?)?;
    }
    Ok(list)
}

/// Returns `part` as a `RawResponsePart`.
pub fn raw_to_python<'py>(py: Python<'py>, part: RawPart<'_>) -> PyResult<Bound<'py, PyAny>> {
    let fields = match part {
        RawPart::Text(text) => (import_class!(py, "_parts", "TextPart").call1((text,))?, true),
        RawPart::Block { content, is_final } => {
            (import_class!(py, "_parts", "RawA2uiPart").call1((content,))?, is_final)
        }
    };
    import_class!(py, "_parts", "RawResponsePart").call1(fields)
}

/// A `RawPart` whose text is a Python string.
pub enum OwnedRawPart {
    Text(PyBackedStr),
    Block(PyBackedStr),
}

impl OwnedRawPart {
    /// Converts a `RawResponsePart`, a `TextPart` or a `RawA2uiPart`.
    pub fn from_python(object: &Bound<'_, PyAny>) -> PyResult<OwnedRawPart> {
        let part = object.getattr_opt("part")?.unwrap_or_else(|| object.clone());
        match (part.getattr_opt("a2ui_raw")?, part.getattr_opt("text")?) {
            (Some(content), _) => Ok(OwnedRawPart::Block(content.extract()?)),
            (None, Some(text)) => Ok(OwnedRawPart::Text(text.extract()?)),
            (None, None) => Err(errors::create_type_error("a RawResponsePart", object)),
        }
    }

    pub fn as_raw_part(&self) -> RawPart<'_> {
        match self {
            OwnedRawPart::Block(content) => RawPart::Block { content, is_final: true },
            OwnedRawPart::Text(text) => RawPart::Text(text),
        }
    }
}

/// Calls `callback` with the bytes of `chunk`, which must be `str` or bytes.
pub fn with_chunk_bytes<T>(
    chunk: &Bound<'_, PyAny>,
    callback: impl FnOnce(&[u8]) -> T,
) -> PyResult<T> {
    if let Ok(text) = chunk.cast::<PyString>() {
        return Ok(callback(text.to_str()?.as_bytes()));
    }
    let bytes = chunk.extract::<PyBackedBytes>();
    Ok(callback(&bytes.map_err(|_| errors::create_type_error("str or bytes", chunk))?))
}

/// Returns the A2A parts of `text`.
#[pyfunction]
pub fn convert_text_to_a2a(py: Python<'_>, text: String) -> PyResult<Vec<Bound<'_, PyAny>>> {
    json::documents_to_python(py, &to_a2a_parts(&[Part::Text(text)]))
}

/// Returns the A2A parts of the messages of `part`.
#[pyfunction]
pub fn convert_messages_to_a2a<'py>(
    py: Python<'py>,
    part: &A2uiPart,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let messages = part.to_document(py)?.into_owned();
    json::documents_to_python(py, &to_a2a_parts(&[Part::Messages(messages)]))
}
