//! Streams the text between blocks.
//!
//! Trailing whitespace, backticks and fences are withheld until a later chunk shows that they do
//! not precede an open tag. Leading ones are dropped.

use crate::format::tags::{trim_after_tag, trim_before_tag, trim_opening_markup};
use std::ops::Range;

/// Withheld text up to this length is scanned again for every chunk.
const MAX_RESCAN_BYTES: usize = 256;

/// The text before the first block, between two blocks, or after the last. Each method returns the
/// range of the response to emit, which may be empty.
pub(super) struct TextSegment {
    /// The start of the text that has not been emitted.
    pending_start: usize,
    /// No open tag starts in the segment before this offset.
    pub searched_end: usize,
    /// Whether the Markdown after the preceding close tag has yet to be removed.
    follows_tag: bool,
    has_emitted: bool,
}

impl TextSegment {
    pub fn new(start: usize) -> Self {
        TextSegment {
            pending_start: start,
            searched_end: start,
            follows_tag: start > 0,
            has_emitted: false,
        }
    }

    /// Extends the segment to `end`, before which `text` has no open tag.
    pub fn extend_to(&mut self, text: &str, end: usize) -> Range<usize> {
        let added = &text[self.searched_end..end];
        let pending = &text[self.pending_start..end];
        let withheld_length = pending.len() - added.len();
        self.searched_end = end;
        let length = if withheld_length <= MAX_RESCAN_BYTES {
            trim_opening_markup(pending).len()
        } else {
            // A long run of whitespace or backticks is withheld until other text follows it.
            let trimmed = added.trim_end_matches(|last: char| last == '`' || last.is_whitespace());
            if trimmed.is_empty() { 0 } else { withheld_length + trimmed.len() }
        };
        crate::work_counter::add_work(pending.len().min(MAX_RESCAN_BYTES + added.len()));
        self.consume_pending(text, length)
    }

    /// Ends the segment at the end of the response `text`.
    pub fn end_at_response_end(&mut self, text: &str) -> Range<usize> {
        let pending = &text[self.pending_start..];
        let added_length = text.len() - self.searched_end;
        self.searched_end = text.len();
        crate::work_counter::add_work(pending.len().min(MAX_RESCAN_BYTES + added_length));
        self.consume_pending(text, pending.trim_end().len())
    }

    /// Ends the segment at the open tag that starts at `tag_start`.
    pub fn end_at_tag(&mut self, text: &str, tag_start: usize) -> Range<usize> {
        // The character before the pending text decides whether a backtick closes inline code.
        let start = text.floor_char_boundary(self.pending_start.min(tag_start).saturating_sub(1));
        let end = start + trim_before_tag(&text[start..tag_start]).len();
        self.consume_pending(text, end.saturating_sub(self.pending_start))
    }

    fn consume_pending(&mut self, text: &str, length: usize) -> Range<usize> {
        let end = self.pending_start + length;
        let mut fragment = &text[self.pending_start..end];
        if length > 0 && !self.has_emitted {
            fragment =
                if self.follows_tag { trim_after_tag(fragment) } else { fragment.trim_start() };
            self.follows_tag = false;
            self.has_emitted = !fragment.is_empty();
        }
        self.pending_start = end;
        end - fragment.len()..end
    }
}
