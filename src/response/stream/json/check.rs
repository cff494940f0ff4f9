//! Validates the header, the closed items and the open item of a message against the store.

use super::partial_message::{
    LIST_DEPTH, OpenUpdate, PartialMessage, Phase, Rejection, Renderability,
};
use crate::diagnostic::Code;
use crate::json::memory_limit::with_scratch_arena;
use crate::protocol::Protocol;
use crate::protocol::message::{Message, MessageKind};
use crate::response::stream::StreamContext;
use crate::response::stream::emission::TruncationPoint;
use crate::state::{HealedItem, SurfaceStore, UpdateTarget};
use bumpalo::Bump;

/// A longer healed string is assumed to be free text, and is not validated again as it grows.
const LONG_STRING_BYTES: usize = 64;

/// The codes with which a component violates its catalog. No later text can correct them.
const CATALOG_ERROR_CODES: [Code; 8] = [
    Code::BadPlacement,
    Code::BadValue,
    Code::MissingProperty,
    Code::UnknownCatalog,
    Code::UnknownComponent,
    Code::UnknownFunction,
    Code::UnknownProperty,
    Code::WrongType,
];

/// Whether a prefix of a message can be emitted.
#[derive(Clone, Copy)]
pub(super) enum Readiness {
    Ready(Renderability),
    /// The prefix is not valid, but the complete message may be.
    NotReady,
}

/// The part of the open item that has arrived.
#[derive(Clone, Copy)]
struct OpenItem {
    start: usize,
    end: TruncationPoint,
    /// The start of the last token.
    token_start: usize,
}

/// Returns whether `surface_id` can be rendered, counting the open component `healed_id`.
pub(super) fn compute_renderability(
    context: &StreamContext<'_, '_>,
    surface_id: &str,
    healed_id: Option<&str>,
) -> Renderability {
    if !context.output.has_renderable_surface && context.state.can_render(surface_id, healed_id) {
        Renderability::Renderable
    } else {
        Renderability::Unknown
    }
}

impl PartialMessage {
    /// Applies the closed items, and validates the open item from `healed_start` to `end`.
    /// `token_start` is the start of the last token. The store changes only if the result is
    /// [`Readiness::Ready`].
    pub fn validate_prefix(
        &mut self,
        context: &mut StreamContext<'_, '_>,
        end: TruncationPoint,
        healed_start: Option<usize>,
        token_start: usize,
    ) -> Result<Readiness, Rejection> {
        let checkpoint = context.state.checkpoint();
        let is_first_emission = self.update.is_none();
        if is_first_emission {
            self.update = self.validate_header(context);
        }
        let target = self.update.as_ref().map(|update| update.target);
        let result = match (target, self.kind) {
            (None, _) | (_, None) => {
                self.phase = Phase::Buffering;
                Ok(Readiness::NotReady)
            }
            _ if self.phase == Phase::Value => Ok(Readiness::Ready(Renderability::Unknown)),
            // v1.0 emits only closed items, but the version was unknown before the header.
            (Some(target), _) if healed_start.is_some() && target.protocol.is_v1() => {
                Ok(Readiness::NotReady)
            }
            (Some(target), Some(kind)) => with_scratch_arena(context.state.arena(), |scratch| {
                let open_item = healed_start.map(|start| OpenItem { start, end, token_start });
                self.validate_items(context, scratch, target, kind, open_item)
            }),
        };
        if !matches!(result, Ok(Readiness::Ready(_))) {
            context.state.restore(checkpoint);
            if is_first_emission {
                self.update = None;
            }
        }
        result
    }

    /// Returns the update that the header opens, or `None` if it cannot be emitted incrementally.
    fn validate_header(&self, context: &mut StreamContext<'_, '_>) -> Option<OpenUpdate> {
        if !context.output.can_afford_corrections(context.text) {
            return None;
        }
        let state = &mut *context.state;
        let checkpoint = state.checkpoint();
        let end = self.header_end;
        let placeholder_value = if self.phase == Phase::Value { ":{}" } else { "" };
        let source = [&context.text[self.start..end.offset], placeholder_value].concat();
        let parsed =
            end.parse_healed(state.arena(), &source, context.text, end.offset, self.depth)?;
        if parsed.has_duplicate_key {
            return None;
        }
        let header = &*state.arena().alloc(parsed.value);
        let path = Message::from_value(header)?.body.str_at("path").map(str::to_owned);
        if self.phase == Phase::Value {
            state.apply_message(header);
            let has_errors = state.diagnostics().error_count() > 0;
            state.restore(checkpoint);
            if has_errors {
                return None;
            }
        }
        Some(OpenUpdate { target: state.open_update(header)?, checkpoint, path })
    }

    fn validate_items(
        &mut self,
        context: &mut StreamContext<'_, '_>,
        scratch: &Bump,
        target: UpdateTarget,
        kind: MessageKind,
        open_item: Option<OpenItem>,
    ) -> Result<Readiness, Rejection> {
        let state = &mut *context.state;
        let text = context.text;
        // The open item is validated first, so that its failure costs no parse of the closed ones.
        let mut healed_item = None;
        if let Some(OpenItem { start, end, .. }) = open_item {
            let (kept_text, rest_start) = self.validated_ranges.omit_validated(text, start);
            let depth = self.depth + LIST_DEPTH;
            let Some(parsed) = end.parse_healed(scratch, &kept_text, text, rest_start, depth)
            else {
                return Ok(Readiness::NotReady);
            };
            if parsed.has_duplicate_key && self.has_emitted() {
                return Err(Rejection::RepeatedKey);
            }
            healed_item =
                state.validate_healed_item(scratch, target, kind, scratch.alloc(parsed.value));
            if healed_item.is_none() || parsed.has_duplicate_key {
                return Ok(Readiness::NotReady);
            }
        }
        match self.apply_closed_items(state, text) {
            // A later component of the message may still remove a cycle.
            Err(Rejection::Deferred) => {
                self.phase = Phase::Buffering;
                return Ok(Readiness::NotReady);
            }
            result => result?,
        }
        let mut healed_id = None;
        if let Some(item) = &healed_item
            && let Some(OpenItem { end, token_start, .. }) = open_item
        {
            if !self.validate_healed_item(state, target, item) {
                return Ok(Readiness::NotReady);
            }
            if item.may_grow {
                self.validated_ranges.mark_validated();
                let is_in_long_string =
                    end.is_in_string && end.offset - token_start > LONG_STRING_BYTES;
                self.long_string_start = is_in_long_string.then_some(token_start);
            }
            if kind == MessageKind::Components {
                healed_id = Some(item.name);
            }
        }
        let surface_id = state.get_surface_id(target);
        Ok(Readiness::Ready(compute_renderability(context, surface_id, healed_id)))
    }

    /// Returns true if `item` could be added to `target`. The key of an entry is validated once.
    fn validate_healed_item(
        &mut self,
        state: &mut SurfaceStore<'_>,
        target: UpdateTarget,
        item: &HealedItem<'_>,
    ) -> bool {
        if self.kind != Some(MessageKind::Data) {
            return state.can_add_component(target, item);
        }
        if !self.is_entry_key_valid {
            self.is_entry_key_valid = state.can_write_entry(target, self.data_path(), item);
        }
        self.is_entry_key_valid
    }

    fn data_path(&self) -> &str {
        self.update.as_ref().and_then(|update| update.path.as_deref()).unwrap_or_default()
    }

    /// Parses and applies `closed_items`. The caller rolls `state` back on an error.
    pub fn apply_closed_items(
        &self,
        state: &mut SurfaceStore<'_>,
        text: &str,
    ) -> Result<(), Rejection> {
        let (Some(closed_items), Some(update)) = (self.closed_items, &self.update) else {
            return Ok(());
        };
        let end = closed_items.prefix.end;
        let parsed = end
            .parse_healed(state.arena(), "[", text, closed_items.start, self.depth + LIST_DEPTH - 1)
            .ok_or(Rejection::Deferred)?;
        if parsed.has_duplicate_key && self.has_emitted() {
            return Err(Rejection::RepeatedKey);
        }
        let items = parsed.value.items();
        match self.kind {
            Some(MessageKind::Components) => state.add_components(update.target, items),
            _ => state.apply_entries(update.target, self.data_path(), items),
        }
        self.classify_errors(state)
    }

    /// Returns the rejection for the errors in `state`, if it has any.
    pub fn classify_errors(&self, state: &SurfaceStore<'_>) -> Result<(), Rejection> {
        if state.diagnostics().error_count() == 0 {
            return Ok(());
        }
        let mut codes = state.diagnostics().errors.iter().map(|error| error.kind.code());
        let is_immediate = self.kind == Some(MessageKind::Components)
            && state.protocol().is_some_and(Protocol::is_v1)
            && codes.any(|code| CATALOG_ERROR_CODES.contains(&code));
        Err(if is_immediate { Rejection::Immediate } else { Rejection::Deferred })
    }
}
