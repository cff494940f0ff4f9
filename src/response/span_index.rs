//! Finds where the values of a response's messages are written, in any format.

use super::blocks::TaggedBlock;
use crate::format::compiler::source_map::SourceMap;
use crate::format::tags::Tag;
use crate::json::spans::{PathSegment, SpanTree};
use bumpalo::Bump;
use std::ops::Range;

/// The byte ranges of a value and of its key in the response.
pub(super) struct MemberSpans {
    pub key: Range<usize>,
    pub value: Range<usize>,
}

/// The index of a block is built when a span in it is first needed.
pub(super) struct SpanIndex<'i, 'a> {
    arena: &'i Bump,
    pub text: &'i str,
    pub blocks: &'i [TaggedBlock<'a>],
    span_trees: Vec<Option<SpanTree<'i>>>,
    source_maps: Vec<Option<SourceMap<'a>>>,
}

impl<'i, 'a> SpanIndex<'i, 'a> {
    /// `blocks` are the blocks of `text`.
    pub fn new(arena: &'i Bump, text: &'i str, blocks: &'i [TaggedBlock<'a>]) -> Self {
        let source_maps = blocks.iter().map(|_| None).collect();
        SpanIndex { arena, text, blocks, span_trees: vec![None; blocks.len()], source_maps }
    }

    /// Returns the spans of the value at `path` in the block at `block_index`. For a value that a
    /// compact format generated, returns those of the nearest ancestor that is in the text.
    pub fn find_spans(
        &mut self,
        block_index: usize,
        path: &[PathSegment<'_>],
    ) -> Option<MemberSpans> {
        let (_, block) = &self.blocks[block_index];
        if block.format.tag() == Tag::Compact {
            let [key, value] = self.source_maps[block_index]
                .get_or_insert_with(|| SourceMap::new(block.source_map))
                .find_spans(block.messages, path)?
                .map(|span| widen_to_characters(self.text, span.range()));
            return Some(MemberSpans { key, value });
        }
        let start = block.range.content.start;
        let content = &self.text[block.range.content.clone()];
        let node = self.span_trees[block_index]
            .get_or_insert_with(|| SpanTree::from_block(self.arena, content))
            .find_span(self.arena, content, path);
        let [key, value] =
            [&node.key, &node.value].map(|span| start + span.start..start + span.end);
        Some(MemberSpans { key, value })
    }
}

/// Widens `span` to character boundaries of `text`. An offset into an Elemental attribute counts
/// decoded text, so it may be inside a character.
pub(super) fn widen_to_characters(text: &str, span: Range<usize>) -> Range<usize> {
    text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end.max(span.start))
}
