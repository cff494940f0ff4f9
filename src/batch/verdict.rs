//! The verdict on one record, and its JSON form.

use super::checker::Checker;
use crate::diagnostic::{
    Diagnostic, DiagnosticKind, DiagnosticList, MAX_DIAGNOSTIC_COUNT, RawDiagnostic, Stage,
    build_unlocated_diagnostic,
};
use crate::evaluate::{Facts, NO_UI_FEEDBACK, Score, format_feedback};
use crate::format::Format;
use crate::input::{Record, Turn};
use crate::json::write::ObjectWriter;
use crate::protocol::Protocol;
use crate::state::UiEffect;

/// The outcome of checking a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    /// It has messages, and they have no error.
    Valid,
    /// It has an error.
    Invalid,
    /// It has no message; or UI is required, and its messages draw and change nothing.
    #[default]
    NoUi,
    /// The row itself cannot be read.
    Unreadable,
}

impl Status {
    /// Every status.
    pub const ALL: [Status; 4] = [Status::Valid, Status::Invalid, Status::NoUi, Status::Unreadable];

    /// Returns the status whose [`name`](Self::name) is `name`.
    pub(crate) fn from_name(name: &str) -> Option<Status> {
        Status::ALL.into_iter().find(|status| status.name() == name)
    }

    /// Returns the name used in verdicts.
    pub fn name(self) -> &'static str {
        match self {
            Status::Valid => "valid",
            Status::Invalid => "invalid",
            Status::NoUi => "no_ui",
            Status::Unreadable => "unreadable",
        }
    }
}

/// The status, diagnostics and counts of one record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The outcome.
    pub status: Status,
    /// Every error, by turn and then in the order of the text.
    pub errors: Vec<Diagnostic>,
    /// Every warning, in the same order.
    pub warnings: Vec<Diagnostic>,
    /// The format of the first block.
    pub format: Option<Format>,
    /// The protocol version of the first message that has a valid one.
    pub protocol: Option<Protocol>,
    /// The number of the model's turns.
    pub turns: usize,
    /// The number of messages that were parsed.
    pub messages: usize,
    /// The number of components in those messages.
    pub components: usize,
    /// The number of levels in the deepest tree.
    pub depth: usize,
    /// The chunk counts, if the record was streamed.
    pub stream: Option<Streamed>,
    /// What the messages do to the display, or would do if they had no error.
    pub effect: UiEffect,
    /// Whether the assertions of the record ask for a response with no messages.
    pub expects_no_ui: bool,
    /// Whether it was checked with [`Checker::requires_ui`], which changes the pass rate.
    pub requires_ui: bool,
    /// The index of the turn, if this is the verdict on one turn of its record.
    pub turn: Option<usize>,
    /// What the record uses, with [`Checker::adds_facts`].
    pub facts: Option<Box<Facts>>,
    /// The result of [`format_feedback`](Self::format_feedback), with [`Checker::adds_feedback`].
    pub feedback: Option<Box<str>>,
    /// Whether the assertions allow only messages that draw nothing.
    pub(super) is_drawing_forbidden: bool,
    /// The score of the record when it is parsed whole, if it was streamed and has errors. A
    /// stream stops at its first error, so its own list is not complete.
    pub(super) whole_score: Option<Score>,
}

/// The chunk counts of a streamed record, across all its turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Streamed {
    /// The number of chunks that were fed.
    pub chunks: usize,
    /// The number of chunks after which the first message was emitted.
    pub first_message: Option<usize>,
    /// The number of chunks after which a root could first be rendered.
    pub first_render: Option<usize>,
}

/// A key of the JSON verdict, and the function that reads its value from a `T`.
type Field<T, V> = (&'static str, fn(&T) -> V);

impl Streamed {
    /// The fields of a streamed verdict, after [`Verdict::COUNT_FIELDS`].
    #[doc(hidden)]
    pub const COUNT_FIELDS: [Field<Streamed, Option<usize>>; 3] = [
        ("chunks", |stream| Some(stream.chunks)),
        ("chunks_to_first_message", |stream| stream.first_message),
        ("chunks_to_first_render", |stream| stream.first_render),
    ];
}

/// Appends the errors of one more response to `errors`. Once `errors` has `MAX_DIAGNOSTIC_COUNT`
/// items, `build_errors` is not called, and the list ends with one notice of the omission.
pub(super) fn append_errors<I: IntoIterator<Item = Diagnostic>>(
    errors: &mut Vec<Diagnostic>,
    build_errors: impl FnOnce() -> I,
) {
    if errors.len() < MAX_DIAGNOSTIC_COUNT {
        errors.extend(build_errors());
    } else if !errors.last().is_some_and(|last| last.is_overflow_notice) {
        errors.push(build_unlocated_diagnostic(DiagnosticKind::TooManyErrors));
    }
}

impl Verdict {
    /// The optional names that follow the diagnostics, in the JSON verdict and in the Python
    /// package's Arrow table.
    #[doc(hidden)]
    pub const NAME_FIELDS: [Field<Verdict, Option<&'static str>>; 2] = [
        ("format", |verdict| verdict.format.map(Format::name)),
        ("protocol", |verdict| verdict.protocol.map(Protocol::name)),
    ];

    /// The counts that follow [`Self::NAME_FIELDS`].
    #[doc(hidden)]
    pub const COUNT_FIELDS: [Field<Verdict, usize>; 4] = [
        ("turns", |verdict| verdict.turns),
        ("messages", |verdict| verdict.messages),
        ("components", |verdict| verdict.components),
        ("depth", |verdict| verdict.depth),
    ];

    /// Returns a score from 0 to 1, in steps of 0.001, that is fit to be a training reward.
    /// `docs/scoring.md` has the formula.
    ///
    /// ```
    /// use a2ui_batch::{Catalogs, Checker};
    ///
    /// let checker = Checker::new(Catalogs::basic());
    /// assert_eq!(checker.check(r#"<a2ui>root = Text("Hello")</a2ui>"#).score(), 1.0);
    /// assert_eq!(checker.check("Hello").score(), 0.0);
    /// ```
    #[inline]
    pub fn score(&self) -> f64 {
        self.compute_score().to_f64()
    }

    #[inline]
    pub(super) fn compute_score(&self) -> Score {
        if self.counts_as_valid() {
            let is_complete =
                self.effect == UiEffect::Draws || self.expects_no_ui || self.is_drawing_forbidden;
            return if is_complete { Score::MAX } else { Score::MIN };
        }
        if self.status != Status::Invalid || self.effect != UiEffect::Draws || self.expects_no_ui {
            return Score::MIN;
        }
        self.whole_score.unwrap_or_else(|| Score::from_errors(&self.errors))
    }

    /// Returns whether the record is valid, or has no UI where its assertions expect none.
    #[inline]
    pub fn counts_as_valid(&self) -> bool {
        self.status == Status::Valid || (self.status == Status::NoUi && self.expects_no_ui)
    }

    /// Returns the errors as text for a retry prompt, each with its component and its fix. A
    /// syntax error quotes its context from `turns`, the turns that were checked, which may be
    /// empty. The text is empty if the record is unreadable, or if there is nothing to fix.
    pub fn format_feedback(&self, turns: &[Turn<'_>]) -> String {
        match self.status {
            Status::Invalid => format_feedback(&self.errors, turns),
            Status::Unreadable => String::new(),
            _ if self.compute_score() == Score::MAX => String::new(),
            _ if self.effect == UiEffect::Deletes => String::new(),
            _ => NO_UI_FEEDBACK.into(),
        }
    }

    /// Returns the name of `record`, followed by the turn if this is the verdict on one.
    pub fn format_name(&self, record: &Record<'_>) -> String {
        match self.turn {
            Some(turn) => format!("{} (turn {turn})", record.name()),
            None => record.name(),
        }
    }

    /// Returns the verdict on a record that is unreadable because of `error`.
    pub(super) fn from_input_error(error: Diagnostic) -> Self {
        Verdict { status: Status::Unreadable, errors: vec![error], ..Verdict::default() }
    }

    /// Adds the outcome of streaming to this verdict, which is on the same turns parsed whole. If
    /// the stream has `errors`, they replace the others, as they name their chunks.
    pub(super) fn add_stream_outcome(
        &mut self,
        checker: &Checker,
        counts: Option<Streamed>,
        errors: Vec<Diagnostic>,
    ) {
        self.stream = counts;
        if errors.is_empty() || self.status == Status::Unreadable {
            return;
        }
        if self
            .errors
            .iter()
            .any(|error| error.stage != Stage::Assertion && !error.code.is_warning())
        {
            self.whole_score = Some(self.compute_score());
        }
        self.errors.retain(|error| error.code.is_warning());
        self.errors.splice(0..0, errors);
        self.finalize_status(checker);
    }

    /// Sets the status to unreadable if the only error in `diagnostics`, those of the turn at
    /// `turn_index`, is A2UI outside any block.
    #[inline]
    pub(super) fn check_unread_a2ui(
        &mut self,
        diagnostics: &DiagnosticList<'_>,
        record: &Record<'_>,
        turn_index: usize,
    ) {
        let [RawDiagnostic { kind: DiagnosticKind::UnreadA2ui, .. }] = diagnostics.errors[..]
        else {
            return;
        };
        // Finding the path parses the row again, so only the first such turn gets it.
        if self.status != Status::Unreadable
            && let Some(error) = self.errors.last_mut()
            && let Some(path) = record.find_turn_path(turn_index)
        {
            error.message = format!("{path}: {}", error.message);
        }
        if let Some(error) = self.errors.last_mut() {
            error.stage = Stage::Input;
        }
        self.status = Status::Unreadable;
    }

    /// Moves the warnings that `checker` denies to the errors, and sets the status from the
    /// errors and the message count. It can be called again after warnings are added.
    pub(super) fn finalize_status(&mut self, checker: &Checker) {
        self.requires_ui = checker.requires_ui;
        if !self.warnings.is_empty() {
            let denied = self.warnings.extract_if(.., |it| checker.deny.contains(&it.code));
            self.errors.extend(denied);
            self.warnings.retain(|warning| !checker.allow.contains(&warning.code));
        }
        if self.status == Status::Unreadable {
            return;
        }
        self.status = if !self.errors.is_empty() {
            Status::Invalid
        } else if self.messages == 0 || (checker.requires_ui && self.effect == UiEffect::None) {
            Status::NoUi
        } else {
            Status::Valid
        };
    }

    /// Appends the verdict on `record` as one JSON object.
    pub fn write_json(&self, record: &Record<'_>, out: &mut String) {
        let mut fields = ObjectWriter::new(out);
        record.write_id(fields.write_key("id"));
        fields.write_text("source", record.source);
        fields.write_count("row", record.row);
        fields.write_count("turn", self.turn);
        fields.write_literal("status", self.status.name());
        self.compute_score().write_json(fields.write_key("score"));
        fields.write_list("errors", &self.errors, Diagnostic::write_json);
        fields.write_list("warnings", &self.warnings, Diagnostic::write_json);
        for (key, get_name) in Self::NAME_FIELDS {
            match get_name(self) {
                Some(name) => fields.write_literal(key, name),
                None => fields.write_key(key).push_str("null"),
            }
        }
        for (key, get_count) in Self::COUNT_FIELDS {
            fields.write_count(key, get_count(self));
        }
        if let Some(stream) = &self.stream {
            for (key, get_count) in Streamed::COUNT_FIELDS {
                match get_count(stream) {
                    Some(count) => fields.write_count(key, count),
                    None => fields.write_key(key).push_str("null"),
                }
            }
        }
        if let Some(facts) = &self.facts {
            facts.write_json(fields.write_key("facts"));
        }
        fields.write_text("feedback", self.feedback.as_deref());
        fields.finish();
    }
}
