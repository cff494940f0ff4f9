//! Diagnostics in the style of a compiler, and the summary of a run.
//!
//! The text contains ANSI color codes, which the caller strips unless it writes to a terminal.
//! Control characters in model output are replaced, so that it cannot inject escape sequences.

use super::number::{format_interval, format_percentage, format_score};
use super::ranking::Ranking;
use crate::batch::{LabelFields, RecordStatistics, Status, Summary, Verdict};
use crate::diagnostic::escape::replace_control_characters;
use crate::diagnostic::{Diagnostic, escape_and_truncate};
use crate::input::Record;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Padding, Renderer, Snippet};
use std::fmt::Write;
use std::ops::Range;

// How much of a line an excerpt shows before and after the start of a span.
const EXCERPT_BYTES_BEFORE: usize = 40;
const EXCERPT_BYTES_AFTER: usize = 70;

/// How many of the most frequent diagnostics the summary lists.
const TOP_DIAGNOSTIC_COUNT: usize = 10;

/// Appends every error and warning of `verdict`.
pub(crate) fn write_diagnostics(record: &Record<'_>, verdict: &Verdict, out: &mut String) {
    for (level, diagnostic) in list_diagnostics(verdict) {
        write_diagnostic(record, verdict, level, diagnostic, out);
    }
}

/// Returns the errors and then the warnings of `verdict`, each with its level.
pub(super) fn list_diagnostics(
    verdict: &Verdict,
) -> impl Iterator<Item = (Level<'static>, &Diagnostic)> {
    let errors = verdict.errors.iter().map(|error| (Level::ERROR, error));
    errors.chain(verdict.warnings.iter().map(|warning| (Level::WARNING, warning)))
}

/// Returns the code in the heading of `diagnostic`.
pub(super) fn get_shown_code(verdict: &Verdict, diagnostic: &Diagnostic) -> &'static str {
    if verdict.status == Status::Unreadable { "unreadable" } else { diagnostic.code.name() }
}

pub(super) fn write_diagnostic(
    record: &Record<'_>,
    verdict: &Verdict,
    level: Level<'_>,
    diagnostic: &Diagnostic,
    out: &mut String,
) {
    let code = get_shown_code(verdict, diagnostic);
    let header = Group::with_title(level.clone().primary_title(&diagnostic.message).id(code))
        .element(Origin::path(format_origin(record, verdict, diagnostic)));
    let help = diagnostic.help.as_ref().map(|help| Level::HELP.message(help));
    let renderer = Renderer::styled();
    match find_response_text(record, diagnostic).zip(diagnostic.span.clone()) {
        None => out.push_str(&renderer.render(&[header.elements(help)])),
        Some((text, span)) => {
            let (excerpt, span) = extract_excerpt(text, span);
            let snippet = Snippet::source(excerpt)
                .line_start(diagnostic.line.unwrap_or(1))
                .annotation(AnnotationKind::Primary.span(span));
            // A snippet with a path would show the column within the excerpt, and one without a
            // path gets an empty `:::` heading unless it starts a group.
            let mut body = Group::with_level(level.clone()).element(snippet);
            if let Some(help) = help {
                body = body.element(Padding).element(help);
            }
            // The renderer ends the first group with an extra gutter line, unless it is empty.
            let rendered = renderer.render(&[Group::with_level(level), header, body]);
            out.push_str(rendered.trim_start_matches('\n'));
        }
    }
    out.push_str("\n\n");
}

/// Returns the source and row of `record`, followed by the location of `diagnostic` in it.
fn format_origin(record: &Record<'_>, verdict: &Verdict, diagnostic: &Diagnostic) -> String {
    let source = replace_control_characters(record.source);
    // If the whole file is the response, an editor can open this position.
    if matches!(record.fields, crate::Value::Null)
        && let (Some(line), Some(column)) = (diagnostic.line, diagnostic.column)
    {
        return format!("{source}:{line}:{column}");
    }
    let mut details = Vec::new();
    if record.id.is_some() {
        details.push(format!("id {}", escape_and_truncate(&record.name())));
    }
    details.extend(describe_location(diagnostic, verdict));
    let mut origin = format!("{source}:{}", record.row);
    if !details.is_empty() {
        _ = write!(origin, " ({})", details.join(", "));
    }
    origin
}

/// Returns the turn of `diagnostic` if there are several, then its line and column or its path.
pub(super) fn describe_location(diagnostic: &Diagnostic, verdict: &Verdict) -> Vec<String> {
    let mut details = Vec::new();
    if (verdict.turns > 1 || verdict.turn.is_some())
        && let Some(turn) = diagnostic.turn
    {
        details.push(format!("turn {turn}"));
    }
    if let (Some(line), Some(column)) = (diagnostic.line, diagnostic.column) {
        details.push(format!("line {line}, column {column}"));
    } else if let Some(path) = diagnostic.path.as_deref() {
        details.push(escape_and_truncate(path));
    }
    details
}

/// Returns the text of the turn that `diagnostic` refers to, if that turn was recorded as text.
fn find_response_text<'a>(record: &Record<'a>, diagnostic: &Diagnostic) -> Option<&'a str> {
    let turns = record.turns.as_ref().ok()?;
    turns.get(diagnostic.turn?).or(turns.last())?.text()
}

/// Returns the part of the line around `span`, and the range of `span` within that excerpt.
fn extract_excerpt(text: &str, span: Range<usize>) -> (String, Range<usize>) {
    let window_start = text.floor_char_boundary(span.start.saturating_sub(EXCERPT_BYTES_BEFORE));
    let window_end = text.floor_char_boundary(span.start + EXCERPT_BYTES_AFTER);
    let before = &text[window_start..span.start];
    let after = &text[span.start..window_end];
    let (prefix, before) = match before.rsplit_once('\n') {
        Some((_, line)) => ("", line),
        None if window_start > 0 => ("…", before),
        None => ("", before),
    };
    let (after, suffix) = match after.split_once('\n') {
        Some((line, _)) => (line, ""),
        None if window_end < text.len() => (after, "…"),
        None => (after, ""),
    };
    let (highlighted, rest) = after.split_at(span.len().min(after.len()));
    let mut excerpt = format!("{prefix}{}", replace_control_characters(before));
    let start = excerpt.len();
    excerpt.push_str(&replace_control_characters(highlighted));
    let end = excerpt.len();
    excerpt.extend([&replace_control_characters(rest), suffix]);
    (excerpt, start..end)
}

/// Appends the counts by status and by code, the most frequent diagnostics, and the groups. The
/// labels of `summary` were read from `fields`.
pub fn write_summary(summary: &Summary, fields: &LabelFields, out: &mut String) {
    _ = writeln!(out, "{}", format_status_counts(summary));
    let rated_count = summary.counts().judged(summary.requires_ui);
    let pass_rate = format_percentage(summary.pass_rate());
    _ = write!(out, "pass rate: {pass_rate}, {} of {rated_count}", summary.count(Status::Valid));
    if rated_count < summary.records() {
        out.push_str(", leaving out those with no UI");
    }
    _ = writeln!(out, "\nvalid rate: {}", format_valid_rate(summary.total()));
    _ = writeln!(out, "mean score: {}", format_score(summary.total().mean_score()));

    let code_lines = summary.codes().into_iter().map(|(code, count)| {
        let severity = if summary.is_only_warning(code) { " (warning)" } else { "" };
        format!("{count:>9}  {code}{severity}")
    });
    let title = if summary.counts_turns { "turns by code" } else { "records by code" };
    write_section(title, code_lines, out);

    let top_diagnostics = summary.faults().into_iter().take(TOP_DIAGNOSTIC_COUNT);
    let diagnostic_lines =
        top_diagnostics.map(|(code, subject, count)| format!("{count:>9}  {subject}: {code}"));
    write_section("most frequent diagnostics", diagnostic_lines, out);
    write_fixable_counts(summary, out);

    if !fields.is_empty() {
        let ranking = Ranking::new(summary, fields);
        out.push_str("\nvalid rate by group:\n");
        ranking.table.write_aligned(out);
        _ = writeln!(out, "  {}", ranking.notes.join("\n  "));
    }
    write_candidate_version_note(summary, out);
}

fn write_fixable_counts(summary: &Summary, out: &mut String) {
    let safe_count = summary.fixable_count(crate::Safety::Safe);
    let unsafe_count = summary.fixable_count(crate::Safety::Unsafe);
    if safe_count + unsafe_count > 0 {
        _ = writeln!(
            out,
            "\nfixable diagnostics: {safe_count} with `a2ui-batch fix`, {unsafe_count} more with --unsafe"
        );
    }
}

/// Appends a note if any record is in `v1.0`, since a valid one still fails in a current renderer.
fn write_candidate_version_note(summary: &Summary, out: &mut String) {
    let count = summary.candidate_version_count();
    if count > 0 {
        let subject = if count == 1 { "record uses" } else { "records use" };
        _ = writeln!(
            out,
            "\nnote: {count} {subject} protocol version v1.0, which no current A2UI release reads; the released version is 1.0"
        );
    }
}

fn format_status_count(summary: &Summary, status: Status) -> String {
    let detail = match status {
        Status::Valid if summary.repaired() > 0 => format!(" ({} repaired)", summary.repaired()),
        Status::Invalid if summary.truncated() > 0 => {
            format!(" ({} truncated)", summary.truncated())
        }
        _ => String::new(),
    };
    format!("{} {}{detail}", summary.count(status), status.name())
}

/// Returns the number of records, followed by the number with each status.
pub(super) fn format_status_counts(summary: &Summary) -> String {
    let record_count = summary.records();
    let plural = if record_count == 1 { "" } else { "s" };
    let status_counts = Status::ALL.map(|status| format_status_count(summary, status)).join(", ");
    let noun = if summary.counts_turns { "turn" } else { "record" };
    format!("{record_count} {noun}{plural}: {status_counts}")
}

/// Returns the valid rate of `statistics` as a percentage and as "N of M", with its interval.
pub(super) fn format_valid_rate(statistics: &RecordStatistics) -> String {
    format!(
        "{}, {} of {} (95% interval {})",
        format_percentage(statistics.valid_rate()),
        statistics.valid_count(),
        statistics.counts().records(),
        format_interval(statistics.valid_rate_interval())
    )
}

/// Appends `title` and `lines`, or nothing if there are no lines.
fn write_section(title: &str, lines: impl Iterator<Item = String>, out: &mut String) {
    for (index, line) in lines.enumerate() {
        if index == 0 {
            _ = writeln!(out, "\n{title}:");
        }
        _ = writeln!(out, "{line}");
    }
}
