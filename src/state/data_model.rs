//! The data model of a surface: a mutable, copy-on-write layer over values in the arena.
//!
//! A value stays as it was parsed until the path of a write passes through it. That container is
//! then expanded into nodes, once, so the cost of every later write is the length of its path.

use super::budget::Budget;
use super::index::define_index;
use crate::json::pointer::{self, MAX_INDEX, PathError};
use crate::json::{ArenaMap, ArenaVec, Member, Value, create_arena_map};
use crate::protocol::MAX_DEPTH;
use bumpalo::Bump;

define_index! {
    /// The index of a node in its data model.
    pub(super) struct DataNodeId for DataNode
}

impl DataNodeId {
    const ROOT: DataNodeId = DataNodeId(0);
    /// A list item that was never written.
    const PADDING: DataNodeId = DataNodeId(u32::MAX);
}

#[derive(Clone, Copy, Debug)]
pub(super) enum DataNode<'a> {
    Absent,
    /// A scalar, or a container that has not been expanded.
    Value(Value<'a>),
    /// An index into `DataModel::lists`.
    List(u32),
    /// An index into `DataModel::maps`.
    Map(u32),
}

/// One change to a data model, with what is needed to undo it.
#[derive(Clone, Copy, Debug)]
pub(super) enum DataUndoEntry<'a> {
    NodeReplaced(DataNodeId, DataNode<'a>),
    ListExtended { list: u32, previous_length: u32 },
    PaddingReplaced { list: u32, index: u32 },
}

pub(crate) struct DataModel<'a> {
    arena: &'a Bump,
    nodes: ArenaVec<'a, DataNode<'a>>,
    lists: ArenaVec<'a, ArenaVec<'a, DataNodeId>>,
    /// The members of each map, in order of insertion.
    maps: ArenaVec<'a, ArenaVec<'a, (&'a str, DataNodeId)>>,
    /// The node of each member, by map index and key.
    members_by_key: ArenaMap<'a, (u32, &'a str), DataNodeId>,
}

impl<'a> DataModel<'a> {
    pub(super) fn new(arena: &'a Bump, root: Value<'a>) -> Self {
        DataModel {
            arena,
            nodes: bumpalo::vec![in arena; DataNode::Value(root)],
            lists: ArenaVec::new_in(arena),
            maps: ArenaVec::new_in(arena),
            members_by_key: create_arena_map(arena),
        }
    }

    /// Writes `value` at the path `segments` and creates missing containers, or deletes there if
    /// `value` is `None`. A deleted list item becomes `null`, so later items keep their indices.
    /// Passes each change to `log_undo`.
    ///
    /// # Errors
    /// Fails if the path is too long, passes through a scalar, or has an invalid list index.
    pub(super) fn write_value(
        &mut self,
        segments: impl Iterator<Item = &'a str>,
        value: Option<Value<'a>>,
        budget: &mut Budget,
        log_undo: &mut impl FnMut(DataUndoEntry<'a>),
    ) -> Result<(), PathError> {
        let is_deletion = value.is_none();
        let mut id = DataNodeId::ROOT;
        for (depth, segment) in segments.enumerate() {
            if depth >= MAX_DEPTH as usize {
                return Err(PathError::TooLong);
            }
            let index = pointer::parse_index(segment);
            if matches!(self.nodes[id], DataNode::Absent | DataNode::Value(Value::Null)) {
                if is_deletion {
                    return Ok(());
                }
                let container = if index.is_some() { Value::List(&[]) } else { Value::Object(&[]) };
                self.replace_node(id, DataNode::Value(container), log_undo);
            }
            id = match (self.expand_node(id), index) {
                (DataNode::Map(map), _) => self.find_or_insert_member(map, segment),
                (DataNode::List(list), Some(index))
                    if is_deletion && index >= self.lists[list as usize].len() =>
                {
                    return Ok(());
                }
                (DataNode::List(list), Some(index @ ..=MAX_INDEX)) => {
                    self.find_or_insert_item(list, index, budget, log_undo)?
                }
                (DataNode::List(_), Some(_)) => return Err(PathError::IndexTooLarge),
                _ if is_deletion => return Ok(()),
                (DataNode::List(_), None) => return Err(PathError::NotAnIndex),
                _ => return Err(PathError::ThroughScalar),
            };
        }
        let node = match value {
            Some(value) => DataNode::Value(value),
            None if id == DataNodeId::ROOT => DataNode::Value(Value::Object(&[])),
            None => DataNode::Absent,
        };
        self.replace_node(id, node, log_undo);
        Ok(())
    }

    /// Validates the JSON Pointer `path` and calls [`write_value`](Self::write_value) with it.
    pub(super) fn write_without_undo(
        &mut self,
        path: &'a str,
        value: Option<Value<'a>>,
        budget: &mut Budget,
    ) -> Result<(), PathError> {
        pointer::validate_path(path)?;
        self.write_value(pointer::split_segments_in(self.arena, path), value, budget, &mut |_| {})
    }

    fn replace_node(
        &mut self,
        id: DataNodeId,
        node: DataNode<'a>,
        log_undo: &mut impl FnMut(DataUndoEntry<'a>),
    ) {
        let previous_node = std::mem::replace(&mut self.nodes[id], node);
        log_undo(DataUndoEntry::NodeReplaced(id, previous_node));
    }

    fn push_node(&mut self, node: DataNode<'a>) -> DataNodeId {
        self.nodes.push(node);
        DataNodeId::new(self.nodes.len() - 1)
    }

    /// Expands the node `id` if it is an unexpanded container, and returns it. Expansion changes
    /// no data, so it is never undone.
    fn expand_node(&mut self, id: DataNodeId) -> DataNode<'a> {
        let arena = self.arena;
        let expanded = match self.nodes[id] {
            DataNode::Value(Value::List(items)) => {
                let item_ids = items.iter().map(|item| self.push_node(DataNode::Value(*item)));
                let item_ids = ArenaVec::from_iter_in(item_ids, arena);
                self.lists.push(item_ids);
                DataNode::List(self.lists.len() as u32 - 1)
            }
            DataNode::Value(Value::Object(members)) => {
                let map = self.maps.len() as u32;
                self.maps.push(ArenaVec::with_capacity_in(members.len(), arena));
                for member in members {
                    let member_id = self.find_or_insert_member(map, member.key);
                    self.nodes[member_id] = DataNode::Value(member.value);
                }
                DataNode::Map(map)
            }
            other => return other,
        };
        self.nodes[id] = expanded;
        expanded
    }

    /// Returns the node of `key` in `map`. A new node is absent, so its insertion is never undone.
    fn find_or_insert_member(&mut self, map: u32, key: &'a str) -> DataNodeId {
        // Otherwise the memory limit could come between the two insertions of a new member.
        self.members_by_key.reserve(1);
        *self.members_by_key.entry((map, key)).or_insert_with(|| {
            let id = DataNodeId::new(self.nodes.len());
            self.nodes.push(DataNode::Absent);
            self.maps[map as usize].push((key, id));
            id
        })
    }

    /// Returns the node at `index` in `list`, and pads the list if it is too short.
    fn find_or_insert_item(
        &mut self,
        list: u32,
        index: usize,
        budget: &mut Budget,
        log_undo: &mut impl FnMut(DataUndoEntry<'a>),
    ) -> Result<DataNodeId, PathError> {
        let length = self.lists[list as usize].len();
        if index >= length {
            if !budget.try_spend_on_padding(index - length) {
                return Err(PathError::TooSparse);
            }
            self.lists[list as usize].resize(index + 1, DataNodeId::PADDING);
            log_undo(DataUndoEntry::ListExtended { list, previous_length: length as u32 });
        }
        if self.lists[list as usize][index] == DataNodeId::PADDING {
            log_undo(DataUndoEntry::PaddingReplaced { list, index: index as u32 });
            self.lists[list as usize][index] = self.push_node(DataNode::Absent);
        }
        Ok(self.lists[list as usize][index])
    }

    /// Undoes `entry`. All newer entries must have been undone.
    pub(super) fn undo_write(&mut self, entry: DataUndoEntry<'a>, budget: &mut Budget) {
        match entry {
            DataUndoEntry::NodeReplaced(id, previous_node) => self.nodes[id] = previous_node,
            DataUndoEntry::ListExtended { list, previous_length } => {
                let items = &mut self.lists[list as usize];
                debug_assert_eq!(items.last(), Some(&DataNodeId::PADDING));
                budget.refund_padding(items.len() - previous_length as usize - 1);
                items.truncate(previous_length as usize);
            }
            DataUndoEntry::PaddingReplaced { list, index } => {
                self.lists[list as usize][index as usize] = DataNodeId::PADDING;
            }
        }
    }

    /// Returns whether the data differs from what the write of `entry` replaced. A container that
    /// has been expanded counts as changed, as comparing it would cost its size.
    pub(super) fn is_changed_since(&self, entry: &DataUndoEntry<'a>) -> bool {
        let DataUndoEntry::NodeReplaced(id, previous_node) = *entry else { return true };
        match (previous_node, self.nodes[id]) {
            (DataNode::Absent, DataNode::Absent) => false,
            (DataNode::Value(previous), DataNode::Value(current)) => previous != current,
            _ => true,
        }
    }

    /// Returns the data as one value. Containers that were never expanded are shared, not copied.
    pub fn to_value<'b>(&self, arena: &'b Bump) -> Value<'b>
    where
        'a: 'b,
    {
        self.build_value(DataNodeId::ROOT, arena).unwrap_or_default()
    }

    /// Returns the value at the JSON Pointer `path`, if there is one.
    pub fn get<'b>(&self, arena: &'b Bump, path: &str) -> Option<Value<'b>>
    where
        'a: 'b,
    {
        let mut segments = pointer::split_segments(path);
        let mut id = DataNodeId::ROOT;
        loop {
            let node = self.get_node(id);
            if let DataNode::Value(value) = node {
                return pointer::follow_segments(value, segments);
            }
            let Some(segment) = segments.next() else { return self.build_value(id, arena) };
            id = match node {
                DataNode::List(list) => {
                    *self.lists[list as usize].get(pointer::parse_index(&segment)?)?
                }
                DataNode::Map(map) => {
                    // Shortens the lifetime of the keys to that of `segment`.
                    let members: &ArenaMap<'_, (u32, &str), DataNodeId> = &self.members_by_key;
                    *members.get(&(map, &*segment))?
                }
                _ => return None,
            };
        }
    }

    /// Returns the node `id`, which is absent for padding.
    fn get_node(&self, id: DataNodeId) -> DataNode<'a> {
        self.nodes.get(id.0 as usize).copied().unwrap_or(DataNode::Absent)
    }

    fn build_value<'b>(&self, id: DataNodeId, arena: &'b Bump) -> Option<Value<'b>>
    where
        'a: 'b,
    {
        match self.get_node(id) {
            DataNode::Absent => None,
            DataNode::Value(value) => Some(value),
            DataNode::List(list) => {
                let item_ids = self.lists[list as usize].iter();
                let items = item_ids.map(|&id| self.build_value(id, arena).unwrap_or_default());
                Some(Value::List(arena.alloc_slice_fill_iter(items)))
            }
            DataNode::Map(map) => {
                let entries = &self.maps[map as usize];
                let mut members = ArenaVec::with_capacity_in(entries.len(), arena);
                for &(key, id) in entries {
                    if let Some(value) = self.build_value(id, arena) {
                        members.push(Member { key, value });
                    }
                }
                Some(Value::Object(members.into_bump_slice()))
            }
        }
    }
}

/// Returns `root` after [`DataModel::write_value`] has written `value` at `path`.
pub(crate) fn write_at_path<'a>(
    arena: &'a Bump,
    root: Value<'a>,
    path: &'a str,
    value: Option<Value<'a>>,
) -> Result<Value<'a>, PathError> {
    let mut model = DataModel::new(arena, root);
    let mut budget = Budget::INITIAL;
    model.write_without_undo(path, value, &mut budget)?;
    Ok(model.to_value(arena))
}
