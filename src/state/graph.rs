//! The components of one surface and the references between them.
//!
//! Each node has a doubly linked list of its incoming edges. Cycles and reachability are computed
//! by following those from a changed node towards the root, so the cost of a small update depends
//! on the depth of the tree and not on its size.
//!
//! An edge is linked exactly while it belongs to the current entry of its parent. An unlinked edge
//! keeps its `previous` and `next`, so linking edges again in reverse order restores the lists.

use super::budget::Budget;
use super::index::define_index;
use crate::catalog::ComponentDefinition;
use crate::json::{ArenaAllocator, ArenaMap, ArenaVec, PackedKey, Value, keys_equal};
use bumpalo::Bump;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::mem;
use std::ops::Range;

define_index! {
    /// The index of a node in its graph.
    pub(crate) struct NodeId for Node
}

define_index! {
    /// The index of an edge in its graph. A newer edge has a greater id.
    pub(super) struct EdgeId for Edge
}

impl NodeId {
    /// Returns an index below [`Graph::node_count`].
    pub fn to_index(self) -> usize {
        self.0 as usize
    }
}

impl EdgeId {
    /// The end of a list of edges.
    const NONE: EdgeId = EdgeId(u32::MAX);
}

/// The relation of a node to the root. A node has the maximum of what its parents imply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reachability {
    /// The node is on the traversal stack.
    InProgress,
    Unreachable,
    /// Unreachable, and a later message removed an edge to the node or to one of its ancestors.
    Detached,
    /// The length of the longest path from the root.
    Depth(u32),
}

/// A component as one message defined it.
#[derive(Clone, Debug)]
pub(crate) struct ComponentEntry<'a> {
    pub value: &'a Value<'a>,
    /// `None` if its type or its catalog is unknown.
    pub definition: Option<&'a ComponentDefinition>,
    /// The ids of its outgoing edges.
    edges: Range<u32>,
    pub(super) message_number: u32,
    /// Its index in `Graph::changes`.
    change_index: u32,
}

impl ComponentEntry<'_> {
    pub(super) fn child_count(&self) -> usize {
        self.edges.len()
    }
}

#[derive(Debug)]
pub(crate) struct Node<'a> {
    pub id: &'a str,
    packed_id: PackedKey,
    /// `None` for an id that is referenced but not defined.
    entry: Option<ComponentEntry<'a>>,
    pub(super) first_incoming_edge: EdgeId,
    /// The number of incoming edges that were unlinked because their parent was replaced.
    removed_parent_count: u32,
    /// `reachability` is valid only while this equals `Graph::epoch`.
    epoch: u32,
    reachability: Reachability,
    /// The mark of the last operation that visited the node; see [`Graph::allocate_mark`].
    pub(super) visit_mark: u32,
    /// The depth at which that operation visited the node, if it records one.
    pub(super) visit_depth: u32,
}

impl Node<'_> {
    fn compute_hash(&self, hasher: &RandomState) -> u64 {
        self.packed_id.compute_hash(self.id, hasher)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge<'a> {
    pub parent: NodeId,
    pub child: NodeId,
    /// The string in the parent that names the child.
    pub reference: &'a Value<'a>,
    /// The adjacent edges in the list of incoming edges of `child`.
    previous: EdgeId,
    pub next: EdgeId,
    /// Whether the parent already had this child when the topology was last checked.
    pub is_checked: bool,
    /// Whether the edge closes a cycle that has been reported. Traversals skip such an edge.
    pub closes_cycle: bool,
}

pub(super) enum TraversalError<'a> {
    /// `reference` closes a cycle through the components `ids`.
    Cycle {
        reference: &'a Value<'a>,
        ids: &'a [&'a str],
    },
    OutOfBudget,
}

/// The progress of a traversal through the incoming edges of one node.
#[derive(Clone, Copy)]
struct TraversalFrame {
    node: NodeId,
    /// The incoming edge to examine next.
    edge: EdgeId,
    /// The maximum over the edges examined so far.
    reachability: Reachability,
}

/// What a graph remembers about its expansion between checks.
#[derive(Default)]
pub(super) struct ExpansionState<'a> {
    /// The number of edges ever linked to a child that already had a parent.
    pub shared_edge_count: u32,
    /// An upper bound of the node count, if one is known for the current changes.
    pub node_bound: Option<NodeBound>,
    /// Whether any component ever defined calls `@index`.
    pub has_index_call: bool,
    /// By the address of a component, which its arena never reuses.
    pub scopes: Option<ArenaMap<'a, usize, ComponentScope<'a>>>,
}

#[derive(Clone, Copy)]
pub(super) struct NodeBound {
    /// The number of changes of the graph when the bound was computed.
    pub change_count: u32,
    pub node_count: u32,
}

/// What one component evaluates in its own data scope.
#[derive(Clone, Copy)]
pub(super) struct ComponentScope<'a> {
    /// The name in its first call to `@index`.
    pub index_call: Option<&'a Value<'a>>,
    /// The children that it names outside a template, sorted.
    pub static_children: &'a [NodeId],
}

pub(crate) struct Graph<'a> {
    arena: &'a Bump,
    nodes_by_id: HashTable<NodeId, ArenaAllocator<'a>>,
    hasher: RandomState,
    pub(super) nodes: ArenaVec<'a, Node<'a>>,
    pub(super) edges: ArenaVec<'a, Edge<'a>>,
    /// The defined nodes, in the order of their first definition.
    pub defined_nodes: ArenaVec<'a, NodeId>,
    /// The node of each call to `set_component`.
    pub(super) changes: ArenaVec<'a, NodeId>,
    /// The number of leading entries of `changes` that are marked as checked.
    pub(super) checked_count: u32,
    /// Whether any component ever defined restricts its parents or its children.
    pub(super) has_placement_rules: bool,
    /// Whether a component has referenced itself, or one that has a parent has referenced a child
    /// that was already defined. No other change can close a cycle, and a tree that is defined
    /// parents first or children first has no such change.
    pub(super) may_have_cycle: bool,
    pub(super) expansion: ExpansionState<'a>,
    root: Option<NodeId>,
    /// Incremented to invalidate the cached reachability of all nodes.
    epoch: u32,
    last_mark: u32,
    /// Empty between traversals; a field so that its allocation is reused.
    traversal_stack: ArenaVec<'a, TraversalFrame>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Graph {
            arena,
            nodes_by_id: HashTable::new_in(ArenaAllocator(arena)),
            hasher: RandomState::default(),
            nodes: ArenaVec::new_in(arena),
            edges: ArenaVec::new_in(arena),
            defined_nodes: ArenaVec::new_in(arena),
            changes: ArenaVec::new_in(arena),
            checked_count: 0,
            has_placement_rules: false,
            may_have_cycle: false,
            expansion: ExpansionState::default(),
            root: None,
            epoch: 1,
            last_mark: 0,
            traversal_stack: ArenaVec::new_in(arena),
        }
    }

    pub(super) fn reserve(&mut self, component_count: usize) {
        // One extra node for the root, which may be named before it is defined.
        let compute_hash = |node: &NodeId| self.nodes[*node].compute_hash(&self.hasher);
        self.nodes_by_id.reserve(component_count + 1, compute_hash);
        self.nodes.reserve(component_count + 1);
        self.edges.reserve(component_count);
        self.defined_nodes.reserve(component_count);
        self.changes.reserve(component_count);
    }

    /// Returns the node of `id`, which may be referenced without being defined.
    pub fn find_node(&self, id: &str) -> Option<NodeId> {
        let packed_id = PackedKey::new(id);
        self.find_by_hash(id, packed_id, packed_id.compute_hash(id, &self.hasher))
    }

    #[inline(always)]
    fn find_by_hash(&self, id: &str, packed_id: PackedKey, hash: u64) -> Option<NodeId> {
        // `HashTable::find` is not inlined, and the call costs as much as the search.
        for &node in self.nodes_by_id.iter_hash(hash) {
            let candidate = &self.nodes[node];
            if candidate.packed_id.equals(&packed_id, || candidate.id == id) {
                return Some(node);
            }
        }
        None
    }

    /// Returns the current entry of `node`, or `None` if it is not defined.
    #[inline]
    pub fn get_entry(&self, node: NodeId) -> Option<&ComponentEntry<'a>> {
        self.nodes.get(node.0 as usize)?.entry.as_ref()
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Returns each string in the component of `node` that names a child, with that child.
    pub fn iter_child_references(
        &self,
        node: NodeId,
    ) -> impl Iterator<Item = (&'a Value<'a>, NodeId)> {
        self.outgoing_edges(node).map(|id| (self.edges[id].reference, self.edges[id].child))
    }

    /// Returns the current entry of the component `id`.
    pub fn find_entry(&self, id: &str) -> Option<&ComponentEntry<'a>> {
        self.get_entry(self.find_node(id)?)
    }

    #[inline]
    pub(super) fn is_defined(&self, node: NodeId) -> bool {
        self.get_entry(node).is_some()
    }

    /// Returns the node of `id`. A node with no entry and no parent is not observable, so an
    /// insertion is never undone.
    #[inline(always)]
    pub(super) fn find_or_insert_node(&mut self, id: &'a str) -> NodeId {
        let packed_id = PackedKey::new(id);
        let hash = packed_id.compute_hash(id, &self.hasher);
        if let Some(node) = self.find_by_hash(id, packed_id, hash) {
            return node;
        }
        let node = NodeId::new(self.nodes.len());
        self.nodes.push(Node {
            id,
            packed_id,
            entry: None,
            first_incoming_edge: EdgeId::NONE,
            removed_parent_count: 0,
            epoch: 0,
            reachability: Reachability::Unreachable,
            visit_mark: 0,
            visit_depth: 0,
        });
        let compute_hash = |node: &NodeId| self.nodes[*node].compute_hash(&self.hasher);
        self.nodes_by_id.insert_unique(hash, node, compute_hash);
        node
    }

    pub(super) fn set_root(&mut self, id: &'a str) -> NodeId {
        if let Some(root) = self.root
            && keys_equal(self.nodes[root].id, id)
        {
            return root;
        }
        let root = self.find_or_insert_node(id);
        self.root = Some(root);
        self.epoch += 1;
        root
    }

    /// Returns a value that no node has as its `visit_mark`.
    #[inline]
    pub(super) fn allocate_mark(&mut self) -> u32 {
        self.last_mark += 1;
        self.last_mark
    }

    /// Returns whether `node` has been defined or replaced since the topology was last checked.
    #[inline]
    pub(super) fn is_unchecked(&self, node: NodeId) -> bool {
        self.get_entry(node).is_some_and(|entry| entry.change_index >= self.checked_count)
    }

    /// Returns the indices in `changes` that are not marked as checked.
    pub(super) fn unchecked_changes(&self) -> Range<u32> {
        self.checked_count..self.changes.len() as u32
    }

    /// Returns the node of the change at `change_index`, unless a later change replaced it.
    #[inline]
    pub(super) fn get_changed_node(&self, change_index: u32) -> Option<NodeId> {
        let node = self.changes[change_index as usize];
        (self.get_entry(node)?.change_index == change_index).then_some(node)
    }

    /// Returns the edge `id`, or `None` at the end of a list of edges.
    #[inline]
    pub(super) fn get_edge(&self, id: EdgeId) -> Option<&Edge<'a>> {
        self.edges.get(id.0 as usize)
    }

    #[inline]
    pub(super) fn outgoing_edges(
        &self,
        node: NodeId,
    ) -> impl DoubleEndedIterator<Item = EdgeId> + use<> {
        self.get_entry(node).map_or(0..0, |entry| entry.edges.clone()).map(EdgeId)
    }

    pub(super) fn incoming_edges(&self, node: NodeId) -> impl Iterator<Item = &Edge<'a>> {
        let first = self.get_edge(self.nodes[node].first_incoming_edge);
        std::iter::successors(first, |edge| self.get_edge(edge.next))
    }

    #[inline]
    fn has_parent(&self, node: NodeId) -> bool {
        self.nodes[node].first_incoming_edge != EdgeId::NONE
    }

    /// Allocates all that [`set_component`](Self::set_component) needs for `child_references`, so
    /// that the memory limit cannot interrupt it.
    #[inline(never)]
    pub(super) fn reserve_component(&mut self, child_references: &[&'a Value<'a>]) {
        for reference in child_references {
            self.find_or_insert_node(reference.as_str().unwrap_or_default());
        }
        self.edges.reserve(child_references.len());
        self.defined_nodes.reserve(1);
        self.changes.reserve(1);
    }

    /// Defines `node` as `value`, with an edge for each of `child_references`. Returns the entry
    /// that it replaces.
    #[inline(always)]
    pub(super) fn set_component(
        &mut self,
        node: NodeId,
        value: &'a Value<'a>,
        definition: Option<&'a ComponentDefinition>,
        child_references: &[&'a Value<'a>],
        message_number: u32,
    ) -> Option<ComponentEntry<'a>> {
        let checked_child_mark = self.allocate_mark();
        let mut previous_entry = None;
        if let Some(entry) = self.get_entry(node) {
            previous_entry = Some(entry.clone());
            self.unlink_children(node, checked_child_mark);
        } else {
            self.defined_nodes.push(node);
        }
        let first_edge = self.edges.len() as u32;
        let has_parent = self.has_parent(node);
        for &reference in child_references {
            let child = self.find_or_insert_node(reference.as_str().unwrap_or_default());
            let child_node = &self.nodes[child];
            self.may_have_cycle |= (has_parent & child_node.entry.is_some()) | (child == node);
            self.expansion.shared_edge_count +=
                u32::from(child_node.first_incoming_edge != EdgeId::NONE);
            let edge = Edge {
                parent: node,
                child,
                reference,
                previous: EdgeId::NONE,
                next: child_node.first_incoming_edge,
                is_checked: child_node.visit_mark == checked_child_mark,
                closes_cycle: false,
            };
            self.link_edge(EdgeId::new(self.edges.len()), edge);
            self.edges.push(edge);
        }
        let entry = ComponentEntry {
            value,
            definition,
            edges: first_edge..self.edges.len() as u32,
            message_number,
            change_index: self.changes.len() as u32,
        };
        self.has_placement_rules |=
            definition.is_some_and(ComponentDefinition::has_placement_rules);
        self.changes.push(node);
        self.epoch += 1;
        self.nodes[node].entry = Some(entry);
        previous_entry
    }

    /// Unlinks the outgoing edges of `node`, and sets `checked_child_mark` on each child that it
    /// already had when the topology was last checked.
    fn unlink_children(&mut self, node: NodeId, checked_child_mark: u32) {
        let is_node_checked = !self.is_unchecked(node);
        for id in self.outgoing_edges(node) {
            let edge = self.edges[id];
            self.unlink_edge(id, edge);
            let child = &mut self.nodes[edge.child];
            child.removed_parent_count += 1;
            if is_node_checked || edge.is_checked {
                child.visit_mark = checked_child_mark;
            }
        }
    }

    /// Undoes the latest [`set_component`](Self::set_component), which returned `previous_entry`.
    pub(super) fn undo_set_component(&mut self, previous_entry: Option<ComponentEntry<'a>>) {
        debug_assert!(!self.unchecked_changes().is_empty(), "a checked change cannot be undone");
        let Some(node) = self.changes.pop() else { return };
        self.expansion.node_bound = None;
        for id in self.outgoing_edges(node).rev() {
            debug_assert_eq!(id, EdgeId::new(self.edges.len() - 1));
            self.unlink_edge(id, self.edges[id]);
            self.edges.pop();
        }
        if previous_entry.is_none() {
            let last_defined = self.defined_nodes.pop();
            debug_assert_eq!(last_defined, Some(node));
        }
        self.nodes[node].entry = previous_entry;
        for id in self.outgoing_edges(node).rev() {
            let edge = self.edges[id];
            self.link_edge(id, edge);
            self.nodes[edge.child].removed_parent_count -= 1;
        }
        self.epoch += 1;
    }

    /// Inserts `edge`, whose id is `id`, between its `previous` and `next`, which are adjacent.
    #[inline(always)]
    fn link_edge(&mut self, id: EdgeId, edge: Edge<'a>) {
        debug_assert!(self.has_neighbor_links(edge, edge.next, edge.previous));
        self.set_neighbor_links(edge, id, id);
    }

    /// Removes `edge`, whose id is `id`, from the incoming edges of its child.
    fn unlink_edge(&mut self, id: EdgeId, edge: Edge<'a>) {
        debug_assert!(self.has_neighbor_links(edge, id, id));
        self.set_neighbor_links(edge, edge.next, edge.previous);
    }

    /// Sets the link from the predecessor of `edge`, or from the list head, to `forward`, and the
    /// link from its successor to `backward`.
    #[inline(always)]
    fn set_neighbor_links(&mut self, edge: Edge<'a>, forward: EdgeId, backward: EdgeId) {
        if edge.previous == EdgeId::NONE {
            self.nodes[edge.child].first_incoming_edge = forward;
        } else {
            self.edges[edge.previous].next = forward;
        }
        if let Some(successor) = self.edges.get_mut(edge.next.0 as usize) {
            successor.previous = backward;
        }
    }

    /// Returns whether the links that `set_neighbor_links` sets are `forward` and `backward`.
    fn has_neighbor_links(&self, edge: Edge<'a>, forward: EdgeId, backward: EdgeId) -> bool {
        let is_forward_equal = match self.get_edge(edge.previous) {
            Some(predecessor) => predecessor.child == edge.child && predecessor.next == forward,
            None => self.nodes[edge.child].first_incoming_edge == forward,
        };
        let is_backward_equal = match self.get_edge(edge.next) {
            Some(successor) => successor.child == edge.child && successor.previous == backward,
            None => edge.next == EdgeId::NONE,
        };
        is_forward_equal && is_backward_equal
    }

    /// Returns whether `node` has a parent and a defined child, as every node on a cycle does.
    #[inline]
    pub(super) fn may_be_on_cycle(&self, node: NodeId) -> bool {
        self.has_parent(node)
            && self.outgoing_edges(node).any(|id| self.is_defined(self.edges[id].child))
    }

    /// Returns whether any of `children` is `node` or one of its ancestors. Also returns `true` if
    /// `budget` is exhausted first.
    pub(super) fn would_create_cycle(
        &mut self,
        node: NodeId,
        children: &[NodeId],
        budget: &mut Budget,
    ) -> bool {
        let child_mark = self.allocate_mark();
        let visited_mark = self.allocate_mark();
        for &child in children {
            self.nodes[child].visit_mark = child_mark;
        }
        // This search uses only the `node` of each frame.
        let create_frame = |node| TraversalFrame {
            node,
            edge: EdgeId::NONE,
            reachability: Reachability::Unreachable,
        };
        self.traversal_stack.push(create_frame(node));
        while let Some(TraversalFrame { node, .. }) = self.traversal_stack.pop() {
            let mark = mem::replace(&mut self.nodes[node].visit_mark, visited_mark);
            if mark != visited_mark {
                let mut id = self.nodes[node].first_incoming_edge;
                while let Some(&edge) = self.get_edge(id) {
                    self.traversal_stack.push(create_frame(edge.parent));
                    id = edge.next;
                }
            }
            if mark == child_mark || !budget.try_spend(1) {
                self.traversal_stack.clear();
                return true;
            }
        }
        false
    }

    /// Returns the reachability of `start`. Results are cached until the graph changes, so no node
    /// is traversed twice.
    ///
    /// # Errors
    /// Fails if `budget` is exhausted, or if an ancestor is on a cycle. One edge of that cycle is
    /// then marked, so the next call does not find it again.
    #[inline(always)]
    pub(super) fn compute_reachability(
        &mut self,
        start: NodeId,
        budget: &mut Budget,
    ) -> Result<Reachability, TraversalError<'a>> {
        debug_assert!(self.traversal_stack.is_empty());
        if self.nodes[start].epoch == self.epoch {
            return Ok(self.nodes[start].reachability);
        }
        let mut frame = self.enter_node(start);
        loop {
            let Some(&edge) = self.get_edge(frame.edge) else {
                let is_root = self.root == Some(frame.node);
                let reachability =
                    if is_root { Reachability::Depth(0) } else { frame.reachability };
                self.nodes[frame.node].reachability = reachability;
                let Some(child_frame) = self.traversal_stack.pop() else { return Ok(reachability) };
                frame = child_frame;
                continue;
            };
            debug_assert_eq!(edge.child, frame.node);
            if !budget.try_spend(1) {
                self.abort_traversal();
                return Err(TraversalError::OutOfBudget);
            }
            if !edge.closes_cycle {
                let parent = &self.nodes[edge.parent];
                if parent.epoch != self.epoch {
                    self.traversal_stack.push(frame);
                    frame = self.enter_node(edge.parent);
                    continue;
                }
                let implied = match parent.reachability {
                    Reachability::InProgress => {
                        self.traversal_stack.push(frame);
                        let cycle = self.break_cycle(edge.parent);
                        self.abort_traversal();
                        return Err(cycle);
                    }
                    Reachability::Depth(depth) => Reachability::Depth(depth + 1),
                    other => other,
                };
                frame.reachability = frame.reachability.max(implied);
            }
            frame.edge = edge.next;
        }
    }

    #[inline]
    fn enter_node(&mut self, id: NodeId) -> TraversalFrame {
        let node = &mut self.nodes[id];
        node.epoch = self.epoch;
        node.reachability = Reachability::InProgress;
        let reachability = if node.removed_parent_count > 0 {
            Reachability::Detached
        } else {
            Reachability::Unreachable
        };
        TraversalFrame { node: id, edge: node.first_incoming_edge, reachability }
    }

    /// Empties the stack, and invalidates the `InProgress` state of the nodes that were on it.
    pub(super) fn abort_traversal(&mut self) {
        self.traversal_stack.clear();
        self.epoch += 1;
    }

    /// Marks the newest edge of the cycle that starts at `first_node` on the stack, and returns the
    /// cycle. The invalid message added that edge, so undoing the message removes the mark.
    fn break_cycle(&mut self, first_node: NodeId) -> TraversalError<'a> {
        let first_index = self.traversal_stack.iter().rposition(|frame| frame.node == first_node);
        debug_assert!(first_index.is_some(), "a node in progress is on the stack");
        let cycle = &self.traversal_stack[first_index.unwrap_or(0)..];
        let newest_index = (0..cycle.len()).max_by_key(|&index| cycle[index].edge).unwrap_or(0);
        // The stack is ordered from child to parent, and the ids from parent to child.
        let ids = self.arena.alloc_slice_fill_with(cycle.len(), |offset| {
            self.nodes[cycle[(newest_index + cycle.len() - offset) % cycle.len()].node].id
        });
        let edge = &mut self.edges[cycle[newest_index].edge];
        edge.closes_cycle = true;
        TraversalError::Cycle { reference: edge.reference, ids }
    }
}
