//! Why a valid record is not converted, what a conversion loses, and the messages for both.

use crate::diagnostic::{Code, Diagnostic, quote_text};
use crate::format::decompile::UnportableForm;

#[derive(Clone, Copy, Debug)]
pub(super) enum ConvertError<'a> {
    RendererMessages,
    MessagesInWrapper,
    /// The first error of the new row.
    InvalidWhenReadBack(&'a Diagnostic),
    DifferentMessages,
    DifferentSurface {
        surface_id: &'a str,
    },
}

impl From<ConvertError<'_>> for Box<Diagnostic> {
    fn from(error: ConvertError<'_>) -> Self {
        let message = match error {
            ConvertError::RendererMessages => {
                "only JSON can express the renderer's messages in a log".into()
            }
            ConvertError::MessagesInWrapper => {
                "the messages are a value of a JSON object, which takes only JSON".into()
            }
            ConvertError::InvalidWhenReadBack(cause) => {
                let subject = cause.subject.iter().map(|subject| format!("{subject}: "));
                let subject: String = subject.collect();
                format!("the new row would be invalid ({}: {subject}{})", cause.code, cause.message)
            }
            ConvertError::DifferentMessages => {
                "the new row would be read with other messages".into()
            }
            ConvertError::DifferentSurface { surface_id } => {
                format!("the surface {} would differ in the new row", quote_text(surface_id))
            }
        };
        Box::new(Diagnostic::new(Code::BadValue, message, None))
    }
}

/// Content of a row that its new row lacks or changes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Loss<'a> {
    LargeInteger {
        digits: &'a str,
    },
    LoneSurrogate,
    /// There are too many repairs to tell whether one of them dropped content.
    UnlistedRepairs,
    DisplayedText {
        old: &'a str,
        new: &'a str,
    },
}

impl From<Loss<'_>> for Diagnostic {
    fn from(loss: Loss<'_>) -> Self {
        let message = match loss {
            Loss::LargeInteger { digits } => {
                format!("the integer {} would be rounded", quote_text(digits))
            }
            Loss::LoneSurrogate => "a lone surrogate escape would become U+FFFD".into(),
            Loss::UnlistedRepairs => "more repairs than are listed may drop content".into(),
            Loss::DisplayedText { old, new } => {
                format!("{} would be displayed instead of {}", quote_text(new), quote_text(old))
            }
        };
        Diagnostic::new(Code::BadValue, message, None)
    }
}

/// Returns the note on a row that is written with `form`.
pub(super) fn build_portability_note(form: UnportableForm) -> Diagnostic {
    let message = format!("the official Python SDK does not read {}", form.describe());
    Diagnostic::new(Code::BadValue, message, None)
}
