//! The reasons why a record is unreadable, and their messages.

use crate::diagnostic::escape::{escape_and_truncate, escape_and_truncate_to};
use crate::diagnostic::{Code, Diagnostic, OptionHelp, OptionId};
use crate::json::error::JsonError;
use std::io;

pub(super) const SAVE_AS_ROWS: &str =
    "save it as Parquet or JSON Lines; in pandas, to_json(path, orient=\"records\", lines=True)";

/// How many characters of a provider's error message are quoted.
const MAX_CAUSE_CHARS: usize = 300;

/// Each `path` is a location in the row, and is already escaped for a terminal.
#[derive(Debug)]
pub(super) enum InputError<'a> {
    TooLarge { limit: usize },
    ChoicesTooLarge { limit: usize },
    Io(&'a io::Error),
    NotJson(JsonError),
    LineNotJson { error: JsonError, has_carriage_return: bool },
    NotUtf8 { offset: usize },
    UnsupportedFile { description: &'static str, help: &'static str },
    TableByColumns,
    RequestFailed { cause: &'a str },
    NullAnswer,
    UnknownLayout { field_names: String, a2ui_paths: Vec<String> },
    MissingField { field: String, parent_path: String, field_names: String },
    UnexpectedShape { path: String, found: String },
    UnknownSpeaker { path: String, speaker: &'a str },
    UnreadA2ui { path: String, layout: &'static str },
    BadPatch { path: String, cause: &'a str },
    UngroupedEvent,
    NullItem,
    ItemNotUnicode,
    ItemTooDeep,
    SeveralRecords { count: usize },
}

impl InputError<'_> {
    fn code(&self) -> Code {
        use InputError::*;
        match self {
            TooLarge { .. } | ChoicesTooLarge { .. } => Code::Limit,
            NotJson(error) | LineNotJson { error, .. } if error.too_deep => Code::Limit,
            Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => Code::Truncated,
            Io(_) | NotJson(_) | LineNotJson { .. } | NotUtf8 { .. } | UnsupportedFile { .. } => {
                Code::Syntax
            }
            RequestFailed { .. } => Code::RequestFailed,
            NullAnswer | UnknownLayout { .. } | MissingField { .. } => Code::MissingProperty,
            TableByColumns | UnexpectedShape { .. } => Code::WrongType,
            UnknownSpeaker { .. } | BadPatch { .. } | UngroupedEvent => Code::BadValue,
            UnreadA2ui { .. } => Code::UnknownMessage,
            NullItem | SeveralRecords { .. } => Code::WrongType,
            ItemNotUnicode => Code::Syntax,
            ItemTooDeep => Code::Limit,
        }
    }

    fn format_message(&self) -> String {
        use InputError::*;
        match self {
            TooLarge { limit } => format!("the record is larger than {limit} bytes"),
            ChoicesTooLarge { limit } => format!(
                "the record is larger than {limit} bytes, with its earlier turns counted once for each choice"
            ),
            Io(error) => {
                format!(
                    "failed to read the rest of the file: {}",
                    escape_and_truncate(&error.to_string())
                )
            }
            NotJson(error) => format!("the row is not JSON: {error}"),
            LineNotJson { error, .. } => {
                format!("the row is not JSON: {} at column {}", error.reason, error.column)
            }
            NotUtf8 { offset } => format!("the file is not UTF-8 text (byte {offset})"),
            UnsupportedFile { description, .. } => format!("the file is {description}"),
            NullItem => "the response is null, not text".into(),
            ItemNotUnicode => "the response is not valid Unicode text".into(),
            ItemTooDeep => "the item contains itself, or nests too deeply".into(),
            SeveralRecords { count } => format!("the item holds {count} records, not one"),
            TableByColumns => "the row is a whole table, a column a field".into(),
            RequestFailed { cause } => format!("the request failed: {}", format_cause(cause)),
            NullAnswer => "the assistant's message is null, so there is no response".into(),
            UnknownLayout { field_names, a2ui_paths } if a2ui_paths.is_empty() => {
                format!("the row fits no known layout; its fields are: {field_names}")
            }
            UnknownLayout { field_names, a2ui_paths } => format!(
                "the row fits no known layout; its fields are: {field_names}; A2UI is at: {}",
                a2ui_paths.join(", ")
            ),
            MissingField { field, parent_path, field_names } if field_names.is_empty() => {
                format!("the field {field} is missing at {parent_path}")
            }
            MissingField { field, parent_path, field_names } => {
                format!(
                    "the field {field} is missing at {parent_path}, whose fields are: {field_names}"
                )
            }
            UnexpectedShape { path, found } => format!("{path} is {found}, not text or messages"),
            UnknownSpeaker { path, speaker } => {
                format!("{path} has the unknown speaker \"{}\"", escape_and_truncate(speaker))
            }
            UngroupedEvent => {
                "the row is one event of a stream, in a file that does not start with events; give the \
                 events a file of their own"
                    .into()
            }
            UnreadA2ui { path, layout } => {
                format!("{path} holds A2UI, which the {layout} layout does not read there")
            }
            BadPatch { path, cause } => {
                format!("the JSON Patch at {path} cannot be applied: {}", format_cause(cause))
            }
        }
    }

    /// Returns the help, unless it refers to an option.
    fn get_help(&self) -> Option<&'static str> {
        use InputError::*;
        Some(match self {
            LineNotJson { has_carriage_return: true, .. } => {
                "lines seem to end in CR alone; save the file with LF or CRLF"
            }
            NotUtf8 { .. } => "save it as UTF-8",
            UnsupportedFile { help, .. } => help,
            TableByColumns => SAVE_AS_ROWS,
            SeveralRecords { .. } => "pass each record as an item of its own",
            _ => return None,
        })
    }

    fn build_option_help(&self) -> Option<OptionHelp> {
        use InputError::*;
        let (text, option) = match self {
            TooLarge { .. } | ChoicesTooLarge { .. } => {
                ("raise the limit with ", OptionId::MaxRecordSize)
            }
            UnknownSpeaker { .. } => (
                "rename it to \"assistant\" or \"user\", or name the model's output with ",
                OptionId::Field,
            ),
            UnknownLayout { .. }
            | MissingField { .. }
            | UnexpectedShape { .. }
            | UnreadA2ui { .. } => {
                ("name the field that holds the model's output with ", OptionId::Field)
            }
            _ => return None,
        };
        Some(OptionHelp::new(text, option))
    }
}

/// Returns `cause` with its control characters escaped, shortened to `MAX_CAUSE_CHARS`.
fn format_cause(cause: &str) -> String {
    escape_and_truncate_to(cause.trim(), MAX_CAUSE_CHARS)
}

impl From<InputError<'_>> for Box<Diagnostic> {
    #[cold]
    fn from(error: InputError<'_>) -> Self {
        let help = error.get_help().map(String::from);
        let mut diagnostic = Diagnostic::new(error.code(), error.format_message(), help);
        diagnostic.stage = crate::diagnostic::Stage::Input;
        if let Some(option_help) = error.build_option_help() {
            diagnostic.set_option_help(option_help);
        }
        Box::new(diagnostic)
    }
}
