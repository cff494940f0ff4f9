//! Searches the text that surfaces display, after bindings, functions and templates are resolved.
//!
//! Catalogs do not mark which properties are displayed. So every string and number is searched,
//! except enum values, child references, actions and the properties in `HIDDEN_PROPERTIES`.

use crate::catalog::shape::{PropertyTable, Shape};
use crate::json::Value;
use crate::json::memory_limit::with_scratch_arena;
use crate::protocol::message::get_component_type;
use crate::resolve::{OutputBudget, visit_resolved_nodes};
use crate::state::{Surface, SurfaceStore};
use bumpalo::Bump;
use icu_normalizer::ComposingNormalizerBorrowed;
use pulldown_cmark::{Event, Parser, TagEnd};
use std::borrow::Cow;

/// The keys, at any depth, whose values are not displayed as text.
const HIDDEN_PROPERTIES: [&str; 18] = [
    "accessibility",
    "action",
    "catalogId",
    "checks",
    "component",
    "componentId",
    "dataBinding",
    "event",
    "functionCall",
    "id",
    "metadata",
    "path",
    "posterUrl",
    "selections",
    "svgPath",
    "url",
    "validationRegexp",
    "weight",
];

/// The characters with which Markdown can interrupt a phrase.
const MARKDOWN_INLINE_MARKERS: [char; 7] = ['*', '_', '`', '[', '\\', '&', '\n'];

/// The components that display a picture, or the labels of their options, for their property.
const SYMBOLIC_PROPERTIES: [(&str, &str); 2] = [("Icon", "name"), ("ChoicePicker", "value")];

pub(crate) struct TextSearch<'t> {
    /// The texts that no surface has displayed so far.
    pub missing_texts: Vec<&'t str>,
}

impl<'t> TextSearch<'t> {
    pub fn new(texts: &'t [String]) -> Self {
        TextSearch { missing_texts: texts.iter().map(String::as_str).collect() }
    }

    /// Removes the texts that `surface` of `store` displays from `missing_texts`.
    pub fn search_surface<'a>(
        &mut self,
        store: &SurfaceStore<'a>,
        surface: &Surface<'a>,
        budget: &mut OutputBudget,
    ) {
        if self.missing_texts.is_empty() {
            return;
        }
        with_scratch_arena(store.arena(), |scratch| {
            if surface.is_implicit() {
                return self.search_partial_surface(scratch, surface);
            }
            visit_resolved_nodes(scratch, store, surface, budget, |node, properties| {
                if !self.missing_texts.is_empty() {
                    self.search_properties(surface, node, properties);
                }
            });
        });
    }

    /// Searches a surface whose tree is unknown, and so may display any of its components and data.
    fn search_partial_surface(&mut self, arena: &Bump, surface: &Surface<'_>) {
        for component in surface.components() {
            if let Some((_, properties)) = get_component_type(component) {
                self.search_properties(surface, component, properties);
            }
        }
        self.search_value(&surface.data.to_value(arena), None);
    }

    /// Searches `properties`, which are those of the component whose id `owner` has.
    fn search_properties(
        &mut self,
        surface: &Surface<'_>,
        owner: &Value<'_>,
        properties: &Value<'_>,
    ) {
        let entry = owner.str_at("id").and_then(|id| surface.graph.find_entry(id));
        let definition = entry.and_then(|entry| entry.definition);
        let type_name = definition.map_or("", |definition| &definition.name);
        let table = definition.map(|definition| &definition.table);
        for member in properties.members() {
            if !SYMBOLIC_PROPERTIES.contains(&(type_name, member.key)) {
                self.search_member(member.key, &member.value, table);
            }
        }
    }

    fn search_member(&mut self, key: &str, value: &Value<'_>, table: Option<&PropertyTable>) {
        if HIDDEN_PROPERTIES.contains(&key.trim_prefix('@')) {
            return;
        }
        let shape = table.and_then(|table| table.get(key)).map(|property| &*property.shape);
        // An option displays its label, and submits its value.
        if key == "options" {
            for option in value.items() {
                self.search_value(option.get("label").unwrap_or(option), None);
            }
        } else {
            self.search_value(value, shape);
        }
    }

    fn search_value(&mut self, value: &Value<'_>, shape: Option<&Shape>) {
        match value {
            Value::Str(_) if matches!(shape, Some(Shape::Enum(_))) => {}
            Value::Str(_) if shape.is_some_and(Shape::accepts_child) => {}
            Value::Str(text) => self.search_text(text),
            Value::Int(_) | Value::Float(_) => self.search_text(&value.to_string()),
            Value::List(items) => {
                for item in *items {
                    self.search_value(item, shape.map(Shape::item_shape));
                }
            }
            Value::Object(members) => {
                let table = shape.and_then(Shape::property_table);
                for member in *members {
                    self.search_member(member.key, &member.value, table);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn search_text(&mut self, text: &str) {
        self.remove_found_texts(text);
        if !self.missing_texts.is_empty() && text.contains(MARKDOWN_INLINE_MARKERS) {
            self.remove_found_texts(&strip_markdown(text));
        }
    }

    fn remove_found_texts(&mut self, text: &str) {
        let text = normalize_text(text);
        self.missing_texts.retain(|expected| !text.contains(&*normalize_text(expected)));
    }
}

/// Returns the text that a renderer displays for `markdown`.
fn strip_markdown(markdown: &str) -> String {
    let mut text = String::with_capacity(markdown.len());
    for event in Parser::new(markdown) {
        match event {
            Event::Text(part) | Event::Code(part) => text.push_str(&part),
            Event::SoftBreak => text.push(' '),
            Event::HardBreak
            | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item) => text.push('\n'),
            _ => {}
        }
    }
    text
}

/// Returns `text` in NFC, so that an accent matches whether or not it is a separate character.
fn normalize_text(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        text.into()
    } else {
        ComposingNormalizerBorrowed::new_nfc().normalize(text)
    }
}
