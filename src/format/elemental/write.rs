//! Writes Elemental. A component is nested in the first parent that references it, and is
//! referenced by id everywhere else.

use super::component::find_default_slot;
use super::expression::PATH_BYTES;
use super::name_case::{resolve_property_name, write_kebab_case};
use crate::ascii::has_byte;
use crate::catalog::shape::PropertyTable;
use crate::format::compiler::ast::{Arg, Call, Expr, ExprKind};
use crate::format::decompiler::portability::UnportableForm;
use crate::format::decompiler::print::{Printer, write_delimited, write_indent, write_quoted};
use crate::format::decompiler::sections::{ComponentNode, Section};
use crate::json::{ArenaVec, write};
use crate::protocol::message::MessageKind;

struct ExpressionPrinter {
    /// The key of a binding in the section's protocol version.
    path_key: &'static str,
}

/// A component that is written inside the element of its parent.
enum ChildElement<'a> {
    Component {
        component: &'a ComponentNode<'a>,
        /// `None` if the component is in the default slot.
        slot: Option<&'a str>,
    },
    Template {
        component: &'a ComponentNode<'a>,
        /// `None` if the template is in the default slot and the parent has the `path` attribute.
        slot_and_path: Option<(&'a str, Expr<'a>)>,
    },
}

pub(crate) fn write_section(out: &mut String, section: &mut Section<'_, '_>) {
    if let Some(call) = section.call {
        write_renderer_call(out, section, &call);
        return;
    }
    if section.kind == MessageKind::Delete {
        out.push_str("<ui-delete-surface");
        write_attribute(out, "surface-id", section.surface_id);
        out.push_str(" />\n");
        return;
    }
    let creates_surface = section.kind == MessageKind::Create;
    out.push_str("<body");
    write_attribute(out, "id", section.surface_id);
    for option in section.options {
        write_argument(out, section, None, option);
    }
    out.push_str(if creates_surface { ">\n" } else { " update>\n" });
    if let Some(id) = section.catalog_id {
        out.push_str("  <link rel=\"catalog\"");
        write_attribute(out, "href", id);
        out.push_str(" />\n");
    }
    // A body with data and no component compiles to an update, so an empty body precedes it.
    if creates_surface && section.components.is_empty() && section.data.is_some() {
        out.push_str("</body>\n<body");
        write_attribute(out, "id", section.surface_id);
        out.push_str(" update>\n");
    }
    if section.data.is_some() || section.kind == MessageKind::Data {
        write_data_script(out, section);
    }
    section.for_each_top_level(|section, component| {
        write_element(out, section, component, None, 1);
    });
    out.push_str("</body>\n");
}

fn write_data_script(out: &mut String, section: &Section<'_, '_>) {
    out.push_str("  <script type=\"application/json\"");
    if section.kind == MessageKind::Data {
        write_attribute(out, "path", section.data_path);
    }
    out.push('>');
    let start = out.len();
    write::write_compact(out, &section.data.unwrap_or_default());
    // `</` in a string could close the script.
    if out[start..].contains("</") {
        let escaped = out.split_off(start).replace("</", "<\\/");
        out.push_str(&escaped);
    }
    out.push_str("</script>\n");
}

fn write_renderer_call<'a>(out: &mut String, section: &Section<'_, 'a>, call: &Call<'a>) {
    // The element itself has the attributes `name` and `id`, so such arguments go in scripts.
    let has_reserved_key = |arg: &&Arg<'a>| matches!(arg.key, Some("name" | "id"));
    out.push_str("<ui-call-function");
    write_attribute(out, "name", call.name);
    for arg in call.args.iter().filter(|arg| !has_reserved_key(arg)) {
        let key = arg.key.map(|key| if key == "functionCallId" { "id" } else { key });
        write_argument(out, section, None, &Arg { key, ..*arg });
    }
    out.push('>');
    for arg in call.args.iter().filter(has_reserved_key) {
        if let ExprKind::Literal(value) = arg.value.kind {
            out.push_str("<script type=\"application/json\"");
            write_attribute(out, "slot", arg.key.unwrap_or_default());
            out.push('>');
            write::write_compact(out, &value);
            out.push_str("</script>");
        }
    }
    out.push_str("</ui-call-function>\n");
}

fn write_element<'a>(
    out: &mut String,
    section: &mut Section<'_, 'a>,
    component: &ComponentNode<'a>,
    slot: Option<&str>,
    depth: usize,
) {
    write_indent(out, depth);
    out.push_str("<ui-");
    let name_start = out.len();
    write_kebab_case(out, component.type_name);
    let name_range = name_start..out.len();
    write_attribute(out, "id", component.id);
    if let Some(slot) = slot {
        write_attribute(out, "slot", slot);
    }
    let children = write_properties(out, section, component, depth);
    if children.is_empty() {
        out.push_str(" />\n");
        return;
    }
    out.push_str(">\n");
    for child in children {
        write_child(out, section, child, depth + 1);
    }
    write_indent(out, depth);
    out.push_str("</ui-");
    out.extend_from_within(name_range);
    out.push_str(">\n");
}

/// Appends the properties of `component` that are attributes, and returns the claimed children.
fn write_properties<'a>(
    out: &mut String,
    section: &mut Section<'_, 'a>,
    component: &ComponentNode<'a>,
    depth: usize,
) -> ArenaVec<'a, ChildElement<'a>> {
    let definition = component.definition;
    let table = definition.map(|definition| &definition.table);
    let default_key = definition.and_then(|definition| {
        Some(definition.table.get_by_index(find_default_slot(definition)?).0)
    });
    let mut children = ArenaVec::new_in(section.arena);
    for arg in component.properties.iter().chain(component.mixins) {
        let slot = if arg.key == default_key { None } else { arg.key };
        if let ExprKind::Template(Call { args: [path, child], .. }) = arg.value.kind
            && let Some(&[component]) = section.claim_children(&child.value, depth)
        {
            let mut slot_and_path = None;
            if let Some(key) = arg.key
                && (slot.is_some() || table.is_some_and(|table| table.find_index("path").is_some()))
            {
                slot_and_path = Some((key, path.value));
            } else {
                write_argument(out, section, None, &Arg::with_implicit_key("path", path.value));
            }
            children.push(ChildElement::Template { component, slot_and_path });
        } else if let Some(claimed) = section.claim_children(&arg.value, depth) {
            children.extend(
                claimed.iter().map(|component| ChildElement::Component { component, slot }),
            );
        } else {
            // The components that it references follow at the top level. The official SDK would
            // make nested ones children of an ancestor.
            write_argument(out, section, table, arg);
            if arg.key == Some("children") && slot.is_none() {
                section.unportable_form = Some(UnportableForm::ChildIdsInAttribute);
            }
        }
    }
    children
}

fn write_child<'a>(
    out: &mut String,
    section: &mut Section<'_, 'a>,
    child: ChildElement<'a>,
    depth: usize,
) {
    match child {
        ChildElement::Component { component, slot } => {
            write_element(out, section, component, slot, depth);
        }
        ChildElement::Template { component, slot_and_path } => {
            write_indent(out, depth);
            out.push_str("<template");
            if let Some((slot, path)) = slot_and_path {
                write_attribute(out, "slot", slot);
                write_argument(out, section, None, &Arg::with_implicit_key("path", path));
            }
            out.push_str(">\n");
            write_element(out, section, component, None, depth + 1);
            write_indent(out, depth);
            out.push_str("</template>\n");
        }
    }
}

/// Appends `arg` as an attribute. `table` has the properties of the element's component.
fn write_argument<'a>(
    out: &mut String,
    section: &Section<'_, 'a>,
    table: Option<&'a PropertyTable>,
    arg: &Arg<'a>,
) {
    let key = arg.key.unwrap_or_default();
    let is_action =
        table.and_then(|table| table.get(key)).is_some_and(|entry| entry.shape.accepts_action());
    out.push(' ');
    if is_action && resolve_property_name(section.arena, table, "onclick") == key {
        out.push_str("onclick");
    } else {
        if is_action && !key.starts_with("on") {
            out.push_str("on-");
        }
        write_kebab_case(out, key);
    }
    out.push_str("=\"");
    let start = out.len();
    if let Some(text) = arg.value.as_str()
        && can_write_verbatim(text)
    {
        out.push_str(text);
    } else {
        let printer = ExpressionPrinter { path_key: section.protocol.path_key() };
        out.push('{');
        printer.write_expression(out, &arg.value);
        out.push('}');
    }
    close_attribute_value(out, start);
}

/// Returns true if an attribute whose value is `text` parses as that same string.
fn can_write_verbatim(text: &str) -> bool {
    text.trim().len() == text.len() && !text.starts_with('{') && !text.contains(char::is_control)
}

#[inline]
fn write_attribute(out: &mut String, name: &str, value: &str) {
    out.push(' ');
    out.push_str(name);
    out.push_str("=\"");
    let start = out.len();
    out.push_str(value);
    close_attribute_value(out, start);
}

/// Escapes `out[start..]` and appends the closing quote.
fn close_attribute_value(out: &mut String, start: usize) {
    // HTML does not decode `&name=`, so the query of a URL can stay readable.
    let starts_with_query_parameter = |text: &str| {
        text.trim_start_matches(|next: char| next.is_ascii_alphanumeric()).starts_with('=')
    };
    if has_byte(&out[start..], |byte| matches!(byte, b'"' | b'&')) {
        let value = out.split_off(start);
        for (offset, character) in value.char_indices() {
            match character {
                '"' => out.push_str("&quot;"),
                '&' if !starts_with_query_parameter(&value[offset + 1..]) => out.push_str("&amp;"),
                _ => out.push(character),
            }
        }
    }
    out.push('"');
}

impl<'a> Printer<'a> for ExpressionPrinter {
    fn write_string(&self, out: &mut String, text: &str) {
        write_quoted(out, b'\'', text);
    }

    fn write_special_form(&self, out: &mut String, expr: &Expr<'a>) {
        match expr.kind {
            ExprKind::Path("") => out.push_str("$this"),
            ExprKind::Path(path)
                if !matches!(path, "this" | ".")
                    && path.bytes().all(|byte| PATH_BYTES[usize::from(byte)]) =>
            {
                out.extend(["$", path]);
            }
            ExprKind::Path(path) => self.write_binding(out, self.path_key, path),
            ExprKind::Name(id) => self.write_string(out, id),
            ExprKind::Template(Call {
                args: [Arg { value: Expr { kind: ExprKind::Path(path), .. }, .. }, child],
                ..
            }) => {
                out.push_str("{componentId: ");
                self.write_special_form(out, &child.value);
                out.push_str(", path: ");
                self.write_string(out, path);
                out.push('}');
            }
            ExprKind::Call(call) | ExprKind::Check(call) | ExprKind::Event(call) => {
                let is_positional =
                    matches!(expr.kind, ExprKind::Event(_)) && call.get("userMessage").is_none();
                out.push_str(call.name);
                write_delimited(out, ["(", ", ", ")"], call.args, |out, arg| {
                    if !is_positional && let Some(key) = arg.key {
                        out.extend([key, ": "]);
                    }
                    self.write_expression(out, &arg.value);
                });
            }
            _ => {}
        }
    }
}
