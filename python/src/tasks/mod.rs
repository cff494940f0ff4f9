//! What the commands other than `check` do, on Python items. Results pass to Python as the JSON and
//! the text that the commands print.

mod catalog;
mod dataset;
mod diff;
mod generate;
mod notebook;
mod render;
mod rewrite;
mod summary;

pub use catalog::check_catalogs;
pub use dataset::{classify_duplicates, compute_stats};
pub use diff::compare_verdicts;
pub use generate::generate_rows;
pub use notebook::{embed_page, format_rendering_html, format_verdict_html};
pub use render::{build_gallery, render_item, render_items};
pub use rewrite::{convert_item, convert_items, fix_item, fix_items};
pub use summary::{build_report, summarize_verdicts};

use a2ui_batch::{Document, Verdict};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::fmt::Display;

fn create_value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn convert_template_error(error: impl Display) -> PyErr {
    PyRuntimeError::new_err(format!("the HTML cannot be rendered: {error}"))
}

/// Parses `line`, a JSON verdict, and returns both its JSON and its fields.
fn parse_verdict(line: &str) -> PyResult<(Document, Verdict)> {
    let json = line.parse::<Document>().ok();
    let verdict = json.as_ref().and_then(|json| Verdict::from_json(json.value()));
    json.zip(verdict).ok_or_else(|| {
        create_value_error(
            "an item is not a verdict of this release; pass the result of check_many",
        )
    })
}
