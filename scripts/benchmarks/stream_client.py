"""A minimal client that holds thousands of streams of `serve` open on one thread."""

import json
import selectors
import socket
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from .table import BenchError

WEBSOCKET_CLOSE_FRAME = b"\x88\x02\x03\xe8"


def build_request(protocol: str, record: str) -> bytes:
    """Uses HTTP/1.0 except for WebSocket, so that the reply is unchunked and ends at EOF."""
    query = f"?record={quote(record)}"
    if protocol == "sse":
        return f"GET /stream{query} HTTP/1.0\r\n\r\n".encode()
    if protocol == "a2a":
        call = {"jsonrpc": "2.0", "id": 1, "method": "message/stream", "params": {"message": {}}}
        body = json.dumps(call)
        return f"POST /{query} HTTP/1.0\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()
    return (
        f"GET /ws{query} HTTP/1.1\r\nhost: x\r\nconnection: upgrade\r\nupgrade: websocket\r\n"
        f"sec-websocket-version: 13\r\nsec-websocket-key: {'A' * 22}==\r\n\r\n"
    ).encode()


def iter_websocket_messages(body: bytes) -> Iterator[Any]:
    while body.startswith(b"\x81"):
        start = {126: 4, 127: 10}.get(body[1], 2)
        end = start + (int.from_bytes(body[2:start], "big") or body[1])
        yield json.loads(body[start:end])
        body = body[end:]


def parse_messages(protocol: str, reply: bytes) -> list[Any]:
    """Returns the A2UI messages in the HTTP response `reply`."""
    body = reply.partition(b"\r\n\r\n")[2]
    if protocol == "ws":
        return list(iter_websocket_messages(body))
    lines = (line for line in body.splitlines() if line.startswith(b"data: "))
    events = [json.loads(line.removeprefix(b"data: ")) for line in lines]
    if protocol == "sse":
        return events
    messages = (event["result"]["status"].get("message", {"parts": []}) for event in events)
    return [part["data"] for message in messages for part in message["parts"] if "data" in part]


def fetch_replies(port: int, requests: list[bytes]) -> list[bytearray]:
    """Opens a connection for each request, and returns the complete replies."""
    replies = [bytearray() for _ in requests]
    with selectors.DefaultSelector() as selector:
        for text, reply in zip(requests, replies, strict=True):
            connection = socket.create_connection(("127.0.0.1", port))
            connection.sendall(text)
            selector.register(connection, selectors.EVENT_READ, (connection, reply))
        while selector.get_map():
            ready = selector.select(60)
            if not ready:
                raise BenchError("no stream sent data for 60 s")
            for key, _ in ready:
                connection, reply = key.data
                received = connection.recv(1 << 16)
                reply += received
                if not received or reply.endswith(WEBSOCKET_CLOSE_FRAME):
                    selector.unregister(connection)
                    connection.close()
    return replies
