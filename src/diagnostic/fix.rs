//! The edits that remove a diagnostic from a response.

use crate::json::write::ObjectWriter;
use std::ops::Range;

/// Whether a fix can change what the model meant. `Safe` orders first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Safety {
    /// It changes only how something is written.
    Safe,
    /// It drops content, or may change what is displayed.
    Unsafe,
}

impl Safety {
    /// Returns the name used in verdicts.
    pub fn name(self) -> &'static str {
        match self {
            Safety::Safe => "safe",
            Safety::Unsafe => "unsafe",
        }
    }
}

/// A replacement of one range of a response.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// The bytes to replace. An empty range inserts.
    pub span: Range<usize>,
    /// What replaces them. An empty text deletes.
    pub text: String,
}

impl Edit {
    pub(crate) fn replace(span: Range<usize>, text: impl Into<String>) -> Edit {
        Edit { span, text: text.into() }
    }

    pub(crate) fn insert(offset: usize, text: impl Into<String>) -> Edit {
        Edit::replace(offset..offset, text)
    }

    pub(crate) fn delete(span: Range<usize>) -> Edit {
        Edit::replace(span, "")
    }
}

/// The edits that remove one diagnostic. They apply together or not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    /// Whether it can change what the model meant.
    pub safety: Safety,
    /// In the order of the text, with no overlap. Empty for a turn that is stored as messages,
    /// which has no text for offsets to refer to.
    pub edits: Vec<Edit>,
}

impl Fix {
    pub(crate) fn write_json(&self, out: &mut String) {
        let mut fields = ObjectWriter::new(out);
        fields.write_literal("safety", self.safety.name());
        fields.write_list("edits", &self.edits, |edit, out| {
            let mut edit_fields = ObjectWriter::new(out);
            edit_fields.write_count("start", edit.span.start);
            edit_fields.write_count("end", edit.span.end);
            edit_fields.write_text("text", edit.text.as_str());
            edit_fields.finish();
        });
        fields.finish();
    }
}
