//! `diff`.

use super::create_value_error;
use a2ui_batch::Document;
use a2ui_batch::report::diff::{Comparison, ComparisonError, StoredVerdict};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

/// Compares two runs of JSON verdicts. Returns the summary as JSON, the changes as JSON Lines, and
/// the text.
#[pyfunction]
pub fn compare_verdicts(
    py: Python<'_>,
    old_lines: Vec<PyBackedStr>,
    new_lines: Vec<PyBackedStr>,
) -> PyResult<(String, String, String)> {
    py.detach(|| {
        let old = parse_run("old", &old_lines)?;
        let new = parse_run("new", &new_lines)?;
        let comparison = Comparison::new(&old, &new).map_err(|error| {
            let keyword = match error {
                ComparisonError::MixedGranularity => "per_turn",
                ComparisonError::NoMatch => "id_field",
            };
            create_value_error(format!("{error}; check both runs with the same {keyword}="))
        })?;
        let [mut summary, mut changes, mut text] = [const { String::new() }; 3];
        comparison.write_summary_json(&mut summary);
        comparison.write_json_lines(&mut changes);
        comparison.write_text(&mut text);
        Ok((summary, changes, text))
    })
}

fn parse_run(name: &str, lines: &[PyBackedStr]) -> PyResult<Vec<StoredVerdict>> {
    if lines.is_empty() {
        return Err(create_value_error(format!("{name} has no verdicts")));
    }
    let parse_line = |(index, line): (usize, &PyBackedStr)| {
        let json = line.parse::<Document>().ok();
        let verdict = json.and_then(|json| StoredVerdict::from_json(json.value()));
        verdict.ok_or_else(|| create_value_error(format!("{name}[{index}] is not a verdict")))
    };
    lines.iter().enumerate().map(parse_line).collect()
}
