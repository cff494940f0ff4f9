//! Selects the layout of a row from the two registries.

use super::events::EVENT_LAYOUTS;
use super::fields::{ID_FIELDS, is_messages, is_output_column};
use super::interface::{EventLayout, RowLayout};
use super::outcome::{OUTCOME_COLUMNS, is_error};
use super::rows::ROW_LAYOUTS;
use crate::input::conversation_key::{ConversationKey, Membership};
use crate::input::framing::{Framing, JsonProbe};
use crate::input::source::Input;
use crate::json::cursor::{JsonRef, LazyValue};

/// How many of the first rows of a source are probed for events. Rows of no layout do not count.
pub(in crate::input) const EVENT_PROBE_ROW_COUNT: usize = 16;

/// The key under which one row has all rows of a conversation.
pub(in crate::input) const NESTED_ROWS_KEY: &str = "conversation_rows";

#[derive(Clone, Copy)]
pub(super) enum Layout {
    Row(&'static dyn RowLayout),
    Event(&'static dyn EventLayout),
}

pub(super) fn find_event_layout(event: JsonRef<'_>) -> Option<&'static dyn EventLayout> {
    EVENT_LAYOUTS.iter().copied().find(|layout| layout.matches_event(event))
}

/// Returns the layout of a row that is read by itself.
#[inline]
pub(super) fn detect_layout(row: JsonRef<'_>) -> Option<Layout> {
    // The first layout is the common case, and no event matches it.
    if ROW_LAYOUTS[0].matches_row(row) {
        return Some(Layout::Row(ROW_LAYOUTS[0]));
    }
    if let Some(layout) = find_event_layout(row).filter(|it| !it.may_be_whole_response(row)) {
        return Some(Layout::Event(layout));
    }
    ROW_LAYOUTS[1..].iter().copied().find(|layout| layout.matches_row(row)).map(Layout::Row)
}

/// Returns the rows of the conversation that is nested in `row`, if it has any. A row with a field
/// other than `id` has none, as that field may hold output, which would then go unchecked.
#[inline]
pub(in crate::input) fn find_nested_conversation(row: JsonRef<'_>) -> Option<&[LazyValue<'_>]> {
    let rows = row.find_member(NESTED_ROWS_KEY)?.items();
    let has_other_field = row.members().iter().any(|it| !matches!(it.key, "id" | NESTED_ROWS_KEY));
    (!rows.is_empty() && !has_other_field).then_some(rows)
}

pub(in crate::input) fn has_layout(row: JsonRef<'_>) -> bool {
    detect_layout(row).is_some() || find_nested_conversation(row).is_some()
}

/// Returns whether `row` shows that its source is a log of events.
pub(in crate::input) fn needs_grouping(row: JsonRef<'_>) -> bool {
    find_event_layout(row).is_some_and(|layout| !layout.may_be_whole_response(row))
}

/// Returns whether `row`, in a log of events, is a record by itself.
pub(in crate::input) fn is_separate_row(input: &Input, row: JsonRef<'_>) -> bool {
    if find_nested_conversation(row).is_some() {
        return true;
    }
    input.session_field.is_none()
        && !is_messages(row)
        && !is_error_event(row)
        && find_event_layout(row).is_none_or(|layout| layout.may_be_whole_response(row))
        && has_layout(row)
}

/// Returns whether `row` is an error that names no request of its own.
fn is_error_event(row: JsonRef<'_>) -> bool {
    let is_identified = !row.has("jsonrpc") && !row.get_any(&ID_FIELDS).is_null();
    (is_error(row.get("error")) || row.get("type").text() == "error") && !is_identified
}

/// Returns the conversation of `row`, in a source whose conversations span rows.
pub(in crate::input) fn find_membership<'a>(input: &Input, row: JsonRef<'a>) -> Membership<'a> {
    if find_nested_conversation(row).is_some() {
        return Membership::new(ConversationKey::Separate);
    }
    if let Some(field) = &input.session_field {
        let id = field.find_first(row).filter(|id| !id.is_null());
        return Membership::new(id.map_or(ConversationKey::Separate, ConversationKey::Id));
    }
    if let Some(layout) = find_event_layout(row) {
        return layout.find_membership(row);
    }
    if is_error_event(row) {
        return Membership::new(ConversationKey::PreviousIfOpen).ending_response(true);
    }
    let is_separate = is_separate_row(input, row);
    Membership::new(if is_separate { ConversationKey::Separate } else { ConversationKey::Previous })
}

pub(in crate::input) fn detect_framing(probe: &JsonProbe<'_>) -> Option<Framing> {
    ROW_LAYOUTS.iter().find_map(|layout| layout.detect_framing(probe))
}

/// Returns whether any layout reads a top-level field called `name`.
pub(in crate::input) fn is_read_column(name: &str) -> bool {
    let row_columns = ROW_LAYOUTS.iter().map(|layout| layout.column_names());
    let event_columns = EVENT_LAYOUTS.iter().map(|layout| layout.column_names());
    let mut all_columns = row_columns.chain(event_columns).chain([
        &ID_FIELDS[..],
        &OUTCOME_COLUMNS,
        &[NESTED_ROWS_KEY],
    ]);
    is_output_column(name) || all_columns.any(|columns| columns.contains(&name))
}
