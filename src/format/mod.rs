//! The formats in which a model writes messages: parses text to messages, and prints messages.
//!
//! This file dispatches between Direct JSON and the compact formats. `compact.rs` dispatches among
//! the compact formats.

mod atom;
mod block;
pub(crate) mod block_scanner;
pub(crate) mod compact;
pub(crate) mod compiler;
pub(crate) mod decompile;
pub(crate) mod decompiler;
pub(crate) mod detect;
pub(crate) mod elemental;
pub(crate) mod express;
pub(crate) mod identifier;
pub(crate) mod json;
mod plain_path;
pub(crate) mod tags;
pub(crate) mod unopened;

pub use block::Format;
pub(crate) use block::{Block, BlockRange, CompactFormat};

use crate::state::SurfaceStore;
use std::ops::Range;
use tags::Tag;

impl Format {
    /// Returns the rules for strings and comments that a block in `<a2ui>` tags is scanned with.
    fn lexical_syntax(self) -> block_scanner::LexicalSyntax {
        match self {
            Format::Express => block_scanner::LexicalSyntax::Statements,
            Format::Elemental => block_scanner::LexicalSyntax::Markup,
            // An Atom block may contain JSON, which has the same strings.
            Format::Atom | Format::Json => block_scanner::LexicalSyntax::SExpressions,
        }
    }

    /// Returns true if an `ExpressHint` can apply to the diagnostics of this format.
    pub(crate) fn has_express_hints(self) -> bool {
        self == Format::Express
    }

    /// Returns true if the complete statements of a block with no close tag can be compiled.
    pub(crate) fn compiles_when_truncated(self) -> bool {
        self == Format::Express
    }

    /// Returns the format of the block that `tag` opens. `text` starts at the block's content.
    pub(crate) fn detect_from_content(tag: Tag, text: &str) -> Format {
        match tag {
            Tag::Json => Format::Json,
            Tag::Compact => detect::detect_compact_format(text).unwrap_or(Format::Express),
        }
    }

    /// Returns the format of `text`, which is one block with or without its tags, or `None` if
    /// `text` ends before that is decided.
    pub(crate) fn detect_from_start(text: &str) -> Option<Format> {
        let mut content = &text[..text.floor_char_boundary(detect::MAX_LOOKAHEAD_BYTES)];
        let start = content.len() - content.trim_start().len();
        match tags::match_open_tag_at(content, start) {
            tags::TagMatch::Whole((Tag::Json, _)) => return Some(Format::Json),
            tags::TagMatch::Whole((Tag::Compact, open_tag)) => {
                return detect::detect_compact_format(&text[open_tag.end..]);
            }
            tags::TagMatch::Partial(_) if content.len() == text.len() => return None,
            _ => content = detect::skip_to_first_token(content),
        }
        if content.starts_with(['[', '{']) {
            return Some(Format::Json);
        }
        detect::detect_compact_format(text)
    }

    /// Returns the range of the block whose content starts at the offset `start`.
    pub(crate) fn find_block_range(self, text: &str, start: usize) -> BlockRange {
        match self.to_compact() {
            None => json::find_block_range(text, start),
            Some(format) => compact::find_block_range(format, text, start),
        }
    }

    /// Parses the block whose content starts at the offset `start` and ends at its close tag.
    pub(crate) fn parse_tagged<'a>(
        self,
        store: &mut SurfaceStore<'a>,
        text: &str,
        start: usize,
    ) -> Block<'a> {
        match self.to_compact() {
            None => json::parse_tagged(store, text, start),
            Some(format) => compact::parse_tagged(format, store, text, start),
        }
    }

    /// Parses the range `content` of `text` as a block without tags.
    pub(crate) fn parse_untagged<'a>(
        self,
        store: &mut SurfaceStore<'a>,
        text: &str,
        content: Range<usize>,
    ) -> Block<'a> {
        match self.to_compact() {
            None => json::parse_untagged(store, text, content),
            Some(format) => compact::parse_untagged(format, store, text, content),
        }
    }
}
