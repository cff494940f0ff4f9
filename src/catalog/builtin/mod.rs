//! The built-in schema documents: the basic catalogs, the common types and the message bodies.
//!
//! Each is generated as JSON text and parsed on first use, once for each protocol version.

mod basic;
mod basic_v0_8;
mod common_types;
mod schema_builder;

use crate::json::{Document, Value};
use crate::protocol::Protocol;
use std::sync::OnceLock;

/// The file name of the protocol's common types.
pub(super) const COMMON_TYPES_FILE_NAME: &str = "common_types.json";

/// One document for each [`Protocol`].
struct DocumentCache([OnceLock<Document>; Protocol::ALL.len()]);

impl DocumentCache {
    const fn new() -> Self {
        DocumentCache([const { OnceLock::new() }; _])
    }

    fn get_or_build(&self, protocol: Protocol, build_json: fn(Protocol) -> String) -> &Value<'_> {
        self.0[protocol as usize]
            .get_or_init(|| build_json(protocol).parse().expect("a built-in schema is JSON"))
            .value()
    }
}

pub(super) fn get_basic_catalog(protocol: Protocol) -> &'static Value<'static> {
    static CACHE: DocumentCache = DocumentCache::new();
    CACHE.get_or_build(protocol, |protocol| match protocol {
        Protocol::V0_8 => basic_v0_8::build_catalog(),
        _ => basic::build_catalog(protocol),
    })
}

pub(super) fn get_common_types(protocol: Protocol) -> &'static Value<'static> {
    static CACHE: DocumentCache = DocumentCache::new();
    CACHE.get_or_build(protocol, common_types::build_common_types)
}

/// Returns the list of the schemas of message bodies, indexed by `MessageKind`.
pub(super) fn get_message_bodies(protocol: Protocol) -> &'static Value<'static> {
    static CACHE: DocumentCache = DocumentCache::new();
    CACHE.get_or_build(protocol, common_types::build_message_bodies)
}
