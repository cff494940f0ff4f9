//! Finds the close tag of a compact block. A close tag inside a string does not count.
//!
//! The scanner tracks only strings, comments and brackets, and resumes where it stopped, so its
//! cost is linear for any chunking of the text.

use super::Format;
use super::atom::is_token_boundary;
use super::compiler::cursor::MAX_NESTING;
use super::plain_path::PLAIN_PATH_BYTES;
use super::tags::{Tag, TagMatch};
use crate::ascii::{WORD, build_byte_set};
use std::ops::Range;

/// The rules for strings and comments that a block is scanned with.
#[derive(Clone, Copy, Debug)]
pub(super) enum LexicalSyntax {
    Statements,
    Markup,
    SExpressions,
}

impl LexicalSyntax {
    /// Returns the bytes that can change the lexer state in code, or start a close tag.
    fn get_significant_bytes(self) -> &'static [bool; 256] {
        match self {
            LexicalSyntax::Statements => &const { build_byte_set(b"<\"$#-/()[]{}\n;", false) },
            LexicalSyntax::Markup => &const { build_byte_set(b"<\"", false) },
            LexicalSyntax::SExpressions => &const { build_byte_set(b"<\";#", false) },
        }
    }
}

/// Whether a backslash escapes the next character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Escaping {
    Backslash,
    Raw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LexerState {
    Code,
    /// In a `$` path of a statement, where `//` does not start a comment.
    Path,
    LineComment,
    /// In a string or a block comment, which `terminator` ends.
    Delimited {
        terminator: &'static [u8],
        escaping: Escaping,
    },
    /// Between the `<` and the `>` of an element.
    Tag,
    /// In an attribute value, which this quote ends.
    Attribute(u8),
}

#[derive(Clone, Debug)]
pub(crate) struct CompactScanner {
    syntax: LexicalSyntax,
    state: LexerState,
    offset: usize,
    /// Whether a `<script>` element is open, whose JSON has its own strings.
    is_in_script: bool,
    /// The closing bracket for each bracket that is open in a statement.
    closing_brackets: Vec<u8>,
    /// The last offset at which a statement could have ended.
    pub statement_boundary: usize,
    /// The offset of the content of the most recent string.
    pub string_start: usize,
}

/// Returns whether `rest` starts with `token` in any ASCII case, or `None` if it is too short to
/// decide that.
#[inline(always)]
fn match_prefix(rest: &[u8], token: &[u8]) -> Option<bool> {
    let length = rest.len().min(token.len());
    if !rest[..length].eq_ignore_ascii_case(&token[..length]) {
        return Some(false);
    }
    (length == token.len()).then_some(true)
}

/// Returns the number of `bytes` before the first for which `is_end` returns true.
#[inline(always)]
fn count_until(bytes: &[u8], is_end: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| is_end(byte)).unwrap_or(bytes.len())
}

/// Returns true if a quote after `preceding` opens a raw string.
fn ends_with_raw_prefix(preceding: &[u8]) -> bool {
    match preceding {
        [.., previous, b'r' | b'R'] => previous.is_ascii() && !WORD[usize::from(*previous)],
        _ => matches!(preceding, [b'r' | b'R']),
    }
}

impl CompactScanner {
    /// Creates a scanner for the block whose content starts at `start`.
    pub fn new(format: Format, start: usize) -> Self {
        CompactScanner {
            syntax: format.lexical_syntax(),
            state: LexerState::Code,
            offset: start,
            is_in_script: false,
            closing_brackets: Vec::new(),
            statement_boundary: start,
            string_start: start,
        }
    }

    /// Returns true if the scanner stopped in a string, a block comment or an attribute value.
    pub fn is_in_string(&self) -> bool {
        matches!(self.state, LexerState::Delimited { .. } | LexerState::Attribute(_))
    }

    /// If the scanner stopped in a string that can be closed, returns its offset.
    pub fn get_healing_offset(&self) -> Option<usize> {
        let is_in_quotes =
            matches!(self.state, LexerState::Delimited { terminator: [b'"', ..], .. });
        (is_in_quotes && self.closing_brackets.len() <= MAX_NESTING as usize).then_some(self.offset)
    }

    /// Returns `statement`, which ends at the healing offset, with its string and brackets closed.
    pub fn heal_statement(&self, statement: &str) -> String {
        let quote = match self.state {
            LexerState::Delimited { terminator, .. } => terminator,
            _ => &[],
        };
        let suffix = quote.iter().chain(self.closing_brackets.iter().rev());
        let mut healed = String::with_capacity(statement.len() + suffix.clone().count());
        healed.push_str(statement);
        healed.extend(suffix.map(|&byte| char::from(byte)));
        healed
    }

    /// Resumes the scan, and returns the range of the close tag if `text` contains it.
    pub fn scan_to_close_tag(&mut self, text: &str) -> Option<Range<usize>> {
        let start = self.offset;
        let close_tag = self.find_close_tag(text);
        crate::work_counter::add_work(self.offset - start);
        close_tag
    }

    fn find_close_tag(&mut self, text: &str) -> Option<Range<usize>> {
        let significant_bytes = self.syntax.get_significant_bytes();
        loop {
            if matches!(self.state, LexerState::Code) {
                let rest = &text.as_bytes()[self.offset..];
                self.offset += count_until(rest, |byte| significant_bytes[usize::from(byte)]);
            }
            let byte = *text.as_bytes().get(self.offset)?;
            if byte == b'<' && !self.is_in_string() {
                match Tag::Compact.match_close_at(text, self.offset) {
                    TagMatch::Whole(end) => return Some(self.offset..end),
                    TagMatch::Partial(_) => return None,
                    TagMatch::Nothing => {}
                }
            }
            self.offset += self.scan_next(text, byte)?;
        }
    }

    /// Updates the state for the text that starts with `byte` at the current offset. Like the other
    /// `scan_` methods, returns the number of bytes consumed, or `None` if it needs more text.
    #[inline(always)]
    fn scan_next(&mut self, text: &str, byte: u8) -> Option<usize> {
        let bytes = text.as_bytes();
        let rest = &bytes[self.offset..];
        let ends_path = |byte: u8| !PLAIN_PATH_BYTES[usize::from(byte)] && byte.is_ascii();
        let length = match self.state {
            LexerState::Code => match self.syntax {
                LexicalSyntax::Statements => self.scan_statement(bytes)?,
                LexicalSyntax::Markup => self.scan_markup(rest)?,
                LexicalSyntax::SExpressions => self.scan_s_expression(bytes)?,
            },
            LexerState::Path if !ends_path(byte) => count_until(rest, ends_path),
            LexerState::LineComment if byte != b'\n' => 1,
            LexerState::Path | LexerState::LineComment => {
                self.state = LexerState::Code;
                0
            }
            LexerState::Delimited { escaping: Escaping::Backslash, .. } if byte == b'\\' => {
                if rest.len() < 2 {
                    return None;
                }
                text.ceil_char_boundary(self.offset + 2) - self.offset
            }
            LexerState::Delimited { terminator, .. }
                if byte == terminator[0]
                    && (terminator.len() == 1 || match_prefix(rest, terminator)?) =>
            {
                self.state = LexerState::Code;
                terminator.len()
            }
            LexerState::Delimited { terminator, .. } => {
                1 + memchr::memchr2(terminator[0], b'\\', &rest[1..]).unwrap_or(rest.len() - 1)
            }
            LexerState::Tag if byte == b'>' => {
                let is_self_closing = bytes[self.offset - 1] == b'/';
                self.is_in_script &= !is_self_closing;
                self.state = LexerState::Code;
                1
            }
            LexerState::Tag if matches!(byte, b'"' | b'\'') => {
                self.state = LexerState::Attribute(byte);
                1
            }
            LexerState::Attribute(quote) if byte == quote => {
                self.state = LexerState::Tag;
                1
            }
            LexerState::Tag => {
                1 + count_until(&rest[1..], |byte| matches!(byte, b'<' | b'>' | b'"' | b'\''))
            }
            LexerState::Attribute(quote) => count_until(rest, |byte| byte == quote),
        };
        Some(length)
    }

    fn scan_opening_quote(&mut self, rest: &[u8], escaping: Escaping) -> Option<usize> {
        let terminator: &[u8] = if match_prefix(rest, b"\"\"\"")? { b"\"\"\"" } else { b"\"" };
        self.string_start = self.offset + terminator.len();
        self.state = LexerState::Delimited { terminator, escaping };
        Some(terminator.len())
    }

    #[inline(always)]
    fn scan_statement(&mut self, bytes: &[u8]) -> Option<usize> {
        let (preceding, rest) = bytes.split_at(self.offset);
        match rest[0] {
            b'"' if ends_with_raw_prefix(preceding) => {
                return self.scan_opening_quote(rest, Escaping::Raw);
            }
            b'"' => return self.scan_opening_quote(rest, Escaping::Backslash),
            b'$' => self.state = LexerState::Path,
            b'#' => self.state = LexerState::LineComment,
            b'-' | b'/' if *rest.get(1)? == rest[0] => self.state = LexerState::LineComment,
            b'/' if rest[1] == b'*' => {
                self.state = LexerState::Delimited { terminator: b"*/", escaping: Escaping::Raw };
                return Some("/*".len());
            }
            b'(' => self.closing_brackets.push(b')'),
            b'[' => self.closing_brackets.push(b']'),
            b'{' => self.closing_brackets.push(b'}'),
            b')' | b']' | b'}' => {
                self.closing_brackets.pop();
            }
            _ => {}
        }
        if self.closing_brackets.is_empty() && matches!(rest[0], b')' | b']' | b'}' | b'\n' | b';')
        {
            self.statement_boundary = self.offset + 1;
        }
        Some(1)
    }

    fn scan_s_expression(&mut self, bytes: &[u8]) -> Option<usize> {
        let (preceding, rest) = bytes.split_at(self.offset);
        match rest[0] {
            b'"' => return self.scan_opening_quote(rest, Escaping::Backslash),
            b';' if is_token_boundary(preceding) => self.state = LexerState::LineComment,
            b'#' if is_token_boundary(preceding) && rest.get(1)?.is_ascii_whitespace() => {
                self.state = LexerState::LineComment;
            }
            _ => {}
        }
        Some(1)
    }

    fn scan_markup(&mut self, rest: &[u8]) -> Option<usize> {
        match rest[0] {
            b'"' if self.is_in_script => {
                self.state =
                    LexerState::Delimited { terminator: b"\"", escaping: Escaping::Backslash };
            }
            b'<' if self.is_in_script => self.is_in_script = !match_prefix(rest, b"</script")?,
            b'<' if match_prefix(rest, b"<!--")? => {
                self.state = LexerState::Delimited { terminator: b"-->", escaping: Escaping::Raw };
                return Some("<!--".len());
            }
            b'<' if rest.get(1)?.is_ascii_alphabetic() => {
                self.is_in_script = match_prefix(rest, b"<script")?
                    && matches!(rest.get("<script".len())?, b'>' | b' ' | b'\t' | b'\r' | b'\n');
                self.state = LexerState::Tag;
            }
            _ => {}
        }
        Some(1)
    }
}
