//! Finds the line feeds of a buffer and validates it as UTF-8, in one pass.
//!
//! A buffer is larger than a core's own cache, so each pass over it waits for memory.

use fearless_simd::{Level, dispatch, i8x64, prelude::*, u8x64};

const WIDTH: usize = 64;

/// Appends the offset of each line feed in `bytes` to `line_feed_offsets`. Returns whether `bytes`
/// are UTF-8.
pub(super) fn index_lines(bytes: &[u8], line_feed_offsets: &mut Vec<usize>) -> bool {
    dispatch!(Level::new(), simd => index_vectors(simd, bytes, line_feed_offsets))
}

#[inline(always)]
fn index_vectors<S: Simd>(simd: S, bytes: &[u8], line_feed_offsets: &mut Vec<usize>) -> bool {
    let (vectors, tail) = bytes.as_chunks::<WIDTH>();
    let mut is_utf8 = true;
    // The start of the current run of vectors that are not ASCII. No character crosses the ends of
    // such a run, so each is validated alone.
    let mut run_start = None;
    let mut index = 0;
    while index < vectors.len() {
        if run_start.is_none() {
            index += count_plain_vectors(simd, &vectors[index..]);
        }
        let Some(vector) = vectors.get(index) else { break };
        let vector = u8x64::load_array_ref(simd, vector);
        let offset = index * WIDTH;
        let mut line_feeds = vector.simd_eq(b'\n').to_bitmask();
        while line_feeds != 0 {
            line_feed_offsets.push(offset + line_feeds.trailing_zeros() as usize);
            line_feeds &= line_feeds - 1;
        }
        if vector.simd_gt(0x7F).any_true() {
            run_start.get_or_insert(offset);
        } else if let Some(start) = run_start.take() {
            is_utf8 &= simdutf8::basic::from_utf8(&bytes[start..offset]).is_ok();
        }
        index += 1;
    }
    let tail_start = bytes.len() - tail.len();
    line_feed_offsets.extend(memchr::memchr_iter(b'\n', tail).map(|index| tail_start + index));
    is_utf8 && simdutf8::basic::from_utf8(&bytes[run_start.unwrap_or(tail_start)..]).is_ok()
}

/// Returns the number of leading `vectors` that are ASCII with no control character up to the line
/// feed.
#[inline(always)]
fn count_plain_vectors<S: Simd>(simd: S, vectors: &[[u8; WIDTH]]) -> usize {
    for (index, vector) in vectors.iter().enumerate() {
        // As a signed number, a byte that is not ASCII is negative.
        let signed: i8x64<S> = u8x64::load_array_ref(simd, vector).bitcast();
        if signed.simd_le(b'\n'.cast_signed()).any_true() {
            return index;
        }
    }
    vectors.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_matches_scalar_search(bytes: &[u8]) {
        let mut offsets = Vec::new();
        let is_utf8 = index_lines(bytes, &mut offsets);
        assert_eq!(is_utf8, std::str::from_utf8(bytes).is_ok(), "{bytes:?}");
        let expected: Vec<_> = (0..bytes.len()).filter(|&offset| bytes[offset] == b'\n').collect();
        assert_eq!(offsets, expected, "{bytes:?}");
    }

    #[test]
    fn whole_and_partial_characters_are_validated_at_every_offset() {
        let character = "🙂".as_bytes();
        for range in [0..4, 0..3, 0..1, 1..4] {
            for prefix_length in 0..=2 * WIDTH {
                for suffix_length in [0, 1, WIDTH, 3 * WIDTH] {
                    let mut bytes = vec![b'a'; prefix_length];
                    bytes.extend_from_slice(&character[range.clone()]);
                    bytes.resize(bytes.len() + suffix_length, b'a');
                    assert_matches_scalar_search(&bytes);
                }
            }
        }
    }

    #[test]
    fn random_text_matches_a_scalar_search() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut bytes = Vec::new();
            for _ in 0..rng.usize(..12) {
                let fragment = rng.choice(["a", "a", "\n", "\t", "\x7f", "é", "語", "🙂"]).unwrap();
                let max_count = rng.choice([2, 100]).unwrap();
                bytes.extend_from_slice(fragment.repeat(rng.usize(..max_count)).as_bytes());
            }
            if !bytes.is_empty() && rng.bool() {
                let offset = rng.usize(..bytes.len());
                bytes[offset] = rng.u8(..);
            }
            assert_matches_scalar_search(&bytes);
        }
    }
}
