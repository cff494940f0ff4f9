//! Reads the user's prompts of a record. They are extracted on demand, from its row's text, so
//! that checking does not pay for them.

use super::layout::{self, PROMPT_FIELDS};
use super::record::Record;
use super::source::{Input, has_extension};
use crate::json::cursor::{self, LazyValue};
use bumpalo::Bump;

impl Input {
    /// Makes [`Record::extract_prompts`] work on columnar files, whose rows have no text.
    pub(crate) fn include_prompt_columns(&mut self) {
        if self.files().any(|path| has_extension(path, &["parquet"])) {
            self.other_fields.extend(PROMPT_FIELDS.iter().filter_map(|name| name.parse().ok()));
            self.decodes_all_fields = true;
        }
    }
}

impl<'a> Record<'a> {
    /// Returns the text of each message of the user, in order.
    pub(crate) fn extract_prompts(&self, arena: &'a Bump) -> Vec<&'a str> {
        let mut prompts = Vec::new();
        if self.raw.is_empty() {
            let row = arena.alloc(LazyValue::from_value(arena, self.fields));
            layout::extract_prompts(row, &mut prompts);
        } else if let Ok(row) = cursor::parse_bytes(arena, self.raw, None) {
            layout::extract_prompts(row, &mut prompts);
        } else {
            for line in self.raw.split(|byte| *byte == b'\n') {
                if let Ok(row) = cursor::parse_bytes(arena, line, None) {
                    layout::extract_prompts(row, &mut prompts);
                }
            }
        }
        prompts
    }
}
