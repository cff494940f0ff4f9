//! The memory limit of a record, which is the allocation limit of its arena.
//!
//! Memory outside the arena lowers that limit, so every stage draws on one budget. An allocation
//! beyond the limit unwinds to [`catch_failure`], so code that stays within it tests nothing.
//!
//! The limit is never below what the arena has allocated, because bumpalo then ignores it. An
//! arena without a limit accepts every charge.

use super::{ByteClass, Value};
use bumpalo::Bump;
use std::alloc::Layout;
use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// The default memory limit of one record or response: 1 GiB.
pub const DEFAULT_MAX_RECORD_MEMORY: usize = 1 << 30;

/// A scratch arena that has grown past this size is freed after its use.
const MAX_RETAINED_SCRATCH_BYTES: usize = 256 << 10;

/// The copies of serialized JSON that exist at once: the text, the text that it is copied into, and
/// the allocation that a growing string leaves.
const SERIALIZED_COPY_COUNT: usize = 3;

/// A charge costs more than measuring a small value, so it is made once for this many bytes.
const CHARGE_BATCH_BYTES: usize = 1 << 16;

thread_local! {
    /// Whether this thread is in [`catch_failure`].
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static SCRATCH_ARENA: Cell<Bump> = Cell::default();
}

/// Why work on a record was abandoned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    OutOfMemory,
    /// A panic, with its message.
    Panic(String),
}

/// The payload of [`raise_out_of_memory`].
struct OutOfMemory;

/// Unwinds to the innermost [`catch_failure`], without a message.
#[cold]
pub(crate) fn raise_out_of_memory() -> ! {
    panic::resume_unwind(Box::new(OutOfMemory))
}

/// Runs `work`, and catches an exceeded limit or a panic. What `work` modified may be inconsistent
/// after either.
#[inline]
pub(crate) fn catch_failure<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(silence_allocation_panics);
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|payload| classify_panic(&*payload))
}

/// Runs `work`, and returns `None` if it exceeds a limit. Any other panic propagates.
pub(crate) fn catch_out_of_memory<T>(work: impl FnOnce() -> T) -> Option<T> {
    match catch_failure(work) {
        Ok(result) => Some(result),
        Err(Failure::OutOfMemory) => None,
        Err(Failure::Panic(message)) => panic::resume_unwind(Box::new(message)),
    }
}

/// bumpalo reports an exceeded limit with `panic!`. This wraps the panic hook, so that it is not
/// called for such a panic in [`catch_failure`].
fn silence_allocation_panics() {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !IS_CATCHING.get() || classify_panic(info.payload()) != Failure::OutOfMemory {
            previous_hook(info);
        }
    }));
}

#[cold]
fn classify_panic(payload: &(dyn Any + Send)) -> Failure {
    let literal = payload.downcast_ref::<&str>().copied();
    let message = literal.or(payload.downcast_ref::<String>().map(String::as_str));
    let message = message.unwrap_or_default();
    // The messages of `Bump` and of bumpalo's collections.
    if payload.is::<OutOfMemory>()
        || message == "out of memory"
        || message.starts_with("encountered allocation error")
    {
        return Failure::OutOfMemory;
    }
    Failure::Panic(message.to_owned())
}

/// Lets `arena` and the charges to it take `byte_count` more bytes. Sets no limit in a program that
/// is built with `panic = "abort"`, where exceeding it would end the process.
#[inline]
pub(crate) fn set_memory_limit(arena: &Bump, byte_count: usize) {
    if cfg!(panic = "unwind") {
        arena.set_allocation_limit(Some(arena.allocated_bytes().saturating_add(byte_count)));
    }
}

/// Runs `work` while `arena`, which has no limit, may take `byte_count` more bytes. Returns `None`
/// if it needs more.
pub(crate) fn run_with_memory_limit<T>(
    arena: &Bump,
    byte_count: usize,
    work: impl FnOnce() -> T,
) -> Option<T> {
    set_memory_limit(arena, byte_count);
    let result = catch_out_of_memory(work);
    arena.set_allocation_limit(None);
    result
}

/// Returns how many more bytes `arena` may take from the heap, or `None` if it has no limit.
#[inline]
fn get_available_bytes(arena: &Bump) -> Option<usize> {
    Some(arena.allocation_limit()? - arena.allocated_bytes())
}

/// Charges `arena` for `byte_count` bytes of heap, until its limit is set again. Returns the number
/// of bytes by which the limit was lowered. Unwinds if the limit does not cover them.
#[inline]
pub(crate) fn charge_memory(arena: &Bump, byte_count: usize) -> usize {
    let Some(available_bytes) = get_available_bytes(arena) else { return 0 };
    if byte_count > available_bytes {
        charge_unused_capacity(arena, byte_count - available_bytes);
    }
    let charged_bytes = byte_count.min(available_bytes);
    set_memory_limit(arena, available_bytes - charged_bytes);
    charged_bytes
}

/// The last chunk of an arena can take all of its limit and be mostly unused. This allocates
/// `byte_count` bytes of that chunk, which take no memory because they are never written.
#[cold]
fn charge_unused_capacity(arena: &Bump, byte_count: usize) {
    match Layout::array::<u8>(byte_count) {
        Ok(layout) if byte_count <= arena.chunk_capacity() => _ = arena.alloc_layout(layout),
        _ => raise_out_of_memory(),
    }
}

/// Charges `arena` for `byte_count` bytes of heap while `work` runs.
#[inline]
pub(crate) fn with_charged_memory<T>(
    arena: &Bump,
    byte_count: usize,
    work: impl FnOnce() -> T,
) -> T {
    let charged_bytes = charge_memory(arena, byte_count);
    let result = work();
    arena.set_allocation_limit(arena.allocation_limit().map(|limit| limit + charged_bytes));
    result
}

/// Runs `work` with half of the memory that is available to `arena`. The other half is left for
/// memory that is not charged.
#[inline]
pub(crate) fn with_half_of_memory<T>(arena: &Bump, work: impl FnOnce() -> T) -> T {
    with_charged_memory(arena, get_available_bytes(arena).unwrap_or(0) / 2, work)
}

/// Lets `other` take half of the memory that is available to `arena`.
#[inline]
fn share_memory_limit(arena: &Bump, other: &Bump) {
    match get_available_bytes(arena) {
        Some(available_bytes) => set_memory_limit(other, available_bytes / 2),
        None => other.set_allocation_limit(None),
    }
}

/// Runs `work` with an empty scratch arena that draws on the limit of `arena`.
#[inline]
pub(crate) fn with_scratch_arena<T>(arena: &Bump, work: impl FnOnce(&mut Bump) -> T) -> T {
    // Taken out of the thread-local, so that unwinding frees it.
    let mut scratch = SCRATCH_ARENA.take();
    share_memory_limit(arena, &scratch);
    let result = with_half_of_memory(arena, || work(&mut scratch));
    if scratch.allocated_bytes() <= MAX_RETAINED_SCRATCH_BYTES {
        scratch.reset();
        SCRATCH_ARENA.set(scratch);
    }
    result
}

/// Charges `arena` for serializing `value`, with `indent_width` spaces for each level of nesting.
/// A value can reference one string or child many times, so its text can be far larger than it.
pub(crate) fn charge_serialization(arena: &Bump, value: &Value<'_>, indent_width: usize) {
    if arena.allocation_limit().is_some() {
        let mut pending_bytes = 0;
        charge_nested_value(arena, value, 0, indent_width, &mut pending_bytes);
        charge_memory(arena, pending_bytes);
    }
}

/// Adds the size of `value` to `pending_bytes`, which are charged a batch at a time.
#[inline(always)]
fn charge_nested_value(
    arena: &Bump,
    value: &Value<'_>,
    indent: usize,
    indent_width: usize,
    pending_bytes: &mut usize,
) {
    let own_bytes = match value {
        Value::Str(text) => measure_string(text),
        Value::Int(-9999..=99_999) | Value::Null | Value::Bool(_) => 5,
        Value::Int(_) | Value::Float(_) => 24,
        Value::List(_) | Value::Object(_) => 2 + indent,
    };
    *pending_bytes += SERIALIZED_COPY_COUNT * (2 + indent + own_bytes);
    if *pending_bytes > CHARGE_BATCH_BYTES {
        charge_memory(arena, std::mem::take(pending_bytes));
    }
    if matches!(value, Value::List(_) | Value::Object(_)) {
        charge_children(arena, value, indent + indent_width, indent_width, pending_bytes);
    }
}

fn charge_children(
    arena: &Bump,
    value: &Value<'_>,
    child_indent: usize,
    indent_width: usize,
    pending_bytes: &mut usize,
) {
    for item in value.items() {
        charge_nested_value(arena, item, child_indent, indent_width, pending_bytes);
    }
    for member in value.members() {
        *pending_bytes += SERIALIZED_COPY_COUNT * measure_string(member.key);
        charge_nested_value(arena, &member.value, child_indent, indent_width, pending_bytes);
    }
}

/// Returns an upper bound on the length of `text` as a JSON string.
#[inline(always)]
fn measure_string(text: &str) -> usize {
    // 0xC2 and 0xE2 start the C1 controls and the bidirectional overrides.
    const ESCAPED: ByteClass<5> = ByteClass { limit: b' ', listed: *b"\"\\\x7F\xC2\xE2" };
    2 + text.len() + 5 * ESCAPED.count_in(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::{ArenaVec, create_arena_map};

    const LIMIT: usize = 1 << 20;

    fn exceeds_limit(work: impl FnOnce(&Bump)) -> bool {
        let arena = Bump::new();
        run_with_memory_limit(&arena, LIMIT, || work(&arena)).is_none()
    }

    #[test]
    fn every_kind_of_allocation_unwinds_at_the_limit() {
        assert!(exceeds_limit(|arena| _ = arena.alloc_slice_fill_copy(LIMIT + 1, 0_u8)));
        assert!(exceeds_limit(|arena| _ = ArenaVec::<u8>::with_capacity_in(LIMIT + 1, arena)));
        assert!(exceeds_limit(|arena| ArenaVec::new_in(arena).extend(0..LIMIT)));
        assert!(exceeds_limit(|arena| create_arena_map(arena).extend((0..LIMIT).zip(0..))));
        assert!(exceeds_limit(|arena| _ = charge_memory(arena, LIMIT + 1)));
        assert!(!exceeds_limit(|arena| _ = charge_memory(arena, LIMIT)));
    }

    #[test]
    fn charges_and_other_arenas_draw_on_one_limit() {
        let allocate = |arena: &Bump| _ = arena.alloc_slice_fill_copy(LIMIT * 3 / 5, 0_u8);
        assert!(exceeds_limit(|arena| with_charged_memory(arena, LIMIT / 2, || allocate(arena))));
        assert!(!exceeds_limit(|arena| {
            with_charged_memory(arena, LIMIT / 2, || {});
            allocate(arena);
        }));
        assert!(exceeds_limit(|arena| with_scratch_arena(arena, |scratch| allocate(scratch))));
    }

    #[test]
    fn serialization_counts_each_reference_to_a_string() {
        let text = "x".repeat(1000);
        let items = [Value::Str(&text); 1000];
        assert!(exceeds_limit(|arena| charge_serialization(arena, &Value::List(&items), 0)));
        assert!(!exceeds_limit(|arena| charge_serialization(arena, &Value::List(&items[..9]), 0)));
    }

    #[test]
    fn other_panic_keeps_its_message() {
        let result = catch_failure(|| panic!("index {}", 3));
        assert_eq!(result, Err::<(), _>(Failure::Panic("index 3".into())));
    }
}
