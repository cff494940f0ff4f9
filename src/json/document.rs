//! A value that owns its arena, for results that outlive what they were read from.

use super::error::JsonError;
use super::{Value, parse};
use bumpalo::Bump;
use self_cell::{MutBorrow, self_cell};
use std::{fmt, str::FromStr};

self_cell!(
    struct DocumentCell {
        owner: MutBorrow<Bump>,
        #[covariant]
        dependent: Value,
    }
);

/// An owned JSON value.
///
/// ```
/// let document: a2ui_batch::Document = r#"{"a": 1, "a": 2}"#.parse()?;
/// assert_eq!(document.to_string(), r#"{"a":2}"#);
/// # Ok::<(), a2ui_batch::JsonError>(())
/// ```
pub struct Document(DocumentCell);

impl Document {
    /// The value.
    pub fn value(&self) -> &Value<'_> {
        self.0.borrow_dependent()
    }

    /// Returns the value that `build` allocates in a new arena.
    ///
    /// # Errors
    ///
    /// Returns the error of `build`.
    pub fn try_build<E>(
        build: impl for<'a> FnOnce(&'a Bump) -> Result<Value<'a>, E>,
    ) -> Result<Self, E> {
        DocumentCell::try_new(MutBorrow::new(Bump::new()), |arena| build(arena.borrow_mut()))
            .map(Document)
    }

    pub(crate) fn build(build: impl for<'a> FnOnce(&'a Bump) -> Value<'a>) -> Self {
        Document(DocumentCell::new(MutBorrow::new(Bump::new()), |arena| build(arena.borrow_mut())))
    }
}

impl<'a> Value<'a> {
    /// Parses the JSON `text` into `arena`.
    ///
    /// # Errors
    ///
    /// Returns the first syntax error.
    pub fn parse(arena: &'a Bump, text: &str) -> Result<Self, JsonError> {
        parse::parse_document(arena, text.as_bytes())
    }
}

impl FromStr for Document {
    type Err = JsonError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Document::try_build(|arena| parse::parse_document(arena, text.as_bytes()))
    }
}

impl From<&Value<'_>> for Document {
    fn from(value: &Value<'_>) -> Self {
        Document::build(|arena| value.copy_to(arena))
    }
}

impl Clone for Document {
    fn clone(&self) -> Self {
        self.value().into()
    }
}

impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        self.value() == other.value()
    }
}

impl fmt::Display for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(formatter)
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl serde::Serialize for Document {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value().serialize(serializer)
    }
}
