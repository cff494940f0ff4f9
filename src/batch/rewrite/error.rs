//! The reasons why a turn cannot be written into its row, and their messages.

use crate::diagnostic::{Code, Diagnostic};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RewriteError {
    ReadOnlyLocation,
    RowNotUtf8,
    DifferentTurns,
}

impl RewriteError {
    pub fn get_message(self) -> &'static str {
        match self {
            Self::ReadOnlyLocation => {
                "the output is in a tool call, a data part or several fields, and cannot be written back"
            }
            Self::RowNotUtf8 => "the row is not UTF-8",
            Self::DifferentTurns => {
                "the new row would be read with other turns, as it holds a copy that cannot be rewritten"
            }
        }
    }
}

impl From<RewriteError> for Box<Diagnostic> {
    fn from(error: RewriteError) -> Self {
        Box::new(Diagnostic::new(Code::BadValue, error.get_message(), None))
    }
}
