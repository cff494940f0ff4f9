//! Compiles individual statements of an open surface, with the variables that they depend on.

use super::RULES;
use super::dependencies::{Assignment, DependencyIndex};
use super::parse::{Statement, parse_statement};
use super::scope::{SurfaceScope, compile_component_variable};
use super::statement_buffer::ParsedStatement;
use crate::format::compiler::context::CompileContext;
use crate::format::compiler::cursor::Cursor;
use crate::format::compiler::source_map::SourceMapMode;
use crate::format::compiler::variables::{UndefinedVariablePolicy, UnresolvedReference, Variable};
use crate::format::compiler::{Compiler, ExpansionSize};
use crate::json::{ArenaVec, pointer};

/// The number of bytes of statements for which a partial compilation has initial capacity.
const INITIAL_TEXT_LENGTH: usize = 256;

/// The statement that is truncated inside a string, with its quote and brackets closed.
#[derive(Clone, Copy)]
pub(crate) struct HealedStatement<'a> {
    pub text: &'a str,
    /// The keys whose string values may be emitted while they are incomplete.
    pub progressive_keys: &'a [String],
    /// Returns true for an incomplete string that must not be emitted under any key.
    pub is_excluded: fn(&str) -> bool,
}

pub(super) struct StatementOutcome<'a> {
    /// Whether the statement needs the value of an undefined variable, and so has no output.
    pub is_blocked: bool,
    pub unresolved: &'a [UnresolvedReference<'a>],
    /// If the output is one component that depends on no value of a variable: its index among the
    /// compiled components, and its size.
    pub reusable: Option<(usize, ExpansionSize)>,
}

pub(super) struct PartialCompilation<'s, 'a> {
    pub compiler: Compiler<'s, 'a>,
    pub scope: SurfaceScope<'a>,
    statements: &'s [ParsedStatement<'a>],
    /// Whether a variable that is not a component has been loaded.
    has_value_variables: bool,
    /// The total length in bytes of the statements that have been loaded.
    pub cost: usize,
}

impl<'s, 'a> PartialCompilation<'s, 'a> {
    #[inline(always)]
    pub fn new(context: CompileContext<'s, 'a>, statements: &'s [ParsedStatement<'a>]) -> Self {
        let scope = SurfaceScope::new(context.arena);
        let mut compiler = Compiler::new(context, RULES, INITIAL_TEXT_LENGTH, SourceMapMode::Omit);
        compiler.variables.undefined_policy = UndefinedVariablePolicy::Defer;
        PartialCompilation { compiler, scope, statements, has_value_variables: false, cost: 0 }
    }

    /// Returns the buffered statement at `index`, and accounts for its length.
    pub fn load_statement(&mut self, index: usize) -> &'s Statement<'a> {
        let parsed = &self.statements[index];
        self.account_for_text(parsed.range.len());
        &parsed.statement
    }

    /// Parses `text`, which is at `offset` in the response. Returns `None` unless it is exactly
    /// one statement.
    pub fn parse_healed(&mut self, text: &'a str, offset: usize) -> Option<Statement<'a>> {
        self.account_for_text(text.len());
        let mut cursor = Cursor::new(self.compiler.arena(), text, offset);
        let statement = parse_statement(&mut cursor).ok()??;
        cursor.is_at_end().then_some(statement)
    }

    fn account_for_text(&mut self, length: usize) {
        self.cost += length;
        self.compiler.extend_expansion_budget(length);
    }

    /// Adds the variables that `statement` references, transitively. Of a referenced component only
    /// the id is added.
    pub fn add_dependencies(&mut self, statement: &Statement<'a>, index: &DependencyIndex<'a>) {
        let mut pending = ArenaVec::new_in(self.compiler.arena());
        let mut next_statement = Some(statement);
        while let Some(statement) = next_statement {
            statement.for_each_name(&mut |name| {
                let Some(assignment) = index.get(name) else { return };
                let Variable { name_span, value, component_id, .. } = assignment.variable;
                if self.compiler.variables.is_defined(name) {
                    return;
                }
                self.compiler.variables.assign(Variable::new(name, name_span, value, component_id));
                match component_id {
                    Some(id) => self.cost += id.len(),
                    None => pending.push(self.load_statement(assignment.statement_index)),
                }
            });
            next_statement = pending.pop();
            self.has_value_variables |= next_statement.is_some();
        }
    }

    /// Compiles the component of `assignment`.
    #[inline]
    pub fn compile_assignment(
        &mut self,
        assignment: &Assignment<'a>,
        dependencies: &DependencyIndex<'a>,
    ) -> StatementOutcome<'a> {
        let statement = self.load_statement(assignment.statement_index);
        self.add_dependencies(statement, dependencies);
        let variable_index = self.compiler.variables.assign(assignment.variable);
        self.compile_added_statement(Some(variable_index))
    }

    /// Compiles a component or an assignment to a path.
    pub fn compile_statement(
        &mut self,
        statement: &Statement<'a>,
        dependencies: &DependencyIndex<'a>,
    ) -> StatementOutcome<'a> {
        self.add_dependencies(statement, dependencies);
        let variable_index = self.scope.add_statement(&mut self.compiler, statement);
        self.compile_added_statement(variable_index)
    }

    /// Compiles the variable at `variable_index`, or else the last assignment to a path. An
    /// undefined variable blocks the statement, unless it is a child of a component.
    #[inline(always)]
    fn compile_added_statement(&mut self, variable_index: Option<usize>) -> StatementOutcome<'a> {
        let compiler = &mut self.compiler;
        let component_count = compiler.components.len();
        let data_assignment_count = compiler.data_assignments.len();
        let size = compiler.measure_expansion(|compiler| {
            if let Some(index) = variable_index {
                compile_component_variable(compiler, index);
            } else if let Some((path, path_span, value)) = self.scope.path_assignments.pop() {
                compiler.add_data_assignment(path, path_span, Some(&value));
            }
        });
        let no_references = ArenaVec::new_in(compiler.arena());
        let unresolved =
            std::mem::replace(&mut compiler.variables.unresolved, no_references).into_bump_slice();
        let is_blocked =
            unresolved.iter().any(|reference| !reference.is_child || variable_index.is_none());
        if is_blocked {
            compiler.components.truncate(component_count);
            compiler.data_assignments.truncate(data_assignment_count);
        }
        // The id of an inline component is checked against all variables of the scope.
        let is_reusable = compiler.components.len() == component_count + 1
            && !self.has_value_variables
            && !compiler.context.has_warnings();
        let reusable = is_reusable.then_some((component_count, size));
        StatementOutcome { is_blocked, unresolved, reusable }
    }

    /// Compiles `statement`, the syntax tree of `healed`. Returns true if it may be emitted: it is
    /// not blocked, and its incomplete string is under a progressive key, which may be the last
    /// segment of the assigned path.
    pub fn compile_healed(
        &mut self,
        statement: &Statement<'a>,
        healed: &HealedStatement<'_>,
        dependencies: &DependencyIndex<'a>,
    ) -> bool {
        let (Statement::AssignVariable { value, .. } | Statement::AssignPath { value, .. }) =
            statement
        else {
            return false;
        };
        let leaf = value.find_last_leaf();
        self.compiler.builder.tracked_span = Some(leaf.span);
        let outcome = self.compile_statement(statement, dependencies);
        self.compiler.builder.tracked_span = None;
        if outcome.is_blocked || leaf.as_str().is_none_or(healed.is_excluded) {
            return false;
        }
        let is_progressive = |key: &str| healed.progressive_keys.iter().any(|other| other == key);
        if let Statement::AssignPath { path, .. } = statement
            && value.as_str().is_some()
        {
            return pointer::split_segments(path).last().is_some_and(|key| is_progressive(&key));
        }
        self.compiler.builder.tracked_keys.iter().any(|key| is_progressive(key))
    }
}
