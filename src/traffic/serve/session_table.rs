//! Assigns a record and its turns to each request, and stores the next turn of each context.

use super::recent_map::RecentMap;
use crate::protocol::extension::Extension;
use crate::traffic::Recording;
use crate::traffic::mutex::lock;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Mutex;

/// The turns that one request receives.
pub(super) struct TurnAssignment {
    pub record_index: usize,
    pub turns: Range<usize>,
    /// Conversations are numbered from 1 in the order in which they start.
    pub conversation_number: usize,
    /// Whether the context has finished another record, whose surfaces the client still has.
    pub is_context_reused: bool,
}

/// What a request says about the turns that it expects.
#[derive(Default)]
pub(super) struct TurnRequest<'r> {
    pub context_id: Option<&'r str>,
    /// The record of a new conversation.
    pub record_index: Option<usize>,
    /// The extensions that the client can read. If any record has one, only such records are
    /// assigned in round-robin order.
    pub extensions: &'r [Extension],
    /// The raw text of the previous turn, from a client that sends its history and has no context.
    pub previous_text: Option<&'r str>,
}

#[derive(Clone, Copy)]
struct SessionCursor {
    record_index: usize,
    turn_index: usize,
    conversation_number: usize,
    is_context_reused: bool,
}

/// The records that a set of extensions selects, and the index among them of the next to play.
struct RoundRobin {
    record_indices: Vec<usize>,
    next_index: usize,
}

#[derive(Default)]
struct SessionCache {
    conversation_count: usize,
    /// By the bit set of the requested extensions.
    round_robins: HashMap<u8, RoundRobin>,
    cursors: RecentMap<SessionCursor>,
}

impl SessionCache {
    fn take_next_record(&mut self, recording: &Recording, extensions: &[Extension]) -> usize {
        let is_played = |extension: &&Extension| recording.catalogs.contains_key(extension);
        let played = extensions.iter().filter(is_played);
        let bit_set = played.fold(0, |bits, extension| bits | 1 << *extension as u8);
        let round_robin = self.round_robins.entry(bit_set).or_insert_with(|| {
            let is_selected =
                |index: &usize| extensions.contains(&recording.conversations[*index].extension);
            let mut record_indices: Vec<_> = (0..recording.len()).filter(is_selected).collect();
            if record_indices.is_empty() {
                record_indices.extend(0..recording.len());
            }
            RoundRobin { record_indices, next_index: 0 }
        });
        let record_index = round_robin.record_indices[round_robin.next_index];
        round_robin.next_index = (round_robin.next_index + 1) % round_robin.record_indices.len();
        record_index
    }
}

pub(super) struct SessionTable {
    /// The index of the first record with each id.
    record_indices: HashMap<String, usize>,
    /// The record and the turn that follow a raw text, by the hash of that text.
    successors: HashMap<u64, (usize, usize)>,
    text_hasher: RandomState,
    cache: Mutex<SessionCache>,
}

impl SessionTable {
    pub fn new(recording: &Recording) -> Self {
        let mut record_indices = HashMap::new();
        let mut successors = HashMap::new();
        let text_hasher = RandomState::new();
        for (record_index, record) in recording.conversations.iter().enumerate() {
            record_indices.entry(record.id.clone()).or_insert(record_index);
            for turn_index in 1..record.turns.len() {
                let hash = text_hasher.hash_one(record.turns[turn_index - 1].raw_text.trim());
                successors.entry(hash).or_insert((record_index, turn_index));
            }
        }
        SessionTable { record_indices, successors, text_hasher, cache: Mutex::default() }
    }

    pub fn find_record(&self, record_id: &str) -> Option<usize> {
        self.record_indices.get(record_id).copied()
    }

    /// Returns the next turn of the conversation that `request` continues, or else all turns of a
    /// new one. A request with a context gets only one turn.
    pub fn assign_turns(&self, recording: &Recording, request: &TurnRequest<'_>) -> TurnAssignment {
        let count_turns = |record_index: usize| recording.conversations[record_index].turns.len();
        let text_hash = request.previous_text.map(|text| self.text_hasher.hash_one(text.trim()));
        let successor = text_hash.and_then(|hash| self.successors.get(&hash).copied());
        let mut cache = lock(&self.cache);
        let cursor = match request.context_id.and_then(|id| cache.cursors.get(id).copied()) {
            Some(cursor) if cursor.turn_index < count_turns(cursor.record_index) => cursor,
            finished => {
                let (record_index, turn_index) = match (successor, request.record_index) {
                    (Some(successor), _) => successor,
                    (None, Some(record_index)) => (record_index, 0),
                    (None, None) => (cache.take_next_record(recording, request.extensions), 0),
                };
                cache.conversation_count += 1;
                SessionCursor {
                    record_index,
                    turn_index,
                    conversation_number: cache.conversation_count,
                    is_context_reused: finished.is_some(),
                }
            }
        };
        let SessionCursor { record_index, turn_index, conversation_number, is_context_reused } =
            cursor;
        let mut turns = turn_index..count_turns(record_index);
        if let Some(context_id) = request.context_id {
            turns.end = turn_index + 1;
            cache.cursors.insert(context_id, SessionCursor { turn_index: turns.end, ..cursor });
        }
        TurnAssignment { record_index, turns, conversation_number, is_context_reused }
    }
}
