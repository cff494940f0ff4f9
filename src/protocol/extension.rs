//! The versions of A2UI's extension of A2A. They differ from [`Protocol`]: v0.9 and v0.9.1 have an
//! extension each, and both spellings of 1.0 share one.

use super::Protocol;
use crate::json::Value;

const URI_PREFIX: &str = "https://a2ui.org/a2a-extension/a2ui/";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extension {
    V0_8,
    V0_9,
    V0_9_1,
    V1_0,
}

impl Extension {
    pub const ALL: [Extension; 4] =
        [Extension::V0_8, Extension::V0_9, Extension::V0_9_1, Extension::V1_0];

    pub fn from_message(message: &Value<'_>) -> Self {
        match Protocol::from_message(message) {
            None | Some(Protocol::V0_8) => Extension::V0_8,
            _ if message.str_at("version") == Some("v0.9.1") => Extension::V0_9_1,
            Some(Protocol::V0_9) => Extension::V0_9,
            Some(_) => Extension::V1_0,
        }
    }

    pub fn from_uri(uri: &str) -> Option<Self> {
        let name = uri.strip_prefix(URI_PREFIX)?;
        Extension::ALL.into_iter().find(|extension| extension.name() == name)
    }

    fn name(self) -> &'static str {
        ["v0.8", "v0.9", "v0.9.1", "v1.0"][self as usize]
    }

    pub fn format_uri(self) -> String {
        format!("{URI_PREFIX}{}", self.name())
    }

    pub fn protocol(self) -> Protocol {
        [Protocol::V0_8, Protocol::V0_9, Protocol::V0_9, Protocol::V1_0][self as usize]
    }

    /// Returns the media type of a data part, which v0.9.1 changed to that of 1.0.
    pub fn mime_type(self) -> &'static str {
        if self >= Extension::V0_9_1 { Protocol::V1_0 } else { Protocol::V0_9 }.mime_type()
    }
}
