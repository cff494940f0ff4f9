//! Builds the turns of a record from what a layout finds.
//!
//! An *answer* is everything that the model writes between two messages of the user. It may be
//! several turns, and an empty one is an error only if the whole answer is empty.

use super::built_turn::BuiltTurn;
use super::call_log::CallLog;
use super::copies::locate_copies;
use super::failure::{StoredDocument, TurnFailure};
use super::fragment::{TurnFragment, compose_turn};
use super::unread::find_a2ui;
use crate::catalog::Catalogs;
use crate::input::origin::{TurnDetails, TurnLocation, TurnOrigin};
use crate::input::record::Turn;
use crate::json::cursor::{self, JsonRef};
use crate::json::{ArenaVec, Value};
use bumpalo::Bump;
use foldhash::HashMap;

/// A choice that the conversation does not continue from.
pub(super) struct OtherChoice<'a> {
    /// How many turns led to it.
    pub earlier_turn_count: usize,
    pub turns: &'a [BuiltTurn<'a>],
}

/// What is known of the current turn besides its fragments.
#[derive(Clone, Copy, Default)]
struct PendingTurn<'a> {
    failure: Option<TurnFailure<'a>>,
    has_tool_call: bool,
    reached_token_limit: bool,
    is_null: bool,
}

pub(super) struct TurnBuilder<'i, 'a> {
    pub arena: &'a Bump,
    pub catalogs: Option<&'i Catalogs>,
    pub max_record_bytes: usize,
    /// Whether the turns are a log of what went over the wire.
    pub is_log: bool,
    /// The key of the row under which that log is.
    pub log_key: Option<&'a str>,
    /// Whether rows of one message each are parts of one turn.
    pub joins_messages: bool,
    /// Whether everything that is added is one turn, as it comes from one text.
    pub is_single_turn: bool,
    /// How many of the first turns were part of the model's input.
    pub history_turn_count: usize,
    /// Inspect's long strings, by the key that follows `attachment://`.
    pub attachments: HashMap<&'a str, JsonRef<'a>>,
    pub calls: CallLog<'a>,
    pub documents: ArenaVec<'a, StoredDocument<'a>>,
    pub turns: ArenaVec<'a, BuiltTurn<'a>>,
    pub other_choices: ArenaVec<'a, OtherChoice<'a>>,
    fragments: ArenaVec<'a, TurnFragment<'a>>,
    /// Strings that repeat text of the current turn.
    copies: ArenaVec<'a, JsonRef<'a>>,
    pending: PendingTurn<'a>,
    /// The index of the first turn of the current answer.
    answer_index: usize,
    answer_has_output: bool,
}

impl<'i, 'a> TurnBuilder<'i, 'a> {
    #[inline]
    pub fn new(arena: &'a Bump, catalogs: Option<&'i Catalogs>, max_record_bytes: usize) -> Self {
        TurnBuilder {
            arena,
            catalogs,
            max_record_bytes,
            is_log: false,
            log_key: None,
            joins_messages: false,
            is_single_turn: false,
            history_turn_count: 0,
            attachments: HashMap::default(),
            calls: CallLog::default(),
            documents: ArenaVec::new_in(arena),
            turns: ArenaVec::new_in(arena),
            other_choices: ArenaVec::new_in(arena),
            fragments: ArenaVec::new_in(arena),
            copies: ArenaVec::new_in(arena),
            pending: PendingTurn::default(),
            answer_index: 0,
            answer_has_output: false,
        }
    }

    pub fn turn_count(&self) -> usize {
        self.turns.len()
    }

    /// Returns the attachment that `string` refers to, or else `string`.
    #[inline]
    pub fn resolve_attachment(&self, string: JsonRef<'a>) -> JsonRef<'a> {
        if self.attachments.is_empty() {
            return string;
        }
        let key = string.text().strip_prefix("attachment://");
        key.and_then(|key| self.attachments.get(key).copied()).unwrap_or(string)
    }

    /// Parses a string that holds a JSON object or list. Returns `None` for any other value.
    pub fn parse_stored_json(&mut self, string: JsonRef<'a>) -> Option<JsonRef<'a>> {
        let text = self.resolve_attachment(string).text();
        if !text.trim_start().starts_with(['{', '[']) {
            return None;
        }
        let root = cursor::parse(self.arena, text, None).ok()?;
        self.documents.push(StoredDocument { string, root });
        Some(root)
    }

    pub fn add_fragment(&mut self, fragment: TurnFragment<'a>) {
        self.fragments.push(fragment);
    }

    pub fn add_text(&mut self, string: JsonRef<'a>) {
        let string = self.resolve_attachment(string);
        self.fragments.push(TurnFragment::Text(string.text(), string.span()));
    }

    #[inline]
    pub fn add_chunk(&mut self, string: JsonRef<'a>) {
        if !string.text().is_empty() {
            self.fragments.push(TurnFragment::Chunk(string.text(), string.span()));
        }
    }

    /// Records that `string` repeats text of the current turn, so that `convert` rewrites it too.
    pub fn add_copy(&mut self, string: JsonRef<'a>) {
        self.copies.push(string);
    }

    pub fn add_messages(&mut self, messages: &[Value<'a>]) {
        self.fragments.extend(messages.iter().copied().map(TurnFragment::Message));
    }

    /// Adds a turn that is one string.
    #[inline]
    pub fn add_text_turn(&mut self, string: JsonRef<'a>) {
        let string = self.resolve_attachment(string);
        self.add_stored_turn(Turn::Text(string.text()), TurnLocation::Value(string.span()));
    }

    #[inline]
    pub fn add_stored_turn(&mut self, turn: Turn<'a>, location: TurnLocation<'a>) {
        self.end_turn_if_started();
        let details = TurnDetails { origin: TurnOrigin::new(location), ..TurnDetails::default() };
        self.push_turn(BuiltTurn { turn, details, failure: None, is_null: false }, false);
    }

    /// Makes the current turn unreadable. A failed request replaces any other failure, as its cause.
    pub fn fail(&mut self, failure: TurnFailure<'a>) {
        let is_cause = matches!(failure, TurnFailure::RequestFailed(_))
            && !matches!(self.pending.failure, Some(TurnFailure::RequestFailed(_)));
        if is_cause || self.pending.failure.is_none() {
            self.pending.failure = Some(failure);
        }
    }

    /// Fails if `value`, which the layout does not read, holds A2UI.
    pub fn fail_if_a2ui(&mut self, value: JsonRef<'a>) {
        if let Some(found) = find_a2ui(value) {
            self.fail(TurnFailure::UnreadA2ui(found));
        }
    }

    /// The last guard: if no turn from `first_index` on has UI, fails with what `find` returns.
    pub fn fail_if_unread(
        &mut self,
        first_index: usize,
        find: impl FnOnce() -> Option<JsonRef<'a>>,
    ) {
        self.end_turn_if_started();
        let turns = self.turns.get(first_index..).unwrap_or_default();
        let choices =
            self.other_choices.iter().rev().take_while(|it| it.earlier_turn_count >= first_index);
        let mut all_turns = turns.iter().chain(choices.flat_map(|choice| choice.turns));
        if all_turns.any(|turn| turn.failure.is_some() || turn.has_ui()) {
            return;
        }
        if let Some(found) = find() {
            self.fail(TurnFailure::UnreadA2ui(found));
            self.end_turn();
        }
    }

    pub fn mark_tool_call(&mut self) {
        self.pending.has_tool_call = true;
    }

    pub fn mark_null(&mut self) {
        self.pending.is_null = true;
    }

    /// Records a stop at the token limit for the current turn, or if none has started, for the last
    /// turn from `first_index` on.
    pub fn mark_token_limit(&mut self, first_index: usize) {
        if !self.is_turn_started()
            && let Some([.., last]) = self.turns.get_mut(first_index..)
        {
            last.details.facts.reached_token_limit = true;
            return;
        }
        self.pending.reached_token_limit = true;
    }

    #[inline]
    fn is_turn_started(&self) -> bool {
        let PendingTurn { failure, has_tool_call, reached_token_limit, is_null } = &self.pending;
        !self.fragments.is_empty()
            || failure.is_some()
            || *has_tool_call
            || *reached_token_limit
            || *is_null
    }

    #[inline]
    pub fn end_turn_if_started(&mut self) {
        if self.is_turn_started() {
            self.end_turn();
        }
    }

    /// Ends the current turn, which may be empty.
    pub fn end_turn(&mut self) {
        let (turn, mut details) = compose_turn(self.arena, &self.fragments);
        if !self.copies.is_empty() {
            let text = turn.text().unwrap_or_default();
            locate_copies(self.arena, &self.copies, text, &mut details.origin, &mut self.turns);
            self.copies.clear();
        }
        let pending = std::mem::take(&mut self.pending);
        details.facts.reached_token_limit = pending.reached_token_limit;
        let is_null = pending.is_null && self.fragments.is_empty();
        self.fragments.clear();
        self.calls.end_turn();
        self.push_turn(
            BuiltTurn { turn, details, failure: pending.failure, is_null },
            pending.has_tool_call,
        );
    }

    #[inline]
    fn push_turn(&mut self, mut built: BuiltTurn<'a>, has_tool_call: bool) {
        let has_content = built.turn.text().is_none_or(|text| !text.trim_start().is_empty());
        built.details.facts.may_be_empty = self.answer_has_output || has_tool_call;
        if (has_content || has_tool_call) && !self.answer_has_output {
            self.answer_has_output = true;
            for earlier in self.turns.iter_mut().skip(self.answer_index) {
                earlier.details.facts.may_be_empty = true;
            }
        }
        self.turns.push(built);
    }

    /// Ends the current answer, as a message of the user does.
    pub fn end_answer(&mut self) {
        self.end_turn_if_started();
        self.answer_index = self.turns.len();
        self.answer_has_output = false;
        if self.calls.has_call() {
            self.calls = CallLog::default();
        }
    }

    /// Ends an answer that the recording shows to be complete. If it has no turn, it is empty.
    pub fn end_complete_answer(&mut self) {
        if self.turns.len() <= self.answer_index {
            self.end_turn();
        }
        self.end_answer();
    }

    /// Starts one of several alternatives for a turn. Pass the result to `end_choice`.
    pub fn start_choice(&mut self, previous: Option<ChoiceStart>) -> ChoiceStart {
        self.end_turn_if_started();
        let mut start = previous.unwrap_or(ChoiceStart {
            earlier_turn_count: self.turns.len(),
            first_index: 0,
            answer_had_output: self.answer_has_output,
        });
        start.first_index = self.turns.len();
        self.answer_has_output = start.answer_had_output;
        if previous.is_some() {
            self.answer_index = self.turns.len();
        }
        start
    }

    /// Ends an alternative. The conversation continues from the first that has any turn.
    pub fn end_choice(&mut self, start: ChoiceStart) {
        self.end_turn_if_started();
        let ChoiceStart { earlier_turn_count, first_index, .. } = start;
        if earlier_turn_count < first_index && first_index < self.turns.len() {
            let turns = self.arena.alloc_slice_fill_iter(self.turns.drain(first_index..));
            self.other_choices.push(OtherChoice { earlier_turn_count, turns });
        }
    }

    /// Removes the first `earlier_count` turns if the later ones repeat them all and then continue,
    /// as a row does that holds the history of its request.
    pub fn remove_duplicate_history(&mut self, earlier_count: usize) {
        let (earlier, later) = self.turns.split_at_mut(earlier_count);
        let is_repeated = later.len() > earlier_count
            && earlier.iter().zip(later.iter()).all(|(one, other)| one.has_same_content(other));
        if !is_repeated {
            return;
        }
        for (original, copy) in earlier.iter_mut().zip(later) {
            merge_duplicate(self.arena, original, copy);
        }
        self.turns.drain(earlier_count..2 * earlier_count);
        self.shift_choices(earlier_count, earlier_count);
    }

    /// Removes the one turn after the first `earlier_count` if it repeats the turn before it.
    /// Returns whether it did.
    pub fn remove_duplicate_last_turn(&mut self, earlier_count: usize) -> bool {
        let ([.., original], [copy]) = self.turns.split_at_mut(earlier_count) else { return false };
        if !original.has_same_content(copy) {
            return false;
        }
        merge_duplicate(self.arena, original, copy);
        self.turns.pop();
        self.shift_choices(earlier_count, 1);
        true
    }

    /// Adjusts the choices that follow at least `earlier_count` turns for `removed_count` fewer.
    fn shift_choices(&mut self, earlier_count: usize, removed_count: usize) {
        let choices = self.other_choices.iter_mut().rev();
        for choice in choices.take_while(|it| it.earlier_turn_count >= earlier_count) {
            choice.earlier_turn_count -= removed_count;
        }
        self.answer_index = self.answer_index.min(self.turns.len());
    }
}

#[derive(Clone, Copy)]
pub(super) struct ChoiceStart {
    earlier_turn_count: usize,
    first_index: usize,
    answer_had_output: bool,
}

/// Adds to `original` what is known only of its `copy`.
fn merge_duplicate<'a>(arena: &'a Bump, original: &mut BuiltTurn<'a>, copy: &BuiltTurn<'a>) {
    for location in copy.details.origin.locations() {
        original.details.origin.add_location(arena, location);
    }
    original.details.facts.reached_token_limit |= copy.details.facts.reached_token_limit;
    original.failure = original.failure.or(copy.failure);
}
