//! Errors in loading catalogs and in compiling their schemas.

use super::v1_rules::RuleViolation;
use crate::json::error::JsonError;

/// The reason why a catalog, or a set of catalogs, cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct CatalogError {
    message: String,
    /// The index of the invalid catalog, if the error concerns one catalog of a set.
    pub index: Option<usize>,
}

impl CatalogError {
    pub(crate) fn new(message: String) -> Self {
        CatalogError { message, index: None }
    }
}

/// An invalid catalog document or set of catalogs.
#[derive(Debug, thiserror::Error)]
pub(super) enum CatalogErrorKind {
    #[error("the catalog is not JSON: {0}")]
    InvalidJson(JsonError),
    #[error("the document has neither \"components\" nor \"functions\"")]
    NoDefinitions,
    #[error(
        "the capabilities have no \"inlineCatalogs\"; give the documents of the catalogs that they name"
    )]
    NoInlineCatalogs,
    #[error("the capabilities have {count} inline catalogs, and one catalog is expected")]
    SeveralInlineCatalogs { count: usize },
    #[error("inline catalog {index}: {cause}")]
    InvalidInlineCatalog { index: usize, cause: CatalogError },
    #[error("the catalog has no \"catalogId\"")]
    MissingId,
    /// Contains the message of the error from parsing `protocolVersion`.
    #[error("{0}")]
    UnknownVersion(String),
    #[error("\"protocolVersion\" is {found}, not a string such as \"1.0\"")]
    VersionNotString { found: String },
    #[error(transparent)]
    BrokenRule(#[from] RuleViolation),
    #[error("at least one catalog is needed")]
    EmptySet,
    #[error("two catalogs have the id {id:?}")]
    DuplicateId { id: String, index: usize },
    #[error("catalog {id:?}: {cause}")]
    InvalidSchema { id: String, index: usize, cause: SchemaError },
    #[error("no catalog has the id {id:?}; the ids are: {}", known_ids.join(", "))]
    UnknownAliasTarget { id: String, known_ids: Vec<String> },
}

impl From<CatalogErrorKind> for CatalogError {
    fn from(kind: CatalogErrorKind) -> Self {
        let index = match kind {
            CatalogErrorKind::DuplicateId { index, .. }
            | CatalogErrorKind::InvalidSchema { index, .. } => Some(index),
            _ => None,
        };
        CatalogError { message: kind.to_string(), index }
    }
}

/// A schema that cannot be compiled. Each `found` is the invalid value, formatted for display.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum SchemaError {
    #[error("{found} is not a schema")]
    NotASchema { found: String },
    #[error("{found} is not a JSON Schema type")]
    UnknownType { found: String },
    #[error("allowedCallers is {found}, not rendererOnly, agentOnly or rendererOrAgent")]
    UnknownCaller { found: String },
    #[error("one schema joins over {limit} others")]
    TooManyParts { limit: usize },
    #[error("the document of the reference {reference:?} is not loaded; give that catalog too")]
    DocumentNotLoaded { reference: String },
    #[error(
        "the reference {reference:?} is to one definition, where a map of definitions is expected; \
        write {name:?}: {{\"$ref\": {reference:?}}}"
    )]
    EntryInsteadOfMap { reference: String, name: String },
    #[error("in the target of the reference {reference:?}: {cause}")]
    InReference { reference: String, cause: Box<SchemaError> },
    #[error("the reference {reference:?} leads nowhere")]
    UnresolvedReference { reference: String },
    /// Contains the message with which `jsonschema` rejected a subschema.
    #[error("{0}")]
    InvalidSubschema(String),
    #[error("{key}: {cause}")]
    Nested { key: String, cause: Box<SchemaError> },
}

impl SchemaError {
    /// Returns this error, located in the target of `reference` unless it names a reference.
    pub fn with_reference(self, reference: &str) -> SchemaError {
        match self {
            SchemaError::NotASchema { .. } => {
                SchemaError::InReference { reference: reference.into(), cause: Box::new(self) }
            }
            _ => self,
        }
    }

    /// Returns this error, located under `key`.
    pub fn with_parent_key(self, key: &str) -> SchemaError {
        SchemaError::Nested { key: key.into(), cause: Box::new(self) }
    }
}
