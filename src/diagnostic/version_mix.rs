//! Recognizes an error that is the correct form of another protocol version, and says so.
//!
//! This only rewords a diagnostic that validation reported. It never changes a code or a verdict.

use super::escape::{describe_value, escape_and_truncate, quote_text};
use super::kind::{Anchor, DeclaredNames, DiagnosticKind, RawDiagnostic};
use super::message_location::MessageLocation;
use crate::json::{TypeSet, Value};
use crate::protocol::Protocol;
use crate::protocol::versioned_names::{NameKind, VersionedName, find_literal_key, unwrap_literal};

/// How many properties the example of a component lists.
const MAX_LISTED_PROPERTIES: usize = 4;

/// A form of another protocol version, and its equivalent in the version of the message.
pub(super) struct VersionMix {
    /// A clause that follows the message of the error.
    pub explanation: String,
    pub help: String,
}

/// Returns the version mix that explains `raw`, which is at `location`, if there is one.
pub(super) fn find_version_mix(
    raw: &RawDiagnostic<'_>,
    location: &MessageLocation<'_>,
) -> Option<VersionMix> {
    use DiagnosticKind::*;
    let value = raw.anchor.value()?;
    let site = ErrorSite { location, protocol: location.protocol? };
    match raw.kind {
        WrongType(_) if location.is_component_member() && location.get_key() == "component" => {
            site.explain_component_type(value)
        }
        WrongType(TypeSet::OBJECT) if site.protocol == Protocol::V0_8 => site.explain_bare(value),
        UnknownComponent { name, declared_names } => {
            site.explain_name(NameKind::ComponentType, name, declared_names)
        }
        InvalidEnumValue(names) => {
            let component_type = location.get_component_type()?;
            let kind = NameKind::EnumValue { component_type, property: location.get_key() };
            site.explain_name(kind, value.as_str()?, names)
        }
        UnknownProperty(names) if matches!(raw.anchor, Anchor::Key(_)) => {
            site.explain_unknown_key(names)
        }
        MissingProperty(name) => {
            site.explain_object(0).or_else(|| site.explain_missing(name, value))
        }
        WrongType(_) | InvalidDynamicValue { .. } | MissingOneOf(_) => site.explain_object(0),
        _ => None,
    }
}

struct ErrorSite<'l, 'a> {
    location: &'l MessageLocation<'a>,
    /// The version of the message.
    protocol: Protocol,
}

impl ErrorSite<'_, '_> {
    /// Returns the mix in which a form of `source` stands where `form` is expected.
    fn build_mix(&self, source: Protocol, form: impl std::fmt::Display) -> Option<VersionMix> {
        Some(VersionMix {
            explanation: format!("it is written as in {source}"),
            help: format!("in {}, write {form}", self.protocol),
        })
    }

    /// Explains `value`, the `component` of a component, which has the other nesting.
    fn explain_component_type(&self, value: &Value<'_>) -> Option<VersionMix> {
        let protocol = self.protocol;
        if let Value::Str(name) = value {
            let component = self.location.get_ancestor(1)?;
            let keys = component.members().iter().map(|member| member.key);
            let keys = keys.filter(|key| !matches!(*key, "id" | "component" | "weight"));
            let properties = format_properties(name, keys, Protocol::V0_9, protocol);
            let name = get_name_in(NameKind::ComponentType, name, Protocol::V0_9, protocol);
            return Some(VersionMix {
                explanation: format!("it is written as in v0.9, but {}", format_nesting(name)),
                help: format!("write \"component\": {{{}: {{{properties}}}}}", quote_text(name)),
            });
        }
        let [nested] = value.members() else { return None };
        let keys = nested.value.members().iter().map(|member| member.key);
        let properties = format_properties(nested.key, keys, Protocol::V0_8, protocol);
        let name = get_name_in(NameKind::ComponentType, nested.key, Protocol::V0_8, protocol);
        let separator = if properties.is_empty() { "" } else { ", " };
        Some(VersionMix {
            explanation: format!(
                "it is written as in v0.8, but {protocol} puts the properties beside \"component\""
            ),
            help: format!("write \"component\": {}{separator}{properties}", quote_text(name)),
        })
    }

    /// Explains `value`, which v0.8 wraps in an object and later versions do not.
    fn explain_bare(&self, value: &Value<'_>) -> Option<VersionMix> {
        let key = self.location.get_key();
        let wrapper_key = match value {
            Value::List(_) if key == "children" => "explicitList",
            _ => find_literal_key(self.location.get_component_type()?, key, value)?,
        };
        self.build_mix(Protocol::V0_9, format!("{{\"{wrapper_key}\": {}}}", format_value(value)))
    }

    /// Explains a key that is not among `declared_names`.
    fn explain_unknown_key(&self, declared_names: DeclaredNames<'_>) -> Option<VersionMix> {
        let location = self.location;
        let key = location.get_key();
        if self.protocol == Protocol::V0_8 && location.is_component_member() {
            let name = location.get_component_type()?;
            let kind = NameKind::Property(name);
            let key = quote_text(get_name_in(kind, key, Protocol::V0_9, Protocol::V0_8));
            return Some(VersionMix {
                explanation: format_nesting(name),
                help: format!("write \"component\": {{{}: {{{key}: …}}}}", quote_text(name)),
            });
        }
        if !location.is_owner_member() {
            return self.explain_object(1).or_else(|| {
                let is_call = location.get_ancestor(1)?.get(self.protocol.call_key()).is_some();
                is_call.then(|| self.explain_name(NameKind::DynamicKey, key, declared_names))?
            });
        }
        let is_declared = |name: &str| declared_names.iter().any(|declared| **declared == *name);
        match (location.get_component_type(), key) {
            (Some("Button"), "primary") if is_declared("variant") => {
                self.build_mix(Protocol::V0_8, r#""variant": "primary""#)
            }
            (Some("Button"), "variant") if is_declared("primary") => {
                self.build_mix(Protocol::V0_9, r#""primary": true for a primary button"#)
            }
            (Some(name), _) => self
                .explain_name(NameKind::Property(name), key, declared_names)
                .or_else(|| self.explain_name(NameKind::CommonProperty, key, declared_names)),
            (None, "value") if is_declared("contents") => {
                self.build_mix(Protocol::V0_9, r#""contents": [{"key": …, "valueString": …}]"#)
            }
            (None, "contents") if is_declared("value") => {
                self.build_mix(Protocol::V0_8, r#""value", with the data as plain JSON"#)
            }
            (None, _) if is_declared("catalogId") => {
                self.explain_name(NameKind::SurfaceKey, key, declared_names)
            }
            (None, _) => None,
        }
    }

    /// Explains `name`, which is not among `declared_names`, if another version has it.
    fn explain_name(
        &self,
        kind: NameKind<'_>,
        name: &str,
        declared_names: DeclaredNames<'_>,
    ) -> Option<VersionMix> {
        let protocol = self.protocol;
        let (versioned_name, source) = VersionedName::find_in_other_version(kind, name, protocol)?;
        if let Some(own_name) = versioned_name.get_name(protocol) {
            // A catalog of the user's may have a component of the same name without this one.
            declared_names.iter().find(|declared| ***declared == *own_name)?;
            return self.build_mix(source, quote_text(own_name));
        }
        let help = match (kind, name) {
            (NameKind::EnumValue { .. }, "h1" | "h2" | "h3" | "h4" | "h5") => {
                "remove it, and start the text with a Markdown heading such as \"# \"".into()
            }
            (NameKind::EnumValue { .. }, _) => {
                super::suggest_name(name, declared_names.iter().map(|name| &**name))?
            }
            (NameKind::SurfaceKey, "root") => "remove it, and give the root the id \"root\"".into(),
            (NameKind::SurfaceKey, "components" | "dataModel") => {
                "send it in a message of its own".into()
            }
            _ => "remove it".into(),
        };
        Some(VersionMix {
            explanation: format!("{source} has that, but {protocol} does not"),
            help,
        })
    }

    /// Explains that `component` lacks the property `name`, if it has it under another version's name.
    fn explain_missing(&self, name: &str, component: &Value<'_>) -> Option<VersionMix> {
        let kind = NameKind::Property(self.location.get_component_type()?);
        let versioned_name = VersionedName::find(kind, name, self.protocol)?;
        Protocol::ALL.into_iter().find_map(|source| {
            let key = versioned_name.get_name(source).filter(|key| component.get(key).is_some())?;
            Some(VersionMix {
                explanation: format!("it has \"{key}\", as in {source}"),
                help: format!("rename \"{key}\" to \"{name}\""),
            })
        })
    }

    /// Explains the value `levels_up` levels above the error, if that is a binding, a call, a
    /// literal, a list of children or an action of another version.
    fn explain_object(&self, levels_up: usize) -> Option<VersionMix> {
        let location = self.location;
        let protocol = self.protocol;
        if !location.is_in_property(levels_up) {
            return None;
        }
        let value = location.get_ancestor(levels_up)?;
        let key = location.get_ancestor_key(levels_up);
        let has_key = |key| value.get(key).is_some();
        if protocol == Protocol::V0_8 {
            let form = match key {
                "children" if has_key("componentId") => {
                    r#"{"template": {"componentId": …, "dataBinding": …}}"#
                }
                "template" if has_key("path") => r#"{"componentId": …, "dataBinding": …}"#,
                "action" if has_key("event") => {
                    r#"{"name": …, "context": [{"key": …, "value": …}]}"#
                }
                "context" if value.is_object() => r#"[{"key": …, "value": {"path": …}}]"#,
                _ => return self.explain_dynamic_keys(value),
            };
            return self.build_mix(Protocol::V0_9, form);
        }
        let is_wrapped_path = || {
            let mut keys = value.members().iter().map(|member| member.key);
            has_key("path") && keys.any(|key| key.starts_with("literal"))
        };
        let form = if let Some(literal) = unwrap_literal(value) {
            format!("{} with no object around it", format_value(literal))
        } else if is_wrapped_path() {
            format!("{{\"{}\": …}}, and send the initial value as data", protocol.path_key())
        } else if has_key("explicitList") {
            "the list of ids with no object around it".into()
        } else if has_key("dataBinding") || (key == "children" && has_key("template")) {
            r#"{"componentId": …, "path": …}"#.into()
        } else if key == "action" && has_key("name") && !has_key("event") {
            r#"{"event": {"name": …, "context": {…}}}"#.into()
        } else if key == "context"
            && value.items().first().is_some_and(|it| it.get("key").is_some())
        {
            "an object that maps each key to its value".into()
        } else {
            return self.explain_dynamic_keys(value);
        };
        self.build_mix(Protocol::V0_8, form)
    }

    /// Explains `object` if it is a binding or a call with the key of another version.
    fn explain_dynamic_keys(&self, object: &Value<'_>) -> Option<VersionMix> {
        let protocol = self.protocol;
        let source = if protocol.is_v1() { Protocol::V0_9 } else { Protocol::V1_0 };
        if let Some(path) = object.get(source.path_key()) {
            // A template has `path` in every version that has this form of template.
            let is_template = object.get("componentId").is_some();
            let form = match (is_template, object.members().len()) {
                (false, 1) => format!("{{\"{}\": {}}}", protocol.path_key(), format_value(path)),
                _ => return None,
            };
            return self.build_mix(source, form);
        }
        if protocol == Protocol::V0_8 {
            let mut versions = [Protocol::V0_9, Protocol::V1_0].into_iter();
            let source = versions.find(|version| object.get(version.call_key()).is_some())?;
            return Some(VersionMix {
                explanation: format!("that is a call of {source}, and v0.8 has no functions"),
                help: "write the result as a literal, or bind to it in the data model".into(),
            });
        }
        let name = format_value(object.get(source.call_key())?);
        self.build_mix(source, format!("{{\"{}\": {name}, \"args\": …}}", protocol.call_key()))
    }
}

fn format_nesting(component_type: &str) -> String {
    format!("v0.8 nests the properties under component.{}", escape_and_truncate(component_type))
}

/// Returns what `target` calls the thing that `source` calls `name`.
fn get_name_in<'n>(
    kind: NameKind<'_>,
    name: &'n str,
    source: Protocol,
    target: Protocol,
) -> &'n str {
    let versioned_name = VersionedName::find(kind, name, source);
    versioned_name.and_then(|versioned_name| versioned_name.get_name(target)).unwrap_or(name)
}

/// Returns `"a": …, "b": …` for the `keys` of a component of `source`, by their names in `target`.
fn format_properties<'k>(
    component_type: &str,
    keys: impl Iterator<Item = &'k str>,
    source: Protocol,
    target: Protocol,
) -> String {
    let mut keys =
        keys.map(|key| get_name_in(NameKind::Property(component_type), key, source, target));
    let mut parts: Vec<_> =
        keys.by_ref().take(MAX_LISTED_PROPERTIES).map(|key| quote_text(key) + ": …").collect();
    if keys.next().is_some() {
        parts.push("…".into());
    }
    parts.join(", ")
}

/// Returns a scalar as JSON, and a container as a placeholder.
fn format_value(value: &Value<'_>) -> String {
    match value {
        Value::List(_) => "[…]".into(),
        Value::Object(_) => "{…}".into(),
        _ => describe_value(value),
    }
}
