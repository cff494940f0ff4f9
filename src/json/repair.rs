//! Rewrites what the scanner accepts as strict JSON, so that simd-json can read it.

use super::ArenaVec;
use super::error::{Repairs, SyntaxError, SyntaxErrorKind};
use super::lexemes::{Escape, classify_escape};
use super::scan::{Dialect, Scanner, TokenKind};
use std::ops::Range;

/// Keys whose value is an identifier. A line break in one is line wrapping, not content.
pub(crate) const IDENTIFIER_KEYS: [&str; 15] = [
    "id",
    "component",
    "child",
    "children",
    "componentId",
    "explicitList",
    "root",
    "version",
    "surfaceId",
    "catalogId",
    "@catalogId",
    "call",
    "@call",
    "@path",
    "functionCallId",
];

/// Keys under which the model's own data begins, where any key may hold free text.
const DATA_KEYS: [&str; 4] = ["value", "dataModel", "contents", "context"];

/// Appends the values of `text` to `out` as one list. The items of a top-level list are spliced
/// into it.
pub(super) fn rewrite_as_strict(
    text: &str,
    out: &mut ArenaVec<'_, u8>,
) -> Result<Repairs, SyntaxError> {
    rewrite_and_visit_strings(text, out, |_, _| {})
}

/// Calls `visit` with the range of each string of `text` that needs a repair, and its strict form.
pub(crate) fn for_each_repaired_string(text: &str, visit: impl FnMut(Range<usize>, &[u8])) {
    _ = rewrite_and_visit_strings(text, &mut ArenaVec::new_in(&bumpalo::Bump::new()), visit);
}

fn rewrite_and_visit_strings(
    text: &str,
    out: &mut ArenaVec<'_, u8>,
    mut visit_string: impl FnMut(Range<usize>, &[u8]),
) -> Result<Repairs, SyntaxError> {
    let mut scanner = Scanner::new(Dialect::Block, 0);
    let mut key = "";
    let mut data_depth = usize::MAX;
    out.push(b'[');
    loop {
        let token_kind = scanner.next_token(text);
        let depth = scanner.brackets.depth;
        let is_token = |bracket: &str| &text[scanner.token_start..scanner.offset] == bracket;
        match token_kind {
            TokenKind::Pending => break,
            TokenKind::LessThan => {
                return Err(SyntaxError {
                    kind: scanner.classify_unexpected_token(),
                    offset: scanner.offset,
                });
            }
            TokenKind::Error(kind) => return Err(SyntaxError { kind, offset: scanner.offset }),
            TokenKind::Open if depth == 1 && is_token("[") => continue,
            TokenKind::Close if depth == 0 && is_token("]") => continue,
            TokenKind::Close => {
                out.push(text.as_bytes()[scanner.token_start]);
                continue;
            }
            _ if !matches!(out.last(), Some(b'[' | b'{' | b':')) => out.push(b','),
            _ => {}
        }
        let token = &text[scanner.token_start..scanner.offset];
        if scanner.string_needs_repair {
            let is_identifier = token_kind == TokenKind::Key
                || (depth < data_depth && IDENTIFIER_KEYS.contains(&key));
            let start = out.len();
            write_string(token, is_identifier, out);
            visit_string(scanner.token_start..scanner.offset, &out[start..]);
        } else if token_kind == TokenKind::Scalar && !token.starts_with(['"', 't', 'f', 'n']) {
            write_number(token, out)
                .map_err(|kind| SyntaxError { kind, offset: scanner.token_start })?;
        } else {
            out.extend_from_slice_copy(token.as_bytes());
        }
        if token_kind == TokenKind::Key {
            out.push(b':');
            key = strip_quotes(token);
            if depth <= data_depth {
                data_depth = if DATA_KEYS.contains(&key) { depth } else { usize::MAX };
            }
        }
    }
    out.push(b']');
    scanner.finish().map(|()| scanner.repairs)
}

/// Returns a string token without its quotes, straight or curly.
pub(crate) fn strip_quotes(token: &str) -> &str {
    let mut characters = token.chars();
    characters.next();
    characters.next_back();
    characters.as_str()
}

fn write_string(token: &str, is_identifier: bool, out: &mut ArenaVec<'_, u8>) {
    let mut rest = strip_quotes(token).as_bytes();
    out.push(b'"');
    while let Some(byte) = rest.first() {
        let (written, length): (&[u8], _) = match byte {
            b'\n' | b'\r' if is_identifier => (b"", 1),
            b'\n' => (b"\\n", 1),
            b'\r' => (b"\\r", 1),
            b'\t' => (b"\\t", 1),
            b'\\' => match classify_escape(rest) {
                Escape::Complete(length) => (&rest[..length], length),
                _ => (b"\\ufffd", rest.len().min(6)),
            },
            _ => (&rest[..1], 1),
        };
        out.extend_from_slice_copy(written);
        rest = &rest[length..];
    }
    out.push(b'"');
}

/// Writes a number within the range of a double, which is all that a browser keeps of it.
/// Fails for a float beyond that range, which the SDKs refuse; they read an integer of any length.
fn write_number(token: &str, out: &mut ArenaVec<'_, u8>) -> Result<(), SyntaxErrorKind> {
    let mut digits = ryu_js::Buffer::new();
    let written = match token.parse::<f64>() {
        _ if token.parse::<i64>().is_ok() => token,
        Ok(number) if number.is_infinite() && token.contains(['.', 'e', 'E']) => {
            return Err(SyntaxErrorKind::NumberOutOfRange);
        }
        Ok(number) => digits.format(number.clamp(f64::MIN, f64::MAX)),
        Err(_) => "null",
    };
    out.extend_from_slice_copy(written.as_bytes());
    Ok(())
}
