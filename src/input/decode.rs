//! Decodes a buffer into records: it parses the rows, and has the layouts read them.

use super::container::row::{RawRow, RowData, parse_item, split_rows};
use super::container::row_buffer::{LineSyntax, RowBuffer};
use super::error::InputError;
use super::layout;
use super::record::{Record, Turn};
use super::source::Input;
use crate::diagnostic::Diagnostic;
use crate::format::tags::{self, Tag, TagMatch};
use crate::json::cursor::{JsonRef, LazyValue};
use crate::json::{ArenaVec, Member, Value};
use crate::response::signature::{find_message_key, mentions_messages};
use bumpalo::Bump;

/// Calls `visit` with each record of `raw_row`, a row of `buffer`.
#[inline]
pub(crate) fn decode_raw_row<'a>(
    arena: &'a Bump,
    input: &'a Input,
    buffer: &'a RowBuffer,
    raw_row: &RawRow<'a>,
    mut visit: impl FnMut(&'a Bump, &Record<'a>),
) {
    let mut visit = |arena: &'a Bump, record: &Record<'a>| {
        let with_input = input.whole_rows.then(|| Record { input: Some(input), ..record.clone() });
        visit(arena, with_input.as_ref().unwrap_or(record));
    };
    let source = &buffer.source_name;
    let Some(row) = raw_row.parse(arena, input, buffer) else {
        let raw = raw_row.get_bytes(buffer);
        let mut record = Record { source, raw, ..Record::new(&[]) };
        let RawRow::Conversation(syntax, conversation) = raw_row else {
            return decode_document(arena, input, record, &mut visit);
        };
        record.id = conversation.key.as_deref().map(Value::Str);
        record.row = conversation.first_row;
        record.line = Some(raw);
        return decode_conversation(arena, input, *syntax, record, &mut visit);
    };
    let value = match row.data {
        RowData::Json(value) => Ok(value),
        RowData::Error(error) => Err(error),
        RowData::StreamEnd | RowData::Comment => return,
    };
    let record =
        Record { source, row: row.number, raw: row.json, line: row.lines, ..Record::new(&[]) };
    decode_row(arena, input, value, record, &mut visit);
}

/// Calls `visit` with one record for all of `raw_row`, which is unreadable because of `error`.
pub(crate) fn reject_raw_row<'a>(
    arena: &'a Bump,
    input: &Input,
    buffer: &'a RowBuffer,
    raw_row: &RawRow<'a>,
    error: Box<Diagnostic>,
    visit: impl FnOnce(&'a Bump, &Record<'a>),
) {
    let row = raw_row.reject(arena, input, buffer, error.clone());
    let id = match raw_row {
        RawRow::Conversation(_, conversation) => conversation.key.as_deref().map(Value::Str),
        _ => None,
    };
    let record = Record {
        id,
        source: &buffer.source_name,
        row: row.number,
        raw: row.json,
        line: row.lines,
        turns: Err(error),
        ..Record::new(&[])
    };
    visit(arena, &record);
}

/// Decodes `lines`, which replace the row of `original`, with the options that `original` was read
/// with. Returns `None` unless they are exactly one record.
pub(crate) fn decode_rewritten_row<'a>(
    arena: &'a Bump,
    original: &Record<'a>,
    lines: &'a [u8],
) -> Option<Record<'a>> {
    let default_input = Input::new(Vec::new());
    // A record that came in no row gets one in the default layout.
    let has_row = !matches!(original.fields, Value::Null);
    let input = original.input.filter(|_| has_row).unwrap_or(&default_input);
    let json = lines.trim_prefix("\u{feff}".as_bytes()).trim_ascii();
    let syntax = LineSyntax::detect(lines);
    let is_json = syntax == LineSyntax::JsonLines;
    let rows = parse_conversation(arena, input, syntax, lines).ok()?;
    let record = Record {
        id: original.id,
        source: original.source,
        row: original.row,
        raw: lines,
        line: Some(lines),
        input: original.input,
        ..Record::new(&[])
    };
    let mut decoded = None;
    let mut record_count = 0;
    let mut visit = |_: &'a Bump, record: &Record<'a>| {
        decoded = Some(record.clone());
        record_count += 1;
    };
    let is_ungrouped = |row| input.field.is_some() || !layout::needs_grouping(row);
    match rows {
        [row] if is_json && input.session_field.is_none() && is_ungrouped(row) => {
            decode_row(arena, input, Ok(row), Record { raw: json, ..record }, &mut visit);
        }
        _ => decode_rows(arena, input, rows, record, &mut visit),
    }
    if record_count == 1 { decoded } else { None }
}

/// Visits the record of `row`, or of each row that it only wraps.
#[inline]
pub(super) fn decode_row<'a>(
    arena: &'a Bump,
    input: &Input,
    row: Result<JsonRef<'a>, Box<Diagnostic>>,
    mut record: Record<'a>,
    visit: &mut impl FnMut(&'a Bump, &Record<'a>),
) {
    let row = match row {
        Ok(row) => row,
        Err(error) => return visit(arena, &Record { turns: Err(error), ..record }),
    };
    if let Some(rows) = layout::find_nested_conversation(row) {
        let id = row.get("id");
        record.id = (id.is_string() || id.is_number()).then(|| id.to_value(arena));
        return decode_rows(arena, input, rows, record, visit);
    }
    let Some(nested_rows) = layout::read_row(arena, input, row, &mut record) else {
        record.fields = decode_fields(arena, input, row);
        return visit(arena, &record);
    };
    let text = record.line.unwrap_or(record.raw);
    for (index, row) in nested_rows.iter().enumerate() {
        let range = row.span().to_range().unwrap_or_default();
        let mut nested = Record {
            source: record.source,
            row: index + 1,
            span_offset: range.start,
            raw: &text[range],
            fields: decode_fields(arena, input, row),
            ..Record::new(&[])
        };
        layout::read_nested_row(arena, input, row, &mut nested);
        visit(arena, &nested);
    }
}

/// Returns `row` with the fields that the job reads.
#[inline]
fn decode_fields<'a>(arena: &'a Bump, input: &Input, row: JsonRef<'a>) -> Value<'a> {
    if input.decodes_all_fields || input.whole_rows || !(row.is_object() || row.is_list()) {
        return row.to_value(arena);
    }
    if row.is_object() && input.list_named_fields().next().is_none() {
        return Value::Object(&[]);
    }
    if row.is_list() {
        let items = row.items().iter().map(|item| decode_fields(arena, input, item));
        return Value::List(arena.alloc_slice_fill_iter(items));
    }
    let named = row.members().iter().filter(|member| input.names_key(member.key));
    let members =
        named.map(|member| Member { key: member.key, value: member.value.to_value(arena) });
    Value::from_members(arena, ArenaVec::from_iter_in(members, arena).into_bump_slice_mut())
}

/// Visits the record of the conversation whose lines `record` has.
fn decode_conversation<'a>(
    arena: &'a Bump,
    input: &Input,
    syntax: LineSyntax,
    record: Record<'a>,
    visit: &mut impl FnMut(&'a Bump, &Record<'a>),
) {
    match parse_conversation(arena, input, syntax, record.raw) {
        Ok(rows) => decode_rows(arena, input, rows, record, visit),
        Err(error) => visit(arena, &Record { turns: Err(error), ..record }),
    }
}

/// Visits the record of the conversation that consists of `rows`.
fn decode_rows<'a>(
    arena: &'a Bump,
    input: &Input,
    rows: &'a [LazyValue<'a>],
    mut record: Record<'a>,
    visit: &mut impl FnMut(&'a Bump, &Record<'a>),
) {
    match rows {
        // Only the marker that ends a stream.
        [] => {}
        [row] if layout::is_separate_row(input, row) => {
            decode_row(arena, input, Ok(row), record, visit)
        }
        _ => {
            let list = arena.alloc(LazyValue::from_items(rows));
            layout::read_conversation(arena, input, list, &mut record);
            record.fields = decode_fields(arena, input, list);
            visit(arena, &record);
        }
    }
}

fn parse_conversation<'a>(
    arena: &'a Bump,
    input: &Input,
    syntax: LineSyntax,
    lines: &'a [u8],
) -> Result<&'a [LazyValue<'a>], Box<Diagnostic>> {
    if lines.len() > input.max_record_bytes {
        return Err(InputError::TooLarge { limit: input.max_record_bytes }.into());
    }
    let mut rows = ArenaVec::new_in(arena);
    for range in split_rows(syntax, lines, memchr::memchr_iter(b'\n', lines)) {
        let offset = range.bytes.start;
        match range.parse(arena, input, lines, offset).data {
            RowData::Json(row) => rows.push(*row),
            RowData::Error(error) => return Err(error),
            RowData::StreamEnd | RowData::Comment => {}
        }
    }
    Ok(rows.into_bump_slice())
}

/// Visits the records of a file that is not split: a response, a message log or a JSON document.
fn decode_document<'a>(
    arena: &'a Bump,
    input: &Input,
    mut record: Record<'a>,
    visit: &mut impl FnMut(&'a Bump, &Record<'a>),
) {
    let text = match simdutf8::compat::from_utf8(record.raw) {
        Ok(text) => text,
        Err(error) => {
            record.turns = Err(InputError::NotUtf8 { offset: error.valid_up_to() }.into());
            return visit(arena, &record);
        }
    };
    if let Some(json) = find_pasted_json(text)
        && let Ok(rows) = parse_item(arena, input, json.as_bytes())
        && layout::holds_rows(arena, rows)
    {
        return decode_row(
            arena,
            input,
            Ok(rows),
            Record { raw: json.as_bytes(), ..record },
            visit,
        );
    }
    if starts_as_json(text) {
        let document = parse_item(arena, input, record.raw);
        let is_messages = match &document {
            Ok(document) => input.field.is_none() && layout::is_messages(document),
            Err(_) => mentions_messages(text) && !looks_like_recording(text),
        };
        if !is_messages {
            return decode_row(arena, input, document, record, visit);
        }
        record.is_log = document.is_ok()
            || !matches!(tags::find_open_tag(Tag::ALL, text, 0), TagMatch::Whole(_));
    }
    record.turns = Ok(arena.alloc([Turn::Text(text)]));
    record.read_embedded_output(arena, input.catalogs.as_ref());
    visit(arena, &record);
}

/// Returns the JSON in `text` if it is below comment lines or in a Markdown fence.
fn find_pasted_json(text: &str) -> Option<&str> {
    let text = text.trim();
    let lines = text.split_inclusive('\n');
    let comments = lines.take_while(|line| line.starts_with("//") || line.starts_with('#'));
    let json = tags::strip_fence(&text[comments.map(str::len).sum()..]);
    (json.len() < text.len() && json.starts_with(['[', '{'])).then_some(json)
}

/// Returns whether the malformed JSON `text` is a recording, whose syntax error is not the model's.
fn looks_like_recording(text: &str) -> bool {
    let before_messages = &text[..find_message_key(text).unwrap_or_default()];
    let keys = ["\"parts\"", "\"content\"", "\"response\"", "\"arguments\"", "\"activityType\""];
    text.contains("\"messages\"") || keys.iter().any(|key| before_messages.contains(key))
}

fn starts_as_json(text: &str) -> bool {
    let content = text.trim_start().strip_prefix(['[', '{']);
    content.is_some_and(|content| content.trim_start().starts_with(['{', '"', '“', '[', ']', '}']))
}
