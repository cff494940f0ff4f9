//! Validates the component types and message types that assertions name.
//!
//! No valid response has an undeclared name. So such a name would make `forbidden_components` pass
//! for every response, and `required_components` blame the model for an error in the assertions.

use super::evaluation::iter_names;
use super::{Assertions, AssertionsError};
use crate::catalog::Catalogs;
use crate::diagnostic::{find_nearest_name, format_name_list, format_suggestion, quote_text};
use crate::protocol::Protocol;
use crate::protocol::message::MessageKind;

impl Assertions {
    /// Validates the names in these assertions against `catalogs`, in any protocol version.
    ///
    /// # Errors
    /// Fails on the first component type that no catalog declares, or on an unknown message type.
    pub fn validate_names(&self, catalogs: &Catalogs) -> Result<(), AssertionsError> {
        let fields = &self.0;
        for (key, names) in [
            ("required_components", &fields.required_components),
            ("forbidden_components", &fields.forbidden_components),
            ("requires_any_component", &fields.requires_any_component),
        ] {
            for name in iter_names(names) {
                validate_component_type(key, name, catalogs)?;
            }
        }
        iter_names(&fields.message_types).try_for_each(validate_message_type)
    }
}

fn validate_component_type(
    key: &str,
    name: &str,
    catalogs: &Catalogs,
) -> Result<(), AssertionsError> {
    let iter_catalogs =
        || Protocol::ALL.into_iter().flat_map(|protocol| catalogs.iter_compiled(protocol));
    if iter_catalogs().any(|catalog| catalog.components.get(name).is_some()) {
        return Ok(());
    }
    let declared_names = iter_catalogs().flat_map(|catalog| &catalog.components.names);
    let help = match find_nearest_name(name, declared_names.map(|name| &**name)) {
        Some(nearest) => format_suggestion(nearest),
        None => "correct the name, or load its catalog".into(),
    };
    Err(AssertionsError::from_cause(format!(
        "{key} has {}, which no loaded catalog declares; {help}",
        quote_text(name)
    )))
}

fn validate_message_type(name: &str) -> Result<(), AssertionsError> {
    if MessageKind::from_key(name).is_some() {
        return Ok(());
    }
    let keys = Protocol::V1_0.message_keys().iter().map(|(key, _)| *key);
    Err(AssertionsError::from_cause(format!(
        "message_types has {}, which is not a message type; use one of: {}",
        quote_text(name),
        format_name_list(keys)
    )))
}
