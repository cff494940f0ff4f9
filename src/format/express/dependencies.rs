//! Tracks which statements of a streamed surface are ready to be emitted, and which are waiting
//! for an undefined variable.

use super::statement_buffer::INITIAL_STATEMENT_CAPACITY;
use crate::format::compiler::ExpansionSize;
use crate::format::compiler::variables::Variable;
use crate::json::{ArenaMap, ArenaVec, ShortKey, Value, create_arena_map, keys_equal};
use bumpalo::Bump;

/// A statement that assigns a variable.
pub(super) struct Assignment<'a> {
    /// The index in the block's statement buffer.
    pub statement_index: usize,
    pub variable: Variable<'a>,
    /// Whether it needs the value of an undefined variable.
    pub is_blocked: bool,
    /// The emitted component, if compiling the statement again would give the same.
    pub reusable: Option<(&'a Value<'a>, ExpansionSize)>,
}

/// A component that references an undefined variable.
#[derive(Clone, Copy)]
struct Dependent<'a> {
    assignment_index: usize,
    /// Whether it has been emitted, with the variable's name as a child id.
    is_emitted: bool,
    /// The preceding component that references the same variable.
    previous: Option<&'a Dependent<'a>>,
}

#[derive(Clone, Copy)]
enum NameStatus<'a> {
    /// The index of the latest assignment.
    Assigned(usize),
    /// The last component that references the name.
    Undefined(Option<&'a Dependent<'a>>),
}

pub(super) struct DependencyIndex<'a> {
    pub assignments: ArenaVec<'a, Assignment<'a>>,
    status_by_name: ArenaMap<'a, ShortKey<'a>, NameStatus<'a>>,
    /// The assignment indices of the components to emit, or to emit again.
    pub ready_indices: ArenaVec<'a, usize>,
    /// Whether a pending statement may have been compiled before.
    pub is_recompiling: bool,
    /// The statement indices of the assignments to data paths.
    pub path_assignments: ArenaVec<'a, usize>,
    pub has_root: bool,
    /// Whether a variable has been assigned twice, so that emitted messages may be stale.
    pub has_reassignment: bool,
}

impl<'a> DependencyIndex<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        DependencyIndex {
            assignments: ArenaVec::new_in(arena),
            status_by_name: create_arena_map(arena),
            ready_indices: ArenaVec::new_in(arena),
            path_assignments: ArenaVec::new_in(arena),
            is_recompiling: false,
            has_root: false,
            has_reassignment: false,
        }
    }

    /// Reserves the capacity that a typical surface needs.
    pub fn reserve_capacity(&mut self) {
        self.assignments.reserve(INITIAL_STATEMENT_CAPACITY);
        self.status_by_name.reserve(INITIAL_STATEMENT_CAPACITY);
        self.ready_indices.reserve(INITIAL_STATEMENT_CAPACITY);
        self.path_assignments.reserve(INITIAL_STATEMENT_CAPACITY);
    }

    /// Returns the latest assignment to the variable `name`.
    #[inline]
    pub fn get<'s>(&'s self, name: &'s str) -> Option<&'s Assignment<'a>> {
        match self.status_by_name.get(&ShortKey(name))? {
            NameStatus::Assigned(index) => Some(&self.assignments[*index]),
            NameStatus::Undefined(_) => None,
        }
    }

    /// Records an assignment to `variable`, and marks the components that it affects as ready.
    #[inline]
    pub fn add_assignment(&mut self, variable: Variable<'a>, statement_index: usize) {
        let Variable { name, component_id, .. } = variable;
        let index = self.assignments.len();
        self.has_root |= component_id == Some("root");
        let assignment =
            Assignment { statement_index, variable, is_blocked: false, reusable: None };
        self.assignments.push(assignment);
        if component_id.is_some() {
            self.ready_indices.push(index);
        }
        let previous_status =
            self.status_by_name.insert(ShortKey(name), NameStatus::Assigned(index));
        let last_dependent = match previous_status {
            Some(NameStatus::Undefined(last_dependent)) => last_dependent,
            Some(NameStatus::Assigned(_)) => {
                self.has_reassignment = true;
                None
            }
            None => None,
        };
        let is_id_name = component_id.is_some_and(|id| keys_equal(id, name));
        for dependent in std::iter::successors(last_dependent, |dependent| dependent.previous) {
            let has_correct_child_id = dependent.is_emitted && is_id_name;
            if !has_correct_child_id {
                self.assignments[dependent.assignment_index].reusable = None;
                self.is_recompiling = true;
                self.ready_indices.push(dependent.assignment_index);
            }
        }
    }

    /// Records that the component at `assignment_index` references the undefined variable `name`.
    /// It becomes ready when `name` is assigned, unless it was emitted with the correct child id.
    #[inline]
    pub fn add_dependency(&mut self, assignment_index: usize, name: &str) {
        let arena = self.assignments.bump();
        let is_emitted = !self.assignments[assignment_index].is_blocked;
        let entry = self.status_by_name.entry(ShortKey(arena.alloc_str(name)));
        if let NameStatus::Undefined(last) = entry.or_insert(NameStatus::Undefined(None)) {
            *last = Some(arena.alloc(Dependent { assignment_index, is_emitted, previous: *last }));
        }
    }
}
