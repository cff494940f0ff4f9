//! Moves the built turns into their record.

use super::built_turn::BuiltTurn;
use super::embedded::read_embedded_output;
use super::failure::{FailureContext, TurnFailure};
use super::turn_builder::TurnBuilder;
use crate::diagnostic::Diagnostic;
use crate::input::error::InputError;
use crate::input::record::{Record, Turn};
use crate::input::source::Input;
use crate::json::cursor::JsonRef;
use crate::json::{ArenaVec, Value};

/// Sets the turns of `record`, or the reason why it has none. `row` is what the layout called
/// `layout_name` has read.
#[inline]
pub(super) fn finish_record<'a>(
    mut builder: TurnBuilder<'_, 'a>,
    input: &Input,
    row: JsonRef<'a>,
    layout_name: &'static str,
    record: &mut Record<'a>,
) {
    builder.end_turn_if_started();
    let arena = builder.arena;
    let skipped_count =
        if input.last_turn_only { builder.turn_count().saturating_sub(1) } else { 0 };
    record.is_log = builder.is_log;
    record.log_key = builder.log_key;
    record.given = builder.history_turn_count.saturating_sub(skipped_count);
    let mut turns = &builder.turns[skipped_count..];
    if !builder.other_choices.is_empty() {
        match append_choices(&builder, skipped_count) {
            Ok((all_turns, restarts)) => {
                turns = all_turns;
                record.restarts = restarts;
            }
            Err(error) => return record.turns = Err(error),
        }
    }
    if let Some(failure) = find_failure(turns, record.given) {
        let context = FailureContext { arena, row, documents: &builder.documents, layout_name };
        record.has_unknown_layout = matches!(failure, TurnFailure::UnknownLayout(_));
        record.turns = Err(context.describe_failure(failure));
        return;
    }
    let details = arena.alloc_slice_fill_iter(turns.iter().map(|built| built.details));
    let turns = arena.alloc_slice_fill_iter(turns.iter().map(|built| built.turn));
    for (turn, details) in turns.iter_mut().zip(details.iter_mut()) {
        read_embedded_output(arena, builder.catalogs, turn, details);
    }
    record.turns = Ok(turns);
    record.turn_details = details;
}

/// Returns the first failed request, as it explains the other failures, or else the first failure.
#[inline]
fn find_failure<'a>(turns: &[BuiltTurn<'a>], history_turn_count: usize) -> Option<TurnFailure<'a>> {
    let mut first = None;
    for (index, built) in turns.iter().enumerate() {
        let facts = built.details.facts;
        let lacks_answer = built.is_null
            && !facts.may_be_empty
            && !facts.reached_token_limit
            && index >= history_turn_count;
        match built.failure {
            Some(failure @ TurnFailure::RequestFailed(_)) => return Some(failure),
            Some(failure) if matches!(first, None | Some(TurnFailure::NullAnswer)) => {
                first = Some(failure)
            }
            None if lacks_answer && first.is_none() => first = Some(TurnFailure::NullAnswer),
            _ => {}
        }
    }
    first
}

/// Returns the turns followed by each other choice with the turns that led to it, and the index at
/// which each of those conversations starts. The first `skipped_count` turns are left out.
#[cold]
fn append_choices<'a>(
    builder: &TurnBuilder<'_, 'a>,
    skipped_count: usize,
) -> Result<(&'a [BuiltTurn<'a>], &'a [usize]), Box<Diagnostic>> {
    let measure_turn = |built: &BuiltTurn<'_>| match built.turn {
        Turn::Text(text) | Turn::Chunks(text, _) => text.len(),
        Turn::Messages(messages) => Value::List(messages).to_string().len(),
    };
    let turns = &builder.turns[skipped_count..];
    let mut all_turns = ArenaVec::from_iter_in(turns.iter().copied(), builder.arena);
    let mut restarts = ArenaVec::new_in(builder.arena);
    let mut repeated_bytes = 0;
    for choice in &builder.other_choices {
        let earlier_count = choice.earlier_turn_count.checked_sub(skipped_count);
        let Some(earlier) = earlier_count.and_then(|count| turns.get(..count)) else { continue };
        repeated_bytes += size_of_val(earlier) + earlier.iter().map(measure_turn).sum::<usize>();
        if repeated_bytes > builder.max_record_bytes {
            return Err(InputError::ChoicesTooLarge { limit: builder.max_record_bytes }.into());
        }
        restarts.push(all_turns.len());
        all_turns.extend(earlier.iter().chain(choice.turns));
    }
    Ok((all_turns.into_bump_slice(), restarts.into_bump_slice()))
}
