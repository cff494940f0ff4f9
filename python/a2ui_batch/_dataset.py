"""Generates a dataset, finds its duplicates, and counts what it uses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._checker import Checker
from ._options import Options
from ._output import CommandOutput, emit_warnings, parse_json_lines
from ._task_options import select_checker

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class DedupeResult:
    """The indices of a dataset's items, from 0 and in order.

    Attributes:
        kept: The first item that displays each UI, and every item that cannot be compared.
        duplicates: The items that display the same as an earlier one.
        excluded: The items that display the same as an item of `against`.
        failed: The items of `kept` that are invalid or unreadable.
    """

    kept: list[int]
    duplicates: list[int]
    excluded: list[int]
    failed: list[int]


class Stats(CommandOutput):
    """The object of `stats --json`, with keys such as `components` and `unused_components`."""


def generate(
    count: int,
    *,
    seed: int = 0,
    invalid_rate: float = 0.0,
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> list[dict[str, Any]]:
    """Returns `count` seeded `{"id", "response"}` rows for the first of `catalogs`.

    `protocol` and `format` select what is written. With an `invalid_rate`, that fraction of the
    rows gets one error, and every row has `expected_code`, which is `None` in a valid one. A
    component that cannot be satisfied is left out, with an `A2uiWarning`.
    """
    if count < 0 or seed < 0:
        raise ValueError(f"count and seed must not be negative; they are {count} and {seed}")
    checker = select_checker(checker, options)
    lines, notes = _native.generate_rows(
        checker._native_checker, count, seed, invalid_rate, checker._options.get("threads")
    )
    emit_warnings(notes)
    rows = parse_json_lines(lines)
    if invalid_rate:
        # `datasets` and pyarrow take their columns from the first row.
        for row in rows:
            row.setdefault("expected_code", None)
    return rows


def dedupe(
    responses: Any,
    column: str | None = None,
    *,
    against: Any = None,
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> DedupeResult:
    """Finds the items that display the same UI, whatever their prose, format and ids.

    `against` is a test set, with the same `column`. Its invalid items cannot be compared, and cause
    an `A2uiWarning`.

    Raises:
        ValueError: No item of `against` is valid and has UI.
    """
    checker = select_checker(checker, options)
    with checker._open_items(responses, column) as (native_checker, items):
        if against is None:
            indices = _native.classify_duplicates(native_checker, items, None)
        else:
            with checker._open_items(against, column) as test_set:
                indices = _native.classify_duplicates(native_checker, items, test_set)
    if failed_count := len(indices.pop("failed_against")):
        cause = f"{failed_count} item(s) of `against` are invalid or unreadable"
        emit_warnings([f"{cause}, so their copies are kept"])
    return DedupeResult(**indices)


def stats(
    responses: Any,
    column: str | None = None,
    *,
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> Stats:
    """Returns what `responses` use and leave unused: components, properties and functions.

    Unreadable items are omitted, and cause an `A2uiWarning`.
    """
    checker = select_checker(checker, options)
    with checker._open_items(responses, column) as (native_checker, items):
        result = Stats(*_native.compute_stats(native_checker, items))
    if unreadable_count := result["unreadable"]:
        cause = f"the statistics omit {unreadable_count} unreadable item(s)"
        emit_warnings([f"{cause}; check_many() shows the error of each"])
    return result
