//! Writes a correction as edits of the model's text.
//!
//! The span of a value that a compact format generated is that of an ancestor, so text is compared
//! with what it should be before it is replaced.

use super::ScanBudget;
use super::correction::{Action, Correction, find_foreign_dynamic_key};
use crate::diagnostic::{Edit, is_same_name};
use crate::format::elemental::name_case::write_kebab_case;
use crate::format::{Block, Format};
use crate::json::Value;
use crate::json::spans::{PathSegment, iter_children};
use crate::json::write::write_string;
use crate::protocol::Protocol;
use crate::protocol::message::Message;
use crate::response::span_index::{MemberSpans, SpanIndex};
use std::ops::Range;

const ELEMENT_PREFIX: &str = "ui-";

/// Returns the edits of `correction` in the block at `block_index`, or `None` if its format has no
/// text to change.
pub(super) fn build_edits<'a>(
    correction: &Correction<'a>,
    block_index: usize,
    spans: &mut SpanIndex<'_, 'a>,
    scan_budget: &mut ScanBudget,
) -> Option<Vec<Edit>> {
    let text = spans.text;
    let (_, block) = &spans.blocks[block_index];
    let path = &correction.path[..];
    let key = if let Some(PathSegment::Key(key)) = path.last() { Some(*key) } else { None };
    let member = spans.find_spans(block_index, path)?;
    let edit = match (correction.action, block.format) {
        (Action::RenameKey(new), Format::Json) => replace_string(text, member.key, new),
        (Action::RenameValue { new, .. }, Format::Json) => replace_string(text, member.value, new),
        (Action::RenameKey(new), Format::Elemental) => {
            replace_word(text, member.key, key?, &to_kebab_case(new))?
        }
        (Action::RenameKey(new), _) => replace_word(text, member.key, key?, new)?,
        (Action::RenameValue { old, new }, Format::Elemental) if key == Some("component") => {
            scan_budget.try_spend()?;
            return rename_elements(text, block, old, new);
        }
        (Action::RenameValue { old, new }, _) => replace_word(text, member.value, old, new)?,
        (Action::Remove, Format::Json) => {
            let start = if key.is_some() { member.key.start } else { member.value.start };
            delete_entry(text, start..member.value.end)
        }
        (Action::Remove, format) => match key {
            Some(key) => delete_compact_member(text, format, key, member)?,
            None => delete_statement(text, block_index, path, spans)?,
        },
        (Action::Unwrap, Format::Json | Format::Express) => {
            let object = spans.find_spans(block_index, &path[..path.len() - 1])?.value;
            let is_literal_object = text[object.clone()].starts_with('{')
                && object.start < member.value.start
                && member.value.end < object.end;
            return is_literal_object.then(|| {
                vec![
                    Edit::delete(object.start..member.value.start),
                    Edit::delete(member.value.end..object.end),
                ]
            });
        }
        (Action::Wrap(key), Format::Json) => {
            return Some(vec![
                Edit::insert(member.value.start, format!("{{\"{key}\": ")),
                Edit::insert(member.value.end, "}"),
            ]);
        }
        (Action::AddVersion(version), Format::Json) => {
            insert_version(text, member.value.start + 1, version)
        }
        (Action::RespellDynamicKeys(protocol), Format::Json) => {
            scan_budget.try_spend()?;
            return respell_dynamic_keys(block_index, protocol, spans);
        }
        _ => return None,
    };
    Some(vec![edit])
}

/// Replaces the JSON string at `span`, and keeps its quotes if they are straight.
fn replace_string(text: &str, span: Range<usize>, new: &str) -> Edit {
    let mut json = String::new();
    write_string(&mut json, new);
    if text[span.clone()].starts_with('"') {
        return Edit::replace(span.start + 1..span.end - 1, &json[1..json.len() - 1]);
    }
    Edit::replace(span, json)
}

/// Replaces the name `old`, which `span` starts with after any punctuation, by `new`. Returns `None`
/// if the text has something else there, or if `new` would need an escape.
pub(super) fn replace_word(text: &str, span: Range<usize>, old: &str, new: &str) -> Option<Edit> {
    let is_plain = new.chars().all(|it| it.is_alphanumeric() || "_-@./:".contains(it));
    Some(Edit::replace(find_word(text, span, old).filter(|_| is_plain)?, new))
}

/// Returns the range of `name`, in any case, if `span` starts with it after any punctuation.
fn find_word(text: &str, span: Range<usize>, name: &str) -> Option<Range<usize>> {
    let is_word_character = |it: char| it.is_alphanumeric() || "_-@".contains(it);
    let source = text.get(span.clone())?.trim_start_matches(['"', '\'', ':', '?', '(', '{']);
    let exact_rest = source.strip_prefix(name).filter(|rest| !rest.starts_with(is_word_character));
    let length = source.len()
        - exact_rest.unwrap_or_else(|| source.trim_start_matches(is_word_character)).len();
    let start = span.end - source.len();
    (length > 0 && is_same_name(&source[..length], name)).then_some(start..start + length)
}

fn to_kebab_case(name: &str) -> String {
    let mut converted = String::new();
    write_kebab_case(&mut converted, name);
    converted
}

/// Renames every start and end tag of the component type `old` in an Elemental `block`.
fn rename_elements(text: &str, block: &Block<'_>, old: &str, new: &str) -> Option<Vec<Edit>> {
    let content = block.range.content.clone();
    let new_name = to_kebab_case(new);
    let mut edits = Vec::new();
    let mut is_in_quotes = false;
    for (index, delimiter) in text[content.clone()].match_indices(['"', '<']) {
        is_in_quotes ^= delimiter == "\"";
        let tag = text[content.start + index + 1..content.end].trim_prefix('/');
        if delimiter == "<"
            && !is_in_quotes
            && let Some(name) = tag.strip_prefix(ELEMENT_PREFIX)
        {
            edits.extend(replace_word(text, content.end - name.len()..content.end, old, &new_name));
        }
    }
    (!edits.is_empty()).then_some(edits)
}

/// Deletes `span` with the comma that follows it, or else the one before it.
fn delete_entry(text: &str, span: Range<usize>) -> Edit {
    if let Some(rest) = text[span.end..].trim_start().strip_prefix(',') {
        return Edit::delete(span.start..text.len() - rest.trim_start().len());
    }
    let before = text[..span.start].trim_end().strip_suffix(',');
    Edit::delete(before.map_or(span.start, str::len)..span.end)
}

/// Deletes a named argument, an attribute or a keyword, with its value.
fn delete_compact_member(
    text: &str,
    format: Format,
    key: &str,
    member: MemberSpans,
) -> Option<Edit> {
    find_word(text, member.key.clone(), key)?;
    // Anything but a separator between the two means that the value is written elsewhere.
    let gap = text.get(member.key.end..member.value.start)?;
    if !gap.chars().all(|it| it.is_whitespace() || "=:\"'{".contains(it)) {
        return None;
    }
    if format == Format::Express {
        return Some(delete_entry(text, member.key.start..member.value.end));
    }
    let end = match gap.chars().find(|it| "\"'".contains(*it)) {
        Some(quote) => member.value.end + text[member.value.end..].find(quote)? + 1,
        None => member.value.end,
    };
    Some(Edit::delete(text[..member.key.start].trim_suffix(':').trim_end().len()..end))
}

/// Deletes the line `name = Component(...)` that defines the component at `path` in Express. The
/// other compact formats nest their components, so none is unreachable.
fn delete_statement<'a>(
    text: &str,
    block_index: usize,
    path: &[PathSegment<'a>],
    spans: &mut SpanIndex<'_, 'a>,
) -> Option<Edit> {
    if spans.blocks[block_index].1.format != Format::Express || path.len() != 4 {
        return None;
    }
    let call = spans.find_spans(block_index, path)?.value;
    let name_end = text[..call.start].trim_end().strip_suffix('=')?.trim_end();
    let start = name_end.trim_end_matches(|it: char| it.is_alphanumeric() || it == '_').len();
    let rest = text[call.end..].trim_start_matches([' ', ';', '\r']).trim_prefix('\n');
    text[call].ends_with(')').then(|| Edit::delete(start..text.len() - rest.len()))
}

/// Inserts `version` as the first member of the object whose content starts at `offset`, with the
/// white space that the object has.
fn insert_version(text: &str, offset: usize, version: &str) -> Edit {
    let content = &text[offset..];
    let first_member = content.trim_start();
    let indentation = &content[..content.len() - first_member.len()];
    let has_space = first_member.split_once(':').is_some_and(|(_, rest)| rest.starts_with(' '));
    let space = if has_space { " " } else { "" };
    let separator = if indentation.is_empty() { space } else { "" };
    Edit::insert(offset, format!("{indentation}\"version\":{space}\"{version}\",{separator}"))
}

/// Renames the key of every binding and call of another version in the components of a block. That
/// includes those in an action's context, which would otherwise be valid, as literal data.
fn respell_dynamic_keys<'a>(
    block_index: usize,
    protocol: Protocol,
    spans: &mut SpanIndex<'_, 'a>,
) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for (index, message) in spans.blocks[block_index].1.messages.iter().enumerate() {
        let Some(message) = Message::from_value(message) else { continue };
        let mut path = vec![
            PathSegment::Index(index),
            PathSegment::Key(message.key),
            PathSegment::Key("components"),
        ];
        visit_objects(&Value::List(message.components()), &mut path, &mut |object, path| {
            let Some((old, new)) = find_foreign_dynamic_key(object, protocol) else { return };
            let member = spans.find_spans(block_index, &[path, &[PathSegment::Key(old)]].concat());
            edits.extend(member.map(|member| replace_string(spans.text, member.key, new)));
        });
    }
    edits.sort_by_key(|edit| edit.span.start);
    (!edits.is_empty()).then_some(edits)
}

/// Calls `visit` with each object in `value` and its path, except in vendors' metadata.
fn visit_objects<'a>(
    value: &Value<'a>,
    path: &mut Vec<PathSegment<'a>>,
    visit: &mut impl FnMut(&Value<'a>, &[PathSegment<'a>]),
) {
    if value.is_object() {
        visit(value, path);
    }
    for (segment, child) in iter_children(value) {
        if !matches!(segment, PathSegment::Key("metadata" | "@metadata")) {
            path.push(segment);
            visit_objects(child, path, visit);
            path.pop();
        }
    }
}
