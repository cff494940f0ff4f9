//! The rules that protocol version 1.0 sets for a catalog document, beyond being a JSON Schema.
//!
//! The official SDKs refuse a catalog that breaks one, so responses that were checked against it
//! could not be rendered. The document is examined as written, and no reference is followed.

use super::builtin::COMMON_TYPES_FILE_NAME;
use super::explanation_schema::DATA_KEYWORDS;
use super::validate::is_identifier;
use crate::json::{Value, pointer};

const ROOT_KEYS: [&str; 11] = [
    "$schema",
    "$id",
    "$defs",
    "protocolVersion",
    "title",
    "description",
    "catalogId",
    "metadata",
    "instructions",
    "components",
    "functions",
];

/// The component keys that version 1.0 also accepts without their `@`.
pub(super) const PREFIXED_KEYS: [&str; 4] =
    ["@checks", "@catalogId", "@metadata", "@accessibility"];

/// The first rule that a catalog breaks, and where.
#[derive(Debug, thiserror::Error)]
#[error("the catalog is not valid in protocol version 1.0: {pointer}: {rule}")]
pub(super) struct RuleViolation {
    /// A JSON Pointer into the catalog.
    pointer: String,
    rule: Rule,
}

#[derive(Debug, thiserror::Error)]
enum Rule {
    #[error("this key is not allowed; the keys are: {}", .0.join(", "))]
    UnknownKey(&'static [&'static str]),
    #[error("the value must be {0}")]
    WrongType(&'static str),
    #[error("the name is not an identifier; use letters, digits and `_`, and no leading digit")]
    InvalidIdentifier,
    #[error("the component name \"Surface\" is reserved")]
    ReservedName,
    #[error("a component cannot be a union; put the union in a property")]
    UnionComponent,
    #[error("a component cannot be defined in \"$defs\"; move it to \"components\"")]
    ComponentInDefinitions,
    #[error("\"requiresUserActivation\" needs \"allowedCallers\" to be \"rendererOnly\"")]
    ActivationWithAgentCaller,
    #[error(
        "the external reference {0:?} is not allowed; a catalog may refer only to itself and to \
        common_types.json, so copy the schema into it"
    )]
    ExternalReference(String),
}

type RuleResult = Result<(), RuleViolation>;

impl From<Rule> for RuleViolation {
    fn from(rule: Rule) -> Self {
        RuleViolation { pointer: String::new(), rule }
    }
}

/// Returns `result`, with its violation located under `key`.
fn locate_under(key: &str, result: RuleResult) -> RuleResult {
    result.map_err(|violation| {
        let mut pointer = String::new();
        pointer::push_segment(&mut pointer, key);
        RuleViolation { pointer: pointer + &violation.pointer, ..violation }
    })
}

fn require(condition: bool, rule: Rule) -> RuleResult {
    if condition { Ok(()) } else { Err(rule.into()) }
}

/// Calls `validate` with the member `key` of `object`, if it has one.
fn validate_member(
    object: &Value<'_>,
    key: &str,
    validate: impl FnOnce(&Value<'_>) -> RuleResult,
) -> RuleResult {
    object.get(key).map_or(Ok(()), |value| locate_under(key, validate(value)))
}

/// Calls `validate` with each key and value of `map`, which must be an object.
fn validate_entries(
    map: &Value<'_>,
    validate: impl Fn(&str, &Value<'_>) -> RuleResult,
) -> RuleResult {
    require(map.is_object(), Rule::WrongType("an object"))?;
    let mut members = map.members().iter();
    members.try_for_each(|member| locate_under(member.key, validate(member.key, &member.value)))
}

fn validate_keys(object: &Value<'_>, known_keys: &'static [&'static str]) -> RuleResult {
    validate_entries(object, |key, _| {
        require(known_keys.contains(&key), Rule::UnknownKey(known_keys))
    })
}

fn validate_name(name: &str) -> RuleResult {
    require(is_identifier(name), Rule::InvalidIdentifier)
}

/// Validates the keys, names and definitions of the catalog `root`.
pub(super) fn validate_structure(root: &Value<'_>) -> RuleResult {
    validate_keys(root, &ROOT_KEYS)?;
    validate_member(root, "metadata", validate_metadata)?;
    validate_member(root, "components", |map| validate_entries(map, validate_component))?;
    validate_member(root, "functions", |map| validate_entries(map, validate_function))?;
    validate_member(root, "$defs", |map| {
        validate_entries(map, |name, schema| {
            let is_allowed = name == "anyComponent" || !declares_component_type(schema);
            require(is_allowed, Rule::ComponentInDefinitions)
        })
    })
}

/// Validates that every `$ref` in `value` names its own catalog or the common types.
pub(super) fn validate_references(value: &Value<'_>) -> RuleResult {
    if let Some(reference) = value.str_at("$ref") {
        let uri = reference.split_once('#').map_or(reference, |(uri, _)| uri);
        let is_local = matches!(uri, "" | "catalog.json");
        if !is_local && uri.rsplit('/').next() != Some(COMMON_TYPES_FILE_NAME) {
            return Err(Rule::ExternalReference(reference.into()).into());
        }
    }
    for (index, item) in value.items().iter().enumerate() {
        locate_under(&index.to_string(), validate_references(item))?;
    }
    for member in value.members() {
        let result = match member.key {
            "properties" if member.value.is_object() => {
                validate_entries(&member.value, |_, schema| validate_references(schema))
            }
            keyword if keyword == "extensions" || DATA_KEYWORDS.contains(&keyword) => Ok(()),
            _ => validate_references(&member.value),
        };
        locate_under(member.key, result)?;
    }
    Ok(())
}

fn validate_metadata(metadata: &Value<'_>) -> RuleResult {
    validate_keys(metadata, &["extensions"])?;
    validate_member(metadata, "extensions", |map| {
        validate_entries(map, |key, _| validate_name(key))
    })
}

fn validate_component(name: &str, schema: &Value<'_>) -> RuleResult {
    validate_name(name)?;
    require(name != "Surface", Rule::ReservedName)?;
    require(schema.get("oneOf").or(schema.get("anyOf")).is_none(), Rule::UnionComponent)?;
    validate_member(schema, "metadata", validate_metadata)?;
    for key in ["allowedParents", "allowedChildren"] {
        validate_member(schema, key, |names| {
            let is_list = matches!(names, Value::List(_));
            let has_only_strings = names.items().iter().all(|name| name.as_str().is_some());
            require(is_list && has_only_strings, Rule::WrongType("a list of component names"))
        })?;
    }
    validate_property_names(schema, &PREFIXED_KEYS)
}

fn validate_function(name: &str, schema: &Value<'_>) -> RuleResult {
    validate_name(name)?;
    let needs_activation = matches!(schema.get("requiresUserActivation"), Some(Value::Bool(true)));
    let allows_agent = schema.str_at("allowedCallers").is_some_and(|it| it != "rendererOnly");
    require(!(needs_activation && allows_agent), Rule::ActivationWithAgentCaller)?;
    validate_member(schema, "properties", |properties| {
        validate_member(properties, "args", |arguments| validate_property_names(arguments, &[]))
    })
}

/// Validates that each property of `schema` and of its `allOf` parts is an identifier or one of
/// `protocol_keys`.
fn validate_property_names(schema: &Value<'_>, protocol_keys: &[&str]) -> RuleResult {
    validate_member(schema, "properties", |properties| {
        validate_entries(properties, |name, _| {
            if protocol_keys.contains(&name) { Ok(()) } else { validate_name(name) }
        })
    })?;
    validate_member(schema, "allOf", |parts| {
        parts.items().iter().enumerate().try_for_each(|(index, part)| {
            locate_under(&index.to_string(), validate_property_names(part, protocol_keys))
        })
    })
}

/// Returns whether `schema`, or one of its `allOf` parts, fixes the property `component`.
fn declares_component_type(schema: &Value<'_>) -> bool {
    let parts = schema.get("allOf").map_or(&[][..], Value::items);
    let get_type =
        |part: &Value<'_>| part.get("properties")?.get("component")?.get("const").map(drop);
    std::iter::once(schema).chain(parts).any(|part| get_type(part).is_some())
}

#[cfg(test)]
mod tests {
    use crate::Catalog;

    fn load_catalog(version: &str, members: &str) -> Result<Catalog, String> {
        let text = format!(r#"{{"catalogId": "c", "protocolVersion": "{version}", {members}}}"#);
        Catalog::from_json(&text).map_err(|error| error.to_string())
    }

    #[test]
    fn violation_is_located_and_applies_only_to_version_1_0() {
        for (members, expected) in [
            (r#""components": {}, "theme": {}"#, "/theme: this key"),
            (r#""components": {}, "metadata": {"extensions": {"a/b": 1}}"#, "/extensions/a~1b:"),
            (r#""components": {"My-Card": {}}"#, "/components/My-Card: the name"),
            (r#""components": {"Surface": {}}"#, "reserved"),
            (r#""components": {"A": {"anyOf": [{}]}}"#, "cannot be a union"),
            (r#""components": {"A": {"allowedParents": [1]}}"#, "/A/allowedParents: the value"),
            (
                r#""components": {"A": {"allOf": [{"properties": {"@checks": {}, "@x": {}}}]}}"#,
                "/components/A/allOf/0/properties/@x:",
            ),
            (
                r#""components": {"A": {"properties": {"default": {"$ref": "b.json#/c"}}}}"#,
                r#"/properties/default: the external reference "b.json#/c""#,
            ),
            (
                r#""components": {}, "$defs": {"A": {"properties": {"component": {"const": "A"}}}}"#,
                "/$defs/A: a component",
            ),
            (
                r#""functions": {"f": {"properties": {"args": {"properties": {"1a": {}}}}}}"#,
                "/functions/f/properties/args/properties/1a:",
            ),
            (
                r#""functions": {"f": {"requiresUserActivation": true, "allowedCallers": "agentOnly"}}"#,
                "/functions/f: \"requiresUserActivation\"",
            ),
        ] {
            let message = load_catalog("1.0", members).unwrap_err();
            assert!(message.contains(expected), "{message}");
            assert!(load_catalog("v0.9", members).is_ok(), "{members}");
            assert!(load_catalog("v1.0", members).is_ok(), "{members}");
        }
    }

    #[test]
    fn reference_in_data_is_not_a_reference() {
        let members = r#""components": {"A": {"examples": [{"$ref": "b.json"}]}}"#;
        assert!(load_catalog("1.0", members).is_ok());
    }
}
