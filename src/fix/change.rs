//! The record of one edit, and its JSON form.

use crate::diagnostic::escape::escape_controls_as_json;
use crate::diagnostic::{Code, Edit, Safety};
use crate::input::Record;
use crate::json::write::ObjectWriter;

/// One edit that was applied to a turn.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The turn, numbered as in diagnostics.
    pub turn: usize,
    /// The pass that made it, from 1. A fix may reveal errors, which the next pass fixes.
    pub pass: usize,
    /// The code of the diagnostic that it fixes.
    pub code: Code,
    /// The message of that diagnostic.
    pub message: String,
    /// Whether it can have changed what the model meant.
    pub safety: Safety,
    /// The edit. Its span refers to the turn as the previous pass left it.
    pub edit: Edit,
    /// The line on which the span starts, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// The text that was replaced.
    pub old_text: String,
}

impl Change {
    /// Appends the change to `record` as one JSON object.
    pub fn write_json(&self, record: &Record<'_>, out: &mut String) {
        let start = out.len();
        let mut fields = ObjectWriter::new(out);
        record.write_id(fields.write_key("id"));
        fields.write_text("source", record.source);
        fields.write_count("row", record.row);
        fields.write_count("turn", self.turn);
        fields.write_count("pass", self.pass);
        fields.write_literal("code", self.code.name());
        fields.write_literal("safety", self.safety.name());
        fields.write_text("message", self.message.as_str());
        fields.write_count("line", self.line);
        fields.write_count("column", self.column);
        fields.write_count("start", self.edit.span.start);
        fields.write_count("end", self.edit.span.end);
        fields.write_text("old", self.old_text.as_str());
        fields.write_text("new", self.edit.text.as_str());
        fields.finish();
        escape_controls_as_json(out, start);
    }
}
