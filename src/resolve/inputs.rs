//! Infers where a surface writes data at run time, and what its date inputs accept.
//!
//! Catalogs declare neither, so both follow from the names of components, properties and functions.

use super::coerce;
use super::functions::is_iso_date_or_time;
use super::lints::{PropertyLocation, ScopedPath};
use super::tree::TreeBuilder;
use crate::catalog::shape::PropertyTable;
use crate::diagnostic::lint_diagnostic::{LintDiagnostic, ValueSummary};
use crate::json::Value;

/// Parts of the type names of input components, in lowercase.
const INPUT_TYPE_WORDS: [&str; 20] = [
    "field", "input", "picker", "select", "choice", "slider", "check", "switch", "toggle", "radio",
    "chips", "area", "search", "rating", "editor", "stepper", "dropdown", "combo", "tabs", "form",
];

/// Properties that only an interactive component has.
const INTERACTIVE_PROPERTIES: [&str; 8] =
    ["checks", "@checks", "placeholder", "disabled", "readOnly", "options", "onChange", "action"];

impl<'a: 's, 's> TreeBuilder<'_, 'a, 's> {
    /// Records that `path` gets a value at run time, so that reading it is not a lint.
    pub(super) fn register_input_path(&mut self, path: &'s str) {
        let base_path = self.evaluator.scope.base_path;
        if !self.evaluator.budget.try_spend(base_path.len() + path.len()) {
            return;
        }
        self.lints.input_paths.push(ScopedPath { base_path, path });
        if self.evaluator.is_in_v0_8_template() {
            let path = path.trim_start_matches('/');
            self.lints.input_paths.push(ScopedPath { base_path, path });
        }
    }

    /// Records the paths that `value`, the value of an input, reads directly or as arguments of a
    /// call. An input starts blank if they have no data.
    pub(super) fn register_input_value(&mut self, value: &'a Value<'a>) {
        if let Some(path) = value.str_at(self.evaluator.protocol.path_key()) {
            self.register_input_path(path);
        } else if let Some(arguments) = value.get("args")
            && self.evaluator.budget.try_spend(arguments.members().len())
        {
            for argument in arguments.children() {
                self.register_input_value(argument);
            }
        }
    }

    /// Records the paths that the action `call` writes to, if it is one of the official functions
    /// that change the data model.
    pub(super) fn register_action_paths(&mut self, call: &'a Value<'a>) {
        let Some(arguments) = call.get("args") else { return };
        let path = match call.str_at(self.evaluator.protocol.call_key()) {
            Some("setValue" | "toggleValue" | "adjustValue") => arguments.str_at("path"),
            Some("callMcpTool") => arguments.str_at("targetDataPath"),
            Some("updateDataModel") => {
                for update in arguments.get("updates").map_or(&[][..], Value::members) {
                    self.register_input_path(update.key);
                }
                None
            }
            _ => None,
        };
        if let Some(path) = path {
            self.register_input_path(path);
        }
    }

    /// Reports `value`, the current property, if that is a date or a time and `resolved` is not.
    pub(super) fn validate_date_input(&mut self, value: &'a Value<'a>, resolved: Value<'s>) {
        let is_date_property = matches!(
            (self.location.component_type, self.location.property),
            ("DateTimeInput", "value" | "min" | "max")
                | ("Datepicker", "value" | "endDate" | "minDate" | "maxDate")
                | ("Timepicker", "value")
        );
        // A container is reported as not being text.
        if !is_date_property
            || coerce::is_blank(&resolved)
            || matches!(resolved, Value::List(_) | Value::Object(_))
            || resolved.as_str().is_some_and(is_iso_date_or_time)
        {
            return;
        }
        let lint = LintDiagnostic::InvalidDateInput {
            path: value.str_at(self.evaluator.protocol.path_key()),
            found: ValueSummary::new(resolved),
        };
        self.lints.add_lint(PropertyLocation { value, ..self.location }, lint);
    }
}

/// Returns whether user input is written to `property` of a component whose properties are `table`.
pub(super) fn is_input_property(
    component_type: &str,
    property: &str,
    table: Option<&PropertyTable>,
) -> bool {
    match property {
        "selections" | "selected" | "selectedValues" | "checked" | "inputText" | "open" => true,
        "text" => component_type == "TextField",
        // A metric or a progress bar has a `value` too, and only displays it.
        "value" | "endValue" | "endDate" => {
            let has_property = |name| table.is_none_or(|table| table.get(name).is_some());
            INTERACTIVE_PROPERTIES.into_iter().any(has_property)
                || INPUT_TYPE_WORDS.iter().any(|word| contains_word(component_type, word))
        }
        _ => false,
    }
}

fn contains_word(name: &str, word: &str) -> bool {
    name.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}
