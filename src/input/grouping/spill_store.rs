//! Stores conversations until the end of their source: in memory while there is little of
//! them, and then in a temporary file that has no name.

use crate::input::container::RowBuffer;
use positioned_io::ReadAt;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

/// How many bytes stay in memory before they are moved to the file. A larger value gives
/// interleaved conversations fewer ranges.
const MAX_BUFFERED_BYTES: usize = 8 << 20;

/// The lines of one conversation.
#[derive(Default)]
struct GroupBuffer {
    /// The first of them, as ranges of the file.
    stored: Vec<Range<u64>>,
    buffered: Vec<u8>,
    length: usize,
}

/// Conversations by index.
#[derive(Default)]
pub(super) struct SpillStore {
    groups: Vec<GroupBuffer>,
    /// Those with lines in memory, and how many bytes that is.
    buffered_indexes: Vec<usize>,
    buffered_bytes: usize,
    file: Option<File>,
    file_length: u64,
    /// Whether the file has failed to take lines, so that the rest stay in memory.
    has_write_failed: bool,
}

impl SpillStore {
    /// Adds `bytes` to a conversation, and returns its length.
    pub fn append(&mut self, index: usize, bytes: &[u8]) -> usize {
        self.groups.resize_with(self.groups.len().max(index + 1), GroupBuffer::default);
        let lines = &mut self.groups[index];
        if lines.buffered.is_empty() && !bytes.is_empty() {
            self.buffered_indexes.push(index);
        }
        lines.buffered.extend_from_slice(bytes);
        lines.length += bytes.len();
        self.buffered_bytes += bytes.len();
        lines.length
    }

    /// Removes the line break that has just been added to a conversation.
    pub fn reopen_line(&mut self, index: usize) {
        let Some(lines) = self.groups.get_mut(index) else { return };
        lines.length -= usize::from(lines.buffered.pop_if(|last| *last == b'\n').is_some());
    }

    pub fn discard(&mut self, index: usize) {
        self.groups[index] = GroupBuffer::default();
    }

    /// Moves the lines in memory to the file, if there are enough of them.
    pub fn spill_if_full(&mut self) {
        if self.buffered_bytes < MAX_BUFFERED_BYTES || self.has_write_failed {
            return;
        }
        self.has_write_failed = self.write_buffered().is_err();
        if self.has_write_failed {
            return;
        }
        for index in self.buffered_indexes.drain(..) {
            let lines = &mut self.groups[index];
            let start = self.file_length;
            self.file_length += std::mem::take(&mut lines.buffered).len() as u64;
            // Most conversations have one range, and a first push would reserve four.
            lines.stored.reserve_exact(usize::from(lines.stored.is_empty()));
            lines.stored.push(start..self.file_length);
        }
        self.buffered_bytes = 0;
    }

    fn write_buffered(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let mut out = BufWriter::with_capacity(1 << 18, file);
        self.buffered_indexes
            .iter()
            .try_for_each(|index| out.write_all(&self.groups[*index].buffered))?;
        out.flush()
    }

    /// Returns the length of a conversation, in bytes.
    pub fn get_length(&self, index: usize) -> usize {
        self.groups[index].length
    }

    /// Moves the conversations at `indexes` to the end of `buffer`. Ranges that are adjacent in the
    /// file take one read.
    pub fn move_into(&mut self, indexes: Range<usize>, buffer: &mut RowBuffer) -> io::Result<()> {
        let mut unread = 0..0;
        for index in indexes {
            let lines = std::mem::take(&mut self.groups[index]);
            for range in lines.stored {
                if range.start != unread.end {
                    self.read_range(unread.clone(), buffer)?;
                    unread.start = range.start;
                }
                unread.end = range.end;
            }
            if !lines.buffered.is_empty() {
                self.read_range(std::mem::take(&mut unread), buffer)?;
                buffer.append(&lines.buffered);
            }
        }
        self.read_range(unread, buffer)
    }

    /// Appends `range` of the file to `buffer`.
    fn read_range(&self, range: Range<u64>, buffer: &mut RowBuffer) -> io::Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let length = (range.end - range.start) as usize;
        file.read_exact_at(range.start, buffer.append_uninitialized(length))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds interleaved lines to three conversations, and returns the peak number of bytes in memory.
    fn store_and_read_back(mut store: SpillStore) -> usize {
        let (mut expected, mut peak_bytes) = ([const { Vec::new() }; 3], 0);
        for step in 0..250 {
            let (index, line) = (step * step % 7 % 3, vec![step as u8; MAX_BUFFERED_BYTES / 100]);
            store.spill_if_full();
            expected[index].extend_from_slice(&line);
            assert_eq!(store.append(index, &line), expected[index].len());
            peak_bytes =
                peak_bytes.max(store.groups.iter().map(|lines| lines.buffered.len()).sum());
        }
        let mut buffer = RowBuffer::default();
        for (index, expected) in expected.iter().enumerate() {
            assert_eq!(store.get_length(index), expected.len());
        }
        store.move_into(0..expected.len(), &mut buffer).unwrap();
        assert!(buffer.bytes() == expected.concat());
        peak_bytes
    }

    #[test]
    fn interleaved_lines_come_back_in_order_from_the_file() {
        assert!(
            store_and_read_back(SpillStore::default())
                < MAX_BUFFERED_BYTES + MAX_BUFFERED_BYTES / 50
        );
    }

    #[test]
    fn adjacent_conversations_come_back_from_the_file_and_from_memory() {
        let mut store = SpillStore::default();
        let conversations = [1, 2, 3, 4, 5].map(|byte| vec![byte; MAX_BUFFERED_BYTES / 3 + 1]);
        for (index, lines) in conversations.iter().enumerate() {
            store.spill_if_full();
            store.append(index, lines);
        }
        let mut buffer = RowBuffer::default();
        store.move_into(0..1, &mut buffer).unwrap();
        store.move_into(1..5, &mut buffer).unwrap();
        assert!(store.file.is_some() && buffer.bytes() == conversations.concat());
    }

    #[test]
    fn lines_that_the_file_does_not_take_stay_in_memory() {
        let named = tempfile::NamedTempFile::new().unwrap();
        let read_only = File::open(&named).unwrap();
        let peak_bytes =
            store_and_read_back(SpillStore { file: Some(read_only), ..SpillStore::default() });
        assert_eq!(peak_bytes, 250 * (MAX_BUFFERED_BYTES / 100));
    }
}
