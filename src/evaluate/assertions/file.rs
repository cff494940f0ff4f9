//! Parses a file of assertions: one object for all records, or entries that each have an id.
//!
//! The text is parsed twice: once to find which of these it is, and once into that type, so that
//! an error has the line of its key.

use super::source::AssertionSource;
use super::{Assertions, AssertionsError};
use crate::diagnostic::quote_text;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use std::collections::BTreeMap;

/// The assertions of one id. Other keys, such as the prompt, are ignored.
#[derive(Deserialize)]
#[serde(expecting = "an object with `id` and `assertions`")]
struct Entry {
    #[serde(deserialize_with = "deserialize_id")]
    id: String,
    /// The key is required, so that a misspelled one is an error.
    #[serde(deserialize_with = "Option::deserialize")]
    assertions: Option<Assertions>,
}

/// A sample of a dataset of the protocol's own evaluation, which may have no assertions.
#[derive(Deserialize)]
#[serde(expecting = "an object with `name`")]
struct Sample {
    #[serde(deserialize_with = "deserialize_id")]
    name: String,
    assertions: Option<Assertions>,
}

fn deserialize_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Json::deserialize(deserializer)? {
        Json::String(id) => Ok(id),
        Json::Number(id) => Ok(id.to_string()),
        _ => Err(D::Error::custom("an id must be a string or a number")),
    }
}

/// How the values of a file are written.
#[derive(Clone, Copy)]
enum Syntax {
    Json,
    Yaml,
}

impl Syntax {
    fn parse_document<'t, T: Deserialize<'t>>(self, text: &'t str) -> Result<T, AssertionsError> {
        match self {
            Syntax::Json => serde_json::from_str(text).map_err(AssertionsError::from_cause),
            Syntax::Yaml => serde_yaml_ng::from_str(text).map_err(AssertionsError::from_cause),
        }
    }

    /// Returns the first value of `text`.
    fn parse_first_value(self, text: &str) -> Result<Json, AssertionsError> {
        match self {
            Syntax::Json => Json::deserialize(&mut serde_json::Deserializer::from_str(text))
                .map_err(AssertionsError::from_cause),
            Syntax::Yaml => serde_yaml_ng::from_str(text).map_err(|error| {
                let line = error.location().map_or(1, |location| location.line());
                AssertionsError::from_cause(format!(
                    "the text does not start with `{{` or `[`, and line {line} is not YAML: {error}"
                ))
            }),
        }
    }

    /// Parses a list of items, or else items one after another.
    fn parse_items<'t, T: Deserialize<'t>>(
        self,
        text: &'t str,
        first_value: &Json,
    ) -> Result<Vec<T>, AssertionsError> {
        match self {
            _ if first_value.is_array() => self.parse_document(text),
            Syntax::Yaml => Ok(vec![self.parse_document(text)?]),
            Syntax::Json => {
                let items = serde_json::Deserializer::from_str(text).into_iter();
                items.collect::<Result<_, _>>().map_err(AssertionsError::from_cause)
            }
        }
    }
}

impl AssertionSource {
    /// Parses the text of a file: one object of assertions for all records, or entries of `id` and
    /// `assertions`, as JSON Lines or in a list. An entry may have `name` for `id`. The text is
    /// YAML unless it starts with `{` or `[`.
    ///
    /// # Errors
    ///
    /// Fails if `text` is malformed, has an unknown assertion or a repeated id, or has no
    /// assertions at all.
    pub fn from_text(text: &str) -> Result<AssertionSource, AssertionsError> {
        let text = text.trim_prefix('\u{feff}');
        let is_json = text.trim_start().starts_with(['{', '[']);
        let syntax = if is_json { Syntax::Json } else { Syntax::Yaml };
        let first_value = syntax.parse_first_value(text)?;
        let first_item = first_value.get(0).unwrap_or(&first_value);
        let has_key = |key| first_item.get(key).is_some();
        if first_value.is_null() {
            Err(AssertionsError::from_cause("there are no assertions"))
        } else if has_key("name") && !has_key("id") {
            let samples = syntax.parse_items::<Sample>(text, &first_value)?;
            build_table(samples.into_iter().map(|sample| (sample.name, sample.assertions)))
        } else if has_key("id") || has_key("assertions") || first_value.is_array() {
            let entries = syntax.parse_items::<Entry>(text, &first_value)?;
            build_table(entries.into_iter().map(|entry| (entry.id, entry.assertions)))
        } else {
            syntax.parse_document(text).map(AssertionSource::All)
        }
    }
}

/// Returns the table of `entries`. An id may be repeated with the same assertions, as it is in a
/// dataset that has several samples of each task.
fn build_table(
    entries: impl Iterator<Item = (String, Option<Assertions>)>,
) -> Result<AssertionSource, AssertionsError> {
    let mut table = BTreeMap::new();
    for (index, (id, assertions)) in entries.enumerate() {
        if table.get(&id).is_some_and(|earlier| *earlier != assertions) {
            let (number, id) = (index + 1, quote_text(&id));
            let cause = format!("entry {number} repeats the id {id} with other assertions");
            return Err(AssertionsError::from_cause(cause));
        }
        table.insert(id, assertions);
    }
    if table.values().all(Option::is_none) {
        return Err(AssertionsError::from_cause("no entry has `assertions`"));
    }
    let pairs = table.into_iter().map(|(id, assertions)| (id, assertions.unwrap_or_default()));
    Ok(AssertionSource::ById(pairs.collect()))
}
