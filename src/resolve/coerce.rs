//! The coercions by which a renderer converts a value to text, a number or a boolean.

use crate::json::{Value, write};

/// Appends `value` as it is displayed: nothing for `null`, and JSON for a list or an object.
pub(super) fn write_text(out: &mut String, value: &Value<'_>) {
    match value {
        Value::Null => {}
        Value::Str(text) => out.push_str(text),
        _ => write::write_compact(out, value),
    }
}

/// Returns `value` as a finite number. Strings are parsed, because text fields store strings.
pub(super) fn to_number(value: &Value<'_>) -> Option<f64> {
    let number = match value {
        Value::Bool(flag) => Some(f64::from(u8::from(*flag))),
        Value::Str(text) => text.trim().parse().ok(),
        _ => value.as_f64(),
    };
    number.filter(|number| number.is_finite())
}

/// Returns `number` as an integer if that is exact, and otherwise as a float.
pub(super) fn from_number<'a>(number: f64) -> Value<'a> {
    let is_safe_integer = number.fract() == 0.0 && number.abs() < 2f64.powi(53);
    if is_safe_integer { Value::Int(number as i64) } else { Value::Float(number) }
}

/// Returns `value` as the protocol's `DynamicBoolean`. A validation result converts to its `valid`.
pub(super) fn to_boolean(value: &Value<'_>) -> bool {
    match value {
        Value::Bool(flag) => *flag,
        Value::Str(text) => text.eq_ignore_ascii_case("true"),
        Value::Object(_) => matches!(value.get("valid"), Some(Value::Bool(true))),
        _ => value.as_f64().is_some_and(|number| number != 0.0),
    }
}

/// Whether `value` is `null` or `""`, which in a data model mean that nothing was entered yet.
pub(super) fn is_blank(value: &Value<'_>) -> bool {
    matches!(value, Value::Null | Value::Str(""))
}

/// Whether `result` is a validation result that is valid, or another value that is truthy.
pub(super) fn is_passing_result(result: &Value<'_>) -> bool {
    match result.get("valid") {
        Some(valid) => matches!(valid, Value::Bool(true)),
        None => !(is_blank(result) || *result == Value::Bool(false) || *result == Value::Int(0)),
    }
}
