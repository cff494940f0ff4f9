//! Builds the values that a renderer evaluates: bindings, templates, calls and checks.

use super::SurfaceBuilder;
use crate::catalog::Caller;
use crate::catalog::shape::{LiteralType, PropertyTable, Shape};
use crate::generate::constraints::{
    BranchPreference, Constraints, find_binding_key, find_template_key,
};
use crate::generate::data::LIST_ITEM_COUNT;
use crate::generate::vocabulary::{ValueContext, choose_item};
use crate::json::{ArenaVec, Member, TypeSet, Value};
use crate::protocol::Protocol;

const FORMAT_FUNCTIONS: [&str; 4] =
    ["formatString", "formatNumber", "formatCurrency", "formatDate"];

impl<'a> SurfaceBuilder<'a> {
    /// Returns a literal of the type `literal`, a binding to one, or a call that returns one.
    pub(super) fn build_dynamic(
        &mut self,
        constraints: &Constraints<'a>,
        literal: LiteralType,
        at: ValueContext<'a>,
        depth: u32,
    ) -> Option<Value<'a>> {
        let build_literal = |builder: &mut Self| {
            builder.build_literal(constraints, literal.json_types(), at, depth)
        };
        let is_displayed_text =
            literal == LiteralType::String && at.name == "text" && at.owner != "Button";
        if is_displayed_text && !self.is_building_data && self.draw_optional(20) {
            let name = choose_item(&mut self.rng, &FORMAT_FUNCTIONS);
            if let Some(call) = self.build_call(name, None, depth) {
                return Some(call);
            }
        }
        if !self.draw_binding(at) {
            return build_literal(self);
        }
        let path = self.bind_data(at, build_literal)?;
        Some(Value::from_pairs(self.arena, [(self.target.protocol.path_key(), path)]))
    }

    fn draw_binding(&mut self, at: ValueContext<'_>) -> bool {
        let percentage = match self.node.list {
            _ if self.is_building_data || matches!(at.owner, "Button" | "options") => 0,
            _ if at.is_input() => 95,
            _ if at.owner.starts_with("format") => 0,
            Some(_) => 80,
            None => 20,
        };
        self.draw_optional(percentage)
    }

    /// Adds the results of `build_data` to the data of the current scope, and returns their path.
    pub(super) fn bind_data(
        &mut self,
        at: ValueContext<'a>,
        mut build_data: impl FnMut(&mut Self) -> Option<Value<'a>>,
    ) -> Option<Value<'a>> {
        if self.is_building_data {
            return None;
        }
        let count = if self.node.list.is_some() { LIST_ITEM_COUNT } else { 1 };
        let mut values = ArenaVec::with_capacity_in(count, self.arena);
        self.is_building_data = true;
        values.extend((0..count).map_while(|_| build_data(self)));
        self.is_building_data = false;
        (values.len() == count).then(|| {
            Value::Str(self.data.add_field(self.node.list, at.name, values.into_bump_slice()))
        })
    }

    /// Returns `{key: path}`, for data of the shape that the binding is an alternative to.
    pub(super) fn build_binding(
        &mut self,
        key: &'a str,
        constraints: &Constraints<'a>,
        at: ValueContext<'a>,
        depth: u32,
    ) -> Option<Value<'a>> {
        let shape = constraints.bound_shape.unwrap_or(&Shape::Any);
        let path = self.bind_data(at, |builder| builder.build_value(&[shape], at, depth))?;
        Some(Value::from_pairs(self.arena, [(key, path)]))
    }

    /// If `constraints` describe a template or a binding as a plain object, returns the result of
    /// building one.
    pub(super) fn build_declared_dynamic(
        &mut self,
        constraints: &Constraints<'a>,
        at: ValueContext<'a>,
        depth: u32,
    ) -> Option<Option<Value<'a>>> {
        let &[table] = &constraints.tables[..] else { return None };
        if let Some(key) = find_template_key(table).filter(|_| table.required_count <= 2) {
            let (list, path) = self.data.add_list();
            let child = self.add_child(Some(list));
            return Some(child.map(|id| {
                Value::from_pairs(self.arena, [("componentId", id), (key, Value::Str(path))])
            }));
        }
        if let Some(key) = find_binding_key(table) {
            return Some(self.build_binding(key, constraints, at, depth));
        }
        // A v0.8 value has `path`, or a key such as `literalString`.
        if self.target.protocol != Protocol::V0_8 || table.get("path").is_none() {
            return None;
        }
        let (key, literal) = table.iter().find(|(key, _)| key.starts_with("literal"))?;
        let build_literal =
            |builder: &mut Self| builder.build_value(&[&literal.shape], at, depth + 1);
        let is_scalar = !literal.shape.accepted_types().intersects(TypeSet::LIST);
        let member = if is_scalar && self.draw_binding(at) {
            self.bind_data(at, build_literal).map(|path| ("path", path))
        } else {
            build_literal(self).map(|value| (key, value))
        };
        Some(member.map(|member| Value::from_pairs(self.arena, [member])))
    }

    /// Returns a call for a position where only a call is allowed, which is mostly an action.
    pub(super) fn build_any_call(&mut self, depth: u32) -> Option<Value<'a>> {
        let functions = &self.target.catalog.functions;
        if functions.get("openUrl").is_some() {
            return self.build_call("openUrl", None, depth);
        }
        let index = self.rng.u32(..functions.names.len().max(1) as u32);
        self.build_call(functions.names.get(index as usize)?, None, depth)
    }

    /// Returns a call of the function `name`, if the catalog has it. `subject` is its argument `value`.
    fn build_call(
        &mut self,
        name: &'a str,
        subject: Option<Value<'a>>,
        depth: u32,
    ) -> Option<Value<'a>> {
        let function = self.target.catalog.functions.get(name)?;
        if function.allowed_caller == Some(Caller::Agent) || self.is_building_data {
            return None;
        }
        let checkpoint = self.checkpoint();
        let subject = if name == "formatString" { self.build_template_string() } else { subject };
        let mut members = ArenaVec::new_in(self.arena);
        members.extend(subject.map(|value| Member { key: "value", value }));
        let mut constraints = Constraints::new(self.arena, self.target);
        constraints.add_shape(&mut self.rng, &function.arguments, BranchPreference::Literal);
        let at = ValueContext { name, owner: "" };
        if self.add_members(&constraints, at, depth + 1, &mut members).is_none() {
            self.restore(checkpoint);
            return None;
        }
        let arguments = Value::Object(members.into_bump_slice());
        let call = (self.target.protocol.call_key(), Value::Str(name));
        Some(Value::from_pairs(self.arena, [call, ("args", arguments)]))
    }

    /// Returns text such as `Total: ${/order/amount}`.
    fn build_template_string(&mut self) -> Option<Value<'a>> {
        let at = ValueContext { name: "amount", owner: "" };
        let path =
            self.bind_data(at, |builder| Some(Value::Int(builder.rng.i64(1..500))))?.as_str()?;
        let label = self.topic.choose_label(&mut self.rng);
        Some(Value::Str(
            bumpalo::format!(in self.arena, "{}: ${{{}}}", label, path).into_bump_str(),
        ))
    }

    /// May append a check of the bound `value` to `members`, the properties of a component.
    pub(super) fn add_check(
        &mut self,
        table: &'a PropertyTable,
        members: &mut ArenaVec<'a, Member<'a>>,
    ) -> Option<()> {
        let key = ["@checks", "checks"].into_iter().find(|key| table.get(key).is_some())?;
        let value = members.iter().find(|member| member.key == "value")?.value;
        if !value.is_object()
            || members.iter().any(|member| member.key == key)
            || !self.draw_optional(40)
        {
            return None;
        }
        let names: &[&str] = match *table.get("value")?.shape {
            Shape::Dynamic(LiteralType::String) => &["required", "length", "regex"],
            Shape::Dynamic(LiteralType::Number) => &["numeric"],
            _ => &["required"],
        };
        let name = choose_item(&mut self.rng, names);
        let condition = self.build_call(name, Some(value), 1)?;
        let message = Value::Str(if name == "required" {
            "This field is required."
        } else {
            "This value is not allowed."
        });
        let rule = Value::from_pairs(self.arena, [("condition", condition), ("message", message)]);
        members.push(Member { key, value: Value::List(self.arena.alloc([rule])) });
        Some(())
    }
}
