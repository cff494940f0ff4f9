//! The one loop over the turns of a record. Every job is a [`TurnHandler`] of it.
//!
//! Only [`apply_turns`] interprets the state mode, a provider's choices and history turns, builds
//! [`ParseOptions`], rolls back a rejected turn and counts into the verdict. Handlers are
//! dispatched statically, and a valid record takes no heap allocation.

use super::checker::{Checker, StateMode};
use super::parsed_turn::{ParsedTurn, add_conversation_warnings};
use super::verdict::{Status, Verdict, append_errors};
use crate::diagnostic::Diagnostic;
use crate::format::Format;
use crate::input::{Record, Turn};
use crate::json::ArenaVec;
use crate::json::memory_limit::{Failure, run_with_memory_limit};
use crate::protocol::message::Message;
use crate::response::blocks::{ParseOptions, TagMode, TaggedBlock};
use crate::state::{Checkpoint, SurfaceStore, UiEffect};
use bumpalo::Bump;

/// A turn, its position in the record, and how to parse it.
#[derive(Clone, Copy)]
pub(crate) struct TurnContext<'a> {
    pub content: Turn<'a>,
    /// The index in `Record::turns`.
    pub index: usize,
    /// The turn number that diagnostics report. It can exceed `index` in a log, where each message
    /// from the renderer starts a new turn.
    pub number: usize,
    /// Whether the turn was input to the model. It sets up the state, and its errors are dropped.
    pub is_history: bool,
    pub options: ParseOptions,
}

/// The result of applying one turn to a store.
pub(crate) struct AppliedTurn<'a> {
    /// Empty for a turn that was stored as messages, or was streamed.
    pub blocks: &'a [TaggedBlock<'a>],
    /// The format of the first block.
    pub format: Option<Format>,
    pub message_count: usize,
    pub component_count: usize,
    /// Whether the whole turn is to be rolled back. A stream rolls back each block itself.
    pub is_rejected: bool,
}

/// Which of a provider's choices a conversation belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Choice {
    /// The first choice, or the only one.
    First,
    Alternative,
}

/// What a job does at each step of [`apply_turns`].
pub(crate) trait TurnHandler<'a> {
    /// Whether lints run and warnings are added to the verdict. Locating a warning needs the
    /// `blocks` of every turn.
    const REPORTS_WARNINGS: bool = true;

    /// Returns whether a log is validated as a log. If not, it must be valid as a response.
    fn accepts_logs(&self) -> bool {
        true
    }

    /// Applies `turn` to `store`, and appends its errors to `errors`. The default parses the whole
    /// turn at once.
    fn apply_turn(
        &mut self,
        store: &mut SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        errors: &mut Vec<Diagnostic>,
    ) -> AppliedTurn<'a> {
        parse_turn(store, turn, errors)
    }

    /// Called after each turn, before a rejected turn is rolled back.
    fn after_turn(
        &mut self,
        _store: &SurfaceStore<'a>,
        _turn: &TurnContext<'a>,
        _applied: &AppliedTurn<'a>,
    ) {
    }

    /// Called with each store after its last turn. Warnings added to the store are reported.
    fn after_conversation(&mut self, _store: &mut SurfaceStore<'a>, _choice: Choice) {}
}

/// The handler of a job that needs only the verdict.
pub(super) struct DefaultHandler;

impl TurnHandler<'_> for DefaultHandler {}

/// Applies every turn of `record` through `handler`, and returns the verdict.
pub(crate) fn apply_turns<'a, H: TurnHandler<'a>>(
    checker: &'a Checker,
    arena: &'a Bump,
    record: &Record<'a>,
    handler: &mut H,
) -> Verdict {
    if arena.allocation_limit().is_none() && record.turns.is_ok() && cfg!(panic = "unwind") {
        return apply_turns_with_limit(checker, arena, record, handler);
    }
    let mut verdict = Verdict::default();
    if let Err(error) = &record.turns {
        verdict.status = Status::Unreadable;
        verdict.errors.push((**error).clone());
    }
    let is_stateless = matches!(checker.state, StateMode::Chat | StateMode::Payload);
    for (first_index, turns) in record.split_conversations(is_stateless) {
        let mut store = SurfaceStore::new(arena, &checker.catalogs);
        store.set_allows_recreating(checker.state == StateMode::Auto);
        store.set_is_log(record.is_log && handler.accepts_logs());

        let first_number = verdict.turns;
        let mut parsed_turns = ArenaVec::with_capacity_in(turns.len(), arena);
        for (index, &content) in (first_index..).zip(turns) {
            let turn = TurnContext {
                content,
                index,
                number: verdict.turns,
                is_history: verdict.turns < record.given,
                options: build_parse_options(checker, record, index),
            };
            parsed_turns.push(run_turn(&mut store, record, &turn, handler, &mut verdict));
        }

        store.start_turn();
        store.report_empty_surfaces();
        if H::REPORTS_WARNINGS && checker.lint {
            crate::resolve::add_lint_warnings(&mut store);
        }
        handler.after_conversation(&mut store, find_choice(record, first_index));
        if H::REPORTS_WARNINGS && !store.diagnostics().warnings.is_empty() {
            add_conversation_warnings(&store, &parsed_turns, first_number, &mut verdict.warnings);
        }
        verdict.depth = verdict.depth.max(store.depth() as usize);
        // All of its memory is in the arena.
        std::mem::forget(store);
    }
    verdict.warnings.retain(|warning| warning.turn >= Some(record.given));
    for diagnostic in verdict.errors.iter_mut().chain(&mut verdict.warnings) {
        diagnostic.set_interface(checker.interface);
        // The text of a composed turn is not in the row, so its edits apply to nothing.
        if diagnostic.turn.is_some_and(|turn| record.get_turn_details(turn).is_composed) {
            diagnostic.fix = None;
        }
    }
    verdict.finalize_status(checker);
    verdict
}

/// Calls [`apply_turns`] with the memory limit of `checker` on `arena`, which has none.
#[inline(never)]
fn apply_turns_with_limit<'a>(
    checker: &'a Checker,
    arena: &'a Bump,
    record: &Record<'a>,
    handler: &mut impl TurnHandler<'a>,
) -> Verdict {
    let limit = checker.max_record_memory;
    let verdict =
        run_with_memory_limit(arena, limit, || apply_turns(checker, arena, record, handler));
    verdict.unwrap_or_else(|| {
        let error = Failure::OutOfMemory.to_diagnostic(limit);
        apply_turns(checker, arena, &record.with_error(error.into()), handler)
    })
}

/// Applies `turn` as one transaction, and adds its diagnostics and counts to `verdict`.
fn run_turn<'a, H: TurnHandler<'a>>(
    store: &mut SurfaceStore<'a>,
    record: &Record<'a>,
    turn: &TurnContext<'a>,
    handler: &mut H,
    verdict: &mut Verdict,
) -> ParsedTurn<'a> {
    let start_count = store.turn();
    store.start_turn();
    let checkpoint = store.checkpoint();
    let applied = handler.apply_turn(store, turn, &mut verdict.errors);
    let parsed = ParsedTurn { content: turn.content, blocks: applied.blocks };

    let warnings = &store.diagnostics().warnings;
    if H::REPORTS_WARNINGS && !warnings.is_empty() {
        verdict.warnings.extend(parsed.build_diagnostics(store.arena(), warnings, turn.number));
    }
    count_turn(store, record, turn, &applied, checkpoint, verdict);

    handler.after_turn(store, turn, &applied);
    if applied.is_rejected {
        store.reject_turn(checkpoint);
    }
    store.end_turn();

    verdict.turns += (store.turn() - start_count) as usize;
    // Of history turns, the verdict keeps only the count.
    if verdict.turns <= record.given {
        *verdict = Verdict { turns: verdict.turns, ..Verdict::default() };
    }
    parsed
}

/// Adds the counts and the effect of `turn`, which was applied from `checkpoint`, to `verdict`.
#[inline(always)]
pub(super) fn count_turn<'a>(
    store: &SurfaceStore<'a>,
    record: &Record<'a>,
    turn: &TurnContext<'a>,
    applied: &AppliedTurn<'a>,
    checkpoint: Checkpoint,
    verdict: &mut Verdict,
) {
    verdict.format = verdict.format.or(applied.format);
    verdict.protocol = verdict.protocol.or(store.protocol());
    verdict.messages += applied.message_count;
    verdict.components += applied.component_count;
    verdict.effect = verdict.effect.max(store.compute_effect(checkpoint));
    let parsed = ParsedTurn { content: turn.content, blocks: applied.blocks };
    if applied.is_rejected && parsed.has_unapplied_components(store) {
        verdict.effect = UiEffect::Draws;
    }
    verdict.check_unread_a2ui(store.diagnostics(), record, turn.index);
}

/// Parses all of `turn` and applies it to `store`. Appends its errors to `errors`.
#[inline]
pub(super) fn parse_turn<'a>(
    store: &mut SurfaceStore<'a>,
    turn: &TurnContext<'a>,
    errors: &mut Vec<Diagnostic>,
) -> AppliedTurn<'a> {
    let (blocks, format) = match turn.content {
        Turn::Text(text) | Turn::Chunks(text, _) => {
            let blocks = turn.options.apply_response(store, text);
            (blocks, blocks.first().map(|(_, block)| block.format))
        }
        Turn::Messages(messages) => {
            turn.options.apply_messages(store, messages);
            (&[][..], Some(Format::Json))
        }
    };
    let parsed = ParsedTurn { content: turn.content, blocks };
    let mut message_count = 0;
    let mut component_count = 0;
    for messages in parsed.iter_message_lists() {
        for value in messages {
            let Some(message) = Message::from_value(value) else { continue };
            message_count += 1;
            component_count += message.components().len();
        }
    }
    let is_rejected = store.diagnostics().error_count() > 0;
    if is_rejected {
        append_errors(errors, || {
            parsed.build_diagnostics(store.arena(), &store.diagnostics().errors, turn.number)
        });
    }
    AppliedTurn { blocks, format, message_count, component_count, is_rejected }
}

fn build_parse_options(checker: &Checker, record: &Record<'_>, turn_index: usize) -> ParseOptions {
    let details = record.get_turn_details(turn_index);
    ParseOptions {
        // The input layout wrote the tags of a composed turn, and they identify each format.
        format: if details.is_composed { None } else { checker.format },
        facts: details.facts,
        tag_mode: if record.is_log_file() { TagMode::Untagged } else { TagMode::Any },
        assumes_surfaces: checker.state == StateMode::Payload,
    }
}

fn find_choice(record: &Record<'_>, turn_index: usize) -> Choice {
    match record.restarts.first() {
        Some(&second_choice_index) if turn_index >= second_choice_index => Choice::Alternative,
        _ => Choice::First,
    }
}
