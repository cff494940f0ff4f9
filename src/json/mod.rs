//! JSON values that live in an arena: parsing, repairing, scanning and serializing them.
//!
//! There is one value type, [`Value`]. Every format compiles to it and the renderer state keeps
//! it as it is. [`Document`] is a value that owns its arena.

mod arena;
mod bitmask;
mod byte_class;
pub(crate) mod cursor;
pub(crate) mod deserializer;
mod document;
pub(crate) mod error;
pub(crate) mod jsonschema_adapter;
mod key;
mod lexemes;
pub(crate) mod memory_limit;
pub(crate) mod parse;
pub(crate) mod pointer;
pub(crate) mod position;
pub(crate) mod repair;
pub(crate) mod scan;
pub(crate) mod spans;
mod type_set;
pub(crate) mod unescape;
mod value;
pub(crate) mod write;

pub(crate) use arena::{
    ArenaAllocator, ArenaMap, ArenaVec, MAX_RETAINED_BYTES, create_arena_map, reset_arena,
};
pub(crate) use byte_class::ByteClass;
pub use document::Document;
pub(crate) use key::{PackedKey, ShortKey, compute_key_slot, keys_equal};
pub(crate) use type_set::TypeSet;
pub(crate) use value::MAX_LINEAR_SEARCH_MEMBERS;
pub use value::{Member, Value};
