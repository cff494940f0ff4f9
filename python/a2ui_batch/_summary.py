"""Statistics of many verdicts: the summary, the HTML report, and the changes between two runs."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._checker import DEFAULT_CHECKER, Checker
from ._columns import get_pandas_index
from ._options import Options
from ._output import CommandOutput, HtmlPage, emit_warnings, parse_json_lines
from ._verdict import Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: Verdicts, or the lines of `check --json` as text or as dicts.
Verdicts: TypeAlias = Iterable[Verdict | str | Mapping[str, Any]]
FieldPaths: TypeAlias = str | Sequence[str]
LabelPaths: TypeAlias = tuple[list[str], str | None, list[str]]


class Summary(CommandOutput):
    """The object of `check --summary`, with keys such as `valid_rate`, `codes` and `groups`."""

    def __init__(self, json_text: str, text: str, markdown: str, html: str) -> None:
        super().__init__(json_text, text)
        self._markdown = markdown
        self._html = html

    def to_markdown(self) -> str:
        """Returns the tables of `check --markdown`."""
        return self._markdown

    def _repr_html_(self) -> str:
        return self._html


@dataclass(frozen=True)
class Report(HtmlPage):
    """The page of `check --report`, and the `summary` that it shows."""

    _html: str = field(repr=False)
    summary: Summary = field(repr=False)

    def to_html(self) -> str:
        """Returns the whole page."""
        return self._html


class Diff(CommandOutput):
    """The object of `diff --summary`, with keys such as `broke`, `fixed` and `p_value`.

    Attributes:
        changes: The lines of `diff --json`.
    """

    def __init__(self, json_text: str, change_lines: str, text: str) -> None:
        super().__init__(json_text, text)
        self.changes = parse_json_lines(change_lines)


def _list_paths(paths: FieldPaths) -> list[str]:
    if not isinstance(paths, Sequence):
        type_name = type(paths).__name__
        raise TypeError(f"expected the names of fields, not {type_name}; their values go in rows=")
    return [paths] if isinstance(paths, str) else list(paths)


def _list_label_fields(label_paths: LabelPaths) -> list[str]:
    group_by, sample_field, metrics = label_paths
    return [*group_by, *([] if sample_field is None else [sample_field]), *metrics]


def _serialize_verdict(verdict: object) -> str:
    if isinstance(verdict, Verdict):
        return verdict.to_json()
    if isinstance(verdict, str):
        return verdict
    if isinstance(verdict, Mapping):
        return json.dumps(dict(verdict))
    raise TypeError(f"expected a Verdict, not {type(verdict).__name__}")


def _list_verdicts(verdicts: Verdicts) -> list[object]:
    if isinstance(verdicts, str | Mapping) or not isinstance(verdicts, Iterable):
        type_name = type(verdicts).__name__
        raise TypeError(f"expected verdicts, as from check_many or check_files, not {type_name}")
    return list(verdicts)


def _serialize_verdicts(verdicts: Verdicts) -> list[str]:
    return [_serialize_verdict(verdict) for verdict in _list_verdicts(verdicts)]


def summarize(
    verdicts: Verdicts,
    rows: Any = None,
    *,
    group_by: FieldPaths = (),
    sample_field: str | None = None,
    metrics: FieldPaths = (),
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Returns the counts, rates and intervals of `verdicts`, in total and for each group.

    Args:
        rows: The dicts or the table that the fields are read from, with one row for each checked
            item, in the same order. By default they are read from the verdicts.
        group_by: The fields whose values are ranked. `source` and `directory` need no rows.
        sample_field: The field that names the task. It adds pass@k and clusters the intervals.
        metrics: The numeric fields to summarize.
        checker: The checker of `verdicts`. For verdicts that are JSON, its `require_ui` decides
            `pass_rate`.

    Raises:
        ValueError: No row has a field of `group_by` or `sample_field`, or the counts of rows and
            verdicts differ.
    """
    listed = _list_verdicts(verdicts)
    if any(isinstance(verdict, Verdict) and verdict._requires_ui for verdict in listed):
        options.setdefault("require_ui", True)
    checker = (checker or DEFAULT_CHECKER).with_options(**options)
    lines = [_serialize_verdict(verdict) for verdict in listed]
    paths = (_list_paths(group_by), sample_field, _list_paths(metrics))
    if rows is None:
        forms, notes = _native.summarize_verdicts(checker._native_checker, lines, None, paths)
    else:
        if get_pandas_index(rows) is not None and hasattr(rows, "columns"):
            # A frame with one column would otherwise give its cells, without the column's name.
            rows = rows.to_dict("records")
        with DEFAULT_CHECKER._open_items(rows) as (_, items):
            forms, notes = _native.summarize_verdicts(checker._native_checker, lines, items, paths)
    emit_warnings(notes)
    return Summary(*forms)


def report(
    responses: Any,
    column: str | None = None,
    *,
    group_by: FieldPaths = (),
    sample_field: str | None = None,
    metrics: FieldPaths = (),
    title: str = "A2UI check",
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> Report:
    """Checks `responses`, and returns a page with their summary and drawn examples.

    The fields are those of `summarize`, and are read from the rows of `responses`.
    """
    checker = (checker or DEFAULT_CHECKER).with_options(**options)
    paths = (_list_paths(group_by), sample_field, _list_paths(metrics))
    fields = _list_label_fields(paths)
    with checker._open_items(responses, column, other_fields=fields) as (native_checker, items):
        html, (forms, notes) = _native.build_report(native_checker, items, paths, title)
    emit_warnings(notes)
    return Report(html, Summary(*forms))


def diff(old: Verdicts, new: Verdicts) -> Diff:
    """Returns what broke and what was fixed between two runs, with an exact paired p-value.

    Verdicts are paired by their ids, and by their order if they have none.

    Raises:
        ValueError: No verdict has a counterpart in the other run.
    """
    return Diff(*_native.compare_verdicts(_serialize_verdicts(old), _serialize_verdicts(new)))
