//! The library through its public interface. One program has all of these tests, as each further
//! one would be linked separately.

mod api;
mod formats_catalog;
mod formats_data;
mod formats_properties;
mod oracle;
mod properties;
mod resolve;
#[cfg(feature = "batch")]
mod resolve_lints;
mod row_reader;

// The fuzz targets share these modules.
#[path = "../formats/properties.rs"]
mod format_support;
#[path = "../support"]
mod support {
    pub mod generate;
    pub mod properties;
    pub mod row_properties;
    pub mod scaling_cases;
    pub use crate::format_support::generate::random;
}
