//! Compiles the syntax tree of a compact format to messages. Names no concrete format: the
//! differences between formats are in [`FormatRules`].
//!
//! A format opens a surface, adds its components and data assignments, and finishes it as a
//! creation or as an update. Errors that message validation detects are left to it, so that every
//! format reports them identically. The compiler reports only errors specific to the syntax.

pub(crate) mod ast;
pub(crate) mod byte_set;
pub(crate) mod calls;
pub(crate) mod catalog_lookup;
mod component;
pub(crate) mod context;
pub(crate) mod cursor;
pub(crate) mod lower;
pub(crate) mod messages;
pub(crate) mod rules;
pub(crate) mod source_map;
pub(crate) mod variables;

use crate::diagnostic::{FormatDiagnostic, RepairKind};
use crate::json::{ArenaMap, ArenaVec};
use ast::{Expr, Span};
use bumpalo::Bump;
use catalog_lookup::CatalogLookup;
use context::CompileContext;
use messages::{DataAssignment, SurfaceDeclaration};
use rules::FormatRules;
use source_map::{SourceMapMode, SpannedValue, ValueBuilder};
use variables::Variables;

/// The number of values that a block may expand to is `BASE_EXPANSION_BUDGET`, plus
/// `EXPANSION_BUDGET_PER_BYTE` for each byte of its text.
const BASE_EXPANSION_BUDGET: usize = 4096;
const EXPANSION_BUDGET_PER_BYTE: usize = 8;

/// The keys and strings of a block may have this many bytes for each value of its budget.
const STRING_BYTES_PER_VALUE: usize = 16;

/// What a value counts against the limits on expansion.
#[derive(Clone, Copy)]
pub(crate) struct ExpansionSize {
    cost: usize,
    string_bytes: usize,
}

/// The state of the compilation of one block.
pub(crate) struct Compiler<'s, 'a> {
    pub context: CompileContext<'s, 'a>,
    rules: FormatRules,
    pub builder: ValueBuilder<'a>,
    messages: ArenaVec<'a, SpannedValue<'a>>,
    /// The open surface. The next four fields belong to it.
    pub surface: SurfaceDeclaration<'a>,
    pub lookup: CatalogLookup<'a>,
    pub variables: Variables<'a>,
    /// A component with a compile error is `null`, so that validation does not report it again.
    pub components: ArenaVec<'a, SpannedValue<'a>>,
    pub data_assignments: ArenaVec<'a, DataAssignment<'a>>,
    /// Explicit ids that a generated id could collide with.
    reserved_ids: Option<ArenaMap<'a, &'a str, ()>>,
    next_id_number: usize,
    /// The number of renderer calls so far. The next default `functionCallId` follows from it.
    pub renderer_call_count: usize,
    /// The implicit first argument of the checks of the current component.
    check_subject: Option<SpannedValue<'a>>,
    /// The number of [`ast::ExprKind::Invalid`] expressions that have been lowered.
    invalid_expression_count: usize,
    expansion_budget: usize,
    /// The limit on `builder.string_bytes`.
    max_string_bytes: usize,
    expansion_depth: u32,
}

impl<'s, 'a> Compiler<'s, 'a> {
    /// Creates a compiler with the capacity and the expansion budget for `text_length` bytes.
    #[inline(always)]
    pub fn new(
        context: CompileContext<'s, 'a>,
        rules: FormatRules,
        text_length: usize,
        source_map_mode: SourceMapMode,
    ) -> Self {
        let arena = context.arena;
        let expansion_budget = BASE_EXPANSION_BUDGET + text_length * EXPANSION_BUDGET_PER_BYTE;
        Compiler {
            rules,
            builder: ValueBuilder::new(arena, text_length, source_map_mode),
            messages: ArenaVec::new_in(arena),
            surface: SurfaceDeclaration::new("", Span::default()),
            lookup: CatalogLookup::new(context.catalogs, context.protocol),
            variables: Variables::new(arena),
            components: ArenaVec::with_capacity_in(text_length / 40, arena),
            data_assignments: ArenaVec::new_in(arena),
            reserved_ids: None,
            next_id_number: 0,
            renderer_call_count: 0,
            check_subject: None,
            invalid_expression_count: 0,
            expansion_budget,
            max_string_bytes: expansion_budget * STRING_BYTES_PER_VALUE,
            expansion_depth: 0,
            context,
        }
    }

    #[inline(always)]
    pub fn arena(&self) -> &'a Bump {
        self.context.arena
    }

    /// Increases the expansion budget for `text_length` more bytes of text.
    pub fn extend_expansion_budget(&mut self, text_length: usize) {
        self.expansion_budget += text_length * EXPANSION_BUDGET_PER_BYTE;
        self.max_string_bytes += text_length * EXPANSION_BUDGET_PER_BYTE * STRING_BYTES_PER_VALUE;
    }

    /// Runs `lower`, and returns the size of the values that it builds.
    #[inline(always)]
    pub fn measure_expansion(&mut self, lower: impl FnOnce(&mut Self)) -> ExpansionSize {
        let initial_budget = self.expansion_budget;
        let initial_string_bytes = self.builder.string_bytes;
        lower(self);
        ExpansionSize {
            cost: initial_budget - self.expansion_budget,
            string_bytes: self.builder.string_bytes - initial_string_bytes,
        }
    }

    /// Charges the limits for a value of `size` that another compiler has built.
    pub fn charge_reused_value(&mut self, size: ExpansionSize, span: Span) {
        self.builder.string_bytes += size.string_bytes;
        self.charge_expansion(size.cost, span);
    }

    pub fn report_error(&mut self, error: FormatDiagnostic<'a>, span: Span) {
        self.context.add_diagnostic(error, span.start as usize);
    }

    pub fn report_repair(&mut self, kind: RepairKind, span: Span) {
        self.context.add_diagnostic(FormatDiagnostic::Repair(kind), span.start as usize);
    }

    /// Reports that `argument`, which matches no parameter, is dropped.
    pub fn report_extra_argument(&mut self, argument: &Expr<'a>) {
        if !argument.is_absent() {
            self.report_repair(RepairKind::ExtraArgument, argument.span);
        }
    }

    /// Returns a count that increases with each error and each use of an invalid expression.
    /// Callers compare it before and after lowering a value, to omit a value that has an error.
    #[inline]
    fn failure_count(&self) -> usize {
        self.context.error_count() + self.invalid_expression_count
    }

    /// Returns the string literal `expr`, or reports that the argument `name` is not a string.
    pub fn expect_string(&mut self, expr: &Expr<'a>, name: &'static str) -> Option<&'a str> {
        let text = expr.as_str();
        if text.is_none() {
            self.report_error(FormatDiagnostic::ExpectedString { name }, expr.span);
        }
        text
    }

    /// Returns the string literal `expr`, or reports that the surface id is not a string.
    pub fn expect_surface_id(&mut self, expr: &Expr<'a>) -> Option<&'a str> {
        let id = expr.as_str();
        if id.is_none() {
            self.report_error(FormatDiagnostic::SurfaceIdNotString, expr.span);
        }
        id
    }
}
