//! The two kinds of layout, and what they write to.

use super::failure::TurnFailure;
use super::outcome::find_failure;
use super::turn_builder::TurnBuilder;
use super::unread::find_a2ui;
use crate::input::conversation_key::Membership;
use crate::input::framing::{Framing, JsonProbe};
use crate::json::Value;
use crate::json::cursor::{JsonRef, LazyValue};
use bumpalo::Bump;

/// A layout in which one row is one record.
pub(super) trait RowLayout: Sync {
    fn name(&self) -> &'static str;

    /// Returns the top-level keys that the layout reads, besides those that `is_output_column`
    /// accepts. Parquet is read in the union of these columns.
    fn column_names(&self) -> &'static [&'static str] {
        &[]
    }

    fn matches_row(&self, row: JsonRef<'_>) -> bool;

    fn extract_turns<'a>(&self, row: JsonRef<'a>, extractor: &mut Extractor<'_, 'a>);

    /// Returns the rows that `row` contains, if it is not a record itself.
    fn split_row<'a>(&self, _arena: &'a Bump, _row: JsonRef<'a>) -> Option<&'a [LazyValue<'a>]> {
        None
    }

    /// Returns the id of `row`, if it is not simply `default_id`.
    fn find_id<'a>(
        &self,
        _arena: &'a Bump,
        _row: JsonRef<'a>,
        _default_id: Option<Value<'a>>,
    ) -> Option<Value<'a>> {
        None
    }

    /// Returns the framing of a file that starts with the probed JSON, if the layout decides it.
    fn detect_framing(&self, _probe: &JsonProbe<'_>) -> Option<Framing> {
        None
    }
}

/// A layout in which a record is a run of events.
pub(super) trait EventLayout: Sync {
    fn name(&self) -> &'static str;

    /// Returns the top-level keys that the layout reads, as [`RowLayout::column_names`] does.
    fn column_names(&self) -> &'static [&'static str];

    fn matches_event(&self, event: JsonRef<'_>) -> bool;

    /// Returns whether `event`, which matches, may be a whole response that was not streamed.
    fn may_be_whole_response(&self, _event: JsonRef<'_>) -> bool {
        false
    }

    fn find_membership<'a>(&self, event: JsonRef<'a>) -> Membership<'a>;

    /// Adds the turns of one conversation's `events`, all of which match.
    fn extract_turns<'a>(&self, events: &[JsonRef<'a>], turns: &mut TurnBuilder<'_, 'a>);
}

/// A [`TurnBuilder`] and the registry of event layouts, for the events that a row contains.
pub(super) struct Extractor<'i, 'a> {
    pub turns: TurnBuilder<'i, 'a>,
    pub event_layouts: &'static [&'static dyn EventLayout],
    /// The name of the layout that is reading.
    pub layout_name: &'static str,
}

impl<'a> Extractor<'_, 'a> {
    pub fn find_event_layout(&self, event: JsonRef<'_>) -> Option<&'static dyn EventLayout> {
        self.event_layouts.iter().copied().find(|layout| layout.matches_event(event))
    }

    /// Adds the turns of `events` as `layout` reads them. An event that is not of that layout must
    /// be neither a failure nor A2UI.
    pub fn add_events(&mut self, layout: &dyn EventLayout, events: &'a [LazyValue<'a>]) {
        self.layout_name = layout.name();
        self.turns.end_turn_if_started();
        let first_index = self.turns.turn_count();
        let mut own_events = Vec::with_capacity(events.len());
        let mut other_events = Vec::new();
        for event in events {
            if layout.matches_event(event) {
                own_events.push(event);
            } else {
                other_events.push(event);
            }
        }
        layout.extract_turns(&own_events, &mut self.turns);
        for event in other_events {
            if let Some(cause) = find_failure(&self.turns, event) {
                self.turns.fail(TurnFailure::RequestFailed(cause));
            } else if self.find_event_layout(event).is_some() {
                self.turns.fail(TurnFailure::UnknownLayout(event));
            } else {
                self.turns.fail_if_a2ui(event);
            }
        }
        self.turns.fail_if_unread(first_index, || own_events.iter().copied().find_map(find_a2ui));
        if self.turns.turn_count() == first_index {
            self.turns.end_turn();
        }
    }
}
