//! Detects the format of a streamed response that is one block without tags.

use super::{BlockStart, InputStatus, Stream, TagMode};
use crate::format::Format;

impl Stream<'_> {
    /// Returns false while `text` is too short to decide the format of an untagged response.
    #[inline]
    pub(super) fn resolve_untagged_format(&mut self, text: &str, input: InputStatus) -> bool {
        let options = &mut self.parse_options;
        if options.format.is_some() || options.tag_mode != TagMode::Untagged {
            return true;
        }
        let fallback = (input == InputStatus::Ended).then_some(Format::Json);
        options.format = Format::detect_from_start(text).or(fallback);
        let Some(format) = options.format else { return false };
        if let Some(BlockStart::Untagged(block)) = &mut self.next_block {
            block.format = format;
        }
        true
    }
}
