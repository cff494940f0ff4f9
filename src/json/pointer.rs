//! JSON Pointers as A2UI reads them: a leading slash is optional and empty segments are skipped.

use super::{ByteClass, Value};
use bumpalo::Bump;
use std::borrow::Cow;

/// The largest list index that a path may write to.
pub(crate) const MAX_INDEX: usize = 10_000;

/// Why a data path cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// A `~` is not followed by `0` or `1`.
    #[error("`~` must be followed by 0 (for `~`) or 1 (for `/`)")]
    BadEscape,
    /// A segment would reach a JavaScript prototype.
    #[error("`__proto__`, `constructor` and `prototype` are refused as segments")]
    Forbidden,
    /// The path continues below a string, number or boolean.
    #[error("it leads through a value that is neither an object nor a list")]
    ThroughScalar,
    /// The path names a key of a list.
    #[error("it leads into a list by a segment that is not an index")]
    NotAnIndex,
    /// A list index is over 10,000.
    #[error("it has a list index over 10,000")]
    IndexTooLarge,
    /// The path has more than 50 segments.
    #[error("it has more than 50 segments")]
    TooLong,
    /// Paths have padded lists far beyond the size of the input.
    #[error("the paths so far pad lists with far more empty places than the input has bytes")]
    TooSparse,
}

/// Returns the segments of `path`, unescaped.
pub(crate) fn split_segments(path: &str) -> impl Iterator<Item = Cow<'_, str>> + Clone {
    let mut rest = path;
    std::iter::from_fn(move || {
        // Segments are too short for `str::split`, whose search is slow to start.
        let start = rest.bytes().position(|byte| byte != b'/')?;
        let length = rest[start..].bytes().take_while(|&byte| byte != b'/').count();
        let segment = &rest[start..start + length];
        rest = &rest[start + length..];
        let has_escape = ByteClass { limit: 0, listed: *b"~" }.occurs_in(segment);
        Some(if has_escape { unescape_segment(segment).into() } else { segment.into() })
    })
}

#[cold]
fn unescape_segment(segment: &str) -> String {
    segment.replace("~1", "/").replace("~0", "~")
}

/// Returns the segments of `path`, unescaped into `arena` where they need it.
pub(crate) fn split_segments_in<'a>(
    arena: &'a Bump,
    path: &'a str,
) -> impl Iterator<Item = &'a str> {
    split_segments(path).map(|segment| match segment {
        Cow::Borrowed(segment) => segment,
        Cow::Owned(segment) => arena.alloc_str(&segment),
    })
}

/// Appends `key` to `path` as one more segment.
pub(crate) fn push_segment(path: &mut String, key: &str) {
    path.push('/');
    if key.contains(['~', '/']) {
        path.push_str(&key.replace('~', "~0").replace('/', "~1"));
    } else {
        path.push_str(key);
    }
}

/// Validates the escapes and the segments of `path`, which needs no data model.
pub(crate) fn validate_path(path: &str) -> Result<(), PathError> {
    let bytes = path.as_bytes();
    let mut segment_start = 0;
    for (offset, &byte) in bytes.iter().enumerate() {
        if byte == b'/' {
            if is_forbidden_segment(&bytes[segment_start..offset]) {
                return Err(PathError::Forbidden);
            }
            segment_start = offset + 1;
        } else if byte == b'~' && !matches!(bytes.get(offset + 1), Some(b'0' | b'1')) {
            return Err(PathError::BadEscape);
        }
    }
    if is_forbidden_segment(&bytes[segment_start..]) { Err(PathError::Forbidden) } else { Ok(()) }
}

/// Returns whether `segment` would reach a JavaScript prototype.
#[inline(always)]
pub(crate) fn is_forbidden_segment(segment: &[u8]) -> bool {
    matches!(segment, b"__proto__" | b"constructor" | b"prototype")
}

/// Parses `segment` as a list index: digits with no leading zero.
pub(crate) fn parse_index(segment: &str) -> Option<usize> {
    let canonical = segment == "0" || segment.starts_with(|first| matches!(first, '1'..='9'));
    (canonical && segment.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| segment.parse().unwrap_or(usize::MAX))
}

/// Returns the child of `value` that `segment` names.
pub(crate) fn get_child<'a>(value: &Value<'a>, segment: &str) -> Option<&'a Value<'a>> {
    match value {
        Value::List(items) => items.get(parse_index(segment)?),
        _ => value.get(segment),
    }
}

/// Returns the value that `segments` lead to from `value`.
pub(crate) fn follow_segments<'a, 'p>(
    value: Value<'a>,
    mut segments: impl Iterator<Item = Cow<'p, str>>,
) -> Option<Value<'a>> {
    segments.try_fold(value, |value, segment| get_child(&value, &segment).copied())
}
