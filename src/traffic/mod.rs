//! Recorded responses as network traffic, for testing the backends that receive A2UI.
//!
//! A [`Recording`] stores what the stream emitted for each record, already serialized as JSON.
//! The mock agent in [`serve`] plays it to backends that pull, and [`load`] pushes it to others.

mod catalog_ids;
pub mod load;
mod mutex;
mod pacing;
mod process;
mod recorder;
mod recording;
pub mod serve;

pub use pacing::Pacing;
pub use recorder::Recorder;
pub use recording::Recording;
