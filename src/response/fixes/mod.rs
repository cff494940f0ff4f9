//! Finds the [`Fix`] of a diagnostic. It runs only for diagnostics, so a clean record pays nothing.
//!
//! `correction.rs` decides what to change in the messages, and `edits.rs` writes that in the
//! block's format. `json_syntax.rs` and `tags.rs` fix the text around the values. No fix invents
//! content, and one that would have to choose between readings is not offered.

mod correction;
mod edits;
mod json_syntax;
mod tags;

use super::span_index::SpanIndex;
use crate::diagnostic::{
    Anchor, DiagnosticKind, Fix, FormatDiagnostic, MessageLocation, RawDiagnostic, Safety,
};
use crate::json::Value;
use correction::Corrector;

/// Finds the fixes of the diagnostics of one turn.
pub(crate) struct FixFinder<'a> {
    corrector: Corrector<'a>,
}

impl<'a> FixFinder<'a> {
    /// `messages` are all those of the turn.
    pub fn new(messages: impl Iterator<Item = &'a Value<'a>>) -> Self {
        FixFinder { corrector: Corrector::new(messages) }
    }

    /// Returns the fix of `raw`, which is at `location` in the response that `spans` indexes.
    pub(super) fn find_in_text(
        &mut self,
        raw: &RawDiagnostic<'a>,
        location: &MessageLocation<'a>,
        spans: &mut SpanIndex<'_, 'a>,
    ) -> Option<Fix> {
        let Anchor::Offset(offset) = raw.anchor else {
            let (_, block) = spans.blocks.get(location.list_index)?;
            let correction = self.corrector.find_correction(raw, &location.path, block.messages)?;
            let edits = edits::build_edits(
                &correction,
                location.list_index,
                spans,
                &mut self.corrector.scan_budget,
            )?;
            return Some(Fix { safety: correction.safety, edits });
        };
        let text = spans.text;
        let index = spans
            .blocks
            .partition_point(|(_, block)| block.range.content.start <= offset)
            .checked_sub(1)?;
        let (_, block) = &spans.blocks[index];
        let (safety, edits) = match raw.kind {
            DiagnosticKind::Repaired(description) => {
                (Safety::Safe, json_syntax::repair_block(text, block, description)?)
            }
            DiagnosticKind::Untagged => (Safety::Safe, tags::add_tags(text, block)?),
            DiagnosticKind::Format(FormatDiagnostic::WrongCloseTag) => {
                (Safety::Safe, tags::replace_close_tag(text, block, offset)?)
            }
            DiagnosticKind::TruncatedBlock => tags::close_block(text, block)?,
            DiagnosticKind::Format(FormatDiagnostic::UndefinedVariable {
                name,
                nearest: Some(nearest),
            }) if name.eq_ignore_ascii_case(nearest) => {
                (Safety::Safe, vec![edits::replace_word(text, offset..text.len(), name, nearest)?])
            }
            _ => return None,
        };
        (!edits.is_empty()).then_some(Fix { safety, edits })
    }

    /// Returns the fix of `raw`, which is at `location` in stored `messages`. It has no edits.
    pub fn find_in_messages(
        &mut self,
        raw: &RawDiagnostic<'a>,
        location: &MessageLocation<'a>,
        messages: &'a [Value<'a>],
    ) -> Option<Fix> {
        let safety = self.corrector.find_correction(raw, &location.path, messages)?.safety;
        Some(Fix { safety, edits: Vec::new() })
    }
}

/// Limits how many fixes of one turn may search a whole block, which keeps the time linear.
struct ScanBudget(u32);

impl ScanBudget {
    const FULL: ScanBudget = ScanBudget(32);

    fn try_spend(&mut self) -> Option<()> {
        self.0 = self.0.checked_sub(1)?;
        Some(())
    }
}
