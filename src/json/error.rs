//! JSON syntax errors, and the repairs that a block may need.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SyntaxErrorKind {
    Empty,
    Unfinished,
    UnclosedString,
    NotMessages,
    ExpectedValue,
    ExpectedKey,
    ExpectedColon,
    ExpectedComma,
    WrongBracket,
    TrailingText,
    BadEscape,
    BadWord,
    NumberOutOfRange,
    ControlCharacter,
    TooDeep,
}

impl SyntaxErrorKind {
    pub fn get_message(self) -> &'static str {
        match self {
            SyntaxErrorKind::Empty => "there is no JSON",
            SyntaxErrorKind::Unfinished => "the JSON ends before its brackets close",
            SyntaxErrorKind::UnclosedString => "a string is never closed",
            SyntaxErrorKind::NotMessages => "expected `[` or `{` to begin the messages",
            SyntaxErrorKind::ExpectedValue => "expected a value",
            SyntaxErrorKind::ExpectedKey => "expected a key in double quotes",
            SyntaxErrorKind::ExpectedColon => "expected `:` after the key",
            SyntaxErrorKind::ExpectedComma => "expected a comma or a closing bracket",
            SyntaxErrorKind::WrongBracket => "this bracket does not match the one that is open",
            SyntaxErrorKind::TrailingText => "text follows the end of the JSON",
            SyntaxErrorKind::BadEscape => "this is not a JSON escape",
            SyntaxErrorKind::BadWord => "this is not a number, `true`, `false` or `null`",
            SyntaxErrorKind::NumberOutOfRange => "this number is too large for a double",
            SyntaxErrorKind::ControlCharacter => "a string holds a raw control character",
            SyntaxErrorKind::TooDeep => "the JSON nests too deeply",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    pub kind: SyntaxErrorKind,
    pub offset: usize,
}

/// Why a text is not JSON.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason} at line {line}, column {column}")]
pub struct JsonError {
    /// What is wrong.
    pub reason: &'static str,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// Whether the text is JSON as far as was read, but nests too deeply.
    pub too_deep: bool,
}

/// The repairs that a text needed, each with the offset of its first occurrence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Repairs {
    pub trailing_comma: Option<usize>,
    pub raw_whitespace: Option<usize>,
    pub curly_quote: Option<usize>,
    pub missing_list: bool,
}
