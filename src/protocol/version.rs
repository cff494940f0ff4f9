//! The version table: the differences between the four versions of the protocol.

use super::message_kind::MessageKind;
use crate::json::Value;
use std::{fmt, str::FromStr};

/// A version of the protocol, selected by a message's `version`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    /// Messages with no `version`.
    V0_8,
    /// `v0.9` and `v0.9.1`.
    V0_9,
    /// `v1.0`: the version before `1.0`, which no current release reads.
    V1_0Candidate,
    /// `1.0`.
    V1_0,
}

const V0_8_MESSAGES: [(&str, MessageKind); 4] = [
    ("beginRendering", MessageKind::Create),
    ("surfaceUpdate", MessageKind::Components),
    ("dataModelUpdate", MessageKind::Data),
    ("deleteSurface", MessageKind::Delete),
];

/// v0.9 has the first four.
const MESSAGES: [(&str, MessageKind); 6] = [
    ("createSurface", MessageKind::Create),
    ("updateComponents", MessageKind::Components),
    ("updateDataModel", MessageKind::Data),
    ("deleteSurface", MessageKind::Delete),
    ("callRendererFunction", MessageKind::Call),
    ("agentFunctionResponse", MessageKind::Response),
];

impl Protocol {
    /// Every version, oldest first.
    pub const ALL: [Protocol; 4] =
        [Protocol::V0_8, Protocol::V0_9, Protocol::V1_0Candidate, Protocol::V1_0];

    /// The version's name: `v0.8`, `v0.9`, `v1.0` or `1.0`.
    pub fn name(self) -> &'static str {
        ["v0.8", "v0.9", "v1.0", "1.0"][self as usize]
    }

    /// The id of the version's basic catalog.
    pub fn basic_catalog_id(self) -> &'static str {
        match self {
            Protocol::V0_8 => {
                "https://a2ui.org/specification/v0_8/standard_catalog_definition.json"
            }
            Protocol::V0_9 => "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json",
            _ => "https://a2ui.org/specification/v1_0/catalogs/basic/catalog.json",
        }
    }

    /// The media type of its messages in A2A parts.
    pub fn mime_type(self) -> &'static str {
        if self.is_v1() { "application/a2ui+json" } else { "application/json+a2ui" }
    }

    /// Returns the version that `message` names, if it names one.
    #[inline]
    pub(crate) fn from_message(message: &Value<'_>) -> Option<Protocol> {
        message.str_at("version").and_then(Protocol::from_version)
    }

    /// Returns the version that a message's `version` selects.
    #[inline]
    pub(crate) fn from_version(version: &str) -> Option<Protocol> {
        match version {
            "v0.9" | "v0.9.1" => Some(Protocol::V0_9),
            "v1.0" => Some(Protocol::V1_0Candidate),
            "1.0" => Some(Protocol::V1_0),
            _ => None,
        }
    }

    pub(crate) fn is_v1(self) -> bool {
        self >= Protocol::V1_0Candidate
    }

    /// Returns the key of each kind of message, in the order of [`MessageKind`].
    pub(crate) fn message_keys(self) -> &'static [(&'static str, MessageKind)] {
        match self {
            Protocol::V0_8 => &V0_8_MESSAGES,
            Protocol::V0_9 => &MESSAGES[..4],
            _ => &MESSAGES,
        }
    }

    /// Returns the kind of message that `key` names in this version.
    #[inline(always)]
    pub(crate) fn find_message_kind(self, key: &str) -> Option<MessageKind> {
        let find_in =
            |all: &[(&str, MessageKind)]| Some(all.iter().find(|(name, _)| *name == key)?.1);
        // With a constant table in each arm, the compiler compares constants.
        match self {
            Protocol::V0_8 => find_in(&V0_8_MESSAGES),
            Protocol::V0_9 => find_in(Protocol::V0_9.message_keys()),
            _ => find_in(&MESSAGES),
        }
    }

    /// Returns the key that makes an object a data binding.
    pub(crate) fn path_key(self) -> &'static str {
        if self.is_v1() { "@path" } else { "path" }
    }

    /// Returns the key that makes an object a function call.
    pub(crate) fn call_key(self) -> &'static str {
        if self.is_v1() { "@call" } else { "call" }
    }

    /// Returns the prefix of `checks`, `catalogId`, `metadata` and `accessibility` on a component.
    pub(crate) fn mixin_prefix(self) -> &'static str {
        if self == Protocol::V1_0 { "@" } else { "" }
    }
}

impl FromStr for Protocol {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "v0.8" | "0.8" => Ok(Protocol::V0_8),
            "0.9" | "0.9.1" => Ok(Protocol::V0_9),
            _ => Protocol::from_version(name).ok_or_else(|| {
                format!("{name:?} is not a protocol version; use v0.8, v0.9, v0.9.1, v1.0 or 1.0")
            }),
        }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
