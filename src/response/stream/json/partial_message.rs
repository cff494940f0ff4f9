//! The state of one JSON message while it arrives.
//!
//! An update is emitted as it grows; any other message is emitted when it closes. An update has a
//! header, followed by a data value or by a list of items: components, or v0.8 data entries.
//!
//! Closed items are parsed and applied once, when they are first emitted. The open item is
//! validated in a scratch arena, and a data value needs no validation beyond the scanner's, so
//! neither is applied until it closes.

use super::validated_ranges::ValidatedRanges;
use crate::protocol::message::MessageKind;
use crate::response::stream::emission::{
    Emission, OutputBuffer, PendingEmission, Snapshot, TruncationPoint,
};
use crate::state::{Checkpoint, UpdateTarget};

/// The number of brackets of a message that are open inside its list of items.
pub(super) const LIST_DEPTH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rejection {
    /// An error that is reported when the block closes.
    Deferred,
    /// A closed component of a v1.0 message violates its catalog.
    Immediate,
    /// A key is repeated after the message was first emitted. A whole parse of the block decides.
    RepeatedKey,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// Before the list of items or the data value.
    #[default]
    Header,
    /// In the list of items.
    Items,
    /// In the value of a data update.
    Value,
    /// Nothing more is emitted until the message closes.
    Buffering,
}

/// Whether the surface of a message can be rendered after an emission.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Renderability {
    Renderable,
    /// It cannot be rendered, or that was not computed because an earlier one could.
    Unknown,
}

/// The result of validating the header of an update.
pub(super) struct OpenUpdate {
    pub target: UpdateTarget,
    /// The store before the update.
    pub checkpoint: Checkpoint,
    /// `None` if the header has no `path`.
    pub path: Option<String>,
}

/// A prefix of the message that can be emitted.
#[derive(Clone, Copy)]
pub(super) struct MessagePrefix {
    pub end: TruncationPoint,
    /// The end of the last content in the prefix. A longer prefix with the same `content_end` heals
    /// to the same value, and is not emitted.
    pub content_end: usize,
}

/// Consecutive items that have closed but have not been applied.
#[derive(Clone, Copy)]
pub(super) struct ClosedItems {
    pub start: usize,
    /// The message up to the end of the last item.
    pub prefix: MessagePrefix,
}

#[derive(Default)]
pub(super) struct PartialMessage {
    pub start: usize,
    /// The number of brackets that are open around the message.
    pub depth: usize,
    pub kind: Option<MessageKind>,
    pub phase: Phase,
    /// Whether the previous token was the key of the list of items.
    pub expects_list: bool,
    /// After the `[` of the list of items, or after the key of the data value.
    pub header_end: TruncationPoint,
    /// Whether a key follows the list of items or the data value.
    pub has_trailing_key: bool,
    pub update: Option<OpenUpdate>,

    pub open_item_start: Option<usize>,
    /// The number of keys in the block before the open item.
    pub key_count_before_item: usize,
    /// Whether the key of the open v0.8 entry is known to be a writable path.
    pub is_entry_key_valid: bool,
    pub validated_ranges: ValidatedRanges,
    /// The start of a healed string that is long enough to grow without further validation.
    pub long_string_start: Option<usize>,

    pub closed_item_count: usize,
    pub closed_items: Option<ClosedItems>,
    /// The start of the first item that has changed since the last emission.
    pub first_changed_start: Option<usize>,

    /// The `content_end` of the last emission, or 0 if there is none.
    pub emitted_end: usize,
    /// The `content_end` of the last prefix whose validation was attempted.
    pub attempted_end: usize,
    pub last_snapshot: Option<Snapshot>,
    /// The emission whose delta has not been applied to the store.
    pub unapplied_emission: Option<Snapshot>,
}

impl PartialMessage {
    pub fn new(start: usize, depth: usize) -> Self {
        PartialMessage { start, depth, ..PartialMessage::default() }
    }

    /// Returns true if the list of items has started.
    #[inline(always)]
    pub fn has_item_list(&self) -> bool {
        self.header_end.brackets.depth == self.depth + LIST_DEPTH
    }

    pub fn has_emitted(&self) -> bool {
        self.emitted_end > 0
    }

    pub fn build_snapshot(&self, end: TruncationPoint) -> Snapshot {
        let unchanged = match self.first_changed_start {
            Some(changed_start) if self.has_emitted() => self.header_end.offset..changed_start,
            _ => 0..0,
        };
        Snapshot { start: self.start, depth: self.depth, end, unchanged }
    }

    pub fn push_emission(
        &mut self,
        out: &mut OutputBuffer<'_>,
        prefix: MessagePrefix,
        renderability: Renderability,
    ) {
        let mut snapshot = self.build_snapshot(prefix.end);
        // Some v0.8 renderers replace the data at a path with each update, whereas others merge it,
        // so a data update has no delta.
        if self.kind == Some(MessageKind::Data) {
            snapshot.unchanged = 0..0;
        }
        self.last_snapshot = Some(snapshot.clone());
        let draws = renderability == Renderability::Renderable;
        out.messages
            .push(PendingEmission { emission: Emission::Json(snapshot), is_renderable: draws });
        self.emitted_end = prefix.content_end;
    }
}
