//! The byte ranges of a block's values. Computed only for a block that has a diagnostic.

use super::repair::strip_quotes;
use super::scan::{Dialect, Scanner, TokenKind};
use super::{ArenaVec, Value, parse};
use bumpalo::Bump;
use std::ops::Range;

/// The key or index of a value in its container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PathSegment<'a> {
    Key(&'a str),
    Index(usize),
}

/// The byte ranges of one value, its key and its children.
#[derive(Clone, Debug, Default)]
pub(crate) struct SpanTree<'a> {
    pub key: Range<usize>,
    pub value: Range<usize>,
    pub children: &'a [SpanTree<'a>],
}

impl<'a> SpanTree<'a> {
    /// Returns the spans of a block's messages, as the items of one list.
    pub fn from_block(arena: &'a Bump, text: &str) -> SpanTree<'a> {
        let mut scanner = Scanner::new(Dialect::Block, 0);
        let mut spans = ArenaVec::<SpanTree>::with_capacity_in(32, arena);
        let mut open_indexes = ArenaVec::with_capacity_in(8, arena);
        let mut key = 0..0;
        // The scan ends at the end of the text, or at an error.
        scanner.scan_until(
            text,
            #[inline(always)]
            |scanner, token_kind| {
                let token = scanner.token_start..scanner.offset;
                match token_kind {
                    TokenKind::Key => key = token,
                    TokenKind::Open
                        if scanner.brackets.depth == 1 && !scanner.brackets.in_object() => {}
                    TokenKind::Close => {
                        if let Some(index) = open_indexes.pop() {
                            close_container(arena, &mut spans, index, token.end);
                        }
                    }
                    _ => {
                        if token_kind == TokenKind::Open {
                            open_indexes.push(spans.len());
                        }
                        spans.push(SpanTree {
                            key: std::mem::take(&mut key),
                            value: token,
                            children: &[],
                        });
                    }
                }
                false
            },
        );
        SpanTree { key: 0..0, value: 0..text.len(), children: spans.into_bump_slice() }
    }

    /// Returns the span at `path`, or at its longest prefix that exists.
    pub fn find_span(&self, arena: &Bump, text: &str, path: &[PathSegment<'_>]) -> &SpanTree<'a> {
        let has_key = |span: &&SpanTree, key: &str| {
            let token = &text[span.key.clone()];
            let decoded = || parse::parse_value(arena, &[token.as_bytes()])?.as_str();
            strip_quotes(token) == key || (token.contains('\\') && decoded() == Some(key))
        };
        let mut span = self;
        for segment in path {
            let next = match *segment {
                PathSegment::Index(index) => span.children.get(index),
                PathSegment::Key(key) => span.children.iter().rfind(|member| has_key(member, key)),
            };
            let Some(next) = next else { break };
            span = next;
        }
        span
    }
}

/// Makes the `spans` after `index` the children of the container there, which ends at `end`.
fn close_container<'a>(
    arena: &'a Bump,
    spans: &mut ArenaVec<'a, SpanTree<'a>>,
    index: usize,
    end: usize,
) {
    spans[index].children = arena.alloc_slice_clone(&spans[index + 1..]);
    spans[index].value.end = end;
    spans.truncate(index + 1);
}

/// Returns each child of `value` with its path segment.
pub(crate) fn iter_children<'a>(
    value: &Value<'a>,
) -> impl Iterator<Item = (PathSegment<'a>, &'a Value<'a>)> + use<'a> {
    let items =
        value.items().iter().enumerate().map(|(index, item)| (PathSegment::Index(index), item));
    items.chain(value.members().iter().map(|member| (PathSegment::Key(member.key), &member.value)))
}

/// Returns the ranges of the values that JSON Pointers name in a list of messages.
#[cfg(feature = "cli")]
pub(crate) fn find_pointer_spans<'p>(
    text: &str,
    pointers: impl Iterator<Item = &'p str>,
) -> Vec<Range<usize>> {
    let arena = Bump::new();
    let spans = SpanTree::from_block(&arena, text);
    let parse_segment = |segment| {
        super::pointer::parse_index(segment).map_or(PathSegment::Key(segment), PathSegment::Index)
    };
    let find_range = |pointer| {
        let segments = super::pointer::split_segments_in(&arena, arena.alloc_str(pointer));
        let path: Vec<_> = segments.map(parse_segment).collect();
        spans.find_span(&arena, text, &path).value.clone()
    };
    pointers.map(find_range).collect()
}
