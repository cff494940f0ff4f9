//! Sets of bytes whose runs are measured 16 bytes at a time.
//!
//! A token has an unpredictable length, so a loop over its bytes mispredicts about once a token.

use crate::ascii::build_byte_set;
use fearless_simd::{Level, dispatch, prelude::*, u8x16};
use std::ops::Index;

const WIDTH: usize = 16;

/// A set of bytes, indexed like a table. Declare it as a `const`, so that its tests are unrolled.
pub(crate) struct ByteSet {
    table: [bool; 256],
    listed: &'static [u8],
    has_word_bytes: bool,
    is_complement: bool,
}

impl ByteSet {
    /// Returns the set of the `listed` bytes.
    pub const fn from_bytes(listed: &'static [u8]) -> Self {
        let table = build_byte_set(listed, false);
        ByteSet { table, listed, has_word_bytes: false, is_complement: false }
    }

    /// Returns the set of ASCII letters, digits, `_` and the `listed` bytes.
    pub const fn from_word_bytes(listed: &'static [u8]) -> Self {
        let table = build_byte_set(listed, true);
        ByteSet { table, listed, has_word_bytes: true, is_complement: false }
    }

    /// Returns the set of all other bytes.
    pub const fn complement(mut self) -> Self {
        let mut byte = 0;
        while byte < self.table.len() {
            self.table[byte] = !self.table[byte];
            byte += 1;
        }
        self.is_complement = !self.is_complement;
        self
    }

    /// Returns the first offset in `bytes` from `offset` whose byte is not in the set, or else the
    /// length of `bytes`.
    #[inline(always)]
    pub fn find_run_end(&self, bytes: &[u8], mut offset: usize) -> usize {
        while let Some(chunk) = bytes.get(offset..).and_then(<[u8]>::first_chunk::<WIDTH>) {
            let others = dispatch!(Level::baseline(), simd => self.mark_other_bytes(simd, chunk));
            if others != 0 {
                return offset + others.trailing_zeros() as usize;
            }
            offset += WIDTH;
        }
        while bytes.get(offset).is_some_and(|&byte| self.table[usize::from(byte)]) {
            offset += 1;
        }
        offset
    }

    /// Returns a bit for each byte of `chunk` that is not in the set.
    #[inline(always)]
    fn mark_other_bytes<S: Simd>(&self, simd: S, chunk: &[u8; WIDTH]) -> u16 {
        let bytes = u8x16::load_array_ref(simd, chunk);
        let (mut matches, listed) = if self.has_word_bytes {
            let letters = ((bytes | 0x20) - b'a').simd_le(b'z' - b'a');
            (letters | (bytes - b'0').simd_le(9) | bytes.simd_eq(b'_'), self.listed)
        } else {
            (bytes.simd_eq(self.listed[0]), &self.listed[1..])
        };
        for &byte in listed {
            matches |= bytes.simd_eq(byte);
        }
        let bits = matches.to_bitmask() as u16;
        if self.is_complement { bits } else { !bits }
    }
}

impl Index<usize> for ByteSet {
    type Output = bool;

    #[inline(always)]
    fn index(&self, byte: usize) -> &bool {
        &self.table[byte]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn run_ends_at_the_first_byte_outside_the_table() {
        let sets = [
            (ByteSet::from_word_bytes(b""), b'_'),
            (ByteSet::from_word_bytes(b"/.-~"), b'~'),
            (ByteSet::from_bytes(b" \t\r\n"), b' '),
            (ByteSet::from_bytes(b"\"\\").complement(), 0xC3),
        ];
        for (set, member) in sets {
            for index in 1..2 * WIDTH + 4 {
                for byte in 0..=u8::MAX {
                    let mut bytes = [member; 2 * WIDTH + 4];
                    bytes[index] = byte;
                    let expected = if set[usize::from(byte)] { bytes.len() } else { index };
                    assert_eq!(set.find_run_end(&bytes, 1), expected, "{byte} at {index}");
                }
            }
        }
    }
}
