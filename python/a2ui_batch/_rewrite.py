"""Rewrites responses: in another format or version, or with their mechanical errors repaired."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._checker import Checker
from ._errors import A2uiError
from ._options import Options
from ._originals import list_originals
from ._output import emit_warnings
from ._rewritten import RowEdit, apply_row_edit
from ._task_options import select_checker
from ._types import Item
from ._verdict import Diagnostic, Verdict, parse_diagnostics

if TYPE_CHECKING:
    from typing_extensions import Unpack


class A2uiRewriteError(A2uiError):
    """`convert` or `fix` cannot give a valid result. The first of `diagnostics` is the reason."""


@dataclass(frozen=True)
class ConvertResult:
    """The result of converting one item. It is true unless `status` is `failed`.

    Attributes:
        response: The new item, in the shape of the original. It is the original itself unless
            `status` is `converted`.
        status: `unchanged` means that the item had the format and the version already.
        error: Why the conversion failed.
        losses: What was dropped or changed, as `allow_loss` permits.
        notes: What in the new item the official SDK does not read.
    """

    response: Any
    status: Literal["converted", "unchanged", "no_ui", "failed"]
    error: Diagnostic | None
    losses: list[Diagnostic]
    notes: list[str]

    def __bool__(self) -> bool:
        return self.status != "failed"


@dataclass(frozen=True)
class FixResult:
    """The result of fixing one item. It is true if its `verdict` is.

    Attributes:
        response: The repaired item, in the shape of the original. It is the original itself if
            `changes` is empty.
        verdict: The verdict on `response`.
        changes: Each edit, as a line of `fix --changes`.
        error: The error that no fix removes, or why the fixes cannot be written back.
    """

    response: Any
    verdict: Verdict
    changes: list[dict[str, Any]]
    error: Diagnostic | None

    def __bool__(self) -> bool:
        return bool(self.verdict)


def _build_convert_result(
    item: Any,
    status: Any,
    edit: RowEdit | None,
    error_lines: list[str],
    loss_lines: list[str],
    notes: list[str],
) -> ConvertResult:
    error = next(iter(parse_diagnostics(error_lines)), None)
    losses = parse_diagnostics(loss_lines)
    return ConvertResult(apply_row_edit(item, edit), status, error, losses, notes)


def _build_fix_result(
    item: Any,
    verdict: Verdict,
    edit: RowEdit | None,
    error_lines: list[str],
    change_lines: list[str],
) -> FixResult:
    error = next(iter(parse_diagnostics(error_lines)), None)
    changes = [json.loads(line) for line in change_lines]
    return FixResult(apply_row_edit(item, edit), verdict, changes, error)


def convert(
    response: Item,
    to: str | None = None,
    *,
    to_protocol: str | None = None,
    allow_loss: bool = False,
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> Any:
    """Returns `response` with its blocks in the format `to` and the version `to_protocol`.

    The result has the shape of `response`, except that A2UI messages become a `str` in a compact
    format. Each loss that `allow_loss` permits is an `A2uiWarning`.

    Raises:
        A2uiRewriteError: `response` is invalid, or the result would not have the same UI.
    """
    checker = select_checker(checker, options)
    converted = _native.convert_item(
        checker._native_checker, response, (to, to_protocol, allow_loss)
    )
    result = _build_convert_result(response, *converted)
    if result.error:
        raise A2uiRewriteError(f"not converted: {result.error}", [result.error])
    emit_warnings([*(f"converted with loss: {loss}" for loss in result.losses), *result.notes])
    return result.response


def convert_many(
    responses: Any,
    column: str | None = None,
    *,
    to: str | None = None,
    to_protocol: str | None = None,
    allow_loss: bool = False,
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> list[ConvertResult]:
    """Converts each of `responses` in parallel. One that fails says so in its result."""
    checker = select_checker(checker, options)
    with checker._open_items(responses, column) as (native_checker, items):
        originals, items = list_originals(responses, items, "field" in checker._options)
        results = _native.convert_items(native_checker, items, (to, to_protocol, allow_loss))
    return [_build_convert_result(item, *it) for item, it in zip(originals, results, strict=True)]


def fix(
    response: Item,
    *,
    unsafe: bool = False,
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> Any:
    """Returns `response`, in its own shape, repaired where that is unambiguous.

    `unsafe` also drops unknown properties and unreachable components, and closes truncated blocks.

    Raises:
        A2uiRewriteError: `response` is unreadable, or would stay invalid.
    """
    checker = select_checker(checker, options)
    fixed = _native.fix_item(checker._native_checker, response, unsafe)
    result = _build_fix_result(response, *fixed)
    if result.error:
        message = f"not fixed: {result.error}"
        if not result.verdict:
            raise A2uiRewriteError(message, [result.error])
        emit_warnings([message])
    return result.response


def fix_many(
    responses: Any,
    column: str | None = None,
    *,
    unsafe: bool = False,
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> list[FixResult]:
    """Fixes each of `responses` in parallel. One that stays invalid says so in its result."""
    checker = select_checker(checker, options)
    with checker._open_items(responses, column) as (native_checker, items):
        originals, items = list_originals(responses, items, "field" in checker._options)
        results = _native.fix_items(native_checker, items, unsafe)
    return [_build_fix_result(item, *it) for item, it in zip(originals, results, strict=True)]
