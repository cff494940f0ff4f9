//! Finds the blocks of a complete response: tagged or not, and outside its reasoning.
//!
//! Both the whole parse and the replay of a recording use it, so they read the same blocks. It
//! moves only forwards, so its time is linear in the response.

use super::untagged::{UntaggedBlock, UntaggedScanner};
use super::{reasoning, signature};
use crate::catalog::Catalogs;
use crate::diagnostic::{Anchor, DiagnosticKind};
use crate::format::Format;
use crate::format::tags::{self, Tag, TagMatch};
use crate::format::unopened::{UnopenedBlock, find_unopened_block};
use std::ops::Range;

/// The shortest start of an open tag that counts as a truncated tag.
const MIN_TAG_PREFIX: &str = "<a2";

pub(crate) enum BlockStart {
    /// The range is the open tag.
    Tagged(Tag, Range<usize>),
    Untagged(UntaggedBlock),
}

impl BlockStart {
    /// Returns the offset at which the content starts.
    pub fn content_offset(&self) -> usize {
        match self {
            BlockStart::Tagged(_, open_tag) => open_tag.end,
            BlockStart::Untagged(block) => block.content.start,
        }
    }
}

/// What a recording says about a turn besides its text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TurnFacts {
    /// The provider stopped the model at its token limit.
    pub reached_token_limit: bool,
    /// The same answer has a tool call, or text in another message.
    pub may_be_empty: bool,
}

/// What ends a run of text between blocks.
#[derive(Clone)]
enum Delimiter {
    OpenTag(Tag, Range<usize>),
    /// A compact block that has only its close tag.
    Unopened(UnopenedBlock),
    Reasoning(Range<usize>),
    /// An open tag or a reasoning section that the response ends in.
    Truncated(usize, &'static str),
    End(usize),
}

impl Delimiter {
    fn start(&self) -> usize {
        match self {
            Delimiter::OpenTag(_, range) | Delimiter::Reasoning(range) => range.start,
            Delimiter::Unopened(block) => block.content.start,
            Delimiter::Truncated(start, _) | Delimiter::End(start) => *start,
        }
    }
}

pub(crate) struct BlockFinder {
    /// The format that every block must have.
    format: Option<Format>,
    offset: usize,
    /// The end of the reasoning that the response starts with.
    answer_offset: usize,
    delimiter: Option<Delimiter>,
    /// The next close tag of a reasoning section, if the response has another.
    close_tag: Option<Range<usize>>,
    /// The end of the last gap that was searched for a block with no open tag.
    gap_end: usize,
    untagged: UntaggedScanner,
    has_text: bool,
    has_block: bool,
    /// The first offset of A2UI in the text between blocks.
    unread_offset: Option<usize>,
    error: Option<(DiagnosticKind<'static>, usize)>,
}

impl BlockFinder {
    pub fn new(text: &str, format: Option<Format>) -> Self {
        let close_tag = reasoning::find_close_tag(text, 0);
        let answer_offset = reasoning::find_leading_end(text, close_tag.clone());
        BlockFinder {
            format,
            offset: answer_offset,
            answer_offset,
            delimiter: None,
            close_tag,
            gap_end: 0,
            untagged: UntaggedScanner::default(),
            has_text: false,
            has_block: false,
            unread_offset: None,
            error: None,
        }
    }

    /// Returns the first block from `start` on, which is the end of the previous block or 0.
    pub fn find_next(
        &mut self,
        catalogs: &Catalogs,
        text: &str,
        start: usize,
    ) -> Option<BlockStart> {
        self.offset = self.offset.max(start);
        loop {
            let cached = self.delimiter.take().filter(|it| it.start() >= self.offset);
            let delimiter = cached.unwrap_or_else(|| self.find_delimiter(text));
            let gap = self.offset..delimiter.start();
            if let Some(block) = self.find_untagged(catalogs, text, gap) {
                self.delimiter = Some(delimiter);
                self.offset = block.end;
                if self.format.is_none_or(|format| format == block.format) {
                    return Some(BlockStart::Untagged(block));
                }
                self.report_other_format(block.format, block.content.start);
                continue;
            }
            match delimiter {
                Delimiter::OpenTag(tag, open_tag) => {
                    self.offset = open_tag.end;
                    if self.accepts_tag(tag, text) {
                        self.has_block = true;
                        return Some(BlockStart::Tagged(tag, open_tag));
                    }
                }
                Delimiter::Unopened(block) => {
                    self.offset = block.end;
                    self.has_block = true;
                    self.untagged.end_unopened_block(&text[block.end..]);
                    if self.format.is_none_or(|format| format == block.format) {
                        let block = UntaggedBlock::new(block.format, block.content);
                        return Some(BlockStart::Untagged(block));
                    }
                    self.report_other_format(block.format, block.content.start);
                }
                Delimiter::Reasoning(section) => self.offset = section.end,
                Delimiter::Truncated(offset, part) => {
                    self.error.get_or_insert((DiagnosticKind::TruncatedSection(part), offset));
                    self.offset = text.len();
                    return None;
                }
                Delimiter::End(offset) => {
                    self.offset = offset;
                    return None;
                }
            }
        }
    }

    /// Returns the error of the response as a whole, once [`find_next`](Self::find_next) has
    /// returned `None`.
    pub fn get_error(
        &self,
        facts: TurnFacts,
    ) -> Option<(DiagnosticKind<'static>, Anchor<'static>)> {
        if let Some((problem, offset)) = self.error {
            return Some((problem, Anchor::Offset(offset)));
        }
        if self.has_block {
            return None;
        }
        if facts.reached_token_limit {
            return Some((DiagnosticKind::TokenLimitReached, Anchor::None));
        }
        if let Some(offset) = self.unread_offset {
            return Some((DiagnosticKind::UnreadA2ui, Anchor::Offset(offset)));
        }
        let is_empty = !self.has_text && !facts.may_be_empty;
        is_empty.then_some((DiagnosticKind::EmptyResponse, Anchor::None))
    }

    /// Returns whether the response has anything but reasoning besides `block`.
    pub fn has_surrounding_text(&self, text: &str, block: &UntaggedBlock) -> bool {
        let before = &text[self.answer_offset..block.start];
        let after = &text[block.end..];
        if block.is_in_wrapper {
            return !tags::trim_before_tag(before).is_empty()
                || !tags::trim_after_tag(after).is_empty();
        }
        !before.trim_start().is_empty() || !after.trim_start().is_empty()
    }

    #[inline]
    fn find_untagged(
        &mut self,
        catalogs: &Catalogs,
        text: &str,
        gap: Range<usize>,
    ) -> Option<UntaggedBlock> {
        if text[gap.clone()].trim_start().is_empty() {
            return None;
        }
        self.has_text = true;
        let is_whole_answer = gap == (self.answer_offset..text.len());
        let block = self.untagged.find_block(catalogs, text, gap.clone(), is_whole_answer);
        self.has_block |= block.is_some();
        let precedes_tag = tags::match_open_tag_at(text, gap.end).into_whole().is_some();
        if !self.has_block && !precedes_tag && self.unread_offset.is_none() {
            let offset = signature::find_message_key(&text[gap.clone()])
                .or_else(|| UntaggedScanner::find_compact_line(catalogs, &text[gap.clone()]));
            self.unread_offset = offset.map(|offset| gap.start + offset);
        }
        block
    }

    /// Returns whether the block after `tag`, which ends at `self.offset`, is to be parsed.
    fn accepts_tag(&mut self, tag: Tag, text: &str) -> bool {
        let Some(expected) = self.format.filter(|format| format.tag() != tag) else { return true };
        let content = &text[self.offset..];
        // JSON in the tag of the compact formats is found as an untagged block.
        if expected != Format::Json || !content.trim_start().starts_with(['[', '{', '`']) {
            self.report_other_format(Format::detect_from_content(tag, content), self.offset);
        }
        false
    }

    fn report_other_format(&mut self, found: Format, offset: usize) {
        let expected = self.format.unwrap_or(found);
        let problem =
            DiagnosticKind::FormatMismatch { found: found.name(), expected: expected.name() };
        self.error.get_or_insert((problem, offset));
    }

    /// Returns the next compact block with no open tag, if it is before any open tag and any
    /// reasoning. `close_tag_start` is the first close tag of the gap.
    #[cold]
    fn find_unopened(&mut self, text: &str, close_tag_start: usize) -> Option<UnopenedBlock> {
        if self.gap_end <= close_tag_start {
            let mut starts = memchr::memchr_iter(b'<', &text.as_bytes()[close_tag_start..])
                .map(|index| close_tag_start + index);
            let end = starts.find(|&start| {
                tags::match_open_tag_at(text, start).into_whole().is_some()
                    || reasoning::starts_with_open_tag(&text[start..])
            });
            self.gap_end = end.unwrap_or(text.len());
        }
        find_unopened_block(Tag::Compact, text, self.offset..self.gap_end)
    }

    fn find_delimiter(&mut self, text: &str) -> Delimiter {
        let mut has_searched_unopened = false;
        for index in memchr::memchr_iter(b'<', &text.as_bytes()[self.offset..]) {
            let start = self.offset + index;
            match tags::match_open_tag_at(text, start) {
                TagMatch::Whole((tag, open_tag)) => return Delimiter::OpenTag(tag, open_tag),
                TagMatch::Partial(_) if text.len() - start >= MIN_TAG_PREFIX.len() => {
                    return Delimiter::Truncated(start, "a tag");
                }
                _ if reasoning::starts_with_open_tag(&text[start..]) => {}
                _ if has_searched_unopened => continue,
                _ => {
                    if let TagMatch::Whole(_) = Tag::Compact.match_close_at(text, start) {
                        has_searched_unopened = true;
                        if let Some(block) = self.find_unopened(text, start) {
                            return Delimiter::Unopened(block);
                        }
                    }
                    continue;
                }
            }
            if self.close_tag.as_ref().is_some_and(|tag| tag.start < start) {
                self.close_tag = reasoning::find_close_tag(text, start);
            }
            if let Some(close_tag) = &self.close_tag {
                return Delimiter::Reasoning(start..close_tag.end);
            }
            // Inside a sentence, an open tag that is never closed is only a word.
            let before = text[self.offset..start].trim_end_matches([' ', '\t']);
            if before.is_empty() || before.ends_with('\n') {
                return Delimiter::Truncated(start, "its reasoning");
            }
        }
        Delimiter::End(text.len())
    }
}
