//! The replies of one live conversation, which are split into events as their bytes arrive, and
//! read by the layouts like a recording.
//!
//! Only the JSON of the events is stored. [`EventLog::compact`] removes what a frontend has
//! replaced, so that cumulative AG-UI snapshots take linear memory.

use super::container::row::{RowData, parse_item, split_rows};
use super::container::row_buffer::LineSyntax;
use super::container::sse::find_last_event_end;
use super::conversation_key::ConversationKey;
use super::error::InputError;
use super::layout;
use super::record::Record;
use super::source::Input;
use crate::diagnostic::Diagnostic;
use crate::json::cursor::{JsonRef, LazyValue};
use crate::json::{ArenaVec, Value};
use bumpalo::Bump;
use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;
use std::time::Duration;

const KEEP_ALIVE_NAMES: [&[u8]; 4] = [b"ping", b"heartbeat", b"keepalive", b"keep-alive"];
const END_NAMES: [&[u8]; 3] = [b"done", b"end", b"close"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum EventRole {
    /// Replaces the A2UI activity whose id has this hash.
    ActivitySnapshot(u64),
    /// Changes an A2UI activity in a way that depends on its content.
    ActivityUpdate,
    /// AG-UI text and tool calls, of which middleware makes activities.
    ModelOutput,
    Other,
}

#[derive(Clone)]
struct LoggedEvent {
    /// Its range in `EventLog::json`.
    range: Range<usize>,
    role: EventRole,
    arrival: Duration,
}

#[derive(Default)]
pub(crate) struct EventLog {
    json: Vec<u8>,
    events: Vec<LoggedEvent>,
    /// The index of the first event of the current reply.
    reply_start: usize,
    /// The bytes after the last complete event.
    unsplit: Vec<u8>,
    /// Whether the current reply has had its last event. What follows that is ignored.
    pub has_ended: bool,
    /// Whether the UI is in AG-UI activities. A frontend then displays those, and not the tool
    /// calls that they were made of, so only they are read.
    pub reads_activities: bool,
    /// The context or thread that the server last named.
    pub context_id: Option<String>,
}

impl EventLog {
    pub fn start_reply(&mut self) {
        self.reply_start = self.events.len();
        self.has_ended = false;
        self.reads_activities = false;
    }

    /// Returns the indices of the events of the current reply.
    pub fn get_reply_range(&self) -> Range<usize> {
        self.reply_start..self.events.len()
    }

    pub fn get_arrival(&self, event_index: usize) -> Duration {
        self.events[event_index].arrival
    }

    pub fn byte_count(&self) -> usize {
        self.json.len() + self.unsplit.len()
    }

    /// Adds the events that `bytes`, which arrived at `arrival`, complete.
    ///
    /// # Errors
    ///
    /// Returns an error if an event is not JSON, or the log exceeds the size limit of `input`.
    pub fn push_bytes(
        &mut self,
        arena: &Bump,
        input: &Input,
        bytes: &[u8],
        arrival: Duration,
    ) -> Result<(), Box<Diagnostic>> {
        if self.byte_count() + bytes.len() > input.max_record_bytes {
            return Err(InputError::TooLarge { limit: input.max_record_bytes }.into());
        }
        let searched_length = self.unsplit.len();
        self.unsplit.extend_from_slice(bytes);
        if memchr::memchr2(b'\n', b'\r', bytes).is_none() {
            return Ok(());
        }
        let Some(end) = find_last_event_end(&self.unsplit, searched_length) else { return Ok(()) };
        let remainder = self.unsplit.split_off(end);
        let lines = std::mem::replace(&mut self.unsplit, remainder);
        self.push_lines(arena, input, &lines, arrival)
    }

    /// Adds what remains at the end of the body: a last event, or a reply that is one document.
    ///
    /// # Errors
    ///
    /// Returns an error if that is not JSON.
    pub fn finish_reply(
        &mut self,
        arena: &Bump,
        input: &Input,
        arrival: Duration,
    ) -> Result<(), Box<Diagnostic>> {
        let lines = take(&mut self.unsplit);
        match parse_item(arena, input, lines.trim_ascii()) {
            Ok(row) if !self.has_ended => self.push_event(input, row, lines.trim_ascii(), arrival),
            _ => self.push_lines(arena, input, &lines, arrival)?,
        }
        Ok(())
    }

    fn push_lines(
        &mut self,
        arena: &Bump,
        input: &Input,
        lines: &[u8],
        arrival: Duration,
    ) -> Result<(), Box<Diagnostic>> {
        for range in split_rows(LineSyntax::ServerSentEvents, lines, std::iter::empty()) {
            if self.has_ended {
                break;
            }
            let name = find_event_name(&lines[range.bytes.clone()]);
            let row = range.parse(arena, input, lines, 0);
            match row.data {
                // The container has put the data under the key `error`.
                RowData::Json(value) if name == b"error" => {
                    let json = value.to_value(arena).to_string();
                    self.push_event(input, value, json.as_bytes(), arrival);
                }
                _ if KEEP_ALIVE_NAMES.contains(&name) => {}
                RowData::Json(value) if !END_NAMES.contains(&name) || holds_output(value) => {
                    self.push_event(input, value, row.json, arrival);
                }
                RowData::Error(error) if !END_NAMES.contains(&name) => return Err(error),
                RowData::StreamEnd => self.has_ended = true,
                _ => {}
            }
            self.has_ended |= END_NAMES.contains(&name);
        }
        Ok(())
    }

    fn push_event(&mut self, input: &Input, event: JsonRef<'_>, json: &[u8], arrival: Duration) {
        let membership = layout::find_membership(input, event);
        self.has_ended = membership.ends_response;
        if let ConversationKey::Id(id) = membership.key
            && self.context_id.as_deref() != id.as_str()
        {
            self.context_id = id.as_str().map(String::from);
        }
        let role = classify_event(event);
        self.reads_activities |=
            matches!(role, EventRole::ActivitySnapshot(_) | EventRole::ActivityUpdate);
        let start = self.json.len();
        self.json.extend_from_slice(json);
        self.events.push(LoggedEvent { range: start..self.json.len(), role, arrival });
    }

    fn is_read(&self, event_index: usize) -> bool {
        let is_model_output = self.events[event_index].role == EventRole::ModelOutput;
        !(self.reads_activities && is_model_output && event_index >= self.reply_start)
    }

    /// Removes the events of the current reply that no longer affect it. The last snapshot of an
    /// activity moves to the index of its first, so the order of arrivals is lost.
    pub fn compact(&mut self) {
        if !self.reads_activities {
            return;
        }
        let reply = &self.events[self.reply_start..];
        let has_update = reply.iter().any(|event| event.role == EventRole::ActivityUpdate);
        let mut kept: Vec<LoggedEvent> = Vec::new();
        let mut snapshot_indices = HashMap::new();
        for event in reply.iter().filter(|event| event.role != EventRole::ModelOutput) {
            let index = match event.role {
                EventRole::ActivitySnapshot(id) if !has_update => {
                    *snapshot_indices.entry(id).or_insert(kept.len())
                }
                _ => kept.len(),
            };
            match kept.get_mut(index) {
                Some(replaced) => *replaced = event.clone(),
                None => kept.push(event.clone()),
            }
        }
        let history_length = reply.first().map_or(self.json.len(), |first| first.range.start);
        let mut json = self.json[..history_length].to_vec();
        self.events.truncate(self.reply_start);
        for event in kept {
            let start = json.len();
            json.extend_from_slice(&self.json[event.range]);
            self.events.push(LoggedEvent { range: start..json.len(), ..event });
        }
        self.json = json;
    }

    /// Returns the record that the events at `indices` are.
    pub fn decode<'a>(
        &'a self,
        arena: &'a Bump,
        input: &Input,
        indices: Range<usize>,
    ) -> Record<'a> {
        let rows = indices.filter(|index| self.is_read(*index)).filter_map(|index| {
            parse_item(arena, input, &self.json[self.events[index].range.clone()]).ok().copied()
        });
        let rows = ArenaVec::from_iter_in(rows, arena).into_bump_slice();
        let mut record = Record { fields: Value::List(&[]), ..Record::new(&[]) };
        if !rows.is_empty() {
            layout::read_conversation(
                arena,
                input,
                arena.alloc(LazyValue::from_items(rows)),
                &mut record,
            );
        }
        // Messages arrive as deltas, of which a later one may detach a component.
        record.is_log = true;
        record
    }
}

fn holds_output(event: JsonRef<'_>) -> bool {
    layout::is_messages(event) || layout::needs_grouping(event)
}

/// Returns the `event` field of the last event in `lines`, or nothing.
fn find_event_name(lines: &[u8]) -> &[u8] {
    let last_lines = lines.trim_ascii_end().rsplit(|byte| *byte == b'\n');
    let mut fields = last_lines.map(<[u8]>::trim_ascii).take_while(|line| !line.is_empty());
    fields.find_map(|line| line.strip_prefix(b"event:")).unwrap_or_default().trim_ascii()
}

fn classify_event(event: JsonRef<'_>) -> EventRole {
    let type_name = event.get("type").text();
    if ["TEXT_MESSAGE_", "TOOL_CALL_", "MESSAGES_SNAPSHOT"]
        .iter()
        .any(|it| type_name.starts_with(it))
    {
        return EventRole::ModelOutput;
    }
    if !type_name.starts_with("ACTIVITY_") || !layout::is_surface_activity(event) {
        return EventRole::Other;
    }
    if type_name != "ACTIVITY_SNAPSHOT" || event.get("replace").as_bool() == Some(false) {
        return EventRole::ActivityUpdate;
    }
    let id = event.get_any(&["messageId", "message_id"]).text();
    EventRole::ActivitySnapshot(layout::hash_value(&Value::Str(id)))
}
