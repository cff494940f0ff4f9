//! The buffer that a drawing is written to. It escapes all text, and bounds the size.

use crate::report::html::text::{replace_controls_in_lines, truncate_text};
use minijinja::HtmlEscape;
use std::fmt::Write;

/// How much of one text is drawn.
pub(super) const MAX_TEXT_CHARS: usize = 2_000;

pub(super) struct Canvas {
    html: String,
    max_bytes: usize,
    is_truncated: bool,
}

impl Canvas {
    pub fn new(max_bytes: usize) -> Self {
        Canvas { html: String::new(), max_bytes, is_truncated: false }
    }

    /// Returns whether there is room for another item. If not, the drawing is marked as truncated.
    /// Every loop over model output must call it.
    pub fn check_capacity(&mut self) -> bool {
        self.is_truncated |= self.html.len() >= self.max_bytes;
        !self.is_truncated
    }

    /// Appends markup of this program's own.
    pub fn write_markup(&mut self, markup: &'static str) {
        self.html.push_str(markup);
    }

    pub fn write_text(&mut self, text: &str) {
        let text = replace_controls_in_lines(&truncate_text(text, MAX_TEXT_CHARS));
        _ = write!(self.html, "{}", HtmlEscape(&text));
    }

    /// Opens a `tag` element. Attributes with an empty value are left out.
    pub fn open_tag(&mut self, tag: &'static str, attributes: &[(&'static str, &str)]) {
        self.html.extend(["<", tag]);
        self.write_attributes(attributes);
        self.html.push('>');
    }

    /// Opens a `div` of `class`. Attributes with an empty value are left out.
    pub fn open_element(&mut self, class: &'static str, attributes: &[(&'static str, &str)]) {
        self.html.extend(["<div class=\"", class, "\""]);
        self.write_attributes(attributes);
        self.html.push('>');
    }

    fn write_attributes(&mut self, attributes: &[(&'static str, &str)]) {
        for (name, value) in attributes.iter().filter(|(_, value)| !value.is_empty()) {
            self.html.extend([" ", name, "=\""]);
            self.write_text(value);
            self.html.push('"');
        }
    }

    pub fn close_element(&mut self) {
        self.html.push_str("</div>");
    }

    /// Appends a `div` of `class` that holds `text`, or nothing if `text` is empty.
    pub fn write_text_element(&mut self, class: &'static str, text: &str) {
        if !text.is_empty() {
            self.open_element(class, &[]);
            self.write_text(text);
            self.close_element();
        }
    }

    pub fn into_html(mut self) -> String {
        if self.is_truncated {
            self.write_text_element("notice", "The rest is too large to draw here.");
        }
        self.html
    }
}
