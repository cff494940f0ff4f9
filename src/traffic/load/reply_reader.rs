//! Reads and verifies the replies of one client session.
//!
//! The time to the first message or render is the arrival of the first event that brings one.
//! It is found by a search over the prefixes of the reply, before events are discarded.

use super::client::Client;
use super::request_error::RequestError;
use super::ui_hash::{EMPTY_HASH, combine_hashes};
use super::verifier::{FinalUi, NextStep, Verifier};
use crate::batch::{AppliedTurn, TurnContext, TurnHandler, TurnStreamer, apply_turns};
use crate::diagnostic::Diagnostic;
use crate::input::Turn;
use crate::input::event_log::EventLog;
use crate::json::reset_arena;
use crate::protocol::message::Message;
use crate::response::StreamOptions;
use crate::state::SurfaceStore;
use bumpalo::Bump;
use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::time::Instant;

/// The log is compacted when it has this size, and then each time that it has doubled.
const MIN_COMPACTION_BYTES: usize = 8 << 10;

/// A chunk that closes an incomplete tree fails, and emits nothing. One of this size cannot have
/// both the end of a message and the end of a close tag.
const PROBE_CHUNK_CHARS: NonZeroUsize = NonZeroUsize::new(12).unwrap();

/// The times of one reply, measured from when its request was due.
#[derive(Clone, Copy, Default)]
pub(super) struct ReplyTimes {
    pub first_message: Option<Duration>,
    pub first_render: Option<Duration>,
    /// The arrival of the last event, or else the end of the body.
    pub completion: Duration,
}

pub(super) struct ReplyReader<'r> {
    verifier: &'r Verifier,
    log: EventLog,
    /// The combined hash of the UI after each earlier reply.
    history_hash: u64,
    /// The UI after the previous reply.
    previous_ui: FinalUi,
    request_start: Instant,
    /// The events before this index have been searched for the first message and render.
    searched_count: usize,
    compaction_threshold: usize,
    pub times: ReplyTimes,
    /// The messages of the current reply, once it is found to be valid.
    pub message_count: usize,
    pub byte_count: usize,
    /// Why the last reply was rejected.
    pub failure_detail: Option<String>,
}

/// Calls `function` with this thread's arena, which is empty.
fn with_arena<T>(function: impl FnOnce(&Bump) -> T) -> T {
    thread_local!(static ARENA: RefCell<Bump> = RefCell::default());
    ARENA.with_borrow_mut(|arena| {
        let result = function(arena);
        reset_arena(arena);
        result
    })
}

impl<'r> ReplyReader<'r> {
    pub fn new(verifier: &'r Verifier) -> Self {
        ReplyReader {
            verifier,
            log: EventLog::default(),
            history_hash: EMPTY_HASH,
            previous_ui: FinalUi::default(),
            message_count: 0,
            byte_count: 0,
            request_start: Instant::now(),
            searched_count: 0,
            compaction_threshold: MIN_COMPACTION_BYTES,
            times: ReplyTimes::default(),
            failure_detail: None,
        }
    }

    pub fn context_id(&self) -> Option<&str> {
        self.log.context_id.as_deref()
    }

    pub fn has_ended(&self) -> bool {
        self.log.has_ended
    }

    pub fn start_reply(&mut self, request_start: Instant) {
        self.log.start_reply();
        self.request_start = request_start;
        self.searched_count = self.log.get_reply_range().start;
        self.times = ReplyTimes::default();
        self.message_count = 0;
        self.byte_count = 0;
    }

    /// Reads the next `bytes` of the body.
    pub fn push_bytes(&mut self, bytes: &[u8]) -> Result<(), RequestError> {
        let arrival = self.request_start.elapsed();
        self.times.completion = arrival;
        self.byte_count += bytes.len();
        with_arena(|arena| self.log.push_bytes(arena, &self.verifier.input, bytes, arrival))
            .map_err(|error| self.reject_stream(&error))?;
        if self.log.reads_activities && self.log.byte_count() > self.compaction_threshold {
            self.compact_log();
        }
        Ok(())
    }

    /// Verifies the reply, whose last event or last byte has been pushed.
    pub fn verify_reply(&mut self) -> Result<NextStep, RequestError> {
        let verifier = self.verifier;
        if !self.log.has_ended {
            self.times.completion = self.request_start.elapsed();
        }
        with_arena(|arena| self.log.finish_reply(arena, &verifier.input, self.times.completion))
            .map_err(|error| self.reject_stream(&error))?;
        if !self.log.has_ended && verifier.client != Client::Sse {
            self.failure_detail = Some("the reply ended before its final event".into());
            return Err(RequestError::InvalidStream);
        }
        if self.log.reads_activities {
            verifier.has_seen_activity.store(true, Relaxed);
        }
        self.log.reads_activities = verifier.has_seen_activity.load(Relaxed);
        self.compact_log();

        let reply = self.log.get_reply_range();
        let result = self.hash_events(0..reply.end);
        if let Ok(ui) = result {
            self.history_hash = combine_hashes(self.history_hash, ui.hash);
            self.message_count = ui.message_count.saturating_sub(self.previous_ui.message_count);
            self.previous_ui = ui;
            if let Some(step) = verifier.find_next_step(self.history_hash) {
                return Ok(step);
            }
        }
        // A backend that keeps no context answers each request with the first turn of a record.
        if reply.start > 0
            && let Ok(FinalUi { hash, .. }) = self.hash_events(reply)
            && hash != EMPTY_HASH
            && verifier.find_next_step(combine_hashes(EMPTY_HASH, hash)).is_some()
        {
            return Ok(NextStep::EndSession);
        }
        let FinalUi { hash, .. } = result.map_err(|error| self.reject_stream(&error))?;
        let detail = match hash {
            EMPTY_HASH => "the reply has no UI",
            _ => "the messages are valid, but no record has this UI after this many turns",
        };
        self.failure_detail = Some(detail.into());
        Err(RequestError::StateMismatch)
    }

    /// Returns the UI after the events at `indices`.
    fn hash_events(&self, indices: Range<usize>) -> Result<FinalUi, Box<Diagnostic>> {
        with_arena(|arena| {
            let record = self.log.decode(arena, &self.verifier.input, indices);
            self.verifier.hash_final_ui(arena, &record)
        })
    }

    fn reject_stream(&mut self, error: &Diagnostic) -> RequestError {
        self.failure_detail = Some(format!("{}: {}", error.code, error.message));
        RequestError::InvalidStream
    }

    fn compact_log(&mut self) {
        let mut candidates = self.searched_count..self.log.get_reply_range().end;
        if self.times.first_message.is_none() {
            let index = find_first_index(candidates.clone(), |it| self.probe(it).has_message);
            self.times.first_message = index.map(|index| self.log.get_arrival(index));
            candidates.start = index.unwrap_or(candidates.end);
        }
        if self.times.first_render.is_none() {
            let index = find_first_index(candidates, |it| self.probe(it).can_render);
            self.times.first_render = index.map(|index| self.log.get_arrival(index));
        }
        self.log.compact();
        self.searched_count = self.log.get_reply_range().end;
        self.compaction_threshold = MIN_COMPACTION_BYTES.max(2 * self.log.byte_count());
    }

    /// Returns the state of the current reply up to and including `event_index`.
    fn probe(&self, event_index: usize) -> ReplyProgress {
        let Verifier { checker, input, .. } = self.verifier;
        let options = StreamOptions { sparse: true, ..StreamOptions::default() };
        with_arena(|arena| {
            let record = self.log.decode(arena, input, 0..event_index + 1);
            let create_streamer = |size| TurnStreamer::new(checker, Some(size), &options);
            let mut handler = ProbeHandler {
                history_turn_count: self.previous_ui.turn_count,
                history_streamer: create_streamer(NonZeroUsize::MAX),
                reply_streamer: create_streamer(PROBE_CHUNK_CHARS),
                progress: ReplyProgress::default(),
            };
            apply_turns(checker, arena, &record, &mut handler);
            handler.progress
        })
    }
}

#[derive(Default)]
struct ReplyProgress {
    has_message: bool,
    /// Whether one of its messages has left a surface with a root.
    can_render: bool,
}

/// Applies turns that may be incomplete, and observes those of the current reply.
struct ProbeHandler<'a> {
    history_turn_count: usize,
    history_streamer: TurnStreamer<'a>,
    reply_streamer: TurnStreamer<'a>,
    progress: ReplyProgress,
}

impl<'a> TurnHandler<'a> for ProbeHandler<'a> {
    const REPORTS_WARNINGS: bool = false;

    fn apply_turn(
        &mut self,
        store: &mut SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        errors: &mut Vec<Diagnostic>,
    ) -> AppliedTurn<'a> {
        let is_history = turn.index < self.history_turn_count;
        let Turn::Messages(messages) = turn.content else {
            let streamer =
                if is_history { &mut self.history_streamer } else { &mut self.reply_streamer };
            let applied = streamer.stream_turn(store, turn, errors, |_| {});
            let counts = self.reply_streamer.get_counts();
            self.progress.has_message |= counts.first_message.is_some();
            self.progress.can_render |= counts.first_render.is_some();
            return applied;
        };
        // A stream would check the tree, which is incomplete, together with the last message.
        for message in messages {
            store.apply_message(message);
            if !is_history {
                let surface_id = Message::from_value(message).and_then(|it| it.surface_id());
                self.progress.has_message = true;
                self.progress.can_render |= surface_id.is_some_and(|id| store.can_render(id, None));
            }
        }
        store.mark_checked();
        let message_count = messages.len();
        AppliedTurn {
            blocks: &[],
            format: None,
            message_count,
            component_count: 0,
            is_rejected: false,
        }
    }
}

/// Returns the first of `indices` from which on `predicate` is true. The search is exponential, as
/// an early index is both more likely and cheaper to test.
fn find_first_index(indices: Range<usize>, predicate: impl Fn(usize) -> bool) -> Option<usize> {
    let mut low = indices.start;
    let mut step = 1;
    let mut high = loop {
        if low >= indices.end {
            return None;
        }
        let candidate = (low + step).min(indices.end) - 1;
        if predicate(candidate) {
            break candidate;
        }
        low = candidate + 1;
        step *= 2;
    };
    while low < high {
        let middle = low.midpoint(high);
        if predicate(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Some(high)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::traffic::Recording;
    use serde_json::{Value as Json, json};

    #[test]
    fn search_finds_every_index() {
        for first in 3..40 {
            assert_eq!(
                find_first_index(3..39, |index| index >= first),
                (first < 39).then_some(first)
            );
        }
    }

    /// Returns the indices of the events that bring the first message and the first render.
    fn find_first_events(events: &[Json]) -> [Option<u64>; 2] {
        let verifier = Verifier::new(Client::Sse, &Recording::default());
        let mut reader = ReplyReader::new(&verifier);
        for (index, event) in events.iter().enumerate() {
            let bytes = format!("data: {event}\n\n");
            let arrival = Duration::from_secs(index as u64);
            reader
                .log
                .push_bytes(&Bump::new(), &verifier.input, bytes.as_bytes(), arrival)
                .unwrap();
            if index % 3 == 2 {
                reader.compact_log();
            }
        }
        reader.compact_log();
        [reader.times.first_message, reader.times.first_render].map(|time| Some(time?.as_secs()))
    }

    #[test]
    fn first_message_and_render_are_those_of_their_events() {
        let build_update = |component| json!({"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": [component]}});
        let catalog_id = crate::Protocol::V0_9.basic_catalog_id();
        let messages = [
            json!({"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": catalog_id}}),
            build_update(json!({"id": "a", "component": "Divider"})),
            build_update(json!({"id": "root", "component": "Row", "children": ["a", "b"]})),
            build_update(json!({"id": "b", "component": "Divider"})),
        ];
        assert_eq!(find_first_events(&messages), [Some(0), Some(2)]);
        assert_eq!(find_first_events(&messages[..2]), [Some(0), None]);

        let build_text = |delta: String| json!({"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": delta});
        let mut events = vec![build_text("Hello. ".into()), build_text("<a2ui-json>[".into())];
        events.extend(messages.iter().map(|message| build_text(format!("{message},"))));
        assert_eq!(find_first_events(&events), [Some(2), Some(4)]);

        let snapshots = (0..=4).map(|count| {
            let content = json!({"a2ui_operations": messages[..count]});
            json!({"type": "ACTIVITY_SNAPSHOT", "messageId": "x", "activityType": "a2ui-surface", "content": content})
        });
        assert_eq!(find_first_events(&Vec::from_iter(snapshots)), [Some(1), Some(3)]);

        let updates = messages.iter().map(|message| {
            let parts = json!([{"text": "Hi."}, {"data": message, "mediaType": "application/a2ui+json"}]);
            json!({"taskId": "t", "status": {"state": "working", "message": {"role": "agent", "parts": parts}}})
        });
        assert_eq!(find_first_events(&Vec::from_iter(updates)), [Some(0), Some(2)]);
    }
}
