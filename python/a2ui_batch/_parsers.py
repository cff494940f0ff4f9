"""A parser class for each format, and the decompilers, with the signatures of the SDK."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

from ._messages import AgentToRendererMessage, to_message_models
from ._native import Catalogs, Parser, ResponseStream
from ._parts import RawA2uiPart
from ._types import CatalogsLike

if TYPE_CHECKING:
    from typing_extensions import Self

DEFAULT_EXPRESS_PROGRESSIVE_KEYS = frozenset({"text"})

#: One class streams every format.
DirectJsonResponseStream = ResponseStream
ExpressResponseStream = ResponseStream


def _restore_parser(
    parser_class: type[Parser], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Parser:
    return Parser.__new__(parser_class, *arguments, **options)


class _FormatParser(Parser):
    _block_separator: ClassVar[str] = "\n"

    def wrap_decompiled_blocks(self, blocks: Iterable[str]) -> str:
        """Joins results of `decompile`, and encloses them in the format's tags."""
        return self.wrap([RawA2uiPart(self._block_separator.join(blocks))])

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_parser, (type(self), *self.__getnewargs_ex__()), vars(self)


class DirectJsonParser(_FormatParser):
    """A parser of JSON in `<a2ui-json>` tags. By default its streams emit no partial string."""

    def __new__(
        cls,
        catalogs: CatalogsLike | None = None,
        progressive_keys: Iterable[str] = frozenset(),
        *,
        buffer_incomplete_components: bool = False,
        max_record_memory: int | None = None,
    ) -> Self:
        return super().__new__(
            cls,
            catalogs,
            format="json",
            progressive_keys=progressive_keys,
            buffer_incomplete_components=buffer_incomplete_components,
            max_record_memory=max_record_memory,
        )

    def compile(
        self, format_content: str, *, is_final: bool = True
    ) -> list[AgentToRendererMessage]:
        """As `Parser.compile`, but raises `A2uiValidationError` for an invalid envelope."""
        return to_message_models(super().compile(format_content, is_final=is_final))


class ExpressParser(_FormatParser):
    """A parser of Express. `version` is the protocol version of the messages that it compiles."""

    version: str | None

    def __new__(
        cls,
        catalogs: CatalogsLike | None = None,
        surface_id: str = "main",
        version: str | None = None,
        progressive_keys: Iterable[str] | None = DEFAULT_EXPRESS_PROGRESSIVE_KEYS,
        *,
        max_record_memory: int | None = None,
    ) -> Self:
        if version is not None:
            catalogs = Catalogs(catalogs, basic=catalogs is None, protocol=version)
        parser = super().__new__(
            cls,
            catalogs,
            format="express",
            surface_id=surface_id,
            progressive_keys=progressive_keys,
            max_record_memory=max_record_memory,
        )
        parser.version = version
        return parser


class AtomParser(_FormatParser):
    """A parser of Atom."""

    _block_separator = "\n\n"

    def __new__(cls, catalogs: CatalogsLike | None = None, surface_id: str = "main") -> Self:
        return super().__new__(cls, catalogs, format="atom", surface_id=surface_id)


class ElementalParser(_FormatParser):
    """A parser of Elemental."""

    def __new__(cls, catalogs: CatalogsLike | None = None, surface_id: str = "main") -> Self:
        return super().__new__(cls, catalogs, format="elemental", surface_id=surface_id)

    def wrap_decompiled_blocks(self, blocks: Iterable[str]) -> str:
        """Encloses each result of `decompile` in tags, and all of them in a Markdown fence."""
        joined = "\n\n".join(self.wrap([RawA2uiPart(block)]) for block in blocks)
        return f"```html\n{joined}\n```"


class _Decompiler:
    def __init__(self, parser: _FormatParser) -> None:
        self._parser = parser

    def decompile(self, a2ui_payload: Any) -> str:
        """Translates messages to the content of one block."""
        return self._parser.decompile(a2ui_payload)

    def wrap_decompiled_blocks(self, blocks: Iterable[str]) -> str:
        """Joins results of `decompile`, and encloses them in the format's tags."""
        return self._parser.wrap_decompiled_blocks(blocks)


class DirectJsonDecompiler(_Decompiler):
    """Writes messages as indented JSON."""

    def __init__(self) -> None:
        super().__init__(DirectJsonParser())


class ExpressDecompiler(_Decompiler):
    """Writes messages as Express."""

    def __init__(self, catalogs: CatalogsLike | None = None, version: str | None = None) -> None:
        super().__init__(ExpressParser(catalogs, version=version))

    @property
    def catalogs(self) -> Catalogs:
        """The catalogs, in order of preference."""
        return self._parser.catalogs
