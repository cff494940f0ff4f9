//! Bounds the search for the errors of a value that `jsonschema` rejects.
//!
//! `jsonschema` decides in polynomial time, but lists the errors of every branch of a failed union.
//! That is exponential where branches share references.

use serde_json::{Map, Value, json};

/// The most JSON values that a schema may have, with every reference replaced by its target, for
/// all of its errors to be listed.
const MAX_EXPANDED_SIZE: usize = 10_000;

/// Keywords whose value is data, not a schema.
pub(super) const DATA_KEYWORDS: [&str; 4] = ["const", "enum", "default", "examples"];

/// Keywords whose value maps names to schemas.
pub(super) const MAP_KEYWORDS: [&str; 4] =
    ["properties", "patternProperties", "dependentSchemas", "dependentRequired"];

/// Returns whether the document `root`, whose references are all local, is small when they are
/// expanded. A recursive one is not.
pub(super) fn has_bounded_expansion(root: &Value) -> bool {
    let mut pending = vec![root];
    for _ in 0..MAX_EXPANDED_SIZE {
        match pending.pop() {
            None => return true,
            Some(Value::Array(items)) => pending.extend(items),
            Some(Value::Object(members)) => {
                for (key, value) in members {
                    match (key.as_str(), value) {
                        ("$defs", _) => {}
                        ("$ref", Value::String(reference)) => {
                            pending.extend(root.pointer(reference.trim_prefix('#')));
                        }
                        _ => pending.push(value),
                    }
                }
            }
            Some(_) => {}
        }
    }
    false
}

/// Rewrites each union in `schema` as a condition, which fails with one error and does not descend
/// into its branches to explain it.
pub(super) fn wrap_unions(schema: &mut Value) {
    match schema {
        Value::Array(items) => {
            for item in items {
                wrap_unions(item);
            }
        }
        Value::Object(keywords) => {
            for (keyword, value) in keywords.iter_mut() {
                let keyword = keyword.as_str();
                match value {
                    _ if DATA_KEYWORDS.contains(&keyword) => {}
                    Value::Object(map) if keyword == "$defs" || MAP_KEYWORDS.contains(&keyword) => {
                        for entry in map.values_mut() {
                            wrap_unions(entry);
                        }
                    }
                    _ => wrap_unions(value),
                }
            }
            wrap_union(keywords, "anyOf");
            wrap_union(keywords, "oneOf");
        }
        _ => {}
    }
}

fn wrap_union(keywords: &mut Map<String, Value>, keyword: &str) {
    let Some(branches) = keywords.remove(keyword) else { return };
    if let Value::Array(parts) = keywords.entry("allOf").or_insert(json!([])) {
        parts.push(json!({"if": {keyword: branches}, "else": false}));
    }
}
