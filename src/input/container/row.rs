//! Parses the rows of a buffer.

use super::row_buffer::{BufferContent, ConversationRange, LineSyntax, RowBuffer, join_lines};
use super::sse::{self, EventData};
use crate::diagnostic::Diagnostic;
use crate::input::error::InputError;
use crate::input::memory_budget::MemoryBudget;
use crate::input::source::Input;
use crate::json::Value;
use crate::json::cursor::{self, JsonRef, LazyMember, LazyValue};
use bumpalo::Bump;
use std::ops::{ControlFlow, Range};

pub(in crate::input) enum RowData<'a> {
    Json(JsonRef<'a>),
    Error(Box<Diagnostic>),
    /// `data: [DONE]`.
    StreamEnd,
    /// Lines of an event stream that have no data.
    Comment,
}

impl<'a> From<Result<JsonRef<'a>, Box<Diagnostic>>> for RowData<'a> {
    fn from(result: Result<JsonRef<'a>, Box<Diagnostic>>) -> Self {
        result.map_or_else(RowData::Error, RowData::Json)
    }
}

pub(in crate::input) struct Row<'a> {
    /// The line, or the index in a list, from 1.
    pub number: usize,
    /// Its spans are offsets into the lines that were given, or else into `json`.
    pub data: RowData<'a>,
    /// The JSON text, if the row was read from text.
    pub json: &'a [u8],
    /// The bytes of its line or lines, with their endings, if the source has lines.
    pub lines: Option<&'a [u8]>,
}

/// Parses `json`, which is a whole file or an item of one.
pub(in crate::input) fn parse_item<'a>(
    arena: &'a Bump,
    input: &Input,
    json: &'a [u8],
) -> Result<JsonRef<'a>, Box<Diagnostic>> {
    check_size(input, json)?;
    cursor::parse_bytes(arena, json, Some(0)).map_err(|error| InputError::NotJson(error).into())
}

fn check_size(input: &Input, json: &[u8]) -> Result<(), Box<Diagnostic>> {
    if json.len() > input.max_record_bytes {
        return Err(InputError::TooLarge { limit: input.max_record_bytes }.into());
    }
    Ok(())
}

/// Parses `json`. `text` is the same bytes, if they are known to be UTF-8.
#[inline]
fn parse_line<'a>(
    arena: &'a Bump,
    input: &Input,
    json: &'a [u8],
    text: Option<&'a str>,
    base_offset: Option<usize>,
) -> Result<JsonRef<'a>, Box<Diagnostic>> {
    check_size(input, json)?;
    let result = match text {
        Some(text) => cursor::parse_text(arena, text, base_offset),
        None => cursor::parse_bytes(arena, json, base_offset),
    };
    result.map_err(|error| {
        InputError::LineNotJson { error, has_carriage_return: json.contains(&b'\r') }.into()
    })
}

/// A row in a run of lines, before it is parsed.
pub(crate) struct RowRange {
    /// The index of its line in the run, from 0.
    line_index: usize,
    pub bytes: Range<usize>,
    /// `None` for a line of JSON Lines.
    event: Option<sse::Event>,
}

/// Returns the rows of `lines`, leaving out blank lines.
pub(in crate::input) fn split_rows(
    syntax: LineSyntax,
    lines: &[u8],
    mut line_feed_offsets: impl Iterator<Item = usize>,
) -> impl Iterator<Item = RowRange> {
    let mut offset = 0;
    let mut line_index = 0;
    std::iter::from_fn(move || {
        while offset < lines.len() {
            let start = offset;
            if syntax == LineSyntax::ServerSentEvents {
                let event = sse::read_event(&lines[start..]);
                offset += event.length;
                let data_line_index = line_index + event.data_line_index;
                line_index += event.line_count;
                return Some(RowRange {
                    line_index: data_line_index,
                    bytes: start..offset,
                    event: Some(event),
                });
            }
            offset = line_feed_offsets.next().map_or(lines.len(), |line_feed| line_feed + 1);
            line_index += 1;
            if !lines[start..offset].trim_ascii_start().is_empty() {
                return Some(RowRange {
                    line_index: line_index - 1,
                    bytes: start..offset,
                    event: None,
                });
            }
        }
        None
    })
}

impl RowRange {
    /// Parses the row in `lines`. `base_offset` is the offset of the row in its record.
    #[inline]
    pub(in crate::input) fn parse<'a>(
        &self,
        arena: &'a Bump,
        input: &Input,
        lines: &'a [u8],
        base_offset: usize,
    ) -> Row<'a> {
        self.parse_with_text(arena, input, lines, None, base_offset)
    }

    /// Like [`parse`](Self::parse). `text` is the same bytes as `lines`, if they are known to be UTF-8.
    fn parse_with_text<'a>(
        &self,
        arena: &'a Bump,
        input: &Input,
        lines: &'a [u8],
        text: Option<&'a str>,
        base_offset: usize,
    ) -> Row<'a> {
        let own_lines = &lines[self.bytes.clone()];
        let (json, data) = match &self.event {
            Some(event) => parse_event(arena, input, own_lines, event, base_offset),
            None => {
                // Files joined with `cat` keep the byte order mark of each.
                let unmarked = own_lines.trim_prefix("\u{feff}".as_bytes());
                let mark_length = own_lines.len() - unmarked.len();
                let json = unmarked.trim_ascii_end();
                let start = self.bytes.start + mark_length;
                let text = text.map(|text| &text[start..start + json.len()]);
                (json, parse_line(arena, input, json, text, Some(base_offset + mark_length)).into())
            }
        };
        Row { number: self.line_index, data, json, lines: Some(own_lines) }
    }
}

fn parse_event<'a>(
    arena: &'a Bump,
    input: &Input,
    lines: &'a [u8],
    event: &sse::Event,
    base_offset: usize,
) -> (&'a [u8], RowData<'a>) {
    let (json, offset) = match &event.data {
        EventData::None => return (&[], RowData::Comment),
        EventData::Line(range) => (&lines[range.clone()], Some(base_offset + range.start)),
        EventData::Lines(range) => (sse::join_data_lines(arena, &lines[range.clone()]), None),
    };
    if json == b"[DONE]" {
        return (json, RowData::StreamEnd);
    }
    let parsed = parse_line(arena, input, json, None, offset);
    if !event.is_error {
        return (json, parsed.into());
    }
    // The name of the event is the only sign of failure, so it becomes the key of the data.
    let text = || Value::Str(arena.alloc_str(&String::from_utf8_lossy(json)));
    let value = parsed.map_or_else(|_| LazyValue::from_value(arena, text()), |value| *value);
    let members = arena.alloc([LazyMember { key: "error", value }]);
    (json, RowData::Json(arena.alloc(LazyValue::from_members(members))))
}

/// A row of a buffer, or all rows of one conversation, before it is parsed.
pub(crate) enum RawRow<'b> {
    Line(RowRange),
    /// A JSON value, with its row number.
    Item(usize, Range<usize>),
    /// The row of a table at an index.
    #[cfg(feature = "files")]
    Table(&'b super::parquet_row::TableRows, usize),
    Error(&'b Diagnostic),
    Document,
    Conversation(LineSyntax, &'b ConversationRange),
}

/// Calls `visit` with each row of `buffer`, until it breaks.
#[inline]
pub(crate) fn for_each_raw_row<'b>(
    buffer: &'b RowBuffer,
    mut visit: impl FnMut(&RawRow<'b>) -> ControlFlow<()>,
) {
    _ = match &buffer.content {
        BufferContent::Lines(syntax) => {
            split_rows(*syntax, buffer.bytes(), buffer.line_feed_offsets())
                .try_for_each(|range| visit(&RawRow::Line(range)))
        }
        BufferContent::Items(items) => items
            .iter()
            .try_for_each(|(number, range)| visit(&RawRow::Item(*number, range.clone()))),
        #[cfg(feature = "files")]
        BufferContent::Table(table) => {
            (0..table.rows.len()).try_for_each(|index| visit(&RawRow::Table(table, index)))
        }
        BufferContent::Error(error) => visit(&RawRow::Error(error)),
        BufferContent::Document => visit(&RawRow::Document),
        BufferContent::Conversations(syntax, conversations) => {
            conversations.iter().try_for_each(|range| visit(&RawRow::Conversation(*syntax, range)))
        }
        BufferContent::OversizedRowTail | BufferContent::SourceFailed(_) => ControlFlow::Break(()),
    };
}

impl<'a> RawRow<'a> {
    /// Returns its text in `buffer`, which is empty for the row of a table.
    pub fn get_bytes<'b>(&self, buffer: &'b RowBuffer) -> &'b [u8] {
        match self {
            RawRow::Line(RowRange { bytes, .. })
            | RawRow::Item(_, bytes)
            | RawRow::Conversation(_, ConversationRange { bytes, .. }) => {
                &buffer.bytes()[bytes.clone()]
            }
            _ => buffer.bytes(),
        }
    }

    /// Returns `None` for a document or a conversation, which is not one row.
    #[inline]
    pub(in crate::input) fn parse(
        &self,
        arena: &'a Bump,
        input: &Input,
        buffer: &'a RowBuffer,
    ) -> Option<Row<'a>> {
        match self {
            RawRow::Line(range) => {
                let mut row =
                    range.parse_with_text(arena, input, buffer.bytes(), buffer.as_text(), 0);
                row.number += buffer.first_row;
                Some(row)
            }
            RawRow::Item(number, _) => {
                let json = self.get_bytes(buffer).trim_ascii_end();
                let is_copied = input.whole_rows && json.len() > input.max_record_bytes;
                let lines = is_copied.then(|| copy_as_line(arena, json));
                let data = parse_item(arena, input, json).into();
                Some(Row { number: *number, data, json, lines })
            }
            #[cfg(feature = "files")]
            RawRow::Table(table, index) => {
                let (json, value) = table.convert_row(arena, input, *index);
                Some(Row {
                    number: buffer.first_row + index,
                    data: value.into(),
                    json,
                    lines: None,
                })
            }
            RawRow::Error(error) => {
                Some(self.reject(arena, input, buffer, (*error).clone().into()))
            }
            RawRow::Document | RawRow::Conversation(..) => None,
        }
    }

    /// Returns the row with `error` in place of its data, and with the lines that a job writes.
    #[cold]
    pub(in crate::input) fn reject(
        &self,
        arena: &'a Bump,
        input: &Input,
        buffer: &'a RowBuffer,
        error: Box<Diagnostic>,
    ) -> Row<'a> {
        let json = self.get_bytes(buffer);
        let copy_if_written = |json| input.whole_rows.then(|| copy_as_line(arena, json));
        let (number, lines) = match self {
            RawRow::Line(range) => (buffer.first_row + range.line_index, Some(json)),
            RawRow::Item(number, _) => (*number, copy_if_written(json.trim_ascii_end())),
            #[cfg(feature = "files")]
            RawRow::Table(table, index) => {
                let json = input.whole_rows.then(|| table.convert_row(arena, input, *index).0);
                (buffer.first_row + index, json.and_then(copy_if_written))
            }
            RawRow::Error(_) => (buffer.first_row, (!json.is_empty()).then_some(json)),
            RawRow::Document => (1, None),
            RawRow::Conversation(_, range) => (range.first_row, Some(json)),
        };
        Row { number, data: RowData::Error(error), json, lines }
    }
}

/// Calls `visit` with each row of `buffer`, until it breaks. If that exceeds `budget` or panics,
/// `visit` is called again with the error as the row's data.
pub(in crate::input) fn for_each_row(
    buffer: &RowBuffer,
    input: &Input,
    budget: &MemoryBudget,
    arena: &mut Bump,
    mut visit: impl for<'a> FnMut(&'a Bump, Row<'a>) -> ControlFlow<()>,
) {
    for_each_raw_row(buffer, |raw_row| {
        let result = budget.run_record(arena, |arena| {
            raw_row
                .parse(arena, input, buffer)
                .map_or(ControlFlow::Break(()), |row| visit(arena, row))
        });
        result.unwrap_or_else(|error| visit(arena, raw_row.reject(arena, input, buffer, error)))
    });
}

fn copy_as_line<'a>(arena: &'a Bump, json: &[u8]) -> &'a [u8] {
    let line = arena.alloc_slice_fill_copy(json.len() + 1, b'\n');
    line[..json.len()].copy_from_slice(json);
    join_lines(&mut line[..json.len()]);
    line
}
