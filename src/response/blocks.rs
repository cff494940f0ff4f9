//! Parses the blocks of a complete response and applies them to a store. The library and the
//! commands share this code, so they reach the same verdicts.

use super::block_finder::{BlockFinder, BlockStart, TurnFacts};
use crate::diagnostic::{Anchor, DiagnosticKind};
use crate::format::tags::{self, Tag};
use crate::format::unopened::find_unopened_block;
use crate::format::{Block, Format, compact};
use crate::json::{ArenaVec, Value};
use crate::state::{SurfaceStore, list_surface_ids};
use std::ops::Range;

/// How the blocks of a response are delimited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TagMode {
    /// Each block is enclosed in tags.
    Tagged,
    /// The whole response is one block.
    Untagged,
    /// A block is enclosed in tags or recognized by its content. Reasoning is skipped.
    Any,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ParseOptions {
    /// `None` to detect the format of each block.
    pub format: Option<Format>,
    pub tag_mode: TagMode,
    /// Whether a surface that is updated but never created is assumed to exist.
    pub assumes_surfaces: bool,
    pub facts: TurnFacts,
}

/// The range of an open tag, which is empty if there is none, and the block after it.
pub(crate) type TaggedBlock<'a> = (Range<usize>, Block<'a>);

impl ParseOptions {
    /// Returns the tags that can open a block.
    pub fn accepted_tags(&self) -> &'static [Tag] {
        match self.format.map(Format::tag) {
            Some(Tag::Json) => &[Tag::Json],
            Some(Tag::Compact) => &[Tag::Compact],
            None => Tag::ALL,
        }
    }

    /// Returns the tag that closes the blocks in `gap`, a range of `text` that has no open tag.
    pub fn select_unopened_tag(&self, text: &str, gap: Range<usize>) -> Tag {
        match self.format {
            Some(format) => format.tag(),
            None if find_unopened_block(Tag::Json, text, gap).is_some() => Tag::Json,
            None => Tag::Compact,
        }
    }

    /// Parses and applies every block of `text`, validates the trees that they changed, and returns
    /// the blocks. Errors are added to `state`.
    pub fn apply_response<'a>(
        &self,
        state: &mut SurfaceStore<'a>,
        text: &str,
    ) -> &'a [TaggedBlock<'a>] {
        let mut blocks = ArenaVec::<TaggedBlock>::new_in(state.arena());
        self.for_each_block(state, text, |state, (open_tag, block)| {
            // A later block may need the surfaces of this one in order to compile.
            if !self.assumes_surfaces {
                apply_all(state, block.messages);
            }
            blocks.push((open_tag, block));
        });
        if self.assumes_surfaces {
            state.add_implicit_surfaces(blocks.iter().flat_map(|(_, block)| block.messages));
            for (_, block) in &blocks {
                apply_all(state, block.messages);
            }
        }
        // The trees of a truncated block that `Parser` compiles lack what its rest would have added.
        if self.tag_mode == TagMode::Tagged
            && let Some((_, block)) = blocks.last()
            && block.range.end.is_none()
        {
            state.mark_surfaces_checked(&list_surface_ids(&Value::List(block.messages)));
        }
        validate_changed_trees(state);
        blocks.into_bump_slice()
    }

    /// Applies `messages` and validates the trees that they changed. Errors are added to `state`.
    pub fn apply_messages<'a>(&self, state: &mut SurfaceStore<'a>, messages: &'a [Value<'a>]) {
        if self.assumes_surfaces {
            state.add_implicit_surfaces(messages.iter());
        }
        apply_all(state, messages);
        validate_changed_trees(state);
    }

    /// Parses each block of `text` and passes it to `handle_block`, without applying it.
    pub fn for_each_block<'a>(
        &self,
        state: &mut SurfaceStore<'a>,
        text: &str,
        mut handle_block: impl FnMut(&mut SurfaceStore<'a>, TaggedBlock<'a>),
    ) {
        let mut offset = 0;
        match self.tag_mode {
            TagMode::Untagged => {
                let format = self.format.unwrap_or(Format::Json);
                let block = format.parse_untagged(state, text, 0..text.len());
                handle_block(state, (0..0, block));
            }
            TagMode::Tagged => {
                let tags = self.accepted_tags();
                loop {
                    let next_tag = tags::find_open_tag(tags, text, offset).into_whole();
                    let gap_end = next_tag.as_ref().map_or(text.len(), |(_, tag)| tag.start);
                    let gap_tag = self.select_unopened_tag(text, offset..gap_end);
                    while let Some(found) = find_unopened_block(gap_tag, text, offset..gap_end) {
                        let format = self.format.unwrap_or(found.format);
                        let start = found.content.start;
                        let mut block = format.parse_untagged(state, text, found.content);
                        block.range.end = Some(found.end);
                        offset = found.end;
                        handle_block(state, (start..start, block));
                    }
                    let Some((tag, open_tag)) = next_tag else { break };
                    let block = self.parse_tagged(state, text, tag, open_tag.end);
                    offset = block.range.end.unwrap_or(text.len());
                    handle_block(state, (open_tag, block));
                }
            }
            TagMode::Any => {
                let mut finder = BlockFinder::new(text, self.format);
                while let Some(start) = finder.find_next(state.catalogs(), text, offset) {
                    let (open_tag, block) = self.parse_found_block(state, text, &finder, start);
                    offset = block.range.end.unwrap_or(text.len());
                    handle_block(state, (open_tag, block));
                }
                if let Some((kind, anchor)) = finder.get_error(self.facts) {
                    state.diagnostics_mut().add(kind, anchor);
                }
            }
        }
    }

    /// Parses the block at `start`, which `finder` has just returned.
    fn parse_found_block<'a>(
        &self,
        state: &mut SurfaceStore<'a>,
        text: &str,
        finder: &BlockFinder,
        start: BlockStart,
    ) -> TaggedBlock<'a> {
        match start {
            BlockStart::Tagged(tag, open_tag) => {
                let block = self.parse_tagged(state, text, tag, open_tag.end);
                (open_tag, block)
            }
            BlockStart::Untagged(untagged) => {
                let offset = untagged.content.start;
                if finder.has_surrounding_text(text, &untagged) {
                    state.diagnostics_mut().add(DiagnosticKind::Untagged, Anchor::Offset(offset));
                }
                let mut block = untagged.format.parse_untagged(state, text, untagged.content);
                block.is_in_wrapper = untagged.is_in_wrapper;
                (offset..offset, block)
            }
        }
    }

    /// Parses the block whose content starts at `start`, after an open `tag`.
    pub(super) fn parse_tagged<'a>(
        &self,
        state: &mut SurfaceStore<'a>,
        text: &str,
        tag: Tag,
        start: usize,
    ) -> Block<'a> {
        let format =
            self.format.unwrap_or_else(|| Format::detect_from_content(tag, &text[start..]));
        // `Parser` compiles the complete statements of an Express block that has no close tag,
        // whereas a verdict reports the block as truncated.
        if format.compiles_when_truncated() && self.tag_mode == TagMode::Tagged {
            return compact::parse_truncatable_express(state, text, start);
        }
        format.parse_tagged(state, text, start)
    }
}

pub(super) fn apply_all<'a>(state: &mut SurfaceStore<'a>, messages: &'a [Value<'a>]) {
    for message in messages {
        state.apply_message(message);
    }
}

pub(super) fn validate_changed_trees(state: &mut SurfaceStore<'_>) {
    state.validate_topology();
    state.mark_checked();
}

/// Returns the trimmed text in `range` of `response`, without the Markdown that surrounds the
/// adjacent tags.
pub(crate) fn extract_text(response: &str, range: Range<usize>) -> &str {
    let mut text = &response[range.clone()];
    if range.end < response.len() {
        text = tags::trim_before_tag(text);
    }
    if range.start > 0 {
        text = tags::trim_after_tag(text);
    }
    text.trim()
}
