//! Gives a turn that is stored as messages a text, so that it is fixed like any other.

use crate::input::{Record, TurnLocation};
use crate::json::{Value, parse, write};
use bumpalo::Bump;

/// Returns the JSON of `messages`, the turn of `record` at `turn_index`, on one line. It is the
/// row's own text if the row has them in one value, so that numbers keep their digits.
pub(super) fn format_stored_turn(
    arena: &Bump,
    record: &Record<'_>,
    turn_index: usize,
    messages: &[Value<'_>],
) -> String {
    let find_source = || {
        let TurnLocation::Value(span) =
            record.get_turn_details(turn_index).origin.locations().next()?
        else {
            return None;
        };
        let range = span.to_range()?;
        let row = record.line.unwrap_or(record.raw);
        let source = row.get(range.start - record.span_offset..range.end - record.span_offset)?;
        let (parsed, _) = parse::parse_messages(arena, str::from_utf8(source).ok()?).ok()?;
        (parsed == messages).then_some(source)
    };
    write::format_from_source(&Value::List(messages), find_source().unwrap_or_default())
}
