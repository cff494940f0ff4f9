//! The forms that the writers need for some messages, and that the official SDK does not read.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnportableForm {
    Accessibility,
    ChildIdsInAttribute,
    TemplateById,
}

impl UnportableForm {
    /// Returns a noun phrase for the form.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Accessibility => "accessibility attributes in this format",
            Self::ChildIdsInAttribute => {
                "children in an attribute, which Elemental needs for a child that stands elsewhere"
            }
            Self::TemplateById => {
                "a template by :componentId, which Atom needs for a component that stands elsewhere"
            }
        }
    }
}
