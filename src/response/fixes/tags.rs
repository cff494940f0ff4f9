//! Adds the tags that a block lacks, corrects misspelt ones, and closes a truncated block.

use super::json_syntax::scan_tokens;
use crate::diagnostic::{Edit, Safety};
use crate::format::tags::extend_over_fence;
use crate::format::{Block, Format};
use crate::json::scan::{BracketStack, MAX_NESTING, TokenKind};
use std::ops::Range;

/// The maximum length of a misspelt tag.
const MAX_TAG_BYTES: usize = 32;

/// The depth of the brackets around a component, in a list of messages.
const COMPONENT_DEPTH: usize = 4;

fn format_close_tag(block: &Block<'_>) -> String {
    format!("</{}>", block.format.tag().name())
}

/// Returns whether `candidate`, from `<` to `>`, was meant as the tag of a block.
fn is_misspelt_tag(candidate: &str) -> bool {
    let name = candidate.to_ascii_lowercase();
    name.len() <= MAX_TAG_BYTES
        && !name.contains('\n')
        && (name.contains("a2") || name.contains("json"))
}

/// Returns the range of the misspelt open tag that `text` ends with, before any white space.
fn find_tag_before(text: &str) -> Option<Range<usize>> {
    let end = text.trim_end().strip_suffix('>')?.len() + 1;
    let window_start = text.ceil_char_boundary(end.saturating_sub(MAX_TAG_BYTES));
    let start = window_start + text[window_start..end].rfind('<')?;
    (is_misspelt_tag(&text[start..end]) && !text[start..].starts_with("</")).then_some(start..end)
}

/// Returns the range of the misspelt close tag at `offset`, after any white space.
fn find_tag_after(text: &str, offset: usize) -> Option<Range<usize>> {
    let rest = text[offset..].trim_start();
    let start = text.len() - rest.len();
    let length = rest.bytes().take(MAX_TAG_BYTES).position(|byte| byte == b'>')? + 1;
    // A tag without a slash closes a block only if no other block can follow it.
    let is_close_tag =
        rest.starts_with("</") || (rest.starts_with('<') && rest[length..].trim().is_empty());
    (is_close_tag && is_misspelt_tag(&rest[..length])).then_some(start..start + length)
}

/// Puts an untagged `block` between tags, which replace its fence or its misspelt tags.
pub(super) fn add_tags(text: &str, block: &Block<'_>) -> Option<Vec<Edit>> {
    if block.is_in_wrapper {
        return None;
    }
    let source = &text[block.range.content.clone()];
    let start = block.range.content.end - source.trim_start().len();
    let content = start..start + source.trim().len();
    let outer = extend_over_fence(text, 0, content.clone());
    let open_tag = format!("<{}>", block.format.tag().name());
    let close_tag = format_close_tag(block);
    let open_edit = match find_tag_before(&text[..outer.start]) {
        Some(tag) => Edit::replace(tag, open_tag),
        None => Edit::replace(outer.start..content.start, open_tag + "\n"),
    };
    let close_edit = match find_tag_after(text, outer.end) {
        Some(tag) => Edit::replace(tag, close_tag),
        None => Edit::replace(content.end..outer.end, format!("\n{close_tag}")),
    };
    Some(
        [open_edit, close_edit]
            .into_iter()
            .filter(|edit| text[edit.span.clone()] != edit.text)
            .collect(),
    )
}

/// Replaces the wrong tag at `offset` by the close tag of `block`.
pub(super) fn replace_close_tag(text: &str, block: &Block<'_>, offset: usize) -> Option<Vec<Edit>> {
    Some(vec![Edit::replace(find_tag_after(text, offset)?, format_close_tag(block))])
}

/// Closes a `block` that the response ends in. That is safe only if its content is complete.
pub(super) fn close_block(text: &str, block: &Block<'_>) -> Option<(Safety, Vec<Edit>)> {
    // An untagged block ends with its content.
    let close_tag = if block.range.end.is_none() { format_close_tag(block) } else { String::new() };
    let start = block.range.content.start;
    let (safety, edit) = match block.format {
        Format::Json => close_json(text, start, &close_tag)?,
        _ => close_compact(text, start, &close_tag)?,
    };
    Some((safety, vec![edit]))
}

fn close_json(text: &str, start: usize, close_tag: &str) -> Option<(Safety, Edit)> {
    let mut last_complete: Option<(usize, BracketStack)> = None;
    let mut max_depth = COMPONENT_DEPTH;
    let scanner = scan_tokens(text, start, |kind, scanner| match (kind, scanner.brackets.depth) {
        (TokenKind::Open, 1) => {
            max_depth = COMPONENT_DEPTH - usize::from(scanner.brackets.in_object())
        }
        (TokenKind::Close, depth) if depth <= max_depth => {
            last_complete = Some((scanner.offset, scanner.brackets))
        }
        _ => {}
    });
    let (end, brackets) = last_complete?;
    let rest = text[scanner.offset..].trim_end();
    let has_partial_tag =
        rest.starts_with('<') && close_tag.starts_with(&rest.to_ascii_lowercase());
    if scanner.brackets.depth == 0 {
        // More JSON after a syntax error is not prose.
        if rest.contains(['{', '}', '"']) {
            return None;
        }
        // Without a list around the messages, more of them may have followed.
        let is_complete = text[..end].ends_with(']') || has_partial_tag;
        let offset = text[..scanner.offset].trim_end().len();
        let edit = if has_partial_tag {
            Edit::replace(scanner.offset..text.len(), close_tag)
        } else {
            Edit::insert(offset, close_tag)
        };
        return Some((if is_complete { Safety::Safe } else { Safety::Unsafe }, edit));
    }
    let closers = str::from_utf8(brackets.write_closers(false, 0, &mut [0; MAX_NESTING + 1]))
        .ok()?
        .to_owned();
    // What follows a syntax error is not the end of a truncated block.
    (!rest.contains(['{', '}', '"']))
        .then(|| (Safety::Unsafe, Edit::replace(end..text.len(), closers + close_tag)))
}

fn close_compact(text: &str, start: usize, close_tag: &str) -> Option<(Safety, Edit)> {
    let content = text[start..].trim_end();
    let last_tag =
        content.rfind("</a").or_else(|| content.rfind("</A")).map(|offset| start + offset);
    if let Some(offset) = last_tag {
        if close_tag.starts_with(&text[offset..].trim_end().to_ascii_lowercase()) {
            return Some((Safety::Safe, Edit::replace(offset..text.len(), close_tag)));
        }
        if let Some(tag) = find_tag_after(text, offset) {
            return Some((Safety::Safe, Edit::replace(tag, close_tag)));
        }
    }
    // A last line that is incomplete is dropped.
    let length =
        if content.ends_with([')', '>', '`']) { content.len() } else { content.rfind('\n')? };
    Some((Safety::Unsafe, Edit::replace(start + length..text.len(), format!("\n{close_tag}"))))
}
