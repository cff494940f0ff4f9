//! The boolean operators, the validators of check rules, and `openUrl`.
//!
//! The validators' messages are part of the rendered output, and match the protocol's renderers.

use crate::diagnostic::lint_diagnostic::CallError;
use crate::json::Value;
use crate::resolve::budget::OutputBudget;
use crate::resolve::coerce;
use crate::resolve::eval::{Call, CallResult};
use crate::resolve::regex::{MAX_INPUT_CHARS, MAX_PATTERN_CHARS, Regex};

const ALLOWED_URL_SCHEMES: [&str; 4] = ["http", "https", "mailto", "tel"];

fn eval_operands<'s>(call: &mut Call<'_, 's>) -> Result<&'s [Value<'s>], CallError<'s>> {
    match call.eval_argument("values") {
        Value::List(items) if items.len() >= 2 => Ok(items),
        _ => Err(CallError::TooFewOperands),
    }
}

pub(super) fn eval_and<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    Ok(Value::Bool(eval_operands(call)?.iter().all(coerce::to_boolean)))
}

pub(super) fn eval_or<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    Ok(Value::Bool(eval_operands(call)?.iter().any(coerce::to_boolean)))
}

pub(super) fn eval_not<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    Ok(Value::Bool(!coerce::to_boolean(&call.eval_argument("value"))))
}

/// Returns a validator's result: a boolean, or from 1.0 on an object with `error_message`.
fn build_validation_result<'s>(call: &Call<'_, 's>, error_message: Option<&str>) -> Value<'s> {
    let arena = call.evaluator.arena;
    let valid = Value::Bool(error_message.is_none());
    if !call.evaluator.protocol.is_v1() {
        return valid;
    }
    let Some(message) = error_message else { return Value::from_pairs(arena, [("valid", valid)]) };
    Value::from_pairs(arena, [("valid", valid), ("message", Value::Str(arena.alloc_str(message)))])
}

pub(super) fn eval_required<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let value = call.eval_argument("value");
    let is_empty = coerce::is_blank(&value) || matches!(value, Value::List([]));
    Ok(build_validation_result(call, is_empty.then_some("This field is required.")))
}

pub(super) fn eval_regex<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let value = call.eval_text_argument("value");
    let pattern = call.eval_text_argument("pattern");
    // Parsing a pattern takes far longer than copying it.
    let parse_cost = pattern.len().min(MAX_PATTERN_CHARS) * OutputBudget::STEP_COST / 4;
    call.evaluator.budget.try_spend(parse_cost);
    let regex =
        Regex::new(pattern).map_err(|error| CallError::InvalidPattern { pattern, error })?;
    let input: Vec<char> = value.chars().take(MAX_INPUT_CHARS + 1).collect();
    let error_message = if input.len() > MAX_INPUT_CHARS {
        Some("Value exceeds the maximum length for pattern matching.")
    } else if regex.is_match(&input, &mut call.evaluator.budget) {
        None
    } else {
        Some("Value does not match required pattern.")
    };
    Ok(build_validation_result(call, error_message))
}

/// Validates `number` against the arguments `min` and `max`. The message calls it `quantity`.
fn validate_range<'s>(call: &mut Call<'_, 's>, quantity: &str, number: f64) -> Value<'s> {
    let min = call.eval_number_argument("min");
    let max = call.eval_number_argument("max");
    let error_message = match (min, max) {
        (Some(min), _) if number < min => {
            Some(format!("Minimum {quantity} is {}.", coerce::from_number(min)))
        }
        (_, Some(max)) if number > max => {
            Some(format!("Maximum {quantity} is {}.", coerce::from_number(max)))
        }
        _ => None,
    };
    build_validation_result(call, error_message.as_deref())
}

pub(super) fn eval_length<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let length = match call.eval_argument("value") {
        // JavaScript counts UTF-16 code units.
        Value::Str(text) => text.encode_utf16().count(),
        other => other.items().len(),
    };
    Ok(validate_range(call, "length", length as f64))
}

pub(super) fn eval_numeric<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    Ok(match coerce::to_number(&call.eval_argument("value")) {
        Some(number) => validate_range(call, "value", number),
        None => build_validation_result(call, Some("Value must be a valid number.")),
    })
}

pub(super) fn eval_email<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let value = call.eval_argument("value");
    if value.as_str().is_some_and(is_email) {
        return Ok(build_validation_result(call, None));
    }
    if !call.evaluator.protocol.is_v1() {
        return Ok(Value::Bool(false));
    }
    let message = "Please enter a valid email address (e.g. user@example.com).";
    let fields = [
        ("valid", Value::Bool(false)),
        ("code", Value::Str("INVALID_EMAIL")),
        ("severity", Value::Str("error")),
        ("message", Value::Str(message)),
    ];
    Ok(Value::from_pairs(call.evaluator.arena, fields))
}

fn is_email(text: &str) -> bool {
    let Some((local_part, domain)) = text.split_once('@') else { return false };
    let Some((host, top_level_domain)) = domain.rsplit_once('.') else { return false };
    is_alphanumeric_with(local_part, b"._%+-")
        && is_alphanumeric_with(host, b".-")
        && top_level_domain.len() >= 2
        && top_level_domain.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// Whether `text` is not empty and has only ASCII letters, digits and `punctuation`.
fn is_alphanumeric_with(text: &str, punctuation: &[u8]) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}

/// Opens nothing, but fails for a URL that a renderer would reject.
pub(super) fn eval_open_url<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    // A browser removes these characters before it parses the scheme.
    let url = call
        .eval_text_argument("url")
        .trim_start_matches(|character| character <= ' ')
        .replace(['\t', '\n', '\r'], "");
    if let Some((scheme, _)) = url.split_once(':')
        && scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && is_alphanumeric_with(scheme, b"+-.")
        && !ALLOWED_URL_SCHEMES.iter().any(|allowed| scheme.eq_ignore_ascii_case(allowed))
    {
        let scheme = call.evaluator.arena.alloc_str(scheme);
        return Err(CallError::DisallowedUrlScheme { scheme });
    }
    Ok(Value::Null)
}
