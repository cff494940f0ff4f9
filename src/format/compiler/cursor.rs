//! The lexer and the grammar that the compact formats share: identifiers, numbers, quoted strings,
//! and comma-separated lists, maps and arguments.

use super::ast::{Arg, Call, Expr, ExprKind, Span};
use super::byte_set::ByteSet;
use crate::ascii::build_byte_set;
use crate::diagnostic::{ParseErrorKind, RepairKind};
use crate::json::{ArenaVec, Value};
use bumpalo::Bump;

/// The maximum nesting depth of brackets or elements. It admits the deepest tree that the
/// protocol allows, at three levels per component in Atom.
pub(crate) const MAX_NESTING: u32 = 200;

/// The ASCII bytes of an identifier.
pub(crate) const IDENTIFIER_BYTES: ByteSet = ByteSet::from_word_bytes(b"");

/// The bytes that neither end a string nor start an escape sequence.
const PLAIN_STRING_BYTES: ByteSet = ByteSet::from_bytes(b"\"'\\").complement();

#[derive(Clone, Copy, Debug)]
pub(crate) struct ParseError {
    pub kind: ParseErrorKind,
    /// The byte offset in the response.
    pub offset: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Repair {
    pub kind: RepairKind,
    /// The byte offset in the response.
    pub offset: usize,
}

pub(crate) type ParseResult<T> = Result<T, ParseError>;

/// The meaning of a backslash in a quoted string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Backslash {
    Escape,
    Literal,
}

pub(crate) struct Cursor<'a> {
    pub arena: &'a Bump,
    /// Lives as long as the arena, so that strings without escapes are slices of it.
    pub text: &'a str,
    /// The offset of `text` in the response.
    pub base_offset: usize,
    /// The offset of the next byte in `text`.
    pub offset: usize,
    pub depth: u32,
    /// The first repair of each kind.
    pub repairs: ArenaVec<'a, Repair>,
    /// The entries of all open brackets.
    stack: ArenaVec<'a, Arg<'a>>,
}

/// Creates a stack of capacity `max_capacity`, or less if `text_length` is too short to need it.
#[inline]
pub(crate) fn new_stack<T>(
    arena: &Bump,
    text_length: usize,
    max_capacity: usize,
) -> ArenaVec<'_, T> {
    ArenaVec::with_capacity_in(max_capacity.min(max_capacity * text_length / 512), arena)
}

/// Removes the entries from the index `start` on from `stack`, and returns them as an arena slice.
#[inline(always)]
pub(crate) fn pop_slice<'a, T: Copy>(stack: &mut ArenaVec<'a, T>, start: usize) -> &'a [T] {
    let entries = stack.bump().alloc_slice_copy(&stack[start..]);
    stack.truncate(start);
    entries
}

impl<'a> Cursor<'a> {
    pub fn new(arena: &'a Bump, text: &'a str, base_offset: usize) -> Self {
        let repairs = ArenaVec::new_in(arena);
        let stack = new_stack(arena, text.len(), 24);
        Cursor { arena, text, base_offset, offset: 0, depth: 0, repairs, stack }
    }

    /// Moves to the start of another `text`, keeping the repairs and the capacity of the stack.
    #[inline]
    pub fn reset_text(&mut self, text: &'a str, base_offset: usize) {
        self.text = text;
        self.base_offset = base_offset;
        self.offset = 0;
        self.depth = 0;
        self.stack.clear();
    }

    /// Returns the next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.peek_nth(0)
    }

    #[inline(always)]
    pub fn peek_nth(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.offset + distance).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn remaining_bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    #[inline(always)]
    pub fn is_at_end(&self) -> bool {
        self.offset == self.text.len()
    }

    /// Consumes the next byte if it is `byte`, and returns whether it was.
    #[inline(always)]
    pub fn consume_byte(&mut self, byte: u8) -> bool {
        let is_match = self.peek() == byte;
        self.offset += usize::from(is_match);
        is_match
    }

    /// Consumes the next byte, or fails if it is not `byte`.
    pub fn expect_byte(&mut self, byte: u8) -> ParseResult<()> {
        if self.consume_byte(byte) {
            Ok(())
        } else {
            Err(self.error(ParseErrorKind::Expected(byte)))
        }
    }

    /// Advances to the first byte that is not in `set`.
    #[inline(always)]
    pub fn skip_bytes(&mut self, set: &[bool; 256]) {
        let bytes = self.text.as_bytes();
        let mut offset = self.offset;
        while bytes.get(offset).is_some_and(|&byte| set[usize::from(byte)]) {
            offset += 1;
        }
        self.offset = offset;
    }

    /// Like [`skip_bytes`](Self::skip_bytes), for runs that are usually longer than one byte.
    #[inline(always)]
    pub fn skip_run(&mut self, set: &ByteSet) {
        self.offset = set.find_run_end(self.text.as_bytes(), self.offset);
    }

    /// Skips the separators in `set`, which does not contain 0. More than one is rare, except as
    /// indentation.
    #[inline(always)]
    pub fn skip_separators(&mut self, set: &ByteSet) {
        self.offset += usize::from(set[usize::from(self.peek())]);
        if set[usize::from(self.peek())] {
            self.skip_run(set);
        }
    }

    pub fn skip_line(&mut self) {
        let rest = self.remaining_bytes();
        self.offset += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
    }

    /// Consumes and returns the longest run of bytes in `set` and non-ASCII identifier characters.
    #[inline(always)]
    pub fn consume_word(&mut self, set: &ByteSet) -> &'a str {
        let start = self.offset;
        self.skip_run(set);
        if !self.peek().is_ascii() {
            self.skip_unicode_word(set);
        }
        &self.text[start..self.offset]
    }

    #[cold]
    fn skip_unicode_word(&mut self, set: &ByteSet) {
        let rest = self.text[self.offset..].trim_start_matches(|next: char| {
            if next.is_ascii() { set[next as usize] } else { unicode_ident::is_xid_continue(next) }
        });
        self.offset = self.text.len() - rest.len();
    }

    /// Returns the span from the offset `start` in `text` to the cursor.
    #[inline(always)]
    pub fn span_from(&self, start: usize) -> Span {
        Span::new(self.base_offset + start..self.base_offset + self.offset)
    }

    /// Returns the offset in `text` at which `span` starts.
    pub fn offset_of(&self, span: Span) -> usize {
        span.start as usize - self.base_offset
    }

    /// Returns an error located at `offset` in `text`.
    #[cold]
    pub fn error_at(&self, offset: usize, kind: ParseErrorKind) -> ParseError {
        ParseError { kind, offset: self.base_offset + offset }
    }

    /// Returns an error located at the cursor.
    #[cold]
    pub fn error(&self, kind: ParseErrorKind) -> ParseError {
        self.error_at(self.offset, kind)
    }

    /// Records a repair at `offset` in `text`, unless one of this `kind` has been recorded.
    #[cold]
    pub fn record_repair(&mut self, offset: usize, kind: RepairKind) {
        if self.repairs.iter().all(|repair| repair.kind != kind) {
            self.repairs.push(Repair { kind, offset: self.base_offset + offset });
        }
    }

    /// Increments the nesting depth, and fails if it exceeds [`MAX_NESTING`].
    #[inline]
    pub fn enter_nesting(&mut self) -> ParseResult<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.error(ParseErrorKind::NestingTooDeep));
        }
        Ok(())
    }

    #[inline]
    pub fn exit_nesting(&mut self) {
        self.depth -= 1;
    }

    fn parse_number_literal(&mut self) -> ParseResult<Value<'a>> {
        const NUMBER: [bool; 256] = build_byte_set(b".", true);
        let start = self.offset;
        self.offset += 1;
        self.skip_bytes(&NUMBER);
        if self.text[..self.offset].ends_with(['e', 'E']) && matches!(self.peek(), b'-' | b'+') {
            self.offset += 1;
            self.skip_bytes(&NUMBER);
        }
        parse_number(&self.text[start..self.offset])
            .ok_or_else(|| self.error_at(start, ParseErrorKind::InvalidNumber))
    }

    /// Consumes a string that is delimited by `quote`. Returns its raw content, and whether that
    /// contains an escape sequence.
    #[inline(always)]
    pub fn parse_quoted(
        &mut self,
        quote: &[u8],
        backslash: Backslash,
    ) -> ParseResult<(&'a str, bool)> {
        let quote_offset = self.offset;
        let mut has_escapes = false;
        self.offset += quote.len();
        let start = self.offset;
        loop {
            self.skip_run(&PLAIN_STRING_BYTES);
            if self.is_at_end() {
                return Err(self.error_at(quote_offset, ParseErrorKind::UnclosedString));
            }
            if self.peek() == b'\\' && backslash == Backslash::Escape {
                has_escapes = true;
                self.offset = self.text.len().min(self.offset + 2);
            } else if self.peek() == quote[0]
                && (quote.len() == 1 || self.remaining_bytes().starts_with(quote))
            {
                let content = &self.text[start..self.offset];
                self.offset += quote.len();
                return Ok((content, has_escapes));
            } else {
                self.offset += 1;
            }
        }
    }

    /// Returns `raw` with its escape sequences decoded. `decode_escape` receives the text after a
    /// backslash and returns a character and the number of bytes consumed. If it returns `None`,
    /// the backslash is kept.
    pub fn unescape_string(
        &self,
        mut raw: &str,
        decode_escape: impl Fn(&str) -> Option<(char, usize)>,
    ) -> &'a str {
        let mut text = bumpalo::collections::String::with_capacity_in(raw.len(), self.arena);
        while let Some((unescaped, rest)) = raw.split_once('\\') {
            let (character, length) = decode_escape(rest).unwrap_or(('\\', 0));
            text.push_str(unescaped);
            text.push(character);
            raw = &rest[length..];
        }
        text.push_str(raw);
        text.into_bump_str()
    }
}

/// Decodes an escape sequence that every format has. `rest` is the text after the backslash.
pub(crate) fn decode_common_escape(rest: &str) -> Option<(char, usize)> {
    let character = match rest.bytes().next()? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        byte @ (b'\\' | b'"') => char::from(byte),
        _ => return None,
    };
    Some((character, 1))
}

/// Parses `text` as a finite decimal number.
pub(crate) fn parse_number(text: &str) -> Option<Value<'static>> {
    if let Ok(integer) = text.parse() {
        return Some(Value::Int(integer));
    }
    text.parse().ok().filter(|float: &f64| float.is_finite()).map(Value::Float)
}

/// Parses `word` as `true`, `false` or `null`.
#[inline]
pub(crate) fn parse_literal_keyword(word: &str) -> Option<Value<'static>> {
    match word {
        "true" => Some(Value::Bool(true)),
        "false" => Some(Value::Bool(false)),
        "null" => Some(Value::Null),
        _ => None,
    }
}

/// Whether an entry of a sequence may start with a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryKind {
    Value,
    Argument,
}

/// A grammar with `[lists]`, `{maps}` and `calls()`. Implementations supply the other productions.
pub(crate) trait ExpressionGrammar {
    /// The byte between the name of an argument and its value.
    const ARGUMENT_NAME_SEPARATOR: u8;

    /// Skips white space and comments.
    fn skip_trivia(cursor: &mut Cursor<'_>) -> ParseResult<()>;

    /// Parses a string literal. Returns `None` if none starts at the cursor.
    fn parse_string<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Option<&'a str>>;

    /// Parses an expression other than a list, map, string or number. `word` is the identifier
    /// that it starts with, which has been consumed and may be empty.
    fn parse_term<'a>(cursor: &mut Cursor<'a>, word: &'a str) -> ParseResult<ExprKind<'a>>;

    #[inline(never)]
    fn parse_expression<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Expr<'a>> {
        Self::parse_entry(cursor, EntryKind::Value).map(|arg| arg.value)
    }

    /// Parses an expression and, for an argument, the optional name before it.
    #[inline(always)]
    fn parse_entry<'a>(cursor: &mut Cursor<'a>, entry_kind: EntryKind) -> ParseResult<Arg<'a>> {
        let start = cursor.offset;
        let kind = match cursor.peek() {
            b'[' => ExprKind::List(Self::parse_sequence(cursor, b']')?),
            b'{' => ExprKind::Map(Self::parse_sequence(cursor, b'}')?),
            b'0'..=b'9' | b'-' | b'+' | b'.' => ExprKind::Literal(cursor.parse_number_literal()?),
            _ => match Self::parse_string(cursor)? {
                Some(text) => ExprKind::Literal(Value::Str(text)),
                None => {
                    let word = cursor.consume_word(&IDENTIFIER_BYTES);
                    if entry_kind == EntryKind::Argument
                        && !word.is_empty()
                        && !matches!(cursor.peek(), b',' | b'(' | b')')
                    {
                        let key_span = cursor.span_from(start);
                        let word_end = cursor.offset;
                        Self::skip_trivia(cursor)?;
                        if cursor.consume_byte(Self::ARGUMENT_NAME_SEPARATOR) {
                            Self::skip_trivia(cursor)?;
                            let value = Self::parse_expression(cursor)?;
                            return Ok(Arg::with_key(word, key_span, value));
                        }
                        cursor.offset = word_end;
                    }
                    Self::parse_term(cursor, word)?
                }
            },
        };
        Ok(Arg::from_value(Expr::new(kind, cursor.span_from(start))))
    }

    #[inline(always)]
    fn parse_member<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Arg<'a>> {
        let start = cursor.offset;
        let key = match Self::parse_string(cursor)? {
            Some(key) => key,
            None => cursor.consume_word(&IDENTIFIER_BYTES),
        };
        let key_span = cursor.span_from(start);
        if cursor.offset == start {
            return Err(cursor.error(ParseErrorKind::ExpectedKey));
        }
        Self::skip_trivia(cursor)?;
        if !cursor.consume_byte(b':') {
            return Err(cursor.error(ParseErrorKind::ExpectedColon));
        }
        Self::skip_trivia(cursor)?;
        Ok(Arg::with_key(key, key_span, Self::parse_expression(cursor)?))
    }

    /// Parses the entries between the opening bracket at the cursor and `closing_bracket`.
    #[inline(never)]
    fn parse_sequence<'a>(
        cursor: &mut Cursor<'a>,
        closing_bracket: u8,
    ) -> ParseResult<&'a [Arg<'a>]> {
        cursor.enter_nesting()?;
        cursor.offset += 1;
        let stack_start = cursor.stack.len();
        let entry_kind =
            if closing_bracket == b')' { EntryKind::Argument } else { EntryKind::Value };
        Self::skip_trivia(cursor)?;
        while !cursor.consume_byte(closing_bracket) {
            let entry = match closing_bracket {
                b'}' => Self::parse_member(cursor)?,
                _ => Self::parse_entry(cursor, entry_kind)?,
            };
            cursor.stack.push(entry);
            Self::skip_trivia(cursor)?;
            if cursor.consume_byte(b',') {
                Self::skip_trivia(cursor)?;
            } else if cursor.peek() != closing_bracket {
                return Err(cursor.error(ParseErrorKind::ExpectedCommaOr(closing_bracket)));
            }
        }
        cursor.exit_nesting();
        Ok(pop_slice(&mut cursor.stack, stack_start))
    }

    /// Parses the argument list after `name`, which starts at the offset `start`. Returns `None`,
    /// and consumes nothing, if no `(` follows.
    #[inline(always)]
    fn parse_call<'a>(
        cursor: &mut Cursor<'a>,
        name: &'a str,
        start: usize,
    ) -> ParseResult<Option<&'a Call<'a>>> {
        let name_span = cursor.span_from(start);
        let name_end = cursor.offset;
        Self::skip_trivia(cursor)?;
        if cursor.peek() != b'(' {
            cursor.offset = name_end;
            return Ok(None);
        }
        let args = Self::parse_sequence(cursor, b')')?;
        Ok(Some(cursor.arena.alloc(Call { name, name_span, args })))
    }
}
