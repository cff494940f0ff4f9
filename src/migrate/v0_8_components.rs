//! Flattens a v0.8 component to the structure and the names of v0.9.

use super::error::build_loss;
use super::object_builder::ObjectBuilder;
use super::v0_8_paths::PathResolver;
use crate::diagnostic::Diagnostic;
use crate::json::{Member, Value};
use crate::protocol::Protocol;
use crate::protocol::message::get_component_type;
use crate::protocol::versioned_names::{NameKind, VersionedName, get_literal_key};
use bumpalo::Bump;

/// The maximum of a v0.8 slider that states none. v0.9 requires one.
const DEFAULT_SLIDER_MAX: i64 = 100;

pub(super) struct ComponentFlattener<'f, 'a> {
    pub arena: &'a Bump,
    pub paths: &'f PathResolver<'a>,
    /// Whether the surface has the standard catalog, whose names v0.9 changed.
    pub is_standard_catalog: bool,
    /// The absolute paths that have no data and are bound beside a literal, which initializes them.
    pub initial_values: Vec<(&'a str, Value<'a>)>,
    pub losses: &'f mut Vec<Diagnostic>,
}

/// Returns the v0.9 name of what v0.8 calls `name`, or `name` if there is none.
fn get_v0_9_name<'a>(kind: NameKind<'_>, name: &'a str) -> &'a str {
    let versioned_name = VersionedName::find(kind, name, Protocol::V0_8);
    versioned_name
        .and_then(|versioned_name| versioned_name.get_name(Protocol::V0_9))
        .unwrap_or(name)
}

impl<'a> ComponentFlattener<'_, 'a> {
    pub fn flatten_component(&mut self, value: &'a Value<'a>) -> Value<'a> {
        let Some((type_name, properties)) = get_component_type(value) else { return *value };
        let id = value.str_at("id").unwrap_or_default();
        let mut component = ObjectBuilder::new(self.arena, &[]);
        component.push("id", Value::Str(id));
        component.push("component", Value::Str(type_name));
        for &Member { mut key, ref value } in properties.members() {
            let mut value = self.flatten_member(id, key, value);
            if self.is_standard_catalog {
                if let Value::Str(text) = value {
                    let kind = NameKind::EnumValue { component_type: type_name, property: key };
                    value = Value::Str(get_v0_9_name(kind, text));
                }
                key = get_v0_9_name(NameKind::Property(type_name), key);
            }
            component.push(key, value);
        }
        if self.is_standard_catalog {
            component
                .set("component", Value::Str(get_v0_9_name(NameKind::ComponentType, type_name)));
            if let Some(key) = adapt_standard_component(type_name, &mut component) {
                self.losses.push(build_loss(id, key, Protocol::V0_9));
            }
        }
        if let Some(weight) = value.get("weight") {
            component.push("weight", *weight);
        }
        component.finish()
    }

    /// Returns `value`, a property of the component `id` or a part of one, without v0.8's wrappers.
    fn flatten_value(&mut self, id: &'a str, value: &'a Value<'a>) -> Value<'a> {
        let arena = self.arena;
        let members = match value {
            Value::List(items) => {
                let items = items.iter().map(|item| self.flatten_value(id, item));
                return Value::List(arena.alloc_slice_fill_iter(items));
            }
            Value::Object(members) => *members,
            scalar => return *scalar,
        };
        let is_literal = |member: &&Member<'_>| get_literal_key(&member.value) == Some(member.key);
        if members.iter().all(|member| member.key == "path" || is_literal(&member)) {
            let literal = members.iter().find(is_literal).map(|member| member.value);
            return match value.str_at("path") {
                Some(path) => self.flatten_binding(id, path, literal),
                None => literal.unwrap_or(*value),
            };
        }
        if let Some(template) = value.get("template")
            && let (Some(child_id), Some(path)) =
                (template.get("componentId"), template.str_at("dataBinding"))
        {
            let path = Value::Str(self.convert_path(id, path));
            return Value::from_pairs(arena, [("componentId", *child_id), ("path", path)]);
        }
        if let [Member { key: "explicitList", value: children }] = members {
            return *children;
        }
        let mut object = ObjectBuilder::new(arena, &[]);
        for member in members {
            object.push(member.key, self.flatten_member(id, member.key, &member.value));
        }
        object.finish()
    }

    fn flatten_member(&mut self, id: &'a str, key: &str, value: &'a Value<'a>) -> Value<'a> {
        let has_action_keys = value.members().iter().all(|it| matches!(it.key, "name" | "context"));
        match value.get("name") {
            Some(name) if key == "action" && has_action_keys => {
                self.flatten_action(id, name, value)
            }
            _ => self.flatten_value(id, value),
        }
    }

    /// Returns the event for the v0.8 `action`, which has `name`.
    fn flatten_action(&mut self, id: &'a str, name: &Value<'a>, action: &Value<'a>) -> Value<'a> {
        let mut context = ObjectBuilder::new(self.arena, &[]);
        for entry in action.get("context").map_or(&[][..], Value::items) {
            if let (Some(key), Some(value)) = (entry.str_at("key"), entry.get("value")) {
                context.push(key, self.flatten_value(id, value));
            }
        }
        let mut event = ObjectBuilder::new(self.arena, &[Member { key: "name", value: *name }]);
        if !context.members.is_empty() {
            event.push("context", context.finish());
        }
        Value::from_pairs(self.arena, [("event", event.finish())])
    }

    fn flatten_binding(
        &mut self,
        id: &'a str,
        path: &'a str,
        literal: Option<Value<'a>>,
    ) -> Value<'a> {
        let target = self.paths.get_target(id, path);
        let new_path = self.convert_path(id, path);
        if let Some(literal) = literal
            && target.start.is_none()
        {
            // No item has the path, so each one displays the literal.
            if target.is_relative {
                return literal;
            }
            self.initial_values.push((new_path, literal));
        }
        Value::from_pairs(self.arena, [("path", Value::Str(new_path))])
    }

    fn convert_path(&self, id: &'a str, path: &'a str) -> &'a str {
        let target = self.paths.get_target(id, path);
        let new_path = self.paths.data.convert_path(target.start, target.segments);
        self.arena.alloc_str(match new_path.strip_prefix('/') {
            Some(relative_path) if target.is_relative => relative_path,
            None if !target.is_relative => "/",
            _ => &new_path,
        })
    }
}

/// Changes the properties that need more than a new name. `type_name` is that of v0.8. Returns the
/// key of a property that had to be dropped.
fn adapt_standard_component(
    type_name: &str,
    component: &mut ObjectBuilder<'_>,
) -> Option<&'static str> {
    match type_name {
        "Button" => {
            if component.remove("primary") == Some(Value::Bool(true)) {
                component.push("variant", Value::Str("primary"));
            }
        }
        "Slider" if component.get("max").is_none() => {
            component.push("max", Value::Int(DEFAULT_SLIDER_MAX));
        }
        "TextField" if component.get_str("variant") == Some("date") => {
            component.remove("variant");
            component.set("component", Value::Str("DateTimeInput"));
            component.set("value", component.get("value").unwrap_or(Value::Str("")));
            component.push("enableDate", Value::Bool(true));
            return component.remove("validationRegexp").map(|_| "validationRegexp");
        }
        "MultipleChoice" => {
            let limit = component.remove("maxAllowedSelections").and_then(|it| it.as_f64());
            let option_count = component.get("options").map_or(0, |it| it.items().len());
            let is_exclusive = limit == Some(1.0);
            let variant = if is_exclusive { "mutuallyExclusive" } else { "multipleSelection" };
            component.push("variant", Value::Str(variant));
            if !is_exclusive && limit.is_some_and(|limit| limit < option_count as f64) {
                return Some("maxAllowedSelections");
            }
        }
        _ => {}
    }
    None
}
