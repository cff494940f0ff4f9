//! Resolves the behaviour of a component: its check rules, and the function call of its action.

use super::coerce::is_passing_result;
use super::expected_type::ExpectedType;
use super::functions::VALIDITY_FUNCTION;
use super::lints::ScopedPath;
use super::tree::{FailedCheck, TreeBuilder};
use crate::json::{Member, Value};

impl<'a: 's, 's> TreeBuilder<'_, 'a, 's> {
    /// Resolves only the arguments of `call`, since an action runs when the user triggers it.
    pub(super) fn resolve_action_call(&mut self, call: &'a Value<'a>) -> Value<'s> {
        let evaluator = &mut self.evaluator;
        let arena = evaluator.arena;
        let members = call.members().iter().map(|&Member { key, value }| {
            let Value::Object(arguments) = value else { return Member { key, value } };
            let arguments = arguments.iter().map(|argument| Member {
                key: argument.key,
                value: evaluator.eval_value(&argument.value).unwrap_or_default(),
            });
            Member { key, value: Value::Object(arena.alloc_slice_fill_iter(arguments)) }
        });
        let resolved = Value::Object(arena.alloc_slice_fill_iter(members));
        // The built-in `openUrl` has no side effect, and reports a URL that renderers reject.
        if call.str_at(evaluator.protocol.call_key()) == Some("openUrl")
            && !evaluator.environment.custom_functions.contains_key("openUrl")
        {
            evaluator.eval_value(call);
        }
        self.collect_lints(call);
        self.register_action_paths(call);
        self.lint_nested_literals("", call);
        resolved
    }

    /// Gives the evaluator the check rules of every component, if a catalog can ask for them.
    pub(super) fn index_check_rules(&mut self) {
        let mut catalogs = self.catalogs.iter_compiled(self.evaluator.protocol);
        if catalogs.all(|catalog| catalog.functions.get(VALIDITY_FUNCTION).is_none()) {
            return;
        }
        for component in self.surface.components() {
            let rules = component.get("@checks").or(component.get("checks"));
            if let Some((id, rules)) = component.str_at("id").zip(rules) {
                self.evaluator.check_rules.insert(id, rules.items());
            }
        }
    }

    /// Returns the result of `rule`: `valid`, and for a failure also `message`, `severity` and
    /// the `code`, if there is one.
    pub(super) fn eval_check_rule(&mut self, rule: &'a Value<'a>) -> Value<'s> {
        let condition = rule.get("condition").unwrap_or(rule);
        self.evaluator.first_read_path = None;
        let result = self.resolve_dynamic(condition, ExpectedType::ANY);
        if is_passing_result(&result) {
            return Value::Object(&[Member { key: "valid", value: Value::Bool(true) }]);
        }
        // A result that the agent stored in the data model is more specific than the rule.
        let message = if condition.get(self.evaluator.protocol.path_key()).is_some() {
            result.str_at("message").or(rule.str_at("message"))
        } else {
            rule.str_at("message").or(result.str_at("message"))
        };
        let message = Value::Str(message.unwrap_or("Validation failed"));
        let severity = match result.str_at("severity") {
            Some(severity @ ("warning" | "info")) => severity,
            _ => {
                self.record_failed_check(message);
                "error"
            }
        };
        let valid = ("valid", Value::Bool(false));
        let message = ("message", message);
        let severity = ("severity", Value::Str(severity));
        let arena = self.evaluator.arena;
        match result.str_at("code") {
            Some(code) => {
                Value::from_pairs(arena, [valid, message, severity, ("code", Value::Str(code))])
            }
            None => Value::from_pairs(arena, [valid, message, severity]),
        }
    }

    fn record_failed_check(&mut self, message: Value<'s>) {
        let base_path = self.evaluator.scope.base_path;
        if self.evaluator.budget.try_spend(base_path.len()) {
            let path = self.evaluator.first_read_path.unwrap_or("");
            self.failed_checks.push(FailedCheck { path: ScopedPath { base_path, path }, message });
        }
    }
}
