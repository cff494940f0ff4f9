//! The Markdown of a `Text`. HTML in it is shown as text, and a link or an image as its label.

use super::canvas::{Canvas, MAX_TEXT_CHARS};
use crate::report::html::text::truncate_text;
use pulldown_cmark::{Event, Parser, Tag};

pub(super) fn write_markdown(canvas: &mut Canvas, text: &str) {
    let mut end_tags = Vec::new();
    for event in Parser::new(&truncate_text(text, MAX_TEXT_CHARS)) {
        match event {
            Event::Start(tag) => end_tags.push(write_start_tag(canvas, &tag)),
            Event::End(_) => canvas.write_markup(end_tags.pop().unwrap_or_default()),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                canvas.write_text(&text);
            }
            Event::Code(code) => {
                canvas.write_markup("<code>");
                canvas.write_text(&code);
                canvas.write_markup("</code>");
            }
            Event::SoftBreak => canvas.write_markup(" "),
            Event::HardBreak => canvas.write_markup("<br>"),
            Event::Rule => canvas.write_markup(r#"<div class="divider"></div>"#),
            // The other events belong to extensions, which are not enabled.
            _ => {}
        }
    }
}

/// Appends the start tag of the element for `tag`, and returns its end tag.
fn write_start_tag(canvas: &mut Canvas, tag: &Tag<'_>) -> &'static str {
    let (start_tag, end_tag) = match tag {
        Tag::Heading { level, .. } => {
            canvas.open_element("heading", &[("data-variant", &level.to_string())]);
            return "</div>";
        }
        Tag::List(Some(first_number)) => {
            canvas.open_tag("ol", &[("start", &first_number.to_string())]);
            return "</ol>";
        }
        Tag::List(None) => ("<ul>", "</ul>"),
        Tag::Item => ("<li>", "</li>"),
        Tag::Emphasis => ("<em>", "</em>"),
        Tag::Strong => ("<strong>", "</strong>"),
        Tag::Link { .. } | Tag::Image { .. } => ("<u>", "</u>"),
        Tag::BlockQuote(_) => ("<blockquote>", "</blockquote>"),
        Tag::CodeBlock(_) => (r#"<div class="code-block">"#, "</div>"),
        _ => ("<div>", "</div>"),
    };
    canvas.write_markup(start_tag);
    end_tag
}
