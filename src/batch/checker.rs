//! The options that every job on a record shares. `check.rs` has the methods that return verdicts.

use crate::catalog::Catalogs;
use crate::diagnostic::{Code, Interface};
use crate::evaluate::AssertionSource;
use crate::format::Format;
use crate::response::StreamOptions;
use std::num::NonZeroUsize;
use std::str::FromStr;

/// Which surfaces exist when a turn begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StateMode {
    /// Those of earlier turns. Creating an existing surface again replaces it, with a warning.
    #[default]
    Auto,
    /// None.
    Chat,
    /// Those of earlier turns.
    Canvas,
    /// Those that the turn updates without creating them, as in
    /// [`validate_payload`](crate::validate_payload).
    Payload,
}

/// The error of parsing a string that is not the name of a [`StateMode`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name:?} is not a state mode; use auto, chat, canvas or payload")]
pub struct ParseStateModeError {
    name: String,
}

impl FromStr for StateMode {
    type Err = ParseStateModeError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "auto" => Ok(StateMode::Auto),
            "chat" => Ok(StateMode::Chat),
            "canvas" => Ok(StateMode::Canvas),
            "payload" => Ok(StateMode::Payload),
            _ => Err(ParseStateModeError { name: name.into() }),
        }
    }
}

/// How a [`Checker`] streams a response.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReplayOptions {
    /// Characters per chunk. By default a record's own chunks are used, or else 40.
    pub chunk_size: Option<NonZeroUsize>,
    /// The options of each stream.
    pub stream: StreamOptions,
}

impl ReplayOptions {
    /// Creates options with `chunk_size` and the default stream options.
    pub fn new(chunk_size: Option<NonZeroUsize>) -> Self {
        ReplayOptions { chunk_size, stream: StreamOptions::default() }
    }
}

/// The error of [`Checker::deny_warning`] for a code that is not a warning.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code} is an error already")]
pub struct DenyWarningError {
    code: Code,
}

/// The error of [`Checker::allow_warning`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AllowWarningError {
    /// The code is that of an error.
    #[error("{0} is an error, and only a warning can be allowed")]
    NotAWarning(Code),
    /// The code is among the denied ones.
    #[error("{0} cannot be both allowed and denied")]
    Denied(Code),
}

/// Returns verdicts. Unlike a [`Parser`](crate::Parser) it accepts any format, with or without
/// tags, and also reports warnings. Threads can share it.
///
/// ```
/// use a2ui_batch::{Catalogs, Checker, Code, Status};
///
/// let checker = Checker::new(Catalogs::basic());
/// assert_eq!(checker.check("Nothing to show.").status, Status::NoUi);
/// let verdict = checker.check(r#"{"version": "v0.9", "updateDataModel": {"surfaceId": "s"}}"#);
/// assert_eq!(verdict.errors[0].code, Code::UnknownSurface);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checker {
    /// The catalogs that messages are validated against.
    pub catalogs: Catalogs,
    /// The format of every block, or `None` to detect it for each block.
    pub format: Option<Format>,
    /// Which surfaces persist from turn to turn.
    pub state: StateMode,
    /// Whether to resolve each surface, and warn of what is valid but renders incorrectly.
    pub lint: bool,
    /// The warnings that count as errors.
    pub deny: Vec<Code>,
    /// The warnings that are left out of verdicts, unless they are also in `deny`.
    pub allow: Vec<Code>,
    /// Whether a record that would be valid, but draws and changes nothing, has the status
    /// [`NoUi`](crate::Status::NoUi).
    pub requires_ui: bool,
    /// What each record must contain. A valid response that does not is invalid.
    pub assertions: Option<AssertionSource>,
    /// Whether the `check` methods fill in [`Verdict::facts`](crate::Verdict::facts).
    pub adds_facts: bool,
    /// Whether the `check` methods fill in [`Verdict::feedback`](crate::Verdict::feedback).
    pub adds_feedback: bool,
    /// If set, the `check` methods stream each response in chunks, and fill in
    /// [`Verdict::stream`](crate::Verdict::stream). Replaying, rendering and converting ignore it.
    pub stream: Option<ReplayOptions>,
    /// The interface whose names for options appear in the help of a verdict's diagnostics.
    pub interface: Interface,
    /// A record that needs more bytes of memory than this is unreadable. It applies in an arena that
    /// has no limit; those of [`run`](crate::run) have
    /// [`Input::max_record_memory`](crate::Input::max_record_memory).
    pub max_record_memory: usize,
}

impl Checker {
    /// Creates a checker with the command's defaults.
    pub fn new(catalogs: Catalogs) -> Self {
        Checker {
            catalogs,
            format: None,
            state: StateMode::default(),
            lint: false,
            deny: Vec::new(),
            allow: Vec::new(),
            requires_ui: false,
            assertions: None,
            adds_facts: false,
            adds_feedback: false,
            stream: None,
            interface: Interface::default(),
            max_record_memory: crate::DEFAULT_MAX_RECORD_MEMORY,
        }
    }

    /// Makes the warning `code` count as an error. The code of a lint also turns linting on.
    ///
    /// # Errors
    ///
    /// Returns an error if `code` is not a warning.
    pub fn deny_warning(&mut self, code: Code) -> Result<(), DenyWarningError> {
        if !code.is_warning() {
            return Err(DenyWarningError { code });
        }
        self.lint |= code.is_lint();
        self.deny.push(code);
        Ok(())
    }

    /// Leaves the warning `code` out of verdicts.
    ///
    /// # Errors
    ///
    /// Returns an error if `code` is not a warning, or has been denied.
    pub fn allow_warning(&mut self, code: Code) -> Result<(), AllowWarningError> {
        if !code.is_warning() {
            return Err(AllowWarningError::NotAWarning(code));
        }
        if self.deny.contains(&code) {
            return Err(AllowWarningError::Denied(code));
        }
        self.allow.push(code);
        Ok(())
    }
}
