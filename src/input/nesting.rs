//! Writes a conversation as one row, where its own lines would be read back differently.
//!
//! Rows are grouped within a source. In one output, the events of two sources can share an id,
//! follow too many ordinary rows to be detected, or mix server-sent events with JSON Lines. A
//! *nested conversation*, `{"id": …, "conversation_rows": […]}`, is a record wherever it stands.

use super::container::row::{Row, RowData, split_rows};
use super::container::row_buffer::LineSyntax;
use super::layout::{self, EVENT_PROBE_ROW_COUNT, NESTED_ROWS_KEY};
use super::record::Record;
use super::source::Input;
use crate::json::cursor::JsonRef;
use crate::json::write::{ObjectWriter, format_from_source};
use crate::json::{Value, reset_arena};
use bumpalo::Bump;
use foldhash::HashSet;

/// A record whose lines are not one row of JSON Lines: several rows, or server-sent events.
pub(crate) struct SpanningRecord {
    /// The record's id, as JSON.
    id: Option<String>,
    /// The value of [`Input::session_field`], as the grouping stage compares it.
    session: Option<String>,
    source: String,
    first_row: usize,
}

impl SpanningRecord {
    /// Returns `None` if `record` is one row of JSON Lines. It must be read with `whole_rows`.
    pub fn from_record(record: &Record<'_>) -> Option<Self> {
        match record.fields {
            Value::List(_) => {}
            // A line that could not be parsed is written unchanged, whatever it resembles.
            Value::Null => return None,
            _ if LineSyntax::detect(record.line?) == LineSyntax::JsonLines => return None,
            _ => {}
        }
        let session_field = record.input?.session_field.as_ref();
        let session = session_field.and_then(|field| record.find_field(field));
        Some(SpanningRecord {
            id: record.id.map(|id| id.to_string()),
            session: session.map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned)),
            source: record.source.to_owned(),
            first_row: record.row,
        })
    }
}

/// Decides, in output order, which records of one output are nested.
pub(crate) struct ConversationNester<'i> {
    input: &'i Input,
    arena: Bump,
    /// How many records were written before the first conversation that was not nested.
    leading_record_count: usize,
    has_unnested_conversation: bool,
    /// The source and the first row of the last record that had a session.
    last_session_position: (String, usize),
    /// The sessions that were written from that source, and from those before it.
    current_sessions: Vec<String>,
    earlier_sessions: HashSet<String>,
}

impl<'i> ConversationNester<'i> {
    pub fn new(input: &'i Input) -> Self {
        ConversationNester {
            input,
            arena: Bump::new(),
            leading_record_count: 0,
            has_unnested_conversation: false,
            last_session_position: Default::default(),
            current_sessions: Vec::new(),
            earlier_sessions: HashSet::default(),
        }
    }

    /// Returns the line that replaces `lines`, the next record of the output, or `None` if they
    /// are written unchanged.
    pub fn nest_record(&mut self, record: Option<&SpanningRecord>, lines: &[u8]) -> Option<String> {
        let Some(record) = record else {
            self.leading_record_count += 1;
            return None;
        };
        let syntax = LineSyntax::detect(lines);
        if !self.needs_nesting(record, syntax) {
            self.has_unnested_conversation = true;
            return None;
        }
        reset_arena(&mut self.arena);
        format_as_one_row(&self.arena, self.input, record, syntax, lines)
    }

    fn needs_nesting(&mut self, record: &SpanningRecord, syntax: LineSyntax) -> bool {
        let has_several_sources = self.input.sources.len() > 1;
        if syntax == LineSyntax::ServerSentEvents {
            return has_several_sources;
        }
        if self.input.session_field.is_some() {
            return has_several_sources && self.register_session(record);
        }
        let is_detected =
            self.has_unnested_conversation || self.leading_record_count < EVENT_PROBE_ROW_COUNT;
        has_several_sources || !is_detected
    }

    /// Remembers the session of `record`, and returns whether an earlier source had it too.
    fn register_session(&mut self, record: &SpanningRecord) -> bool {
        let Some(session) = &record.session else { return false };
        let (last_source, last_row) = &self.last_session_position;
        // A path can be given twice, and its rows then start again.
        if *last_source != record.source || *last_row >= record.first_row {
            self.earlier_sessions.extend(self.current_sessions.drain(..));
        }
        self.last_session_position = (record.source.clone(), record.first_row);
        self.current_sessions.push(session.clone());
        self.earlier_sessions.contains(session)
    }
}

/// Returns `lines` as one line, or `None` if they are unreadable or need no change.
fn format_as_one_row(
    arena: &Bump,
    input: &Input,
    record: &SpanningRecord,
    syntax: LineSyntax,
    lines: &[u8],
) -> Option<String> {
    if lines.len() > input.max_record_bytes {
        return None;
    }
    let mut rows = Vec::new();
    for range in split_rows(syntax, lines, memchr::memchr_iter(b'\n', lines)) {
        let Row { data, json, .. } = range.parse(arena, input, lines, 0);
        match data {
            RowData::Json(value) => rows.push((value, json)),
            RowData::Error(_) => return None,
            RowData::StreamEnd | RowData::Comment => {}
        }
    }
    let mut line = String::with_capacity(lines.len());
    match rows[..] {
        [(value, _)] if layout::find_nested_conversation(value).is_some() => return None,
        [(value, json)] if input.session_field.is_none() && !layout::needs_grouping(value) => {
            if syntax == LineSyntax::JsonLines {
                return None;
            }
            line = format_row(arena, value, json);
        }
        _ => {
            let mut fields = ObjectWriter::new(&mut line);
            if let Some(id) = &record.id {
                fields.write_key("id").push_str(id);
            }
            let items: Vec<_> =
                rows.iter().map(|(value, json)| format_row(arena, value, json)).collect();
            fields.write_key(NESTED_ROWS_KEY).extend(["[", &items.join(","), "]"]);
            fields.finish();
        }
    }
    line.push('\n');
    Some(line)
}

/// Returns the row `value`, which was read from `json`, on one line.
fn format_row<'a>(arena: &'a Bump, value: JsonRef<'a>, json: &[u8]) -> String {
    // The data of an `error` event is only a part of its row.
    if value.span().to_range().is_none() && value.has("error") {
        return value.to_value(arena).to_string();
    }
    format_from_source(&Value::Null, json)
}
