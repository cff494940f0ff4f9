//! Finds what each data path of a v0.8 surface refers to.
//!
//! A v0.8 renderer accepts `user.name` and `list[0]`, and in a template it reads `/name`, `./name`
//! and `/item/name` from the item. Later versions accept none of these, so the data that the
//! surface has decides how each is written.

use super::data_tree::{DataTree, NodeId};
use super::error::MigrationError;
use crate::json::{ArenaVec, Value, pointer};
use bumpalo::Bump;
use foldhash::HashMap;

/// The number of items that may be visited for one surface. A renderer's tree is far smaller.
const MAX_VISITED_ITEM_COUNT: usize = 4_000_000;

/// The data that the relative paths of a component start at.
#[derive(Clone, Copy)]
enum Scope<'a> {
    Root,
    /// The items of the enclosing template.
    Items(&'a [NodeId]),
}

/// What a path refers to.
#[derive(Clone, Copy)]
pub(super) struct PathTarget<'a> {
    pub segments: &'a [&'a str],
    pub is_relative: bool,
    /// The node that `segments` start at, or `None` if the surface never has data there.
    pub start: Option<NodeId>,
}

pub(super) struct PathResolver<'a> {
    arena: &'a Bump,
    pub data: DataTree<'a>,
    /// The target of each path, by component id and path.
    targets: HashMap<(&'a str, &'a str), PathTarget<'a>>,
    /// Every version of each component that has not been visited, by id.
    unvisited: HashMap<&'a str, Vec<&'a Value<'a>>>,
    pending: Vec<(&'a str, Scope<'a>)>,
    visited_item_count: usize,
}

impl<'a> PathResolver<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        PathResolver {
            arena,
            data: DataTree::new(arena),
            targets: HashMap::default(),
            unvisited: HashMap::default(),
            pending: Vec::new(),
            visited_item_count: 0,
        }
    }

    pub fn add_component(&mut self, component: &'a Value<'a>) {
        if let (Some(id), Some(body)) = (component.str_at("id"), component.get("component")) {
            self.unvisited.entry(id).or_default().push(body);
        }
    }

    /// Resolves the paths of the components below `root_id`, and marks the lists in the data.
    pub fn resolve_tree(&mut self, root_id: &'a str) -> Result<(), MigrationError<'a>> {
        self.pending.push((root_id, Scope::Root));
        while let Some((id, scope)) = self.pending.pop() {
            for body in self.unvisited.remove(id).unwrap_or_default() {
                self.visit_value(id, scope, "", body)?;
            }
        }
        Ok(())
    }

    /// Returns the target of `path` in the component `id`. If the root does not reach that
    /// component, `path` is taken as it is written.
    pub fn get_target(&self, id: &'a str, path: &'a str) -> PathTarget<'a> {
        self.targets.get(&(id, path)).copied().unwrap_or_else(|| PathTarget {
            segments: self.split_path(path),
            is_relative: !path.starts_with('/'),
            start: None,
        })
    }

    /// Visits `value`, which is under `key` in the component `id`.
    fn visit_value(
        &mut self,
        id: &'a str,
        scope: Scope<'a>,
        key: &str,
        value: &'a Value<'a>,
    ) -> Result<(), MigrationError<'a>> {
        if let Some(path) = value.str_at("dataBinding").or(value.str_at("path")) {
            let nodes = self.resolve_path(id, scope, path)?;
            let mut items = ArenaVec::new_in(self.arena);
            if matches!(key, "template" | "selections") {
                for node in nodes {
                    items.extend_from_slice_copy(self.data.mark_list(node));
                }
                self.count_visits(items.len())?;
            }
            if let Some(child_id) = value.str_at("componentId") {
                self.pending.push((child_id, Scope::Items(items.into_bump_slice())));
            }
            return Ok(());
        }
        if let Value::Str(text) = value
            && matches!(key, "explicitList" | "child" | "entryPointChild" | "contentChild")
        {
            self.pending.push((text, scope));
        }
        for member in value.members() {
            self.visit_value(id, scope, member.key, &member.value)?;
        }
        value.items().iter().try_for_each(|item| self.visit_value(id, scope, key, item))
    }

    fn count_visits(&mut self, item_count: usize) -> Result<(), MigrationError<'a>> {
        self.visited_item_count += item_count;
        if self.visited_item_count > MAX_VISITED_ITEM_COUNT {
            return Err(MigrationError::WorkLimitExceeded);
        }
        Ok(())
    }

    fn split_path(&self, path: &'a str) -> &'a [&'a str] {
        let segments = pointer::split_segments_in(self.arena, if path == "." { "" } else { path });
        ArenaVec::from_iter_in(segments, self.arena).into_bump_slice()
    }

    /// Records the first reading of `path` that finds data, in the order of a renderer. Returns the
    /// nodes that it finds.
    fn resolve_path(
        &mut self,
        id: &'a str,
        scope: Scope<'a>,
        path: &'a str,
    ) -> Result<Vec<NodeId>, MigrationError<'a>> {
        let normalized = self.normalize_path(scope, path);
        for spelling in [path, normalized] {
            let segments = self.split_path(spelling);
            let readings: &[(&[NodeId], bool)] = match scope {
                Scope::Root => &[(&[NodeId::ROOT], false)],
                Scope::Items(items) if spelling.starts_with('/') => {
                    &[(items, true), (&[NodeId::ROOT], false)]
                }
                Scope::Items(items) => &[(items, true)],
            };
            for &(starts, is_relative) in readings {
                self.count_visits(starts.len())?;
                let mut target = PathTarget { segments, is_relative, start: None };
                let mut nodes = Vec::new();
                for &start in starts {
                    if let Some(node) = self.data.find_node(start, segments) {
                        target.start.get_or_insert(start);
                        nodes.push(node);
                    }
                }
                if !nodes.is_empty() {
                    self.targets.insert((id, path), target);
                    return Ok(nodes);
                }
            }
        }
        let is_relative = matches!(scope, Scope::Items(_)) && !normalized.starts_with('/');
        let target = PathTarget { segments: self.split_path(normalized), is_relative, start: None };
        self.targets.insert((id, path), target);
        Ok(Vec::new())
    }

    fn normalize_path(&self, scope: Scope<'a>, path: &'a str) -> &'a str {
        let is_in_template = matches!(scope, Scope::Items(_));
        self.arena.alloc_str(&crate::resolve::normalize_v0_8_path(path, is_in_template))
    }
}
