//! Streams records, as `replay` does, and stores the output in a [`Recording`].

use super::catalog_ids::AliasResolver;
use super::pacing::ChunkPosition;
use super::recording::{
    Conversation, RecordedChunk, RecordedPart, RecordedTurn, Recording, SerializedMessage,
};
use crate::batch::chunker::{Chunker, DEFAULT_CHUNK_CHARS};
use crate::batch::replay::{Replayer, Step};
use crate::batch::{
    AppliedTurn, Choice, StateMode, Status, TurnContext, TurnHandler, TurnStreamer, Verdict,
    apply_turns,
};
use crate::catalog::Catalogs;
use crate::diagnostic::Diagnostic;
use crate::input::timestamps::{TurnTiming, measure_turn_timings};
use crate::input::{Record, Turn};
use crate::json::Value;
use crate::protocol::extension::Extension;
use crate::protocol::message::{Message, MessageKind, is_from_renderer};
use crate::response::blocks::extract_text;
use crate::response::stream::MessageExtent;
use crate::response::{Emitted, StreamOptions};
use crate::state::SurfaceStore;
use bumpalo::Bump;
use std::collections::HashMap;
use std::mem::take;
use std::num::NonZeroUsize;

/// Builds a [`Recording`] from records. Threads can share it.
///
/// ```
/// use a2ui_batch::traffic::{Recorder, Recording};
/// use a2ui_batch::{Arena, Catalogs, Checker, Record, Turn, replay::Replayer};
///
/// let recorder = Recorder::for_load(Replayer::new(Checker::new(Catalogs::basic())));
/// let turns = [Turn::Text(r#"{"version": "1.0", "createSurface": {"surfaceId": "s"}}"#)];
/// let mut recording = Recording::default();
/// recorder.record(&Arena::new(), &Record::new(&turns), &mut recording);
/// assert_eq!(recording.len(), 1);
/// ```
#[derive(Clone, Debug)]
pub struct Recorder {
    /// Whether invalid records are kept. A turn with an error is then recorded as the model wrote
    /// it, or if a block cannot be parsed, as far as the stream emitted it.
    pub include_invalid: bool,
    /// If set, a record whose events have timestamps is paced by them, this many times as fast. The
    /// records must be read with [`Input::whole_rows`](crate::Input::whole_rows).
    pub recorded_speed: Option<f64>,
    replayer: Replayer,
    /// The options for also streaming each response as one chunk, which is the answer to a request
    /// that is not streamed.
    unchunked_options: Option<StreamOptions>,
    /// Whether to delete a surface before a later turn creates it again. The checker replaces such
    /// a surface, but a renderer rejects the message.
    deletes_before_recreating: bool,
}

impl Recorder {
    /// Creates a recorder for [`serve`](super::serve), which also keeps each turn whole, as
    /// messages and as text.
    pub fn for_serve(replayer: Replayer) -> Self {
        Recorder { unchunked_options: Some(replayer.options.clone()), ..Self::for_load(replayer) }
    }

    /// Creates a recorder for [`load`](super::load), which keeps only the deltas.
    pub fn for_load(mut replayer: Replayer) -> Self {
        replayer.options.sparse = true;
        Recorder {
            include_invalid: false,
            recorded_speed: None,
            unchunked_options: None,
            deletes_before_recreating: replayer.checker.state != StateMode::Canvas,
            replayer,
        }
    }

    /// Returns the verdict on `record`, and adds it to `recording` if it has a message to send.
    pub fn record<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        recording: &mut Recording,
    ) -> Verdict {
        // An agent sends one answer, so only the first of a provider's choices is recorded.
        let record = &record.first_choice();
        let Replayer { checker, chunk_size, options } = &self.replayer;
        let mut handler =
            RecordHandler::new(TurnStreamer::new(checker, *chunk_size, options), &checker.catalogs);
        let verdict = apply_turns(checker, arena, record, &mut handler);
        let verdict = handler.streamer.complete_verdict(arena, record, verdict);
        let is_invalid = verdict.status == Status::Invalid;
        if verdict.status == Status::Unreadable || (is_invalid && !self.include_invalid) {
            return verdict;
        }

        let StreamOutput { mut turns, recording: mut addition, mut aliases, .. } = handler.output;
        let mut contexts = handler.contexts;
        if let Some(options) = &self.unchunked_options {
            let streamer = TurnStreamer::new(checker, Some(NonZeroUsize::MAX), options);
            let mut unchunked = RecordHandler::new(streamer, &checker.catalogs);
            apply_turns(checker, arena, record, &mut unchunked);
            addition.append(unchunked.output.recording);
            for (turn, whole) in turns.iter_mut().zip(unchunked.output.turns) {
                turn.unstreamed_parts =
                    whole.chunks.into_iter().flat_map(|chunk| chunk.parts).collect();
            }
        }
        if is_invalid {
            self.replace_failed_turns(arena, record, &mut contexts, &mut turns, &mut aliases);
        }
        if self.deletes_before_recreating {
            insert_deletions(&mut turns, record);
        }
        let Some(first_message) = turns.iter().flat_map(RecordedTurn::iter_messages).next() else {
            return verdict;
        };
        let extension = first_message.extension;
        let timings = self.recorded_speed.and_then(|_| measure_turn_timings(record));
        for context in &contexts {
            let Some(turn) = turns.get_mut(context.number) else { continue };
            if self.unchunked_options.is_some() {
                self.record_raw_text(turn, context, &aliases);
            }
            if let Some(timing) = timings.as_ref().and_then(|timings| timings.get(context.index)) {
                self.apply_timing(turn, context, timing);
            }
        }
        addition.catalogs.entry(extension).or_default();
        addition.checker = Some(checker.clone());
        addition.conversations.push(Conversation { id: record.name(), extension, turns });
        recording.append(addition);
        verdict
    }

    fn record_raw_text(
        &self,
        turn: &mut RecordedTurn,
        context: &TurnContext<'_>,
        aliases: &AliasResolver<'_>,
    ) {
        let text = match context.content {
            Turn::Text(text) | Turn::Chunks(text, _) => aliases.resolve_text(text),
            Turn::Messages(messages) => {
                let sent: Vec<_> =
                    messages.iter().filter(|it| !is_from_renderer(it)).copied().collect();
                aliases.resolve_text(&format!("<a2ui-json>{}</a2ui-json>", Value::List(&sent)))
            }
        };
        // The recorded chunks do not fit a text that has been changed.
        let is_unchanged = context.content.text() == Some(&text);
        let content = if is_unchanged { context.content } else { Turn::Text(&text) };
        let chunk_ends = Chunker::new(&text, &content, self.replayer.chunk_size);
        turn.raw_chunks = chunk_ends
            .map(|end_offset| ChunkPosition { end_offset, recorded_seconds: None })
            .collect();
        turn.reached_token_limit = context.options.facts.reached_token_limit;
        turn.raw_text = text.into();
    }

    fn apply_timing(
        &self,
        turn: &mut RecordedTurn,
        context: &TurnContext<'_>,
        timing: &TurnTiming,
    ) {
        let speed = self.recorded_speed.unwrap_or(1.0);
        // A chunk that was not recorded may span two events. It must not wait for the second, as it
        // has the end of a message of the first.
        let overlap = match (context.content, self.replayer.chunk_size) {
            (Turn::Chunks(..), None) => 0,
            (_, size) => size.map_or(usize::MAX, NonZeroUsize::get).min(DEFAULT_CHUNK_CHARS) - 1,
        };
        let positions = turn.chunks.iter_mut().map(|chunk| &mut chunk.position);
        for position in positions.chain(&mut turn.raw_chunks) {
            let length = position.end_offset.saturating_sub(overlap).max(1);
            position.recorded_seconds = Some(timing.find_seconds(length) / speed);
        }
    }

    /// Replaces each of `turns` that failed with what the model wrote. The stream withholds invalid
    /// messages, and those are what `include_invalid` asks for.
    fn replace_failed_turns<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        contexts: &mut [TurnContext<'a>],
        turns: &mut Vec<RecordedTurn>,
        aliases: &mut AliasResolver<'a>,
    ) {
        if record.is_log {
            // One turn of a log can span several turn numbers, so all turns are replaced.
            turns.clear();
            for (number, context) in contexts.iter_mut().enumerate() {
                context.number = number;
            }
            turns.resize_with(contexts.len(), || RecordedTurn {
                has_failed: true,
                ..Default::default()
            });
        }
        for (turn, context) in turns.iter_mut().zip(contexts).filter(|(turn, _)| turn.has_failed) {
            let mut store = SurfaceStore::new(arena, &self.replayer.checker.catalogs);
            let segments = split_turn(&mut store, context);
            let has_parse_error = store.diagnostics().error_count() > 0;
            if has_parse_error && !record.is_log {
                continue;
            }
            let end_offset = context.content.text().map_or(0, str::len);
            let chunk = RecordedChunk {
                position: ChunkPosition { end_offset, recorded_seconds: None },
                parts: serialize_segments(arena, &segments, aliases).into(),
            };
            *turn = RecordedTurn {
                chunks: vec![chunk],
                unstreamed_parts: serialize_segments(arena, &segments, aliases),
                has_failed: has_parse_error,
                ..RecordedTurn::default()
            };
        }
    }
}

struct RecordHandler<'a> {
    streamer: TurnStreamer<'a>,
    output: StreamOutput<'a>,
    /// One for each turn of the record.
    contexts: Vec<TurnContext<'a>>,
}

impl<'a> RecordHandler<'a> {
    fn new(streamer: TurnStreamer<'a>, catalogs: &'a Catalogs) -> Self {
        let output = StreamOutput {
            turns: Vec::new(),
            recording: Recording::default(),
            aliases: AliasResolver::new(catalogs),
            scratch: Bump::new(),
        };
        RecordHandler { streamer, output, contexts: Vec::new() }
    }
}

impl<'a> TurnHandler<'a> for RecordHandler<'a> {
    const REPORTS_WARNINGS: bool = false;

    fn apply_turn(
        &mut self,
        store: &mut SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        errors: &mut Vec<Diagnostic>,
    ) -> AppliedTurn<'a> {
        self.contexts.push(*turn);
        self.streamer.stream_turn(store, turn, errors, |step| self.output.add_step(step))
    }

    fn after_conversation(&mut self, store: &mut SurfaceStore<'a>, _choice: Choice) {
        self.streamer.detect_warnings(store);
    }
}

/// What the stream has emitted for one record.
struct StreamOutput<'a> {
    /// Indexed by turn number, up to the last turn that has output.
    turns: Vec<RecordedTurn>,
    /// Has the extensions and catalog ids of the messages, and no conversation.
    recording: Recording,
    aliases: AliasResolver<'a>,
    scratch: Bump,
}

impl StreamOutput<'_> {
    fn add_step(&mut self, step: Step<'_>) {
        let mut parts = Vec::new();
        for emitted in step.emissions {
            match emitted {
                Emitted::Text(text) => parts.push(RecordedPart::Text(text.into())),
                Emitted::Error(_) => {}
                Emitted::Messages(messages) => {
                    for message in messages.iter() {
                        self.scratch.reset();
                        let value = message.parse_in(&self.scratch, MessageExtent::Delta);
                        let value = self.aliases.resolve_message(&self.scratch, value);
                        let serialized = SerializedMessage::new(&value);
                        let catalog_id = Message::from_value(&value)
                            .and_then(|view| view.body.str_at("catalogId"));
                        let catalog_ids = self.recording.catalogs.entry(serialized.extension);
                        catalog_ids.or_default().extend(catalog_id.map(String::from));
                        parts.push(RecordedPart::Message(serialized));
                    }
                }
            }
        }
        self.turns.resize_with(step.turn + 1, RecordedTurn::default);
        let turn = &mut self.turns[step.turn];
        turn.has_failed |= step.error.is_some();
        if !parts.is_empty() {
            let position = ChunkPosition { end_offset: step.text.len(), recorded_seconds: None };
            turn.chunks.push(RecordedChunk { position, parts: parts.into() });
        }
    }
}

/// Text, and the messages of the block that follows it. Either may be empty.
struct TurnSegment<'a> {
    text: &'a str,
    messages: &'a [Value<'a>],
}

/// Splits `turn` at its blocks without validating their messages. Parse errors go to `store`.
fn split_turn<'a>(store: &mut SurfaceStore<'a>, turn: &TurnContext<'a>) -> Vec<TurnSegment<'a>> {
    let response = match turn.content {
        Turn::Text(response) | Turn::Chunks(response, _) => response,
        Turn::Messages(messages) => return vec![TurnSegment { text: "", messages }],
    };
    let mut segments = Vec::new();
    let mut text_start = 0;
    turn.options.for_each_block(store, response, |_, (open_tag, block)| {
        let text = extract_text(response, text_start..open_tag.start);
        segments.push(TurnSegment { text, messages: block.messages });
        text_start = block.range.end.unwrap_or(response.len());
    });
    segments.push(TurnSegment {
        text: extract_text(response, text_start..response.len()),
        messages: &[],
    });
    segments
}

/// Returns the parts that an agent sends for `segments`, which omit the renderer's messages.
fn serialize_segments<'a>(
    arena: &'a Bump,
    segments: &[TurnSegment<'a>],
    aliases: &mut AliasResolver<'a>,
) -> Vec<RecordedPart> {
    let mut parts = Vec::new();
    for segment in segments {
        if !segment.text.is_empty() {
            parts.push(RecordedPart::Text(segment.text.into()));
        }
        for message in segment.messages.iter().filter(|message| !is_from_renderer(message)) {
            let message = aliases.resolve_message(arena, *message);
            parts.push(RecordedPart::Message(SerializedMessage::new(&message)));
        }
    }
    parts
}

/// Inserts a deletion before each message of `turns` that creates a surface of an earlier turn.
fn insert_deletions(turns: &mut [RecordedTurn], record: &Record<'_>) {
    let mut streamed = DeletionInserter { is_log: record.is_log, creation_turns: HashMap::new() };
    let mut unstreamed = streamed.clone();
    for (turn_index, turn) in turns.iter_mut().enumerate() {
        for chunk in &mut turn.chunks {
            chunk.parts = streamed.extend_parts(take(&mut chunk.parts).into(), turn_index).into();
        }
        turn.unstreamed_parts =
            unstreamed.extend_parts(take(&mut turn.unstreamed_parts), turn_index);
    }
}

#[derive(Clone)]
struct DeletionInserter {
    is_log: bool,
    /// The index of the turn that created each existing surface, by the JSON of its id.
    creation_turns: HashMap<String, usize>,
}

impl DeletionInserter {
    /// Returns `parts`, which are the next of the turn at `turn_index`, with their deletions.
    fn extend_parts(&mut self, parts: Vec<RecordedPart>, turn_index: usize) -> Vec<RecordedPart> {
        let mut extended = Vec::with_capacity(parts.len());
        for part in parts {
            if let RecordedPart::Message(message) = &part
                && let Some(id) = message.surface_id_json()
                && message.extension != Extension::V0_8
            {
                match message.kind {
                    Some(MessageKind::Create) => {
                        let previous = self.creation_turns.insert(id.to_owned(), turn_index);
                        // A second creation in one turn is the model's error, and must remain.
                        if previous.is_some_and(|index| index < turn_index || self.is_log) {
                            extended.extend(message.build_deletion().map(RecordedPart::Message));
                        }
                    }
                    Some(MessageKind::Delete) => {
                        self.creation_turns.remove(id);
                    }
                    _ => {}
                }
            }
            extended.push(part);
        }
        extended
    }
}
