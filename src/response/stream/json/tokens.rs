//! Handles the outer tokens of a message, to find its kind and the range of each item.

use super::partial_message::{ClosedItems, LIST_DEPTH, MessagePrefix, PartialMessage, Phase};
use super::validated_ranges::ValidatedRanges;
use crate::json::repair::strip_quotes;
use crate::json::scan::{Scanner, TokenKind};
use crate::protocol::MAX_DEPTH;
use crate::protocol::message::MessageKind;
use crate::response::stream::emission::TruncationPoint;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MessageStatus {
    Open,
    Closed,
}

impl PartialMessage {
    /// Returns the bracket depths whose tokens [`handle_token`](Self::handle_token) does not need:
    /// those inside an item or a data value, up to the depth limit.
    #[inline(always)]
    pub fn skipped_depths(&self) -> Range<usize> {
        let start = self.depth + LIST_DEPTH + usize::from(self.has_item_list());
        start..self.depth + MAX_DEPTH as usize
    }

    /// Handles `token`, which `scanner` has just returned.
    #[inline(always)]
    pub fn handle_token(
        &mut self,
        token: TokenKind,
        scanner: &Scanner,
        text: &str,
    ) -> MessageStatus {
        let depth = scanner.brackets.depth - self.depth;
        if token == TokenKind::Key {
            if depth < LIST_DEPTH {
                self.handle_outer_key(
                    strip_quotes(&text[scanner.token_start..scanner.offset]),
                    depth,
                    scanner,
                );
            }
            return MessageStatus::Open;
        }
        let expects_list = std::mem::take(&mut self.expects_list);
        match (self.phase, token) {
            _ if self.has_item_list() => self.handle_list_token(token, depth, scanner),
            (Phase::Header, TokenKind::Open) if expects_list && !scanner.brackets.in_object() => {
                self.phase = Phase::Items;
                self.header_end = TruncationPoint::from_scanner(scanner);
            }
            (Phase::Value, _) if depth > MAX_DEPTH as usize => self.phase = Phase::Buffering,
            _ => {}
        }
        if depth == 0 { MessageStatus::Closed } else { MessageStatus::Open }
    }

    /// Handles a key of the envelope, where `depth` is 1, or of the body, where it is 2.
    fn handle_outer_key(&mut self, key: &str, depth: usize, scanner: &Scanner) {
        if self.phase != Phase::Header {
            self.phase = Phase::Buffering;
            self.has_trailing_key = true;
            return;
        }
        match (depth, self.kind, key) {
            (1, None, _) => self.kind = MessageKind::from_key(key),
            (2, Some(MessageKind::Data), "value") => {
                self.phase = Phase::Value;
                self.header_end = TruncationPoint::from_scanner(scanner);
            }
            (2, Some(MessageKind::Components), "components")
            | (2, Some(MessageKind::Data), "contents") => self.expects_list = true,
            _ => {}
        }
    }

    #[inline(always)]
    fn handle_list_token(&mut self, token: TokenKind, depth: usize, scanner: &Scanner) {
        if self.has_trailing_key {
            return;
        }
        if depth == LIST_DEPTH {
            self.close_item(scanner);
        } else if depth == LIST_DEPTH + 1 && token == TokenKind::Open {
            self.open_item(scanner);
        }
    }

    #[inline(always)]
    fn open_item(&mut self, scanner: &Scanner) {
        self.open_item_start = Some(scanner.token_start);
        self.key_count_before_item = scanner.key_count;
        self.first_changed_start.get_or_insert(scanner.token_start);
        self.validated_ranges = ValidatedRanges::default();
        self.is_entry_key_valid = false;
    }

    #[inline(always)]
    fn close_item(&mut self, scanner: &Scanner) {
        self.closed_item_count += 1;
        // A scalar item is a single token, so it was never open.
        let item_start = self.open_item_start.take().unwrap_or(scanner.token_start);
        let content_end = scanner.content_end;
        self.closed_items = Some(ClosedItems {
            start: self.closed_items.map_or(item_start, |items| items.start),
            prefix: MessagePrefix { end: TruncationPoint::from_scanner(scanner), content_end },
        });
        if content_end > self.emitted_end {
            self.first_changed_start.get_or_insert(item_start);
        } else {
            self.first_changed_start = None;
        }
    }
}
