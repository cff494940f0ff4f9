//! Validates a component: first its id, type and catalog, in the syntax of each protocol version,
//! and then its properties.

use super::identifier::is_identifier;
use super::{COMPONENT_DEPTH, DefaultCatalog, Validator};
use crate::catalog::definitions::ComponentDefinition;
use crate::catalog::protocol_shapes::get_protocol_shapes;
use crate::diagnostic::{Anchor, DiagnosticKind};
use crate::json::{Member, TypeSet, Value};
use crate::protocol::Protocol;

/// The depth of the properties of a v0.8 component, which are nested under its type.
const V0_8_PROPERTIES_DEPTH: u32 = COMPONENT_DEPTH + 2;

/// What validation found out about a component, which may be invalid.
pub(crate) struct ValidatedComponent<'a> {
    /// The value of `id`, which may not be a string.
    pub id: Option<&'a Value<'a>>,
    /// `None` if the type or the catalog of the component is unknown.
    pub definition: Option<&'a ComponentDefinition>,
}

/// The members of a component that are needed to find its definition.
struct ComponentHeader<'a> {
    id: Option<&'a Value<'a>>,
    component_type: Option<&'a Value<'a>>,
    catalog_id: Option<&'a Value<'a>>,
    /// All members, except `id` and `component` if they are the first two.
    remaining_members: &'a [Member<'a>],
}

impl<'a> ComponentHeader<'a> {
    #[inline(always)]
    fn from_members(members: &'a [Member<'a>], protocol: Protocol) -> Self {
        let mut header = ComponentHeader {
            id: None,
            component_type: None,
            catalog_id: None,
            remaining_members: members,
        };
        // Nearly every component starts with these two, which then need no lookup in its table.
        if let [first, second, remaining_members @ ..] = members
            && first.key == "id"
            && second.key == "component"
        {
            header.id = Some(&first.value);
            header.component_type = Some(&second.value);
            header.remaining_members = remaining_members;
            if !protocol.is_v1() {
                return header;
            }
        }
        for member in header.remaining_members {
            match member.key {
                "id" => header.id = Some(&member.value),
                "component" => header.component_type = Some(&member.value),
                "catalogId" if protocol.is_v1() && header.catalog_id.is_none() => {
                    header.catalog_id = Some(&member.value);
                }
                "@catalogId" if protocol == Protocol::V1_0 => {
                    header.catalog_id = Some(&member.value)
                }
                _ => {}
            }
        }
        header
    }
}

impl<'a> Validator<'_, 'a> {
    /// Validates the component `value`, and collects its child references.
    #[inline(always)]
    pub fn validate_component(&mut self, value: &'a Value<'a>) -> ValidatedComponent<'a> {
        if !self.expect_type(value, TypeSet::OBJECT) {
            return ValidatedComponent { id: None, definition: None };
        }
        let header = ComponentHeader::from_members(value.members(), self.protocol);
        match header.id {
            Some(id) => self.validate_component_id(id),
            None => self.diagnostics.add_at_value(value, DiagnosticKind::MissingProperty("id")),
        }
        ValidatedComponent { id: header.id, definition: self.validate_properties(value, &header) }
    }

    #[inline(always)]
    fn validate_component_id(&mut self, id: &'a Value<'a>) {
        let Some(name) = self.expect_string(id) else { return };
        if name.is_empty() || (self.protocol.is_v1() && !is_identifier(name)) {
            self.diagnostics.add_at_value(id, DiagnosticKind::InvalidIdentifier);
        }
    }

    /// Validates `component` against its definition. Returns that definition, if it is known.
    #[inline(always)]
    fn validate_properties(
        &mut self,
        component: &'a Value<'a>,
        header: &ComponentHeader<'a>,
    ) -> Option<&'a ComponentDefinition> {
        let Some(component_type) = header.component_type else {
            self.diagnostics.add_at_value(component, DiagnosticKind::MissingProperty("component"));
            return None;
        };
        let is_v0_8 = self.protocol == Protocol::V0_8;
        let (name, properties, depth) = if is_v0_8 {
            // Flat properties, as later versions write them, are one error and not one for each.
            if component_type.as_str().is_none() {
                self.validate_v0_8_wrapper(header.remaining_members);
            }
            let member = self.expect_single_member(component_type)?;
            (member.key, &member.value, V0_8_PROPERTIES_DEPTH)
        } else {
            (self.expect_string(component_type)?, component, COMPONENT_DEPTH)
        };
        let catalog_id = match header.catalog_id {
            Some(_) if self.has_own_catalog_id(component, name) => None,
            catalog_id => catalog_id,
        };
        let catalog = self.resolve_catalog(catalog_id, component)?;
        let Some(definition) = catalog.components.get(name) else {
            let kind = DiagnosticKind::UnknownComponent {
                name,
                declared_names: &catalog.components.names,
            };
            if is_v0_8 {
                self.diagnostics.add_at_key(properties, kind);
            } else {
                self.diagnostics.add_at_value(component_type, kind);
            }
            return None;
        };
        let error_count = self.diagnostics.error_count();
        let child_count = self.child_references.len();
        if is_v0_8 {
            self.validate_object(&definition.table, properties, depth);
        } else {
            self.validate_members(&definition.table, properties, header.remaining_members, depth);
            if let Some(id) = catalog_id
                && self.diagnostics.error_count() > error_count
            {
                self.remove_errors_at(id, error_count);
            }
        }
        self.validate_until_error(
            &definition.constraints,
            properties,
            depth,
            error_count,
            child_count,
        );
        Some(definition)
    }

    /// Removes the errors about the value `catalog_id` after the first `error_count`. It has
    /// selected a catalog, so it is not the component's own `catalogId` in that catalog.
    #[cold]
    fn remove_errors_at(&mut self, catalog_id: &'a Value<'a>, error_count: usize) {
        if self.diagnostics.is_full() {
            return;
        }
        for error in self.diagnostics.split_off_errors(self.arena, error_count) {
            if !matches!(error.anchor, Anchor::Value(value) if std::ptr::eq(value, catalog_id)) {
                self.diagnostics.add(error.kind, error.anchor);
            }
        }
    }

    /// Returns whether the bare `catalogId` of `component` is a property that the default catalog
    /// declares for the type `name`, and so selects no catalog.
    fn has_own_catalog_id(&self, component: &Value<'_>, name: &str) -> bool {
        let DefaultCatalog::Known(catalog) = self.default_catalog else { return false };
        let property = catalog.components.get(name).and_then(|it| it.table.get("catalogId"));
        self.protocol == Protocol::V1_0
            && property.is_some_and(|property| !property.is_unprefixed_alias)
            && component.get("@catalogId").is_none()
    }

    /// Validates the `members` of the object that wraps a v0.8 component.
    #[inline(always)]
    fn validate_v0_8_wrapper(&mut self, members: &'a [Member<'a>]) {
        for member in members {
            match member.key {
                "id" | "component" => {}
                "weight" => {
                    self.expect_type(&member.value, TypeSet::NUMBER);
                }
                _ => {
                    let known_keys = &get_protocol_shapes(self.protocol).wrapper_keys;
                    let kind = DiagnosticKind::UnknownProperty(known_keys);
                    self.diagnostics.add_at_key(&member.value, kind);
                }
            }
        }
    }

    /// Returns the only member of the v0.8 `component_type`, or adds an error and returns `None`.
    #[inline(always)]
    fn expect_single_member(&mut self, component_type: &'a Value<'a>) -> Option<&'a Member<'a>> {
        let kind = match component_type {
            Value::Object([member]) => return Some(member),
            Value::Object(_) => DiagnosticKind::InvalidTypeWrapper,
            _ => DiagnosticKind::WrongType(TypeSet::OBJECT),
        };
        self.diagnostics.add_at_value(component_type, kind);
        None
    }
}
