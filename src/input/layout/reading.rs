//! Reads a row or a conversation into a record: by its layout, or by the fields that the user names.

use super::events::EVENT_LAYOUTS;
use super::failure::TurnFailure;
use super::fields::{
    ANSWER_FIELDS, ID_FIELDS, TRANSCRIPT_FIELDS, has_message_key, is_messages, is_renderer_message,
};
use super::finish::finish_record;
use super::interface::Extractor;
use super::outcome::{apply_finish_reason, apply_outcome, find_failed_status, find_failure};
use super::output_shape::{add_messages, add_output};
use super::registry::{EVENT_PROBE_ROW_COUNT, Layout, detect_layout, find_event_layout};
use super::rows::inspect::load_attachments;
use super::turn_builder::TurnBuilder;
use crate::diagnostic::Code;
use crate::input::error::InputError;
use crate::input::field_path::{FieldPath, PathMatch};
use crate::input::origin::TurnLocation;
use crate::input::record::Record;
use crate::input::source::Input;
use crate::json::cursor::{JsonRef, LazyValue};
use crate::json::{ArenaVec, Value};
use bumpalo::Bump;

/// Keys under which a document that is no record has its rows.
const ROW_LIST_KEYS: [&str; 6] = ["data", "rows", "records", "samples", "results", "examples"];

#[inline]
fn create_extractor<'i, 'a>(arena: &'a Bump, input: &'i Input) -> Extractor<'i, 'a> {
    let turns = TurnBuilder::new(arena, input.catalogs.as_ref(), input.max_record_bytes);
    Extractor { turns, event_layouts: EVENT_LAYOUTS, layout_name: "--field" }
}

/// Sets the id and the turns of `record` from `row`. If `row` only contains other rows, returns
/// those instead.
#[inline]
pub(in crate::input) fn read_row<'a>(
    arena: &'a Bump,
    input: &Input,
    row: JsonRef<'a>,
    record: &mut Record<'a>,
) -> Option<&'a [LazyValue<'a>]> {
    let layout = if input.field.is_none() { detect_layout(row) } else { None };
    if let Some(Layout::Row(layout)) = layout
        && let Some(rows) = layout.split_row(arena, row)
    {
        return Some(rows);
    }
    // Judged alone, a part of a response would get a wrong verdict.
    if matches!(layout, Some(Layout::Event(_)))
        && record.row > EVENT_PROBE_ROW_COUNT
        && input.session_field.is_none()
    {
        record.turns = Err(InputError::UngroupedEvent.into());
        return None;
    }
    read_detected_row(arena, input, row, layout, record);
    let error = record.turns.as_ref().err()?;
    if error.code == Code::RequestFailed {
        return None;
    }
    find_nested_rows(row)
}

/// Sets the id and the turns of `record` from a row that [`read_row`] has returned.
pub(in crate::input) fn read_nested_row<'a>(
    arena: &'a Bump,
    input: &Input,
    row: JsonRef<'a>,
    record: &mut Record<'a>,
) {
    let layout = if input.field.is_none() { detect_layout(row) } else { None };
    read_detected_row(arena, input, row, layout, record);
}

#[inline]
fn read_detected_row<'a>(
    arena: &'a Bump,
    input: &Input,
    row: JsonRef<'a>,
    layout: Option<Layout>,
    record: &mut Record<'a>,
) {
    let mut extractor = create_extractor(arena, input);
    add_row(&mut extractor, input, row, layout);
    record.id = find_id(arena, input, row, record);
    if let (Some(Layout::Row(layout)), None) = (layout, &input.id_field) {
        record.id = layout.find_id(arena, row, record.id).or(record.id);
    }
    finish_record(extractor.turns, input, row, extractor.layout_name, record);
}

/// Sets the turns of `record` from `rows`, a list of the rows of one conversation.
pub(in crate::input) fn read_conversation<'a>(
    arena: &'a Bump,
    input: &Input,
    rows: JsonRef<'a>,
    record: &mut Record<'a>,
) {
    let mut extractor = create_extractor(arena, input);
    let event_layout = rows.items().iter().find_map(find_event_layout);
    let is_stream = |row| find_event_layout(row).is_some_and(|it| !it.may_be_whole_response(row));
    match (&input.session_field, event_layout) {
        (Some(field), _) if input.field.is_some() || !rows.items().iter().any(is_stream) => {
            add_session_rows(&mut extractor, input, field, rows.items());
        }
        (_, Some(layout)) => extractor.add_events(layout, rows.items()),
        (_, None) => add_message_events(&mut extractor, rows),
    }
    let uses_first_row_id =
        input.id_field.is_some() || (record.id.is_none() && input.session_field.is_some());
    if uses_first_row_id {
        record.id = find_id(arena, input, &rows.items()[0], record).or(record.id);
    }
    finish_record(extractor.turns, input, rows, extractor.layout_name, record);
}

fn add_session_rows<'a>(
    extractor: &mut Extractor<'_, 'a>,
    input: &Input,
    session_field: &FieldPath,
    rows: &'a [LazyValue<'a>],
) {
    let arena = extractor.turns.arena;
    extractor.turns.joins_messages = true;
    for row in rows {
        // A logged message may have its session beside its own keys.
        let own_members = row.members().iter().filter(|it| !session_field.starts_with_key(it.key));
        let own_members = ArenaVec::from_iter_in(own_members.copied(), arena).into_bump_slice();
        let message = &*arena.alloc(LazyValue::from_members(own_members));
        if input.field.is_none() && (has_message_key(row) || is_renderer_message(arena, message)) {
            add_messages(extractor, message, TurnLocation::ReadOnly);
            continue;
        }
        let earlier_count = extractor.turns.turn_count();
        let layout = if input.field.is_none() { detect_layout(row) } else { None };
        add_row(extractor, input, row, layout);
        if !extractor.turns.is_log {
            extractor.turns.end_answer();
        }
        extractor.turns.remove_duplicate_history(earlier_count);
    }
}

/// Adds `events` that are of no event layout: A2UI messages, and errors.
fn add_message_events<'a>(extractor: &mut Extractor<'_, 'a>, events: JsonRef<'a>) {
    let turns = &mut extractor.turns;
    turns.is_log = events.items().iter().any(|event| is_messages(event));
    for event in events.items() {
        let failure = if event.has("version") { None } else { find_failure(turns, event) };
        match failure {
            Some(cause) => turns.fail(TurnFailure::RequestFailed(cause)),
            None if turns.is_log => {
                turns.add_messages(crate::protocol::message::as_message_list(
                    turns.arena.alloc(event.to_value(turns.arena)),
                ));
            }
            None => turns.fail(TurnFailure::UnknownLayout(event)),
        }
    }
}

#[inline]
fn add_row<'a>(
    extractor: &mut Extractor<'_, 'a>,
    input: &Input,
    row: JsonRef<'a>,
    layout: Option<Layout>,
) {
    match (&input.field, layout) {
        (Some(field), _) => add_named_field(extractor, field, row),
        (None, Some(Layout::Row(layout))) => {
            extractor.layout_name = layout.name();
            layout.extract_turns(row, extractor);
        }
        (None, Some(Layout::Event(layout))) => {
            extractor.add_events(layout, std::slice::from_ref(row))
        }
        (None, None) => {
            let cause = find_failure(&extractor.turns, row);
            extractor
                .turns
                .fail(cause.map_or(TurnFailure::UnknownLayout(row), TurnFailure::RequestFailed));
        }
    }
}

/// Adds each value that `field` names in `row` as an answer.
fn add_named_field<'a>(extractor: &mut Extractor<'_, 'a>, field: &FieldPath, row: JsonRef<'a>) {
    load_attachments(&mut extractor.turns, row);
    let arena = extractor.turns.arena;
    let first_index = extractor.turns.turn_count();
    let mut answer_index = first_index;
    let mut has_match = false;
    let mut has_output = false;
    let build_failure =
        |parent| TurnFailure::MissingField { field: arena.alloc_str(&field.to_string()), parent };
    field.visit_matches(row, &mut |result| match result {
        PathMatch::Found(value) => {
            if !extractor.turns.is_log {
                extractor.turns.end_answer();
            }
            answer_index = extractor.turns.turn_count();
            has_match = true;
            has_output |= !value.is_empty();
            add_output(extractor, value);
        }
        PathMatch::MissingIn(parent) => {
            extractor.turns.end_answer();
            has_match = true;
            extractor.turns.fail(build_failure(parent));
        }
        PathMatch::Ancestor(parent) if std::ptr::eq(parent, row) => {}
        PathMatch::Ancestor(parent) => apply_outcome(&mut extractor.turns, parent, answer_index),
    });
    let turns = &mut extractor.turns;
    if !has_match {
        turns.fail(build_failure(row));
    }
    // Beside output that the user has named, the row's own `error` may be a grader's.
    if has_output {
        return apply_finish_reason(turns, row, answer_index);
    }
    apply_outcome(turns, row, answer_index);
    if row.has("response")
        && let Some(status) = find_failed_status(row)
    {
        turns.fail(TurnFailure::RequestFailed(status));
    }
}

/// Returns the id of `row`, whose text `record` has.
#[inline]
pub(in crate::input) fn find_id<'a>(
    arena: &'a Bump,
    input: &Input,
    row: JsonRef<'a>,
    record: &Record<'a>,
) -> Option<Value<'a>> {
    let is_id = |id: &JsonRef<'a>| id.is_string() || id.is_number();
    let id = match &input.id_field {
        Some(field) => field.find_first(row).filter(is_id)?,
        None => ID_FIELDS.iter().map(|field| row.get(field)).find(is_id)?,
    };
    let value = id.to_value(arena);
    // Rounding an integer that is too large would give two rows one id.
    if matches!(value, Value::Float(number) if number.abs() >= i64::MAX as f64)
        && let Some(range) = id.span().to_range()
    {
        let digits =
            &record.line.unwrap_or(record.raw)[range.start - record.span_offset..][..range.len()];
        return std::str::from_utf8(digits).ok().map(Value::Str);
    }
    Some(value)
}

/// Returns the rows in a `document` that is no record itself.
fn find_nested_rows(document: JsonRef<'_>) -> Option<&[LazyValue<'_>]> {
    let mut holder = document;
    while let Some(inner) = ROW_LIST_KEYS.iter().find_map(|key| holder.find_member(key)) {
        holder = inner;
    }
    holder.items().first().is_some_and(|row| row.is_object()).then(|| holder.items())
}

/// Returns whether `document` is one row or several, and not messages or data of some other kind.
pub(in crate::input) fn holds_rows<'a>(arena: &'a Bump, document: JsonRef<'a>) -> bool {
    let first_row = find_nested_rows(document).map_or(document, |rows| &rows[0]);
    let is_output_key = |key| ANSWER_FIELDS.contains(&key) || TRANSCRIPT_FIELDS.contains(&key);
    // A model's own JSON may have a `text`, `content` or `message`, which some layouts read.
    let is_recording = match detect_layout(first_row) {
        Some(Layout::Row(layout)) => layout.split_row(arena, first_row).is_some(),
        layout => layout.is_some(),
    };
    !is_messages(document)
        && (is_recording || first_row.members().iter().any(|member| is_output_key(member.key)))
}
