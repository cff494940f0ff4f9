//! Catalogs: the components and functions that exist, and the validation of values against them.
//!
//! Every catalog, built-in or user-provided, is a JSON Schema document that [`compile`] converts
//! to [`shape`]s. [`validate`] is the only validator of those shapes.

mod builtin;
mod capabilities;
mod check;
mod children;
mod compile;
mod definitions;
mod document;
mod error;
mod explanation_schema;
mod flattened_schema;
mod keyword_check;
mod name_map;
mod offer;
mod protocol_shapes;
mod pruning;
mod recursion;
mod refs;
mod set;
pub(crate) mod shape;
mod shape_queries;
pub(crate) mod subschema;
mod v1_rules;
pub(crate) mod validate;

pub use check::CatalogReport;
pub(crate) use definitions::{Caller, CompiledCatalog, ComponentDefinition, FunctionDefinition};
pub use document::Catalog;
pub use error::CatalogError;
pub use offer::read_renderer_capabilities;
pub(crate) use offer::{CatalogOffer, parse_offers};
pub(crate) use protocol_shapes::get_protocol_shapes;
pub use set::Catalogs;
pub(crate) use set::LEGACY_BASIC_IDS;
pub(crate) use shape_queries::MatchMemo;
