//! Makes identifiers of component ids, for versions and formats that accept no other names.

use bumpalo::Bump;

/// Returns `id` with `_` for each character that no identifier has. The result starts with `c_` if
/// `is_valid` rejects it otherwise.
pub(crate) fn build_identifier<'a>(
    arena: &'a Bump,
    id: &str,
    is_valid: fn(&str) -> bool,
) -> &'a str {
    const PREFIX: &str = "c_";
    let mut name = String::with_capacity(PREFIX.len() + id.len());
    name.push_str(PREFIX);
    for character in id.chars() {
        name.push(if unicode_ident::is_xid_continue(character) { character } else { '_' });
    }
    let unprefixed = &name[PREFIX.len()..];
    arena.alloc_str(if is_valid(unprefixed) { unprefixed } else { &name })
}
