//! Compares and hashes object keys and component ids, which are nearly always short.

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u64x2};
use std::hash::{BuildHasher, Hash, Hasher};

/// Returns a number below 64 that differs for most keys of one object.
#[inline(always)]
pub(crate) fn compute_key_slot(key: &str) -> usize {
    (key.len() * 9 + key.as_bytes().first().map_or(0, |&byte| usize::from(byte))) % 64
}

/// Returns `left == right`, without the call to `memcmp` that costs more than comparing a short key.
#[inline(always)]
pub(crate) fn keys_equal(left: &str, right: &str) -> bool {
    #[inline(always)]
    fn have_equal_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<N>() == right.first_chunk())
            & (left.last_chunk::<N>() == right.last_chunk())
    }
    let (left, right) = (left.as_bytes(), right.as_bytes());
    left.len() == right.len()
        && match left.len() {
            2..4 => have_equal_ends::<2>(left, right),
            4..8 => have_equal_ends::<4>(left, right),
            8..=16 => have_equal_ends::<8>(left, right),
            _ => left == right,
        }
}

/// A short string as the key of a map.
#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct ShortKey<'a>(pub &'a str);

impl PartialEq for ShortKey<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        keys_equal(self.0, other.0)
    }
}

impl Hash for ShortKey<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(self.0.as_bytes());
    }
}

const MAX_PACKED_BYTES: usize = 16;

/// A key of up to 16 bytes in two words, for a table to store. A lookup then compares integers: it
/// follows no pointer, and takes the same branches for every length from 4 to 16.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PackedKey {
    /// The bytes, some of them repeated; zero for a key that is empty or too long.
    words: [u64; 2],
    length: usize,
}

impl PackedKey {
    #[inline(always)]
    pub fn new(key: &str) -> Self {
        let bytes = key.as_bytes();
        let length = bytes.len();
        let words = match length {
            4..=MAX_PACKED_BYTES => {
                let half_length = length.min(8);
                [load_ends(&bytes[..half_length]), load_ends(&bytes[length - half_length..])]
            }
            1..4 => {
                let word = [bytes[0], bytes[length / 2], bytes[length - 1], bytes[0]];
                [load_ends(&word); 2]
            }
            _ => [0; 2],
        };
        PackedKey { words, length }
    }

    /// Returns every byte of a key of 1 to 16 bytes, some of them repeated.
    #[inline(always)]
    pub(super) fn get_words(&self) -> [u64; 2] {
        self.words
    }

    /// Returns whether the two keys are equal. `compare_texts` decides that for long keys.
    #[inline(always)]
    pub fn equals(&self, other: &Self, compare_texts: impl FnOnce() -> bool) -> bool {
        let difference = (self.words[0] ^ other.words[0])
            | (self.words[1] ^ other.words[1])
            | (self.length ^ other.length) as u64;
        difference == 0 && (self.length <= MAX_PACKED_BYTES || compare_texts())
    }

    /// Returns the hash of `key`, which this was made from.
    #[inline(always)]
    pub fn compute_hash(&self, key: &str, state: &impl BuildHasher) -> u64 {
        if self.length > MAX_PACKED_BYTES {
            return state.hash_one(key);
        }
        let mut hasher = state.build_hasher();
        hasher.write_u128(u128::from(self.words[0]) << 64 | u128::from(self.words[1]));
        hasher.finish()
    }

    /// Returns whether the key is 1 to 16 ASCII letters, digits and underscores.
    #[inline(always)]
    pub fn is_short_ascii_word(&self) -> bool {
        dispatch!(Level::baseline(), simd => are_word_bytes(simd, self.words))
    }
}

/// Returns the first and the last 4 of at least 4 `bytes`.
#[inline(always)]
fn load_ends(bytes: &[u8]) -> u64 {
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(first), Some(last)) => {
            u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << 32
        }
        _ => 0,
    }
}

#[inline(always)]
fn are_word_bytes<S: Simd>(simd: S, words: [u64; 2]) -> bool {
    let bytes: u8x16<S> = u64x2::load_array(simd, words).bitcast();
    let letters = ((bytes | 0x20) - b'a').simd_le(b'z' - b'a');
    let digits = (bytes - b'0').simd_le(9);
    (letters | digits | bytes.simd_eq(b'_')).all_true()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_equal_when_packed(left: &str, right: &str) -> bool {
        PackedKey::new(left).equals(&PackedKey::new(right), || left == right)
    }

    #[test]
    fn keys_that_differ_in_one_byte_are_unequal() {
        for are_equal in [keys_equal, are_equal_when_packed] {
            for length in 0..40 {
                let key = "a".repeat(length);
                assert!(are_equal(&key, &key.clone()));
                assert!(!are_equal(&key, &"a".repeat(length + 1)));
                for index in 0..length {
                    let mut other = key.clone();
                    other.replace_range(index..=index, "b");
                    assert!(!are_equal(&key, &other), "{key} {other}");
                }
            }
        }
    }

    #[test]
    fn every_byte_of_a_short_word_is_tested() {
        for length in 1..=MAX_PACKED_BYTES {
            for index in 0..length {
                for character in '\0'..='\x7f' {
                    let mut key = "a".repeat(length);
                    key.replace_range(index..=index, &character.to_string());
                    let expected = character.is_ascii_alphanumeric() || character == '_';
                    assert_eq!(PackedKey::new(&key).is_short_ascii_word(), expected, "{key:?}");
                }
            }
        }
        assert!(!PackedKey::new("").is_short_ascii_word());
        assert!(!PackedKey::new("a\u{d7}b").is_short_ascii_word());
    }
}
