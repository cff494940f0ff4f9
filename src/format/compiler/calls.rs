//! Lowers function calls, and checks to check rules.

use super::Compiler;
use super::ast::{Arg, Call, Expr, ExprKind, PropertyPath, ResolvedName};
use super::rules::DefaultCheckMessage;
use super::source_map::SpannedValue;
use crate::catalog::FunctionDefinition;
use crate::catalog::shape::Shape;
use crate::diagnostic::FormatDiagnostic;
use crate::json::{ArenaVec, TypeSet, Value};

type ResolvedFunction<'a> = ResolvedName<'a, FunctionDefinition>;

/// Returns the message for [`DefaultCheckMessage::FromFunctionName`].
pub(crate) fn format_default_check_message(function_name: &str) -> String {
    let mut letters = function_name.chars();
    let initial = letters.next().into_iter().flat_map(char::to_uppercase);
    initial.chain(letters.flat_map(char::to_lowercase)).chain(" check failed".chars()).collect()
}

fn declares_parameter(function: ResolvedFunction<'_>, name: &str) -> bool {
    function.definition.is_some_and(|definition| definition.has_parameter(name))
}

impl<'a> Compiler<'_, 'a> {
    pub(super) fn lower_call(&mut self, call: &Call<'a>, path: &PropertyPath<'_>) -> Value<'a> {
        let function = self.resolve_callee(call);
        self.build_call(call, function, None, path)
    }

    /// Lowers a call that belongs to no surface, and therefore always has a catalog id.
    pub(super) fn lower_standalone_call(&mut self, call: &Call<'a>) -> Value<'a> {
        let mut function = self.resolve_callee(call);
        function.explicit_catalog_id = function
            .explicit_catalog_id
            .or(self.lookup.default_catalog.map(|catalog| &*catalog.id));
        self.build_call(call, function, None, &PropertyPath::new("call"))
    }

    fn resolve_callee(&mut self, call: &Call<'a>) -> ResolvedFunction<'a> {
        let mut function = self.lookup.resolve_function(call.name, None);
        if let Some(catalog_id) = call.get("catalogId")
            && !declares_parameter(function, "catalogId")
        {
            let catalog_id = self.expect_string(catalog_id, "catalogId");
            function = self.lookup.resolve_function(call.name, catalog_id);
        }
        if call.name.starts_with('@') {
            if function.definition.is_none() {
                let error = FormatDiagnostic::UnknownSystemFunction { name: call.name };
                self.report_error(error, call.name_span);
            } else if function.explicit_catalog_id.is_some() {
                self.report_error(FormatDiagnostic::CatalogIdOnSystemFunction, call.name_span);
            }
        }
        function
    }

    /// Returns the call object, with every argument named. `implicit_value`, if any, is passed to
    /// the first parameter.
    fn build_call(
        &mut self,
        call: &Call<'a>,
        function: ResolvedFunction<'a>,
        implicit_value: Option<SpannedValue<'a>>,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let object = self.builder.start_container();
        let call_key = self.context.protocol.call_key();
        self.builder.add_member(call_key, Value::Str(call.name), call.name_span);
        if let Some(catalog_id) = function.explicit_catalog_id {
            let span = call.get("catalogId").map_or(call.name_span, |id| id.span);
            self.builder.add_member("catalogId", Value::Str(catalog_id), span);
        }
        let arguments = self.builder.start_container();
        let mut parameters =
            function.definition.into_iter().flat_map(FunctionDefinition::parameters);
        if let Some((value, span)) = implicit_value {
            parameters.next();
            self.builder.add_member("value", value, span);
        }
        for arg in call.args {
            let (key, shape) = match (arg.key, function.definition) {
                (Some("catalogId"), _) if !declares_parameter(function, "catalogId") => continue,
                (Some(key), Some(definition)) => (key, definition.arguments.member_shape(key)),
                (Some(key), None) => (key, &Shape::Any),
                (None, None) => continue,
                (None, Some(_)) => {
                    let Some(parameter) = parameters.next() else {
                        self.report_extra_argument(&arg.value);
                        continue;
                    };
                    parameter
                }
            };
            if !arg.value.is_absent() {
                let value = self.lower_value(&arg.value, shape, &path.join_key(key));
                self.builder.add_keyed(key, arg.key_span, value, arg.value.span);
            }
        }
        let arguments = self.finish_arguments(arguments, call);
        if !(call.name.starts_with('@') && arguments.members().is_empty()) {
            self.builder.add_member("args", arguments, call.name_span);
        }
        self.builder.finish_object(object)
    }

    /// Lowers a check to `{condition, message}`.
    pub(super) fn lower_check_rule(
        &mut self,
        check: &Call<'a>,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let rule = self.builder.start_container();
        let (condition, message) = self.lower_check_condition(check, path);
        self.builder.add_member("condition", condition, check.name_span);
        if let Some(message) = message.or_else(|| self.build_default_message(check)) {
            let text = self.lower_value(&message, &Shape::Any, path);
            self.builder.add_member("message", text, message.span);
        }
        self.builder.finish_object(rule)
    }

    fn build_default_message(&self, check: &Call<'a>) -> Option<Expr<'a>> {
        let text: &str = match self.rules.default_check_message {
            DefaultCheckMessage::FromFunctionName => {
                self.arena().alloc_str(&format_default_check_message(check.name))
            }
            DefaultCheckMessage::GenericBeforeV1 if self.context.protocol.is_v1() => return None,
            DefaultCheckMessage::Generic | DefaultCheckMessage::GenericBeforeV1 => "Invalid input",
        };
        Some(Expr::from_string(text, check.name_span))
    }

    /// Returns the call object of `check`, and the argument that is its message, if any.
    pub(super) fn lower_check_condition(
        &mut self,
        check: &Call<'a>,
        path: &PropertyPath<'_>,
    ) -> (Value<'a>, Option<Expr<'a>>) {
        if !self.charge_expansion(1 + check.args.len() + check.name.len() / 16, check.name_span) {
            return (Value::Null, None);
        }
        let args = self
            .arena()
            .alloc_slice_fill_iter(check.args.iter().map(|arg| self.unwrap_check_options(arg)));
        let call = Call { args, ..*check };
        let function = self.resolve_callee(&call);
        let mut parameters =
            function.definition.into_iter().flat_map(FunctionDefinition::parameters).peekable();
        let mut implicit_value = None;
        if self.check_subject.is_some()
            && !self.has_explicit_value(&call)
            && matches!(parameters.peek(), Some(("value", _)))
        {
            parameters.next();
            implicit_value = self.check_subject;
            if let Some((value, _)) = &implicit_value {
                self.charge_shared_value(value, check.name_span);
            }
        }
        let mut named_args = ArenaVec::with_capacity_in(call.args.len(), self.arena());
        let mut message = None;
        for arg in call.args {
            if let Some(key) = arg.key {
                if matches!(key, "message" | "errorMessage") && !declares_parameter(function, key) {
                    message = Some(arg.value);
                } else {
                    named_args.push(*arg);
                }
                continue;
            }
            let is_string = self.variables.resolve_aliases(arg.value).as_str().is_some();
            match parameters.find(|(name, _)| call.get(name).is_none()) {
                Some((name, shape)) if !is_string || shape.accepts_literal(TypeSet::STRING) => {
                    named_args.push(Arg::with_implicit_key(name, arg.value));
                }
                _ if is_string => message = Some(arg.value),
                _ => self.report_extra_argument(&arg.value),
            }
        }
        let call = Call { args: named_args.into_bump_slice(), ..call };
        (self.build_call(&call, function, implicit_value, path), message)
    }

    /// Returns true if `check` has an argument for the value to validate.
    fn has_explicit_value(&self, check: &Call<'a>) -> bool {
        let first = check.first_positional().map(|arg| self.variables.resolve_aliases(*arg).kind);
        check.get("value").is_some()
            || matches!(first, Some(ExprKind::Path(_) | ExprKind::Call(_) | ExprKind::Check(_)))
    }

    /// Converts the positional argument `{catalogId: ...}` of a check to a named argument. Returns
    /// any other `arg` unchanged.
    fn unwrap_check_options(&mut self, arg: &Arg<'a>) -> Arg<'a> {
        if let (None, ExprKind::Map(options)) = (arg.key, arg.value.kind)
            && let Some(catalog_id) = options.iter().find(|option| option.key == Some("catalogId"))
        {
            if options.len() > 1 {
                self.report_error(FormatDiagnostic::UnknownCheckOption, arg.value.span);
            }
            return *catalog_id;
        }
        *arg
    }
}
