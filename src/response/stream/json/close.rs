//! Applies and emits the rest of a message when it closes.

use super::check::compute_renderability;
use super::partial_message::{MessagePrefix, PartialMessage, Rejection, Renderability};
use crate::json::Value;
use crate::json::scan::Scanner;
use crate::protocol::message::{Message, MessageKind, is_from_renderer};
use crate::response::stream::StreamContext;
use crate::response::stream::data_reset::build_reset_message;
use crate::response::stream::emission::{Emission, PendingEmission, Snapshot, TruncationPoint};

impl PartialMessage {
    /// Applies and emits the rest of the message, whose closing brace `scanner` has just returned.
    /// On an error, the rest is rolled back.
    #[inline(never)]
    pub fn close(
        &mut self,
        context: &mut StreamContext<'_, '_>,
        scanner: &Scanner,
    ) -> Result<(), Rejection> {
        let checkpoint = context.state.checkpoint();
        let whole = MessagePrefix {
            end: TruncationPoint::from_scanner(scanner),
            content_end: scanner.content_end,
        };
        if let Err(rejection) = self.apply_and_emit_rest(context, whole) {
            context.state.restore(checkpoint);
            return Err(rejection);
        }
        self.unapplied_emission = None;
        let (message_count, component_count) = &mut context.output.counts;
        *message_count += usize::from(self.has_emitted());
        if self.kind != Some(MessageKind::Data) {
            *component_count += self.closed_item_count;
        }
        Ok(())
    }

    fn apply_and_emit_rest(
        &mut self,
        context: &mut StreamContext<'_, '_>,
        whole: MessagePrefix,
    ) -> Result<(), Rejection> {
        let state = &mut *context.state;
        let surface_id = if let Some(update) = &self.update
            && self.has_item_list()
            && !self.has_trailing_key
        {
            self.apply_closed_items(state, context.text)?;
            state.get_surface_id(update.target)
        } else {
            let parsed = whole
                .end
                .parse_healed(state.arena(), "", context.text, self.start, self.depth)
                .ok_or(Rejection::Deferred)?;
            let value: &Value = state.arena().alloc(parsed.value);
            if self.update.is_some() && parsed.has_duplicate_key {
                return Err(Rejection::RepeatedKey);
            }
            if self.update.is_some() && self.has_trailing_key {
                return self.reapply_with_trailing_path(context, value, whole);
            }
            state.apply_message(value);
            self.classify_errors(state)?;
            if is_from_renderer(value) {
                return Ok(());
            }
            let message = Message::from_value(value);
            self.closed_item_count = message.map_or(0, |message| message.components().len());
            message.and_then(|message| message.surface_id()).unwrap_or_default()
        };
        let renderability = compute_renderability(context, surface_id, None);
        if whole.content_end > self.emitted_end {
            self.push_emission(context.output, whole, renderability);
        }
        Ok(())
    }

    /// Handles a key after an emitted value, which is valid only if it is `path`. The earlier
    /// emissions wrote to the root, so this emits a data reset and then the whole `message`.
    #[cold]
    fn reapply_with_trailing_path<'a>(
        &mut self,
        context: &mut StreamContext<'_, 'a>,
        message: &'a Value<'a>,
        whole: MessagePrefix,
    ) -> Result<(), Rejection> {
        let update = self.update.as_ref().ok_or(Rejection::Deferred)?;
        let state = &mut *context.state;
        state.restore(update.checkpoint);
        let reset_message = build_reset_message(state, update.target.protocol, message);
        state.apply_message(message);
        if let Err(rejection) = self.classify_errors(state) {
            // The rollback also undoes the earlier emissions, so the whole last one is unapplied.
            state.restore(update.checkpoint);
            self.unapplied_emission =
                self.last_snapshot.clone().map(|snapshot| Snapshot { unchanged: 0..0, ..snapshot });
            return Err(rejection);
        }
        let arena = context.state.arena();
        let reset_message = reset_message.ok_or(Rejection::Deferred)?.value().copy_to(arena);
        context.output.count_correction(arena, &reset_message);
        let emission = Emission::DataReset(reset_message);
        context.output.messages.push(PendingEmission { emission, is_renderable: false });
        self.first_changed_start = None;
        self.push_emission(context.output, whole, Renderability::Unknown);
        Ok(())
    }
}
