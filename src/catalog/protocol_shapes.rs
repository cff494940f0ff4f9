//! The shapes and key names that a protocol version defines, independently of any catalog.

use super::builtin::get_message_bodies;
use super::compile::{SchemaCompiler, ValidatorBuild};
use super::definitions::{Caller, FunctionDefinition};
use super::refs::{RefResolver, Schema};
use super::shape::Shape;
use crate::protocol::Protocol;
use crate::protocol::message::MessageKind;
use std::sync::{Arc, OnceLock};

#[derive(Debug)]
pub(crate) struct ProtocolShapes {
    /// Indexed by [`MessageKind`].
    bodies: Vec<Arc<Shape>>,
    /// The system function `@index`.
    pub index_function: FunctionDefinition,
    pub(super) return_types: Box<[Box<str>]>,
    /// The keys of a call. The last one is not allowed in a call to a system function.
    pub(super) call_keys: [Box<str>; 3],
    pub(super) binding_keys: [Box<str>; 1],
    /// The keys of the object that wraps a v0.8 component.
    pub(super) wrapper_keys: [Box<str>; 3],
}

impl ProtocolShapes {
    fn new(protocol: Protocol) -> Self {
        let resolver = RefResolver { protocol, peers: &[] };
        let mut compiler = SchemaCompiler::new(resolver, ValidatorBuild::Lazy);
        let mut compile =
            |schema| compiler.compile_shape(schema).expect("a built-in schema compiles");
        let index_arguments =
            resolver.find_common_type("IndexArguments").expect("IndexArguments is a common type");
        let bodies = Schema::from_root(get_message_bodies(protocol));
        let return_types = ["string", "number", "boolean", "array", "object", "any", "void"];
        let last_call_key = if protocol.is_v1() { "catalogId" } else { "returnType" };
        ProtocolShapes {
            bodies: bodies
                .value
                .items()
                .iter()
                .map(|body| compile(bodies.with_value(body)))
                .collect(),
            index_function: FunctionDefinition {
                arguments: compile(index_arguments),
                requires_arguments: false,
                return_types: None,
                allowed_caller: Some(Caller::Renderer),
            },
            return_types: return_types.map(Box::from).into(),
            call_keys: [protocol.call_key(), "args", last_call_key].map(Box::from),
            binding_keys: [protocol.path_key().into()],
            wrapper_keys: ["id", "component", "weight"].map(Box::from),
        }
    }

    #[inline]
    pub fn get_body_shape(&self, kind: MessageKind) -> &Shape {
        &self.bodies[kind as usize]
    }
}

/// Returns the shapes of `protocol`, which are compiled on first use.
#[inline]
pub(crate) fn get_protocol_shapes(protocol: Protocol) -> &'static ProtocolShapes {
    static CACHE: [OnceLock<ProtocolShapes>; Protocol::ALL.len()] = [const { OnceLock::new() }; _];
    CACHE[protocol as usize].get_or_init(|| ProtocolShapes::new(protocol))
}
