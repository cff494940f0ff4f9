//! Replaces turns in the text of a row, and leaves its other bytes unchanged.

use super::error::RewriteError;
use crate::input::{Record, TurnLocation};
use crate::json::cursor::{self, SourceSpan};
use crate::json::{Value, write};
use crate::protocol::message::Message;
use bumpalo::Bump;
use std::ops::Range;

/// The key of a log of messages in a new row.
const DEFAULT_LOG_KEY: &str = "messages";

/// What replaces a turn.
pub(crate) enum TurnContent {
    /// A response, which the row stores as a string.
    Text(String),
    /// The JSON of a list of messages on one line, for a log or a turn that was stored as messages.
    Messages(String),
}

pub(crate) struct ChangedTurn {
    /// The index in `Record::turns`.
    pub index: usize,
    pub content: TurnContent,
}

/// What replaces one JSON value of a row.
#[derive(Clone, Copy)]
enum Replacement<'n> {
    String(&'n str),
    Json(&'n str),
}

impl TurnContent {
    fn as_replacement(&self) -> Replacement<'_> {
        match self {
            TurnContent::Text(response) => Replacement::String(response),
            TurnContent::Messages(json) => Replacement::Json(json),
        }
    }
}

impl Replacement<'_> {
    fn write_json(self, out: &mut String) {
        match self {
            Replacement::String(text) => write::write_string(out, text),
            Replacement::Json(json) => out.push_str(json),
        }
    }
}

/// Returns the lines of `record` with `changed_turns` in them, or one new line if it has none.
///
/// # Errors
///
/// Fails if a turn cannot be replaced where it is stored.
pub(super) fn build_row(
    record: &Record<'_>,
    changed_turns: &[ChangedTurn],
) -> Result<String, RewriteError> {
    let turn_count = record.turns.as_ref().map_or(0, |turns| turns.len());
    if is_only_output(record) && changed_turns.len() == turn_count {
        build_new_row(record, changed_turns)
    } else {
        splice_row(record, &list_edits(record, changed_turns)?)
    }
}

/// Returns whether `record` is a response or a plain log, so that a new row loses nothing.
fn is_only_output(record: &Record<'_>) -> bool {
    let is_message = |row: &Value<'_>| Message::from_value(row).is_some();
    match record.fields {
        // The text that is composed from a tool call is not all that the model wrote.
        Value::Null => !record.turn_details.iter().any(|details| details.is_composed),
        Value::List(rows) => record.is_log && rows.iter().all(is_message),
        row => record.is_log && (is_message(&row) || record.log_key.is_some()),
    }
}

/// Returns whether `record` is a log and nothing else, so that its new row can be a list of messages.
pub(crate) fn is_plain_log(record: &Record<'_>) -> bool {
    record.is_log && is_only_output(record)
}

/// Returns a row with one response or one log, or else a chat.
fn build_new_row(
    record: &Record<'_>,
    changed_turns: &[ChangedTurn],
) -> Result<String, RewriteError> {
    let mut row = String::from("{\"id\":");
    record.write_id(&mut row);
    row.push(',');
    if let [ChangedTurn { content, .. }] = changed_turns {
        let key = match content {
            TurnContent::Text(_) => "response",
            TurnContent::Messages(_) => record.log_key.unwrap_or(DEFAULT_LOG_KEY),
        };
        write::write_string(&mut row, key);
        row.push(':');
        content.as_replacement().write_json(&mut row);
    } else {
        row.push_str("\"messages\":[");
        for (position, turn) in changed_turns.iter().enumerate() {
            if position > 0 {
                row.push(',');
            }
            row.push_str(r#"{"role":"assistant","content":"#);
            turn.content.as_replacement().write_json(&mut row);
            row.push('}');
        }
        row.push(']');
    }
    if let Some(log_key) = record.log_key {
        write_sibling_fields(record, log_key, &mut row)?;
    }
    row.push('}');
    Ok(row)
}

/// Appends the fields beside the log at `log_key`, copied from the text so that numbers keep their
/// digits.
fn write_sibling_fields(
    record: &Record<'_>,
    log_key: &str,
    out: &mut String,
) -> Result<(), RewriteError> {
    let arena = Bump::new();
    let text = simdutf8::basic::from_utf8(record.raw).map_err(|_| RewriteError::RowNotUtf8)?;
    let row = cursor::parse(&arena, text, Some(0)).map_err(|_| RewriteError::ReadOnlyLocation)?;
    for member in row.members().iter().filter(|it| it.key != log_key && it.key != "id") {
        let range = member.value.span().to_range().ok_or(RewriteError::ReadOnlyLocation)?;
        out.push(',');
        write::write_string(out, member.key);
        out.push(':');
        write::write_on_one_line(out, &text[range]);
    }
    Ok(())
}

/// Returns each range of the text of `record` that changes, in order, with its replacement.
fn list_edits<'n>(
    record: &Record<'_>,
    changed_turns: &'n [ChangedTurn],
) -> Result<Vec<(Range<usize>, Replacement<'n>)>, RewriteError> {
    let mut edits = Vec::new();
    let mut add_edit = |span: SourceSpan, replacement| -> Result<(), RewriteError> {
        let Range { start, end } = span.to_range().ok_or(RewriteError::ReadOnlyLocation)?;
        edits.push((start - record.span_offset..end - record.span_offset, replacement));
        Ok(())
    };
    for ChangedTurn { index, content } in changed_turns {
        for location in record.get_turn_details(*index).origin.locations() {
            match (location, content) {
                (TurnLocation::Value(span), _) => add_edit(span, content.as_replacement())?,
                (TurnLocation::Chunks(chunks), TurnContent::Text(response)) => {
                    for (span, text) in split_proportionally(response, chunks) {
                        add_edit(span, Replacement::String(text))?;
                    }
                }
                _ => return Err(RewriteError::ReadOnlyLocation),
            }
        }
    }
    // The turns before several choices are rewritten once for each.
    edits.sort_by_key(|(range, _)| range.start);
    edits.dedup_by_key(|(range, _)| range.start);
    Ok(edits)
}

fn splice_row(
    record: &Record<'_>,
    edits: &[(Range<usize>, Replacement<'_>)],
) -> Result<String, RewriteError> {
    let bytes = record.line.unwrap_or(record.raw);
    let text = simdutf8::basic::from_utf8(bytes).map_err(|_| RewriteError::RowNotUtf8)?;
    let mut row = String::with_capacity(2 * text.len());
    let mut offset = 0;
    for (range, replacement) in edits {
        row.push_str(text.get(offset..range.start).ok_or(RewriteError::ReadOnlyLocation)?);
        replacement.write_json(&mut row);
        offset = range.end;
    }
    row.push_str(&text[offset..]);
    if record.line.is_some() {
        return Ok(row);
    }
    let mut line = String::with_capacity(row.len());
    write::write_on_one_line(&mut line, row.trim());
    Ok(line)
}

/// Splits `response` so that each of `chunks` keeps its fraction of the length.
fn split_proportionally<'n>(
    response: &'n str,
    chunks: &[(SourceSpan, usize)],
) -> impl Iterator<Item = (SourceSpan, &'n str)> {
    let total_length: usize = chunks.iter().map(|(_, length)| length).sum();
    let mut old_end = 0;
    let mut new_end = 0;
    chunks.iter().map(move |(span, length)| {
        old_end += length;
        let start = new_end;
        new_end = response.floor_char_boundary(
            (old_end as u128 * response.len() as u128 / total_length.max(1) as u128) as usize,
        );
        (*span, &response[start..new_end])
    })
}
