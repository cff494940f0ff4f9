//! The one JSON grammar written here: a resumable scanner that finds where tokens begin and end.
//!
//! It builds no values. Repairs, syntax errors, spans, the row cursor and the stream all use its
//! tokens. Called with a longer text, it resumes at its offset, so no byte is scanned twice.

use super::bitmask::BitmaskWindow;
use super::error::{Repairs, SyntaxError, SyntaxErrorKind};
use super::lexemes::{Escape, classify_escape, is_number};
use super::unescape::skip_string_content;
use std::ops::Range;

/// The maximum nesting depth of any JSON.
pub(crate) const MAX_NESTING: usize = 128;

const LEFT_QUOTE: &[u8] = "“".as_bytes();
const RIGHT_QUOTE: &[u8] = "”".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// One value, as a program writes it.
    Document,
    /// Consecutive lists and objects, optionally fenced, with the errors that `Repairs` lists.
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Open,
    Close,
    Key,
    /// A string, number or literal that is not a key.
    Scalar,
    /// The text ends before the next token does.
    Pending,
    /// A `<` outside strings, not consumed: perhaps the block's close tag.
    LessThan,
    Error(SyntaxErrorKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ExpectedToken {
    Top,
    Value,
    Item,
    Key,
    Colon,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LexerState {
    BetweenTokens,
    String,
    /// A string opened by a curly quote, with the number of nested curly quotes that are open.
    CurlyString(u32),
    Word,
    Fence,
}

/// The brackets that are open at some point of the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BracketStack {
    pub depth: usize,
    /// One bit a bracket, innermost lowest: set for an object.
    object_bits: u128,
}

impl BracketStack {
    pub fn in_object(&self) -> bool {
        self.object_bits & 1 == 1
    }

    /// Returns the bytes that close a string, if `in_string`, and every bracket deeper than `depth`.
    pub fn write_closers<'b>(
        &self,
        in_string: bool,
        depth: usize,
        buffer: &'b mut [u8; MAX_NESTING + 1],
    ) -> &'b [u8] {
        let count = self.depth.saturating_sub(depth);
        buffer[0] = b'"';
        for (level, closer) in buffer[1..=count].iter_mut().enumerate() {
            *closer = if self.object_bits >> level & 1 == 1 { b'}' } else { b']' };
        }
        &buffer[usize::from(!in_string)..=count]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Scanner {
    /// The offset at which the last token starts.
    pub token_start: usize,
    /// The offset up to which the text is scanned. It never splits an escape or a surrogate pair.
    pub offset: usize,
    pub brackets: BracketStack,
    /// Whether the last string is not strict JSON as written.
    pub string_needs_repair: bool,
    /// In a document: whether the last string has an escape.
    pub has_escape: bool,
    /// Whether every token so far is one that any JSON parser accepts.
    pub is_strict: bool,
    pub repairs: Repairs,
    /// The number of values that have started at depth 0.
    pub root_count: usize,
    pub key_count: usize,
    /// The end offset of the latest token that is not a key.
    pub value_end: usize,
    /// `value_end` without closing brackets and the closing quote, which add no content.
    pub content_end: usize,
    key_range: Range<usize>,
    dialect: Dialect,
    expected: ExpectedToken,
    state: LexerState,
    comma_offset: usize,
    window: BitmaskWindow,
}

impl Scanner {
    pub fn new(dialect: Dialect, offset: usize) -> Self {
        Scanner {
            token_start: offset,
            offset,
            brackets: BracketStack::default(),
            string_needs_repair: false,
            has_escape: false,
            is_strict: true,
            repairs: Repairs::default(),
            root_count: 0,
            key_count: 0,
            value_end: offset,
            content_end: offset,
            key_range: 0..0,
            dialect,
            expected: ExpectedToken::Top,
            state: LexerState::BetweenTokens,
            comma_offset: 0,
            window: BitmaskWindow::default(),
        }
    }

    /// Creates a scanner for one strict JSON value, which may be a string or another scalar.
    pub fn for_value() -> Self {
        Scanner { expected: ExpectedToken::Value, ..Scanner::new(Dialect::Document, 0) }
    }

    pub fn in_string(&self) -> bool {
        matches!(self.state, LexerState::String | LexerState::CurlyString(_))
    }

    /// Returns the key whose value has not started, or is a string or word that has not ended.
    pub fn get_open_key(&self) -> Option<Range<usize>> {
        matches!(self.expected, ExpectedToken::Colon | ExpectedToken::Value)
            .then(|| self.key_range.clone())
    }

    /// Returns the ranges of the latest key and the latest token, if that is a complete value.
    pub fn get_last_member(&self) -> Option<[Range<usize>; 2]> {
        (self.token_start < self.value_end)
            .then(|| [self.key_range.clone(), self.token_start..self.value_end])
    }

    pub fn is_between_tokens(&self) -> bool {
        self.state == LexerState::BetweenTokens
    }

    /// Returns an error if the text may not end at the scanner's offset.
    pub fn finish(&self) -> Result<(), SyntaxError> {
        let (kind, at) = match self.brackets.depth {
            _ if self.in_string() => (SyntaxErrorKind::UnclosedString, self.token_start),
            0 if self.root_count == 0 => (SyntaxErrorKind::Empty, self.offset),
            0 => return Ok(()),
            _ => (SyntaxErrorKind::Unfinished, self.offset),
        };
        Err(SyntaxError { kind, offset: at })
    }

    /// Returns the error for a token that is not allowed at the scanner's offset.
    pub fn classify_unexpected_token(&self) -> SyntaxErrorKind {
        match self.expected {
            ExpectedToken::Top if self.root_count > 0 => SyntaxErrorKind::TrailingText,
            ExpectedToken::Top if self.dialect == Dialect::Block => SyntaxErrorKind::NotMessages,
            ExpectedToken::Top | ExpectedToken::Value | ExpectedToken::Item => {
                SyntaxErrorKind::ExpectedValue
            }
            ExpectedToken::Key => SyntaxErrorKind::ExpectedKey,
            ExpectedToken::Colon => SyntaxErrorKind::ExpectedColon,
            ExpectedToken::Comma => SyntaxErrorKind::ExpectedComma,
        }
    }

    /// Scans one token of `text`, which must start with the text of every earlier call.
    pub fn next_token(&mut self, text: &str) -> TokenKind {
        self.next_token_outside(text, 0..0)
    }

    /// Returns the next token whose depth is not in `skipped_depths`.
    #[inline(always)]
    pub fn next_token_outside(&mut self, text: &str, skipped_depths: Range<usize>) -> TokenKind {
        let is_reported = |depth: usize| {
            depth.wrapping_sub(skipped_depths.start) >= skipped_depths.end - skipped_depths.start
        };
        self.scan_until(
            text,
            #[inline(always)]
            |scanner, token| {
                is_reported(scanner.brackets.depth - usize::from(token == TokenKind::Open))
            },
        )
    }

    /// Calls `is_last` with each bracket, key and scalar, and returns the first token for which it
    /// returns true, or that is of another kind.
    ///
    /// The steps follow the order of a member, `, "key": value`, so that each is easy to predict.
    #[inline(always)]
    pub fn scan_until(
        &mut self,
        text: &str,
        mut is_last: impl FnMut(&Self, TokenKind) -> bool,
    ) -> TokenKind {
        use TokenKind::{Close, Key, Open, Scalar};
        let text = text.as_bytes();
        macro_rules! report {
            ($token:expr) => {
                match $token {
                    token @ (Open | Close | Key | Scalar) if !is_last(self, token) => {}
                    token => return token,
                }
            };
        }
        self.window.advance_if_needed(text, self.offset);
        if self.state == LexerState::String {
            report!(self.scan_string(text));
        } else if self.state != LexerState::BetweenTokens
            && let Some(token) = self.resume_token(text)
        {
            report!(token);
        }
        loop {
            let mut byte = self.peek_delimiter(text);
            if (self.expected, byte) == (ExpectedToken::Comma, Some(b',')) {
                self.comma_offset = self.offset;
                self.expected = if self.brackets.in_object() {
                    ExpectedToken::Key
                } else {
                    ExpectedToken::Item
                };
                byte = self.skip_and_peek(text, 1);
            }
            if (self.expected, byte) == (ExpectedToken::Key, Some(b'"')) {
                report!(self.start_string(text));
                byte = self.peek_delimiter(text);
            }
            if (self.expected, byte) == (ExpectedToken::Colon, Some(b':')) {
                self.expected = ExpectedToken::Value;
                byte = self.skip_and_peek(text, 1);
            }
            let Some(byte) = byte else { return TokenKind::Pending };
            let expects_value = matches!(self.expected, ExpectedToken::Value | ExpectedToken::Item);
            // Setting this bit makes a square bracket a brace.
            let bracket = byte | 0x20;
            if byte == b'"' && expects_value {
                report!(self.start_string(text));
            } else if bracket == b'}'
                && matches!(
                    self.expected,
                    ExpectedToken::Comma | ExpectedToken::Key | ExpectedToken::Item
                )
            {
                report!(self.close_bracket(byte == b'}'));
            } else if bracket == b'{' && expects_value {
                report!(self.open_bracket(byte == b'{'));
            } else if let Some(token) = self.scan_uncommon_token(byte, text) {
                report!(token);
            }
        }
    }

    #[inline(never)]
    fn resume_token(&mut self, text: &[u8]) -> Option<TokenKind> {
        match self.state {
            LexerState::Word => return Some(self.scan_word(text)),
            LexerState::Fence => self.skip_fence(text),
            _ => return Some(self.scan_escaped_string(text)),
        }
        None
    }

    /// Skips any white space, and returns the next byte. A comma or a colon seldom follows any.
    #[inline(always)]
    fn peek_delimiter(&mut self, text: &[u8]) -> Option<u8> {
        match text.get(self.offset) {
            Some(&byte) if byte > b' ' => Some(byte),
            _ => self.skip_and_peek(text, 0),
        }
    }

    /// Skips `count` bytes and any white space, and returns the next byte.
    #[inline(always)]
    fn skip_and_peek(&mut self, text: &[u8], count: usize) -> Option<u8> {
        self.offset = self.window.skip_whitespace(text, self.offset + count);
        text.get(self.offset).copied()
    }

    /// Scans from `byte`, which starts neither a double-quoted string nor a nested bracket.
    #[inline(never)]
    fn scan_uncommon_token(&mut self, byte: u8, text: &[u8]) -> Option<TokenKind> {
        let is_lenient = self.dialect == Dialect::Block;
        match (byte, self.expected) {
            (b'<', _) => return Some(TokenKind::LessThan),
            (
                b'-' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z',
                ExpectedToken::Value | ExpectedToken::Item,
            ) => {
                self.start_token(LexerState::Word, 0);
                return Some(self.scan_word(text));
            }
            (b'{' | b'[', ExpectedToken::Top) if is_lenient || self.root_count == 0 => {
                self.repairs.missing_list |= self.root_count > 0;
                self.root_count += 1;
                return Some(self.open_bracket(byte == b'{'));
            }
            (b',', ExpectedToken::Top) if is_lenient && self.root_count > 0 => {
                self.repairs.missing_list = true;
                self.offset += 1;
            }
            (b'`', ExpectedToken::Top) if is_lenient => {
                self.state = LexerState::Fence;
                self.skip_fence(text);
            }
            (_, ExpectedToken::Key | ExpectedToken::Value | ExpectedToken::Item)
                if is_lenient && starts_with_curly_quote(&text[self.offset..]) =>
            {
                self.repairs.curly_quote.get_or_insert(self.offset);
                self.start_token(LexerState::CurlyString(0), LEFT_QUOTE.len());
                self.string_needs_repair = true;
                self.is_strict = false;
                return Some(self.scan_escaped_string(text));
            }
            _ => return Some(TokenKind::Error(self.classify_unexpected_token())),
        }
        None
    }

    #[inline(always)]
    fn start_token(&mut self, state: LexerState, delimiter_length: usize) {
        self.token_start = self.offset;
        self.state = state;
        self.string_needs_repair = false;
        self.has_escape = false;
        self.offset += delimiter_length;
    }

    #[inline(always)]
    fn open_bracket(&mut self, is_object: bool) -> TokenKind {
        if self.brackets.depth == MAX_NESTING {
            return TokenKind::Error(SyntaxErrorKind::TooDeep);
        }
        self.start_token(LexerState::BetweenTokens, 1);
        self.brackets.depth += 1;
        self.brackets.object_bits = self.brackets.object_bits << 1 | u128::from(is_object);
        self.expected = if is_object { ExpectedToken::Key } else { ExpectedToken::Item };
        self.value_end = self.offset;
        self.content_end = self.offset;
        TokenKind::Open
    }

    #[inline(always)]
    fn close_bracket(&mut self, is_object: bool) -> TokenKind {
        if is_object != self.brackets.in_object() {
            return TokenKind::Error(SyntaxErrorKind::WrongBracket);
        }
        if self.comma_offset > self.token_start {
            if self.dialect == Dialect::Document {
                return TokenKind::Error(self.classify_unexpected_token());
            }
            self.repairs.trailing_comma.get_or_insert(self.comma_offset);
            self.is_strict = false;
        }
        self.start_token(LexerState::BetweenTokens, 1);
        self.brackets.depth -= 1;
        self.brackets.object_bits >>= 1;
        self.expected =
            if self.brackets.depth == 0 { ExpectedToken::Top } else { ExpectedToken::Comma };
        self.value_end = self.offset;
        TokenKind::Close
    }

    /// Skips backticks and the language name that follows them.
    fn skip_fence(&mut self, text: &[u8]) {
        let is_word_byte = |byte: &&u8| matches!(byte, b'`' | b'-') || byte.is_ascii_alphanumeric();
        self.offset += text[self.offset..].iter().take_while(is_word_byte).count();
        if self.offset < text.len() {
            self.state = LexerState::BetweenTokens;
        }
    }

    fn scan_word(&mut self, text: &[u8]) -> TokenKind {
        let is_word_byte =
            |byte: &&u8| matches!(byte, b'+' | b'-' | b'.') || byte.is_ascii_alphanumeric();
        self.offset += text[self.offset..].iter().take_while(is_word_byte).count();
        if self.offset == text.len() {
            return TokenKind::Pending;
        }
        let is_valid = match &text[self.token_start..self.offset] {
            b"true" | b"false" | b"null" => true,
            b"NaN" | b"Infinity" | b"-Infinity" => self.dialect == Dialect::Document,
            word => {
                self.is_strict &=
                    word.len() < 20 && !word.iter().any(|byte| matches!(byte, b'e' | b'E'));
                is_number(word)
            }
        };
        self.state = LexerState::BetweenTokens;
        if !is_valid {
            self.offset = self.token_start;
            return TokenKind::Error(SyntaxErrorKind::BadWord);
        }
        self.expected = ExpectedToken::Comma;
        self.value_end = self.offset;
        self.content_end = self.offset;
        TokenKind::Scalar
    }

    #[inline(always)]
    fn start_string(&mut self, text: &[u8]) -> TokenKind {
        self.start_token(LexerState::String, 1);
        self.scan_string(text)
    }

    /// Continues a string that starts with a double quote.
    #[inline(always)]
    fn scan_string(&mut self, text: &[u8]) -> TokenKind {
        self.offset = self.window.skip_unescaped(text, self.offset);
        self.try_end_string(text).unwrap_or_else(|| self.scan_escaped_string(text))
    }

    #[inline(always)]
    fn try_end_string(&mut self, text: &[u8]) -> Option<TokenKind> {
        match text.get(self.offset) {
            Some(b'"') => Some(self.end_string(1)),
            Some(_) => None,
            None => Some(TokenKind::Pending),
        }
    }

    /// Continues a string from an escape or a control character, or in curly quotes.
    #[inline(never)]
    fn scan_escaped_string(&mut self, text: &[u8]) -> TokenKind {
        self.has_escape |= text.get(self.offset) == Some(&b'\\');
        loop {
            if let Some(token) =
                self.try_end_string(text).or_else(|| self.skip_special_character(text))
            {
                return token;
            }
            if self.state == LexerState::String
                && text.get(self.offset..self.offset + 2) != Some(b"\\u")
            {
                // A row's strings have an escape every few bytes; a block's have few.
                self.offset = match self.dialect {
                    Dialect::Document => skip_string_content(text, self.offset),
                    Dialect::Block => self.window.skip_unescaped(text, self.offset),
                };
            }
        }
    }

    #[inline(always)]
    fn end_string(&mut self, delimiter_length: usize) -> TokenKind {
        self.offset += delimiter_length;
        self.state = LexerState::BetweenTokens;
        if self.expected == ExpectedToken::Key {
            self.expected = ExpectedToken::Colon;
            self.key_range = self.token_start..self.offset;
            self.key_count += 1;
            return TokenKind::Key;
        }
        self.expected = ExpectedToken::Comma;
        self.value_end = self.offset;
        self.content_end = self.offset - delimiter_length;
        TokenKind::Scalar
    }

    /// Skips an escape, a control character or a byte of a curly-quoted string.
    #[inline(always)]
    fn skip_special_character(&mut self, text: &[u8]) -> Option<TokenKind> {
        let rest = &text[self.offset..];
        match (rest[0], self.state) {
            (b'\\', _) => match classify_escape(rest) {
                Escape::Complete(length) => self.offset += length,
                Escape::LoneSurrogate => {
                    self.offset += 6;
                    self.string_needs_repair = true;
                    self.is_strict = false;
                }
                Escape::Truncated => return Some(TokenKind::Pending),
                Escape::Invalid => return Some(TokenKind::Error(SyntaxErrorKind::BadEscape)),
            },
            (b'\n' | b'\r' | b'\t', _) if self.dialect == Dialect::Block => {
                self.repairs.raw_whitespace.get_or_insert(self.offset);
                self.offset += 1;
                self.string_needs_repair = true;
                self.is_strict = false;
            }
            (..b' ', _) => return Some(TokenKind::Error(SyntaxErrorKind::ControlCharacter)),
            (_, LexerState::CurlyString(0)) if rest.starts_with(RIGHT_QUOTE) => {
                return Some(self.end_string(RIGHT_QUOTE.len()));
            }
            (_, LexerState::CurlyString(open)) if starts_with_curly_quote(rest) => {
                self.state = LexerState::CurlyString(if rest.starts_with(LEFT_QUOTE) {
                    open + 1
                } else {
                    open - 1
                });
                self.offset += LEFT_QUOTE.len();
            }
            _ => self.offset += 1,
        }
        None
    }
}

fn starts_with_curly_quote(text: &[u8]) -> bool {
    text.starts_with(LEFT_QUOTE) || text.starts_with(RIGHT_QUOTE)
}
