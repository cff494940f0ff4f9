//! Measures a response beyond its validity: its score, its facts, assertions and feedback.

mod assertions;
mod displayed_text;
mod facts;
mod feedback;
mod fingerprint;
mod inventory;
mod score;

pub use assertions::{
    AssertionSource, AssertionUsage, Assertions, AssertionsById, AssertionsError, UnusedAssertions,
};
pub(crate) use assertions::{Observation, RecordAssertions};
pub(crate) use displayed_text::TextSearch;
pub use facts::Facts;
pub(crate) use feedback::{NO_UI_FEEDBACK, format_feedback};
pub use fingerprint::Fingerprint;
pub(crate) use fingerprint::FingerprintBuilder;
pub(crate) use inventory::Inventory;
pub(crate) use score::Score;
