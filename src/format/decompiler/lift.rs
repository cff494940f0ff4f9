//! Converts a message group to a syntax tree: the inverse of the compiler's lowering.
//!
//! A value that matches none of the short forms stays a map, which compiles to itself.

use super::groups::MessageGroup;
use super::sections::{ComponentNode, Section};
use crate::catalog::shape::Shape;
use crate::catalog::validate::is_identifier;
use crate::catalog::{Catalogs, ComponentDefinition, FunctionDefinition};
use crate::diagnostic::DecompileError;
use crate::format::compiler::ast::{Arg, Call, Expr, ExprKind, ResolvedName, Span};
use crate::format::compiler::calls::format_default_check_message;
use crate::format::compiler::catalog_lookup::CatalogLookup;
use crate::format::plain_path::is_plain_path;
use crate::json::{ArenaVec, Member, Value};
use crate::protocol::Protocol;
use crate::protocol::message::MessageKind;
use bumpalo::Bump;

/// How a format writes the arguments of a check rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CheckSyntax {
    /// By name, always with the message.
    Named,
    /// By position. Only a plain path can be the `value`, and the default message is omitted.
    Positional,
}

/// What a section depends on besides its own messages.
#[derive(Clone, Copy)]
pub(crate) struct SectionContext<'a> {
    /// The default catalog of the surface, if it has one and that is known.
    pub catalog_id: Option<&'a str>,
    /// Whether to name that catalog even if the compiler would infer it.
    pub names_catalog: bool,
    /// The number of renderer calls in the block, up to and including this section.
    pub call_count: usize,
    pub follows_data_update: bool,
}

pub(crate) struct AstLifter<'a> {
    arena: &'a Bump,
    catalogs: &'a Catalogs,
    protocol: Protocol,
    check_syntax: CheckSyntax,
    lookup: CatalogLookup<'a>,
    /// The catalog of the current component, if the surface has no default catalog. It applies to
    /// the calls that name none.
    enclosing_catalog_id: Option<&'a str>,
}

impl<'a> AstLifter<'a> {
    pub fn new(
        arena: &'a Bump,
        catalogs: &'a Catalogs,
        protocol: Protocol,
        check_syntax: CheckSyntax,
    ) -> Self {
        let lookup = CatalogLookup::new(catalogs, protocol);
        AstLifter { arena, catalogs, protocol, check_syntax, lookup, enclosing_catalog_id: None }
    }

    /// Returns the section for `group`.
    ///
    /// # Errors
    ///
    /// Fails for a function response, and if the catalog or the called function is not loaded.
    pub fn lift_section<'s>(
        mut self,
        group: &'s MessageGroup<'a>,
        context: SectionContext<'a>,
    ) -> Result<Section<'s, 'a>, DecompileError<'a>> {
        let mut catalog_id = None;
        if matches!(group.kind, MessageKind::Create | MessageKind::Components)
            && let Some(id) = context.catalog_id
            && (context.names_catalog || self.default_catalog_id() != Some(id))
        {
            let catalog = self.catalogs.find_catalog(self.protocol, id);
            self.lookup.default_catalog = Some(catalog.ok_or(DecompileError::UnknownCatalog)?);
            catalog_id = Some(id);
        }
        let mut options: &[Arg<'a>] = &[];
        let mut call = None;
        match (group.kind, group.body.get("callFunction")) {
            (MessageKind::Response, _) => return Err(DecompileError::FunctionResponse),
            (MessageKind::Create, _) => options = self.lift_surface_options(group.body),
            (MessageKind::Call, Some(function)) => {
                call = Some(self.lift_renderer_call(group.body, function, context.call_count)?);
            }
            _ => {}
        }
        let arena = self.arena;
        let components = arena.alloc_slice_fill_iter(
            group.components.iter().map(|component| self.lift_component(component)),
        );
        let initial_data = (!group.data.members().is_empty()).then_some(group.data);
        Ok(Section {
            arena,
            lookup: self.lookup,
            protocol: self.protocol,
            kind: group.kind,
            surface_id: group.surface_id,
            catalog_id,
            options,
            components,
            data_path: group.body.str_at("path").unwrap_or("/"),
            data: group.body.get("value").copied().or(initial_data),
            call,
            follows_data_update: context.follows_data_update,
            unportable_form: None,
            component_indices: &group.component_indices,
            is_claimed: arena.alloc_slice_fill_copy(group.components.len(), false),
        })
    }

    fn default_catalog_id(&self) -> Option<&'a str> {
        self.lookup.default_catalog.map(|catalog| &*catalog.id)
    }

    fn alloc_args(&self, args: impl Iterator<Item = Arg<'a>>) -> &'a [Arg<'a>] {
        ArenaVec::from_iter_in(args, self.arena).into_bump_slice()
    }

    fn alloc_call(&self, name: &'a str, args: &'a [Arg<'a>]) -> &'a Call<'a> {
        self.arena.alloc(Call { name, name_span: Span::default(), args })
    }

    fn lift_surface_options(&self, body: &Value<'a>) -> &'a [Arg<'a>] {
        let options = body.members().iter().filter(|member| {
            !matches!(member.key, "surfaceId" | "catalogId" | "components" | "dataModel")
        });
        self.alloc_args(options.map(|member| build_literal_arg(member.key, member.value)))
    }

    /// Omits what the compiler generates: the id `call_N`, and the default catalog's id.
    fn lift_renderer_call(
        &self,
        body: &Value<'a>,
        function: &'a Value<'a>,
        call_number: usize,
    ) -> Result<Call<'a>, DecompileError<'a>> {
        let call = self.lift_call(function).ok_or(DecompileError::UnknownFunction)?;
        let id_arg = body
            .str_at("functionCallId")
            .filter(|id| *id != format!("call_{call_number}"))
            .map(|id| build_literal_arg("functionCallId", Value::Str(id)));
        let args = call.args.iter().copied().filter(|arg| {
            arg.key != Some("catalogId") || arg.value.as_str() != self.default_catalog_id()
        });
        Ok(Call { args: self.alloc_args(args.chain(id_arg)), ..call })
    }

    fn lift_component(&mut self, component: &'a Value<'a>) -> ComponentNode<'a> {
        let type_name = component.str_at("component").unwrap_or_default();
        let catalog_id = if self.protocol.is_v1() {
            component.str_at("@catalogId").or(component.str_at("catalogId"))
        } else {
            None
        };
        let inferred = self.lookup.resolve_component(type_name, None);
        let mut definition = inferred.definition;
        let mut properties = ArenaVec::with_capacity_in(component.members().len(), self.arena);
        let mut mixins = ArenaVec::new_in(self.arena);
        if let Some(id) = catalog_id {
            definition = self.lookup.resolve_component(type_name, catalog_id).definition;
            if catalog_id != inferred.explicit_catalog_id {
                mixins.push(build_literal_arg("catalogId", Value::Str(id)));
            }
        }
        self.enclosing_catalog_id =
            if self.lookup.default_catalog.is_none() { catalog_id } else { None };
        for Member { key, value } in component.members() {
            if matches!(*key, "id" | "component") {
                continue;
            }
            let (shape, is_positional) = find_property(definition, key);
            match key.trim_prefix('@') {
                _ if is_positional => {
                    properties.push(Arg::with_implicit_key(key, self.lift_value(value, shape)))
                }
                "catalogId" if catalog_id.is_some() => {}
                "metadata" => mixins.push(build_literal_arg("metadata", *value)),
                "checks" if matches!(value, Value::List(_)) => {
                    mixins.push(Arg::with_implicit_key(
                        "checks",
                        self.lift_checks(value.items(), component),
                    ));
                }
                "accessibility" => {
                    mixins.push(Arg::with_implicit_key(
                        "accessibility",
                        self.lift_value(value, shape),
                    ));
                }
                _ => properties.push(Arg::with_implicit_key(key, self.lift_value(value, shape))),
            }
        }
        ComponentNode {
            id: component.str_at("id").unwrap_or_default(),
            type_name,
            definition,
            properties: properties.into_bump_slice(),
            mixins: mixins.into_bump_slice(),
        }
    }

    fn lift_value(&self, value: &'a Value<'a>, shape: &'a Shape) -> Expr<'a> {
        build_expr(match *value {
            Value::Str(id) if shape.accepts_child() => ExprKind::Name(id),
            Value::List(items) => {
                let item_shape = shape.item_shape();
                let items =
                    items.iter().map(|item| Arg::from_value(self.lift_value(item, item_shape)));
                ExprKind::List(self.arena.alloc_slice_fill_iter(items))
            }
            Value::Object(members) => self
                .lift_short_form(value, shape)
                .unwrap_or_else(|| ExprKind::Map(self.lift_members(members, shape))),
            scalar => ExprKind::Literal(scalar),
        })
    }

    fn lift_members(&self, members: &'a [Member<'a>], shape: &'a Shape) -> &'a [Arg<'a>] {
        self.arena.alloc_slice_fill_iter(members.iter().map(|member| {
            Arg::with_implicit_key(
                member.key,
                self.lift_value(&member.value, shape.member_shape(member.key)),
            )
        }))
    }

    /// Returns the binding, call, event or template that `object` represents, if any.
    fn lift_short_form(&self, object: &'a Value<'a>, shape: &'a Shape) -> Option<ExprKind<'a>> {
        match object.members() {
            [Member { key, value: Value::Str(path) }] if *key == self.protocol.path_key() => {
                Some(ExprKind::Path(path))
            }
            [Member { key: "functionCall", value }] if shape.accepts_action() => {
                Some(ExprKind::Call(self.arena.alloc(self.lift_call(value)?)))
            }
            [Member { key: "event", value }]
                if shape.accepts_action()
                    && has_only_keys(value, &["name", "context", "userMessage"]) =>
            {
                self.lift_event(value)
            }
            [_, _] if shape.accepts_children() => self.lift_template(object),
            _ if shape.accepts_action() => None,
            _ => Some(ExprKind::Call(self.arena.alloc(self.lift_call(object)?))),
        }
    }

    fn lift_event(&self, event: &'a Value<'a>) -> Option<ExprKind<'a>> {
        let name_arg = build_literal_arg("name", Value::Str(event.str_at("name")?));
        let context = event.get("context").map_or(&[][..], Value::members);
        let context_arg = (!context.is_empty()).then(|| {
            let members = self.lift_members(context, &Shape::Any);
            Arg::with_implicit_key("context", build_expr(ExprKind::Map(members)))
        });
        let message_arg = event.get("userMessage").map(|message| {
            Arg::with_implicit_key("userMessage", self.lift_value(message, &Shape::Any))
        });
        let args = [Some(name_arg), context_arg, message_arg].into_iter().flatten();
        Some(ExprKind::Event(self.alloc_call("Event", self.alloc_args(args))))
    }

    fn lift_template(&self, template: &'a Value<'a>) -> Option<ExprKind<'a>> {
        let path = build_expr(ExprKind::Path(template.str_at("path")?));
        let child = build_expr(ExprKind::Name(template.str_at("componentId")?));
        let args = self.arena.alloc([Arg::from_value(path), Arg::from_value(child)]);
        Some(ExprKind::Template(self.alloc_call("_template", args)))
    }

    /// Returns the name and the definition of the function that `call` refers to, with its catalog
    /// id if the compiler would infer another.
    fn resolve_function(
        &self,
        call: &Value<'a>,
    ) -> Option<(&'a str, ResolvedName<'a, FunctionDefinition>)> {
        let name = call.str_at(self.protocol.call_key())?;
        let mut catalog_id = call.str_at("catalogId");
        if !name.starts_with('@') {
            catalog_id = catalog_id.or(self.enclosing_catalog_id);
        }
        let definition = self.lookup.resolve_function(name, catalog_id).definition;
        if catalog_id == self.lookup.resolve_function(name, None).explicit_catalog_id {
            catalog_id = None;
        }
        Some((name, ResolvedName { definition, explicit_catalog_id: catalog_id }))
    }

    /// Returns `None` unless `value` is a call that call syntax can represent.
    fn lift_call(&self, value: &'a Value<'a>) -> Option<Call<'a>> {
        let (name, function) = self.resolve_function(value)?;
        let arguments = value.get("args").map_or(&[][..], Value::members);
        let has_writable_arguments = arguments
            .iter()
            .all(|member| is_identifier(member.key) && !matches!(member.value, Value::Null));
        let is_known =
            name.starts_with('@') || (function.definition.is_some() && is_identifier(name));
        let call_keys = [self.protocol.call_key(), "args", "catalogId", "returnType"];
        if !(is_known && has_writable_arguments && has_only_keys(value, &call_keys)) {
            return None;
        }
        let shape = function.definition.map_or(&Shape::Any, |definition| &definition.arguments);
        let mut args = self.lift_members(arguments, shape);
        if let Some(id) = function.explicit_catalog_id {
            let catalog_arg = build_literal_arg("catalogId", Value::Str(id));
            args = self.alloc_args(args.iter().copied().chain([catalog_arg]));
        }
        Some(Call { name, name_span: Span::default(), args })
    }

    fn lift_checks(&self, rules: &'a [Value<'a>], component: &Value<'a>) -> Expr<'a> {
        let items = rules.iter().map(|rule| {
            let check = self.lift_check(rule, component);
            Arg::from_value(check.unwrap_or_else(|| self.lift_value(rule, &Shape::Any)))
        });
        build_expr(ExprKind::List(self.alloc_args(items)))
    }

    /// Returns `None` unless check syntax can represent `rule`, which belongs to `component`.
    fn lift_check(&self, rule: &'a Value<'a>, component: &Value<'a>) -> Option<Expr<'a>> {
        let condition = rule.get("condition")?;
        let message = rule.str_at("message")?;
        let call = self.lift_call(condition)?;
        let function = self.resolve_function(condition)?.1.definition?;
        if function.has_parameter("message") || rule.members().len() != 2 {
            return None;
        }
        let is_dynamic =
            |arg: &Arg<'_>| matches!(arg.value.kind, ExprKind::Path(_) | ExprKind::Call(_));
        let value_binding =
            component.get("value").filter(|value| value.get(self.protocol.path_key()).is_some());
        // The compiler passes the component's own binding as `value` if that is omitted.
        let is_value_implied = function.parameters().next().is_some_and(|(key, _)| key == "value")
            && value_binding.is_some()
            && value_binding == condition.get("args").and_then(|args| args.get("value"))
            && !call.args.iter().any(|arg| arg.key != Some("value") && is_dynamic(arg));
        let can_be_positional = |arg: &Arg<'_>| match (arg.key.unwrap_or_default(), arg.value.kind)
        {
            ("value", ExprKind::Path(path)) => is_value_implied || is_plain_path(path),
            (key, _) => key != "value" && function.has_parameter(key),
        };
        let mut message_arg = Some(build_literal_arg("message", Value::Str(message)));
        if self.check_syntax == CheckSyntax::Positional {
            if !call.args.iter().all(can_be_positional) {
                return None;
            }
            if message == format_default_check_message(call.name) {
                message_arg = None;
            }
        }
        let args =
            call.args.iter().copied().filter(|arg| !(is_value_implied && arg.key == Some("value")));
        let args = self.alloc_args(args.chain(message_arg));
        Some(build_expr(ExprKind::Check(self.alloc_call(call.name, args))))
    }
}

/// Returns the shape of the property `key`, and whether it is one of the positional properties.
fn find_property<'a>(definition: Option<&'a ComponentDefinition>, key: &str) -> (&'a Shape, bool) {
    if let Some(definition) = definition
        && let Some(index) = definition.table.find_index(key)
    {
        return (
            &definition.table.get_by_index(index).1.shape,
            definition.positional_indices.contains(&index),
        );
    }
    (&Shape::Any, false)
}

fn build_expr(kind: ExprKind<'_>) -> Expr<'_> {
    Expr { kind, span: Span::default() }
}

fn build_literal_arg<'a>(key: &'a str, value: Value<'a>) -> Arg<'a> {
    Arg::with_implicit_key(key, build_expr(ExprKind::Literal(value)))
}

fn has_only_keys(object: &Value<'_>, keys: &[&str]) -> bool {
    object.members().iter().all(|member| keys.contains(&member.key))
}
