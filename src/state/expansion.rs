//! Validates a tree as a renderer expands it: its number of nodes, and where `@index` is called.
//!
//! A component that is named twice is displayed twice. A template counts once, since its list can
//! change without a check. Both rules start from the components that changed, and neither runs on
//! a small tree that has no call to `@index`.

use super::graph::{ComponentScope, Graph, NodeBound, NodeId};
use crate::diagnostic::{DiagnosticKind, DiagnosticList};
use crate::json::{ArenaMap, ArenaVec, Value, create_arena_map};
use crate::protocol::{INDEX_FUNCTION_NAME, MAX_DEPTH, MAX_EXPANDED_NODES};
use crate::work_counter::add_work;
use bumpalo::Bump;

/// Counts saturate at this value, which is over the limit.
const OVER_LIMIT: u32 = MAX_EXPANDED_NODES + 1;

type NodeMap<'a, T> = ArenaMap<'a, NodeId, T>;

impl<'a> Graph<'a> {
    /// Returns whether the expanded tree may be over the limit. Each shared edge at most doubles
    /// the number of paths to a node.
    #[inline]
    pub(super) fn may_exceed_node_limit(&self) -> bool {
        let doublings = self.expansion.shared_edge_count.min(u32::BITS);
        (self.nodes.len() as u64) << doublings > u64::from(MAX_EXPANDED_NODES)
    }

    /// Returns whether the tree at `root` expands to more than [`MAX_EXPANDED_NODES`] nodes.
    ///
    /// The whole tree is counted only if the last bound plus the changed subtrees is over the
    /// limit, and that count stops at the limit.
    #[cold]
    pub(super) fn exceeds_node_limit(&mut self, arena: &'a Bump, root: NodeId) -> bool {
        let mut sizes = create_arena_map(arena);
        let previous_bound =
            self.expansion.node_bound.filter(|bound| bound.change_count == self.checked_count);
        let mut node_count = previous_bound.map_or(OVER_LIMIT, |bound| bound.node_count);
        let mut path_counts = create_arena_map(arena);
        for node in self.unchecked_changes().filter_map(|index| self.get_changed_node(index)) {
            if node_count >= OVER_LIMIT {
                break;
            }
            let descendant_count = self.count_subtree(node, 0, &mut sizes) - 1;
            if descendant_count > 0 {
                node_count += descendant_count * self.count_paths(node, root, 0, &mut path_counts);
            }
        }
        if node_count >= OVER_LIMIT {
            node_count = self.count_subtree(root, 0, &mut sizes);
        }
        let change_count = self.changes.len() as u32;
        self.expansion.node_bound = Some(NodeBound { change_count, node_count });
        node_count >= OVER_LIMIT
    }

    /// Returns the size of the expanded subtree of `node`, which is `distance` edges from the start.
    fn count_subtree(&self, node: NodeId, distance: u32, sizes: &mut NodeMap<'a, u32>) -> u32 {
        let mut edges = self.outgoing_edges(node).peekable();
        if edges.peek().is_none() || distance > MAX_DEPTH {
            return 1;
        }
        if let Some(&size) = sizes.get(&node) {
            return size;
        }
        let mut size = 1;
        for edge in edges.map(|id| &self.edges[id]).filter(|edge| !edge.closes_cycle) {
            add_work(1);
            size += self.count_subtree(edge.child, distance + 1, sizes);
            if size >= OVER_LIMIT {
                size = OVER_LIMIT;
                break;
            }
        }
        sizes.insert(node, size);
        size
    }

    /// Returns the number of paths from `root` to `node`, or more.
    fn count_paths(
        &self,
        node: NodeId,
        root: NodeId,
        distance: u32,
        path_counts: &mut NodeMap<'a, u32>,
    ) -> u32 {
        if node == root {
            return 1;
        }
        if distance > MAX_DEPTH {
            return OVER_LIMIT;
        }
        if let Some(&count) = path_counts.get(&node) {
            return count;
        }
        let mut count = 0;
        for edge in self.incoming_edges(node).filter(|edge| !edge.closes_cycle) {
            add_work(1);
            count += self.count_paths(edge.parent, root, distance + 1, path_counts);
            count = count.min(OVER_LIMIT);
        }
        path_counts.insert(node, count);
        count
    }

    /// Adds an error for each call to `@index` that the unchecked changes put outside a template:
    /// in a component that `root` reaches through no template.
    #[cold]
    pub(super) fn validate_index_calls(
        &mut self,
        arena: &'a Bump,
        root: NodeId,
        diagnostics: &mut DiagnosticList<'a>,
    ) {
        let mut scopes = self.expansion.scopes.take().unwrap_or_else(|| create_arena_map(arena));
        let mut search = StaticTreeSearch {
            arena,
            graph: self,
            scopes: &mut scopes,
            is_static_by_node: create_arena_map(arena),
        };
        search.is_static_by_node.insert(root, true);
        let mut visited: NodeMap<'a, ()> = create_arena_map(arena);
        let mut pending = ArenaVec::new_in(arena);
        for node in self.unchecked_changes().filter_map(|index| self.get_changed_node(index)) {
            if !visited.contains_key(&node) && search.is_static(node, 0) {
                pending.push(node);
            }
            while let Some(node) = pending.pop() {
                add_work(1);
                if visited.insert(node, ()).is_none()
                    && let Some(scope) = search.get_scope(node)
                {
                    if let Some(name) = scope.index_call {
                        diagnostics.add_at_value(name, DiagnosticKind::IndexOutsideTemplate);
                    }
                    pending.extend(scope.static_children);
                }
            }
        }
        self.expansion.scopes = Some(scopes);
    }
}

/// Finds the components that are displayed outside every template.
struct StaticTreeSearch<'s, 'a> {
    arena: &'a Bump,
    graph: &'s Graph<'a>,
    scopes: &'s mut ArenaMap<'a, usize, ComponentScope<'a>>,
    is_static_by_node: NodeMap<'a, bool>,
}

impl<'a> StaticTreeSearch<'_, 'a> {
    /// Returns whether the root reaches `node` through no template.
    fn is_static(&mut self, node: NodeId, distance: u32) -> bool {
        if let Some(&is_static) = self.is_static_by_node.get(&node) {
            return is_static;
        }
        let graph = self.graph;
        let is_static = distance <= MAX_DEPTH
            && graph.incoming_edges(node).any(|edge| {
                add_work(1);
                let children = self.get_scope(edge.parent).map(|scope| scope.static_children);
                !edge.closes_cycle
                    && children.is_some_and(|children| children.binary_search(&node).is_ok())
                    && self.is_static(edge.parent, distance + 1)
            });
        self.is_static_by_node.insert(node, is_static);
        is_static
    }

    /// Returns the scope of `node`, or `None` if it is not defined.
    fn get_scope(&mut self, node: NodeId) -> Option<ComponentScope<'a>> {
        let component = self.graph.get_entry(node)?.value;
        let address = std::ptr::from_ref(component).addr();
        if let Some(&scope) = self.scopes.get(&address) {
            return Some(scope);
        }
        let mut index_call = None;
        let mut template_counts = create_arena_map(self.arena);
        scan_value(component, &mut index_call, &mut template_counts);
        let mut children = ArenaVec::new_in(self.arena);
        for id in self.graph.outgoing_edges(node) {
            let child = self.graph.edges[id].child;
            // A child that is named more often than it is a template is also named outside one.
            match template_counts.get_mut(self.graph.nodes[child].id) {
                Some(count) if *count > 0 => *count -= 1,
                _ => children.push(child),
            }
        }
        children.sort_unstable();
        let scope = ComponentScope { index_call, static_children: children.into_bump_slice() };
        self.scopes.insert(address, scope);
        Some(scope)
    }
}

/// Finds the first call to `@index` in `value`, and counts its templates by component id.
fn scan_value<'a>(
    value: &'a Value<'a>,
    index_call: &mut Option<&'a Value<'a>>,
    template_counts: &mut ArenaMap<'a, &'a str, u32>,
) {
    if let Some(name) = value.get("@call")
        && name.as_str() == Some(INDEX_FUNCTION_NAME)
    {
        index_call.get_or_insert(name);
    }
    if let (Some(id), Some(_)) = (value.str_at("componentId"), value.get("path")) {
        *template_counts.entry(id).or_default() += 1;
    }
    for child in value.children() {
        scan_value(child, index_call, template_counts);
    }
}
