//! Replaces the properties of the basic components that `v1.0` removed, and adds the one that `1.0`
//! requires. Each rule asks the target's definition, so it also serves a catalog that extends the
//! basic one. Values are in the spelling of v0.9, which the upgrade changes afterwards.

use super::heading::{build_heading, get_heading_marker};
use super::object_builder::ObjectBuilder;
use crate::catalog::ComponentDefinition;
use crate::json::{ArenaVec, Value};
use bumpalo::Bump;

/// Adapts `component` to `definition`. Returns the key of a property that had to be dropped.
pub(super) fn adapt_component<'a>(
    arena: &'a Bump,
    definition: &ComponentDefinition,
    component: &mut ObjectBuilder<'a>,
) -> Option<&'static str> {
    match &*definition.name {
        "Text" => adapt_text(arena, definition, component),
        "TextField" => {
            adapt_text_field(arena, definition, component);
            None
        }
        "List" if definition.table.get("listStyle").is_none() => {
            let style = component.remove("listStyle")?;
            (style.as_str() != Some("none")).then_some("listStyle")
        }
        _ => None,
    }
}

fn adapt_text<'a>(
    arena: &'a Bump,
    definition: &ComponentDefinition,
    component: &mut ObjectBuilder<'a>,
) -> Option<&'static str> {
    let variant = component.get_str("variant")?;
    let marker = get_heading_marker(variant)?;
    let variants = definition.table.get("variant")?.shape.enum_values()?;
    if variants.iter().any(|name| **name == *variant) {
        return None;
    }
    component.remove("variant");
    let Some(heading) = build_heading(arena, marker, component.get("text")?) else {
        return Some("variant");
    };
    component.set("text", heading);
    None
}

fn adapt_text_field<'a>(
    arena: &'a Bump,
    definition: &ComponentDefinition,
    component: &mut ObjectBuilder<'a>,
) {
    let requires_value = definition.table.get("value").is_some_and(|it| it.is_required);
    let value = component.get("value").unwrap_or(Value::Str(""));
    if requires_value {
        component.set("value", value);
    }
    if definition.table.get("validationRegexp").is_none()
        && let Some(pattern) = component.remove("validationRegexp")
    {
        let args = Value::from_pairs(arena, [("value", value), ("pattern", pattern)]);
        let condition = Value::from_pairs(arena, [("call", Value::Str("regex")), ("args", args)]);
        let old_checks = component.get("checks").unwrap_or_default();
        let mut checks = ArenaVec::from_iter_in(old_checks.items().iter().copied(), arena);
        checks.push(Value::from_pairs(arena, [("condition", condition)]));
        component.set("checks", Value::List(checks.into_bump_slice()));
    }
}
