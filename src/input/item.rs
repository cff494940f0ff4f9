//! Decodes an item, a value that is already in memory, with the layouts that read a row of a file.
//!
//! An item is always exactly one record, so a caller can pair results with items by index.

use super::decode::decode_row;
use super::error::InputError;
use super::layout;
use super::record::{Record, Turn};
use super::source::Input;
use crate::diagnostic::Diagnostic;
use crate::json::cursor::{self, LazyValue};
use crate::json::{ArenaVec, Member, Value};
use bumpalo::Bump;

/// Why an object in memory could not be converted to an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ItemError {
    /// A response has a lone surrogate, or bytes that are not UTF-8.
    NotUnicode,
    /// It is larger than [`Input::max_record_bytes`].
    TooLarge,
    /// It contains itself, or nests deeper than JSON may.
    TooDeep,
}

/// How much of a top-level field of an item a job reads. What it does not read may be left empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldUse {
    /// All of it.
    Whole,
    /// All but the content of the [system messages](Input::is_system_role) in it.
    Transcript,
    /// Nothing, as it repeats the request.
    Unused,
}

impl Input {
    /// The size that each value of an item counts for, besides its text.
    pub const BYTES_PER_VALUE: usize = 8;

    /// Returns the record of `item`. A string is one response, and a list of strings is the model's
    /// turns in one conversation. Any other value is a row, as is every value if
    /// [`field`](Self::field) is set.
    ///
    /// `columns` are values that belong to the item but are stored beside it, such as its id or its
    /// assertions. They are added to [`Record::fields`], except with
    /// [`whole_rows`](Self::whole_rows).
    ///
    /// ```
    /// use a2ui_batch::{Arena, Input, Value};
    ///
    /// let arena = Arena::new();
    /// let chat = r#"[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]"#;
    /// let input = Input::new(Vec::new());
    /// let record = input.decode_item(&arena, Ok(Value::parse(&arena, chat)?), &[]);
    /// assert_eq!(record.turns.unwrap()[0].text(), Some("Hello"));
    /// # Ok::<(), a2ui_batch::JsonError>(())
    /// ```
    pub fn decode_item<'a>(
        &'a self,
        arena: &'a Bump,
        item: Result<Value<'a>, ItemError>,
        columns: &'a [Member<'a>],
    ) -> Record<'a> {
        let mut record = Record::new(&[]);
        record.input = self.whole_rows.then_some(self);
        if let Err(error) = self.read_item(arena, item, &mut record) {
            record.turns = Err(error);
        }
        if !columns.is_empty() {
            self.add_columns(arena, columns, &mut record);
        }
        record
    }

    fn read_item<'a>(
        &self,
        arena: &'a Bump,
        item: Result<Value<'a>, ItemError>,
        record: &mut Record<'a>,
    ) -> Result<(), Box<Diagnostic>> {
        let too_large = InputError::TooLarge { limit: self.max_record_bytes };
        let item = match item {
            Ok(Value::Null) => return Err(InputError::NullItem.into()),
            Ok(item) if measure_value(&item) <= self.max_record_bytes => item,
            Ok(_) | Err(ItemError::TooLarge) => return Err(too_large.into()),
            Err(ItemError::NotUnicode) => return Err(InputError::ItemNotUnicode.into()),
            Err(ItemError::TooDeep) => return Err(InputError::ItemTooDeep.into()),
        };
        let is_turn = |value: &Value<'_>| matches!(value, Value::Str(_) | Value::Null);
        let responses = match &item {
            _ if self.field.is_some() => return self.read_row_item(arena, item, record),
            Value::Str(text) => {
                record.raw = text.as_bytes();
                std::slice::from_ref(&item)
            }
            Value::List(items) if items.iter().all(is_turn) => items,
            _ => return self.read_row_item(arena, item, record),
        };
        if responses.iter().any(|response| response.as_str().is_none()) {
            return Err(InputError::NullItem.into());
        }
        // A turn can be rewritten only where a row stores it.
        if self.whole_rows && !item.items().is_empty() {
            return self.read_row_item(arena, build_transcript(arena, responses), record);
        }
        let first_index = if self.last_turn_only { responses.len().saturating_sub(1) } else { 0 };
        let texts = responses[first_index..].iter().map(|it| it.as_str().unwrap_or_default());
        record.turns = Ok(arena.alloc_slice_fill_iter(texts.map(Turn::Text)));
        record.read_embedded_output(arena, self.catalogs.as_ref());
        Ok(())
    }

    fn read_row_item<'a>(
        &self,
        arena: &'a Bump,
        item: Value<'a>,
        record: &mut Record<'a>,
    ) -> Result<(), Box<Diagnostic>> {
        let row = if self.whole_rows {
            record.raw = arena.alloc_str(&item.to_string()).as_bytes();
            cursor::parse_bytes(arena, record.raw, Some(0)).map_err(InputError::NotJson)?
        } else {
            &*arena.alloc(LazyValue::from_value(arena, item))
        };
        let mut record_count = 0;
        let mut decoded = record.clone();
        decode_row(arena, self, Ok(row), record.clone(), &mut |_, record| {
            decoded = record.clone();
            record_count += 1;
        });
        if record_count == 1 {
            *record = Record { input: record.input, ..decoded };
            return Ok(());
        }
        // A list that cannot be read is split into rows. Its error says more than their number.
        layout::read_row(arena, self, row, record);
        record.turns.clone()?;
        Err(InputError::SeveralRecords { count: record_count }.into())
    }

    fn add_columns<'a>(&self, arena: &'a Bump, columns: &'a [Member<'a>], record: &mut Record<'a>) {
        let row = arena.alloc(LazyValue::from_value(arena, Value::Object(columns)));
        record.id = layout::find_id(arena, self, row, record).or(record.id);
        if !self.whole_rows {
            let members = record.fields.members().iter().chain(columns).copied();
            let members = ArenaVec::from_iter_in(members, arena).into_bump_slice_mut();
            record.fields = Value::from_members(arena, members);
        }
    }

    /// Returns whether an option names the top-level field `key`, or a path that starts with it.
    pub fn names_field(&self, key: &str) -> bool {
        self.names_key(key) || self.field.as_ref().is_some_and(|field| field.starts_with_key(key))
    }

    /// Returns whether a layout or an option may read the top-level field `key`.
    pub fn reads_field(&self, key: &str) -> bool {
        self.whole_rows || self.decodes_all_fields || self.affects_verdict(key)
    }

    /// Returns whether an option names the top-level field `key`, or a layout may decide by it.
    pub fn affects_verdict(&self, key: &str) -> bool {
        self.names_field(key) || layout::is_read_column(key)
    }

    /// Returns whether the model's output may be in the top-level field `key`.
    pub fn is_output_field(&self, key: &str) -> bool {
        match &self.field {
            Some(field) => field.starts_with_key(key),
            None => layout::is_output_column(key),
        }
    }

    /// Returns how much is read of the top-level field `key`, or with `None` of an item that is a
    /// list. So a caller need not copy a long prompt into an item.
    pub fn classify_field(&self, key: Option<&str>) -> FieldUse {
        if self.whole_rows || self.decodes_all_fields {
            return FieldUse::Whole;
        }
        match key {
            None if self.field.is_some() => FieldUse::Whole,
            None => FieldUse::Transcript,
            Some(key) if self.names_field(key) => FieldUse::Whole,
            Some(key) if layout::TRANSCRIPT_FIELDS.contains(&key) => FieldUse::Transcript,
            Some(key) if layout::NON_OUTPUT_KEYS.contains(&key) && !self.reads_field(key) => {
                FieldUse::Unused
            }
            Some(_) => FieldUse::Whole,
        }
    }

    /// Returns whether a chat message with this `role` is a system prompt.
    pub fn is_system_role(role: &str) -> bool {
        layout::is_system_name(role)
    }
}

fn measure_value(value: &Value<'_>) -> usize {
    let content_bytes = match value {
        Value::Str(text) => text.len(),
        _ => value.children().map(measure_value).sum(),
    };
    Input::BYTES_PER_VALUE + content_bytes
}

/// Returns a list with a message of the assistant for each of `responses`.
fn build_transcript<'a>(arena: &'a Bump, responses: &[Value<'a>]) -> Value<'a> {
    let messages = responses.iter().map(|response| {
        Value::from_pairs(arena, [("role", Value::Str("assistant")), ("content", *response)])
    });
    Value::List(arena.alloc_slice_fill_iter(messages))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the text of each turn of the item `json`, or the message of its error.
    fn decode_texts(input: &Input, json: &str) -> Vec<String> {
        let arena = Bump::new();
        let item = Value::parse(&arena, json).unwrap();
        match input.decode_item(&arena, Ok(item), &[]).turns {
            Ok(turns) => turns.iter().map(|turn| turn.text().unwrap().to_owned()).collect(),
            Err(error) => vec![error.message],
        }
    }

    #[test]
    fn every_item_is_one_record() {
        let mut input = Input::new(Vec::new());
        for whole_rows in [false, true] {
            input.whole_rows = whole_rows;
            assert_eq!(decode_texts(&input, r#""a""#), ["a"]);
            assert_eq!(decode_texts(&input, r#"["a", "b"]"#), ["a", "b"]);
            assert_eq!(decode_texts(&input, r#"{"response": "a"}"#), ["a"]);
            assert_eq!(decode_texts(&input, r#"[{"response": "a"}]"#), ["a"]);
            assert_eq!(decode_texts(&input, r#"["a", null]"#), ["the response is null, not text"]);
            assert_eq!(
                decode_texts(&input, r#"[{"response": "a"}, {"response": "b"}]"#),
                ["the item holds 2 records, not one"]
            );
        }
    }

    #[test]
    fn field_that_an_option_names_is_read_whole() {
        let mut input = Input::new(Vec::new());
        input.decodes_all_fields = false;
        assert_eq!(input.classify_field(Some("prompt")), FieldUse::Unused);
        assert_eq!(input.classify_field(Some("messages")), FieldUse::Transcript);
        input.other_fields.push("prompt".parse().unwrap());
        input.field = Some("messages[0].content".parse().unwrap());
        assert_eq!(input.classify_field(Some("prompt")), FieldUse::Whole);
        assert_eq!(input.classify_field(Some("messages")), FieldUse::Whole);
    }
}
