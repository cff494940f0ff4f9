//! Checks a catalog itself: that it compiles, and what in it will make verdicts wrong.

use super::definitions::{COMPONENTS, CompiledCatalog, ComponentDefinition, FUNCTIONS};
use super::document::Catalog;
use super::error::CatalogError;
use super::keyword_check::check_keywords;
use super::set::Catalogs;
use super::shape::Shape;
use crate::diagnostic::{CatalogWarning, CatalogWarningKind};
use crate::json::{TypeSet, Value};
use crate::protocol::Protocol;

/// Phrases, in lowercase, with which a description says that a string names a component.
const REFERENCE_PHRASES: [&str; 8] = [
    "component id",
    "componentid",
    "child id",
    "child component",
    "id of the component",
    "id of a component",
    "ids of the components",
    "ids of components",
];

/// What [`Catalog::check`] found in a valid catalog.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CatalogReport {
    /// The number of components that responses may use.
    pub component_count: usize,
    /// The number of functions that responses may call.
    pub function_count: usize,
    /// What will make verdicts wrong.
    pub warnings: Vec<CatalogWarning>,
}

impl Catalog {
    /// Compiles this catalog, whose references may name `peers`, and reports what in it will make
    /// responses get a wrong verdict.
    ///
    /// ```
    /// let catalog = a2ui_batch::Catalog::from_json(
    ///     r#"{"catalogId": "shop", "protocolVersion": "1.0",
    ///         "components": {"Page": {"properties": {"footerChild": {"type": "string"}}}}}"#,
    /// )?;
    /// assert_eq!(catalog.check(&[])?.warnings[0].code, "untyped_child");
    /// # Ok::<(), a2ui_batch::CatalogError>(())
    /// ```
    ///
    /// # Errors
    /// Fails if the catalog has an invalid schema or an unresolved reference.
    pub fn check(&self, peers: &[Catalog]) -> Result<CatalogReport, CatalogError> {
        let peers = [std::slice::from_ref(self), peers].concat();
        let catalogs = Catalogs::with_peers(&peers[..1], &peers)?;
        // Catalogs that name no version were written for v0.9, whose rules are the most lenient.
        let protocol = match self.protocols() {
            protocols if protocols.contains(&Protocol::V0_9) => Protocol::V0_9,
            _ => catalogs.default_protocol(),
        };
        let compiled = catalogs.iter_compiled(protocol).next().expect("the set has one catalog");
        let root = self.get_root(protocol);
        let mut checker =
            CatalogChecker { root, compiled, peers: &peers, protocol, warnings: Vec::new() };
        if self.protocols() == Protocol::ALL {
            checker.add_warning(None, CatalogWarningKind::NoVersion);
        }
        checker.check_open_components();
        checker.check_unlisted_definitions();
        for name in &compiled.components.names {
            checker.check_component(compiled.components.get(name).expect("a name has its value"));
        }
        let mut warnings = checker.warnings;
        warnings.extend(check_keywords(root));
        Ok(CatalogReport {
            component_count: compiled.components.names.len(),
            function_count: compiled.functions.names.len(),
            warnings,
        })
    }
}

struct CatalogChecker<'a> {
    root: &'a Value<'a>,
    compiled: &'a CompiledCatalog,
    peers: &'a [Catalog],
    protocol: Protocol,
    warnings: Vec<CatalogWarning>,
}

impl<'a> CatalogChecker<'a> {
    fn add_warning(&mut self, subject: Option<String>, kind: CatalogWarningKind<'_>) {
        self.warnings.push(kind.to_warning(subject));
    }

    /// Returns the schema of the component `name` and the parts of its `allOf`.
    fn iter_parts(&self, name: &str) -> impl Iterator<Item = &'a Value<'a>> + use<'a> {
        let schema = self.root.get(COMPONENTS.key).and_then(|components| components.get(name));
        let parts = schema.and_then(|schema| schema.get("allOf")).map_or(&[][..], Value::items);
        schema.into_iter().chain(parts)
    }

    fn find_property_schema(&self, name: &str, property: &str) -> Option<&'a Value<'a>> {
        self.iter_parts(name).find_map(|part| part.get("properties")?.get(property))
    }

    fn check_open_components(&mut self) {
        let components = &self.compiled.components;
        let is_open_by_omission = |name: &&str| {
            components.get(name).is_some_and(|it| it.table.additional_properties.is_some())
                && self.iter_parts(name).all(|part| {
                    part.get("additionalProperties").or(part.get("unevaluatedProperties")).is_none()
                })
        };
        let names = components.names.iter().map(|name| &**name);
        let open_names: Vec<_> = names.filter(is_open_by_omission).collect();
        if !open_names.is_empty() {
            self.add_warning(None, CatalogWarningKind::OpenComponents(&open_names));
        }
    }

    fn check_unlisted_definitions(&mut self) {
        let CompiledCatalog { components, functions, .. } = self.compiled;
        for (section, names) in [(COMPONENTS, &components.names), (FUNCTIONS, &functions.names)] {
            let listed_names: foldhash::HashSet<_> = names.iter().map(|name| &**name).collect();
            for member in self.root.get(section.key).map_or(&[][..], Value::members) {
                if !matches!(member.key, "$ref" | "allOf") && !listed_names.contains(member.key) {
                    let union_name = section.union_name;
                    let kind = CatalogWarningKind::UnlistedDefinition { union_name };
                    self.add_warning(Some(member.key.into()), kind);
                }
            }
        }
    }

    fn check_component(&mut self, definition: &ComponentDefinition) {
        let name = &*definition.name;
        if let Some(schema) = self.find_property_schema(name, "component")
            && let Some(declared_name) = schema.str_at("const")
            && declared_name != name
        {
            self.add_warning(Some(name.into()), CatalogWarningKind::NameMismatch { declared_name });
        }
        for (key, property) in definition.table.iter() {
            let subject = || Some(format!("{name}.{key}"));
            if property.is_required && matches!(*property.shape, Shape::Never) {
                self.add_warning(subject(), CatalogWarningKind::UnsatisfiableProperty);
            }
            let schema = self.find_property_schema(name, key);
            let description = schema.and_then(|schema| schema.str_at("description"));
            if is_plain_text(&property.shape) && seems_to_name_children(key, description) {
                self.add_warning(subject(), CatalogWarningKind::UntypedChild);
            }
        }
        let rules = [
            ("allowedParents", &definition.allowed_parents),
            ("allowedChildren", &definition.allowed_children),
        ];
        for (keyword, names) in rules {
            for other in names.iter().flatten() {
                if !self.is_known_component(other) {
                    let kind = CatalogWarningKind::UnknownPlacement { keyword, name: other };
                    self.add_warning(Some(name.into()), kind);
                }
            }
        }
    }

    /// Returns whether a placement rule can mean something by `name`. `Surface` is the root's parent.
    fn is_known_component(&self, name: &str) -> bool {
        let basic = Catalog::basic(self.protocol);
        let defines_name = |catalog: &Catalog| {
            let components = catalog.get_root(self.protocol).get(COMPONENTS.key);
            components.is_some_and(|components| components.get(name).is_some())
        };
        name == "Surface"
            || self.compiled.components.get(name).is_some()
            || self.peers.iter().chain([&basic]).any(defines_name)
    }
}

/// Returns whether `shape` takes a free string, or a list of them, and references no child.
fn is_plain_text(shape: &Shape) -> bool {
    let takes_text = |shape: &Shape| {
        shape.has_leaf(|leaf| {
            matches!(leaf, Shape::Type(_) | Shape::Dynamic(_))
                && leaf.accepted_types().intersects(TypeSet::STRING.union(TypeSet::LIST))
        })
    };
    !shape.accepts_child()
        && !shape.accepts_children()
        && (takes_text(shape) || takes_text(shape.item_shape()))
}

fn seems_to_name_children(key: &str, description: Option<&str>) -> bool {
    let key = key.to_lowercase();
    let stem = key.trim_suffix("ids").trim_suffix("id").trim_suffix('_');
    let description = description.unwrap_or_default().to_lowercase();
    ["child", "children", "slot"].iter().any(|suffix| stem.ends_with(suffix))
        || REFERENCE_PHRASES.iter().any(|phrase| description.contains(phrase))
}
