//! A record: one conversation, or the reason why a row holds none.

use super::field_path::FieldPath;
use super::origin::{TurnDetails, TurnLocation};
use super::row_path::find_path;
use super::source::Input;
use crate::diagnostic::Diagnostic;
use crate::json::Value;
use crate::json::cursor::{self, JsonRef};
use crate::json::write::ObjectWriter;
use bumpalo::Bump;

/// What a model put out in one turn.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Turn<'a> {
    /// A response.
    Text(&'a str),
    /// A response, and the chunks that it was recorded in.
    Chunks(&'a str, &'a [&'a str]),
    /// Messages that were stored as JSON and not as text.
    Messages(&'a [Value<'a>]),
}

impl<'a> Turn<'a> {
    /// The response, unless the turn was stored as messages.
    pub fn text(&self) -> Option<&'a str> {
        match *self {
            Turn::Text(text) | Turn::Chunks(text, _) => Some(text),
            Turn::Messages(_) => None,
        }
    }
}

/// One unit of a dataset, which gets one verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record<'a> {
    /// The row's own id, a string or a number.
    pub id: Option<Value<'a>>,
    /// The name of the file.
    pub source: &'a str,
    /// The line, or the index in a list, from 1.
    pub row: usize,
    /// The row as JSON: a list for a conversation that spans rows, `null` for a file that is one
    /// response. See [`Input::decodes_all_fields`](super::Input::decodes_all_fields).
    pub fields: Value<'a>,
    /// The bytes of the row, with its line ending, if it is a line of its file.
    pub line: Option<&'a [u8]>,
    /// The bytes that it was read from, if it was read from text.
    pub raw: &'a [u8],
    /// Whether the turns are a log of what went over the wire.
    pub is_log: bool,
    /// The model's turns, or why they cannot be found. Where a provider gave several choices, each
    /// further one follows as a conversation of its own, with the turns that led to it.
    pub turns: Result<&'a [Turn<'a>], Box<Diagnostic>>,
    /// How many of the first turns were put to the model, as examples or history. They set up the
    /// state, and are not judged.
    pub given: usize,
    /// Where in `turns` those further conversations begin.
    pub(crate) restarts: &'a [usize],
    /// What the layout recorded about each of `turns`. It is empty if no layout read them.
    pub(crate) turn_details: &'a [TurnDetails<'a>],
    /// The offset that the spans in `turn_details` give to the first byte of `line`, or else `raw`.
    pub(crate) span_offset: usize,
    /// The key of the row under which the turns are a log of messages.
    pub(crate) log_key: Option<&'a str>,
    /// Whether `turns` is the error of a row that fits no layout.
    pub(crate) has_unknown_layout: bool,
    /// The options that it was read with, if the job writes rows out again.
    pub(crate) input: Option<&'a Input>,
}

impl<'a> Record<'a> {
    /// A conversation that comes from no file.
    pub fn new(turns: &'a [Turn<'a>]) -> Self {
        Record {
            id: None,
            source: "",
            row: 1,
            fields: Value::Null,
            line: None,
            raw: &[],
            is_log: false,
            turns: Ok(turns),
            given: 0,
            restarts: &[],
            turn_details: &[],
            span_offset: 0,
            log_key: None,
            has_unknown_layout: false,
            input: None,
        }
    }

    /// Returns the turns of each conversation, or with `is_stateless` each turn by itself. Each run
    /// comes with the index of its first turn.
    pub(crate) fn split_conversations(
        &self,
        is_stateless: bool,
    ) -> impl Iterator<Item = (usize, &'a [Turn<'a>])> + use<'a> {
        let turns = *self.turns.as_ref().unwrap_or(&&[][..]);
        let mut restarts = self.restarts.iter().copied();
        let mut next_index = 0;
        std::iter::from_fn(move || {
            let start = next_index;
            next_index =
                if is_stateless { start + 1 } else { restarts.next().unwrap_or(turns.len()) };
            let conversation = turns.get(start..next_index)?;
            (!conversation.is_empty()).then_some((start, conversation))
        })
    }

    pub(crate) fn get_turn_details(&self, turn_index: usize) -> TurnDetails<'a> {
        self.turn_details.get(turn_index).copied().unwrap_or_default()
    }

    /// Returns the path in the row of the field that holds the turn at `turn_index`.
    #[cold]
    pub(crate) fn find_turn_path(&self, turn_index: usize) -> Option<String> {
        let span = match self.get_turn_details(turn_index).origin.locations().next()? {
            TurnLocation::Value(span) | TurnLocation::Chunks(&[(span, _), ..]) => span,
            _ => return None,
        };
        let text = self.line.unwrap_or(self.raw);
        let start = text.iter().position(|byte| matches!(byte, b'{' | b'['))?;
        let arena = Bump::new();
        let row =
            cursor::parse_bytes(&arena, &text[start..], Some(self.span_offset + start)).ok()?;
        find_path(row, &|value: JsonRef<'_>| value.span() == span).filter(|path| !path.is_empty())
    }

    /// Returns the same row as an unreadable record.
    pub(crate) fn with_error(&self, error: Box<Diagnostic>) -> Self {
        Record { turns: Err(error), given: 0, restarts: &[], turn_details: &[], ..*self }
    }

    /// The record without its further choices.
    pub(crate) fn first_choice(&self) -> Self {
        let turns =
            self.turns.clone().map(|all| self.restarts.first().map_or(all, |end| &all[..*end]));
        Record { turns, restarts: &[], ..*self }
    }

    /// Returns `fields`, followed by each of its rows if it spans several.
    pub(crate) fn iter_rows(&self) -> impl Iterator<Item = Value<'a>> + use<'a> {
        std::iter::once(self.fields).chain(self.fields.items().iter().copied())
    }

    /// Returns the first value of `field` in the record's row or rows that is not `null`.
    pub(crate) fn find_field(&self, field: &FieldPath) -> Option<Value<'a>> {
        let mut rows = std::iter::once(&self.fields).chain(self.fields.items());
        rows.find_map(|row| field.find_first(row).copied().filter(|it| !matches!(it, Value::Null)))
    }

    /// The row's id as text, or else its source and row.
    pub fn name(&self) -> String {
        match self.id {
            Some(Value::Str(id)) => id.to_owned(),
            Some(id) => id.to_string(),
            None => format!("{}:{}", self.source, self.row),
        }
    }

    /// Appends the record as it would stand in a JSON Lines file: its own lines, byte for byte, if
    /// it has any. It begins a new line, as the file before may have ended without one.
    pub fn write_row(&self, out: &mut Vec<u8>) {
        end_line(out);
        if let Some(line) = self.line {
            return out.extend_from_slice(line);
        }
        let mut row = String::new();
        if matches!(self.fields, Value::Null) {
            let mut fields = ObjectWriter::new(&mut row);
            self.write_id(fields.write_key("id"));
            let text = String::from_utf8_lossy(self.raw);
            // As a response, a log would be judged by other rules.
            match self.is_log_file().then(|| join_log_messages(&text)).flatten() {
                Some(messages) => fields.write_key("messages").push_str(&messages),
                None if self.turns.is_ok() => fields.write_text("response", &*text),
                None => fields.write_text("unreadable", &*text),
            }
            fields.finish();
        } else {
            row = crate::json::write::format_from_source(&self.fields, self.raw);
        }
        out.extend(row.bytes().chain(*b"\n"));
    }

    /// Whether its one turn is a whole file of messages.
    pub(crate) fn is_log_file(&self) -> bool {
        self.is_log && matches!(self.fields, Value::Null)
    }

    /// Appends the id as JSON.
    pub(crate) fn write_id(&self, out: &mut String) {
        match &self.id {
            Some(id) => crate::json::write::write_compact(out, id),
            None => crate::json::write::write_string(out, &self.name()),
        }
    }
}

/// Ends the last line of `rows`, if it is open.
pub(crate) fn end_line(rows: &mut Vec<u8>) {
    if rows.last().is_some_and(|last| *last != b'\n') {
        rows.push(b'\n');
    }
}

/// Returns the messages of the log `text` as a list on one line, or `None` if it is not strict JSON.
fn join_log_messages(text: &str) -> Option<String> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let mut list = String::from("[");
    let mut start = 0;
    while let Some(value) = values.next() {
        value.ok()?;
        let json = text[start..values.byte_offset()].trim();
        start = values.byte_offset();
        let items = json.strip_circumfix('[', ']').unwrap_or(json).trim();
        if list.len() > 1 && !items.is_empty() {
            list.push(',');
        }
        crate::json::write::write_on_one_line(&mut list, items);
    }
    Some(list + "]")
}
