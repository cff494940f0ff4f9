//! Delimits a block of a compact format and compiles it.
//!
//! Each format parses its text to the syntax tree of `compiler::ast`, and one [`Compiler`] lowers
//! that tree to messages, using the catalog.

use super::block::{Block, BlockRange, CompactFormat};
use super::block_scanner::CompactScanner;
use super::compiler::Compiler;
use super::compiler::context::CompileContext;
use super::compiler::cursor::{Cursor, ParseError, ParseResult};
use super::compiler::source_map::SourceMapMode;
use super::express::incremental::TextEnd;
use super::tags::{self, Tag, TagMatch};
use super::{atom, elemental, express, json};
use crate::diagnostic::{DiagnosticKind, FormatDiagnostic, ParseErrorKind};
use crate::state::SurfaceStore;
use std::ops::Range;

/// The maximum length of an open tag at the start of a block that is parsed as untagged.
const MAX_OPEN_TAG_BYTES: usize = 256;

/// The length of `"""`.
const MAX_QUOTE_BYTES: usize = 3;

/// Returns the range of the block whose content starts at the offset `start`.
pub(super) fn find_block_range(format: CompactFormat, text: &str, start: usize) -> BlockRange {
    scan_block(&mut CompactScanner::new(format.into(), start), text, start)
}

fn scan_block(scanner: &mut CompactScanner, text: &str, start: usize) -> BlockRange {
    match scanner.scan_to_close_tag(text) {
        Some(close_tag) => BlockRange { content: start..close_tag.start, end: Some(close_tag.end) },
        None => BlockRange { content: start..text.len(), end: None },
    }
}

/// Parses the block whose content starts at the offset `start`. A missing close tag is an error.
pub(super) fn parse_tagged<'a>(
    format: CompactFormat,
    store: &mut SurfaceStore<'a>,
    text: &str,
    start: usize,
) -> Block<'a> {
    parse_unless_truncated(format, store, text, start).unwrap_or_else(|range| {
        Block::reject(format.into(), store, range, DiagnosticKind::TruncatedBlock, text.len())
    })
}

/// Parses the Express block whose content starts at the offset `start`. If the close tag is
/// missing, compiles the complete statements.
pub(crate) fn parse_truncatable_express<'a>(
    store: &mut SurfaceStore<'a>,
    text: &str,
    start: usize,
) -> Block<'a> {
    let format = CompactFormat::Express;
    parse_unless_truncated(format, store, text, start)
        .unwrap_or_else(|range| parse_range(format, store, text, range))
}

/// Parses the block whose content starts at the offset `start`.
///
/// # Errors
///
/// Returns the range of the block, and reports nothing, if the response is truncated inside it.
fn parse_unless_truncated<'a>(
    format: CompactFormat,
    store: &mut SurfaceStore<'a>,
    text: &str,
    start: usize,
) -> Result<Block<'a>, BlockRange> {
    // If the text before the first close tag parses, that tag is not inside a string.
    let mut first_error = None;
    if let TagMatch::Whole(close_tag) = Tag::Compact.find_close(text, start)
        && !is_json_content(format, &text[start..close_tag.start])
    {
        let range = BlockRange { content: start..close_tag.start, end: Some(close_tag.end) };
        match compile_block(format, store, text, range) {
            Ok(block) => return Ok(block),
            Err(error) => first_error = Some(error),
        }
    }
    let mut scanner = CompactScanner::new(format.into(), start);
    let range = scan_block(&mut scanner, text, start);
    if range.end.is_some() {
        return Ok(parse_range(format, store, text, range));
    }
    if let Some(error) = first_error {
        // The response is not truncated if a missing quote has put the close tag in a string.
        let is_in_unclosed_string =
            scanner.is_in_string() && scanner.string_start <= error.offset + MAX_QUOTE_BYTES;
        if is_in_unclosed_string || text.trim_end().ends_with("</a2ui>") {
            return Ok(reject_unparsable_block(format, store, range, error));
        }
    }
    Err(range)
}

/// Parses the range `content` of `text` as one block. It may start with an open tag.
pub(super) fn parse_untagged<'a>(
    format: CompactFormat,
    store: &mut SurfaceStore<'a>,
    text: &str,
    content: Range<usize>,
) -> Block<'a> {
    let start = content.end - text[content.clone()].trim_start().len();
    let searched = &text[..text.floor_char_boundary(start + MAX_OPEN_TAG_BYTES)];
    match tags::find_open_tag(&[Tag::Compact], searched, start) {
        TagMatch::Whole((_, open_tag))
            if open_tag.start == start && open_tag.end <= content.end =>
        {
            parse_tagged(format, store, &text[..content.end], open_tag.end)
        }
        _ => parse_range(format, store, text, BlockRange { end: Some(content.end), content }),
    }
}

/// Models that are prompted for Atom sometimes write JSON between the same tags.
fn is_json_content(format: CompactFormat, content: &str) -> bool {
    format == CompactFormat::Atom && tags::strip_fence(content).starts_with(['[', '{'])
}

/// Parses the block at `range`, and reports its errors to `store`.
pub(crate) fn parse_range<'a>(
    format: CompactFormat,
    store: &mut SurfaceStore<'a>,
    text: &str,
    range: BlockRange,
) -> Block<'a> {
    if is_json_content(format, &text[range.content.clone()]) {
        return Block { range: range.clone(), ..json::parse_untagged(store, text, range.content) };
    }
    compile_block(format, store, text, range.clone())
        .unwrap_or_else(|error| reject_unparsable_block(format, store, range, error))
}

/// Compiles the block at `range`, and reports its compile errors and repairs to `store`.
///
/// # Errors
///
/// Returns the parse error, and reports nothing, if the block cannot be parsed.
pub(super) fn compile_block<'a>(
    format: CompactFormat,
    store: &mut SurfaceStore<'a>,
    text: &str,
    range: BlockRange,
) -> ParseResult<Block<'a>> {
    let context = CompileContext::new(store);
    let errors_before = context.error_count();
    let content = context.arena.alloc_str(&text[range.content.clone()]);
    let mut cursor = Cursor::new(context.arena, content, range.content.start);
    if !context.supports_compact_formats() {
        return Err(cursor.error(ParseErrorKind::UnsupportedProtocol));
    }
    crate::work_counter::add_work(content.len());
    let rules = match format {
        CompactFormat::Express => express::RULES,
        CompactFormat::Elemental => elemental::RULES,
        CompactFormat::Atom => atom::RULES,
    };
    let mut compiler = Compiler::new(context, rules, content.len(), SourceMapMode::Record);
    match format {
        CompactFormat::Express => {
            let text_end = if range.end.is_some() { TextEnd::Complete } else { TextEnd::Truncated };
            express::incremental::compile_block(&mut cursor, &mut compiler, text_end)?;
        }
        CompactFormat::Elemental => elemental::compile_block(&mut cursor, &mut compiler)?,
        CompactFormat::Atom => atom::compile_block(&mut cursor, &mut compiler)?,
    }
    for repair in &cursor.repairs {
        compiler.context.add_diagnostic(FormatDiagnostic::Repair(repair.kind), repair.offset);
    }
    let messages = compiler.take_messages();
    let has_errors = compiler.context.error_count() > errors_before;
    let source_map = compiler.builder.source_map.into_bump_slice();
    if has_errors {
        // Values with errors were omitted, so missing components and surfaces are cascading errors.
        store.diagnostics_mut().suppress_cascading_errors();
    }
    Ok(Block { messages, source_map, ..Block::empty(format.into(), range) })
}

fn reject_unparsable_block<'a>(
    format: CompactFormat,
    store: &mut SurfaceStore<'a>,
    range: BlockRange,
    error: ParseError,
) -> Block<'a> {
    let kind = DiagnosticKind::Format(FormatDiagnostic::Parse(error.kind));
    Block::reject(format.into(), store, range, kind, error.offset)
}
