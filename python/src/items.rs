//! Converts Python objects to jobs. This is the work that needs the GIL, so it leaves out the
//! prompts that the library does not read.

use crate::errors;
use crate::job::{ITEM_OVERHEAD_BYTES, Job, TARGET_JOB_BYTES, reject_invalid_response};
use crate::value_builder::{BuildError, BuildResult, Tolerance, ValueBuilder};
use a2ui_batch::{Arena, Document, FieldUse, Input, ItemError, Value};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyString};

/// Items that were copied from Python objects.
pub struct ObjectJob {
    /// A list with a value for each item.
    items: Document,
    /// For each item, why its value is not usable.
    errors: Vec<Option<ItemError>>,
    pub byte_count: usize,
}

impl Job for ObjectJob {
    fn item_count(&self) -> usize {
        self.errors.len()
    }

    fn read_item<'a>(&'a self, _: &'a Arena, index: usize) -> Result<Value<'a>, ItemError> {
        self.errors[index].map_or(Ok(self.items.value().items()[index]), Err)
    }
}

impl ObjectJob {
    /// Takes items from `objects` until the job is full. It is empty if there are no more.
    pub fn take_items<'py>(
        input: &Input,
        objects: &mut impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    ) -> PyResult<Self> {
        let mut errors = Vec::new();
        let mut byte_count = 0;
        let items = Document::try_build(|arena| {
            let mut values = Vec::new();
            while byte_count < TARGET_JOB_BYTES
                && let Some(object) = objects.next()
            {
                // The builder also counts keys, so the library's own limit is the one that decides.
                let max_bytes = input.max_record_bytes.saturating_mul(2);
                let mut builder = ValueBuilder::new(arena, Tolerance::Lenient, max_bytes);
                let item = match build_item(&mut builder, input, &object?) {
                    Ok(value) if builder.has_invalid_unicode => reject_invalid_response(value),
                    Ok(value) => Ok(value),
                    Err(BuildError::Limit(error)) => Err(error),
                    Err(BuildError::Exception(error)) => return Err(error),
                };
                values.push(item.unwrap_or_default());
                errors.push(item.err());
                byte_count += ITEM_OVERHEAD_BYTES + builder.byte_count;
            }
            Ok(Value::List(arena.alloc_slice_copy(&values)))
        })?;
        Ok(ObjectJob { items, errors, byte_count })
    }
}

fn build_item<'a>(
    builder: &mut ValueBuilder<'a>,
    input: &Input,
    object: &Bound<'_, PyAny>,
) -> BuildResult<Value<'a>> {
    if object.is_instance_of::<PyString>() || object.is_none() {
        return builder.build_value(object, 0);
    }
    if let Ok(row) = object.cast::<PyDict>() {
        return builder
            .build_object(row, |builder, key, value| build_row_field(builder, input, key, value));
    }
    if object.is_instance_of::<PyList>() {
        return build_field(builder, input.classify_field(None), object);
    }
    if let Ok(number) = object.cast::<PyFloat>()
        && number.value().is_nan()
    {
        // pandas represents a missing string as NaN.
        return Ok(Value::Null);
    }
    let is_number = object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>();
    if !is_number {
        let builtin = builder.convert_to_builtin(object)?;
        let is_container = builtin.is_instance_of::<PyDict>() || builtin.is_instance_of::<PyList>();
        // The text of another object, such as a path, is not a response.
        if is_container || builtin.is_none() {
            return build_item(builder, input, &builtin);
        }
    }
    let expected = "a response as str, a dict, a list or a pydantic model";
    Err(errors::create_type_error(expected, object).into())
}

fn build_row_field<'a>(
    builder: &mut ValueBuilder<'a>,
    input: &Input,
    key: &str,
    value: &Bound<'_, PyAny>,
) -> BuildResult<Value<'a>> {
    match build_field(builder, input.classify_field(Some(key)), value) {
        // A row may have any object, such as an image, in a column that nothing reads.
        Err(BuildError::Exception(error))
            if error.is_instance_of::<PyTypeError>(value.py()) && !input.affects_verdict(key) =>
        {
            Ok(Value::Null)
        }
        result => result,
    }
}

fn build_field<'a>(
    builder: &mut ValueBuilder<'a>,
    field_use: FieldUse,
    value: &Bound<'_, PyAny>,
) -> BuildResult<Value<'a>> {
    match (field_use, value.cast::<PyList>()) {
        (FieldUse::Unused, Ok(_)) => Ok(Value::List(&[])),
        (FieldUse::Unused, _) if value.is_instance_of::<PyString>() => Ok(Value::Str("")),
        (FieldUse::Transcript, Ok(messages)) => builder.build_list(messages, build_chat_message),
        _ => builder.build_value(value, 1),
    }
}

/// Converts `message`, without its content if it is a system prompt.
fn build_chat_message<'a>(
    builder: &mut ValueBuilder<'a>,
    message: &Bound<'_, PyAny>,
) -> BuildResult<Value<'a>> {
    let Ok(fields) = message.cast::<PyDict>() else { return builder.build_value(message, 2) };
    let role = fields.get_item(pyo3::intern!(message.py(), "role"))?;
    let role = role.as_ref().and_then(|role| role.cast::<PyString>().ok()?.to_str().ok());
    let is_system_prompt = role.is_some_and(Input::is_system_role);
    builder.build_object(fields, |builder, key, value| match key {
        "content" if is_system_prompt => Ok(Value::Str("")),
        _ => builder.build_value(value, 3),
    })
}
