//! Builds the components and the data of one surface.
//!
//! Building a component only queues its children, so a rejected attempt is undone by truncating
//! lists. This file has the tree; `value.rs` has literals, and `dynamic.rs` bindings and calls.

mod dynamic;
mod value;

use super::constraints::{Constraints, Target};
use super::data::{DataBuilder, DataCheckpoint, ListIndex};
use super::messages::build_messages;
use super::plan::{CatalogPlan, Feasibility, RouteStep, Slot};
use super::vocabulary::{TOPICS, Topic, ValueContext, choose_item};
use crate::catalog::ComponentDefinition;
use crate::catalog::validate::{DefaultCatalog, Validator};
use crate::diagnostic::{DiagnosticList, RawDiagnostic, location};
use crate::json::{ArenaVec, Member, Value};
use crate::protocol::Protocol;
use bumpalo::Bump;
use fastrand::Rng;

/// Below this depth, a component gets only the children that it requires.
const MAX_OPTIONAL_DEPTH: usize = 4;

/// A surface with more components than this is abandoned, as required children can multiply.
const MAX_COMPONENT_COUNT: usize = 2_000;

/// How many values one attempt at a component may build, rejected ones included.
const MAX_VALUE_COUNT: usize = 5_000;

const MAX_COMPONENT_ATTEMPTS: usize = 24;

/// How much a surface has beyond what is required.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Minimal,
    Full,
}

/// A component that has an id and a type.
#[derive(Clone, Copy, Default)]
struct Node<'a> {
    id: &'a str,
    component: usize,
    parent_name: &'a str,
    depth: usize,
    /// Which command of the topic it triggers or labels.
    command_index: usize,
    /// The list of the template that it is in.
    list: Option<ListIndex>,
    /// The steps from it to the featured component. The first is a slot of its own.
    route: &'a [RouteStep],
}

#[derive(Clone, Copy)]
struct Checkpoint<'a> {
    node_count: usize,
    data: DataCheckpoint,
    route: &'a [RouteStep],
}

pub(super) struct SurfaceBuilder<'a> {
    arena: &'a Bump,
    target: Target<'a>,
    /// `None` while a component is tried by itself, when its children get only an id.
    plan: Option<&'a CatalogPlan>,
    rng: Rng,
    pub topic: &'static Topic,
    detail: Detail,
    /// The number of components up to which optional children are added.
    preferred_size: usize,
    featured_component: usize,
    nodes: ArenaVec<'a, Node<'a>>,
    data: DataBuilder<'a>,
    /// The component that is being built, and the index of its property.
    node: Node<'a>,
    property_index: usize,
    /// Whether the value that is being built is data, which has no binding, call or child.
    is_building_data: bool,
    remaining_value_count: usize,
    diagnostics: DiagnosticList<'a>,
}

impl<'a> SurfaceBuilder<'a> {
    pub fn new(arena: &'a Bump, target: Target<'a>, mut rng: Rng, detail: Detail) -> Self {
        let topic = choose_item(&mut rng, &TOPICS.each_ref());
        SurfaceBuilder {
            arena,
            target,
            plan: None,
            preferred_size: if detail == Detail::Full { rng.u32(5..28) as usize } else { 0 },
            rng,
            topic,
            detail,
            featured_component: 0,
            nodes: ArenaVec::new_in(arena),
            data: DataBuilder::new(arena, topic.name),
            node: Node::default(),
            property_index: 0,
            is_building_data: false,
            remaining_value_count: 0,
            diagnostics: DiagnosticList::new(arena),
        }
    }

    /// Builds `component` by itself, to find out whether that is possible.
    pub fn probe_component(mut self, component: usize) -> Feasibility {
        match self.build_component(Node { id: "root", component, ..Node::default() }) {
            Ok(_) if self.nodes.is_empty() => Feasibility::Leaf,
            Ok(_) => Feasibility::RequiresChild,
            Err(reason) => Feasibility::Unsatisfiable(reason),
        }
    }

    /// Returns the messages of a surface that includes `featured_component`, or why there are none.
    pub fn build_surface(
        &mut self,
        plan: &'a CatalogPlan,
        featured_component: usize,
    ) -> Result<&'a [Value<'a>], String> {
        self.plan = Some(plan);
        self.featured_component = featured_component;
        let route = plan.components[featured_component].route.as_deref().unwrap_or_default();
        let component = route.first().map_or(featured_component, |step| step.parent);
        self.nodes.push(Node { id: "root", component, route, ..Node::default() });
        let mut components = ArenaVec::new_in(self.arena);
        while let Some(&node) = self.nodes.get(components.len()) {
            if self.nodes.len() > MAX_COMPONENT_COUNT {
                return Err(format!("its tree has more than {MAX_COMPONENT_COUNT} components"));
            }
            components.push(self.build_component(node)?);
        }
        let Target { catalog, protocol, .. } = self.target;
        Ok(build_messages(
            self.arena,
            protocol,
            &catalog.id,
            components.into_bump_slice(),
            &self.data,
        ))
    }

    fn get_definition(&self, component: usize) -> &'a ComponentDefinition {
        &self.target.catalog.components.values()[component]
    }

    /// Returns a valid component for `node`, or why the last attempt failed.
    fn build_component(&mut self, node: Node<'a>) -> Result<Value<'a>, String> {
        self.node = node;
        let checkpoint = self.checkpoint();
        let mut rejected = None;
        let detail = self.detail;
        for attempt in 0..MAX_COMPONENT_ATTEMPTS {
            self.restore(checkpoint);
            self.remaining_value_count = MAX_VALUE_COUNT;
            // Some constraints need an optional property, and others are met only without any.
            self.detail = [detail, detail, Detail::Minimal, Detail::Full][attempt % 4];
            let component = self.try_component();
            self.detail = detail;
            let Some(component) = component.filter(|_| self.node.route.is_empty()) else {
                continue;
            };
            let component = &*self.arena.alloc(component);
            match self.find_error(|validator| _ = validator.validate_component(component)) {
                None => return Ok(*component),
                Some(error) => rejected = Some((component, error)),
            }
        }
        let Some((component, error)) = rejected else {
            let (name, _) =
                self.get_definition(node.component).table.get_by_index(self.property_index);
            return Err(format!("no value was found for its property {name:?}"));
        };
        let Target { catalog, protocol, .. } = self.target;
        let messages = build_messages(
            self.arena,
            protocol,
            &catalog.id,
            std::slice::from_ref(component),
            &self.data,
        );
        Err(location::build_diagnostics(&[error], [messages].into_iter()).remove(0).message)
    }

    fn try_component(&mut self) -> Option<Value<'a>> {
        let definition = self.get_definition(self.node.component);
        let mut constraints = Constraints::new(self.arena, self.target);
        constraints.tables.push(&definition.table);
        let preference = self.choose_branch_preference();
        for shape in &definition.constraints {
            constraints.add_shape(&mut self.rng, shape, preference);
        }
        let id = Member { key: "id", value: Value::Str(self.node.id) };
        let is_v0_8 = self.target.protocol == Protocol::V0_8;
        let mut members = ArenaVec::with_capacity_in(8, self.arena);
        if !is_v0_8 {
            members.extend([id, Member { key: "component", value: Value::Str(&definition.name) }]);
        }
        // The label of a button is a component of its own.
        let owner = if self.node.parent_name == "Button" { "Button" } else { &definition.name };
        self.add_members(&constraints, ValueContext { name: owner, owner: "" }, 0, &mut members)?;
        self.add_check(&definition.table, &mut members);
        let properties = Value::Object(members.into_bump_slice());
        if !is_v0_8 {
            return Some(properties);
        }
        let wrapper = Value::from_pairs(self.arena, [(&*definition.name, properties)]);
        Some(Value::from_pairs(self.arena, [(id.key, id.value), ("component", wrapper)]))
    }

    /// Returns the first error that `validate` reports.
    fn find_error(
        &mut self,
        validate: impl FnOnce(&mut Validator<'_, 'a>),
    ) -> Option<RawDiagnostic<'a>> {
        let Target { catalogs, catalog, protocol } = self.target;
        let mut children = ArenaVec::new_in(self.arena);
        self.diagnostics.clear();
        let default_catalog = DefaultCatalog::Known(catalog);
        validate(&mut Validator::new(
            self.arena,
            catalogs,
            protocol,
            default_catalog,
            &mut self.diagnostics,
            &mut children,
        ));
        self.diagnostics.errors.first().copied()
    }

    fn checkpoint(&self) -> Checkpoint<'a> {
        Checkpoint {
            node_count: self.nodes.len(),
            data: self.data.checkpoint(),
            route: self.node.route,
        }
    }

    fn restore(&mut self, checkpoint: Checkpoint<'a>) {
        self.nodes.truncate(checkpoint.node_count);
        self.data.restore(checkpoint.data);
        self.node.route = checkpoint.route;
    }

    /// Returns true with a probability of `percentage`, and never for a minimal surface.
    fn draw_optional(&mut self, percentage: u32) -> bool {
        self.detail == Detail::Full && self.rng.u32(..100) < percentage
    }

    fn allows_optional_child(&self) -> bool {
        self.nodes.len() < self.preferred_size && self.node.depth < MAX_OPTIONAL_DEPTH
    }

    /// Returns whether the current property must get the next component of the route.
    fn continues_route(&self) -> bool {
        self.node.route.first().is_some_and(|step| step.property_index == self.property_index)
    }

    fn find_slot(&self) -> Option<&'a Slot> {
        let slots = &self.plan?.components[self.node.component].slots;
        slots.iter().find(|slot| slot.property_index == self.property_index)
    }

    /// Queues a child for the current property, in the scope of `list`, and returns its id.
    fn add_child(&mut self, list: Option<ListIndex>) -> Option<Value<'a>> {
        if self.is_building_data {
            return None;
        }
        let mut route = &[][..];
        let component = if self.continues_route() {
            route = &std::mem::take(&mut self.node.route)[1..];
            route.first().map_or(self.featured_component, |step| step.parent)
        } else if self.plan.is_some() {
            self.choose_child()?
        } else {
            0
        };
        let id = self.format_id(&self.get_definition(component).name);
        let parent_name = &self.get_definition(self.node.component).name;
        let is_label = **parent_name == *"Button";
        let command_index = if is_label { self.node.command_index } else { self.nodes.len() };
        self.nodes.push(Node {
            command_index,
            id,
            component,
            parent_name,
            depth: self.node.depth + 1,
            list,
            route,
        });
        Some(Value::Str(id))
    }

    fn choose_child(&mut self) -> Option<usize> {
        let components = &self.plan?.components;
        let mut candidates = &self.find_slot()?.candidates[..];
        let min_height = components[*candidates.first()?].height;
        if !self.allows_optional_child() {
            candidates = &candidates
                [..candidates.partition_point(|&it| components[it].height == min_height)];
        }
        // Real interfaces are mostly text.
        if self.rng.u32(..4) == 0
            && let Some(&text) = candidates
                .iter()
                .find(|&&it| matches!(&*self.get_definition(it).name, "Text" | "TextContent"))
        {
            return Some(text);
        }
        Some(choose_item(&mut self.rng, candidates))
    }

    /// Returns an identifier such as `text_field_3` for the next node, whose type is `name`.
    fn format_id(&self, name: &str) -> &'a str {
        let mut id = bumpalo::collections::String::with_capacity_in(name.len() + 6, self.arena);
        for letter in name.chars().filter(char::is_ascii_alphabetic) {
            if letter.is_ascii_uppercase() && !id.is_empty() {
                id.push('_');
            }
            id.push(letter.to_ascii_lowercase());
        }
        id.push('_');
        id.push_str(self.nodes.len().format_into(&mut core::fmt::NumBuffer::new()));
        id.into_bump_str()
    }
}
