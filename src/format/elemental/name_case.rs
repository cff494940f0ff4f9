//! Converts between the names of components and properties and those of tags and attributes.

use crate::catalog::shape::PropertyTable;
use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;

/// The camel-case attributes that the protocol defines and no catalog declares.
const PROTOCOL_ATTRIBUTES: [&str; 3] = ["id", "catalogId", "sendDataModel"];

/// Returns true if `left` and `right` differ only in ASCII case, `-` and `_`.
pub(super) fn names_match(left: &str, right: &str) -> bool {
    fn normalize_name(name: &str) -> impl Iterator<Item = u8> {
        name.bytes()
            .filter(|byte| !matches!(byte, b'-' | b'_'))
            .map(|byte| byte.to_ascii_lowercase())
    }
    normalize_name(left).eq(normalize_name(right))
}

/// Converts `text-field` to `textField`, or to `TextField` if `capitalizes_first` is true.
pub(super) fn to_camel_case<'a>(arena: &'a Bump, name: &str, capitalizes_first: bool) -> &'a str {
    let mut converted = ArenaString::with_capacity_in(name.len(), arena);
    let mut word_start = 0;
    for word_length in name.as_bytes().split(|byte| *byte == b'-').map(<[u8]>::len) {
        let offset = converted.len();
        converted.push_str(&name[word_start..word_start + word_length]);
        if (capitalizes_first || word_start > 0)
            && let Some(first_letter) = converted.get_mut(offset..=offset)
        {
            first_letter.make_ascii_uppercase();
        }
        word_start += word_length + 1;
    }
    converted.into_bump_str()
}

/// Appends `textField` as `text-field`.
pub(crate) fn write_kebab_case(out: &mut String, name: &str) {
    let mut follows_lowercase = false;
    for character in name.chars() {
        if character.is_ascii_uppercase() && follows_lowercase {
            out.push('-');
        }
        out.push(character.to_ascii_lowercase());
        follows_lowercase = character.is_ascii_lowercase() || character.is_ascii_digit();
    }
}

/// Returns the property of `table` that the attribute or slot `name` refers to, or `name` in camel
/// case if there is none.
#[inline]
pub(super) fn resolve_property_name<'a>(
    arena: &'a Bump,
    table: Option<&'a PropertyTable>,
    name: &'a str,
) -> &'a str {
    if let Some(table) = table {
        if table.find_index(name).is_some() {
            return name;
        }
        if let Some((key, _)) = table.iter().find(|(key, _)| names_match(key, name)) {
            return key;
        }
        if let Some(key) = find_action_property(table, name) {
            return key;
        }
    }
    PROTOCOL_ATTRIBUTES
        .into_iter()
        .find(|attribute| names_match(attribute, name))
        .unwrap_or_else(|| to_camel_case(arena, name, false))
}

/// Returns the action property that an attribute `on-NAME` refers to. `onclick` refers to the first
/// one unless a property is named `click`.
fn find_action_property<'a>(table: &'a PropertyTable, attribute: &str) -> Option<&'a str> {
    let (prefix, event_name) = attribute.split_at_checked(2)?;
    if !prefix.eq_ignore_ascii_case("on") {
        return None;
    }
    let action_keys =
        || table.iter().filter(|(_, property)| property.shape.accepts_action()).map(|(key, _)| key);
    match action_keys().find(|key| names_match(key, event_name)) {
        None if names_match(event_name, "click") => action_keys().next(),
        key => key,
    }
}
