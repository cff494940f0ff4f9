"""Binds a parser and a state for one request, and selects catalogs for a renderer."""

from __future__ import annotations

from typing import Any, Literal

from . import _native
from ._errors import A2uiCatalogError, ResponsePart, create_error
from ._formats import Examples, InferenceFormat, InferenceFormatFactory, ParserFormat
from ._native import Catalogs, Parser, RendererState, ResponseStream
from ._types import CatalogsLike, CatalogSources


class A2uiRequestProcessor:
    """A parser, and optionally the state that its responses are applied to.

    The format is that of `format_factory`, or the one named `format`. With neither it is detected.
    Raises `A2uiCatalogError` for a state with other catalogs, and `A2uiValidationError` for an
    example that is not valid.
    """

    def __init__(
        self,
        catalogs: CatalogsLike | None = None,
        examples: Examples = None,
        format_factory: InferenceFormatFactory | None = None,
        *,
        format: str | None = None,
        state: RendererState | None = None,
    ) -> None:
        self.examples = None if examples is None else list(examples)
        self.format: InferenceFormat
        if format_factory is None:
            self.parser = Parser(catalogs, format=format)
            self.format = ParserFormat(self.parser, self.examples)
        elif format is None:
            self.format = format_factory.create_format(
                catalogs=Catalogs() if catalogs is None else catalogs, examples=self.examples
            )
            self.parser = self.format.create_parser()
        else:
            raise TypeError("pass either a format factory or format, not both")
        if not isinstance(self.parser, Parser):
            factory_class = type(format_factory)
            raise TypeError(
                "expected a format factory of a2ui_batch, "
                f"not {factory_class.__module__}.{factory_class.__name__}"
            )
        for example in self.examples or ():
            _native.validate_payload(self.active_catalogs, example)
        if state is not None:
            self.parser.require_state(state)
        self._state = state

    @property
    def active_catalogs(self) -> Catalogs:
        """The catalogs, in order of preference."""
        return self.parser.catalogs

    @property
    def state(self) -> RendererState | None:
        """The bound state. With none, each response is the first of its conversation."""
        return self._state

    def create_parser(self) -> Parser:
        """Returns the parser. It is stateless, so every call returns the same one."""
        return self.parser

    def create_state(self) -> RendererState:
        """Returns an empty state that this processor accepts."""
        return self.parser.create_state()

    def accepts_state(self, state: RendererState) -> bool:
        """Whether `state` has the same catalog ids and protocol versions, in the same order."""
        try:
            self.parser.require_state(state)
        except A2uiCatalogError:
            return False
        return True

    def parse_response(
        self, content: str, wrapped: bool = True, *, state: RendererState | None = None
    ) -> list[ResponsePart]:
        """As `Parser.parse_response`, into `state` or else the bound one."""
        return self.parser.parse_response(content, wrapped, state=self._select_state(state))

    def open_stream(
        self,
        wrapped: bool = True,
        *,
        state: RendererState | None = None,
        after_rejected_block: Literal["end", "continue"] = "end",
        deltas: bool = False,
        keep_going: bool = False,
    ) -> ResponseStream:
        """As `Parser.open_stream`, into `state` or else the bound one."""
        return self.parser.open_stream(
            wrapped,
            state=self._select_state(state),
            after_rejected_block=after_rejected_block,
            deltas=deltas,
            keep_going=keep_going,
        )

    def _select_state(self, state: RendererState | None) -> RendererState | None:
        if state is None:
            return self._state
        self.parser.require_state(state)
        return state


class A2uiGenerator:
    """The catalogs and examples of an agent. Creates a processor for each renderer."""

    def __init__(
        self,
        catalogs: CatalogSources,
        examples: Examples = None,
        inference_format_factory: InferenceFormatFactory | None = None,
        *,
        format: str | None = None,
        accepts_inline_catalogs: bool = False,
    ) -> None:
        if format is not None:
            # An unknown name raises now, and not at the first request.
            Parser(format=format)
        self.catalogs = catalogs
        self.examples = None if examples is None else list(examples)
        self.factory = inference_format_factory
        self.accepts_inline_catalogs = accepts_inline_catalogs
        self._format = format
        self._generator = _native.Generator(catalogs, self.examples or [], accepts_inline_catalogs)

    def create_processor(
        self,
        renderer_capabilities: Any = ...,
        inference_format_factory: InferenceFormatFactory | None = None,
        *,
        state: RendererState | None = None,
    ) -> A2uiRequestProcessor:
        """Returns a processor for the catalogs that the renderer lists, in its order.

        If `renderer_capabilities` is omitted, it has every catalog. `None`, as from a request that
        has no capabilities, raises `A2uiCatalogError`.
        """
        if renderer_capabilities is None:
            raise create_error("A2uiCatalogError", "the request has no renderer capabilities")
        capabilities = None if renderer_capabilities is ... else renderer_capabilities
        return A2uiRequestProcessor(
            self._generator.negotiate_catalogs(capabilities),
            self.examples,
            inference_format_factory or self.factory,
            format=None if inference_format_factory else self._format,
            state=state,
        )
