//! All escaping and truncation of untrusted text, such as a model's output.
//!
//! No function here leaves a character for which [`is_control`] is true in the text that it
//! escapes, except where it says so.

use crate::json::{ByteClass, Value};
use std::borrow::Cow;
use std::fmt::Write;

/// How many characters of untrusted text a message quotes.
pub(super) const MAX_QUOTED_CHARS: usize = 100;

/// How many bytes of an id or a key a diagnostic's location repeats.
const MAX_NAME_BYTES: usize = 256;

/// How many bytes `has_control_character` tests at a time. The test of a chunk is vectorized.
const SCAN_CHUNK_BYTES: usize = 64;

/// Returns whether a terminal would interpret `character`, or reorder the text around it.
pub(crate) fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Returns `text` truncated to `MAX_QUOTED_CHARS`, with control characters as Rust escapes.
pub(crate) fn escape_and_truncate(text: &str) -> String {
    escape_and_truncate_to(text, MAX_QUOTED_CHARS)
}

/// Returns `text` truncated to `max_chars`, with control characters as Rust escapes.
pub(crate) fn escape_and_truncate_to(text: &str, max_chars: usize) -> String {
    if text.len() <= max_chars && is_printable_ascii(text) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len().min(max_chars) + 16);
    for (index, character) in text.chars().enumerate() {
        if index == max_chars {
            escaped.push('…');
            break;
        }
        if is_control(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Returns `text` escaped, truncated and in double quotes.
pub(crate) fn quote_text(text: &str) -> String {
    ["\"", &escape_and_truncate(text), "\""].concat()
}

/// Returns `value` as a message shows it: a scalar itself, and a container by its type.
pub(crate) fn describe_value(value: &Value<'_>) -> String {
    match value {
        Value::Str(text) => quote_text(text),
        Value::List(_) => "a list".into(),
        Value::Object(_) => "an object".into(),
        _ => value.to_string(),
    }
}

/// Returns an id or a key truncated to `MAX_NAME_BYTES`, because a thousand diagnostics may repeat
/// it. The result is data, so it is not escaped.
pub(crate) fn truncate_name(name: &str) -> Cow<'_, str> {
    let end = name.floor_char_boundary(MAX_NAME_BYTES);
    if end < name.len() { format!("{}…", &name[..end]).into() } else { name.into() }
}

/// Returns `text` with a space for each control character.
pub(super) fn replace_controls_with_spaces(text: &str) -> String {
    text.replace(is_control, " ")
}

/// Returns `text` with one character for each control character, so that columns are preserved: a
/// space for white space, and U+FFFD for any other.
pub(crate) fn replace_control_characters(text: &str) -> Cow<'_, str> {
    if is_printable_ascii(text) {
        return text.into();
    }
    let replace = |character: char| {
        if !is_control(character) {
            character
        } else if character.is_whitespace() {
            ' '
        } else {
            char::REPLACEMENT_CHARACTER
        }
    };
    text.chars().map(replace).collect()
}

/// Rewrites each control character of `out` from the offset `start` on as `\uXXXX`, so that JSON
/// keeps its meaning.
pub(crate) fn escape_controls_as_json(out: &mut String, start: usize) {
    if !has_control_character(&out[start..]) {
        return;
    }
    for character in out.split_off(start).chars() {
        if is_control(character) {
            _ = write!(out, "\\u{:04x}", u32::from(character));
        } else {
            out.push(character);
        }
    }
}

/// Returns `lines` with control characters as `\uXXXX`, except for the line endings.
pub(crate) fn escape_lines_as_json(lines: &[u8]) -> String {
    let mut escaped = String::with_capacity(lines.len());
    for line in String::from_utf8_lossy(lines).split_inclusive('\n') {
        let start = escaped.len();
        let content = line.trim_end_matches(['\r', '\n']);
        escaped.push_str(content);
        escape_controls_as_json(&mut escaped, start);
        escaped.push_str(&line[content.len()..]);
    }
    escaped
}

/// Returns whether the valid JSON `json` has a control character that JSON allows unescaped.
pub(crate) fn has_unescaped_control(json: &[u8]) -> bool {
    memchr::memchr3_iter(0x7f, 0xc2, 0xe2, json).any(|offset| {
        let character_bytes = &json[offset..json.len().min(offset + 3)];
        character_bytes
            .utf8_chunks()
            .next()
            .is_some_and(|chunk| chunk.valid().starts_with(is_control))
    })
}

fn is_printable_ascii(text: &str) -> bool {
    !crate::ascii::has_byte(text, |byte| !matches!(byte, b' '..=b'~'))
}

fn has_control_character(mut text: &str) -> bool {
    // The UTF-8 of every control character starts with one of these bytes.
    const FIRST_BYTES: ByteClass<3> = ByteClass { limit: b' ', listed: [0x7f, 0xc2, 0xe2] };
    while !text.is_empty() {
        let (chunk, rest) = text.split_at(text.floor_char_boundary(SCAN_CHUNK_BYTES));
        if FIRST_BYTES.occurs_in(chunk) && chunk.contains(is_control) {
            return true;
        }
        text = rest;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a\tb\u{1b}é\u{202e}";

    #[test]
    fn each_style_removes_control_characters() {
        assert_eq!(escape_and_truncate(TEXT), r"a\tb\u{1b}é\u{202e}");
        assert_eq!(replace_controls_with_spaces(TEXT), "a b é ");
        assert_eq!(replace_control_characters(TEXT), "a b\u{fffd}é\u{fffd}");
        assert_eq!(
            escape_lines_as_json(format!("{TEXT}\r\nc\n").as_bytes()),
            "a\\u0009b\\u001bé\\u202e\r\nc\n"
        );
    }

    #[test]
    fn json_escaping_finds_a_control_character_at_any_offset() {
        for length in 0..2 * SCAN_CHUNK_BYTES {
            let padding = "x".repeat(length);
            let mut text = format!("\n{padding}\u{2066}");
            escape_controls_as_json(&mut text, 1);
            assert_eq!(text, format!("\n{padding}\\u2066"));
        }
    }

    #[test]
    fn truncation_counts_characters() {
        assert_eq!(escape_and_truncate_to("東京", 2), "東京");
        assert_eq!(escape_and_truncate_to("東京都", 2), "東京…");
    }
}
