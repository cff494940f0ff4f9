//! Express: assignments and calls, such as `root = Card(Text("Hello"))`.

mod dependencies;
pub(crate) mod incremental;
pub(crate) mod parse;
mod partial;
mod scope;
mod scope_progress;
mod statement_buffer;
pub(super) mod write;

use super::compiler::rules::{DefaultCheckMessage, FormatRules, GeneratedIdStyle};

pub(super) const RULES: FormatRules = FormatRules {
    generated_ids: GeneratedIdStyle::PropertyPath,
    default_check_message: DefaultCheckMessage::FromFunctionName,
    has_component_calls: true,
    rejects_duplicate_arguments: true,
    requires_object_data_model: true,
    emits_empty_data_model: false,
    emits_empty_event_context: false,
    checks_unbound_values: false,
};
