//! Parses a response as it arrives, in time and memory linear in its length.
//!
//! [`Stream`] is the state machine over text and blocks. It borrows the store and the text so far;
//! [`ResponseStream`] owns both. A block parser only decides whether its block is valid. A rejected
//! block is parsed again by the code for complete responses, so both reach the same verdict.

mod compact;
mod correction;
mod data_reset;
mod emission;
pub(crate) mod healing;
mod json;
mod open_block;
mod options;
mod reconcile;
mod response_stream;
mod stream_cell;
mod text_segment;
mod untagged_format;

pub(crate) use emission::MessageExtent;
pub(crate) use emission::OutputBuffer;
pub use emission::{Emissions, Emitted, EmittedMessage};
pub use options::{AfterRejection, StreamOptions};
pub use response_stream::{ResponseStream, StreamError};

use super::block_finder::{BlockFinder, BlockStart};
use super::blocks::{ParseOptions, TagMode, validate_changed_trees};
use super::untagged::UntaggedBlock;
use crate::diagnostic::{Anchor, Diagnostic, DiagnosticKind, Error};
use crate::format::Format;
use crate::format::tags::{self, Tag, TagMatch};
use crate::json::ArenaVec;
use crate::json::position::Position;
use crate::state::SurfaceStore;
use emission::{OutputPart, Snapshot};
use open_block::{BlockExtent, OpenBlock, RejectionStatus};
use text_segment::TextSegment;

/// Whether more text can follow the text so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum InputStatus {
    Open,
    Ended,
}

/// The status of a block after the text so far.
enum BlockStatus {
    /// The block continues.
    Open,
    /// The block continues, but has an error that must be reported now.
    Rejected,
    /// The close tag of the block ends at this offset.
    Closed(usize),
}

/// The input and output of a block parser for one chunk.
struct StreamContext<'c, 'a> {
    state: &'c mut SurfaceStore<'a>,
    /// The response so far. It does not extend beyond the end of an untagged block.
    text: &'c str,
    options: &'c StreamOptions,
    output: &'c mut OutputBuffer<'a>,
}

/// The part of a stream that depends on the format.
#[expect(clippy::large_enum_variant, reason = "a JSON block should cost no allocation")]
enum BlockParser<'a> {
    Json(json::JsonBlock),
    Compact(compact::CompactBlock<'a>),
}

impl<'a> BlockParser<'a> {
    /// Returns the format, or `None` until it has been detected.
    #[inline(always)]
    fn format(&self) -> Option<Format> {
        match self {
            BlockParser::Json(_) => Some(Format::Json),
            BlockParser::Compact(parser) => parser.format(),
        }
    }

    /// Parses the new text, and applies and emits the messages that are ready.
    #[inline(always)]
    fn parse_chunk(
        &mut self,
        context: &mut StreamContext<'_, 'a>,
        input: InputStatus,
    ) -> BlockStatus {
        match self {
            BlockParser::Json(parser) => parser.parse_chunk(context, input),
            BlockParser::Compact(parser) => {
                parser.parse_chunk(context, input == InputStatus::Ended)
            }
        }
    }

    /// Returns true if the block, which has ended, is valid apart from its trees.
    fn is_valid(&self) -> bool {
        match self {
            BlockParser::Json(parser) => parser.is_valid(),
            BlockParser::Compact(parser) => parser.is_valid(),
        }
    }

    /// After [`BlockStatus::Rejected`], returns the content up to the error, completed so that it
    /// parses.
    fn heal_content(&self, text: &str) -> String {
        match self {
            BlockParser::Json(parser) => parser.heal_content(text),
            BlockParser::Compact(parser) => parser.build_healed_content(text),
        }
    }

    /// Returns the emission whose delta has not been applied to the store, if there is one.
    fn unapplied_emission(&self) -> Option<&Snapshot> {
        match self {
            BlockParser::Json(parser) => parser.unapplied_emission(),
            BlockParser::Compact(_) => None,
        }
    }
}

/// `'a` is the lifetime of the store's arena, which has the syntax trees and the compiled messages.
pub(crate) struct Stream<'a> {
    parse_options: ParseOptions,
    options: StreamOptions,
    /// Finds the blocks of a recording, whose complete text is known before it is streamed.
    finder: Option<BlockFinder>,
    /// The next block, if it is known before its text arrives.
    next_block: Option<BlockStart>,
    /// Whether any block had no tags and was surrounded by other text.
    pub has_untagged_block: bool,
    text_segment: TextSegment,
    block: Option<OpenBlock<'a>>,
    /// The position of the last rejected block. That of the next is computed from it.
    last_rejected_position: Position,
    pub output: OutputBuffer<'a>,
    /// The format of the first block.
    pub format: Option<Format>,
}

impl<'a> Stream<'a> {
    /// Creates a stream. `recording` is the complete text if it is known, which lets the stream
    /// skip reasoning and find untagged blocks; the same must then be passed to `advance`.
    pub fn new(
        parse_options: ParseOptions,
        options: StreamOptions,
        recording: Option<&str>,
    ) -> Self {
        let mut finder = None;
        let mut next_block = None;
        if parse_options.tag_mode == TagMode::Untagged {
            let format = parse_options.format.unwrap_or(Format::Json);
            let content = 0..recording.map_or(usize::MAX, str::len);
            next_block = Some(BlockStart::Untagged(UntaggedBlock::new(format, content)));
        } else if let Some(recording) = recording {
            finder = Some(BlockFinder::new(recording, parse_options.format));
        }
        Stream {
            parse_options,
            options,
            finder,
            next_block,
            has_untagged_block: false,
            text_segment: TextSegment::new(0),
            block: None,
            last_rejected_position: Position::START,
            output: OutputBuffer::default(),
            format: None,
        }
    }

    pub fn is_in_block(&self) -> bool {
        self.block.is_some()
    }

    /// Parses the part of `text` that is new since the previous call, and replaces the parts in
    /// `out` with those that it emits. `is_last` is true if `text` is the complete response.
    ///
    /// # Errors
    ///
    /// With [`AfterRejection::Stop`], returns the errors of a rejected block. `out` then has the
    /// parts that preceded it.
    #[inline(always)]
    pub fn parse_chunk(
        &mut self,
        state: &mut SurfaceStore<'a>,
        text: &str,
        recording: &str,
        is_last: bool,
    ) -> Result<(), Error> {
        let input = if is_last { InputStatus::Ended } else { InputStatus::Open };
        self.output.clear();
        loop {
            if !self.is_in_block() {
                self.advance_to_block(state, text, recording, input);
                if !self.is_in_block() {
                    return Ok(());
                }
            }
            self.advance_in_block(state, text, recording, input)?;
            if self.is_in_block() {
                return Ok(());
            }
        }
    }

    /// Returns the error of a recording as a whole, once all of it has been streamed.
    pub fn get_recording_error(&self) -> Option<(DiagnosticKind<'static>, Anchor<'static>)> {
        self.finder.as_ref()?.get_error(self.parse_options.facts)
    }

    /// Returns the next block if it starts in `text`, or else the offset of an incomplete tag.
    fn find_block(
        &mut self,
        state: &SurfaceStore<'a>,
        text: &str,
        recording: &str,
    ) -> TagMatch<BlockStart> {
        let mut offset = self.text_segment.searched_end;
        if self.next_block.is_none()
            && let Some(finder) = &mut self.finder
        {
            self.next_block = finder.find_next(state.catalogs(), recording, offset);
            if let Some(BlockStart::Untagged(block)) = &self.next_block {
                self.has_untagged_block |= finder.has_surrounding_text(recording, block);
            }
        }
        let arrived_block = self.next_block.take_if(|block| block.content_offset() <= text.len());
        if let Some(block) = arrived_block {
            return TagMatch::Whole(block);
        }
        loop {
            match tags::find_open_tag(self.parse_options.accepted_tags(), text, offset) {
                // The finder has skipped this tag, so it is in reasoning.
                TagMatch::Whole((_, open_tag)) if self.finder.is_some() => offset = open_tag.end,
                result => return result.map(|(tag, open_tag)| BlockStart::Tagged(tag, open_tag)),
            }
        }
    }

    /// Emits the text before the next block, and opens that block if it starts in `text`.
    #[inline(never)]
    fn advance_to_block(
        &mut self,
        state: &SurfaceStore<'a>,
        text: &str,
        recording: &str,
        input: InputStatus,
    ) {
        let text_range = match self.find_block(state, text, recording) {
            TagMatch::Whole(start) => {
                let block_offset = match &start {
                    BlockStart::Tagged(_, open_tag) => open_tag.start,
                    BlockStart::Untagged(block) => block.content.start,
                };
                self.open_block(state, &start);
                self.text_segment.end_at_tag(text, block_offset)
            }
            _ if input == InputStatus::Ended => self.text_segment.end_at_response_end(text),
            TagMatch::Partial(offset) => self.text_segment.extend_to(text, offset),
            TagMatch::Nothing => self.text_segment.extend_to(text, text.len()),
        };
        self.output.push_text_part(text_range);
    }

    fn open_block(&mut self, state: &SurfaceStore<'a>, start: &BlockStart) {
        let (tag, format, untagged_end) = match start {
            BlockStart::Tagged(tag, _) => (*tag, self.parse_options.format, None),
            BlockStart::Untagged(UntaggedBlock { format, content, .. }) => {
                (format.tag(), Some(*format), Some(content.end))
            }
        };
        let content_start = start.content_offset();
        // JSON has a snapshot for each message, and Express an emission for each statement.
        let history_capacity = if tag == Tag::Json { 3 } else { 16 };
        self.block = Some(OpenBlock {
            parser: compact::create_block_parser(
                state.arena(),
                tag,
                format,
                content_start,
                untagged_end.is_some(),
            ),
            content_start,
            untagged_end,
            checkpoint: state.checkpoint(),
            emission_history: ArenaVec::with_capacity_in(history_capacity, state.arena()),
            initial_counts: self.output.counts,
            rejection: RejectionStatus::None,
        });
    }

    /// Parses the new text of the open block, and closes the block if it ends in `text`.
    #[inline(always)]
    fn advance_in_block(
        &mut self,
        state: &mut SurfaceStore<'a>,
        mut text: &str,
        recording: &str,
        mut input: InputStatus,
    ) -> Result<(), Error> {
        let Some(block) = &mut self.block else { return Ok(()) };
        if let Some(end) = block.untagged_end
            && end <= text.len()
        {
            text = &text[..end];
            input = InputStatus::Ended;
        }
        let first_index = self.output.messages.len();
        let mut context =
            StreamContext { state, text, options: &self.options, output: &mut self.output };
        let status = block.parser.parse_chunk(&mut context, input);
        if self.format.is_none() {
            self.format = block.parser.format();
        }
        if let BlockStatus::Closed(end) = status {
            return self.close_block(state, &text[..end], BlockExtent::Whole, first_index);
        }
        if input == InputStatus::Ended {
            let extent = if block.untagged_end.is_some() {
                BlockExtent::Whole
            } else {
                BlockExtent::Truncated
            };
            return self.close_block(state, text, extent, first_index);
        }
        if first_index < self.output.messages.len() {
            let added = &self.output.messages[first_index..];
            emission::record_emissions(&mut block.emission_history, added);
            self.output.push_messages_part(first_index);
        }
        if matches!(status, BlockStatus::Rejected) && block.rejection == RejectionStatus::None {
            self.reject_open_block(state, text, recording)?;
        }
        Ok(())
    }

    /// Reports the errors of the open block, which its parser has rejected, if it has any. The rest
    /// of a `recording` is known, and may override the rejected part.
    #[cold]
    fn reject_open_block(
        &mut self,
        state: &mut SurfaceStore<'a>,
        text: &str,
        recording: &str,
    ) -> Result<(), Error> {
        let Some(block) = &mut self.block else { return Ok(()) };
        let (source, extent) = if recording.is_empty() {
            (text, BlockExtent::Prefix)
        } else {
            (recording, BlockExtent::Whole)
        };
        match block.parse_again(state, source, extent) {
            Ok(_) => {
                block.rejection = RejectionStatus::Postponed;
                block.reapply_emissions(state, text);
                Ok(())
            }
            Err(diagnostics) => {
                block.rejection = RejectionStatus::Reported;
                self.report_errors(state, source, diagnostics)
            }
        }
    }

    /// Accepts or rejects the open block, which ends at the end of `text`. Its messages from the
    /// current chunk start at `first_index` in `out`.
    #[inline(never)]
    fn close_block(
        &mut self,
        state: &mut SurfaceStore<'a>,
        text: &str,
        extent: BlockExtent,
        first_index: usize,
    ) -> Result<(), Error> {
        let Some(block) = &self.block else { return Ok(()) };
        let mut is_valid = extent == BlockExtent::Whole
            && block.rejection == RejectionStatus::None
            && block.parser.is_valid();
        if is_valid {
            validate_changed_trees(state);
            is_valid = state.diagnostics().error_count() == 0;
        }
        let mut result = Ok(());
        if is_valid {
            self.output.push_messages_part(first_index);
        } else {
            self.output.messages.truncate(first_index);
            if block.rejection != RejectionStatus::Reported {
                match block.parse_again(state, text, extent) {
                    Ok(messages) => {
                        block.accept_messages(state, text, messages, &mut self.output);
                        self.output.push_messages_part(first_index);
                    }
                    Err(diagnostics) => result = self.report_errors(state, text, diagnostics),
                }
            }
        }
        self.block = None;
        self.text_segment = TextSegment::new(text.len());
        result
    }

    /// Reports the `diagnostics` of the open block, and applies its emitted messages to `state`,
    /// which is at the block's checkpoint.
    #[cold]
    fn report_errors(
        &mut self,
        state: &mut SurfaceStore<'a>,
        text: &str,
        mut diagnostics: Vec<Diagnostic>,
    ) -> Result<(), Error> {
        let Some(block) = &self.block else { return Ok(()) };
        block.reapply_emissions(state, text);

        let position = self.last_rejected_position.advance_to(text.as_bytes(), block.content_start);
        self.last_rejected_position = position;
        for diagnostic in &mut diagnostics {
            shift_location(diagnostic, block.content_start, position, text.len());
        }
        match (Error::fail_if_any(diagnostics), self.options.after_rejection) {
            (Err(error), AfterRejection::Continue) => {
                self.output.parts.push(OutputPart::Error(error));
                Ok(())
            }
            (result, _) => result,
        }
    }

    /// Applies the value that has been emitted but not applied because it is incomplete, if any.
    pub fn apply_healed(&self, state: &mut SurfaceStore<'_>, text: &str) {
        if let Some(block) = &self.block
            && block.rejection == RejectionStatus::None
            && let Some(emission) = block.parser.unapplied_emission()
        {
            state.apply_emitted_message(emission.parse_message(
                state.arena(),
                text,
                MessageExtent::Delta,
            ));
        }
    }
}

/// Makes the location of `diagnostic` relative to the response instead of a block's content, which
/// starts at `offset` and `position`. The span is limited to `max_offset`, because healed content
/// can extend beyond the response.
fn shift_location(
    diagnostic: &mut Diagnostic,
    offset: usize,
    position: Position,
    max_offset: usize,
) {
    if let Some(span) = &mut diagnostic.span {
        span.start = (span.start + offset).min(max_offset);
        span.end = (span.end + offset).min(max_offset);
    }
    diagnostic.fix.take_if(|fix| fix.edits.iter().any(|edit| edit.span.end + offset > max_offset));
    for edit in diagnostic.fix.iter_mut().flat_map(|fix| &mut fix.edits) {
        edit.span = edit.span.start + offset..edit.span.end + offset;
    }
    if diagnostic.line == Some(1)
        && let Some(column) = &mut diagnostic.column
    {
        *column += position.column - 1;
    }
    if let Some(line) = &mut diagnostic.line {
        *line += position.line - 1;
    }
}
