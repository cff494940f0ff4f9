"""The SDK's formats and their factories, which here only configure and create parsers.

`examples` and `allowed_messages` affect only prompts, so they are stored and not used.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from ._native import Parser
from ._parsers import (
    DEFAULT_EXPRESS_PROGRESSIVE_KEYS,
    AtomParser,
    DirectJsonParser,
    ElementalParser,
    ExpressParser,
)
from ._types import CatalogsLike

Examples: TypeAlias = Iterable[Any] | None
_ParserT = TypeVar("_ParserT", bound=Parser)


class InferenceFormat(ABC):
    """A format, bound to catalogs."""

    @abstractmethod
    def create_parser(self) -> Parser:
        """Returns a new parser."""

    @property
    def supports_streaming(self) -> bool:
        """Always true: every format can be streamed."""
        return True


class InferenceFormatFactory(ABC):
    """Creates a format for the catalogs of a request."""

    @abstractmethod
    def create_format(self, catalogs: CatalogsLike, examples: Examples = None) -> InferenceFormat:
        """Returns the format, bound to `catalogs`."""


class ParserFormat(InferenceFormat, Generic[_ParserT]):
    """The format of `parser`."""

    def __init__(
        self, parser: _ParserT, examples: Examples, allowed_messages: Sequence[str] | None = None
    ) -> None:
        self._parser = parser
        self.catalogs = parser.catalogs
        self.surface_id = parser.surface_id
        self.progressive_keys = parser.progressive_keys
        self.buffer_incomplete_components = parser.buffer_incomplete_components
        self.examples = None if examples is None else list(examples)
        self.allowed_messages = None if allowed_messages is None else list(allowed_messages)

    def create_parser(self) -> _ParserT:
        """Returns a new parser, which shares the compiled catalogs."""
        return copy(self._parser)


class DirectJsonFormat(ParserFormat[DirectJsonParser]):
    """The format of `DirectJsonParser`."""

    def __init__(
        self,
        catalogs: CatalogsLike,
        examples: Examples = None,
        allowed_messages: Sequence[str] | None = None,
        progressive_keys: Iterable[str] = frozenset(),
        *,
        buffer_incomplete_components: bool = False,
    ) -> None:
        parser = DirectJsonParser(
            catalogs, progressive_keys, buffer_incomplete_components=buffer_incomplete_components
        )
        super().__init__(parser, examples, allowed_messages)


class ExpressFormat(ParserFormat[ExpressParser]):
    """The format of `ExpressParser`."""

    def __init__(
        self,
        catalogs: CatalogsLike,
        examples: Examples = None,
        allowed_messages: Sequence[str] | None = None,
        surface_id: str = "main",
        version: str | None = None,
        progressive_keys: Iterable[str] | None = DEFAULT_EXPRESS_PROGRESSIVE_KEYS,
    ) -> None:
        parser = ExpressParser(catalogs, surface_id, version, progressive_keys)
        super().__init__(parser, examples, allowed_messages)

    @property
    def version(self) -> str:
        """The version that was passed, or else that of the catalogs."""
        version: str = self._parser.version or self.catalogs[0].protocol_version
        return version


class AtomFormat(ParserFormat[AtomParser]):
    """The format of `AtomParser`."""

    def __init__(
        self,
        catalogs: CatalogsLike,
        examples: Examples = None,
        allowed_messages: Sequence[str] | None = None,
        surface_id: str = "main",
    ) -> None:
        super().__init__(AtomParser(catalogs, surface_id), examples, allowed_messages)


class ElementalFormat(ParserFormat[ElementalParser]):
    """The format of `ElementalParser`."""

    def __init__(
        self,
        catalogs: CatalogsLike,
        examples: Examples = None,
        allowed_messages: Sequence[str] | None = None,
        surface_id: str = "main",
    ) -> None:
        super().__init__(ElementalParser(catalogs, surface_id), examples, allowed_messages)


@dataclass(eq=False)
class DirectJsonFormatFactory(InferenceFormatFactory):
    """Creates a `DirectJsonFormat` with these options."""

    allowed_messages: Sequence[str] | None = None
    progressive_keys: Iterable[str] = frozenset()
    _: KW_ONLY
    buffer_incomplete_components: bool = False

    def create_format(self, catalogs: CatalogsLike, examples: Examples = None) -> DirectJsonFormat:
        """Returns the format, bound to `catalogs`."""
        return DirectJsonFormat(
            catalogs,
            examples,
            self.allowed_messages,
            self.progressive_keys,
            buffer_incomplete_components=self.buffer_incomplete_components,
        )


@dataclass(eq=False)
class ExpressFormatFactory(InferenceFormatFactory):
    """Creates an `ExpressFormat` with these options."""

    allowed_messages: Sequence[str] | None = None
    surface_id: str = "main"
    version: str | None = None
    progressive_keys: Iterable[str] | None = DEFAULT_EXPRESS_PROGRESSIVE_KEYS

    def create_format(self, catalogs: CatalogsLike, examples: Examples = None) -> ExpressFormat:
        """Returns the format, bound to `catalogs`."""
        return ExpressFormat(
            catalogs,
            examples,
            self.allowed_messages,
            self.surface_id,
            self.version,
            self.progressive_keys,
        )


@dataclass(eq=False)
class AtomFormatFactory(InferenceFormatFactory):
    """Creates an `AtomFormat` with these options."""

    allowed_messages: Sequence[str] | None = None
    surface_id: str = "main"

    def create_format(self, catalogs: CatalogsLike, examples: Examples = None) -> AtomFormat:
        """Returns the format, bound to `catalogs`."""
        return AtomFormat(catalogs, examples, self.allowed_messages, self.surface_id)


@dataclass(eq=False)
class ElementalFormatFactory(InferenceFormatFactory):
    """Creates an `ElementalFormat` with these options."""

    allowed_messages: Sequence[str] | None = None
    surface_id: str = "main"

    def create_format(self, catalogs: CatalogsLike, examples: Examples = None) -> ElementalFormat:
        """Returns the format, bound to `catalogs`."""
        return ElementalFormat(catalogs, examples, self.allowed_messages, self.surface_id)
