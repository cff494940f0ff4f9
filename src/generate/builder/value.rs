//! Builds a value for a shape. Every function returns `None` if it finds no value.
//!
//! A `depth` is 0 for a component, and one more for each level inside it.

use super::SurfaceBuilder;
use crate::catalog::shape::{Cardinality, PropertyTable, Shape};
use crate::catalog::validate::COMPONENT_DEPTH;
use crate::generate::constraints::{BranchPreference, Constraints, references_child};
use crate::generate::pattern::sample_pattern;
use crate::generate::vocabulary::{ValueContext, choose_number, format_sample};
use crate::json::{ArenaVec, Member, TypeSet, Value};
use crate::protocol::MAX_DEPTH;

const MAX_VALUE_ATTEMPTS: usize = 8;

/// Below this depth a value gets no optional content.
const MAX_OPTIONAL_DEPTH: u32 = 5;

const MAX_STRING_CHARS: usize = 100_000;

/// The last words of the optional properties that a component mostly has.
const CONTENT_WORDS: [&str; 9] =
    ["label", "title", "text", "value", "action", "items", "options", "checked", "context"];

impl<'a> SurfaceBuilder<'a> {
    /// Returns a value that all of `shapes` accept.
    pub(super) fn build_value(
        &mut self,
        shapes: &[&'a Shape],
        at: ValueContext<'a>,
        depth: u32,
    ) -> Option<Value<'a>> {
        let checkpoint = self.checkpoint();
        for _ in 0..MAX_VALUE_ATTEMPTS {
            self.remaining_value_count = self.remaining_value_count.checked_sub(1)?;
            let mut constraints = Constraints::new(self.arena, self.target);
            let preference = self.choose_branch_preference();
            for shape in shapes {
                constraints.add_shape(&mut self.rng, shape, preference);
            }
            let value = self.build_constrained(&constraints, at, depth);
            if value
                .is_some_and(|value| !constraints.needs_validation || self.is_valid(shapes, value))
            {
                return value;
            }
            self.restore(checkpoint);
            if !constraints.needs_validation {
                break;
            }
        }
        None
    }

    fn is_valid(&mut self, shapes: &[&'a Shape], value: Value<'a>) -> bool {
        let value = &*self.arena.alloc(value);
        shapes.iter().all(|shape| {
            self.find_error(|it| it.validate_value(shape, value, COMPONENT_DEPTH)).is_none()
        })
    }

    pub(super) fn choose_branch_preference(&mut self) -> BranchPreference {
        if !self.is_building_data && self.draw_optional(30) && self.node.depth > 0 {
            BranchPreference::None
        } else if self.continues_route() {
            BranchPreference::WithChild
        } else {
            BranchPreference::Literal
        }
    }

    fn build_constrained(
        &mut self,
        constraints: &Constraints<'a>,
        at: ValueContext<'a>,
        depth: u32,
    ) -> Option<Value<'a>> {
        if depth >= MAX_DEPTH - COMPONENT_DEPTH {
            return None;
        }
        if let Some(constant) = constraints.choose_constant(self.arena, &mut self.rng) {
            return Some(constant);
        }
        match constraints.special_shape {
            None => self.build_literal(constraints, constraints.types, at, depth),
            Some(Shape::Enum(names)) => {
                Some(Value::Str(&names[self.rng.u32(..names.len() as u32) as usize]))
            }
            Some(Shape::Child) => self.add_child(self.node.list),
            Some(Shape::Dynamic(literal)) => self.build_dynamic(constraints, *literal, at, depth),
            Some(Shape::Binding) => {
                self.build_binding(self.target.protocol.path_key(), constraints, at, depth)
            }
            Some(Shape::Path) => {
                self.bind_data(at, |builder| builder.build_string(constraints, at))
            }
            Some(Shape::Call) => self.build_any_call(depth),
            Some(_) => Some(Value::Object(&[])),
        }
    }

    /// Returns a literal of one of `types`.
    pub(super) fn build_literal(
        &mut self,
        constraints: &Constraints<'a>,
        types: TypeSet,
        at: ValueContext<'a>,
        depth: u32,
    ) -> Option<Value<'a>> {
        let allows_number = types.intersects(TypeSet::NUMBER.union(TypeSet::INTEGER));
        let prefers_number = matches!(at.name, "values" | "data")
            || ["minimum", "maximum"]
                .iter()
                .any(|keyword| constraints.find_keyword(keyword).is_some());
        if types.intersects(TypeSet::STRING) && !(allows_number && prefers_number) {
            self.build_string(constraints, at)
        } else if allows_number {
            let preferred = choose_number(&mut self.rng, at);
            Some(constraints.fit_number(&mut self.rng, preferred))
        } else if types.intersects(TypeSet::BOOLEAN) {
            let is_usually_true = at.name == "visible" || at.name.starts_with("enable");
            let percentage = if is_usually_true { 90 } else { 35 };
            Some(Value::Bool(self.rng.u32(..100) < percentage))
        } else if types.intersects(TypeSet::LIST) {
            self.build_list(constraints, at, depth)
        } else if types.intersects(TypeSet::OBJECT) {
            self.build_object(constraints, at, depth)
        } else {
            types.intersects(TypeSet::NULL).then_some(Value::Null)
        }
    }

    pub(super) fn build_string(
        &mut self,
        constraints: &Constraints<'a>,
        at: ValueContext<'a>,
    ) -> Option<Value<'a>> {
        let find_text = |keyword| constraints.find_keyword(keyword)?.as_str();
        if let Some(text) =
            find_text("format").and_then(|it| format_sample(self.arena, &mut self.rng, it, at))
        {
            return Some(Value::Str(text));
        }
        if let Some(text) = find_text("pattern").and_then(|it| sample_pattern(&mut self.rng, it)) {
            return Some(Value::Str(self.arena.alloc_str(&text)));
        }
        let command_text = self.topic.find_command_text(self.node.command_index, at);
        let text =
            command_text.unwrap_or_else(|| self.topic.choose_text(self.arena, &mut self.rng, at));
        let (min, max) = constraints.find_count_range("minLength", "maxLength");
        if (min, max) == (0, usize::MAX) {
            return Some(Value::Str(text));
        }
        let length = text.chars().count().max(min).min(max).min(MAX_STRING_CHARS);
        let resized: String = text.chars().chain([' ']).cycle().take(length).collect();
        Some(Value::Str(self.arena.alloc_str(&resized)))
    }

    fn build_list(
        &mut self,
        constraints: &Constraints<'a>,
        at: ValueContext<'a>,
        depth: u32,
    ) -> Option<Value<'a>> {
        let mut items = ArenaVec::new_in(self.arena);
        if let Some(prefix) = constraints.find_keyword("prefixItems").and_then(|it| it.as_array()) {
            for schema in prefix {
                let mut item_constraints = Constraints::new(self.arena, self.target);
                item_constraints.add_schema(schema);
                items.push(self.build_constrained(&item_constraints, at, depth + 1)?);
            }
            return Some(Value::List(items.into_bump_slice()));
        }
        let has_children = constraints.item_shapes.iter().any(|shape| references_child(shape));
        let (min, max) = constraints.find_count_range("minItems", "maxItems");
        let min =
            min.max(constraints.min_items).max(usize::from(has_children && self.continues_route()));
        let count = self.choose_item_count(has_children, at, depth).max(min).min(max);
        let mut remaining_failures = MAX_VALUE_ATTEMPTS + min;
        while items.len() < count && remaining_failures > 0 && self.remaining_value_count > 0 {
            let checkpoint = self.checkpoint();
            // Repeated options look wrong even where they are valid.
            let allows_repetition =
                items.len() < min && constraints.find_keyword("uniqueItems").is_none();
            match self.build_value(&constraints.item_shapes, at, depth + 1) {
                Some(item) if allows_repetition || !items.contains(&item) => items.push(item),
                _ => {
                    self.restore(checkpoint);
                    remaining_failures -= 1;
                }
            }
        }
        (items.len() >= min).then(|| Value::List(items.into_bump_slice()))
    }

    fn choose_item_count(&mut self, has_children: bool, at: ValueContext<'_>, depth: u32) -> usize {
        if has_children && self.allows_optional_child() {
            self.rng.u32(2..=if self.node.depth == 0 { 6 } else { 4 }) as usize
        } else if has_children {
            1
        } else if at.name == "children" || depth > MAX_OPTIONAL_DEPTH {
            // A catalog that does not declare `children` as references cannot have any.
            0
        } else if at.is_input() {
            // The user has selected nothing yet.
            0
        } else if at.name == "context" {
            1
        } else {
            3
        }
    }

    fn build_object(
        &mut self,
        constraints: &Constraints<'a>,
        at: ValueContext<'a>,
        depth: u32,
    ) -> Option<Value<'a>> {
        if let Some(result) = self.build_declared_dynamic(constraints, at, depth) {
            return result;
        }
        let mut members = ArenaVec::new_in(self.arena);
        self.add_members(constraints, at, depth, &mut members)?;
        // A map declares no names, so it gets sample ones.
        let is_map = constraints.tables.iter().all(|table| table.names.is_empty());
        let (min, _) = constraints.find_count_range("minProperties", "maxProperties");
        let count =
            min.max(usize::from(is_map && depth < MAX_OPTIONAL_DEPTH && self.draw_optional(100)));
        for key in ["item", "note", "category", "label"]
            .into_iter()
            .take(count.saturating_sub(members.len()))
        {
            let shapes = self.collect_member_shapes(&constraints.tables, key);
            if let Some(value) =
                self.build_value(&shapes, ValueContext { name: key, owner: at.name }, depth + 1)
            {
                members.push(Member { key, value });
            }
        }
        Some(Value::from_members(self.arena, members.into_bump_slice_mut()))
    }

    /// Appends the required properties of the tables of `constraints`, and some optional ones.
    /// Those that `members` already has are kept.
    pub(super) fn add_members(
        &mut self,
        constraints: &Constraints<'a>,
        at: ValueContext<'a>,
        depth: u32,
        members: &mut ArenaVec<'a, Member<'a>>,
    ) -> Option<()> {
        let tables = &constraints.tables[..];
        let chosen_names = self.choose_group_members(tables);
        for (table_index, table) in tables.iter().enumerate() {
            for (index, (key, property)) in table.iter().enumerate() {
                if matches!(*property.shape, Shape::Deferred)
                    || members.iter().any(|member| member.key == key)
                    || tables[..table_index].iter().any(|it| it.get(key).is_some())
                {
                    continue;
                }
                if depth == 0 && table_index == 0 {
                    self.property_index = index;
                }
                let at = ValueContext { name: key, owner: at.name };
                let is_required = property.is_required
                    || chosen_names.contains(&key)
                    || tables[table_index + 1..]
                        .iter()
                        .any(|it| it.get(key).is_some_and(|it| it.is_required));
                let is_grouped = || {
                    table.groups.iter().any(|group| group.names.iter().any(|name| **name == *key))
                };
                if !is_required
                    && (is_grouped() || !self.includes_optional(&property.shape, at, depth))
                {
                    continue;
                }
                let shapes = self.collect_member_shapes(tables, key);
                // The value of an option is its label.
                if let (
                    "value",
                    [Shape::Type(TypeSet::STRING)],
                    [Member { key: "label", value: label @ Value::Str(_) }],
                ) = (key, &shapes[..], &members[..])
                {
                    members.push(Member { key, value: *label });
                    continue;
                }
                match self.build_value(&shapes, at, depth + 1) {
                    Some(value) => members.push(Member { key, value }),
                    None if is_required => return None,
                    None => {}
                }
            }
        }
        Some(())
    }

    /// Returns one name of each group of alternative properties in `tables`.
    fn choose_group_members(&mut self, tables: &[&'a PropertyTable]) -> ArenaVec<'a, &'a str> {
        let mut chosen_names = ArenaVec::new_in(self.arena);
        for group in tables.iter().flat_map(|table| &table.groups) {
            // The first alternative is the usual one: an event, or a list of children.
            let is_first = self.rng.u32(..3) > 0 || self.node.list.is_some();
            let index =
                if is_first { 0 } else { self.rng.u32(..group.names.len() as u32) as usize };
            chosen_names.push(&*group.names[index]);
            if group.cardinality == Cardinality::AtLeastOne && self.draw_optional(50) {
                chosen_names.push(&group.names[group.names.len() - 1]);
            }
        }
        chosen_names
    }

    fn collect_member_shapes(
        &self,
        tables: &[&'a PropertyTable],
        key: &str,
    ) -> ArenaVec<'a, &'a Shape> {
        let find_shape = |table: &&'a PropertyTable| {
            let shape = table
                .get(key)
                .map(|property| &property.shape)
                .or(table.additional_properties.as_ref());
            shape.map_or(&Shape::Never, |shape| &**shape)
        };
        ArenaVec::from_iter_in(tables.iter().map(find_shape), self.arena)
    }

    fn includes_optional(&mut self, shape: &Shape, at: ValueContext<'_>, depth: u32) -> bool {
        let may_have_child = depth > 0 || self.plan.is_none() || self.find_slot().is_some();
        if may_have_child && references_child(shape) {
            return self.continues_route()
                || (self.allows_optional_child() && self.draw_optional(85));
        }
        let percentage = match at.name {
            _ if depth > MAX_OPTIONAL_DEPTH => 0,
            // `add_check` writes the checks, as they refer to another property.
            "checks" | "@checks" | "catalogId" | "@catalogId" | "metadata" | "@metadata" => 0,
            // A validator that does not assert formats rejects these, and the published v0.8
            // schema lacks the other two.
            "min" | "max" if at.owner == "DateTimeInput" => 0,
            "variant" | "filterable" if at.owner == "MultipleChoice" => 0,
            "accessibility" if !self.target.protocol.mixin_prefix().is_empty() => 0,
            "weight" if !matches!(self.node.parent_name, "Row" | "Column") => 0,
            "weight" | "accessibility" | "@accessibility" | "child" | "children" | "visible"
            | "disabled" => 3,
            _ if at.ends_with_any(&CONTENT_WORDS) => 80,
            _ => 30,
        };
        self.draw_optional(percentage)
    }
}
