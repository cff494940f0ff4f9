//! Splits a recorded response into the chunks that it is streamed in.

use crate::input::Turn;
use std::num::NonZeroUsize;

/// Characters per chunk, if a record has no chunks of its own.
pub(crate) const DEFAULT_CHUNK_CHARS: usize = 40;

/// Yields the offset at which each chunk ends.
pub(crate) struct Chunker<'a> {
    text: &'a str,
    recorded_chunks: std::slice::Iter<'a, &'a str>,
    chunk_chars: usize,
    /// The end of the previous chunk.
    offset: usize,
    /// The text from `offset` up to here is known to be ASCII.
    ascii_end: usize,
}

impl<'a> Chunker<'a> {
    /// Splits `text` into chunks of `size` characters, or else into the recorded chunks of `turn`.
    pub fn new(text: &'a str, turn: &Turn<'a>, size: Option<NonZeroUsize>) -> Self {
        let recorded_chunks = match turn {
            Turn::Chunks(_, chunks) if size.is_none() => chunks.iter(),
            _ => [].iter(),
        };
        let chunk_chars = size.map_or(DEFAULT_CHUNK_CHARS, NonZeroUsize::get);
        Chunker { text, recorded_chunks, chunk_chars, offset: 0, ascii_end: 0 }
    }

    /// Advances `offset` by `chunk_chars` characters, or to the end of the text.
    #[inline(always)]
    fn skip_chunk(&mut self) {
        let mut remaining_chars = self.chunk_chars;
        while self.ascii_end - self.offset < remaining_chars && self.ascii_end < self.text.len() {
            let rest = &self.text.as_bytes()[self.ascii_end..];
            if rest[0].is_ascii() {
                self.ascii_end += encoding_rs::Encoding::ascii_valid_up_to(rest);
            } else {
                remaining_chars -= self.ascii_end - self.offset + 1;
                self.ascii_end += rest[0].leading_ones() as usize;
                self.offset = self.ascii_end;
            }
        }
        self.offset += remaining_chars.min(self.ascii_end - self.offset);
    }
}

impl Iterator for Chunker<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.offset == self.text.len() {
            return None;
        }
        match self.recorded_chunks.next() {
            Some(chunk) => {
                self.offset += chunk.len();
                self.ascii_end = self.offset;
            }
            None => self.skip_chunk(),
        }
        Some(self.offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunk_size_counts_characters() {
        let text = "é plain 東京🙂 and a longer run of ASCII é";
        for size in (1..50).chain([usize::MAX]) {
            let starts = text.char_indices().map(|(offset, _)| offset).step_by(size);
            let expected: Vec<_> = starts.skip(1).chain([text.len()]).collect();
            let ends: Vec<_> =
                Chunker::new(text, &Turn::Text(text), size.try_into().ok()).collect();
            assert_eq!(ends, expected, "chunks of {size}");
        }
    }
}
