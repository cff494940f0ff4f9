//! Plain data paths: those that can be written after `$` with no quoting.

use super::compiler::byte_set::ByteSet;

/// `/`, `_`, and ASCII letters and digits.
pub(crate) const PLAIN_PATH_BYTES: ByteSet = ByteSet::from_word_bytes(b"/");

pub(crate) fn is_plain_path(path: &str) -> bool {
    path.bytes().all(|byte| PLAIN_PATH_BYTES[usize::from(byte)])
}
