//! The message and the help of every [`DiagnosticKind`], with one function for each group.
//!
//! A message says what is wrong, and its help says what to write instead. Untrusted text is
//! truncated and escaped before it enters either.

use super::escape::{
    describe_value, escape_and_truncate, quote_text, replace_controls_with_spaces, truncate_name,
};
use super::format_diagnostic::FormatDiagnostic;
use super::kind::{DeclaredNames, DiagnosticKind, MAX_DIAGNOSTIC_COUNT, RawDiagnostic};
use super::message_location::MessageLocation;
use super::option_help::{OptionHelp, OptionId};
use super::report::Diagnostic;
use super::suggest::{
    MAX_LISTED_NAMES, find_nearest_name, format_name_list, format_suggestion, suggest_name,
};
use super::version_mix::find_version_mix;
use crate::json::error::SyntaxErrorKind;
use crate::json::{TypeSet, Value};
use crate::protocol::message::MessageKind;
use crate::protocol::{MAX_ARGUMENTS, MAX_DEPTH, MAX_EXPANDED_NODES, Protocol};

const IDENTIFIER_HELP: &str = "start with a letter or `_`, and go on with letters, digits and `_`";
const TRUNCATION_HELP: &str = "the output was probably cut off; raise the model's token limit";

type MessageAndHelp = (String, Option<String>);

/// Formats `raw`, whose value is at `location`. The caller sets the span, line and column.
pub(crate) fn build_diagnostic(
    raw: &RawDiagnostic<'_>,
    location: &MessageLocation<'_>,
) -> Diagnostic {
    let value = raw.anchor.value().unwrap_or(&Value::Null);
    let (mut message, mut help) = format_message_and_help(raw.kind, value, location);
    if let Some(mix) = find_version_mix(raw, location) {
        message.extend(["; ", &mix.explanation]);
        help = Some(mix.help);
    }
    let missing_property = match raw.kind {
        DiagnosticKind::MissingProperty(name) => Some(name),
        _ => None,
    };
    let mut diagnostic = Diagnostic {
        path: location.format_pointer(),
        surface: location.surface.map(|id| truncate_name(id).into()),
        component: location.component.map(|id| truncate_name(id).into()),
        subject: location.format_subject(missing_property),
        stage: raw.kind.stage(),
        is_overflow_notice: matches!(raw.kind, DiagnosticKind::TooManyErrors),
        ..Diagnostic::new(raw.kind.code(), message, help)
    };
    if let Some(option_help) = build_option_help(raw.kind) {
        diagnostic.set_option_help(option_help);
    }
    diagnostic
}

/// Formats `kind`, which refers to no value.
pub(crate) fn build_unlocated_diagnostic(kind: DiagnosticKind<'_>) -> Diagnostic {
    let raw = RawDiagnostic { kind, anchor: super::Anchor::None };
    build_diagnostic(&raw, &MessageLocation::default())
}

/// Returns the help of `kind` if it refers to an option. It replaces any other help of `kind`.
fn build_option_help(kind: DiagnosticKind<'_>) -> Option<OptionHelp> {
    let help = match kind {
        DiagnosticKind::UnknownCatalog { loaded_ids: loaded, .. } => {
            OptionHelp::new("load it with ", OptionId::Catalog)
                .append_text(", or map it with ")
                .append_option(OptionId::CatalogAlias)
                .append_text(format!(" to one of: {}", format_name_list(loaded.iter().copied())))
        }
        DiagnosticKind::Format(FormatDiagnostic::CatalogOfOtherProtocol {
            catalog_protocol,
            block_protocol,
            ..
        }) => {
            let text = format!(
                "that catalog is for {catalog_protocol}, and this block was read as {block_protocol}; pass "
            );
            OptionHelp::new(text, OptionId::Protocol(catalog_protocol))
        }
        _ => return None,
    };
    Some(help)
}

/// Passes `kind` to the function of its group, which handles exactly the variants listed here.
fn format_message_and_help(
    kind: DiagnosticKind<'_>,
    value: &Value<'_>,
    location: &MessageLocation<'_>,
) -> MessageAndHelp {
    use DiagnosticKind::*;
    match kind {
        Syntax(_)
        | TruncatedBlock
        | TruncatedSection(_)
        | TokenLimitReached
        | EmptyResponse
        | UnreadA2ui
        | FormatMismatch { .. }
        | Repaired(_)
        | Untagged => format_response_kind(kind),
        NotAMessage(_)
        | MultipleMessages
        | MissingVersion { .. }
        | UnknownVersion(_)
        | VersionMismatch { .. } => format_envelope_kind(kind, value, location),
        UnknownCatalog { .. }
        | CatalogVersionMismatch(..)
        | MissingCatalog
        | LegacyCatalogId
        | UnknownComponent { .. }
        | UnknownFunction(_)
        | InvalidCaller { .. } => format_catalog_kind(kind, value, location),
        UnknownSurface { .. }
        | SurfaceOnUnknownCatalog(_)
        | MissingBeginRendering
        | DuplicateSurface
        | EmptySurface
        | RecreatedSurface => format_surface_kind(kind, value),
        MissingProperty(_)
        | MissingOneOf(_)
        | ConflictingProperties(_)
        | UnknownProperty(_)
        | DuplicatePrefixedKey
        | ReservedKey => format_property_kind(kind, location),
        WrongType(_)
        | InvalidDynamicValue { .. }
        | WrongReturnType(_)
        | InvalidEnumValue(_)
        | TooFewItems(_)
        | InvalidTypeWrapper
        | InvalidIdentifier
        | AmbiguousOneOf
        | ForbiddenValue
        | InvalidChildId
        | InvalidPath(_)
        | RelativeUpdatePath
        | ForbiddenDataKey
        | Schema { .. } => format_value_kind(kind, value, location),
        DuplicateId
        | MissingRoot { .. }
        | DanglingChild { .. }
        | Unreachable { .. }
        | Cycle(_)
        | IndexOutsideTemplate
        | InvalidParent { .. }
        | InvalidChild { .. } => format_tree_kind(kind, value, location),
        MessageTooDeep | TreeTooDeep | TreeTooLarge | TooManyArguments | WorkLimitExceeded
        | TooManyErrors => (format_limit_kind(kind), None),
        Format(diagnostic) => diagnostic.format_message_and_help(),
        Lint(diagnostic) => diagnostic.format_message_and_help(),
    }
}

/// Formats a diagnostic about the text of a response.
fn format_response_kind(kind: DiagnosticKind<'_>) -> MessageAndHelp {
    use DiagnosticKind::*;
    match kind {
        Syntax(error) => (error.get_message().into(), get_syntax_help(error).map(String::from)),
        TruncatedBlock => with_help("the response ends inside a block", TRUNCATION_HELP),
        TruncatedSection(part) => {
            with_help(format!("the response ends inside {part}"), TRUNCATION_HELP)
        }
        TokenLimitReached => with_help(
            "the model reached its token limit before it wrote a block",
            "raise the model's token limit",
        ),
        EmptyResponse => with_help(
            "the model's answer is empty",
            "check that the request succeeded, and that the recording has the answer",
        ),
        UnreadA2ui => with_help(
            "the text holds A2UI that is in no block",
            "put the messages between <a2ui-json> tags, or a compact format between <a2ui> tags",
        ),
        FormatMismatch { found, expected } => with_help(
            format!("the block is in the format {found}, and {expected} is required"),
            "to accept every format, set the format to auto",
        ),
        Repaired(defect) => {
            with_help(format!("read despite {defect}"), "a strict parser would reject this block")
        }
        Untagged => with_help(
            "messages stand outside any tags",
            "an agent that looks for tags would show them as prose",
        ),
        _ => unreachable!("{kind:?} is not in the response group"),
    }
}

/// Formats a diagnostic about the name or the version of a message.
fn format_envelope_kind(
    kind: DiagnosticKind<'_>,
    value: &Value<'_>,
    location: &MessageLocation<'_>,
) -> MessageAndHelp {
    use DiagnosticKind::*;
    match kind {
        NotAMessage(protocol) if value.is_object() => {
            let keys = format_name_list(value.members().iter().map(|member| member.key));
            (
                format!("an object with the keys [{keys}] is not a {protocol} message"),
                suggest_message_name(value, protocol),
            )
        }
        NotAMessage(_) => with_help(
            format!("{} is not a message", describe_value(value)),
            "each item of the block is one message object",
        ),
        MultipleMessages => with_help(
            format!("{} shares its object with another message", quote_text(location.get_key())),
            "give each message an object of its own",
        ),
        MissingVersion { expected: protocol, .. } => {
            with_help("the message has no \"version\"", format_version_help(protocol))
        }
        UnknownVersion(protocol) => with_help(
            format!("{} is not a version that messages carry", describe_value(value)),
            format_version_help(protocol),
        ),
        VersionMismatch { found, expected } => with_help(
            format!("the message is {found}, but {expected} is in use"),
            format_version_help(expected),
        ),
        _ => unreachable!("{kind:?} is not in the envelope group"),
    }
}

/// Formats a diagnostic about a catalog id, or about a name that a catalog declares.
fn format_catalog_kind(
    kind: DiagnosticKind<'_>,
    value: &Value<'_>,
    location: &MessageLocation<'_>,
) -> MessageAndHelp {
    use DiagnosticKind::*;
    let found = describe_value(value);
    match kind {
        // `build_option_help` has the help.
        UnknownCatalog { protocol, .. } => {
            (format!("no {protocol} catalog has the id {found}"), None)
        }
        CatalogVersionMismatch(protocol, other) => with_help(
            format!("no {protocol} catalog has the id {found}"),
            format!(
                "that catalog is for {other}; write the message in {other}, or name a {protocol} catalog"
            ),
        ),
        MissingCatalog => with_help(
            format!("{} has no catalog", location.format_label(0)),
            "give the surface, or this, a \"catalogId\"",
        ),
        LegacyCatalogId => with_help(
            format!("{found} is a former id of the basic catalog"),
            format!("write {:?}", Protocol::V0_9.basic_catalog_id()),
        ),
        UnknownComponent { name, declared_names: known } => (
            format!("the catalog has no component {}", quote_text(name)),
            suggest_name(name, iter_names(known)),
        ),
        UnknownFunction(known) => (
            format!("the catalog has no function {found}"),
            suggest_name(value.as_str().unwrap_or(""), iter_names(known)),
        ),
        InvalidCaller { allowed_caller: only } => {
            (format!("only the {only} may call {found}"), None)
        }
        _ => unreachable!("{kind:?} is not in the catalog group"),
    }
}

/// Formats a diagnostic about the life cycle of the surface that `id` names.
fn format_surface_kind(kind: DiagnosticKind<'_>, id: &Value<'_>) -> MessageAndHelp {
    use DiagnosticKind::*;
    let surface = describe_value(id);
    match kind {
        UnknownSurface { protocol, existing_ids } => {
            let help =
                match find_nearest_name(id.as_str().unwrap_or(""), existing_ids.iter().copied()) {
                    Some(nearest_id) => format_suggestion(nearest_id),
                    None => {
                        let (create_name, _) =
                            protocol.message_keys()[MessageKind::Create as usize];
                        format!("send {create_name} first")
                    }
                };
            with_help(format!("surface {surface} does not exist"), help)
        }
        SurfaceOnUnknownCatalog(catalog_id) => with_help(
            format!(
                "surface {surface} is assumed to have the catalog {}, which is not loaded",
                quote_text(catalog_id)
            ),
            "load that catalog, or assume the surface with another",
        ),
        MissingBeginRendering => with_help(
            format!("surface {surface} is updated but never rendered"),
            "send beginRendering for it",
        ),
        DuplicateSurface => with_help(
            format!("surface {surface} already exists"),
            "update it, delete it first, or use a new id",
        ),
        EmptySurface => (format!("surface {surface} never gets a component"), None),
        RecreatedSurface => with_help(
            format!("surface {surface} is created again, which replaces it"),
            "a renderer that still holds it would refuse this",
        ),
        _ => unreachable!("{kind:?} is not in the surface group"),
    }
}

/// Formats a diagnostic about which keys an object has.
fn format_property_kind(
    kind: DiagnosticKind<'_>,
    location: &MessageLocation<'_>,
) -> MessageAndHelp {
    use DiagnosticKind::*;
    let key = location.get_key();
    match kind {
        MissingProperty(name) => {
            let name = quote_text(name);
            with_help(format!("{} needs {name}", location.format_label(0)), format!("add {name}"))
        }
        MissingOneOf(names) => {
            let names = format_name_list(iter_names(names));
            (format!("{} needs one of: {names}", location.format_label(0)), None)
        }
        ConflictingProperties(names) => {
            let names = format_name_list(iter_names(names));
            (format!("{} takes only one of: {names}", location.format_label(0)), None)
        }
        UnknownProperty(known) => {
            let candidates = iter_names(known).filter(|name| !matches!(*name, "id" | "component"));
            with_help(
                format!("{} has no property {}", location.format_label(1), quote_text(key)),
                suggest_name(key, candidates).unwrap_or_else(|| "remove it".into()),
            )
        }
        DuplicatePrefixedKey => with_help(
            format!("{} has both \"{key}\" and \"@{key}\"", location.format_label(1)),
            format!("keep \"@{key}\""),
        ),
        ReservedKey => with_help(
            format!("{} is a reserved key", quote_text(key)),
            format!("write a literal key as \"@{}\"", escape_and_truncate(key)),
        ),
        _ => unreachable!("{kind:?} is not in the property group"),
    }
}

/// Formats a diagnostic about a `value` that its schema does not allow.
fn format_value_kind(
    kind: DiagnosticKind<'_>,
    value: &Value<'_>,
    location: &MessageLocation<'_>,
) -> MessageAndHelp {
    use DiagnosticKind::*;
    let label = location.format_label(0);
    let found = describe_value(value);
    let text = value.as_str().unwrap_or("");
    let key = location.get_key();
    match kind {
        WrongType(_) if key == "child" && value.items().len() > 1 => with_help(
            format!("{label} is {found}"),
            "it takes one child; put several in a Column or a Row",
        ),
        WrongType(types) => {
            with_help(format!("{label} is {found}"), format!("use {}", format_types(types)))
        }
        InvalidDynamicValue { literal, protocol } => with_help(
            format!("{label} is {found}"),
            format!(
                "use {}, a binding {{\"{}\": …}} or a call {{\"{}\": …}}",
                format_types(literal),
                protocol.path_key(),
                protocol.call_key()
            ),
        ),
        WrongReturnType(expected) => {
            with_help(format!("{label} is {found}"), format!("use a call that returns {expected}"))
        }
        InvalidEnumValue(names) => {
            (format!("{label} is {found}"), suggest_name(text, iter_names(names)))
        }
        TooFewItems(min_count) => with_help(
            format!("{label} has {} items", value.items().len()),
            format!("give it at least {min_count}"),
        ),
        InvalidTypeWrapper => with_help(
            format!("{label} names {} types", value.members().len()),
            "give it exactly one key, the component's type",
        ),
        InvalidIdentifier => with_help(
            format!("{} is not an identifier", quote_text(if key == "id" { text } else { key })),
            IDENTIFIER_HELP,
        ),
        InvalidChildId => {
            with_help(format!("{label} names {found}, which is not an identifier"), IDENTIFIER_HELP)
        }
        RelativeUpdatePath => with_help(
            format!("the path {found} of a data update is relative"),
            format!("write \"/{}\"", escape_and_truncate(text)),
        ),
        ForbiddenDataKey => with_help(
            format!("{} cannot be a top-level key of \"dataModel\"", quote_text(key)),
            "rename it; a renderer refuses `__proto__`, `constructor` and `prototype` in a path",
        ),
        AmbiguousOneOf => {
            (format!("{label} fits more than one of the forms that its catalog gives"), None)
        }
        ForbiddenValue => with_help(format!("{label} is not allowed"), "remove it"),
        InvalidPath(cause) if text.is_empty() => {
            (format!("the data cannot be written: {cause}"), None)
        }
        InvalidPath(cause) => (format!("the path {found} cannot be used: {cause}"), None),
        Schema { reason, .. } => {
            (format!("{label}: {}", replace_controls_with_spaces(reason)), None)
        }
        _ => unreachable!("{kind:?} is not in the value group"),
    }
}

/// Formats a diagnostic about the component tree of a surface.
fn format_tree_kind(
    kind: DiagnosticKind<'_>,
    value: &Value<'_>,
    location: &MessageLocation<'_>,
) -> MessageAndHelp {
    use DiagnosticKind::*;
    let found = describe_value(value);
    match kind {
        DuplicateId => with_help(
            format!("the id {found} is used twice in one message"),
            "give each component its own id",
        ),
        MissingRoot { root, parentless_ids: tops } => {
            let root = quote_text(root);
            let help = match tops {
                [id] => format!("give {} the id {root}", quote_text(id)),
                _ => format!("add a component {root} that holds the others"),
            };
            with_help(format!("surface {found} has no component {root}"), help)
        }
        DanglingChild { nearest_id: near, .. } => with_help(
            format!("{} names {found}, which is not a component", location.format_label(0)),
            near.map_or_else(
                || "add that component, or remove the reference".into(),
                format_suggestion,
            ),
        ),
        Unreachable { id, root, has_non_child_reference: is_named } => {
            let help = if is_named {
                "a component names it, but not as a child; in the catalog, such a property must refer to `ComponentId` or `ChildList` of common_types.json, or be called `child` or `children`"
            } else {
                "make it a child of another component, or remove it"
            };
            let id = quote_text(id);
            with_help(format!("component {id} cannot be reached from {}", quote_text(root)), help)
        }
        Cycle(ids) => {
            let listed_ids = ids.iter().take(MAX_LISTED_NAMES).chain(ids.first());
            let cycle: Vec<_> = listed_ids.map(|id| escape_and_truncate(id)).collect();
            with_help(
                format!("component {found} contains itself: {}", cycle.join(" → ")),
                "remove one of these references",
            )
        }
        IndexOutsideTemplate => with_help(
            format!("{found} is called in a component that is displayed outside a template"),
            "call it only below a template: {\"componentId\": …, \"path\": …}",
        ),
        InvalidParent { child, parent, allowed } => with_help(
            format!(
                "{} cannot be placed in {}",
                escape_and_truncate(child),
                escape_and_truncate(parent)
            ),
            format!("its parent must be one of: {}", format_name_list(iter_names(allowed))),
        ),
        InvalidChild { child, parent, allowed } => with_help(
            format!(
                "{} cannot contain {}",
                escape_and_truncate(parent),
                escape_and_truncate(child)
            ),
            format!("its children must be one of: {}", format_name_list(iter_names(allowed))),
        ),
        _ => unreachable!("{kind:?} is not in the tree group"),
    }
}

/// Returns the message for an exceeded limit. These have no help.
fn format_limit_kind(kind: DiagnosticKind<'_>) -> String {
    use DiagnosticKind::*;
    match kind {
        MessageTooDeep => format!("the message nests more than {MAX_DEPTH} levels deep"),
        TreeTooDeep => format!("the tree is more than {MAX_DEPTH} levels deep"),
        TreeTooLarge => format!(
            "the tree expands to more than {MAX_EXPANDED_NODES} nodes; a component counts once for each reference to it"
        ),
        TooManyArguments => format!("a call has more than {MAX_ARGUMENTS} arguments"),
        WorkLimitExceeded => {
            "validation of this surface exceeded the work limit for its size".into()
        }
        TooManyErrors => format!(
            "the response has more than {MAX_DIAGNOSTIC_COUNT} errors; the rest are not listed"
        ),
        _ => unreachable!("{kind:?} is not in the limit group"),
    }
}

fn with_help(message: impl Into<String>, help: impl Into<String>) -> MessageAndHelp {
    (message.into(), Some(help.into()))
}

fn iter_names(names: DeclaredNames<'_>) -> impl Iterator<Item = &str> + Clone {
    names.iter().map(|name| &**name)
}

fn format_types(types: TypeSet) -> String {
    types.iter_descriptions().collect::<Vec<_>>().join(" or ")
}

fn format_version_help(protocol: Protocol) -> String {
    match protocol {
        Protocol::V0_8 => "v0.8 messages have no \"version\"".into(),
        _ => format!("write \"version\": \"{protocol}\""),
    }
}

/// Returns help for `object`, whose first key other than `version` names no message of `protocol`.
fn suggest_message_name(object: &Value<'_>, protocol: Protocol) -> Option<String> {
    let mut keys = object.members().iter().map(|member| member.key);
    let key = keys.find(|key| *key != "version").unwrap_or("");
    match MessageKind::from_key(key).and_then(|kind| protocol.message_keys().get(kind as usize)) {
        Some((name, _)) => Some(format!("{protocol} calls this message \"{name}\"")),
        None => suggest_name(key, protocol.message_keys().iter().map(|(name, _)| *name)),
    }
}

fn get_syntax_help(error: SyntaxErrorKind) -> Option<&'static str> {
    use SyntaxErrorKind::*;
    Some(match error {
        ExpectedComma => "add the missing comma, or write a quote inside a string as \\\"",
        Unfinished | WrongBracket => "close every bracket, innermost first",
        UnclosedString => "add the closing quote, or write a quote inside a string as \\\"",
        Empty | NotMessages | TrailingText => {
            "a block holds a JSON list of messages and nothing else"
        }
        BadEscape => "write a backslash as \\\\",
        BadWord => "put text in double quotes",
        _ => return None,
    })
}
