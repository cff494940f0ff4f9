"""Converts response parts to A2A parts, as dicts in that protocol's JSON form."""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from typing import Any, TypeAlias, overload

from . import _native
from ._errors import A2uiError, ErrorPart, StreamPart
from ._native import A2uiPart, ResponseStream
from ._parts import TextPart

A2aPart: TypeAlias = dict[str, Any]


def to_a2a_parts(parts: Iterable[StreamPart]) -> list[A2aPart]:
    """Returns a text part for text and a data part for each message. Skips an `ErrorPart`."""
    converted = []
    for part in parts:
        if isinstance(part, TextPart):
            converted += _native.convert_text_to_a2a(part.text)
        elif isinstance(part, A2uiPart):
            converted += _native.convert_messages_to_a2a(part)
        elif not isinstance(part, ErrorPart):
            raise TypeError(f"expected a TextPart or an A2uiPart, not {type(part).__name__}")
    return converted


@overload
def stream_response_to_parts(
    stream: ResponseStream, chunks: AsyncIterable[str | bytes]
) -> AsyncIterator[A2aPart]: ...
@overload
def stream_response_to_parts(
    stream: ResponseStream, chunks: Iterable[str | bytes]
) -> Iterator[A2aPart]: ...
def stream_response_to_parts(
    stream: ResponseStream, chunks: AsyncIterable[str | bytes] | Iterable[str | bytes]
) -> AsyncIterator[A2aPart] | Iterator[A2aPart]:
    """Feeds `chunks` to `stream`, closes it, and yields A2A parts as they become ready.

    The result is asynchronous if `chunks` is. A failure is raised after the parts before it.
    """
    if not isinstance(stream, ResponseStream):
        raise TypeError(f"expected a ResponseStream, not {type(stream).__name__}")
    if isinstance(chunks, AsyncIterable):
        return _convert_async_chunks(stream, chunks)
    return _convert_chunks(stream, iter(chunks))


def _run_and_convert(
    operation: Callable[..., list[StreamPart]], *arguments: str | bytes
) -> Iterator[A2aPart]:
    """Yields the parts that `operation` returns, or else its partial results before its error."""
    try:
        parts = operation(*arguments)
    except A2uiError as error:
        # Clear the attribute, so that a caller who also sends it does not send parts twice.
        partial_results = error.partial_results
        error.partial_results = []
        yield from to_a2a_parts(partial_results)
        raise
    yield from to_a2a_parts(parts)


def _convert_chunks(stream: ResponseStream, chunks: Iterable[str | bytes]) -> Iterator[A2aPart]:
    for chunk in chunks:
        yield from _run_and_convert(stream.feed, chunk)
    yield from _run_and_convert(stream.close)


async def _convert_async_chunks(
    stream: ResponseStream, chunks: AsyncIterable[str | bytes]
) -> AsyncIterator[A2aPart]:
    async for chunk in chunks:
        for part in _run_and_convert(stream.feed, chunk):
            yield part
    for part in _run_and_convert(stream.close):
        yield part
