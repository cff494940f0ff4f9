//! Feeds recorded turns to the stream, one chunk at a time.
//!
//! The stream keeps no source positions for the blocks that it accepts. So it only reports whether
//! a record has warnings, and a record that has any is parsed whole to locate them.
//! So is a record with errors, for its score.

use super::checker::Checker;
use super::chunker::Chunker;
use super::conversation::{
    AppliedTurn, Choice, DefaultHandler, TurnContext, TurnHandler, apply_turns,
};
use super::verdict::{Streamed, Verdict, append_errors};
use crate::diagnostic::{Diagnostic, Error, Fix, Interface};
use crate::format::Format;
use crate::input::{Record, Turn};
use crate::json::{ArenaVec, Value, write};
use crate::response::blocks::{ParseOptions, TagMode};
use crate::response::diagnostic_spans::build_located_diagnostics;
use crate::response::stream::Stream;
use crate::response::{Emissions, StreamOptions};
use crate::state::SurfaceStore;
use bumpalo::Bump;
use std::num::NonZeroUsize;

/// The output of one chunk.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step<'s> {
    /// The index of the response in the conversation.
    pub turn: usize,
    /// The index of the chunk in the response. Output at the end of a response counts to its last
    /// chunk.
    pub chunk: usize,
    /// The response up to the end of this chunk.
    pub text: &'s str,
    /// The parts that were emitted.
    pub emissions: Emissions<'s>,
    /// The error that ended the response.
    pub error: Option<&'s Error>,
    /// The interface that `write_json` formats help for.
    pub(super) interface: Interface,
}

/// Streams the turns of one record, for a [`TurnHandler`] to delegate to.
pub(crate) struct TurnStreamer<'a> {
    checker: &'a Checker,
    /// Characters per chunk, or `None` for the recorded chunks.
    chunk_size: Option<NonZeroUsize>,
    options: &'a StreamOptions,
    pub counts: Streamed,
    may_have_warnings: bool,
    discards_messages: bool,
}

impl<'a> TurnStreamer<'a> {
    pub fn new(
        checker: &'a Checker,
        chunk_size: Option<NonZeroUsize>,
        options: &'a StreamOptions,
    ) -> Self {
        TurnStreamer {
            checker,
            chunk_size,
            options,
            counts: Streamed::default(),
            may_have_warnings: checker.lint,
            discards_messages: false,
        }
    }

    /// Declares that no `visit` reads a message, so that no memory is charged for serializing them.
    pub fn discard_messages(self) -> Self {
        TurnStreamer { discards_messages: true, ..self }
    }

    /// Streams every turn of `record`, calls `visit` for each chunk that has output, and returns
    /// the verdict.
    pub(super) fn stream_record(
        self,
        arena: &'a Bump,
        record: &Record<'a>,
        visit: impl FnMut(Step<'_>),
    ) -> Verdict {
        let checker = self.checker;
        let mut handler = StreamHandler { streamer: self, visit };
        let verdict = apply_turns(checker, arena, record, &mut handler);
        handler.streamer.complete_verdict(arena, record, verdict)
    }

    /// Streams `turn` into `store`, appends its errors to `errors`, and calls `visit` for each
    /// chunk that has output.
    pub fn stream_turn(
        &mut self,
        store: &mut SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        errors: &mut Vec<Diagnostic>,
        mut visit: impl FnMut(Step<'_>),
    ) -> AppliedTurn<'a> {
        let mut parse_options = turn.options;
        let mut serialized = String::new();
        if let Turn::Messages(messages) = turn.content {
            parse_options.tag_mode = TagMode::Untagged;
            parse_options.format = Some(Format::Json);
            write::write_compact(&mut serialized, &Value::List(messages));
        }
        let text = turn.content.text().unwrap_or(&serialized);
        if parse_options.assumes_surfaces {
            add_implicit_surfaces(store, parse_options, text);
        }

        let mut stream = Stream::new(parse_options, self.options.clone(), Some(text));
        stream.output.discards_messages = self.discards_messages;
        let mut chunk_ends = Chunker::new(text, &turn.content, self.chunk_size);
        let mut chunk_count = 0_usize;
        loop {
            let chunk_end = chunk_ends.next();
            let is_closing = chunk_end.is_none();
            let received = &text[..chunk_end.unwrap_or(text.len())];
            chunk_count += usize::from(!is_closing);
            let mut error = stream.parse_chunk(store, received, text, is_closing).err();
            if is_closing && error.is_none() {
                error = report_recording_error(&stream, store, text);
            }
            if stream.output.has_parts() || error.is_some() {
                self.update_first_output(&stream, chunk_count);
                let chunk_index = chunk_count.saturating_sub(1);
                for error in stream.output.errors().chain(&error) {
                    append_stream_error(errors, error, turn, chunk_index);
                }
                visit(Step {
                    turn: turn.number,
                    chunk: chunk_index,
                    text: received,
                    emissions: stream.output.iter_emissions(text),
                    error: error.as_ref(),
                    interface: self.checker.interface,
                });
            }
            if is_closing || error.is_some() {
                break;
            }
        }

        self.counts.chunks += chunk_count;
        self.may_have_warnings |= stream.has_untagged_block || stream.output.has_repairs;
        self.detect_warnings(store);
        AppliedTurn {
            blocks: &[],
            format: stream.format,
            message_count: stream.output.counts.0,
            component_count: stream.output.counts.1,
            is_rejected: false,
        }
    }

    /// Returns the chunk counts of the turns so far.
    #[cfg(feature = "traffic")]
    pub fn get_counts(&self) -> Streamed {
        self.counts
    }

    /// Records whether `store` has warnings. A handler calls this after each conversation.
    pub fn detect_warnings(&mut self, store: &SurfaceStore<'_>) {
        self.may_have_warnings |= !store.diagnostics().warnings.is_empty();
    }

    /// Adds the chunk counts and the warnings to `verdict`, which `apply_turns` returned.
    pub fn complete_verdict(
        &self,
        arena: &'a Bump,
        record: &Record<'a>,
        mut verdict: Verdict,
    ) -> Verdict {
        if record.turns.is_err() {
            return verdict;
        }
        verdict.stream = Some(self.counts);
        if self.may_have_warnings || !verdict.errors.is_empty() {
            let whole = apply_turns(self.checker, arena, record, &mut DefaultHandler);
            // The stream has undone the blocks that it rejected.
            verdict.effect = whole.effect;
            if whole.errors.iter().any(|error| !error.code.is_warning()) {
                verdict.whole_score = Some(whole.compute_score());
            }
            let denied = whole.errors.into_iter().filter(|error| error.code.is_warning());
            if self.may_have_warnings {
                verdict.warnings = denied.chain(whole.warnings).collect();
            }
            verdict.finalize_status(self.checker);
        }
        verdict
    }

    /// `turn_chunk_count` is the number of chunks of the current turn that `stream` has been fed.
    #[inline]
    fn update_first_output(&mut self, stream: &Stream<'_>, turn_chunk_count: usize) {
        let chunk_count = self.counts.chunks + turn_chunk_count;
        if stream.output.has_messages() {
            self.counts.first_message.get_or_insert(chunk_count);
        }
        if stream.output.has_renderable_surface {
            self.counts.first_render.get_or_insert(chunk_count);
        }
    }
}

struct StreamHandler<'a, F> {
    streamer: TurnStreamer<'a>,
    visit: F,
}

impl<'a, F: FnMut(Step<'_>)> TurnHandler<'a> for StreamHandler<'a, F> {
    const REPORTS_WARNINGS: bool = false;

    fn apply_turn(
        &mut self,
        store: &mut SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        errors: &mut Vec<Diagnostic>,
    ) -> AppliedTurn<'a> {
        self.streamer.stream_turn(store, turn, errors, &mut self.visit)
    }

    fn after_conversation(&mut self, store: &mut SurfaceStore<'a>, _choice: Choice) {
        self.streamer.detect_warnings(store);
    }
}

/// Adds the surfaces that `text` updates without creating them. That depends on the whole turn, so
/// it must precede the first chunk.
fn add_implicit_surfaces(store: &mut SurfaceStore<'_>, options: ParseOptions, text: &str) {
    let mut message_lists = ArenaVec::new_in(store.arena());
    options.for_each_block(store, text, |_, (_, block)| message_lists.push(block.messages));
    store.add_implicit_surfaces(message_lists.into_iter().flatten());
    // The stream reports the parse errors itself.
    store.start_turn();
}

/// Adds the error of `text` as a whole to `store`, if `stream` found one, and returns it.
fn report_recording_error(
    stream: &Stream<'_>,
    store: &mut SurfaceStore<'_>,
    text: &str,
) -> Option<Error> {
    let (kind, anchor) = stream.get_recording_error()?;
    store.diagnostics_mut().add(kind, anchor);
    Error::fail_if_any(build_located_diagnostics(
        store.arena(),
        &store.diagnostics().errors,
        text,
        &[],
    ))
    .err()
}

#[cold]
fn append_stream_error(
    errors: &mut Vec<Diagnostic>,
    error: &Error,
    turn: &TurnContext<'_>,
    chunk_index: usize,
) {
    let locate = |diagnostic: &Diagnostic| {
        let mut located = diagnostic.clone();
        located.turn = Some(turn.number);
        located.chunk = Some(chunk_index);
        // The positions refer to serialized messages, which the caller does not have.
        if turn.content.text().is_none() {
            located.line = None;
            located.column = None;
            located.span = None;
            located.fix = located.fix.map(|fix| Fix { edits: Vec::new(), ..fix });
        }
        located
    };
    append_errors(errors, || error.diagnostics().iter().map(locate));
}
