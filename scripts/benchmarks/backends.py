"""The loopback backends that `load` is measured against."""

import asyncio
import contextlib
import os
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from .table import BenchError

#: Requests per second. It is not a multiple of the step, so that no stage is a borderline case.
BACKEND_CAPACITY = 450

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off; keepalive_requests 1000000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:%d; return 204; }
}
"""


@contextlib.contextmanager
def start_limited_backend() -> Iterator[str]:
    """Yields the URL of a backend that answers BACKEND_CAPACITY requests a second, from a queue."""
    loop = asyncio.new_event_loop()
    idle_time = 0.0

    async def answer_requests(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal idle_time
        with contextlib.closing(writer), contextlib.suppress(EOFError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
                # The deadlines are absolute, so a late timer does not lower the capacity.
                idle_time = max(idle_time, loop.time()) + 1 / BACKEND_CAPACITY
                await asyncio.sleep(idle_time - loop.time())
                writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    server = loop.run_until_complete(asyncio.start_server(answer_requests, "127.0.0.1", 0))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    finally:
        asyncio.run_coroutine_threadsafe(asyncio.sleep(0.1), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()


@contextlib.contextmanager
def start_nginx(directory: Path) -> Iterator[str]:
    """Starts nginx on the last core, returning 204 for every request, and yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (directory / "nginx.conf").write_text(NGINX_CONFIG % port)
    command = [
        *build_taskset_prefix(-1),
        "nginx",
        "-e",
        "stderr",
        "-p",
        str(directory),
        "-c",
        "nginx.conf",
    ]
    with subprocess.Popen(command) as server:
        try:
            while not (directory / "nginx.pid").exists():
                if server.poll() is not None:
                    raise BenchError(f"nginx exited with {server.returncode}")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def build_taskset_prefix(core_index: int) -> list[str]:
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[core_index])]
