//! On-demand access to the fields of a row.
//!
//! [`parse`] validates the whole text in one pass of the scanner and indexes its structure. A
//! string that has escapes is decoded when it is first read, so a system prompt is only validated.

use super::error::{JsonError, SyntaxError, SyntaxErrorKind};
use super::position::Position;
use super::scan::{Scanner, TokenKind};
use super::unescape::unescape;
use super::{ArenaVec, Member, Value, keys_equal};
use bumpalo::Bump;
use std::cell::OnceCell;
use std::ops::Range;

/// A value of a row. An absent member is `null`, so lookups chain: `row.get("a").get("b")`.
pub(crate) type JsonRef<'a> = &'a LazyValue<'a>;

#[derive(Clone, Copy)]
pub(crate) struct LazyValue<'a> {
    content: LazyContent<'a>,
    span: SourceSpan,
}

#[derive(Clone, Copy)]
enum LazyContent<'a> {
    /// A scalar that needs no decoding.
    Scalar(Value<'a>),
    EscapedString(&'a EscapedString<'a>),
    List(&'a [LazyValue<'a>]),
    /// Unlike a [`Value`], it may repeat a key.
    Object(&'a [LazyMember<'a>]),
}

struct EscapedString<'a> {
    arena: &'a Bump,
    content: &'a str,
    decoded: OnceCell<&'a str>,
}

#[derive(Clone, Copy)]
pub(crate) struct LazyMember<'a> {
    pub key: &'a str,
    pub value: LazyValue<'a>,
}

/// The byte range of a value in the text of its record. Empty for a value that has no such text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SourceSpan {
    start: u32,
    end: u32,
}

impl SourceSpan {
    const NONE: SourceSpan = SourceSpan { start: 0, end: 0 };

    pub fn to_range(self) -> Option<Range<usize>> {
        (self.start < self.end).then_some(self.start as usize..self.end as usize)
    }
}

impl<'a> LazyValue<'a> {
    pub const NULL: Self =
        LazyValue { content: LazyContent::Scalar(Value::Null), span: SourceSpan::NONE };

    pub fn from_items(items: &'a [LazyValue<'a>]) -> Self {
        LazyValue { content: LazyContent::List(items), span: SourceSpan::NONE }
    }

    pub fn from_members(members: &'a [LazyMember<'a>]) -> Self {
        LazyValue { content: LazyContent::Object(members), span: SourceSpan::NONE }
    }

    pub fn from_value(arena: &'a Bump, value: Value<'a>) -> Self {
        let convert = |value: &Value<'a>| LazyValue::from_value(arena, *value);
        match value {
            Value::List(items) => {
                LazyValue::from_items(arena.alloc_slice_fill_iter(items.iter().map(convert)))
            }
            Value::Object(members) => {
                let members = members
                    .iter()
                    .map(|member| LazyMember { key: member.key, value: convert(&member.value) });
                LazyValue::from_members(arena.alloc_slice_fill_iter(members))
            }
            scalar => LazyValue { content: LazyContent::Scalar(scalar), span: SourceSpan::NONE },
        }
    }

    pub fn span(&self) -> SourceSpan {
        self.span
    }

    /// Returns the last member named `key`, which may be `null`.
    #[inline(always)]
    pub fn find_member(&self, key: &str) -> Option<JsonRef<'a>> {
        self.members()
            .iter()
            .rfind(|member| keys_equal(member.key, key))
            .map(|member| &member.value)
    }

    /// Returns the member named `key`, or `null`.
    #[inline]
    pub fn get(&self, key: &str) -> JsonRef<'a> {
        self.find_member(key).unwrap_or(&Self::NULL)
    }

    /// Returns the member under the first of `keys` that is not `null`, or else `null`.
    #[inline(always)]
    pub fn get_any(&self, keys: &[&str]) -> JsonRef<'a> {
        for key in keys {
            if let Some(value) = self.find_member(key).filter(|value| !value.is_null()) {
                return value;
            }
        }
        &Self::NULL
    }

    /// Returns whether the member named `key` is present and not `null`.
    #[inline]
    pub fn has(&self, key: &str) -> bool {
        !self.get(key).is_null()
    }

    #[inline]
    pub fn members(&self) -> &'a [LazyMember<'a>] {
        if let LazyContent::Object(members) = self.content { members } else { &[] }
    }

    #[inline]
    pub fn items(&self) -> &'a [LazyValue<'a>] {
        if let LazyContent::List(items) = self.content { items } else { &[] }
    }

    /// Returns the items of a list, nothing for `null`, and any other value as the only item.
    pub fn as_list(&'a self) -> &'a [LazyValue<'a>] {
        match self.content {
            LazyContent::List(items) => items,
            LazyContent::Scalar(Value::Null) => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// Returns the text of a string, and decodes it on the first call.
    #[inline]
    pub fn as_str(&self) -> Option<&'a str> {
        match self.content {
            LazyContent::Scalar(Value::Str(text)) => Some(text),
            LazyContent::EscapedString(string) => {
                Some(string.decoded.get_or_init(|| unescape(string.arena, string.content)))
            }
            _ => None,
        }
    }

    /// Returns the text of a string, and `""` for any other value.
    #[inline]
    pub fn text(&self) -> &'a str {
        self.as_str().unwrap_or_default()
    }

    pub fn as_i64(&self) -> Option<i64> {
        if let LazyContent::Scalar(Value::Int(number)) = self.content { Some(number) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let LazyContent::Scalar(Value::Bool(value)) = self.content { Some(value) } else { None }
    }

    pub fn is_true(&self) -> bool {
        self.as_bool() == Some(true)
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.content, LazyContent::Scalar(Value::Null))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.content, LazyContent::Scalar(Value::Int(_) | Value::Float(_)))
    }

    pub fn is_string(&self) -> bool {
        matches!(self.content, LazyContent::Scalar(Value::Str(_)) | LazyContent::EscapedString(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.content, LazyContent::List(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self.content, LazyContent::Object(_))
    }

    /// Returns whether this is `null`, `""`, `[]` or `{}`.
    pub fn is_empty(&self) -> bool {
        matches!(
            self.content,
            LazyContent::Scalar(Value::Null | Value::Str(""))
                | LazyContent::List([])
                | LazyContent::Object([])
        )
    }

    /// Decodes this value and everything in it.
    #[inline]
    pub fn to_value(self, arena: &'a Bump) -> Value<'a> {
        match self.content {
            LazyContent::Scalar(value) => value,
            LazyContent::EscapedString(_) => Value::Str(self.text()),
            LazyContent::List(items) => Value::List(decode_items(arena, items)),
            LazyContent::Object(members) => Value::Object(decode_members(arena, members)),
        }
    }
}

fn decode_items<'a>(arena: &'a Bump, items: &[LazyValue<'a>]) -> &'a [Value<'a>] {
    arena.alloc_slice_fill_iter(items.iter().map(|item| item.to_value(arena)))
}

fn decode_members<'a>(arena: &'a Bump, members: &[LazyMember<'a>]) -> &'a [Member<'a>] {
    let members = members.iter().map(|it| Member { key: it.key, value: it.value.to_value(arena) });
    Value::from_members(arena, arena.alloc_slice_fill_iter(members)).members()
}

/// Validates `bytes` as UTF-8 and then does what [`parse`] does.
///
/// # Errors
///
/// Returns the reason, line and column of the first byte that is not UTF-8 or not JSON.
#[inline]
pub(crate) fn parse_bytes<'a>(
    arena: &'a Bump,
    bytes: &'a [u8],
    base_offset: Option<usize>,
) -> Result<JsonRef<'a>, JsonError> {
    let text = simdutf8::compat::from_utf8(bytes)
        .map_err(|cause| locate_error(bytes, cause.valid_up_to(), "a byte that is not UTF-8"))?;
    parse_text(arena, text, base_offset)
}

/// Does what [`parse`] does.
///
/// # Errors
///
/// Returns the reason, line and column of the first byte that is not JSON.
#[inline]
pub(crate) fn parse_text<'a>(
    arena: &'a Bump,
    text: &'a str,
    base_offset: Option<usize>,
) -> Result<JsonRef<'a>, JsonError> {
    parse(arena, text, base_offset).map_err(|error| JsonError {
        too_deep: error.kind == SyntaxErrorKind::TooDeep,
        ..locate_error(text.as_bytes(), error.offset, error.kind.get_message())
    })
}

#[cold]
fn locate_error(bytes: &[u8], offset: usize, reason: &'static str) -> JsonError {
    let Position { line, column, .. } = Position::START.advance_to(bytes, offset);
    JsonError { reason, line, column, too_deep: false }
}

/// Validates and indexes `text`, which must be one JSON value. `base_offset` is the offset of `text`
/// in its record; with `None` the values have no spans.
///
/// # Errors
///
/// Returns the first syntax error.
pub(crate) fn parse<'a>(
    arena: &'a Bump,
    text: &'a str,
    base_offset: Option<usize>,
) -> Result<JsonRef<'a>, SyntaxError> {
    let base_offset = base_offset.filter(|offset| u32::try_from(offset + text.len()).is_ok());
    let indexer = Indexer { arena, text, base_offset };
    let scanner = &mut Scanner::for_value();
    let root = match scanner.next_token(text) {
        TokenKind::Open => indexer.index_container(scanner)?,
        TokenKind::Scalar => indexer.index_scalar(scanner),
        token => match build_error(scanner, token) {
            error if error.kind == SyntaxErrorKind::Unfinished => {
                return parse_last_word(arena, text);
            }
            error => return Err(error),
        },
    };
    let trailing_text = text[scanner.offset..].trim_start_matches([' ', '\t', '\r', '\n']);
    if !trailing_text.is_empty() {
        return Err(SyntaxError {
            kind: SyntaxErrorKind::TrailingText,
            offset: text.len() - trailing_text.len(),
        });
    }
    Ok(arena.alloc(root))
}

/// Parses a text that is one number or literal, which the scanner ends only at a delimiter.
#[cold]
fn parse_last_word<'a>(arena: &'a Bump, text: &str) -> Result<JsonRef<'a>, SyntaxError> {
    if text.trim_ascii().is_empty() {
        return Err(SyntaxError { kind: SyntaxErrorKind::Empty, offset: text.len() });
    }
    parse(arena, arena.alloc_str(&format!("{text} ")), None)
}

/// Returns the error for `token`, which is no part of a value.
#[cold]
fn build_error(scanner: &Scanner, token: TokenKind) -> SyntaxError {
    match token {
        TokenKind::Error(kind) => SyntaxError { kind, offset: scanner.offset },
        TokenKind::LessThan => {
            SyntaxError { kind: scanner.classify_unexpected_token(), offset: scanner.offset }
        }
        _ if scanner.in_string() => {
            SyntaxError { kind: SyntaxErrorKind::UnclosedString, offset: scanner.token_start }
        }
        _ => SyntaxError { kind: SyntaxErrorKind::Unfinished, offset: scanner.offset },
    }
}

/// Builds [`LazyValue`]s from the scanner's tokens. The scanner limits the depth of the recursion.
///
/// Keys and scalars are indexed inside the scanner's loop, as a call for each token would cost more
/// than scanning it.
struct Indexer<'a> {
    arena: &'a Bump,
    text: &'a str,
    base_offset: Option<usize>,
}

impl<'a> Indexer<'a> {
    /// Indexes the list or object that `scanner` has just opened.
    #[inline(always)]
    fn index_container(&self, scanner: &mut Scanner) -> Result<LazyValue<'a>, SyntaxError> {
        let start = scanner.token_start;
        let content = if scanner.brackets.in_object() {
            LazyContent::Object(self.index_members(scanner)?)
        } else {
            LazyContent::List(self.index_items(scanner)?)
        };
        Ok(LazyValue { content, span: self.build_span(start..scanner.offset) })
    }

    fn index_members(&self, scanner: &mut Scanner) -> Result<&'a [LazyMember<'a>], SyntaxError> {
        let mut members = ArenaVec::with_capacity_in(4, self.arena);
        let mut key = "";
        loop {
            let token = scanner.scan_until(
                self.text,
                #[inline(always)]
                |scanner, token| {
                    if token == TokenKind::Key {
                        key = self.decode_key(scanner);
                    } else if token == TokenKind::Scalar {
                        members.push(LazyMember { key, value: self.index_scalar(scanner) });
                    }
                    matches!(token, TokenKind::Open | TokenKind::Close)
                },
            );
            match token {
                TokenKind::Open => {
                    members.push(LazyMember { key, value: self.index_container(scanner)? });
                }
                TokenKind::Close => return Ok(members.into_bump_slice()),
                token => return Err(build_error(scanner, token)),
            }
        }
    }

    fn index_items(&self, scanner: &mut Scanner) -> Result<&'a [LazyValue<'a>], SyntaxError> {
        let mut items = ArenaVec::with_capacity_in(2, self.arena);
        loop {
            let token = scanner.scan_until(
                self.text,
                #[inline(always)]
                |scanner, token| {
                    if token == TokenKind::Scalar {
                        items.push(self.index_scalar(scanner));
                    }
                    token != TokenKind::Scalar
                },
            );
            match token {
                TokenKind::Open => items.push(self.index_container(scanner)?),
                TokenKind::Close => return Ok(items.into_bump_slice()),
                token => return Err(build_error(scanner, token)),
            }
        }
    }

    /// Indexes the string, number or literal that `scanner` has just scanned.
    #[inline(always)]
    fn index_scalar(&self, scanner: &Scanner) -> LazyValue<'a> {
        let range = scanner.token_start..scanner.offset;
        let content = if scanner.has_escape {
            let content = self.get_string_content(scanner);
            let string = EscapedString { arena: self.arena, content, decoded: OnceCell::new() };
            LazyContent::EscapedString(self.arena.alloc(string))
        } else if self.text.as_bytes()[range.start] == b'"' {
            LazyContent::Scalar(Value::Str(self.get_string_content(scanner)))
        } else {
            LazyContent::Scalar(parse_word(&self.text[range.clone()]))
        };
        LazyValue { content, span: self.build_span(range) }
    }

    #[inline(always)]
    fn decode_key(&self, scanner: &Scanner) -> &'a str {
        let content = self.get_string_content(scanner);
        if scanner.has_escape { unescape(self.arena, content) } else { content }
    }

    #[inline(always)]
    fn get_string_content(&self, scanner: &Scanner) -> &'a str {
        &self.text[scanner.token_start + 1..scanner.offset - 1]
    }

    #[inline(always)]
    fn build_span(&self, range: Range<usize>) -> SourceSpan {
        self.base_offset.map_or(SourceSpan::NONE, |offset| SourceSpan {
            start: (offset + range.start) as u32,
            end: (offset + range.end) as u32,
        })
    }
}

/// Converts a number or literal that the scanner has accepted. `NaN` is `null`, and a number beyond
/// the range of a double is the nearest finite one.
fn parse_word(word: &str) -> Value<'static> {
    match word {
        "true" => Value::Bool(true),
        "false" => Value::Bool(false),
        "null" | "NaN" => Value::Null,
        _ if let Ok(integer) = word.parse() => Value::Int(integer),
        _ => {
            word.parse::<f64>().map_or(Value::Null, |it| Value::Float(it.clamp(f64::MIN, f64::MAX)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_have_spans_relative_to_the_base_offset() {
        let arena = Bump::new();
        let row = parse(&arena, r#"{"a": [1, "x\n"], "\u0062": 2, "b": 3}"#, Some(10)).unwrap();
        assert_eq!(row.get("a").items()[1].span().to_range(), Some(20..25));
        assert_eq!(row.get("a").items()[1].as_str(), Some("x\n"));
        assert_eq!(row.get("b").as_i64(), Some(3));
        assert_eq!(row.to_value(&arena).to_string(), r#"{"a":[1,"x\n"],"b":3}"#);
    }

    #[test]
    fn unread_string_is_validated_but_not_decoded() {
        let content = "line\\n".repeat(10_000);
        let arena = Bump::new();
        let text = format!(r#"{{"prompt": "{content}", "id": 1}}"#);
        assert_eq!(parse(&arena, &text, None).unwrap().get("id").as_i64(), Some(1));
        assert!(arena.allocated_bytes() < 2000);
        for (invalid, expected) in [
            ("\\x", SyntaxErrorKind::BadEscape),
            ("\\u12g4", SyntaxErrorKind::BadEscape),
            ("\t", SyntaxErrorKind::ControlCharacter),
        ] {
            let text = format!(r#"{{"prompt": "{content}{invalid}", "id": 1}}"#);
            let error = parse(&Bump::new(), &text, None).err().unwrap();
            assert_eq!(error, SyntaxError { kind: expected, offset: 12 + content.len() });
        }
    }
}
