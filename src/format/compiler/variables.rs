//! The variable table of one surface. In a format without variables it is empty, and every name
//! is the id of a child.

use super::ast::{Expr, ExprKind, Span};
use crate::json::{ArenaMap, ArenaVec, ShortKey, create_arena_map, keys_equal};
use bumpalo::Bump;

/// The maximum length of a chain of variables that [`Variables::resolve_aliases`] follows.
const MAX_ALIAS_DEPTH: usize = 8;

/// Up to this many variables, a table has no index. A stream builds such a table for each chunk.
const MAX_UNINDEXED_COUNT: usize = 6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable<'a> {
    pub name: &'a str,
    pub name_span: Span,
    pub value: Expr<'a>,
    /// `Some` if the value is a component.
    pub component_id: Option<&'a str>,
    pub is_used: bool,
    /// True while the value is being lowered, to detect cycles.
    pub(super) is_expanding: bool,
}

impl<'a> Variable<'a> {
    #[inline]
    pub fn new(
        name: &'a str,
        name_span: Span,
        value: Expr<'a>,
        component_id: Option<&'a str>,
    ) -> Self {
        Variable { name, name_span, value, component_id, is_used: false, is_expanding: false }
    }
}

/// How a reference to an undefined variable is handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UndefinedVariablePolicy {
    /// It is an error, unless it can be the id of a child.
    Report,
    /// It is added to [`Variables::unresolved`], because a later statement may define it.
    Defer,
    /// The enclosing value is not emitted, or already has an error.
    Ignore,
}

/// A reference to a variable that is not defined yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UnresolvedReference<'a> {
    /// `None` for a split name, which only the end of the block resolves.
    pub name: Option<&'a str>,
    /// Whether a child is expected, so that the name can be emitted as its id.
    pub is_child: bool,
}

pub(crate) struct Variables<'a> {
    /// In order of first assignment.
    pub entries: ArenaVec<'a, Variable<'a>>,
    index_by_name: Option<ArenaMap<'a, ShortKey<'a>, usize>>,
    pub undefined_policy: UndefinedVariablePolicy,
    pub unresolved: ArenaVec<'a, UnresolvedReference<'a>>,
}

impl<'a> Variables<'a> {
    #[inline]
    pub fn new(arena: &'a Bump) -> Self {
        Variables {
            entries: ArenaVec::new_in(arena),
            index_by_name: None,
            undefined_policy: UndefinedVariablePolicy::Report,
            unresolved: ArenaVec::new_in(arena),
        }
    }

    pub fn reserve(&mut self, additional: usize) {
        self.entries.reserve(additional);
        if self.index_by_name.is_none() && self.entries.len() + additional > MAX_UNINDEXED_COUNT {
            let mut index_by_name = create_arena_map(self.entries.bump());
            index_by_name.reserve(self.entries.len() + additional);
            index_by_name.extend(self.entries.iter().map(|entry| ShortKey(entry.name)).zip(0..));
            self.index_by_name = Some(index_by_name);
        }
    }

    #[inline]
    pub fn find_index(&self, name: &str) -> Option<usize> {
        match &self.index_by_name {
            Some(index_by_name) => index_by_name.get(&ShortKey(name)).copied(),
            None => self.entries.iter().position(|entry| keys_equal(entry.name, name)),
        }
    }

    #[inline]
    pub fn is_defined(&self, name: &str) -> bool {
        self.find_index(name).is_some()
    }

    /// Sets `variable` and returns its index. A reassigned variable keeps its index.
    #[inline]
    pub fn assign(&mut self, variable: Variable<'a>) -> usize {
        let new_index = self.entries.len();
        if new_index == MAX_UNINDEXED_COUNT {
            self.reserve(MAX_UNINDEXED_COUNT);
        }
        let index = match &mut self.index_by_name {
            Some(index_by_name) => {
                *index_by_name.entry(ShortKey(variable.name)).or_insert(new_index)
            }
            None => self.find_index(variable.name).unwrap_or(new_index),
        };
        match self.entries.get_mut(index) {
            Some(previous) => *previous = variable,
            None => self.entries.push(variable),
        }
        index
    }

    /// Returns the value of `expr` if it names a variable that is not a component, transitively.
    /// Longer chains and cycles are left to variable expansion.
    #[inline]
    pub fn resolve_aliases(&self, mut expr: Expr<'a>) -> Expr<'a> {
        for _ in 0..MAX_ALIAS_DEPTH {
            let ExprKind::Name(name) = expr.kind else { break };
            match self.find_index(name).map(|index| &self.entries[index]) {
                Some(Variable { value, component_id: None, .. }) => expr = *value,
                _ => break,
            }
        }
        expr
    }
}
