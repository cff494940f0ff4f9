//! Server-sent events.
//!
//! Logs often drop the blank line between events, so a `data` line that is complete JSON is an
//! event by itself. A line that is no field is not ignored, as a browser would: it is a row.

use super::http;
use crate::json::ArenaVec;
use crate::json::scan::{Scanner, TokenKind as Token};
use bumpalo::Bump;
use std::ops::Range;

/// The data of an event, as ranges of its bytes.
pub(super) enum EventData {
    None,
    /// The value of its only `data` field.
    Line(Range<usize>),
    /// Several `data` lines, with their field names.
    Lines(Range<usize>),
}

pub(super) struct Event {
    pub data: EventData,
    /// Whether its name is `error`, or it is the status line of a failed HTTP response.
    pub is_error: bool,
    /// The number of bytes, with the blank lines after it.
    pub length: usize,
    pub line_count: usize,
    pub data_line_index: usize,
}

/// Returns the first line of `bytes` with its ending, which is LF, CRLF or CR.
#[inline]
fn get_first_line(bytes: &[u8]) -> &[u8] {
    let Some(index) = memchr::memchr2(b'\n', b'\r', bytes) else { return bytes };
    &bytes[..index + measure_line_ending(&bytes[index..])]
}

/// Returns the length of the line ending that `bytes` start with.
fn measure_line_ending(bytes: &[u8]) -> usize {
    if bytes.starts_with(b"\r\n") { 2 } else { 1 }
}

/// Returns whether `line` is blank, a comment, or a field other than `data`.
fn has_no_data(line: &[u8]) -> bool {
    if let Some(data) = line.strip_prefix(b"data:") {
        return data.trim_ascii_start().is_empty();
    }
    let fields = [&b"event:"[..], b"id:", b"retry:", b":"];
    fields.iter().any(|field| line.starts_with(field)) || line.trim_ascii_start().is_empty()
}

/// Returns whether `data` needs no further line.
fn is_complete(data: &[u8]) -> bool {
    let Ok(text) = std::str::from_utf8(data.trim_ascii()) else { return false };
    let mut scanner = Scanner::for_value();
    let is_closed = scanner.next_token(text) == Token::Open
        && scanner.next_token_outside(text, 1..usize::MAX) == Token::Close;
    text == "[DONE]" || (is_closed && scanner.offset == text.len())
}

/// Reads the event that `bytes` start with.
pub(super) fn read_event(bytes: &[u8]) -> Event {
    let mut event = Event {
        data: EventData::None,
        is_error: false,
        length: 0,
        line_count: 0,
        data_line_index: 0,
    };
    while event.length < bytes.len() && matches!(event.data, EventData::None) {
        let start = event.length;
        event.data_line_index = event.line_count;
        if let Some(head) = http::parse_head(&bytes[start..]) {
            event.length += head.length;
            event.line_count += memchr::memchr_iter(b'\n', &bytes[start..event.length]).count();
            event.is_error = head.is_failure;
            let has_body = bytes[event.length..].trim_ascii_start().starts_with(b"{");
            if head.is_failure && !has_body {
                event.data = EventData::Line(start..start + head.status_line.len());
            }
            continue;
        }
        let line = get_first_line(&bytes[start..]);
        event.length += line.len();
        event.line_count += 1;
        let line = line.trim_prefix("\u{feff}".as_bytes());
        if let Some(name) = line.strip_prefix(b"event:") {
            event.is_error = name.trim_ascii() == b"error";
        } else if !has_no_data(line) {
            read_data(bytes, line, &mut event);
        }
    }
    while let rest @ [b'\r' | b'\n', ..] = &bytes[event.length..] {
        event.length += measure_line_ending(rest);
        event.line_count += 1;
    }
    event
}

/// Sets the data of `event`, whose last line so far is `line`, and reads the lines that continue it.
#[inline]
fn read_data(bytes: &[u8], line: &[u8], event: &mut Event) {
    let line_start = event.length - line.len();
    let value = line.trim_prefix(b"data:").trim_ascii_start();
    let value_start = event.length - value.len();
    event.data = EventData::Line(value_start..value_start + value.trim_ascii_end().len());
    if !bytes[event.length..].starts_with(b"data:") || is_complete(value) {
        return;
    }
    // After a malformed line, a line that is a whole object is the next event.
    while bytes[event.length..].starts_with(b"data:") {
        let next_line = get_first_line(&bytes[event.length..]);
        let expects_value =
            matches!(bytes[..event.length].trim_ascii_end(), [.., b',' | b'[' | b':']);
        if !expects_value && is_complete(next_line.trim_prefix(b"data:")) {
            return;
        }
        event.length += next_line.len();
        event.line_count += 1;
        event.data = EventData::Lines(line_start..event.length);
    }
}

/// Returns the values of the `data` fields in `lines`, joined by line breaks.
pub(super) fn join_data_lines<'a>(arena: &'a Bump, mut lines: &[u8]) -> &'a [u8] {
    let mut data = ArenaVec::with_capacity_in(lines.len(), arena);
    while !lines.is_empty() {
        let line = get_first_line(lines);
        data.extend_from_slice_copy(line.trim_prefix(b"data:"));
        lines = &lines[line.len()..];
    }
    data.into_bump_slice()
}

/// Returns an offset of `bytes` at which an event ends, as late as possible. Offsets up to
/// `searched_length` are known to end none.
pub(in crate::input) fn find_last_event_end(bytes: &[u8], searched_length: usize) -> Option<usize> {
    let line_ends = memchr::memrchr2_iter(b'\n', b'\r', bytes).map(|index| index + 1);
    let mut line_ends = line_ends
        .filter(|&end| bytes[end - 1] == b'\n' || bytes.get(end).is_some_and(|it| *it != b'\n'));
    let mut end = line_ends.next()?;
    while end > searched_length {
        let start = line_ends.next().unwrap_or(0);
        let line = &bytes[start..end];
        let ends_event = match line.strip_prefix(b"data:") {
            // An indented line is part of a larger value.
            Some(data) => !data.starts_with(b"  ") && is_complete(data),
            None => line.trim_ascii().is_empty(),
        };
        if ends_event {
            return Some(end);
        }
        end = start;
    }
    None
}

/// Returns whether `head` starts as an event stream that carries JSON or an error.
pub(super) fn is_event_stream(mut head: &[u8]) -> bool {
    while !head.is_empty() {
        let event = read_event(head);
        let first_data = match event.data {
            EventData::None => return false,
            EventData::Line(data) | EventData::Lines(data) => data,
        };
        let data = head[first_data.clone()].trim_prefix(b"data:").trim_ascii_start();
        let is_field = head[..first_data.start].trim_ascii_end().ends_with(b"data:")
            || head[first_data].starts_with(b"data:");
        if !is_field {
            return false;
        }
        if event.is_error || data.starts_with(b"{") || data.starts_with(b"[") {
            return true;
        }
        head = &head[event.length..];
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collect_data(mut text: &str) -> Vec<String> {
        let mut all_data = Vec::new();
        while !text.is_empty() {
            let event = read_event(text.as_bytes());
            let data = match event.data {
                EventData::None => Vec::new(),
                EventData::Line(range) => text[range].into(),
                EventData::Lines(range) => {
                    join_data_lines(&Bump::new(), text[range].as_bytes()).into()
                }
            };
            let prefix = if event.is_error { "error " } else { "" };
            all_data.push(
                prefix.to_owned()
                    + &String::from_utf8(data).unwrap().replace([' ', '\r', '\n'], ""),
            );
            text = &text[event.length..];
        }
        all_data
    }

    #[test]
    fn events_are_split_with_any_line_ending() {
        let stream = ": comment\nid: 1\ndata: {\"a\":\ndata:  [\ndata: {}\ndata: ]}\n\n\
            data:{}\ndata: {\"malformed\ndata: {}\nevent: error\ndata: overloaded\n\ndata: [DONE]\n";
        let expected = ["{\"a\":[{}]}", "{}", "{\"malformed", "{}", "error overloaded", "[DONE]"];
        for ending in ["\n", "\r\n", "\r"] {
            assert_eq!(collect_data(&stream.replace('\n', ending)), expected, "{ending:?}");
        }
    }

    #[test]
    fn buffer_never_ends_inside_an_event() {
        assert_eq!(find_last_event_end(b"data: {}\n\ndata: {\ndata:  {}\ndata: ", 0), Some(10));
        assert_eq!(find_last_event_end(b"data: {}\ndata: {}\nevent: a\n", 0), Some(18));
        assert_eq!(find_last_event_end(b"data: {\r\ndata: \"a\": 1\r", 0), None);
    }
}
