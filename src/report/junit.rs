//! JUnit XML with one test case per record. The header contains the totals, so the caller buffers
//! the cases until the run has ended.

use crate::batch::{Status, Summary, Verdict};
use crate::diagnostic::escape::replace_control_characters;
use crate::input::Record;
use std::fmt::Write;

pub(crate) const FOOTER: &str = "</testsuite>\n</testsuites>\n";

/// Escapes `text`. XML cannot represent most control characters, so they are replaced.
fn escape_xml(text: &str) -> String {
    let text = replace_control_characters(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub(crate) fn format_header(summary: &Summary) -> String {
    let test_count = summary.records();
    let error_count = summary.count(Status::Unreadable);
    let no_ui_count = summary.count(Status::NoUi) - summary.counts().expected_no_ui_count();
    let skipped_count = if summary.requires_ui { 0 } else { no_ui_count };
    let failure_count = summary.count(Status::Invalid) + no_ui_count - skipped_count;
    let attributes = format!(
        r#"name="a2ui-batch" tests="{test_count}" failures="{failure_count}" errors="{error_count}" skipped="{skipped_count}""#
    );
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {attributes}>\n<testsuite {attributes}>\n"
    )
}

/// Appends the `<testcase>` of `record`. One without UI fails if `requires_ui`, or else is skipped.
pub(crate) fn write_test_case(
    record: &Record<'_>,
    verdict: &Verdict,
    requires_ui: bool,
    out: &mut String,
) {
    _ = write!(
        out,
        r#"<testcase classname="{}" name="{}">"#,
        escape_xml(record.source),
        escape_xml(&verdict.format_name(record))
    );
    match (verdict.errors.first(), verdict.status) {
        (Some(first_error), status) => {
            let element = if status == Status::Unreadable { "error" } else { "failure" };
            let lines: Vec<_> =
                verdict.errors.iter().map(|error| escape_xml(&error.to_string())).collect();
            _ = write!(
                out,
                r#"<{element} type="{}" message="{}">{}</{element}>"#,
                first_error.code,
                escape_xml(&first_error.message),
                lines.join("\n")
            );
        }
        (None, _) if verdict.counts_as_valid() => {}
        (None, Status::NoUi) if requires_ui => {
            out.push_str(r#"<failure type="no_ui" message="the record holds no UI"/>"#)
        }
        (None, _) => out.push_str(r#"<skipped message="the record holds no UI"/>"#),
    }
    out.push_str("</testcase>\n");
}
