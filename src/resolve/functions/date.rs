//! `formatDate`: formats an ISO 8601 timestamp with a Unicode TR35 pattern.
//!
//! The time is displayed as written, whatever its offset, so no result depends on the host.

use crate::diagnostic::lint_diagnostic::{CallError, LintDiagnostic, ValueRequirement};
use crate::json::Value;
use crate::resolve::eval::{Call, CallResult};
use crate::resolve::locale::Locale;
use bumpalo::collections::String as ArenaString;
use core::fmt::NumBuffer;
use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const DEFAULT_PATTERN: &str = "yyyy-MM-dd";

pub(super) fn eval_format_date<'s>(call: &mut Call<'_, 's>) -> CallResult<'s> {
    let value = call.eval_argument("value");
    let pattern = call.eval_text_argument("format");
    let Some(timestamp) = value.as_str().and_then(parse_timestamp) else {
        call.report_argument_type("value", value, ValueRequirement::Date);
        return Ok(Value::Str(""));
    };
    let date_time = timestamp.date().to_datetime(timestamp.time().unwrap_or(Time::midnight()));
    let arena = call.evaluator.arena;
    if pattern == "ISO" {
        // jiff's `Timestamp` ends a day before 9999-12-31, which data uses to mean "never".
        let offset = timestamp.to_numeric_offset().unwrap_or(Offset::UTC);
        let utc = date_time
            .checked_sub(Offset::UTC.duration_until(offset))
            .map_err(|_| CallError::DateOutOfRange)?;
        return Ok(Value::Str(arena.alloc_str(&format!("{utc:.3}Z"))));
    }
    let pattern = if pattern.is_empty() { DEFAULT_PATTERN } else { pattern };
    let mut text = ArenaString::with_capacity_in(32, arena);
    let locale = &call.evaluator.environment.locale;
    let unknown_field = write_date(&mut text, pattern, date_time, locale);
    if let Some(field) = unknown_field {
        call.evaluator.report_lint(LintDiagnostic::UnknownDateField { field, pattern });
    }
    Ok(Value::Str(text.into_bump_str()))
}

/// Returns whether `text` is a date, a time or both, in the ISO 8601 forms that a date input reads.
pub(in crate::resolve) fn is_iso_date_or_time(text: &str) -> bool {
    let bytes = text.as_bytes();
    if bytes.get(2) == Some(&b':') {
        return parse_timestamp(&format!("2000-01-01T{text}")).is_some();
    }
    // jiff also accepts a space before the time, and an hour alone.
    let has_standard_time = matches!(bytes.get(10..), Some([] | [b'T', _, _, b':', ..]));
    has_standard_time && parse_timestamp(text).is_some()
}

pub(super) fn parse_timestamp(text: &str) -> Option<Pieces<'_>> {
    // jiff also accepts `20260904`, which browsers do not.
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    Pieces::parse(text).ok()
}

/// Appends `date_time` as `pattern` specifies. Unknown fields are copied; returns the first one.
fn write_date<'p>(
    out: &mut ArenaString<'_>,
    pattern: &'p str,
    date_time: DateTime,
    locale: &Locale,
) -> Option<&'p str> {
    let mut rest = pattern;
    let mut is_quoted = false;
    let mut unknown_field = None;
    while let Some(letter) = rest.chars().next() {
        let (run, after_run) = rest.split_at(rest.len() - rest.trim_start_matches(letter).len());
        rest = after_run;
        if letter == '\'' {
            // Two quotes are an escaped quote.
            out.push_str(&run[..run.len() / 2]);
            is_quoted ^= run.len() % 2 == 1;
            continue;
        }
        if is_quoted || !letter.is_ascii_alphabetic() {
            out.push_str(run);
            continue;
        }
        match get_field_value(letter, run.len(), date_time, locale) {
            Some(FieldValue::Name(name)) => out.push_str(name),
            Some(FieldValue::Number(number)) => write_zero_padded(out, number, run.len()),
            None => {
                out.push_str(run);
                // These two are literals in a pattern that imitates ISO 8601.
                if !matches!(run, "T" | "Z") {
                    unknown_field.get_or_insert(run);
                }
            }
        }
    }
    unknown_field
}

enum FieldValue<'l> {
    Name(&'l str),
    Number(i16),
}

/// Returns the value of the field that is written as `width` times `letter`, if there is one.
fn get_field_value(
    letter: char,
    width: usize,
    date_time: DateTime,
    locale: &Locale,
) -> Option<FieldValue<'_>> {
    use FieldValue::{Name, Number};
    Some(match (letter, width) {
        ('M', 3 | 4) => Name(&locale.month_names[width - 3][date_time.month() as usize - 1]),
        ('E', 1..=4) => {
            let index = date_time.weekday().to_monday_zero_offset() as usize;
            Name(&locale.weekday_names[width / 4][index])
        }
        ('a', 1..=3) => Name(&locale.day_period_names[date_time.hour() as usize / 12]),
        ('y', 2) => Number(date_time.year() % 100),
        ('y', 1..=4) => Number(date_time.year()),
        ('M', 1 | 2) => Number(date_time.month().into()),
        ('d', 1 | 2) => Number(date_time.day().into()),
        ('H', 1 | 2) => Number(date_time.hour().into()),
        ('h', 1 | 2) => Number(((date_time.hour() + 11) % 12 + 1).into()),
        ('m', 1 | 2) => Number(date_time.minute().into()),
        ('s', 1 | 2) => Number(date_time.second().into()),
        _ => return None,
    })
}

fn write_zero_padded(out: &mut ArenaString<'_>, number: i16, width: usize) {
    let mut buffer = NumBuffer::new();
    let digits = number.format_into(&mut buffer);
    out.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
    out.push_str(digits);
}
