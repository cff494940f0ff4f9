//! Validates the values that a renderer evaluates: data bindings and function calls.

use super::Validator;
use crate::catalog::definitions::{Caller, FunctionDefinition};
use crate::catalog::protocol_shapes::get_protocol_shapes;
use crate::catalog::shape::{LiteralType, Shape};
use crate::diagnostic::DiagnosticKind;
use crate::json::{TypeSet, Value, keys_equal};
use crate::protocol::{INDEX_FUNCTION_NAME, MAX_ARGUMENTS, Protocol};

impl<'a> Validator<'_, 'a> {
    /// Validates `value` as a binding, a call, or a literal of the type `literal`.
    pub(super) fn validate_dynamic(
        &mut self,
        literal: LiteralType,
        value: &'a Value<'a>,
        depth: u32,
    ) {
        let protocol = self.protocol;
        match value {
            Value::Object([member]) if keys_equal(member.key, protocol.path_key()) => {
                self.validate_path(&member.value);
            }
            Value::Object(_) if value.get(protocol.call_key()).is_some() => {
                let initial_error_count = self.diagnostics.error_count();
                self.validate_call(value, depth);
                if self.diagnostics.error_count() == initial_error_count
                    && let Some(expected) = literal.return_type()
                    && let Some(declared) = value.get("returnType")
                    && declared.as_str() != Some(expected)
                {
                    self.diagnostics
                        .add_at_value(declared, DiagnosticKind::WrongReturnType(expected));
                }
            }
            Value::Object(_) if value.get(protocol.path_key()).is_some() => {
                self.validate_binding(value)
            }
            Value::Object(_) if literal == LiteralType::Any && protocol.is_v1() => {
                self.validate_untyped(value, depth);
            }
            Value::List(items) if literal == LiteralType::StringList => {
                for item in *items {
                    self.expect_string(item);
                }
            }
            Value::List(_) if literal == LiteralType::Any => self.validate_untyped(value, depth),
            _ if value.has_type(literal.json_types()) => {}
            _ => {
                let kind =
                    DiagnosticKind::InvalidDynamicValue { literal: literal.json_types(), protocol };
                self.diagnostics.add_at_value(value, kind);
            }
        }
    }

    pub(super) fn validate_binding(&mut self, value: &'a Value<'a>) {
        if !self.expect_type(value, TypeSet::OBJECT) {
            return;
        }
        let path_key = self.protocol.path_key();
        if value.get(path_key).is_none() {
            self.diagnostics.add_at_value(value, DiagnosticKind::MissingProperty(path_key));
        }
        for member in value.members() {
            if keys_equal(member.key, path_key) {
                self.validate_path(&member.value);
            } else {
                let known_keys = &get_protocol_shapes(self.protocol).binding_keys;
                self.diagnostics
                    .add_at_key(&member.value, DiagnosticKind::UnknownProperty(known_keys));
            }
        }
    }

    /// Returns whether any value that was validated calls `@index`.
    pub fn has_index_call(&self) -> bool {
        self.has_index_call
    }

    /// Validates the `call` of a `callRendererFunction`. The agent is also the caller of every
    /// call in its arguments.
    pub fn validate_agent_call(mut self, call: &'a Value<'a>, depth: u32) {
        self.caller = Caller::Agent;
        self.validate_call(call, depth);
    }

    pub(super) fn validate_call(&mut self, call: &'a Value<'a>, depth: u32) {
        if !self.expect_type(call, TypeSet::OBJECT) || !self.expect_within_depth(call, depth) {
            return;
        }
        let call_key = self.protocol.call_key();
        let Some(name) = call.get(call_key) else {
            self.diagnostics.add_at_value(call, DiagnosticKind::MissingProperty(call_key));
            return;
        };
        let shapes = get_protocol_shapes(self.protocol);
        let is_system_call = self.protocol.is_v1() && name.as_str() == Some(INDEX_FUNCTION_NAME);
        let known_keys = if is_system_call { &shapes.call_keys[..2] } else { &shapes.call_keys };
        for member in call.members() {
            if !known_keys.iter().any(|key| keys_equal(key, member.key)) {
                self.diagnostics
                    .add_at_key(&member.value, DiagnosticKind::UnknownProperty(known_keys));
            }
        }
        let function = if is_system_call {
            self.has_index_call = true;
            Some(&shapes.index_function)
        } else {
            self.resolve_function(call, name, depth)
        };
        let arguments = call.get("args");
        if let Some(function) = function {
            if self.protocol.is_v1() {
                self.validate_caller(function, name);
            } else if let Some(return_type) = call.get("returnType") {
                let allowed_types = function.return_types.as_ref().unwrap_or(&shapes.return_types);
                self.validate_enum(allowed_types, return_type);
            }
            if arguments.is_none() && function.requires_arguments {
                self.diagnostics.add_at_value(call, DiagnosticKind::MissingProperty("args"));
            }
        }
        if let Some(arguments) = arguments {
            let shape = function.map_or(&Shape::Any, |function| &function.arguments);
            self.validate_arguments(shape, arguments, depth + 1);
        }
    }

    /// Returns the function that `name` refers to in the catalog of `call`.
    #[inline]
    fn resolve_function(
        &mut self,
        call: &'a Value<'a>,
        name: &'a Value<'a>,
        depth: u32,
    ) -> Option<&'a FunctionDefinition> {
        let Some(text) = self.expect_string(name) else {
            self.validate_untyped(name, depth + 1);
            return None;
        };
        let catalog_id = if self.protocol.is_v1() { call.get("catalogId") } else { None };
        let functions = &self.resolve_catalog(catalog_id, call)?.functions;
        let function = functions.get(text);
        if function.is_none() {
            self.diagnostics.add_at_value(name, DiagnosticKind::UnknownFunction(&functions.names));
        }
        function
    }

    /// Adds an error at `name` if the current caller may not call `function`.
    #[inline]
    fn validate_caller(&mut self, function: &FunctionDefinition, name: &'a Value<'a>) {
        if let Some(allowed_caller) = function.allowed_caller
            && allowed_caller != self.caller
        {
            let only = match allowed_caller {
                Caller::Agent => "agent",
                Caller::Renderer => "renderer",
            };
            self.diagnostics
                .add_at_value(name, DiagnosticKind::InvalidCaller { allowed_caller: only });
        }
    }

    fn validate_arguments(&mut self, shape: &'a Shape, arguments: &'a Value<'a>, depth: u32) {
        if !self.expect_type(arguments, TypeSet::OBJECT) {
            return;
        }
        if arguments.members().len() > MAX_ARGUMENTS {
            self.diagnostics.add_at_value(arguments, DiagnosticKind::TooManyArguments);
            return;
        }
        let initial_error_count = self.diagnostics.error_count();
        self.validate_value(shape, arguments, depth);
        if self.protocol.is_v1() || self.diagnostics.error_count() > initial_error_count {
            return;
        }
        // Before v1, no argument may be `null`, whatever the schema of the function allows.
        for member in arguments.members() {
            if matches!(member.value, Value::Null) {
                let literal = LiteralType::Any.json_types();
                let kind = DiagnosticKind::InvalidDynamicValue { literal, protocol: self.protocol };
                self.diagnostics.add_at_value(&member.value, kind);
            }
        }
    }

    /// Validates a value that has no schema. A renderer still evaluates its bindings and calls.
    pub(super) fn validate_untyped(&mut self, value: &'a Value<'a>, depth: u32) {
        let is_v1 = self.protocol.is_v1();
        match value {
            Value::Object([member])
                if !is_v1 && member.key == "path" && member.value.as_str().is_some() =>
            {
                self.validate_path(&member.value);
            }
            Value::Object(_) if is_untyped_call(value, self.protocol) => {
                self.validate_call(value, depth);
            }
            Value::Object([member]) if is_v1 && member.key == "@path" => {
                self.validate_binding(value)
            }
            // In the arguments of an agent's call, `@path` always makes a binding.
            Value::Object(_) if self.caller == Caller::Agent && value.get("@path").is_some() => {
                self.validate_binding(value)
            }
            Value::Object(members) => {
                if !self.expect_within_depth(value, depth) {
                    return;
                }
                for member in *members {
                    if is_v1 && is_reserved_key(member.key) {
                        self.diagnostics.add_at_key(&member.value, DiagnosticKind::ReservedKey);
                    }
                }
                for member in *members {
                    self.validate_untyped(&member.value, depth + 1);
                }
            }
            Value::List(items) => {
                if !self.expect_within_depth(value, depth) {
                    return;
                }
                for item in *items {
                    self.validate_untyped(item, depth + 1);
                }
            }
            _ => {}
        }
    }
}

/// Returns whether a renderer treats `object` as a call where no schema says what it is.
#[inline]
fn is_untyped_call(object: &Value<'_>, protocol: Protocol) -> bool {
    match protocol {
        Protocol::V0_8 => false,
        Protocol::V0_9 => object.str_at("call").is_some() && object.get("args").is_some(),
        Protocol::V1_0Candidate | Protocol::V1_0 => object.get("@call").is_some(),
    }
}

/// Returns whether v1 reserves `key`. A leading `@@` escapes an `@`.
#[inline]
fn is_reserved_key(key: &str) -> bool {
    key.starts_with('@') && !key.starts_with("@@") && key != "@path"
}
