//! The warnings of `check-catalog`: what in a valid catalog makes verdicts wrong.

use super::escape::quote_text;
use super::suggest::{format_name_list, format_suggestion};

/// Something in a catalog that will make responses get a wrong verdict.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct CatalogWarning {
    /// The stable name of the kind of warning, such as `untyped_child`.
    pub code: &'static str,
    /// What it is about: a component, a property such as `Card.footer`, or a JSON Pointer into the
    /// document. `None` for the whole catalog.
    pub subject: Option<String>,
    /// What will be misjudged.
    pub message: String,
    /// How to change the catalog.
    pub help: String,
}

pub(crate) enum CatalogWarningKind<'a> {
    /// The catalog is read in every protocol version.
    NoVersion,
    /// These components accept undeclared properties.
    OpenComponents(&'a [&'a str]),
    /// A string property seems to hold the id of a component.
    UntypedChild,
    /// A child type is under `keyword`, where children are not collected.
    HiddenChild { keyword: &'a str },
    /// A definition is missing from the union `union_name`.
    UnlistedDefinition { union_name: &'a str },
    /// The `component` property of a component is fixed to another name.
    NameMismatch { declared_name: &'a str },
    /// A required property can have no value.
    UnsatisfiableProperty,
    /// A placement rule names a component that no catalog has.
    UnknownPlacement { keyword: &'a str, name: &'a str },
    /// A keyword has no effect. `replacement` is the keyword that it resembles.
    IgnoredKeyword { keyword: &'a str, replacement: Option<&'a str> },
}

impl CatalogWarningKind<'_> {
    pub(crate) fn to_warning(&self, subject: Option<String>) -> CatalogWarning {
        let (code, message, help) = match *self {
            Self::NoVersion => (
                "no_version",
                "the catalog names no protocol version, so messages of every version pass".into(),
                "add \"protocolVersion\", or pass --protocol to check".into(),
            ),
            Self::OpenComponents(names) => (
                "open_component",
                format!(
                    "a misspelled optional property passes in: {}",
                    format_name_list(names.iter().copied())
                ),
                "add \"unevaluatedProperties\": false to each, or true if that is intended".into(),
            ),
            Self::UntypedChild => (
                "untyped_child",
                "it seems to name components but is plain text, so they will be unreachable, and a \
                 wrong id will pass"
                    .into(),
                "refer to common_types.json#/$defs/ComponentId or ChildList".into(),
            ),
            Self::HiddenChild { keyword } => (
                "hidden_child",
                format!("children are not collected under {keyword:?}, so they will be unreachable"),
                "declare the child under \"properties\" or \"items\"".into(),
            ),
            Self::UnlistedDefinition { union_name } => (
                "unlisted_definition",
                format!("$defs.{union_name} does not list it, so a response that uses it is invalid"),
                format!("add it to {union_name}, or remove it"),
            ),
            Self::NameMismatch { declared_name } => (
                "name_mismatch",
                format!(
                    "its \"component\" must be {}, so a schema validator rejects what passes here",
                    quote_text(declared_name)
                ),
                "use the same name as its key in \"components\"".into(),
            ),
            Self::UnsatisfiableProperty => (
                "unsatisfiable",
                "it is required but not allowed, so every use of the component is invalid".into(),
                "declare it under \"properties\", or remove it from \"required\"".into(),
            ),
            Self::UnknownPlacement { keyword, name } => (
                "unknown_placement",
                format!("{keyword} names {}, which no catalog defines", quote_text(name)),
                "correct the name, or give the catalog that defines it too".into(),
            ),
            Self::IgnoredKeyword { keyword, replacement } => (
                "ignored_keyword",
                format!("{} is no keyword of JSON Schema 2020-12, and has no effect", quote_text(keyword)),
                replacement.map_or_else(|| "add \"null\" to \"type\"".into(), format_suggestion),
            ),
        };
        CatalogWarning { code, subject, message, help }
    }
}
