//! Writes Atom. A component is nested in the first parent that references it, and is referenced
//! by id everywhere else.

use super::parse::{KEYWORD_BYTES, is_symbol_byte};
use super::template::DEFAULT_ITEM_VARIABLE;
use crate::catalog::ComponentDefinition;
use crate::format::compiler::ast::{Arg, Call, Expr, ExprKind};
use crate::format::decompiler::portability::UnportableForm;
use crate::format::decompiler::print::{write_delimited, write_indent};
use crate::format::decompiler::sections::{ComponentNode, Section};
use crate::json::{Value, pointer, write};
use crate::protocol::message::MessageKind;

pub(crate) fn write_section(out: &mut String, section: &mut Section<'_, '_>) {
    out.push_str(match section.kind {
        MessageKind::Create => "(surface ",
        MessageKind::Components => "(updateComponents ",
        MessageKind::Data => "(updateDataModel ",
        MessageKind::Delete => "(deleteSurface ",
        MessageKind::Call | MessageKind::Response => "(callFunction ",
    });
    write::write_string(out, section.call.map_or(section.surface_id, |call| call.name));
    if let Some(id) = section.catalog_id {
        out.push_str(" :catalogId ");
        write::write_string(out, id);
    }
    let args = section.call.map_or(section.options, |call| call.args);
    write_arguments(out, section, args, 0);
    if section.kind == MessageKind::Data {
        out.push_str(" :path ");
        write::write_string(out, section.data_path);
        if let Some(value) = &section.data {
            out.push_str(" :value ");
            write_literal(out, value);
        }
    }
    out.push_str(")\n");
    if section.kind == MessageKind::Create
        && let Some(data) = &section.data
    {
        write_initial_data(out, data);
    }
    section.for_each_top_level(|section, component| {
        write_component(out, section, component, 0);
        out.push('\n');
    });
}

/// Appends a `data` form with one path for each key of `data`, or with the root path if a key
/// cannot be written in a path.
fn write_initial_data(out: &mut String, data: &Value<'_>) {
    let is_path_segment = |key: &str| is_keyword(key) && pointer::validate_path(key).is_ok();
    out.push_str("(data");
    if data.members().iter().all(|member| is_path_segment(member.key)) {
        for member in data.members() {
            out.extend([" $/", member.key, " "]);
            write_literal(out, &member.value);
        }
    } else {
        out.push_str(" $/ ");
        write_literal(out, data);
    }
    out.push_str(")\n");
}

/// Returns true if `key` can be written as `:key`.
fn is_keyword(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| KEYWORD_BYTES[usize::from(byte)])
}

fn write_key(out: &mut String, key: &str) {
    if is_keyword(key) {
        out.extend([":", key]);
    } else {
        write::write_string(out, key);
    }
    out.push(' ');
}

/// Returns true if the parser would convert the string literal `text` to a path.
fn parses_as_path(text: &str) -> bool {
    text.strip_prefix('$')
        .is_some_and(|rest| !rest.starts_with(|next: char| next == '{' || next.is_ascii_digit()))
}

fn write_literal(out: &mut String, value: &Value<'_>) {
    match *value {
        // An escaped `$` does not start a path.
        Value::Str(text) if parses_as_path(text) => {
            let dollar_offset = out.len() + 1;
            write::write_string(out, text);
            out.replace_range(dollar_offset..=dollar_offset, "\\u0024");
        }
        // The official SDK would remove the tag from the string.
        Value::Str(text) if text.contains("<a2ui") => {
            let start = out.len();
            write::write_string(out, text);
            let escaped = out.split_off(start).replace("<a2ui", "\\u003ca2ui");
            out.push_str(&escaped);
        }
        Value::List(items) => write_delimited(out, ["[", " ", "]"], items, write_literal),
        Value::Object(members) => write_delimited(out, ["(", " ", ")"], members, |out, member| {
            write_key(out, member.key);
            write_literal(out, &member.value);
        }),
        _ => write::write_compact(out, value),
    }
}

/// Returns the property that takes the children written without a key, if only one can.
fn find_implicit_slot(definition: &ComponentDefinition) -> Option<&str> {
    match definition.child_slots {
        (Some(index), None) | (None, Some(index)) => Some(definition.table.get_by_index(index).0),
        _ => None,
    }
}

fn write_component<'a>(
    out: &mut String,
    section: &mut Section<'_, 'a>,
    component: &ComponentNode<'a>,
    depth: usize,
) {
    out.extend(["(", component.type_name]);
    let is_id_implied = component.id == "root" && depth == 0 && section.kind == MessageKind::Create;
    if !is_id_implied {
        out.push_str(" :id ");
        write::write_string(out, component.id);
    }
    // The children in the implicit slot come last, each on its own line.
    let implicit_slot = component.definition.and_then(find_implicit_slot);
    let mut children: &[_] = &[];
    for arg in component.properties.iter().chain(component.mixins) {
        if arg.key == implicit_slot
            && let Some(claimed) = section.claim_children(&arg.value, depth + 1)
        {
            children = claimed;
        } else {
            write_argument(out, section, arg, depth);
        }
    }
    for child in children {
        write_child(out, section, child, depth);
    }
    out.push(')');
}

/// Appends `child` on a new line. `depth` is that of its parent.
fn write_child<'a>(
    out: &mut String,
    section: &mut Section<'_, 'a>,
    child: &ComponentNode<'a>,
    depth: usize,
) {
    out.truncate(out.trim_end_matches(' ').len());
    out.push('\n');
    write_indent(out, depth + 1);
    write_component(out, section, child, depth + 1);
}

fn write_arguments<'a>(
    out: &mut String,
    section: &mut Section<'_, 'a>,
    args: &[Arg<'a>],
    depth: usize,
) {
    for arg in args {
        write_argument(out, section, arg, depth);
    }
}

fn write_argument<'a>(
    out: &mut String,
    section: &mut Section<'_, 'a>,
    arg: &Arg<'a>,
    depth: usize,
) {
    out.push(' ');
    write_key(out, arg.key.unwrap_or_default());
    write_expression(out, section, &arg.value, depth);
}

fn write_path(out: &mut String, path: &str) {
    let has_short_form = path.starts_with('/')
        && path[1..].split('/').next() != Some(DEFAULT_ITEM_VARIABLE)
        && path.bytes().all(|byte| is_symbol_byte(byte) && byte != b'<');
    if has_short_form {
        out.extend(["$", path]);
    } else {
        out.push_str("(@path ");
        write::write_string(out, path);
        out.push(')');
    }
}

fn write_expression<'a>(
    out: &mut String,
    section: &mut Section<'_, 'a>,
    expr: &Expr<'a>,
    depth: usize,
) {
    match expr.kind {
        ExprKind::Literal(value) => write_literal(out, &value),
        ExprKind::Path(path) => write_path(out, path),
        ExprKind::Name(id) => match section.claim_component(id, depth + 1) {
            Some(child) => write_child(out, section, child, depth),
            None => write::write_string(out, id),
        },
        ExprKind::List(items) => write_delimited(out, ["[", " ", "]"], items, |out, item| {
            write_expression(out, section, &item.value, depth);
        }),
        ExprKind::Map(members) => write_delimited(out, ["(", " ", ")"], members, |out, member| {
            write_key(out, member.key.unwrap_or_default());
            write_expression(out, section, &member.value, depth);
        }),
        ExprKind::Call(call) | ExprKind::Check(call) => {
            out.extend(["(", call.name]);
            write_arguments(out, section, call.args, depth);
            out.push(')');
        }
        ExprKind::Event(call) => write_event(out, section, call, depth),
        ExprKind::Template(Call {
            args: [path, Arg { value: Expr { kind: ExprKind::Name(id), .. }, .. }],
            ..
        }) => {
            out.push_str("(template :items ");
            write_expression(out, section, &path.value, depth);
            if let Some(child) = section.claim_component(id, depth + 1) {
                write_child(out, section, child, depth);
            } else {
                section.unportable_form = Some(UnportableForm::TemplateById);
                out.push_str(" :componentId ");
                write_literal(out, &Value::Str(id));
            }
            out.push(')');
        }
        _ => {}
    }
}

/// Appends an event. The members of its context become arguments if none has a reserved key.
fn write_event<'a>(out: &mut String, section: &mut Section<'_, 'a>, call: &Call<'a>, depth: usize) {
    let can_be_argument = |member: &Arg<'_>| {
        member.key.is_some_and(|key| {
            is_keyword(key)
                && !matches!(key, "name" | "action" | "event" | "context" | "userMessage")
        })
    };
    out.push_str("(Event ");
    for arg in call.args {
        match (arg.key, arg.value.kind) {
            (Some("name"), ExprKind::Literal(name)) => write_literal(out, &name),
            (Some("context"), ExprKind::Map(members)) if members.iter().all(can_be_argument) => {
                write_arguments(out, section, members, depth);
            }
            _ => write_argument(out, section, arg, depth),
        }
    }
    out.push(')');
}
