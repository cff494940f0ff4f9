//! Streams recorded responses one chunk at a time, and serializes the output of each chunk.

pub use super::turn_streamer::Step;

use super::checker::{Checker, ReplayOptions};
use super::turn_streamer::TurnStreamer;
use super::verdict::Verdict;
use crate::diagnostic::Diagnostic;
use crate::input::Record;
use crate::json::memory_limit::with_half_of_memory;
use crate::json::write::{self, ObjectWriter};
use crate::response::stream::MessageExtent;
use crate::response::{Emitted, StreamOptions, build_a2a_data_part, build_a2a_text_part};
use bumpalo::Bump;
use std::num::NonZeroUsize;

/// Streams records. Threads can share it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replayer {
    /// The catalogs, format and state mode.
    pub checker: Checker,
    /// Characters per chunk. By default a record's own chunks are used, or else 40.
    pub chunk_size: Option<NonZeroUsize>,
    /// The options of each stream.
    pub options: StreamOptions,
}

impl Replayer {
    /// Creates a replayer with the command's defaults.
    pub fn new(checker: Checker) -> Self {
        Replayer { checker, chunk_size: None, options: StreamOptions::default() }
    }

    /// Returns a checker whose verdicts are those of [`replay`](Self::replay).
    pub fn into_checker(mut self) -> Checker {
        self.checker.stream =
            Some(ReplayOptions { chunk_size: self.chunk_size, stream: self.options });
        self.checker
    }

    /// Streams every turn of `record`, calls `visit` for each chunk that has output, and returns
    /// the verdict.
    pub fn replay<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        visit: impl FnMut(Step<'_>),
    ) -> Verdict {
        let streamer = TurnStreamer::new(&self.checker, self.chunk_size, &self.options);
        // The other half is for `visit`, which parses the emitted messages again.
        with_half_of_memory(arena, || streamer.stream_record(arena, record, visit))
    }
}

/// The form in which messages are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emit {
    /// Only what a partial message has gained.
    #[default]
    Delta,
    /// All of a partial message, each time it grows.
    Whole,
    /// Deltas, as A2A parts.
    A2a,
}

impl Step<'_> {
    /// Appends a JSON line for each part: `{"id", "turn", "chunk"}` with `"text"`, `"a2ui"` or
    /// `"error"`. With [`Emit::A2a`], text and messages are instead a list under `"parts"`.
    /// `scratch` is reset for each part.
    pub fn write_json(
        &self,
        record: &Record<'_>,
        emit: Emit,
        scratch: &mut Bump,
        out: &mut String,
    ) {
        for emitted in self.emissions.clone().chain(self.error.map(Emitted::Error)) {
            let mut fields = ObjectWriter::new(out);
            record.write_id(fields.write_key("id"));
            fields.write_count("turn", self.turn);
            fields.write_count("chunk", self.chunk);
            scratch.reset();
            match (emitted, emit) {
                (Emitted::Text(text), Emit::A2a) => {
                    let part = build_a2a_text_part(scratch, text);
                    fields
                        .write_list("parts", &[part], |part, out| write::write_compact(out, part));
                }
                (Emitted::Messages(messages), Emit::A2a) => {
                    fields.write_list("parts", &messages, |message, out| {
                        write::write_compact(
                            out,
                            &build_a2a_data_part(
                                scratch,
                                message.parse_in(scratch, MessageExtent::Delta),
                            ),
                        )
                    });
                }
                (Emitted::Text(text), _) => fields.write_text("text", text),
                (Emitted::Messages(messages), _) => {
                    fields.write_list("a2ui", &messages, |message, out| {
                        let extent = if emit == Emit::Delta {
                            MessageExtent::Delta
                        } else {
                            MessageExtent::Whole
                        };
                        message.write_json(scratch, extent, out)
                    });
                }
                (Emitted::Error(error), _) => {
                    let error = error.for_interface(self.interface);
                    write_errors(fields.write_key("error"), error.diagnostics());
                }
            }
            fields.finish();
            out.push('\n');
        }
    }
}

/// Appends the JSON line for a record that has no response to replay.
pub fn write_unreadable(record: &Record<'_>, verdict: &Verdict, out: &mut String) {
    let mut fields = ObjectWriter::new(out);
    record.write_id(fields.write_key("id"));
    fields.write_count("turn", 0);
    fields.write_count("chunk", 0);
    write_errors(fields.write_key("error"), &verdict.errors);
    fields.finish();
    out.push('\n');
}

/// Appends the first of `diagnostics` as an object, with any others under its key `more`.
fn write_errors(out: &mut String, diagnostics: &[Diagnostic]) {
    let Some((first, others)) = diagnostics.split_first() else {
        out.push_str("null");
        return;
    };
    let mut fields = ObjectWriter::new(out);
    first.write_fields(&mut fields);
    if !others.is_empty() {
        fields.write_list("more", others, Diagnostic::write_json);
    }
    fields.finish();
}
