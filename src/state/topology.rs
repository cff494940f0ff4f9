//! Validates the component trees that changed: root, references, reachability, size and placement.
//!
//! Only components that were defined or replaced since the last check are examined.

use super::budget::{Budget, MAX_CANDIDATE_COUNT};
use super::graph::{Edge, Graph, NodeId, Reachability, TraversalError};
use super::store::SurfaceStore;
use super::surface::{Surface, SurfaceStatus};
use crate::diagnostic::{
    Anchor, DiagnosticKind, DiagnosticList, find_intended_name, find_nearest_name,
};
use crate::json::{ArenaMap, ArenaVec, Value, create_arena_map};
use crate::protocol::{MAX_DEPTH, Protocol};
use bumpalo::Bump;

/// The maximum number of dangling references in one tree for which a similar id is searched.
const MAX_SUGGESTION_COUNT: usize = 50;

/// The name by which `allowedParents` permits a component to be the root.
pub(crate) const ROOT_PARENT_NAME: &str = "Surface";

type StringSet<'a> = ArenaMap<'a, &'a str, ()>;

impl SurfaceStore<'_> {
    /// Adds the errors of every tree that changed since the last
    /// [`mark_checked`](Self::mark_checked).
    pub fn validate_topology(&mut self) {
        if self.diagnostics.are_cascading_errors_suppressed() {
            return;
        }
        for &index in &self.changed_surfaces[self.checked_count as usize..] {
            let surface = &mut self.surfaces[index];
            if surface.is_deleted {
                continue;
            }
            let id = surface.header.id;
            match surface.header.status {
                SurfaceStatus::Implicit => {}
                SurfaceStatus::AwaitingBeginRendering => {
                    self.diagnostics.add_at_value(id, DiagnosticKind::MissingBeginRendering);
                }
                SurfaceStatus::Created { .. } if surface.graph.defined_nodes.is_empty() => {}
                SurfaceStatus::Created { .. } => {
                    let mut validator = TopologyValidator {
                        arena: self.arena,
                        surface,
                        diagnostics: &mut self.diagnostics,
                        budget: &mut self.budget,
                        allows_detached: self.is_log,
                        max_depth: 0,
                        too_deep_node: None,
                    };
                    match validator.validate_tree() {
                        Ok(level_count) => self.depth = self.depth.max(level_count),
                        Err(_) => {
                            self.diagnostics.add_at_value(id, DiagnosticKind::WorkLimitExceeded)
                        }
                    }
                }
            }
        }
    }

    /// Adds a warning for each created surface that has no components.
    pub fn report_empty_surfaces(&mut self) {
        for surface in &self.surfaces {
            if !surface.is_deleted && surface.is_created() && surface.graph.defined_nodes.is_empty()
            {
                self.diagnostics.add_at_value(surface.header.id, DiagnosticKind::EmptySurface);
            }
        }
    }
}

struct TopologyValidator<'v, 'a> {
    arena: &'a Bump,
    surface: &'v mut Surface<'a>,
    diagnostics: &'v mut DiagnosticList<'a>,
    budget: &'v mut Budget,
    /// Whether a component may be unreachable because a later message removed its parent.
    allows_detached: bool,
    /// The greatest depth found, or the depth of `too_deep_node`.
    max_depth: u32,
    /// The first node found at a depth greater than [`MAX_DEPTH`].
    too_deep_node: Option<NodeId>,
}

impl<'a> TopologyValidator<'_, 'a> {
    /// Returns the number of levels in the part of the tree that was examined.
    ///
    /// # Errors
    /// Fails if the budget is exhausted. Cycles were broken when their message was applied.
    fn validate_tree(&mut self) -> Result<u32, TraversalError<'a>> {
        let graph = &mut self.surface.graph;
        let root = graph.set_root(self.surface.header.root_id);
        let visit_mark = graph.allocate_mark();
        // In a new tree where every referenced id is defined, an edge can only be misplaced.
        let needs_edge_validation = graph.checked_count > 0
            || graph.defined_nodes.len() < graph.nodes.len()
            || graph.has_placement_rules;
        let mut dangling_edges = ArenaVec::new_in(self.arena);
        let mut orphans = ArenaVec::new_in(self.arena);
        for change_index in graph.unchecked_changes() {
            let graph = &mut self.surface.graph;
            let Some(node) = graph.get_changed_node(change_index) else { continue };
            let depth = match graph.compute_reachability(node, self.budget)? {
                Reachability::Depth(depth) => Some(depth),
                Reachability::Detached if self.allows_detached => continue,
                _ => None,
            };
            match depth {
                Some(depth) => self.record_depth(node, depth),
                // Reporting the descendants of an orphan would be a cascading error.
                None if graph.incoming_edges(node).any(|edge| graph.is_unchecked(edge.parent)) => {}
                None => orphans.push(node),
            }
            if needs_edge_validation {
                self.validate_edges(node, depth, visit_mark, &mut dangling_edges)?;
            }
        }
        self.validate_root_placement(root);
        if let Some(node) = self.too_deep_node {
            let anchor = find_id_anchor(&self.surface.graph, node);
            self.diagnostics.add(DiagnosticKind::TreeTooDeep, anchor);
        } else {
            self.validate_expansion(root);
        }
        let has_root = self.surface.graph.is_defined(root);
        if !has_root || !dangling_edges.is_empty() || !orphans.is_empty() {
            self.report_unresolved_references(root, &dangling_edges, orphans);
        }
        Ok(self.max_depth + 1)
    }

    /// Validates the size of the expanded tree, and then its calls to `@index`.
    #[inline]
    fn validate_expansion(&mut self, root: NodeId) {
        let graph = &mut self.surface.graph;
        if graph.may_exceed_node_limit() && graph.exceeds_node_limit(self.arena, root) {
            self.diagnostics.add_at_value(self.surface.header.id, DiagnosticKind::TreeTooLarge);
        } else if graph.expansion.has_index_call {
            graph.validate_index_calls(self.arena, root, self.diagnostics);
        }
    }

    /// Validates the edges of the changed `node`, whose `depth` is `None` if it is unreachable.
    /// Appends those with an undefined child to `dangling_edges`.
    #[inline]
    fn validate_edges(
        &mut self,
        node: NodeId,
        depth: Option<u32>,
        visit_mark: u32,
        dangling_edges: &mut ArenaVec<'a, Edge<'a>>,
    ) -> Result<(), TraversalError<'a>> {
        let has_placement_rules = self.surface.graph.has_placement_rules;
        for id in self.surface.graph.outgoing_edges(node) {
            let edge = self.surface.graph.edges[id];
            if !self.surface.graph.is_defined(edge.child) {
                dangling_edges.push(edge);
                continue;
            }
            if has_placement_rules {
                self.validate_placement(edge);
            }
            if let Some(depth) = depth
                && !edge.is_checked
                && !edge.closes_cycle
                && !self.surface.graph.is_unchecked(edge.child)
            {
                self.update_subtree_depth(edge.child, depth + 1, visit_mark)?;
            }
        }
        if has_placement_rules && self.surface.graph.checked_count > 0 {
            self.validate_unchanged_parents(node)?;
        }
        Ok(())
    }

    #[inline]
    fn record_depth(&mut self, node: NodeId, depth: u32) {
        if depth > self.max_depth && self.too_deep_node.is_none() {
            self.max_depth = depth;
            if depth > MAX_DEPTH {
                self.too_deep_node = Some(node);
            }
        }
    }

    /// Records the depths in a checked subtree that has a new parent, as they may have increased.
    fn update_subtree_depth(
        &mut self,
        id: NodeId,
        depth: u32,
        visit_mark: u32,
    ) -> Result<(), TraversalError<'a>> {
        self.record_depth(id, depth);
        let node = &mut self.surface.graph.nodes[id];
        if depth > MAX_DEPTH || (node.visit_mark == visit_mark && node.visit_depth >= depth) {
            return Ok(());
        }
        node.visit_mark = visit_mark;
        node.visit_depth = depth;
        for edge_id in self.surface.graph.outgoing_edges(id) {
            if !self.budget.try_spend(1) {
                return Err(TraversalError::OutOfBudget);
            }
            let edge = self.surface.graph.edges[edge_id];
            if !edge.closes_cycle && self.surface.graph.is_defined(edge.child) {
                self.update_subtree_depth(edge.child, depth + 1, visit_mark)?;
            }
        }
        Ok(())
    }

    /// Validates the placement of `node` in its unchanged parents, as its type may have changed.
    fn validate_unchanged_parents(&mut self, node: NodeId) -> Result<(), TraversalError<'a>> {
        let mut id = self.surface.graph.nodes[node].first_incoming_edge;
        while let Some(&edge) = self.surface.graph.get_edge(id) {
            let graph = &mut self.surface.graph;
            if !graph.is_unchecked(edge.parent) {
                let reachability = graph.compute_reachability(edge.parent, self.budget)?;
                if matches!(reachability, Reachability::Depth(_)) {
                    self.validate_placement(edge);
                }
            }
            id = edge.next;
        }
        Ok(())
    }

    #[inline]
    fn validate_placement(&mut self, edge: Edge<'a>) {
        let graph = &self.surface.graph;
        let get_definition = |node| graph.get_entry(node)?.definition;
        let Some(parent) = get_definition(edge.parent) else { return };
        let Some(child) = get_definition(edge.child) else { return };
        if let Some(allowed) = &child.allowed_parents
            && !allowed.contains(&parent.name)
        {
            let kind =
                DiagnosticKind::InvalidParent { child: &child.name, parent: &parent.name, allowed };
            self.diagnostics.add(kind, find_id_anchor(graph, edge.child));
        } else if let Some(allowed) = &parent.allowed_children
            && !allowed.contains(&child.name)
        {
            let kind =
                DiagnosticKind::InvalidChild { child: &child.name, parent: &parent.name, allowed };
            let anchor = if graph.is_unchecked(edge.parent) {
                Anchor::Value(edge.reference)
            } else {
                find_id_anchor(graph, edge.child)
            };
            self.diagnostics.add(kind, anchor);
        }
    }

    fn validate_root_placement(&mut self, root: NodeId) {
        let graph = &self.surface.graph;
        if graph.is_unchecked(root)
            && let Some(definition) = graph.get_entry(root).and_then(|entry| entry.definition)
            && let Some(allowed) = &definition.allowed_parents
            && !allowed.iter().any(|name| &**name == ROOT_PARENT_NAME)
        {
            let child = &definition.name;
            let kind = DiagnosticKind::InvalidParent { child, parent: ROOT_PARENT_NAME, allowed };
            self.diagnostics.add(kind, find_id_anchor(graph, root));
        }
    }

    /// Reports an undefined `root`, `dangling_edges` and `orphans`, except for cascading errors.
    #[cold]
    fn report_unresolved_references(
        &mut self,
        root: NodeId,
        dangling_edges: &[Edge<'a>],
        mut orphans: ArenaVec<'a, NodeId>,
    ) {
        let Surface { header, graph, invalid_components, .. } = &*self.surface;
        let get_id = |node: &NodeId| graph.nodes[*node].id;

        // Any string in an invalid component may have been intended as a child reference.
        let mut possible_references = create_arena_map(self.arena);
        for component in invalid_components {
            collect_property_strings(component, &mut possible_references);
        }
        orphans.retain(|node| !possible_references.contains_key(get_id(node)));

        // Each component without an id may be the target of one unresolved reference.
        let mut missing_id_count =
            invalid_components.iter().filter(|component| component.str_at("id").is_none()).count();

        let has_root = graph.is_defined(root);
        if !has_root && missing_id_count > 0 {
            missing_id_count -= 1;
        } else if !has_root {
            let tops = self.arena.alloc_slice_fill_iter(orphans.iter().take(2).map(get_id));
            let kind = DiagnosticKind::MissingRoot { root: header.root_id, parentless_ids: tops };
            self.diagnostics.add_at_value(header.id, kind);
        }

        let mut is_intended = orphans.len() <= MAX_CANDIDATE_COUNT;
        let non_root_edges = dangling_edges.iter().filter(|edge| edge.child != root);
        for (index, edge) in non_root_edges.enumerate().skip(missing_id_count) {
            if self.diagnostics.is_full() {
                break;
            }
            let candidate_count =
                if index < MAX_SUGGESTION_COUNT { MAX_CANDIDATE_COUNT } else { 0 };
            let candidates = orphans.iter().take(candidate_count).map(get_id);
            let near = find_nearest_name(get_id(&edge.child), candidates.clone());
            // After a guess has taken an orphan, the only one left may be the wrong one.
            is_intended &=
                near.is_none() || near == find_intended_name(get_id(&edge.child), candidates);
            // A misspelled reference and the orphan that it was meant to name are one error.
            if let Some(intended_id) = near {
                orphans.retain(|node| get_id(node) != intended_id);
            }
            self.diagnostics.add_at_value(
                edge.reference,
                DiagnosticKind::DanglingChild { nearest_id: near, is_intended },
            );
        }

        if has_root && !orphans.is_empty() {
            self.report_orphans(&orphans);
        }
    }

    fn report_orphans(&mut self, orphans: &[NodeId]) {
        let Surface { header, graph, .. } = &*self.surface;
        // A user-provided catalog may fail to declare a property as a child reference.
        let mut custom_component_strings = create_arena_map(self.arena);
        for change_index in graph.unchecked_changes() {
            if let Some(node) = graph.get_changed_node(change_index)
                && let Some(entry) = graph.get_entry(node)
                && let Some(definition) = entry.definition
                && !is_basic_catalog_id(&definition.catalog_id)
            {
                collect_property_strings(entry.value, &mut custom_component_strings);
            }
        }
        for &node in orphans {
            let id = graph.nodes[node].id;
            let is_named = custom_component_strings.contains_key(id);
            let kind = DiagnosticKind::Unreachable {
                id,
                root: header.root_id,
                has_non_child_reference: is_named,
            };
            self.diagnostics.add(kind, find_id_anchor(graph, node));
        }
    }
}

fn is_basic_catalog_id(id: &str) -> bool {
    Protocol::ALL.iter().any(|protocol| protocol.basic_catalog_id() == id)
}

/// Returns an anchor at the `id` property of the component of `node`.
fn find_id_anchor<'a>(graph: &Graph<'a>, node: NodeId) -> Anchor<'a> {
    graph
        .get_entry(node)
        .and_then(|entry| entry.value.get("id"))
        .map_or(Anchor::None, Anchor::Value)
}

/// Inserts every string in `component`, except its id, into `strings`.
fn collect_property_strings<'a>(component: &Value<'a>, strings: &mut StringSet<'a>) {
    for member in component.members() {
        if member.key != "id" {
            collect_strings(&member.value, strings);
        }
    }
}

fn collect_strings<'a>(value: &Value<'a>, strings: &mut StringSet<'a>) {
    if let Value::Str(text) = value {
        strings.insert(text, ());
    }
    for child in value.children() {
        collect_strings(child, strings);
    }
}
