//! The HTML pages: the report of `check`, the gallery of `render`, and fragments for a notebook.
//!
//! A page is one file that loads nothing. The templates escape every value but a drawing, which
//! escapes its own text, and the script only shows and hides elements. So model output is never
//! interpreted as markup.

mod drawing;
mod excerpt;
mod gallery;
pub mod notebook;
mod record_view;
mod report_page;
mod sampler;
mod text;

pub use gallery::{Gallery, GalleryBatch};
pub use report_page::render_report;
pub use sampler::{ExampleBatch, Sampler};

use crate::batch::{Status, Summary};
use crate::diagnostic::escape::replace_control_characters;
use serde_json::{Value as Json, json};

/// The `.html` extension enables auto-escaping.
const TEMPLATES: [(&str, &str); 11] = [
    ("base.html", include_str!("assets/base.html")),
    ("report.html", include_str!("assets/report.html")),
    ("gallery.html", include_str!("assets/gallery.html")),
    ("record.html", include_str!("assets/record.html")),
    ("frame.html", include_str!("assets/frame.html")),
    ("verdict.html", include_str!("assets/verdict.html")),
    ("summary.html", include_str!("assets/summary.html")),
    ("page.css", include_str!("assets/page.css")),
    ("drawing.css", include_str!("assets/drawing.css")),
    ("page.js", include_str!("assets/page.js")),
    ("tabs.js", include_str!("assets/tabs.js")),
];

/// What the top of a page says about its run.
pub struct PageHeader<'h> {
    /// The title of the page.
    pub title: &'h str,
    /// The command or the call that made the page.
    pub command_line: &'h str,
}

/// Renders the template `name` with `data`, an object, and with what `base.html` reads of `header`
/// and `summary`.
fn render_page(
    name: &str,
    header: &PageHeader<'_>,
    summary: &Summary,
    mut data: Json,
) -> Result<String, minijinja::Error> {
    data["version"] = env!("CARGO_PKG_VERSION").into();
    data["title"] = replace_control_characters(header.title).into();
    data["command_line"] = replace_control_characters(header.command_line).into();
    data["date"] = jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M UTC").to_string().into();
    data["statuses"] = json!(Status::ALL.map(|status| (status.name(), summary.count(status))));
    data["repaired"] = summary.repaired().into();
    data["truncated"] = summary.truncated().into();
    data["code_names"] = summary.codes().iter().map(|(code, _)| code.name()).collect();
    render_template(name, data)
}

fn render_template(name: &str, data: Json) -> Result<String, minijinja::Error> {
    let mut environment = minijinja::Environment::new();
    environment.set_loader(|name| {
        let template = TEMPLATES.iter().find(|(template_name, _)| *template_name == name);
        Ok(template.map(|(_, source)| (*source).to_owned()))
    });
    environment.get_template(name)?.render(minijinja::value::Serde(data))
}
