//! Collects what facts and assertions need from a run of turns: one turn, or all of one choice.
//!
//! The surfaces that count are those which the observed messages name. So a surface of the
//! history that the model did not update adds no text and no data.

use super::checker::Checker;
use super::conversation::{AppliedTurn, TurnContext};
use super::parsed_turn::ParsedTurn;
use super::verdict::{Status, Verdict};
use crate::evaluate::{
    Assertions, Facts, Fingerprint, FingerprintBuilder, Inventory, Observation, TextSearch,
};
use crate::json::{ArenaVec, Value};
use crate::protocol::Protocol;
use crate::protocol::message::Message;
use crate::resolve::OutputBudget;
use crate::state::{Surface, SurfaceStore};
use bumpalo::Bump;

pub(super) struct Observer<'s, 'a> {
    arena: &'a Bump,
    assertions: Option<&'s Assertions>,
    pub messages: ArenaVec<'a, Message<'a>>,
    /// The number of leading `messages` whose surfaces have been observed.
    observed_count: usize,
    protocol: Option<Protocol>,
    has_rejected_turn: bool,
    /// `None` if no fingerprint is needed.
    pub fingerprint: Option<FingerprintBuilder>,
    text_search: TextSearch<'s>,
    data_models: ArenaVec<'a, Value<'a>>,
}

impl<'s, 'a> Observer<'s, 'a> {
    pub fn new(arena: &'a Bump, assertions: Option<&'s Assertions>) -> Self {
        Observer {
            arena,
            assertions,
            messages: ArenaVec::new_in(arena),
            observed_count: 0,
            protocol: None,
            has_rejected_turn: false,
            fingerprint: None,
            text_search: TextSearch::new(assertions.map_or(&[], Assertions::get_required_text)),
            data_models: ArenaVec::new_in(arena),
        }
    }

    /// Returns whether the assertions are about the state of surfaces, and not only the messages.
    pub fn asserts_on_state(&self) -> bool {
        !self.text_search.missing_texts.is_empty()
            || self.assertions.is_some_and(Assertions::needs_data_models)
    }

    pub fn add_turn(
        &mut self,
        store: &SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        applied: &AppliedTurn<'a>,
    ) {
        let parsed = ParsedTurn { content: turn.content, blocks: applied.blocks };
        self.messages.extend(parsed.iter_message_lists().flatten().filter_map(Message::from_value));
        self.protocol = self.protocol.or(store.protocol());
        self.has_rejected_turn |= applied.is_rejected;
    }

    /// Observes the surfaces of `store` that the messages since the last call name.
    pub fn add_named_surfaces(&mut self, store: &SurfaceStore<'a>, budget: &mut OutputBudget) {
        let ids = self.messages[self.observed_count..].iter().filter_map(Message::surface_id);
        let mut ids = ArenaVec::from_iter_in(ids, self.arena);
        self.observed_count = self.messages.len();
        ids.sort_unstable();
        ids.dedup();
        for surface in ids.iter().filter_map(|id| store.find_surface(id)) {
            self.add_surface(store, surface, budget);
        }
    }

    pub fn add_surface(
        &mut self,
        store: &SurfaceStore<'a>,
        surface: &Surface<'a>,
        budget: &mut OutputBudget,
    ) {
        if self.has_rejected_turn {
            return;
        }
        if let Some(fingerprint) = &mut self.fingerprint {
            fingerprint.add_surface(self.arena, surface);
        }
        self.text_search.search_surface(store, surface, budget);
        if self.assertions.is_some_and(Assertions::needs_data_models) {
            self.data_models.push(surface.data.to_value(self.arena));
        }
    }

    pub fn get_fingerprint(&self) -> Option<Fingerprint> {
        if self.has_rejected_turn { None } else { self.fingerprint.as_ref()?.finish() }
    }

    pub fn build_inventory(&self, checker: &Checker) -> Inventory<'a> {
        Inventory::from_messages(self.arena, &self.messages, self.get_protocol(checker))
    }

    fn get_protocol(&self, checker: &Checker) -> Protocol {
        self.protocol.unwrap_or_else(|| checker.catalogs.default_protocol())
    }

    /// Adds the failed assertions to `verdict`, each at `turn_number`. Also adds the facts, if
    /// `checker` asks for them and `verdict` has none. The caller then finalizes the status.
    pub fn complete_verdict(&self, checker: &Checker, turn_number: usize, verdict: &mut Verdict) {
        let mut inventory = self.build_inventory(checker);
        if let Some(assertions) = self.assertions {
            verdict.expects_no_ui = assertions.expects_no_ui();
            verdict.is_drawing_forbidden = assertions.forbids_drawing();
            // What a rejected turn lacks is unknown, so its failures would be cascading errors.
            if !self.has_rejected_turn && verdict.status != Status::Unreadable {
                let observation = Observation {
                    catalogs: &checker.catalogs,
                    protocol: self.get_protocol(checker),
                    messages: &self.messages,
                    inventory: &inventory,
                    data_models: &self.data_models,
                    missing_texts: &self.text_search.missing_texts,
                };
                for mut error in assertions.evaluate(&observation) {
                    error.turn = Some(turn_number);
                    verdict.errors.push(error);
                }
            }
        }
        if checker.adds_facts && verdict.facts.is_none() {
            let facts = Facts::new(self.arena, &mut inventory, self.get_fingerprint());
            verdict.facts = Some(Box::new(facts));
        }
    }
}
