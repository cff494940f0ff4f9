//! Errors, warnings and lints: as data during validation, and as text when they are shown.

mod catalog_warning;
mod code;
mod decompile_error;
mod error;
pub(crate) mod escape;
mod failure;
mod fix;
mod format_diagnostic;
mod kind;
pub(crate) mod lint_diagnostic;
mod list;
pub(crate) mod location;
mod message;
mod message_location;
mod option_help;
mod report;
mod stage;
mod suggest;
mod version_mix;

pub use catalog_warning::CatalogWarning;
pub(crate) use catalog_warning::CatalogWarningKind;
pub use code::{Category, Code, ParseCodeError};
mod response_diagnostic;

pub(crate) use decompile_error::DecompileError;
pub use error::Error;
pub(crate) use escape::{describe_value, escape_and_truncate, quote_text};
pub use fix::{Edit, Fix, Safety};
pub(crate) use format_diagnostic::{FormatDiagnostic, ParseErrorKind, RepairKind};
pub(crate) use kind::{Anchor, DeclaredNames, DiagnosticKind, MAX_DIAGNOSTIC_COUNT, RawDiagnostic};
pub(crate) use list::{DiagnosticCheckpoint, DiagnosticList};
pub(crate) use location::get_address;
pub(crate) use message::{build_diagnostic, build_unlocated_diagnostic};
pub(crate) use message_location::MessageLocation;
pub use option_help::Interface;
pub(crate) use option_help::{OptionHelp, OptionId};
pub use report::Diagnostic;
pub(crate) use response_diagnostic::{ChunkError, ExpressHint, JsonRepair};
pub use stage::Stage;
pub(crate) use suggest::{
    find_intended_name, find_nearest_name, format_name_list, format_suggestion, is_same_name,
    suggest_name,
};
