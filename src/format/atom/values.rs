//! Lowers a node as literal data, or as the value of a property.

use super::lower::AtomLowering;
use super::parse::{KeywordLabel, Node, Sexp, iter_entries};
use super::template::DEFAULT_ITEM_VARIABLE;
use crate::catalog::shape::{PropertyTable, Shape};
use crate::catalog::validate::is_identifier;
use crate::diagnostic::RepairKind;
use crate::format::compiler::ast::{Arg, Call, Expr, ExprKind, Span};
use crate::format::compiler::cursor::pop_slice;
use crate::json::TypeSet;
use bumpalo::collections::String as ArenaString;
use core::fmt::NumBuffer;

/// The maximum number of entries of a record that are matched to unassigned properties. It bounds
/// a quadratic search.
const MAX_INFERRED_ENTRY_COUNT: usize = 64;

/// Returns the text of `node` if it can be the key of a map.
fn as_map_key<'a>(node: &Node<'a>) -> Option<&'a str> {
    match node.sexp {
        Sexp::Keyword(key) | Sexp::String(key) | Sexp::DollarString(key) => Some(key),
        _ => None,
    }
}

/// Returns true if `node` contains alternating keys and values.
fn is_map(node: &Node<'_>) -> bool {
    let items = node.items();
    matches!(node.sexp, Sexp::Form(_) | Sexp::List([Node { sexp: Sexp::Keyword(_), .. }, ..]))
        && items.len().is_multiple_of(2)
        && items.iter().step_by(2).all(|item| as_map_key(item).is_some())
}

pub(super) fn build_arg<'a>(keyword: Option<KeywordLabel<'a>>, value: Expr<'a>) -> Arg<'a> {
    match keyword {
        Some(keyword) => Arg::with_key(keyword.name, keyword.span, value),
        None => Arg::from_value(value),
    }
}

/// Returns the `:catalogId` argument of `form`.
#[inline]
pub(super) fn find_catalog_id<'a>(form: &Node<'a>) -> Option<&'a str> {
    let (_, id) = iter_entries(form.arguments())
        .find(|(keyword, _)| keyword.is_some_and(|keyword| keyword.name == "catalogId"))?;
    id.as_text()
}

fn is_event_name_keyword(keyword: Option<KeywordLabel<'_>>) -> bool {
    keyword.is_some_and(|keyword| matches!(keyword.name, "name" | "action" | "event"))
}

/// Returns the name of an event: its first argument, or else the value of a name keyword.
fn find_event_name<'a>(arguments: &'a [Node<'a>]) -> Option<Expr<'a>> {
    let as_name = |node: &Node<'a>| Some(Expr::from_string(node.as_text()?, node.span));
    arguments.first().and_then(as_name).or_else(|| {
        iter_entries(arguments)
            .filter(|(keyword, _)| is_event_name_keyword(*keyword))
            .find_map(|(_, node)| as_name(node))
    })
}

/// Converts a call to a check. Returns any other `expr` unchanged.
fn convert_call_to_check(expr: Expr<'_>) -> Expr<'_> {
    match expr.kind {
        ExprKind::Call(call) => Expr::new(ExprKind::Check(call), expr.span),
        _ => expr,
    }
}

impl<'a> AtomLowering<'_, '_, 'a> {
    /// Lowers a list or a map. `lower_entry` receives the key, if any, and the node of each value.
    #[inline(never)]
    fn lower_container(
        &mut self,
        node: &'a Node<'a>,
        mut lower_entry: impl FnMut(&mut Self, Option<&'a str>, &'a Node<'a>) -> Expr<'a>,
    ) -> Expr<'a> {
        let stack_start = self.stack.len();
        let is_map = is_map(node);
        for entry in node.items().chunks(if is_map { 2 } else { 1 }) {
            let key = if is_map { as_map_key(&entry[0]) } else { None };
            let value = lower_entry(self, key, &entry[entry.len() - 1]);
            self.stack.push(Arg { key, key_span: entry[0].span, value });
        }
        let entries = pop_slice(&mut self.stack, stack_start);
        Expr::new(if is_map { ExprKind::Map(entries) } else { ExprKind::List(entries) }, node.span)
    }

    /// Lowers `node` as data, with no bindings or calls.
    #[inline]
    pub(super) fn lower_literal(&mut self, node: &'a Node<'a>) -> Expr<'a> {
        match node.sexp {
            Sexp::Scalar(value) => Expr::new(ExprKind::Literal(*value), node.span),
            Sexp::String(text) | Sexp::DollarString(text) | Sexp::Symbol(text) => {
                Expr::from_string(text, node.span)
            }
            Sexp::Keyword(name) => Expr::from_string(self.concat_strings(":", name), node.span),
            Sexp::Form(_) | Sexp::List(_) => {
                self.lower_container(node, |lowering, _, item| lowering.lower_literal(item))
            }
        }
    }

    /// Adds the assignments of a `data` form, up to its first component. Such components belong to
    /// the enclosing form.
    pub(super) fn lower_data_form(&mut self, form: &'a Node<'a>) {
        for pair in form.arguments().chunks(2) {
            let target = &pair[0];
            if self.is_component(target) {
                return;
            }
            let ([_, value], Some(path)) = (pair, as_map_key(target).or(target.as_text())) else {
                self.compiler.report_repair(RepairKind::MalformedDataPair, target.span);
                return;
            };
            let path = self.to_absolute_path(path);
            let value = self.lower_literal(value);
            if matches!(value.kind, ExprKind::List(_)) && !path[1..].contains('/') {
                self.first_list_path.get_or_insert(path);
            }
            self.compiler.add_data_assignment(path, target.span, Some(&value));
        }
    }

    fn concat_strings(&self, first: &str, second: &str) -> &'a str {
        let mut text =
            ArenaString::with_capacity_in(first.len() + second.len(), self.compiler.arena());
        text.push_str(first);
        text.push_str(second);
        text.into_bump_str()
    }

    /// Returns `text` with no leading `$` and with a leading `/`.
    #[inline]
    pub(super) fn to_absolute_path(&self, text: &'a str) -> &'a str {
        let path = text.trim_prefix('$');
        if path.starts_with('/') { path } else { self.concat_strings("/", path) }
    }

    /// Returns the path of `node` if it is a data binding. A path under `item`, or under the item
    /// variable of the innermost template, is relative to that template's item.
    #[inline]
    pub(super) fn resolve_binding(&self, node: &Node<'a>) -> Option<&'a str> {
        let (Sexp::DollarString(text) | Sexp::Symbol(text)) = node.sexp else { return None };
        let starts_with_name =
            |rest: &str| rest.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let is_path = match text.strip_prefix('$') {
            Some("") => return matches!(node.sexp, Sexp::Symbol(_)).then_some(""),
            Some(rest) => rest.starts_with('/') || starts_with_name(rest),
            None => match text.split_once('/') {
                Some(("", rest)) => starts_with_name(rest),
                Some((first, _)) => is_identifier(first),
                None => false,
            },
        };
        if !is_path {
            return None;
        }
        Some(self.resolve_item_path(self.to_absolute_path(text)))
    }

    /// Returns the absolute `path`, or its rest if it starts with the item of the innermost template.
    #[inline]
    pub(super) fn resolve_item_path(&self, path: &'a str) -> &'a str {
        let Some(&variable) = self.item_variables.last() else { return path };
        let (first, rest) = path[1..].split_once('/').unwrap_or((&path[1..], ""));
        if first == variable || first == DEFAULT_ITEM_VARIABLE { rest } else { path }
    }

    /// Lowers `node` as a value of the expected `shape`.
    #[inline]
    pub(super) fn lower_value(&mut self, node: &'a Node<'a>, shape: &'a Shape) -> Expr<'a> {
        match node.sexp {
            Sexp::String(text) => Expr::from_string(text, node.span),
            Sexp::Form(_) | Sexp::List(_) => self.lower_compound_value(node, shape),
            _ => match self.resolve_binding(node) {
                Some(path) => Expr::new(ExprKind::Path(path), node.span),
                None => self.lower_literal(node),
            },
        }
    }

    fn lower_compound_value(&mut self, node: &'a Node<'a>, shape: &'a Shape) -> Expr<'a> {
        let has_child_property = |table: &PropertyTable| {
            table.iter().any(|(_, property)| property.shape.accepts_child())
        };
        let kind = match (node.head(), node.items().get(1).and_then(Node::as_text)) {
            (Some("@path"), Some(path)) => ExprKind::Path(path),
            (Some("Event" | "event"), _) => return self.lower_event(node),
            (Some("template"), _) => return self.lower_template(node, None),
            (Some(_), _) if self.is_component(node) || shape.accepts_child() => {
                return self.lower_component(node);
            }
            (Some(_), _)
                if shape.property_table().is_some()
                    && !shape.accepts_action()
                    && !self.is_function(node) =>
            {
                self.lower_record(node.arguments(), shape)
            }
            (Some(name), _)
                if self.is_function(node)
                    || (is_identifier(name.trim_start_matches('@'))
                        && !shape.accepts_literal(TypeSet::LIST)) =>
            {
                ExprKind::Call(self.lower_call(name, node.head_span(), node.arguments()))
            }
            _ if shape.property_table().is_some_and(has_child_property)
                && !shape.accepts_children() =>
            {
                self.lower_record(node.items(), shape)
            }
            _ => {
                return self.lower_container(node, |lowering, key, item| {
                    let item_shape =
                        key.map_or_else(|| shape.item_shape(), |key| shape.member_shape(key));
                    lowering.lower_value(item, item_shape)
                });
            }
        };
        Expr::new(kind, node.span)
    }

    /// Lowers an object of a declared `shape`, such as a tab. A value with no declared key is
    /// assigned to the first unassigned property of its kind: child or not a child.
    fn lower_record(&mut self, nodes: &'a [Node<'a>], shape: &'a Shape) -> ExprKind<'a> {
        let stack_start = self.stack.len();
        let table = shape.property_table();
        let is_declared = |key: &str| {
            table.is_some_and(|table| {
                table.additional_properties.is_some() || table.find_index(key).is_some()
            })
        };
        let has_keyword = |name: &str| {
            let mut entries = iter_entries(nodes).take(MAX_INFERRED_ENTRY_COUNT);
            entries.any(|(keyword, _)| keyword.is_some_and(|keyword| keyword.name == name))
        };
        for (index, (keyword, node)) in iter_entries(nodes).enumerate() {
            let is_child = self.is_component(node);
            let mut key = keyword.map(|keyword| keyword.name);
            if !key.is_some_and(is_declared) && index < MAX_INFERRED_ENTRY_COUNT {
                let mut properties = table.into_iter().flat_map(PropertyTable::iter);
                let unassigned = properties.find(|(name, property)| {
                    property.shape.accepts_child() == is_child
                        && self.stack[stack_start..].iter().all(|arg| arg.key != Some(name))
                        && !has_keyword(name)
                });
                key = unassigned.map(|(name, _)| name).or(key);
            }
            if let Some(keyword) = keyword
                && key != Some(keyword.name)
            {
                self.compiler.report_repair(RepairKind::UndeclaredKey, keyword.span);
            }
            let value =
                self.lower_value(node, key.map_or(&Shape::Any, |key| shape.member_shape(key)));
            if key.is_some() {
                self.stack.push(Arg { key, ..build_arg(keyword, value) });
            } else {
                self.compiler.report_extra_argument(&value);
            }
        }
        ExprKind::Map(pop_slice(&mut self.stack, stack_start))
    }

    /// Returns true if `node` is a form whose head is a function of a catalog.
    pub(super) fn is_function(&self, node: &Node<'a>) -> bool {
        let Some(name) = node.head() else { return false };
        let is_defined = |catalog_id| {
            self.compiler.lookup.resolve_function(name, catalog_id).definition.is_some()
        };
        is_defined(None) || is_defined(find_catalog_id(node))
    }

    /// Returns true if `node` is a form whose head is a component of a catalog. In v0.9, a match
    /// can select the default catalog.
    pub(super) fn is_component(&mut self, node: &Node<'a>) -> bool {
        let Some(name) = node.head() else { return false };
        self.compiler.lookup.resolve_component(name, find_catalog_id(node)).definition.is_some()
    }

    pub(super) fn lower_call(
        &mut self,
        name: &'a str,
        name_span: Span,
        arguments: &'a [Node<'a>],
    ) -> &'a Call<'a> {
        let stack_start = self.stack.len();
        for (keyword, node) in iter_entries(arguments) {
            let value = self.lower_value(node, &Shape::Any);
            self.stack.push(build_arg(keyword, value));
        }
        self.pop_call(name, name_span, stack_start)
    }

    /// Lowers an event. All arguments but its name and `:userMessage` become its context.
    pub(super) fn lower_event(&mut self, form: &'a Node<'a>) -> Expr<'a> {
        let stack_start = self.stack.len();
        let name = find_event_name(form.arguments());
        let mut user_message = None;
        let mut positional_count = 0_usize;
        for (keyword, node) in iter_entries(form.arguments()) {
            if name.is_some_and(|name| name.span == node.span) {
                continue;
            }
            let value = self.lower_value(node, &Shape::Any);
            let repeats_name = is_event_name_keyword(keyword)
                && name.is_some_and(|name| name.as_str() == value.as_str());
            match (keyword.map(|keyword| keyword.name), value.kind) {
                (Some("userMessage"), _) if self.compiler.context.protocol.is_v1() => {
                    user_message = Some(build_arg(keyword, value));
                }
                (Some("context"), ExprKind::Map(members)) => self.stack.extend_from_slice(members),
                (Some("context"), ExprKind::List([])) => {}
                (Some("context"), _) => self.stack.push(Arg::with_implicit_key("value", value)),
                (Some(_), _) if repeats_name => {}
                (Some(_), _) => self.stack.push(build_arg(keyword, value)),
                (None, _) => {
                    let key = match positional_count {
                        0 => "value",
                        index => {
                            self.concat_strings("arg_", index.format_into(&mut NumBuffer::new()))
                        }
                    };
                    self.stack.push(Arg::with_implicit_key(key, value));
                    positional_count += 1;
                }
            }
        }
        let context = pop_slice(&mut self.stack, stack_start);
        self.stack.extend(name.map(|name| Arg::with_implicit_key("name", name)));
        self.stack.extend(user_message);
        if !context.is_empty() {
            self.stack.push(Arg::with_implicit_key(
                "context",
                Expr::new(ExprKind::Map(context), form.span),
            ));
        }
        Expr::new(ExprKind::Event(self.pop_call("Event", form.head_span(), stack_start)), form.span)
    }

    /// Lowers the value of `:checks`: one call or rule, or a list of them.
    pub(super) fn lower_checks(&mut self, node: &'a Node<'a>) -> Expr<'a> {
        let items = match node.sexp {
            Sexp::Form([first, ..]) if first.items().is_empty() => std::slice::from_ref(node),
            Sexp::Form(items) | Sexp::List(items) => items,
            _ => return self.lower_value(node, &Shape::Any),
        };
        let stack_start = self.stack.len();
        for item in items {
            // `Shape::Call` accepts no list, so an unknown function is still lowered as a call.
            let mut rule = convert_call_to_check(self.lower_value(item, &Shape::Call));
            if let ExprKind::Map(members) = rule.kind {
                let members = members
                    .iter()
                    .map(|member| Arg { value: convert_call_to_check(member.value), ..*member });
                rule.kind = ExprKind::Map(self.compiler.arena().alloc_slice_fill_iter(members));
            }
            self.stack.push(Arg::from_value(rule));
        }
        Expr::new(ExprKind::List(pop_slice(&mut self.stack, stack_start)), node.span)
    }
}
