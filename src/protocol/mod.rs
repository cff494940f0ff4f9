//! The protocol's versions and messages.

pub(crate) mod extension;
pub(crate) mod message;
mod message_kind;
mod version;
pub(crate) mod versioned_names;

pub use version::Protocol;

/// How deeply a message may nest (the message is level 0), and how far below the root a component
/// may be.
pub(crate) const MAX_DEPTH: u32 = 50;

/// How many nodes a tree may have when each reference to a component is expanded.
pub(crate) const MAX_EXPANDED_NODES: u32 = 10_000;

/// The system function of v1 that returns the index of a template's item.
pub(crate) const INDEX_FUNCTION_NAME: &str = "@index";

/// How many arguments a call may have.
pub(crate) const MAX_ARGUMENTS: usize = 1_000;
