//! The keys that the data of a v0.8 surface ever has, and how they change.
//!
//! v0.8 has no lists: a template repeats over a map, or over a string of JSON. Later versions need
//! a list there, so each key of such a map becomes an index, in values and in paths alike.
//!
//! It is used in three steps: add every write, mark the lists, and convert each write in order.

use super::object_builder::ObjectBuilder;
use crate::json::parse::parse_document;
use crate::json::{ArenaVec, Value, pointer};
use bumpalo::Bump;
use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NodeId(usize);

impl NodeId {
    pub const ROOT: NodeId = NodeId(0);
}

#[derive(Default)]
struct Node<'a> {
    /// The children in the order of their first write.
    children: Vec<NodeId>,
    children_by_key: HashMap<&'a str, NodeId>,
    /// The index of each key that the writes converted so far have left in it.
    live_indices: HashMap<&'a str, usize>,
    is_list: bool,
    /// Whether a path leads into it, so that a string of JSON must be parsed.
    is_entered: bool,
}

pub(super) struct DataTree<'a> {
    arena: &'a Bump,
    nodes: Vec<Node<'a>>,
}

impl<'a> DataTree<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        DataTree { arena, nodes: vec![Node::default()] }
    }

    /// Adds the keys of a write of `value` at `segments`.
    pub fn add_write(&mut self, segments: &[&'a str], value: Value<'a>) {
        let node = segments.iter().fold(NodeId::ROOT, |node, key| self.insert_child(node, key));
        self.add_value(node, value);
    }

    fn add_value(&mut self, node: NodeId, value: Value<'a>) {
        for (key, child_value) in self.list_entries(self.parse_json_string(value)) {
            let child = self.insert_child(node, key);
            self.add_value(child, child_value);
        }
    }

    fn insert_child(&mut self, parent: NodeId, key: &'a str) -> NodeId {
        let new_node = NodeId(self.nodes.len());
        let child = *self.nodes[parent.0].children_by_key.entry(key).or_insert(new_node);
        if child == new_node {
            self.nodes[parent.0].children.push(child);
            self.nodes.push(Node::default());
        }
        child
    }

    /// Returns the members of an object, or the items of a list with their indices as keys.
    fn list_entries(&self, value: Value<'a>) -> ArenaVec<'a, (&'a str, Value<'a>)> {
        let members = value.members().iter().map(|member| (member.key, member.value));
        let items = value.items().iter().enumerate();
        let items = items.map(|(index, item)| (self.format_index(index), *item));
        ArenaVec::from_iter_in(members.chain(items), self.arena)
    }

    fn format_index(&self, index: usize) -> &'a str {
        bumpalo::format!(in self.arena, "{}", index).into_bump_str()
    }

    /// Returns the list or object that the string `value` holds as JSON, or else `value`.
    fn parse_json_string(&self, value: Value<'a>) -> Value<'a> {
        match value {
            Value::Str(text) if text.trim_start().starts_with(['[', '{']) => {
                parse_document(self.arena, text.as_bytes()).unwrap_or(value)
            }
            _ => value,
        }
    }

    /// Returns the node at `segments` below `start`, and marks those above it as entered.
    pub fn find_node(&mut self, start: NodeId, segments: &[&str]) -> Option<NodeId> {
        let mut node = start;
        for key in segments {
            let child = *self.nodes[node.0].children_by_key.get(key)?;
            self.nodes[node.0].is_entered = true;
            node = child;
        }
        Some(node)
    }

    /// Marks `node` as a list, and returns its items.
    pub fn mark_list(&mut self, node: NodeId) -> &[NodeId] {
        let is_root = node == NodeId::ROOT;
        let node = &mut self.nodes[node.0];
        // A data model is always an object.
        node.is_list = !is_root;
        node.is_entered = true;
        &node.children
    }

    /// Returns whether the writes converted so far have left nothing below `segments`.
    pub fn is_empty_at(&self, segments: &[&str]) -> bool {
        let get_child = |node: NodeId, key| self.nodes[node.0].children_by_key.get(key).copied();
        let node = segments.iter().try_fold(NodeId::ROOT, get_child);
        node.is_none_or(|node| self.nodes[node.0].live_indices.is_empty())
    }

    /// Returns the new segments and the new value of the next write.
    pub fn convert_write(
        &mut self,
        segments: &[&'a str],
        value: Value<'a>,
    ) -> (ArenaVec<'a, &'a str>, Value<'a>) {
        let mut new_segments = ArenaVec::with_capacity_in(segments.len(), self.arena);
        let mut node = NodeId::ROOT;
        for key in segments {
            let index = self.insert_live_key(node, key);
            let is_list = self.nodes[node.0].is_list;
            new_segments.push(if is_list { self.format_index(index) } else { key });
            node = self.insert_child(node, key);
        }
        self.clear_live_keys(node);
        (new_segments, self.convert_value(node, value))
    }

    fn insert_live_key(&mut self, node: NodeId, key: &'a str) -> usize {
        let indices = &mut self.nodes[node.0].live_indices;
        let next_index = indices.len();
        *indices.entry(key).or_insert(next_index)
    }

    fn clear_live_keys(&mut self, node: NodeId) {
        for key in std::mem::take(&mut self.nodes[node.0].live_indices).into_keys() {
            let child = self.insert_child(node, key);
            self.clear_live_keys(child);
        }
    }

    fn convert_value(&mut self, node: NodeId, mut value: Value<'a>) -> Value<'a> {
        if self.nodes[node.0].is_entered {
            value = self.parse_json_string(value);
        }
        if !matches!(value, Value::List(_) | Value::Object(_)) {
            return value;
        }
        let mut object = ObjectBuilder::new(self.arena, &[]);
        for (key, child_value) in self.list_entries(value) {
            self.insert_live_key(node, key);
            let child = self.insert_child(node, key);
            object.push(key, self.convert_value(child, child_value));
        }
        if value.is_object() && !self.nodes[node.0].is_list {
            return object.finish();
        }
        Value::List(self.arena.alloc_slice_fill_iter(object.members.iter().map(|it| it.value)))
    }

    /// Returns `segments`, which start at `start`, as a path with a leading slash. The key of a
    /// list becomes the index that it has after the last write.
    pub fn convert_path(&self, start: Option<NodeId>, segments: &[&str]) -> String {
        let mut path = String::new();
        let mut node = start.map(|start| &self.nodes[start.0]);
        for key in segments {
            let index = node.filter(|node| node.is_list).and_then(|it| it.live_indices.get(key));
            pointer::push_segment(&mut path, index.map_or(key, |index| self.format_index(*index)));
            node = node.and_then(|it| it.children_by_key.get(key)).map(|it| &self.nodes[it.0]);
        }
        path
    }
}
