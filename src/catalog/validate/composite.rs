//! Validates against the shapes that apply several others to one value: intersections and unions.
//!
//! Only these can reach one value with one shape more than once, which would take exponential time.
//! So the result of each that did substantial work is memoized, and validation stays polynomial in
//! the sizes of the value and the catalog.

use super::Validator;
use crate::catalog::shape::{Cardinality, Discriminator, Shape};
use crate::diagnostic::{DiagnosticKind, MAX_DIAGNOSTIC_COUNT, RawDiagnostic};
use crate::json::{ArenaMap, TypeSet, Value, create_arena_map};
use std::sync::Arc;

/// A result is memoized if it took this many composite shapes. Ordinary components take fewer, and
/// so never allocate the table.
const MIN_MEMOIZED_VISIT_COUNT: usize = 16;

/// Added to the error count of a union branch in which a `const` does not match, as that branch is
/// unlikely to be the intended one.
const CONST_MISMATCH_PENALTY: usize = 1 << 20;

/// The addresses of a shape and of a value.
type MemoKey = (usize, usize);

/// What validating one value against one shape added.
#[derive(Clone, Copy, Default)]
struct MemoizedResult<'a> {
    errors: &'a [RawDiagnostic<'a>],
    /// Whether there were errors. `errors` is empty if the diagnostic list was full.
    is_invalid: bool,
    child_references: &'a [&'a Value<'a>],
}

#[derive(Default)]
pub(super) struct Memo<'a> {
    /// The number of composite shapes that were validated.
    visit_count: usize,
    results: Option<&'a mut ArenaMap<'a, MemoKey, MemoizedResult<'a>>>,
}

fn build_memo_key(shape: &Shape, value: &Value<'_>) -> MemoKey {
    (std::ptr::from_ref(shape).addr(), std::ptr::from_ref(value).addr())
}

impl<'a> Validator<'_, 'a> {
    /// Validates `value` against `shape`, which is an intersection of `parts`.
    pub(super) fn validate_intersection(
        &mut self,
        shape: &'a Shape,
        parts: &'a [Arc<Shape>],
        value: &'a Value<'a>,
        depth: u32,
    ) {
        self.validate_memoized(shape, value, |this| {
            let error_count = this.diagnostics.error_count();
            this.validate_until_error(
                parts,
                value,
                depth,
                error_count,
                this.child_references.len(),
            );
        });
    }

    /// Validates `value` against each of `shapes` while the error count is `initial_error_count`.
    /// Later shapes would mostly repeat an error. The child references of `value` start at
    /// `first_child_index`.
    #[inline(always)]
    pub(super) fn validate_until_error(
        &mut self,
        shapes: &'a [Arc<Shape>],
        value: &'a Value<'a>,
        depth: u32,
        initial_error_count: usize,
        first_child_index: usize,
    ) {
        for shape in shapes {
            if self.diagnostics.error_count() != initial_error_count {
                break;
            }
            let child_count = self.child_references.len();
            self.validate_value(shape, value, depth);
            if first_child_index < child_count && child_count < self.child_references.len() {
                self.remove_repeated_references(first_child_index);
            }
        }
    }

    /// Keeps the first of the child references from `first_index` on that are the same value of the
    /// message, which two shapes have both collected.
    #[cold]
    fn remove_repeated_references(&mut self, first_index: usize) {
        let mut addresses = foldhash::HashSet::default();
        let mut unique = self.child_references[first_index..].to_vec();
        unique.retain(|&id| addresses.insert(std::ptr::from_ref(id)));
        self.child_references.truncate(first_index);
        self.child_references.extend_from_slice_copy(&unique);
    }

    /// Validates `value` against `shape`, a union of which two or more branches accept its type.
    // Not inlined: few unions have two such branches, and the caller stays small.
    #[inline(never)]
    pub(super) fn validate_union(&mut self, shape: &'a Shape, value: &'a Value<'a>, depth: u32) {
        let Shape::Union { branches, branch_types, cardinality, discriminator, .. } = shape else {
            return;
        };
        let tag = discriminator.as_deref().and_then(|it| Some((it, value.get(&it.key)?)));
        let is_candidate = |&index: &usize| {
            value.has_type(branch_types[index])
                && tag.is_none_or(|(discriminator, tag)| discriminator.allows(index, tag))
        };
        let candidates = (0..branches.len()).filter(is_candidate).map(|index| &*branches[index]);
        if let Some((discriminator, tag)) = tag
            && candidates.clone().next().is_none()
        {
            self.report_unknown_tag(discriminator, tag);
            return;
        }
        self.validate_memoized(shape, value, |this| {
            this.validate_branches(candidates, *cardinality, value, depth);
        });
    }

    #[cold]
    fn report_unknown_tag(&mut self, discriminator: &'a Discriminator, tag: &'a Value<'a>) {
        if self.expect_type(tag, TypeSet::STRING) {
            let kind = DiagnosticKind::InvalidEnumValue(&discriminator.all_names);
            self.diagnostics.add_at_value(tag, kind);
        }
    }

    /// Validates `value` against `branches`. If none matches, reports the errors of the closest.
    fn validate_branches(
        &mut self,
        branches: impl Iterator<Item = &'a Shape>,
        cardinality: Cardinality,
        value: &'a Value<'a>,
        depth: u32,
    ) {
        let initial_error_count = self.diagnostics.error_count();
        let mut has_match = false;
        let mut closest_distance = usize::MAX;
        let mut closest_errors = &[][..];
        for branch in branches {
            let child_count = self.child_references.len();
            self.validate_value(branch, value, depth);
            let error_count = self.diagnostics.error_count() - initial_error_count;
            // Only the first matching branch contributes child references.
            if error_count > 0 || has_match {
                self.child_references.truncate(child_count);
            }
            if error_count == 0 {
                if has_match {
                    self.diagnostics.add_at_value(value, DiagnosticKind::AmbiguousOneOf);
                    return;
                }
                if cardinality == Cardinality::AtLeastOne {
                    return;
                }
                has_match = true;
                continue;
            }
            let errors = self.diagnostics.split_off_errors(self.arena, initial_error_count);
            let mut distance = error_count;
            if errors
                .iter()
                .any(|error| matches!(error.kind, DiagnosticKind::InvalidEnumValue([_])))
            {
                distance += CONST_MISMATCH_PENALTY;
            }
            if distance < closest_distance {
                closest_distance = distance;
                closest_errors = errors;
            }
        }
        if !has_match {
            self.diagnostics.append_errors(closest_errors);
        }
    }

    /// Calls `validate`, which validates `value` against `shape`, or replays its earlier result.
    #[inline(always)]
    fn validate_memoized(
        &mut self,
        shape: &'a Shape,
        value: &'a Value<'a>,
        validate: impl FnOnce(&mut Self),
    ) {
        if self.memo.results.is_some() && self.replay_result(build_memo_key(shape, value)) {
            return;
        }
        let visit_count = self.memo.visit_count;
        let error_count = self.diagnostics.error_count();
        let child_count = self.child_references.len();
        self.memo.visit_count += 1;
        validate(self);
        if self.memo.visit_count - visit_count >= MIN_MEMOIZED_VISIT_COUNT {
            self.memoize_result(build_memo_key(shape, value), error_count, child_count);
        }
    }

    /// Adds the errors and child references of the result under `key`. Returns whether there is
    /// one.
    #[cold]
    fn replay_result(&mut self, key: MemoKey) -> bool {
        let Some(&result) = self.memo.results.as_ref().and_then(|results| results.get(&key)) else {
            return false;
        };
        if result.is_invalid {
            // The errors were not stored then, and are needed now.
            if result.errors.is_empty() && !self.diagnostics.is_full() {
                return false;
            }
            self.diagnostics.append_errors(result.errors);
        }
        self.child_references.extend_from_slice_copy(result.child_references);
        true
    }

    /// Stores under `key` the errors after the first `error_count`, and the child references after
    /// the first `child_count`.
    #[cold]
    fn memoize_result(&mut self, key: MemoKey, error_count: usize, child_count: usize) {
        let arena = self.arena;
        let errors = if error_count < MAX_DIAGNOSTIC_COUNT {
            &self.diagnostics.errors[error_count..]
        } else {
            &[]
        };
        let result = MemoizedResult {
            errors: arena.alloc_slice_copy(errors),
            is_invalid: self.diagnostics.error_count() > error_count,
            child_references: arena.alloc_slice_copy(&self.child_references[child_count..]),
        };
        let create_table = || arena.alloc(create_arena_map(arena));
        self.memo.results.get_or_insert_with(create_table).insert(key, result);
    }
}
