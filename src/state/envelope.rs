//! Validates the envelope of a message: its protocol version, its kind, and the parts of its body
//! that need no catalog.

use super::store::SurfaceStore;
use crate::catalog::get_protocol_shapes;
use crate::catalog::validate::{BODY_DEPTH, DefaultCatalog};
use crate::diagnostic::DiagnosticKind;
use crate::json::Value;
use crate::protocol::Protocol;
use crate::protocol::message::{Message, MessageKind};

/// The versions to try, in order, for a message whose `version` does not determine one.
const FALLBACK_PROTOCOLS: [Protocol; 3] = [Protocol::V0_8, Protocol::V1_0, Protocol::V0_9];

/// A message of a known kind, which may still be invalid.
#[derive(Clone, Copy)]
pub(super) struct Envelope<'a> {
    pub protocol: Protocol,
    pub message: Message<'a>,
    /// Whether a key of the body was reported as unknown.
    pub has_unknown_body_key: bool,
}

impl<'a> SurfaceStore<'a> {
    /// Returns the protocol version that best fits `message`, which may not be the one it declares.
    #[inline]
    pub(super) fn infer_protocol(&self, message: &Value<'a>) -> Protocol {
        let is_supported = |protocol: &Protocol| self.catalogs.supports_protocol(*protocol);
        let has_message_key = |protocol: &Protocol| {
            message.members().iter().any(|member| protocol.find_message_kind(member.key).is_some())
        };
        let declared = Protocol::from_message(message).filter(is_supported);
        if let Some(protocol) = declared.filter(has_message_key) {
            return protocol;
        }
        let expected = self.expected_protocol();
        if let Some(protocol) = expected.filter(has_message_key) {
            return protocol;
        }
        let catalog_id =
            Message::from_value(message).and_then(|message| message.body.str_at("catalogId"));
        let has_catalog = |protocol: &Protocol| {
            catalog_id.is_some_and(|id| self.catalogs.find_catalog(*protocol, id).is_some())
        };
        let mut candidates =
            FALLBACK_PROTOCOLS.into_iter().filter(is_supported).filter(has_message_key);
        let best_candidate = candidates.clone().find(has_catalog).or_else(|| candidates.next());
        best_candidate.or(declared).or(expected).unwrap_or_else(|| self.catalogs.default_protocol())
    }

    /// Returns the protocol version that earlier messages or the catalogs require.
    fn expected_protocol(&self) -> Option<Protocol> {
        self.protocol.or(self.catalogs.demanded())
    }

    /// Returns whether `message` names a catalog of `protocol` that is not also one of both v0.9
    /// and 1.0.
    #[cold]
    fn names_versioned_catalog(&self, message: &Value<'a>, protocol: Protocol) -> bool {
        let other = if protocol.is_v1() { Protocol::V0_9 } else { Protocol::V1_0 };
        let id = Message::from_value(message).and_then(|message| message.body.str_at("catalogId"));
        let is_known =
            |protocol| id.and_then(|id| self.catalogs.find_catalog(protocol, id)).is_some();
        is_known(protocol) && !is_known(other)
    }

    /// Validates the envelope of `value`. Returns `None` if no key of `value` names a message kind.
    pub(super) fn validate_envelope(&mut self, value: &'a Value<'a>) -> Option<Envelope<'a>> {
        let protocol = self.infer_protocol(value);
        let initial_error_count = self.diagnostics.error_count();
        let mut version = None;
        let mut message = None;
        for member in value.members() {
            match protocol.find_message_kind(member.key) {
                None if member.key == "version" => version = Some(&member.value),
                None => {
                    self.diagnostics
                        .add_at_key(&member.value, DiagnosticKind::UnknownProperty(&[]));
                }
                Some(_) if message.is_some() => {
                    self.diagnostics.add_at_key(&member.value, DiagnosticKind::MultipleMessages);
                    self.diagnostics.suppress_cascading_errors();
                }
                Some(kind) => {
                    message = Some(Message { kind, key: member.key, body: &member.value })
                }
            }
        }
        let Some(message) = message else {
            self.diagnostics.truncate_errors(initial_error_count);
            self.diagnostics.add_at_value(value, DiagnosticKind::NotAMessage(protocol));
            self.diagnostics.suppress_cascading_errors();
            return None;
        };
        self.validate_version(value, version, protocol);

        let body_shape = get_protocol_shapes(protocol).get_body_shape(message.kind);
        let mut validator = self.create_validator(protocol, DefaultCatalog::Unknown);
        validator.validate_value(body_shape, message.body, BODY_DEPTH);

        let mut has_unknown_body_key = false;
        if self.diagnostics.error_count() > initial_error_count {
            if cannot_define_components(message) {
                self.diagnostics.suppress_cascading_errors();
            }
            has_unknown_body_key = body_shape.property_table().is_some_and(|table| {
                message.body.members().iter().any(|member| table.get(member.key).is_none())
            });
        }
        Some(Envelope { protocol, message, has_unknown_body_key })
    }

    /// Validates `version`, the `version` property of `message`, against the expected version and
    /// the inferred `protocol`. The first valid version becomes the version of the store.
    fn validate_version(
        &mut self,
        message: &'a Value<'a>,
        version: Option<&'a Value<'a>>,
        protocol: Protocol,
    ) {
        let expected = self.expected_protocol().unwrap_or(protocol);
        let declared = version.and_then(Value::as_str).and_then(Protocol::from_version);
        let (value, kind) = match (version, declared) {
            (None, _) if protocol != Protocol::V0_8 => {
                let is_settled = self.expected_protocol().is_some()
                    || self.names_versioned_catalog(message, protocol);
                (message, DiagnosticKind::MissingVersion { expected, is_settled })
            }
            (None, _) if protocol != expected => {
                (message, DiagnosticKind::VersionMismatch { found: protocol, expected })
            }
            (Some(version), None) => (version, DiagnosticKind::UnknownVersion(expected)),
            (Some(version), Some(found)) if found != expected => {
                (version, DiagnosticKind::VersionMismatch { found, expected })
            }
            (Some(_), _) if protocol != expected => {
                (message, DiagnosticKind::NotAMessage(expected))
            }
            _ => {
                if self.protocol.is_none() {
                    self.set_protocol(protocol);
                }
                return;
            }
        };
        self.diagnostics.add_at_value(value, kind);
    }
}

/// Returns whether `message` should create a surface or define components, but lacks the surface
/// id or the component list to do so.
fn cannot_define_components(message: Message<'_>) -> bool {
    match message.kind {
        MessageKind::Create => message.surface_id().is_none(),
        MessageKind::Components => {
            message.surface_id().is_none() || message.components().is_empty()
        }
        _ => false,
    }
}
