"""Verdicts and diagnostics, parsed from the JSON that the library writes for them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Generic, Literal, TypeVar, overload

from . import _native

Status = Literal["valid", "invalid", "no_ui", "unreadable"]
_T = TypeVar("_T")

#: The `source` of a verdict on an item.
_ITEM_SOURCE = "<python>"

#: A dataset of chats has columns with the names of these counts.
_RENAMED_KEYS = {"messages": "message_count", "turns": "turn_count"}

#: What replaces a null, which has no type.
_PLACEHOLDERS = {
    "format": "",
    "protocol": "",
    "chunks_to_first_message": -1,
    "chunks_to_first_render": -1,
}


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning, with its location and a suggested fix.

    `turn` and `chunk` count from 0. `line` and `column` count from 1, within the response.
    """

    code: str
    category: Literal["parse", "validation", "catalog"]
    message: str
    help: str | None = None
    turn: int | None = None
    chunk: int | None = None
    line: int | None = None
    column: int | None = None
    path: str | None = None
    surface: str | None = None
    component: str | None = None
    subject: str | None = None
    stage: str | None = None
    #: The safety and the edits of its fix, as in the JSON verdict.
    fix: dict[str, Any] | None = field(default=None, hash=False)

    @property
    def surface_id(self) -> str | None:
        """The SDK's name for `surface`."""
        return self.surface

    def to_dict(self) -> dict[str, Any]:
        """Returns the diagnostic as it appears in a JSON verdict."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def __str__(self) -> str:
        location = f" (line {self.line}, column {self.column})" if self.line else ""
        return f"{self.code}: {self.message}{location}" + (f"; {self.help}" if self.help else "")


def _build_diagnostic(fields: Mapping[str, Any]) -> Diagnostic:
    return Diagnostic(**{k: v for k, v in fields.items() if k in Diagnostic.__dataclass_fields__})


def parse_diagnostics(lines: Iterable[str]) -> list[Diagnostic]:
    """Parses one diagnostic from each JSON string in `lines`."""
    return [_build_diagnostic(json.loads(line)) for line in lines]


class _DiagnosticDicts(list[dict[str, Any]]):
    """Diagnostics as dicts. `datasets` stores them as a list of JSON strings.

    It takes a column's type from the first rows, and an empty list has none. An array does.
    """

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        return numpy.array([json.dumps(fields) for fields in self], dtype=dtype or str)


class _Field(Generic[_T]):
    """A descriptor that reads the field of the JSON verdict with the attribute's name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, verdict: None, owner: type) -> _Field[_T]: ...
    @overload
    def __get__(self, verdict: Verdict, owner: type) -> _T: ...
    def __get__(self, verdict: Verdict | None, owner: type) -> Any:
        return self if verdict is None else verdict._get_fields().get(self._name)


class Verdict:
    """The result of checking one record, with the fields of a line of `check --json`.

    `status` needs no parsing. The other fields are parsed on first access.
    """

    __slots__ = ("_feedback", "_fields", "_line", "_requires_ui", "counts_as_valid", "status")

    id = _Field[str | int | float]()
    source = _Field[str]()
    row = _Field[int]()
    turn = _Field[int | None]()
    score = _Field[float]()
    format = _Field[str | None]()
    protocol = _Field[str | None]()
    turns = _Field[int]()
    messages = _Field[int]()
    components = _Field[int]()
    depth = _Field[int]()
    chunks = _Field[int | None]()
    chunks_to_first_message = _Field[int | None]()
    chunks_to_first_render = _Field[int | None]()
    #: With `facts=True`: `components`, `bindings`, `actions`, `functions` and `fingerprint`.
    facts = _Field[dict[str, Any] | None]()

    def __init__(
        self,
        line: str,
        status: Status,
        counts_as_valid: bool = False,
        feedback: str | None = None,
        requires_ui: bool = False,
    ) -> None:
        # Stored pickles may have only `line` and `status`.
        self._line = line
        self._feedback = feedback
        self._requires_ui = requires_ui
        #: Whether it is valid, or has no UI where its assertions expect none.
        self.counts_as_valid = counts_as_valid or status == "valid"
        self._fields: dict[str, Any] | None = None
        self.status = status

    def _get_fields(self) -> dict[str, Any]:
        if self._fields is None:
            self._fields = self._parse_line()
        return self._fields

    def _parse_line(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self._line)
        if "score" in fields:
            fields["score"] = float(fields["score"])
        return fields

    @property
    def valid(self) -> bool:
        """Whether the record holds messages, and they have no error."""
        return self.status == "valid"

    @property
    def errors(self) -> list[Diagnostic]:
        """Every error, by turn and then in the order of the text."""
        return [_build_diagnostic(fields) for fields in self._get_fields()["errors"]]

    @property
    def warnings(self) -> list[Diagnostic]:
        """Every warning, in the same order."""
        return [_build_diagnostic(fields) for fields in self._get_fields()["warnings"]]

    @property
    def code(self) -> str | None:
        """The code of the first error, which serves as the class of the failure."""
        return next((error["code"] for error in self._get_fields()["errors"]), None)

    def to_json(self) -> str:
        """Returns the line that `a2ui-batch check --json` prints."""
        return self._line

    def to_dict(self, prefix: str = "") -> dict[str, Any]:
        """Returns the JSON verdict as a new dict, with `prefix` before each key.

        The verdict on an item is made to be merged into its row, as `datasets.map` does. So it has
        no `id`, `source` or `row`, and `messages` and `turns` are `message_count` and `turn_count`.
        Each key has one type: a null is `""` or -1, and `facts` is JSON text.
        """
        fields = self._parse_line()
        if fields["source"] == _ITEM_SOURCE:
            fields = _convert_to_columns(fields)
        return {prefix + key: value for key, value in fields.items()}

    def feedback(self) -> str:
        """Returns the errors as text for a retry prompt, or `""` if there is nothing to fix."""
        if self._feedback is None:
            return "\n".join(map(str, self.errors))
        return self._feedback

    def _repr_html_(self) -> str:
        return _native.format_verdict_html(self._line)

    def __bool__(self) -> bool:
        # Otherwise `if check(response):` would pass every response.
        return self.counts_as_valid

    def __eq__(self, other: object) -> bool:
        return self._line == other._line if isinstance(other, Verdict) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._line)

    def __reduce__(self) -> tuple[type[Verdict], tuple[Any, ...]]:
        fields = self._line, self.status, self.counts_as_valid, self._feedback, self._requires_ui
        return Verdict, fields

    def __repr__(self) -> str:
        codes = "".join(f" {code}" for code in dict.fromkeys(error.code for error in self.errors))
        return f"<Verdict {self.status}{codes}>"


def _convert_to_columns(fields: dict[str, Any]) -> dict[str, Any]:
    columns: dict[str, Any] = {
        _RENAMED_KEYS.get(key, key): _PLACEHOLDERS[key] if value is None else value
        for key, value in fields.items()
        if key not in ("id", "source", "row")
    }
    for key in ("errors", "warnings"):
        columns[key] = _DiagnosticDicts(columns[key])
    if "facts" in columns:
        columns["facts"] = json.dumps(columns["facts"])
    return columns
