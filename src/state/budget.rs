//! Limits on work that input can multiply: traversing a graph whose edges are replaced repeatedly,
//! padding lists, and searching for similar names.
//!
//! Each message and each component increases the budget, so total work is linear in the input.

/// The maximum number of names that one search for a similar name compares.
pub(super) const MAX_CANDIDATE_COUNT: usize = 200;

const STEPS_PER_MESSAGE: usize = 2048;
const STEPS_PER_ITEM: usize = 128;

/// The cost of the memory of one padding item, in addition to the step that creates it.
const PADDING_MEMORY_COST: usize = 7;

/// The number of steps that remain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget(usize);

impl Budget {
    pub const INITIAL: Budget = Budget(1 << 20);
    pub const UNLIMITED: Budget = Budget(usize::MAX / 2);

    pub fn grant_for_message(&mut self) {
        self.0 += STEPS_PER_MESSAGE;
    }

    /// Increases the budget for `item_count` components, child references or data entries.
    #[inline]
    pub fn grant_for_items(&mut self, item_count: usize) {
        crate::work_counter::add_work(item_count);
        self.0 += STEPS_PER_ITEM * item_count;
    }

    /// Subtracts the cost of padding a list with `item_count` items. Returns `false` if the
    /// budget does not cover it.
    pub fn try_spend_on_padding(&mut self, item_count: usize) -> bool {
        self.0 = self.0.saturating_sub(PADDING_MEMORY_COST * item_count);
        self.try_spend(item_count)
    }

    /// Refunds the memory cost of `item_count` removed padding items, but not their creation.
    pub fn refund_padding(&mut self, item_count: usize) {
        self.0 += PADDING_MEMORY_COST * item_count;
    }

    /// Subtracts `step_count`. If fewer steps remain, sets the budget to zero and returns `false`.
    #[inline]
    pub fn try_spend(&mut self, step_count: usize) -> bool {
        crate::work_counter::add_work(step_count);
        let remaining = self.0.checked_sub(step_count);
        self.0 = remaining.unwrap_or(0);
        remaining.is_some()
    }
}
