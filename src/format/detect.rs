//! Detects the compact format of a block, and recognizes compact blocks that have no tags.

use super::Format;
use super::tags::is_language_character;

/// The number of bytes at the start of a block that are searched for its first token.
pub(crate) const MAX_LOOKAHEAD_BYTES: usize = 4096;

/// The heads of the top-level Atom forms that are not components.
const ATOM_FORM_HEADS: [&str; 8] = [
    "surface",
    "createSurface",
    "updateComponents",
    "updateDataModel",
    "deleteSurface",
    "callFunction",
    "data",
    "set!",
];

/// Returns the format of the block whose content starts with `text`, or `None` if `text` ends
/// before the first token decides it.
pub(crate) fn detect_compact_format(text: &str) -> Option<Format> {
    match skip_to_first_token(&text[..text.floor_char_boundary(MAX_LOOKAHEAD_BYTES)]).as_bytes() {
        [] | [b'<'] if text.len() < MAX_LOOKAHEAD_BYTES => None,
        [b'(' | b';' | b'[' | b'{', ..] => Some(Format::Atom),
        [b'<', next, ..] if *next != b'/' => Some(Format::Elemental),
        _ => Some(Format::Express),
    }
}

/// Returns the format of `text`, which has no tag or label, if it is unambiguously a compact block.
pub(crate) fn detect_untagged_format(text: &str) -> Option<Format> {
    let code = skip_to_first_token(text);
    if let Some(form) = code.strip_prefix('(') {
        is_atom_form(form).then_some(Format::Atom)
    } else if code.starts_with("<body") || code.starts_with("<ui-") {
        code.contains("<ui-").then_some(Format::Elemental)
    } else {
        is_express_block(code).then_some(Format::Express)
    }
}

/// Returns the compact format in which `line` can be the first line of a block. This is weaker
/// evidence than [`detect_untagged_format`] needs, for text that a close tag follows.
pub(crate) fn detect_first_line_format(line: &str) -> Option<Format> {
    let code = line.trim();
    if let Some(form) = code.strip_prefix('(') {
        let (head, arguments) = split_word(form);
        let is_component = head.starts_with(char::is_uppercase)
            && (arguments.is_empty() || arguments.trim_start().starts_with([':', '(', '"', '$']));
        return (is_component || ATOM_FORM_HEADS.contains(&head)).then_some(Format::Atom);
    }
    if code.starts_with("<body") || code.starts_with("<ui-") {
        return Some(Format::Elemental);
    }
    let (word, rest) = split_word(code);
    let is_statement = match word {
        "" => code.starts_with("$/"),
        "surface" | "deleteSurface" if rest.starts_with('(') => true,
        _ => rest.trim_start().starts_with('='),
    };
    is_statement.then_some(Format::Express)
}

/// Returns `text` without its leading whitespace, backticks, fence and `#` comments.
pub(super) fn skip_to_first_token(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        text = match text.as_bytes() {
            [b'`', b'`', b'`', ..] => {
                text.trim_start_matches('`').trim_start_matches(is_language_character)
            }
            [b'`', ..] => &text[1..],
            [b'#', ..] => text.split_once('\n').map_or("", |(_, rest)| rest),
            _ => return text,
        };
    }
}

/// Splits `text` after its leading word, which may be empty.
fn split_word(text: &str) -> (&str, &str) {
    let is_word_character = |next: char| next.is_alphanumeric() || next == '_' || next == '!';
    text.split_at(text.find(|next| !is_word_character(next)).unwrap_or(text.len()))
}

/// `form` is the text after the first `(`.
fn is_atom_form(form: &str) -> bool {
    let (head, rest) = split_word(form);
    let arguments = rest.trim_start();
    if ATOM_FORM_HEADS.contains(&head) {
        return arguments.starts_with(['"', '$', ':']);
    }
    head.starts_with(char::is_uppercase)
        && arguments.starts_with([':', '(', '"', '$'])
        && form.trim_end().ends_with(')')
}

fn is_express_block(code: &str) -> bool {
    if code.starts_with("surface(\"") || code.starts_with("deleteSurface(\"") {
        return true;
    }
    let assigns_root = |line: &str| {
        line.starts_with("root") && split_word(line).0 == "root" && is_component_assignment(line)
    };
    (code.starts_with("$/") || is_component_assignment(code)) && code.lines().any(assigns_root)
}

/// Returns true if `text` starts like `name = Type(`.
fn is_component_assignment(text: &str) -> bool {
    let (_, rest) = split_word(text);
    let Some(value) = rest.trim_start().strip_prefix('=') else { return false };
    let value = value.trim_start();
    value.starts_with(char::is_uppercase) && split_word(value).1.starts_with('(')
}
