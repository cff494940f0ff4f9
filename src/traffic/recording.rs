//! What the stream emitted for each record, stored as JSON text so that sending only copies bytes.

use super::pacing::ChunkPosition;
use crate::batch::Checker;
use crate::json::{Value, parse, write};
use crate::protocol::extension::Extension;
use crate::protocol::message::{self, MessageKind};
use bumpalo::Bump;
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Conversations that are ready to be sent. A [`Recorder`](super::Recorder) creates them.
#[derive(Debug, Default)]
pub struct Recording {
    pub(super) conversations: Vec<Conversation>,
    /// The extensions of the records, each with the catalog ids that its messages name.
    pub(super) catalogs: BTreeMap<Extension, BTreeSet<String>>,
    /// The options that the records were validated with. `None` if there is no record.
    pub(super) checker: Option<Checker>,
}

impl Recording {
    /// Returns the number of records.
    pub fn len(&self) -> usize {
        self.conversations.len()
    }

    /// Returns true if there is no record.
    pub fn is_empty(&self) -> bool {
        self.conversations.is_empty()
    }

    /// Returns the number of records that are paced by their own timestamps.
    pub fn count_timed_records(&self) -> usize {
        let is_timed = |conversation: &&Conversation| {
            let mut chunks = conversation.turns.iter().flat_map(|turn| &turn.chunks);
            chunks.any(|chunk| chunk.position.recorded_seconds.is_some())
        };
        self.conversations.iter().filter(is_timed).count()
    }

    /// Appends the records of `other`.
    pub fn append(&mut self, other: Recording) {
        self.conversations.extend(other.conversations);
        for (extension, catalog_ids) in other.catalogs {
            self.catalogs.entry(extension).or_default().extend(catalog_ids);
        }
        self.checker = self.checker.take().or(other.checker);
    }

    /// Returns the conversation at `index` modulo the length. The recording must not be empty.
    pub(super) fn get_wrapping(&self, index: usize) -> &Conversation {
        &self.conversations[index % self.len()]
    }
}

/// One record. It contains at least one message.
#[derive(Debug)]
pub(super) struct Conversation {
    pub id: String,
    /// The extension of its first message.
    pub extension: Extension,
    pub turns: Vec<RecordedTurn>,
}

#[derive(Debug, Default)]
pub(super) struct RecordedTurn {
    pub chunks: Vec<RecordedChunk>,
    /// The parts of a response that is not streamed. Empty unless recorded for `serve`.
    pub unstreamed_parts: Vec<RecordedPart>,
    /// Whether the turn ends in text that cannot be parsed as messages.
    pub has_failed: bool,
    pub reached_token_limit: bool,
    /// The response as the model wrote it. Empty unless recorded for `serve`.
    pub raw_text: Box<str>,
    /// The end of each chunk of `raw_text`.
    pub raw_chunks: Vec<ChunkPosition>,
}

/// One of the two ways in which a turn is divided into chunks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Track {
    /// What the stream emitted: prose, and messages as deltas.
    Parts,
    RawText,
}

impl RecordedTurn {
    /// Returns the position of the chunk at `index` of `track`, and whether it has A2UI. Every
    /// chunk of the raw text may.
    pub fn get_chunk(&self, track: Track, index: usize) -> Option<(ChunkPosition, bool)> {
        match track {
            Track::Parts => {
                self.chunks.get(index).map(|chunk| (chunk.position, chunk.has_messages()))
            }
            Track::RawText => self.raw_chunks.get(index).map(|position| (*position, true)),
        }
    }

    /// Returns what [`get_chunk`](Self::get_chunk) does, for each chunk of `track`.
    pub fn iter_chunks(&self, track: Track) -> impl Iterator<Item = (ChunkPosition, bool)> {
        (0..).map_while(move |index| self.get_chunk(track, index))
    }

    pub fn get_raw_delta(&self, index: usize) -> &str {
        let start = self.raw_chunks[..index].last().map_or(0, |previous| previous.end_offset);
        &self.raw_text[start..self.raw_chunks[index].end_offset]
    }

    pub fn iter_messages(&self) -> impl Iterator<Item = &SerializedMessage> {
        self.chunks.iter().flat_map(RecordedChunk::iter_messages)
    }
}

/// The parts that the stream emitted for one chunk.
#[derive(Debug)]
pub(super) struct RecordedChunk {
    pub position: ChunkPosition,
    pub parts: Box<[RecordedPart]>,
}

impl RecordedChunk {
    pub fn iter_messages(&self) -> impl Iterator<Item = &SerializedMessage> {
        self.parts.iter().filter_map(RecordedPart::as_message)
    }

    pub fn has_messages(&self) -> bool {
        self.iter_messages().next().is_some()
    }
}

#[derive(Debug)]
pub(super) enum RecordedPart {
    Text(Box<str>),
    Message(SerializedMessage),
}

impl RecordedPart {
    pub fn as_message(&self) -> Option<&SerializedMessage> {
        match self {
            RecordedPart::Message(message) => Some(message),
            RecordedPart::Text(_) => None,
        }
    }
}

/// A message as compact JSON. Its writers take a `suffix` to append to the surface id, which must
/// need no JSON escaping.
#[derive(Debug)]
pub(super) struct SerializedMessage {
    json: Box<RawValue>,
    /// The byte range of the surface id in `json`, including its quotes.
    surface_id_range: Option<Range<usize>>,
    pub extension: Extension,
    pub kind: Option<MessageKind>,
    /// The key that names the kind, or `unknown`.
    pub type_name: &'static str,
}

impl SerializedMessage {
    pub fn new(value: &Value<'_>) -> Self {
        let view = message::Message::from_value(value);
        let mut json = String::new();
        let mut surface_id_range = None;
        match view.filter(|view| view.surface_id().is_some()) {
            None => write::write_compact(&mut json, value),
            Some(view) => write_object(&mut json, value, view.key, |json, body| {
                write_object(json, body, "surfaceId", |json, surface_id| {
                    let start = json.len();
                    write::write_compact(json, surface_id);
                    surface_id_range = Some(start..json.len());
                })
            }),
        }
        let extension = Extension::from_message(value);
        let mut type_names = extension.protocol().message_keys().iter().map(|(key, _)| *key);
        let type_name = type_names.find(|name| view.is_some_and(|view| view.key == *name));
        SerializedMessage {
            json: RawValue::from_string(json).expect("json::write produces valid JSON"),
            surface_id_range,
            extension,
            type_name: type_name.unwrap_or("unknown"),
            kind: view.map(|view| view.kind),
        }
    }

    /// Returns a `deleteSurface` message for the surface of this message, or `None` if this
    /// message has no surface id or no version.
    pub fn build_deletion(&self) -> Option<SerializedMessage> {
        let arena = Bump::new();
        let value = parse::parse_value(&arena, &[self.json.get().as_bytes()])?;
        let surface_id = Value::Str(message::Message::from_value(&value)?.surface_id()?);
        let body = Value::from_pairs(&arena, [("surfaceId", surface_id)]);
        let members = [("version", *value.get("version")?), ("deleteSurface", body)];
        Some(SerializedMessage::new(&Value::from_pairs(&arena, members)))
    }

    /// Returns the surface id as a JSON string literal.
    pub fn surface_id_json(&self) -> Option<&str> {
        self.surface_id_range.clone().map(|range| &self.json.get()[range])
    }

    /// Returns the JSON, with the surface id as it was recorded.
    pub fn as_json(&self) -> &str {
        self.json.get()
    }

    /// Returns the length of the JSON in bytes.
    pub fn len(&self) -> usize {
        self.json.get().len()
    }

    pub fn to_json(&self, suffix: &str) -> String {
        let mut json = String::with_capacity(self.len() + suffix.len());
        self.write_json(suffix, &mut json);
        json
    }

    pub fn write_json(&self, suffix: &str, out: &mut String) {
        self.write_range(0..self.len(), suffix, out);
    }

    /// Appends the surface id as JSON, or `null` if there is none.
    pub fn write_surface_id(&self, suffix: &str, out: &mut String) {
        match self.surface_id_range.clone() {
            Some(range) => self.write_range(range, suffix, out),
            None => out.push_str("null"),
        }
    }

    /// `range` must contain the surface id, if there is one.
    fn write_range(&self, range: Range<usize>, suffix: &str, out: &mut String) {
        let json = self.json.get();
        let Some(surface_id_range) = &self.surface_id_range else {
            out.push_str(&json[range]);
            return;
        };
        let closing_quote = surface_id_range.end - 1;
        out.extend([&json[range.start..closing_quote], suffix, &json[closing_quote..range.end]]);
    }
}

/// Serializes `message` with `suffix` after its surface id, as part of a larger JSON value.
pub(super) struct SuffixedMessage<'m> {
    pub message: &'m SerializedMessage,
    pub suffix: &'m str,
}

impl Serialize for SuffixedMessage<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.suffix.is_empty() {
            return self.message.json.serialize(serializer);
        }
        let json = self.message.to_json(self.suffix);
        RawValue::from_string(json).map_err(S::Error::custom)?.serialize(serializer)
    }
}

/// Appends `object` as JSON, and calls `write_value` to write the value of `key`.
fn write_object(
    out: &mut String,
    object: &Value<'_>,
    key: &str,
    mut write_value: impl FnMut(&mut String, &Value<'_>),
) {
    out.push('{');
    for (index, member) in object.members().iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write::write_string(out, member.key);
        out.push(':');
        if member.key == key {
            write_value(out, &member.value);
        } else {
            write::write_compact(out, &member.value);
        }
    }
    out.push('}');
}
