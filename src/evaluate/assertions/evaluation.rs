//! Evaluates assertions on a valid response.
//!
//! Names are compared by what they denote, so one set of assertions serves every protocol version.

use super::Assertions;
use super::data_values::writes_path;
use super::failure::Failure;
use crate::catalog::Catalogs;
use crate::diagnostic::Diagnostic;
use crate::evaluate::inventory::Inventory;
use crate::json::Value;
use crate::protocol::Protocol;
use crate::protocol::message::{Message, MessageKind};
use crate::protocol::versioned_names::{NameKind, VersionedName};

/// What assertions are evaluated on.
pub(crate) struct Observation<'o, 'a> {
    pub catalogs: &'o Catalogs,
    pub protocol: Protocol,
    pub messages: &'o [Message<'a>],
    pub inventory: &'o Inventory<'a>,
    /// The data model of each surface that the messages name.
    pub data_models: &'o [Value<'a>],
    /// The items of [`Assertions::get_required_text`] that are not displayed.
    pub missing_texts: &'o [&'o str],
}

impl Assertions {
    pub(crate) fn expects_no_ui(&self) -> bool {
        self.0.expect_no_ui == Some(true)
    }

    /// Returns whether `message_types` allows no message that draws.
    pub(crate) fn forbids_drawing(&self) -> bool {
        use MessageKind::{Components, Create, Data};
        let draws = |key| matches!(MessageKind::from_key(key), Some(Create | Components | Data));
        let mut allowed = iter_names(&self.0.message_types).peekable();
        allowed.peek().is_some() && !allowed.any(draws)
    }

    pub(crate) fn get_required_text(&self) -> &[String] {
        self.0.required_text.as_deref().unwrap_or_default()
    }

    pub(crate) fn needs_data_models(&self) -> bool {
        self.0.required_data_values.is_some()
    }

    /// Returns an error for each key that `observation` does not satisfy.
    pub(crate) fn evaluate(&self, observation: &Observation<'_, '_>) -> Vec<Diagnostic> {
        let mut failures = Vec::new();
        self.evaluate_components(observation, &mut failures);
        self.evaluate_data_and_actions(observation, &mut failures);
        self.evaluate_messages(observation, &mut failures);
        if !observation.missing_texts.is_empty() {
            failures.push(Failure::RequiredText(observation.missing_texts.to_vec()));
        }
        failures.iter().map(Failure::to_diagnostic).collect()
    }

    fn evaluate_components<'s>(
        &'s self,
        observation: &Observation<'_, '_>,
        failures: &mut Vec<Failure<'s>>,
    ) {
        let fields = &self.0;
        let is_used = |name: &str| observation.has_component(name);
        let missing = select_names(&fields.required_components, |name| !is_used(name));
        failures.extend(missing.map(Failure::RequiredComponents));
        let present = select_names(&fields.forbidden_components, is_used);
        failures.extend(present.map(Failure::ForbiddenComponents));
        if !iter_names(&fields.requires_any_component).any(is_used) {
            let alternatives = select_names(&fields.requires_any_component, |_| true);
            failures.extend(alternatives.map(Failure::RequiresAnyComponent));
        }
        if let Some(minimum) = fields.min_components {
            let found = observation.count_distinct_components();
            if found < minimum {
                failures.push(Failure::MinComponents { found, minimum });
            }
        }
    }

    fn evaluate_data_and_actions<'s>(
        &'s self,
        observation: &Observation<'_, '_>,
        failures: &mut Vec<Failure<'s>>,
    ) {
        let fields = &self.0;
        let Inventory { bindings, actions, functions, .. } = observation.inventory;
        let missing = select_names(&fields.required_bindings, |path| {
            !bindings.contains(&path)
                && !observation.messages.iter().any(|message| writes_path(message, path))
        });
        failures.extend(missing.map(Failure::RequiredBindings));
        let missing = select_names(&fields.required_actions, |name| {
            !actions.contains(&name) && !functions.contains(&name)
        });
        failures.extend(missing.map(Failure::RequiredActions));
        if fields.requires_action == Some(true) && actions.is_empty() {
            failures.push(Failure::RequiresAction);
        }
        if let Some(values) = &fields.required_data_values {
            let missing = values.find_missing(observation.data_models);
            if !missing.is_empty() {
                failures.push(Failure::RequiredDataValues(missing));
            }
        }
    }

    fn evaluate_messages<'s>(
        &'s self,
        observation: &Observation<'_, 's>,
        failures: &mut Vec<Failure<'s>>,
    ) {
        let fields = &self.0;
        if let Some(allowed) = select_names(&fields.message_types, |_| true) {
            let mut found = Vec::new();
            for message in observation.messages {
                let is_same_kind = |key: &&str| MessageKind::from_key(key) == Some(message.kind);
                if !allowed.iter().any(is_same_kind) && !found.contains(&message.key) {
                    found.push(message.key);
                }
            }
            if !found.is_empty() {
                failures.push(Failure::MessageTypes { found, allowed });
            }
        }
        let missing = select_names(&fields.catalog_ids, |id| !observation.has_catalog(id));
        failures.extend(missing.map(Failure::CatalogIds));
        if self.expects_no_ui() && !observation.messages.is_empty() {
            failures.push(Failure::ExpectNoUi);
        }
    }
}

impl Observation<'_, '_> {
    fn has_component(&self, name: &str) -> bool {
        let has_type = |name| self.inventory.components.iter().any(|it| it.type_name == name);
        if has_type(name) {
            return true;
        }
        let versioned_name =
            VersionedName::find_in_other_version(NameKind::ComponentType, name, self.protocol);
        versioned_name.and_then(|(row, _)| row.get_name(self.protocol)).is_some_and(has_type)
    }

    /// Counts a component that is defined again once, so that repeating it adds nothing.
    fn count_distinct_components(&self) -> usize {
        let components = self.inventory.components.iter();
        let mut ids: Vec<_> = components.map(|it| (it.id, it.surface_id)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.len()
    }

    /// Returns whether a message names the catalog `id`, directly or by an alias. The id of one
    /// version's basic catalog stands for that of every version.
    fn has_catalog(&self, id: &str) -> bool {
        let is_basic = Protocol::ALL.iter().any(|protocol| protocol.basic_catalog_id() == id);
        let own_id = if is_basic { self.protocol.basic_catalog_id() } else { id };
        let resolve_id = |id| self.catalogs.find_catalog(self.protocol, id).map(|it| &*it.id);
        let expected = resolve_id(own_id);
        let mut used_ids = self.inventory.catalog_ids.iter();
        used_ids.any(|&used| used == id || (expected.is_some() && resolve_id(used) == expected))
    }
}

pub(super) fn iter_names(names: &Option<Vec<String>>) -> impl Iterator<Item = &str> {
    names.iter().flatten().map(String::as_str)
}

/// Returns the `names` that satisfy `predicate`, or `None` if none does.
fn select_names(
    names: &Option<Vec<String>>,
    predicate: impl Fn(&str) -> bool,
) -> Option<Vec<&str>> {
    let selected: Vec<_> = iter_names(names).filter(|name| predicate(name)).collect();
    if selected.is_empty() { None } else { Some(selected) }
}
