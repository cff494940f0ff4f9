//! Converts messages to the syntax tree that a compact format prints. Names no concrete format.
//!
//! [`groups`] groups the messages, [`lift`] converts each group to one of the [`sections`] that a
//! writer prints, and [`compare`] finds what the printed text failed to preserve.

pub(crate) mod compare;
pub(crate) mod groups;
pub(crate) mod lift;
pub(crate) mod portability;
pub(crate) mod print;
pub(crate) mod sections;
