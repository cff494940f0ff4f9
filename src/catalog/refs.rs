//! Resolves `$ref` among the loaded catalogs and the common types. No document is ever fetched.

use super::builtin::{COMMON_TYPES_FILE_NAME, get_basic_catalog, get_common_types};
use super::document::Catalog;
use super::error::SchemaError;
use crate::json::{Value, pointer};
use crate::protocol::Protocol;

/// The file names under which the basic catalogs have been published.
const BASIC_CATALOG_FILE_NAMES: [&str; 4] = [
    "basic/catalog.json",
    "basic_catalog.json",
    "standard_catalog.json",
    "standard_catalog_definition.json",
];

/// Identifies one schema object in the loaded documents, however it was referenced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SchemaId(usize);

/// A value in a schema document.
#[derive(Clone, Copy)]
pub(super) struct Schema<'d> {
    pub value: &'d Value<'d>,
    /// The root of the document, which local references start from.
    root: &'d Value<'d>,
    /// The component or function that contains `value`. A generator that converts each one on its
    /// own, as `zod-to-json-schema` does, writes local references that start from there.
    entry: Option<&'d Value<'d>>,
    /// Whether the document is the protocol's common types.
    pub is_common_type: bool,
}

impl<'d> Schema<'d> {
    pub fn from_root(root: &'d Value<'d>) -> Self {
        Schema { value: root, root, entry: None, is_common_type: false }
    }

    /// Returns `value`, which is in the same document, as a schema.
    pub fn with_value(self, value: &'d Value<'d>) -> Schema<'d> {
        Schema { value, ..self }
    }

    /// Returns this schema as the definition of a component or a function.
    pub fn into_entry(self) -> Schema<'d> {
        Schema { entry: self.entry.or(Some(self.value)), ..self }
    }

    pub fn id(self) -> SchemaId {
        SchemaId(std::ptr::from_ref(self.value).addr())
    }

    pub fn get(self, keyword: &str) -> Option<Schema<'d>> {
        self.value.get(keyword).map(|value| self.with_value(value))
    }

    pub fn has_keyword(self, keyword: &str) -> bool {
        self.value.get(keyword).is_some()
    }

    /// Returns the items of the list under `keyword`, if there is one.
    pub fn iter_items(self, keyword: &str) -> impl Iterator<Item = Schema<'d>> + use<'d> {
        let items = self.value.get(keyword).map_or(&[][..], Value::items);
        items.iter().map(move |value| self.with_value(value))
    }

    /// Returns the members of the object under `keyword`, if there is one.
    pub fn iter_members(
        self,
        keyword: &str,
    ) -> impl Iterator<Item = (&'d str, Schema<'d>)> + use<'d> {
        let members = self.value.get(keyword).map_or(&[][..], Value::members);
        members.iter().map(move |member| (member.key, self.with_value(&member.value)))
    }

    /// Returns the entry `name` of `$defs`.
    pub fn find_definition(self, name: &str) -> Option<Schema<'d>> {
        self.get("$defs")?.get(name)
    }
}

#[derive(Clone, Copy)]
pub(super) struct RefResolver<'d> {
    pub protocol: Protocol,
    /// The catalogs that a reference may name.
    pub peers: &'d [Catalog],
}

impl<'d> RefResolver<'d> {
    fn get_common_root(self) -> Schema<'d> {
        Schema { is_common_type: true, ..Schema::from_root(get_common_types(self.protocol)) }
    }

    pub fn find_common_type(self, name: &str) -> Option<Schema<'d>> {
        self.get_common_root().find_definition(name)
    }

    /// Returns the target of `reference`, the `$ref` of `source`.
    ///
    /// # Errors
    /// Fails if its document is not loaded, or does not contain its fragment.
    pub fn resolve_reference(
        self,
        source: Schema<'d>,
        reference: &str,
    ) -> Result<Schema<'d>, SchemaError> {
        let (uri, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let root = self
            .resolve_document(source, uri)
            .ok_or_else(|| SchemaError::DocumentNotLoaded { reference: reference.into() })?;
        let fragment = &*percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
        if let Some(value) = find_fragment(root.value, fragment) {
            return Ok(Schema { value, entry: find_entry(root.value, fragment), ..root });
        }
        if uri.is_empty()
            && let Some(value) = source.entry.and_then(|entry| find_in_entry(entry, fragment))
        {
            return Ok(source.with_value(value));
        }
        // Catalogs also reference the common types as if they were their own definitions.
        let common_type = parse_type_name(reference).and_then(|name| self.find_common_type(name));
        common_type.ok_or_else(|| SchemaError::UnresolvedReference { reference: reference.into() })
    }

    /// Returns the root of the document that `uri` names in a reference of `source`.
    fn resolve_document(self, source: Schema<'d>, uri: &str) -> Option<Schema<'d>> {
        let own_root = Schema { value: source.root, entry: None, ..source };
        if uri.is_empty() {
            Some(own_root)
        } else if let Some(peer) = self.peers.iter().find(|peer| peer.matches_uri(uri)) {
            Some(Schema::from_root(peer.get_root(self.protocol)))
        } else if uri.ends_with(COMMON_TYPES_FILE_NAME) {
            Some(self.get_common_root())
        } else if uri == "catalog.json" {
            Some(own_root)
        } else if BASIC_CATALOG_FILE_NAMES.iter().any(|name| uri.ends_with(name)) {
            Some(Schema::from_root(get_basic_catalog(self.protocol)))
        } else {
            None
        }
    }
}

/// Returns the name of the definition that `reference` points to, as it was before bundling. The
/// official bundlers rename `ComponentId` to `common_types_ComponentId`, with `_1` if that is
/// taken, or to `common_types_$defs_ComponentId`.
pub(super) fn parse_type_name(reference: &str) -> Option<&str> {
    let (_, fragment) = reference.split_once('#')?;
    let name = fragment.strip_prefix("/$defs/").or(fragment.strip_prefix("/definitions/"))?;
    let Some(name) = name.strip_prefix("common_types_") else { return Some(name) };
    let name = name.trim_prefix("$defs_");
    match name.split_once('_') {
        Some((name, counter)) if counter.parse::<u32>().is_ok() => Some(name),
        _ => Some(name),
    }
}

/// Returns the value in `root` that `fragment`, a JSON Pointer or an anchor, names.
fn find_fragment<'d>(root: &'d Value<'d>, fragment: &str) -> Option<&'d Value<'d>> {
    if !fragment.is_empty() && !fragment.starts_with('/') {
        return find_anchor(root, fragment);
    }
    pointer::split_segments(fragment)
        .try_fold(root, |value, segment| pointer::get_child(value, &segment))
}

/// Returns the component or function of `root` that the JSON Pointer `fragment` passes through.
fn find_entry<'d>(root: &'d Value<'d>, fragment: &str) -> Option<&'d Value<'d>> {
    let mut segments = pointer::split_segments(fragment);
    let section = segments.next().filter(|key| matches!(&**key, "components" | "functions"))?;
    pointer::get_child(root.get(&section)?, &segments.next()?)
}

/// Returns the value that `fragment` names in `entry`, or in the generated schema that `entry`
/// wraps: a part of its `allOf`, or the arguments of a function.
fn find_in_entry<'d>(entry: &'d Value<'d>, fragment: &str) -> Option<&'d Value<'d>> {
    let parts = entry.get("allOf").map_or(&[][..], Value::items);
    let arguments = entry.get("parameters").or_else(|| entry.get("properties")?.get("args"));
    [entry].into_iter().chain(parts).chain(arguments).find_map(|root| find_fragment(root, fragment))
}

/// Returns the schema in `value` whose `$anchor` is `name`.
fn find_anchor<'d>(value: &'d Value<'d>, name: &str) -> Option<&'d Value<'d>> {
    if value.str_at("$anchor") == Some(name) {
        return Some(value);
    }
    value.children().find_map(|child| find_anchor(child, name))
}
