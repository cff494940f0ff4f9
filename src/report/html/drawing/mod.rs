//! Draws resolved surfaces as HTML, styled by `assets/drawing.css`.
//!
//! Model output reaches the HTML only through [`Canvas`], as escaped text or as the escaped value
//! of an attribute that loads nothing. No URL is written to `src`, `href` or a style.

mod canvas;
mod components;
mod icons;
mod inputs;
mod markdown;
mod media;
mod node;

use super::text::truncate_text;
use crate::json::{Member, Value};
use canvas::Canvas;
use node::{Node, format_value};
use std::collections::HashSet;

/// The properties that any component may have, and that a drawing does not list.
const COMMON_PROPERTIES: [&str; 5] = ["weight", "accessibility", "checks", "catalogId", "metadata"];

/// How much of a listed property's value is shown.
const MAX_PROPERTY_CHARS: usize = 300;

/// How to draw one basic component, in every protocol version.
struct BasicComponent {
    /// The properties that `draw` accounts for. Any other is listed below the drawing.
    properties: &'static [&'static str],
    /// Whether a node has the structure that `draw` needs. A custom catalog may reuse the name.
    accepts: fn(&Node<'_>) -> bool,
    draw: fn(&mut Canvas, &Node<'_>),
}

/// Returns the HTML of `surfaces`, which maps each id to `{"tree"}`. Drawing stops, with a notice,
/// at the first component after `max_bytes` of HTML.
pub(super) fn draw_surfaces(surfaces: &Value<'_>, max_bytes: usize) -> String {
    let mut canvas = Canvas::new(max_bytes);
    for Member { key, value } in surfaces.members() {
        if !canvas.check_capacity() {
            break;
        }
        canvas.write_text_element("surface-name", key);
        canvas.open_element("surface", &[]);
        match value.get("tree").filter(|tree| tree.is_object()) {
            Some(tree) => draw_node(&mut canvas, tree),
            None => canvas.write_text_element("notice", "This surface has no components."),
        }
        canvas.close_element();
    }
    canvas.into_html()
}

fn find_basic_component(type_name: &str) -> Option<BasicComponent> {
    let finders = [components::find_component, media::find_component, inputs::find_component];
    finders.iter().find_map(|find| find(type_name))
}

fn draw_node(canvas: &mut Canvas, value: &Value<'_>) {
    if !canvas.check_capacity() {
        return;
    }
    let node = Node::new(value);
    let weight = node.get_number(&["weight"]).filter(|weight| *weight > 0.0);
    let style = weight.map_or(String::new(), |weight| format!("flex:{} 1 0", weight as f32));
    canvas.open_element("node", &[("data-type", node.type_name), ("style", &style)]);
    match find_basic_component(node.type_name).filter(|basic| (basic.accepts)(&node)) {
        Some(basic) => {
            (basic.draw)(canvas, &node);
            write_properties(canvas, &node, basic.properties);
        }
        None => draw_custom_component(canvas, &node),
    }
    for (severity, message) in node.list_failed_checks() {
        if canvas.check_capacity() {
            canvas.open_element("check", &[("data-severity", severity)]);
            canvas.write_text(message);
            canvas.close_element();
        }
    }
    canvas.close_element();
}

fn draw_children(canvas: &mut Canvas, node: &Node<'_>) {
    for child in node.children {
        draw_node(canvas, child);
    }
}

/// Draws a labelled box with the properties and the children of `node`.
fn draw_custom_component(canvas: &mut Canvas, node: &Node<'_>) {
    canvas.open_element("custom", &[]);
    canvas.write_text_element("custom-name", node.type_name);
    write_properties(canvas, node, &[]);
    draw_children(canvas, node);
    canvas.close_element();
}

/// Lists the properties of `node` other than `drawn_properties` and its lists of children.
fn write_properties(canvas: &mut Canvas, node: &Node<'_>, drawn_properties: &[&str]) {
    let child_ids: HashSet<_> =
        node.children.iter().filter_map(|child| child.str_at("id")).collect();
    let is_child_id = |value: &Value<'_>| value.as_str().is_some_and(|id| child_ids.contains(id));
    // Text that happens to equal an id must stay visible, so only whole lists are left out.
    let names_children =
        |value: &Value<'_>| !value.items().is_empty() && value.items().iter().all(is_child_id);
    let is_listed = |member: &&Member<'_>| {
        !drawn_properties.contains(&member.key)
            && !COMMON_PROPERTIES.contains(&member.key)
            && !names_children(&member.value)
    };
    let mut members = node.props.members().iter().filter(is_listed).peekable();
    if members.peek().is_none() {
        return;
    }
    canvas.open_element("properties", &[]);
    for Member { key, value } in members {
        if !canvas.check_capacity() {
            break;
        }
        canvas.write_text_element("key", key);
        let text = match value {
            Value::List(items @ [_, ..]) => {
                let items = items.iter().take(MAX_PROPERTY_CHARS);
                items.map(|item| format_value(Some(item))).collect::<Vec<_>>().join(", ").into()
            }
            _ => format_value(Some(value)),
        };
        canvas.write_text_element("value", &truncate_text(&text, MAX_PROPERTY_CHARS));
    }
    canvas.close_element();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalogs;
    use crate::json::Document;
    use crate::protocol::Protocol;
    use serde_json::{Value as Json, json};

    fn draw_tree(tree: &Json, max_bytes: usize) -> String {
        let document = json!({"s": {"tree": tree}}).to_string().parse::<Document>().unwrap();
        draw_surfaces(document.value(), max_bytes)
    }

    fn build_text(text: &str) -> Json {
        json!({"id": "t", "component": "Text", "props": {"text": text}})
    }

    #[test]
    fn every_property_of_every_basic_component_is_accounted_for() {
        let catalogs = Catalogs::basic();
        for protocol in Protocol::ALL {
            let catalog = catalogs.find_catalog(protocol, protocol.basic_catalog_id()).unwrap();
            assert_eq!(catalog.components.values().len(), 18);
            for definition in catalog.components.values() {
                let name = &*definition.name;
                let basic = find_basic_component(name).expect(name);
                let known = [basic.properties, &COMMON_PROPERTIES, &["id", "component"]].concat();
                for (property, _) in definition.table.iter() {
                    let is_known = known.contains(&property.trim_start_matches('@'));
                    assert!(is_known, "{name}.{property} in {protocol:?}");
                }
            }
        }
    }

    #[test]
    fn custom_component_with_a_basic_name_shows_its_properties() {
        let html = draw_tree(&json!({"component": "Button", "props": {"label": "Pay"}}), 1000);
        assert!(html.contains(r#""custom-name">Button<"#) && html.contains(">Pay<"), "{html}");
        let html = draw_tree(&json!({"component": "Card", "props": {"title": "Bill"}}), 1000);
        assert!(html.contains(r#"class="card""#) && html.contains(">Bill<"), "{html}");
    }

    #[test]
    fn markdown_is_formatted_but_its_html_and_urls_are_text() {
        let text = "# A\n**b** [c](http://x) ![d](http://y) <img src=z>\n\n<script>e</script>";
        let html = draw_tree(&build_text(text), 1000);
        assert!(html.contains(r#"data-variant="h1">A<"#) && html.contains("<strong>b</strong>"));
        assert!(html.contains("&lt;img src=z&gt;") && html.contains("&lt;script&gt;e"), "{html}");
        assert!(!html.contains("<img") && !html.contains("<a") && !html.contains("href"));
    }

    #[test]
    fn large_tree_is_cut_with_every_element_closed() {
        let children = vec![build_text(&"<".repeat(5000)); 200];
        let html = draw_tree(&json!({"component": "Column", "children": children}), 20_000);
        assert!(html.len() < 40_000 && html.contains("too large"), "{}", html.len());
        assert_eq!(html.matches("<div").count(), html.matches("</div>").count());
    }
}
