//! Finds the reasoning sections of a model's raw output, whose blocks are drafts.

use std::ops::Range;

const OPEN_PREFIX: &str = "<think";
const CLOSE_PREFIX: &str = "</think";

/// Returns the first tag from `start` on that is `prefix` followed by `>` or `ing>`.
#[inline(always)]
fn find_tag(prefix: &str, text: &str, start: usize) -> Option<Range<usize>> {
    memchr::memchr_iter(b'<', &text.as_bytes()[start..]).find_map(|index| {
        let rest = text[start + index..].strip_prefix(prefix)?;
        let after_tag = rest.trim_prefix("ing").strip_prefix('>')?;
        Some(start + index..text.len() - after_tag.len())
    })
}

/// Returns the first close tag from `start` on.
pub(crate) fn find_close_tag(text: &str, start: usize) -> Option<Range<usize>> {
    find_tag(CLOSE_PREFIX, text, start)
}

/// Returns whether `text` starts with an open tag.
pub(crate) fn starts_with_open_tag(text: &str) -> bool {
    text.starts_with("<think>") || text.starts_with("<thinking>")
}

/// Returns the end of the reasoning that `text` starts with, or 0. `close_tag` is the first close
/// tag of `text`.
pub(crate) fn find_leading_end(text: &str, close_tag: Option<Range<usize>>) -> usize {
    let Some(close_tag) = close_tag else { return 0 };
    // Some prompt templates contain the open tag. A close tag in a JSON string ends no line.
    let is_open_from_start = match find_tag(OPEN_PREFIX, &text[..close_tag.start], 0) {
        Some(open_tag) => text[..open_tag.start].trim_start().is_empty(),
        None => text[close_tag.end..].starts_with(['\n', '\r']) && !is_in_block(text, &close_tag),
    };
    if is_open_from_start { close_tag.end } else { 0 }
}

/// Returns whether `tag` is between an open tag of a block and a close tag, as it is in a string of
/// a compact format. A draft that reasoning leaves open is followed by another open tag instead.
#[cold]
fn is_in_block(text: &str, tag: &Range<usize>) -> bool {
    let is_open_tag = |offset: usize| {
        let rest = &text.as_bytes()[offset + 1..];
        let name = rest.trim_prefix(b"/");
        name.get(..4)?.eq_ignore_ascii_case(b"a2ui").then_some(name.len() == rest.len())
    };
    let mut before = memchr::memrchr_iter(b'<', &text.as_bytes()[..tag.start]);
    let mut after = memchr::memchr_iter(b'<', &text.as_bytes()[tag.end..]);
    before.find_map(is_open_tag) == Some(true)
        && after.find_map(|offset| is_open_tag(tag.end + offset)) == Some(false)
}
