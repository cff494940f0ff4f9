//! AG-UI: a turn is a run, and its prose is text messages. Its A2UI is an `a2ui-surface` activity
//! whose snapshots contain every message of the turn so far, or tool calls, or stays in the text.

use super::config::AgUiEvents;
use super::encoder::{EventEncoder, TURN_ERROR_MESSAGE, to_json};
use super::tool_calls::{Segment, SegmentKind, build_segments};
use crate::traffic::recording::{
    RecordedChunk, RecordedPart, RecordedTurn, SuffixedMessage, Track,
};
use serde::{Deserialize, Serialize};

/// Each snapshot repeats all earlier messages. From this size on, the next snapshot is sent only
/// when the turn has grown by a quarter, which keeps the stream linear in the response's size.
const SNAPSHOT_THROTTLE_BYTES: usize = 64 << 10;

/// The body of a request.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with threadId and runId")]
pub(super) struct RunInput {
    pub thread_id: Option<String>,
    pub run_id: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
enum Event<'e> {
    RunStarted {
        thread_id: &'e str,
        run_id: &'e str,
    },
    RunFinished {
        thread_id: &'e str,
        run_id: &'e str,
    },
    RunError {
        message: &'e str,
    },
    TextMessageStart {
        message_id: &'e str,
        role: &'e str,
    },
    TextMessageContent {
        message_id: &'e str,
        delta: &'e str,
    },
    TextMessageEnd {
        message_id: &'e str,
    },
    ToolCallStart {
        tool_call_id: &'e str,
        tool_call_name: &'e str,
    },
    ToolCallArgs {
        tool_call_id: &'e str,
        delta: &'e str,
    },
    ToolCallEnd {
        tool_call_id: &'e str,
    },
    ToolCallResult {
        message_id: &'e str,
        tool_call_id: &'e str,
        role: &'e str,
        content: &'e str,
    },
    ActivitySnapshot {
        message_id: &'e str,
        activity_type: &'e str,
        replace: bool,
        content: SnapshotContent<'e>,
    },
}

#[derive(Serialize)]
struct SnapshotContent<'e> {
    a2ui_operations: Vec<SuffixedMessage<'e>>,
}

/// Encodes the events of one run.
pub(super) struct AgUiEncoder {
    stream_id: String,
    thread_id: String,
    run_id: String,
    /// The id of the text message that has started and not ended.
    open_text_id: Option<String>,
    ended_text_count: usize,
    /// The total size of the A2UI messages played so far.
    played_bytes: usize,
    /// The value of `played_bytes` at the last snapshot.
    snapshot_bytes: usize,
    event_kind: AgUiEvents,
    /// For tool calls: the segments that have not been sent completely, the next one last.
    unsent_segments: Vec<Segment>,
    /// How many bytes of the next segment have been sent.
    segment_offset: usize,
    /// For tool calls: the total size of the segments, less what has been sent.
    unsent_bytes: usize,
}

impl AgUiEncoder {
    /// `run_id` defaults to `stream_id`.
    pub fn new(
        stream_id: String,
        thread_id: String,
        run_id: Option<String>,
        event_kind: AgUiEvents,
    ) -> Self {
        AgUiEncoder {
            run_id: run_id.unwrap_or_else(|| stream_id.clone()),
            stream_id,
            thread_id,
            open_text_id: None,
            ended_text_count: 0,
            played_bytes: 0,
            snapshot_bytes: 0,
            event_kind,
            unsent_segments: Vec::new(),
            segment_offset: 0,
            unsent_bytes: 0,
        }
    }

    fn encode_text(&mut self, delta: &str, events: &mut Vec<String>) {
        let message_id = match &self.open_text_id {
            Some(id) => id,
            None => {
                let id = format!("{}-{}", self.stream_id, self.ended_text_count);
                events
                    .push(to_json(&Event::TextMessageStart { message_id: &id, role: "assistant" }));
                self.open_text_id.insert(id)
            }
        };
        events.push(to_json(&Event::TextMessageContent { message_id, delta }));
    }

    fn end_text(&mut self, events: &mut Vec<String>) {
        let Some(message_id) = &self.open_text_id.take() else { return };
        events.push(to_json(&Event::TextMessageEnd { message_id }));
        self.ended_text_count += 1;
    }

    /// Sends the next `byte_count` bytes of the segments, rounded up to whole characters.
    fn encode_segments(&mut self, mut byte_count: usize, events: &mut Vec<String>) {
        while byte_count > 0
            && let Some(segment) = self.unsent_segments.pop()
        {
            let start = self.segment_offset;
            let end = segment.text.ceil_char_boundary(start + byte_count);
            self.encode_segment(&segment, start..end, events);
            byte_count = byte_count.saturating_sub(end - start);
            self.unsent_bytes -= end - start;
            self.segment_offset = 0;
            if end < segment.text.len() {
                self.segment_offset = end;
                self.unsent_segments.push(segment);
            }
        }
    }

    fn encode_segment(
        &mut self,
        segment: &Segment,
        range: std::ops::Range<usize>,
        events: &mut Vec<String>,
    ) {
        let delta = &segment.text[range.clone()];
        let SegmentKind::Call { name, result } = &segment.kind else {
            return self.encode_text(delta, events);
        };
        let tool_call_id = &format!("call-{}-{}", self.stream_id, self.unsent_segments.len());
        if range.start == 0 {
            self.end_text(events);
            events.push(to_json(&Event::ToolCallStart { tool_call_id, tool_call_name: name }));
        }
        events.push(to_json(&Event::ToolCallArgs { tool_call_id, delta }));
        if range.end < segment.text.len() {
            return;
        }
        events.push(to_json(&Event::ToolCallEnd { tool_call_id }));
        if let Some(content) = result {
            let message_id = &format!("result-{tool_call_id}");
            events.push(to_json(&Event::ToolCallResult {
                message_id,
                tool_call_id,
                role: "tool",
                content,
            }));
        }
    }

    /// `chunks` is the turn so far, and ends with the new chunk.
    fn encode_activity_chunk(
        &mut self,
        chunks: &[RecordedChunk],
        suffix: &str,
        events: &mut Vec<String>,
    ) {
        let Some(chunk) = chunks.last() else { return };
        for part in &chunk.parts {
            match part {
                RecordedPart::Text(text) => self.encode_text(text, events),
                RecordedPart::Message(message) => {
                    self.end_text(events);
                    self.played_bytes += message.len();
                }
            }
        }
        let min_growth =
            if self.snapshot_bytes < SNAPSHOT_THROTTLE_BYTES { 0 } else { self.snapshot_bytes / 4 };
        if self.played_bytes > self.snapshot_bytes + min_growth {
            events.push(self.encode_snapshot(chunks, suffix));
        }
    }

    fn encode_snapshot(&mut self, chunks: &[RecordedChunk], suffix: &str) -> String {
        self.snapshot_bytes = self.played_bytes;
        let messages = chunks.iter().flat_map(RecordedChunk::iter_messages);
        let a2ui_operations = messages.map(|message| SuffixedMessage { message, suffix }).collect();
        to_json(&Event::ActivitySnapshot {
            message_id: &format!("a2ui-surface-{}", self.stream_id),
            activity_type: "a2ui-surface",
            replace: true,
            content: SnapshotContent { a2ui_operations },
        })
    }
}

impl EventEncoder for AgUiEncoder {
    fn encode_start(&mut self, events: &mut Vec<String>) {
        events
            .push(to_json(&Event::RunStarted { thread_id: &self.thread_id, run_id: &self.run_id }));
    }

    fn track(&self) -> Track {
        match self.event_kind {
            AgUiEvents::Activity => Track::Parts,
            AgUiEvents::ToolCall | AgUiEvents::Text => Track::RawText,
        }
    }

    fn encode_chunk(
        &mut self,
        turn: &RecordedTurn,
        index: usize,
        suffix: &str,
        events: &mut Vec<String>,
    ) {
        match self.event_kind {
            AgUiEvents::Activity => {
                self.encode_activity_chunk(&turn.chunks[..=index], suffix, events)
            }
            AgUiEvents::Text => self.encode_text(turn.get_raw_delta(index), events),
            AgUiEvents::ToolCall => {
                if index == 0 {
                    self.unsent_segments = build_segments(turn, suffix);
                    self.unsent_segments.reverse();
                    self.unsent_bytes = self.unsent_segments.iter().map(|it| it.text.len()).sum();
                }
                // The segments are spread evenly over the chunks of the raw text.
                self.encode_segments(
                    self.unsent_bytes.div_ceil(turn.raw_chunks.len() - index),
                    events,
                );
            }
        }
    }

    fn encode_end(&mut self, turn: &RecordedTurn, suffix: &str, events: &mut Vec<String>) {
        self.end_text(events);
        if self.played_bytes > self.snapshot_bytes {
            events.push(self.encode_snapshot(&turn.chunks, suffix));
        }
        // An agent that only forwards text does not know that the text is invalid.
        let last_event = if turn.has_failed && self.event_kind != AgUiEvents::Text {
            Event::RunError { message: TURN_ERROR_MESSAGE }
        } else {
            Event::RunFinished { thread_id: &self.thread_id, run_id: &self.run_id }
        };
        events.push(to_json(&last_event));
    }
}
