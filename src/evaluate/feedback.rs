//! Formats errors as text for a retry prompt.
//!
//! The reader is the model, so help that addresses the user of this program is replaced.

use crate::diagnostic::escape::escape_and_truncate_to;
use crate::diagnostic::{Code, Diagnostic, quote_text};
use crate::input::Turn;
use std::fmt::Write;

pub(crate) const NO_UI_FEEDBACK: &str =
    "Your response draws and changes nothing. Send A2UI messages that display the answer.";

const MAX_LISTED_ERRORS: usize = 20;

/// How many bytes on each side of a syntax error are quoted.
const EXCERPT_BYTES: usize = 30;

/// Returns a line for each of `errors`, below an instruction. A syntax error quotes its context
/// from `turns`, the turns of its record.
pub(crate) fn format_feedback(errors: &[Diagnostic], turns: &[Turn<'_>]) -> String {
    let mut text = String::from("Your A2UI response has errors. Fix them and send it again:");
    let names_turns = errors.iter().any(|error| error.turn != errors[0].turn);
    for error in errors.iter().take(MAX_LISTED_ERRORS) {
        text.push_str("\n- ");
        if names_turns && let Some(turn) = error.turn {
            _ = write!(text, "response {}: ", turn + 1);
        }
        let component =
            error.component.as_deref().map(|id| format!("component {}", quote_text(id)));
        if let Some(component) = component.filter(|prefix| !error.message.starts_with(prefix)) {
            _ = write!(text, "{component}: ");
        }
        text.push_str(&error.message);
        if let Some(excerpt) = extract_excerpt(error, turns) {
            _ = write!(text, ", near `{excerpt}`");
        } else if let (None, Some(line)) = (&error.component, error.line) {
            _ = write!(text, " (line {line})");
        }
        if let Some(help) = get_help_for_model(error) {
            _ = write!(text, "; {help}");
        }
    }
    if errors.len() > MAX_LISTED_ERRORS {
        _ = write!(text, "\n- and {} more", errors.len() - MAX_LISTED_ERRORS);
    }
    text
}

fn get_help_for_model(error: &Diagnostic) -> Option<&str> {
    match error.code {
        Code::Truncated => Some("close every block, and shorten the response if it is long"),
        Code::EmptyResponse => Some("answer the request"),
        Code::UnknownCatalog if error.option_help.is_some() => {
            Some("use the exact catalogId that your instructions give")
        }
        _ if error.option_help.is_some() => None,
        _ => error.help.as_deref(),
    }
}

/// Returns the text around a syntax error, as a model cannot count lines and columns reliably.
fn extract_excerpt(error: &Diagnostic, turns: &[Turn<'_>]) -> Option<String> {
    if error.code != Code::Syntax {
        return None;
    }
    let response = turns.get(error.turn?)?.text()?;
    let offset = error.span.as_ref()?.start;
    let start = response.floor_char_boundary(offset.saturating_sub(EXCERPT_BYTES));
    let end = response.floor_char_boundary(offset + EXCERPT_BYTES);
    let words: Vec<_> = response[start..end].split_whitespace().collect();
    Some(escape_and_truncate_to(&words.join(" "), 2 * EXCERPT_BYTES))
}
