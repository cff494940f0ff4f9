"""Shows how many records a long call has finished."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_REDRAW_INTERVAL_SECONDS = 0.2


@contextlib.contextmanager
def report_progress(
    progress: bool | Callable[[int], object] | None, total_count: int | None
) -> Iterator[Callable[[int], object] | None]:
    """Yields the function to call with each number of newly finished records, if there is one."""
    if callable(progress):
        yield progress
    elif progress:
        line = _ProgressLine(total_count)
        try:
            yield line.add_records
        finally:
            line.draw_line(end="\n")
    else:
        yield None


class _ProgressLine:
    """One line of standard error, which a terminal or a notebook redraws in place."""

    def __init__(self, total_count: int | None) -> None:
        self._total_text = "" if total_count is None else f" of {total_count:,}"
        self._record_count = 0
        self._draw_time = time.monotonic()

    def add_records(self, count: int) -> None:
        self._record_count += count
        if time.monotonic() - self._draw_time >= _REDRAW_INTERVAL_SECONDS:
            self.draw_line(end="")

    def draw_line(self, end: str) -> None:
        self._draw_time = time.monotonic()
        text = f"\r{self._record_count:,}{self._total_text} records"
        print(text, end=end, file=sys.stderr, flush=True)
