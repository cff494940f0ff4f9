//! Finds the label fields that no row has. Such a field is probably misspelled.

use super::Summary;
use super::labels::{LabelFields, MISSING_VALUE, find_source_value};

/// A field of [`LabelFields`] that no record of a summary has, with its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MissingField<'f> {
    /// One of [`LabelFields::group_by`].
    #[error("no row has the field {0}")]
    Group(&'f str),
    /// The [`LabelFields::sample_field`].
    #[error("no row has the field {0}")]
    Sample(&'f str),
    /// One of [`LabelFields::metrics`].
    #[error("no row has a number in the field {0}")]
    Metric(&'f str),
}

impl Summary {
    /// Returns those of `fields`, from which the labels were read, that no record has.
    pub fn list_missing_fields<'f>(&'f self, fields: &'f LabelFields) -> Vec<MissingField<'f>> {
        let mut missing = Vec::new();
        for (index, field) in fields.group_by.iter().enumerate() {
            let mut values = self.groups.keys().filter_map(|values| values.get(index));
            if find_source_value(field, "").is_none() && values.all(|it| it == MISSING_VALUE) {
                missing.push(MissingField::Group(field.as_str()));
            }
        }
        if let Some(field) = &fields.sample_field
            && self.total.max_k().is_none()
        {
            missing.push(MissingField::Sample(field.as_str()));
        }
        let empty_metrics = self.total.metrics().iter().filter(|metric| metric.count() == 0);
        missing.extend(empty_metrics.map(|metric| MissingField::Metric(metric.name())));
        missing
    }
}
