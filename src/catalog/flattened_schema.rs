//! A schema with its `$ref` and `allOf` parts in one list, and keyword lookups across those parts.

use super::refs::Schema;
use super::shape::Shape;
use std::sync::Arc;

/// A schema together with everything that it includes by `$ref` and `allOf`.
#[derive(Default)]
pub(super) struct FlattenedSchema<'d> {
    /// The schema objects, each once, outermost first.
    pub parts: Vec<Schema<'d>>,
    /// The shapes of the included common types and `false` schemas.
    pub predefined_shapes: Vec<Arc<Shape>>,
}

impl<'d> FlattenedSchema<'d> {
    pub fn has_any_keyword(&self, keywords: &[&str]) -> bool {
        self.parts.iter().any(|part| keywords.iter().any(|keyword| part.has_keyword(keyword)))
    }

    /// Returns the value of `keyword` in the first part that has it.
    pub fn find_keyword(&self, keyword: &str) -> Option<Schema<'d>> {
        self.parts.iter().find_map(|part| part.get(keyword))
    }

    /// Returns the first declaration of the property `name`.
    pub fn find_property(&self, name: &str) -> Option<Schema<'d>> {
        self.parts.iter().find_map(|part| part.get("properties")?.get(name))
    }

    pub fn iter_properties(&self) -> impl Iterator<Item = (&'d str, Schema<'d>)> {
        self.parts.iter().flat_map(|part| part.iter_members("properties"))
    }

    /// Returns the schema of undeclared properties, if there is one.
    pub fn find_additional_properties(&self) -> Option<Schema<'d>> {
        self.find_keyword("additionalProperties")
            .or_else(|| self.find_keyword("unevaluatedProperties"))
    }
}
