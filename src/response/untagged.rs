//! Finds blocks that have no tags, or misspelt ones, in the text between tagged blocks.

use super::signature::{
    WRAPPER_KEYS, find_message_key, holds_a2ui, is_a2ui_key, mentions_messages,
};
use crate::catalog::Catalogs;
use crate::format::{Format, detect};
use crate::json::repair::strip_quotes;
use crate::json::scan::{Dialect, Scanner, TokenKind};
use crate::protocol::message::MessageKind;
use std::ops::Range;

const FENCE: &str = "```";

/// How far after a syntax error a message key still shows that the JSON was meant as messages.
const LOOKAHEAD_BYTES: usize = 80;

/// The maximum length of a misspelt tag before compact content.
const MAX_TAG_BYTES: usize = 64;

pub(crate) struct UntaggedBlock {
    pub format: Format,
    pub content: Range<usize>,
    /// With `end`, the range of the content and of the wrapper object around it, if any.
    pub start: usize,
    pub end: usize,
    /// Whether the content is the value of a key in a JSON object.
    pub is_in_wrapper: bool,
}

impl UntaggedBlock {
    pub fn new(format: Format, content: Range<usize>) -> Self {
        let Range { start, end } = content;
        UntaggedBlock { format, content, start, end, is_in_wrapper: false }
    }
}

/// Scans the gaps of one response in order.
#[derive(Default)]
pub(super) struct UntaggedScanner {
    is_in_fence: bool,
    /// How far JSON has been scanned. JSON that starts before it is scanned only to the end of its
    /// gap, which keeps the total time linear.
    json_offset: usize,
}

impl UntaggedScanner {
    /// Returns the first block that starts in `gap`. `is_whole_answer` is true if `gap` is all of
    /// the response after its reasoning.
    pub fn find_block(
        &mut self,
        catalogs: &Catalogs,
        text: &str,
        gap: Range<usize>,
        is_whole_answer: bool,
    ) -> Option<UntaggedBlock> {
        let gap_text = &text[gap.clone()];
        let has_bracket = memchr::memchr3(b'(', b'{', b'`', gap_text.as_bytes()).is_some();
        if !has_bracket && memchr::memchr(b'<', gap_text.as_bytes()).is_none() {
            return None;
        }
        if !gap_text.trim_start().starts_with(['`', '[', '{'])
            && let Some(format) = detect::detect_untagged_format(gap_text)
            && !gap_text.contains(FENCE)
            && (is_whole_answer || uses_catalog(catalogs, gap_text))
        {
            return Some(UntaggedBlock::new(format, gap));
        }
        let bounded = &text[..gap.end];
        let mut offset = gap.start;
        while let Some(index) = memchr::memchr3(b'{', b'`', b'<', &bounded.as_bytes()[offset..]) {
            let start = offset + index;
            let before = &text[offset..start];
            let result = match text.as_bytes()[start] {
                b'{' => self.scan_json_candidate(text, offset..start, gap.end),
                b'`' => {
                    let indented = before.trim_end_matches([' ', '\t']);
                    let starts_line =
                        indented.ends_with('\n') || (indented.is_empty() && offset == gap.start);
                    self.scan_backticks(catalogs, bounded, start, starts_line)
                }
                _ => scan_misspelt_tag(bounded, start),
            };
            match result {
                Ok(block) => return Some(block),
                Err(end) => offset = end.min(gap.end),
            }
        }
        None
    }

    /// Records that `rest` follows the close tag of a block with no open tag. A fence that the
    /// model wrote in place of that tag is open only if `rest` closes it.
    pub fn end_unopened_block(&mut self, rest: &str) {
        self.is_in_fence &= rest.trim_start().starts_with(FENCE);
    }

    /// Returns the offset of a line of `text` that is part of a compact block.
    pub fn find_compact_line(catalogs: &Catalogs, text: &str) -> Option<usize> {
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            if detect::detect_untagged_format(line).is_some() && uses_catalog(catalogs, line) {
                return Some(offset);
            }
            offset += line.len();
        }
        None
    }

    /// Scans the backticks at `start`. Returns a fenced compact block, or the offset to go on from.
    fn scan_backticks(
        &mut self,
        catalogs: &Catalogs,
        text: &str,
        start: usize,
        starts_line: bool,
    ) -> Result<UntaggedBlock, usize> {
        let after_backticks = text[start..].trim_start_matches('`');
        let backticks_end = text.len() - after_backticks.len();
        if !starts_line || !text[start..].starts_with(FENCE) {
            return Err(backticks_end);
        }
        self.is_in_fence = !self.is_in_fence;
        if !self.is_in_fence {
            return Err(backticks_end);
        }
        let (language, body) = after_backticks.split_once('\n').ok_or(backticks_end)?;
        let lines = body.split_inclusive('\n');
        let body_lines = lines.take_while(|line| !line.trim_start().starts_with(FENCE));
        let body_start = text.len() - body.len();
        let content = body_start..body_start + body_lines.map(str::len).sum::<usize>();
        match detect_fenced_format(catalogs, language.trim(), &text[content.clone()]) {
            Some(format) => Ok(UntaggedBlock::new(format, content)),
            None => Err(backticks_end),
        }
    }

    /// Scans the JSON whose first `{` ends `before`. Returns it if it holds messages, or else the
    /// offset to go on from.
    fn scan_json_candidate(
        &mut self,
        text: &str,
        before: Range<usize>,
        gap_end: usize,
    ) -> Result<UntaggedBlock, usize> {
        let list_start = text[before.clone()].trim_end().strip_suffix('[');
        let start = list_start.map_or(before.end, |prefix| before.start + prefix.len());
        let visible = if start < self.json_offset { &text[..gap_end] } else { text };
        let scan = scan_json(visible, start);
        self.json_offset = self.json_offset.max(scan.offset);
        let resume_offset = scan.offset.max(before.end + 1);
        if is_inline_code(&text[..start]) {
            return Err(resume_offset);
        }
        if scan.is_malformed {
            let is_after_gap = scan.offset > gap_end;
            let limit = if is_after_gap { text.len() } else { gap_end };
            let lookahead_end = text.floor_char_boundary(limit.min(scan.offset + LOOKAHEAD_BYTES));
            let scanned = &text[start..scan.offset];
            let is_messages = mentions_messages(scanned)
                || find_message_key(&text[start..lookahead_end]).is_some()
                || (scan.offset == text.len() && scanned.contains("\"v0.9"));
            if !is_messages {
                return Err(resume_offset);
            }
            // Malformed messages extend to the end of their fence, so that they are reported once.
            let end = text[scan.offset..limit].find(FENCE).map_or(limit, |it| scan.offset + it);
            return Ok(UntaggedBlock::new(Format::Json, start..end));
        }
        let whole = UntaggedBlock::new(Format::Json, start..scan.end);
        match scan.wrapped {
            Some(content)
                if !holds_a2ui(&text[start..content.start])
                    && !holds_a2ui(&text[content.end..scan.end]) =>
            {
                Ok(UntaggedBlock { content, is_in_wrapper: true, ..whole })
            }
            _ if mentions_messages(&text[start..scan.end]) => Ok(whole),
            _ => Err(scan.end),
        }
    }
}

/// Returns whether what follows `before` is in backticks inside a sentence, and so is an example.
fn is_inline_code(before: &str) -> bool {
    before.strip_suffix('`').is_some_and(|sentence| {
        let sentence = sentence.trim_end_matches([' ', '\t']);
        !sentence.is_empty() && !sentence.ends_with(['\n', ':', '`', '>'])
    })
}

/// Scans the `<` at `start`. Returns the compact block after a tag such as `<a2ui_express>`, or
/// the offset to go on from.
fn scan_misspelt_tag(text: &str, start: usize) -> Result<UntaggedBlock, usize> {
    let rest = &text.as_bytes()[start..];
    if !rest.get(..5).is_some_and(|name| name.eq_ignore_ascii_case(b"<a2ui")) {
        return Err(start + 1);
    }
    let tag_length =
        rest.iter().take(MAX_TAG_BYTES).position(|byte| *byte == b'>').ok_or(start + 1)?;
    let content_start = start + tag_length + 1;
    let tags = text[content_start..].match_indices('<').map(|(index, _)| content_start + index);
    let mut a2ui_tags = tags.filter(|&offset| {
        let name = text.as_bytes()[offset + 1..].trim_prefix(b"/");
        name.get(..4).is_some_and(|name| name.eq_ignore_ascii_case(b"a2ui"))
    });
    let content = content_start..a2ui_tags.next().unwrap_or(text.len());
    let format = detect::detect_untagged_format(&text[content.clone()]).ok_or(content_start)?;
    Ok(UntaggedBlock::new(format, content))
}

/// Returns the compact format of the `content` of a fence for `language`.
fn detect_fenced_format(catalogs: &Catalogs, language: &str, content: &str) -> Option<Format> {
    if content.trim_start().is_empty() || content.trim_start().starts_with(['[', '{']) {
        return None;
    }
    let language = language.to_ascii_lowercase();
    match language.trim_prefix("a2ui-") {
        "a2ui" => detect::detect_compact_format(content),
        name @ ("express" | "elemental" | "atom") if language.starts_with("a2ui") => {
            name.parse().ok()
        }
        "" | "text" | "express" | "elemental" | "atom" | "html" | "lisp" => {
            detect::detect_untagged_format(content)
        }
        // Python also has `root = Tk()`.
        _ => detect::detect_untagged_format(content).filter(|_| uses_catalog(catalogs, content)),
    }
}

/// Returns whether compact `text` declares a surface or constructs a component of `catalogs`.
fn uses_catalog(catalogs: &Catalogs, text: &str) -> bool {
    let is_known = |name: &str| {
        matches!(name, "surface" | "createSurface" | "deleteSurface")
            || catalogs.has_component(name)
    };
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let constructs_known = text.match_indices('(').any(|(offset, _)| {
        let callee = text[..offset].rsplit(is_separator).next();
        let head = text[offset + 1..].split(is_separator).next();
        callee.into_iter().chain(head).any(is_known)
    });
    constructs_known || text.contains("<ui-")
}

/// The result of scanning consecutive JSON values.
struct JsonScan {
    /// The end of the last complete value.
    end: usize,
    /// Where scanning stopped.
    offset: usize,
    is_malformed: bool,
    /// The messages under a wrapper key, if the first value is an object that has them.
    wrapped: Option<Range<usize>>,
}

fn scan_json(text: &str, start: usize) -> JsonScan {
    let mut scanner = Scanner::new(Dialect::Block, start);
    let mut scan = JsonScan { end: start, offset: start, is_malformed: false, wrapped: None };
    let mut key = "";
    let mut value_start = start;
    let mut is_message = false;
    loop {
        let event = scanner.next_token_outside(text, 2..usize::MAX);
        let depth = scanner.brackets.depth;
        match event {
            TokenKind::Key => {
                key = strip_quotes(&text[scanner.token_start..scanner.offset]);
                is_message |= MessageKind::from_key(key).is_some();
            }
            // What follows a fence is another block.
            TokenKind::Open if depth == 1 && text[scan.end..scanner.token_start].contains('`') => {
                break;
            }
            TokenKind::Open => value_start = scanner.token_start,
            TokenKind::Close if depth == 0 => {
                scan.end = scanner.offset;
                key = "";
                if is_message {
                    scan.wrapped = None;
                } else if scan.wrapped.is_some() {
                    break;
                }
            }
            TokenKind::Close if scanner.root_count == 1 && WRAPPER_KEYS.contains(&key) => {
                let value = &text[value_start..scanner.offset];
                let has_items = !value[1..value.len() - 1].trim_start().is_empty();
                if has_items && (is_a2ui_key(key) || mentions_messages(value)) {
                    scan.wrapped.get_or_insert(value_start..scanner.offset);
                }
            }
            TokenKind::Close | TokenKind::Scalar => {}
            TokenKind::Pending | TokenKind::LessThan | TokenKind::Error(_) => {
                // A bracket after complete JSON may be text, such as `[sic]`.
                let rest = &text[scan.end..scanner.offset];
                let starts_like_messages = scan.end == start
                    || rest.trim_start().starts_with('{')
                    || mentions_messages(rest);
                scan.is_malformed = (depth > 0 || scan.end == start) && starts_like_messages;
                break;
            }
        }
    }
    scan.offset = scanner.offset;
    scan
}
