//! Finds paths and `${…}` expressions that are written where they stay literal text.
//!
//! Text may resemble a path by chance, as `/month` does. So a path is reported only if it names
//! data of the surface, or is the path of an input component.

use super::budget::OutputBudget;
use super::expression::parse_template_in;
use super::lints::{LiteralPath, PropertyLocation, ScopedPath};
use super::pointer_access::join_path;
use super::tree::TreeBuilder;
use crate::catalog::shape::Shape;
use crate::catalog::validate::DefaultCatalog;
use crate::diagnostic::lint_diagnostic::{LintDiagnostic, LiteralForm};
use crate::json::{ByteClass, Value};
use crate::protocol::Protocol;

/// Longer text is not taken for a path.
const MAX_PATH_BYTES: usize = 256;

/// Endings of the keys whose text is a location in an application, which may share a name with data.
const LINK_KEY_SUFFIXES: [&str; 6] = ["url", "href", "link", "route", "path", "endpoint"];

/// Returns whether `text` needs a closer look. Nearly all text fails this test.
#[inline(always)]
pub(super) fn may_be_expression(text: &str) -> bool {
    const DOLLAR_SIGN: ByteClass<1> = ByteClass { limit: 0, listed: *b"$" };
    matches!(text.as_bytes(), [b'/' | b'{', ..]) || DOLLAR_SIGN.occurs_in(text)
}

impl<'a: 's, 's> TreeBuilder<'_, 'a, 's> {
    /// Lints `value`, the string `text` under `key`, which has `shape`.
    pub(super) fn lint_literal_text(
        &mut self,
        shape: &Shape,
        key: &str,
        value: &'a Value<'a>,
        text: &'a str,
    ) {
        if matches!(shape, Shape::Path | Shape::Data | Shape::Enum(_))
            || !self.evaluator.budget.try_spend(text.len())
        {
            return;
        }
        if text.contains("${") {
            if self.has_evident_expression(text) {
                let protocol = self.evaluator.protocol;
                self.add_literal_lint(value, text, LiteralForm::Template(protocol));
            }
        } else if let Some(path) = parse_literal_path(text)
            && shape.has_leaf(is_bindable)
            && !self.is_link(key, path)
        {
            self.lint_literal_path(value, path, LiteralForm::Path(self.evaluator.protocol));
        }
    }

    /// Lints the literals in `value`, which is under `key` and which the evaluator resolves.
    pub(super) fn lint_nested_literals(&mut self, key: &'a str, value: &'a Value<'a>) {
        let protocol = self.evaluator.protocol;
        match value {
            Value::Str(text) if may_be_expression(text) => {
                self.lint_literal_text(&Shape::Any, key, value, text);
            }
            Value::List(items) if self.evaluator.budget.try_spend(items.len()) => {
                for item in *items {
                    self.lint_nested_literals(key, item);
                }
            }
            Value::Object(_) if value.str_at(protocol.path_key()).is_some() => {}
            Value::Object(members) if self.evaluator.budget.try_spend(members.len()) => {
                let members = match value.str_at(protocol.call_key()) {
                    Some("formatString") => return,
                    Some(_) => value.get("args").map_or(&[][..], Value::members),
                    None if self.lint_foreign_keys(value) => return,
                    None => members,
                };
                for member in members {
                    // A function's `path` names where it writes, and its `pattern` is no text.
                    if !is_path_key(member.key) && member.key != "pattern" {
                        self.lint_nested_literals(member.key, &member.value);
                    }
                }
            }
            _ => {}
        }
    }

    /// Lints `object` if it is a binding or a call in the keys of another protocol version, which
    /// makes it plain data in this one. Returns whether it has such keys.
    pub(super) fn lint_foreign_keys(&mut self, object: &'a Value<'a>) -> bool {
        let protocol = self.evaluator.protocol;
        let other = if protocol.is_v1() { Protocol::V0_9 } else { Protocol::V1_0 };
        if let Some(path) = object.str_at(other.path_key())
            && object.members().len() == 1
        {
            self.lint_literal_path(object, path, LiteralForm::ForeignBinding(protocol));
            return true;
        }
        if let Some(function) = object.str_at(other.call_key())
            && object.get("args").is_some()
            && self.is_catalog_function(function)
        {
            self.add_literal_lint(object, function, LiteralForm::ForeignCall(protocol));
            return true;
        }
        false
    }

    /// Returns whether `text` has an expression that cannot be meant as text, such as source code.
    fn has_evident_expression(&mut self, text: &'s str) -> bool {
        let protocol = self.evaluator.protocol;
        let Ok(parts) = parse_template_in(self.evaluator.arena, text, protocol) else {
            return text.contains("${/");
        };
        // A backtick starts a template literal of JavaScript, or code in Markdown.
        let may_be_code = text.contains('`');
        parts.iter().any(|part| match part.str_at(protocol.path_key()) {
            Some(path) if path.starts_with('/') => true,
            Some(path) => !may_be_code && self.evaluator.find_data(path).is_some(),
            None => {
                part.str_at(protocol.call_key()).is_some_and(|name| self.is_catalog_function(name))
            }
        })
    }

    fn is_catalog_function(&self, name: &str) -> bool {
        let DefaultCatalog::Known(catalog) = self.evaluator.default_catalog else { return false };
        name == "@index" || catalog.functions.get(name).is_some()
    }

    /// Returns whether `path`, under `key`, is more likely a link such as `/orders` than a path to
    /// a link in the data.
    fn is_link(&mut self, key: &str, path: &'s str) -> bool {
        LINK_KEY_SUFFIXES.iter().any(|suffix| has_suffix(key, suffix))
            && !matches!(self.evaluator.find_data(path), Some(Value::Str(_)))
    }

    fn lint_literal_path(&mut self, value: &'a Value<'a>, path: &'s str, form: LiteralForm) {
        if self.evaluator.find_data(path).is_some() {
            self.add_literal_lint(value, path, form);
            return;
        }
        let base_path = self.evaluator.scope.base_path;
        if self.evaluator.budget.try_spend(OutputBudget::STEP_COST + base_path.len()) {
            self.literal_paths.push(LiteralPath {
                location: PropertyLocation { value, ..self.location },
                binding: ScopedPath { base_path, path },
                lint: LintDiagnostic::LiteralBinding { text: path, form },
            });
        }
    }

    fn add_literal_lint(&mut self, value: &'a Value<'a>, text: &'s str, form: LiteralForm) {
        let location = PropertyLocation { value, ..self.location };
        self.lints.add_lint(location, LintDiagnostic::LiteralBinding { text, form });
    }

    /// Reports the literals that are the path of an input. Requires that the whole tree was built.
    pub(super) fn report_literal_input_paths(&mut self) {
        if self.literal_paths.is_empty() {
            return;
        }
        let to_absolute = |it: &ScopedPath<'_>| join_path(it.base_path, it.path).to_string();
        let input_paths: foldhash::HashSet<_> =
            self.lints.input_paths.iter().map(to_absolute).collect();
        for literal in &self.literal_paths {
            if input_paths.contains(&to_absolute(&literal.binding)) {
                self.lints.add_lint(literal.location, literal.lint);
            }
        }
    }
}

fn is_bindable(shape: &Shape) -> bool {
    match shape {
        Shape::Any | Shape::Dynamic(_) | Shape::Binding => true,
        Shape::Object(table) => table.get("path").is_some(),
        _ => false,
    }
}

/// Returns the path that all of `text` spells: `/a`, Express's `$/a`, `{/a}` or `{{a}}`.
fn parse_literal_path(text: &str) -> Option<&str> {
    let path = match text.strip_circumfix("{{", "}}") {
        Some(inner) => inner.trim(),
        None => {
            let inner = text.strip_circumfix('{', '}').unwrap_or(text).trim_prefix('$');
            inner.starts_with('/').then_some(inner)?
        }
    };
    let is_path = path.len() <= MAX_PATH_BYTES && path.contains(char::is_alphanumeric);
    is_path.then_some(path)
}

fn is_path_key(key: &str) -> bool {
    has_suffix(key, "path") || has_suffix(key, "paths")
}

/// Returns whether `key` ends in the lowercase `suffix`, in any letter case.
fn has_suffix(key: &str, suffix: &str) -> bool {
    let start = key.len().checked_sub(suffix.len());
    start.is_some_and(|start| key.as_bytes()[start..].eq_ignore_ascii_case(suffix.as_bytes()))
}
