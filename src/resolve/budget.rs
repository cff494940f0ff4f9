//! The work budget for resolving, in units of about one byte of output.
//!
//! Templates, shared children and expressions can each multiply work. All are charged to this
//! budget, which grows linearly with the input, so time and memory stay linear.

use crate::json::Value;

const INITIAL_UNITS: usize = 32 << 20;

/// How many units each unit of input adds to the budget.
const GROWTH_FACTOR: usize = 16;

/// The cost of a value, excluding its text, keys and children.
const VALUE_COST: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct OutputBudget {
    /// `None` once the budget is exhausted.
    remaining_units: Option<usize>,
    /// The sum of the initial and all added units.
    granted_units: usize,
}

impl OutputBudget {
    pub const INITIAL: OutputBudget =
        OutputBudget { remaining_units: Some(INITIAL_UNITS), granted_units: INITIAL_UNITS };

    /// The cost of a node, a call or a warning, excluding its text.
    pub(super) const STEP_COST: usize = 64;

    /// Increases the budget in proportion to the size of `input`, even if it was exhausted.
    pub(super) fn grow_for_input(&mut self, input: &Value<'_>) {
        let added_units = GROWTH_FACTOR * (Self::STEP_COST + compute_cost(input));
        self.remaining_units = Some(self.remaining_units.unwrap_or(0) + added_units);
        self.granted_units += added_units;
    }

    pub(crate) fn spent_units(self) -> usize {
        self.granted_units - self.remaining_units.unwrap_or(0)
    }

    /// Deducts `units` and returns whether they were available. After one failure, every call
    /// fails.
    #[inline]
    pub(super) fn try_spend(&mut self, units: usize) -> bool {
        self.remaining_units = self.remaining_units.and_then(|left| left.checked_sub(units));
        self.remaining_units.is_some()
    }

    /// Deducts the cost of serializing `value`. Stops at the first failure, because a value may
    /// reference one large child many times.
    pub(super) fn try_spend_on_value(&mut self, value: &Value<'_>) -> bool {
        visit_costs(value, &mut |units| self.try_spend(units))
    }

    pub(super) fn is_exhausted(self) -> bool {
        self.remaining_units.is_none()
    }
}

fn compute_cost(value: &Value<'_>) -> usize {
    let mut total = 0;
    visit_costs(value, &mut |units| {
        total += units;
        true
    });
    total
}

/// Calls `visitor` with the cost of each node and key of `value`. Returns false as soon as
/// `visitor` does.
#[inline(always)]
fn visit_costs(value: &Value<'_>, visitor: &mut impl FnMut(usize) -> bool) -> bool {
    match value {
        Value::Str(text) => visitor(VALUE_COST + text.len()),
        Value::List(_) | Value::Object(_) => {
            visitor(VALUE_COST) && visit_child_costs(value, visitor)
        }
        _ => visitor(VALUE_COST),
    }
}

fn visit_child_costs(parent: &Value<'_>, visitor: &mut impl FnMut(usize) -> bool) -> bool {
    for item in parent.items() {
        if !visit_costs(item, visitor) {
            return false;
        }
    }
    for member in parent.members() {
        if !(visitor(member.key.len()) && visit_costs(&member.value, visitor)) {
            return false;
        }
    }
    true
}
