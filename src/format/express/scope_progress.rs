//! The progress of a stream through the statements of one surface: which have been consumed, and
//! which have been emitted as provisional messages.

use super::RULES;
use super::dependencies::DependencyIndex;
use super::parse::Statement;
use super::partial::{HealedStatement, PartialCompilation, StatementOutcome};
use super::scope::{SurfaceScope, resolve_variable};
use super::statement_buffer::ParsedStatement;
use crate::diagnostic::DiagnosticList;
use crate::format::compiler::ast::{Expr, ExprKind, Span};
use crate::format::compiler::catalog_lookup::CatalogLookup;
use crate::format::compiler::context::CompileContext;
use crate::format::compiler::messages::SurfaceDeclaration;
use crate::format::compiler::source_map::SourceMapMode;
use crate::format::compiler::variables::Variable;
use crate::format::compiler::{Compiler, ExpansionSize};
use crate::json::{ArenaVec, Value};
use crate::protocol::Protocol;
use crate::protocol::message::Message;
use crate::state::{Budget, SurfaceStore};
use bumpalo::Bump;
use std::ops::Range;

/// How many bytes of compiled strings count as one unit of work.
const OUTPUT_BYTES_PER_WORK: usize = 4;

/// The effect of the provisional messages of a surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EmissionKind {
    /// They created the surface, and may have updated it afterwards.
    Creation,
    /// They updated an existing surface.
    Updates,
}

pub(super) fn charge_work(work_budget: &mut isize, cost: usize) {
    crate::work_counter::add_work(cost);
    *work_budget -= cost as isize;
}

/// The state of the current scope that persists between chunks.
pub(super) struct ScopeProgress<'a> {
    /// The text of the consumed statements, and their indices in the buffer.
    pub range: Range<usize>,
    pub statement_indices: Range<usize>,
    /// The length of the text when statements were last consumed.
    pub scanned_end: usize,
    /// The value of `range.end` when emission was last attempted.
    pub offered_end: usize,
    /// `None` until a statement has opened the surface.
    surface: Option<OpenSurface<'a>>,
    pub surface_id: &'a str,
    pub dependencies: DependencyIndex<'a>,
    pub emission_kind: Option<EmissionKind>,
    pub emitted_path_count: usize,
    /// The first blocked assignment to a path, and those after it, which must keep their order.
    pub blocked_path_indices: Range<usize>,
    /// A compile error stops emission. Only the final compilation shows whether it persists.
    pub has_compile_error: bool,
}

/// What the first statement of a scope has determined.
struct OpenSurface<'a> {
    /// The buffer index of the statement, if it is `surface(...)`.
    declaration_index: Option<usize>,
    /// Whether the declaration has the argument `update=true`.
    is_update: bool,
    /// The protocol version, which the catalog of the declaration may have selected.
    protocol: Protocol,
    /// Has the catalog that the declaration names, or that a v0.9 surface has selected.
    lookup: CatalogLookup<'a>,
    /// Whether the first component selects the default catalog.
    infers_catalog: bool,
}

/// Provisional messages, and the progress to record if they are accepted.
pub(super) struct PendingUpdate<'a> {
    pub messages: &'a [Value<'a>],
    kind: EmissionKind,
    surface_id: &'a str,
    /// The assignment index and the outcome of each component that was ready.
    outcomes: &'a [(usize, StatementOutcome<'a>)],
    path_count: usize,
}

impl<'a> ScopeProgress<'a> {
    pub fn new(arena: &'a Bump, start: usize, statement_index: usize) -> Self {
        ScopeProgress {
            range: start..start,
            statement_indices: statement_index..statement_index,
            scanned_end: start,
            offered_end: start,
            surface: None,
            surface_id: "",
            dependencies: DependencyIndex::new(arena),
            emission_kind: None,
            emitted_path_count: 0,
            blocked_path_indices: 0..0,
            has_compile_error: false,
        }
    }

    pub fn has_new_ready_statements(&self) -> bool {
        self.offered_end < self.range.end
            && (!self.dependencies.ready_indices.is_empty()
                || self.emitted_path_count < self.dependencies.path_assignments.len())
    }

    /// Opens the surface in `compilation`. Before the first emission this compiles the declaration,
    /// because the first message needs its options and must not be emitted if it has an error.
    #[inline(always)]
    fn reopen_surface<'t>(&self, compilation: &mut PartialCompilation<'_, 't>)
    where
        'a: 't,
    {
        let Some(surface) = &self.surface else { return };
        if let (Some(index), None) = (surface.declaration_index, self.emission_kind) {
            let declaration = compilation.load_statement(index);
            compilation.add_dependencies(declaration, &self.dependencies);
            compilation.scope.add_statement(&mut compilation.compiler, declaration);
        } else {
            compilation.compiler.surface =
                SurfaceDeclaration::new(self.surface_id, Span::default());
            compilation.scope.is_open = true;
            compilation.scope.is_update = surface.is_update;
        }
        compilation.compiler.context.protocol = surface.protocol;
        compilation.compiler.lookup = surface.lookup;
    }

    /// Opens the surface with `statement`, the first of the scope, unless it is a call that belongs
    /// to no surface.
    #[inline(never)]
    fn open_surface(&mut self, store: &mut SurfaceStore<'a>, statement: &Statement<'a>) {
        let arena = store.arena();
        let mut diagnostics = DiagnosticList::new(arena);
        let context = CompileContext::new(store).with_scratch(arena, &mut diagnostics);
        let mut compiler = Compiler::new(context, RULES, 0, SourceMapMode::Omit);
        let mut scope = SurfaceScope::new(arena);
        let is_declaration = statement.is_surface_declaration();
        match statement {
            Statement::Call(_) if !is_declaration => return,
            Statement::Call(_) => _ = scope.add_statement(&mut compiler, statement),
            _ => scope.ensure_open(&mut compiler, Span::default()),
        }
        let protocol = compiler.context.protocol;
        self.surface_id = compiler.surface.id;
        self.surface = Some(OpenSurface {
            declaration_index: is_declaration.then_some(self.statement_indices.start),
            is_update: scope.is_update,
            protocol,
            lookup: compiler.lookup,
            infers_catalog: !protocol.is_v1() && compiler.lookup.default_catalog.is_none(),
        });
        // A block can have any number of small scopes, and the arena frees nothing.
        if self.statement_indices.start == 0 {
            self.dependencies.reserve_capacity();
        }
    }

    /// Consumes `statements` up to the end of the scope. Returns the statement that ends it, if
    /// any: the next declaration, which is not consumed, or a call outside any surface, which is.
    #[inline]
    pub fn add_statements<'s>(
        &mut self,
        store: &mut SurfaceStore<'a>,
        statements: &'s [ParsedStatement<'a>],
    ) -> Option<&'s ParsedStatement<'a>> {
        while let Some(parsed) = statements.get(self.statement_indices.end) {
            if self.surface.is_none() {
                self.open_surface(store, &parsed.statement);
            } else if parsed.statement.is_surface_declaration() {
                return Some(parsed);
            }
            let statement_index = self.statement_indices.end;
            self.statement_indices.end += 1;
            self.range.end = parsed.range.end;
            let Some(OpenSurface { lookup, .. }) = &mut self.surface else { return Some(parsed) };
            match parsed.statement {
                Statement::AssignVariable { name, name_span, value } => {
                    let variable = resolve_variable(store.arena(), lookup, name, name_span, value);
                    self.dependencies.add_assignment(variable, statement_index);
                }
                Statement::AssignPath { .. } => {
                    self.dependencies.path_assignments.push(statement_index);
                }
                Statement::Call(_) => {}
            }
        }
        None
    }

    /// Returns the `find_reusable` of `compile_statements` for all `statement_count` statements of
    /// the scope. It finds nothing if one of them may change the meaning of an emitted component.
    pub fn create_reusable_finder(
        &self,
        statement_count: usize,
    ) -> impl FnMut(usize) -> Option<(Variable<'a>, ExpansionSize)> {
        let can_reuse = statement_count == self.statement_indices.len()
            && !self.dependencies.has_reassignment
            && self.surface.as_ref().is_some_and(|surface| !surface.infers_catalog);
        let assignments = if can_reuse { &self.dependencies.assignments[..] } else { &[] };
        let mut assignments = assignments.iter().peekable();
        let first_index = self.statement_indices.start;
        move |index| {
            let assignment = assignments.next_if(|it| it.statement_index == first_index + index)?;
            let (component, size) = assignment.reusable?;
            let Variable { name, name_span, value, component_id, .. } = assignment.variable;
            let value = Expr::new(ExprKind::Literal(*component), value.span);
            Some((Variable::new(name, name_span, value, component_id), size))
        }
    }

    /// Returns the kind of messages that can be emitted now, if any. `must_update` is true if the
    /// surface exists and may not be created again.
    fn select_emission_kind(&self, has_root: bool, must_update: bool) -> Option<EmissionKind> {
        match self.emission_kind {
            _ if self.surface.as_ref().is_some_and(|surface| surface.is_update) => {
                Some(EmissionKind::Updates)
            }
            Some(EmissionKind::Creation) => Some(EmissionKind::Creation),
            None if has_root => Some(EmissionKind::Creation),
            None | Some(EmissionKind::Updates) => {
                (must_update && !has_root).then_some(EmissionKind::Updates)
            }
        }
    }

    /// Compiles the ready statements and `healed` in `arena`, and subtracts the cost from
    /// `work_budget`. Returns `None` if nothing can be emitted yet.
    #[inline(never)]
    pub fn compile_update<'t>(
        &mut self,
        store: &mut SurfaceStore<'a>,
        arena: &'t Bump,
        statements: &[ParsedStatement<'a>],
        healed: Option<HealedStatement<'t>>,
        work_budget: &mut isize,
    ) -> Option<PendingUpdate<'t>>
    where
        'a: 't,
    {
        // After a creation, the kind of the messages no longer depends on the store.
        let must_update = self.emission_kind != Some(EmissionKind::Creation)
            && !store.allows_recreating()
            && store.find_surface(self.surface_id).is_some();
        let mut diagnostics = DiagnosticList::new(arena);
        // The final compilation of the scope charges the store's budget for the same data.
        let mut data_budget = Budget::INITIAL;
        let mut context = CompileContext::new(store).with_scratch(arena, &mut diagnostics);
        context.data_budget = &mut data_budget;
        let mut compilation = PartialCompilation::new(context, statements);
        self.reopen_surface(&mut compilation);
        let update = self.compile_ready(&mut compilation, healed, must_update);
        let builder = &compilation.compiler.builder;
        let output_cost = builder.container_count + builder.string_bytes / OUTPUT_BYTES_PER_WORK;
        charge_work(work_budget, compilation.cost + output_cost + self.surface_id.len());
        update
    }

    #[inline(always)]
    fn compile_ready<'t>(
        &mut self,
        compilation: &mut PartialCompilation<'_, 't>,
        healed: Option<HealedStatement<'t>>,
        must_update: bool,
    ) -> Option<PendingUpdate<'t>>
    where
        'a: 't,
    {
        let mut has_root = self.dependencies.has_root;
        let mut healed_statement = None;
        if let Some(healed) = healed {
            let statement = compilation.parse_healed(healed.text, self.range.end)?;
            match statement {
                Statement::AssignVariable { name, .. } if self.dependencies.get(name).is_none() => {
                    has_root |= name == "root";
                }
                Statement::AssignPath { .. } => {}
                Statement::AssignVariable { .. } | Statement::Call(_) => return None,
            }
            healed_statement = Some((statement, healed));
        }
        let kind = self.select_emission_kind(has_root, must_update)?;
        self.dependencies.is_recompiling |= healed.is_none();
        let outcomes = self.compile_ready_components(compilation);
        let path_count = self.compile_ready_paths(compilation);
        if let Some((statement, healed)) = &healed_statement {
            let is_safe = match statement {
                // Assignments to paths must be emitted in order.
                Statement::AssignPath { .. } => {
                    self.emitted_path_count + path_count == self.dependencies.path_assignments.len()
                }
                // A later `id=` can rename the component, and an update cannot remove one.
                _ => kind == EmissionKind::Creation,
            };
            if !is_safe {
                return None;
            }
            let is_progressive = compilation.compile_healed(statement, healed, &self.dependencies);
            if !is_progressive {
                return None;
            }
        }
        let compiler = &mut compilation.compiler;
        if kind == EmissionKind::Creation && self.emission_kind.is_none() {
            if compiler.components.iter().all(|(value, _)| value.str_at("id") != Some("root")) {
                return None;
            }
            compiler.emit_creation();
        } else {
            compiler.emit_updates();
        }
        if compiler.context.error_count() > 0 {
            // A healed statement may only lack arguments that have not arrived yet.
            self.has_compile_error |= healed.is_none();
            return None;
        }
        if !compiler.variables.unresolved.is_empty() {
            return None;
        }
        for (index, outcome) in outcomes {
            self.dependencies.assignments[*index].is_blocked = outcome.is_blocked;
        }
        self.blocked_path_indices =
            self.emitted_path_count + path_count..self.dependencies.path_assignments.len();
        let messages = compiler.take_messages();
        Some(PendingUpdate {
            messages,
            kind,
            surface_id: compiler.surface.id,
            outcomes,
            path_count,
        })
    }

    fn compile_ready_components<'t>(
        &mut self,
        compilation: &mut PartialCompilation<'_, 't>,
    ) -> &'t [(usize, StatementOutcome<'t>)]
    where
        'a: 't,
    {
        let dependencies = &mut self.dependencies;
        dependencies.ready_indices.sort_unstable();
        dependencies.ready_indices.dedup();
        let arena = compilation.compiler.arena();
        let mut outcomes = ArenaVec::with_capacity_in(dependencies.ready_indices.len(), arena);
        for &index in &dependencies.ready_indices {
            let assignment = &dependencies.assignments[index];
            outcomes.push((index, compilation.compile_assignment(assignment, dependencies)));
        }
        outcomes.into_bump_slice()
    }

    /// Compiles the pending assignments to paths up to the first that is blocked, and returns
    /// their number.
    fn compile_ready_paths<'t>(&self, compilation: &mut PartialCompilation<'_, 't>) -> usize
    where
        'a: 't,
    {
        let pending = &self.dependencies.path_assignments[self.emitted_path_count..];
        for (compiled_count, &statement_index) in pending.iter().enumerate() {
            let statement = compilation.load_statement(statement_index);
            let outcome = compilation.compile_statement(statement, &self.dependencies);
            if outcome.is_blocked {
                return compiled_count;
            }
        }
        pending.len()
    }

    /// Records that `update` has been emitted. `messages` are its messages in the store's arena.
    pub fn commit_update(&mut self, update: &PendingUpdate<'_>, messages: &'a [Value<'a>]) {
        if !messages.is_empty() {
            self.emission_kind = Some(update.kind);
        }
        if self.surface.is_none() {
            self.surface_id = self.dependencies.assignments.bump().alloc_str(update.surface_id);
        }
        self.emitted_path_count += update.path_count;
        self.dependencies.ready_indices.clear();
        self.dependencies.is_recompiling = !self.blocked_path_indices.is_empty();
        if update.outcomes.is_empty() {
            return;
        }
        let mut component_lists =
            messages.iter().filter_map(Message::from_value).map(|it| it.components());
        let components = component_lists.find(|list| !list.is_empty()).unwrap_or_default();
        for (index, outcome) in update.outcomes {
            self.dependencies.assignments[*index].reusable = outcome
                .reusable
                .and_then(|(component_index, size)| Some((components.get(component_index)?, size)));
            for name in outcome.unresolved.iter().filter_map(|reference| reference.name) {
                self.dependencies.add_dependency(*index, name);
            }
        }
    }
}
