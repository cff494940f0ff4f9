//! Lowers the attributes and children of an element to the properties of its component.

use super::expression::parse_attribute_expression;
use super::lower::{ElementalLowering, resolve_tag};
use super::name_case::{names_match, resolve_property_name};
use super::parse::{Attribute, Node};
use crate::catalog::ComponentDefinition;
use crate::catalog::shape::Shape;
use crate::diagnostic::FormatDiagnostic;
use crate::format::compiler::ast::{Arg, Call, Element, Expr, ExprKind, Span};
use crate::format::compiler::cursor::{parse_number, pop_slice};
use crate::json::{ArenaVec, TypeSet, Value};

/// Returns the index of the property for children that have no `slot` attribute.
pub(super) fn find_default_slot(definition: &ComponentDefinition) -> Option<usize> {
    let table = &definition.table;
    let (list_slot, single_slot) = definition.child_slots;
    for index in [list_slot, single_slot].into_iter().flatten() {
        if matches!(table.get_by_index(index).0, "children" | "child") {
            return Some(index);
        }
    }
    let slot_count = table
        .iter()
        .filter(|(_, property)| property.shape.accepts_child() || property.shape.accepts_children())
        .count();
    if slot_count == 1 { list_slot.or(single_slot) } else { None }
}

impl<'a> ElementalLowering<'_, '_, 'a> {
    /// Returns `None`, and reports an error, if `node` is not a `ui-` element.
    pub(super) fn lower_component(&mut self, node: &Node<'a>) -> Option<Expr<'a>> {
        if !node.is_component() {
            self.compiler
                .report_error(FormatDiagnostic::TagNotComponent { tag: node.tag }, node.span);
            return None;
        }
        let arena = self.compiler.arena();
        let stack_start = self.stack.len();
        let (name, resolved) = resolve_tag(arena, &mut self.compiler.lookup, node);
        let table = resolved.definition.map(|definition| &definition.table);
        let has_template = node.children.iter().any(|child| child.tag == "template");
        let mut check_attributes = ArenaVec::new_in(arena);
        for attribute in node.attributes {
            let key = if attribute.name == "id" {
                "id"
            } else {
                resolve_property_name(arena, table, attribute.name)
            };
            let get_declared = || table.and_then(|table| table.get(key));
            let value = match key {
                "id" | "catalogId" => {
                    self.compiler.reserve_id(attribute.value);
                    Expr::from_string(attribute.value, attribute.value_span)
                }
                "slot" if get_declared().is_none() => continue,
                "path" if has_template => continue,
                "checks" | "required" | "pattern" | "errorMessage"
                    if key == "checks" || get_declared().is_none() =>
                {
                    check_attributes.push((key, attribute));
                    continue;
                }
                _ => {
                    let shape = get_declared().map_or(&Shape::Any, |property| &property.shape);
                    self.lower_attribute(attribute, shape)
                }
            };
            self.stack.push(Arg::with_key(key, attribute.name_span, value));
        }
        if !check_attributes.is_empty() {
            self.lower_checks(&check_attributes);
        }
        self.report_dropped_text(node);
        if !node.children.is_empty() {
            self.lower_children(node, resolved.definition);
        } else if let Some(definition) = resolved.definition {
            self.add_required_empty_list(definition, node.span, stack_start);
        }
        let call =
            Call { name, name_span: node.span, args: pop_slice(&mut self.stack, stack_start) };
        Some(Expr::new(ExprKind::Component(arena.alloc(Element { call, resolved })), node.span))
    }

    /// Lowers an attribute value: an expression in braces, or else text that is converted to a
    /// type that `shape` accepts.
    pub(super) fn lower_attribute(
        &mut self,
        attribute: &Attribute<'a>,
        shape: &'a Shape,
    ) -> Expr<'a> {
        let Attribute { value, value_span: span, .. } = *attribute;
        let unindented = value.trim_start();
        let text = unindented.trim_end();
        let start = span.start as usize + value.len() - unindented.len();
        let (source, source_offset) = match text.as_bytes() {
            [b'{', .., b'}'] => (&text[1..text.len() - 1], start + 1),
            _ if shape.accepts_literal(TypeSet::STRING) && !is_non_string_literal(shape, text) => {
                let text =
                    shape.enum_values().map_or(text, |variants| match_enum_variant(variants, text));
                return Expr::from_string(text, span);
            }
            [b'[', ..] => (text, start),
            _ => return Expr::new(ExprKind::Literal(parse_scalar(text, shape)), span),
        };
        parse_attribute_expression(self.cursor, source, source_offset).unwrap_or_else(|error| {
            self.compiler.context.add_diagnostic(FormatDiagnostic::Parse(error.kind), error.offset);
            Expr::new(ExprKind::Invalid, span)
        })
    }

    /// Adds the argument `checks` for the attributes `checks`, `required` and `pattern`.
    /// `error-message` is the message of each check that has none. `attributes` is not empty.
    fn lower_checks(&mut self, attributes: &[(&'a str, &'a Attribute<'a>)]) {
        let arena = self.compiler.arena();
        let stack_start = self.stack.len();
        let message =
            attributes.iter().find(|(key, _)| *key == "errorMessage").map(|(_, attribute)| {
                Arg::with_implicit_key(
                    "message",
                    Expr::from_string(attribute.value, attribute.value_span),
                )
            });
        let build_check = |call: Call<'a>, span| {
            let args = message.into_iter().chain(call.args.iter().copied());
            let args = ArenaVec::from_iter_in(args, arena).into_bump_slice();
            Arg::from_value(Expr::new(ExprKind::Check(arena.alloc(Call { args, ..call })), span))
        };
        for &(key, attribute) in attributes {
            let Attribute { name_span, value, value_span, .. } = *attribute;
            match key {
                "required" if !matches!(value, "false" | "{false}") => {
                    let call = Call { name: key, name_span, args: &[] };
                    self.stack.push(build_check(call, name_span));
                }
                "pattern" => {
                    let args = arena
                        .alloc([Arg::with_implicit_key(key, Expr::from_string(value, value_span))]);
                    let call = Call { name: "regex", name_span, args };
                    self.stack.push(build_check(call, value_span));
                }
                "checks" => {
                    let checks = self.lower_attribute(attribute, &Shape::Type(TypeSet::LIST));
                    let rules = match checks.kind {
                        ExprKind::List(rules) => rules,
                        _ => &[Arg::from_value(checks)],
                    };
                    self.stack.extend(rules.iter().map(|rule| match rule.value.kind {
                        ExprKind::Call(call) => build_check(*call, rule.value.span),
                        _ => *rule,
                    }));
                }
                _ => {}
            }
        }
        let (_, first) = attributes[0];
        let rules = ExprKind::List(pop_slice(&mut self.stack, stack_start));
        self.stack.push(Arg::with_key(
            "checks",
            first.name_span,
            Expr::new(rules, first.value_span),
        ));
    }

    fn lower_children(&mut self, node: &Node<'a>, definition: Option<&'a ComponentDefinition>) {
        let arena = self.compiler.arena();
        let table = definition.map(|definition| &definition.table);
        let default_key = definition.and_then(|definition| {
            Some(definition.table.get_by_index(find_default_slot(definition)?).0)
        });
        let mut slotted = ArenaVec::with_capacity_in(node.children.len(), arena);
        for child in node.children {
            let explicit_slot = child
                .get("slot")
                .map(|slot| (resolve_property_name(arena, table, slot.value), slot.value_span));
            let slot = explicit_slot.or(default_key.map(|key| (key, child.span)));
            match child.tag {
                "script" => match explicit_slot {
                    Some((key, key_span)) => {
                        let value = self.parse_script_json(child);
                        self.stack.push(Arg::with_key(key, key_span, value));
                    }
                    None => {
                        self.compiler.report_error(FormatDiagnostic::ScriptWithoutSlot, child.span)
                    }
                },
                "template" => {
                    let (key, key_span) = slot.unwrap_or(("children", child.span));
                    let value = self.lower_template(node, child);
                    self.stack.push(Arg::with_key(key, key_span, value));
                }
                _ => {
                    let Some(component) = self.lower_component(child) else { continue };
                    match slot {
                        Some((key, key_span)) => {
                            slotted.push(Arg::with_key(key, key_span, component))
                        }
                        None => self.detached_components.push(component),
                    }
                }
            }
        }
        if slotted.iter().any(|child| child.key != slotted[0].key) {
            slotted.sort_by_key(|child| {
                (table.zip(child.key).and_then(|(table, key)| table.find_index(key)), child.key)
            });
        }
        for group in slotted.into_bump_slice().chunk_by(|left, right| left.key == right.key) {
            let first = group[0];
            if group.len() == 1 && !is_child_list(definition, first.key.unwrap_or_default()) {
                self.stack.push(first);
            } else {
                self.stack.push(Arg {
                    value: Expr::new(ExprKind::List(group), first.value.span),
                    ..first
                });
            }
        }
    }

    /// For an element with no children, adds an empty list for its default slot, if that is a
    /// required list that no argument from the index `stack_start` on provides.
    fn add_required_empty_list(
        &mut self,
        definition: &'a ComponentDefinition,
        span: Span,
        stack_start: usize,
    ) {
        if definition.child_slots.0.is_some()
            && let Some(index) = find_default_slot(definition)
            && let (key, property) = definition.table.get_by_index(index)
            && property.is_required
            && is_child_list(Some(definition), key)
            && self.stack[stack_start..].iter().all(|arg| arg.key != Some(key))
        {
            self.stack.push(Arg::with_implicit_key(key, Expr::new(ExprKind::List(&[]), span)));
        }
    }

    fn lower_template(&mut self, parent: &Node<'a>, template: &Node<'a>) -> Expr<'a> {
        let stack_start = self.stack.len();
        if let Some(attribute) = template.get("path").or(parent.get("path")) {
            let path = self.lower_attribute(attribute, &Shape::Any);
            self.stack.push(Arg::from_value(path));
        }
        for child in template.children {
            let component = self.lower_component(child);
            self.stack.extend(component.map(Arg::from_value));
        }
        let args = pop_slice(&mut self.stack, stack_start);
        let call = Call { name: "template", name_span: template.span, args };
        Expr::new(ExprKind::Template(self.compiler.arena().alloc(call)), template.span)
    }
}

/// Returns true if the property `key` of the component is a list of children.
fn is_child_list(definition: Option<&ComponentDefinition>, key: &str) -> bool {
    key == "children"
        || definition
            .and_then(|definition| definition.table.get(key))
            .is_some_and(|property| property.shape.accepts_children())
}

/// Converts `text` to a boolean if `shape` accepts one, or else to a number or a string. An empty
/// value is `true`, as in HTML.
fn parse_scalar<'a>(text: &'a str, shape: &Shape) -> Value<'a> {
    let is_true = text.is_empty() || text.eq_ignore_ascii_case("true");
    if (is_true || text.eq_ignore_ascii_case("false")) && shape.accepts_literal(TypeSet::BOOLEAN) {
        return Value::Bool(is_true);
    }
    parse_number(text).unwrap_or(Value::Str(text))
}

/// Returns the variant that equals `text`, exactly or else ignoring case, `-` and `_`. Returns
/// `text` if there is none.
fn match_enum_variant<'a>(variants: &'a [Box<str>], text: &'a str) -> &'a str {
    let exact = variants.iter().find(|variant| ***variant == *text);
    let variant = exact.or_else(|| variants.iter().find(|variant| names_match(variant, text)));
    variant.map_or(text, |variant| variant)
}

/// Returns true if `text` is a number or a boolean, and `shape` rejects it as a string.
#[inline]
fn is_non_string_literal(shape: &Shape, text: &str) -> bool {
    matches!(shape, Shape::All(_) | Shape::Union { .. } | Shape::Subschema(_))
        && (matches!(text, "true" | "false") || parse_number(text).is_some())
        && !accepts_string(shape, text)
}

fn accepts_string(shape: &Shape, text: &str) -> bool {
    let value = Value::Str(text);
    shape.matches(&value, &mut Default::default(), &|leaf, _| match leaf {
        Shape::Enum(variants) => variants.iter().any(|variant| **variant == *text),
        Shape::Subschema(schema) => schema.is_valid(value),
        _ => leaf.accepts_literal(TypeSet::STRING),
    })
}
