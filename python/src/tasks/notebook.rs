//! The HTML that a notebook shows.

use super::{convert_template_error, parse_verdict};
use crate::json;
use a2ui_batch::report::html::notebook;
use a2ui_batch::{Arena, Record};
use pyo3::prelude::*;

/// Returns a fragment for the JSON verdict `line`.
#[pyfunction]
pub fn format_verdict_html(line: &str) -> PyResult<String> {
    let (json, verdict) = parse_verdict(line)?;
    let mut record = Record::new(&[]);
    record.id = json.value().get("id").copied();
    notebook::render_verdict(&verdict.format_name(&record), &verdict)
        .map_err(convert_template_error)
}

/// Returns a page with the JSON verdict `line` and a drawing of `surfaces`.
#[pyfunction]
pub fn format_rendering_html(line: &str, surfaces: &Bound<'_, PyAny>) -> PyResult<String> {
    let (_, verdict) = parse_verdict(line)?;
    let arena = Arena::new();
    let surfaces = json::from_python(&arena, surfaces)?;
    notebook::render_record_page(verdict, surfaces).map_err(convert_template_error)
}

/// Returns a sandboxed frame that shows `page`.
#[pyfunction]
pub fn embed_page(page: &str) -> PyResult<String> {
    notebook::embed_page(page).map_err(convert_template_error)
}
