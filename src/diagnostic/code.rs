//! The table of diagnostic codes. A code's name is stable, and its row alone sets its severity.

use super::suggest::suggest_name;
use crate::json::pointer::PathError;
use std::{fmt, str::FromStr};

/// The broad class of a diagnostic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    /// The text cannot be parsed in its format.
    Parse,
    /// The messages violate the protocol or their catalog.
    Validation,
    /// A catalog is missing, malformed or incompatible.
    Catalog,
}

impl Category {
    /// Returns the name used in verdicts.
    pub fn name(self) -> &'static str {
        match self {
            Category::Parse => "parse",
            Category::Validation => "validation",
            Category::Catalog => "catalog",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Severity {
    /// Makes a record invalid.
    Error,
    /// Leaves a record valid.
    Warning,
    /// A warning that is reported only when linting.
    Lint,
}

/// Defines `Code` from rows of variant, name, category, severity and meaning.
macro_rules! define_codes {
    ($($variant:ident $name:literal $category:ident $severity:ident $meaning:literal,)*) => {
        /// The kind of error or warning that a diagnostic reports.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            /// Returns the name used in verdicts, such as `missing_root`.
            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name),* }
            }

            /// Returns one sentence on what the code means.
            pub fn meaning(self) -> &'static str {
                match self { $(Code::$variant => $meaning),* }
            }

            /// Returns the broad class of the code.
            pub fn category(self) -> Category {
                match self { $(Code::$variant => Category::$category),* }
            }

            fn get_severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity),* }
            }
        }
    };
}

define_codes! {
    Syntax "syntax" Parse Error "The block cannot be read in its format.",
    Truncated "truncated" Parse Error "The response ends inside a block, a tag or its reasoning, or before any block.",
    BadVersion "bad_version" Validation Error "A message's version is missing, unknown or not the one in use.",
    UnknownMessage "unknown_message" Validation Error "A value is not exactly one message of the protocol.",
    UnknownCatalog "unknown_catalog" Catalog Error "No catalog with this id is loaded.",
    UnknownSurface "unknown_surface" Validation Error "A surface is updated but was never created.",
    DuplicateSurface "duplicate_surface" Validation Error "A surface is created while it already exists.",
    UnknownComponent "unknown_component" Validation Error "The catalog has no such component.",
    UnknownFunction "unknown_function" Validation Error "The catalog has no such function.",
    MissingProperty "missing_property" Validation Error "A required property is absent.",
    UnknownProperty "unknown_property" Validation Error "A property is not declared.",
    WrongType "wrong_type" Validation Error "A value has the wrong JSON type.",
    BadValue "bad_value" Validation Error "A value has the right type but is not allowed.",
    BadPath "bad_path" Validation Error "A data path is malformed, forbidden or cannot be written to.",
    DuplicateId "duplicate_id" Validation Error "Two components of one message share an id.",
    MissingRoot "missing_root" Validation Error "A surface has components but no root.",
    DanglingChild "dangling_child" Validation Error "A component names a child that does not exist.",
    Unreachable "unreachable" Validation Error "A new component is not in the root's tree.",
    Cycle "cycle" Validation Error "A component contains itself.",
    BadPlacement "bad_placement" Validation Error "A component or call is placed where its catalog forbids it.",
    Limit "limit" Validation Error "The input is past a limit on size, depth, work or memory.",
    RequestFailed "request_failed" Parse Error "The provider, agent or harness reported a failure.",
    InternalError "internal_error" Parse Error "Checking the record panicked, which is a bug in this program.",
    EmptyResponse "empty_response" Parse Error "The model's answer is empty, and it made no tool call.",
    AssertionFailed "assertion_failed" Validation Error "The response does not satisfy an assertion of its record.",
    Repaired "repaired" Parse Warning "The block was read after a repair.",
    Untagged "untagged" Parse Warning "Messages are surrounded by text, with no tags around them.",
    EmptySurface "empty_surface" Validation Warning "A surface never gets a component.",
    RecreatedSurface "recreated_surface" Validation Warning "A later turn creates an existing surface again.",
    LegacyCatalogId "legacy_catalog_id" Catalog Warning "A former id of the v0.9 basic catalog is read as that catalog.",
    UnresolvedBinding "unresolved_binding" Validation Lint "A binding names data that the surface does not have.",
    BindingType "binding_type" Validation Lint "Bound data has the wrong type, or is outside an enum.",
    BadExpression "bad_expression" Validation Lint "An expression, pattern or call cannot be evaluated.",
    LiteralBinding "literal_binding" Validation Lint "A path or an expression is written where it stays literal text.",
    SparseList "sparse_list" Validation Lint "A displayed list has an index with no item.",
    Expansion "expansion" Validation Lint "A list expands past 1,000 children, or a tree past 100,000 nodes.",
}

impl Code {
    pub(super) fn from_path_error(error: PathError) -> Code {
        match error {
            PathError::IndexTooLarge | PathError::TooLong | PathError::TooSparse => Code::Limit,
            _ => Code::BadPath,
        }
    }

    /// Returns whether the code is reported only when linting.
    pub fn is_lint(self) -> bool {
        self.get_severity() == Severity::Lint
    }

    /// Returns whether the code leaves a record valid. Every lint does.
    pub fn is_warning(self) -> bool {
        self.get_severity() != Severity::Error
    }
}

/// The error of parsing a string that is not the name of a [`Code`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name:?} is not a code; {help}")]
pub struct ParseCodeError {
    name: String,
    help: String,
}

impl FromStr for Code {
    type Err = ParseCodeError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Code::ALL.iter().copied().find(|code| code.name() == name).ok_or_else(|| {
            let help = suggest_name(name, Code::ALL.iter().map(|code| code.name()));
            ParseCodeError { name: name.into(), help: help.unwrap_or_default() }
        })
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
