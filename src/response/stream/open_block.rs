//! The block that a stream is in, and what happens when its parser rejects it.
//!
//! A whole parse of the block then decides. It finds the errors, or else it accepts the block, and
//! the stream corrects what it has emitted. So the verdict does not depend on the chunks.

use super::BlockParser;
use super::correction::BlockChanges;
use super::emission::{Emission, MessageExtent, OutputBuffer};
use crate::diagnostic::{Anchor, Diagnostic, DiagnosticKind};
use crate::format::{Block, BlockRange, Format, compact};
use crate::json::{ArenaVec, Value};
use crate::response::blocks::apply_all;
use crate::response::diagnostic_spans::build_located_diagnostics;
use crate::state::{Checkpoint, SurfaceStore};

/// What has been done about the rejection of a block by its parser.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RejectionStatus {
    /// The parser has not rejected the block while it is open.
    None,
    /// A whole parse found no error so far, so the end of the block decides.
    Postponed,
    /// The errors have been reported, and the rest of the block is only skipped.
    Reported,
}

/// How much of a rejected block is parsed again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockExtent {
    /// Up to the error, as the rest has not arrived.
    Prefix,
    Whole,
    /// The response ends before the close tag.
    Truncated,
}

pub(super) struct OpenBlock<'a> {
    pub parser: BlockParser<'a>,
    pub content_start: usize,
    /// The end of the content, if the block has no tags.
    pub untagged_end: Option<usize>,
    /// The store before the block.
    pub checkpoint: Checkpoint,
    /// [`OutputBuffer::counts`] before the block.
    pub initial_counts: (usize, usize),
    /// The last snapshot of each message that earlier chunks emitted.
    pub emission_history: ArenaVec<'a, Emission<'a>>,
    pub rejection: RejectionStatus,
}

impl<'a> OpenBlock<'a> {
    /// Parses the block from the response `text`, and returns its messages if it is valid. `state`
    /// is left at the block's checkpoint.
    ///
    /// # Errors
    ///
    /// Returns the errors of the block, located relative to its content.
    pub fn parse_again(
        &self,
        state: &mut SurfaceStore<'a>,
        text: &str,
        extent: BlockExtent,
    ) -> Result<&'a [Value<'a>], Vec<Diagnostic>> {
        state.restore(self.checkpoint);
        let is_prefix = extent == BlockExtent::Prefix;
        let healed_content = is_prefix.then(|| self.parser.heal_content(text));
        let end = self.untagged_end.unwrap_or(usize::MAX).min(text.len());
        let source = healed_content.as_deref().unwrap_or(&text[self.content_start..end]);
        let format = self.parser.format().unwrap_or(Format::Json);
        let content = 0..source.len();
        let block: Block<'a> = match format.to_compact() {
            _ if self.untagged_end.is_some() => format.parse_untagged(state, source, content),
            _ if !is_prefix => format.parse_tagged(state, source, 0),
            // `parse_untagged` would take a repeated open tag for that of the block.
            Some(format) => {
                let range = BlockRange { end: Some(content.end), content };
                compact::parse_range(format, state, source, range)
            }
            None => format.parse_untagged(state, source, content),
        };
        let messages = block.messages;
        apply_all(state, messages);
        if !is_prefix {
            state.validate_topology();
        }
        if extent == BlockExtent::Truncated && state.diagnostics().error_count() == 0 {
            state.diagnostics_mut().add(DiagnosticKind::TruncatedBlock, Anchor::Offset(0));
        }
        let errors = &state.diagnostics().errors;
        let result = if errors.is_empty() {
            Ok(messages)
        } else {
            Err(build_located_diagnostics(state.arena(), errors, source, &[(0..0, block)]))
        };
        state.restore(self.checkpoint);
        result
    }

    /// Applies `messages`, the valid result of [`parse_again`](Self::parse_again), and emits what a
    /// renderer needs besides the earlier emissions.
    pub fn accept_messages(
        &self,
        state: &mut SurfaceStore<'a>,
        text: &str,
        messages: &'a [Value<'a>],
        output: &mut OutputBuffer<'a>,
    ) {
        let arena = state.arena();
        let emitted = self.emission_history.iter();
        let emitted = emitted.map(|it| it.parse_message(arena, text, MessageExtent::Whole));
        let changes = BlockChanges::new(state, arena.alloc_slice_fill_iter(emitted), messages);
        for message in messages {
            state.apply_emitted_message(*message);
        }
        state.mark_checked();
        for message in changes.build_corrections(state) {
            output.count_correction(arena, &message);
            output.push_built_message(state, &message);
        }
        output.counts = self.initial_counts;
        output.count_messages(messages);
        // Only a whole parse of the response finds out, which this flag asks for.
        output.has_repairs = true;
    }

    /// Applies the emitted messages to `state`, which must be at the block's checkpoint.
    pub fn reapply_emissions(&self, state: &mut SurfaceStore<'a>, text: &str) {
        state.start_turn();
        for emission in &self.emission_history {
            let message = emission.parse_message(state.arena(), text, MessageExtent::Whole);
            state.apply_emitted_message(message);
        }
        state.mark_checked();
        state.start_turn();
    }
}
