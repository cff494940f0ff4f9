"""The exceptions, under the names that the A2UI agent SDK uses.

If the program has imported the SDK, a raised exception is also an instance of the SDK's classes of
the same names, so that no `except` clause is silently bypassed. `ErrorPart` and `StreamPart` are
defined here, because they and `A2uiError` refer to each other.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, TypeAlias

from ._native import A2uiPart
from ._parts import TextPart
from ._verdict import Diagnostic, parse_diagnostics

#: The modules that define the SDK's exceptions.
_SDK_MODULES = ("a2ui.core.exceptions", "a2ui.parser.errors")


class A2uiError(ValueError):
    """The base class of the package's exceptions.

    `diagnostics` has every error that was found, and `line`, `column`, `path`, `surface_id` and
    `help_message` describe the first. `partial_results` has the parts before the error. Those of
    `feed` and `close` are applied to the state, so they must still be sent.
    """

    #: The default of `code`, which is the code for an error message to a renderer.
    DEFAULT_CODE: ClassVar[str | None] = None

    def __init__(
        self,
        message: str,
        details: Iterable[Diagnostic] | None = None,
        *,
        code: str | None = None,
        path: str | None = None,
        surface_id: str | None = None,
        function_call_id: str | None = None,
    ) -> None:
        # The next class may be one of the SDK's, which has another signature.
        ValueError.__init__(self, message)
        self.message = message
        self.diagnostics = list(details or ())
        first = self.diagnostics[0] if self.diagnostics else None
        self.code = code or self.DEFAULT_CODE
        self.path: str | None = path or getattr(first, "path", None)
        self.surface_id: str | None = surface_id or getattr(first, "surface", None)
        self.function_call_id = function_call_id
        self.line: int | None = getattr(first, "line", None)
        self.column: int | None = getattr(first, "column", None)
        self.help_message: str | None = getattr(first, "help", None)
        #: The content of the invalid block, if `compile` or `parse_response` raised.
        self.raw_content = ""
        self.partial_results: list[StreamPart] = []

    @property
    def details(self) -> list[Diagnostic]:
        """The SDK's name for `diagnostics`."""
        return self.diagnostics

    def __str__(self) -> str:
        return self.message


@dataclass(slots=True)
class ErrorPart:
    """A block that was rejected by a stream that continues after a rejected block."""

    error: A2uiError


ResponsePart: TypeAlias = TextPart | A2uiPart
StreamPart: TypeAlias = TextPart | A2uiPart | ErrorPart


class A2uiParseError(A2uiError):
    """The text cannot be parsed in its format."""


class A2uiValidationError(A2uiError):
    """The messages violate the protocol or their catalog."""

    DEFAULT_CODE: ClassVar[str | None] = "VALIDATION_FAILED"


class A2uiIntegrityError(A2uiValidationError):
    """A surface, root or child is missing, a component is unreachable, or an id is repeated."""

    DEFAULT_CODE: ClassVar[str | None] = "INTEGRITY_ERROR"


class A2uiRecursionError(A2uiValidationError):
    """There is a cycle, or the input exceeds a limit on depth, size or work."""

    DEFAULT_CODE: ClassVar[str | None] = "RECURSION_LIMIT_EXCEEDED"


class A2uiCatalogError(A2uiError):
    """A catalog is missing, malformed or incompatible."""

    DEFAULT_CODE: ClassVar[str | None] = "CATALOG_NOT_FOUND"


class A2uiCompilationError(A2uiError):
    """A block cannot be translated to messages."""


class A2uiCompilationParseError(A2uiCompilationError, A2uiParseError):
    """A block cannot be parsed."""


class A2uiCompilationValidationError(A2uiCompilationError, A2uiValidationError):
    """A block can be parsed, but is invalid for its catalog."""


class A2uiStateError(A2uiError):
    """A stream, transaction or function context is used after its end."""

    DEFAULT_CODE: ClassVar[str | None] = "STATE_ERROR"


class A2uiDataError(A2uiError):
    """A path into a data model is invalid."""

    DEFAULT_CODE: ClassVar[str | None] = "DATA_ERROR"


class A2uiExpressionError(A2uiError):
    """Raise it in a custom function to make the call resolve to nothing, with a warning."""

    DEFAULT_CODE: ClassVar[str | None] = "EXPRESSION_ERROR"


class A2uiWarning(UserWarning):
    """A binding or call could not be resolved."""


_ErrorClasses: TypeAlias = tuple[type[A2uiError], ...]

# Where there are two, the SDKs raise either class, depending on the layer that finds the error.
_CLASSES_BY_CODE: dict[str, _ErrorClasses] = {
    "duplicate_id": (A2uiIntegrityError,),
    "duplicate_surface": (A2uiIntegrityError,),
    "unknown_surface": (A2uiIntegrityError,),
    "missing_root": (A2uiIntegrityError,),
    "dangling_child": (A2uiIntegrityError,),
    "unreachable": (A2uiIntegrityError,),
    "cycle": (A2uiRecursionError, A2uiIntegrityError),
    "bad_path": (A2uiValidationError, A2uiDataError),
}

#: The codes of the errors that depend on the state, and so are not a compiler's.
_STATE_CODES = frozenset({"duplicate_surface", "unknown_surface", "dangling_child", "unreachable"})


@cache
def _combine_classes(classes: _ErrorClasses, sdk_modules: tuple[str, ...]) -> type[A2uiError]:
    """Returns a subclass of `classes`, and of the classes in `sdk_modules` of the same names."""

    def reduce_error(error: A2uiError) -> tuple[Any, ...]:
        return _instantiate_error, (classes, error.message), vars(error)

    def create_subclass(*bases: type[A2uiError]) -> type[A2uiError]:
        namespace = {"__module__": __name__, "__reduce__": reduce_error}
        return type(classes[0].__name__, bases, namespace) if len(bases) > 1 else bases[0]

    combined = create_subclass(*classes)
    names = dict.fromkeys(base.__name__ for base in combined.__mro__)
    modules = [sys.modules[name] for name in sdk_modules]
    sdk_classes = [getattr(it, name) for name in names for it in modules if hasattr(it, name)]
    return create_subclass(combined, *dict.fromkeys(sdk_classes))


def _instantiate_error(
    classes: _ErrorClasses, message: str, diagnostics: Iterable[Diagnostic] = ()
) -> A2uiError:
    sdk_modules = tuple(name for name in _SDK_MODULES if sys.modules.get(name))
    # mypy does not know that a tuple of classes is hashable.
    error_class = _combine_classes(classes, sdk_modules)  # type: ignore[arg-type]
    return error_class(message, diagnostics)


def create_error(class_name: str, message: str) -> A2uiError:
    """Returns an exception of the class `class_name`, without diagnostics."""
    return _instantiate_error((globals()[class_name],), message)


def _select_classes(category: str, codes: list[str], operation: str) -> _ErrorClasses:
    if category == "parse":
        return (A2uiCompilationParseError,)
    if category == "catalog" and not codes:
        return (A2uiCatalogError,)
    if codes[0] == "missing_root" and operation != "validate":
        # The SDK's compilers report a block without a root as a parse error.
        return (A2uiCompilationParseError, A2uiIntegrityError)
    classes: _ErrorClasses
    if category == "catalog":
        classes = (A2uiValidationError, A2uiCatalogError)
    elif "limit" in codes:
        classes = (A2uiRecursionError,)
    else:
        classes = _CLASSES_BY_CODE.get(codes[0], (A2uiValidationError,))
    is_compilation = operation == "compile" or (
        operation == "validate_compact" and codes[0] not in _STATE_CODES
    )
    if not is_compilation:
        return classes
    others = [it for it in classes if it is not A2uiValidationError]
    return (A2uiCompilationValidationError, *others)


def create_exception(
    message: str, category: str, diagnostic_lines: list[str], operation: str
) -> A2uiError:
    """Returns the exception for an error of the Rust library. The native module calls this."""
    diagnostics = parse_diagnostics(diagnostic_lines)
    classes = _select_classes(category, [it.code for it in diagnostics], operation)
    return _instantiate_error(classes, message, diagnostics)
