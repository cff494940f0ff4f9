//! One surface: its header, its component graph and its data model.

use super::data_model::DataModel;
use super::graph::Graph;
use super::index::define_index;
use crate::catalog::validate::DefaultCatalog;
use crate::json::{ArenaVec, Value};
use bumpalo::Bump;

/// The id of the root component in every protocol version after v0.8.
pub(super) const DEFAULT_ROOT_ID: &str = "root";

define_index! {
    /// The index of a surface in its store. Deleting a surface does not change other indices.
    pub(super) struct SurfaceIndex for Surface
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SurfaceStatus {
    /// Created by a message of the turn `turn`.
    Created { turn: u32 },
    /// Updated in v0.8 before its `beginRendering`.
    AwaitingBeginRendering,
    /// Assumed to exist, so its earlier components and data are unknown.
    Implicit,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SurfaceHeader<'a> {
    /// The `surfaceId` string that first named the surface, as an anchor for diagnostics.
    pub id: &'a Value<'a>,
    pub default_catalog: DefaultCatalog<'a>,
    pub root_id: &'a str,
    pub(super) status: SurfaceStatus,
}

/// The components of one v0.8 message, which cannot be validated until their catalog is known.
#[derive(Clone, Copy)]
pub(super) struct DeferredComponents<'a> {
    pub components: &'a [Value<'a>],
    pub message_number: u32,
}

pub(crate) struct Surface<'a> {
    pub header: SurfaceHeader<'a>,
    pub graph: Graph<'a>,
    pub data: DataModel<'a>,
    pub(super) is_deleted: bool,
    /// The turn that deleted it, if `is_deleted`.
    pub(super) deletion_turn: u32,
    pub(super) deferred_components: ArenaVec<'a, DeferredComponents<'a>>,
    /// Components that failed validation, kept to recognize the cascading errors that they cause.
    pub(super) invalid_components: ArenaVec<'a, &'a Value<'a>>,
    /// The one-based position of its last entry in `SurfaceStore::changed_surfaces`, or 0.
    pub(super) change_position: u32,
}

impl<'a> Surface<'a> {
    pub(super) fn new(arena: &'a Bump, header: SurfaceHeader<'a>) -> Self {
        Surface {
            header,
            graph: Graph::new(arena),
            data: DataModel::new(arena, Value::Object(&[])),
            is_deleted: false,
            deletion_turn: 0,
            deferred_components: ArenaVec::new_in(arena),
            invalid_components: ArenaVec::new_in(arena),
            change_position: 0,
        }
    }

    pub fn id(&self) -> &'a str {
        self.header.id.as_str().unwrap_or_default()
    }

    /// Returns whether the surface is only assumed to exist, so that its data is unknown.
    pub fn is_implicit(&self) -> bool {
        self.header.status == SurfaceStatus::Implicit
    }

    /// Returns whether the surface has been updated in v0.8 and has had no `beginRendering`.
    pub(super) fn is_awaiting_begin_rendering(&self) -> bool {
        self.header.status == SurfaceStatus::AwaitingBeginRendering
    }

    pub(super) fn is_created(&self) -> bool {
        matches!(self.header.status, SurfaceStatus::Created { .. })
    }

    /// Returns the id of the first component that no other references.
    pub fn find_parentless_id(&self) -> Option<&'a str> {
        let graph = &self.graph;
        let node =
            graph.defined_nodes.iter().find(|&&it| graph.incoming_edges(it).next().is_none());
        Some(graph.nodes[*node?].id)
    }

    /// Returns the components in the order of their first definition.
    pub fn components(&self) -> impl Iterator<Item = &'a Value<'a>> {
        self.graph.defined_nodes.iter().filter_map(|&node| Some(self.graph.get_entry(node)?.value))
    }
}
