//! Collects the lints of one surface, and suppresses those that would be noise.
//!
//! A component that a template repeats is reported once. An unresolved binding is suppressed if an
//! input component writes to its path, or if other items of its list have the path.

use super::budget::OutputBudget;
use super::eval::Evaluator;
use super::pointer_access::join_path;
use crate::diagnostic::lint_diagnostic::{BindingHint, LintDiagnostic, PropertyLint};
use crate::diagnostic::{
    Code, Diagnostic, DiagnosticKind, MAX_DIAGNOSTIC_COUNT, find_nearest_name, get_address,
};
use crate::json::{Value, pointer};
use crate::protocol::MAX_DEPTH;
use bumpalo::Bump;
use foldhash::HashSet;

/// How many keys the search for a similar key compares.
const MAX_CANDIDATE_COUNT: usize = 200;

/// How many lints of a surface get a [`BindingHint`].
const MAX_HINT_COUNT: usize = 20;

/// A value within a property of a component.
#[derive(Clone, Copy)]
pub(super) struct PropertyLocation<'a> {
    pub value: &'a Value<'a>,
    pub component_id: &'a str,
    pub component_type: &'a str,
    /// Empty for the component itself.
    pub property: &'a str,
}

/// A lint with its location. `'a` is the lifetime of the state, and `'s` that of the tree.
pub(crate) struct Lint<'a, 's> {
    pub diagnostic: LintDiagnostic<'s>,
    location: PropertyLocation<'a>,
}

impl<'a> Lint<'a, '_> {
    /// Returns the value that the lint points at, and the lint as a warning stored in `arena`.
    pub fn to_warning(&self, arena: &'a Bump) -> (&'a Value<'a>, DiagnosticKind<'a>) {
        let PropertyLocation { value, component_type, property, .. } = self.location;
        let lint = self.diagnostic.copy_to(arena);
        (value, DiagnosticKind::Lint(arena.alloc(PropertyLint { component_type, property, lint })))
    }

    pub(super) fn to_diagnostic(&self, surface_id: &str) -> Diagnostic {
        let PropertyLocation { component_id, component_type, property, .. } = self.location;
        let lint = PropertyLint { component_type, property, lint: self.diagnostic };
        let (message, help) = lint.format_message_and_help();
        Diagnostic {
            surface: Some(surface_id.into()),
            component: Some(component_id.into()),
            subject: Some(lint.format_subject()),
            ..Diagnostic::new(self.diagnostic.code(), message, help)
        }
    }
}

/// A path as written, with the base path of the scope that it was written in.
#[derive(Clone, Copy)]
pub(super) struct ScopedPath<'s> {
    pub base_path: &'s str,
    pub path: &'s str,
}

/// A literal that is a lint if `binding` turns out to be the path of an input component.
pub(super) struct LiteralPath<'a, 's> {
    pub location: PropertyLocation<'a>,
    pub binding: ScopedPath<'s>,
    pub lint: LintDiagnostic<'s>,
}

struct UnresolvedBinding<'a, 's> {
    location: PropertyLocation<'a>,
    binding: ScopedPath<'s>,
}

/// Lints with equal keys are duplicates.
#[derive(PartialEq, Eq, Hash)]
struct LintKey<'s> {
    value_address: usize,
    code: Code,
    target: Option<&'s str>,
}

#[derive(Default)]
pub(super) struct LintCollector<'a, 's> {
    lints: Vec<Lint<'a, 's>>,
    seen_keys: HashSet<LintKey<'s>>,
    /// These become lints only when all of `input_paths` are known.
    unresolved_bindings: Vec<UnresolvedBinding<'a, 's>>,
    /// The paths that input components write to.
    pub input_paths: Vec<ScopedPath<'s>>,
    /// Whether a template is being resolved with no item, so that lints on data are dropped.
    pub has_no_item: bool,
}

impl<'a, 's> LintCollector<'a, 's> {
    /// Adds a lint, unless it is a duplicate or the list is full.
    pub fn add_lint(&mut self, location: PropertyLocation<'a>, diagnostic: LintDiagnostic<'s>) {
        let is_about_data = diagnostic.code() == Code::BindingType;
        if self.lints.len() >= MAX_DIAGNOSTIC_COUNT || (self.has_no_item && is_about_data) {
            return;
        }
        let is_new = self.seen_keys.insert(LintKey {
            value_address: get_address(location.value),
            code: diagnostic.code(),
            target: diagnostic.target(),
        });
        if is_new {
            self.lints.push(Lint { diagnostic, location });
        }
    }

    /// Adds the lint that says why the tree is incomplete, even if the list is full.
    pub fn add_truncation_lint(
        &mut self,
        location: PropertyLocation<'a>,
        diagnostic: LintDiagnostic<'s>,
    ) {
        self.lints.push(Lint { diagnostic, location });
    }

    /// Takes the pending lints and unresolved paths of `evaluator`, and assigns them `location`.
    #[inline]
    pub fn collect_from(&mut self, evaluator: &mut Evaluator<'s>, location: PropertyLocation<'a>) {
        if !(evaluator.lints.is_empty() && evaluator.unresolved_paths.is_empty()) {
            self.drain_evaluator(evaluator, location);
        }
    }

    fn drain_evaluator(&mut self, evaluator: &mut Evaluator<'s>, location: PropertyLocation<'a>) {
        for diagnostic in evaluator.lints.drain(..) {
            self.add_lint(location, diagnostic);
        }
        // An item that is missing has no fields, which is not a lint of each binding.
        if self.has_no_item || evaluator.scope.item == Some(Value::Null) {
            evaluator.unresolved_paths.clear();
        }
        for index in 0..evaluator.unresolved_paths.len() {
            let path = evaluator.unresolved_paths[index];
            let is_new = self.seen_keys.insert(LintKey {
                value_address: get_address(location.value),
                code: Code::UnresolvedBinding,
                target: Some(path),
            });
            if is_new && !is_optional_item_field(evaluator, path) {
                let binding = ScopedPath { base_path: evaluator.scope.base_path, path };
                self.unresolved_bindings.push(UnresolvedBinding { location, binding });
            }
        }
        evaluator.unresolved_paths.clear();
    }

    /// Adds a lint for each unresolved binding that is not suppressed. Requires that the whole
    /// tree was built, since any input component might suppress one.
    pub fn report_unresolved_bindings(&mut self, evaluator: &mut Evaluator<'s>) {
        if self.unresolved_bindings.is_empty() {
            return;
        }
        let arena = evaluator.arena;
        let input_paths = InputPathSet::new(arena, &self.input_paths);
        for &UnresolvedBinding { location, binding } in &self.unresolved_bindings {
            let is_suppressed = input_paths.overlaps_path(split_path(arena, binding))
                || exists_in_parallel_list(evaluator, binding);
            if evaluator.budget.is_exhausted() {
                break;
            }
            if is_suppressed || self.lints.len() >= MAX_DIAGNOSTIC_COUNT {
                continue;
            }
            if !evaluator.budget.try_spend(OutputBudget::STEP_COST + binding.base_path.len()) {
                break;
            }
            let absolute_path = &*arena.alloc_str(&join_path(binding.base_path, binding.path));
            let hint = (self.lints.len() < MAX_HINT_COUNT)
                .then(|| find_binding_hint(evaluator, binding, absolute_path));
            let diagnostic = LintDiagnostic::UnresolvedBinding { absolute_path, hint };
            self.lints.push(Lint { diagnostic, location });
        }
    }

    pub fn into_lints(self) -> Vec<Lint<'a, 's>> {
        self.lints
    }
}

/// The absolute paths that input components write to, as lists of segments.
#[derive(Default)]
struct InputPathSet<'s> {
    paths: HashSet<&'s [&'s str]>,
    ancestor_paths: HashSet<&'s [&'s str]>,
}

impl<'s> InputPathSet<'s> {
    fn new(arena: &'s Bump, input_paths: &[ScopedPath<'_>]) -> Self {
        let mut set = InputPathSet::default();
        for input_path in input_paths {
            let segments = split_path(arena, *input_path);
            set.paths.insert(segments);
            set.ancestor_paths.extend((1..segments.len()).map(|length| &segments[..length]));
        }
        set
    }

    /// Whether `segments` is an input path, or an ancestor or descendant of one.
    fn overlaps_path(&self, segments: &'s [&'s str]) -> bool {
        self.ancestor_paths.contains(segments)
            || (1..=segments.len()).any(|length| self.paths.contains(&segments[..length]))
    }
}

/// Returns the segments of the absolute form of `path`, up to one more than the depth limit.
fn split_path<'s>(arena: &'s Bump, path: ScopedPath<'_>) -> &'s [&'s str] {
    let absolute_path = arena.alloc_str(&join_path(path.base_path, path.path));
    let segments = pointer::split_segments_in(arena, absolute_path).take(MAX_DEPTH as usize + 1);
    bumpalo::collections::Vec::from_iter_in(segments, arena).into_bump_slice()
}

/// Whether `path` is relative and an item of the current list has it. Also returns true if the
/// search exhausts the budget.
fn is_optional_item_field<'s>(evaluator: &mut Evaluator<'s>, path: &'s str) -> bool {
    let list = evaluator.scope.list;
    !path.starts_with('/')
        && list.children().any(|item| {
            evaluator.find_descendant(*item, path).is_some() || evaluator.budget.is_exhausted()
        })
}

/// Whether the relative `binding` resolves if the list indices in its base path may be any others.
fn exists_in_parallel_list<'s>(evaluator: &mut Evaluator<'s>, binding: ScopedPath<'s>) -> bool {
    if binding.path.starts_with('/') || binding.base_path.is_empty() {
        return false;
    }
    let base_segments = split_path(evaluator.arena, ScopedPath { path: "", ..binding });
    exists_at_any_index(evaluator, evaluator.data, base_segments, binding.path)
}

/// Whether `path` exists below `base_segments` of `root`, where a segment in a list is a wildcard.
fn exists_at_any_index<'s>(
    evaluator: &mut Evaluator<'s>,
    root: Value<'s>,
    base_segments: &[&str],
    path: &'s str,
) -> bool {
    let Some((segment, rest)) = base_segments.split_first() else {
        return evaluator.find_descendant(root, path).is_some();
    };
    if !evaluator.budget.try_spend(1 + root.children().count()) {
        return false;
    }
    let children = match root {
        Value::List(items) => items,
        _ => root.get(segment).map_or(&[][..], std::slice::from_ref),
    };
    children.iter().any(|child| exists_at_any_index(evaluator, *child, rest, path))
}

fn find_binding_hint<'s>(
    evaluator: &mut Evaluator<'s>,
    binding: ScopedPath<'s>,
    absolute_path: &'s str,
) -> BindingHint<'s> {
    find_scope_hint(evaluator, binding)
        .or_else(|| find_similar_key(evaluator, absolute_path))
        .unwrap_or(BindingHint::SendData)
}

/// Returns a hint if `binding` resolves once its leading slash is added or removed.
fn find_scope_hint<'s>(
    evaluator: &mut Evaluator<'s>,
    binding: ScopedPath<'s>,
) -> Option<BindingHint<'s>> {
    if binding.base_path.is_empty() {
        return None;
    }
    let relative_path = binding.path.trim_start_matches('/');
    if binding.path.starts_with('/') {
        let item = evaluator.find_descendant(evaluator.data, binding.base_path)?;
        evaluator.find_descendant(item, relative_path)?;
        Some(BindingHint::MakeRelative { relative_path })
    } else {
        evaluator.find_descendant(evaluator.data, relative_path)?;
        Some(BindingHint::MakeAbsolute { relative_path })
    }
}

/// Returns a hint if the first missing segment of `absolute_path` resembles a key of its parent.
fn find_similar_key<'s>(
    evaluator: &mut Evaluator<'s>,
    absolute_path: &'s str,
) -> Option<BindingHint<'s>> {
    let mut parent = evaluator.data;
    let mut segment_offset = 0;
    for segment in absolute_path.split_inclusive('/') {
        let Some(child) = evaluator.find_descendant(parent, segment) else {
            let keys = parent.members().iter().take(MAX_CANDIDATE_COUNT).map(|member| member.key);
            let key = find_nearest_name(segment.trim_end_matches('/'), keys)?;
            // The trailing slash is dropped, except for the root.
            let parent_path = &absolute_path[..segment_offset.max(2) - 1];
            return Some(BindingHint::SimilarKey { key, parent_path });
        };
        parent = child;
        segment_offset += segment.len();
    }
    None
}
