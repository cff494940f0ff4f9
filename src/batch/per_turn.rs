//! A verdict for each turn of a record. The state carries from turn to turn as it does for the
//! verdict on the whole record, and each turn has its own list of errors.

use super::checker::{Checker, ReplayOptions};
use super::conversation::{
    AppliedTurn, TurnContext, TurnHandler, apply_turns, count_turn, parse_turn,
};
use super::observer::Observer;
use super::turn_streamer::TurnStreamer;
use super::verdict::Verdict;
use crate::diagnostic::{Diagnostic, DiagnosticKind, build_unlocated_diagnostic};
use crate::evaluate::{Assertions, FingerprintBuilder, RecordAssertions};
use crate::input::Record;
use crate::json::memory_limit::charge_memory;
use crate::resolve::OutputBudget;
use crate::state::SurfaceStore;
use bumpalo::Bump;

/// How many bytes of state all turns of a record may observe, besides what their size adds. Many
/// small updates of a large surface would otherwise take quadratic time.
const INITIAL_STATE_BUDGET_BYTES: usize = 64 << 20;
const STATE_BUDGET_BYTES_PER_TURN: usize = 4 << 10;

/// The memory that is charged for a verdict, and for each of its errors, with their output.
const BYTES_PER_VERDICT_ITEM: usize = 2 << 10;

impl Checker {
    /// Returns a verdict on each of the model's turns in `record`, with [`Verdict::turn`] set. A
    /// record that is unreadable, or has no turn to judge, gets one verdict without it.
    ///
    /// ```
    /// use a2ui_batch::{Arena, Catalogs, Checker, Record, Status, Turn};
    ///
    /// let turns = [Turn::Text(r#"<a2ui>root = Text("Hello")</a2ui>"#), Turn::Text("Goodbye.")];
    /// let checker = Checker::new(Catalogs::basic());
    /// let verdicts = checker.check_each_turn(&Arena::new(), &Record::new(&turns));
    /// assert_eq!((verdicts[1].turn, verdicts[1].status), (Some(1), Status::NoUi));
    /// ```
    pub fn check_each_turn<'a>(&'a self, arena: &'a Bump, record: &Record<'a>) -> Vec<Verdict> {
        let mut verdicts = match self.evaluate_turns(arena, record) {
            Ok(verdicts) if verdicts.is_empty() => return vec![self.check_record(arena, record)],
            Ok(verdicts) => verdicts,
            Err(error) => vec![Verdict::from_input_error(*error)],
        };
        if let Some(options) = &self.stream {
            self.stream_turns(arena, record, options, &mut verdicts);
        }
        for verdict in &mut verdicts {
            for error in &mut verdict.errors {
                error.set_interface(self.interface);
            }
            self.add_requested_fields(record, verdict);
        }
        verdicts
    }

    fn evaluate_turns<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
    ) -> Result<Vec<Verdict>, Box<Diagnostic>> {
        let assertions = self.find_assertions(record)?;
        let mut handler = SplittingHandler {
            checker: self,
            record,
            plans: plan_turns(record, &assertions)?,
            verdicts: Vec::new(),
            name_bytes: record.name().len() + record.source.len(),
            state_budget_bytes: INITIAL_STATE_BUDGET_BYTES,
            output_budget: OutputBudget::INITIAL,
        };
        let whole = apply_turns(self, arena, record, &mut handler);
        // The row cannot be read, or the record exceeded its memory limit.
        if whole.turns == 0 {
            return Ok(vec![whole]);
        }
        let mut verdicts = handler.verdicts;
        // The handler took the errors, so these are the denied warnings.
        for warning in whole.errors.into_iter().chain(whole.warnings) {
            if let Some(verdict) = find_verdict(&mut verdicts, warning.turn) {
                verdict.warnings.push(warning);
            }
        }
        for verdict in &mut verdicts {
            verdict.finalize_status(self);
        }
        Ok(verdicts)
    }

    /// Streams `record`, and adds the outcome of each turn to its item of `verdicts`.
    fn stream_turns<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        options: &'a ReplayOptions,
        verdicts: &mut [Verdict],
    ) {
        let mut handler = StreamingHandler { checker: self, options, verdicts };
        apply_turns(self, arena, record, &mut handler);
    }
}

/// Returns the verdict whose turns include `turn_number`. A log is several turns with one verdict.
fn find_verdict(verdicts: &mut [Verdict], turn_number: Option<usize>) -> Option<&mut Verdict> {
    let index = verdicts.partition_point(|verdict| verdict.turn <= turn_number).checked_sub(1)?;
    let verdict = &mut verdicts[index];
    (turn_number? < verdict.turn? + verdict.turns).then_some(verdict)
}

#[derive(Clone, Copy)]
enum TurnPlan<'s> {
    /// The turn leads to an alternative choice, and has been judged with the first choice.
    Skip,
    Check(Option<&'s Assertions>),
}

/// Returns what to do with each of the turns of `record`.
fn plan_turns<'s>(
    record: &Record<'_>,
    assertions: &'s RecordAssertions<'_>,
) -> Result<Vec<TurnPlan<'s>>, Box<Diagnostic>> {
    let mut plans = Vec::new();
    let mut first_choice_length = 0;
    for (first_index, turns) in record.split_conversations(false) {
        if first_index == 0 {
            first_choice_length = turns.len();
        }
        let shared_count = if first_index == 0 { 0 } else { turns.len() - 1 };
        for index in 0..turns.len() {
            // A turn is shared only if the first choice has it too, before its own last turn.
            if index < shared_count && index + 1 < first_choice_length {
                plans.push(TurnPlan::Skip);
            } else {
                plans.push(TurnPlan::Check(assertions.get_for_turn(index, turns.len())?));
            }
        }
    }
    Ok(plans)
}

struct SplittingHandler<'r, 's, 'a> {
    checker: &'a Checker,
    record: &'r Record<'a>,
    plans: Vec<TurnPlan<'s>>,
    verdicts: Vec<Verdict>,
    /// The length of the id and the source, which the output of each verdict repeats.
    name_bytes: usize,
    state_budget_bytes: usize,
    output_budget: OutputBudget,
}

impl<'a> TurnHandler<'a> for SplittingHandler<'_, '_, 'a> {
    fn apply_turn(
        &mut self,
        store: &mut SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        _errors: &mut Vec<Diagnostic>,
    ) -> AppliedTurn<'a> {
        let mut verdict = Verdict { turn: Some(turn.number), ..Verdict::default() };
        let start_count = store.turn();
        let checkpoint = store.checkpoint();
        store.reset_depth();
        let applied = parse_turn(store, turn, &mut verdict.errors);
        count_turn(store, self.record, turn, &applied, checkpoint, &mut verdict);
        verdict.turns = (store.turn() - start_count) as usize + 1;
        verdict.depth = store.depth() as usize;

        let is_history = turn.number + verdict.turns <= self.record.given;
        if let TurnPlan::Check(assertions) = self.plans[turn.index]
            && !is_history
        {
            if assertions.is_some() || self.checker.adds_facts {
                let mut observer = Observer::new(store.arena(), assertions);
                observer.add_turn(store, turn, &applied);
                self.observe_turn(store, observer, turn.number, &mut verdict);
            }
            let item_count = 1 + verdict.errors.len();
            charge_memory(store.arena(), item_count * BYTES_PER_VERDICT_ITEM + self.name_bytes);
            self.verdicts.push(verdict);
        }
        applied
    }
}

impl<'a> SplittingHandler<'_, '_, 'a> {
    /// Adds the facts and the failed assertions of the turn in `observer` to `verdict`.
    fn observe_turn(
        &mut self,
        store: &SurfaceStore<'a>,
        mut observer: Observer<'_, 'a>,
        turn_number: usize,
        verdict: &mut Verdict,
    ) {
        let asserts_on_state = observer.asserts_on_state();
        if self.state_budget_bytes == 0 && asserts_on_state {
            let mut error = build_unlocated_diagnostic(DiagnosticKind::WorkLimitExceeded);
            error.turn = Some(turn_number);
            verdict.errors.push(error);
            return;
        }
        if self.state_budget_bytes > 0 && (asserts_on_state || self.checker.adds_facts) {
            // Hashing the surfaces also measures them.
            observer.fingerprint = Some(FingerprintBuilder::default());
            observer.add_named_surfaces(store, &mut self.output_budget);
            let cost = observer.fingerprint.as_ref().map_or(0, |builder| builder.hashed_bytes);
            let available = self.state_budget_bytes + STATE_BUDGET_BYTES_PER_TURN;
            self.state_budget_bytes = available.saturating_sub(cost);
        }
        observer.complete_verdict(self.checker, turn_number, verdict);
    }
}

struct StreamingHandler<'v, 'a> {
    checker: &'a Checker,
    options: &'a ReplayOptions,
    verdicts: &'v mut [Verdict],
}

impl<'a> TurnHandler<'a> for StreamingHandler<'_, 'a> {
    const REPORTS_WARNINGS: bool = false;

    fn apply_turn(
        &mut self,
        store: &mut SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        _errors: &mut Vec<Diagnostic>,
    ) -> AppliedTurn<'a> {
        let options = self.options;
        let mut streamer =
            TurnStreamer::new(self.checker, options.chunk_size, &options.stream).discard_messages();
        let mut errors = Vec::new();
        let applied = streamer.stream_turn(store, turn, &mut errors, |_| {});
        if let Some(verdict) = find_verdict(self.verdicts, Some(turn.number)) {
            verdict.add_stream_outcome(self.checker, Some(streamer.counts), errors);
        }
        applied
    }
}
