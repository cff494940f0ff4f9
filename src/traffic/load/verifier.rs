//! Decides whether the UI that a client has received is that of a recorded turn.
//!
//! A client does not know which record the backend plays. So a session keeps a hash of the UI after
//! each of its replies so far, and that sequence must be the start of some record's.

use super::client::Client;
use super::ui_hash::{EMPTY_HASH, TurnHashes, combine_hashes, hash_turns};
use crate::batch::{Checker, StateMode};
use crate::catalog::Catalogs;
use crate::diagnostic::Diagnostic;
use crate::input::{Input, Record, Turn};
use crate::json::{ArenaVec, Value, parse};
use crate::traffic::Recording;
use crate::traffic::recording::RecordedTurn;
use bumpalo::Bump;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

/// What a session does after a correct reply.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NextStep {
    EndSession,
    RequestNextTurn,
}

/// The UI after some turns, and how many turns and messages led to it.
#[derive(Clone, Copy, Default)]
pub(super) struct FinalUi {
    pub hash: u64,
    pub turn_count: usize,
    pub message_count: usize,
}

pub(super) struct Verifier {
    pub client: Client,
    pub input: Input,
    /// Lets a later turn create a surface again.
    pub checker: Checker,
    /// Does not, like a renderer that is given the messages of all turns.
    strict_checker: Checker,
    /// By the combined hash of the turns so far.
    next_steps: HashMap<u64, NextStep>,
    /// Whether any reply has had an AG-UI activity. From then on, the UI must be in activities.
    pub has_seen_activity: AtomicBool,
}

impl Verifier {
    pub fn new(client: Client, recording: &Recording) -> Self {
        let mut checker =
            recording.checker.clone().unwrap_or_else(|| Checker::new(Catalogs::basic()));
        // A reply has messages in place of the format of the records, and is part of one state.
        checker.format = None;
        let mut strict_checker = checker.clone();
        if checker.state != StateMode::Payload {
            checker.state = StateMode::Auto;
            strict_checker.state = StateMode::Canvas;
        }
        let mut input = Input::new(Vec::new());
        input.catalogs = Some(checker.catalogs.clone());
        let mut next_steps = HashMap::new();
        let mut arena = Bump::new();
        for conversation in &recording.conversations {
            arena.reset();
            let hashes = hash_recorded_turns(&checker, &arena, &conversation.turns);
            let mut history_hash = EMPTY_HASH;
            for (index, hash) in hashes.iter().enumerate() {
                history_hash = combine_hashes(history_hash, *hash);
                let is_last = index + 1 == conversation.turns.len();
                let step = if is_last { NextStep::EndSession } else { NextStep::RequestNextTurn };
                // If one record ends where another continues, a further turn may not exist.
                let stored_step = next_steps.entry(history_hash).or_insert(step);
                *stored_step = step.min(*stored_step);
            }
            // One stream of server-sent events may be a whole conversation.
            if client == Client::Sse
                && let Some(hash) = hashes.last()
            {
                next_steps.insert(combine_hashes(EMPTY_HASH, *hash), NextStep::EndSession);
            }
        }
        let has_seen_activity = AtomicBool::new(false);
        Verifier { client, input, checker, strict_checker, next_steps, has_seen_activity }
    }

    /// Validates `record`, and returns the UI after its last turn.
    ///
    /// # Errors
    ///
    /// Returns the first error of `record`.
    pub fn hash_final_ui<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
    ) -> Result<FinalUi, Box<Diagnostic>> {
        // An AG-UI activity has a renderer of its own, and the client itself parses a model's text.
        // A v0.8 renderer accepts a second `beginRendering`.
        let last_turn = record.turns.iter().flat_map(|turns| turns.iter().enumerate()).next_back();
        let has_create_message = last_turn.is_some_and(|(index, turn)| match turn {
            Turn::Messages(messages) => messages.iter().any(|it| it.get("createSurface").is_some()),
            Turn::Text(text) | Turn::Chunks(text, _) => {
                record.get_turn_details(index).is_composed && text.contains("\"createSurface\"")
            }
        });
        let is_strict = self.client == Client::A2a && has_create_message;
        let checker = if is_strict { &self.strict_checker } else { &self.checker };
        let TurnHashes { hashes, message_count } = hash_turns(checker, arena, record)?;
        let hash = hashes.last().copied().unwrap_or(EMPTY_HASH);
        Ok(FinalUi { hash, turn_count: hashes.len(), message_count })
    }

    /// Returns `None` if no record starts with the turns that `history_hash` combines.
    pub fn find_next_step(&self, history_hash: u64) -> Option<NextStep> {
        let step = *self.next_steps.get(&history_hash)?;
        Some(if self.client == Client::Sse { NextStep::EndSession } else { step })
    }
}

/// Returns the hash of the UI after each of `turns`, up to the first that is invalid.
fn hash_recorded_turns(checker: &Checker, arena: &Bump, turns: &[RecordedTurn]) -> Vec<u64> {
    let parse_turn = |turn: &RecordedTurn| {
        let messages = turn
            .iter_messages()
            .filter_map(|message| parse::parse_value(arena, &[message.as_json().as_bytes()]));
        Turn::Messages(ArenaVec::from_iter_in(messages, arena).into_bump_slice())
    };
    let mut turns = &*arena.alloc_slice_fill_iter(turns.iter().map(parse_turn));
    loop {
        let record = Record { is_log: true, fields: Value::List(&[]), ..Record::new(turns) };
        match hash_turns(checker, arena, &record) {
            Ok(TurnHashes { hashes, .. }) => return hashes,
            Err(error) => turns = &turns[..error.turn.unwrap_or(0).min(turns.len() - 1)],
        }
    }
}
