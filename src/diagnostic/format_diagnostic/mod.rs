//! The errors and repairs that are specific to a format's syntax, as data, with their messages.
//!
//! Parsers and compilers store only a variant and its arguments. The text is built here, when the
//! diagnostic is displayed.

mod parse_error;
mod repair;

pub(crate) use parse_error::ParseErrorKind;
pub(crate) use repair::RepairKind;

use super::code::Code;
use super::escape::{escape_and_truncate, quote_text};
use super::suggest::suggest_name;
use crate::json::pointer::PathError;
use crate::protocol::Protocol;

const UNDEFINED_VARIABLE_HELP: &str =
    "assign it, put it in quotes if it is text, or put `$` before it if it is a path";

#[derive(Clone, Copy, Debug)]
pub(crate) enum FormatDiagnostic<'a> {
    Parse(ParseErrorKind),
    Repair(RepairKind),

    // All compact formats.
    ExpectedString { name: &'static str },
    SurfaceIdNotString,
    UnknownSurfaceCatalog { id: &'a str, loaded_ids: &'a [&'a str] },
    CatalogOfOtherProtocol { id: &'a str, catalog_protocol: Protocol, block_protocol: Protocol },
    UnwritablePath { path: &'a str, cause: PathError },
    StandaloneSystemFunction { name: &'a str },
    RendererCallBeforeV1 { name: &'a str },
    UnknownSystemFunction { name: &'a str },
    CatalogIdOnSystemFunction,
    CatalogIdOnEvent,
    CatalogIdBeforeV1,
    UnknownCheckOption,
    ChecksNotSupported { component: &'a str },
    ExpansionLimit,
    DynamicValueInExtensions,
    TemplateArgumentCount,
    TemplateSourceNotPath,

    // Express.
    DataModelNotObject,
    CyclicVariable { name: &'a str },
    UndefinedVariable { name: &'a str, nearest: Option<&'a str> },
    UnknownFunction { name: &'a str },
    MissingComma { before: &'a str, after: &'a str },
    GeneratedIdIsVariable { id: &'a str },
    SkipOutsideArguments,
    DuplicateArgument { callee: &'a str, key: &'a str },
    DeleteSurfaceWithoutId,
    UnassignedComponent { name: &'a str },
    UpdateFlagNotBoolean,
    CreateOptionOnUpdate { key: &'a str },
    EmptyScope { surface_id: &'a str },

    // Elemental.
    ElementOutsideBody { tag: &'a str },
    MissingAttribute { tag: &'static str, attribute: &'static str },
    EmptyUpdate,
    InvalidScriptJson { reason: &'static str, is_too_deep: bool },
    TagNotComponent { tag: &'a str },
    ScriptWithoutSlot,

    // Atom.
    CallWithoutFunctionName,
    FormWithoutName,
    UnknownDataUpdateArgument,
    MultipleTemplateBodies,
    SourceWithoutTemplate,
    MultipleTemplates,
    TemplateWithChildren,

    // Direct JSON.
    WrongCloseTag,
}

// A larger variant would increase the size of every `DiagnosticKind`.
const _: () = assert!(size_of::<FormatDiagnostic<'_>>() <= 40);

impl FormatDiagnostic<'_> {
    pub fn code(&self) -> Code {
        use FormatDiagnostic::*;
        match *self {
            Parse(kind) => kind.code(),
            Repair(_) => Code::Repaired,
            UnwritablePath { cause, .. } => Code::from_path_error(cause),
            ExpectedString { .. }
            | SurfaceIdNotString
            | DataModelNotObject
            | UpdateFlagNotBoolean => Code::WrongType,
            UnknownSurfaceCatalog { .. }
            | CatalogOfOtherProtocol { .. }
            | DynamicValueInExtensions
            | UndefinedVariable { .. }
            | SkipOutsideArguments
            | DuplicateArgument { .. }
            | MultipleTemplateBodies
            | MultipleTemplates
            | TemplateWithChildren => Code::BadValue,
            StandaloneSystemFunction { .. }
            | UnassignedComponent { .. }
            | ElementOutsideBody { .. } => Code::BadPlacement,
            RendererCallBeforeV1 { .. } => Code::UnknownMessage,
            UnknownSystemFunction { .. } | UnknownFunction { .. } => Code::UnknownFunction,
            CatalogIdOnSystemFunction
            | CatalogIdOnEvent
            | CatalogIdBeforeV1
            | UnknownCheckOption
            | ChecksNotSupported { .. }
            | CreateOptionOnUpdate { .. }
            | UnknownDataUpdateArgument
            | SourceWithoutTemplate => Code::UnknownProperty,
            ExpansionLimit | InvalidScriptJson { is_too_deep: true, .. } => Code::Limit,
            TemplateArgumentCount
            | TemplateSourceNotPath
            | MissingComma { .. }
            | FormWithoutName
            | WrongCloseTag
            | InvalidScriptJson { is_too_deep: false, .. } => Code::Syntax,
            CyclicVariable { .. } => Code::Cycle,
            GeneratedIdIsVariable { .. } => Code::DuplicateId,
            DeleteSurfaceWithoutId
            | MissingAttribute { .. }
            | EmptyUpdate
            | ScriptWithoutSlot
            | CallWithoutFunctionName => Code::MissingProperty,
            EmptyScope { .. } => Code::MissingRoot,
            TagNotComponent { .. } => Code::UnknownComponent,
        }
    }

    pub(super) fn format_message_and_help(&self) -> (String, Option<String>) {
        use FormatDiagnostic::*;
        match *self {
            Parse(kind) => (kind.format_message(), None),
            Repair(kind) => (
                format!("read despite {}", kind.description()),
                Some("a strict parser would reject this block".into()),
            ),
            ExpectedString { name } => (format!("{name} must be a string"), None),
            SurfaceIdNotString => ("the id of a surface must be a string".into(), None),
            UnknownSurfaceCatalog { id, loaded_ids } => {
                (format_unknown_catalog(id), suggest_name(id, loaded_ids.iter().copied()))
            }
            // Its help names an option, so `build_option_help` has it.
            CatalogOfOtherProtocol { id, .. } => (format_unknown_catalog(id), None),
            UnwritablePath { path, cause } => {
                (format!("{} cannot be written to: {cause}", quote_text(path)), None)
            }
            StandaloneSystemFunction { name } => (
                format!(
                    "{} stands alone, but a system function is never standalone",
                    quote_text(name)
                ),
                None,
            ),
            RendererCallBeforeV1 { name } => (
                format!(
                    "{} stands alone, but only from v1.0 can an agent call a function",
                    quote_text(name)
                ),
                None,
            ),
            UnknownSystemFunction { name } => (
                format!("{} is not a system function", quote_text(name)),
                Some("the only one is @index, from v1.0".into()),
            ),
            CatalogIdOnSystemFunction => ("a system function takes no catalogId".into(), None),
            CatalogIdOnEvent => ("an Event takes no catalogId".into(), None),
            CatalogIdBeforeV1 => (
                "a component takes no catalogId before protocol version 1.0".into(),
                Some("give the catalogId to the surface".into()),
            ),
            UnknownCheckOption => {
                ("the options of a check are catalogId and nothing else".into(), None)
            }
            ChecksNotSupported { component } => {
                (format!("{} takes no checks", quote_text(component)), None)
            }
            ExpansionLimit => (
                "the block expands far beyond its own size, or too deeply".into(),
                Some("name fewer variables inside variables, or shorten the ids, paths and text that repeat".into()),
            ),
            DynamicValueInExtensions => {
                ("extensions hold plain data: no component, call, event or binding".into(), None)
            }
            TemplateArgumentCount => ("a template takes a path and one component".into(), None),
            TemplateSourceNotPath => {
                ("the items of a template must be a path, such as $/items".into(), None)
            }
            DataModelNotObject => ("the whole data model must be a map".into(), None),
            CyclicVariable { name } => {
                (format!("the variable {} is defined by way of itself", quote_text(name)), None)
            }
            UndefinedVariable { name, nearest } => (
                format!("no variable is called {}", quote_text(name)),
                Some(match nearest {
                    Some(nearest) => format!("did you mean {}?", quote_text(nearest)),
                    None => UNDEFINED_VARIABLE_HELP.into(),
                }),
            ),
            UnknownFunction { name } => {
                (format!("the catalog has no function {}", quote_text(name)), None)
            }
            MissingComma { before, after } => (
                format!("expected `,` between {} and {}", quote_text(before), quote_text(after)),
                None,
            ),
            GeneratedIdIsVariable { id } => (
                format!("this component gets the id {}, which is also a variable", quote_text(id)),
                Some("rename the variable".into()),
            ),
            SkipOutsideArguments => (
                "`_` stands only for an argument that is left out".into(),
                Some("use null, or remove it".into()),
            ),
            DuplicateArgument { callee, key } => (
                format!("{} is given {} twice", quote_text(callee), quote_text(key)),
                Some("give it by position or by name".into()),
            ),
            DeleteSurfaceWithoutId => ("deleteSurface needs the id of a surface".into(), None),
            UnassignedComponent { name } => (
                format!("the component {} is not assigned to a variable", quote_text(name)),
                Some("put `root = ` or another name before it".into()),
            ),
            UpdateFlagNotBoolean => ("update must be true or false".into(), None),
            CreateOptionOnUpdate { key } => {
                (format!("{} applies only where a surface is created", quote_text(key)), None)
            }
            EmptyScope { surface_id } => (
                format!("the surface {} is given no component and no data", quote_text(surface_id)),
                Some("assign a component to `root`".into()),
            ),
            ElementOutsideBody { tag } => (
                format!("<{}> stands outside a <body>", escape_and_truncate(tag)),
                Some("put a <body> around the components".into()),
            ),
            MissingAttribute { tag, attribute } => (format!("<{tag}> needs {attribute}"), None),
            EmptyUpdate => ("this update holds no component and no data".into(), None),
            InvalidScriptJson { reason, .. } => (format!("the script is not JSON: {reason}"), None),
            TagNotComponent { tag } => (
                format!("<{}> is not a component", escape_and_truncate(tag)),
                Some("the tag of a component begins with `ui-`".into()),
            ),
            ScriptWithoutSlot => ("a script inside a component needs a slot".into(), None),
            CallWithoutFunctionName => ("callFunction needs the name of a function".into(), None),
            FormWithoutName => ("a form must begin with a name".into(), None),
            UnknownDataUpdateArgument => {
                ("updateDataModel takes a surface, :path and :value".into(), None)
            }
            MultipleTemplateBodies => {
                ("a template repeats one component".into(), Some("put them in a Column".into()))
            }
            SourceWithoutTemplate => (
                "this list has no template".into(),
                Some("add a (template …), or remove the list".into()),
            ),
            MultipleTemplates => (
                "a component takes one template".into(),
                Some("put each template in a component of its own".into()),
            ),
            TemplateWithChildren => (
                "a component takes a template or children, not both".into(),
                Some("put the template in a component of its own".into()),
            ),
            WrongCloseTag => (
                "the block ends in the wrong tag".into(),
                Some("close it with </a2ui-json>".into()),
            ),
        }
    }
}

fn format_unknown_catalog(id: &str) -> String {
    format!("the surface names {}, which is not one of the catalogs", quote_text(id))
}
