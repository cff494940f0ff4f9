//! The basic components for text and layout.

use super::canvas::Canvas;
use super::markdown::write_markdown;
use super::node::{Node, format_value};
use super::{BasicComponent, draw_children, draw_node};
use crate::json::Value;

const TABS: &[&str] = &["tabs", "tabItems"];
const MODAL_TRIGGER: &[&str] = &["trigger", "entryPointChild"];
const MODAL_CONTENT: &[&str] = &["content", "contentChild"];

pub(super) fn find_component(type_name: &str) -> Option<BasicComponent> {
    Some(match type_name {
        "Text" => BasicComponent {
            properties: &["text", "variant", "usageHint"],
            accepts: |node| node.is_leaf_with("text"),
            draw: draw_text,
        },
        "Row" | "Column" => BasicComponent {
            properties: &["children", "justify", "distribution", "align", "alignment"],
            accepts: |_| true,
            draw: draw_stack,
        },
        "List" => BasicComponent {
            properties: &["children", "direction", "align", "alignment", "listStyle"],
            accepts: |_| true,
            draw: draw_stack,
        },
        "Card" => BasicComponent { properties: &["child"], accepts: |_| true, draw: draw_card },
        "Divider" => BasicComponent {
            properties: &["axis"],
            accepts: |node| node.children.is_empty(),
            draw: draw_divider,
        },
        "Tabs" => BasicComponent { properties: TABS, accepts: has_basic_tabs, draw: draw_tabs },
        "Modal" => BasicComponent {
            properties: &["trigger", "entryPointChild", "content", "contentChild"],
            accepts: |node| {
                node.children.len() == 2
                    && node.find_child(MODAL_TRIGGER).and(node.find_child(MODAL_CONTENT)).is_some()
            },
            draw: draw_modal,
        },
        _ => return None,
    })
}

fn draw_text(canvas: &mut Canvas, node: &Node<'_>) {
    canvas.open_element("text", &[("data-variant", &node.get_text(&["variant", "usageHint"]))]);
    write_markdown(canvas, &node.get_text(&["text"]));
    canvas.close_element();
}

/// Draws a `Row`, a `Column` or a `List`.
fn draw_stack(canvas: &mut Canvas, node: &Node<'_>) {
    let class = match node.type_name {
        "Row" => "row",
        "List" if node.get_text(&["direction"]) == "horizontal" => "row scrolling",
        _ => "column",
    };
    canvas.open_element(
        class,
        &[
            ("data-justify", &node.get_text(&["justify", "distribution"])),
            ("data-align", &node.get_text(&["align", "alignment"])),
            ("data-list-style", &node.get_text(&["listStyle"])),
        ],
    );
    draw_children(canvas, node);
    canvas.close_element();
}

fn draw_card(canvas: &mut Canvas, node: &Node<'_>) {
    canvas.open_element("card", &[]);
    draw_children(canvas, node);
    canvas.close_element();
}

fn draw_divider(canvas: &mut Canvas, node: &Node<'_>) {
    canvas.open_element("divider", &[("data-axis", &node.get_text(&["axis"]))]);
    canvas.close_element();
}

/// Returns whether each child of `node` is the child of the tab at the same index.
fn has_basic_tabs(node: &Node<'_>) -> bool {
    let tabs = node.get_items(TABS);
    let is_pair = |(tab, child): (&Value<'_>, &Value<'_>)| {
        tab.get("title").is_some() && tab.str_at("child") == child.str_at("id")
    };
    !tabs.is_empty()
        && tabs.len() == node.children.len()
        && tabs.iter().zip(node.children).all(is_pair)
}

/// Draws every tab. The page's script shows the panel of the selected one.
fn draw_tabs(canvas: &mut Canvas, node: &Node<'_>) {
    canvas.open_element("tab-bar", &[("role", "tablist")]);
    for (index, tab) in node.get_items(TABS).iter().enumerate() {
        if !canvas.check_capacity() {
            break;
        }
        let is_selected = if index == 0 { "true" } else { "false" };
        canvas.open_tag("button", &[("role", "tab"), ("aria-selected", is_selected)]);
        canvas.write_text(&format_value(tab.get("title")));
        canvas.write_markup("</button>");
    }
    canvas.close_element();
    canvas.open_element("tab-panels", &[]);
    for (index, child) in node.children.iter().enumerate() {
        if !canvas.check_capacity() {
            break;
        }
        canvas.open_element("tab-panel", &[("hidden", if index == 0 { "" } else { "hidden" })]);
        draw_node(canvas, child);
        canvas.close_element();
    }
    canvas.close_element();
}

/// Draws the trigger, and below it the dialog as it looks when it is open.
fn draw_modal(canvas: &mut Canvas, node: &Node<'_>) {
    if let Some(trigger) = node.find_child(MODAL_TRIGGER) {
        draw_node(canvas, trigger);
    }
    canvas.open_element("backdrop", &[]);
    canvas.write_text_element("hint", "opens this dialog");
    canvas.open_element("card", &[]);
    if let Some(content) = node.find_child(MODAL_CONTENT) {
        draw_node(canvas, content);
    }
    canvas.close_element();
    canvas.close_element();
}
