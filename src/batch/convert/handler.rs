//! Rewrites each turn of a record, up to the first turn that fails, and records what the new row
//! must be read back as.

use super::error::ConvertError;
use super::loss::{find_losses, is_repair};
use super::read_back::{ExpectedTurn, ExpectedUi};
use super::turn_writer::TurnWriter;
use crate::batch::checker::{Checker, StateMode};
use crate::batch::conversation::{AppliedTurn, Choice, TurnContext, TurnHandler};
use crate::batch::parsed_turn::ParsedTurn;
use crate::batch::rewrite::{ChangedTurn, is_plain_log};
use crate::diagnostic::Diagnostic;
use crate::format::Format;
use crate::format::decompile::{CatalogNaming, UnportableForm};
use crate::input::{Record, Turn};
use crate::json::memory_limit::charge_serialization;
use crate::json::{ArenaVec, Value};
use crate::migrate::migrate_lists;
use crate::protocol::Protocol;
use crate::protocol::message::is_from_renderer;
use crate::state::SurfaceStore;

/// What one pass over a record changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Format(Format),
    /// The messages are migrated, and written as JSON.
    Protocol(Protocol),
}

impl Target {
    pub fn get_format(self) -> Format {
        if let Target::Format(format) = self { format } else { Format::Json }
    }
}

#[derive(Default)]
pub(super) struct RewrittenTurns<'a> {
    pub changed_turns: Vec<ChangedTurn>,
    /// One for each of `changed_turns`.
    pub expected_turns: Vec<ExpectedTurn<'a>>,
    /// One for each conversation.
    pub expected_uis: Vec<ExpectedUi<'a>>,
    pub losses: Vec<Diagnostic>,
    pub unportable_form: Option<UnportableForm>,
}

pub(super) struct ConvertHandler<'r, 'a> {
    checker: &'a Checker,
    record: &'r Record<'a>,
    target: Target,
    pub rewritten: RewrittenTurns<'a>,
    /// The turns of the current conversation that wait to be migrated, with their indices.
    pending_turns: Vec<(usize, ParsedTurn<'a>)>,
    /// Whether a turn has an error, which is in the verdict. Later turns are not rewritten.
    is_invalid: bool,
    /// Why a valid turn cannot be rewritten. Later turns are not rewritten.
    pub error: Option<Box<Diagnostic>>,
}

impl<'a> TurnHandler<'a> for ConvertHandler<'_, 'a> {
    const REPORTS_WARNINGS: bool = false;

    /// In any format but JSON a log becomes a response, so it must be valid as one.
    fn accepts_logs(&self) -> bool {
        self.target.get_format() == Format::Json
    }

    fn after_turn(
        &mut self,
        store: &SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        applied: &AppliedTurn<'a>,
    ) {
        if self.has_failed() || (turn.is_history && applied.is_rejected) {
            return;
        }
        let parsed = ParsedTurn { content: turn.content, blocks: applied.blocks };
        if applied.is_rejected {
            self.is_invalid = true;
            let mut messages = parsed.iter_message_lists().flatten();
            if self.record.is_log && !store.is_log() && messages.any(is_from_renderer) {
                self.error = Some(ConvertError::RendererMessages.into());
            }
            return;
        }
        if applied.message_count == 0 || !self.needs_rewriting(store, &parsed, turn.index) {
            return;
        }
        let source = turn.content.text().map_or(self.record.raw, str::as_bytes);
        find_losses(store, &parsed, turn.number, source, &mut self.rewritten.losses);
        if matches!(self.target, Target::Protocol(_)) {
            self.pending_turns.push((turn.index, parsed));
            return;
        }
        let lists = ArenaVec::from_iter_in(parsed.iter_message_lists(), store.arena());
        self.error = self.rewrite_turn(store, turn.index, &parsed, &lists).err();
    }

    fn after_conversation(&mut self, store: &mut SurfaceStore<'a>, _: Choice) {
        if self.has_failed() {
            return;
        }
        let expected_ui = match self.target {
            Target::Format(_) => ExpectedUi::from_state(store),
            Target::Protocol(protocol) => {
                self.error = self.migrate_pending_turns(store, protocol).err();
                ExpectedUi::from_displayed_texts(store)
            }
        };
        self.rewritten.expected_uis.push(expected_ui);
    }
}

impl<'r, 'a> ConvertHandler<'r, 'a> {
    pub fn new(checker: &'a Checker, record: &'r Record<'a>, target: Target) -> Self {
        ConvertHandler {
            checker,
            record,
            target,
            rewritten: RewrittenTurns::default(),
            pending_turns: Vec::new(),
            is_invalid: false,
            error: None,
        }
    }

    fn has_failed(&self) -> bool {
        self.is_invalid || self.error.is_some()
    }

    /// Returns false if any reader gets the messages of `turn` in the target from it as it is.
    fn needs_rewriting(
        &self,
        store: &SurfaceStore<'a>,
        turn: &ParsedTurn<'a>,
        index: usize,
    ) -> bool {
        let format = match self.target {
            Target::Protocol(protocol) => return store.protocol() != Some(protocol),
            Target::Format(format) => format,
        };
        if let Turn::Messages(_) = turn.content {
            return format != Format::Json;
        }
        let lacks_tags = turn.blocks.iter().any(|(tag, it)| tag.is_empty() && !it.is_in_wrapper);
        // The text that a layout composes from a tool call is not the model's.
        let is_repaired = store.diagnostics().warnings.iter().any(is_repair)
            && !self.record.get_turn_details(index).is_composed;
        let relies_on_required_version =
            format != Format::Json && self.checker.catalogs.demanded() == Some(Protocol::V0_9);
        turn.blocks.iter().any(|(_, block)| block.format != format)
            || lacks_tags
            || is_repaired
            || relies_on_required_version
    }

    fn migrate_pending_turns(
        &mut self,
        store: &SurfaceStore<'a>,
        protocol: Protocol,
    ) -> Result<(), Box<Diagnostic>> {
        let turns = std::mem::take(&mut self.pending_turns);
        let lists: Vec<_> = turns.iter().flat_map(|(_, turn)| turn.iter_message_lists()).collect();
        let losses = &mut self.rewritten.losses;
        let mut migrated =
            migrate_lists(store.arena(), store.catalogs(), &lists, protocol, losses)?;
        // Migrated messages can repeat a string, such as a surface id, many times.
        for list in migrated {
            charge_serialization(store.arena(), &Value::List(list), 0);
        }
        for (index, turn) in &turns {
            let (own_lists, later_lists) = migrated.split_at(turn.iter_message_lists().count());
            self.rewrite_turn(store, *index, turn, own_lists)?;
            migrated = later_lists;
        }
        Ok(())
    }

    /// Writes the turn at `index` with `lists` as its messages.
    fn rewrite_turn(
        &mut self,
        store: &SurfaceStore<'a>,
        index: usize,
        turn: &ParsedTurn<'a>,
        lists: &[&'a [Value<'a>]],
    ) -> Result<(), Box<Diagnostic>> {
        // v0.9 is not what a compact block is read as by default, so the catalog id must say it.
        let catalog_naming = match (store.protocol(), self.checker.state) {
            (Some(Protocol::V0_9), StateMode::Payload) => CatalogNaming::Always,
            (Some(Protocol::V0_9), _) => CatalogNaming::OnCreation,
            _ => CatalogNaming::IfAmbiguous,
        };
        let mut writer = TurnWriter::new(store, self.target.get_format(), catalog_naming);
        let content = writer.write_turn(turn, lists, is_plain_log(self.record))?;
        let rewritten = &mut self.rewritten;
        rewritten.unportable_form = rewritten.unportable_form.or(writer.unportable_form);
        rewritten.changed_turns.push(ChangedTurn { index, content });
        let lists = writer.written_lists.into_bump_slice();
        rewritten.expected_turns.push(ExpectedTurn { index, lists });
        Ok(())
    }
}
