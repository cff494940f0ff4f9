//! Lowers the arguments of a component to its properties, and generates missing component ids.

use super::Compiler;
use super::ast::{Arg, Element, Expr, ExprKind, PropertyPath, Span};
use super::rules::GeneratedIdStyle;
use super::source_map::ContainerStart;
use super::variables::UndefinedVariablePolicy;
use crate::catalog::ComponentDefinition;
use crate::catalog::shape::Shape;
use crate::diagnostic::FormatDiagnostic;
use crate::json::spans::PathSegment;
use crate::json::{ArenaVec, TypeSet, Value, create_arena_map};
use crate::protocol::Protocol;
use bumpalo::collections::String as ArenaString;
use core::fmt::NumBuffer;

/// The prefix of ids in the style [`GeneratedIdStyle::Numbered`].
const NUMBERED_ID_PREFIX: &str = "node_";

/// The keys that are common to all components, in their v1.0 syntax.
const MIXIN_KEYS: [&str; 3] = ["@checks", "@metadata", "@accessibility"];

/// The maximum number of items of a `checks` list that are searched for a check.
const MAX_SCANNED_CHECK_COUNT: usize = 64;

impl<'a> Compiler<'_, 'a> {
    /// Prevents a generated id from colliding with the explicit `id`.
    #[inline]
    pub fn reserve_id(&mut self, id: &'a str) {
        if id.starts_with(NUMBERED_ID_PREFIX) {
            let arena = self.arena();
            self.reserved_ids.get_or_insert_with(|| create_arena_map(arena)).insert(id, ());
        }
    }

    /// Adds a component that appears where a child id is expected, and returns its id.
    pub fn lower_inline_component(
        &mut self,
        element: &Element<'a>,
        span: Span,
        path: &PropertyPath<'_>,
    ) -> Value<'a> {
        let explicit_id = element.call.get("id").and_then(Expr::as_str);
        let id = match (explicit_id, self.rules.generated_ids) {
            (Some(id), _) => id,
            (None, GeneratedIdStyle::PropertyPath) => self.generate_path_id(path, span),
            (None, GeneratedIdStyle::Numbered) => self.generate_numbered_id(),
        };
        self.add_component(element, id, span, element.call.name_span);
        Value::Str(id)
    }

    fn generate_path_id(&mut self, path: &PropertyPath<'_>, span: Span) -> &'a str {
        let mut id = ArenaString::with_capacity_in(32, self.arena());
        write_path_id(&mut id, path);
        let id = id.into_bump_str();
        self.charge_expansion(id.len() / 16, span);
        if self.variables.is_defined(id) {
            self.report_error(FormatDiagnostic::GeneratedIdIsVariable { id }, span);
        }
        id
    }

    /// Returns an id that is used neither in the block nor in the existing surface.
    fn generate_numbered_id(&mut self) -> &'a str {
        let graph = self.context.surfaces.get(self.surface.id).map(|surface| &surface.graph);
        // Earlier blocks used about one number per component, so the search starts after those.
        let existing_count = graph.map_or(0, |graph| graph.defined_nodes.len());
        self.next_id_number = self.next_id_number.max(existing_count);
        loop {
            let mut id = ArenaString::with_capacity_in(NUMBERED_ID_PREFIX.len() + 3, self.arena());
            id.push_str(NUMBERED_ID_PREFIX);
            id.push_str(self.next_id_number.format_into(&mut NumBuffer::new()));
            self.next_id_number += 1;
            if self.reserved_ids.as_ref().is_none_or(|reserved| !reserved.contains_key(&*id))
                && graph.is_none_or(|graph| graph.find_node(&id).is_none())
            {
                return id.into_bump_str();
            }
        }
    }

    /// Adds the component `element`, followed by its inline descendants. `default_id_span` is the
    /// span of `id` if the component has no `id` argument.
    pub fn add_component(
        &mut self,
        element: &Element<'a>,
        id: &'a str,
        span: Span,
        default_id_span: Span,
    ) {
        let Element { call, resolved } = element;
        if self.expansion_budget == 0 {
            return;
        }
        let component_index = self.components.len();
        let failures_before = self.failure_count();
        self.components.push((Value::Null, span));
        let mut id_span = default_id_span;
        let mut catalog_id_span = call.name_span;
        for arg in call.args {
            match arg.key {
                Some("id") => {
                    let explicit_id = self.expect_string(&arg.value, "id");
                    id_span = if explicit_id.is_some() { arg.value.span } else { default_id_span };
                }
                Some("catalogId") => {
                    self.expect_string(&arg.value, "catalogId");
                    catalog_id_span = arg.value.span;
                    let is_declared =
                        |it: &ComponentDefinition| it.table.get("catalogId").is_some();
                    if !self.context.protocol.is_v1()
                        && !resolved.definition.is_some_and(is_declared)
                    {
                        self.report_error(FormatDiagnostic::CatalogIdBeforeV1, arg.key_span);
                    }
                }
                _ => {}
            }
        }
        let object = self.builder.start_container();
        self.builder.add_member("id", Value::Str(id), id_span);
        self.builder.add_member("component", Value::Str(call.name), call.name_span);
        if let Some(catalog_id) = resolved.explicit_catalog_id {
            let key = self.get_mixin_key("@catalogId");
            self.builder.add_member(key, Value::Str(catalog_id), catalog_id_span);
        }
        let path = PropertyPath::new(id);
        match resolved.definition {
            Some(definition) => self.lower_properties(definition, call.args, object, &path),
            None => self.lower_unknown_component_arguments(call.args, &path),
        }
        let component = self.finish_arguments(object, call);
        if self.failure_count() == failures_before && self.expansion_budget > 0 {
            self.components[component_index].0 = component;
        }
    }

    /// Returns `prefixed_key` in protocol `1.0`, and the key without its `@` in the others.
    fn get_mixin_key(&self, prefixed_key: &'static str) -> &'static str {
        if self.context.protocol == Protocol::V1_0 { prefixed_key } else { &prefixed_key[1..] }
    }

    fn lower_properties(
        &mut self,
        definition: &'a ComponentDefinition,
        args: &'a [Arg<'a>],
        object: ContainerStart,
        path: &PropertyPath<'_>,
    ) {
        let mut next_position = 0;
        let mut checks = ArenaVec::new_in(self.arena());
        for (arg_index, arg) in args.iter().enumerate() {
            let property_index = match arg.key {
                Some("id" | "catalogId") => continue,
                _ if self.is_checks_argument(arg, definition, next_position) => {
                    checks.push(arg);
                    continue;
                }
                Some(key) => definition.table.find_index(key),
                None => {
                    let position = next_position
                        + count_skipped_enum_parameters(
                            definition,
                            next_position,
                            &args[arg_index..],
                        );
                    next_position = position + 1;
                    let Some(&property_index) = definition.positional_indices.get(position) else {
                        self.report_extra_argument(&arg.value);
                        continue;
                    };
                    Some(property_index)
                }
            };
            if arg.value.is_absent() {
                continue;
            }
            let (key, value) = match property_index {
                Some(index) => {
                    let (key, property) = definition.table.get_by_index(index);
                    let value = self.lower_value(&arg.value, &property.shape, &path.join_key(key));
                    (if property.is_unprefixed_alias { add_mixin_prefix(key) } else { key }, value)
                }
                None if arg.key == Some("extensions") => {
                    (self.get_mixin_key("@metadata"), self.lower_extensions(&arg.value))
                }
                None => {
                    let key = arg.key.unwrap_or_default();
                    (key, self.lower_value(&arg.value, &Shape::Any, &path.join_key(key)))
                }
            };
            self.builder.add_keyed(key, arg.key_span, value, arg.value.span);
        }
        if !checks.is_empty() {
            self.lower_checks(definition, &checks, object, path);
        }
    }

    /// Returns true if `arg` is a check or a list of checks, which may appear at any position.
    #[inline]
    fn is_checks_argument(
        &self,
        arg: &Arg<'a>,
        definition: &ComponentDefinition,
        next_position: usize,
    ) -> bool {
        let is_check = |item: &Arg<'a>| {
            matches!(self.variables.resolve_aliases(item.value).kind, ExprKind::Check(_))
        };
        match arg.value.kind {
            ExprKind::Check(_) => true,
            ExprKind::Name(_) | ExprKind::List(_) => {
                // Most names are children, which this test excludes without a variable lookup.
                let property_index = definition.positional_indices.get(next_position).copied();
                let child_slots = [definition.child_slots.0, definition.child_slots.1];
                if arg.key.is_none()
                    && property_index.is_some()
                    && child_slots.contains(&property_index)
                {
                    return false;
                }
                match self.variables.resolve_aliases(arg.value).kind {
                    ExprKind::List(items) if arg.key == Some("checks") => {
                        items.iter().take(MAX_SCANNED_CHECK_COUNT).any(is_check)
                    }
                    ExprKind::List([first, ..]) => is_check(first),
                    kind => matches!(kind, ExprKind::Check(_)),
                }
            }
            _ => false,
        }
    }

    /// Adds the check rules in `args`, which is not empty, to the open component `object`.
    fn lower_checks(
        &mut self,
        definition: &'a ComponentDefinition,
        args: &[&Arg<'a>],
        object: ContainerStart,
        path: &PropertyPath<'_>,
    ) {
        let key_span = args[0].key_span;
        let span = args[0].value.span;
        let keys = [self.get_mixin_key("@checks"), "checks"];
        let Some(key) = keys.into_iter().find(|key| definition.table.find_index(key).is_some())
        else {
            let error = FormatDiagnostic::ChecksNotSupported { component: &definition.name };
            self.report_error(error, key_span);
            return;
        };
        let subject = self.builder.find_member(object, "value").filter(|value| {
            self.rules.checks_unbound_values
                || value.get(self.context.protocol.path_key()).is_some()
        });
        let outer_subject = self.check_subject;
        self.check_subject = subject.map(|value| (value, span));
        let list = self.builder.start_container();
        for &arg in args {
            let items = match self.variables.resolve_aliases(arg.value).kind {
                ExprKind::List(items) => items,
                _ => std::slice::from_ref(arg),
            };
            for item in items {
                let rule = match self.variables.resolve_aliases(item.value).kind {
                    ExprKind::Check(call) => self.lower_check_rule(call, path),
                    _ => self.lower_value(&item.value, &Shape::Any, path),
                };
                self.builder.add_item(rule, item.value.span);
            }
        }
        self.check_subject = outer_subject;
        let rules = self.builder.finish_list(list);
        self.builder.add_keyed(key, key_span, rules, span);
    }

    /// Validation rejects an unknown component. Its arguments are kept so that the children that
    /// it references are not reported as unreachable.
    fn lower_unknown_component_arguments(&mut self, args: &'a [Arg<'a>], path: &PropertyPath<'_>) {
        let outer_policy = self.variables.undefined_policy;
        self.variables.undefined_policy = UndefinedVariablePolicy::Ignore;
        let list = self.builder.start_container();
        for (index, arg) in args.iter().enumerate().filter(|(_, arg)| !arg.value.is_absent()) {
            let value = self.lower_value(&arg.value, &Shape::Any, &path.join_index(index));
            self.builder.add_item(value, arg.value.span);
        }
        let arguments = self.builder.finish_list(list);
        self.builder.add_member("arguments", arguments, Span::default());
        self.variables.undefined_policy = outer_policy;
    }
}

/// Returns `key` with the prefix `@` if it is one of [`MIXIN_KEYS`], and otherwise unchanged.
fn add_mixin_prefix(key: &str) -> &str {
    MIXIN_KEYS.into_iter().find(|prefixed| prefixed[1..] == *key).unwrap_or(key)
}

/// Appends the segments of `path` to `id`, separated by `_`.
fn write_path_id(id: &mut ArenaString<'_>, path: &PropertyPath<'_>) {
    if let Some(parent) = path.parent {
        write_path_id(id, parent);
        id.push('_');
    }
    match path.segment {
        PathSegment::Index(index) => id.push_str(index.format_into(&mut NumBuffer::new())),
        PathSegment::Key(parent_id) if path.parent.is_none() => id.push_str(parent_id),
        PathSegment::Key(key) => {
            id.extend(key.chars().filter(|&character| unicode_ident::is_xid_continue(character)));
        }
    }
}

/// Returns the number of optional enum parameters, from `position` on, that `args[0]` skips. It
/// skips them only if it is a number, is the last positional argument, and the parameter after
/// them is the only remaining one that accepts a number.
#[inline]
fn count_skipped_enum_parameters(
    definition: &ComponentDefinition,
    position: usize,
    args: &[Arg<'_>],
) -> usize {
    if !matches!(args[0].value.kind, ExprKind::Literal(Value::Int(_) | Value::Float(_))) {
        return 0;
    }
    let remaining = definition.positional_indices.get(position..).unwrap_or_default();
    let remaining = remaining.iter().map(|&index| &definition.table.properties[index]);
    let enum_count = remaining
        .clone()
        .take_while(|property| !property.is_required && property.shape.enum_values().is_some())
        .count();
    let numeric_types = TypeSet::NUMBER.union(TypeSet::INTEGER);
    let mut accepts_number =
        remaining.skip(enum_count).map(|property| property.shape.accepts_literal(numeric_types));
    if accepts_number.next() != Some(true) || accepts_number.any(|accepts| accepts) {
        return 0;
    }
    let is_checks = |expr: &Expr<'_>| match expr.kind {
        ExprKind::List([first, ..]) => matches!(first.value.kind, ExprKind::Check(_)),
        kind => matches!(kind, ExprKind::Check(_)),
    };
    let is_last = args[1..].iter().all(|arg| arg.key.is_some() || is_checks(&arg.value));
    if is_last { enum_count } else { 0 }
}
