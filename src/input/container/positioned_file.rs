//! A file that needs no decoding, so that several workers can read it at once.
//!
//! The reader only finds where a buffer ends. The worker then reads the bytes, and learns the
//! number of its first row from the worker before it.

use super::row_buffer::{BUFFER_BYTES, BufferContent, RowBuffer};
use crate::input::source::Source;
use positioned_io::ReadAt;
use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

/// How many bytes are read at a time to find the end of a line.
const SEARCH_BYTES: usize = 16 << 10;

/// The number of a row, once the lines before it have been counted; `None` if they could not be read.
pub(in crate::input) type SharedRowNumber = Arc<OnceLock<Option<usize>>>;

pub(in crate::input) struct PositionedFile {
    file: Arc<File>,
    offset: u64,
    /// The size when it was opened. Nothing that is appended later is read.
    size: u64,
    consumed_bytes: Arc<AtomicUsize>,
}

impl PositionedFile {
    /// Opens a file of several buffers, if it begins as JSON does, and so is neither compressed nor
    /// marked as being in some encoding.
    pub fn open(source: &Source, consumed_bytes: &Arc<AtomicUsize>) -> Option<PositionedFile> {
        let Source::File(path) = source else { return None };
        let size = source.size().filter(|size| *size > 2 * BUFFER_BYTES as u64)?;
        let file = File::open(path).ok()?;
        let mut first_byte = [0];
        file.read_exact_at(0, &mut first_byte).ok()?;
        matches!(first_byte, [b'{' | b'[']).then(|| PositionedFile {
            file: file.into(),
            offset: 0,
            size,
            consumed_bytes: consumed_bytes.clone(),
        })
    }

    /// Skips a buffer of whole lines. Returns `None` near the end of the file, in a very long
    /// line, and after an error, which the next read will meet again.
    pub fn skip_lines(&mut self, first_row: SharedRowNumber) -> Option<PendingRange> {
        if self.size - self.offset < (2 * BUFFER_BYTES + SEARCH_BYTES) as u64 {
            return None;
        }
        let mut window = [0; SEARCH_BYTES];
        for distance in (BUFFER_BYTES..2 * BUFFER_BYTES).step_by(SEARCH_BYTES) {
            self.file.read_exact_at(self.offset + distance as u64, &mut window).ok()?;
            if let Some(newline) = memchr::memchr(b'\n', &window) {
                let range = PendingRange {
                    file: self.file.clone(),
                    offset: self.offset,
                    length: distance + newline + 1,
                    first_row,
                    next_row: Arc::default(),
                };
                self.advance(range.length);
                return Some(range);
            }
        }
        None
    }

    fn advance(&mut self, count: usize) {
        self.offset += count as u64;
        self.consumed_bytes.fetch_add(count, Ordering::Relaxed);
    }
}

impl Read for PositionedFile {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = (bytes.len() as u64).min(self.size - self.offset) as usize;
        self.file.read_at(self.offset, &mut bytes[..length]).inspect(|count| self.advance(*count))
    }
}

/// Lines that the reader has skipped, for a worker to read.
pub(in crate::input) struct PendingRange {
    file: Arc<File>,
    offset: u64,
    length: usize,
    first_row: SharedRowNumber,
    pub next_row: SharedRowNumber,
}

impl PendingRange {
    /// Adds the lines to `buffer`, or makes it the error that says why they cannot be read.
    pub fn read_into(self, buffer: &mut RowBuffer) {
        let result = self.file.read_exact_at(self.offset, buffer.append_uninitialized(self.length));
        let line_count = buffer.index_lines();
        let first_row = *self.first_row.wait();
        let next_row = if result.is_ok() { first_row.map(|row| row + line_count) } else { None };
        self.next_row.get_or_init(|| next_row);
        buffer.first_row = first_row.unwrap_or_default();
        match result {
            // An earlier record has reported the read error.
            _ if first_row.is_none() => buffer.clear(),
            Err(error) => {
                buffer.clear();
                buffer.content = BufferContent::SourceFailed(error);
            }
            Ok(()) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::assert_matches;

    #[test]
    fn shrinking_file_reports_one_read_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{}\n".repeat(2 * BUFFER_BYTES)).unwrap();
        let mut source =
            PositionedFile::open(&Source::File(file.path().into()), &Arc::default()).unwrap();
        let mut row: SharedRowNumber = Arc::new(Some(1).into());
        let ranges = [(); 3].map(|()| {
            let range = source.skip_lines(row.clone()).unwrap();
            row = range.next_row.clone();
            range
        });
        file.as_file().set_len(BUFFER_BYTES as u64 + 100).unwrap();
        let [whole, failed, later] = ranges.map(|range| {
            let mut buffer = RowBuffer::default();
            range.read_into(&mut buffer);
            buffer
        });
        assert_matches!(failed.content, BufferContent::SourceFailed(_));
        assert!(whole.len() > BUFFER_BYTES);
        assert_matches!((later.len(), later.content), (0, BufferContent::Lines(_)));
    }
}
