//! Splits a stream of text into lines, into the items of a JSON document, or not at all.

use super::detect::{PROBE_BYTES, detect_framing};
use super::json_splitter::JsonSplitter;
use super::positioned_file::{PendingRange, PositionedFile, SharedRowNumber};
use super::row_buffer::{BUFFER_BYTES, BufferContent, LineSyntax, RowBuffer};
use super::row_source::{LayoutHints, RowSource};
use super::{http, sse, unsupported};
use crate::input::error::InputError;
use crate::input::framing::Framing;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{self, Read};
use std::sync::Arc;

/// A source of UTF-8 text.
pub(in crate::input) enum ByteSource {
    File(PositionedFile),
    Decoded(Box<dyn Read + Send>),
}

impl ByteSource {
    /// Decodes `bytes` by their byte order mark, if they have one.
    pub fn decode(bytes: Box<dyn Read + Send>) -> Self {
        let mut builder = DecodeReaderBytesBuilder::new();
        ByteSource::Decoded(Box::new(builder.utf8_passthru(true).strip_bom(true).build(bytes)))
    }
}

enum SplitState {
    Undetected,
    Lines(LineSyntax),
    Items(JsonSplitter),
    Finished,
}

pub(in crate::input) struct TextSource {
    name: Arc<str>,
    max_record_bytes: usize,
    hints: LayoutHints,
    bytes: ByteSource,
    state: SplitState,
    /// What was read and did not go into the last buffer.
    remainder: Vec<u8>,
    next_row: usize,
    /// Replaces `next_row` while workers count the lines.
    shared_next_row: Option<SharedRowNumber>,
    /// Whether the rest of an oversized row is still to be read.
    is_in_oversized_row: bool,
    has_ended: bool,
    read_byte_count: usize,
}

impl TextSource {
    pub fn new(
        name: Arc<str>,
        bytes: ByteSource,
        max_record_bytes: usize,
        hints: LayoutHints,
    ) -> Self {
        TextSource {
            name,
            max_record_bytes,
            hints,
            bytes,
            state: SplitState::Undetected,
            remainder: Vec::new(),
            next_row: 1,
            shared_next_row: None,
            is_in_oversized_row: false,
            has_ended: false,
            read_byte_count: 0,
        }
    }

    fn read_more(&mut self, buffer: &mut RowBuffer) -> io::Result<()> {
        // A small file should not pay for zeroing a whole buffer.
        let max_count = if self.read_byte_count < PROBE_BYTES { PROBE_BYTES } else { BUFFER_BYTES };
        let count = match &mut self.bytes {
            ByteSource::File(file) => buffer.read_from(file, max_count)?,
            ByteSource::Decoded(stream) => buffer.read_from(stream, max_count)?,
        };
        self.read_byte_count = self.read_byte_count.saturating_add(count);
        self.has_ended = count == 0;
        Ok(())
    }

    /// Reads the start of the source and detects its framing. Returns `None` if the source is one
    /// unreadable record, which is then in `buffer`.
    fn read_framing(&mut self, buffer: &mut RowBuffer) -> io::Result<Option<Framing>> {
        loop {
            let is_probe_complete = self.has_ended || buffer.len() >= PROBE_BYTES;
            if is_probe_complete && let Some(head) = http::parse_head(buffer.bytes()) {
                let (head_bytes, body) = buffer.bytes().split_at(head.length);
                if head.is_failure {
                    let cause = [head.status_line, b" ", &body[..body.len().min(1 << 12)]].concat();
                    let cause = String::from_utf8_lossy(&cause);
                    let words: Vec<_> = cause.split_whitespace().collect();
                    buffer.set_error(InputError::RequestFailed { cause: &words.join(" ") });
                    return Ok(None);
                }
                self.next_row += memchr::memchr_iter(b'\n', head_bytes).count();
                buffer.remove_prefix(head.length);
                buffer.first_row = self.next_row;
                continue;
            }
            let head = buffer.bytes();
            let Some(framing) =
                detect_framing(&self.name, head, self.has_ended, self.hints.detect_framing)
            else {
                self.read_more(buffer)?;
                continue;
            };
            let mut error = unsupported::detect_binary_format(head);
            if error.is_none() && framing == Framing::Document {
                error = unsupported::detect_csv(&self.name, head, self.hints.is_output_column);
            }
            let Some(error) = error else { return Ok(Some(framing)) };
            buffer.set_error(error);
            return Ok(None);
        }
    }

    fn start_oversized_row(&mut self, buffer: &mut RowBuffer) {
        self.is_in_oversized_row = true;
        self.next_row += 1;
        buffer.content =
            BufferContent::Error(InputError::TooLarge { limit: self.max_record_bytes }.into());
    }

    fn fill_with_lines(&mut self, buffer: &mut RowBuffer, syntax: LineSyntax) -> io::Result<bool> {
        let mut searched_length = 0;
        loop {
            if self.is_in_oversized_row && buffer.len() > 0 {
                let end = memchr::memchr(b'\n', buffer.bytes()).map(|index| index + 1);
                buffer.split_off(end.unwrap_or(buffer.len()), &mut self.remainder);
                buffer.content = BufferContent::OversizedRowTail;
                self.is_in_oversized_row = end.is_none();
                return Ok(true);
            }
            let last_end = match syntax {
                _ if self.has_ended => Some(buffer.len()),
                LineSyntax::JsonLines => memchr::memrchr(b'\n', &buffer.bytes()[searched_length..])
                    .map(|index| searched_length + index + 1),
                LineSyntax::ServerSentEvents => {
                    sse::find_last_event_end(buffer.bytes(), searched_length)
                }
            };
            if let Some(end) = last_end {
                buffer.split_off(end, &mut self.remainder);
                buffer.content = BufferContent::Lines(syntax);
                self.next_row += buffer.count_lines(syntax);
                return Ok(end > 0);
            }
            if buffer.len() > self.max_record_bytes.saturating_add(1) {
                self.next_row += buffer.index_lines();
                self.start_oversized_row(buffer);
                return Ok(true);
            }
            searched_length = buffer.len();
            self.read_more(buffer)?;
        }
    }

    fn fill_with_document(&mut self, buffer: &mut RowBuffer) -> io::Result<bool> {
        while !self.has_ended && buffer.len() <= self.max_record_bytes {
            self.read_more(buffer)?;
        }
        buffer.content = BufferContent::Document;
        if buffer.len() > self.max_record_bytes {
            buffer.set_error(InputError::TooLarge { limit: self.max_record_bytes });
        }
        Ok(true)
    }

    /// Makes `buffer` the next part of an oversized item. Returns false if none of it has been read.
    fn fill_with_item_tail(&mut self, buffer: &mut RowBuffer, splitter: &mut JsonSplitter) -> bool {
        let end = splitter.find_next_item(buffer.bytes(), self.has_ended).map(|item| item.end);
        let length = end.unwrap_or(buffer.len());
        buffer.split_off(length, &mut self.remainder);
        splitter.discard_prefix(length);
        buffer.join_lines();
        if end.is_some() {
            buffer.append(b"\n");
        }
        self.is_in_oversized_row = end.is_none();
        buffer.content = BufferContent::OversizedRowTail;
        buffer.len() > 0
    }

    fn fill_with_items(
        &mut self,
        buffer: &mut RowBuffer,
        splitter: &mut JsonSplitter,
    ) -> io::Result<bool> {
        let mut items = Vec::new();
        loop {
            if self.is_in_oversized_row && self.fill_with_item_tail(buffer, splitter) {
                return Ok(true);
            }
            while let Some(item) = splitter.find_next_item(buffer.bytes(), self.has_ended) {
                items.push((self.next_row, item));
                self.next_row += 1;
            }
            let open_item_start = splitter.open_item_start().unwrap_or(buffer.len());
            if !items.is_empty() {
                buffer.split_off(open_item_start, &mut self.remainder);
                splitter.discard_prefix(open_item_start);
                buffer.content = BufferContent::Items(items);
                return Ok(true);
            }
            if buffer.len() - open_item_start > self.max_record_bytes {
                splitter.discard_prefix(buffer.len());
                buffer.remove_prefix(open_item_start);
                buffer.join_lines();
                self.start_oversized_row(buffer);
                return Ok(true);
            }
            if self.has_ended {
                return splitter.check_closed().map(|()| false);
            }
            if open_item_start == buffer.len() {
                splitter.discard_prefix(buffer.len());
                buffer.clear();
            }
            self.read_more(buffer)?;
        }
    }
}

impl RowSource for TextSource {
    fn fill_buffer(&mut self, buffer: &mut RowBuffer) -> io::Result<bool> {
        if let Some(shared_row) = self.shared_next_row.take() {
            let Some(row) = *shared_row.wait() else { return Ok(false) };
            self.next_row = row;
        }
        buffer.first_row = self.next_row;
        buffer.append(&std::mem::take(&mut self.remainder));
        if matches!(self.state, SplitState::Undetected) {
            let framing = self.read_framing(buffer)?;
            self.state = SplitState::Finished;
            self.state = match framing {
                None => return Ok(true),
                Some(Framing::Document) => return self.fill_with_document(buffer),
                Some(Framing::Lines) => SplitState::Lines(LineSyntax::JsonLines),
                Some(Framing::ServerSentEvents) => SplitState::Lines(LineSyntax::ServerSentEvents),
                Some(Framing::Values) => SplitState::Items(JsonSplitter::new(0, None)),
                Some(Framing::ListItems) => SplitState::Items(JsonSplitter::new(1, None)),
                Some(Framing::ItemsUnder(key)) => {
                    SplitState::Items(JsonSplitter::new(2, Some(key)))
                }
            };
        }
        let mut state = std::mem::replace(&mut self.state, SplitState::Finished);
        let result = match &mut state {
            SplitState::Lines(syntax) => self.fill_with_lines(buffer, *syntax),
            SplitState::Items(splitter) => self.fill_with_items(buffer, splitter),
            SplitState::Undetected | SplitState::Finished => Ok(false),
        };
        self.state = state;
        result
    }

    fn defer_read(&mut self, buffer: &mut RowBuffer) -> Option<PendingRange> {
        let ByteSource::File(file) = &mut self.bytes else { return None };
        if self.is_in_oversized_row
            || !matches!(self.state, SplitState::Lines(LineSyntax::JsonLines))
        {
            return None;
        }
        let first_row =
            self.shared_next_row.clone().unwrap_or_else(|| Arc::new(Some(self.next_row).into()));
        let range = file.skip_lines(first_row)?;
        self.shared_next_row = Some(range.next_row.clone());
        buffer.append(&std::mem::take(&mut self.remainder));
        Some(range)
    }
}
