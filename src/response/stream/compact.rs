//! Streams one block of a compact format.
//!
//! Atom and Elemental are compiled at the close tag. Express is passed to an
//! [`IncrementalCompiler`], which emits provisional messages as statements complete. When a
//! surface's scope ends, the difference from its final messages is emitted.

use super::emission::OutputBuffer;
use super::healing::{PrefixMatch, match_url_prefix};
use super::json::JsonBlock;
use super::reconcile::compute_remaining_messages;
use super::{BlockParser, BlockStatus, StreamContext, StreamOptions};
use crate::format::block_scanner::CompactScanner;
use crate::format::express::incremental::{CompiledScope, HealedStatement, IncrementalCompiler};
use crate::format::tags::Tag;
use crate::format::{BlockRange, Format, compact, detect};
use crate::json::Value;
use crate::protocol::MAX_DEPTH;
use crate::state::SurfaceStore;
use bumpalo::Bump;

/// The number of bytes that may be processed again for each byte received. Work beyond the budget
/// is deferred, which keeps the total linear.
const REPARSE_BUDGET_PER_BYTE: isize = 32;
const INITIAL_REPARSE_BUDGET: isize = 4096;
const UNLIMITED_REPARSE_BUDGET: isize = isize::MAX / 2;

/// Creates the parser for a block whose content starts at the offset `start`. If `format` is
/// `None`, it is detected from the content.
pub(super) fn create_block_parser(
    arena: &Bump,
    tag: Tag,
    format: Option<Format>,
    start: usize,
    is_untagged: bool,
) -> BlockParser<'_> {
    match tag {
        Tag::Json => BlockParser::Json(JsonBlock::new(start, is_untagged)),
        Tag::Compact => BlockParser::Compact(Box::new(CompactBlockParser {
            start,
            is_untagged,
            scanner: format.map(|format| (format, CompactScanner::new(format, start))),
            received_end: start,
            healed_end: start,
            reparse_budget: INITIAL_REPARSE_BUDGET,
            express: IncrementalCompiler::new(arena, start),
            is_rejected: false,
        })),
    }
}

pub(super) type CompactBlock<'a> = Box<CompactBlockParser<'a>>;

pub(super) struct CompactBlockParser<'a> {
    start: usize,
    is_untagged: bool,
    /// `None` until the first token determines the format.
    scanner: Option<(Format, CompactScanner)>,
    /// The end of the text that has been added to `reparse_budget`.
    received_end: usize,
    /// The offset at which a statement was last healed.
    healed_end: usize,
    reparse_budget: isize,
    express: IncrementalCompiler<'a>,
    is_rejected: bool,
}

/// Messages have an error. None of them has been applied to the store.
struct Rejected;

impl<'a> CompactBlockParser<'a> {
    /// Returns the format, or `None` if it is not known yet.
    pub fn format(&self) -> Option<Format> {
        self.scanner.as_ref().map(|(format, _)| *format)
    }

    /// Parses the new text, and applies and emits the messages that are ready. `is_last` is true
    /// if no more text will follow.
    pub fn parse_chunk(
        &mut self,
        context: &mut StreamContext<'_, 'a>,
        is_last: bool,
    ) -> BlockStatus {
        let text = context.text;
        self.reparse_budget += REPARSE_BUDGET_PER_BYTE * (text.len() - self.received_end) as isize;
        self.received_end = text.len();
        if self.scanner.is_none() && (is_last || self.reparse_budget > 0) {
            let format = detect::detect_compact_format(&text[self.start..])
                .or(is_last.then_some(Format::Express));
            self.scanner = format.map(|format| (format, CompactScanner::new(format, self.start)));
            self.reparse_budget -=
                (text.len() - self.start).min(detect::MAX_LOOKAHEAD_BYTES) as isize;
        }
        let Some((format, scanner)) = &mut self.scanner else { return BlockStatus::Open };
        let format = *format;
        let mut close_tag = scanner.scan_to_close_tag(text);
        let mut content_end = close_tag.as_ref().map(|tag| tag.start);
        if self.is_untagged {
            close_tag = None;
            content_end = is_last.then_some(text.len());
        }
        let statements_end = scanner.statement_boundary;
        let is_express = format == Format::Express;
        let emits_early = is_express && context.output.can_afford_corrections(text);
        if !self.is_rejected && (emits_early || content_end.is_some()) {
            let result = match content_end {
                Some(end) => self.finish_block(context, format, end),
                None if is_last => self.emit_statements(context, statements_end, None),
                None => {
                    let truncation = self.find_affordable_truncation(text);
                    self.emit_statements(context, statements_end, truncation)
                }
            };
            self.is_rejected = result.is_err();
        }
        match close_tag {
            Some(tag) => BlockStatus::Closed(tag.end),
            None if self.is_rejected && !is_last => BlockStatus::Rejected,
            None => BlockStatus::Open,
        }
    }

    fn has_emitted(&self) -> bool {
        self.express.emitted_surface().is_some()
    }

    /// Emits the Express statements that end at or before the offset `end`. If there is a
    /// `truncation`, the statement that is healed at that offset joins their messages.
    fn emit_statements(
        &mut self,
        context: &mut StreamContext<'_, 'a>,
        end: usize,
        truncation: Option<usize>,
    ) -> Result<(), Rejected> {
        while self.reparse_budget > 0 {
            let text = &context.text[..end];
            let scope_end =
                self.express.consume_statements(context.state, text, &mut self.reparse_budget);
            let Some(scope_end) = scope_end else {
                if self.express.find_syntax_error_end().is_some() {
                    return Err(Rejected);
                }
                if self.reparse_budget > 0 {
                    if let Some(offset) = truncation {
                        self.emit_healed(context, offset);
                    }
                    self.emit_provisional(context, None)?;
                }
                break;
            };
            // A scope that ends before its first emission is emitted only as its final messages.
            if self.has_emitted() {
                self.emit_provisional(context, None)?;
            }
            self.finish_scope(context, scope_end)?;
            self.express.start_next_scope();
        }
        Ok(())
    }

    /// Emits the ready statements together with the one that is truncated inside a string at
    /// `offset`. Emits nothing if that one may not be healed.
    fn emit_healed(&mut self, context: &mut StreamContext<'_, 'a>, offset: usize) {
        if !self.is_healing_due(context.options, offset) {
            return;
        }
        let Some((_, scanner)) = &self.scanner else { return };
        self.healed_end = offset;
        let text = scanner.heal_statement(&context.text[self.express.consumed_end()..offset]);
        self.reparse_budget -= text.len() as isize;
        let progressive_keys = &context.options.progressive_keys;
        let healed = HealedStatement {
            text: &text,
            progressive_keys,
            is_excluded: |text| match_url_prefix(text) != PrefixMatch::Nothing,
        };
        // A rejection is ignored, because the statement may lack arguments that have not arrived.
        _ = self.emit_provisional(context, Some(healed));
    }

    /// If the text ends inside a string and the budget allows healing it, returns the offset at
    /// which to truncate the text.
    fn find_affordable_truncation(&self, text: &str) -> Option<usize> {
        let (_, scanner) = self.scanner.as_ref()?;
        let offset = scanner.get_healing_offset()?;
        // This quote is either content or the start of the closing `"""`.
        if text[offset..].starts_with('"') {
            return None;
        }
        let pending_length = offset.saturating_sub(self.express.consumed_end());
        (self.reparse_budget > 2 * pending_length as isize).then_some(offset)
    }

    /// Returns true if the statement that is truncated at `offset` has grown enough to be emitted.
    fn is_healing_due(&self, options: &StreamOptions, offset: usize) -> bool {
        let statement_start = self.express.consumed_end();
        let healed_length = self.healed_end.saturating_sub(statement_start);
        let min_growth = if options.sparse { healed_length / 4 } else { 0 };
        !options.progressive_keys.is_empty()
            && offset > statement_start + healed_length + min_growth
    }

    fn emit_provisional(
        &mut self,
        context: &mut StreamContext<'_, 'a>,
        healed: Option<HealedStatement<'_>>,
    ) -> Result<(), Rejected> {
        let output = &mut *context.output;
        let budget = &mut self.reparse_budget;
        self.express.emit_ready(context.state, healed, budget, |store, messages| {
            apply_and_emit(store, output, messages)
        })
    }

    /// Emits the rest of the block, whose content ends at the offset `end`.
    fn finish_block(
        &mut self,
        context: &mut StreamContext<'_, 'a>,
        format: Format,
        end: usize,
    ) -> Result<(), Rejected> {
        if self.has_emitted() {
            // The end of the current scope must be found, so that it is reconciled separately.
            self.reparse_budget = UNLIMITED_REPARSE_BUDGET;
            self.emit_statements(context, end, None)?;
        }
        if self.express.has_statements() {
            return self.finish_scope(context, end);
        }
        let compiled = self.compile_whole_block(context.state, context.text, format, end);
        self.emit_final(context, compiled)
    }

    /// Compiles the Express statements from the start of the current scope to the offset `end`,
    /// and emits what has not been emitted of their messages.
    fn finish_scope(
        &mut self,
        context: &mut StreamContext<'_, 'a>,
        end: usize,
    ) -> Result<(), Rejected> {
        let compiled = self.express.compile_scope(context.state, &context.text[..end]);
        self.emit_final(context, compiled)
    }

    /// Parses and compiles the content up to the offset `end`. Leaves no diagnostics in `store`.
    fn compile_whole_block(
        &self,
        store: &mut SurfaceStore<'a>,
        text: &str,
        format: Format,
        end: usize,
    ) -> CompiledScope<'a> {
        let checkpoint = store.checkpoint();
        let error_count = store.diagnostics().error_count();
        let warning_count = store.diagnostics().warnings.len();
        let content = self.start..end;
        let block = match format.to_compact() {
            Some(format) if !self.is_untagged => {
                compact::parse_range(format, store, text, BlockRange { content, end: Some(end) })
            }
            _ => format.parse_untagged(store, text, content),
        };
        let is_repaired = store.diagnostics().warnings.len() > warning_count;
        store.diagnostics_mut().warnings.truncate(warning_count);
        if store.diagnostics().error_count() > error_count {
            store.restore(checkpoint);
            return CompiledScope { messages: None, is_repaired };
        }
        CompiledScope { messages: Some(block.messages), is_repaired }
    }

    /// Emits the part of `compiled` that provisional messages have not covered.
    fn emit_final(
        &self,
        context: &mut StreamContext<'_, 'a>,
        compiled: CompiledScope<'a>,
    ) -> Result<(), Rejected> {
        context.output.has_repairs |= compiled.is_repaired;
        let messages = compiled.messages.ok_or(Rejected)?;
        let mut remaining = messages;
        if let Some(emitted) = self.express.emitted_surface() {
            // Data that was valid in an update is nested more deeply in the creation message.
            if !messages.iter().all(|message| message.nests_within(MAX_DEPTH)) {
                return Err(Rejected);
            }
            remaining = compute_remaining_messages(context.state, &emitted, messages);
        }
        apply_and_emit(context.state, context.output, remaining)?;
        context.output.count_messages(messages);
        Ok(())
    }

    /// Returns true if the block, which has ended, has no error. Topology is not validated here.
    pub fn is_valid(&self) -> bool {
        !self.is_rejected
    }

    /// After [`BlockStatus::Rejected`], returns the complete statements so far. Statements that are
    /// blocked by an undefined variable are replaced with spaces, because they have no error yet.
    pub fn build_healed_content(&self, text: &str) -> String {
        let end = self.express.find_syntax_error_end().unwrap_or(self.express.consumed_end());
        let mut content = text[self.start..end].to_owned();
        for range in self.express.blocked_ranges() {
            let bytes = text[range.clone()].bytes();
            let spaces: String = bytes.map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
            content.replace_range(range.start - self.start..range.end - self.start, &spaces);
        }
        content
    }
}

/// Applies and emits all of `messages`, or none if one has an error.
fn apply_and_emit<'a>(
    store: &mut SurfaceStore<'a>,
    output: &mut OutputBuffer<'a>,
    messages: &'a [Value<'a>],
) -> Result<(), Rejected> {
    let checkpoint = store.checkpoint();
    let error_count = store.diagnostics().error_count();
    for message in messages {
        store.apply_message(message);
    }
    if store.diagnostics().error_count() > error_count {
        store.restore(checkpoint);
        return Err(Rejected);
    }
    for message in messages {
        output.push_built_message(store, message);
    }
    Ok(())
}
