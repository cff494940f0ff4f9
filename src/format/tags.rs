//! Finds the tags around a block, and removes the Markdown that models put around them.
//!
//! A tag matches in any ASCII case, and an open tag may have attributes. The length of a tag is
//! bounded, so a `<` that starts no tag has a constant cost for any chunking of the text.

use std::ops::Range;

const MAX_TAG_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    Json,
    /// Shared by Express, Elemental and Atom.
    Compact,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TagSide {
    Open,
    Close,
}

/// The result of a search for a tag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TagMatch<T> {
    Whole(T),
    /// The text ends in a possible prefix of a tag, which starts at this offset.
    Partial(usize),
    Nothing,
}

impl Tag {
    pub const ALL: &[Tag] = &[Tag::Json, Tag::Compact];

    pub fn name(self) -> &'static str {
        match self {
            Tag::Json => "a2ui-json",
            Tag::Compact => "a2ui",
        }
    }

    /// Returns the end offset of the tag that starts at `offset`.
    #[inline(always)]
    fn match_at(self, text: &str, offset: usize, side: TagSide) -> TagMatch<usize> {
        let opener = match side {
            TagSide::Open => "<",
            TagSide::Close => "</",
        };
        let rest = &text.as_bytes()[offset..];
        let (actual_opener, actual_name) = rest.split_at(opener.len().min(rest.len()));
        // The exact comparison is one load, and nearly every tag is in lower case.
        let has_no_mismatch = |expected: &str, actual: &[u8]| {
            actual.starts_with(expected.as_bytes())
                || expected
                    .bytes()
                    .zip(actual)
                    .all(|(left, right)| left == right.to_ascii_lowercase())
        };
        if !(has_no_mismatch(opener, actual_opener) && has_no_mismatch(self.name(), actual_name)) {
            return TagMatch::Nothing;
        }
        let name_end = opener.len() + self.name().len();
        for (index, &byte) in rest.iter().enumerate().take(MAX_TAG_BYTES).skip(name_end) {
            if byte == b'>' {
                return TagMatch::Whole(offset + index + 1);
            }
            let is_in_attribute = side == TagSide::Open && index > name_end && byte != b'<';
            if !(is_in_attribute || byte.is_ascii_whitespace()) {
                return TagMatch::Nothing;
            }
        }
        if rest.len() < MAX_TAG_BYTES { TagMatch::Partial(offset) } else { TagMatch::Nothing }
    }

    /// Returns the end offset of the close tag that starts at `offset`.
    #[inline]
    pub fn match_close_at(self, text: &str, offset: usize) -> TagMatch<usize> {
        self.match_at(text, offset, TagSide::Close)
    }

    /// Returns the first close tag at or after `start`, even if it is inside a string.
    pub fn find_close(self, text: &str, start: usize) -> TagMatch<Range<usize>> {
        find_first_match(text, start, |offset| {
            self.match_close_at(text, offset).map(|end| offset..end)
        })
    }
}

impl<T> TagMatch<T> {
    pub fn into_whole(self) -> Option<T> {
        match self {
            TagMatch::Whole(tag) => Some(tag),
            TagMatch::Partial(_) | TagMatch::Nothing => None,
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> TagMatch<U> {
        match self {
            TagMatch::Whole(tag) => TagMatch::Whole(convert(tag)),
            TagMatch::Partial(offset) => TagMatch::Partial(offset),
            TagMatch::Nothing => TagMatch::Nothing,
        }
    }
}

/// Calls `match_at` with the offset of each `<` from `start` on, and returns the first match.
fn find_first_match<T>(
    text: &str,
    start: usize,
    match_at: impl Fn(usize) -> TagMatch<T>,
) -> TagMatch<T> {
    memchr::memchr_iter(b'<', &text.as_bytes()[start..])
        .map(|offset| match_at(start + offset))
        .find(|result| !matches!(result, TagMatch::Nothing))
        .unwrap_or(TagMatch::Nothing)
}

/// Returns the first open tag of any of `tags` at or after `start`.
pub(crate) fn find_open_tag(
    tags: &[Tag],
    text: &str,
    start: usize,
) -> TagMatch<(Tag, Range<usize>)> {
    find_first_match(text, start, |offset| match_open(tags, text, offset))
}

/// Returns the open tag of any format that starts at `offset`.
#[inline]
pub(crate) fn match_open_tag_at(text: &str, offset: usize) -> TagMatch<(Tag, Range<usize>)> {
    match_open(Tag::ALL, text, offset)
}

#[inline(always)]
fn match_open(tags: &[Tag], text: &str, offset: usize) -> TagMatch<(Tag, Range<usize>)> {
    for &tag in tags {
        let result = tag.match_at(text, offset, TagSide::Open);
        if !matches!(result, TagMatch::Nothing) {
            return result.map(|end| (tag, offset..end));
        }
    }
    TagMatch::Nothing
}

/// Returns true if `character` can be part of the language name of a Markdown fence.
pub(super) fn is_language_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '-'
}

/// Returns `content` without the fence or backticks around it.
pub(crate) fn strip_fence(content: &str) -> &str {
    let content = content.trim();
    let mut inner = content.trim_start_matches('`');
    if content.starts_with("```") {
        let after_word = inner.trim_start_matches(is_language_character);
        // A word before `=` or `(` starts a statement, so it is not a language name.
        if !after_word.trim_start_matches(' ').starts_with(['=', '(']) {
            inner = after_word;
        }
    }
    inner.trim_end_matches('`').trim()
}

/// Returns true if `text` starts with a fence that has no language name.
fn starts_with_closing_fence(text: &str) -> bool {
    text.starts_with("```") && !text.trim_start_matches('`').starts_with(is_language_character)
}

/// Extends the range `block` over the fence around it, if that fence has a language name, contains
/// nothing else, and opens at or after `min_start`.
pub(crate) fn extend_over_fence(text: &str, min_start: usize, block: Range<usize>) -> Range<usize> {
    let before = text[min_start..block.start].trim_end();
    let after = text[block.end..].trim_start();
    let before_language = before.trim_end_matches(is_language_character);
    let has_language = before_language.len() < before.len();
    if !(has_language && before_language.ends_with("```") && starts_with_closing_fence(after)) {
        return block;
    }
    let start = min_start + before_language.trim_end_matches('`').len();
    let end = text.len() - after.trim_start_matches('`').len();
    start..end
}

/// Removes the opening backticks or fence from the end of `text`, which precedes an open tag. One
/// backtick directly after a word closes inline code, and is kept.
pub(crate) fn trim_before_tag(text: &str) -> &str {
    let closes_code = text.strip_suffix('`').is_some_and(|it| it.ends_with(char::is_alphanumeric));
    if closes_code { text } else { trim_opening_markup(text) }
}

/// Removes from the end of `text` whatever may open a fence or inline code around a tag.
pub(crate) fn trim_opening_markup(text: &str) -> &str {
    let before_language = text.trim_end().trim_end_matches(is_language_character);
    let text = if before_language.ends_with("```") { before_language } else { text };
    text.trim_end_matches('`').trim_end()
}

/// Removes the closing backticks or fence from the start of `text`, which follows a close tag. One
/// backtick directly before a word opens inline code, and is kept.
pub(crate) fn trim_after_tag(text: &str) -> &str {
    if text.strip_prefix('`').is_some_and(|rest| rest.starts_with(char::is_alphanumeric)) {
        return text;
    }
    let trimmed = text.trim_start();
    let text = if starts_with_closing_fence(trimmed) { trimmed } else { text };
    text.trim_start_matches('`').trim_start()
}
