//! Finds a block whose open tag is missing, from its close tag.
//!
//! Models often write a Markdown fence, or nothing, in place of the open tag. The block starts at
//! the first line of code after the last fence. A close tag that follows only prose is prose.

use super::tags::{Tag, TagMatch};
use super::{Format, detect};
use std::ops::Range;

const FENCE: &str = "```";

#[derive(Clone)]
pub(crate) struct UnopenedBlock {
    pub format: Format,
    /// Without a fence that closes before the close tag.
    pub content: Range<usize>,
    /// The end of the close tag.
    pub end: usize,
}

/// Returns the first block that a close `tag` ends in `gap`, a range of `text` with no open tag.
/// The text is scanned at most twice, up to the end of that block.
pub(crate) fn find_unopened_block(
    tag: Tag,
    text: &str,
    gap: Range<usize>,
) -> Option<UnopenedBlock> {
    let text = &text[..gap.end];
    let mut search_start = gap.start;
    while let TagMatch::Whole(close_tag) = tag.find_close(text, search_start) {
        if let Some((format, start)) = find_code_start(tag, text, search_start..close_tag.start) {
            // `close_tag` may be in a string of the block.
            let range = format.find_block_range(text, start);
            let content = text[range.content].trim_end().trim_end_matches('`');
            return Some(UnopenedBlock {
                format,
                content: start..start + content.len(),
                end: range.end?,
            });
        }
        search_start = close_tag.end;
    }
    None
}

/// Returns the format and the offset of the code that `range` of `text` ends with.
fn find_code_start(tag: Tag, text: &str, range: Range<usize>) -> Option<(Format, usize)> {
    let mut code_start = None;
    let mut follows_fence = false;
    let mut offset = range.start;
    for line in text[range].split_inclusive('\n') {
        if line.trim_start().starts_with(FENCE) {
            follows_fence = true;
        } else if (follows_fence || code_start.is_none()) && !line.trim().is_empty() {
            follows_fence = false;
            code_start = detect_line_format(tag, line).map(|format| (format, offset));
        }
        offset += line.len();
    }
    code_start
}

/// Returns the format, of those that use `tag`, in which `line` can start a block.
fn detect_line_format(tag: Tag, line: &str) -> Option<Format> {
    if tag == Tag::Compact {
        return detect::detect_first_line_format(line);
    }
    let code = line.trim();
    let item = code.strip_prefix('[').map_or(code, str::trim_start);
    let members = item.strip_prefix('{').map(str::trim_start);
    let starts_object = members.is_some_and(|it| it.is_empty() || it.starts_with(['"', '“']));
    (item.is_empty() || starts_object).then_some(Format::Json)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_content(tag: Tag, text: &str) -> Option<&str> {
        find_unopened_block(tag, text, 0..text.len()).map(|block| text[block.content].trim())
    }

    #[test]
    fn block_starts_at_the_first_code_after_the_last_fence() {
        for (text, expected) in [
            ("Hi.\nn = 1\nroot = A(n)</a2ui> Bye.", Some("n = 1\nroot = A(n)")),
            ("```\nx = 1\n```\nNow:\n```a2ui\nroot = A()\n```\n</a2ui>", Some("root = A()")),
            ("End with </a2ui>.\nroot = A(\"</a2ui>\")\n</a2ui>", Some("root = A(\"</a2ui>\")")),
            ("(Aside) Here:\n(Text \"a\")\n</a2ui>", Some("(Text \"a\")")),
            ("Here:\n<ui-text text=\"a\" />\n</a2ui>", Some("<ui-text text=\"a\" />")),
            ("```\nroot = A()\n```\nEnd it with </a2ui>.", None),
            ("root = A(\"</a2ui>\")", None),
        ] {
            assert_eq!(find_content(Tag::Compact, text), expected, "{text:?}");
        }
        assert_eq!(find_content(Tag::Json, "[1] See\n[\n{}]</a2ui-json>"), Some("[\n{}]"));
    }
}
