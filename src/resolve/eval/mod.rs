//! Evaluates one dynamic value against a data model.
//!
//! A value that cannot be evaluated is recorded as a lint and resolves to nothing, so the rest is
//! still displayed. The lifetime `'s` is that of the arena that holds the results.

mod call;
mod environment;

pub use call::Call;
pub(super) use call::CallResult;
pub(super) use environment::Environment;

use super::budget::OutputBudget;
use crate::catalog::Catalogs;
use crate::catalog::validate::DefaultCatalog;
use crate::diagnostic::lint_diagnostic::LintDiagnostic;
use crate::diagnostic::suggest_name;
use crate::json::{ArenaMap, ArenaVec, Member, Value, create_arena_map, parse, pointer};
use crate::protocol::Protocol;
use bumpalo::Bump;

/// The maximum combined nesting of calls and containers. It ends the recursion when the data
/// holds a template that formats itself.
const MAX_NESTING_DEPTH: u32 = 160;

/// An object with more members than this is indexed on its first lookup.
const MAX_LINEAR_SEARCH_MEMBERS: usize = 16;

/// The data that relative paths start from.
#[derive(Clone, Copy)]
pub(super) struct BindingScope<'s> {
    pub base_path: &'s str,
    /// The value at `base_path`.
    pub item: Option<Value<'s>>,
    /// Inside a child template, the index of `item` in `list`.
    pub index: Option<usize>,
    pub list: Value<'s>,
}

pub(super) struct Evaluator<'s> {
    pub environment: &'s Environment,
    pub arena: &'s Bump,
    pub protocol: Protocol,
    /// `None` outside any surface, where every function of the environment may be called.
    pub catalogs: Option<&'s Catalogs>,
    /// The catalog of a call that has no `catalogId`.
    pub default_catalog: DefaultCatalog<'s>,
    /// Whether the current value was never validated, as with the expressions of a template.
    pub is_unvalidated: bool,
    pub data: Value<'s>,
    pub scope: BindingScope<'s>,
    pub budget: OutputBudget,
    /// The lints that the caller has not collected yet.
    pub lints: Vec<LintDiagnostic<'s>>,
    /// The paths, as written, that had no data and that the caller has not collected yet.
    pub unresolved_paths: ArenaVec<'s, &'s str>,
    /// The first path that was read since the caller reset this field.
    pub first_read_path: Option<&'s str>,
    /// The functions that were already reported as unknown.
    pub unknown_functions: ArenaMap<'s, &'s str, ()>,
    /// The check rules of each component by its id, if a catalog has a function that reads them.
    pub check_rules: ArenaMap<'s, &'s str, &'s [Value<'s>]>,
    nesting_depth: u32,
    /// Caches the members of a large object under the object's address and their keys. The key
    /// `None` marks an object as indexed, or holds the parsed JSON of a v0.8 string.
    lookup_cache: ArenaMap<'s, (usize, Option<&'s str>), Value<'s>>,
}

impl<'s> Evaluator<'s> {
    pub fn new(
        environment: &'s Environment,
        arena: &'s Bump,
        protocol: Protocol,
        data: Value<'s>,
        mut budget: OutputBudget,
    ) -> Self {
        budget.grow_for_input(&data);
        Evaluator {
            environment,
            arena,
            protocol,
            catalogs: None,
            default_catalog: DefaultCatalog::Unknown,
            is_unvalidated: false,
            data,
            scope: BindingScope { base_path: "", item: Some(data), index: None, list: Value::Null },
            budget,
            lints: Vec::new(),
            unresolved_paths: ArenaVec::new_in(arena),
            first_read_path: None,
            unknown_functions: create_arena_map(arena),
            check_rules: create_arena_map(arena),
            nesting_depth: 0,
            lookup_cache: create_arena_map(arena),
        }
    }

    /// Evaluates a call, a binding, or the items of a list. From 1.0 on, where no ordinary key can
    /// be mistaken for a binding, it also evaluates the members of an object.
    #[inline]
    pub fn eval_value(&mut self, value: &Value<'s>) -> Option<Value<'s>> {
        match value {
            Value::List(_) | Value::Object(_) => self.eval_container(value),
            _ => Some(*value),
        }
    }

    /// Evaluates `value` and charges the budget for serializing the result.
    #[inline]
    pub fn eval_output(&mut self, value: &Value<'s>) -> Option<Value<'s>> {
        let result = self.eval_value(value)?;
        self.budget.try_spend_on_value(&result).then_some(result)
    }

    fn eval_container(&mut self, value: &Value<'s>) -> Option<Value<'s>> {
        let items = value.items();
        let members = value.members();
        if !self.budget.try_spend(16 * (1 + items.len() + members.len())) {
            return None;
        }
        if self.nesting_depth == MAX_NESTING_DEPTH {
            self.report_lint(LintDiagnostic::NestingTooDeep);
            return None;
        }
        self.nesting_depth += 1;
        let arena = self.arena;
        let result = if let Some(name) = value.str_at(self.protocol.call_key()) {
            self.eval_call(name, value)
        } else if let Some(path) = value.str_at(self.protocol.path_key()) {
            self.eval_binding(path)
        } else if !value.is_object() {
            let items = items.iter().map(|item| self.eval_value(item).unwrap_or_default());
            Some(Value::List(arena.alloc_slice_fill_iter(items)))
        } else if self.protocol.is_v1() {
            let members = members.iter().map(|member| Member {
                key: unescape_key(member.key),
                value: self.eval_value(&member.value).unwrap_or_default(),
            });
            Some(Value::from_members(arena, arena.alloc_slice_fill_iter(members)))
        } else {
            Some(*value)
        };
        self.nesting_depth -= 1;
        result
    }

    /// Returns the data at `path`. If there is none, adds `path` to `unresolved_paths`.
    pub fn eval_binding(&mut self, path: &'s str) -> Option<Value<'s>> {
        self.first_read_path.get_or_insert(path);
        let found = self.find_data(path);
        // The paths in a surface's messages were validated when the messages were applied.
        let is_validated = self.catalogs.is_some() && !self.is_unvalidated && found.is_some();
        if !is_validated && let Err(error) = pointer::validate_path(path) {
            self.report_lint(LintDiagnostic::InvalidPath { path, error });
            return None;
        }
        if found.is_none() && self.budget.try_spend(OutputBudget::STEP_COST) {
            self.unresolved_paths.push(path);
        }
        found
    }

    /// Returns the data at `path` in the current scope, and reports nothing.
    pub fn find_data(&mut self, path: &'s str) -> Option<Value<'s>> {
        match self.find_by_pointer(path) {
            None if self.protocol == Protocol::V0_8 => self.find_by_v0_8_path(path),
            found => found,
        }
    }

    #[cold]
    fn find_by_v0_8_path(&mut self, path: &'s str) -> Option<Value<'s>> {
        if !self.budget.try_spend(path.len()) {
            return None;
        }
        let pointer = normalize_v0_8_path(path, self.scope.index.is_some());
        self.find_by_pointer(self.arena.alloc_str(&pointer))
    }

    #[inline]
    fn find_by_pointer(&mut self, path: &'s str) -> Option<Value<'s>> {
        let is_relative = !path.starts_with('/');
        // In a v0.8 template, a path that starts with a slash may still be relative to the item.
        if is_relative || self.is_in_v0_8_template() {
            let found = self.scope.item.and_then(|item| self.find_descendant(item, path));
            if is_relative || found.is_some() {
                return found;
            }
        }
        self.find_descendant(self.data, path)
    }

    #[inline]
    pub fn is_in_v0_8_template(&self) -> bool {
        self.protocol == Protocol::V0_8 && self.scope.index.is_some()
    }

    /// Returns the value at `path` below `root`, or `None` if the budget is exhausted.
    pub fn find_descendant(&mut self, root: Value<'s>, path: &'s str) -> Option<Value<'s>> {
        if !self.budget.try_spend(8 + path.len()) {
            return None;
        }
        let mut current = root;
        for segment in pointer::split_segments_in(self.arena, if path == "." { "" } else { path }) {
            current = match self.parse_embedded_json(current) {
                Value::Object(members) if members.len() > MAX_LINEAR_SEARCH_MEMBERS => {
                    self.find_indexed_member(members, segment)?
                }
                parent => *pointer::get_child(&parent, segment)?,
            };
        }
        Some(current)
    }

    fn find_indexed_member(
        &mut self,
        members: &'s [Member<'s>],
        key: &'s str,
    ) -> Option<Value<'s>> {
        let address = members.as_ptr().addr();
        let previous_marker = self.lookup_cache.insert((address, None), Value::Object(members));
        if previous_marker.is_none() {
            let entries = members.iter().map(|member| ((address, Some(member.key)), member.value));
            self.lookup_cache.extend(entries);
        }
        self.lookup_cache.get(&(address, Some(key))).copied()
    }

    /// Returns the JSON in a v0.8 string, and any other `value` unchanged. v0.8 data has no lists
    /// and only one level of maps, so agents send other containers as JSON in a string.
    pub fn parse_embedded_json(&mut self, value: Value<'s>) -> Value<'s> {
        match value {
            Value::Str(text) if self.protocol == Protocol::V0_8 && text.starts_with(['[', '{']) => {
                let parse_text =
                    || parse::parse_document(self.arena, text.as_bytes()).unwrap_or(value);
                *self.lookup_cache.entry((text.as_ptr().addr(), None)).or_insert_with(parse_text)
            }
            _ => value,
        }
    }

    /// Adds `lint` to `lints`, unless the budget is exhausted.
    pub fn report_lint(&mut self, lint: LintDiagnostic<'s>) {
        if self.budget.try_spend(8 * OutputBudget::STEP_COST) {
            self.lints.push(lint);
        }
    }

    /// Returns the `suggestion` of a lint about a `name` that is not among `candidates`.
    pub fn build_suggestion<'n>(
        &self,
        name: &str,
        candidates: impl Iterator<Item = &'n str> + Clone,
    ) -> Option<&'s str> {
        Some(self.arena.alloc_str(&suggest_name(name, candidates)?))
    }
}

/// From 1.0 on, a literal key that starts with `@` is written with `@@`.
fn unescape_key(key: &str) -> &str {
    if key.starts_with("@@") { &key[1..] } else { key }
}

/// Returns the JSON Pointer for `path`. v0.8 renderers also accept `user.name` and `list[0]`, and in
/// a template `./a` and `/item/a`.
pub(crate) fn normalize_v0_8_path(mut path: &str, is_in_template: bool) -> String {
    if is_in_template {
        let prefixes = ["/item/", "./item/", "./"];
        path = prefixes.iter().find_map(|prefix| path.strip_prefix(prefix)).unwrap_or(path);
    }
    path.replace(['.', '['], "/").replace(']', "")
}
