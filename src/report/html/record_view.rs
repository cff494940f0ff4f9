//! One record as a page shows it. Each part is truncated, so its size is bounded.

use super::drawing::draw_surfaces;
use super::excerpt::{self, MAX_EXCERPT_BYTES, ResponseExcerpt, Severity};
use super::text::{replace_controls_in_lines, truncate_text};
use crate::batch::render::Rendering;
use crate::batch::{Verdict, list_counted_codes};
use crate::diagnostic::escape::replace_control_characters;
use crate::diagnostic::{Code, Diagnostic, escape_and_truncate};
use crate::input::Record;
use crate::report::terminal::describe_location;
use bumpalo::Bump;
use serde::Serialize;

const MAX_DIAGNOSTIC_COUNT: usize = 20;
/// How many of the user's messages are shown: the first, and the last ones.
const MAX_PROMPT_COUNT: usize = 4;
const MAX_PROMPT_CHARS: usize = 1_500;
/// About 400 components.
const MAX_DRAWING_BYTES: usize = 64_000;

#[derive(Default, Serialize)]
pub(super) struct RecordView {
    id: String,
    location: String,
    status: &'static str,
    codes: Vec<&'static str>,
    diagnostics: Vec<DiagnosticView>,
    omitted_diagnostic_count: usize,
    prompts: Vec<String>,
    responses: Vec<ResponseExcerpt>,
    /// HTML, which the template does not escape again.
    drawing: String,
    outline: String,
    /// Whether there was not enough memory for the drawing.
    pub is_too_large: bool,
}

#[derive(Serialize)]
struct DiagnosticView {
    code: &'static str,
    severity: Severity,
    message: String,
    help: Option<String>,
    location: String,
}

/// Returns the diagnostics of `verdict` that are listed, errors first.
fn list_diagnostics(verdict: &Verdict) -> Vec<(Severity, &Diagnostic)> {
    let errors = verdict.errors.iter().map(|error| (Severity::Error, error));
    let warnings = verdict.warnings.iter().map(|warning| (Severity::Warning, warning));
    errors.chain(warnings).take(MAX_DIAGNOSTIC_COUNT).collect()
}

impl RecordView {
    /// Creates a view of `record` with the diagnostics of `verdict`.
    pub fn new(record: &Record<'_>, verdict: &Verdict) -> Self {
        RecordView {
            location: format!("{}:{}", replace_control_characters(record.source), record.row),
            ..RecordView::from_verdict(&verdict.format_name(record), verdict)
        }
    }

    /// Creates a view with the diagnostics of `verdict`, on the record named `name`.
    pub fn from_verdict(name: &str, verdict: &Verdict) -> Self {
        let listed = list_diagnostics(verdict);
        let diagnostics = listed.iter().map(|&(severity, diagnostic)| DiagnosticView {
            code: diagnostic.code.name(),
            severity,
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            location: describe_location(diagnostic, verdict).join(", "),
        });
        RecordView {
            id: escape_and_truncate(name),
            status: verdict.status.name(),
            codes: list_counted_codes(verdict).into_iter().map(Code::name).collect(),
            diagnostics: diagnostics.collect(),
            omitted_diagnostic_count: verdict.errors.len() + verdict.warnings.len() - listed.len(),
            ..RecordView::default()
        }
    }

    pub fn add_prompts<'a>(&mut self, arena: &'a Bump, record: &Record<'a>) {
        self.prompts = format_prompts(record.extract_prompts(arena));
    }

    /// Adds excerpts of the model's output, around the first error of `verdict`.
    pub fn add_responses(&mut self, record: &Record<'_>, verdict: &Verdict) {
        self.responses =
            excerpt::extract_responses(record, verdict.turn, &list_diagnostics(verdict));
    }

    /// Adds the drawing and the outline of `rendering`.
    pub fn add_surfaces(&mut self, rendering: &Rendering<'_>) {
        let mut outline = String::new();
        rendering.write_outline(0, &mut outline);
        self.outline = truncate_text(&outline, MAX_EXCERPT_BYTES).into_owned();
        self.drawing = draw_surfaces(&rendering.surfaces, MAX_DRAWING_BYTES);
    }

    /// Returns about how many bytes the view adds to a page, apart from its responses.
    pub fn estimate_size(&self) -> usize {
        let messages = self.diagnostics.iter().map(|diagnostic| &diagnostic.message);
        let helps = self.diagnostics.iter().filter_map(|diagnostic| diagnostic.help.as_ref());
        let texts = [&self.drawing, &self.outline].into_iter().chain(&self.prompts);
        texts.chain(messages).chain(helps).map(String::len).sum()
    }
}

fn format_prompts(mut prompts: Vec<&str>) -> Vec<String> {
    if prompts.len() > MAX_PROMPT_COUNT {
        prompts.splice(1..=prompts.len() - MAX_PROMPT_COUNT, ["…"]);
    }
    let format_prompt =
        |prompt| replace_controls_in_lines(&truncate_text(prompt, MAX_PROMPT_CHARS));
    prompts.into_iter().map(format_prompt).collect()
}
