//! Dispatches a call to the user's function of that name, or else to a built-in one.

mod date;
mod format;
mod foundation;
mod logic;

pub(super) use date::is_iso_date_or_time;
pub(super) use foundation::VALIDITY_FUNCTION;

use super::budget::OutputBudget;
use super::eval::{Call, CallResult, Environment, Evaluator};
use crate::catalog::Caller;
use crate::catalog::shape::Shape;
use crate::catalog::validate::DefaultCatalog;
use crate::diagnostic::lint_diagnostic::{CallError, LintDiagnostic};
use crate::json::Value;
use crate::protocol::Protocol;

type BuiltinFunction = for<'s> fn(&mut Call<'_, 's>) -> CallResult<'s>;

/// The name, required arguments and implementation of each built-in function.
const BUILTIN_FUNCTIONS: [(&str, &[&str], BuiltinFunction); 15] = [
    ("formatString", &["value"], format::eval_format_string),
    ("formatNumber", &["value"], format::eval_format_number),
    ("formatCurrency", &["value", "currency"], format::eval_format_currency),
    ("formatDate", &["value"], date::eval_format_date),
    ("pluralize", &["value", "other"], format::eval_pluralize),
    ("and", &["values"], logic::eval_and),
    ("or", &["values"], logic::eval_or),
    ("not", &["value"], logic::eval_not),
    ("required", &["value"], logic::eval_required),
    ("regex", &["value", "pattern"], logic::eval_regex),
    ("length", &["value"], logic::eval_length),
    ("numeric", &["value"], logic::eval_numeric),
    ("email", &["value"], logic::eval_email),
    ("openUrl", &["url"], logic::eval_open_url),
    ("@index", &[], format::eval_index),
];

/// Returns the names of the built-in functions, then those of the other custom functions.
pub(super) fn list_function_names(environment: &Environment) -> impl Iterator<Item = &str> + Clone {
    let builtin_names = BUILTIN_FUNCTIONS.iter().map(|(name, ..)| *name);
    let custom_names = environment.custom_functions.keys().map(String::as_str);
    let is_new = |custom: &&str| BUILTIN_FUNCTIONS.iter().all(|(name, ..)| name != custom);
    builtin_names.chain(custom_names.filter(is_new))
}

impl<'s> Evaluator<'s> {
    /// Evaluates `call`, a call of the function `name`. Reports a lint if it fails.
    pub(super) fn eval_call(&mut self, name: &'s str, call: &Value<'s>) -> Option<Value<'s>> {
        if !self.budget.try_spend(OutputBudget::STEP_COST + name.len()) {
            return None;
        }
        let arguments = call.get("args").copied().unwrap_or(Value::Object(&[]));
        let catalog = self.find_call_catalog(name, call)?;
        let result = if let Some(function) = self.environment.custom_functions.get(name) {
            match function(&arguments, &mut Call { evaluator: self, name, arguments, catalog }) {
                Ok(document) => {
                    let document = document?;
                    if !self.budget.try_spend_on_value(document.value()) {
                        return None;
                    }
                    Ok(document.value().copy_to(self.arena))
                }
                Err(reason) => Err(CallError::Custom { reason: self.arena.alloc_str(&reason) }),
            }
        } else {
            let function = self.find_builtin_function(name, &arguments, catalog)?;
            function(&mut Call { evaluator: self, name, arguments, catalog })
        };
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.report_lint(LintDiagnostic::CallFailed { function: name, error });
                None
            }
        }
    }

    /// Returns the catalog that `call` names, or else the default. Reports a lint if there is none.
    fn find_call_catalog(
        &mut self,
        function: &'s str,
        call: &Value<'s>,
    ) -> Option<DefaultCatalog<'s>> {
        if function == "@index" {
            return Some(DefaultCatalog::Unknown);
        }
        let protocol = self.protocol;
        if protocol.is_v1()
            && let Some(catalogs) = self.catalogs
            && let Some(catalog_id) = call.str_at("catalogId")
        {
            let catalog = catalogs.find_catalog(protocol, catalog_id);
            if catalog.is_none() {
                self.report_lint(LintDiagnostic::UnknownCatalog { function, catalog_id, protocol });
            }
            return catalog.map(DefaultCatalog::Known);
        }
        if matches!(self.default_catalog, DefaultCatalog::Unset) {
            self.report_lint(LintDiagnostic::MissingCatalog { function });
            return None;
        }
        Some(self.default_catalog)
    }

    /// Returns the built-in function `name` if `catalog` allows it and `arguments` fit it, and
    /// otherwise reports a lint.
    fn find_builtin_function(
        &mut self,
        name: &'s str,
        arguments: &Value<'s>,
        catalog: DefaultCatalog<'s>,
    ) -> Option<BuiltinFunction> {
        let definition = match catalog {
            DefaultCatalog::Known(catalog) => catalog.functions.get(name),
            _ => None,
        };
        if definition.is_some_and(|definition| definition.allowed_caller == Some(Caller::Agent)) {
            self.report_lint(LintDiagnostic::AgentOnlyFunction { function: name });
            return None;
        }
        let is_undeclared = matches!(catalog, DefaultCatalog::Known(_)) && definition.is_none();
        let needs_newer_protocol =
            name == "@index" && self.catalogs.is_some() && self.protocol < Protocol::V1_0Candidate;
        let builtin = if is_undeclared || needs_newer_protocol {
            None
        } else {
            match BUILTIN_FUNCTIONS.iter().find(|(builtin_name, ..)| *builtin_name == name) {
                Some(&(_, required_arguments, function)) => Some((required_arguments, function)),
                None => definition.and_then(|it| foundation::find_function(name, it)),
            }
        };
        let Some((required_arguments, function)) = builtin else {
            self.report_unknown_function(name, catalog);
            return None;
        };
        if self.is_unvalidated
            && let Some(Shape::Object(table)) = definition.map(|definition| &*definition.arguments)
            && table.additional_properties.is_none()
            && let Some(unknown) =
                arguments.members().iter().find(|member| table.get(member.key).is_none())
        {
            self.report_lint(LintDiagnostic::UnknownArgument {
                function: name,
                argument: unknown.key,
                suggestion: self.build_suggestion(unknown.key, table.iter().map(|(key, _)| key)),
            });
            return None;
        }
        if let Some(argument) = required_arguments.iter().find(|key| arguments.get(key).is_none()) {
            self.report_lint(LintDiagnostic::MissingArgument {
                function: name,
                argument,
                is_valid_in_catalog: definition.is_some() && !self.is_unvalidated,
            });
            return None;
        }
        Some(function)
    }

    /// Reports a function that cannot be called, once for each name.
    fn report_unknown_function(&mut self, function: &'s str, catalog: DefaultCatalog<'s>) {
        let was_reported = self.unknown_functions.insert(function, ()).is_some();
        if was_reported {
            return;
        }
        let suggestion = match catalog {
            DefaultCatalog::Known(catalog) if catalog.functions.get(function).is_some() => {
                self.report_lint(LintDiagnostic::UnimplementedFunction { function });
                return;
            }
            DefaultCatalog::Known(catalog) => {
                self.build_suggestion(function, catalog.functions.names.iter().map(|name| &**name))
            }
            _ => {
                let names = list_function_names(self.environment);
                self.build_suggestion(function, names.filter(|name| *name != function))
            }
        };
        self.report_lint(LintDiagnostic::UnknownFunction { function, suggestion });
    }
}
