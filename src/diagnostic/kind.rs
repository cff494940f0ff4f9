//! Every error, warning and lint that validation can report, as data.
//!
//! A raw diagnostic refers to its value by address. Its path, line and message are computed only
//! when it is shown, so validation tracks no path.

use super::code::Code;
use super::format_diagnostic::FormatDiagnostic;
use super::lint_diagnostic::PropertyLint;
use super::stage::Stage;
use crate::json::error::SyntaxErrorKind;
use crate::json::pointer::PathError;
use crate::json::{TypeSet, Value};
use crate::protocol::Protocol;

/// How many errors, and how many warnings, of one response are listed.
pub(crate) const MAX_DIAGNOSTIC_COUNT: usize = 1_000;

/// Names that a catalog declares.
pub(crate) type DeclaredNames<'a> = &'a [Box<str>];

/// What is wrong, with the arguments of its message. `message.rs` has the text of each variant.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DiagnosticKind<'a> {
    Syntax(SyntaxErrorKind),
    TruncatedBlock,
    /// The response ends inside this part of it, which is not a block.
    TruncatedSection(&'static str),
    TokenLimitReached,
    EmptyResponse,
    /// The response has no block, but has A2UI in its text.
    UnreadA2ui,
    FormatMismatch {
        found: &'static str,
        expected: &'static str,
    },
    NotAMessage(Protocol),
    MultipleMessages,
    MissingVersion {
        expected: Protocol,
        /// Whether an earlier message, an option or the message's catalog implies `expected`.
        is_settled: bool,
    },
    UnknownVersion(Protocol),
    VersionMismatch {
        found: Protocol,
        expected: Protocol,
    },
    /// The message has the first version, and its catalog is loaded only for the second.
    CatalogVersionMismatch(Protocol, Protocol),
    UnknownCatalog {
        protocol: Protocol,
        loaded_ids: &'a [&'a str],
    },
    MissingCatalog,
    UnknownSurface {
        protocol: Protocol,
        existing_ids: &'a [&'a str],
    },
    /// The catalog id that the caller gave for an assumed surface names no catalog.
    SurfaceOnUnknownCatalog(&'a str),
    MissingBeginRendering,
    DuplicateSurface,
    UnknownComponent {
        name: &'a str,
        declared_names: DeclaredNames<'a>,
    },
    UnknownFunction(DeclaredNames<'a>),
    MissingProperty(&'a str),
    MissingOneOf(DeclaredNames<'a>),
    ConflictingProperties(DeclaredNames<'a>),
    UnknownProperty(DeclaredNames<'a>),
    /// An object has a key both with and without the prefix `@`.
    DuplicatePrefixedKey,
    ReservedKey,
    WrongType(TypeSet),
    InvalidDynamicValue {
        literal: TypeSet,
        protocol: Protocol,
    },
    WrongReturnType(&'a str),
    InvalidEnumValue(DeclaredNames<'a>),
    TooFewItems(usize),
    /// The `component` object of a v0.8 component does not have exactly one key.
    InvalidTypeWrapper,
    InvalidIdentifier,
    /// A v1 reference to a child is not an identifier.
    InvalidChildId,
    /// A value matches more than one alternative of a `oneOf`.
    AmbiguousOneOf,
    ForbiddenValue,
    InvalidPath(PathError),
    RelativeUpdatePath,
    /// A top-level key of an inline data model is a forbidden path segment.
    ForbiddenDataKey,
    DuplicateId,
    MissingRoot {
        root: &'a str,
        /// The ids of components that have no parent.
        parentless_ids: &'a [&'a str],
    },
    DanglingChild {
        nearest_id: Option<&'a str>,
        /// Whether the reference was certainly meant to be `nearest_id`.
        is_intended: bool,
    },
    Unreachable {
        id: &'a str,
        root: &'a str,
        /// Whether a component of a user-provided catalog has the id in a non-child property.
        has_non_child_reference: bool,
    },
    Cycle(&'a [&'a str]),
    InvalidParent {
        child: &'a str,
        parent: &'a str,
        allowed: DeclaredNames<'a>,
    },
    InvalidChild {
        child: &'a str,
        parent: &'a str,
        allowed: DeclaredNames<'a>,
    },
    InvalidCaller {
        allowed_caller: &'static str,
    },
    IndexOutsideTemplate,
    MessageTooDeep,
    TreeTooDeep,
    TreeTooLarge,
    TooManyArguments,
    WorkLimitExceeded,
    TooManyErrors,
    /// The block was parsed despite this defect.
    Repaired(&'static str),
    Untagged,
    EmptySurface,
    RecreatedSurface,
    LegacyCatalogId,
    /// An error that the `jsonschema` crate reports for a value.
    Schema {
        code: Code,
        reason: &'a str,
    },
    Format(FormatDiagnostic<'a>),
    Lint(&'a PropertyLint<'a>),
}

impl DiagnosticKind<'_> {
    /// Returns the stage that reports it. A few codes are reported by several stages.
    pub(super) fn stage(&self) -> Stage {
        match self {
            DiagnosticKind::Syntax(SyntaxErrorKind::TooDeep) => Stage::Syntax,
            DiagnosticKind::InvalidCaller { .. } => Stage::Schema,
            DiagnosticKind::TreeTooDeep => Stage::Graph,
            _ => Stage::from_code(self.code()),
        }
    }

    pub fn code(&self) -> Code {
        use DiagnosticKind::*;
        match self {
            Syntax(self::SyntaxErrorKind::TooDeep) => Code::Limit,
            Syntax(_) | FormatMismatch { .. } => Code::Syntax,
            TruncatedBlock | TruncatedSection(_) | TokenLimitReached => Code::Truncated,
            EmptyResponse => Code::EmptyResponse,
            LegacyCatalogId => Code::LegacyCatalogId,
            NotAMessage(_) | MultipleMessages | UnreadA2ui => Code::UnknownMessage,
            MissingVersion { .. } | UnknownVersion(_) | VersionMismatch { .. } => Code::BadVersion,
            UnknownCatalog { .. } | CatalogVersionMismatch(..) | MissingCatalog => {
                Code::UnknownCatalog
            }
            UnknownSurface { .. } | SurfaceOnUnknownCatalog(_) | MissingBeginRendering => {
                Code::UnknownSurface
            }
            DuplicateSurface => Code::DuplicateSurface,
            UnknownComponent { .. } => Code::UnknownComponent,
            UnknownFunction(_) => Code::UnknownFunction,
            MissingProperty(_) | MissingOneOf(_) => Code::MissingProperty,
            UnknownProperty(_) | DuplicatePrefixedKey | ReservedKey => Code::UnknownProperty,
            WrongType(_) | InvalidDynamicValue { .. } | WrongReturnType(_) => Code::WrongType,
            ConflictingProperties(_)
            | InvalidEnumValue(_)
            | TooFewItems(_)
            | InvalidTypeWrapper
            | InvalidIdentifier
            | InvalidChildId
            | AmbiguousOneOf
            | ForbiddenValue => Code::BadValue,
            InvalidPath(error) => Code::from_path_error(*error),
            RelativeUpdatePath | ForbiddenDataKey => Code::BadPath,
            DuplicateId => Code::DuplicateId,
            MissingRoot { .. } => Code::MissingRoot,
            DanglingChild { .. } => Code::DanglingChild,
            Unreachable { .. } => Code::Unreachable,
            Cycle(_) => Code::Cycle,
            InvalidParent { .. }
            | InvalidChild { .. }
            | InvalidCaller { .. }
            | IndexOutsideTemplate => Code::BadPlacement,
            MessageTooDeep | TreeTooDeep | TreeTooLarge | TooManyArguments | WorkLimitExceeded
            | TooManyErrors => Code::Limit,
            Repaired(_) => Code::Repaired,
            Untagged => Code::Untagged,
            EmptySurface => Code::EmptySurface,
            RecreatedSurface => Code::RecreatedSurface,
            Schema { code, .. } => *code,
            Format(diagnostic) => diagnostic.code(),
            Lint(diagnostic) => diagnostic.code(),
        }
    }
}

/// What a diagnostic refers to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Anchor<'a> {
    Value(&'a Value<'a>),
    /// The key of this value in its object.
    Key(&'a Value<'a>),
    /// A byte offset in the response.
    Offset(usize),
    None,
}

impl<'a> Anchor<'a> {
    pub fn value(self) -> Option<&'a Value<'a>> {
        match self {
            Anchor::Value(value) | Anchor::Key(value) => Some(value),
            Anchor::Offset(_) | Anchor::None => None,
        }
    }
}

/// A diagnostic that is not yet located or formatted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawDiagnostic<'a> {
    pub kind: DiagnosticKind<'a>,
    pub anchor: Anchor<'a>,
}
