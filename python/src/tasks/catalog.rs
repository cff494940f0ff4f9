//! `check_catalog`.

use a2ui_batch::report::catalog;
use pyo3::prelude::*;
use std::path::PathBuf;

/// Returns the JSON and the text of the result for each catalog in `documents`, which are file
/// names with their JSON text.
#[pyfunction]
pub fn check_catalogs(py: Python<'_>, documents: Vec<(PathBuf, String)>) -> Vec<(String, String)> {
    let results = py.detach(|| catalog::check_catalogs(&documents));
    results.iter().map(|result| (result.format_json(), result.format_text())).collect()
}
