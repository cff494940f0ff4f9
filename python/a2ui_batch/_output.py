"""The base classes of results that a command would print or write to a file."""

from __future__ import annotations

import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _native
from ._errors import A2uiWarning
from ._types import StrPath


class CommandOutput(dict[str, Any]):
    """The JSON object of a command. Its keys are also attributes, and `str` gives its text."""

    def __init__(self, json_text: str, text: str) -> None:
        super().__init__(json.loads(json_text))
        self._text = text

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"{type(self).__name__} has no attribute or key {name!r}")
        return self[name]

    def to_dict(self) -> dict[str, Any]:
        """Returns the keys as a plain dict."""
        return dict(self)

    def to_json(self) -> str:
        """Returns the keys as one line of JSON."""
        return json.dumps(self, separators=(",", ":"))

    def __str__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(str(self))


class HtmlPage(ABC):
    """One HTML page that loads nothing. A notebook shows it in a sandboxed frame."""

    @abstractmethod
    def to_html(self) -> str:
        """Returns the whole page."""

    def save(self, path: StrPath) -> None:
        """Writes the page to the file at `path`."""
        Path(path).write_text(self.to_html(), encoding="utf-8")

    def _repr_html_(self) -> str:
        return _native.embed_page(self.to_html())


def emit_warnings(messages: Iterable[object]) -> None:
    """Emits an `A2uiWarning` for each of `messages`, at the caller of the calling function."""
    for message in messages:
        warnings.warn(str(message), A2uiWarning, stacklevel=3)


def parse_json_lines(text: str) -> list[dict[str, Any]]:
    """Parses JSON Lines. `str.splitlines` would also split at U+2028 inside a string."""
    return [json.loads(line) for line in text.split("\n") if line]
