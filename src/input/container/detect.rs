//! Detects the framing of a source from its first bytes.

use super::sse;
use crate::input::framing::{Framing, JsonProbe};
use crate::input::source::has_extension;
use crate::json::repair::strip_quotes;
use crate::json::scan::{Dialect, Scanner, TokenKind};
use crate::protocol::Protocol;
use crate::protocol::message::MessageKind;
use std::borrow::Cow;
use std::path::Path;

/// How many bytes, and how many lines after the first, are probed.
pub(super) const PROBE_BYTES: usize = 1 << 16;
const PROBE_LINE_COUNT: usize = 8;

/// Returns the framing of the source that starts with `head`, or `None` if more of it is needed.
/// `has_ended` is true if `head` is the whole source.
pub(super) fn detect_framing(
    source_name: &str,
    head: &[u8],
    has_ended: bool,
    ask_layouts: fn(&JsonProbe<'_>) -> Option<Framing>,
) -> Option<Framing> {
    let is_partial = head.len() >= PROBE_BYTES;
    let head = head[..head.len().min(PROBE_BYTES)].trim_ascii_start();
    let is_complete = has_ended || is_partial;
    if !is_complete && !head.starts_with(b"{") {
        return None;
    }
    // Lossy decoding takes longer than checking a small file does, even where it changes nothing.
    let text = simdutf8::basic::from_utf8(head)
        .map_or_else(|_| String::from_utf8_lossy(head), Cow::Borrowed);
    let mut lines = text.split_inclusive('\n').filter(|line| !line.trim_ascii().is_empty());
    let first_line = lines.next().unwrap_or_default();
    let first_row = probe_row(first_line, is_partial);
    // One whole row decides it, so that rows from a slow pipe are answered as they arrive.
    if let Some(row) = &first_row
        && row.is_closed
        && !row.is_list
        && !is_message(row)
        && ask_layouts(row).is_none()
    {
        return Some(Framing::Lines);
    }
    if !is_complete {
        return None;
    }
    let head = Head {
        source_name,
        text: &text,
        is_partial,
        first_line: first_line.trim_ascii_end(),
        is_first_line_json: first_row.is_some(),
        first_value: first_row.filter(|row| row.is_closed).unwrap_or_else(|| probe_json(&text)),
        later_rows: lines.take(PROBE_LINE_COUNT).map(|line| probe_row(line, is_partial)).collect(),
    };
    let layout_framing = ask_layouts(&head.first_value);
    Some(match head.first_line.as_bytes() {
        [] if head.is_partial => Framing::Lines,
        [] => Framing::Document,
        [b'{', ..] => layout_framing.unwrap_or_else(|| head.detect_after_brace()),
        [b'[', ..] => head.detect_after_bracket(layout_framing),
        _ => head.detect_after_text(),
    })
}

struct Head<'a> {
    source_name: &'a str,
    text: &'a str,
    /// Whether the source is longer than `text`.
    is_partial: bool,
    first_line: &'a str,
    is_first_line_json: bool,
    first_value: JsonProbe<'a>,
    /// For each later line, its probe if it is JSON.
    later_rows: Vec<Option<JsonProbe<'a>>>,
}

impl Head<'_> {
    fn detect_after_brace(&self) -> Framing {
        if is_message(&self.first_value) {
            return Framing::Document;
        }
        if self.is_first_line_json {
            return Framing::Lines;
        }
        let has_only_carriage_returns = self.first_value.is_closed
            && self.later_rows.is_empty()
            && self.first_line.contains('\r');
        let is_indented = self.first_line == "{"
            || (self.first_value.is_well_formed && self.first_value.is_closed);
        if has_only_carriage_returns || is_indented {
            return Framing::Values;
        }
        // The first line is a malformed row.
        if self.count_later_rows() > self.count_later_messages() {
            return Framing::Lines;
        }
        self.detect_after_text()
    }

    fn detect_after_bracket(&self, layout_framing: Option<Framing>) -> Framing {
        let is_one_record =
            is_message(&self.first_value) || layout_framing == Some(Framing::Document);
        if is_one_record && self.is_first_line_json && !self.later_rows.is_empty() {
            return Framing::Lines;
        }
        if is_one_record {
            return Framing::Document;
        }
        if self.first_value.is_well_formed || self.first_value.token_count > 3 {
            return Framing::ListItems;
        }
        self.detect_after_text()
    }

    /// The first line is a field of an event, the start of a response, or a malformed row.
    fn detect_after_text(&self) -> Framing {
        if sse::is_event_stream(self.text.as_bytes()) {
            return Framing::ServerSentEvents;
        }
        let row_count = self.count_later_rows();
        let is_named_as_lines = has_extension(Path::new(self.source_name), &["jsonl", "ndjson"])
            && row_count >= self.count_later_messages();
        let first_line = self.first_line.to_ascii_lowercase();
        let is_mostly_rows = 2 * row_count > self.later_rows.len()
            && !first_line.contains("<a2ui")
            && !first_line.contains("<tool");
        if is_named_as_lines || is_mostly_rows { Framing::Lines } else { Framing::Document }
    }

    fn count_later_messages(&self) -> usize {
        self.later_rows.iter().flatten().filter(|row| is_message(row)).count()
    }

    fn count_later_rows(&self) -> usize {
        self.later_rows.iter().flatten().count() - self.count_later_messages()
    }
}

/// Returns whether the probed value is an A2UI message or a list of them.
fn is_message(probe: &JsonProbe<'_>) -> bool {
    let starts_with_version = matches!(
        probe.members.first(),
        Some(("version", token)) if Protocol::from_version(strip_quotes(token)).is_some()
    );
    (probe.is_list && starts_with_version)
        || probe.members.iter().any(|(key, _)| MessageKind::from_key(key).is_some())
}

/// Returns the probe of `line` if it is one JSON value, or the start of one that `is_partial` cut.
fn probe_row(line: &str, is_partial: bool) -> Option<JsonProbe<'_>> {
    let probe = probe_json(line);
    let is_cut = is_partial && !line.ends_with('\n');
    (probe.is_well_formed && (probe.is_closed || is_cut)).then_some(probe)
}

fn probe_json(text: &str) -> JsonProbe<'_> {
    let mut scanner = Scanner::new(Dialect::Document, 0);
    let mut probe = JsonProbe { is_list: text.starts_with('['), ..JsonProbe::default() };
    let member_depth = 1 + usize::from(probe.is_list);
    let last_token = scanner.scan_until(
        text,
        #[inline(always)]
        |scanner, token| {
            let brackets = &scanner.brackets;
            if brackets.depth == member_depth && brackets.in_object() {
                add_member_token(&mut probe, token, &text[scanner.token_start..scanner.offset]);
            }
            probe.token_count += usize::from(brackets.depth > 0);
            brackets.depth == 0
        },
    );
    match last_token {
        TokenKind::Close => {
            let rest_of_line = text[scanner.offset..].lines().next().unwrap_or_default();
            probe.is_well_formed = rest_of_line.trim().is_empty();
            probe.is_closed = true;
        }
        TokenKind::Pending => probe.is_well_formed = scanner.root_count > 0,
        _ => {}
    }
    probe
}

/// Adds `token`, whose text is `token_text`, to the members of `probe` if it is a key or a scalar.
fn add_member_token<'a>(probe: &mut JsonProbe<'a>, token: TokenKind, token_text: &'a str) {
    match (token, probe.members.last_mut()) {
        (TokenKind::Key, _) => probe.members.push((strip_quotes(token_text), "")),
        (TokenKind::Scalar, Some((_, value))) => *value = token_text,
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn framing_is_detected_from_the_content() {
        let message = r#"{"deleteSurface": {"surfaceId": "s"}}"#;
        for (name, text, expected) in [
            ("a", "{\"a\": 1}\n{\"a\": 2}\n", Framing::Lines),
            ("a", "{\"malformed\n{\"a\": 2}\n", Framing::Lines),
            ("a", "title\n{\"a\": 1}\n{\"a\": 2}\n", Framing::Lines),
            ("a.jsonl", "text", Framing::Lines),
            ("a", &format!("[{message}]\n[{message}]\n"), Framing::Lines),
            ("a", "{\n \"a\": 1\n}\n", Framing::Values),
            ("a", "{\"a\": 1}\r{\"a\": 2}\r", Framing::Values),
            ("a", "[{\"a\": 1}]", Framing::ListItems),
            ("a", ": comment\n\nevent: a\ndata: {}\n\n", Framing::ServerSentEvents),
            ("a", "event: error\ndata: overloaded\n\n", Framing::ServerSentEvents),
            ("a", "id: a line of text\n{\"a\": 1} and more", Framing::Document),
            ("a", &format!("{message}\n{message}\n"), Framing::Document),
            ("a", &format!("[{message}]"), Framing::Document),
            ("a", "[See the docs] <a2ui>", Framing::Document),
            ("a.jsonl", " \n", Framing::Document),
        ] {
            assert_eq!(
                detect_framing(name, text.as_bytes(), true, |_| None),
                Some(expected),
                "{text}"
            );
        }
    }

    #[test]
    fn only_a_whole_row_decides_before_the_end() {
        assert_eq!(detect_framing("a", b"{\"a\": 1}\n", false, |_| None), Some(Framing::Lines));
        assert_eq!(detect_framing("a", b"{\"a\": 1", false, |_| None), None);
    }
}
