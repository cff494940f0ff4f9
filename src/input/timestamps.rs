//! When each turn of a record was written, according to the timestamps of its events.
//!
//! A layout does not say which event a byte of a turn came from. So the layout reads prefixes of
//! the events, and the growth of the turns is observed. A fixed number of prefixes is read: evenly
//! spaced ones, and those around the longest intervals.

use super::layout;
use super::record::{Record, Turn};
use super::source::Input;
use crate::json::cursor::{JsonRef, LazyValue};
use crate::json::{Member, Value};
use bumpalo::Bump;
use std::collections::BTreeSet;

const SAMPLE_COUNT: usize = 32;
const TIMESTAMP_KEYS: [&str; 6] = ["timestamp", "created_at", "createdAt", "created", "time", "ts"];
/// Keys under which an event may have the object that has its timestamp.
const WRAPPER_KEYS: [&str; 6] =
    ["result", "statusUpdate", "status_update", "task", "status", "event"];

/// The growth of one turn.
#[derive(Default)]
pub(crate) struct TurnTiming {
    /// Lengths in bytes, which increase, each with the seconds since the start of the turn.
    points: Vec<(usize, f64)>,
}

impl TurnTiming {
    /// Returns the seconds from the start of the turn until it was `length` bytes long.
    pub fn find_seconds(&self, length: usize) -> f64 {
        let index = self.points.partition_point(|(point_length, _)| *point_length < length);
        let Some(&(end_length, end_seconds)) = self.points.get(index) else {
            return self.points.last().map_or(0.0, |(_, seconds)| *seconds);
        };
        // Of several points with one length, the last is the event before the growth.
        let Some(&(start_length, start_seconds)) = self.points[..index].last() else {
            return end_seconds;
        };
        let fraction = (length - start_length) as f64 / (end_length - start_length) as f64;
        start_seconds + fraction * (end_seconds - start_seconds)
    }
}

/// The events of a record, and the row that contains them unless they are rows themselves.
struct EventList<'a> {
    events: &'a [Value<'a>],
    parent: Option<(&'a [Member<'a>], &'a str)>,
}

/// Returns the timing of each turn of `record`, which was read with `Input::whole_rows`. Returns
/// `None` unless its events have at least two different timestamps.
pub(crate) fn measure_turn_timings(record: &Record<'_>) -> Option<Vec<TurnTiming>> {
    let input = record.input?;
    let list = find_event_list(record.fields)?;
    let times = collect_times(list.events)?;
    let mut arena = Bump::new();
    let response_starts = find_response_starts(&arena, input, list.events);
    let mut timings: Vec<TurnTiming> = Vec::new();
    let mut start_times: Vec<f64> = Vec::new();
    let mut previous_lengths = Vec::new();
    let mut previous_index = None;
    let mut last_growth_time = times[0];
    for index in select_samples(&times) {
        arena.reset();
        let Some(lengths) = measure_prefix(&arena, input, &list, index + 1) else { continue };
        for (turn_index, &length) in lengths.iter().enumerate() {
            let previous_length = previous_lengths.get(turn_index).copied().unwrap_or(0);
            if length <= previous_length {
                continue;
            }
            while timings.len() <= turn_index {
                timings.push(TurnTiming::default());
                start_times.push(last_growth_time.max(times[response_starts[index]]));
            }
            // One event brings all its bytes at once. Over several, the growth is interpolated.
            let first_new_index = previous_index.map_or(0, |previous| previous + 1);
            let points = &mut timings[turn_index].points;
            let to_seconds = |time: f64| (time - start_times[turn_index]).max(0.0);
            points.push((previous_length, to_seconds(times[first_new_index])));
            points.push((length, to_seconds(times[index])));
            last_growth_time = times[index];
        }
        previous_lengths.resize(lengths.len().max(previous_lengths.len()), 0);
        for (previous_length, length) in previous_lengths.iter_mut().zip(lengths) {
            *previous_length = length.max(*previous_length);
        }
        previous_index = Some(index);
    }
    Some(timings)
}

fn find_event_list(row: Value<'_>) -> Option<EventList<'_>> {
    if let Value::List(events) = row {
        return Some(EventList { events, parent: None });
    }
    let has_times = |member: &&Member<'_>| collect_times(member.value.items()).is_some();
    let member = row.members().iter().find(has_times)?;
    Some(EventList { events: member.value.items(), parent: Some((row.members(), member.key)) })
}

/// Returns the time of each event in seconds, which never decreases. An event without a timestamp
/// has that of the event before it.
fn collect_times(events: &[Value<'_>]) -> Option<Vec<f64>> {
    let first_time = events.iter().find_map(read_timestamp)?;
    let mut time = first_time;
    let mut times = Vec::with_capacity(events.len());
    for event in events {
        time = read_timestamp(event).map_or(time, |event_time| event_time.max(time));
        times.push(time);
    }
    (time > first_time).then_some(times)
}

fn read_timestamp(event: &Value<'_>) -> Option<f64> {
    let read_own = |key: &&str| match *event.get(key)? {
        Value::Str(text) => parse_date_time(text),
        number => Some(convert_to_seconds(number.as_f64()?, event)),
    };
    let read_nested = |key: &&str| read_timestamp(event.get(key)?);
    TIMESTAMP_KEYS.iter().find_map(read_own).or_else(|| WRAPPER_KEYS.iter().find_map(read_nested))
}

/// Parses RFC 3339. A time without an offset is read as UTC, since only differences are used.
fn parse_date_time(text: &str) -> Option<f64> {
    let parse_civil = || jiff::tz::Offset::UTC.to_timestamp(text.parse()?);
    let timestamp = text.parse::<jiff::Timestamp>().or_else(|_| parse_civil()).ok()?;
    Some(timestamp.as_duration().as_secs_f64())
}

/// The magnitude of a Unix time shows its unit. AG-UI's unit is always the millisecond.
fn convert_to_seconds(number: f64, event: &Value<'_>) -> f64 {
    let is_ag_ui = event.str_at("type").is_some_and(|name| !name.contains(char::is_lowercase));
    match number {
        1e17.. => number / 1e9,
        1e14.. => number / 1e6,
        _ if number >= 1e11 || is_ag_ui => number / 1e3,
        _ => number,
    }
}

/// Returns for each event the index of the first event of its response. A message of the user is
/// the first event of the response to it.
fn find_response_starts(arena: &Bump, input: &Input, events: &[Value<'_>]) -> Vec<usize> {
    let mut starts = Vec::with_capacity(events.len());
    let mut start = 0;
    for (index, event) in events.iter().enumerate() {
        if ["role", "author"].iter().any(|key| event.str_at(key) == Some("user")) {
            start = index;
        }
        starts.push(start);
        let row = arena.alloc(LazyValue::from_value(arena, *event));
        if layout::find_membership(input, row).ends_response {
            start = index + 1;
        }
    }
    starts
}

fn select_samples(times: &[f64]) -> BTreeSet<usize> {
    let last_index = times.len() - 1;
    let mut samples: BTreeSet<_> =
        (0..last_index).step_by(times.len().div_ceil(SAMPLE_COUNT)).collect();
    samples.insert(last_index);
    let mut interval_starts: Vec<_> = (0..last_index).collect();
    let measure_interval = |index: usize| times[index + 1] - times[index];
    interval_starts
        .sort_by(|left, right| measure_interval(*right).total_cmp(&measure_interval(*left)));
    samples.extend(interval_starts.iter().take(SAMPLE_COUNT).flat_map(|&index| [index, index + 1]));
    samples
}

/// Returns the length of each turn in the first `event_count` events, as it is streamed.
fn measure_prefix<'a>(
    arena: &'a Bump,
    input: &Input,
    list: &EventList<'a>,
    event_count: usize,
) -> Option<Vec<usize>> {
    let events = Value::List(&list.events[..event_count]);
    let row = list.parent.map_or(events, |(members, key)| {
        let replace_events = |member: &Member<'a>| {
            if member.key == key { Member { key, value: events } } else { *member }
        };
        Value::Object(arena.alloc_slice_fill_iter(members.iter().map(replace_events)))
    });
    let row: JsonRef<'a> = arena.alloc(LazyValue::from_value(arena, row));
    let mut record = Record::new(&[]);
    let has_rows = input.session_field.is_some() || row.items().iter().any(layout::needs_grouping);
    if row.is_list() && has_rows {
        layout::read_conversation(arena, input, row, &mut record);
    } else {
        layout::read_nested_row(arena, input, row, &mut record);
    }
    let measure_turn = |turn: &Turn<'_>| match *turn {
        Turn::Text(text) | Turn::Chunks(text, _) => text.len(),
        Turn::Messages(messages) => Value::List(messages).to_string().len(),
    };
    Some(record.turns.ok()?.iter().map(measure_turn).collect())
}
