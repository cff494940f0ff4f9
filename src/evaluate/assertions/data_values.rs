//! The assertions on data: which paths messages write, and which values surfaces have.

use crate::json::{Value, pointer};
use crate::protocol::message::{Message, MessageKind};
use serde::Deserialize;
use serde_json::{Map, Value as Json};

/// The value of `required_data_values`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected an object of paths and values, or a list of values")]
pub(super) enum DataValues {
    /// The value that each path must have.
    ByPath(Map<String, Json>),
    /// Values that must each be somewhere in the data.
    Anywhere(Vec<Json>),
}

impl DataValues {
    /// Returns a description of each value that none of `data_models` has.
    pub fn find_missing(&self, data_models: &[Value<'_>]) -> Vec<String> {
        let mut missing = Vec::new();
        match self {
            DataValues::ByPath(values) => {
                for (path, expected) in values {
                    let has_value = |data: &Value<'_>| {
                        let found = pointer::follow_segments(*data, pointer::split_segments(path));
                        found.is_some_and(|found| is_equal(&found, expected))
                    };
                    if !data_models.iter().any(has_value) {
                        missing.push(format!("{path} = {expected}"));
                    }
                }
            }
            DataValues::Anywhere(values) => {
                for expected in values {
                    if !data_models.iter().any(|data| contains_value(data, expected)) {
                        missing.push(expected.to_string());
                    }
                }
            }
        }
        missing
    }
}

fn contains_value(data: &Value<'_>, expected: &Json) -> bool {
    is_equal(data, expected) || data.children().any(|child| contains_value(child, expected))
}

/// Returns whether both are the same JSON value. Numbers compare by value.
fn is_equal(found: &Value<'_>, expected: &Json) -> bool {
    match (found, expected) {
        (Value::Null, Json::Null) => true,
        (Value::Bool(found), Json::Bool(expected)) => found == expected,
        (Value::Str(found), Json::String(expected)) => found == expected,
        (_, Json::Number(expected)) => match expected.as_i64() {
            Some(expected) => *found == Value::Int(expected),
            None => expected.as_f64().is_some_and(|expected| *found == Value::Float(expected)),
        },
        (Value::List(found), Json::Array(expected)) => {
            found.len() == expected.len()
                && found.iter().zip(expected).all(|(found, expected)| is_equal(found, expected))
        }
        (Value::Object(found), Json::Object(expected)) => {
            found.len() == expected.len()
                && found.iter().all(|member| {
                    expected.get(member.key).is_some_and(|value| is_equal(&member.value, value))
                })
        }
        _ => false,
    }
}

/// Returns whether `message` writes the data at `path`: at it, or in a value that contains it.
pub(super) fn writes_path(message: &Message<'_>, path: &str) -> bool {
    let body = message.body;
    let (base_path, value) = match message.kind {
        MessageKind::Create => ("", body.get("dataModel")),
        MessageKind::Data => (body.str_at("path").unwrap_or_default(), body.get("value")),
        _ => return false,
    };
    let mut segments = pointer::split_segments(path);
    if !pointer::split_segments(base_path).all(|base| segments.next() == Some(base)) {
        return false;
    }
    if let Some(entries) = body.get("contents") {
        let mut entries = entries.items();
        for key in segments {
            let Some(entry) = entries.iter().find(|entry| entry.str_at("key") == Some(&key)) else {
                return false;
            };
            entries = entry.get("valueMap").map_or(&[], Value::items);
        }
        return true;
    }
    match value {
        Some(value) => pointer::follow_segments(*value, segments).is_some(),
        // An update with no value deletes the data at its path.
        None => message.kind == MessageKind::Data && segments.next().is_none(),
    }
}
