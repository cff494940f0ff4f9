//! The lints, as data, with their codes and messages.
//!
//! A lint describes something that is valid but renders incorrectly. To add one, add a variant to
//! [`LintDiagnostic`], complete the matches below it, and report it from `resolve/`.
//!
//! Arguments hold the model's text unchanged. It is escaped and truncated when a message is built.

use super::code::Code;
use super::escape::{describe_value, escape_and_truncate, quote_text};
use super::report::Diagnostic;
use crate::json::Value;
use crate::json::pointer::PathError;
use crate::protocol::Protocol;
use bumpalo::Bump;

/// How many bytes of model text a stored lint keeps. A message quotes fewer than this.
const MAX_STORED_TEXT_BYTES: usize = 512;

/// A lint without its location. A `suggestion` is the result of `suggest_name`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LintDiagnostic<'a> {
    UnresolvedBinding {
        absolute_path: &'a str,
        hint: Option<BindingHint<'a>>,
    },
    InvalidPath {
        path: &'a str,
        error: PathError,
    },
    PropertyTypeMismatch {
        path: &'a str,
        expected: ValueRequirement,
        found: ValueSummary<'a>,
        suggestion: Option<&'a str>,
    },
    ArgumentTypeMismatch {
        function: &'a str,
        argument: &'static str,
        /// The path that the argument is bound to, if it is a binding.
        path: Option<&'a str>,
        expected: ValueRequirement,
        found: ValueSummary<'a>,
    },
    /// The data that a child template iterates over is not a list.
    TemplateDataNotList {
        path: &'a str,
        found: ValueSummary<'a>,
    },
    /// A date or time input has a value that is not ISO 8601.
    InvalidDateInput {
        /// The path that the value is bound to, if it is a binding.
        path: Option<&'a str>,
        found: ValueSummary<'a>,
    },
    LiteralBinding {
        /// The path, the function name or the whole string, depending on `form`.
        text: &'a str,
        form: LiteralForm,
    },
    /// The list at `path` has no item at `index`.
    SparseList {
        path: &'a str,
        index: usize,
    },
    /// `formatString` interpolates an object.
    ObjectInterpolated {
        path: &'a str,
    },
    UnknownCatalog {
        function: &'a str,
        catalog_id: &'a str,
        protocol: Protocol,
    },
    MissingCatalog {
        function: &'a str,
    },
    UnknownFunction {
        function: &'a str,
        suggestion: Option<&'a str>,
    },
    /// The catalog declares the function, but the resolver has no implementation of it.
    UnimplementedFunction {
        function: &'a str,
    },
    AgentOnlyFunction {
        function: &'a str,
    },
    UnknownArgument {
        function: &'a str,
        argument: &'a str,
        suggestion: Option<&'a str>,
    },
    MissingArgument {
        function: &'a str,
        argument: &'static str,
        /// Whether the call passed its catalog's validation, in which case the catalog means
        /// another function than the built-in one of that name.
        is_valid_in_catalog: bool,
    },
    CallFailed {
        function: &'a str,
        error: CallError<'a>,
    },
    UnknownDateField {
        field: &'a str,
        pattern: &'a str,
    },
    NestingTooDeep,
    TooManyChildren {
        child_count: usize,
    },
    TreeTooDeep,
    TooManyNodes,
    BudgetExhausted,
}

impl<'a> LintDiagnostic<'a> {
    pub fn code(&self) -> Code {
        use LintDiagnostic::*;
        match self {
            UnresolvedBinding { .. } => Code::UnresolvedBinding,
            PropertyTypeMismatch { .. }
            | ArgumentTypeMismatch { path: Some(_), .. }
            | TemplateDataNotList { .. }
            | InvalidDateInput { .. }
            | ObjectInterpolated { .. } => Code::BindingType,
            LiteralBinding { .. } => Code::LiteralBinding,
            SparseList { .. } => Code::SparseList,
            UnknownCatalog { .. } | MissingCatalog { .. } => Code::UnknownCatalog,
            InvalidPath { .. }
            | ArgumentTypeMismatch { path: None, .. }
            | UnknownFunction { .. }
            | UnimplementedFunction { .. }
            | AgentOnlyFunction { .. }
            | UnknownArgument { .. }
            | MissingArgument { .. }
            | CallFailed { .. }
            | UnknownDateField { .. }
            | NestingTooDeep => Code::BadExpression,
            TooManyChildren { .. } | TreeTooDeep | TooManyNodes | BudgetExhausted => {
                Code::Expansion
            }
        }
    }

    /// Returns the path or function that the lint is about, if any. A location gets one lint for
    /// each code and target.
    pub fn target(&self) -> Option<&'a str> {
        use LintDiagnostic::*;
        match *self {
            UnresolvedBinding { absolute_path: path, .. }
            | InvalidPath { path, .. }
            | PropertyTypeMismatch { path, .. }
            | ArgumentTypeMismatch { path: Some(path), .. }
            | TemplateDataNotList { path, .. }
            | SparseList { path, .. }
            | ObjectInterpolated { path } => Some(path),
            InvalidDateInput { path, .. } => path,
            ArgumentTypeMismatch { function, path: None, .. }
            | UnknownCatalog { function, .. }
            | MissingCatalog { function }
            | UnknownFunction { function, .. }
            | UnimplementedFunction { function }
            | AgentOnlyFunction { function }
            | UnknownArgument { function, .. }
            | MissingArgument { function, .. }
            | CallFailed { function, .. } => Some(function),
            UnknownDateField { .. } => Some("formatDate"),
            LiteralBinding { .. }
            | NestingTooDeep
            | TooManyChildren { .. }
            | TreeTooDeep
            | TooManyNodes
            | BudgetExhausted => None,
        }
    }

    /// Whether the lint describes a limitation of the resolver, not a defect of the response.
    pub fn is_resolver_limitation(&self) -> bool {
        matches!(
            self,
            Self::UnimplementedFunction { .. }
                | Self::MissingArgument { is_valid_in_catalog: true, .. }
        )
    }

    /// Returns the lint as a diagnostic without a location.
    pub fn to_diagnostic(self) -> Diagnostic {
        Diagnostic::new(self.code(), self.format_message(), self.format_help())
    }

    fn format_message(&self) -> String {
        use LintDiagnostic::*;
        match *self {
            UnresolvedBinding { absolute_path, .. } => {
                format!("the data model has nothing at {}", quote_text(absolute_path))
            }
            InvalidPath { path, error } => {
                format!("the path {} is invalid: {error}", quote_text(path))
            }
            PropertyTypeMismatch { path, expected, found, .. } => {
                format!("it needs {expected}, but {} is {}", quote_text(path), found.describe())
            }
            ArgumentTypeMismatch { function, argument, path, expected, found } => {
                let source = path.map_or_else(|| format!("its {argument}"), quote_text);
                format!("{function} needs {expected}, but {source} is {}", found.describe())
            }
            TemplateDataNotList { path, found } => {
                let path = quote_text(path);
                format!("its template needs a list, but {path} is {}", found.describe())
            }
            InvalidDateInput { path, found } => {
                let source = path.map_or_else(|| "its value".into(), quote_text);
                format!("it needs an ISO 8601 date or time, but {source} is {}", found.describe())
            }
            LiteralBinding { text, form } => form.format_message(text),
            SparseList { path, index } => {
                format!("the list {} has no item at index {index}", quote_text(path))
            }
            ObjectInterpolated { path } => {
                format!("{} is an object, which is displayed as JSON", quote_text(path))
            }
            UnknownCatalog { catalog_id, protocol, .. } => {
                format!("no catalog of {protocol} has the id {}", quote_text(catalog_id))
            }
            MissingCatalog { function } => {
                let function = quote_text(function);
                format!("neither the call of {function} nor its surface names a catalog")
            }
            UnknownFunction { function, .. } => {
                format!("there is no function {}", quote_text(function))
            }
            UnimplementedFunction { function } => format!(
                "the catalog's function {} has no implementation here, so its result is left out",
                quote_text(function)
            ),
            AgentOnlyFunction { function } => {
                format!("only the agent may call {}", quote_text(function))
            }
            UnknownArgument { function, argument, .. } => {
                format!("{function} has no argument {}", quote_text(argument))
            }
            MissingArgument { function, argument, .. } => {
                format!("{function} needs the argument \"{argument}\"")
            }
            CallFailed { function, error } => {
                format!("{}: {}", escape_and_truncate(function), error.format_message())
            }
            UnknownDateField { field, pattern } => format!(
                "formatDate displays {} in {} as it is",
                quote_text(field),
                quote_text(pattern)
            ),
            NestingTooDeep => "calls nest more than 160 levels deep".into(),
            TooManyChildren { child_count } => format!(
                "the list has {child_count} children, and more than 1,000 are slow to display"
            ),
            TreeTooDeep => "it is more than 50 levels below the root, so it is left out".into(),
            TooManyNodes => "its tree has more than 100,000 nodes, so the rest is left out".into(),
            BudgetExhausted => {
                "resolving exceeded the work limit for this input size, so the rest is left out"
                    .into()
            }
        }
    }

    fn format_help(&self) -> Option<String> {
        use LintDiagnostic::*;
        let help = match *self {
            UnresolvedBinding { hint, .. } => return hint.map(BindingHint::format_help),
            PropertyTypeMismatch { suggestion, .. }
            | UnknownFunction { suggestion, .. }
            | UnknownArgument { suggestion, .. } => suggestion?,
            LiteralBinding { text, form } => return Some(form.format_help(text)),
            InvalidDateInput { .. } => {
                "write it as \"2026-01-16\", \"14:30\" or \"2026-01-16T14:30:00Z\", or \"\" for none"
            }
            SparseList { .. } => {
                "deleting an item or writing past the end leaves an empty index; send the whole list"
            }
            UnknownDateField { .. } => {
                "the fields are y, M, d, E, H, h, m, s and a; put other letters in single quotes"
            }
            TooManyChildren { .. } => "send a page of the list at a time",
            TooManyNodes => {
                "a component is displayed once for each parent that names it, and a template once \
                 for each item"
            }
            _ => return None,
        };
        Some(help.into())
    }

    /// Returns a copy that borrows only from `arena`, so that it outlives the resolved tree.
    pub fn copy_to<'b>(&self, arena: &'b Bump) -> LintDiagnostic<'b> {
        use LintDiagnostic::*;
        let copy = |text: &str| copy_model_text(arena, text);
        let copy_suggestion = |text: Option<&str>| text.map(|text| &*arena.alloc_str(text));
        match *self {
            UnresolvedBinding { absolute_path, hint } => UnresolvedBinding {
                absolute_path: copy(absolute_path),
                hint: hint.map(|hint| hint.copy_to(arena)),
            },
            InvalidPath { path, error } => InvalidPath { path: copy(path), error },
            PropertyTypeMismatch { path, expected, found, suggestion } => PropertyTypeMismatch {
                path: copy(path),
                expected,
                found: found.copy_to(arena),
                suggestion: copy_suggestion(suggestion),
            },
            ArgumentTypeMismatch { function, argument, path, expected, found } => {
                ArgumentTypeMismatch {
                    function: copy(function),
                    argument,
                    path: path.map(copy),
                    expected,
                    found: found.copy_to(arena),
                }
            }
            TemplateDataNotList { path, found } => {
                TemplateDataNotList { path: copy(path), found: found.copy_to(arena) }
            }
            InvalidDateInput { path, found } => {
                InvalidDateInput { path: path.map(copy), found: found.copy_to(arena) }
            }
            LiteralBinding { text, form } => LiteralBinding { text: copy(text), form },
            SparseList { path, index } => SparseList { path: copy(path), index },
            ObjectInterpolated { path } => ObjectInterpolated { path: copy(path) },
            UnknownCatalog { function, catalog_id, protocol } => {
                UnknownCatalog { function: copy(function), catalog_id: copy(catalog_id), protocol }
            }
            MissingCatalog { function } => MissingCatalog { function: copy(function) },
            UnknownFunction { function, suggestion } => UnknownFunction {
                function: copy(function),
                suggestion: copy_suggestion(suggestion),
            },
            UnimplementedFunction { function } => {
                UnimplementedFunction { function: copy(function) }
            }
            AgentOnlyFunction { function } => AgentOnlyFunction { function: copy(function) },
            UnknownArgument { function, argument, suggestion } => UnknownArgument {
                function: copy(function),
                argument: copy(argument),
                suggestion: copy_suggestion(suggestion),
            },
            MissingArgument { function, argument, is_valid_in_catalog } => {
                MissingArgument { function: copy(function), argument, is_valid_in_catalog }
            }
            CallFailed { function, error } => {
                CallFailed { function: copy(function), error: error.copy_to(arena) }
            }
            UnknownDateField { field, pattern } => {
                UnknownDateField { field: copy(field), pattern: copy(pattern) }
            }
            NestingTooDeep => NestingTooDeep,
            TooManyChildren { child_count } => TooManyChildren { child_count },
            TreeTooDeep => TreeTooDeep,
            TooManyNodes => TooManyNodes,
            BudgetExhausted => BudgetExhausted,
        }
    }
}

/// Copies a bounded prefix of `text`, since many lints may quote the same long string.
fn copy_model_text<'b>(arena: &'b Bump, text: &str) -> &'b str {
    arena.alloc_str(&text[..text.floor_char_boundary(MAX_STORED_TEXT_BYTES)])
}

/// A lint with the component type and property in which it was found.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PropertyLint<'a> {
    pub component_type: &'a str,
    /// Empty if the lint is about the whole component.
    pub property: &'a str,
    pub lint: LintDiagnostic<'a>,
}

impl PropertyLint<'_> {
    /// Returns the code in a verdict. It is always a warning's, as a lint leaves a record valid.
    pub fn code(&self) -> Code {
        let code = self.lint.code();
        if code.is_warning() { code } else { Code::BadExpression }
    }

    /// Returns the component type and property, such as `Text.variant`.
    pub fn format_subject(&self) -> String {
        let mut subject = escape_and_truncate(self.component_type);
        if !self.property.is_empty() {
            subject.push('.');
            subject.push_str(&escape_and_truncate(self.property));
        }
        subject
    }

    pub fn format_message_and_help(&self) -> (String, Option<String>) {
        let message = format!("{}: {}", self.format_subject(), self.lint.format_message());
        (message, self.lint.format_help())
    }
}

/// A value without the contents of lists and objects, which messages do not show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ValueSummary<'a>(Value<'a>);

impl<'a> ValueSummary<'a> {
    pub fn new(value: Value<'a>) -> Self {
        ValueSummary(match value {
            Value::List(_) => Value::List(&[]),
            Value::Object(_) => Value::Object(&[]),
            scalar => scalar,
        })
    }

    fn describe(self) -> String {
        describe_value(&self.0)
    }

    fn copy_to(self, arena: &Bump) -> ValueSummary<'_> {
        ValueSummary(match self.0 {
            Value::Str(text) => Value::Str(copy_model_text(arena, text)),
            other => other.copy_to(arena),
        })
    }
}

/// What a property or an argument requires of its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValueRequirement {
    Text,
    Number,
    Boolean,
    List,
    StringList,
    EnumMember,
    Date,
    CurrencyCode,
}

impl std::fmt::Display for ValueRequirement {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Text => "text",
            Self::Number => "a number",
            Self::Boolean => "a boolean",
            Self::List => "a list",
            Self::StringList => "a list of strings",
            Self::EnumMember => "one of the catalog's names",
            Self::Date => "an ISO 8601 date such as \"2026-01-16T14:30:00Z\"",
            Self::CurrencyCode => "an ISO 4217 code such as \"USD\"",
        })
    }
}

/// How a binding that stays literal is written, with the protocol version of its message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LiteralForm {
    /// A string that is a path.
    Path(Protocol),
    /// A string with `${…}`, outside `formatString`.
    Template(Protocol),
    /// An object with the binding key of another version.
    ForeignBinding(Protocol),
    /// An object with the call key of another version.
    ForeignCall(Protocol),
}

impl LiteralForm {
    fn format_message(self, text: &str) -> String {
        let text = quote_text(text);
        match self {
            Self::Path(_) => format!("the path {text} is written as a string, so it is not read"),
            Self::Template(_) => format!("the expression in {text} stays literal text"),
            Self::ForeignBinding(protocol) => {
                format!(
                    "the binding to {text} has the key of another version, so in {protocol} it is plain data"
                )
            }
            Self::ForeignCall(protocol) => {
                format!(
                    "the call of {text} has the key of another version, so in {protocol} it is plain data"
                )
            }
        }
    }

    fn format_help(self, text: &str) -> String {
        match self {
            Self::Path(protocol) | Self::ForeignBinding(protocol) => {
                format!("write {{\"{}\": {}}}", protocol.path_key(), quote_text(text))
            }
            Self::Template(Protocol::V0_8) | Self::ForeignCall(Protocol::V0_8) => {
                "v0.8 has no expressions; put the whole text in the data model, and bind to it"
                    .into()
            }
            Self::Template(protocol) => format!(
                "only formatString evaluates it; write {{\"{}\": \"formatString\", \"args\": {{\"value\": …}}}}",
                protocol.call_key()
            ),
            Self::ForeignCall(protocol) => {
                format!("write {{\"{}\": {}, \"args\": …}}", protocol.call_key(), quote_text(text))
            }
        }
    }
}

/// The likely fix for an unresolved binding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BindingHint<'a> {
    /// The list item has `relative_path`, but the binding is absolute.
    MakeRelative {
        relative_path: &'a str,
    },
    /// The root of the data model has `relative_path`, but the binding is relative.
    MakeAbsolute {
        relative_path: &'a str,
    },
    SimilarKey {
        key: &'a str,
        parent_path: &'a str,
    },
    SendData,
}

impl BindingHint<'_> {
    fn format_help(self) -> String {
        match self {
            Self::MakeRelative { relative_path } => {
                format!("write {} to read the list's item", quote_text(relative_path))
            }
            Self::MakeAbsolute { relative_path } => format!(
                "write \"/{}\" to read from outside the list's item",
                escape_and_truncate(relative_path)
            ),
            Self::SimilarKey { key, parent_path } => {
                format!("did you mean {} under {}?", quote_text(key), quote_text(parent_path))
            }
            Self::SendData => {
                "send it with the data model, or bind to a path that the data model has".into()
            }
        }
    }

    fn copy_to(self, arena: &Bump) -> BindingHint<'_> {
        use BindingHint::*;
        let copy = |text: &str| copy_model_text(arena, text);
        match self {
            MakeRelative { relative_path } => MakeRelative { relative_path: copy(relative_path) },
            MakeAbsolute { relative_path } => MakeAbsolute { relative_path: copy(relative_path) },
            SimilarKey { key, parent_path } => {
                SimilarKey { key: copy(key), parent_path: copy(parent_path) }
            }
            SendData => SendData,
        }
    }
}

/// Why a function returned no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CallError<'a> {
    InvalidTemplate {
        template: &'a str,
        error: TemplateError,
    },
    InvalidPattern {
        pattern: &'a str,
        error: RegexError,
    },
    DisallowedUrlScheme {
        scheme: &'a str,
    },
    DecimalsOutOfRange,
    DateOutOfRange,
    TooFewOperands,
    Overflow,
    UnknownOperator {
        operator: &'a str,
    },
    IndexOutsideTemplate,
    /// The error that a function registered with `Resolver::with_function` returned.
    Custom {
        reason: &'a str,
    },
}

impl CallError<'_> {
    fn format_message(self) -> String {
        match self {
            Self::InvalidTemplate { template, error: TemplateError { kind, column } } => {
                format!("{} at character {column} of {}", kind.reason(), quote_text(template))
            }
            Self::InvalidPattern { pattern, error } => {
                format!("renderers reject the pattern {}: {}", quote_text(pattern), error.reason())
            }
            Self::DisallowedUrlScheme { scheme } => format!(
                "renderers open only http, https, mailto and tel, not {}",
                quote_text(scheme)
            ),
            Self::DecimalsOutOfRange => "decimals must be a number from 0 to 100".into(),
            Self::DateOutOfRange => "the date is out of range".into(),
            Self::Overflow => "the result is not a finite number".into(),
            Self::UnknownOperator { operator } => {
                format!("there is no operator {}", quote_text(operator))
            }
            Self::TooFewOperands => "values must be a list of two or more".into(),
            Self::IndexOutsideTemplate => "it has a value only inside a list's template".into(),
            Self::Custom { reason } => escape_and_truncate(reason),
        }
    }

    fn copy_to(self, arena: &Bump) -> CallError<'_> {
        use CallError::*;
        let copy = |text: &str| copy_model_text(arena, text);
        match self {
            InvalidTemplate { template, error } => {
                InvalidTemplate { template: copy(template), error }
            }
            InvalidPattern { pattern, error } => InvalidPattern { pattern: copy(pattern), error },
            DisallowedUrlScheme { scheme } => DisallowedUrlScheme { scheme: copy(scheme) },
            DecimalsOutOfRange => DecimalsOutOfRange,
            DateOutOfRange => DateOutOfRange,
            TooFewOperands => TooFewOperands,
            Overflow => Overflow,
            UnknownOperator { operator } => UnknownOperator { operator: copy(operator) },
            IndexOutsideTemplate => IndexOutsideTemplate,
            Custom { reason } => Custom { reason: copy(reason) },
        }
    }
}

/// A syntax error in a `formatString` template.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TemplateError {
    pub kind: TemplateErrorKind,
    /// In characters, from 1.
    pub column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TemplateErrorKind {
    TooLong,
    TooManyParts,
    TooDeep,
    ExpectedCloseBrace,
    UnclosedExpression,
    UnclosedString,
    MalformedNumber,
    NumberOutOfRange,
    ExpectedFunctionName,
    ExpectedOpenParenthesis,
    ExpectedCloseParenthesis,
    ExpectedNamedArgument,
    AtSignInPath,
}

impl TemplateErrorKind {
    pub fn reason(self) -> &'static str {
        match self {
            Self::TooLong => "the template is longer than 10,000 characters",
            Self::TooManyParts => "the template has more than 1,000 parts",
            Self::TooDeep => "expressions nest more than 100 deep",
            Self::ExpectedCloseBrace => "expected `}` after one path, call or literal",
            Self::UnclosedExpression => "a `${` is never closed",
            Self::UnclosedString => "a string is never closed",
            Self::MalformedNumber => "a number is malformed",
            Self::NumberOutOfRange => "a number is out of range",
            Self::ExpectedFunctionName => "expected a function's name before `(`",
            Self::ExpectedOpenParenthesis => "expected `(` after a name that starts with `@`",
            Self::ExpectedCloseParenthesis => "expected `)` after the arguments",
            Self::ExpectedNamedArgument => "expected an argument written as `name: value`",
            Self::AtSignInPath => "a path in a template cannot hold `@`",
        }
    }
}

/// Why renderers reject a regular expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RegexError {
    TooLong,
    UnexpectedEnd,
    UnmatchedParenthesis,
    UnclosedGroup,
    UnclosedBrace,
    UnsupportedGroup,
    NothingToRepeat,
    UnescapedBracket,
    InvalidRepetitionCount,
    Backreference,
    UnsupportedEscape,
    InvalidCodePoint,
    InvalidRange,
    EmptyClass,
    NestedClass,
    ClassIntersection,
    NestedUnboundedRepetition,
    OverlappingBranches,
    OverlappingRepetitions,
    RepeatedOptionalGroup,
    TooCostly,
}

impl RegexError {
    fn reason(self) -> &'static str {
        match self {
            Self::TooLong => "it is longer than 256 characters",
            Self::UnexpectedEnd => "it ends inside a class or an escape",
            Self::UnmatchedParenthesis => "a `)` closes no group",
            Self::UnclosedGroup => "a `(` is never closed",
            Self::UnclosedBrace => "a `{` is never closed",
            Self::UnsupportedGroup => "lookbehind, named groups and flags are not allowed",
            Self::NothingToRepeat => "a quantifier has nothing to repeat",
            Self::UnescapedBracket => "a literal `{`, `}` or `]` needs a backslash",
            Self::InvalidRepetitionCount => "a count must be {n}, {n,} or {n,m}, up to 65535",
            Self::Backreference => "backreferences and octal escapes are not allowed",
            Self::UnsupportedEscape => {
                "it has an escape that is not allowed, such as `\\p`, or `\\-` outside a class"
            }
            Self::InvalidCodePoint => "a `\\x` or `\\u` escape names no character",
            Self::InvalidRange => {
                "a range must run from one character up to another; put a literal `-` last"
            }
            Self::EmptyClass => "a class is empty",
            Self::NestedClass => "a `[` inside a class needs a backslash",
            Self::ClassIntersection => "`&&` is not allowed inside a class",
            Self::NestedUnboundedRepetition => {
                "a repeated group holds a repetition with no upper bound, as in `(a+)+`"
            }
            Self::OverlappingBranches => {
                "branches of a repeated group can start alike, as in `(a|ab)*`"
            }
            Self::RepeatedOptionalGroup => "a repeated group can match nothing, as in `(a?)+`",
            Self::TooCostly => {
                "it can backtrack too far; start it with `^`, and let no repetition match what follows it"
            }
            Self::OverlappingRepetitions => {
                "neighbouring repetitions can match the same character, as in `\\d+\\d+`"
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copy_with_truncated_text_formats_the_same_message() {
        let text = "\u{1f600}".repeat(1_000);
        let lint = LintDiagnostic::PropertyTypeMismatch {
            path: &text,
            expected: ValueRequirement::Number,
            found: ValueSummary::new(Value::Str(&text)),
            suggestion: Some(&text),
        };
        assert_eq!(lint.copy_to(&Bump::new()).to_diagnostic(), lint.to_diagnostic());
    }
}
