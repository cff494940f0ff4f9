//! Finds the content of a turn that its messages lack, and that a rewritten turn would lose.

use super::error::Loss;
use crate::batch::parsed_turn::ParsedTurn;
use crate::diagnostic::{
    Code, Diagnostic, DiagnosticKind, FormatDiagnostic, MAX_DIAGNOSTIC_COUNT, RawDiagnostic,
};
use crate::json::Value;
use crate::state::SurfaceStore;
use foldhash::HashSet;

/// The number of digits from which an integer may not fit 64 bits.
const MIN_LARGE_INTEGER_DIGITS: usize = 19;

/// Appends the losses of `turn`, which has just been applied to `store`. `source` is the text that
/// its messages were parsed from.
pub(super) fn find_losses<'a>(
    store: &SurfaceStore<'a>,
    turn: &ParsedTurn<'a>,
    turn_number: usize,
    source: &[u8],
    losses: &mut Vec<Diagnostic>,
) {
    let warnings = &store.diagnostics().warnings;
    let dropped: Vec<_> = warnings.iter().copied().filter(is_dropped_content).collect();
    if !dropped.is_empty() {
        losses.extend(turn.build_diagnostics(store.arena(), &dropped, turn_number));
    } else if warnings.len() >= MAX_DIAGNOSTIC_COUNT && warnings.iter().any(is_repair) {
        losses.push(Loss::UnlistedRepairs.into());
    }
    let has_surrogate_escape = memchr::memchr_iter(b'\\', source)
        .any(|offset| matches!(source[offset + 1..], [b'u', b'd' | b'D', ..]));
    let mut inexact = InexactValues { has_surrogate_escape, ..InexactValues::default() };
    for message in turn.iter_message_lists().flatten() {
        inexact.add_value(message);
    }
    if let Some(digits) = inexact.find_rounded_integer(source) {
        losses.push(Loss::LargeInteger { digits }.into());
    }
    if inexact.replacement_count > 0 && inexact.replacement_count > count_replacements(source) {
        losses.push(Loss::LoneSurrogate.into());
    }
}

pub(super) fn is_repair(warning: &RawDiagnostic<'_>) -> bool {
    warning.kind.code() == Code::Repaired
}

fn is_dropped_content(warning: &RawDiagnostic<'_>) -> bool {
    matches!(warning.kind, DiagnosticKind::Format(FormatDiagnostic::Repair(kind)) if kind.drops_content())
}

/// Returns how often the text `source` has U+FFFD, as a character or as an escape.
fn count_replacements(source: &[u8]) -> usize {
    let count = |pattern: &str| memchr::memmem::find_iter(source, pattern).count();
    count("\u{fffd}") + count("\\ufffd") + count("\\uFFFD")
}

/// The values that parsing may have changed.
#[derive(Default)]
struct InexactValues {
    has_surrogate_escape: bool,
    /// The bits of each magnitude that is beyond 64-bit integers.
    large_numbers: HashSet<u64>,
    /// The number of U+FFFD in strings. They are counted only if there is a surrogate escape.
    replacement_count: usize,
}

impl InexactValues {
    #[inline(always)]
    fn add_value(&mut self, value: &Value<'_>) {
        match *value {
            Value::Float(number) if number.abs() >= i64::MAX as f64 => {
                self.large_numbers.insert(number.abs().to_bits());
            }
            Value::Str(text) if self.has_surrogate_escape => {
                self.replacement_count += text.matches('\u{fffd}').count();
            }
            Value::List(_) | Value::Object(_) => self.add_children(value),
            _ => {}
        }
    }

    fn add_children(&mut self, parent: &Value<'_>) {
        for item in parent.items() {
            self.add_value(item);
        }
        for member in parent.members() {
            self.add_value(&member.value);
        }
    }

    /// Returns the first integer in `source` that would be written with other digits.
    fn find_rounded_integer<'s>(&self, source: &'s [u8]) -> Option<&'s str> {
        if self.large_numbers.is_empty() {
            return None;
        }
        let words = source.split(|byte| !byte.is_ascii_digit() && *byte != b'.');
        let integers = words.filter(|word| word.len() >= MIN_LARGE_INTEGER_DIGITS);
        integers.filter_map(|word| str::from_utf8(word).ok()).find(|digits| {
            let number = digits.parse::<f64>().unwrap_or_default();
            !digits.contains('.')
                && self.large_numbers.contains(&number.to_bits())
                && Value::Float(number).to_string() != *digits
        })
    }
}
