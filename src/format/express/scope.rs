//! The statements of one surface. A variable may be referenced before it is assigned, so
//! statements are collected in order and compiled when the scope closes.

use super::parse::Statement;
use crate::catalog::shape::Shape;
use crate::diagnostic::FormatDiagnostic;
use crate::format::compiler::Compiler;
use crate::format::compiler::ast::{Call, Expr, ExprKind, Span};
use crate::format::compiler::catalog_lookup::CatalogLookup;
use crate::format::compiler::variables::{Variable, Variables};
use crate::json::{ArenaVec, Value};
use bumpalo::Bump;

pub(super) struct SurfaceScope<'a> {
    pub is_open: bool,
    /// Whether `surface(...)` has the argument `update=true`.
    pub is_update: bool,
    /// The absolute path, its span and the value of each data assignment.
    pub path_assignments: ArenaVec<'a, (&'a str, Span, Expr<'a>)>,
    /// Deletions and renderer calls, which are emitted after the surface's own messages.
    deferred_calls: ArenaVec<'a, &'a Call<'a>>,
}

impl<'a> SurfaceScope<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        SurfaceScope {
            is_open: false,
            is_update: false,
            path_assignments: ArenaVec::new_in(arena),
            deferred_calls: ArenaVec::new_in(arena),
        }
    }

    /// Returns true if the scope must be closed before `statement` is added.
    pub fn ends_before(&self, statement: &Statement<'a>) -> bool {
        self.is_open && statement.is_surface_declaration()
    }

    /// Adds `statement`, and returns the index of the variable that it assigns, if any.
    pub fn add_statement(
        &mut self,
        compiler: &mut Compiler<'_, 'a>,
        statement: &Statement<'a>,
    ) -> Option<usize> {
        match *statement {
            Statement::Call(call) if statement.is_surface_declaration() => {
                self.open_declared_surface(compiler, call);
            }
            Statement::Call(call) if self.is_open => self.deferred_calls.push(call),
            Statement::Call(call) => {
                compiler.open_surface(compiler.declare_default_surface(call.name_span));
                compile_call_statement(compiler, call);
            }
            Statement::AssignPath { path, path_span, value } => {
                self.ensure_open(compiler, path_span);
                let path = to_absolute_path(compiler.arena(), path);
                self.path_assignments.push((path, path_span, value));
            }
            Statement::AssignVariable { name, name_span, value } => {
                self.ensure_open(compiler, name_span);
                let variable = resolve_variable(
                    compiler.arena(),
                    &mut compiler.lookup,
                    name,
                    name_span,
                    value,
                );
                return Some(compiler.variables.assign(variable));
            }
        }
        None
    }

    /// Opens the default surface, unless a surface is open.
    #[inline]
    pub fn ensure_open(&mut self, compiler: &mut Compiler<'_, 'a>, span: Span) {
        if !self.is_open {
            self.is_open = true;
            compiler.open_surface(compiler.declare_default_surface(span));
        }
    }

    fn open_declared_surface(&mut self, compiler: &mut Compiler<'_, 'a>, call: &'a Call<'a>) {
        let mut surface = compiler.declare_default_surface(call.name_span);
        let mut options = ArenaVec::new_in(compiler.arena());
        let mut positional_keys = ["surfaceId", "catalogId"].into_iter();
        self.is_open = true;
        self.is_update = false;
        for arg in call.args {
            let key = arg.key.or_else(|| positional_keys.next());
            let value = &arg.value;
            match (key, value.kind) {
                _ if value.is_absent() => {}
                (Some("surfaceId"), _) => {
                    surface.id = compiler.expect_surface_id(value).unwrap_or(surface.id);
                    surface.span = value.span;
                }
                (Some("catalogId"), _) => {
                    let id = compiler.expect_string(value, "catalogId");
                    surface.catalog_id = id.map(|id| (id, value.span));
                }
                (Some("update"), ExprKind::Literal(Value::Bool(flag))) => self.is_update = flag,
                (Some("update"), _) => {
                    compiler.report_error(FormatDiagnostic::UpdateFlagNotBoolean, value.span);
                }
                (Some(_), _) => options.push(*arg),
                (None, _) => compiler.report_extra_argument(value),
            }
        }
        surface.options = options.into_bump_slice();
        compiler.open_surface(surface);
    }

    /// Emits the messages of the scope. They create the surface if the scope has a root and is not
    /// declared as an update.
    pub fn close_scope(&mut self, compiler: &mut Compiler<'_, 'a>) {
        if !self.is_open {
            return;
        }
        self.is_open = false;
        let variable_count = compiler.variables.entries.len();
        let surface = compiler.surface;
        let errors_before = compiler.context.error_count();
        for (path, path_span, value) in &self.path_assignments {
            compiler.add_data_assignment(path, *path_span, Some(value));
        }
        for index in 0..variable_count {
            compile_component_variable(compiler, index);
        }
        let is_empty = compiler.components.is_empty()
            && self.path_assignments.is_empty()
            && self.deferred_calls.is_empty();
        let is_root = |variable: &Variable<'_>| variable.component_id == Some("root");
        if !self.is_update && compiler.variables.entries.iter().any(is_root) {
            compiler.emit_creation();
        } else {
            for option in surface.options {
                // Models often repeat `sendDataModel` in updates, and it does not affect rendering.
                let key = option.key.unwrap_or_default();
                if key != "sendDataModel" {
                    let error = FormatDiagnostic::CreateOptionOnUpdate { key };
                    compiler.report_error(error, option.key_span);
                }
            }
            compiler.emit_updates();
        }
        for call in self.deferred_calls.drain(..) {
            compile_call_statement(compiler, call);
        }
        for index in 0..variable_count {
            let variable = &compiler.variables.entries[index];
            if variable.component_id.is_none() && !variable.is_used {
                compiler.validate_unused_variable(index);
            }
        }
        if is_empty && compiler.context.error_count() == errors_before {
            let error = FormatDiagnostic::EmptyScope { surface_id: surface.id };
            compiler.report_error(error, surface.span);
        }
        self.path_assignments.clear();
        compiler.variables = Variables::new(compiler.arena());
    }
}

/// If the variable at `index` is a component, adds it and its inline descendants to `compiler`.
#[inline]
pub(super) fn compile_component_variable(compiler: &mut Compiler<'_, '_>, index: usize) {
    let Variable { value, component_id, name_span, .. } = compiler.variables.entries[index];
    match (value.kind, component_id) {
        (ExprKind::Component(element), Some(id)) => {
            compiler.add_component(element, id, value.span, name_span);
        }
        // A stream has compiled this component already.
        (ExprKind::Literal(component), Some(_)) => {
            compiler.components.push((component, value.span));
        }
        _ => {}
    }
}

fn compile_call_statement<'a>(compiler: &mut Compiler<'_, 'a>, call: &'a Call<'a>) {
    if call.name == "deleteSurface" {
        match call.get("surfaceId").or(call.first_positional()) {
            Some(id) => compiler.emit_deletion(id),
            None => compiler.report_error(FormatDiagnostic::DeleteSurfaceWithoutId, call.name_span),
        }
    } else if compiler.lookup.resolve_component_call(call, &Shape::Any).is_some() {
        let error = FormatDiagnostic::UnassignedComponent { name: call.name };
        compiler.report_error(error, call.name_span);
    } else {
        compiler.emit_renderer_call(call);
    }
}

/// Returns the variable `name` with `value`. A component's id is its `id` argument, or else `name`.
#[inline]
pub(super) fn resolve_variable<'a>(
    arena: &'a Bump,
    lookup: &mut CatalogLookup<'a>,
    name: &'a str,
    name_span: Span,
    mut value: Expr<'a>,
) -> Variable<'a> {
    let mut component_id = None;
    if let ExprKind::Call(call) = value.kind
        && let Some(element) = lookup
            .resolve_component_call(call, &Shape::Any)
            .or_else(|| lookup.resolve_misspelled_component_call(call))
    {
        component_id = Some(call.get("id").and_then(Expr::as_str).unwrap_or(name));
        value.kind = ExprKind::Component(arena.alloc(element));
    }
    Variable::new(name, name_span, value, component_id)
}

/// The target of an assignment is always relative to the root of the data model.
fn to_absolute_path<'a>(arena: &'a Bump, path: &'a str) -> &'a str {
    if path.starts_with('/') { path } else { arena.alloc_str(&["/", path].concat()) }
}
