//! Validates the envelopes of messages without a state or catalogs of the caller's.

use super::store::SurfaceStore;
use crate::catalog::Catalogs;
use crate::diagnostic::{Error, location};
use crate::json::Value;
use crate::protocol::message::as_message_list;
use bumpalo::Bump;

/// Validates the version, the kind and the keys of each of `messages`, which is one message or a
/// list of them. Components are not validated, and the messages may have different versions.
///
/// # Errors
/// Returns the errors of every envelope.
pub fn validate_envelopes(messages: &Value<'_>) -> Result<(), Error> {
    let arena = Bump::new();
    let catalogs = Catalogs::basic();
    let mut store = SurfaceStore::new(&arena, &catalogs);
    let messages = as_message_list(messages);
    for message in messages {
        store.protocol = None;
        store.validate_envelope(message);
    }
    Error::fail_if_any(location::build_diagnostics(
        &store.diagnostics.errors,
        [messages].into_iter(),
    ))
}
