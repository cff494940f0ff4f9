//! Converts lists of messages to and from the classes of `a2ui_batch._messages`.

use crate::{errors, json};
use a2ui_batch::{Arena, Value};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList};

const MODULE: &str = "a2ui_batch._messages";

/// The key that names each kind of message, and its class.
type MessageClasses = Vec<(String, Py<PyAny>)>;

/// Returns the list `messages`. Each message of a known kind is an instance of that kind's class.
pub fn to_python<'py>(py: Python<'py>, messages: &Value<'_>) -> PyResult<Bound<'py, PyList>> {
    static CLASSES: PyOnceLock<MessageClasses> = PyOnceLock::new();
    let classes =
        CLASSES.get_or_try_init(py, || py.import(MODULE)?.getattr("MESSAGE_CLASSES")?.extract())?;
    let list = PyList::empty(py);
    for message in messages.items() {
        let object = json::to_python(py, message)?;
        match classes.iter().find(|(key, _)| message.get(key).is_some()) {
            Some((_, class)) => list.append(class.bind(py).call1((object,))?)?,
            None => list.append(object)?,
        }
    }
    Ok(list)
}

/// Copies `payload` into `arena`. It is a message or an iterable of them, as dicts or models.
pub fn from_python<'a>(arena: &'a Arena, payload: &Bound<'_, PyAny>) -> PyResult<Value<'a>> {
    let is_dict = |object: &Bound<'_, PyAny>| object.is_instance_of::<PyDict>();
    let is_dict_list =
        payload.cast::<PyList>().is_ok_and(|list| list.iter().all(|it| is_dict(&it)));
    if is_dict_list || is_dict(payload) {
        return json::from_python(arena, payload);
    }
    let dumped = payload.py().import(MODULE)?.call_method1("dump_messages", (payload,))?;
    json::from_python(arena, &dumped)
}

/// Validates the envelope of each message of `payload`, and returns the list of the messages.
#[pyfunction]
pub fn load_messages<'py>(payload: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyList>> {
    let py = payload.py();
    let arena = Arena::new();
    let messages = from_python(&arena, payload)?;
    a2ui_batch::validate_envelopes(&messages).map_err(|error| errors::convert_error(py, &error))?;
    to_python(py, &messages)
}
