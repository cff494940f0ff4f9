//! Finds the assertions of a record, and tracks whether those that were given found their records.

use super::{Assertions, AssertionsError};
use crate::catalog::Catalogs;
use crate::diagnostic::{Diagnostic, quote_text};
use crate::input::{FieldPath, Record};
use crate::json::Value;
use crate::json::deserializer::ValueDeserializer;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Where a [`Checker`](crate::Checker) gets the assertions of each record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum AssertionSource {
    /// The same for every record.
    All(Assertions),
    /// By the id of the record. A record with another id has none.
    ById(AssertionsById),
    /// In a field of the row, as an object or as its JSON text. A row without it has none. The
    /// field must be among [`Record::fields`].
    Field(FieldPath),
}

/// Assertions by the id of a record. It and its clones record which ids were looked up.
#[derive(Clone, Debug)]
pub struct AssertionsById(Arc<IdTable>);

#[derive(Debug)]
struct IdTable {
    entries: BTreeMap<String, (Assertions, AtomicBool)>,
    has_unlisted_record: AtomicBool,
}

impl FromIterator<(String, Assertions)> for AssertionsById {
    fn from_iter<I: IntoIterator<Item = (String, Assertions)>>(pairs: I) -> Self {
        let entries = pairs.into_iter().map(|(id, assertions)| (id, (assertions, false.into())));
        let table = IdTable { entries: entries.collect(), has_unlisted_record: false.into() };
        AssertionsById(Arc::new(table))
    }
}

impl AssertionsById {
    /// Returns the ids that no checked record has had, in sorted order.
    pub fn list_unmatched_ids(&self) -> Vec<&str> {
        let entries = self.0.entries.iter();
        let unmatched = entries.filter(|(_, (_, is_matched))| !is_matched.load(Ordering::Relaxed));
        unmatched.map(|(id, _)| id.as_str()).collect()
    }

    /// Returns the number of ids.
    pub fn id_count(&self) -> usize {
        self.0.entries.len()
    }

    /// Returns whether a readable record has been checked whose id is not listed.
    pub fn has_unlisted_record(&self) -> bool {
        self.0.has_unlisted_record.load(Ordering::Relaxed)
    }

    fn find_assertions(&self, record: &Record<'_>) -> Option<&Assertions> {
        let entry = match record.id {
            Some(Value::Str(id)) => self.0.entries.get(id),
            _ => self.0.entries.get(&record.name()),
        };
        match entry {
            Some((_, is_matched)) => set_flag(is_matched),
            None if record.turns.is_ok() => set_flag(&self.0.has_unlisted_record),
            None => {}
        }
        entry.map(|(assertions, _)| assertions)
    }
}

/// Sets `flag`. It is read first, so that threads do not contend for its cache line.
fn set_flag(flag: &AtomicBool) {
    if !flag.load(Ordering::Relaxed) {
        flag.store(true, Ordering::Relaxed);
    }
}

/// The assertions of one record.
pub(crate) enum RecordAssertions<'s> {
    None,
    /// Those of every record.
    Shared(&'s Assertions),
    /// Those of its id.
    Listed(&'s Assertions),
    /// The values of a field, in order.
    Fields(&'s FieldPath, Vec<Option<Assertions>>),
}

impl AssertionSource {
    /// Calls [`Assertions::validate_names`] on every set of assertions. Call this before a run.
    /// The assertions in a field of a row are validated when that row is checked.
    ///
    /// # Errors
    /// Fails on the first name that `catalogs` or the protocol does not declare.
    pub fn validate_names(&self, catalogs: &Catalogs) -> Result<(), AssertionsError> {
        match self {
            AssertionSource::All(assertions) => assertions.validate_names(catalogs),
            AssertionSource::ById(table) => {
                for (id, (assertions, _)) in &table.0.entries {
                    assertions.validate_names(catalogs).map_err(|error| {
                        AssertionsError::from_cause(format!("id {}: {error}", quote_text(id)))
                    })?;
                }
                Ok(())
            }
            AssertionSource::Field(_) => Ok(()),
        }
    }

    /// Returns the assertions of `record`.
    ///
    /// # Errors
    /// Fails if the assertions in the row are malformed.
    pub(crate) fn find_assertions(
        &self,
        record: &Record<'_>,
        catalogs: &Catalogs,
    ) -> Result<RecordAssertions<'_>, Box<Diagnostic>> {
        Ok(match self {
            AssertionSource::All(assertions) => RecordAssertions::Shared(assertions),
            AssertionSource::ById(table) => table
                .find_assertions(record)
                .map_or(RecordAssertions::None, RecordAssertions::Listed),
            AssertionSource::Field(field) => {
                let list =
                    parse_fields(field, record).map_err(|error| error.to_diagnostic(field))?;
                for assertions in list.iter().flatten() {
                    let result = assertions.validate_names(catalogs);
                    result.map_err(|error| error.to_diagnostic(field))?;
                }
                RecordAssertions::Fields(field, list)
            }
        })
    }
}

/// Parses each value of `field` in the row of `record`, or in its rows if it has several.
fn parse_fields(
    field: &FieldPath,
    record: &Record<'_>,
) -> Result<Vec<Option<Assertions>>, AssertionsError> {
    let mut values = Vec::new();
    field.each(&record.fields, &mut |value| values.push(*value));
    if values.is_empty() {
        for row in record.fields.items() {
            field.each(row, &mut |value| values.push(*value));
        }
    }
    let parse_value = |value| match value {
        Value::Null | Value::Str("") => Ok(None),
        Value::Str(text) => text.parse().map(Some),
        _ => Option::deserialize(ValueDeserializer(value)).map_err(AssertionsError::from_cause),
    };
    values.into_iter().map(parse_value).collect()
}

impl RecordAssertions<'_> {
    /// Returns the assertions on the record as a whole.
    ///
    /// # Errors
    /// Fails if its turns have different assertions.
    pub fn get_for_record(&self) -> Result<Option<&Assertions>, Box<Diagnostic>> {
        match self {
            RecordAssertions::None => Ok(None),
            RecordAssertions::Shared(assertions) | RecordAssertions::Listed(assertions) => {
                Ok(Some(assertions))
            }
            RecordAssertions::Fields(field, list) => {
                let mut present = list.iter().flatten();
                let first = present.next();
                if present.all(|other| Some(other) == first) {
                    return Ok(first);
                }
                let cause = "they differ between turns, so each turn needs a verdict of its own";
                Err(AssertionsError::from_cause(cause).to_diagnostic(field).into())
            }
        }
    }

    /// Returns the assertions on the turn at `turn_index` of a conversation of `turn_count` turns.
    /// One set of a record's own describes the outcome, and so applies to the last turn.
    ///
    /// # Errors
    /// Fails if the row has several sets, and not one for each turn.
    pub fn get_for_turn(
        &self,
        turn_index: usize,
        turn_count: usize,
    ) -> Result<Option<&Assertions>, Box<Diagnostic>> {
        match self {
            RecordAssertions::Shared(assertions) => Ok(Some(assertions)),
            RecordAssertions::Fields(_, list) if list.len() == turn_count => {
                Ok(list[turn_index].as_ref())
            }
            RecordAssertions::Fields(field, list) if list.len() > 1 => {
                let cause = format!("there are {} for {turn_count} turns", list.len());
                Err(AssertionsError::from_cause(cause).to_diagnostic(field).into())
            }
            _ if turn_index + 1 == turn_count => self.get_for_record(),
            _ => Ok(None),
        }
    }
}
