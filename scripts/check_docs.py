#!/usr/bin/env python3
"""Checks the docs' relative links, and runs every `sh` example that calls the program.

Usage: check_docs.py PROGRAM

A line that starts a server is left running until the end of its page. Needs curl, jq and npm.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM_CALL = re.compile("^a2ui-batch |npm start", re.MULTILINE)
CODE_BLOCK = re.compile("^```.*?^```", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile("`[^`]*`")
HEADING = re.compile("^#+ (.+)", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?![a-z]+:)([^)\s]+)\)")
SERVER_TIMEOUT_SECONDS = 120
#: Maps each command that starts a server to the port that it has in the docs.
SERVER_PORTS = {"npm start": 8080, "a2ui-batch serve": 10002}


def read_without_code_blocks(page: Path) -> str:
    """Returns the Markdown of `page` without its fenced code blocks."""
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def list_anchors(page: Path) -> set[str]:
    """Returns the anchors that GitHub gives to the headings of `page`."""
    headings = HEADING.findall(read_without_code_blocks(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def find_broken_links(page: Path) -> list[str]:
    """Returns a message for each relative link in `page` whose file or anchor does not exist."""
    messages = []
    for link in RELATIVE_LINK.findall(CODE_SPAN.sub("", read_without_code_blocks(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            messages.append(f"{page.relative_to(ROOT)}: broken link: {link}")
    return messages


def is_port_in_use(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return True
        return False


def start_server(line: str, port: int, cleanup: ExitStack) -> None:
    """Runs `line` until `cleanup` closes. Returns when `port` is in use."""
    if is_port_in_use(port):
        sys.exit(f"the examples need port {port}, which is in use")
    server = subprocess.Popen(["bash", "-ec", line], stdout=subprocess.DEVNULL, process_group=0)
    cleanup.callback(server.wait)
    cleanup.callback(os.killpg, server.pid, signal.SIGTERM)
    deadline = time.monotonic() + SERVER_TIMEOUT_SECONDS
    while not is_port_in_use(port):
        if server.poll() is not None or time.monotonic() > deadline:
            sys.exit(f"no server listens on port {port} after: {line}")
        time.sleep(0.2)


def run_page(text: str) -> int:
    """Runs the examples in the Markdown `text`, and returns their count."""
    examples = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    examples = [example for example in examples if PROGRAM_CALL.search(example)]
    with ExitStack() as cleanup:
        for example in examples:
            first_line, _, other_lines = example.partition("\n")
            port = next(
                (port for prefix, port in SERVER_PORTS.items() if prefix in first_line), None
            )
            if port:
                start_server(first_line, port, cleanup)
            command = ["bash", "-eo", "pipefail", "-c", other_lines if port else example]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return len(examples)


def main() -> None:
    pages = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benches/*.md")])
    broken_links = [message for page in pages for message in find_broken_links(page)]
    if broken_links:
        sys.exit("\n".join(broken_links))
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve().parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        shutil.copytree(
            ROOT / "examples", "examples", ignore=shutil.ignore_patterns("node_modules")
        )
        counts = {page.name: run_page(page.read_text(encoding="utf-8")) for page in pages}
    print("examples run:", {name: count for name, count in counts.items() if count})
    if not any(counts.values()):
        sys.exit("the docs have no example")


if __name__ == "__main__":
    main()
