//! The statistics of a dataset as text, with a bar for each count. Every name is escaped.

use super::number::format_number;
use super::table::{Alignment, Table};
use crate::batch::Status;
use crate::batch::stats::{Coverage, Stats};
use crate::catalog::Catalogs;
use crate::diagnostic::escape::escape_and_truncate_to;
use std::fmt::Write;

/// The width, in characters, of the bar of the largest count.
const BAR_WIDTH: usize = 30;

/// The blocks that are one to seven eighths of a character wide.
const PARTIAL_BLOCKS: [char; 7] = ['▏', '▎', '▍', '▌', '▋', '▊', '▉'];

/// How many bars a section has for names that a catalog declares, and for those that models choose.
const MAX_DECLARED_BARS: usize = 100;
const MAX_INVENTED_BARS: usize = 15;

const MAX_NAME_CHARS: usize = 40;
const MAX_LINE_CHARS: usize = 100;

/// Returns `stats` as text. What is unused is found in `catalogs`.
pub fn format_stats(stats: &Stats, catalogs: &Catalogs) -> String {
    let mut text = String::new();
    let out = &mut text;
    let counts = stats.counts();
    let statuses = Status::ALL.map(|status| format!("{} {}", counts.of(status), status.name()));
    _ = writeln!(out, "{} record(s): {}", counts.records(), statuses.join(", "));
    let (distinct_count, duplicate_count) = (stats.distinct_count(), stats.duplicate_count());
    _ = writeln!(out, "{distinct_count} distinct UI(s), {duplicate_count} duplicate(s)");
    write_bars("versions", &stats.list_protocols(), MAX_DECLARED_BARS, out);
    write_bars("formats", &stats.list_formats(), MAX_DECLARED_BARS, out);
    write_sizes(stats, out);

    let coverage = stats.compare_with_catalogs(catalogs);
    write_components(stats, &coverage, out);
    write_bars("functions", &stats.list_functions(), MAX_DECLARED_BARS, out);
    write_names("unused functions", &coverage.unused_functions, out);
    write_bars("actions", &stats.list_actions(), MAX_INVENTED_BARS, out);
    text
}

fn write_sizes(stats: &Stats, out: &mut String) {
    let mut table = Table::default();
    table.add_column("", Alignment::Left);
    for heading in ["min", "p50", "p95", "max", "mean"] {
        table.add_column(heading, Alignment::Right);
    }
    for metric in stats.sizes().iter().filter(|metric| metric.count() > 0) {
        let mut row = vec![metric.name().to_owned()];
        let percentiles = [0, 50, 95, 100].map(|percent| metric.find_percentile(percent));
        row.extend(percentiles.iter().flatten().map(f64::to_string));
        row.push(format_number(metric.mean()));
        table.rows.push(row);
    }
    if !table.rows.is_empty() {
        out.push_str("\nsizes of the valid records:\n");
        table.write_aligned(out);
    }
    let depths: Vec<_> = stats.iter_depths().map(|(it, count)| (it.to_string(), count)).collect();
    write_bars("valid records by depth", &depths, MAX_DECLARED_BARS, out);
}

fn write_components(stats: &Stats, coverage: &Coverage<'_>, out: &mut String) {
    let components = stats.list_components();
    let used_count = components.len() - coverage.undeclared_components.len();
    let declared_count = used_count + coverage.unused_components.len();
    let title = format!("components ({used_count} of the {declared_count} declared types)");
    write_bars(&title, &components, MAX_DECLARED_BARS, out);
    write_names("unused components", &coverage.unused_components, out);
    let undeclared = &coverage.undeclared_components;
    write_names("undeclared components", undeclared, out);

    let mut properties = Vec::new();
    for (type_name, _) in &components {
        let uses = stats.list_properties(type_name).into_iter();
        properties.extend(uses.map(|(name, count)| (format!("{type_name}.{name}"), count)));
    }
    properties.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    write_bars("properties", &properties, MAX_INVENTED_BARS, out);
    let mut unused = Vec::new();
    for (type_name, names) in &coverage.unused_properties {
        unused.extend(names.iter().map(|name| format!("{type_name}.{name}")));
    }
    write_names("unused properties of the used components", &unused, out);
}

/// Appends `title` and the first `max_count` of `entries`, or nothing if there are none.
fn write_bars(
    title: &str,
    entries: &[(impl AsRef<str>, usize)],
    max_count: usize,
    out: &mut String,
) {
    let listed = &entries[..entries.len().min(max_count)];
    let Some(largest) = listed.iter().map(|(_, count)| *count).max() else { return };
    let names: Vec<_> = listed.iter().map(|(name, _)| escape_name(name.as_ref())).collect();
    let name_width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let count_width = largest.to_string().len();
    _ = writeln!(out, "\n{title}:");
    for (name, (_, count)) in names.iter().zip(listed) {
        let bar = format_bar(*count, largest);
        _ = writeln!(out, "  {name:<name_width$}  {count:>count_width$}  {bar}");
    }
    if entries.len() > listed.len() {
        _ = writeln!(out, "  and {} more; --json lists them", entries.len() - listed.len());
    }
}

/// Returns a bar in proportion to `count`. It is never empty, so a rare name is still visible.
fn format_bar(count: usize, largest: usize) -> String {
    let eighths = (count * BAR_WIDTH * 8 / largest).max(1);
    let mut bar = "█".repeat(eighths / 8);
    bar.extend((eighths % 8).checked_sub(1).map(|index| PARTIAL_BLOCKS[index]));
    bar
}

/// Appends `title` and `names` on wrapped lines, or nothing if there are none.
fn write_names(title: &str, names: &[impl AsRef<str>], out: &mut String) {
    if names.is_empty() {
        return;
    }
    _ = write!(out, "\n{title} ({}):", names.len());
    let mut line_chars = MAX_LINE_CHARS;
    for (index, name) in names.iter().enumerate() {
        let name = escape_name(name.as_ref());
        let char_count = name.chars().count() + ", ".len();
        if line_chars + char_count > MAX_LINE_CHARS {
            out.push_str("\n ");
            line_chars = 1;
        }
        _ = write!(out, " {name}{}", if index + 1 < names.len() { "," } else { "\n" });
        line_chars += char_count;
    }
}

fn escape_name(name: &str) -> String {
    escape_and_truncate_to(name, MAX_NAME_CHARS)
}
