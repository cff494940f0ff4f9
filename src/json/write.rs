//! Serializes values as JSON text.

use super::bitmask::BitmaskWindow;
use super::{ByteClass, Value};
use core::fmt::NumBuffer;
use std::fmt;

/// The bytes that a JSON string escapes.
const ESCAPED_BYTES: ByteClass<2> = ByteClass { limit: b' ', listed: *b"\"\\" };

/// A run of up to this many bytes between two escapes is copied with no call.
const SHORT_RUN_BYTES: usize = 16;

/// Appends `text` as a JSON string.
pub(crate) fn write_string(out: &mut String, text: &str) {
    out.push('"');
    if ESCAPED_BYTES.occurs_in(text) {
        write_escaped(out, text)
    } else {
        out.push_str(text)
    }
    out.push('"');
}

/// Appends the first `length` bytes of `text`. JSON in a string has an escape every few bytes, and
/// copying a fixed size and truncating it avoids a mispredicted branch on the length of each run.
#[inline(always)]
fn write_prefix(out: &mut String, text: &str, length: usize) {
    match text.get(..SHORT_RUN_BYTES) {
        Some(padded) if length <= SHORT_RUN_BYTES => {
            out.push_str(padded);
            out.truncate(out.len() - (SHORT_RUN_BYTES - length));
        }
        _ => out.push_str(&text[..length]),
    }
}

#[inline(never)]
fn write_escaped(out: &mut String, text: &str) {
    let mut window = BitmaskWindow::default();
    let mut start = 0;
    loop {
        let end = window.skip_unescaped(text.as_bytes(), start);
        write_prefix(out, &text[start..], end - start);
        match text.as_bytes().get(end) {
            None => return,
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(b'\n') => out.push_str("\\n"),
            Some(b'\r') => out.push_str("\\r"),
            Some(b'\t') => out.push_str("\\t"),
            Some(control) => out.push_str(&format!("\\u{control:04x}")),
        }
        start = end + 1;
    }
}

/// Appends the text `json` without its line breaks and the indentation after them.
pub(crate) fn write_on_one_line(out: &mut String, json: &str) {
    let mut window = BitmaskWindow::default();
    let mut start = 0;
    while start < json.len() {
        let end = window.find_line_break(json.as_bytes(), start);
        out.push_str(&json[start..end]);
        start = window.skip_whitespace(json.as_bytes(), end);
    }
}

/// Returns `value` on one line. If `text`, which it was parsed from, is not empty, numbers keep
/// their notation and precision.
pub(crate) fn format_from_source(value: &Value<'_>, text: &[u8]) -> String {
    let mut line = String::new();
    match std::str::from_utf8(text.trim_ascii()) {
        Ok("") | Err(_) => write_compact(&mut line, value),
        Ok(json) => write_on_one_line(&mut line, json),
    }
    line
}

/// Appends `value` with no white space.
pub(crate) fn write_compact(out: &mut String, value: &Value<'_>) {
    write_value(out, value, None);
}

/// Appends `value` with a line for each item and member.
pub(crate) fn write_indented(out: &mut String, value: &Value<'_>) {
    write_value(out, value, Some(0));
}

fn write_value(out: &mut String, value: &Value<'_>, indent: Option<usize>) {
    match *value {
        Value::Null => out.push_str("null"),
        Value::Bool(value) => out.push_str(if value { "true" } else { "false" }),
        Value::Int(number) => out.push_str(number.format_into(&mut NumBuffer::new())),
        Value::Float(number) if number.is_finite() => {
            out.push_str(ryu_js::Buffer::new().format(number))
        }
        Value::Float(_) => out.push_str("null"),
        Value::Str(text) => write_string(out, text),
        Value::List(items) => write_sequence(out, ['[', ']'], items, indent, write_child),
        Value::Object(members) => {
            write_sequence(out, ['{', '}'], members, indent, |out, member, indent| {
                write_string(out, member.key);
                out.push(':');
                if indent.is_some() {
                    out.push(' ');
                }
                write_child(out, &member.value, indent);
            })
        }
    }
}

/// Does what `write_value` does. Most children are strings, which need no recursive call.
#[inline(always)]
fn write_child(out: &mut String, value: &Value<'_>, indent: Option<usize>) {
    match value {
        Value::Str(text) => write_string(out, text),
        _ => write_value(out, value, indent),
    }
}

#[inline(always)]
fn write_sequence<T>(
    out: &mut String,
    [open, close]: [char; 2],
    entries: &[T],
    indent: Option<usize>,
    entry: impl Fn(&mut String, &T, Option<usize>),
) {
    let write_line_break = |out: &mut String, indent: Option<usize>| {
        if let Some(indent) = indent {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", indent));
        }
    };
    let entry_indent = indent.map(|indent| indent + 1);
    out.push(open);
    for (index, element) in entries.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_line_break(out, entry_indent);
        entry(out, element, entry_indent);
    }
    if !entries.is_empty() {
        write_line_break(out, indent);
    }
    out.push(close);
}

/// Appends an object whose keys are known only at run time.
pub(crate) fn write_map<T>(
    entries: impl Iterator<Item = (impl AsRef<str>, T)>,
    write_value: impl Fn(T, &mut String),
    out: &mut String,
) {
    out.push('{');
    for (index, (key, value)) in entries.enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_string(out, key.as_ref());
        out.push(':');
        write_value(value, out);
    }
    out.push('}');
}

/// Appends an object of counts by name.
pub(crate) fn write_count_map(
    entries: impl IntoIterator<Item = (impl AsRef<str>, usize)>,
    out: &mut String,
) {
    let write_count = |count: usize, out: &mut String| {
        out.push_str(count.format_into(&mut NumBuffer::new()));
    };
    write_map(entries.into_iter(), write_count, out);
}

/// Appends one object, a field at a time.
pub(crate) struct ObjectWriter<'o> {
    out: &'o mut String,
    key_prefix: &'static str,
}

impl<'o> ObjectWriter<'o> {
    pub fn new(out: &'o mut String) -> Self {
        ObjectWriter { out, key_prefix: "{\"" }
    }

    /// Writes a key that needs no escaping. The caller appends its value.
    #[inline(always)]
    pub fn write_key(&mut self, key: &'static str) -> &mut String {
        self.out.push_str(self.key_prefix);
        self.key_prefix = ",\"";
        self.out.push_str(key);
        self.out.push_str("\":");
        self.out
    }

    /// Writes a string, or nothing for `None`.
    #[inline(always)]
    pub fn write_text<'t>(&mut self, key: &'static str, text: impl Into<Option<&'t str>>) {
        if let Some(text) = text.into() {
            write_string(self.write_key(key), text);
        }
    }

    /// Writes a string that needs no escaping.
    #[inline(always)]
    pub fn write_literal(&mut self, key: &'static str, word: &'static str) {
        self.write_key(key).push('"');
        self.out.push_str(word);
        self.out.push('"');
    }

    /// Writes a count, or nothing for `None`.
    #[inline(always)]
    pub fn write_count(&mut self, key: &'static str, count: impl Into<Option<usize>>) {
        if let Some(count) = count.into() {
            self.write_key(key).push_str(count.format_into(&mut NumBuffer::new()));
        }
    }

    pub fn write_list<T>(
        &mut self,
        key: &'static str,
        items: &[T],
        item: impl Fn(&T, &mut String),
    ) {
        write_sequence(self.write_key(key), ['[', ']'], items, None, |out, element, _| {
            item(element, out)
        });
    }

    pub fn finish(self) {
        self.out.push_str(if self.key_prefix.starts_with('{') { "{}" } else { "}" });
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        write_value(&mut text, self, formatter.alternate().then_some(0));
        formatter.write_str(&text)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_escaped_as_serde_json_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let pieces = ["a", "\"", "\\", "\n", "\u{1}", "é", "—", "😀", "seventeen letters"];
        for _ in 0..2000 {
            let text: String = (0..rng.usize(..30)).filter_map(|_| rng.choice(pieces)).collect();
            let mut json = String::new();
            write_string(&mut json, &text);
            assert_eq!(json, serde_json::to_string(&text).unwrap());
        }
    }
}
