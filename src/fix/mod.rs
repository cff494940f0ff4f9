//! Applies the fixes that diagnostics carry, and validates the result.
//!
//! A record changes only if it is then valid and has no fix left, so fixing it again changes
//! nothing. Every edit that is kept is reported as a [`Change`].
//!
//! ```
//! use a2ui_batch::fix::Fixer;
//! use a2ui_batch::{Catalogs, Checker, Safety, Status};
//!
//! let fixer = Fixer::new(Checker::new(Catalogs::basic()), Safety::Safe);
//! let (text, outcome) = fixer.fix(r#"Here. <a2ui>root = TEXT("Hi", "Caption")</a2ui>"#);
//! assert_eq!(text, r#"Here. <a2ui>root = Text("Hi", "caption")</a2ui>"#);
//! assert_eq!(outcome.verdict.status, Status::Valid);
//! ```

mod change;
mod fixer;
mod pass;
mod stored_turn;

pub use change::Change;
pub use fixer::{FixOutcome, Fixer};
