"""Passes the three rows of a stress input to one operation of the Python package.

Usage: python_driver.py OPERATION INPUT MAX_RECORD_MEMORY [CATALOG]. It fails unless the first and
the last row are valid. The second may be rejected, but only with a verdict or an `A2uiError`.
"""

import contextlib
import importlib
import json
import sys
from typing import Any

STREAM_CHUNK_CHARS = 40


def read_responses(path: str) -> list[str]:
    """Returns the responses of the rows that have one as text."""
    with open(path, "rb") as file:
        lines = [line for line in file if b'"response":"' in line[:30]]
    return [json.loads(line)["response"] for line in lines]


def detect_format(response: str) -> str:
    prefixes = {"<a2ui-json>": "json", "<a2ui>\n(": "atom", "<a2ui>\n<": "elemental"}
    return next((name for it, name in prefixes.items() if response.startswith(it)), "express")


def stream_response(parser: Any, response: str) -> None:
    stream = parser.open_stream(deltas=True)
    for start in range(0, len(response), STREAM_CHUNK_CHARS):
        stream.feed(response[start : start + STREAM_CHUNK_CHARS])
    stream.close()


def main() -> None:
    # The package is installed only for the interpreter that runs this file.
    package = importlib.import_module("a2ui_batch")
    operation, path, limit, *catalog_paths = sys.argv[1:]
    options = {"catalogs": catalog_paths or None, "max_record_memory": int(limit)}
    checker = package.Checker(**options)
    if operation == "check_files":
        verdicts = checker.check_files(path)
        assert len(verdicts) == 3, verdicts
    elif operation == "check_many":
        verdicts = checker.check_many(read_responses(path))
    elif operation == "check":
        streaming_checker = package.Checker(stream=True, **options)
        verdicts = [streaming_checker.check(response) for response in read_responses(path)]
    else:
        run = stream_response if operation == "stream" else package.Parser.parse_response
        first, *middle, last = read_responses(path)
        run(package.Parser(), first)
        for response in middle:
            with contextlib.suppress(package.A2uiError):
                run(package.Parser(format=detect_format(response), **options), response)
        run(package.Parser(), last)
        return
    assert verdicts[0].status == verdicts[-1].status == "valid", verdicts
    assert all(error.code != "internal_error" for it in verdicts for error in it.errors), verdicts


if __name__ == "__main__":
    main()
