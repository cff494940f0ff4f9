//! The text that surfaces display, in a form that does not depend on the protocol version.

use super::heading::strip_heading_marker;
use crate::json::{ArenaVec, Value};
use crate::resolve::{OutputBudget, visit_resolved_nodes};
use crate::state::SurfaceStore;

/// Returns whether a basic component displays or loads the property `key`, in any version.
fn is_displayed(key: &str) -> bool {
    matches!(
        key,
        "text"
            | "label"
            | "title"
            | "value"
            | "selections"
            | "url"
            | "name"
            | "description"
            | "altText"
            | "options"
            | "tabs"
            | "tabItems"
    )
}

/// Returns each non-empty text of the surfaces of `store`, in the order of their trees, with its
/// bindings and calls evaluated and without the marker of a Markdown heading.
pub(crate) fn list_displayed_texts<'a>(store: &SurfaceStore<'a>) -> &'a [&'a str] {
    let mut texts = ArenaVec::with_capacity_in(32, store.arena());
    let mut budget = OutputBudget::INITIAL;
    for surface in store.surfaces() {
        visit_resolved_nodes(store.arena(), store, surface, &mut budget, |_, properties| {
            for property in properties.members().iter().filter(|it| is_displayed(it.key)) {
                collect_value_texts(&property.value, &mut texts);
            }
        });
    }
    texts.into_bump_slice()
}

fn collect_value_texts<'a>(value: &Value<'a>, texts: &mut ArenaVec<'a, &'a str>) {
    let text = match value {
        Value::Null => "",
        Value::Str(text) => strip_heading_marker(text),
        Value::List(_) | Value::Object(_) => {
            let members = value.members().iter().filter(|member| member.key != "child");
            for inner in members.map(|member| &member.value).chain(value.items()) {
                collect_value_texts(inner, texts);
            }
            ""
        }
        scalar => bumpalo::format!(in texts.bump(), "{}", scalar).into_bump_str(),
    };
    if !text.is_empty() {
        texts.push(text);
    }
}
