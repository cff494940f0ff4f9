//! Lists the definitions of a catalog document, and copies a catalog with only some of them.

use super::definitions::{COMPONENTS, FUNCTIONS, Section};
use super::document::Catalog;
use super::error::CatalogError;
use crate::json::{Document, Member, Value};
use bumpalo::Bump;

impl Catalog {
    /// Returns the document. That of a basic catalog is the one for its newest protocol version.
    pub fn document(&self) -> &Value<'_> {
        let protocols = self.protocols();
        self.get_root(protocols[protocols.len() - 1])
    }

    /// Returns the name and the schema of each component that the document itself defines.
    pub fn list_components(&self) -> Vec<Member<'_>> {
        list_definitions(self.document(), COMPONENTS)
    }

    /// Returns the name and the schema of each function that the document itself defines.
    pub fn list_functions(&self) -> Vec<Member<'_>> {
        list_definitions(self.document(), FUNCTIONS)
    }

    /// Returns a catalog with the same id and only the components `names`. Unknown names are
    /// ignored.
    ///
    /// # Errors
    /// Fails if the catalog includes all components of another by reference.
    pub fn retain_components(&self, names: &[&str]) -> Result<Catalog, CatalogError> {
        self.retain_definitions(COMPONENTS, names)
    }

    /// As [`retain_components`](Self::retain_components), for functions.
    ///
    /// # Errors
    /// Fails if the catalog includes all functions of another by reference.
    pub fn retain_functions(&self, names: &[&str]) -> Result<Catalog, CatalogError> {
        self.retain_definitions(FUNCTIONS, names)
    }

    fn retain_definitions(
        &self,
        section: Section,
        names: &[&str],
    ) -> Result<Catalog, CatalogError> {
        let arena = &Bump::new();
        let mut root = *self.document();
        if includes_other_catalog(&root, section) {
            return Err(CatalogError::new(format!(
                "catalog {:?} cannot be pruned, as it includes the {} of another by reference",
                self.id(),
                section.key
            )));
        }
        if let Some(definitions) = root.get(section.key) {
            let retained = match definitions {
                Value::List(entries) => filter_items(arena, entries, |entry| {
                    entry.str_at("name").is_some_and(|name| names.contains(&name))
                }),
                _ => {
                    let mut members = definitions.members().to_vec();
                    members.retain(|member| names.contains(&member.key));
                    Value::Object(arena.alloc_slice_copy(&members))
                }
            };
            root = set_member(arena, &root, section.key, retained);
        }
        if let Some(helpers) = root.get("$defs")
            && let Some(union) = helpers.get(section.union_name)
        {
            let union = prune_union(arena, union, section, names);
            let helpers = set_member(arena, helpers, section.union_name, union);
            root = set_member(arena, &root, "$defs", helpers);
        }
        if self.is_built_in() {
            let protocol = self.protocols()[self.protocols().len() - 1];
            root = set_member(arena, &root, "catalogId", Value::Str(self.id()));
            root = set_member(arena, &root, "protocolVersion", Value::Str(protocol.name()));
        }
        Ok(self.with_document(Document::from(&root)))
    }
}

fn list_definitions<'a>(root: &Value<'a>, section: Section) -> Vec<Member<'a>> {
    let Some(definitions) = root.get(section.key) else { return Vec::new() };
    let members = definitions.members().iter().copied();
    let entries = definitions.items().iter();
    members
        .filter(|member| !matches!(member.key, "$ref" | "allOf"))
        .chain(
            entries.filter_map(|entry| Some(Member { key: entry.str_at("name")?, value: *entry })),
        )
        .collect()
}

/// Returns true if `section` of `root`, or its union, references a whole set of definitions.
fn includes_other_catalog(root: &Value<'_>, section: Section) -> bool {
    let has_reference = |map: &Value<'_>| map.get("$ref").or(map.get("allOf")).is_some();
    let union = root.get("$defs").and_then(|helpers| helpers.get(section.union_name));
    root.get(section.key).is_some_and(has_reference)
        || union.is_some_and(|union| references_union(union, section))
}

fn references_union(schema: &Value<'_>, section: Section) -> bool {
    schema.str_at("$ref").is_some_and(|reference| reference.ends_with(section.union_name))
        || schema.children().any(|child| references_union(child, section))
}

/// Returns `union` without its references to definitions other than `names`.
fn prune_union<'a>(
    arena: &'a Bump,
    union: &Value<'a>,
    section: Section,
    names: &[&str],
) -> Value<'a> {
    let prefix = format!("#/{}/", section.key);
    let is_retained = |branch: &Value<'_>| {
        let target = branch.str_at("$ref").and_then(|reference| reference.split_once(&prefix));
        target.is_none_or(|(_, name)| names.contains(&name))
    };
    let mut pruned = *union;
    for keyword in ["oneOf", "anyOf"] {
        let Some(branches) = union.get(keyword) else { continue };
        let retained = filter_items(arena, branches.items(), is_retained);
        // JSON Schema does not allow an empty union.
        if retained.items().is_empty() {
            return Value::from_pairs(arena, [("not", Value::Object(&[]))]);
        }
        pruned = set_member(arena, &pruned, keyword, retained);
    }
    pruned
}

fn filter_items<'a>(
    arena: &'a Bump,
    items: &[Value<'a>],
    is_retained: impl Fn(&Value<'a>) -> bool,
) -> Value<'a> {
    let retained: Vec<_> = items.iter().copied().filter(is_retained).collect();
    Value::List(arena.alloc_slice_copy(&retained))
}

/// Returns a copy of `object` in which `key` has `value`.
fn set_member<'a>(
    arena: &'a Bump,
    object: &Value<'a>,
    key: &'a str,
    value: Value<'a>,
) -> Value<'a> {
    let members = [object.members(), &[Member { key, value }]].concat();
    Value::from_members(arena, arena.alloc_slice_copy(&members))
}
