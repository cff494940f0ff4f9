//! Imports and exports Arrow data through the PyCapsule interface. Strings are not copied.

mod capsule;
mod column;
mod jobs;
mod table;

pub use capsule::is_arrow_exporter;
pub use jobs::split_into_jobs;
pub use table::{NativeTable, TableBuilder};
