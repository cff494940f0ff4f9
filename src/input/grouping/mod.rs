//! Collects the rows of conversations that span rows and may interleave.
//!
//! Any later row may continue a conversation, so a source is read to its end before the first
//! conversation is returned. They come in the order of their first rows.

mod grouper;
mod session_scope;
mod spill_store;

use super::container::positioned_file::PendingRange;
use super::container::row_buffer::{
    BUFFER_BYTES, BufferContent, ConversationRange, LineSyntax, RowBuffer,
};
use super::container::row_source::RowSource;
use crossbeam_channel::{Receiver, bounded};
pub(super) use grouper::GrouperHandoff;
use grouper::{GroupHeader, Grouper};
use spill_store::SpillStore;
use std::io;
use std::iter::{Enumerate, Peekable};

/// The conversations that have not been returned, each with its index.
type PendingGroups = Peekable<Enumerate<std::vec::IntoIter<GroupHeader>>>;

pub(super) struct GroupedSource {
    /// `None` once the source has ended.
    rows: Option<Box<dyn RowSource>>,
    syntax: LineSyntax,
    /// Receives the grouper once every buffer that has been started is in it.
    grouper: Receiver<Grouper>,
    groups: Option<(PendingGroups, SpillStore)>,
}

impl GroupedSource {
    /// Groups `rows`, which has already filled `first_buffer`. Also returns the handoff for that.
    pub fn new(rows: Box<dyn RowSource>, first_buffer: &RowBuffer) -> (Self, GrouperHandoff) {
        // Nothing is sent to the first handoff, so it starts with an empty grouper.
        let (_, mut grouper) = bounded(0);
        let handoff = GrouperHandoff::chain(&mut grouper);
        let syntax = match first_buffer.content {
            BufferContent::Lines(syntax) => syntax,
            _ => LineSyntax::JsonLines,
        };
        (GroupedSource { rows: Some(rows), syntax, grouper, groups: None }, handoff)
    }

    /// Starts `buffer` with the next rows. Returns what a worker must do to add them to their
    /// groups, or `None` once the rows have ended.
    pub fn start_rows(
        &mut self,
        buffer: &mut RowBuffer,
    ) -> Option<(Option<PendingRange>, GrouperHandoff)> {
        let mut rows = self.rows.take()?;
        let range = rows.defer_read(buffer);
        // After a read error there is one last buffer, which reports it.
        match if range.is_some() { Some(true) } else { rows.fill_or_report(buffer) } {
            Some(true) => self.rows = Some(rows),
            Some(false) => {
                buffer.clear();
                return None;
            }
            None => {}
        }
        Some((range, GrouperHandoff::chain(&mut self.grouper)))
    }
}

impl RowSource for GroupedSource {
    /// Fills `buffer` with whole conversations. `start_rows` must have returned `None`.
    fn fill_buffer(&mut self, buffer: &mut RowBuffer) -> io::Result<bool> {
        let (pending, store) = self.groups.get_or_insert_with(|| {
            let Grouper { groups, store, .. } = self.grouper.recv().unwrap_or_default();
            (groups.into_iter().enumerate().peekable(), store)
        });
        let first_index = pending.peek().map_or(0, |(index, _)| *index);
        let mut conversations = Vec::new();
        let mut length = 0;
        while let Some((index, group)) = pending.next_if(|(_, group)| {
            conversations.is_empty() || (group.error.is_none() && length < BUFFER_BYTES)
        }) {
            let GroupHeader { key, first_row, error } = group;
            if conversations.is_empty() {
                buffer.first_row = first_row;
            }
            if let Some(error) = error {
                buffer.content = BufferContent::Error(error);
                return Ok(true);
            }
            let bytes = length..length + store.get_length(index);
            length = bytes.end;
            conversations.push(ConversationRange { key, first_row, bytes });
        }
        store.move_into(first_index..first_index + conversations.len(), buffer)?;
        let has_conversations = !conversations.is_empty();
        buffer.content = BufferContent::Conversations(self.syntax, conversations);
        Ok(has_conversations)
    }
}
