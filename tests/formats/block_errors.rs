//! Compares the errors of a stream with those of a whole parse, block by block.

use a2ui_batch::{Code, Diagnostic, Error, Format, Parser, RawPart, Stage};
use std::collections::{BTreeSet, HashSet};

/// Asserts that `stream_error` matches the first block of `response` that a whole parse rejects.
///
/// A stream validates the trees at each close tag, so each block is compared with a whole parse of
/// the response up to that tag.
pub fn assert_same_errors(parser: &Parser, response: &str, stream_error: Option<&Error>) {
    let stream_codes = stream_error.map(collect_codes).unwrap_or_default();
    let is_express = parser.format() == Format::Express;
    for part in parser.unwrap(response) {
        let RawPart::Block { content, is_final } = part else { continue };
        let content_end = response.substr_range(content).unwrap().end;
        let end = match response[content_end..].find('>') {
            Some(distance) if is_final => content_end + distance + 1,
            _ => response.len(),
        };
        let whole_error = parser.parse_response(&response[..end]).err();
        let whole_codes = whole_error.as_ref().map(collect_codes).unwrap_or_default();
        // A stream rejects an invalid statement immediately, even if a later one replaces it.
        if is_express && stream_error.is_some() && has_reassigned_variable(content) {
            return;
        }
        // A whole parse compiles the complete statements of a truncated Express block.
        if is_express && !is_final && stream_codes.contains(&Code::Truncated) {
            return;
        }
        if whole_codes.is_empty() && is_final {
            continue;
        }
        let is_match = if is_express {
            // A stream stops at the first invalid statement. A whole parse also reports the later
            // errors, or only those that stop it before it gets to that statement.
            let is_hidden = whole_error.zip(stream_error).is_some_and(|(whole, streamed)| {
                hides_stream_error(whole.diagnostics(), &streamed.diagnostics()[0], response)
            });
            !stream_codes.is_empty() && (stream_codes.is_subset(&whole_codes) || is_hidden)
        } else {
            stream_codes == whole_codes
        };
        assert!(is_match, "whole {whole_codes:?}, streamed {stream_error:?}: {response}");
        return;
    }
    assert!(stream_error.is_none(), "only the stream fails, with {stream_error:?}: {response}");
}

/// If `response` has a block without an open tag, returns the text before it. A live stream emits
/// such a block as prose.
pub fn find_prefix_before_unopened_block<'t>(
    parser: &Parser,
    response: &'t str,
) -> Option<&'t str> {
    let mut previous_end = 0;
    for part in parser.unwrap(response) {
        let RawPart::Block { content, .. } = part else { continue };
        let range = response.substr_range(content).unwrap();
        // Text that ends after an open tag is a truncated block.
        let parts_before = parser.unwrap(&response[previous_end..range.start]);
        if !matches!(parts_before.last(), Some(RawPart::Block { is_final: false, .. })) {
            return Some(&response[..range.start]);
        }
        previous_end = range.end;
    }
    None
}

fn collect_codes(error: &Error) -> BTreeSet<Code> {
    error.diagnostics().iter().map(|diagnostic| diagnostic.code).collect()
}

/// Returns true if a parse of `response` that finds `whole_errors` cannot find `streamed` too.
fn hides_stream_error(whole_errors: &[Diagnostic], streamed: &Diagnostic, response: &str) -> bool {
    let is_later =
        |whole: &Diagnostic| (streamed.line, streamed.column) < (whole.line, whole.column);
    if let [whole] = whole_errors
        && matches!(whole.code, Code::Syntax | Code::Limit)
    {
        // Given a later unbalanced quote, a whole parse ends a block at a close tag in a string.
        let rest = &response[whole.span.as_ref().map_or(response.len(), |span| span.start)..];
        let ends_in_string = whole.message.contains("is never closed")
            && rest.to_ascii_lowercase().matches("</a2ui").count() > 1;
        return is_later(whole) || ends_in_string;
    }
    // A block that does not compile is not applied, and only that finds an error of the lifecycle.
    streamed.stage == Stage::Lifecycle
        && whole_errors.iter().all(|whole| is_later(whole) && whole.stage != Stage::Lifecycle)
}

/// Returns true if one surface of the Express block `content` assigns a variable twice.
fn has_reassigned_variable(content: &str) -> bool {
    let mut assigned_names = HashSet::new();
    let mut depth = 0_usize;
    let mut previous = "";
    for token in split_tokens(content) {
        match token {
            "(" if depth == 0 && previous == "surface" => {
                assigned_names.clear();
                depth += 1;
            }
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "=" if depth == 0 && !previous.starts_with('$') => {
                let is_new = assigned_names.insert(previous);
                if !is_new {
                    return true;
                }
            }
            _ => {}
        }
        previous = token;
    }
    false
}

/// Splits Express into identifiers, paths, strings and punctuation, without comments.
fn split_tokens(mut rest: &str) -> Vec<&str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ';']);
        let Some(first) = rest.chars().next() else { return tokens };
        let length = match rest.as_bytes() {
            [b'#', ..] | [b'/', b'/', ..] | [b'-', b'-', ..] => {
                rest = rest.split_once('\n').map_or("", |(_, after)| after);
                continue;
            }
            [b'/', b'*', ..] => {
                rest = rest[2..].split_once("*/").map_or("", |(_, after)| after);
                continue;
            }
            [b'"', ..] | [b'r' | b'R', b'"', ..] => find_string_end(rest),
            [b'$', ..] => rest[1..].find(|next| !is_word(next) && next != '/').map(|end| end + 1),
            _ if is_word(first) => rest.find(|next| !is_word(next)),
            _ => Some(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        tokens.push(token);
        rest = after;
    }
}

/// Returns the end offset of the string literal that `text` starts with, if it is closed.
fn find_string_end(text: &str) -> Option<usize> {
    let is_raw = !text.starts_with('"');
    let start = usize::from(is_raw);
    let quote = if text[start..].starts_with("\"\"\"") { "\"\"\"" } else { "\"" };
    let mut offset = start + quote.len();
    loop {
        let rest = text.as_bytes().get(offset..)?;
        if rest.starts_with(quote.as_bytes()) {
            return Some(offset + quote.len());
        }
        offset += if !is_raw && rest.starts_with(b"\\") { 2 } else { 1 };
    }
}
