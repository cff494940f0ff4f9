//! Sorts rows into their conversations.
//!
//! Each worker parses the rows of its own buffer to find their keys. It then waits for the
//! [`Grouper`], adds the rows, and sends it on to the worker with the next buffer.

use super::session_scope::{ScopedSessions, SessionScope};
use super::spill_store::SpillStore;
use crate::diagnostic::Diagnostic;
use crate::input::container::row::{Row, RowData, for_each_row};
use crate::input::container::{BufferContent, RowBuffer};
use crate::input::conversation_key::{ConversationKey, Membership, RowMembership};
use crate::input::error::InputError;
use crate::input::memory_budget::MemoryBudget;
use crate::input::record::end_line;
use crate::input::source::Input;
use crate::json::cursor::JsonRef;
use crate::json::{Value, reset_arena, write};
use bumpalo::Bump;
use crossbeam_channel::{Receiver, Sender, bounded};
use foldhash::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

/// A conversation, whose lines are in the store under its index.
pub(super) struct GroupHeader {
    pub key: Option<Arc<str>>,
    pub first_row: usize,
    pub error: Option<Box<Diagnostic>>,
}

#[derive(Default)]
pub(super) struct Grouper {
    pub groups: Vec<GroupHeader>,
    pub store: SpillStore,
    indexes: HashMap<Arc<str>, usize>,
    /// Replaces `indexes` for rows that have a scope.
    scoped_sessions: ScopedSessions,
    /// The conversation of the previous row that could be parsed.
    previous_index: Option<usize>,
    has_previous_ended: bool,
    /// Lines that belong to the conversation of the next row.
    leading_lines: Vec<u8>,
}

/// One worker's exclusive access to the [`Grouper`], in the order of the buffers.
pub(in crate::input) struct GrouperHandoff {
    receiver: Receiver<Grouper>,
    sender: Sender<Grouper>,
}

impl GrouperHandoff {
    /// Creates the handoff that takes the grouper from `last`, which then receives it back.
    pub(super) fn chain(last: &mut Receiver<Grouper>) -> GrouperHandoff {
        let (sender, next) = bounded(1);
        GrouperHandoff { receiver: std::mem::replace(last, next), sender }
    }

    /// Moves the rows of `buffer` to the conversations that `find_membership` names.
    pub fn group_rows(
        self,
        input: &Input,
        budget: &MemoryBudget,
        buffer: &mut RowBuffer,
        arena: &mut Bump,
        find_membership: for<'a> fn(&Input, JsonRef<'a>) -> Membership<'a>,
    ) {
        let mut rows =
            KeyedRows { lines: Vec::with_capacity(buffer.len()), ..KeyedRows::default() };
        for_each_row(buffer, input, budget, arena, |arena, row| {
            rows.push(arena, input, row, |value| find_membership(input, value));
            ControlFlow::Continue(())
        });
        reset_arena(arena);
        let mut grouper = self.receiver.recv().unwrap_or_default();
        match buffer.content {
            BufferContent::OversizedRowTail => grouper.extend_last_line(buffer.bytes()),
            _ => grouper.add_rows(input, rows),
        }
        _ = self.sender.send(grouper);
        if !matches!(buffer.content, BufferContent::SourceFailed(_)) {
            buffer.clear();
        }
    }
}

enum Destination {
    /// An id is a range of [`KeyedRows::ids`].
    Conversation(RowMembership<Range<usize>>),
    /// A group of its own, which does not interrupt the conversation around it.
    MalformedLine,
    /// A record with this error, as there is no line to keep.
    Error(Box<Diagnostic>),
}

/// A row, and the rows after it that are known to be of its conversation.
struct KeyedRow {
    number: usize,
    destination: Destination,
    scope: Option<SessionScope>,
    /// A range of [`KeyedRows::lines`].
    lines: Range<usize>,
}

/// The rows of one buffer, as lines.
#[derive(Default)]
struct KeyedRows {
    rows: Vec<KeyedRow>,
    ids: String,
    lines: Vec<u8>,
}

impl KeyedRows {
    fn push<'a>(
        &mut self,
        arena: &'a Bump,
        input: &Input,
        row: Row<'a>,
        find_membership: impl FnOnce(JsonRef<'a>) -> Membership<'a>,
    ) {
        let start = self.lines.len();
        match (row.lines, &row.data) {
            (Some(lines), _) => self.lines.extend_from_slice(lines),
            (None, RowData::Json(value)) => {
                let value = if row.json.is_empty() { value.to_value(arena) } else { Value::Null };
                self.lines.extend(write::format_from_source(&value, row.json).into_bytes());
            }
            (None, _) => {}
        }
        end_line(&mut self.lines);
        let scope = match row.data {
            RowData::Json(value) => SessionScope::read(arena, input, value),
            _ => None,
        };
        let destination = match row.data {
            RowData::Json(value) => Destination::Conversation(
                find_membership(value).map_id(|id| self.push_id(arena, id)),
            ),
            RowData::StreamEnd => Destination::Conversation(
                RowMembership::new(ConversationKey::Previous).ending_response(true),
            ),
            RowData::Comment => {
                Destination::Conversation(RowMembership::new(ConversationKey::Next))
            }
            RowData::Error(_) if row.lines.is_some() => Destination::MalformedLine,
            RowData::Error(error) => Destination::Error(error),
        };
        let lines = start..self.lines.len();
        let keyed = KeyedRow { number: row.number, destination, scope, lines };
        if !self.try_extend_last_row(&keyed) {
            self.rows.push(keyed);
        }
    }

    /// Adds `row` to the last one if it continues its conversation, so that the [`Grouper`], which
    /// one worker has at a time, handles them at once. Returns whether it did.
    #[inline]
    fn try_extend_last_row(&mut self, row: &KeyedRow) -> bool {
        use ConversationKey::{Id, Next, Previous, PreviousIfOpen, Separate};
        let Destination::Conversation(membership) = &row.destination else { return false };
        let Some(KeyedRow { destination: Destination::Conversation(last), lines, .. }) =
            self.rows.last_mut()
        else {
            return false;
        };
        let is_same_conversation = match (&last.key, &membership.key) {
            (Next | Separate, _) => false,
            (_, Previous) => true,
            (_, PreviousIfOpen) => !last.ends_response,
            (Id(last_id), Id(id)) => {
                row.scope.is_none() && self.ids[last_id.clone()] == self.ids[id.clone()]
            }
            _ => false,
        };
        if is_same_conversation {
            last.ends_response = membership.ends_response;
            lines.end = row.lines.end;
        }
        is_same_conversation
    }

    fn push_id<'a>(&mut self, arena: &'a Bump, id: JsonRef<'a>) -> Range<usize> {
        let start = self.ids.len();
        match id.to_value(arena) {
            Value::Str(text) => self.ids.push_str(text),
            other => write::write_compact(&mut self.ids, &other),
        }
        start..self.ids.len()
    }
}

impl Grouper {
    fn extend_last_line(&mut self, bytes: &[u8]) {
        if let [earlier @ .., GroupHeader { error: None, .. }] = &self.groups[..] {
            self.store.reopen_line(earlier.len());
            self.store.append(earlier.len(), bytes);
        }
    }

    fn add_group(&mut self, key: Option<Arc<str>>, first_row: usize) -> usize {
        self.groups.push(GroupHeader { key, first_row, error: None });
        self.groups.len() - 1
    }

    fn find_or_add_group(
        &mut self,
        id: &str,
        scope: Option<SessionScope>,
        first_row: usize,
    ) -> usize {
        if let Some(scope) = scope {
            let index = self.scoped_sessions.find_or_add(id, scope, self.groups.len());
            if index == self.groups.len() {
                self.add_group(Some(id.into()), first_row);
            }
            return index;
        }
        if let Some(index) = self.indexes.get(id) {
            return *index;
        }
        let id = Arc::<str>::from(id);
        self.indexes.insert(id.clone(), self.groups.len());
        self.add_group(Some(id), first_row)
    }

    fn add_rows(&mut self, input: &Input, keyed: KeyedRows) {
        self.store.spill_if_full();
        for KeyedRow { number, destination, scope, lines } in keyed.rows {
            let lines = &keyed.lines[lines];
            let membership = match destination {
                Destination::Conversation(membership) => membership,
                Destination::MalformedLine => {
                    let index = self.add_group(None, number);
                    self.append_lines(input, index, lines);
                    continue;
                }
                Destination::Error(error) => {
                    self.groups.push(GroupHeader {
                        key: None,
                        first_row: number,
                        error: Some(error),
                    });
                    continue;
                }
            };
            let is_separate = matches!(membership.key, ConversationKey::Separate);
            let index = match (membership.key, self.previous_index) {
                (ConversationKey::Next, _) => {
                    self.leading_lines.extend_from_slice(lines);
                    continue;
                }
                (ConversationKey::Id(id), _) => {
                    self.find_or_add_group(&keyed.ids[id], scope, number)
                }
                (ConversationKey::Previous, Some(index)) => index,
                (ConversationKey::PreviousIfOpen, Some(index)) if !self.has_previous_ended => index,
                _ => self.add_group(None, number),
            };
            if !is_separate {
                self.previous_index = Some(index);
                self.has_previous_ended = membership.ends_response;
            }
            let leading_lines = std::mem::take(&mut self.leading_lines);
            self.append_lines(input, index, &leading_lines);
            self.append_lines(input, index, lines);
        }
    }

    fn append_lines(&mut self, input: &Input, index: usize, lines: &[u8]) {
        let group = &mut self.groups[index];
        if group.error.is_some() {
            return;
        }
        let length = self.store.append(index, lines);
        if length > input.max_record_bytes && !input.whole_rows {
            group.error = Some(InputError::TooLarge { limit: input.max_record_bytes }.into());
            self.store.discard(index);
        }
    }
}
