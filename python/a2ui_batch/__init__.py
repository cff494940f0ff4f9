"""Check what language models write in A2UI.

- `check`, `check_many`, `check_arrow` and `check_files` return verdicts.
- `render`, `fix`, `convert`, `summarize`, `report` and others do what the other commands do.
- `Parser`, `ResponseStream` and `RendererState` parse responses inside an agent.
- `resolve_dynamic` and `resolve_surfaces` compute what a surface displays.
- `a2ui_batch.inspect` has a scorer, `a2ui_batch.trl` a reward, and `a2ui_batch.spark` a check of a
  DataFrame.
"""

from importlib import import_module

from ._native import VERSION

# Type checkers recognize this name, so `typing` need not be imported.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from ._a2a import stream_response_to_parts, to_a2a_parts
    from ._catalog_check import CatalogResult, check_catalog
    from ._catalog_config import (
        CatalogConfig,
        CatalogProvider,
        CatalogTransformer,
        ComponentPruningTransformer,
        FileSystemCatalogProvider,
        FunctionPruningTransformer,
        InMemoryCatalogProvider,
        resolve_catalogs,
    )
    from ._checker import (
        Checker,
        check,
        check_arrow,
        check_files,
        check_many,
        check_turns,
        iter_files,
    )
    from ._dataset import DedupeResult, Stats, dedupe, generate, stats
    from ._errors import (
        A2uiCatalogError,
        A2uiCompilationError,
        A2uiCompilationParseError,
        A2uiCompilationValidationError,
        A2uiDataError,
        A2uiError,
        A2uiExpressionError,
        A2uiIntegrityError,
        A2uiParseError,
        A2uiRecursionError,
        A2uiStateError,
        A2uiValidationError,
        A2uiWarning,
        ErrorPart,
        ResponsePart,
        StreamPart,
    )
    from ._formats import (
        AtomFormat,
        AtomFormatFactory,
        DirectJsonFormat,
        DirectJsonFormatFactory,
        ElementalFormat,
        ElementalFormatFactory,
        ExpressFormat,
        ExpressFormatFactory,
        InferenceFormat,
        InferenceFormatFactory,
    )
    from ._messages import (
        AgentFunctionResponseMessage,
        AgentToRendererMessage,
        BeginRenderingMessage,
        CallRendererFunctionMessage,
        CreateSurfaceMessage,
        DataModelUpdateMessage,
        DeleteSurfaceMessage,
        SurfaceUpdateMessage,
        UpdateComponentsMessage,
        UpdateDataModelMessage,
        to_message_dicts,
        to_message_models,
    )
    from ._native import (
        A2uiFunctionContext,
        A2uiMessageParser,
        A2uiPart,
        Catalog,
        Catalogs,
        Parser,
        RendererState,
        ResponseStream,
        delete_by_pointer,
        get_by_pointer,
        is_function_call,
        is_path_ref,
        read_renderer_capabilities,
        set_by_pointer,
        validate_payload,
    )
    from ._options import Options
    from ._parsers import (
        DEFAULT_EXPRESS_PROGRESSIVE_KEYS,
        AtomParser,
        DirectJsonDecompiler,
        DirectJsonParser,
        DirectJsonResponseStream,
        ElementalParser,
        ExpressDecompiler,
        ExpressParser,
        ExpressResponseStream,
    )
    from ._parts import RawA2uiPart, RawResponsePart, TextPart
    from ._processor import A2uiGenerator, A2uiRequestProcessor
    from ._render import Gallery, Rendering, gallery, render, render_many
    from ._resolve import (
        A2uiFunctionImpl,
        A2uiFunctionRegistry,
        A2uiScope,
        ResolvedSurface,
        create_a2ui_function_registry,
        create_a2ui_message_parser,
        resolve_dynamic,
        resolve_surfaces,
    )
    from ._rewrite import (
        A2uiRewriteError,
        ConvertResult,
        FixResult,
        convert,
        convert_many,
        fix,
        fix_many,
    )
    from ._summary import Diff, Report, Summary, diff, report, summarize
    from ._surface import ComponentModel, SurfaceModel
    from ._table import VerdictTable
    from ._verdict import Diagnostic, Verdict

__version__ = VERSION

__all__ = [
    "DEFAULT_EXPRESS_PROGRESSIVE_KEYS",
    "A2uiCatalogError",
    "A2uiCompilationError",
    "A2uiCompilationParseError",
    "A2uiCompilationValidationError",
    "A2uiDataError",
    "A2uiError",
    "A2uiExpressionError",
    "A2uiFunctionContext",
    "A2uiFunctionImpl",
    "A2uiFunctionRegistry",
    "A2uiGenerator",
    "A2uiIntegrityError",
    "A2uiMessageParser",
    "A2uiParseError",
    "A2uiPart",
    "A2uiRecursionError",
    "A2uiRequestProcessor",
    "A2uiRewriteError",
    "A2uiScope",
    "A2uiStateError",
    "A2uiValidationError",
    "A2uiWarning",
    "AgentFunctionResponseMessage",
    "AgentToRendererMessage",
    "AtomFormat",
    "AtomFormatFactory",
    "AtomParser",
    "BeginRenderingMessage",
    "CallRendererFunctionMessage",
    "Catalog",
    "CatalogConfig",
    "CatalogProvider",
    "CatalogResult",
    "CatalogTransformer",
    "Catalogs",
    "Checker",
    "ComponentModel",
    "ComponentPruningTransformer",
    "ConvertResult",
    "CreateSurfaceMessage",
    "DataModelUpdateMessage",
    "DedupeResult",
    "DeleteSurfaceMessage",
    "Diagnostic",
    "Diff",
    "DirectJsonDecompiler",
    "DirectJsonFormat",
    "DirectJsonFormatFactory",
    "DirectJsonParser",
    "DirectJsonResponseStream",
    "ElementalFormat",
    "ElementalFormatFactory",
    "ElementalParser",
    "ErrorPart",
    "ExpressDecompiler",
    "ExpressFormat",
    "ExpressFormatFactory",
    "ExpressParser",
    "ExpressResponseStream",
    "FileSystemCatalogProvider",
    "FixResult",
    "FunctionPruningTransformer",
    "Gallery",
    "InMemoryCatalogProvider",
    "InferenceFormat",
    "InferenceFormatFactory",
    "Options",
    "Parser",
    "RawA2uiPart",
    "RawResponsePart",
    "RendererState",
    "Rendering",
    "Report",
    "ResolvedSurface",
    "ResponsePart",
    "ResponseStream",
    "Stats",
    "StreamPart",
    "Summary",
    "SurfaceModel",
    "SurfaceUpdateMessage",
    "TextPart",
    "UpdateComponentsMessage",
    "UpdateDataModelMessage",
    "Verdict",
    "VerdictTable",
    "check",
    "check_arrow",
    "check_catalog",
    "check_files",
    "check_many",
    "check_turns",
    "convert",
    "convert_many",
    "create_a2ui_function_registry",
    "create_a2ui_message_parser",
    "dedupe",
    "delete_by_pointer",
    "diff",
    "fix",
    "fix_many",
    "gallery",
    "generate",
    "get_by_pointer",
    "is_function_call",
    "is_path_ref",
    "iter_files",
    "read_renderer_capabilities",
    "render",
    "render_many",
    "report",
    "resolve_catalogs",
    "resolve_dynamic",
    "resolve_surfaces",
    "set_by_pointer",
    "stats",
    "stream_response_to_parts",
    "summarize",
    "to_a2a_parts",
    "to_message_dicts",
    "to_message_models",
    "validate_payload",
]

#: The modules in which a name of `__all__` is looked up, in order. Importing all of them takes
#: longer than checking thousands of responses, so each is imported when it is first searched.
_MODULE_NAMES = (
    *("_native", "_checker", "_errors", "_parts", "_summary", "_render", "_rewrite", "_dataset"),
    *("_catalog_check", "_messages", "_parsers", "_formats", "_catalog_config", "_processor"),
    *("_resolve", "_surface", "_a2a", "_verdict"),
)


def _load_export(name: str) -> object:
    if name in __all__:
        for module_name in _MODULE_NAMES:
            members = vars(import_module(f".{module_name}", __name__))
            if name in members:
                globals()[name] = members[name]
                return members[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# A type checker would accept any attribute of a module that has `__getattr__`.
if not TYPE_CHECKING:
    __getattr__ = _load_export
