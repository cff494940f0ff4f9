//! Validates a value against a shape.
//!
//! One pass over a component validates its properties, paths, calls and depth, and collects its
//! child references. Validation continues after an error, so that all errors are reported.
//!
//! Every `depth` parameter is the nesting depth of the value within its message.

mod component;
mod composite;
mod dynamic;
mod identifier;

pub(crate) use component::ValidatedComponent;
pub(crate) use identifier::is_identifier;

use super::definitions::{Caller, CompiledCatalog};
use super::set::Catalogs;
use super::shape::{Cardinality, LiteralType, PropertyTable, Shape};
use crate::diagnostic::{DeclaredNames, DiagnosticKind, DiagnosticList};
use crate::json::{ArenaVec, Member, TypeSet, Value, keys_equal, pointer};
use crate::protocol::{MAX_DEPTH, Protocol};
use bumpalo::Bump;
use composite::Memo;

/// The depth of the body of a message.
pub(crate) const BODY_DEPTH: u32 = 1;
/// The depth of a component in its message.
pub(crate) const COMPONENT_DEPTH: u32 = 3;

/// The catalog of components and calls that have no `catalogId`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DefaultCatalog<'a> {
    Known(&'a CompiledCatalog),
    /// There is none, so each component and call must name a catalog.
    Unset,
    /// It cannot be determined, usually after an error, so what depends on it is not validated.
    Unknown,
}

/// Converts the result of a catalog lookup, where `None` becomes `Unknown`.
impl<'a> From<Option<&'a CompiledCatalog>> for DefaultCatalog<'a> {
    fn from(catalog: Option<&'a CompiledCatalog>) -> Self {
        catalog.map_or(DefaultCatalog::Unknown, DefaultCatalog::Known)
    }
}

pub(crate) struct Validator<'v, 'a> {
    arena: &'a Bump,
    catalogs: &'a Catalogs,
    protocol: Protocol,
    default_catalog: DefaultCatalog<'a>,
    diagnostics: &'v mut DiagnosticList<'a>,
    /// The strings that are the ids of children.
    child_references: &'v mut ArenaVec<'a, &'a Value<'a>>,
    /// The side that makes the calls in the current value.
    caller: Caller,
    has_index_call: bool,
    has_used_subschema: bool,
    memo: Memo<'a>,
}

impl<'v, 'a> Validator<'v, 'a> {
    #[inline]
    pub fn new(
        arena: &'a Bump,
        catalogs: &'a Catalogs,
        protocol: Protocol,
        default_catalog: DefaultCatalog<'a>,
        diagnostics: &'v mut DiagnosticList<'a>,
        child_references: &'v mut ArenaVec<'a, &'a Value<'a>>,
    ) -> Self {
        Validator {
            arena,
            catalogs,
            protocol,
            default_catalog,
            diagnostics,
            child_references,
            caller: Caller::Renderer,
            has_index_call: false,
            has_used_subschema: false,
            memo: Memo::default(),
        }
    }

    /// Returns whether `jsonschema` validated any value. If not, no upper limit on the length of a
    /// string or list was applied.
    pub fn has_used_subschema(&self) -> bool {
        self.has_used_subschema
    }

    /// Returns the catalog of the component or call `owner`: the one that its `catalog_id` names,
    /// or else the default.
    #[inline(always)]
    fn resolve_catalog(
        &mut self,
        catalog_id: Option<&'a Value<'a>>,
        owner: &'a Value<'a>,
    ) -> Option<&'a CompiledCatalog> {
        match (catalog_id, self.default_catalog) {
            (None, DefaultCatalog::Known(catalog)) => Some(catalog),
            (None, DefaultCatalog::Unknown) => None,
            (None, DefaultCatalog::Unset) => {
                self.diagnostics.add_at_value(owner, DiagnosticKind::MissingCatalog);
                None
            }
            (Some(id), _) => self.resolve_catalog_id(id),
        }
    }

    /// Returns the catalog that `id` names, or adds an error and returns `None`.
    pub fn resolve_catalog_id(&mut self, id: &'a Value<'a>) -> Option<&'a CompiledCatalog> {
        let name = self.expect_string(id)?;
        let protocol = self.protocol;
        if let Some(catalog) = self.catalogs.find_catalog(protocol, name) {
            if self.catalogs.is_legacy_id(protocol, name) {
                self.diagnostics.add_at_value(id, DiagnosticKind::LegacyCatalogId);
            }
            return Some(catalog);
        }
        let kind = if let Some(supported) = self.catalogs.find_user_catalog_protocol(name) {
            DiagnosticKind::CatalogVersionMismatch(protocol, supported)
        } else {
            let ids = self.catalogs.iter_compiled(protocol).map(|catalog| &*catalog.id);
            let loaded = ArenaVec::from_iter_in(ids, self.arena).into_bump_slice();
            DiagnosticKind::UnknownCatalog { protocol, loaded_ids: loaded }
        };
        self.diagnostics.add_at_value(id, kind);
        None
    }

    /// Returns whether `value` has one of `types`, and adds an error if not.
    #[inline(always)]
    fn expect_type(&mut self, value: &'a Value<'a>, types: TypeSet) -> bool {
        let is_valid = value.has_type(types);
        if !is_valid {
            self.diagnostics.add_at_value(value, DiagnosticKind::WrongType(types));
        }
        is_valid
    }

    /// Returns the text of `value`, and adds an error if it is not a string.
    #[inline(always)]
    fn expect_string(&mut self, value: &'a Value<'a>) -> Option<&'a str> {
        let text = value.as_str();
        if text.is_none() {
            self.diagnostics.add_at_value(value, DiagnosticKind::WrongType(TypeSet::STRING));
        }
        text
    }

    /// Returns whether the contents of `container` are within the depth limit, and adds an error
    /// if not.
    #[inline(always)]
    fn expect_within_depth(&mut self, container: &'a Value<'a>, depth: u32) -> bool {
        let is_valid = depth < MAX_DEPTH || container.children().next().is_none();
        if !is_valid {
            self.diagnostics.add_at_value(container, DiagnosticKind::MessageTooDeep);
        }
        is_valid
    }

    /// Validates `value` against `shape`.
    #[inline(always)]
    pub fn validate_value(&mut self, shape: &'a Shape, value: &'a Value<'a>, depth: u32) {
        // Most values are unconstrained strings, which this handles without a call.
        match (shape, value) {
            (Shape::Deferred, _)
            | (Shape::Dynamic(LiteralType::String) | Shape::Type(TypeSet::STRING), Value::Str(_)) =>
                {}
            (Shape::Child, Value::Str(_)) => self.child_references.push(value),
            (Shape::Object(table), Value::Object(members)) if depth < MAX_DEPTH => {
                self.validate_members(table, value, members, depth);
            }
            _ => self.validate_value_slow(shape, value, depth),
        }
    }

    /// Handles the cases that [`validate_value`](Self::validate_value) does not.
    fn validate_value_slow(&mut self, shape: &'a Shape, value: &'a Value<'a>, depth: u32) {
        match shape {
            Shape::Deferred => {}
            Shape::Any => self.validate_untyped(value, depth),
            Shape::Data => self.validate_data_depth(value, depth),
            Shape::Never => self.diagnostics.add_at_value(value, DiagnosticKind::ForbiddenValue),
            Shape::Type(types) => {
                self.expect_type(value, *types);
            }
            Shape::Child => {
                self.expect_string(value);
            }
            Shape::Enum(names) => self.validate_enum(names, value),
            Shape::Path => self.validate_path(value),
            Shape::Extensions => self.validate_extensions(value, depth),
            Shape::Dynamic(literal) => self.validate_dynamic(*literal, value, depth),
            Shape::Binding => self.validate_binding(value),
            Shape::Call => self.validate_call(value, depth),
            Shape::List { item, min_items } => self.validate_list(item, *min_items, value, depth),
            Shape::Object(table) => self.validate_object(table, value, depth),
            Shape::All(parts) => self.validate_intersection(shape, parts, value, depth),
            Shape::Union { branches, branch_types, .. } => {
                let mut candidates = std::iter::zip(branches, branch_types)
                    .filter(|(_, types)| value.has_type(**types))
                    .map(|(branch, _)| &**branch);
                match (candidates.next(), candidates.next()) {
                    (Some(only), None) => self.validate_value(only, value, depth),
                    (Some(_), Some(_)) => self.validate_union(shape, value, depth),
                    (None, _) => {
                        self.diagnostics
                            .add_at_value(value, DiagnosticKind::WrongType(shape.accepted_types()));
                    }
                }
            }
            Shape::Recursive(id) => {
                let target = self.catalogs.get_recursive_shape(self.protocol, *id);
                self.validate_value(target, value, depth);
            }
            Shape::Subschema(subschema) => {
                self.has_used_subschema = true;
                subschema.validate_value(self.arena, value, self.diagnostics);
            }
        }
    }

    fn validate_enum(&mut self, names: DeclaredNames<'a>, value: &'a Value<'a>) {
        let Some(text) = self.expect_string(value) else { return };
        if !names.iter().any(|name| keys_equal(name, text)) {
            self.diagnostics.add_at_value(value, DiagnosticKind::InvalidEnumValue(names));
        }
    }

    fn validate_path(&mut self, value: &'a Value<'a>) {
        let Some(path) = self.expect_string(value) else { return };
        if let Err(error) = pointer::validate_path(path) {
            self.diagnostics.add_at_value(value, DiagnosticKind::InvalidPath(error));
        }
    }

    fn validate_extensions(&mut self, value: &'a Value<'a>, depth: u32) {
        self.expect_type(value, TypeSet::OBJECT);
        for member in value.members() {
            if !is_identifier(member.key) {
                self.diagnostics.add_at_key(&member.value, DiagnosticKind::InvalidIdentifier);
            }
        }
        self.validate_data_depth(value, depth);
    }

    #[inline]
    fn validate_list(
        &mut self,
        item_shape: &'a Shape,
        min_items: usize,
        value: &'a Value<'a>,
        depth: u32,
    ) {
        if !self.expect_type(value, TypeSet::LIST) || !self.expect_within_depth(value, depth) {
            return;
        }
        let items = value.items();
        for item in items {
            self.validate_value(item_shape, item, depth + 1);
        }
        if items.len() < min_items {
            self.diagnostics.add_at_value(value, DiagnosticKind::TooFewItems(min_items));
        }
    }

    #[inline]
    fn validate_object(&mut self, table: &'a PropertyTable, value: &'a Value<'a>, depth: u32) {
        if self.expect_type(value, TypeSet::OBJECT) && self.expect_within_depth(value, depth) {
            self.validate_members(table, value, value.members(), depth);
        }
    }

    /// Validates `object`, which is within the depth limit, against `table`. `members` are its
    /// members, except that those with a deferred shape may be omitted.
    fn validate_members(
        &mut self,
        table: &'a PropertyTable,
        object: &'a Value<'a>,
        members: &'a [Member<'a>],
        depth: u32,
    ) {
        let mut required_count = 0;
        for member in members {
            if let Some(property) = table.get(member.key) {
                required_count += usize::from(property.is_required);
                self.validate_value(&property.shape, &member.value, depth + 1);
                if property.is_unprefixed_alias && has_prefixed_key(object, member.key) {
                    self.diagnostics
                        .add_at_key(&member.value, DiagnosticKind::DuplicatePrefixedKey);
                }
            } else if let Some(shape) = &table.additional_properties {
                self.validate_value(shape, &member.value, depth + 1);
            } else {
                let kind = DiagnosticKind::UnknownProperty(&table.names);
                self.diagnostics.add_at_key(&member.value, kind);
                self.validate_data_depth(&member.value, depth + 1);
            }
        }
        if required_count < table.required_count {
            self.report_missing_properties(table, object);
        }
        for group in &table.groups {
            let names = &group.names;
            let present_count = names.iter().filter(|name| object.get(name).is_some()).count();
            if present_count == 0 {
                self.diagnostics.add_at_value(object, DiagnosticKind::MissingOneOf(names));
            } else if present_count > 1 && group.cardinality == Cardinality::ExactlyOne {
                self.diagnostics.add_at_value(object, DiagnosticKind::ConflictingProperties(names));
            }
        }
    }

    #[cold]
    fn report_missing_properties(&mut self, table: &'a PropertyTable, object: &'a Value<'a>) {
        for (name, property) in table.iter() {
            if property.is_required && object.get(name).is_none() {
                self.diagnostics.add_at_value(object, DiagnosticKind::MissingProperty(name));
            }
        }
    }

    fn validate_data_depth(&mut self, value: &'a Value<'a>, depth: u32) {
        if !self.expect_within_depth(value, depth) {
            return;
        }
        // A loop over the chained `children()` would test which slice it is in for every value.
        for item in value.items() {
            if is_container(item) {
                self.validate_data_depth(item, depth + 1);
            }
        }
        for member in value.members() {
            if is_container(&member.value) {
                self.validate_data_depth(&member.value, depth + 1);
            }
        }
    }
}

#[inline(always)]
fn is_container(value: &Value<'_>) -> bool {
    matches!(value, Value::List(_) | Value::Object(_))
}

/// Returns whether `object` has `key` with an `@` prefix.
fn has_prefixed_key(object: &Value<'_>, key: &str) -> bool {
    object.members().iter().any(|member| member.key.strip_prefix('@') == Some(key))
}
