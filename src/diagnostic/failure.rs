//! The diagnostic of a record whose check was abandoned.

use super::escape::escape_and_truncate;
use super::{Code, Diagnostic, OptionHelp, OptionId, Stage};
use crate::json::memory_limit::Failure;

impl Failure {
    /// Returns the diagnostic for a record whose memory limit is `max_record_memory` bytes.
    #[cold]
    pub(crate) fn to_diagnostic(&self, max_record_memory: usize) -> Diagnostic {
        let mut diagnostic = match self {
            Failure::OutOfMemory => {
                let message =
                    format!("the record needs more than {max_record_memory} bytes of memory");
                let mut diagnostic = Diagnostic::new(Code::Limit, message, None);
                let help = OptionHelp::new("raise the limit with ", OptionId::MaxRecordMemory);
                diagnostic.set_option_help(help);
                diagnostic
            }
            Failure::Panic(message) => Diagnostic::new(
                Code::InternalError,
                format!("checking the record panicked: {}", escape_and_truncate(message)),
                Some("this is a bug in a2ui-batch; report it with the record".into()),
            ),
        };
        diagnostic.stage = Stage::Input;
        diagnostic
    }
}
