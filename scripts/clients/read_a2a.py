"""Reads `serve` with the installed a2a-sdk, 0.3 or 1.x, and compares each turn with `replay`.

Usage: python read_a2a.py PROGRAM DATASET
"""

import asyncio
import contextlib
import json
import subprocess
import sys
import uuid
from collections.abc import Iterator
from importlib import import_module, metadata
from typing import Any

# Imported by name, because these modules have different contents in SDK 0.3 and 1.x.
httpx: Any = import_module("httpx")
clients: Any = import_module("a2a.client")
types: Any = import_module("a2a.types")

SDK_VERSION = metadata.version("a2a-sdk")
IS_SDK_1 = not SDK_VERSION.startswith("0.")
MIME_TYPES = {"application/json+a2ui", "application/a2ui+json"}

Json = dict[str, Any]
Turn = tuple[str, list[Json]]
"""The text and the messages of one response."""


def replay_turns(program: str, dataset: str, *flags: str) -> list[list[Turn]]:
    """Returns the turns of each record, as `replay` prints them."""
    output = subprocess.check_output([program, "replay", "--json", *flags, dataset])
    records: dict[str, dict[int, Turn]] = {}
    for line in map(json.loads, output.splitlines()):
        turns = records.setdefault(line["id"], {})
        text, messages = turns.get(line["turn"], ("", []))
        turns[line["turn"]] = (text + line.get("text", ""), messages + line.get("a2ui", []))
    return [list(turns.values()) for turns in records.values()]


def convert_to_json(model: Any) -> Json:
    """Returns the SDK's parsed `model` as JSON, which omits any field that the SDK ignored."""
    if IS_SDK_1:
        return dict(import_module("google.protobuf.json_format").MessageToDict(model))
    return dict(model.model_dump(mode="json", by_alias=True))


async def send_message(client: Any, context_id: str | None) -> tuple[str, Turn]:
    """Sends one message. Returns the context id that the agent assigned, and its response."""
    fields = {"message_id": str(uuid.uuid4()), "context_id": context_id}
    if IS_SDK_1:
        message = types.Message(role="ROLE_USER", parts=[types.Part(text="Hello")], **fields)
        replies = client.send_message(types.SendMessageRequest(message=message))
        events = [getattr(reply, reply.WhichOneof("payload")) async for reply in replies]
    else:
        message = types.Message(role="user", parts=[types.TextPart(text="Hello")], **fields)
        events = [update or task async for task, update in client.send_message(message)]
    statuses = [convert_to_json(event.status) for event in events]
    assert statuses[-1]["state"] in ("completed", "TASK_STATE_COMPLETED"), statuses[-1]
    parts = [part for status in statuses for part in (status.get("message") or {}).get("parts", [])]
    data_parts = [part for part in parts if "data" in part]
    assert all(part["metadata"]["mimeType"] in MIME_TYPES for part in data_parts)
    text = "".join(part.get("text", "") for part in parts)
    return events[-1].context_id, (text, remove_deletions([part["data"] for part in data_parts]))


def remove_deletions(messages: list[Json]) -> list[Json]:
    """Removes the deletions that `serve` inserts before a later turn creates a surface again."""
    return [
        message
        for message, following in zip(messages, [*messages[1:], {}], strict=False)
        if not ("deleteSurface" in message and "createSurface" in following)
    ]


async def check_get_and_cancel(url: str) -> None:
    """Starts a task of an agent that waits for an hour, without waiting for it."""
    async with httpx.AsyncClient(trust_env=False) as http:
        card = await clients.A2ACardResolver(http, url).get_agent_card()
        config = clients.ClientConfig(httpx_client=http, streaming=False, polling=True)
        client = clients.ClientFactory(config).create(card)
        if IS_SDK_1:
            message = types.Message(role="ROLE_USER", parts=[types.Part(text="Hi")], message_id="m")
            replies = client.send_message(types.SendMessageRequest(message=message))
            (task,) = [reply.task async for reply in replies]
            get_request = types.GetTaskRequest(id=task.id)
            cancel_request = types.CancelTaskRequest(id=task.id)
        else:
            message = types.Message(role="user", parts=[types.TextPart(text="Hi")], message_id="m")
            (task,) = [task async for task, _ in client.send_message(message)]
            get_request = types.TaskQueryParams(id=task.id)
            cancel_request = types.TaskIdParams(id=task.id)
        tasks = [
            await client.get_task(get_request),
            await client.cancel_task(cancel_request),
            await client.get_task(get_request),
        ]
    states = [convert_to_json(task.status)["state"].lower().split("_")[-1] for task in tasks]
    assert states == ["working", "canceled", "canceled"], states
    print(f"a2a-sdk {SDK_VERSION}: a task was read and canceled")


async def compare_conversations(url: str, records: list[list[Turn]], *, is_streaming: bool) -> None:
    async with httpx.AsyncClient(trust_env=False) as http:
        card = await clients.A2ACardResolver(http, url).get_agent_card()
        uris = [extension.uri for extension in card.capabilities.extensions]
        assert uris
        assert all(uri.startswith("https://a2ui.org/a2a-extension/") for uri in uris)
        config = clients.ClientConfig(httpx_client=http, streaming=is_streaming)
        client = clients.ClientFactory(config).create(card)
        for turns in records:
            context_id = None
            for expected in turns:
                context_id, actual = await send_message(client, context_id)
                assert actual == expected, (actual, expected)
    message_count = sum(len(messages) for turns in records for _, messages in turns)
    assert message_count > 0
    mode = "streamed" if is_streaming else "not streamed"
    print(f"a2a-sdk {SDK_VERSION}, {mode}: {message_count} messages equal")


@contextlib.contextmanager
def start_agent(program: str, *arguments: str) -> Iterator[str]:
    """Runs `serve`, and yields its URL."""
    command = [program, "serve", "--json", "--port", "0", "--duration", "60s", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def main(program: str, dataset: str) -> None:
    with start_agent(program, dataset) as url:
        asyncio.run(compare_conversations(url, replay_turns(program, dataset), is_streaming=True))
        unchunked_records = replay_turns(program, dataset, "--chunk-size", "9999999")
        asyncio.run(compare_conversations(url, unchunked_records, is_streaming=False))
    with start_agent(program, dataset, "--first-delay", "1h") as url:
        asyncio.run(check_get_and_cancel(url))


if __name__ == "__main__":
    main(*sys.argv[1:])
