//! The stage of checking at which a diagnostic arises.

use super::code::{Category, Code};

/// The stage of checking that reports a diagnostic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// Reading the row. The error is not the model's.
    Input,
    /// Parsing the response.
    Syntax,
    /// Validating messages and components against the protocol and the catalog.
    Schema,
    /// Validating the component tree.
    Graph,
    /// Creating and updating surfaces in order.
    Lifecycle,
    /// Evaluating the assertions of the record.
    Assertion,
}

impl Stage {
    /// Returns the name used in verdicts.
    pub fn name(self) -> &'static str {
        match self {
            Stage::Input => "input",
            Stage::Syntax => "syntax",
            Stage::Schema => "schema",
            Stage::Graph => "graph",
            Stage::Lifecycle => "lifecycle",
            Stage::Assertion => "assertion",
        }
    }

    /// Returns the stage that usually reports `code`.
    pub(super) fn from_code(code: Code) -> Stage {
        use Code::*;
        match code {
            RequestFailed | InternalError => Stage::Input,
            AssertionFailed => Stage::Assertion,
            DuplicateId | MissingRoot | DanglingChild | Unreachable | Cycle | BadPlacement
            | Expansion => Stage::Graph,
            UnknownSurface | DuplicateSurface | EmptySurface | RecreatedSurface => Stage::Lifecycle,
            _ if code.category() == Category::Parse => Stage::Syntax,
            _ => Stage::Schema,
        }
    }
}
