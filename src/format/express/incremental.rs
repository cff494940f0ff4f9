//! Compiles Express statements, from a whole block or as a stream completes them.
//!
//! The meaning of a surface is always what [`compile_statements`] produces from all of its
//! statements. For a stream, [`IncrementalCompiler`] keeps each parsed statement, emits provisional
//! messages for those that are ready, and passes them all to [`compile_statements`] when the
//! surface's scope ends. Anything ambiguous is deferred until then. That compilation reuses each
//! emitted component that no later statement can have changed.

pub(crate) use super::partial::HealedStatement;
pub(crate) use super::scope_progress::EmissionKind;

use super::RULES;
use super::parse::{Statement, parse_statement};
use super::scope::SurfaceScope;
use super::scope_progress::{ScopeProgress, charge_work};
use super::statement_buffer::StatementBuffer;
use crate::diagnostic::{DiagnosticList, ParseErrorKind};
use crate::format::compiler::context::CompileContext;
use crate::format::compiler::cursor::{Cursor, ParseResult};
use crate::format::compiler::source_map::SourceMapMode;
use crate::format::compiler::variables::Variable;
use crate::format::compiler::{Compiler, ExpansionSize};
use crate::json::memory_limit::with_scratch_arena;
use crate::json::{ArenaVec, Value};
use crate::state::SurfaceStore;
use bumpalo::Bump;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TextEnd {
    Complete,
    /// An incomplete last statement is ignored.
    Truncated,
}

/// Parses and compiles all the text of `cursor`.
pub(in crate::format) fn compile_block<'a>(
    cursor: &mut Cursor<'a>,
    compiler: &mut Compiler<'_, 'a>,
    text_end: TextEnd,
) -> ParseResult<()> {
    let mut statements = ArenaVec::with_capacity_in(cursor.text.len() / 32, cursor.arena);
    parse_statements(cursor, &mut statements, text_end)?;
    if statements.is_empty() {
        return Err(cursor.error_at(0, ParseErrorKind::NoStatement));
    }
    compiler.variables.reserve(statements.len());
    compile_statements(compiler, statements.iter(), |_| None);
    Ok(())
}

/// Appends the remaining statements of `cursor` to `statements`.
fn parse_statements<'a>(
    cursor: &mut Cursor<'a>,
    statements: &mut ArenaVec<'a, Statement<'a>>,
    text_end: TextEnd,
) -> ParseResult<()> {
    loop {
        match parse_statement(cursor) {
            Ok(Some(statement)) => statements.push(statement),
            Ok(None) => return Ok(()),
            Err(_) if text_end == TextEnd::Truncated && cursor.is_at_end() => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}

/// Compiles `statements`. `find_reusable` returns the variable that the statement at an index
/// assigns, if its value is a component that has been compiled already.
#[inline]
fn compile_statements<'s, 'a: 's>(
    compiler: &mut Compiler<'_, 'a>,
    statements: impl Iterator<Item = &'s Statement<'a>>,
    mut find_reusable: impl FnMut(usize) -> Option<(Variable<'a>, ExpansionSize)>,
) {
    let mut scope = SurfaceScope::new(compiler.arena());
    for (index, statement) in statements.enumerate() {
        if scope.ends_before(statement) {
            scope.close_scope(compiler);
        }
        if let Some((variable, size)) = find_reusable(index) {
            scope.ensure_open(compiler, variable.name_span);
            compiler.charge_reused_value(size, variable.name_span);
            compiler.variables.assign(variable);
        } else {
            scope.add_statement(compiler, statement);
        }
    }
    scope.close_scope(compiler);
}

/// A summary of the provisional messages of the current scope.
pub(crate) struct EmittedSurface<'c> {
    pub id: &'c str,
    pub kind: EmissionKind,
    /// The number of assignments to data paths that have been emitted.
    pub path_assignment_count: usize,
    /// Whether a variable has been assigned twice, so that the messages may be stale.
    pub has_reassignment: bool,
}

/// The final messages of a scope.
pub(crate) struct CompiledScope<'a> {
    /// `None` if the scope has an error.
    pub messages: Option<&'a [Value<'a>]>,
    pub is_repaired: bool,
}

/// The compiler for one streamed block. Offsets are byte offsets in the response.
///
/// Methods with a `work_budget` parameter subtract their cost from it, in bytes. They allocate
/// in the arena of `store`, except for work that can repeat, and add no diagnostics to `store`.
pub(crate) struct IncrementalCompiler<'a> {
    arena: &'a Bump,
    buffer: StatementBuffer<'a>,
    scope: ScopeProgress<'a>,
    /// The number of renderer calls in earlier scopes.
    renderer_call_count: usize,
}

impl<'a> IncrementalCompiler<'a> {
    /// Creates a compiler for the block whose content starts at the offset `start`.
    pub fn new(arena: &'a Bump, start: usize) -> Self {
        let scope = ScopeProgress::new(arena, start, 0);
        IncrementalCompiler {
            arena,
            buffer: StatementBuffer::new(arena, start),
            scope,
            renderer_call_count: 0,
        }
    }

    pub fn has_statements(&self) -> bool {
        !self.buffer.as_slice().is_empty()
    }

    /// Returns the end offset of the last statement that has been added to a scope.
    pub fn consumed_end(&self) -> usize {
        self.scope.range.end
    }

    /// Returns the end of the parsed text, if the statement after the consumed ones has a syntax
    /// error that no further text can remove.
    pub fn find_syntax_error_end(&self) -> Option<usize> {
        self.buffer.syntax_error_end().filter(|_| self.consumed_end() == self.buffer.parsed_end())
    }

    /// Returns `None` if no provisional message of the current scope has been emitted.
    pub fn emitted_surface(&self) -> Option<EmittedSurface<'_>> {
        Some(EmittedSurface {
            kind: self.scope.emission_kind?,
            id: self.scope.surface_id,
            path_assignment_count: self.scope.emitted_path_count,
            has_reassignment: self.scope.dependencies.has_reassignment,
        })
    }

    /// Returns the ranges of the statements that are blocked by an undefined variable.
    pub fn blocked_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let statements = self.buffer.as_slice();
        let dependencies = &self.scope.dependencies;
        let variables = dependencies.assignments.iter().filter(|assignment| assignment.is_blocked);
        let paths = dependencies.path_assignments[self.scope.blocked_path_indices.clone()].iter();
        let indices = variables.map(|assignment| assignment.statement_index).chain(paths.copied());
        indices.map(|index| statements[index].range.clone())
    }

    /// Adds the new complete statements of `text`, a prefix of the response, to the current scope.
    /// Returns the end offset of the scope if it ends in `text`.
    #[inline]
    pub fn consume_statements(
        &mut self,
        store: &mut SurfaceStore<'a>,
        text: &str,
        work_budget: &mut isize,
    ) -> Option<usize> {
        if text.len() <= self.scope.scanned_end
            || !CompileContext::new(store).supports_compact_formats()
        {
            return None;
        }
        self.buffer.parse_new_statements(text);
        self.scope.scanned_end = text.len();
        let start = self.consumed_end();
        let terminator = self.scope.add_statements(store, self.buffer.as_slice());
        let stop_offset = terminator.map_or(self.buffer.stop_offset(), |last| last.range.end);
        charge_work(work_budget, stop_offset - start + self.scope.surface_id.len());
        terminator.map(|_| self.scope.range.end)
    }

    /// Compiles the statements that are ready, and `healed` if it is `Some`, and passes the
    /// provisional messages to `emit`. If `healed` cannot be emitted, nothing is.
    ///
    /// # Errors
    ///
    /// Returns the error of `emit`. The statements then remain ready.
    #[inline]
    pub fn emit_ready<E>(
        &mut self,
        store: &mut SurfaceStore<'a>,
        healed: Option<HealedStatement<'_>>,
        work_budget: &mut isize,
        emit: impl FnOnce(&mut SurfaceStore<'a>, &'a [Value<'a>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let scope = &mut self.scope;
        let has_ready_statements = scope.has_new_ready_statements();
        // If a healed statement cannot be emitted, the ready ones are offered again without it.
        if healed.is_none() {
            scope.offered_end = scope.range.end;
        }
        if scope.has_compile_error
            || scope.dependencies.has_reassignment
            || !(has_ready_statements || healed.is_some())
        {
            return Ok(());
        }
        let arena = self.arena;
        let statements = self.buffer.as_slice();
        if healed.is_none() && !scope.dependencies.is_recompiling {
            let update = scope.compile_update(store, arena, statements, None, work_budget);
            let Some(update) = update else { return Ok(()) };
            emit(store, update.messages)?;
            scope.commit_update(&update, update.messages);
            return Ok(());
        }
        // A statement can be healed or compiled again for many chunks, and `arena` frees nothing.
        with_scratch_arena(arena, |scratch| {
            let update = scope.compile_update(store, scratch, statements, healed, work_budget);
            let Some(update) = update else { return Ok(()) };
            let messages = Value::List(update.messages).copy_to(arena).items();
            emit(store, messages)?;
            scope.commit_update(&update, messages);
            Ok(())
        })
    }

    /// Compiles the statements from the start of the current scope to the end of `text`, a prefix
    /// of the response.
    pub fn compile_scope(&mut self, store: &mut SurfaceStore<'a>, text: &str) -> CompiledScope<'a> {
        // No later statement can define a variable, so a blocked statement now has an error.
        for assignment in &mut self.scope.dependencies.assignments {
            assignment.is_blocked = false;
        }
        self.scope.blocked_path_indices = 0..0;
        let buffered = &self.buffer.as_slice()[self.scope.statement_indices.start..];
        let buffered =
            &buffered[..buffered.partition_point(|parsed| parsed.range.end <= text.len())];
        let arena = self.arena;
        let unparsed_start = self.buffer.parsed_end().min(text.len());
        let mut cursor =
            Cursor::new(arena, arena.alloc_str(&text[unparsed_start..]), unparsed_start);
        let mut unbuffered = ArenaVec::new_in(arena);
        let parsed = parse_statements(&mut cursor, &mut unbuffered, TextEnd::Complete);
        if parsed.is_err() {
            return CompiledScope { messages: None, is_repaired: false };
        }
        let statement_count = buffered.len() + unbuffered.len();
        if statement_count == 0 {
            return CompiledScope { messages: Some(&[]), is_repaired: false };
        }
        let text_length = text.len() - self.scope.range.start;
        crate::work_counter::add_work(text_length);
        let mut diagnostics = DiagnosticList::new(arena);
        let context = CompileContext::new(store).with_scratch(arena, &mut diagnostics);
        let mut compiler = Compiler::new(context, RULES, text_length, SourceMapMode::Omit);
        compiler.renderer_call_count = self.renderer_call_count;
        compiler.variables.reserve(statement_count);
        let statements = buffered.iter().map(|parsed| &parsed.statement).chain(&unbuffered);
        let find_reusable = self.scope.create_reusable_finder(statement_count);
        compile_statements(&mut compiler, statements, find_reusable);
        self.renderer_call_count = compiler.renderer_call_count;
        let messages = compiler.take_messages();
        let is_repaired = !diagnostics.warnings.is_empty()
            || !cursor.repairs.is_empty()
            || buffered.iter().any(|parsed| parsed.is_repaired);
        if diagnostics.error_count() > 0 {
            return CompiledScope { messages: None, is_repaired };
        }
        CompiledScope { messages: Some(messages), is_repaired }
    }

    /// Starts a new scope after the statements that have been consumed.
    pub fn start_next_scope(&mut self) {
        self.scope =
            ScopeProgress::new(self.arena, self.scope.range.end, self.scope.statement_indices.end);
    }
}
