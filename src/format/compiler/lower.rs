//! Lowers an expression to a value of an expected shape, and expands variables.
//!
//! Variables can make the output exponentially larger than the text, so every value is charged to
//! the expansion budget.

use super::ast::{Arg, Call, Expr, ExprKind, PropertyPath, Span};
use super::source_map::ContainerStart;
use super::variables::{UndefinedVariablePolicy, UnresolvedReference, Variable};
use super::{Compiler, STRING_BYTES_PER_VALUE};
use crate::catalog::shape::Shape;
use crate::diagnostic::{FormatDiagnostic, RepairKind, find_nearest_name};
use crate::json::{ArenaVec, TypeSet, Value};

/// The maximum nesting depth of a value after variable expansion.
const MAX_EXPANSION_DEPTH: u32 = 256;

/// The maximum number of variables that are compared with an undefined name, for a suggestion.
const MAX_CANDIDATE_COUNT: usize = 200;

impl<'a> Compiler<'_, 'a> {
    #[inline(always)]
    pub fn lower_value(
        &mut self,
        expr: &Expr<'a>,
        shape: &'a Shape,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let size = match expr.kind {
            ExprKind::Literal(Value::Str(text)) | ExprKind::Path(text) | ExprKind::Name(text) => {
                text.len() / 16
            }
            ExprKind::SplitName([.., joined]) => joined.len() / 16,
            ExprKind::Call(call) | ExprKind::Event(call) => call.args.len() + call.name.len() / 16,
            _ => 0,
        };
        if !self.charge_expansion(1 + size, expr.span) {
            return Value::Null;
        }
        if let ExprKind::Literal(value) = expr.kind {
            return value;
        }
        crate::work_counter::add_work(1);
        self.expansion_depth += 1;
        let value = self.lower_by_kind(expr, shape, path);
        self.expansion_depth -= 1;
        value
    }

    /// Subtracts `cost` from the expansion budget. Returns false if the budget or the depth limit
    /// is exceeded, and reports that at `span` the first time.
    #[inline(always)]
    pub(super) fn charge_expansion(&mut self, cost: usize, span: Span) -> bool {
        if self.expansion_budget > cost && self.expansion_depth < MAX_EXPANSION_DEPTH {
            self.expansion_budget -= cost;
            return true;
        }
        if self.expansion_budget > 0 {
            self.expansion_budget = 0;
            self.report_error(FormatDiagnostic::ExpansionLimit, span);
        }
        false
    }

    /// Subtracts the cost of another reference to `value`, which has been lowered already.
    pub(super) fn charge_shared_value(&mut self, value: &Value<'_>, span: Span) {
        let key_bytes: usize = value.members().iter().map(|member| member.key.len()).sum();
        let byte_count = key_bytes + value.as_str().map_or(0, str::len);
        if !self.charge_expansion(1 + byte_count / STRING_BYTES_PER_VALUE, span) {
            return;
        }
        for child in value.items().iter().chain(value.members().iter().map(|it| &it.value)) {
            self.charge_shared_value(child, span);
        }
    }

    fn lower_by_kind(
        &mut self,
        expr: &Expr<'a>,
        shape: &'a Shape,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let span = expr.span;
        match expr.kind {
            ExprKind::Literal(value) => value,
            ExprKind::Name(name) => self.lower_variable(name, span, shape, path),
            ExprKind::SplitName(words) => self.lower_split_name(words, span, shape, path),
            ExprKind::List(items) => self.lower_list(items, shape, path),
            ExprKind::Map(members) => self.lower_map(members, shape, path),
            ExprKind::Invalid => {
                self.invalid_expression_count += 1;
                Value::Null
            }
            ExprKind::Skip => self.reject_value(FormatDiagnostic::SkipOutsideArguments, span),
            _ if matches!(shape, Shape::Data) => {
                self.reject_value(FormatDiagnostic::DynamicValueInExtensions, span)
            }
            ExprKind::Path(data_path) => {
                let path_key = self.context.protocol.path_key();
                Value::from_pairs(self.arena(), [(path_key, Value::Str(data_path))])
            }
            ExprKind::Component(element) => self.lower_inline_component(element, span, path),
            ExprKind::Call(call) => {
                if self.rules.has_component_calls
                    && let Some(element) = self.lookup.resolve_component_call(call, shape)
                {
                    return self.lower_inline_component(&element, span, path);
                }
                let value = self.lower_call(call, path);
                if shape.accepts_action() {
                    self.builder.wrap_in_object("functionCall", value, span)
                } else {
                    value
                }
            }
            ExprKind::Check(call) => self.lower_check_condition(call, path).0,
            ExprKind::Event(call) => self.lower_event(call, span, path),
            ExprKind::Template(call) => self.lower_template(call, path),
        }
    }

    /// Reports `error`, and returns `null` as a placeholder.
    #[cold]
    fn reject_value(&mut self, error: FormatDiagnostic<'a>, span: Span) -> Value<'a> {
        self.report_error(error, span);
        Value::Null
    }

    fn lower_list(
        &mut self,
        items: &[Arg<'a>],
        shape: &'a Shape,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let item_shape = if matches!(shape, Shape::Data) { shape } else { shape.item_shape() };
        let expands_options = is_option_shape(item_shape);
        let list = self.builder.start_container();
        for (index, item) in items.iter().enumerate() {
            let mut value = self.lower_value(&item.value, item_shape, &path.join_index(index));
            if expands_options && matches!(value, Value::Str(_)) {
                value = self.builder.build_option(value, item.value.span);
            }
            self.builder.add_item(value, item.value.span);
        }
        self.builder.finish_list(list)
    }

    fn lower_map(
        &mut self,
        members: &[Arg<'a>],
        shape: &'a Shape,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let object = self.builder.start_container();
        for member in members {
            let key = member.key.unwrap_or_default();
            let member_shape = if matches!(shape, Shape::Data | Shape::Any) {
                shape
            } else {
                shape.member_shape(key)
            };
            self.charge_expansion(key.len() / 16, member.key_span);
            let value = self.lower_value(&member.value, member_shape, &path.join_key(key));
            self.builder.add_keyed(key, member.key_span, value, member.value.span);
        }
        self.builder.finish_object(object)
    }

    /// Returns `{"extensions": expr}`. `expr` must be literal data, which a renderer never
    /// evaluates.
    pub(super) fn lower_extensions(&mut self, expr: &Expr<'a>) -> Value<'a> {
        let value = self.lower_value(expr, &Shape::Data, &PropertyPath::new("extensions"));
        self.builder.wrap_in_object("extensions", value, expr.span)
    }

    fn lower_event(&mut self, call: &Call<'a>, span: Span, path: &PropertyPath<'_>) -> Value<'a> {
        let event = self.builder.start_container();
        let mut positional_keys = ["name", "context"].into_iter();
        for arg in call.args {
            let Some(key) = arg.key.or_else(|| positional_keys.next()) else {
                self.report_extra_argument(&arg.value);
                continue;
            };
            if arg.value.is_absent() {
                continue;
            }
            // Validation would not see an event in a variable that is never used.
            if key == "catalogId" {
                self.report_error(FormatDiagnostic::CatalogIdOnEvent, arg.key_span);
                continue;
            }
            let mut value = self.lower_value(&arg.value, &Shape::Any, &path.join_key(key));
            // A context that is a list of maps is merged into one map.
            if let Value::List(maps) = value
                && key == "context"
                && maps.iter().all(Value::is_object)
            {
                let members = maps.iter().flat_map(Value::members).copied();
                let members = ArenaVec::from_iter_in(members, self.arena());
                value = Value::from_members(self.arena(), members.into_bump_slice_mut());
            }
            self.builder.add_keyed(key, arg.key_span, value, arg.value.span);
        }
        if self.rules.emits_empty_event_context
            && self.builder.find_member(event, "context").is_none()
        {
            self.builder.add_member("context", Value::Object(&[]), span);
        }
        let event = self.finish_arguments(event, call);
        self.builder.wrap_in_object("event", event, span)
    }

    fn lower_template(&mut self, call: &Call<'a>, path: &PropertyPath<'_>) -> Value<'a> {
        let [source, child] = call.args else {
            return self.reject_value(FormatDiagnostic::TemplateArgumentCount, call.name_span);
        };
        let template = self.builder.start_container();
        let failures_before = self.failure_count();
        let unresolved_before = self.variables.unresolved.len();
        let binding = self.lower_value(&source.value, &Shape::Any, path);
        let data_path = binding.get(self.context.protocol.path_key()).copied();
        if data_path.is_none()
            && self.failure_count() == failures_before
            && self.variables.unresolved.len() == unresolved_before
        {
            self.report_error(FormatDiagnostic::TemplateSourceNotPath, source.value.span);
        }
        let id = self.lower_value(&child.value, &Shape::Child, path);
        self.builder.add_member("componentId", id, child.value.span);
        self.builder.add_member("path", data_path.unwrap_or_default(), source.value.span);
        self.builder.finish_object(template)
    }

    /// Finishes the open object that contains the arguments of `call`.
    #[inline]
    pub(super) fn finish_arguments(&mut self, start: ContainerStart, call: &Call<'a>) -> Value<'a> {
        if self.rules.rejects_duplicate_arguments
            && call.args.iter().any(|arg| arg.key.is_some())
            && let Some((key, span)) = self.builder.find_duplicate_key(start)
        {
            self.report_error(FormatDiagnostic::DuplicateArgument { callee: call.name, key }, span);
        }
        self.builder.finish_object(start)
    }

    /// Returns the component id if the variable `name` is a component, and otherwise its value.
    #[inline]
    fn lower_variable(
        &mut self,
        name: &'a str,
        span: Span,
        shape: &'a Shape,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let Some(index) = self.variables.find_index(name) else {
            self.handle_undefined_variable(name, span, shape);
            return Value::Str(name);
        };
        match self.variables.entries[index].component_id {
            Some(_) if matches!(shape, Shape::Data) => {
                self.reject_value(FormatDiagnostic::DynamicValueInExtensions, span)
            }
            Some(id) => Value::Str(id),
            None => self.expand_variable(index, span, shape, path),
        }
    }

    fn expand_variable(
        &mut self,
        index: usize,
        span: Span,
        shape: &'a Shape,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let variable = &mut self.variables.entries[index];
        let Variable { name, value, is_expanding, .. } = *variable;
        variable.is_used = true;
        variable.is_expanding = true;
        if is_expanding {
            self.expansion_budget = 0;
            return self.reject_value(FormatDiagnostic::CyclicVariable { name }, span);
        }
        let value = self.lower_value(&value, shape, path);
        self.variables.entries[index].is_expanding = false;
        value
    }

    /// Reports cycles and unknown functions in the unreferenced variable at `index`.
    pub fn validate_unused_variable(&mut self, index: usize) {
        let Variable { name, name_span, value, .. } = self.variables.entries[index];
        if let ExprKind::Call(call) = value.kind
            && !call.name.starts_with('@')
            && let catalog_id = call.get("catalogId").and_then(Expr::as_str)
            && self.lookup.resolve_function(call.name, catalog_id).definition.is_none()
        {
            self.report_error(
                FormatDiagnostic::UnknownFunction { name: call.name },
                call.name_span,
            );
            return;
        }
        let component_count = self.components.len();
        let outer_policy = self.variables.undefined_policy;
        self.variables.undefined_policy = UndefinedVariablePolicy::Ignore;
        self.expand_variable(index, name_span, &Shape::Any, &PropertyPath::new(name));
        self.variables.undefined_policy = outer_policy;
        self.components.truncate(component_count);
    }

    fn handle_undefined_variable(&mut self, name: &'a str, span: Span, shape: &Shape) {
        let is_child = shape.accepts_child();
        match self.variables.undefined_policy {
            UndefinedVariablePolicy::Defer => {
                self.variables.unresolved.push(UnresolvedReference { name: Some(name), is_child });
            }
            UndefinedVariablePolicy::Report if !is_child => {
                let mut nearest = None;
                if !self.context.is_error_limit_reached() {
                    let candidates = self.variables.entries.iter().take(MAX_CANDIDATE_COUNT);
                    nearest = find_nearest_name(name, candidates.map(|variable| variable.name));
                }
                self.report_error(FormatDiagnostic::UndefinedVariable { name, nearest }, span);
            }
            UndefinedVariablePolicy::Report | UndefinedVariablePolicy::Ignore => {}
        }
    }

    /// Two identifiers are one name only if their concatenation is a variable and neither is.
    fn lower_split_name(
        &mut self,
        &[before, after, joined]: &[&'a str; 3],
        span: Span,
        shape: &'a Shape,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let variables = &mut self.variables;
        if variables.undefined_policy == UndefinedVariablePolicy::Defer {
            variables.unresolved.push(UnresolvedReference { name: None, is_child: false });
            return Value::Null;
        }
        if variables.is_defined(before)
            || variables.is_defined(after)
            || !variables.is_defined(joined)
        {
            return self.reject_value(FormatDiagnostic::MissingComma { before, after }, span);
        }
        self.report_repair(RepairKind::SplitName, span);
        self.lower_variable(joined, span, shape, path)
    }
}

/// Returns true if `shape` is an object with `label` and `value`, which a string abbreviates.
#[inline]
fn is_option_shape(shape: &Shape) -> bool {
    shape.property_table().is_some_and(|table| {
        !shape.accepts_literal(TypeSet::STRING)
            && table.find_index("label").is_some()
            && table.find_index("value").is_some()
    })
}
