//! How threads share the memory limit of a record.
//!
//! A record first runs within its thread's small budget. One that needs more is abandoned, and
//! runs again with the whole limit and a new arena while no other record does. So the total is the
//! limit plus the threads' budgets, and a verdict does not depend on the thread count.

use crate::diagnostic::Diagnostic;
use crate::json::MAX_RETAINED_BYTES;
use crate::json::memory_limit::{Failure, catch_failure, set_memory_limit};
use bumpalo::Bump;
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The sum of the budgets of all threads.
const TOTAL_THREAD_BUDGET_BYTES: usize = 64 << 20;

/// A memory limit for one record, which threads share. [`run`](crate::run) has one of its own; this
/// type is for callers that start their own threads.
///
/// ```
/// use a2ui_batch::{Arena, Code, MemoryBudget};
///
/// let budget = MemoryBudget::new(1 << 20, std::num::NonZeroUsize::MIN);
/// let result = budget.run_record(&mut Arena::new(), |arena| arena.alloc_str(&"x".repeat(2 << 20)).len());
/// assert_eq!(result.unwrap_err().code, Code::Limit);
/// ```
#[derive(Debug)]
pub struct MemoryBudget {
    max_record_memory: usize,
    thread_budget_bytes: usize,
    /// Locked while a record uses the whole limit.
    exclusive_lock: Mutex<()>,
}

impl MemoryBudget {
    /// Creates a budget of `max_record_memory` bytes for `thread_count` threads.
    pub fn new(max_record_memory: usize, thread_count: NonZeroUsize) -> Self {
        // An arena can use as little as half of its limit. With this margin, a record that fits
        // a thread's budget also fits the limit.
        let thread_budget_bytes =
            (TOTAL_THREAD_BUDGET_BYTES / thread_count).min(max_record_memory / 4);
        MemoryBudget { max_record_memory, thread_budget_bytes, exclusive_lock: Mutex::new(()) }
    }

    /// Resets `arena`, and calls `work` with it. If `work` needs more than a thread's budget, it
    /// is abandoned, and called again once no other thread has a record that large.
    ///
    /// # Errors
    ///
    /// Returns a `limit` diagnostic if `work` needs more than the limit, and an `internal_error`
    /// if it panics.
    pub fn run_record<T>(
        &self,
        arena: &mut Bump,
        mut work: impl FnMut(&Bump) -> T,
    ) -> Result<T, Box<Diagnostic>> {
        self.reset_to_thread_budget(arena);
        let mut result = catch_failure(|| work(arena));
        if matches!(result, Err(Failure::OutOfMemory)) {
            *arena = Bump::new();
            let _guard = self.lock_exclusively();
            let large_arena = self.create_exclusive_arena();
            result = catch_failure(|| work(&large_arena));
        }
        arena.set_allocation_limit(None);
        result.map_err(|failure| self.build_diagnostic(&failure))
    }

    /// Blocks until no other record uses the whole limit.
    pub(crate) fn lock_exclusively(&self) -> MutexGuard<'_, ()> {
        self.exclusive_lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Empties `arena`, and limits it to a thread's budget.
    #[inline]
    pub(crate) fn reset_to_thread_budget(&self, arena: &mut Bump) {
        if arena.allocated_bytes() > MAX_RETAINED_BYTES.min(self.thread_budget_bytes / 2) {
            *arena = Bump::new();
        } else {
            arena.reset();
        }
        set_memory_limit(arena, self.thread_budget_bytes);
    }

    /// Returns an arena with the whole limit. The caller holds the exclusive lock.
    pub(crate) fn create_exclusive_arena(&self) -> Bump {
        let arena = Bump::new();
        set_memory_limit(&arena, self.max_record_memory);
        arena
    }

    pub(crate) fn build_diagnostic(&self, failure: &Failure) -> Box<Diagnostic> {
        Box::new(failure.to_diagnostic(self.max_record_memory))
    }
}
