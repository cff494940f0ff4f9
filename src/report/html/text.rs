//! Prepares untrusted text of several lines for a page. Escaping it as HTML is a later step.

use crate::diagnostic::escape::replace_control_characters;
use std::borrow::Cow;

/// Returns `text` with a replacement for each control character other than a line feed.
pub(super) fn replace_controls_in_lines(text: &str) -> String {
    text.split('\n').map(replace_control_characters).collect::<Vec<_>>().join("\n")
}

/// Returns the first `max_chars` characters of `text`, with an ellipsis if it has more.
pub(super) fn truncate_text(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
