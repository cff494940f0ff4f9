//! [`Fixer`]: alternates between checking a record and applying fixes, and writes its row.

use super::change::Change;
use super::pass::{apply_fixes, select_diagnostics};
use super::stored_turn::format_stored_turn;
use crate::batch::rewrite::{ChangedTurn, TurnContent, edit_row, write_row};
use crate::batch::{AppliedTurn, Checker, Status, TurnContext, TurnHandler, Verdict, apply_turns};
use crate::diagnostic::{Diagnostic, Fix, Safety};
use crate::input::{Record, Turn};
use crate::json::ArenaVec;
use crate::state::SurfaceStore;
use bumpalo::Bump;

/// A record that needs more passes is left unchanged, which keeps the time linear.
const MAX_PASS_COUNT: usize = 24;

/// Repairs responses and rows. Threads can share it.
#[derive(Clone, Debug)]
pub struct Fixer {
    checker: Checker,
    max_safety: Safety,
}

/// The result of fixing a record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FixOutcome {
    /// The status before fixing.
    pub original_status: Status,
    /// The verdict on the result, which is the original if `changes` is empty.
    pub verdict: Verdict,
    /// Every edit, by pass and turn, and then in the order of the text.
    pub changes: Vec<Change>,
    /// Why a record that has fixes is unchanged: an error that remains after them, or the reason
    /// why its row cannot be rewritten.
    pub obstacle: Option<Box<Diagnostic>>,
}

impl FixOutcome {
    fn from_unchanged(verdict: Verdict, obstacle: Option<Box<Diagnostic>>) -> Self {
        FixOutcome { original_status: verdict.status, verdict, changes: Vec::new(), obstacle }
    }
}

/// The turns of a record after its last pass, which are valid.
struct FixedTurns<'a> {
    turns: &'a [Turn<'a>],
    verdict: Verdict,
    changes: Vec<Change>,
    /// The indices of the turns that have an edit, in order.
    changed_indices: Vec<usize>,
}

/// Records the number that diagnostics give to each turn, which differs from its index in a log.
#[derive(Default)]
struct TurnNumbers(Vec<usize>);

impl<'a> TurnHandler<'a> for TurnNumbers {
    fn after_turn(&mut self, _: &SurfaceStore<'a>, turn: &TurnContext<'a>, _: &AppliedTurn<'a>) {
        self.0.push(turn.number);
    }
}

impl Fixer {
    /// Creates a fixer that reads records as `checker` does, and applies the fixes that are at most
    /// `max_safety`.
    pub fn new(mut checker: Checker, max_safety: Safety) -> Self {
        checker.stream = None;
        Fixer { checker, max_safety }
    }

    /// Returns `response` with its fixes applied if it is then valid, or else unchanged.
    pub fn fix(&self, response: &str) -> (String, FixOutcome) {
        let arena = Bump::new();
        let turns = [Turn::Text(response)];
        let record = Record::new(&turns);
        let original = self.checker.check_record(&arena, &record);
        match self.fix_turns(&arena, &record, &original) {
            Ok(FixedTurns { turns, verdict, changes, .. }) => {
                let outcome = FixOutcome {
                    original_status: original.status,
                    verdict,
                    changes,
                    obstacle: None,
                };
                (turns[0].text().unwrap_or(response).into(), outcome)
            }
            Err(obstacle) => (response.into(), FixOutcome::from_unchanged(original, obstacle)),
        }
    }

    /// Appends the row of `record` to `out`: with its fixes applied if it is then valid, or else
    /// unchanged.
    pub fn fix_record<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        out: &mut Vec<u8>,
    ) -> FixOutcome {
        let original = self.checker.check_record(arena, record);
        let result = self.fix_turns(arena, record, &original).and_then(|fixed| {
            let edited = edit_row(arena, record, &list_changed_turns(record, &fixed))
                .map_err(|error| Some(error.into()))?;
            // What counts is the verdict of someone who reads the new row.
            let verdict = self.checker.check_record(arena, &edited);
            if verdict.status != Status::Valid || !self.select_fixes(&verdict).is_empty() {
                return Err(verdict.errors.into_iter().next().map(Box::new));
            }
            write_row(&edited, out);
            Ok(FixOutcome {
                original_status: original.status,
                verdict,
                changes: fixed.changes,
                obstacle: None,
            })
        });
        result.unwrap_or_else(|obstacle| {
            write_row(record, out);
            FixOutcome::from_unchanged(original, obstacle)
        })
    }

    fn select_fixes<'v>(&self, verdict: &'v Verdict) -> Vec<(&'v Diagnostic, &'v Fix)> {
        select_diagnostics(verdict.errors.iter().chain(&verdict.warnings), self.max_safety)
    }

    /// Applies fixes to the turns of `record`, whose verdict is `original`, until none is left.
    ///
    /// # Errors
    ///
    /// Fails with `None` if there is no fix, and with the first remaining error if there is one.
    fn fix_turns<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        original: &Verdict,
    ) -> Result<FixedTurns<'a>, Option<Box<Diagnostic>>> {
        if self.select_fixes(original).is_empty() {
            return Err(None);
        }
        let mut turns = ArenaVec::new_in(arena);
        for (index, &turn) in record.turns.clone()?.iter().enumerate() {
            turns.push(match turn {
                Turn::Messages(messages) if !messages.is_empty() => {
                    Turn::Text(arena.alloc_str(&format_stored_turn(arena, record, index, messages)))
                }
                _ => turn,
            });
        }
        let mut changes = Vec::new();
        let mut changed_indices = Vec::new();
        for pass in 1..=MAX_PASS_COUNT {
            let current = &*arena.alloc_slice_copy(&turns);
            let mut numbers = TurnNumbers::default();
            let verdict = apply_turns(
                &self.checker,
                arena,
                &Record { turns: Ok(current), ..record.clone() },
                &mut numbers,
            );
            let mut fixes = self.select_fixes(&verdict);
            if fixes.is_empty() {
                if verdict.status != Status::Valid || changes.is_empty() {
                    return Err(verdict.errors.into_iter().next().map(Box::new));
                }
                changed_indices.sort_unstable();
                changed_indices.dedup();
                return Ok(FixedTurns { turns: current, verdict, changes, changed_indices });
            }
            fixes.sort_by_key(|(diagnostic, _)| diagnostic.turn);
            for turn_fixes in fixes.chunk_by(|(left, _), (right, _)| left.turn == right.turn) {
                let number = turn_fixes[0].0.turn;
                let index =
                    numbers.0.partition_point(|first| Some(*first) <= number).saturating_sub(1);
                let fixed =
                    apply_fixes(turns[index].text().unwrap_or(""), turn_fixes, pass, &mut changes);
                turns[index] = Turn::Text(arena.alloc_str(&fixed));
                changed_indices.push(index);
            }
        }
        Err(None)
    }
}

/// Returns the changed turns in the form in which `record` stores them.
fn list_changed_turns(record: &Record<'_>, fixed: &FixedTurns<'_>) -> Vec<ChangedTurn> {
    let build_turn = |&index: &usize| {
        let text = fixed.turns[index].text().unwrap_or("").to_owned();
        let is_stored = record.turns.as_ref().is_ok_and(|turns| turns[index].text().is_none());
        ChangedTurn {
            index,
            content: if is_stored { TurnContent::Messages(text) } else { TurnContent::Text(text) },
        }
    };
    fixed.changed_indices.iter().map(build_turn).collect()
}
