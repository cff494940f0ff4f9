//! Which components of a catalog can be in a finite tree, and how each is reached from a root.
//!
//! Components are identified by their index in the catalog. Placement rules are obeyed. Where they
//! leave a choice, names decide: `Select.items` gets a `SelectItem`.

use super::constraints::references_child;
use crate::catalog::{CompiledCatalog, ComponentDefinition};
use crate::state::ROOT_PARENT_NAME;
use std::collections::VecDeque;

/// The components that are tried first as the root.
const PREFERRED_ROOTS: [&str; 5] = ["Column", "Stack", "Card", "Container", "Row"];

/// Components that suit some properties in particular, and any container too.
const GENERAL_COMPONENTS: [&str; 3] = ["Button", "Text", "Image"];

/// A component that no generated response includes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnsatisfiableComponent {
    /// Its name in the catalog.
    pub name: String,
    /// Why no valid response with it was found.
    pub reason: String,
}

/// What trying to build a component by itself showed.
#[derive(Clone)]
pub(super) enum Feasibility {
    Leaf,
    RequiresChild,
    Unsatisfiable(String),
}

/// A property that references children.
pub(super) struct Slot {
    pub property_index: usize,
    /// The components to choose from, in increasing order of their height.
    pub candidates: Vec<usize>,
}

/// A slot of a component, through which another is reached.
#[derive(Clone, Copy)]
pub(super) struct RouteStep {
    pub parent: usize,
    pub property_index: usize,
}

#[derive(Default)]
pub(super) struct ComponentPlan {
    /// The least number of levels below it; `None` if it has no finite subtree.
    pub height: Option<usize>,
    pub slots: Vec<Slot>,
    /// The steps from a root to it; `None` if there are none that obey the placement rules.
    pub route: Option<Vec<RouteStep>>,
}

#[derive(Default)]
pub(super) struct CatalogPlan {
    pub components: Vec<ComponentPlan>,
    pub unsatisfiable: Vec<UnsatisfiableComponent>,
}

impl CatalogPlan {
    /// `feasibilities` has an entry for each component of `catalog`.
    pub fn new(catalog: &CompiledCatalog, feasibilities: &[Feasibility]) -> Self {
        let definitions = catalog.components.values();
        let heights = compute_heights(definitions, feasibilities);
        let mut plan = CatalogPlan::default();
        let slots = plan_slots(definitions, &heights);
        for (height, slots) in std::iter::zip(heights, slots) {
            plan.components.push(ComponentPlan { height, slots, route: None });
        }
        plan.plan_routes(definitions);
        for (index, component) in plan.components.iter().enumerate() {
            let reason = match &feasibilities[index] {
                Feasibility::Unsatisfiable(reason) => reason,
                _ if component.height.is_none() => {
                    "it requires a child, and no allowed child ends the tree"
                }
                _ if component.route.is_none() => {
                    "the placement rules allow no path to it from a root"
                }
                _ => continue,
            };
            let name = definitions[index].name.to_string();
            plan.unsatisfiable.push(UnsatisfiableComponent { name, reason: reason.into() });
        }
        plan
    }

    /// Finds a route to each component, from the most preferred root that has one.
    fn plan_routes(&mut self, definitions: &[ComponentDefinition]) {
        let mut roots: Vec<_> = (0..definitions.len())
            .filter(|&index| self.components[index].height.is_some())
            .filter(|&index| is_allowed(&definitions[index].allowed_parents, ROOT_PARENT_NAME))
            .collect();
        roots.sort_by_key(|&index| {
            let rank = PREFERRED_ROOTS.iter().position(|name| **name == *definitions[index].name);
            (self.components[index].slots.is_empty(), rank.unwrap_or(PREFERRED_ROOTS.len()))
        });
        for root in roots {
            if self.components[root].route.is_none() {
                self.components[root].route = Some(Vec::new());
                self.extend_routes(VecDeque::from([root]), |slot, _, child| {
                    slot.candidates.contains(&child)
                });
            }
        }
        // A component may be allowed only in a slot whose name suggests another.
        let reached =
            (0..definitions.len()).filter(|&index| self.components[index].route.is_some());
        self.extend_routes(reached.collect(), |_, parent, child| {
            can_contain(&definitions[parent], &definitions[child])
        });
    }

    /// Searches breadth first from `queue`. `has_edge` takes a slot, its component and a child.
    fn extend_routes(
        &mut self,
        mut queue: VecDeque<usize>,
        has_edge: impl Fn(&Slot, usize, usize) -> bool,
    ) {
        while let Some(parent) = queue.pop_front() {
            for child in 0..self.components.len() {
                let ComponentPlan { height: Some(_), route: None, .. } = self.components[child]
                else {
                    continue;
                };
                let ComponentPlan { slots, route, .. } = &self.components[parent];
                if let Some(slot) = slots.iter().find(|slot| has_edge(slot, parent, child)) {
                    let mut route = route.clone().unwrap_or_default();
                    route.push(RouteStep { parent, property_index: slot.property_index });
                    self.components[child].route = Some(route);
                    queue.push_back(child);
                }
            }
        }
    }
}

fn is_allowed(allowed_names: &Option<Box<[Box<str>]>>, name: &str) -> bool {
    allowed_names.as_ref().is_none_or(|names| names.iter().any(|allowed| **allowed == *name))
}

fn can_contain(parent: &ComponentDefinition, child: &ComponentDefinition) -> bool {
    is_allowed(&parent.allowed_children, &child.name)
        && is_allowed(&child.allowed_parents, &parent.name)
}

fn compute_heights(
    definitions: &[ComponentDefinition],
    feasibilities: &[Feasibility],
) -> Vec<Option<usize>> {
    let mut heights: Vec<_> =
        feasibilities.iter().map(|it| matches!(it, Feasibility::Leaf).then_some(0)).collect();
    let mut queue: VecDeque<_> =
        (0..heights.len()).filter(|&index| heights[index].is_some()).collect();
    while let Some(child) = queue.pop_front() {
        for (parent, feasibility) in feasibilities.iter().enumerate() {
            if heights[parent].is_none()
                && matches!(feasibility, Feasibility::RequiresChild)
                && can_contain(&definitions[parent], &definitions[child])
            {
                heights[parent] = heights[child].map(|height| height + 1);
                queue.push_back(parent);
            }
        }
    }
    heights
}

/// Returns the slots of each component.
fn plan_slots(definitions: &[ComponentDefinition], heights: &[Option<usize>]) -> Vec<Vec<Slot>> {
    let mut by_height: Vec<_> =
        (0..heights.len()).filter(|&index| heights[index].is_some()).collect();
    by_height.sort_by_key(|&index| heights[index]);
    let mut is_specialized = vec![false; definitions.len()];
    let mut all_slots = Vec::new();
    for parent in definitions {
        let slots: &mut Vec<Slot> = all_slots.push_mut(Vec::new());
        for (property_index, (name, property)) in parent.table.iter().enumerate() {
            if !references_child(&property.shape) {
                continue;
            }
            let mut candidates = by_height.clone();
            candidates.retain(|&child| can_contain(parent, &definitions[child]));
            let is_related =
                |child: usize| is_suggested_by_name(&parent.name, name, &definitions[child].name);
            if retain_if_any(&mut candidates, is_related) {
                for &child in &candidates {
                    is_specialized[child] =
                        !GENERAL_COMPONENTS.contains(&&*definitions[child].name);
                }
            }
            slots.push(Slot { property_index, candidates });
        }
    }
    for slot in all_slots.iter_mut().flatten() {
        retain_if_any(&mut slot.candidates, |child| !is_specialized[child]);
    }
    // A preference by name must not leave a component without a child that ends its subtree.
    for (parent, slots) in all_slots.iter_mut().enumerate() {
        for slot in slots.iter_mut().filter(|_| heights[parent] > Some(0)) {
            if slot.candidates.first().is_none_or(|&child| heights[child] >= heights[parent]) {
                let lowest = by_height
                    .iter()
                    .find(|&&child| can_contain(&definitions[parent], &definitions[child]));
                slot.candidates.splice(0..0, lowest.copied());
            }
        }
    }
    all_slots
}

/// Keeps the `candidates` that satisfy `predicate`, unless none does. Returns whether any does.
fn retain_if_any(candidates: &mut Vec<usize>, predicate: impl Fn(usize) -> bool) -> bool {
    let has_match = candidates.iter().any(|&candidate| predicate(candidate));
    if has_match {
        candidates.retain(|&candidate| predicate(candidate));
    }
    has_match
}

/// Returns whether the names alone suggest that `child` belongs in `property` of `parent`.
fn is_suggested_by_name(parent: &str, property: &str, child: &str) -> bool {
    if child == parent {
        return false;
    }
    let stem = parent.trim_suffix("Group").trim_suffix("Block").trim_suffix('s');
    let is_item = child.strip_suffix("Item").is_some_and(|name| name.trim_suffix('s') == stem);
    let is_plural = property.strip_suffix('s').is_some_and(|singular| {
        child == stem
            || child.eq_ignore_ascii_case(singular)
            || child.eq_ignore_ascii_case(property)
    });
    is_item
        || is_plural
        || matches!(
            (parent, property, child),
            ("Button", _, "Text") | (_, "trigger" | "actions", "Button")
        )
}
