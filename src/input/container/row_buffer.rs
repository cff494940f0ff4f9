//! A run of whole rows, as it goes from the reader to a worker.

use super::line_index::index_lines;
use crate::diagnostic::Diagnostic;
use crate::input::error::InputError;
use crate::json::MAX_RETAINED_BYTES;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

/// Large enough that handing a buffer over costs nothing, small enough to stay in the last-level
/// cache.
pub(in crate::input) const BUFFER_BYTES: usize = 1 << 20;

/// How rows are delimited in a run of lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum LineSyntax {
    #[default]
    JsonLines,
    ServerSentEvents,
}

impl LineSyntax {
    /// Returns the syntax of `lines`, which are the lines of one readable record.
    pub(in crate::input) fn detect(lines: &[u8]) -> Self {
        match lines.trim_prefix("\u{feff}".as_bytes()).trim_ascii_start() {
            [b'{' | b'[' | b'"', ..] => LineSyntax::JsonLines,
            _ => LineSyntax::ServerSentEvents,
        }
    }
}

#[derive(Debug)]
pub(crate) enum BufferContent {
    Lines(LineSyntax),
    /// One text.
    Document,
    /// JSON values, each with its row number.
    Items(Vec<(usize, Range<usize>)>),
    Conversations(LineSyntax, Vec<ConversationRange>),
    #[cfg(feature = "files")]
    Table(super::parquet_row::TableRows),
    /// One record that is not read. The bytes are as much of its line as has been read.
    Error(Box<Diagnostic>),
    /// More of the line of a record that is too large.
    OversizedRowTail,
    /// The source could not be opened, or could not be read to its end.
    SourceFailed(io::Error),
}

impl Default for BufferContent {
    fn default() -> Self {
        BufferContent::Lines(LineSyntax::JsonLines)
    }
}

/// The lines of one conversation.
#[derive(Debug)]
pub(crate) struct ConversationRange {
    pub key: Option<Arc<str>>,
    pub first_row: usize,
    pub bytes: Range<usize>,
}

#[derive(Default)]
pub(crate) struct RowBuffer {
    pub source_name: Arc<str>,
    pub(in crate::input) first_row: usize,
    pub content: BufferContent,
    /// How many bytes of the source were read for it.
    pub consumed_bytes: usize,
    /// Only the first `length` bytes count. The rest are kept so that they are zeroed once.
    storage: Vec<u8>,
    length: usize,
    line_feed_offsets: Vec<usize>,
    /// Whether `index_lines` has found the bytes to be UTF-8. Each method that changes them resets it.
    is_utf8: bool,
}

impl RowBuffer {
    pub fn bytes(&self) -> &[u8] {
        &self.storage[..self.length]
    }

    /// Returns the bytes as text, if `index_lines` has validated them.
    pub(super) fn as_text(&self) -> Option<&str> {
        if !self.is_utf8 {
            return None;
        }
        // SAFETY: see `is_utf8`. Validating each row again would take 3% of `check` on chat rows.
        #[expect(unsafe_code)]
        Some(unsafe { std::str::from_utf8_unchecked(self.bytes()) })
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn clear(&mut self) {
        if self.storage.len() > MAX_RETAINED_BYTES {
            self.storage = Vec::new();
            self.line_feed_offsets = Vec::new();
        }
        self.length = 0;
        self.is_utf8 = false;
        self.line_feed_offsets.clear();
        self.content = BufferContent::default();
    }

    /// Appends `count` bytes of any value, and returns them to be overwritten.
    pub(in crate::input) fn append_uninitialized(&mut self, count: usize) -> &mut [u8] {
        let start = self.length;
        self.length += count;
        self.is_utf8 = false;
        if self.storage.len() < self.length {
            self.storage.resize(self.length, 0);
        }
        &mut self.storage[start..self.length]
    }

    pub(in crate::input) fn append(&mut self, bytes: &[u8]) {
        self.append_uninitialized(bytes.len()).copy_from_slice(bytes);
    }

    /// Appends the result of one read of at most `max_count` bytes, and returns its length.
    pub(super) fn read_from(
        &mut self,
        source: &mut impl Read,
        max_count: usize,
    ) -> io::Result<usize> {
        let start = self.length;
        loop {
            let result = source.read(self.append_uninitialized(max_count));
            self.length = start + result.as_ref().map_or(0, |count| *count);
            if !result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {
                return result;
            }
        }
    }

    /// Finds the line feeds and validates the bytes as UTF-8. Returns the number of line feeds.
    pub(super) fn index_lines(&mut self) -> usize {
        self.line_feed_offsets.clear();
        self.is_utf8 = index_lines(&self.storage[..self.length], &mut self.line_feed_offsets);
        self.line_feed_offsets.len()
    }

    /// Returns the number of line feeds, and indexes them if `syntax` splits rows at each.
    pub(super) fn count_lines(&mut self, syntax: LineSyntax) -> usize {
        match syntax {
            LineSyntax::JsonLines => self.index_lines(),
            LineSyntax::ServerSentEvents => memchr::memchr_iter(b'\n', self.bytes()).count(),
        }
    }

    /// Returns what `index_lines` found.
    pub(super) fn line_feed_offsets(&self) -> impl Iterator<Item = usize> {
        self.line_feed_offsets.iter().copied()
    }

    /// Replaces the content with one unreadable record.
    pub(in crate::input) fn set_error(&mut self, error: InputError<'_>) {
        self.clear();
        self.content = BufferContent::Error(error.into());
    }

    /// Malformed content is an unreadable record. An error of the system fails the run.
    pub(super) fn set_read_error(&mut self, error: &io::Error) {
        self.set_error(InputError::Io(error));
        if let Some(code) = error.raw_os_error() {
            self.content = BufferContent::SourceFailed(io::Error::from_raw_os_error(code));
        }
    }

    pub(super) fn remove_prefix(&mut self, length: usize) {
        self.storage.copy_within(length..self.length, 0);
        self.length -= length;
        self.is_utf8 = false;
    }

    pub(super) fn join_lines(&mut self) {
        join_lines(&mut self.storage[..self.length]);
        self.is_utf8 = false;
    }

    /// Keeps the first `end` bytes, and appends the rest to `remainder`.
    pub(super) fn split_off(&mut self, end: usize, remainder: &mut Vec<u8>) {
        remainder.extend_from_slice(&self.bytes()[end..]);
        self.length = end;
        self.is_utf8 = false;
    }
}

/// Replaces the line breaks of `json`, which is too large to parse, with spaces.
pub(super) fn join_lines(json: &mut [u8]) {
    for byte in json.iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r')) {
        *byte = b' ';
    }
}
