//! The input of a format's writer: one message group as a syntax tree.
//!
//! A writer that nests components claims each one before it writes it, so that every component is
//! written exactly once, even if it has several parents or is part of a cycle.

use super::portability::UnportableForm;
use crate::catalog::ComponentDefinition;
use crate::format::compiler::ast::{Arg, Call, Expr, ExprKind};
use crate::format::compiler::catalog_lookup::CatalogLookup;
use crate::json::{ArenaMap, ArenaVec, ShortKey, Value};
use crate::protocol::Protocol;
use crate::protocol::message::MessageKind;
use bumpalo::Bump;

/// The depth from which components are referenced by id instead of being nested.
const MAX_NESTING_DEPTH: usize = 40;

/// A component as a format writes it.
pub(crate) struct ComponentNode<'a> {
    pub id: &'a str,
    pub type_name: &'a str,
    pub definition: Option<&'a ComponentDefinition>,
    pub properties: &'a [Arg<'a>],
    /// `catalogId`, `metadata`, `accessibility` and `checks`, unless the catalog redefines them.
    pub mixins: &'a [Arg<'a>],
}

pub(crate) struct Section<'s, 'a> {
    pub arena: &'a Bump,
    pub lookup: CatalogLookup<'a>,
    pub protocol: Protocol,
    pub kind: MessageKind,
    pub surface_id: &'a str,
    /// The catalog of the surface, if the section names it.
    pub catalog_id: Option<&'a str>,
    /// The other members of a `createSurface` body.
    pub options: &'a [Arg<'a>],
    pub components: &'a [ComponentNode<'a>],
    /// The path at which `data` is written.
    pub data_path: &'a str,
    /// `None` if there is no data or, in v0.9, if the value at `data_path` is deleted.
    pub data: Option<Value<'a>>,
    /// The function that the renderer is asked to call.
    pub call: Option<Call<'a>>,
    /// Whether the previous section is a data update of the same surface.
    pub follows_data_update: bool,
    /// Set by a writer that needs a form which the official SDK does not read.
    pub unportable_form: Option<UnportableForm>,
    /// Maps a component id to its index in `components` and `is_claimed`.
    pub(super) component_indices: &'s ArenaMap<'a, ShortKey<'a>, usize>,
    pub(super) is_claimed: &'a mut [bool],
}

impl<'a> Section<'_, 'a> {
    pub fn has_component(&self, id: &str) -> bool {
        self.component_indices.contains_key(&ShortKey(id))
    }

    /// Marks the component `id` as written and returns it. Returns `None` if it is not in this
    /// section, is already claimed, or cannot be nested at `depth`.
    pub fn claim_component(&mut self, id: &str, depth: usize) -> Option<&'a ComponentNode<'a>> {
        let index = *self.component_indices.get(&ShortKey(id))?;
        if depth >= MAX_NESTING_DEPTH || self.is_claimed[index] {
            return None;
        }
        self.is_claimed[index] = true;
        Some(&self.components[index])
    }

    /// Claims the child, or all of the children, that `expr` references. Returns `None` and claims
    /// nothing if `expr` contains anything else, or if one of them cannot be claimed.
    pub fn claim_children(
        &mut self,
        expr: &Expr<'a>,
        depth: usize,
    ) -> Option<&'a [&'a ComponentNode<'a>]> {
        let items = match expr.kind {
            ExprKind::List(items @ [_, ..]) => items,
            ExprKind::Name(_) => &[Arg::from_value(*expr)],
            _ => return None,
        };
        let mut children = ArenaVec::with_capacity_in(items.len(), self.arena);
        for item in items {
            let ExprKind::Name(id) = item.value.kind else { break };
            let Some(child) = self.claim_component(id, depth) else { break };
            children.push(child);
        }
        if children.len() < items.len() {
            for child in children {
                self.is_claimed[self.component_indices[&ShortKey(child.id)]] = false;
            }
            return None;
        }
        Some(children.into_bump_slice())
    }

    /// Calls `write` with the root, then with each component that is still unclaimed.
    pub fn for_each_top_level(&mut self, mut write: impl FnMut(&mut Self, &'a ComponentNode<'a>)) {
        let ids = self.components.iter().map(|component| component.id);
        for id in std::iter::once("root").chain(ids) {
            if let Some(component) = self.claim_component(id, 0) {
                write(self, component);
            }
        }
    }
}
