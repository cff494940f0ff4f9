//! Parses the template of `formatString`: text with `${…}` expressions in it.
//!
//! An expression becomes the binding, call or literal that a message would contain, so there is
//! no second evaluator. The text is parsed in one pass.

use super::coerce;
use crate::catalog::validate::is_identifier;
use crate::diagnostic::lint_diagnostic::{TemplateError, TemplateErrorKind};
use crate::json::{ArenaVec, Document, Member, Value};
use crate::protocol::Protocol;
use bumpalo::Bump;
use unicode_ident::is_xid_continue;

// Renderers reject a template that exceeds these limits.
const MAX_UTF16_LENGTH: usize = 10_000;
const MAX_PART_COUNT: usize = 1_000;
const MAX_NESTING_DEPTH: u32 = 100;

/// A syntax error in a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason} at character {column}")]
#[non_exhaustive]
pub struct ExpressionError {
    /// The description of the error.
    pub reason: &'static str,
    /// The position of the error, in characters from 1.
    pub column: usize,
}

/// Returns the parts of `template` as a list of literals, bindings and calls, in the syntax of
/// `protocol`.
///
/// # Errors
///
/// Returns an error if `template` is malformed, or exceeds a limit on length, parts or nesting.
///
/// ```
/// use a2ui_batch::{Protocol, resolve::parse_template};
///
/// let parts = parse_template("Hi ${/name}", Protocol::V1_0)?;
/// assert_eq!(parts.to_string(), r#"["Hi ",{"@path":"/name"}]"#);
/// assert!(parse_template("${price * 2}", Protocol::V1_0).is_err());
/// # Ok::<(), a2ui_batch::resolve::ExpressionError>(())
/// ```
pub fn parse_template(template: &str, protocol: Protocol) -> Result<Document, ExpressionError> {
    Document::try_build(|arena| {
        match parse_template_in(arena, arena.alloc_str(template), protocol) {
            Ok(parts) => Ok(Value::List(parts)),
            Err(TemplateError { kind, column }) => {
                Err(ExpressionError { reason: kind.reason(), column })
            }
        }
    })
}

/// Returns the parts of `template`, allocated in `arena`.
pub(crate) fn parse_template_in<'a>(
    arena: &'a Bump,
    template: &'a str,
    protocol: Protocol,
) -> Result<&'a [Value<'a>], TemplateError> {
    let mut parser = TemplateParser { arena, protocol, rest: template };
    parser.parse_parts().map_err(|kind| {
        let consumed = &template[..template.len() - parser.rest.len()];
        TemplateError { kind, column: consumed.chars().count() + 1 }
    })
}

type ParseResult<T> = Result<T, TemplateErrorKind>;

struct TemplateParser<'a> {
    arena: &'a Bump,
    protocol: Protocol,
    /// The text that is not consumed yet. After an error, it starts at the error.
    rest: &'a str,
}

impl<'a> TemplateParser<'a> {
    fn parse_parts(&mut self) -> ParseResult<&'a [Value<'a>]> {
        if self.rest.len() > MAX_UTF16_LENGTH
            && self.rest.encode_utf16().nth(MAX_UTF16_LENGTH).is_some()
        {
            return Err(TemplateErrorKind::TooLong);
        }
        let mut parts = ArenaVec::with_capacity_in(4, self.arena);
        while !self.rest.is_empty() {
            if parts.len() == MAX_PART_COUNT {
                return Err(TemplateErrorKind::TooManyParts);
            }
            let part = if self.eat_token("\\${") {
                Value::Str("${")
            } else if self.eat_token("${") {
                self.parse_interpolation(1)?
            } else {
                Value::Str(self.take_literal_text())
            };
            if !matches!(part, Value::Str("")) {
                parts.push(part);
            }
        }
        Ok(parts.into_bump_slice())
    }

    /// Consumes the text before the next `${` or `\${`. Requires that `rest` starts with neither.
    fn take_literal_text(&mut self) -> &'a str {
        let bytes = self.rest.as_bytes();
        let marker_offset =
            memchr::memchr_iter(b'$', bytes).find(|offset| bytes.get(offset + 1) == Some(&b'{'));
        self.take_bytes(match marker_offset {
            Some(offset) if bytes[offset - 1] == b'\\' => offset - 1,
            Some(offset) => offset,
            None => bytes.len(),
        })
    }

    fn take_bytes(&mut self, byte_count: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(byte_count);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        self.take_bytes(
            self.rest.find(|character| !predicate(character)).unwrap_or(self.rest.len()),
        )
    }

    /// Consumes `token` if it is next, and returns whether it was.
    #[inline]
    fn eat_token(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    #[inline]
    fn eat_after_whitespace(&mut self, token: &str) -> bool {
        if !self.rest.as_bytes().first().is_some_and(u8::is_ascii_graphic) {
            self.rest = self.rest.trim_start();
        }
        self.eat_token(token)
    }

    /// Parses the expression and the `}` after a `${`.
    fn parse_interpolation(&mut self, depth: u32) -> ParseResult<Value<'a>> {
        let value = self.parse_expression(depth)?;
        if self.eat_after_whitespace("}") {
            Ok(value)
        } else if self.rest.contains('}') {
            Err(TemplateErrorKind::ExpectedCloseBrace)
        } else {
            Err(TemplateErrorKind::UnclosedExpression)
        }
    }

    fn parse_expression(&mut self, depth: u32) -> ParseResult<Value<'a>> {
        if depth > MAX_NESTING_DEPTH {
            return Err(TemplateErrorKind::TooDeep);
        }
        if self.eat_after_whitespace("${") {
            return self.parse_interpolation(depth + 1);
        }
        match self.rest.as_bytes() {
            [quote @ (b'\'' | b'"'), ..] => self.parse_string(char::from(*quote)),
            [b'+' | b'-', b'.', b'0'..=b'9', ..]
            | [b'+' | b'-' | b'.', b'0'..=b'9', ..]
            | [b'0'..=b'9', ..] => self.parse_number(),
            _ => self.parse_word(depth),
        }
    }

    fn parse_string(&mut self, quote: char) -> ParseResult<Value<'a>> {
        let mut text = bumpalo::collections::String::new_in(self.arena);
        let mut characters = self.rest[1..].chars();
        while let Some(character) = characters.next() {
            if character == quote {
                self.rest = characters.as_str();
                return Ok(Value::Str(text.into_bump_str()));
            }
            if character != '\\' {
                text.push(character);
                continue;
            }
            text.push(match characters.next() {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some(other) => other,
                None => break,
            });
        }
        Err(TemplateErrorKind::UnclosedString)
    }

    fn parse_number(&mut self) -> ParseResult<Value<'a>> {
        let bytes = self.rest.as_bytes();
        let continues_number = |&offset: &usize| match bytes[offset] {
            b'+' | b'-' => matches!(bytes[offset - 1], b'e' | b'E'),
            byte => matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E'),
        };
        let length = 1 + (1..bytes.len()).take_while(continues_number).count();
        let number: f64 =
            self.rest[..length].parse().map_err(|_| TemplateErrorKind::MalformedNumber)?;
        if !number.is_finite() {
            return Err(TemplateErrorKind::NumberOutOfRange);
        }
        self.take_bytes(length);
        Ok(coerce::from_number(number))
    }

    /// Parses a keyword, a path or a call.
    fn parse_word(&mut self, depth: u32) -> ParseResult<Value<'a>> {
        let word = self.take_while(|character| {
            is_xid_continue(character) || matches!(character, '/' | '.' | '-' | '~' | '@')
        });
        if self.eat_after_whitespace("(") {
            if !is_identifier(word.trim_prefix('@')) {
                return Err(TemplateErrorKind::ExpectedFunctionName);
            }
            return self.parse_call(word, depth);
        }
        match word {
            "true" => Ok(Value::Bool(true)),
            "false" => Ok(Value::Bool(false)),
            "null" | "" => Ok(Value::Str("")),
            _ if word.starts_with('@') => Err(TemplateErrorKind::ExpectedOpenParenthesis),
            _ if word.contains('@') => Err(TemplateErrorKind::AtSignInPath),
            path => {
                Ok(Value::from_pairs(self.arena, [(self.protocol.path_key(), Value::Str(path))]))
            }
        }
    }

    /// Parses the arguments and the `)` after a `(`.
    fn parse_call(&mut self, name: &'a str, depth: u32) -> ParseResult<Value<'a>> {
        let mut members = ArenaVec::new_in(self.arena);
        while !self.eat_after_whitespace(")") {
            let key = self.take_while(is_xid_continue);
            if key.is_empty() && (self.rest.is_empty() || self.rest.starts_with('}')) {
                return Err(TemplateErrorKind::ExpectedCloseParenthesis);
            }
            if !(is_identifier(key) && self.eat_after_whitespace(":")) {
                return Err(TemplateErrorKind::ExpectedNamedArgument);
            }
            // `null` displays as empty text, but is passed to a function as it is.
            let is_null = self.rest.trim_start().starts_with("null");
            let value = match self.parse_expression(depth + 1)? {
                Value::Str("") if is_null => Value::Null,
                value => value,
            };
            members.push(Member { key, value });
            self.eat_after_whitespace(",");
        }
        let arguments = Value::from_members(self.arena, members.into_bump_slice_mut());
        let fields = [(self.protocol.call_key(), Value::Str(name)), ("args", arguments)];
        Ok(Value::from_pairs(self.arena, fields))
    }
}
