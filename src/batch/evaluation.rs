//! Checks a whole record, and observes it for its facts and assertions.
//!
//! Each of a provider's choices must satisfy the assertions. The facts are those of the first.

use super::checker::Checker;
use super::conversation::{AppliedTurn, Choice, TurnContext, TurnHandler, apply_turns};
use super::observer::Observer;
use super::verdict::Verdict;
use crate::diagnostic::Diagnostic;
use crate::evaluate::{Assertions, FingerprintBuilder, RecordAssertions};
use crate::input::Record;
use crate::resolve::OutputBudget;
use crate::state::SurfaceStore;
use bumpalo::Bump;

/// Whether the first choice of a record is fingerprinted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FingerprintMode {
    Compute,
    Skip,
}

/// The verdict on a record without its assertions, and what was observed.
pub(super) struct ObservedRecord<'s, 'a> {
    pub verdict: Verdict,
    pub first_choice: Observer<'s, 'a>,
    /// Each further choice, after the number of the last turn of the choice before it.
    alternatives: Vec<(usize, Observer<'s, 'a>)>,
}

impl Checker {
    /// Returns the assertions of `record`, or the reason why it is unreadable.
    pub(super) fn find_assertions(
        &self,
        record: &Record<'_>,
    ) -> Result<RecordAssertions<'_>, Box<Diagnostic>> {
        let source = self.assertions.as_ref();
        source.map_or(Ok(RecordAssertions::None), |source| {
            source.find_assertions(record, &self.catalogs)
        })
    }

    /// Returns the verdict on `record`, parsed whole, with its failed assertions and its facts.
    ///
    /// # Errors
    /// Fails if the assertions in the row are malformed.
    pub(super) fn evaluate_record<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
    ) -> Result<Verdict, Box<Diagnostic>> {
        let record_assertions = self.find_assertions(record)?;
        let assertions = record_assertions.get_for_record()?;
        let mode = if self.adds_facts { FingerprintMode::Compute } else { FingerprintMode::Skip };
        let ObservedRecord { mut verdict, first_choice, alternatives } =
            self.observe_record(arena, record, assertions, mode);
        let mut observer = &first_choice;
        for (last_turn_number, next_observer) in &alternatives {
            observer.complete_verdict(self, *last_turn_number, &mut verdict);
            observer = next_observer;
        }
        observer.complete_verdict(self, verdict.turns.saturating_sub(1), &mut verdict);
        verdict.finalize_status(self);
        Ok(verdict)
    }

    pub(super) fn observe_record<'s, 'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        assertions: Option<&'s Assertions>,
        mode: FingerprintMode,
    ) -> ObservedRecord<'s, 'a> {
        let mut first_choice = Observer::new(arena, assertions);
        if mode == FingerprintMode::Compute {
            first_choice.fingerprint = Some(FingerprintBuilder::default());
        }
        let mut handler = ObservingHandler {
            record,
            assertions,
            first_choice,
            alternatives: Vec::new(),
            choice_start: 0,
            first_checked_turn: None,
            budget: OutputBudget::INITIAL,
        };
        let verdict = apply_turns(self, arena, record, &mut handler);
        let ObservingHandler { mut first_choice, mut alternatives, .. } = handler;
        // A record that exceeded its memory limit has no turns, and was observed only in part.
        if verdict.turns == 0 {
            first_choice = Observer::new(arena, assertions);
            alternatives.clear();
        }
        ObservedRecord { verdict, first_choice, alternatives }
    }
}

struct ObservingHandler<'r, 's, 'a> {
    record: &'r Record<'a>,
    assertions: Option<&'s Assertions>,
    first_choice: Observer<'s, 'a>,
    alternatives: Vec<(usize, Observer<'s, 'a>)>,
    /// The index of the first turn of the current choice.
    choice_start: usize,
    /// The index, in the current store, of its first turn that is not history.
    first_checked_turn: Option<u32>,
    budget: OutputBudget,
}

impl<'a> TurnHandler<'a> for ObservingHandler<'_, '_, 'a> {
    fn after_turn(
        &mut self,
        store: &SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        applied: &AppliedTurn<'a>,
    ) {
        if self.record.restarts.get(self.alternatives.len()) == Some(&turn.index) {
            let observer = Observer::new(store.arena(), self.assertions);
            self.alternatives.push((turn.number.saturating_sub(1), observer));
            self.choice_start = turn.index;
        }
        // Each choice repeats the history.
        let is_repeated_history =
            self.choice_start > 0 && turn.index - self.choice_start < self.record.given;
        if turn.is_history || is_repeated_history {
            return;
        }
        // In a log, `store.turn()` has advanced past the start of this turn.
        self.first_checked_turn.get_or_insert(if store.is_log() { 0 } else { store.turn() });
        let observer = self.alternatives.last_mut().map_or(&mut self.first_choice, |it| &mut it.1);
        observer.add_turn(store, turn, applied);
    }

    fn after_conversation(&mut self, store: &mut SurfaceStore<'a>, _choice: Choice) {
        let Some(first_turn) = self.first_checked_turn.take() else { return };
        let observer = self.alternatives.last_mut().map_or(&mut self.first_choice, |it| &mut it.1);
        observer.add_named_surfaces(store, &mut self.budget);
        for surface in store.iter_removed_surfaces(first_turn) {
            observer.add_surface(store, surface, &mut self.budget);
        }
    }
}
