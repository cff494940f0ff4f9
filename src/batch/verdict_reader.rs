//! Reads a verdict back from the JSON that this release writes for it.

use super::verdict::{Status, Verdict};
use crate::diagnostic::{Diagnostic, Fix, Safety};
use crate::evaluate::Score;
use crate::json::Value;
use crate::state::UiEffect;

impl Verdict {
    /// Returns the verdict in `json`, the output of [`write_json`](Self::write_json), with the
    /// fields that a [`Summary`](crate::Summary) counts and a page shows. It has no facts, feedback,
    /// chunk counts, spans or edits, and its `effect` only reproduces its score.
    ///
    /// Returns `None` if `json` is not such a verdict.
    #[doc(hidden)]
    pub fn from_json(json: &Value<'_>) -> Option<Verdict> {
        let status = Status::from_name(json.str_at("status")?)?;
        let score = Score::from_f64(json.get("score")?.as_f64()?)?;
        Some(Verdict {
            status,
            errors: read_diagnostics(json.get("errors")?)?,
            warnings: read_diagnostics(json.get("warnings")?)?,
            protocol: json.str_at("protocol").and_then(|name| name.parse().ok()),
            turns: read_count(json, "turns")?,
            turn: read_count(json, "turn"),
            effect: if score == Score::MIN { UiEffect::None } else { UiEffect::Draws },
            // A record with no UI has the full score only where none was expected.
            expects_no_ui: status == Status::NoUi && score == Score::MAX,
            whole_score: Some(score),
            ..Verdict::default()
        })
    }
}

fn read_count(json: &Value<'_>, key: &str) -> Option<usize> {
    json.get(key)?.as_f64().map(|count| count as usize)
}

fn read_diagnostics(list: &Value<'_>) -> Option<Vec<Diagnostic>> {
    list.items().iter().map(read_diagnostic).collect()
}

fn read_diagnostic(json: &Value<'_>) -> Option<Diagnostic> {
    let read_text = |key| json.str_at(key).map(str::to_owned);
    let code = json.str_at("code")?.parse().ok()?;
    let safety_name = json.get("fix").and_then(|fix| fix.str_at("safety"));
    let safety =
        [Safety::Safe, Safety::Unsafe].into_iter().find(|it| Some(it.name()) == safety_name);
    Some(Diagnostic {
        turn: read_count(json, "turn"),
        line: read_count(json, "line"),
        column: read_count(json, "column"),
        path: read_text("path"),
        subject: read_text("subject"),
        fix: safety.map(|safety| Fix { safety, edits: Vec::new() }),
        ..Diagnostic::new(code, read_text("message")?, read_text("help"))
    })
}
