//! The basic components for icons, images, video and audio. Media is never loaded: a placeholder
//! shows its description and its URL as text.

use super::BasicComponent;
use super::canvas::Canvas;
use super::icons::write_icon;
use super::node::Node;

pub(super) fn find_component(type_name: &str) -> Option<BasicComponent> {
    let has_url = |node: &Node<'_>| node.is_leaf_with("url");
    Some(match type_name {
        "Icon" => BasicComponent {
            properties: &["name"],
            accepts: |node| node.is_leaf_with("name"),
            draw: draw_icon,
        },
        "Image" => BasicComponent {
            properties: &["url", "description", "altText", "fit", "variant", "usageHint"],
            accepts: has_url,
            draw: |canvas, node| draw_placeholder(canvas, node, "media image", "photo"),
        },
        "Video" => BasicComponent {
            properties: &["url", "posterUrl"],
            accepts: has_url,
            draw: |canvas, node| draw_placeholder(canvas, node, "media video", "play"),
        },
        "AudioPlayer" => BasicComponent {
            properties: &["url", "description"],
            accepts: has_url,
            draw: |canvas, node| draw_placeholder(canvas, node, "media audio", "play"),
        },
        _ => return None,
    })
}

fn draw_icon(canvas: &mut Canvas, node: &Node<'_>) {
    let Some(path) = node.get_value(&["name"]).and_then(|name| name.str_at("svgPath")) else {
        return write_icon(canvas, &node.get_text(&["name"]));
    };
    canvas.open_tag("svg", &[("class", "icon filled"), ("viewBox", "0 0 24 24")]);
    canvas.open_tag("path", &[("d", path)]);
    canvas.write_markup("</path></svg>");
}

fn draw_placeholder(canvas: &mut Canvas, node: &Node<'_>, class: &'static str, icon: &str) {
    let url = node.get_text(&["url"]);
    let variant = node.get_text(&["variant", "usageHint"]);
    canvas.open_element(class, &[("data-variant", &variant), ("title", &url)]);
    write_icon(canvas, icon);
    canvas.write_text_element("description", &node.get_text(&["description", "altText"]));
    canvas.write_text_element("url", &url);
    canvas.close_element();
}
