//! Resolves a surface to the tree that a renderer would display.
//!
//! One traversal produces both the tree and the lints, so `render` and `--lint` always agree.

use super::budget::OutputBudget;
use super::eval::{BindingScope, Environment, Evaluator};
use super::lints::{Lint, LintCollector, LiteralPath, PropertyLocation, ScopedPath};
use crate::catalog::Catalogs;
use crate::catalog::validate::DefaultCatalog;
use crate::diagnostic::get_address;
use crate::diagnostic::lint_diagnostic::LintDiagnostic;
use crate::json::{ArenaVec, Member, Value, pointer};
use crate::protocol::message::get_component_type;
use crate::protocol::{MAX_DEPTH, Protocol};
use crate::state::{Surface, SurfaceStore};
use bumpalo::Bump;
use core::fmt::NumBuffer;

const MAX_NODE_COUNT: usize = 100_000;

/// A surface of a state in the arena `'a`, resolved into the arena `'s`.
pub(crate) struct SurfaceResolution<'a, 's> {
    pub data: Value<'s>,
    /// `null` if there is no root.
    pub tree: Value<'s>,
    pub(super) failed_checks: Vec<FailedCheck<'s>>,
    pub lints: Vec<Lint<'a, 's>>,
}

/// A check rule that failed with the severity `error`.
pub(super) struct FailedCheck<'s> {
    /// The first path that the rule reads.
    pub path: ScopedPath<'s>,
    pub message: Value<'s>,
}

pub(super) struct TreeBuilder<'b, 'a, 's> {
    pub surface: &'b Surface<'a>,
    pub catalogs: &'a Catalogs,
    pub evaluator: Evaluator<'s>,
    pub lints: LintCollector<'a, 's>,
    pub failed_checks: Vec<FailedCheck<'s>>,
    /// The component and property being resolved.
    pub location: PropertyLocation<'a>,
    /// A stack of the children that are not built yet, for the current node and its ancestors.
    pub pending_children: ArenaVec<'s, PendingChild<'s>>,
    pub literal_paths: Vec<LiteralPath<'a, 's>>,
    /// The addresses of the components that contain the current one.
    ancestors: ArenaVec<'s, usize>,
    /// The ids of the templates that were resolved for an empty list.
    unused_template_ids: foldhash::HashSet<&'s str>,
    node_count: usize,
}

#[derive(Clone, Copy)]
pub(super) enum PendingChild<'s> {
    Single {
        id: &'s str,
    },
    /// One instance of the component `id` for each item of `list`.
    Template {
        id: &'s str,
        /// The absolute path of `list`.
        list_path: &'s str,
        list: Value<'s>,
    },
}

/// Resolves `surface` into `arena`, from the component `root_id`. `budget` first grows by the size of the surface.
pub(super) fn build_tree<'a: 's, 's>(
    environment: &'s Environment,
    arena: &'s Bump,
    state: &SurfaceStore<'a>,
    surface: &Surface<'a>,
    root_id: &'a str,
    budget: &mut OutputBudget,
) -> SurfaceResolution<'a, 's> {
    let data = surface.data.to_value(arena);
    let protocol = state.protocol().unwrap_or(Protocol::V1_0);
    for component in surface.components() {
        budget.grow_for_input(component);
    }
    let mut evaluator = Evaluator::new(environment, arena, protocol, data, *budget);
    evaluator.catalogs = Some(state.catalogs());
    let surface_location = PropertyLocation {
        value: surface.header.id,
        component_id: surface.header.root_id,
        component_type: "surface",
        property: "",
    };
    let mut builder = TreeBuilder {
        surface,
        catalogs: state.catalogs(),
        evaluator,
        lints: LintCollector::default(),
        failed_checks: Vec::new(),
        location: surface_location,
        pending_children: ArenaVec::with_capacity_in(32, arena),
        literal_paths: Vec::new(),
        ancestors: ArenaVec::with_capacity_in(16, arena),
        unused_template_ids: foldhash::HashSet::default(),
        node_count: 0,
    };
    builder.index_check_rules();
    let tree = builder.build_node(root_id, 0).unwrap_or_default();
    builder.report_literal_input_paths();
    let TreeBuilder { mut evaluator, mut lints, failed_checks, node_count, location, .. } = builder;
    if evaluator.budget.is_exhausted() {
        lints.add_truncation_lint(location, LintDiagnostic::BudgetExhausted);
    } else if node_count > MAX_NODE_COUNT {
        lints.add_truncation_lint(surface_location, LintDiagnostic::TooManyNodes);
    } else if !surface.is_implicit() {
        // The data model of an implicit surface is unknown, as its earlier updates were not seen.
        lints.report_unresolved_bindings(&mut evaluator);
    }
    *budget = evaluator.budget;
    SurfaceResolution { data, tree, failed_checks, lints: lints.into_lints() }
}

/// Calls `visit` with each node of the tree `node` and its properties, parents first.
pub(super) fn visit_nodes<'s>(node: &Value<'s>, visit: &mut impl FnMut(&Value<'s>, &Value<'s>)) {
    let [_, _, props, children] = node.members() else { return };
    visit(node, &props.value);
    for child in children.value.items() {
        visit_nodes(child, visit);
    }
}

impl<'a: 's, 's> TreeBuilder<'_, 'a, 's> {
    fn is_truncated(&self) -> bool {
        self.node_count > MAX_NODE_COUNT || self.evaluator.budget.is_exhausted()
    }

    /// Returns the node of the component `id`, or `None` if it is missing or past a limit.
    fn build_node(&mut self, id: &'s str, depth: u32) -> Option<Value<'s>> {
        self.evaluator.budget.try_spend(OutputBudget::STEP_COST + id.len());
        let entry = self.surface.graph.get_entry(self.surface.graph.find_node(id)?)?;
        let (type_name, properties) = get_component_type(entry.value)?;
        // Only the surface of a rejected turn can have a cycle.
        if self.ancestors.contains(&get_address(entry.value)) {
            return None;
        }
        self.node_count += 1;
        if self.is_truncated() {
            return None;
        }
        self.location = PropertyLocation {
            value: entry.value,
            component_id: entry.value.str_at("id").unwrap_or_default(),
            component_type: type_name,
            property: "",
        };
        // Only a state whose topology was not validated can be this deep.
        if depth > MAX_DEPTH {
            self.lints.add_lint(self.location, LintDiagnostic::TreeTooDeep);
            return None;
        }
        // On a surface without a catalog, calls default to the catalog of their component.
        self.evaluator.default_catalog = match (
            self.surface.header.default_catalog,
            entry.definition,
            self.evaluator.catalogs,
        ) {
            (DefaultCatalog::Unset, Some(definition), Some(catalogs)) => catalogs
                .find_catalog(self.evaluator.protocol, &definition.catalog_id)
                .map_or(DefaultCatalog::Unknown, DefaultCatalog::Known),
            (surface_catalog, ..) => surface_catalog,
        };
        let first_child_index = self.pending_children.len();
        let table = entry.definition.map(|definition| &definition.table);
        let props = self.resolve_properties(entry.value, properties, table);
        let budget = &mut self.evaluator.budget;
        if !(budget.try_spend(type_name.len()) && budget.try_spend_on_value(&props)) {
            self.pending_children.truncate(first_child_index);
            return None;
        }
        let mut children: &[Value<'s>] = &[];
        if self.pending_children.len() > first_child_index {
            self.ancestors.push(get_address(entry.value));
            children = self.build_children(first_child_index, depth + 1);
            self.ancestors.pop();
        }
        Some(Value::Object(self.evaluator.arena.alloc_with(|| {
            [
                Member { key: "id", value: Value::Str(id) },
                Member { key: "component", value: Value::Str(type_name) },
                Member { key: "props", value: props },
                Member { key: "children", value: Value::List(children) },
            ]
        })))
    }

    /// Builds and pops the pending children from `first_index` on.
    #[inline]
    fn build_children(&mut self, first_index: usize, depth: u32) -> &'s [Value<'s>] {
        let indices = first_index..self.pending_children.len();
        let mut children = ArenaVec::with_capacity_in(indices.len(), self.evaluator.arena);
        for index in indices {
            if self.is_truncated() {
                break;
            }
            match self.pending_children[index] {
                PendingChild::Single { id } => {
                    if let Some(node) = self.build_node(id, depth) {
                        children.push(node);
                    }
                }
                PendingChild::Template { id, list_path, list } => {
                    self.expand_template(id, list_path, list, depth, &mut children);
                }
            }
        }
        self.pending_children.truncate(first_index);
        children.into_bump_slice()
    }

    /// Appends a node of the component `id` to `out` for each item of `list`.
    fn expand_template(
        &mut self,
        id: &'s str,
        list_path: &str,
        list: Value<'s>,
        depth: u32,
        out: &mut ArenaVec<'s, Value<'s>>,
    ) {
        let outer_scope = self.evaluator.scope;
        let mut item_path = String::new();
        for (index, item) in list.children().enumerate() {
            let mut index_buffer = NumBuffer::new();
            // In v0.8, `list` may be an object.
            let key = match list.members().get(index) {
                Some(member) => member.key,
                None => index.format_into(&mut index_buffer),
            };
            item_path.replace_range(.., list_path.trim_end_matches('/'));
            pointer::push_segment(&mut item_path, key);
            if self.is_truncated() || !self.evaluator.budget.try_spend(item_path.len()) {
                break;
            }
            let base_path = self.evaluator.arena.alloc_str(&item_path);
            self.evaluator.scope =
                BindingScope { base_path, item: Some(*item), index: Some(index), list };
            out.extend(self.build_node(id, depth));
        }
        if list.children().next().is_none() && self.unused_template_ids.insert(id) {
            self.lint_unused_template(id, list_path, depth);
        }
        self.evaluator.scope = outer_scope;
    }

    /// Resolves the template `id` of the empty list at `list_path` for the lints that no data
    /// could prevent, such as a malformed expression. Leaves the scope changed.
    fn lint_unused_template(&mut self, id: &'s str, list_path: &str, depth: u32) {
        if !self.evaluator.budget.try_spend(list_path.len()) {
            return;
        }
        let base_path = self.evaluator.arena.alloc_str(&format!("{list_path}/0"));
        self.evaluator.scope =
            BindingScope { base_path, item: None, index: Some(0), list: Value::Null };
        let node_count = self.node_count;
        let failed_check_count = self.failed_checks.len();
        let had_no_item = std::mem::replace(&mut self.lints.has_no_item, true);
        self.build_node(id, depth);
        self.lints.has_no_item = had_no_item;
        self.failed_checks.truncate(failed_check_count);
        self.node_count = node_count;
    }
}
