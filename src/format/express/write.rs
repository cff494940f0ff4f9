//! Writes Express: one statement for each component, in the order of the messages.

use crate::catalog::FunctionDefinition;
use crate::catalog::validate::is_identifier;
use crate::format::compiler::ast::{Arg, Call, Expr, ExprKind};
use crate::format::compiler::cursor::parse_literal_keyword;
use crate::format::decompiler::print::{Printer, write_delimited, write_quoted};
use crate::format::decompiler::sections::{ComponentNode, Section};
use crate::format::identifier::build_identifier;
use crate::format::plain_path::is_plain_path;
use crate::json::{
    ArenaMap, ByteClass, Member, ShortKey, Value, create_arena_map, keys_equal, pointer,
};
use crate::protocol::message::MessageKind;

/// Data under a longer path is written as one map, since each assignment repeats the path.
const MAX_EXPANDED_PATH_BYTES: usize = 64;

struct SectionWriter<'w, 'a> {
    section: &'w Section<'w, 'a>,
    /// Maps each component id that is not a valid variable name to its generated variable.
    variables_by_id: ArenaMap<'a, ShortKey<'a>, &'a str>,
    /// The set of the values of `variables_by_id`.
    generated_variables: ArenaMap<'a, ShortKey<'a>, ()>,
}

pub(crate) fn write_section(out: &mut String, section: &Section<'_, '_>) {
    let mut writer = SectionWriter {
        section,
        variables_by_id: create_arena_map(section.arena),
        generated_variables: create_arena_map(section.arena),
    };
    if let Some(call) = &section.call {
        writer.write_call(out, call);
        out.push('\n');
        return;
    }
    match section.kind {
        MessageKind::Delete => {
            out.push_str("deleteSurface(");
            writer.write_string(out, section.surface_id);
            out.push_str(")\n");
            return;
        }
        MessageKind::Data => {
            // Consecutive data updates of a surface share one declaration.
            if !section.follows_data_update {
                writer.write_surface_declaration(out);
            }
            writer.write_assignment(out, section.data_path, &section.data.unwrap_or_default());
        }
        kind => {
            writer.write_surface_declaration(out);
            if kind == MessageKind::Create
                && let Some(data) = &section.data
            {
                writer.write_leaf_assignments(out, &mut String::new(), data);
            }
        }
    }
    writer.generate_variables();
    for component in section.components {
        writer.write_component(out, component);
    }
}

impl<'a> SectionWriter<'_, 'a> {
    fn write_surface_declaration(&self, out: &mut String) {
        out.push_str("surface(");
        self.write_string(out, self.section.surface_id);
        if let Some(id) = self.section.catalog_id {
            out.push_str(", catalogId=");
            self.write_string(out, id);
        }
        for option in self.section.options {
            out.push_str(", ");
            self.write_mixin(out, option);
        }
        if self.section.kind != MessageKind::Create && self.section.has_component("root") {
            out.push_str(", update=true");
        }
        out.push_str(")\n");
    }

    /// Appends an assignment for each leaf of `value`, which is at `path`. An object counts as a
    /// leaf if one of its keys cannot be written in a path.
    fn write_leaf_assignments(&self, out: &mut String, path: &mut String, value: &Value<'_>) {
        let members = value.members();
        if members.is_empty()
            || path.len() > MAX_EXPANDED_PATH_BYTES
            || !members.iter().all(|member| is_path_segment(member.key))
        {
            self.write_assignment(out, path, value);
            return;
        }
        for member in members {
            let parent_length = path.len();
            pointer::push_segment(path, member.key);
            self.write_leaf_assignments(out, path, &member.value);
            path.truncate(parent_length);
        }
    }

    fn write_assignment(&self, out: &mut String, path: &str, value: &Value<'_>) {
        out.extend(["$/", path.trim_start_matches('/'), " = "]);
        self.write_literal(out, value);
        out.push('\n');
    }

    /// Generates a unique variable for each component whose id is not a valid variable name.
    fn generate_variables(&mut self) {
        let arena = self.section.arena;
        let ids = self.section.components.iter().map(|component| component.id);
        for (index, id) in ids.enumerate().filter(|(_, id)| !is_variable_name(id)) {
            if self.variables_by_id.is_empty() {
                self.variables_by_id.reserve(self.section.components.len());
                self.generated_variables.reserve(self.section.components.len());
            }
            let mut name = build_identifier(arena, id, is_variable_name);
            while self.section.has_component(name)
                || self.generated_variables.insert(ShortKey(name), ()).is_some()
            {
                name = bumpalo::format!(in arena, "{}_{}", name, index).into_bump_str();
            }
            self.variables_by_id.insert(ShortKey(id), name);
        }
    }

    fn write_component(&self, out: &mut String, component: &ComponentNode<'a>) {
        let variable = self.variables_by_id.get(&ShortKey(component.id));
        out.push_str(variable.unwrap_or(&component.id));
        out.push_str(" = ");
        out.push_str(component.type_name);
        out.push('(');
        let start = out.len();
        let parameters = component.definition.into_iter().flat_map(|definition| {
            definition
                .positional_indices
                .iter()
                .map(|&index| definition.table.get_by_index(index).0)
        });
        self.write_arguments(out, parameters, component.properties);
        let is_check = |rule: &Arg<'_>| matches!(rule.value.kind, ExprKind::Check(_));
        for mixin in component.mixins {
            write_separator(out, start);
            match mixin.value.kind {
                ExprKind::List([rule]) if is_check(rule) => self.write_expression(out, &rule.value),
                ExprKind::List(rules @ [_, ..]) if rules.iter().all(is_check) => {
                    self.write_expression(out, &mixin.value);
                }
                _ => self.write_mixin(out, mixin),
            }
        }
        if variable.is_some() {
            write_separator(out, start);
            out.push_str("id=");
            self.write_string(out, component.id);
        }
        out.push_str(")\n");
    }

    /// Appends `args` in the order of `parameters` while that needs at most one consecutive `_`,
    /// and the remaining ones by name.
    fn write_arguments<'n>(
        &self,
        out: &mut String,
        parameters: impl Iterator<Item = &'n str> + Clone,
        args: &[Arg<'a>],
    ) {
        let start = out.len();
        let mut skipped_count = 0;
        let mut positional_count = 0;
        let mut written_count = 0;
        let has_key = |arg: &Arg<'_>, name| arg.key.is_some_and(|key| keys_equal(key, name));
        for (index, name) in parameters.clone().enumerate() {
            match args.iter().find(|arg| has_key(arg, name)) {
                // A named `catalogId` would compile to the protocol's mixin.
                Some(arg) if skipped_count <= 1 || name == "catalogId" => {
                    write_separator(out, start);
                    out.extend(std::iter::repeat_n("_, ", skipped_count));
                    self.write_expression(out, &arg.value);
                    skipped_count = 0;
                    positional_count = index + 1;
                    written_count += 1;
                    if written_count == args.len() {
                        return;
                    }
                }
                _ => skipped_count += 1,
            }
        }
        for arg in args {
            if !parameters.clone().take(positional_count).any(|name| has_key(arg, name)) {
                write_separator(out, start);
                self.write_named_argument(out, arg);
            }
        }
    }

    /// Appends an argument that the protocol defines. A `metadata` that has only `extensions` is
    /// written as that member.
    fn write_mixin(&self, out: &mut String, arg: &Arg<'a>) {
        if arg.key == Some("metadata")
            && let ExprKind::Literal(Value::Object([Member { key: "extensions", value }])) =
                arg.value.kind
        {
            out.push_str("extensions=");
            self.write_literal(out, value);
        } else {
            self.write_named_argument(out, arg);
        }
    }

    fn write_named_argument(&self, out: &mut String, arg: &Arg<'a>) {
        out.push_str(arg.key.unwrap_or_default());
        out.push('=');
        self.write_expression(out, &arg.value);
    }

    fn parameter_names(&self, call: &Call<'a>) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let catalog_id = call.get("catalogId").and_then(Expr::as_str);
        let definition = self.section.lookup.resolve_function(call.name, catalog_id).definition;
        definition.into_iter().flat_map(FunctionDefinition::parameters).map(|(name, _)| name)
    }

    fn write_call(&self, out: &mut String, call: &Call<'a>) {
        out.extend([call.name, "("]);
        self.write_arguments(out, self.parameter_names(call), call.args);
        out.push(')');
    }

    /// Appends a check with every argument by position, and the message last.
    fn write_check(&self, out: &mut String, call: &Call<'a>) {
        let mut args = Vec::new();
        for (index, name) in self.parameter_names(call).enumerate() {
            let arg = call.get(name);
            let is_implied_value = index == 0 && name == "value" && arg.is_none();
            if !is_implied_value {
                args.push(arg);
            }
        }
        args.push(call.get("message"));
        while let Some(None) = args.last() {
            args.pop();
        }
        out.extend(["?", call.name]);
        if !args.is_empty() {
            write_delimited(out, ["(", ", ", ")"], args, |out, arg| match arg {
                Some(arg) => self.write_expression(out, arg),
                None => out.push('_'),
            });
        }
    }
}

impl<'a> Printer<'a> for SectionWriter<'_, 'a> {
    /// Prefers a raw string if `text` has a backslash or several lines, so that it reads as written,
    /// unless a raw line break could make a `</think>` in it end a reasoning section.
    fn write_string(&self, out: &mut String, text: &str) {
        const TRIPLE_QUOTE: &str = "\"\"\"";
        const RAW_STRING_BYTES: ByteClass<1> = ByteClass { limit: b' ', listed: *b"\\" };
        if !RAW_STRING_BYTES.occurs_in(text) || text.contains("</think") {
            return write_quoted(out, b'"', text);
        }
        let is_multiline = text.contains(['\n', '\r']);
        if is_multiline && (text.ends_with('"') || text.contains(TRIPLE_QUOTE)) {
            out.push_str(TRIPLE_QUOTE);
            write_triple_quoted_content(out, text);
            out.push_str(TRIPLE_QUOTE);
        } else if is_multiline {
            out.extend(["r", TRIPLE_QUOTE, text, TRIPLE_QUOTE]);
        } else if text.contains('\\') && !text.contains('"') {
            out.extend(["r\"", text, "\""]);
        } else {
            write_quoted(out, b'"', text);
        }
    }

    fn write_special_form(&self, out: &mut String, expr: &Expr<'a>) {
        match expr.kind {
            ExprKind::Path(path) if is_plain_path(path) => out.extend(["$", path]),
            ExprKind::Path(path) => self.write_binding(out, self.section.protocol.path_key(), path),
            ExprKind::Name(id)
                if is_variable_name(id)
                    && !self.generated_variables.contains_key(&ShortKey(id)) =>
            {
                out.push_str(id);
            }
            ExprKind::Name(id) => match self.variables_by_id.get(&ShortKey(id)) {
                Some(variable) => out.push_str(variable),
                None => self.write_string(out, id),
            },
            ExprKind::Call(call) => self.write_call(out, call),
            ExprKind::Check(call) => self.write_check(out, call),
            ExprKind::Event(call) | ExprKind::Template(call) => {
                out.push_str(call.name);
                write_delimited(out, ["(", ", ", ")"], call.args, |out, arg| match arg.key {
                    Some("userMessage") => self.write_named_argument(out, arg),
                    _ => self.write_expression(out, &arg.value),
                });
            }
            _ => {}
        }
    }
}

fn is_variable_name(name: &str) -> bool {
    is_identifier(name) && name != "_" && parse_literal_keyword(name).is_none()
}

/// Returns true if `key`, written as a segment of a plain path, refers to that key of an object.
fn is_path_segment(key: &str) -> bool {
    is_plain_path(key)
        && !key.is_empty()
        && !key.contains('/')
        && pointer::parse_index(key).is_none()
        && pointer::validate_path(key).is_ok()
}

/// Appends a comma if `out` has grown beyond `start`.
#[inline(always)]
fn write_separator(out: &mut String, start: usize) {
    if out.len() > start {
        out.push_str(", ");
    }
}

/// Appends `text` with each backslash escaped, and each quote that another quote would follow.
fn write_triple_quoted_content(out: &mut String, text: &str) {
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let precedes_quote = characters.peek().is_none_or(|next| *next == '"');
        if character == '\\' || (character == '"' && precedes_quote) {
            out.push('\\');
        }
        out.push(character);
    }
}
