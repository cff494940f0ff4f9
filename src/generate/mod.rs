//! Writes seeded responses for any catalog, in any protocol version and format.
//!
//! A response depends only on the generator's options and its index. Each is validated before it
//! is returned, and consecutive ones take turns to include each component that can be satisfied.
//!
//! ```
//! use a2ui_batch::generate::{GenerateOptions, ResponseGenerator};
//! use a2ui_batch::{Catalogs, Checker, Status};
//!
//! let generator = ResponseGenerator::new(Catalogs::basic(), GenerateOptions::default())?;
//! let response = generator.generate_response(0);
//! assert_eq!(Checker::new(Catalogs::basic()).check(&response.text).status, Status::Valid);
//! # Ok::<(), a2ui_batch::generate::GenerateError>(())
//! ```

mod builder;
mod constraints;
mod data;
mod generator;
mod inject;
mod messages;
mod pattern;
mod plan;
mod rows;
mod vocabulary;

pub use generator::{GenerateError, GenerateOptions, GeneratedResponse, ResponseGenerator};
pub use plan::UnsatisfiableComponent;
