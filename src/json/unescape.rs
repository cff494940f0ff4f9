//! Skips and decodes the content of JSON strings, 64 bytes at a time.
//!
//! JSON inside a JSON string has an escape every few bytes, so a loop that handles one escape at a
//! time spends its time on mispredicted branches. Here `\"`, `\\` and `\n` are handled in bit
//! masks, and only the other escapes take a scalar step.

use super::lexemes::decode_escape;
use bumpalo::Bump;
use fearless_simd::{Level, dispatch, mask8x64, prelude::*, u8x16, u8x64, u64x2};
use std::mem::MaybeUninit;

const WIDTH: usize = 64;

/// For each half of 16 bytes, and each bit mask over it, the indexes of the bytes that the mask
/// selects, in order.
static SELECTED_INDEXES: [[u64; 256]; 2] = {
    let mut table = [[0; 256]; 2];
    let mut mask = 0;
    while mask < 256 {
        let mut indexes = [0; 8];
        let mut count = 0;
        let mut index = 0;
        while index < 8 {
            indexes[count] = index;
            count += mask >> index & 1;
            index += 1;
        }
        table[0][mask] = u64::from_ne_bytes(indexes);
        table[1][mask] = table[0][mask] + u64::from_ne_bytes([8; 8]);
        mask += 1;
    }
    table
};

/// Finds the escapes in consecutive 64-byte vectors.
#[derive(Default)]
struct EscapeScanner {
    /// 1 if the previous vector ended in a backslash that escapes the first byte of the next.
    carry: u64,
}

/// Bit masks over one vector; bit 0 is its first byte.
struct EscapeMasks {
    /// Backslashes that start an escape.
    starts: u64,
    /// The `n` of each `\n`.
    newlines: u64,
    /// The second byte of each escape other than `\"`, `\\` and `\n`.
    uncommon: u64,
    /// Quotes that are not escaped.
    closing_quotes: u64,
    /// The second backslash of each `\\`.
    escaped_backslashes: u64,
}

impl EscapeScanner {
    #[inline(always)]
    fn scan_vector<S: Simd>(&mut self, bytes: u8x64<S>) -> EscapeMasks {
        const ODD_BITS: u64 = 0xAAAA_AAAA_AAAA_AAAA;
        let backslashes = bytes.simd_eq(b'\\').to_bitmask();
        let quotes = bytes.simd_eq(b'"').to_bitmask();
        let letters_n = bytes.simd_eq(b'n').to_bitmask();
        // The subtraction borrows through each run of backslashes. That leaves a bit on every
        // other backslash of the run, and on the byte after a run of odd length (as in simdjson).
        let candidates = backslashes & !self.carry;
        let alternating = ((candidates << 1) | ODD_BITS).wrapping_sub(candidates) ^ ODD_BITS;
        let escaped = alternating ^ (backslashes | self.carry);
        let starts = alternating & backslashes;
        self.carry = starts >> 63;
        EscapeMasks {
            starts,
            newlines: escaped & letters_n,
            uncommon: escaped & !(backslashes | quotes | letters_n),
            closing_quotes: quotes & !escaped,
            escaped_backslashes: escaped & backslashes,
        }
    }

    /// Returns the offset of the first closing quote, control character or uncommon escape in
    /// `bytes`, which are at `offset`.
    #[inline(always)]
    fn find_stop<S: Simd>(&mut self, bytes: u8x64<S>, offset: usize) -> Option<usize> {
        let masks = self.scan_vector(bytes);
        let stops = masks.closing_quotes | masks.uncommon | bytes.simd_le(0x1F).to_bitmask();
        if stops == 0 {
            return None;
        }
        let index = stops.trailing_zeros();
        let is_escaped = masks.uncommon >> index & 1 == 1;
        Some(offset + index as usize - usize::from(is_escaped))
    }
}

/// Loads the 64 bytes at `offset`. Bytes past the end of `text` are zero.
#[inline(always)]
fn load_vector<S: Simd>(simd: S, text: &[u8], offset: usize) -> u8x64<S> {
    let rest = text.get(offset..).unwrap_or_default();
    if let Some(bytes) = rest.first_chunk() {
        return u8x64::load_array_ref(simd, bytes);
    }
    let mut padded = [0; WIDTH];
    padded[..rest.len()].copy_from_slice(rest);
    u8x64::load_array(simd, padded)
}

/// Returns the offset of the first closing quote, control character or uncommon escape from
/// `start`, or else `text.len()`. `start` must be inside a string and not inside an escape.
pub(super) fn skip_string_content(text: &[u8], start: usize) -> usize {
    dispatch!(Level::new(), simd => skip_vectors(simd, text, start))
}

#[inline(always)]
fn skip_vectors<S: Simd>(simd: S, text: &[u8], start: usize) -> usize {
    let mut scanner = EscapeScanner::default();
    let mut offset = start;
    loop {
        // Bytes past the end of the text are control characters, so there is a stop at its end.
        if let Some(stop) = scanner.find_stop(load_vector(simd, text, offset), offset) {
            return stop;
        }
        offset += WIDTH;
        let ends_in_escaped_backslash = text[offset - 1] == b'\\' && scanner.carry == 0;
        if !ends_in_escaped_backslash {
            while SimpleVector::load(simd, text, offset).is_some() {
                offset += WIDTH;
            }
            scanner.carry = u64::from(text[offset - 1] == b'\\');
        }
    }
}

/// 64 bytes whose only escapes are `\"` and `\n`. Without `\\`, each byte is judged by the one
/// before it, which needs no bit masks.
struct SimpleVector<S: Simd> {
    bytes: u8x64<S>,
    /// The `n` of each `\n`.
    newlines: mask8x64<S>,
}

impl<S: Simd> SimpleVector<S> {
    /// Loads the vector at `offset`, unless it has another escape, an unescaped quote or a control
    /// character, or `text` ends in it. A backslash at `offset - 1` must start an escape.
    #[inline(always)]
    fn load(simd: S, text: &[u8], offset: usize) -> Option<Self> {
        let window = text[offset - 1..].first_chunk::<{ WIDTH + 1 }>()?;
        let bytes = load_vector(simd, window, 1);
        let escaped = load_vector(simd, window, 0).simd_eq(b'\\');
        let newlines = escaped & bytes.simd_eq(b'n');
        let accounted_for = bytes.simd_eq(b'"') | newlines;
        if ((escaped ^ accounted_for) | bytes.simd_le(0x1F)).any_true() {
            return None;
        }
        Some(SimpleVector { bytes, newlines })
    }
}

/// Returns the offset of the quote that closes the string that is open at `start`. Escapes are not
/// validated.
///
/// # Errors
///
/// If `text` ends first, returns the offset to resume from, which is past the end of `text` after
/// a backslash.
pub(crate) fn find_closing_quote(text: &[u8], start: usize) -> Result<usize, usize> {
    let mut offset = start;
    loop {
        offset = skip_string_content(text, offset);
        match text.get(offset) {
            Some(b'"') => return Ok(offset),
            Some(b'\\') => offset += 2,
            Some(_) => offset += 1,
            None => return Err(offset),
        }
    }
}

/// Decodes `content`, the text between the quotes of a string that the scanner has accepted. A
/// lone surrogate becomes U+FFFD.
pub(super) fn unescape<'a>(arena: &'a Bump, content: &str) -> &'a str {
    let output = arena.alloc_slice_fill_copy(content.len() + WIDTH, MaybeUninit::uninit());
    let length = dispatch!(Level::new(), simd => decode_vectors(simd, content, output));
    // SAFETY: `decode_vectors` has written the first `length` bytes. They are UTF-8, because
    // `content` is, and it only drops or replaces ASCII bytes and whole characters. Zeroing and
    // validating them would take 2% of `check`.
    #[expect(unsafe_code)]
    let text = unsafe { std::str::from_utf8_unchecked(output[..length].assume_init_ref()) };
    debug_assert!(std::str::from_utf8(text.as_bytes()).is_ok());
    text
}

/// Returns the decoded length. `output` must be a vector longer than `text`.
#[inline(always)]
fn decode_vectors<S: Simd>(simd: S, text: &str, output: &mut [MaybeUninit<u8>]) -> usize {
    let content = text.as_bytes();
    let mut scanner = EscapeScanner::default();
    let mut offset = 0;
    let mut length = 0;
    while offset < content.len() {
        let bytes = load_vector(simd, content, offset);
        let masks = scanner.scan_vector(bytes);
        let kept = !masks.starts;
        let newlines = mask8x64::from_bitmask(simd, masks.newlines);
        store_decoded(bytes, newlines, kept, &mut output[length..][..WIDTH]);
        if masks.uncommon == 0 {
            length += kept.count_ones() as usize;
            offset += WIDTH;
            // Text with one `\\` is likely to have more, as JSON that was escaped twice does.
            if masks.escaped_backslashes == 0 && offset < content.len() {
                while let Some(SimpleVector { bytes, newlines }) =
                    SimpleVector::load(simd, content, offset)
                {
                    let kept = !bytes.simd_eq(b'\\').to_bitmask();
                    store_decoded(bytes, newlines, kept, &mut output[length..][..WIDTH]);
                    length += kept.count_ones() as usize;
                    offset += WIDTH;
                }
                scanner.carry = u64::from(content[offset - 1] == b'\\');
            }
            continue;
        }
        let index = masks.uncommon.trailing_zeros();
        length += (kept & ((1 << index) - 1)).count_ones() as usize;
        offset = offset + index as usize - 1;
        scanner = EscapeScanner::default();
        // Text that was written with `\u` escapes has long runs of them.
        while content.get(offset) == Some(&b'\\') {
            let (character, escape_length) = decode_escape(&content[offset..]);
            let mut encoded = [0; 4];
            let encoded_length = character.encode_utf8(&mut encoded).len();
            output[length..][..4].write_copy_of_slice(&encoded);
            length += encoded_length;
            offset += escape_length;
            assert!(text.is_char_boundary(offset), "the escape before {offset} is invalid");
        }
    }
    let padding_length = offset - content.len();
    length - padding_length
}

/// Stores the `bytes` that `kept` selects at the start of `output`, and any bytes after them. Those
/// that `newlines` selects become line feeds.
///
/// Without AVX-512, overlapping stores of 8 bytes are faster than `compress`, which has to splice
/// its halves together.
#[inline(always)]
fn store_decoded<S: Simd>(
    bytes: u8x64<S>,
    newlines: mask8x64<S>,
    kept: u64,
    output: &mut [MaybeUninit<u8>],
) {
    let simd = bytes.simd;
    let decoded = newlines.select(u8x64::splat(simd, b'\n'), bytes);
    let mut length = 0;
    for (index, lane) in decoded.as_array().as_chunks::<16>().0.iter().enumerate() {
        let lane_mask = (kept >> (16 * index)) as usize;
        let masks = [lane_mask & 0xFF, (lane_mask >> 8) & 0xFF];
        let indexes = [SELECTED_INDEXES[0][masks[0]], SELECTED_INDEXES[1][masks[1]]];
        let indexes: u8x16<S> = u64x2::load_array(simd, indexes).bitcast();
        let halves: u64x2<S> = u8x16::load_array_ref(simd, lane).swizzle_dyn(indexes).bitcast();
        for (half, half_mask) in halves.to_array().into_iter().zip(masks) {
            output[length..][..8].write_copy_of_slice(&half.to_ne_bytes());
            length += half_mask.count_ones() as usize;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAGMENTS: [&str; 12] = [
        "a",
        "n",
        "abcdefghijklmnopq",
        "é",
        "\\\"",
        "\\n",
        "\\\\",
        "\\t",
        "\\/",
        "\\u00e9",
        "\\ud83d\\ude42",
        "\\\\\\\\\\\\",
    ];

    fn generate_content(rng: &mut fastrand::Rng) -> String {
        let fragment_count = rng.usize(..120);
        let kind_count = rng.usize(1..=FRAGMENTS.len());
        let common_count = rng.usize(1..=kind_count);
        let pick_fragment = |_| {
            let count = if rng.usize(..20) == 0 { kind_count } else { common_count };
            FRAGMENTS[rng.usize(..count)]
        };
        (0..fragment_count).map(pick_fragment).collect()
    }

    #[test]
    fn decoding_matches_serde_json() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let content = generate_content(&mut rng);
            let expected: String = serde_json::from_str(&format!("\"{content}\"")).unwrap();
            assert_eq!(unescape(&Bump::new(), &content), expected, "{content}");
        }
    }

    #[test]
    fn closing_quote_is_found_in_whole_and_split_text() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let content = generate_content(&mut rng);
            let text = format!("\\\"{content}\", \"the next string\"").into_bytes();
            let expected = 2 + content.len();
            assert_eq!(find_closing_quote(&text, 2), Ok(expected), "{content}");
            let resume_offset =
                find_closing_quote(&text[..rng.usize(2..=expected)], 2).unwrap_err();
            assert_eq!(find_closing_quote(&text, resume_offset), Ok(expected), "{content}");
        }
    }
}
