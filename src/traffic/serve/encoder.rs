//! The interface between a playback and a wire protocol.

use crate::traffic::recording::{RecordedTurn, Track};
use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};
use std::io;

/// The error that a client receives for a turn that cannot be parsed to its end.
pub(super) const TURN_ERROR_MESSAGE: &str = "The model's output could not be read.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ResponseMode {
    /// Events for each chunk.
    Streaming,
    /// One event at the end of the turn, with its complete messages.
    Unary,
}

/// Serializes turns for one protocol. Each method appends to `events`, and each event is one JSON
/// text on one line. `suffix` is appended to every surface id.
pub(super) trait EventEncoder: Send {
    fn response_mode(&self) -> ResponseMode {
        ResponseMode::Streaming
    }

    /// Returns the chunks that pace the stream.
    fn track(&self) -> Track {
        Track::Parts
    }

    /// Called first, before any delay.
    fn encode_start(&mut self, _events: &mut Vec<String>) {}

    /// Called for each `index` of a chunk in the [`track`](Self::track) of `turn`.
    fn encode_chunk(
        &mut self,
        turn: &RecordedTurn,
        index: usize,
        suffix: &str,
        events: &mut Vec<String>,
    );

    /// Called instead of `encode_end` if the task is canceled.
    fn encode_cancellation(&mut self, _events: &mut Vec<String>) {}

    /// Called once, with the last turn.
    fn encode_end(&mut self, _turn: &RecordedTurn, _suffix: &str, _events: &mut Vec<String>) {}
}

/// Encodes each A2UI message as one event, and omits text.
pub(super) struct MessageEncoder;

impl EventEncoder for MessageEncoder {
    fn encode_chunk(
        &mut self,
        turn: &RecordedTurn,
        index: usize,
        suffix: &str,
        events: &mut Vec<String>,
    ) {
        events.extend(turn.chunks[index].iter_messages().map(|message| message.to_json(suffix)));
    }
}

/// Returns `event` as compact JSON, with its strings escaped like those of the messages inside it.
pub(super) fn to_json(event: &impl Serialize) -> String {
    let mut json = Vec::with_capacity(256);
    event
        .serialize(&mut Serializer::with_formatter(&mut json, EventFormatter))
        .expect("keys are strings, and recorded messages are valid JSON");
    String::from_utf8(json).expect("serde_json writes UTF-8")
}

/// Writes backspace and form feed as `\u` escapes, as `json::write` does.
struct EventFormatter;

impl Formatter for EventFormatter {
    fn write_char_escape<W>(&mut self, writer: &mut W, escape: CharEscape) -> io::Result<()>
    where
        W: io::Write + ?Sized,
    {
        let escape = match escape {
            CharEscape::Backspace => CharEscape::AsciiControl(0x08),
            CharEscape::FormFeed => CharEscape::AsciiControl(0x0c),
            other => other,
        };
        CompactFormatter.write_char_escape(writer, escape)
    }
}
