"""Checks one item, many items, a table or files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Sized
from typing import TYPE_CHECKING, Any

from . import _native
from ._columns import Items, find_items, get_pandas_index
from ._options import ITEM_ASSERTIONS_KEY, Options, merge_options, select_native_options
from ._progress import report_progress
from ._table import VerdictTable
from ._types import CatalogsLike, Item, StrPath
from ._verdict import Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: The options in a stored pickle whose state is a tuple. It may end early.
_TUPLE_STATE_NAMES = (
    *("catalogs", "format", "state", "lint", "deny", "stream", "chunk_size"),
    *("max_record_memory", "allow"),
)


class Checker:
    """Checks items as `a2ui-batch check` checks records, with its flags as `Options`.

    An item is a response, a list of them that is the model's turns in one conversation, or anything
    that a row of a file can be: chat messages, a tool call, A2UI messages or a whole row, as dicts
    or as pydantic models. Each method takes the options too, for that call only.

    Threads can share it, and it can be pickled, catalogs included.
    """

    def __init__(self, catalogs: CatalogsLike | None = None, /, **options: Unpack[Options]) -> None:
        if catalogs is not None and options.setdefault("catalogs", catalogs) is not catalogs:
            raise TypeError("catalogs is given twice")
        self.__setstate__(merge_options({}, options))

    def __getstate__(self) -> dict[str, Any]:
        return self._options

    def __setstate__(self, options: dict[str, Any] | tuple[Any, ...]) -> None:
        if isinstance(options, tuple):
            options = merge_options({}, dict(zip(_TUPLE_STATE_NAMES, options, strict=False)))
        self._options: dict[str, Any] = options
        self._native_checker = self._create_native_checker()

    def _create_native_checker(self) -> _native.NativeChecker:
        return _native.NativeChecker(**select_native_options(self._options))

    def with_options(self, **options: Unpack[Options]) -> Checker:
        """Returns a checker like this one, except for `options`."""
        if not options:
            return self
        checker = object.__new__(type(self))
        checker.__setstate__(merge_options(self._options, options))
        return checker

    def check(self, response: Item, *, given: int = 0, **options: Unpack[Options]) -> Verdict:
        """Returns the verdict on one item.

        The first `given` turns were the model's input. They only set up the state.
        """
        checker = self.with_options(**options)
        if checker._options.get("per_turn"):
            raise TypeError("per_turn gives a list of verdicts; call check_turns()")
        return checker._check_item(response, given)[0]

    def check_turns(
        self, response: Item, *, given: int = 0, **options: Unpack[Options]
    ) -> list[Verdict]:
        """Returns a verdict on each of the model's turns in one item, as `per_turn` does."""
        options["per_turn"] = True
        return self.with_options(**options)._check_item(response, given)

    def _check_item(self, item: Item, history_turn_count: int) -> list[Verdict]:
        self._reject_session_field()
        self._reject_item_assertions()
        return self._native_checker.check(item, history_turn_count)

    def check_many(
        self, responses: Any, column: str | None = None, **options: Unpack[Options]
    ) -> list[Verdict]:
        """Returns the verdict on each item, in order, computed in parallel.

        `responses` is an iterable, or a column or table of pyarrow, polars, pandas or `datasets`.
        The items of a table are the cells of `column`, or else its rows.
        """
        with self.with_options(**options)._open_items(responses, column) as (native_checker, items):
            return native_checker.check_many(items)

    def check_arrow(
        self, data: Any, column: str | None = None, **options: Unpack[Options]
    ) -> VerdictTable:
        """Returns the verdicts of `check_many` as an Arrow table."""
        with self.with_options(**options)._open_items(data, column) as (native_checker, items):
            return VerdictTable(native_checker.check_arrow(items), get_pandas_index(data))

    @contextlib.contextmanager
    def _open_items(
        self, data: Any, column: str | None = None, other_fields: Iterable[str] = ()
    ) -> Iterator[tuple[_native.NativeChecker, Items]]:
        """Yields the arguments of a native function that runs over the items in `data`.

        The columns that `other_fields` name are read beside `column`.
        """
        self._reject_session_field()
        # It records which ids of its assertions were matched, so each run needs its own.
        native_checker = self._create_native_checker()
        paths = list(other_fields)
        items = find_items(
            data,
            column,
            lambda names: native_checker.select_side_columns(names, paths),
            has_field="field" in self._options,
        )
        if isinstance(entries := self._options.get("assertions"), list):
            items = items._replace(side_rows=_add_assertions(items.side_rows, entries))
        total_count = len(data) if isinstance(data, Sized) else None
        with report_progress(self._options.get("progress"), total_count) as on_progress:
            threads = self._options.get("threads")
            yield native_checker, items._replace(threads=threads, on_progress=on_progress)

    def iter_files(
        self, paths: StrPath | Iterable[StrPath], **options: Unpack[Options]
    ) -> Iterator[Verdict]:
        """Yields the verdict on each record of the files and directories in `paths`, in order.

        Verdicts are not retained after they are yielded.
        """
        checker = self.with_options(**options)
        checker._reject_item_assertions()
        path_list = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        for path in path_list:
            # A missing file must raise now, not after the files before it were checked.
            if path != "-":
                os.stat(os.fspath(path))
        threads = checker._options.get("threads")
        run = _native.FileRun(checker._create_native_checker(), path_list, threads)
        return _iter_verdicts(run, os.getpid(), checker._options.get("progress"))

    def check_files(
        self, paths: StrPath | Iterable[StrPath], **options: Unpack[Options]
    ) -> list[Verdict]:
        """Returns the verdicts of `iter_files` as a list."""
        return list(self.iter_files(paths, **options))

    def _reject_session_field(self) -> None:
        if "session_field" in self._options:
            raise TypeError(
                "session_field joins the rows of files; pass a conversation as one item"
            )

    def _reject_item_assertions(self) -> None:
        if isinstance(self._options.get("assertions"), list):
            raise TypeError("assertions: a list needs a list of items; pass a dict or a path")


def _add_assertions(side_rows: Iterable[Any] | None, entries: list[Any]) -> Iterator[Any]:
    """Yields the side row of each of `entries`. The native module checks their number."""
    rows = iter(side_rows or ())
    return ({**next(rows, {}), ITEM_ASSERTIONS_KEY: entry} for entry in entries)


def _iter_verdicts(run: _native.FileRun, owner_pid: int, progress: Any) -> Iterator[Verdict]:
    with report_progress(progress, None) as on_progress:
        # A forked child has none of the run's threads, so waiting for them would block forever.
        while os.getpid() == owner_pid:
            if (batch := run.next_batch()) is None:
                return
            if on_progress:
                on_progress(len(batch))
            yield from batch
    raise RuntimeError("this iterator was made before a fork; call iter_files in the child")


DEFAULT_CHECKER = Checker()
check = DEFAULT_CHECKER.check
check_turns = DEFAULT_CHECKER.check_turns
check_many = DEFAULT_CHECKER.check_many
check_arrow = DEFAULT_CHECKER.check_arrow
check_files = DEFAULT_CHECKER.check_files
iter_files = DEFAULT_CHECKER.iter_files
