//! The unit of work of a thread: consecutive items, from Python objects or from an Arrow array.

use a2ui_batch::{Arena, ItemError, Member, Value};

/// The approximate size of one job.
pub const TARGET_JOB_BYTES: usize = 1 << 19;

/// The size that an item counts for besides its values, so that a job of empty items is small.
pub const ITEM_OVERHEAD_BYTES: usize = 64;

/// Items that one thread decodes and processes together.
pub trait Job: Send {
    fn item_count(&self) -> usize;

    fn read_item<'a>(&'a self, arena: &'a Arena, index: usize) -> Result<Value<'a>, ItemError>;

    /// Returns the values that a table has beside the item at `index`.
    fn read_columns<'a>(&'a self, _arena: &'a Arena, _index: usize) -> &'a [Member<'a>] {
        &[]
    }
}

/// Returns `item`, in which invalid Unicode has been replaced, unless it is a response or a list of
/// them. A row stays readable, as it does in a file: the invalid text may be the user's.
pub fn reject_invalid_response(item: Value<'_>) -> Result<Value<'_>, ItemError> {
    let is_row = item.is_object() || item.items().iter().any(Value::is_object);
    if is_row { Ok(item) } else { Err(ItemError::NotUnicode) }
}
