//! Finds the keywords of a catalog document that do not do what their author meant.

use super::refs::parse_type_name;
use crate::diagnostic::{CatalogWarning, CatalogWarningKind, find_nearest_name};
use crate::json::{Value, pointer};

/// Keywords whose value is a schema or a list of schemas.
const SCHEMA_KEYWORDS: [&str; 16] = [
    "allOf",
    "anyOf",
    "oneOf",
    "items",
    "additionalProperties",
    "unevaluatedProperties",
    "unevaluatedItems",
    "propertyNames",
    "prefixItems",
    "contains",
    "not",
    "if",
    "then",
    "else",
    "parameters",
    "contentSchema",
];

/// Keywords whose value maps names to schemas.
const MAP_KEYWORDS: [&str; 5] =
    ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

/// The other keywords that constrain a value, and so are worth a warning when misspelled.
const CONSTRAINT_KEYWORDS: [&str; 21] = [
    "$ref",
    "type",
    "enum",
    "const",
    "required",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "uniqueItems",
    "dependentRequired",
    "allowedParents",
    "allowedChildren",
    "allowedCallers",
];

/// Keywords of earlier drafts, with what replaces them.
const RETIRED_KEYWORDS: [(&str, &str); 2] =
    [("dependencies", "dependentRequired"), ("additionalItems", "items")];

/// Keywords that `jsonschema` validates, so that the children under them are not collected.
const DELEGATED_KEYWORDS: [&str; 6] =
    ["then", "else", "prefixItems", "patternProperties", "dependentSchemas", "contains"];

/// Returns the warnings on the keywords in `root`, a catalog document.
pub(super) fn check_keywords(root: &Value<'_>) -> Vec<CatalogWarning> {
    let mut checker = KeywordChecker { path: String::new(), warnings: Vec::new() };
    for section in ["components", "functions", "$defs"] {
        if let Some(map) = root.get(section) {
            checker.path = format!("/{section}");
            checker.check_map(map, None);
        }
    }
    checker.warnings
}

/// Each `delegated_keyword` is the outermost of [`DELEGATED_KEYWORDS`] above the value, if any.
struct KeywordChecker {
    /// The JSON Pointer of the current value.
    path: String,
    warnings: Vec<CatalogWarning>,
}

impl KeywordChecker {
    fn visit_child(&mut self, key: &str, visit: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        pointer::push_segment(&mut self.path, key);
        visit(self);
        self.path.truncate(length);
    }

    fn add_warning(&mut self, kind: CatalogWarningKind<'_>) {
        self.warnings.push(kind.to_warning(Some(self.path.clone())));
    }

    fn check_map(&mut self, map: &Value<'_>, delegated_keyword: Option<&str>) {
        for member in map.members() {
            self.visit_child(member.key, |this| {
                this.check_schema(&member.value, delegated_keyword)
            });
        }
        self.check_list(map, delegated_keyword);
    }

    fn check_list(&mut self, list: &Value<'_>, delegated_keyword: Option<&str>) {
        for (index, item) in list.items().iter().enumerate() {
            self.visit_child(&index.to_string(), |this| this.check_schema(item, delegated_keyword));
        }
    }

    /// Checks `schema`, which may also be a list of schemas.
    fn check_schema(&mut self, schema: &Value<'_>, delegated_keyword: Option<&str>) {
        self.check_list(schema, delegated_keyword);
        if let Some(keyword) = delegated_keyword
            && let Some("ComponentId" | "Child" | "ChildList") =
                schema.str_at("$ref").and_then(parse_type_name)
        {
            self.add_warning(CatalogWarningKind::HiddenChild { keyword });
        }
        for member in schema.members() {
            let key = member.key;
            let inner_keyword =
                delegated_keyword.or(DELEGATED_KEYWORDS.contains(&key).then_some(key));
            if MAP_KEYWORDS.contains(&key) {
                self.visit_child(key, |this| this.check_map(&member.value, inner_keyword));
            } else if SCHEMA_KEYWORDS.contains(&key) {
                self.visit_child(key, |this| this.check_schema(&member.value, inner_keyword));
            } else if !CONSTRAINT_KEYWORDS.contains(&key) {
                self.check_unknown_keyword(key, &member.value);
            }
        }
    }

    /// Warns of `keyword` if it was meant as a constraint. Any other is an annotation.
    fn check_unknown_keyword(&mut self, keyword: &str, value: &Value<'_>) {
        let known_keywords =
            CONSTRAINT_KEYWORDS.into_iter().chain(SCHEMA_KEYWORDS).chain(MAP_KEYWORDS);
        let retired = RETIRED_KEYWORDS.iter().find(|(retired, _)| *retired == keyword);
        let replacement = match retired {
            Some((_, replacement)) => Some(*replacement),
            None => find_nearest_name(keyword, known_keywords.filter(|known| known.len() > 3)),
        };
        if replacement.is_some() || (keyword == "nullable" && *value == Value::Bool(true)) {
            self.add_warning(CatalogWarningKind::IgnoredKeyword { keyword, replacement });
        }
    }
}
