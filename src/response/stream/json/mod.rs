//! Streams a Direct JSON block: scans it token by token and finds where each message starts and
//! ends.
//!
//! [`partial_message`] has the state of the current message. [`tokens`] updates it, [`emit`] emits
//! it at the end of a chunk and [`close`] completes it; both validate it with [`check`].

mod check;
mod close;
mod emit;
mod partial_message;
mod tokens;
mod validated_ranges;

use super::emission::{Snapshot, TruncationPoint};
use super::{BlockStatus, InputStatus, StreamContext};
use crate::format::json::{BlockScanner, ScanEvent};
use crate::json::error::Repairs;
use crate::json::scan::TokenKind;
use partial_message::{PartialMessage, Rejection};
use tokens::MessageStatus;

pub(super) struct JsonBlock {
    content_start: usize,
    is_untagged: bool,
    scanner: BlockScanner,
    /// The open message if `is_in_message`, and otherwise the previous one.
    message: PartialMessage,
    is_in_message: bool,
    /// Nothing is emitted once this is set.
    rejection: Option<Rejection>,
    /// The end of the rejected message, or of its last closed item if it is incomplete.
    rejected_end: TruncationPoint,
}

impl JsonBlock {
    pub fn new(content_start: usize, is_untagged: bool) -> Self {
        JsonBlock {
            content_start,
            is_untagged,
            scanner: BlockScanner::new(content_start),
            message: PartialMessage::default(),
            is_in_message: false,
            rejection: None,
            rejected_end: TruncationPoint::default(),
        }
    }

    /// Scans the new text, and applies and emits the messages that are ready. A rejected message
    /// leaves no changes and no diagnostics in the store.
    #[inline(never)]
    pub fn parse_chunk(
        &mut self,
        context: &mut StreamContext<'_, '_>,
        input: InputStatus,
    ) -> BlockStatus {
        let start = self.scanner.json.offset;
        let close_tag_end = self.scan_tokens(context);
        crate::work_counter::add_work(self.scanner.json.offset.abs_diff(start));
        let status = if let Some(end) = close_tag_end {
            BlockStatus::Closed(end)
        } else if input == InputStatus::Ended {
            // The scanner stops at a possible close tag, which an untagged block cannot contain.
            if self.is_untagged && self.scanner.json.offset < context.text.len() {
                self.reject_outside_message();
            }
            BlockStatus::Open
        } else {
            self.emit_open_message(context);
            if self.rejection != Some(Rejection::Immediate) {
                return BlockStatus::Open;
            }
            BlockStatus::Rejected
        };
        let mut repairs = self.scanner.json.repairs;
        repairs.missing_list &= !self.is_untagged;
        context.output.has_repairs |= repairs != Repairs::default();
        status
    }

    /// Handles every complete token, and returns the end offset of the close tag if it finds one.
    #[inline(always)]
    fn scan_tokens(&mut self, context: &mut StreamContext<'_, '_>) -> Option<usize> {
        loop {
            match self.scanner.next_event(context.text, self.message.skipped_depths()) {
                ScanEvent::Token(token) if self.is_in_message => {
                    let status = self.message.handle_token(token, &self.scanner.json, context.text);
                    if status == MessageStatus::Closed {
                        self.close_message(context);
                    }
                }
                ScanEvent::Token(token) if self.rejection.is_none() => {
                    self.handle_top_level_token(token);
                }
                ScanEvent::Token(_) => {}
                ScanEvent::Closed(tag) if self.is_untagged => {
                    self.is_in_message = false;
                    self.reject_outside_message();
                    self.scanner.json.offset = tag.end;
                }
                ScanEvent::Closed(tag) => return Some(tag.end),
                ScanEvent::Pending => return None,
            }
        }
    }

    fn handle_top_level_token(&mut self, token: TokenKind) {
        let scanner = &self.scanner.json;
        match token {
            TokenKind::Open if scanner.brackets.in_object() => {
                self.message = PartialMessage::new(scanner.token_start, scanner.brackets.depth - 1);
                self.is_in_message = true;
            }
            TokenKind::Open if scanner.brackets.depth == 1 => {}
            TokenKind::Close => {}
            _ => self.reject_outside_message(),
        }
    }

    /// Rejects the block for text that is not part of a message.
    fn reject_outside_message(&mut self) {
        self.rejection = Some(Rejection::Deferred);
        self.rejected_end = TruncationPoint::default();
    }

    #[inline(always)]
    fn close_message(&mut self, context: &mut StreamContext<'_, '_>) {
        self.is_in_message = false;
        if let Err(rejection) = self.message.close(context, &self.scanner.json) {
            self.rejection = Some(rejection);
            self.rejected_end = TruncationPoint::from_scanner(&self.scanner.json);
        }
    }

    #[inline(always)]
    fn emit_open_message(&mut self, context: &mut StreamContext<'_, '_>) {
        if !self.is_in_message || self.scanner.error.is_some() {
            return;
        }
        if let Err(rejection) = self.message.emit_if_ready(context, &self.scanner.json) {
            self.is_in_message = false;
            self.rejection = Some(rejection);
            self.rejected_end =
                self.message.closed_items.map(|items| items.prefix.end).unwrap_or_default();
        }
    }

    /// Returns true if the block, which has ended, is valid apart from its trees.
    pub fn is_valid(&self) -> bool {
        self.rejection.is_none()
            && self.scanner.error.is_none()
            && self.scanner.json.finish().is_ok()
    }

    /// After [`BlockStatus::Rejected`], returns the content up to the error with its brackets
    /// closed.
    pub fn heal_content(&self, text: &str) -> String {
        let end = self.rejected_end.offset.max(self.content_start);
        let mut content = text[self.content_start..end].to_owned();
        self.rejected_end.write_closers(&mut content, 0);
        content
    }

    pub fn unapplied_emission(&self) -> Option<&Snapshot> {
        self.message.unapplied_emission.as_ref()
    }
}
