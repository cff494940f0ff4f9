//! Fails a call whose assertions apply to none of its items.

use a2ui_batch::{AssertionSource, Record};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering};

/// Tracks whether any item could have had assertions, so that a misspelled name does not pass every
/// item. A call may get only one batch of a dataset, so a field that is always null is no error.
pub struct AssertionPresence<'s> {
    source: Option<&'s AssertionSource>,
    has_readable_item: AtomicBool,
    has_field: AtomicBool,
}

impl<'s> AssertionPresence<'s> {
    pub fn new(source: Option<&'s AssertionSource>) -> Self {
        AssertionPresence { source, has_readable_item: false.into(), has_field: false.into() }
    }

    pub fn mark_record(&self, record: &Record<'_>) {
        if self.source.is_none() || record.turns.is_err() || self.has_field.load(Ordering::Relaxed)
        {
            return;
        }
        self.has_readable_item.store(true, Ordering::Relaxed);
        if let Some(AssertionSource::Field(field)) = self.source {
            let has_key = record.fields.members().iter().any(|it| field.starts_with_key(it.key));
            if has_key || field.first(&record.fields).is_some() {
                self.has_field.store(true, Ordering::Relaxed);
            }
        }
    }

    pub fn verify_found(&self) -> PyResult<()> {
        let message = match self.source {
            _ if !self.has_readable_item.load(Ordering::Relaxed) => return Ok(()),
            Some(AssertionSource::Field(field)) if !self.has_field.load(Ordering::Relaxed) => {
                format!("assertions_field: no item has the field {field}")
            }
            Some(AssertionSource::ById(table))
                if table.list_unmatched_ids().len() == table.id_count() =>
            {
                "assertions: no id matches an item; name the field of the ids with id_field=".into()
            }
            _ => return Ok(()),
        };
        Err(PyValueError::new_err(message))
    }
}
