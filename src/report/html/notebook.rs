//! HTML fragments for the output cell of a notebook.
//!
//! A fragment has no `<style>` or `<script>` element, so it cannot change the notebook around it.
//! What needs either is a whole page inside a sandboxed frame. Each function fails only if its
//! template cannot be rendered.

use super::record_view::RecordView;
use super::render_template;
use crate::batch::render::Rendering;
use crate::batch::{LabelFields, Summary, Verdict};
use crate::json::Value;
use crate::report::number::format_score;
use crate::report::ranking::Ranking;
use crate::report::summary_tables::build_count_tables;
use crate::report::terminal::{format_status_counts, format_valid_rate};
use minijinja::Error;
use serde_json::json;

/// Returns the status, the score and the diagnostics of `verdict`, on the record named `name`.
pub fn render_verdict(name: &str, verdict: &Verdict) -> Result<String, Error> {
    let score = format_score(Some(verdict.score()));
    let record = RecordView::from_verdict(name, verdict);
    render_template("verdict.html", json!({"record": record, "score": score}))
}

/// Returns the tables of `summary`, whose labels were read from `fields`.
pub fn render_summary(summary: &Summary, fields: &LabelFields) -> Result<String, Error> {
    let ranking = Ranking::new(summary, fields);
    let data = json!({
        "valid_rate": format_valid_rate(summary.total()),
        "status_counts": format_status_counts(summary),
        "ranking": ranking.table,
        "notes": ranking.notes,
        "count_tables": build_count_tables(summary),
    });
    render_template("summary.html", data)
}

/// Returns a whole page with the diagnostics of `verdict`, and a drawing and an outline of
/// `surfaces`, which are those of a [`Rendering`]. Pass it to [`embed_page`].
pub fn render_record_page(verdict: Verdict, surfaces: Value<'_>) -> Result<String, Error> {
    let mut record = RecordView::from_verdict("", &verdict);
    record.add_surfaces(&Rendering { verdict, surfaces });
    render_template("record.html", json!({"title": "A2UI", "record": record}))
}

/// Returns a frame that shows `page`, and takes its height.
pub fn embed_page(page: &str) -> Result<String, Error> {
    render_template("frame.html", json!({"page": page}))
}
