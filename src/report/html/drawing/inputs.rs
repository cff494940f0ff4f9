//! The basic components that take input. They show their values, and cannot be operated.

use super::canvas::{Canvas, MAX_TEXT_CHARS};
use super::icons::write_icon;
use super::node::{Node, format_value};
use super::{BasicComponent, draw_children};
use crate::json::Value;
use std::collections::HashSet;

pub(super) fn find_component(type_name: &str) -> Option<BasicComponent> {
    Some(match type_name {
        "Button" => BasicComponent {
            properties: &["child", "variant", "primary", "action"],
            accepts: |node| !node.children.is_empty(),
            draw: draw_button,
        },
        "TextField" => BasicComponent {
            properties: &[
                "label",
                "value",
                "text",
                "placeholder",
                "variant",
                "textFieldType",
                "validationRegexp",
            ],
            accepts: |node| node.is_leaf_with("label"),
            draw: draw_text_field,
        },
        "CheckBox" => BasicComponent {
            properties: &["label", "value"],
            accepts: |node| node.is_leaf_with("label"),
            draw: |canvas, node| {
                draw_option(canvas, "checkbox", &node.get_text(&["label"]), node.is_true("value"));
            },
        },
        "ChoicePicker" | "MultipleChoice" => BasicComponent {
            properties: &[
                "label",
                "options",
                "value",
                "selections",
                "variant",
                "displayStyle",
                "filterable",
                "maxAllowedSelections",
            ],
            accepts: |node| {
                node.is_leaf_with("options")
                    && node.get_items(&["options"]).iter().all(|it| it.get("label").is_some())
            },
            draw: draw_choices,
        },
        "Slider" => BasicComponent {
            properties: &["label", "value", "min", "minValue", "max", "maxValue", "steps"],
            accepts: |node| node.is_leaf_with("value"),
            draw: draw_slider,
        },
        "DateTimeInput" => BasicComponent {
            properties: &["label", "value", "enableDate", "enableTime", "min", "max"],
            accepts: |node| node.is_leaf_with("value"),
            draw: draw_date_time_input,
        },
        _ => return None,
    })
}

fn draw_button(canvas: &mut Canvas, node: &Node<'_>) {
    let variant =
        if node.is_true("primary") { "primary".into() } else { node.get_text(&["variant"]) };
    let is_disabled = node.list_failed_checks().any(|(severity, _)| severity == "error");
    let class = if is_disabled { "button disabled" } else { "button" };
    canvas.open_element(class, &[("data-variant", &variant)]);
    draw_children(canvas, node);
    canvas.close_element();
}

/// Opens the box of a field that shows `value`, or `placeholder` if that is empty.
fn open_field(canvas: &mut Canvas, variant: &str, value: &str, placeholder: &str) {
    canvas.open_element("field", &[("data-variant", variant)]);
    if value.is_empty() {
        canvas.write_text_element("placeholder", placeholder);
    } else {
        canvas.write_text_element("entry", value);
    }
}

fn draw_text_field(canvas: &mut Canvas, node: &Node<'_>) {
    let variant = node.get_text(&["variant", "textFieldType"]);
    let mut value = node.get_text(&["value", "text"]);
    if variant == "obscured" {
        value = "•".repeat(value.chars().take(MAX_TEXT_CHARS).count()).into();
    }
    canvas.write_text_element("label", &node.get_text(&["label"]));
    open_field(canvas, &variant, &value, &node.get_text(&["placeholder"]));
    if variant == "date" {
        write_icon(canvas, "calendarToday");
    }
    canvas.close_element();
}

fn draw_date_time_input(canvas: &mut Canvas, node: &Node<'_>) {
    let placeholder = match (node.is_true("enableDate"), node.is_true("enableTime")) {
        (true, false) => "yyyy-mm-dd",
        (false, true) => "hh:mm",
        _ => "yyyy-mm-dd hh:mm",
    };
    canvas.write_text_element("label", &node.get_text(&["label"]));
    open_field(canvas, "", &node.get_text(&["value"]), placeholder);
    write_icon(canvas, "calendarToday");
    canvas.close_element();
}

/// Draws one checkbox, radio button or chip, as `style` says.
fn draw_option(canvas: &mut Canvas, style: &'static str, label: &str, is_selected: bool) {
    let class = if is_selected { "option selected" } else { "option" };
    canvas.open_element(class, &[("data-style", style)]);
    canvas.write_text(label);
    canvas.close_element();
}

fn draw_choices(canvas: &mut Canvas, node: &Node<'_>) {
    let variant = node.get_text(&["variant"]);
    let is_exclusive = match node.type_name {
        "MultipleChoice" => node.get_number(&["maxAllowedSelections"]) == Some(1.0),
        _ => variant != "multipleSelection",
    };
    let style = if variant == "chips" || node.get_text(&["displayStyle"]) == "chips" {
        "chip"
    } else if is_exclusive {
        "radio"
    } else {
        "checkbox"
    };
    let selection = node.get_value(&["value", "selections"]).copied().unwrap_or_default();
    let selected_values: HashSet<_> =
        selection.items().iter().chain([&selection]).filter_map(Value::as_str).collect();

    canvas.write_text_element("label", &node.get_text(&["label"]));
    if node.is_true("filterable") {
        open_field(canvas, "", "", "Filter");
        write_icon(canvas, "search");
        canvas.close_element();
    }
    canvas.open_element("options", &[("data-style", style)]);
    for option in node.get_items(&["options"]) {
        if !canvas.check_capacity() {
            break;
        }
        let is_selected = option.str_at("value").is_some_and(|it| selected_values.contains(it));
        draw_option(canvas, style, &format_value(option.get("label")), is_selected);
    }
    canvas.close_element();
}

fn draw_slider(canvas: &mut Canvas, node: &Node<'_>) {
    let min = node.get_number(&["min", "minValue"]).unwrap_or(0.0);
    let max = node.get_number(&["max", "maxValue"]).unwrap_or(100.0);
    let fraction = (node.get_number(&["value"]).unwrap_or(min) - min) / (max - min);
    let percent = if fraction.is_finite() { 100.0 * fraction.clamp(0.0, 1.0) } else { 0.0 };
    canvas.open_element("slider-heading", &[]);
    canvas.write_text_element("label", &node.get_text(&["label"]));
    canvas.write_text_element("entry", &node.get_text(&["value"]));
    canvas.close_element();
    canvas.open_element("slider", &[("style", &format!("--filled:{percent:.1}%"))]);
    canvas.close_element();
}
