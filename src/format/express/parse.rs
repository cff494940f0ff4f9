//! Parses Express, one statement at a time.

use crate::ascii::{SPACE, WORD, build_byte_set};
use crate::diagnostic::{ParseErrorKind, RepairKind};
use crate::format::compiler::ast::{Call, Expr, ExprKind, Span};
use crate::format::compiler::cursor::{
    Backslash, Cursor, ExpressionGrammar, IDENTIFIER_BYTES, ParseResult, decode_common_escape,
    parse_literal_keyword,
};
use crate::format::plain_path::PLAIN_PATH_BYTES;
use crate::format::tags::is_language_character;

/// The bytes that can start white space or a comment.
const TRIVIA_START_BYTES: [bool; 256] = build_byte_set(b" \t\r\n;#/-", false);

#[derive(Clone, Copy, Debug)]
pub(super) enum Statement<'a> {
    AssignVariable { name: &'a str, name_span: Span, value: Expr<'a> },
    AssignPath { path: &'a str, path_span: Span, value: Expr<'a> },
    Call(&'a Call<'a>),
}

impl<'a> Statement<'a> {
    /// Calls `visit` with each name that the statement references.
    pub fn for_each_name(&self, visit: &mut impl FnMut(&'a str)) {
        match self {
            Statement::AssignVariable { value, .. } | Statement::AssignPath { value, .. } => {
                value.for_each_name(visit);
            }
            Statement::Call(call) => {
                for arg in call.args {
                    arg.value.for_each_name(visit);
                }
            }
        }
    }

    /// Returns true for `surface(...)`.
    pub fn is_surface_declaration(&self) -> bool {
        matches!(self, Statement::Call(Call { name: "surface", .. }))
    }
}

/// Parses the next statement. Returns `None` at the end of the text.
pub(super) fn parse_statement<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Option<Statement<'a>>> {
    loop {
        ExpressGrammar::skip_trivia(cursor)?;
        if cursor.is_at_end() {
            return Ok(None);
        }
        let start = cursor.offset;
        if cursor.peek() == b'`' {
            skip_markdown_fence(cursor);
            continue;
        }
        let target = ExpressGrammar::parse_expression(cursor)?;
        if let ExprKind::Call(call) = target.kind {
            return Ok(Some(Statement::Call(call)));
        }
        ExpressGrammar::skip_trivia(cursor)?;
        if !cursor.consume_byte(b'=') {
            if cursor.is_at_end() && matches!(target.kind, ExprKind::Name(_) | ExprKind::Path(_)) {
                return Err(cursor.error(ParseErrorKind::Expected(b'=')));
            }
            cursor.record_repair(start, RepairKind::StandaloneValue);
            continue;
        }
        ExpressGrammar::skip_trivia(cursor)?;
        let statement = match target.kind {
            ExprKind::Name(name) | ExprKind::SplitName(&[.., name]) => {
                let value = parse_assigned_value(cursor)?;
                Statement::AssignVariable { name, name_span: target.span, value }
            }
            ExprKind::Path(path) => {
                let value = parse_assigned_value(cursor)?;
                Statement::AssignPath { path, path_span: target.span, value }
            }
            _ => return Err(cursor.error_at(start, ParseErrorKind::InvalidAssignmentTarget)),
        };
        return Ok(Some(statement));
    }
}

/// Parses the next statement of a text that may continue. Returns `None` at the end of the text,
/// on a parse error, or if the statement ends in a name that an argument list could still follow.
/// Sets `has_syntax_error` if it has an error before the end of the text, where more text cannot help.
pub(super) fn parse_complete_statement<'a>(
    cursor: &mut Cursor<'a>,
    has_syntax_error: &mut bool,
) -> Option<Statement<'a>> {
    let result = parse_statement(cursor);
    *has_syntax_error = result.is_err() && !cursor.is_at_end();
    let statement = result.ok()??;
    let accepts_arguments = match statement {
        Statement::AssignVariable { value, .. } | Statement::AssignPath { value, .. } => {
            matches!(value.kind, ExprKind::Name(_) | ExprKind::Check(_) | ExprKind::Call(_))
        }
        Statement::Call(_) => true,
    };
    let end = cursor.offset;
    if !accepts_arguments || cursor.text[..end].ends_with(')') {
        return Some(statement);
    }
    let has_next_token = ExpressGrammar::skip_trivia(cursor).is_ok() && !cursor.is_at_end();
    cursor.offset = end;
    has_next_token.then_some(statement)
}

/// Parses the right side of an assignment. An identifier on the next line starts a new statement.
#[inline(always)]
fn parse_assigned_value<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Expr<'a>> {
    let mut value = ExpressGrammar::parse_expression(cursor)?;
    if let ExprKind::SplitName(&[first, ..]) = value.kind {
        cursor.offset = cursor.offset_of(value.span) + first.len();
        value.kind = ExprKind::Name(first);
    }
    Ok(value)
}

/// Skips backticks, and the language name after a fence if it ends the line.
fn skip_markdown_fence(cursor: &mut Cursor<'_>) {
    let start = cursor.offset;
    cursor.skip_bytes(&const { build_byte_set(b"`", false) });
    let rest = cursor.text[cursor.offset..].trim_start_matches(is_language_character);
    if cursor.offset - start >= 3 && rest.starts_with(['\r', '\n']) {
        cursor.offset = cursor.text.len() - rest.len();
    }
}

/// Returns the offset of the next token if the white space before it contains a line break.
#[inline(always)]
fn find_token_after_line_break(cursor: &Cursor<'_>) -> Option<usize> {
    let mut offset = cursor.offset;
    let mut has_line_break = false;
    loop {
        let byte = *cursor.text.as_bytes().get(offset)?;
        if !SPACE[usize::from(byte)] {
            return has_line_break.then_some(offset);
        }
        has_line_break |= byte == b'\n';
        offset += 1;
    }
}

/// Parses a data path after its `$`. Inside brackets, joins a path that a line break has split.
#[inline(always)]
fn parse_path<'a>(cursor: &mut Cursor<'a>) -> ParseResult<&'a str> {
    let mut path = cursor.consume_word(&PLAIN_PATH_BYTES);
    if cursor.depth > 0
        && let Some(next_offset) = find_token_after_line_break(cursor)
        && let [first, second, ..] = cursor.text.as_bytes()[next_offset..]
        && ((path.ends_with(['/', '_']) && WORD[usize::from(first)])
            || (first == b'/' && WORD[usize::from(second)]))
    {
        cursor.record_repair(cursor.offset, RepairKind::SplitPath);
        cursor.offset = next_offset;
        let continuation = cursor.consume_word(&PLAIN_PATH_BYTES);
        path = cursor.arena.alloc_str(&[path, continuation].concat());
    }
    if matches!(cursor.peek(), b'-' | b'.') && cursor.peek_nth(1).is_ascii_alphabetic() {
        return Err(cursor.error(ParseErrorKind::InvalidPathCharacter));
    }
    Ok(path)
}

/// Parses the rest of a variable name that starts with `first`, which a line break may have split.
/// Outside brackets an identifier can also start a statement, so a split requires an adjacent `_`.
#[inline(always)]
fn parse_name<'a>(cursor: &mut Cursor<'a>, first: &'a str) -> ExprKind<'a> {
    match find_token_after_line_break(cursor) {
        Some(next_offset) => parse_split_name(cursor, first, next_offset),
        None => ExprKind::Name(first),
    }
}

/// Continues [`parse_name`] with the token at `next_offset`, which is on a later line.
#[inline(never)]
fn parse_split_name<'a>(
    cursor: &mut Cursor<'a>,
    first: &'a str,
    next_offset: usize,
) -> ExprKind<'a> {
    let first_end = cursor.offset;
    cursor.offset = next_offset;
    let second = cursor.consume_word(&IDENTIFIER_BYTES);
    if second.is_empty() || !(cursor.depth > 0 || first.ends_with('_') || second.starts_with('_')) {
        cursor.offset = first_end;
        return ExprKind::Name(first);
    }
    let joined = cursor.arena.alloc_str(&[first, second].concat());
    ExprKind::SplitName(cursor.arena.alloc([first, second, joined]))
}

/// Parses `?name` or `@name`, with an optional argument list. The `@` is part of the name.
fn parse_prefixed_call<'a>(cursor: &mut Cursor<'a>) -> ParseResult<ExprKind<'a>> {
    let start = cursor.offset;
    let is_check = cursor.peek() == b'?';
    cursor.offset += 1;
    let word = cursor.consume_word(&IDENTIFIER_BYTES);
    if word.is_empty() {
        return Err(cursor.error(ParseErrorKind::ExpectedFunctionName));
    }
    let name = if is_check { word } else { &cursor.text[start..cursor.offset] };
    let call = match ExpressGrammar::parse_call(cursor, name, start)? {
        Some(call) => call,
        None => cursor.arena.alloc(Call { name, name_span: cursor.span_from(start), args: &[] }),
    };
    Ok(if is_check { ExprKind::Check(call) } else { ExprKind::Call(call) })
}

/// Skips a comment or a semicolon, and returns whether one was at the cursor.
#[cold]
fn skip_comment(cursor: &mut Cursor<'_>) -> ParseResult<bool> {
    match (cursor.peek(), cursor.peek_nth(1)) {
        (b';', _) => cursor.offset += 1,
        (b'#', _) | (b'/', b'/') | (b'-', b'-') => cursor.skip_line(),
        (b'/', b'*') => match memchr::memmem::find(&cursor.remaining_bytes()[2..], b"*/") {
            Some(content_length) => cursor.offset += content_length + "/**/".len(),
            None => {
                let error = cursor.error(ParseErrorKind::UnclosedComment);
                cursor.offset = cursor.text.len();
                return Err(error);
            }
        },
        _ => return Ok(false),
    }
    Ok(true)
}

struct ExpressGrammar;

impl ExpressionGrammar for ExpressGrammar {
    const ARGUMENT_NAME_SEPARATOR: u8 = b'=';

    #[inline(always)]
    fn skip_trivia(cursor: &mut Cursor<'_>) -> ParseResult<()> {
        while TRIVIA_START_BYTES[usize::from(cursor.peek())] {
            if SPACE[usize::from(cursor.peek())] {
                cursor.offset += 1;
            } else if !skip_comment(cursor)? {
                break;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn parse_string<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Option<&'a str>> {
        let backslash = match cursor.peek() {
            b'"' => Backslash::Escape,
            b'r' | b'R' if cursor.peek_nth(1) == b'"' => {
                cursor.offset += 1;
                Backslash::Literal
            }
            _ => return Ok(None),
        };
        let start = cursor.offset;
        let is_triple_quoted = cursor.remaining_bytes().starts_with(b"\"\"\"");
        let quote: &[u8] = if is_triple_quoted { b"\"\"\"" } else { b"\"" };
        let (mut text, has_escapes) = cursor.parse_quoted(quote, backslash)?;
        if backslash == Backslash::Escape
            && !is_triple_quoted
            && matches!(text.as_bytes(), [b'\r' | b'\n', ..] | [.., b'\r' | b'\n'])
        {
            cursor.record_repair(start, RepairKind::LineBreakAtStringBoundary);
            text = text.trim_matches(['\r', '\n']);
        }
        Ok(Some(if has_escapes {
            cursor.unescape_string(text, decode_common_escape)
        } else {
            text
        }))
    }

    #[inline(always)]
    fn parse_term<'a>(cursor: &mut Cursor<'a>, word: &'a str) -> ParseResult<ExprKind<'a>> {
        if word.is_empty() {
            return match cursor.peek() {
                b'$' => {
                    cursor.offset += 1;
                    parse_path(cursor).map(ExprKind::Path)
                }
                b'?' | b'@' => parse_prefixed_call(cursor),
                b'\'' => Err(cursor.error(ParseErrorKind::SingleQuotedString)),
                _ => Err(cursor.error(ParseErrorKind::ExpectedValue)),
            };
        }
        if let Some(literal) = parse_literal_keyword(word) {
            return Ok(ExprKind::Literal(literal));
        }
        if word == "_" {
            return Ok(ExprKind::Skip);
        }
        Ok(match Self::parse_call(cursor, word, cursor.offset - word.len())? {
            Some(call) if word == "Event" => ExprKind::Event(call),
            Some(call) if word == "_template" => ExprKind::Template(call),
            Some(call) => ExprKind::Call(call),
            None => parse_name(cursor, word),
        })
    }
}
