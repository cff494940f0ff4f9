"""Streams, and the state that the caller shares with them."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable

import pytest

import a2ui_batch as a2ui
from a2ui_batch import A2uiPart, ErrorPart, Parser, RendererState, TextPart
from samples import (
    FOLLOW_UP_RESPONSE,
    INVALID_RESPONSE,
    VALID_RESPONSE,
    build_block,
    build_column,
    build_create,
    build_message,
    build_text,
    build_update,
)

parser = Parser()
LONG_RESPONSE = "Voilà 😀 " + build_block(
    build_create(),
    build_update(build_column("a", "b"), build_text("First " * 30, "a"), build_text("Second", "b")),
    build_message("updateDataModel", value={"items": list(range(30))}),
)
TRUNCATED_RESPONSE = VALID_RESPONSE[: VALID_RESPONSE.index("Hello") + 3]


def apply_parts(parts: Iterable[a2ui.ResponsePart], client: RendererState) -> None:
    for part in parts:
        if isinstance(part, A2uiPart):
            client.apply(part.a2ui)


@pytest.mark.parametrize("deltas", [False, True])
@pytest.mark.parametrize("chunk_size", [1, 7, 10_000])
def test_state_matches_emitted_messages_after_every_chunk(chunk_size: int, deltas: bool) -> None:
    state, client, whole, data = (
        RendererState(),
        RendererState(),
        RendererState(),
        LONG_RESPONSE.encode(),
    )
    stream = parser.open_stream(state=state, deltas=deltas)
    assert stream.state is state
    for start in range(0, len(data), chunk_size):
        apply_parts(stream.feed(data[start : start + chunk_size]), client)
        assert state.snapshot() == client.snapshot()
    apply_parts(stream.close(), client)
    parser.parse_response(LONG_RESPONSE, state=whole)
    assert state.snapshot() == client.snapshot() == whole.snapshot()


def test_close_returns_buffered_text_and_ends_the_stream() -> None:
    stream = parser.open_stream()
    assert stream.feed("So <a2") == [TextPart("So")]
    assert stream.close() == [TextPart(" <a2")]
    assert stream.closed
    assert stream.close() == []
    with pytest.raises(a2ui.A2uiStateError, match="has ended"):
        stream.feed("more")


def test_stream_error_has_partial_results() -> None:
    state = RendererState()
    stream = parser.open_stream(state=state)
    with pytest.raises(a2ui.A2uiValidationError) as caught:
        stream.feed(VALID_RESPONSE + build_block(build_update(build_text(7))))
    assert caught.value.partial_results == parser.parse_response(VALID_RESPONSE)
    assert state.snapshot()["s"]["components"] == [build_text()]
    assert stream.closed


@pytest.mark.parametrize("ending", ["closed", "dropped", "state_modified", "replaced"])
def test_interrupted_stream_keeps_emitted_state(ending: str) -> None:
    state = RendererState()
    stream = parser.open_stream(state=state)
    stream.feed(TRUNCATED_RESPONSE)
    assert stream.in_block
    if ending == "closed":
        with pytest.raises(a2ui.A2uiParseError):
            stream.close()
    elif ending == "dropped":
        del stream
    elif ending == "state_modified":
        state.check_topology()
        assert stream.closed
        with pytest.raises(a2ui.A2uiStateError):
            stream.close()
    else:
        newer = parser.open_stream(state=state)
        with pytest.raises(a2ui.A2uiStateError):
            stream.feed("lo")
        del stream
        assert not newer.closed
    assert state.snapshot()["s"]["components"] == [build_text("Hel")]
    parser.parse_response(FOLLOW_UP_RESPONSE, state=state)


def test_transaction_rolls_back_an_open_stream() -> None:
    state = RendererState()

    def feed_then_disconnect() -> None:
        with state.transaction():
            stream = parser.open_stream(state=state)
            stream.feed(TRUNCATED_RESPONSE)
            assert "s" in state
            raise ConnectionError

    with pytest.raises(ConnectionError):
        feed_then_disconnect()
    assert "s" not in state


def test_stream_options_take_effect() -> None:
    failed, _, accepted = parser.open_stream(keep_going=True).feed(
        INVALID_RESPONSE + VALID_RESPONSE
    )
    assert isinstance(failed, ErrorPart)
    assert (failed.error.diagnostics[0].code, len(accepted.a2ui)) == ("bad_value", 2)
    assert Parser(progressive_keys=()).open_stream().feed(TRUNCATED_RESPONSE)[-1].a2ui == [
        build_create()
    ]
    assert parser.open_stream(wrapped=False).feed(json.dumps([build_create()])) == [
        A2uiPart([build_create()])
    ]


def test_invalid_chunk_is_rejected() -> None:
    stream = parser.open_stream()
    with pytest.raises(TypeError):
        stream.feed(None)
    with pytest.raises(UnicodeEncodeError):
        stream.feed("\ud83d")
    assert stream.feed("Fine") == [TextPart("Fine")]
    with pytest.raises(a2ui.A2uiParseError, match="UTF-8"):
        stream.feed(b"\xff")


def test_a2a_parts_whole_streamed_and_asynchronous() -> None:
    metadata = {"mimeType": "application/json+a2ui"}
    data = [
        {"kind": "data", "data": item, "metadata": metadata}
        for item in (build_create(), build_update(build_text()))
    ]
    expected = [{"kind": "text", "text": "Voilà."}, *data]
    assert a2ui.to_a2a_parts(parser.parse_response(VALID_RESPONSE)) == expected
    assert a2ui.to_a2a_parts([A2uiPart([build_create()])]) == data[:1]
    assert list(a2ui.stream_response_to_parts(parser.open_stream(), [VALID_RESPONSE])) == expected
    received = []

    async def generate_chunks() -> AsyncIterator[str]:
        yield VALID_RESPONSE + INVALID_RESPONSE

    async def receive_parts() -> None:
        async for part in a2ui.stream_response_to_parts(parser.open_stream(), generate_chunks()):
            received.append(part)

    with pytest.raises(a2ui.A2uiValidationError):
        asyncio.run(receive_parts())
    assert received == expected


@pytest.mark.parametrize(
    "value", [r'"a\ud83d\ude00\n\ud800b"', '"a\nb"', "[1e300, 99999999999999999999,]", "“a”"]
)
def test_every_emission_of_unusual_json_can_be_read(value: str) -> None:
    update = build_message("updateDataModel", value={"text": "VALUE", "last": 1})
    response = build_block(build_create(), update).replace('"VALUE"', value)
    stream = parser.open_stream()
    messages = [it for character in response for part in stream.feed(character) for it in part.a2ui]
    assert messages[-1] == parser.parse_response(response)[0].a2ui[-1]
