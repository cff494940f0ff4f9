//! A line of `check --json`, from this or any earlier release.

use crate::batch::Status;
use crate::json::Value;

/// The fields of a verdict that are compared.
#[derive(Clone, Debug)]
pub struct StoredVerdict {
    pub(super) id_json: String,
    pub(super) source: String,
    pub(super) row: Option<u64>,
    /// The index of the turn, in a run with `--per-turn`.
    pub(super) turn: Option<usize>,
    /// False if `check` generated the id from the source and the row number.
    pub(crate) has_own_id: bool,
    pub(super) status: Status,
    /// As [`Verdict::counts_as_valid`](crate::Verdict::counts_as_valid).
    pub(super) counts_as_valid: bool,
    /// Sorted and distinct. They are strings so that codes of later versions can be read.
    pub(super) codes: Vec<String>,
    /// The message and help of the first error.
    pub(super) first_error: Option<String>,
}

impl StoredVerdict {
    /// Returns `None` if `verdict` lacks a known `status`, `errors` or `id`.
    pub fn from_json(verdict: &Value<'_>) -> Option<StoredVerdict> {
        let status = Status::from_name(verdict.str_at("status")?)?;
        let errors = verdict.get("errors")?.items();
        let mut codes: Vec<_> =
            errors.iter().filter_map(|error| error.str_at("code")).map(str::to_owned).collect();
        codes.sort();
        codes.dedup();
        let first_error = errors.first().map(|error| {
            let sentences = ["message", "help"].iter().filter_map(|key| error.str_at(key));
            sentences.collect::<Vec<_>>().join("; ")
        });
        let id = verdict.get("id")?;
        let source = verdict.str_at("source").unwrap_or_default();
        let get_number = |key| verdict.get(key).and_then(Value::as_f64);
        let row = get_number("row").map(|row| row as u64);
        let generated_id = row.map(|row| format!("{source}:{row}"));
        // A record with no UI has the full score only where none was expected.
        let is_expected_no_ui = status == Status::NoUi && get_number("score") == Some(1.0);
        Some(StoredVerdict {
            id_json: id.to_string(),
            source: source.into(),
            row,
            turn: get_number("turn").map(|turn| turn as usize),
            has_own_id: id.as_str().is_none_or(|id| Some(id) != generated_id.as_deref()),
            status,
            counts_as_valid: status == Status::Valid || is_expected_no_ui,
            codes,
            first_error,
        })
    }

    /// Returns whether `verdicts` are from a run with `--per-turn`, or `None` if that is unknown.
    pub(super) fn is_per_turn_run(verdicts: &[StoredVerdict]) -> Option<bool> {
        let readable = verdicts.iter().filter(|verdict| verdict.status != Status::Unreadable);
        readable.map(|verdict| verdict.turn.is_some()).max()
    }

    /// Returns whether `next`, the following line, is a later turn of the same record.
    pub(super) fn is_continued_by(&self, next: &StoredVerdict) -> bool {
        self.turn.is_some()
            && self.turn < next.turn
            && (self.row, &self.source, &self.id_json) == (next.row, &next.source, &next.id_json)
    }
}
