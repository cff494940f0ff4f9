//! The syntax trees of the complete statements of a streamed block, kept between chunks.

use super::parse::{Statement, parse_complete_statement};
use crate::ascii::SPACE;
use crate::format::compiler::cursor::Cursor;
use crate::json::ArenaVec;
use crate::json::memory_limit::with_scratch_arena;
use bumpalo::Bump;
use std::ops::Range;

/// The number of statements for which a scope's collections reserve capacity on their first use.
pub(super) const INITIAL_STATEMENT_CAPACITY: usize = 24;

pub(super) struct ParsedStatement<'a> {
    pub statement: Statement<'a>,
    /// The range in the response, from the end of the previous statement.
    pub range: Range<usize>,
    pub is_repaired: bool,
}

pub(super) struct StatementBuffer<'a> {
    statements: ArenaVec<'a, ParsedStatement<'a>>,
    /// Kept between chunks for the capacity of its stack.
    cursor: Cursor<'a>,
    /// The end of the last complete statement.
    parsed_end: usize,
    /// The end of the text that has been passed to the parser.
    attempted_end: usize,
    /// The offset at which the parser last stopped.
    stop_offset: usize,
    /// Whether the parser stopped at an error before the end of its text.
    has_syntax_error: bool,
}

impl<'a> StatementBuffer<'a> {
    /// Creates a buffer for the block whose content starts at the offset `start`.
    pub fn new(arena: &'a Bump, start: usize) -> Self {
        StatementBuffer {
            statements: ArenaVec::new_in(arena),
            cursor: Cursor::new(arena, "", start),
            parsed_end: start,
            attempted_end: start,
            stop_offset: start,
            has_syntax_error: false,
        }
    }

    pub fn as_slice(&self) -> &[ParsedStatement<'a>] {
        &self.statements
    }

    pub fn parsed_end(&self) -> usize {
        self.parsed_end
    }

    pub fn stop_offset(&self) -> usize {
        self.stop_offset
    }

    /// Returns the end of the text that has been passed to the parser, if that has a syntax error.
    pub fn syntax_error_end(&self) -> Option<usize> {
        self.has_syntax_error.then_some(self.attempted_end)
    }

    /// Appends the statements of `text`, a prefix of the response, that are complete and not yet
    /// in the buffer.
    pub fn parse_new_statements(&mut self, text: &str) {
        if text.len() <= self.attempted_end {
            return;
        }
        let unparsed = &text.as_bytes()[self.parsed_end..];
        let space_length = unparsed.iter().take_while(|&&byte| SPACE[usize::from(byte)]).count();
        let start = self.parsed_end + space_length;
        let is_retry = start < self.attempted_end;
        self.attempted_end = text.len();
        if start == text.len() {
            self.has_syntax_error = false;
            self.stop_offset = start;
            return;
        }
        let arena = self.cursor.arena;
        // A statement can stay incomplete for many chunks. Retries are made in a scratch arena until
        // one succeeds, because `arena` frees nothing.
        if is_retry {
            let is_complete = with_scratch_arena(arena, |scratch| {
                let mut cursor = Cursor::new(scratch, &text[start..], start);
                let statement = parse_complete_statement(&mut cursor, &mut self.has_syntax_error);
                self.stop_offset = start + cursor.offset;
                statement.is_some()
            });
            if !is_complete {
                return;
            }
        }
        if self.statements.is_empty() {
            self.statements.reserve(INITIAL_STATEMENT_CAPACITY);
        }
        let cursor = &mut self.cursor;
        cursor.reset_text(arena.alloc_str(&text[start..]), start);
        cursor.repairs.clear();
        while let Some(statement) = parse_complete_statement(cursor, &mut self.has_syntax_error) {
            let range = self.parsed_end..start + cursor.offset;
            let is_repaired = !cursor.repairs.is_empty();
            cursor.repairs.clear();
            self.parsed_end = range.end;
            self.statements.push(ParsedStatement { statement, range, is_repaired });
        }
        self.stop_offset = start + cursor.offset;
    }
}
