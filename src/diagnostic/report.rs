//! The public form of a diagnostic: formatted and located.

use super::code::Code;
use super::fix::Fix;
use super::option_help::{Interface, OptionHelp};
use super::stage::Stage;
use crate::json::write::ObjectWriter;
use std::{fmt, ops::Range};

/// One error or warning, with its location and how to fix it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The kind of error or warning.
    pub code: Code,
    /// The stage of checking that reported it.
    pub stage: Stage,
    /// What is wrong.
    pub message: String,
    /// How to fix it.
    pub help: Option<String>,
    /// The index of the response in the conversation.
    pub turn: Option<usize>,
    /// In a streamed response, the index of the chunk on which it was detected.
    pub chunk: Option<usize>,
    /// The line within the response, from 1.
    pub line: Option<usize>,
    /// The column in characters, from 1.
    pub column: Option<usize>,
    /// The byte range in the response.
    pub span: Option<Range<usize>>,
    /// A JSON Pointer into the block's list of messages.
    pub path: Option<String>,
    /// The id of the surface.
    pub surface: Option<String>,
    /// The id of the component.
    pub component: Option<String>,
    /// The component type and property, such as `Text.variant`, for grouping diagnostics.
    pub subject: Option<String>,
    /// The edits that remove it, if they are unambiguous.
    pub fix: Option<Fix>,
    /// Whether this only says that further errors are not listed.
    pub(crate) is_overflow_notice: bool,
    /// What `help` was formatted from, if it refers to an option.
    pub(crate) option_help: Option<OptionHelp>,
}

impl Diagnostic {
    /// Creates a diagnostic with no location.
    pub fn new(code: Code, message: impl Into<String>, help: Option<String>) -> Self {
        Diagnostic {
            code,
            stage: Stage::from_code(code),
            message: message.into(),
            help,
            turn: None,
            chunk: None,
            line: None,
            column: None,
            span: None,
            path: None,
            surface: None,
            component: None,
            subject: None,
            fix: None,
            is_overflow_notice: false,
            option_help: None,
        }
    }

    /// Makes the help name options as `interface` does. Help that names no option is unchanged.
    pub fn set_interface(&mut self, interface: Interface) {
        if let Some(option_help) = &self.option_help {
            self.help = Some(option_help.format_for(interface));
        }
    }

    /// Sets the help to `option_help`, with the library's names for options.
    pub(crate) fn set_option_help(&mut self, option_help: OptionHelp) {
        self.option_help = Some(option_help);
        self.set_interface(Interface::Library);
    }

    /// Appends the diagnostic as the JSON object that verdicts contain.
    pub fn write_json(&self, out: &mut String) {
        let mut fields = ObjectWriter::new(out);
        self.write_fields(&mut fields);
        fields.finish();
    }

    pub(crate) fn write_fields(&self, fields: &mut ObjectWriter<'_>) {
        fields.write_literal("code", self.code.name());
        fields.write_literal("category", self.code.category().name());
        fields.write_literal("stage", self.stage.name());
        fields.write_text("message", self.message.as_str());
        fields.write_text("help", self.help.as_deref());
        fields.write_count("turn", self.turn);
        fields.write_count("chunk", self.chunk);
        fields.write_count("line", self.line);
        fields.write_count("column", self.column);
        fields.write_text("path", self.path.as_deref());
        fields.write_text("surface", self.surface.as_deref());
        fields.write_text("component", self.component.as_deref());
        fields.write_text("subject", self.subject.as_deref());
        if let Some(fix) = &self.fix {
            fix.write_json(fields.write_key("fix"));
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)?;
        match (self.line.zip(self.column), &self.path) {
            (Some((line, column)), _) => write!(formatter, " (line {line}, column {column})")?,
            (None, Some(path)) => write!(formatter, " (at {})", path.escape_debug())?,
            (None, None) => {}
        }
        if let Some(help) = &self.help {
            write!(formatter, "; {help}")?;
        }
        Ok(())
    }
}
