//! Writes the repairs with which a JSON block was read into its text.

use crate::diagnostic::{Edit, JsonRepair};
use crate::format::Block;
use crate::json::repair::for_each_repaired_string;
use crate::json::scan::{Dialect, Scanner, TokenKind};
use std::ops::Range;

/// Returns the edits that remove every occurrence in `block` of the defect that has `description`.
pub(super) fn repair_block(text: &str, block: &Block<'_>, description: &str) -> Option<Vec<Edit>> {
    use JsonRepair::*;
    let repair = [MissingList, TrailingComma, RawWhitespace, CurlyQuotes]
        .into_iter()
        .find(|it| it.description() == description)?;
    let Range { start, end } = block.range.content;
    let text = &text[..end];
    match repair {
        MissingList => join_into_list(text, start),
        TrailingComma => Some(delete_trailing_commas(text, start)),
        _ => Some(rewrite_strings(text, start)),
    }
}

/// Calls `visit` with each token of the JSON that starts at `start`, and returns the scanner.
pub(super) fn scan_tokens(
    text: &str,
    start: usize,
    mut visit: impl FnMut(TokenKind, &Scanner),
) -> Scanner {
    let mut scanner = Scanner::new(Dialect::Block, start);
    loop {
        match scanner.next_token(text) {
            TokenKind::Pending | TokenKind::LessThan | TokenKind::Error(_) => return scanner,
            kind => visit(kind, &scanner),
        }
    }
}

fn delete_trailing_commas(text: &str, start: usize) -> Vec<Edit> {
    let mut edits = Vec::new();
    scan_tokens(text, start, |kind, scanner| {
        if kind == TokenKind::Close
            && let Some(before) = text[..scanner.token_start].trim_end().strip_suffix(',')
        {
            edits.push(Edit::delete(before.len()..before.len() + 1));
        }
    });
    edits
}

/// Rewrites the strings that have curly quotes or raw white space, as the parser read them.
fn rewrite_strings(text: &str, start: usize) -> Vec<Edit> {
    let mut edits = Vec::new();
    for_each_repaired_string(&text[start..], |span, strict| {
        let span = start + span.start..start + span.end;
        let source = &text[span.clone()];
        // A lone surrogate is also repaired, but it is valid JSON.
        if !source.starts_with('"') || source.contains(['\n', '\r', '\t']) {
            edits.push(Edit::replace(span, String::from_utf8_lossy(strict)));
        }
    });
    edits
}

/// Makes one list of consecutive messages and lists of messages.
fn join_into_list(text: &str, start: usize) -> Option<Vec<Edit>> {
    let mut roots: Vec<Range<usize>> = Vec::new();
    scan_tokens(text, start, |kind, scanner| {
        match (kind, scanner.brackets.depth, roots.last_mut()) {
            (TokenKind::Open, 1, _) => roots.push(scanner.token_start..scanner.offset),
            (TokenKind::Close, 0, Some(root)) => root.end = scanner.offset,
            _ => {}
        }
    });
    let count_bracket = |root: &Range<usize>| usize::from(text[root.start..].starts_with('['));
    let mut edits = Vec::new();
    let first = roots.first()?;
    if count_bracket(first) == 0 {
        edits.push(Edit::insert(first.start, "["));
    }
    for [previous, next] in roots.array_windows() {
        let gap = &text[previous.end..next.start];
        let white_space = if gap.contains('`') { "\n".into() } else { gap.replace(',', "") };
        let span = previous.end - count_bracket(previous)..next.start + count_bracket(next);
        let separator = format!(",{white_space}");
        if text[span.clone()] != separator {
            edits.push(Edit::replace(span, separator));
        }
    }
    let last = roots.last()?;
    let comma_length = text[last.end..].find(',').map_or(0, |offset| offset + 1);
    if count_bracket(last) == 0 || comma_length > 0 {
        edits.push(Edit::replace(last.end - count_bracket(last)..last.end + comma_length, "]"));
    }
    Some(edits)
}
