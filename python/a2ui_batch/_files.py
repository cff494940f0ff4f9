"""Reads the files that options name."""

import json
import os

from ._types import StrPath


def read_text_file(path: StrPath) -> str:
    """Returns the text of a JSON or YAML file in UTF-8, UTF-16 or UTF-32."""
    # `open` alone would take an integer for a file descriptor, and close it.
    with open(os.fspath(path), "rb") as file:
        content = file.read()
    return content.decode(json.detect_encoding(content))
