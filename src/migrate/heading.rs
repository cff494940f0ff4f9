//! Turns the text of a heading variant into a Markdown heading, which replaces it from `v1.0` on.

use crate::format::decompiler::print::{write_delimited, write_quoted};
use crate::json::{Value, write};
use crate::protocol::Protocol;
use crate::resolve::parse_template_in;
use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;

/// Returns the Markdown that starts a heading of `variant`, if that is a heading.
pub(super) fn get_heading_marker(variant: &str) -> Option<&'static str> {
    let level = ["h1", "h2", "h3", "h4", "h5"].iter().position(|name| *name == variant)?;
    Some(&"##### "[4 - level..])
}

/// Returns `text` without the marker of a Markdown heading.
pub(super) fn strip_heading_marker(text: &str) -> &str {
    if !text.starts_with('#') {
        return text;
    }
    text.trim_start_matches('#').strip_prefix(' ').unwrap_or(text)
}

/// Returns a v0.9 value that evaluates to `marker` and `text`. Returns `None` if that takes a
/// template that cannot express `text`.
pub(super) fn build_heading<'a>(
    arena: &'a Bump,
    marker: &str,
    text: Value<'a>,
) -> Option<Value<'a>> {
    if let Value::Str(literal) = text {
        return Some(Value::Str(prepend_marker(arena, marker, literal)));
    }
    let own_template = text.get("args").and_then(|args| args.str_at("value"));
    let template = match (text.str_at("call"), own_template) {
        (Some("formatString"), Some(template)) => prepend_marker(arena, marker, template),
        _ => {
            let mut template = format!("{marker}${{");
            write_expression(&mut template, &text);
            template.push('}');
            let template = &*arena.alloc_str(&template);
            match parse_template_in(arena, template, Protocol::V0_9) {
                Ok([_, parsed]) if is_same_expression(&text, parsed) => template,
                _ => return None,
            }
        }
    };
    let args = Value::from_pairs(arena, [("value", Value::Str(template))]);
    Some(Value::from_pairs(arena, [("call", Value::Str("formatString")), ("args", args)]))
}

/// Leaves `text` unchanged if it is empty or a heading already.
fn prepend_marker<'a>(arena: &'a Bump, marker: &str, text: &'a str) -> &'a str {
    if text.is_empty() || strip_heading_marker(text).len() < text.len() {
        return text;
    }
    let mut heading = ArenaString::with_capacity_in(marker.len() + text.len(), arena);
    heading.push_str(marker);
    heading.push_str(text);
    heading.into_bump_str()
}

/// Appends `value` in the syntax of a template. A list or a map is written as JSON, which the
/// parser then rejects.
fn write_expression(out: &mut String, value: &Value<'_>) {
    if let Some(name) = value.str_at("call") {
        out.push_str(name);
        let arguments = value.get("args").map_or(&[][..], Value::members);
        write_delimited(out, ["(", ", ", ")"], arguments, |out, argument| {
            let is_nested = argument.value.is_object();
            out.extend([argument.key, if is_nested { ": ${" } else { ": " }]);
            write_expression(out, &argument.value);
            if is_nested {
                out.push('}');
            }
        });
    } else if let Some(path) = value.str_at("path") {
        // An empty expression is an empty string, and not the current item.
        out.push_str(if path.is_empty() { "." } else { path });
    } else if let Value::Str(text) = value {
        write_quoted(out, b'\'', text);
    } else {
        write::write_compact(out, value);
    }
}

fn is_same_expression(original: &Value<'_>, parsed: &Value<'_>) -> bool {
    if original.str_at("path") == Some("") {
        return parsed.str_at("path") == Some(".");
    }
    let (Some(name), Some(parsed_arguments)) = (original.str_at("call"), parsed.get("args")) else {
        return original == parsed;
    };
    let arguments = original.get("args").map_or(&[][..], Value::members);
    let mut pairs = arguments.iter().zip(parsed_arguments.members());
    parsed.str_at("call") == Some(name)
        && arguments.len() == parsed_arguments.members().len()
        && pairs.all(|(one, other)| {
            one.key == other.key && is_same_expression(&one.value, &other.value)
        })
}
