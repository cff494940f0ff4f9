//! Parses S-expressions. Unclosed and unmatched brackets are repaired.

use crate::diagnostic::{ParseErrorKind, RepairKind};
use crate::format::compiler::ast::Span;
use crate::format::compiler::byte_set::ByteSet;
use crate::format::compiler::cursor::{
    Backslash, Cursor, ParseResult, decode_common_escape, new_stack, parse_literal_keyword,
    parse_number, pop_slice,
};
use crate::json::{ArenaVec, Value};

const SEPARATOR_BYTES: ByteSet = ByteSet::from_bytes(b" \t\r\n,");
pub(super) const KEYWORD_BYTES: ByteSet = ByteSet::from_word_bytes(b"-");
const SYMBOL_BYTES: ByteSet = ByteSet::from_bytes(b" \t\r\n,()[]\":").complement();
const SYMBOL_BYTES_IN_BRACES: ByteSet = ByteSet::from_bytes(b" \t\r\n,()[]\":}").complement();

/// Returns true if a `;` or `#` that follows the text `preceding` is at the start of a token.
pub(crate) fn is_token_boundary(preceding: &[u8]) -> bool {
    preceding.last().is_none_or(|&byte| !is_symbol_byte(byte) || byte == b'>')
}

pub(super) fn is_symbol_byte(byte: u8) -> bool {
    SYMBOL_BYTES[usize::from(byte)]
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Sexp<'a> {
    /// A number, a boolean or `null`.
    Scalar(&'a Value<'a>),
    String(&'a str),
    /// A string that starts with an unescaped `$`, and so may be a path.
    DollarString(&'a str),
    Symbol(&'a str),
    /// The name of a keyword, without its colon.
    Keyword(&'a str),
    /// Nodes in parentheses, or a map in braces.
    Form(&'a [Node<'a>]),
    /// Nodes in square brackets.
    List(&'a [Node<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node<'a> {
    pub sexp: Sexp<'a>,
    pub span: Span,
}

impl<'a> Node<'a> {
    /// Returns the nodes of a form or a list, and an empty slice for any other node.
    #[inline]
    pub fn items(&self) -> &'a [Node<'a>] {
        if let Sexp::Form(items) | Sexp::List(items) = self.sexp { items } else { &[] }
    }

    /// Returns the items after the first. There must be at least one item.
    #[inline]
    pub fn arguments(&self) -> &'a [Node<'a>] {
        &self.items()[1..]
    }

    /// Returns the span of the first item. There must be at least one item.
    #[inline]
    pub fn head_span(&self) -> Span {
        self.items()[0].span
    }

    /// Returns the text of a string or a symbol.
    #[inline]
    pub fn as_text(&self) -> Option<&'a str> {
        match self.sexp {
            Sexp::String(text) | Sexp::DollarString(text) | Sexp::Symbol(text) => Some(text),
            _ => None,
        }
    }

    /// Returns the first item of a form if it is a symbol.
    #[inline]
    pub fn head(&self) -> Option<&'a str> {
        match self.sexp {
            Sexp::Form([Node { sexp: Sexp::Symbol(head), .. }, ..]) => Some(head),
            _ => None,
        }
    }

    #[inline]
    pub fn is_data_form(&self) -> bool {
        self.head().is_some_and(is_data_head)
    }

    #[inline]
    pub fn is_container(&self) -> bool {
        matches!(self.sexp, Sexp::Form(_) | Sexp::List(_))
    }
}

#[inline]
fn is_data_head(head: &str) -> bool {
    matches!(head, "data" | "dataModel" | "set!")
}

/// The keyword before a value.
#[derive(Clone, Copy)]
pub(super) struct KeywordLabel<'a> {
    pub name: &'a str,
    pub span: Span,
}

/// Returns each value in `nodes`, with the keyword before it if there is one.
#[inline]
pub(super) fn iter_entries<'a>(
    nodes: &'a [Node<'a>],
) -> impl Iterator<Item = (Option<KeywordLabel<'a>>, &'a Node<'a>)> + Clone {
    let mut nodes = nodes.iter();
    std::iter::from_fn(move || {
        let node = nodes.next()?;
        match node.sexp {
            Sexp::Keyword(name) => {
                Some((Some(KeywordLabel { name, span: node.span }), nodes.next()?))
            }
            _ => Some((None, node)),
        }
    })
}

#[derive(Clone, Copy)]
struct OpenBracket {
    closing_byte: u8,
    offset: usize,
    /// The index of its first item in the node stack.
    stack_start: usize,
}

/// Parses all the text of `cursor`, and returns the top-level nodes.
pub(super) fn parse_block<'a>(cursor: &mut Cursor<'a>) -> ParseResult<&'a [Node<'a>]> {
    let mut nodes = new_stack::<Node>(cursor.arena, cursor.text.len(), 64);
    let mut open_brackets = new_stack::<OpenBracket>(cursor.arena, cursor.text.len(), 16);
    loop {
        cursor.skip_separators(&SEPARATOR_BYTES);
        let start = cursor.offset;
        let sexp = match cursor.peek() {
            byte @ (b'(' | b'[') => {
                cursor.enter_nesting()?;
                cursor.offset += 1;
                let closing_byte = if byte == b'(' { b')' } else { b']' };
                open_brackets.push(OpenBracket {
                    closing_byte,
                    offset: start,
                    stack_start: nodes.len(),
                });
                continue;
            }
            byte @ (b')' | b']') => {
                cursor.offset += 1;
                match open_brackets.last() {
                    Some(&bracket) if bracket.closing_byte == byte => {
                        open_brackets.pop();
                        close_bracket(cursor, &mut nodes, bracket);
                    }
                    _ => cursor.record_repair(start, RepairKind::UnmatchedBracket),
                }
                continue;
            }
            b'{' if cursor.text[start + 1..].trim_start().starts_with(':')
                && is_in_data(&nodes, &open_brackets) =>
            {
                cursor.record_repair(start, RepairKind::MapInBraces);
                cursor.enter_nesting()?;
                cursor.offset += 1;
                let stack_start = nodes.len();
                open_brackets.push(OpenBracket { closing_byte: b'}', offset: start, stack_start });
                continue;
            }
            b'}' if let Some(bracket) = open_brackets.last().copied()
                && bracket.closing_byte == b'}' =>
            {
                cursor.offset += 1;
                open_brackets.pop();
                close_bracket(cursor, &mut nodes, bracket);
                continue;
            }
            0 if cursor.is_at_end() => break,
            b';' | b'#' if is_at_comment(cursor) => {
                cursor.skip_line();
                continue;
            }
            b'"' => parse_string(cursor)?,
            b':' => parse_keyword(cursor)?,
            _ if open_brackets.last().is_some_and(|open| open.closing_byte == b'}') => {
                parse_symbol(cursor, &SYMBOL_BYTES_IN_BRACES)
            }
            _ => parse_symbol(cursor, &SYMBOL_BYTES),
        };
        nodes.push(Node { sexp, span: cursor.span_from(start) });
    }
    while let Some(bracket) = open_brackets.pop() {
        cursor.record_repair(bracket.offset, RepairKind::UnclosedBracket);
        close_bracket(cursor, &mut nodes, bracket);
    }
    Ok(nodes.into_bump_slice())
}

/// Returns true if one of `open_brackets` is a data form. Only there does the official SDK accept
/// braces, so only there are they read as a map.
#[cold]
fn is_in_data(nodes: &[Node<'_>], open_brackets: &[OpenBracket]) -> bool {
    open_brackets.iter().filter_map(|bracket| nodes.get(bracket.stack_start)).any(|first| {
        matches!(first.sexp, Sexp::Symbol(head) if is_data_head(head) || head == "updateDataModel")
    })
}

/// Replaces the items of `bracket` on the stack `nodes` with one form or list.
#[inline]
fn close_bracket<'a>(
    cursor: &mut Cursor<'a>,
    nodes: &mut ArenaVec<'a, Node<'a>>,
    bracket: OpenBracket,
) {
    let items = pop_slice(nodes, bracket.stack_start);
    let trailing_keyword_count =
        items.iter().rev().take_while(|node| matches!(node.sexp, Sexp::Keyword(_))).count();
    if trailing_keyword_count % 2 == 1 {
        let offset = cursor.offset_of(items[items.len() - 1].span);
        cursor.record_repair(offset, RepairKind::KeywordWithoutValue);
    }
    cursor.exit_nesting();
    let sexp = if bracket.closing_byte == b']' { Sexp::List(items) } else { Sexp::Form(items) };
    nodes.push(Node { sexp, span: cursor.span_from(bracket.offset) });
}

/// Returns true if the `;` or `#` at the cursor starts a comment.
fn is_at_comment(cursor: &Cursor<'_>) -> bool {
    (cursor.peek() == b';' || cursor.peek_nth(1).is_ascii_whitespace())
        && is_token_boundary(&cursor.text.as_bytes()[..cursor.offset])
}

#[inline]
fn parse_keyword<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Sexp<'a>> {
    let start = cursor.offset;
    cursor.offset += 1;
    let name = cursor.consume_word(&KEYWORD_BYTES);
    if name.is_empty() {
        return Err(cursor.error_at(start, ParseErrorKind::EmptyKeyword));
    }
    if matches!(cursor.peek(), b'=' | b':') {
        cursor.offset += 1;
    }
    Ok(Sexp::Keyword(name))
}

fn parse_string<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Sexp<'a>> {
    let is_triple_quoted = cursor.remaining_bytes().starts_with(b"\"\"\"");
    let quote: &[u8] = if is_triple_quoted { b"\"\"\"" } else { b"\"" };
    let (raw, has_escapes) = cursor.parse_quoted(quote, Backslash::Escape)?;
    let text = if has_escapes { cursor.unescape_string(raw, decode_json_escape) } else { raw };
    Ok(if raw.starts_with('$') { Sexp::DollarString(text) } else { Sexp::String(text) })
}

/// Decodes a JSON escape sequence. `rest` is the text after the backslash.
fn decode_json_escape(rest: &str) -> Option<(char, usize)> {
    let parse_code_unit = |offset: usize| {
        let digits = rest.get(offset..offset + 4).filter(|digits| !digits.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok()
    };
    match rest.bytes().next()? {
        b'/' => Some(('/', 1)),
        b'b' => Some(('\u{8}', 1)),
        b'f' => Some(('\u{c}', 1)),
        b'u' => {
            let first = parse_code_unit(1)?;
            let second = if rest.get(5..7) == Some("\\u") { parse_code_unit(7) } else { None };
            let character = char::decode_utf16([first].into_iter().chain(second)).next()?;
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            Some((character, character.len_utf16() * 6 - 1))
        }
        _ => decode_common_escape(rest),
    }
}

#[inline(always)]
fn parse_symbol<'a>(cursor: &mut Cursor<'a>, symbol_bytes: &ByteSet) -> Sexp<'a> {
    let start = cursor.offset;
    cursor.skip_run(symbol_bytes);
    let text = &cursor.text[start..cursor.offset];
    let scalar = match text.as_bytes()[0] {
        b'0'..=b'9' | b'-' | b'.' => parse_number(text),
        b'{' | b'}' => {
            cursor.record_repair(start, RepairKind::BraceInSymbol);
            None
        }
        _ => parse_literal_keyword(text),
    };
    scalar.map_or(Sexp::Symbol(text), |scalar| Sexp::Scalar(cursor.arena.alloc(scalar)))
}
