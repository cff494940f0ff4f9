//! Elemental: HTML-like elements, such as `<ui-text id="root" text="Hello" />` in a `<body>`.

mod component;
mod expression;
mod lower;
pub(crate) mod name_case;
mod parse;
pub(super) mod write;

pub(super) use lower::compile_block;

use super::compiler::rules::{DefaultCheckMessage, FormatRules, GeneratedIdStyle};

pub(super) const RULES: FormatRules = FormatRules {
    generated_ids: GeneratedIdStyle::Numbered,
    default_check_message: DefaultCheckMessage::Generic,
    has_component_calls: false,
    rejects_duplicate_arguments: false,
    requires_object_data_model: false,
    emits_empty_data_model: false,
    emits_empty_event_context: true,
    checks_unbound_values: false,
};
