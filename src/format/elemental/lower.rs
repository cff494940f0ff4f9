//! Lowers the top-level elements of a block: bodies, scripts, deletions and renderer calls.

use super::name_case;
use super::parse::{Attribute, Node, parse_block};
use crate::catalog::ComponentDefinition;
use crate::catalog::shape::Shape;
use crate::diagnostic::{FormatDiagnostic, ParseErrorKind, RepairKind};
use crate::format::compiler::Compiler;
use crate::format::compiler::ast::{Arg, Call, Expr, ExprKind, PropertyPath, ResolvedName, Span};
use crate::format::compiler::catalog_lookup::CatalogLookup;
use crate::format::compiler::cursor::{Cursor, ParseResult, new_stack, pop_slice};
use crate::format::compiler::messages::SurfaceDeclaration;
use crate::json::{ArenaVec, TypeSet, Value};
use bumpalo::Bump;

const DELETE_SURFACE_TAG: &str = "ui-delete-surface";
const CALL_FUNCTION_TAG: &str = "ui-call-function";

/// Lowers elements to the syntax tree that the compiler accepts.
pub(super) struct ElementalLowering<'c, 's, 'a> {
    pub compiler: &'c mut Compiler<'s, 'a>,
    /// Parses the expressions in attributes.
    pub cursor: &'c mut Cursor<'a>,
    /// The arguments of all open elements.
    pub stack: ArenaVec<'a, Arg<'a>>,
    /// The components that are not the value of a property of their parent element. They are
    /// referenced by id.
    pub detached_components: ArenaVec<'a, Expr<'a>>,
}

/// Parses and compiles all the text of `cursor`.
pub(in crate::format) fn compile_block<'a>(
    cursor: &mut Cursor<'a>,
    compiler: &mut Compiler<'_, 'a>,
) -> ParseResult<()> {
    let arena = cursor.arena;
    let mut lookup = compiler.lookup;
    let nodes = parse_block(cursor, |node| {
        if !node.is_component() {
            return false;
        }
        let (_, resolved) = resolve_tag(arena, &mut lookup, node);
        resolved.definition.is_some_and(|definition| definition.is_leaf)
    })?;
    if nodes.is_empty() {
        return Err(cursor.error_at(0, ParseErrorKind::NoElement));
    }
    let stack = new_stack(arena, cursor.text.len(), 32);
    let detached_components = ArenaVec::new_in(arena);
    let mut lowering = ElementalLowering { compiler, cursor, stack, detached_components };
    // A script or a link outside a body belongs to the next body, or else to the last one.
    let last_body_index = nodes.iter().rposition(|node| node.tag == "body");
    let mut siblings_start = 0;
    for (index, node) in nodes.iter().enumerate() {
        match node.tag {
            "body" => {
                let siblings_end = if Some(index) == last_body_index { nodes.len() } else { index };
                lowering.lower_body(node, &nodes[siblings_start..siblings_end]);
                siblings_start = index;
            }
            DELETE_SURFACE_TAG | CALL_FUNCTION_TAG => lowering.lower_operation(node),
            "script" | "link" if last_body_index.is_some() => {}
            tag => lowering
                .compiler
                .report_error(FormatDiagnostic::ElementOutsideBody { tag }, node.span),
        }
    }
    Ok(())
}

/// Returns the name of the component for the `ui-` element `node`, and its definition.
pub(super) fn resolve_tag<'a>(
    arena: &'a Bump,
    lookup: &mut CatalogLookup<'a>,
    node: &Node<'a>,
) -> (&'a str, ResolvedName<'a, ComponentDefinition>) {
    let catalog_id = node.catalog_id();
    let name = name_case::to_camel_case(arena, &node.tag["ui-".len()..], true);
    let resolved = lookup.resolve_component(name, catalog_id);
    // A tag does not encode the capitalization of a name such as `QRCode`.
    if resolved.definition.is_none()
        && let Some(declared) =
            lookup.component_names().find(|declared| name_case::names_match(declared, name))
    {
        return (declared, lookup.resolve_component(declared, catalog_id));
    }
    (name, resolved)
}

/// Returns the `href` of `node`, and its span, if `node` is `<link rel="catalog">`.
fn get_linked_catalog_id<'a>(node: &Node<'a>) -> Option<(&'a str, Span)> {
    if node.tag != "link" || node.get("rel")?.value != "catalog" {
        return None;
    }
    Some(node.get("href").map_or(("", node.span), |href| (href.value, href.value_span)))
}

impl<'a> ElementalLowering<'_, '_, 'a> {
    /// Compiles a deletion or a renderer call.
    fn lower_operation(&mut self, node: &Node<'a>) {
        let is_deletion = node.tag == DELETE_SURFACE_TAG;
        let (tag, attribute) = if is_deletion {
            (DELETE_SURFACE_TAG, "surface-id")
        } else {
            (CALL_FUNCTION_TAG, "name")
        };
        match node.get(attribute) {
            Some(id) if is_deletion => {
                self.compiler.emit_deletion(&Expr::from_string(id.value, id.value_span))
            }
            Some(name) => self.lower_renderer_call(node, name),
            None => {
                self.compiler
                    .report_error(FormatDiagnostic::MissingAttribute { tag, attribute }, node.span);
            }
        }
    }

    fn lower_renderer_call(&mut self, node: &Node<'a>, name: &Attribute<'a>) {
        self.compiler.open_surface(self.compiler.declare_default_surface(node.span));
        let function =
            self.compiler.lookup.resolve_function(name.value, node.catalog_id()).definition;
        let shape = function.map_or(&Shape::Any, |function| &function.arguments);
        let arena = self.compiler.arena();
        let stack_start = self.stack.len();
        for attribute in node.attributes {
            let key = match name_case::resolve_property_name(
                arena,
                shape.property_table(),
                attribute.name,
            ) {
                "name" | "wantResponse" => continue,
                "id" => "functionCallId",
                key => key,
            };
            let value = self.lower_attribute(attribute, shape.member_shape(key));
            self.stack.push(Arg::with_key(key, attribute.name_span, value));
        }
        for script in node.children {
            let Some(slot) = script.get("slot") else { continue };
            let value = self.parse_script_json(script);
            if let ("args", ExprKind::Literal(Value::Object(members))) = (slot.value, value.kind) {
                for member in members {
                    let argument = Expr::new(ExprKind::Literal(member.value), value.span);
                    self.stack.push(Arg::with_implicit_key(member.key, argument));
                }
            } else {
                let key =
                    name_case::resolve_property_name(arena, shape.property_table(), slot.value);
                self.stack.push(Arg::with_implicit_key(key, value));
            }
        }
        let args = pop_slice(&mut self.stack, stack_start);
        self.compiler.emit_renderer_call(&Call {
            name: name.value,
            name_span: name.value_span,
            args,
        });
    }

    /// Returns the surface that the attributes of `body` declare, and whether it is an update.
    fn lower_body_attributes(&mut self, body: &Node<'a>) -> (SurfaceDeclaration<'a>, bool) {
        let mut surface = self.compiler.declare_default_surface(body.span);
        let mut is_update = false;
        let stack_start = self.stack.len();
        for attribute in body.attributes {
            match name_case::resolve_property_name(self.compiler.arena(), None, attribute.name) {
                "id" => {
                    surface.id = attribute.value;
                    surface.span = attribute.value_span;
                }
                "update" => {
                    let true_values = ["", "true", "{true}"];
                    is_update =
                        true_values.iter().any(|text| text.eq_ignore_ascii_case(attribute.value));
                }
                key => {
                    let shape = match key {
                        "sendDataModel" => &Shape::Type(TypeSet::BOOLEAN),
                        _ => &Shape::Any,
                    };
                    let value = self.lower_attribute(attribute, shape);
                    self.stack.push(Arg::with_key(key, attribute.name_span, value));
                }
            }
        }
        surface.options = pop_slice(&mut self.stack, stack_start);
        (surface, is_update)
    }

    /// Compiles `body`, with the scripts and links among `siblings`.
    fn lower_body(&mut self, body: &Node<'a>, siblings: &'a [Node<'a>]) {
        let (mut surface, is_update) = self.lower_body_attributes(body);
        let siblings = siblings.iter().filter(|node| matches!(node.tag, "script" | "link"));
        let nodes = siblings.chain(body.children);
        surface.catalog_id = nodes.clone().find_map(get_linked_catalog_id);
        self.compiler.open_surface(surface);
        self.report_dropped_text(body);
        let mut has_data = false;
        let mut operations = ArenaVec::new_in(self.compiler.arena());
        for node in nodes {
            match node.tag {
                "link" => {}
                DELETE_SURFACE_TAG | CALL_FUNCTION_TAG => operations.push(node),
                "script" => {
                    let (path, path_span) = node
                        .get("path")
                        .map_or(("/", node.span), |path| (path.value, path.value_span));
                    let value = self.parse_script_json(node);
                    self.compiler.add_data_assignment(path, path_span, Some(&value));
                    has_data = true;
                }
                _ => {
                    let component = self.lower_component(node);
                    self.detached_components.extend(component);
                }
            }
        }
        let has_components = !self.detached_components.is_empty();
        let has_other_content = has_data || !operations.is_empty();
        // A parent is lowered after its children, but is emitted before them.
        self.detached_components.sort_by_key(|component| component.span.start);
        for component in self.detached_components.drain(..) {
            self.compiler.lower_value(&component, &Shape::Child, &PropertyPath::new(""));
        }
        if is_update && !has_components && !has_other_content {
            self.compiler.report_error(FormatDiagnostic::EmptyUpdate, body.span);
        } else if is_update || (!has_components && has_other_content) {
            self.compiler.emit_updates();
        } else {
            self.compiler.emit_creation();
        }
        for operation in operations {
            self.lower_operation(operation);
        }
    }

    /// Parses the content of `script`. Reports an error and returns `{}` if it is not JSON.
    pub fn parse_script_json(&mut self, script: &Node<'a>) -> Expr<'a> {
        let (content, content_span) = script.text.unwrap_or(("", script.span));
        let start = content_span.start as usize + content.len() - content.trim_start().len();
        let text = content.trim();
        let value = match crate::json::parse::parse_document(self.compiler.arena(), text.as_bytes())
        {
            Ok(value) => value,
            Err(_) if text.is_empty() && script.get("path").or(script.get("slot")).is_none() => {
                Value::Object(&[])
            }
            Err(error) => {
                let offset = start + find_offset(text, error.line, error.column);
                let diagnostic = FormatDiagnostic::InvalidScriptJson {
                    reason: error.reason,
                    is_too_deep: error.too_deep,
                };
                self.compiler.report_error(diagnostic, Span::new(offset..offset));
                Value::Object(&[])
            }
        };
        Expr::new(ExprKind::Literal(value), Span::new(start..start + text.len()))
    }

    /// Reports the text directly inside `node`, which is never displayed.
    pub fn report_dropped_text(&mut self, node: &Node<'a>) {
        if let Some((_, span)) = node.text {
            self.compiler.report_repair(RepairKind::TextBetweenElements, span);
        }
    }
}

/// Returns the byte offset in `text` of `line` and `column`, both of which start at 1.
fn find_offset(text: &str, line: usize, column: usize) -> usize {
    let line_start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let character = text[line_start..].char_indices().nth(column - 1);
    character.map_or(text.len(), |(offset, _)| line_start + offset)
}
