//! From files to records, in three stages that do not import each other:
//!
//! 1. [`container`] splits bytes into JSON rows.
//! 2. [`grouping`] collects the rows of one conversation.
//! 3. [`layout`] finds the model's turns in those rows.
//!
//! Only [`reader`], [`decode`] and `nesting` see more than one stage.

mod container;
mod conversation_key;
mod decode;
mod error;
#[cfg(feature = "traffic")]
pub(crate) mod event_log;
mod field_path;
mod framing;
mod grouping;
mod item;
mod layout;
mod memory_budget;
#[cfg(feature = "cli")]
mod nesting;
mod origin;
#[cfg(target_os = "linux")]
mod pipe;
mod prompts;
mod reader;
mod record;
mod row_path;
mod source;
#[cfg(feature = "traffic")]
pub(crate) mod timestamps;

pub(crate) use container::row::{RawRow, for_each_raw_row};
pub(crate) use container::{BufferContent, RowBuffer};
pub(crate) use decode::{decode_raw_row, decode_rewritten_row, reject_raw_row};
pub use field_path::FieldPath;
pub use item::{FieldUse, ItemError};
#[cfg(feature = "traffic")]
pub(crate) use layout::hash_value;
pub use memory_budget::MemoryBudget;
#[cfg(feature = "cli")]
pub(crate) use nesting::{ConversationNester, SpanningRecord};
pub(crate) use origin::TurnLocation;
pub(crate) use reader::{InputReader, WorkItem};
pub(crate) use record::end_line;
pub use record::{Record, Turn};
pub use source::{Input, Source};
