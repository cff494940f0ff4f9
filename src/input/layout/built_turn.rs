//! A turn that a layout has found, with its origin and any failure of its request.

use super::failure::TurnFailure;
use crate::input::origin::TurnDetails;
use crate::input::record::Turn;
use crate::response::signature::holds_a2ui;

#[derive(Clone, Copy)]
pub(super) struct BuiltTurn<'a> {
    pub turn: Turn<'a>,
    pub details: TurnDetails<'a>,
    pub failure: Option<TurnFailure<'a>>,
    /// Whether its message has no content at all, not even an empty string.
    pub is_null: bool,
}

impl BuiltTurn<'_> {
    pub fn has_ui(&self) -> bool {
        self.turn.text().is_none_or(|text| self.details.is_composed || holds_a2ui(text))
    }

    pub fn has_same_content(&self, other: &BuiltTurn<'_>) -> bool {
        match (self.turn, other.turn) {
            (Turn::Messages(own), Turn::Messages(others)) => own == others,
            _ => self.turn.text() == other.turn.text(),
        }
    }
}
