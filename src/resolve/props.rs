//! Resolves the properties of one component, guided by their shapes in its catalog.
//!
//! The shape distinguishes a child from a string and a template from a binding, and gives the
//! type that bound data must have.

use super::coerce;
use super::expected_type::{ExpectedType, get_enum_names, get_property_shape, matches_branch};
use super::inputs::is_input_property;
use super::lints::PropertyLocation;
use super::literal_bindings::may_be_expression;
use super::pointer_access::join_path;
use super::tree::{PendingChild, TreeBuilder};
use crate::catalog::shape::{LiteralType, PropertyTable, Shape};
use crate::diagnostic::lint_diagnostic::{LintDiagnostic, ValueSummary};
use crate::json::{ArenaVec, Member, TypeSet, Value};
use crate::protocol::Protocol;
use std::sync::Arc;

/// How many children a list may have without a lint.
const MAX_CHILD_COUNT: usize = 1_000;

impl<'a: 's, 's> TreeBuilder<'_, 'a, 's> {
    /// Returns the resolved `properties` of `component`, with the same keys in every protocol
    /// version. Appends the children that they reference to `pending_children`.
    pub(super) fn resolve_properties(
        &mut self,
        component: &'a Value<'a>,
        properties: &'a Value<'a>,
        table: Option<&'a PropertyTable>,
    ) -> Value<'s> {
        let arena = self.evaluator.arena;
        let mut resolved = ArenaVec::with_capacity_in(properties.members().len(), arena);
        // v0.8 nests the properties under the type. Later versions put them beside `id`.
        let is_nested = !std::ptr::eq(component, properties);
        for Member { key, value } in properties.members() {
            if !is_nested && matches!(*key, "id" | "component") {
                continue;
            }
            self.location.property = key;
            let name = key.trim_prefix('@');
            if value.is_object() && is_input_property(self.location.component_type, name, table) {
                self.register_input_value(value);
            }
            let previous_child_count = self.pending_children.len();
            let names_children = matches!(name, "child" | "children");
            let value = match value {
                Value::List(rules) if name == "checks" && rules.iter().all(is_check_rule) => {
                    let results = rules.iter().map(|rule| self.eval_check_rule(rule));
                    Value::List(arena.alloc_slice_fill_iter(results))
                }
                _ if table.is_none() && names_children => self.resolve_untyped_children(value),
                _ => {
                    let resolved = self.resolve_member(get_property_shape(table, key), key, value);
                    self.validate_date_input(value, resolved);
                    resolved
                }
            };
            // The node's `children` field replaces these two properties.
            let is_redundant = names_children
                && (self.pending_children.len() > previous_child_count
                    || is_empty_child_list(&value));
            if !is_redundant {
                resolved.push(Member { key: name, value });
            }
        }
        if is_nested
            && properties.get("weight").is_none()
            && let Some(weight) = component.get("weight")
        {
            resolved.push(Member { key: "weight", value: *weight });
        }
        Value::from_members(arena, resolved.into_bump_slice_mut())
    }

    /// Queues the children in `value`, a property of a component that no catalog defines.
    fn resolve_untyped_children(&mut self, value: &'a Value<'a>) -> Value<'s> {
        let list = value.get("explicitList").unwrap_or(value);
        let ids = list.items().iter().chain([value]).filter_map(Value::as_str);
        self.pending_children.extend(ids.map(|id| PendingChild::Single { id }));
        *value
    }

    /// Resolves and lints `value`, which is under `key` or is an item of the list there.
    #[inline(always)]
    fn resolve_member(&mut self, shape: &'a Shape, key: &str, value: &'a Value<'a>) -> Value<'s> {
        if let Value::Str(text) = value
            && may_be_expression(text)
        {
            self.lint_literal_text(shape, key, value, text);
        }
        self.resolve_value(shape, value)
    }

    #[inline(always)]
    fn resolve_value(&mut self, shape: &'a Shape, value: &'a Value<'a>) -> Value<'s> {
        match (shape, value) {
            (Shape::Child, Value::Str(id)) => {
                self.pending_children.push(PendingChild::Single { id });
                *value
            }
            (Shape::Union { .. } | Shape::All(_) | Shape::Recursive(_), _)
            | (_, Value::List(_) | Value::Object(_)) => self.resolve_compound(shape, value),
            _ => *value,
        }
    }

    /// Resolves a container, or any value whose shape is composed of other shapes.
    #[inline(never)]
    fn resolve_compound(&mut self, shape: &'a Shape, value: &'a Value<'a>) -> Value<'s> {
        match (shape, value) {
            (Shape::Data | Shape::Extensions, _) => *value,
            (Shape::Dynamic(literal), _) => {
                self.resolve_dynamic(value, ExpectedType::Literal(*literal))
            }
            (Shape::Binding | Shape::Call, _) => self.resolve_dynamic(value, ExpectedType::ANY),
            (Shape::All(parts), _) => {
                let structural_part = parts.iter().map(|part| &**part).find(|part| {
                    !matches!(part, Shape::Any | Shape::Type(_) | Shape::Subschema(_))
                });
                self.resolve_value(structural_part.unwrap_or(&Shape::Any), value)
            }
            (Shape::Recursive(id), _) => {
                let target = self.catalogs.get_recursive_shape(self.evaluator.protocol, *id);
                self.resolve_value(target, value)
            }
            (Shape::Union { branches, .. }, _) => self.resolve_union(branches, value),
            (_, Value::List(_)) => self.resolve_list(shape, value),
            (Shape::Object(table), _) => self.resolve_object(table, value),
            _ if self.evaluator.protocol.is_v1() || is_unambiguously_dynamic(value) => {
                self.resolve_dynamic(value, ExpectedType::ANY)
            }
            _ if self.lint_foreign_keys(value) => *value,
            _ => self.resolve_members(None, value),
        }
    }

    fn resolve_union(&mut self, branches: &'a [Arc<Shape>], value: &'a Value<'a>) -> Value<'s> {
        let protocol = self.evaluator.protocol;
        let branches = branches.iter().map(|branch| &**branch);
        let matched = branches.clone().find(|branch| matches_branch(branch, value, protocol));
        let accepts_any_string = |branch| {
            get_enum_names(branch).is_none() && matches_branch(branch, &Value::Str(""), protocol)
        };
        if let Some(Shape::Binding) = matched
            && let Some(names) = branches.clone().find_map(get_enum_names)
            && !branches.clone().any(accepts_any_string)
        {
            return self.resolve_dynamic(value, ExpectedType::Enum(names));
        }
        if let Some(Shape::Object(table)) = matched
            && is_inlined_dynamic_value(table, value, protocol)
        {
            return self.resolve_dynamic(value, ExpectedType::from_branches(branches));
        }
        // A catalog may spell out `DynamicBoolean` as its three branches.
        let is_dynamic = |branch: &Shape| matches!(branch, Shape::Binding | Shape::Call);
        if matched.is_some_and(is_dynamic) {
            let mut literals = branches.filter(|branch| !is_dynamic(branch));
            if let (Some(Shape::Type(TypeSet::BOOLEAN)), None) = (literals.next(), literals.next())
            {
                return self.resolve_dynamic(value, ExpectedType::Literal(LiteralType::Boolean));
            }
        }
        self.resolve_value(matched.unwrap_or(&Shape::Any), value)
    }

    fn resolve_list(&mut self, shape: &'a Shape, list: &'a Value<'a>) -> Value<'s> {
        let item_shape = if let Shape::List { item, .. } = shape { item } else { &Shape::Any };
        let items = list.items();
        if matches!(item_shape, Shape::Child) {
            self.validate_child_count(list, items.len());
            let ids = items.iter().filter_map(Value::as_str);
            self.pending_children.extend(ids.map(|id| PendingChild::Single { id }));
            return *list;
        }
        let arena = self.evaluator.arena;
        let items = items.iter().map(|item| self.resolve_member(item_shape, "", item));
        Value::List(arena.alloc_slice_fill_iter(items))
    }

    fn resolve_object(&mut self, table: &'a PropertyTable, value: &'a Value<'a>) -> Value<'s> {
        let is_path_property = |key| matches!(get_property_shape(Some(table), key), Shape::Path);
        if let Some(id) = value.str_at("componentId")
            && let Some(path) = ["path", "dataBinding"]
                .into_iter()
                .filter(|key| is_path_property(key))
                .find_map(|key| value.str_at(key))
        {
            self.add_child_template(value, id, path);
            return *value;
        }
        if self.evaluator.protocol == Protocol::V0_8
            && is_path_property("path")
            && table.get("componentId").is_none()
        {
            return self.resolve_v0_8_bound_value(table, value);
        }
        self.resolve_members(Some(table), value)
    }

    fn resolve_members(
        &mut self,
        table: Option<&'a PropertyTable>,
        object: &'a Value<'a>,
    ) -> Value<'s> {
        let arena = self.evaluator.arena;
        let members = object.members().iter().map(|Member { key, value }| {
            let value = match get_property_shape(table, key) {
                Shape::Call if *key == "functionCall" => self.resolve_action_call(value),
                shape => self.resolve_member(shape, key, value),
            };
            Member { key, value }
        });
        Value::Object(arena.alloc_slice_fill_iter(members))
    }

    /// Attributes the evaluator's pending lints to `value`, in the current property.
    #[inline]
    pub(super) fn collect_lints(&mut self, value: &'a Value<'a>) {
        self.lints.collect_from(&mut self.evaluator, PropertyLocation { value, ..self.location });
    }

    pub(super) fn resolve_dynamic(
        &mut self,
        value: &'a Value<'a>,
        expected: ExpectedType<'a>,
    ) -> Value<'s> {
        self.lint_nested_literals(self.location.property, value);
        let resolved = self.evaluator.eval_value(value).unwrap_or_default();
        if let Value::List(items) = resolved {
            self.report_removed_item(value, items);
        }
        self.validate_and_coerce(value, resolved, expected)
    }

    /// Reports the first `null` of `items`, the result of `value`, if a data update left it there.
    /// A `null` that was sent in the list, such as a gap in a chart, is intended.
    fn report_removed_item(&mut self, value: &'a Value<'a>, items: &[Value<'s>]) {
        let base_path = self.evaluator.scope.base_path;
        if let Some(path) = value.str_at(self.evaluator.protocol.path_key())
            && self.location.property != "action"
            && self.evaluator.budget.try_spend(items.len() + base_path.len())
            && let Some(index) = items.iter().position(|item| *item == Value::Null)
        {
            let item_path = format!("{}/{index}", join_path(base_path, path));
            if self.surface.data.get(self.evaluator.arena, &item_path).is_none() {
                self.evaluator.report_lint(LintDiagnostic::SparseList { path, index });
            }
        }
    }

    /// Validates `resolved`, the result of `value`, against `expected`, and collects the lints.
    /// Returns `resolved`, coerced if a boolean or text is expected.
    fn validate_and_coerce(
        &mut self,
        value: &'a Value<'a>,
        resolved: Value<'s>,
        expected: ExpectedType<'a>,
    ) -> Value<'s> {
        // The lookup of `valid` scans every key.
        if !self.evaluator.budget.try_spend(resolved.members().len()) {
            return Value::Null;
        }
        if let Some(path) = value.str_at(self.evaluator.protocol.path_key())
            && let Some(requirement) = expected.find_violation(&resolved)
        {
            let suggestion = self.suggest_enum_member(resolved, expected);
            self.evaluator.report_lint(LintDiagnostic::PropertyTypeMismatch {
                path,
                expected: requirement,
                found: ValueSummary::new(resolved),
                suggestion,
            });
        }
        self.collect_lints(value);
        match expected {
            ExpectedType::Literal(LiteralType::Boolean) => {
                Value::Bool(coerce::to_boolean(&resolved))
            }
            ExpectedType::Literal(LiteralType::String)
                if !matches!(resolved, Value::Str(_) | Value::Null) =>
            {
                let mut text = String::new();
                coerce::write_text(&mut text, &resolved);
                Value::Str(self.evaluator.arena.alloc_str(&text))
            }
            _ => resolved,
        }
    }

    fn suggest_enum_member(
        &mut self,
        found: Value<'s>,
        expected: ExpectedType<'a>,
    ) -> Option<&'s str> {
        let ExpectedType::Enum(names) = expected else { return None };
        let found = found.as_str()?;
        if !self.evaluator.budget.try_spend(64 * names.len()) {
            return None;
        }
        self.evaluator.build_suggestion(found, names.iter().map(|name| &**name))
    }

    /// A v0.8 value has a literal, a path, or both. With both, the literal initializes the path.
    fn resolve_v0_8_bound_value(
        &mut self,
        table: &'a PropertyTable,
        value: &'a Value<'a>,
    ) -> Value<'s> {
        let literal = value.members().iter().find(|member| member.key.starts_with("literal"));
        if let Some(Member { value: literal @ Value::Str(text), .. }) = literal
            && may_be_expression(text)
        {
            self.lint_literal_text(&Shape::Any, self.location.property, literal, text);
        }
        let literal = literal.map(|member| member.value);
        let Some(path) = value.str_at("path") else { return literal.unwrap_or_default() };
        let mut resolved = if let Some(literal) = literal {
            self.register_input_path(path);
            self.evaluator.find_data(path).unwrap_or(literal)
        } else {
            self.evaluator.eval_binding(path).unwrap_or_default()
        };
        let expected = ExpectedType::from_v0_8_table(table);
        if matches!(expected, ExpectedType::Literal(LiteralType::StringList)) {
            resolved = self.evaluator.parse_embedded_json(resolved);
            // v0.8 data has no lists, so a map stands for the list of its values.
            if let Value::Object(members) = resolved
                && self.evaluator.budget.try_spend(size_of_val(members))
            {
                let values = members.iter().map(|member| member.value);
                resolved = Value::List(self.evaluator.arena.alloc_slice_fill_iter(values));
            }
        }
        self.validate_and_coerce(value, resolved, expected)
    }

    /// Queues the component `id` for each item of the list at `path`, as `template` specifies.
    fn add_child_template(&mut self, template: &'a Value<'a>, id: &'s str, path: &'s str) {
        let data = self.evaluator.eval_binding(path).unwrap_or_default();
        let list = match self.evaluator.parse_embedded_json(data) {
            list @ (Value::List(_) | Value::Null) => list,
            map @ Value::Object(_) if self.evaluator.protocol == Protocol::V0_8 => map,
            other => {
                let found = ValueSummary::new(other);
                self.evaluator.report_lint(LintDiagnostic::TemplateDataNotList { path, found });
                Value::Null
            }
        };
        if let Some(index) = list.items().iter().position(|item| *item == Value::Null) {
            self.evaluator.report_lint(LintDiagnostic::SparseList { path, index });
        }
        self.collect_lints(template);
        self.validate_child_count(template, list.items().len() + list.members().len());
        let base_path = self.evaluator.scope.base_path;
        if self.evaluator.budget.try_spend(base_path.len()) {
            let list_path = self.evaluator.arena.alloc_str(&join_path(base_path, path));
            self.pending_children.push(PendingChild::Template { id, list_path, list });
        }
    }

    fn validate_child_count(&mut self, value: &'a Value<'a>, child_count: usize) {
        if child_count > MAX_CHILD_COUNT {
            let location = PropertyLocation { value, ..self.location };
            self.lints.add_lint(location, LintDiagnostic::TooManyChildren { child_count });
        }
    }
}

/// Returns whether `value`, which matches the branch `table` of a union, is a binding or a call
/// whose schema the catalog spells out, as zod and genui do.
fn is_inlined_dynamic_value(table: &PropertyTable, value: &Value<'_>, protocol: Protocol) -> bool {
    let is_declared = |key| table.get(key).is_some() && value.str_at(key).is_some();
    let is_binding = is_declared(protocol.path_key()) && table.properties.len() == 1;
    is_binding || (is_declared(protocol.call_key()) && table.get("args").is_some())
}

fn is_check_rule(value: &Value<'_>) -> bool {
    value.get("condition").is_some()
}

fn is_empty_child_list(value: &Value<'_>) -> bool {
    matches!(value.get("explicitList").unwrap_or(value), Value::List([]))
}

/// Whether an object without a schema can only be a binding or a call. Before 1.0, `path` and
/// `call` are also ordinary keys.
fn is_unambiguously_dynamic(object: &Value<'_>) -> bool {
    matches!(object.members(), [Member { key: "path", value: Value::Str(_) }])
        || (object.str_at("call").is_some() && object.get("args").is_some())
}
