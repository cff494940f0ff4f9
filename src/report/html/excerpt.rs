//! The part of a response that a page shows, with its diagnostics highlighted.

use super::text::replace_controls_in_lines;
use crate::diagnostic::Diagnostic;
use crate::input::{Record, Turn};
use crate::json::Value;
use crate::json::spans::find_pointer_spans;
use serde::Serialize;
use std::ops::Range;

const MAX_TURN_COUNT: usize = 3;
/// How much of a response or an outline is shown.
pub(super) const MAX_EXCERPT_BYTES: usize = 6_000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Severity {
    Error,
    Warning,
}

#[derive(Serialize)]
pub(super) struct ResponseExcerpt {
    /// `None` if the record has only one turn.
    turn: Option<usize>,
    segments: Vec<TextSegment>,
}

#[derive(Serialize)]
struct TextSegment {
    text: String,
    highlight: Option<Severity>,
}

/// Returns the first turns that `diagnostics` refer to, or else `default_turn` or the last one.
/// For an unreadable record, returns the start of its row. Errors must be first in `diagnostics`.
pub(super) fn extract_responses(
    record: &Record<'_>,
    default_turn: Option<usize>,
    diagnostics: &[(Severity, &Diagnostic)],
) -> Vec<ResponseExcerpt> {
    let Ok(turns) = record.turns else {
        let row =
            String::from_utf8_lossy(&record.raw[..record.raw.len().min(2 * MAX_EXCERPT_BYTES)]);
        return vec![ResponseExcerpt { turn: None, segments: split_excerpt(&row, Vec::new()) }];
    };
    let mut turn_indices = Vec::new();
    for turn in diagnostics.iter().filter_map(|(_, diagnostic)| diagnostic.turn) {
        if turn < turns.len() && !turn_indices.contains(&turn) {
            turn_indices.push(turn);
        }
    }
    if turn_indices.is_empty() {
        let default_turn = default_turn.filter(|turn| *turn < turns.len());
        turn_indices.extend(default_turn.or(turns.len().checked_sub(1)));
    }
    turn_indices.truncate(MAX_TURN_COUNT);
    let extract_turn = |turn: usize| {
        let diagnostics =
            diagnostics.iter().filter(|(_, diagnostic)| diagnostic.turn == Some(turn));
        let segments = match turns[turn] {
            Turn::Text(text) | Turn::Chunks(text, _) => {
                let spans =
                    diagnostics.filter_map(|(severity, it)| Some((it.span.clone()?, *severity)));
                split_excerpt(text, spans.collect())
            }
            Turn::Messages(messages) => {
                let text = format!("{:#}", Value::List(messages));
                let (pointers, severities): (Vec<_>, Vec<_>) = diagnostics
                    .filter_map(|(severity, it)| Some((it.path.as_deref()?, *severity)))
                    .unzip();
                let spans = find_pointer_spans(&text, pointers.into_iter());
                split_excerpt(&text, spans.into_iter().zip(severities).collect())
            }
        };
        ResponseExcerpt { turn: (turns.len() > 1).then_some(turn), segments }
    };
    turn_indices.into_iter().map(extract_turn).collect()
}

/// Returns up to [`MAX_EXCERPT_BYTES`] of `text` around the first item of `spans`, as segments in
/// which the spans are highlighted. Where a warning overlaps an error, only the error is.
fn split_excerpt(text: &str, mut spans: Vec<(Range<usize>, Severity)>) -> Vec<TextSegment> {
    let centered_start =
        spans.first().map_or(0, |(span, _)| span.start.saturating_sub(MAX_EXCERPT_BYTES / 2));
    let max_start = text.len().saturating_sub(MAX_EXCERPT_BYTES);
    let start = text.floor_char_boundary(centered_start.min(max_start));
    let end = text.floor_char_boundary(start + MAX_EXCERPT_BYTES);

    let errors = spans.iter().filter(|(_, severity)| *severity == Severity::Error);
    let error_starts: Vec<_> = errors.map(|(span, _)| span.start).collect();
    spans.retain(|(span, severity)| {
        let hides_error =
            *severity == Severity::Warning && error_starts.iter().any(|it| span.contains(it));
        (start..=end).contains(&span.start) && !hides_error
    });
    spans.sort_by_key(|(span, _)| span.start);

    let sanitize = |range: Range<usize>| replace_controls_in_lines(&text[range]);
    let plain = |text: String| TextSegment { text, highlight: None };
    let mut segments = Vec::new();
    if start > 0 {
        segments.push(plain("…".into()));
    }
    let mut offset = start;
    for (span, severity) in spans {
        let span_start = span.start.max(offset);
        let span_end = span.end.clamp(offset, end);
        segments.push(plain(sanitize(offset..span_start)));
        // An empty span is shown as a highlighted space.
        let text = if span.is_empty() { " ".into() } else { sanitize(span_start..span_end) };
        segments.push(TextSegment { text, highlight: Some(severity) });
        offset = span_end;
    }
    segments.push(plain(sanitize(offset..end)));
    if end < text.len() {
        segments.push(plain("…".into()));
    }
    segments
}
