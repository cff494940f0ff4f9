//! The methods of [`Checker`] that return a verdict.

use super::checker::Checker;
use super::conversation::{DefaultHandler, apply_turns};
use super::turn_streamer::TurnStreamer;
use super::verdict::Verdict;
use crate::input::{MemoryBudget, Record, Turn};
use bumpalo::Bump;
use std::cell::RefCell;
use std::num::NonZeroUsize;

impl Checker {
    /// Returns the verdict on one response.
    pub fn check(&self, response: &str) -> Verdict {
        self.check_turns(&[Turn::Text(response)])
    }

    /// Returns the verdict on the model's turns in one conversation.
    pub fn check_turns(&self, turns: &[Turn<'_>]) -> Verdict {
        thread_local!(static ARENA: RefCell<Bump> = RefCell::default());
        let budget = MemoryBudget::new(self.max_record_memory, NonZeroUsize::MIN);
        ARENA.with_borrow_mut(|arena| self.check_within_budget(&budget, arena, &Record::new(turns)))
    }

    /// Reads the tool calls of `record`, and returns its verdict. The record is unreadable if it
    /// exceeds `budget` or causes a panic. `arena` is reset.
    pub fn check_within_budget(
        &self,
        budget: &MemoryBudget,
        arena: &mut Bump,
        record: &Record<'_>,
    ) -> Verdict {
        let result = budget.run_record(arena, |arena| {
            let mut record = record.clone();
            self.read_tool_calls(arena, &mut record);
            let mut verdict = self.check_record(arena, &record);
            // The caller does not have the text that was composed from tool calls.
            for diagnostic in verdict.errors.iter_mut().chain(&mut verdict.warnings) {
                if diagnostic.turn.is_some_and(|turn| record.get_turn_details(turn).is_composed) {
                    diagnostic.span = None;
                }
            }
            verdict
        });
        crate::json::reset_arena(arena);
        result.unwrap_or_else(|error| self.check_record(arena, &record.with_error(error)))
    }

    /// Like [`Record::read_tool_calls`], but a call that names no catalog gets the default of this
    /// checker's catalogs.
    pub fn read_tool_calls<'a>(&self, arena: &'a Bump, record: &mut Record<'a>) {
        record.read_embedded_output(arena, Some(&self.catalogs));
    }

    /// Returns the verdict on `record`. Working memory is allocated in `arena`.
    pub fn check_record<'a>(&'a self, arena: &'a Bump, record: &Record<'a>) -> Verdict {
        if self.assertions.is_some() || self.adds_facts || self.adds_feedback {
            return self.check_and_evaluate(arena, record);
        }
        self.validate_record(arena, record)
    }

    #[inline(never)]
    fn check_and_evaluate<'a>(&'a self, arena: &'a Bump, record: &Record<'a>) -> Verdict {
        let mut verdict = match self.evaluate_record(arena, record) {
            Ok(mut verdict) => {
                if self.stream.is_some() && record.turns.is_ok() {
                    let streamed = self.validate_record(arena, record);
                    let mut errors = streamed.errors;
                    errors.retain(|error| !error.code.is_warning());
                    verdict.add_stream_outcome(self, streamed.stream, errors);
                }
                verdict
            }
            Err(error) => Verdict::from_input_error(*error),
        };
        self.add_requested_fields(record, &mut verdict);
        verdict
    }

    /// Gives `verdict` its feedback, and empty facts if it has none, as far as they are asked for.
    pub(super) fn add_requested_fields(&self, record: &Record<'_>, verdict: &mut Verdict) {
        if self.adds_facts {
            verdict.facts.get_or_insert_default();
        }
        if self.adds_feedback {
            let turns = record.turns.as_deref().unwrap_or_default();
            verdict.feedback = Some(verdict.format_feedback(turns).into());
        }
    }

    /// Returns the verdict on `record` without assertions, facts and feedback.
    #[inline]
    fn validate_record<'a>(&'a self, arena: &'a Bump, record: &Record<'a>) -> Verdict {
        match &self.stream {
            None => apply_turns(self, arena, record, &mut DefaultHandler),
            Some(options) => TurnStreamer::new(self, options.chunk_size, &options.stream)
                .discard_messages()
                .stream_record(arena, record, |_| {}),
        }
    }
}
