//! Tests whether a text has any of a few bytes, 16 bytes at a time.
//!
//! Most texts are keys and ids, for which a search would cost more to start than to do. A text of up
//! to 16 bytes takes one vector and no loop.

use super::key::PackedKey;
use fearless_simd::{Level, dispatch, prelude::*, u8x16};

const WIDTH: usize = 16;

/// The bytes below `limit`, and those that are `listed`.
#[derive(Clone, Copy)]
pub(crate) struct ByteClass<const N: usize> {
    pub limit: u8,
    pub listed: [u8; N],
}

impl<const N: usize> ByteClass<N> {
    /// Returns whether `text` has a byte of this class.
    #[inline(always)]
    pub fn occurs_in(self, text: &str) -> bool {
        let Some(last_chunk) = text.as_bytes().last_chunk::<WIDTH>() else {
            return !text.is_empty() && self.matches_words(PackedKey::new(text).get_words());
        };
        for chunk in text.as_bytes().as_chunks::<WIDTH>().0 {
            if self.matches_chunk(chunk) {
                return true;
            }
        }
        self.matches_chunk(last_chunk)
    }

    /// Returns how many bytes of `text` are of this class, which is expected to be rare.
    #[inline(always)]
    pub fn count_in(self, text: &str) -> usize {
        if self.occurs_in(text) { self.count_bytes(text) } else { 0 }
    }

    #[cold]
    fn count_bytes(self, text: &str) -> usize {
        let is_listed = |byte| self.listed.iter().fold(false, |found, it| found | (*it == byte));
        text.bytes().filter(|&byte| (byte < self.limit) | is_listed(byte)).count()
    }

    // The compiler inlines a dispatch only if it is small, so the loop is outside of it.
    #[inline(always)]
    fn matches_chunk(self, chunk: &[u8; WIDTH]) -> bool {
        dispatch!(Level::baseline(), simd => self.matches_vector(u8x16::load_array_ref(simd, chunk)))
    }

    #[inline(always)]
    fn matches_words(self, words: [u64; 2]) -> bool {
        let mut chunk = [0; WIDTH];
        chunk[..8].copy_from_slice(&words[0].to_ne_bytes());
        chunk[8..].copy_from_slice(&words[1].to_ne_bytes());
        self.matches_chunk(&chunk)
    }

    #[inline(always)]
    fn matches_vector<S: Simd>(self, bytes: u8x16<S>) -> bool {
        let mut matches = bytes.simd_lt(self.limit);
        for byte in self.listed {
            matches |= bytes.simd_eq(byte);
        }
        matches.any_true()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_is_found_at_every_index_of_every_length() {
        let class = ByteClass { limit: b' ', listed: [b'"', 0xE2] };
        for length in 0..50 {
            let text = "a".repeat(length);
            assert!(!class.occurs_in(&text));
            for index in 0..=length {
                for (character, expected) in
                    [('\0', true), ('"', true), ('—', true), (' ', false), ('é', false)]
                {
                    let mut text = text.clone();
                    text.insert(index, character);
                    assert_eq!(class.occurs_in(&text), expected, "{text:?}");
                    assert_eq!(class.count_in(&text.repeat(2)), 2 * usize::from(expected));
                }
            }
        }
    }
}
