//! Upgrades messages that have the structure of v0.9 or later: their version, catalog ids,
//! component ids, and the spelling of bindings and calls.
//!
//! The target's catalog says which strings are child ids, and which objects are data that only
//! looks like a binding.

use super::basic_components::adapt_component;
use super::error::{MigrationError, build_loss};
use super::ids::{IdRenamer, ROOT_ID};
use super::object_builder::ObjectBuilder;
use crate::catalog::shape::Shape;
use crate::catalog::{Catalogs, CompiledCatalog, ComponentDefinition};
use crate::diagnostic::Diagnostic;
use crate::json::{ArenaMap, ArenaVec, Member, Value, create_arena_map};
use crate::protocol::Protocol;
use crate::protocol::message::{Message, MessageKind};
use crate::protocol::versioned_names::{NameKind, VersionedName};
use bumpalo::Bump;

#[derive(Clone, Copy)]
struct SurfaceContext<'a> {
    /// The default catalog in the target version, if the surface has one and it is known.
    catalog: Option<&'a CompiledCatalog>,
    /// The id that the root has in the source version.
    root_id: &'a str,
}

const UNKNOWN_SURFACE: SurfaceContext<'static> = SurfaceContext { catalog: None, root_id: ROOT_ID };

pub(super) struct Upgrader<'l, 'a> {
    arena: &'a Bump,
    catalogs: &'a Catalogs,
    source: Protocol,
    target: Protocol,
    ids: IdRenamer<'a>,
    surfaces: ArenaMap<'a, &'a str, SurfaceContext<'a>>,
    /// The surface of the current message.
    surface: SurfaceContext<'a>,
    losses: &'l mut Vec<Diagnostic>,
}

impl<'l, 'a> Upgrader<'l, 'a> {
    /// Creates an upgrader for the conversation that consists of `lists`.
    pub fn new(
        arena: &'a Bump,
        catalogs: &'a Catalogs,
        source: Protocol,
        target: Protocol,
        lists: &'a [&'a [Value<'a>]],
        losses: &'l mut Vec<Diagnostic>,
    ) -> Self {
        Upgrader {
            arena,
            catalogs,
            source,
            target,
            ids: IdRenamer::new(arena, lists, target.is_v1()),
            surfaces: create_arena_map(arena),
            surface: UNKNOWN_SURFACE,
            losses,
        }
    }

    /// Returns `value`, the next message of the conversation, in the target version.
    pub fn upgrade_message(&mut self, value: &Value<'a>) -> Result<Value<'a>, MigrationError<'a>> {
        let Some(Member { key, value: body }) =
            value.members().iter().find(|member| member.key != "version")
        else {
            return Ok(*value);
        };
        let surface_id = body.str_at("surfaceId").unwrap_or_default();
        self.surface = self.surfaces.get(surface_id).copied().unwrap_or(UNKNOWN_SURFACE);
        let mut body = ObjectBuilder::new(self.arena, body.members());
        match Message::from_value(value).map(|message| message.kind) {
            Some(MessageKind::Create) => self.upgrade_creation(surface_id, &mut body)?,
            // From `v1.0` on, `null` deletes instead of a missing value.
            Some(MessageKind::Data) if self.target.is_v1() && body.get("value").is_none() => {
                body.push("value", Value::Null);
            }
            // A message from the renderer.
            None => {
                if let Some(id) = body.get_str("sourceComponentId") {
                    body.set("sourceComponentId", self.rename_id(id));
                }
            }
            Some(_) => {}
        }
        if let Some(Value::List(components)) = body.get("components") {
            let arena = self.arena;
            let upgraded = components.iter().map(|component| self.upgrade_component(component));
            body.set("components", Value::List(arena.alloc_slice_fill_iter(upgraded)));
        }
        let version = ("version", Value::Str(self.target.name()));
        Ok(Value::from_pairs(self.arena, [version, (key, body.finish())]))
    }

    /// A `body` that was flattened from v0.8 still has its `root`.
    fn upgrade_creation(
        &mut self,
        surface_id: &'a str,
        body: &mut ObjectBuilder<'a>,
    ) -> Result<(), MigrationError<'a>> {
        let root_id = body.remove("root").and_then(|id| id.as_str()).unwrap_or(ROOT_ID);
        let mut catalog = None;
        if let Some(id) = body.get_str("catalogId") {
            let found = self.find_target_catalog(id);
            let found = found.ok_or(MigrationError::MissingCatalog { id, target: self.target })?;
            body.set("catalogId", Value::Str(&found.id));
            catalog = Some(found);
        }
        if self.target.is_v1() && body.remove("theme").is_some_and(|it| !it.members().is_empty()) {
            let key = if self.source == Protocol::V0_8 { "styles" } else { "theme" };
            self.losses.push(build_loss(surface_id, key, self.target));
        }
        self.surface = SurfaceContext { catalog, root_id };
        self.surfaces.insert(surface_id, self.surface);
        Ok(())
    }

    fn find_target_catalog(&self, id: &str) -> Option<&'a CompiledCatalog> {
        let source_catalog = self.catalogs.find_catalog(self.source, id);
        let source_id = source_catalog.map_or(id, |catalog| &catalog.id);
        let find = |id| self.catalogs.find_catalog(self.target, id);
        if source_id == self.source.basic_catalog_id() {
            return find(self.target.basic_catalog_id());
        }
        find(id).or_else(|| find(source_id))
    }

    fn rename_id(&mut self, id: &'a str) -> Value<'a> {
        Value::Str(self.ids.rename_id(id, self.surface.root_id))
    }

    fn find_definition(&self, component: &Value<'a>) -> Option<&'a ComponentDefinition> {
        let name = component.str_at("component")?;
        let own_id = component.str_at("catalogId").filter(|_| self.source.is_v1());
        match own_id.and_then(|id| self.find_target_catalog(id)).or(self.surface.catalog) {
            Some(catalog) => catalog.components.get(name),
            None => self.catalogs.iter_compiled(self.target).find_map(|it| it.components.get(name)),
        }
    }

    fn upgrade_component(&mut self, value: &Value<'a>) -> Value<'a> {
        let definition = self.find_definition(value);
        let mut component = ObjectBuilder::new(self.arena, value.members());
        if let Some(definition) = definition
            && let Some(key) = adapt_component(self.arena, definition, &mut component)
        {
            self.losses.push(build_loss(value.str_at("id").unwrap_or_default(), key, self.target));
        }
        for Member { key, value } in &mut component.members {
            if let ("id", Value::Str(id)) = (*key, *value) {
                *value = self.rename_id(id);
                continue;
            }
            if let ("component", Value::Str(_)) = (*key, *value) {
                continue;
            }
            let property = definition.and_then(|definition| definition.table.get(key));
            if property.is_none_or(|property| property.is_unprefixed_alias)
                && let Some(versioned_name) =
                    VersionedName::find(NameKind::CommonProperty, key, Protocol::V1_0Candidate)
            {
                *key = versioned_name.get_name(self.target).unwrap_or(key);
            }
            *value = self.upgrade_value(value, property.map_or(&Shape::Any, |it| &it.shape));
        }
        component.finish()
    }

    fn upgrade_value(&mut self, value: &Value<'a>, shape: &'a Shape) -> Value<'a> {
        let arena = self.arena;
        match (shape, *value) {
            (Shape::Recursive(id), _) => {
                self.upgrade_value(value, self.catalogs.get_recursive_shape(self.target, *id))
            }
            (Shape::Data | Shape::Extensions, _) => *value,
            (_, Value::Str(id)) if shape.accepts_child() => self.rename_id(id),
            (_, Value::List(items)) => {
                let item_shape = shape.item_shape();
                let items = items.iter().map(|item| self.upgrade_value(item, item_shape));
                Value::List(arena.alloc_slice_fill_iter(items))
            }
            (_, Value::Object(_)) => self.upgrade_object(value, shape),
            _ => *value,
        }
    }

    fn upgrade_object(&mut self, object: &Value<'a>, shape: &'a Shape) -> Value<'a> {
        let changes_spelling = self.target.is_v1() && !self.source.is_v1();
        let is_declared = |key| shape.property_table().is_some_and(|it| it.get(key).is_some());
        let is_dynamic_key = |key| object.str_at(key).is_some() && !is_declared(key);
        let is_binding = object.members().len() == 1 && is_dynamic_key("path");
        let is_call = is_dynamic_key("call")
            && (object.get("args").is_some() || matches!(shape, Shape::Dynamic(_) | Shape::Call));
        let mut members = ArenaVec::with_capacity_in(object.members().len(), self.arena);
        for member in object.members() {
            let value = self.upgrade_value(&member.value, shape.member_shape(member.key));
            let key = match member.key {
                key if !changes_spelling => key,
                "path" if is_binding => self.target.path_key(),
                "call" if is_call => self.target.call_key(),
                "returnType" if is_call => continue,
                // A second `@` escapes a key that has become reserved.
                key if key.starts_with('@') && !is_declared(key) => {
                    bumpalo::format!(in self.arena, "@{}", key).into_bump_str()
                }
                key => key,
            };
            members.push(Member { key, value });
        }
        Value::from_members(self.arena, members.into_bump_slice_mut())
    }
}
