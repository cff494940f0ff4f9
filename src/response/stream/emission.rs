//! The output of a stream. Text and JSON messages are stored as ranges of the response, and
//! compiled messages as values in the arena of the store. They are parsed, copied or serialized only
//! if the caller reads them.

use crate::diagnostic::Error;
use crate::json::memory_limit::charge_serialization;
use crate::json::scan::{BracketStack, MAX_NESTING, Scanner};
use crate::json::{ArenaVec, Document, Value, parse, write};
use crate::protocol::message::Message;
use crate::response::parser::Part;
use crate::state::SurfaceStore;
use bumpalo::Bump;
use std::ops::Range;

/// An offset at which incomplete JSON parses once its open string and brackets are closed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TruncationPoint {
    pub offset: usize,
    pub brackets: BracketStack,
    pub is_in_string: bool,
    /// Whether the text before `offset` needs no repair.
    is_strict_json: bool,
}

impl TruncationPoint {
    /// Returns the point at the current offset of `scanner`, which must be after a token.
    #[inline(always)]
    pub fn from_scanner(scanner: &Scanner) -> Self {
        TruncationPoint {
            offset: scanner.offset,
            brackets: scanner.brackets,
            is_in_string: false,
            is_strict_json: scanner.is_strict,
        }
    }

    /// Returns the point before the comma or whitespace that `scanner` has just consumed.
    #[inline(always)]
    pub fn after_last_value(scanner: &Scanner) -> Self {
        TruncationPoint { offset: scanner.value_end, ..Self::from_scanner(scanner) }
    }

    /// Returns the point at the current offset of `scanner`, which must be in a string.
    #[inline(always)]
    pub fn in_open_string(scanner: &Scanner) -> Self {
        TruncationPoint { is_in_string: true, ..Self::from_scanner(scanner) }
    }

    /// Parses `prefix`, followed by `text` from `start` to this point, followed by the quote and
    /// the brackets that close everything deeper than `depth`.
    pub fn parse_healed<'a>(
        &self,
        arena: &'a Bump,
        prefix: &str,
        text: &str,
        start: usize,
        depth: usize,
    ) -> Option<parse::ParsedValue<'a>> {
        let mut buffer = [0; MAX_NESTING + 1];
        let suffix = self.brackets.write_closers(self.is_in_string, depth, &mut buffer);
        parse::parse_fragment(
            arena,
            &[prefix.as_bytes(), &text.as_bytes()[start..self.offset], suffix],
        )
    }

    /// Appends the quote and the brackets that close everything deeper than `depth`.
    pub fn write_closers(&self, out: &mut String, depth: usize) {
        let mut buffer = [0; MAX_NESTING + 1];
        let closers = self.brackets.write_closers(self.is_in_string, depth, &mut buffer);
        out.extend(closers.iter().map(|&byte| char::from(byte)));
    }
}

/// A JSON message up to a truncation point.
#[derive(Clone, Debug)]
pub(super) struct Snapshot {
    pub start: usize,
    /// The number of brackets that are open around the message.
    pub depth: usize,
    pub end: TruncationPoint,
    /// The range of the items that were emitted before and have not changed. A delta omits it.
    pub unchanged: Range<usize>,
}

impl Snapshot {
    /// Returns the message as a value. `text` is the response.
    pub fn parse_message<'a>(
        &self,
        arena: &'a Bump,
        text: &str,
        extent: MessageExtent,
    ) -> Value<'a> {
        let Snapshot { start, depth, end, unchanged } = self;
        let parsed = if extent == MessageExtent::Delta && !unchanged.is_empty() {
            let header = &text[*start..unchanged.start];
            end.parse_healed(arena, header, text, unchanged.end, *depth)
        } else {
            end.parse_healed(arena, "", text, *start, *depth)
        };
        parsed.map_or(Value::Null, |parsed| parsed.value)
    }
}

/// Which part of an emitted message is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MessageExtent {
    Whole,
    /// The message without the items that were emitted before and have not changed.
    Delta,
}

/// An emitted message.
#[derive(Clone)]
pub(super) enum Emission<'a> {
    Json(Snapshot),
    /// A message that undoes the earlier emissions of the next message.
    DataReset(Value<'a>),
    /// A message that was compiled from a compact format, or is a correction.
    Compiled(Value<'a>),
}

impl<'a> Emission<'a> {
    /// Returns true if this is a later snapshot of the same message as `earlier`.
    fn supersedes(&self, earlier: &Emission<'_>) -> bool {
        match (self, earlier) {
            (Emission::Json(snapshot), Emission::Json(earlier)) => snapshot.start == earlier.start,
            _ => false,
        }
    }

    /// Returns the message as a value. `text` is the response.
    pub fn parse_message(&self, arena: &'a Bump, text: &str, extent: MessageExtent) -> Value<'a> {
        match self {
            Emission::Json(snapshot) => snapshot.parse_message(arena, text, extent),
            Emission::DataReset(message) | Emission::Compiled(message) => *message,
        }
    }

    /// Like [`parse_message`](Self::parse_message), but the result borrows only from `arena`.
    fn copy_message<'b>(&self, arena: &'b Bump, text: &str, extent: MessageExtent) -> Value<'b> {
        match self {
            Emission::Json(snapshot) => snapshot.parse_message(arena, text, extent),
            Emission::DataReset(message) | Emission::Compiled(message) => message.copy_to(arena),
        }
    }
}

/// Appends `added` to the `history` of a block, which has only the last snapshot of each message.
#[inline]
pub(super) fn record_emissions<'a>(
    history: &mut ArenaVec<'a, Emission<'a>>,
    added: &[PendingEmission<'a>],
) {
    // The memory limit must not interrupt the loop, as `added` is emitted whole or not at all.
    history.reserve(added.len());
    for PendingEmission { emission, .. } in added {
        match history.last_mut() {
            _ if matches!(emission, Emission::DataReset(_)) => {}
            Some(last) if emission.supersedes(last) => *last = emission.clone(),
            _ => history.push(emission.clone()),
        }
    }
}

pub(super) struct PendingEmission<'a> {
    pub emission: Emission<'a>,
    /// Whether the message's surface can be rendered after it. It is computed only until the
    /// stream has a renderable surface, and is false after that.
    pub is_renderable: bool,
}

pub(super) enum OutputPart {
    /// A range of the response.
    Text(Range<usize>),
    /// A range of indices into [`OutputBuffer::messages`].
    Messages(Range<usize>),
    Error(Error),
}

/// The budget for the total length of corrections: a base, and an amount per byte of the response.
const CORRECTION_BASE_BUDGET: usize = 1 << 16;
const CORRECTION_BUDGET_PER_BYTE: usize = 4;

/// The parts and messages of the current chunk, and totals for the whole stream.
#[derive(Default)]
pub(crate) struct OutputBuffer<'a> {
    pub(super) parts: Vec<OutputPart>,
    pub(super) messages: Vec<PendingEmission<'a>>,
    /// Whether a surface could be rendered after any emitted message.
    pub has_renderable_surface: bool,
    /// The number of accepted messages, and the number of components in them.
    pub counts: (usize, usize),
    /// Whether any block needed a repair.
    pub has_repairs: bool,
    /// The total length of the messages that corrected earlier emissions.
    correction_bytes: usize,
    /// Whether the caller reads no message, so that their serialized size is not charged.
    pub discards_messages: bool,
}

impl<'a> OutputBuffer<'a> {
    /// Removes the parts and messages of the previous chunk.
    #[inline]
    pub(super) fn clear(&mut self) {
        self.messages.clear();
        if self.has_parts() {
            self.parts.clear();
        }
    }

    /// Returns whether incomplete content may be emitted. That can take a correction as large as its
    /// surface, so corrections have a budget in proportion to the response `text`.
    #[inline]
    pub(super) fn can_afford_corrections(&self, text: &str) -> bool {
        self.correction_bytes <= CORRECTION_BASE_BUDGET + CORRECTION_BUDGET_PER_BYTE * text.len()
    }

    /// Emits `message`, which is not text of the response and has been applied to `store`.
    pub(super) fn push_built_message(&mut self, store: &SurfaceStore<'a>, message: &Value<'a>) {
        let is_renderable = !self.has_renderable_surface
            && Message::from_value(message)
                .and_then(|message| message.surface_id())
                .is_some_and(|id| store.can_render(id, None));
        if !self.discards_messages {
            charge_serialization(store.arena(), message, 0);
        }
        let emission = Emission::Compiled(*message);
        self.messages.push(PendingEmission { emission, is_renderable });
    }

    /// Adds the serialized length of the correction `message` to `correction_bytes`.
    pub(super) fn count_correction(&mut self, arena: &Bump, message: &Value<'_>) {
        charge_serialization(arena, message, 0);
        let mut json = String::new();
        write::write_compact(&mut json, message);
        self.correction_bytes += json.len();
    }

    /// Adds `messages` and their components to `counts`.
    pub(super) fn count_messages(&mut self, messages: &[Value<'_>]) {
        for message in messages.iter().filter_map(Message::from_value) {
            self.counts.0 += 1;
            self.counts.1 += message.components().len();
        }
    }

    pub(super) fn push_text_part(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.parts.push(OutputPart::Text(range));
        }
    }

    /// Adds one part for the messages from `first_index` on, if there are any.
    #[inline]
    pub(super) fn push_messages_part(&mut self, first_index: usize) {
        if first_index < self.messages.len() {
            self.has_renderable_surface |=
                self.messages[first_index..].iter().any(|message| message.is_renderable);
            self.parts.push(OutputPart::Messages(first_index..self.messages.len()));
        }
    }

    pub fn has_parts(&self) -> bool {
        !self.parts.is_empty()
    }

    pub fn has_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.parts.iter().filter_map(|part| match part {
            OutputPart::Error(error) => Some(error),
            OutputPart::Text(_) | OutputPart::Messages(_) => None,
        })
    }

    /// Returns the parts of the current chunk. `text` is the response so far.
    pub fn iter_emissions<'s>(&'s self, text: &'s str) -> Emissions<'s> {
        Emissions { parts: self.parts.iter(), messages: &self.messages, text }
    }
}

/// The parts that a stream emitted for one chunk, in order.
#[derive(Clone)]
pub struct Emissions<'s> {
    parts: std::slice::Iter<'s, OutputPart>,
    messages: &'s [PendingEmission<'s>],
    text: &'s str,
}

/// One part that a stream has emitted.
#[derive(Clone)]
pub enum Emitted<'s> {
    /// Text outside the blocks, to be appended to the preceding text.
    Text(&'s str),
    /// Messages of one block. They have been applied to the stream's state.
    Messages(Vec<EmittedMessage<'s>>),
    /// The errors of a rejected block; see [`AfterRejection::Continue`](super::AfterRejection).
    Error(&'s Error),
}

/// An emitted message, which may be incomplete.
#[derive(Clone, Copy)]
pub struct EmittedMessage<'s> {
    emission: &'s Emission<'s>,
    text: &'s str,
}

impl EmittedMessage<'_> {
    /// Returns all of the message that has arrived.
    pub fn whole(&self) -> Document {
        Document::build(|arena| self.emission.copy_message(arena, self.text, MessageExtent::Whole))
    }

    /// Returns the message with only the components, or v0.8 entries, that are new or changed since
    /// its previous emission. Applying this delta has the same effect as applying the whole.
    pub fn gained(&self) -> Document {
        Document::build(|arena| self.emission.copy_message(arena, self.text, MessageExtent::Delta))
    }

    /// Appends the JSON of [`whole`](Self::whole) to `out`, usually without parsing it.
    pub fn write_whole(&self, out: &mut String) {
        self.write_json_with(&Bump::new(), MessageExtent::Whole, out, String::push_str);
    }

    /// Appends the JSON of [`gained`](Self::gained) to `out`, usually without parsing it.
    pub fn write_gained(&self, out: &mut String) {
        self.write_json_with(&Bump::new(), MessageExtent::Delta, out, String::push_str);
    }

    /// Appends the `extent` of the message as JSON on one line.
    pub(crate) fn write_json(&self, scratch: &Bump, extent: MessageExtent, out: &mut String) {
        self.write_json_with(scratch, extent, out, write::write_on_one_line);
    }

    /// Appends the `extent` of the message as JSON. `copy_text` appends text of the response.
    fn write_json_with(
        &self,
        scratch: &Bump,
        extent: MessageExtent,
        out: &mut String,
        copy_text: impl Fn(&mut String, &str),
    ) {
        match self.emission {
            // Strict JSON is copied without being parsed.
            Emission::Json(Snapshot { start, depth, end, unchanged }) if end.is_strict_json => {
                let mut rest_start = *start;
                if extent == MessageExtent::Delta && !unchanged.is_empty() {
                    copy_text(out, &self.text[*start..unchanged.start]);
                    rest_start = unchanged.end;
                }
                copy_text(out, &self.text[rest_start..end.offset]);
                end.write_closers(out, *depth);
            }
            _ => write::write_compact(out, &self.parse_in(scratch, extent)),
        }
    }

    /// Returns the `extent` of the message as a value, which may be in `arena`.
    pub(crate) fn parse_in<'a>(&'a self, arena: &'a Bump, extent: MessageExtent) -> Value<'a> {
        self.emission.parse_message(arena, self.text, extent)
    }
}

impl<'s> Iterator for Emissions<'s> {
    type Item = Emitted<'s>;

    fn next(&mut self) -> Option<Emitted<'s>> {
        let text = self.text;
        Some(match self.parts.next()? {
            OutputPart::Text(range) => Emitted::Text(&text[range.clone()]),
            OutputPart::Messages(range) => Emitted::Messages(
                self.messages[range.clone()]
                    .iter()
                    .map(|message| EmittedMessage { emission: &message.emission, text })
                    .collect(),
            ),
            OutputPart::Error(error) => Emitted::Error(error),
        })
    }
}

impl Emissions<'_> {
    /// Returns the parts, with each message [whole](EmittedMessage::whole).
    pub fn into_parts(self) -> Vec<Part> {
        self.collect_parts(MessageExtent::Whole)
    }

    /// Returns the parts, with each message reduced to its [delta](EmittedMessage::gained).
    pub fn into_deltas(self) -> Vec<Part> {
        self.collect_parts(MessageExtent::Delta)
    }

    fn collect_parts(self, extent: MessageExtent) -> Vec<Part> {
        let text = self.text;
        let build_part = |emitted| match emitted {
            Emitted::Text(text) => Part::Text(text.into()),
            Emitted::Messages(messages) => Part::Messages(Document::build(|arena| {
                let values = messages
                    .iter()
                    .map(|message| message.emission.copy_message(arena, text, extent));
                Value::List(arena.alloc_slice_fill_iter(values))
            })),
            Emitted::Error(error) => Part::Error(error.clone()),
        };
        self.map(build_part).collect()
    }
}

impl std::fmt::Debug for Emissions<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.clone().into_parts().fmt(formatter)
    }
}
