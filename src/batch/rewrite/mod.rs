//! What the jobs that rewrite rows share: the row editor, and reading the new row back.
//!
//! [`edit_row`] returns the record that a reader of the output will get, so a job judges the bytes
//! that it prints and not the text that it meant to print:
//!
//! 1. `let edited = edit_row(arena, record, &changed_turns)?;`
//! 2. `let verdict = read_back_checker.check_record(arena, &edited);`, with the checker from
//!    [`build_read_back_checker`]. The edited record can be edited again.
//! 3. [`write_row`] with `edited`, or with `record` to leave the row unchanged.

mod error;
mod row_editor;

use super::checker::Checker;
use crate::diagnostic::Code;
use crate::input::{Record, decode_rewritten_row, end_line};
use bumpalo::Bump;
pub(crate) use error::RewriteError;
pub(crate) use row_editor::{ChangedTurn, TurnContent, is_plain_log};

/// Returns the record that is decoded from the row of `record` after `changed_turns`, which are in
/// order of their index, have been written into it. It has the same number of turns.
///
/// # Errors
///
/// Fails if a turn cannot be replaced where it is stored, or if the new row has other turns.
pub(crate) fn edit_row<'a>(
    arena: &'a Bump,
    record: &Record<'a>,
    changed_turns: &[ChangedTurn],
) -> Result<Record<'a>, RewriteError> {
    let row = row_editor::build_row(record, changed_turns)?;
    let edited = decode_rewritten_row(arena, record, arena.alloc_str(&row).as_bytes());
    match edited {
        Some(edited) if count_turns(&edited) == count_turns(record) => Ok(edited),
        _ => Err(RewriteError::DifferentTurns),
    }
}

impl Record<'_> {
    /// Returns whether the record is a response or a list of messages with no row around it. Its
    /// rewritten row is then `{"id", "response"}` or `{"id", "messages"}`.
    #[doc(hidden)]
    pub fn is_bare_output(&self) -> bool {
        matches!(self.fields, crate::Value::Null) || (is_plain_log(self) && self.log_key.is_none())
    }
}

fn count_turns(record: &Record<'_>) -> Option<usize> {
    record.turns.as_ref().ok().map(|turns| turns.len())
}

/// Returns the checker of someone who reads the output of a job that used `checker`. It requires
/// no format and no version. It keeps the catalogs and the state mode, which describe the data.
pub(crate) fn build_read_back_checker(checker: &Checker) -> Checker {
    let mut read_back = Checker::new(checker.catalogs.clone().accept_any_protocol());
    read_back.state = checker.state;
    read_back.max_record_memory = checker.max_record_memory;
    read_back.interface = checker.interface;
    read_back
}

/// Appends the row of `record` as whole lines.
pub(crate) fn write_row(record: &Record<'_>, out: &mut Vec<u8>) {
    record.write_row(out);
    // The rest of a line that is too long to buffer comes in later batches.
    if !record.turns.as_ref().is_err_and(|error| error.code == Code::Limit) {
        end_line(out);
    }
}
