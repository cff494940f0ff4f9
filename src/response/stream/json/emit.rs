//! Decides, at the end of a chunk, whether to emit the incomplete message and up to which offset.

use super::check::Readiness;
use super::partial_message::{MessagePrefix, PartialMessage, Phase, Rejection, Renderability};
use crate::json::keys_equal;
use crate::json::repair::strip_quotes;
use crate::json::scan::Scanner;
use crate::protocol::Protocol;
use crate::protocol::message::MessageKind;
use crate::response::stream::emission::TruncationPoint;
use crate::response::stream::{StreamContext, healing};

/// A validation may parse this many bytes again for any chunk.
const REPARSE_THRESHOLD_BYTES: usize = 512;

/// It may parse this many more for each new byte, which keeps the total linear.
const REPARSE_BUDGET_PER_BYTE: usize = 8;

impl PartialMessage {
    /// Emits the message as far as it has arrived, if it has grown and is valid so far.
    #[inline(always)]
    pub fn emit_if_ready(
        &mut self,
        context: &mut StreamContext<'_, '_>,
        scanner: &Scanner,
    ) -> Result<(), Rejection> {
        if matches!(self.phase, Phase::Header | Phase::Buffering) {
            return Ok(());
        }
        let protocol =
            self.update.as_ref().map(|update| update.target.protocol).or(context.state.protocol());
        let has_components = self.kind == Some(MessageKind::Components);
        let emits_only_closed_items = self.phase == Phase::Items
            && has_components
            && (protocol.is_some_and(Protocol::is_v1) || context.options.buffers_components);
        let prefix = if emits_only_closed_items {
            self.closed_items.map(|items| items.prefix)
        } else {
            self.find_healable_prefix(context, scanner)
        };
        let Some(prefix) = prefix else { return Ok(()) };
        if prefix.content_end <= self.emitted_end.max(self.attempted_end) {
            return Ok(());
        }
        let healed_start = match self.phase {
            Phase::Value => Some(self.header_end.offset),
            _ if emits_only_closed_items => None,
            _ => self.open_item_start,
        };
        if healed_start.is_none() && self.closed_items.is_none() {
            return Ok(());
        }
        if context.options.sparse && !self.has_grown_by_quarter(prefix, healed_start) {
            return Ok(());
        }
        if healed_start.is_some() && has_components && self.is_component_too_short(context, scanner)
        {
            return Ok(());
        }
        self.validate_and_emit(context, scanner, prefix, healed_start)
    }

    /// Returns the prefix that ends at the scanner's offset, if it can be closed there.
    #[inline(always)]
    fn find_healable_prefix(
        &self,
        context: &StreamContext<'_, '_>,
        scanner: &Scanner,
    ) -> Option<MessagePrefix> {
        let Some(key_range) = scanner.get_open_key() else {
            return scanner.is_between_tokens().then(|| MessagePrefix {
                end: TruncationPoint::after_last_value(scanner),
                content_end: scanner.content_end,
            });
        };
        let key = strip_quotes(&context.text[key_range]);
        let can_heal = scanner.in_string()
            && healing::is_progressive_key(context.options, key)
            && !healing::is_json_url(&context.text[scanner.token_start..scanner.offset])
            && !(self.phase == Phase::Items && healing::is_identifier_key(key));
        can_heal.then(|| MessagePrefix {
            end: TruncationPoint::in_open_string(scanner),
            content_end: scanner.offset,
        })
    }

    /// Returns false if `prefix` repeats a value that has grown by less than a quarter since the
    /// last emission.
    #[inline(always)]
    fn has_grown_by_quarter(&self, prefix: MessagePrefix, healed_start: Option<usize>) -> bool {
        let repeated_start = match healed_start {
            // A data update has no delta, so all of its data is repeated.
            _ if self.kind == Some(MessageKind::Data) => self.header_end.offset,
            Some(start) if self.closed_items.is_none() => start,
            _ => return true,
        };
        let emitted_length = self.emitted_end.saturating_sub(repeated_start);
        (prefix.content_end - repeated_start) * 4 >= emitted_length * 5
    }

    /// Returns true if the open component is not worth parsing yet: it has too few keys, or it ends
    /// in an object that has none.
    fn is_component_too_short(&self, context: &StreamContext<'_, '_>, scanner: &Scanner) -> bool {
        let key_count = scanner.key_count - self.key_count_before_item;
        if key_count < 2 || context.text.as_bytes()[scanner.token_start] == b'{' {
            return true;
        }
        if key_count == 2
            && let Some(update) = &self.update
            && let Some([key, value]) = scanner.get_last_member()
        {
            return keys_equal(&context.text[key], "\"component\"")
                && context
                    .state
                    .requires_properties(update.target, strip_quotes(&context.text[value]));
        }
        false
    }

    /// Emits `prefix` if it is valid and its validation is within the budget. `healed_start` is the
    /// start of the open item or data value that `prefix` includes, if any.
    #[inline(never)]
    fn validate_and_emit(
        &mut self,
        context: &mut StreamContext<'_, '_>,
        scanner: &Scanner,
        prefix: MessagePrefix,
        healed_start: Option<usize>,
    ) -> Result<(), Rejection> {
        let is_in_long_string =
            prefix.end.is_in_string && self.long_string_start == Some(scanner.token_start);
        let mut renderability = Renderability::Unknown;
        if !is_in_long_string && (self.phase == Phase::Items || self.update.is_none()) {
            if self.phase == Phase::Items
                && let Some(start) = healed_start
            {
                self.validated_ranges.scan_item(context.text, start);
            }
            if !self.is_within_reparse_budget(prefix, healed_start) {
                return Ok(());
            }
            self.attempted_end = prefix.content_end;
            match self.validate_prefix(context, prefix.end, healed_start, scanner.token_start)? {
                Readiness::Ready(result) => renderability = result,
                Readiness::NotReady => return Ok(()),
            }
            self.closed_items = None;
        }
        self.push_emission(context.output, prefix, renderability);
        self.first_changed_start = if self.phase == Phase::Items { healed_start } else { None };
        self.unapplied_emission = healed_start.is_some().then(|| self.build_snapshot(prefix.end));
        Ok(())
    }

    #[inline(always)]
    fn is_within_reparse_budget(&self, prefix: MessagePrefix, healed_start: Option<usize>) -> bool {
        let end = prefix.end.offset;
        let items_start = self.closed_items.map(|items| items.start).or(self.open_item_start);
        let header_length = self.header_end.offset - self.start;
        // A header is validated once, but every emission repeats it, so a long one always counts.
        let counts_header = self.update.is_none() || header_length > REPARSE_THRESHOLD_BYTES;
        let header_bytes = if counts_header { header_length } else { 0 };
        let skipped_bytes =
            if healed_start.is_some() { self.validated_ranges.byte_count() } else { 0 };
        let parsed_bytes = header_bytes + end - items_start.unwrap_or(end) - skipped_bytes;
        let new_bytes = prefix.content_end - self.attempted_end.max(self.start);
        parsed_bytes <= REPARSE_THRESHOLD_BYTES + REPARSE_BUDGET_PER_BYTE * new_bytes
    }
}
