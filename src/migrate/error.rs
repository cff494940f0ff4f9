//! What stops a migration, what it drops, and the messages for both.

use crate::diagnostic::{Code, Diagnostic, quote_text};
use crate::protocol::Protocol;

#[derive(Clone, Copy, Debug)]
pub(super) enum MigrationError<'a> {
    NewerSource { source: Protocol, target: Protocol },
    MissingCatalog { id: &'a str, target: Protocol },
    UnwritableData { surface_id: &'a str },
    WorkLimitExceeded,
}

impl From<MigrationError<'_>> for Box<Diagnostic> {
    fn from(error: MigrationError<'_>) -> Self {
        Box::new(match error {
            MigrationError::NewerSource { source, target } => {
                let message = format!("its version, {source}, is later than {target}");
                Diagnostic::new(Code::BadValue, message, None)
            }
            MigrationError::MissingCatalog { id, target } => {
                let message = format!("the catalog {} is not loaded for {target}", quote_text(id));
                let help = format!("load its {target} edition, with an alias if its id differs");
                Diagnostic::new(Code::UnknownCatalog, message, Some(help))
            }
            MigrationError::UnwritableData { surface_id } => {
                let message = format!("the data of {} has no equivalent", quote_text(surface_id));
                Diagnostic::new(Code::BadValue, message, None)
            }
            MigrationError::WorkLimitExceeded => {
                let message = "matching the bindings of its templates to the data is too much work";
                Diagnostic::new(Code::Limit, message, None)
            }
        })
    }
}

/// Returns the loss of the property `key` of the component or surface `owner_id`.
pub(super) fn build_loss(owner_id: &str, key: &str, target: Protocol) -> Diagnostic {
    let message =
        format!("{} of {} has no equivalent in {target}", quote_text(key), quote_text(owner_id));
    Diagnostic::new(Code::BadValue, message, None)
}
