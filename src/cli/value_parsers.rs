//! Parsers for flag values. clap prefixes each error with the flag and the rejected value.

use anyhow::{Context, Result, bail, ensure};
use std::time::Duration;

const MAX_SIZE_BYTES: usize = 2 << 30;
const MAX_DURATION_SECONDS: f64 = 365.0 * 86_400.0;

/// Parses the size of a record or a request.
pub fn parse_size(text: &str) -> Result<usize> {
    let byte_count = parse_byte_count(text)?.filter(|count| (1..=MAX_SIZE_BYTES).contains(count));
    byte_count.context("size must be from 1 byte to 2G")
}

pub fn parse_memory_size(text: &str) -> Result<usize> {
    let byte_count = parse_byte_count(text)?.filter(|count| *count > 0);
    byte_count.context("size must be at least 1 byte, and fit the address space")
}

/// Parses a byte count with an optional binary unit, such as `500k` or `64MiB`. Returns `None` if
/// it overflows.
fn parse_byte_count(text: &str) -> Result<Option<usize>> {
    let digit_count = text.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, unit) = text.split_at(digit_count);
    let shift = match unit.to_lowercase().trim_end_matches('b').trim_end_matches('i') {
        "" => 0,
        "k" => 10,
        "m" => 20,
        "g" => 30,
        _ => bail!("expected a whole number of bytes, optionally followed by k, M or G"),
    };
    Ok(digits.parse::<usize>()?.checked_mul(1 << shift))
}

/// Parses a number of seconds, or numbers with units such as `1m30s`.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let parse_with_units = || text.parse().map(|time: jiff::SignedDuration| time.as_secs_f64());
    let seconds = text.parse().or_else(|_| parse_with_units()).ok();
    let seconds = seconds.context("expected a duration such as 500ms, 1.5s, 1m30s or 2h")?;
    ensure!((0.0..=MAX_DURATION_SECONDS).contains(&seconds), "duration must be from 0 to a year");
    Ok(Duration::from_secs_f64(seconds))
}

pub fn parse_nonzero_duration(text: &str) -> Result<Duration> {
    let duration = parse_duration(text)?;
    ensure!(!duration.is_zero(), "duration must be greater than 0");
    Ok(duration)
}

/// Parses a latency. It requires a unit, because a user who omits it means milliseconds, and a
/// plain number would be parsed as seconds.
pub fn parse_duration_with_unit(text: &str) -> Result<Duration> {
    ensure!(text.ends_with(char::is_alphabetic), "duration needs a unit, as in {text}ms");
    parse_nonzero_duration(text)
}

pub fn parse_positive_number(text: &str) -> Result<f64> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.context("expected a number greater than 0")
}

/// Parses a number from 0 to 1, or a percentage.
pub fn parse_fraction(text: &str) -> Result<f64> {
    let fraction = match text.strip_suffix('%') {
        // Dividing by 100 would round twice, and 7% would not equal 0.07.
        Some(percentage) => format!("{percentage}e-2").parse(),
        None => text.parse(),
    };
    fraction
        .ok()
        .filter(|fraction| (0.0..=1.0).contains(fraction))
        .context("expected a fraction from 0 to 1, or a percentage such as 95%")
}
