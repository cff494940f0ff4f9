//! Parses the expression between braces in an attribute value.

use crate::ascii::{SPACE, WORD};
use crate::diagnostic::ParseErrorKind;
use crate::format::compiler::ast::{Call, Expr, ExprKind};
use crate::format::compiler::byte_set::ByteSet;
use crate::format::compiler::cursor::{
    Backslash, Cursor, ExpressionGrammar, IDENTIFIER_BYTES, ParseResult, decode_common_escape,
    parse_literal_keyword,
};

/// The ASCII bytes of a data path.
pub(super) const PATH_BYTES: ByteSet = ByteSet::from_word_bytes(b"/.-~");

/// Parses all of `text`, which is at `offset` in the response, as one expression.
pub(super) fn parse_attribute_expression<'a>(
    cursor: &mut Cursor<'a>,
    text: &'a str,
    offset: usize,
) -> ParseResult<Expr<'a>> {
    cursor.reset_text(text, offset);
    cursor.skip_bytes(&SPACE);
    let expr = ElementalGrammar::parse_expression(cursor)?;
    cursor.skip_bytes(&SPACE);
    if !cursor.is_at_end() {
        return Err(cursor.error(ParseErrorKind::ExpectedEndOfExpression));
    }
    Ok(expr)
}

/// Parses the rest of the path that starts at the offset `start`. `[0]` is a segment, and `this`
/// or `.` is the current item.
fn parse_path<'a>(cursor: &mut Cursor<'a>, start: usize) -> &'a str {
    cursor.consume_word(&PATH_BYTES);
    let mut has_subscript = false;
    while cursor.peek() == b'[' && cursor.peek_nth(1).is_ascii_digit() {
        has_subscript = true;
        cursor.offset += 1;
        cursor.skip_bytes(&WORD);
        cursor.consume_byte(b']');
        cursor.consume_word(&PATH_BYTES);
    }
    match &cursor.text[start..cursor.offset] {
        "this" | "." => "",
        path if has_subscript => cursor.arena.alloc_str(&path.replace('[', "/").replace(']', "")),
        path => path,
    }
}

/// Parses `$path` or `${expression}`.
fn parse_dollar_term<'a>(cursor: &mut Cursor<'a>) -> ParseResult<ExprKind<'a>> {
    cursor.offset += 1;
    if !cursor.consume_byte(b'{') {
        return Ok(ExprKind::Path(parse_path(cursor, cursor.offset)));
    }
    cursor.enter_nesting()?;
    let inner = ElementalGrammar::parse_expression(cursor)?;
    cursor.exit_nesting();
    cursor.expect_byte(b'}')?;
    Ok(inner.kind)
}

fn decode_escape(rest: &str) -> Option<(char, usize)> {
    if rest.starts_with('\'') { Some(('\'', 1)) } else { decode_common_escape(rest) }
}

struct ElementalGrammar;

impl ExpressionGrammar for ElementalGrammar {
    const ARGUMENT_NAME_SEPARATOR: u8 = b':';

    #[inline]
    fn skip_trivia(cursor: &mut Cursor<'_>) -> ParseResult<()> {
        cursor.skip_bytes(&SPACE);
        Ok(())
    }

    #[inline]
    fn parse_string<'a>(cursor: &mut Cursor<'a>) -> ParseResult<Option<&'a str>> {
        let quote @ (b'\'' | b'"') = cursor.peek() else { return Ok(None) };
        let (raw, has_escapes) = cursor.parse_quoted(&[quote], Backslash::Escape)?;
        Ok(Some(if has_escapes { cursor.unescape_string(raw, decode_escape) } else { raw }))
    }

    fn parse_term<'a>(cursor: &mut Cursor<'a>, word: &'a str) -> ParseResult<ExprKind<'a>> {
        if let Some(literal) = parse_literal_keyword(word) {
            return Ok(ExprKind::Literal(literal));
        }
        let start = cursor.offset - word.len();
        let mut is_system_function = false;
        if word.is_empty() {
            match cursor.peek() {
                b'$' => return parse_dollar_term(cursor),
                b'@' => {
                    cursor.offset += 1;
                    let name = cursor.consume_word(&IDENTIFIER_BYTES);
                    is_system_function = !name.is_empty();
                }
                b'/' => {}
                _ => return Err(cursor.error(ParseErrorKind::ExpectedValue)),
            }
        }
        let name = &cursor.text[start..cursor.offset];
        let call = match Self::parse_call(cursor, name, start)? {
            Some(call) => call,
            None if is_system_function => {
                cursor.arena.alloc(Call { name, name_span: cursor.span_from(start), args: &[] })
            }
            None => return Ok(ExprKind::Path(parse_path(cursor, start))),
        };
        // A cast is ignored, because the catalog declares the return type.
        if cursor.remaining_bytes().starts_with(b" as ") {
            cursor.offset += " as ".len();
            cursor.consume_word(&IDENTIFIER_BYTES);
        }
        Ok(if name == "Event" { ExprKind::Event(call) } else { ExprKind::Call(call) })
    }
}
