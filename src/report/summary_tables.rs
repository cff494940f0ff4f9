//! The tables of codes and of frequent diagnostics, which Markdown and a notebook both show.

use super::table::{Alignment, Table};
use crate::batch::Summary;

/// How many of the most frequent diagnostics are listed.
const TOP_DIAGNOSTIC_COUNT: usize = 10;

/// Returns the tables of `summary` that have rows. The last column of each is a number of records.
pub(super) fn build_count_tables(summary: &Summary) -> Vec<Table> {
    let code_rows = summary.codes().into_iter().map(|(code, count)| {
        let severity = if summary.is_only_warning(code) { "warning" } else { "error" };
        [code.name().into(), severity.into(), count.to_string()]
    });
    let diagnostics = summary.faults().into_iter().take(TOP_DIAGNOSTIC_COUNT);
    let diagnostic_rows = diagnostics
        .map(|(code, subject, count)| [subject.into(), code.name().into(), count.to_string()]);
    let mut tables = vec![
        build_count_table(["code", "severity"], code_rows),
        build_count_table(["subject", "code"], diagnostic_rows),
    ];
    tables.retain(|table| !table.rows.is_empty());
    tables
}

fn build_count_table(headings: [&str; 2], rows: impl Iterator<Item = [String; 3]>) -> Table {
    let mut table = Table { rows: rows.map(Vec::from).collect(), ..Table::default() };
    for heading in headings {
        table.add_column(heading, Alignment::Left);
    }
    table.add_column("records", Alignment::Right);
    table
}
