//! Finds where white space and unescaped runs of a string end, in bit masks of 64 bytes at a time.
//!
//! Such runs are a few bytes long, so a search for each would cost more to start than to do.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

const WIDTH: usize = 64;

/// The bit masks of one range of a text. The text may grow, and is searched only forwards.
#[derive(Clone, Debug, Default)]
pub(super) struct BitmaskWindow {
    start: usize,
    end: usize,
    /// A bit for each byte that is not white space.
    non_whitespace: u64,
    /// A bit for each quote, backslash and control character.
    special: u64,
    /// A bit for each line feed and carriage return.
    line_breaks: u64,
}

impl BitmaskWindow {
    /// Returns the first offset from `offset` that holds no white space, or else the end of the text.
    #[inline(always)]
    pub fn skip_whitespace(&mut self, text: &[u8], offset: usize) -> usize {
        self.find_first_set(text, offset, |window| window.non_whitespace)
    }

    /// Returns the first offset from `offset` that holds a quote, a backslash or a control character, or else
    /// the end of the text.
    #[inline(always)]
    pub fn skip_unescaped(&mut self, text: &[u8], offset: usize) -> usize {
        self.find_first_set(text, offset, |window| window.special)
    }

    /// Returns the first offset from `offset` that holds a line break, or else the end of the text.
    #[inline(always)]
    pub fn find_line_break(&mut self, text: &[u8], offset: usize) -> usize {
        self.find_first_set(text, offset, |window| window.line_breaks)
    }

    /// Moves the window now if the next search would have to, which is easier to predict.
    #[inline(always)]
    pub fn advance_if_needed(&mut self, text: &[u8], offset: usize) {
        if offset >= self.end {
            self.move_to(text, offset);
        }
    }

    #[inline(always)]
    fn find_first_set(
        &mut self,
        text: &[u8],
        mut offset: usize,
        mask: impl Fn(&Self) -> u64,
    ) -> usize {
        loop {
            // From past the end of the window, any shift gives an offset past it too.
            let ahead = mask(self).wrapping_shr(offset.wrapping_sub(self.start) as u32);
            let found = offset + ahead.trailing_zeros() as usize;
            if found < self.end {
                return found;
            }
            if self.end == text.len() {
                return self.end;
            }
            offset = offset.max(self.end);
            self.move_to(text, offset);
        }
    }

    #[inline(never)]
    fn move_to(&mut self, text: &[u8], offset: usize) {
        self.start = offset.min(text.len().saturating_sub(WIDTH));
        self.end = text.len().min(self.start + WIDTH);
        let mut padded;
        let bytes = match text[self.start..].first_chunk() {
            Some(bytes) => bytes,
            None => {
                padded = [0; WIDTH];
                padded[..text.len()].copy_from_slice(text);
                &padded
            }
        };
        (self.non_whitespace, self.special, self.line_breaks) =
            dispatch!(Level::new(), simd => compute_masks(simd, bytes));
    }
}

#[inline(always)]
fn compute_masks<S: Simd>(simd: S, bytes: &[u8; WIDTH]) -> (u64, u64, u64) {
    let bytes = u8x64::load_array_ref(simd, bytes);
    let blank = bytes.simd_eq(b' ') | bytes.simd_eq(b'\t');
    let breaks = bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r');
    let special = bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_le(0x1F);
    (!(blank | breaks).to_bitmask(), special.to_bitmask(), breaks.to_bitmask())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_in_a_growing_text_match_scalar_searches() {
        let mut rng = fastrand::Rng::with_seed(1);
        let runs = (0..300).map(|_| {
            let length = [1, 3, 70, 200][rng.usize(..4)];
            vec![*rng.choice(b" \n\ta\"\\\0\xC3").unwrap(); rng.usize(..=length)]
        });
        let all = runs.collect::<Vec<_>>().concat();
        let mut window = BitmaskWindow::default();
        let mut offset = 0;
        let mut length = 0;
        while offset < all.len() {
            length = all.len().min(length + rng.usize(..50));
            let text = &all[..length];
            let after = |offset: usize, is_skipped: fn(&&u8) -> bool| {
                offset + text[offset..].iter().take_while(is_skipped).count()
            };
            let expected = after(offset, |byte| b" \n\r\t".contains(byte));
            offset = window.skip_whitespace(text, offset);
            assert_eq!(offset, expected);
            let expected = after(offset, |byte| !matches!(byte, b'"' | b'\\' | ..b' '));
            offset = window.skip_unescaped(text, offset);
            assert_eq!(offset, expected);
            let expected = after(offset, |byte| !b"\n\r".contains(byte));
            offset = window.find_line_break(text, offset);
            assert_eq!(offset, expected);
            offset = length.min(offset + rng.usize(..80));
        }
    }
}
