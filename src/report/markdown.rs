//! The summary of a run as Markdown, for a pull request.

use super::ranking::Ranking;
use super::summary_tables::build_count_tables;
use super::terminal::{format_status_counts, format_valid_rate};
use crate::batch::{LabelFields, Summary};
use std::fmt::Write;

/// Returns the tables of `summary`, whose labels were read from `fields`.
pub fn format_summary(summary: &Summary, fields: &LabelFields) -> String {
    let mut out = String::new();
    _ = writeln!(out, "**Valid rate: {}**\n", format_valid_rate(summary.total()));
    _ = writeln!(out, "{}\n", format_status_counts(summary));

    let ranking = Ranking::new(summary, fields);
    ranking.table.write_markdown(&mut out);
    _ = writeln!(out, "\n{}", ranking.notes.join(" "));
    for table in build_count_tables(summary) {
        out.push('\n');
        table.write_markdown(&mut out);
    }
    out
}
