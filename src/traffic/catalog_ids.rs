//! Replaces each catalog alias in a record by the id of its catalog, which is the id that a backend
//! knows.

use crate::catalog::Catalogs;
use crate::json::{Member, Value};
use crate::protocol::Protocol;
use bumpalo::Bump;
use std::collections::BTreeMap;

/// Keys whose values are the user's data, in which `catalogId` has no meaning.
const DATA_KEYS: [&str; 3] = ["value", "dataModel", "contents"];

/// The depth of a message's body, below the message.
const BODY_DEPTH: usize = 1;

pub(super) struct AliasResolver<'c> {
    catalogs: &'c Catalogs,
    /// The aliases that messages have used, each with the id of its catalog.
    used_aliases: BTreeMap<String, &'c str>,
}

impl<'c> AliasResolver<'c> {
    pub fn new(catalogs: &'c Catalogs) -> Self {
        AliasResolver { catalogs, used_aliases: BTreeMap::new() }
    }

    /// Returns `message` without aliases.
    pub fn resolve_message<'a>(&mut self, arena: &'a Bump, message: Value<'a>) -> Value<'a>
    where
        'c: 'a,
    {
        let protocol = Protocol::from_message(&message).unwrap_or(Protocol::V0_8);
        self.resolve_value(arena, protocol, message, 0)
    }

    fn resolve_value<'a>(
        &mut self,
        arena: &'a Bump,
        protocol: Protocol,
        value: Value<'a>,
        depth: usize,
    ) -> Value<'a>
    where
        'c: 'a,
    {
        // Before 1.0, only a surface names a catalog.
        if depth > BODY_DEPTH && !protocol.is_v1() {
            return value;
        }
        match value {
            Value::List(items) => Value::List(arena.alloc_slice_fill_iter(
                items.iter().map(|item| self.resolve_value(arena, protocol, *item, depth + 1)),
            )),
            Value::Object(members) => {
                let may_name_catalog = depth == BODY_DEPTH
                    || ["component", protocol.call_key()]
                        .iter()
                        .any(|key| value.get(key).is_some());
                let members = members.iter().map(|&Member { key, value }| {
                    let value = match value {
                        Value::Str(id)
                            if may_name_catalog && key.trim_prefix('@') == "catalogId" =>
                        {
                            Value::Str(self.find_target_id(protocol, id).unwrap_or(id))
                        }
                        _ if depth == BODY_DEPTH && DATA_KEYS.contains(&key) => value,
                        _ => self.resolve_value(arena, protocol, value, depth + 1),
                    };
                    Member { key, value }
                });
                Value::Object(arena.alloc_slice_fill_iter(members))
            }
            _ => value,
        }
    }

    fn find_target_id(&mut self, protocol: Protocol, id: &str) -> Option<&'c str> {
        let target_id = &*self.catalogs.find_catalog(protocol, id)?.id;
        if target_id == id || self.catalogs.is_legacy_id(protocol, id) {
            return None;
        }
        self.used_aliases.insert(id.to_owned(), target_id);
        Some(target_id)
    }

    /// Returns the model's `text` without the aliases that its messages have used. An alias is
    /// replaced where it is a whole quoted string, and is a URI or the value of a catalog key.
    pub fn resolve_text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (alias, target_id) in &self.used_aliases {
            let quoted_alias = format!("\"{alias}\"");
            let mut resolved = String::with_capacity(text.len());
            for piece in text.split_inclusive(&quoted_alias) {
                match piece.strip_suffix(&quoted_alias) {
                    Some(prefix) if alias.contains([':', '/']) || ends_with_catalog_key(prefix) => {
                        resolved.push_str(prefix);
                        crate::json::write::write_string(&mut resolved, target_id);
                    }
                    _ => resolved.push_str(piece),
                }
            }
            text = resolved;
        }
        text
    }
}

fn ends_with_catalog_key(text: &str) -> bool {
    let text = text.trim_end_matches(|character: char| !character.is_alphanumeric());
    ["catalogId", "catalog-id", "catalog"].iter().any(|key| text.ends_with(key))
}
