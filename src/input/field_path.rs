//! Paths that name fields of a row, such as `turns[].raw_output`.

use crate::json::cursor::JsonRef;
use crate::json::{Value, pointer};
use std::{fmt, str::FromStr};

/// A path into a row: keys joined by dots, `[]` for every item of a list, `[2]` for one, and
/// `[-1]` for the last. A JSON Pointer is taken too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    text: String,
    segments: Vec<FieldSegment>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum FieldSegment {
    Key(String),
    Item(isize),
    Each,
}

/// A JSON value that a path can be followed in.
pub(super) trait JsonTree: Copy {
    fn find_child(self, key: &str) -> Option<Self>;
    fn list_items(self) -> Option<impl ExactSizeIterator<Item = Self>>;
}

impl JsonTree for &Value<'_> {
    fn find_child(self, key: &str) -> Option<Self> {
        self.get(key)
    }

    fn list_items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        if let Value::List(items) = self { Some(items.iter()) } else { None }
    }
}

impl JsonTree for JsonRef<'_> {
    fn find_child(self, key: &str) -> Option<Self> {
        self.find_member(key)
    }

    fn list_items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        self.is_list().then(|| self.items().iter())
    }
}

/// One result of following a path.
pub(super) enum PathMatch<T> {
    Found(T),
    /// This value lacks the next segment.
    MissingIn(T),
    /// The path led through this value. It is reported after what was found in it.
    Ancestor(T),
}

impl FieldPath {
    /// The path as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Calls `found` with each value that the path names in `row`.
    pub fn each<'a>(&self, row: &'a Value<'a>, found: &mut impl FnMut(&'a Value<'a>)) {
        self.visit_matches(row, &mut |result| {
            if let PathMatch::Found(value) = result {
                found(value);
            }
        });
    }

    /// The first value that the path names in `row`.
    pub fn first<'a>(&self, row: &'a Value<'a>) -> Option<&'a Value<'a>> {
        self.find_first(row)
    }

    pub(super) fn find_first<T: JsonTree>(&self, row: T) -> Option<T> {
        let mut first = None;
        self.visit_matches(row, &mut |result| {
            if let PathMatch::Found(value) = result {
                first.get_or_insert(value);
            }
        });
        first
    }

    pub(super) fn visit_matches<T: JsonTree>(&self, row: T, visit: &mut impl FnMut(PathMatch<T>)) {
        // Flattened exports have keys with dots in them.
        match row.find_child(&self.text) {
            Some(value) => visit(PathMatch::Found(value)),
            None => follow_segments(&self.segments, row, visit),
        }
    }

    /// Returns whether the path leads through the top-level field `name`.
    pub fn starts_with_key(&self, name: &str) -> bool {
        self.text == name
            || matches!(self.segments.first(), Some(FieldSegment::Key(key)) if key == name)
    }
}

fn follow_segments<T: JsonTree>(
    segments: &[FieldSegment],
    value: T,
    visit: &mut impl FnMut(PathMatch<T>),
) {
    let Some((segment, rest)) = segments.split_first() else {
        return visit(PathMatch::Found(value));
    };
    let child = match (segment, value.list_items()) {
        (FieldSegment::Each, Some(items)) => {
            for item in items {
                follow_segments(rest, item, visit);
            }
            return;
        }
        (FieldSegment::Key(key), None) => value.find_child(key),
        (FieldSegment::Key(key), Some(mut items)) => {
            pointer::parse_index(key).and_then(|index| items.nth(index))
        }
        (FieldSegment::Item(index @ 0..), Some(mut items)) => items.nth(index.unsigned_abs()),
        (FieldSegment::Item(index), Some(mut items)) => {
            items.len().checked_add_signed(*index).and_then(|index| items.nth(index))
        }
        (_, None) => None,
    };
    match child {
        Some(child) => follow_segments(rest, child, visit),
        None => visit(PathMatch::MissingIn(value)),
    }
    visit(PathMatch::Ancestor(value));
}

impl FromStr for FieldPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.starts_with('/') {
            return Ok(FieldPath {
                text: text.into(),
                segments: pointer::split_segments(text)
                    .map(|key| FieldSegment::Key(key.into()))
                    .collect(),
            });
        }
        let malformed = || {
            format!("{text:?} is not a field path such as `output.text` or `turns[].raw_output`")
        };
        let mut segments = Vec::new();
        for part in text.trim_start_matches("$.").split('.').filter(|part| !part.is_empty()) {
            let mut parts = part.split('[');
            segments.extend(
                parts.next().filter(|key| !key.is_empty()).map(|key| FieldSegment::Key(key.into())),
            );
            for index in parts {
                segments.push(match index.strip_suffix(']').ok_or_else(malformed)? {
                    "" | "*" => FieldSegment::Each,
                    index => FieldSegment::Item(index.parse().map_err(|_| malformed())?),
                });
            }
        }
        if text.is_empty() {
            Err(malformed())
        } else {
            Ok(FieldPath { text: text.into(), segments })
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
