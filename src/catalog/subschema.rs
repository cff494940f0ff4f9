//! The keywords of a schema that are delegated to the `jsonschema` crate.

use super::error::SchemaError;
use super::explanation_schema::{DATA_KEYWORDS, MAP_KEYWORDS, has_bounded_expansion, wrap_unions};
use super::refs::{RefResolver, Schema};
use crate::diagnostic::{
    Code, DiagnosticKind, DiagnosticList, MAX_DIAGNOSTIC_COUNT, describe_value,
};
use crate::json::jsonschema_adapter::ArenaJson;
use crate::json::{Value, pointer};
use bumpalo::Bump;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ValidationError, Validator};
use serde_json::{Map, Value as SerdeValue};
use std::sync::OnceLock;

/// The formats that are asserted. In JSON Schema `format` is only an annotation, but the basic
/// catalogs distinguish dates from times with it, and the official validators assert `uri`.
const ASSERTED_FORMATS: [&str; 4] = ["date", "time", "date-time", "uri"];

#[derive(Debug)]
pub(crate) struct Subschema {
    /// A document without external references.
    schema: SerdeValue,
    validator: OnceLock<Result<Validator<ArenaJson>, SchemaError>>,
    /// Finds the first error where listing all of them could take exponential time. It is built on
    /// the first invalid value, and is `None` if `validator` can list them.
    first_error_validator: OnceLock<Option<Validator<ArenaJson>>>,
}

impl Subschema {
    /// Copies the keywords of `schema` for which `is_included` returns `true`, and every schema
    /// that they reference.
    pub(super) fn new(
        resolver: RefResolver<'_>,
        schema: Schema<'_>,
        is_included: impl Fn(&str) -> bool,
    ) -> Result<Self, SchemaError> {
        let mut bundler = SchemaBundler { resolver, targets: Vec::new() };
        let mut root = bundler.copy_keywords(schema, is_included)?;
        let mut definitions = Map::new();
        // Copying a target may append further targets.
        while let Some(&target) = bundler.targets.get(definitions.len()) {
            definitions.insert(definitions.len().to_string(), bundler.copy_schema(target)?);
        }
        root.insert("$defs".into(), definitions.into());
        Ok(Subschema {
            schema: root.into(),
            validator: OnceLock::new(),
            first_error_validator: OnceLock::new(),
        })
    }

    /// Returns the validator, which is built on first use.
    pub(super) fn get_validator(&self) -> Result<&Validator<ArenaJson>, &SchemaError> {
        self.validator.get_or_init(|| build_validator(&self.schema)).as_ref()
    }

    fn get_first_error_validator(&self) -> Option<&Validator<ArenaJson>> {
        let build = || {
            if has_bounded_expansion(&self.schema) {
                return None;
            }
            let mut schema = self.schema.clone();
            wrap_unions(&mut schema);
            Some(build_validator(&schema).expect("wrapping unions keeps a schema valid"))
        };
        self.first_error_validator.get_or_init(build).as_ref()
    }

    /// Returns the delegated keywords, as a schema.
    pub fn get_schema(&self) -> &SerdeValue {
        &self.schema
    }

    /// Returns whether `value` is valid.
    pub fn is_valid(&self, value: Value<'_>) -> bool {
        self.get_validator().is_ok_and(|validator| validator.is_valid(value))
    }

    /// Adds the errors of `value` to `diagnostics`, with their text in `arena`.
    pub(super) fn validate_value<'a>(
        &self,
        arena: &'a Bump,
        value: &'a Value<'a>,
        diagnostics: &mut DiagnosticList<'a>,
    ) {
        let Ok(validator) = self.get_validator() else { return };
        if validator.is_valid(*value) {
            return;
        }
        let errors: Vec<_> = match self.get_first_error_validator() {
            Some(validator) => validator.validate(*value).err().into_iter().collect(),
            None => validator.iter_errors(*value).take(MAX_DIAGNOSTIC_COUNT + 1).collect(),
        };
        if errors.is_empty() {
            diagnostics.add_at_value(value, DiagnosticKind::ForbiddenValue);
        }
        for error in errors {
            let instance = pointer::split_segments(error.instance_path().as_str())
                .try_fold(value, |value, segment| pointer::get_child(value, &segment))
                .unwrap_or(value);
            let code = classify_error(error.kind());
            let reason = arena.alloc_str(&format_error(&error, instance));
            diagnostics.add_at_value(instance, DiagnosticKind::Schema { code, reason });
            if diagnostics.is_full() {
                return;
            }
        }
    }
}

fn build_validator(schema: &SerdeValue) -> Result<Validator<ArenaJson>, SchemaError> {
    jsonschema::options_for::<ArenaJson>()
        .with_draft(Draft::Draft202012)
        .should_validate_formats(true)
        .with_format("uri", is_absolute_uri)
        .build(schema)
        .map_err(|error| SchemaError::InvalidSubschema(error.to_string()))
}

/// Returns whether `text` has a scheme and no white space. RFC 3986 would also reject non-ASCII
/// and unescaped characters, which browsers and the official validators accept.
fn is_absolute_uri(text: &str) -> bool {
    let Some((scheme, rest)) = text.split_once(':') else { return false };
    scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+.-".contains(&byte))
        && !rest.contains(char::is_whitespace)
}

fn classify_error(kind: &ValidationErrorKind) -> Code {
    match kind {
        ValidationErrorKind::Type { .. } => Code::WrongType,
        ValidationErrorKind::Required { .. } => Code::MissingProperty,
        ValidationErrorKind::AdditionalProperties { .. }
        | ValidationErrorKind::UnevaluatedProperties { .. } => Code::UnknownProperty,
        ValidationErrorKind::BacktrackLimitExceeded { .. } => Code::Limit,
        _ => Code::BadValue,
    }
}

/// Returns the message of `error`, with a short description of `instance` instead of its JSON.
fn format_error(error: &ValidationError<'_>, instance: &Value<'_>) -> String {
    let description = describe_value(instance);
    match error.kind() {
        ValidationErrorKind::OneOfNotValid { context } | ValidationErrorKind::AnyOf { context } => {
            let causes: Vec<_> = context
                .iter()
                .filter_map(|branch| Some(branch.first()?.masked_with("it").to_string()))
                .collect();
            format!("{description} fits none of its forms: {}", causes.join("; "))
        }
        ValidationErrorKind::FalseSchema if error.schema_path().as_str().ends_with("/else") => {
            format!("{description} fits none of its forms")
        }
        ValidationErrorKind::Format { format } if format == "uri" => {
            format!(
                "{description} is not a URI; start it with a scheme such as https:, and escape spaces"
            )
        }
        _ => error.masked_with(description).to_string(),
    }
}

/// Copies schemas into one document that has no external references.
struct SchemaBundler<'d> {
    resolver: RefResolver<'d>,
    /// The referenced schemas. The key of each in the new `$defs` is its index.
    targets: Vec<Schema<'d>>,
}

impl<'d> SchemaBundler<'d> {
    fn copy_schema(&mut self, schema: Schema<'d>) -> Result<SerdeValue, SchemaError> {
        match schema.value {
            Value::Object(_) => Ok(self.copy_keywords(schema, |_| true)?.into()),
            Value::List(items) => {
                items.iter().map(|item| self.copy_schema(schema.with_value(item))).collect()
            }
            scalar => Ok(copy_data(scalar)),
        }
    }

    fn copy_keywords(
        &mut self,
        schema: Schema<'d>,
        is_included: impl Fn(&str) -> bool,
    ) -> Result<Map<String, SerdeValue>, SchemaError> {
        let mut copy = Map::new();
        for member in schema.value.members().iter().filter(|member| is_included(member.key)) {
            let value = match (member.key, &member.value) {
                ("$id" | "$schema" | "$defs" | "definitions", _) => continue,
                ("format", Value::Str(format)) if !ASSERTED_FORMATS.contains(format) => continue,
                ("$ref", Value::Str(reference)) => self.rewrite_reference(schema, reference)?,
                (keyword, value) if DATA_KEYWORDS.contains(&keyword) => copy_data(value),
                (keyword, _) if MAP_KEYWORDS.contains(&keyword) => {
                    let mut map = Map::new();
                    for (name, entry) in schema.iter_members(keyword) {
                        map.insert(name.into(), self.copy_schema(entry)?);
                    }
                    map.into()
                }
                (_, value) => self.copy_schema(schema.with_value(value))?,
            };
            copy.insert(member.key.into(), value);
        }
        Ok(copy)
    }

    /// Adds the target of `reference` to `targets`, and returns a local reference to it.
    fn rewrite_reference(
        &mut self,
        source: Schema<'d>,
        reference: &str,
    ) -> Result<SerdeValue, SchemaError> {
        let target = self.resolver.resolve_reference(source, reference)?;
        let index = match self.targets.iter().position(|known| known.id() == target.id()) {
            Some(index) => index,
            None => {
                self.targets.push(target);
                self.targets.len() - 1
            }
        };
        Ok(format!("#/$defs/{index}").into())
    }
}

fn copy_data(value: &Value<'_>) -> SerdeValue {
    serde_json::to_value(value).unwrap_or_default()
}
