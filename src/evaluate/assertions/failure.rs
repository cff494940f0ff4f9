//! The ways in which an assertion fails, and the diagnostic of each.

use crate::diagnostic::{Code, Diagnostic, format_name_list, quote_text};

/// A failed assertion. A list has the names that are missing, or that are present and not allowed.
pub(super) enum Failure<'a> {
    RequiredComponents(Vec<&'a str>),
    ForbiddenComponents(Vec<&'a str>),
    RequiresAnyComponent(Vec<&'a str>),
    RequiredBindings(Vec<&'a str>),
    RequiredActions(Vec<&'a str>),
    RequiresAction,
    RequiredDataValues(Vec<String>),
    MessageTypes { found: Vec<&'a str>, allowed: Vec<&'a str> },
    CatalogIds(Vec<&'a str>),
    ExpectNoUi,
    MinComponents { found: usize, minimum: usize },
    RequiredText(Vec<&'a str>),
}

impl Failure<'_> {
    pub fn to_diagnostic(&self) -> Diagnostic {
        let (key, message, help) = self.format_parts();
        let diagnostic = Diagnostic::new(Code::AssertionFailed, message, Some(help));
        Diagnostic { subject: Some(key.into()), ..diagnostic }
    }

    /// Returns the key of the assertion, the message and the help.
    fn format_parts(&self) -> (&'static str, String, String) {
        let join = |names: &[&str]| format_name_list(names.iter().copied());
        match self {
            Failure::RequiredComponents(names) => (
                "required_components",
                format!("required components are missing: {}", join(names)),
                "add a component of each of these types".into(),
            ),
            Failure::ForbiddenComponents(names) => (
                "forbidden_components",
                format!("forbidden components are used: {}", join(names)),
                "use other component types".into(),
            ),
            Failure::RequiresAnyComponent(names) => (
                "requires_any_component",
                format!("none of these components is used: {}", join(names)),
                "add a component of one of these types".into(),
            ),
            Failure::RequiredBindings(paths) => (
                "required_bindings",
                format!("required data paths are not bound or written: {}", join(paths)),
                "bind a property to each of these paths".into(),
            ),
            Failure::RequiredActions(names) => (
                "required_actions",
                format!("required actions are missing: {}", join(names)),
                "add an action with each of these names".into(),
            ),
            Failure::RequiresAction => (
                "requires_action",
                "no component has an action".into(),
                "add a component with an action".into(),
            ),
            Failure::RequiredDataValues(values) => (
                "required_data_values",
                format!(
                    "required data values are missing: {}",
                    format_name_list(values.iter().map(String::as_str))
                ),
                "write these values to the data model".into(),
            ),
            Failure::MessageTypes { found, allowed } => (
                "message_types",
                format!("message types are not allowed: {}", join(found)),
                format!("send only: {}", join(allowed)),
            ),
            Failure::CatalogIds(ids) => (
                "catalog_ids",
                format!("required catalogs are not used: {}", join(ids)),
                "name each of these in a catalogId".into(),
            ),
            Failure::ExpectNoUi => (
                "expect_no_ui",
                "the response has A2UI messages, and none is expected".into(),
                "answer in text only".into(),
            ),
            Failure::MinComponents { found, minimum } => (
                "min_components",
                format!("the component count is {found}, and the minimum is {minimum}"),
                "add the missing content".into(),
            ),
            Failure::RequiredText(texts) => {
                let quoted: Vec<_> = texts.iter().map(|text| quote_text(text)).collect();
                (
                    "required_text",
                    format!("required text is not displayed: {}", quoted.join(", ")),
                    "display it in a component".into(),
                )
            }
        }
    }
}
