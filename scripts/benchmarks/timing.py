"""Runs whole processes on a given number of cores, and keeps their best times."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .table import BenchError

ROOT = Path(__file__).resolve().parent.parent.parent

Command = list[str | Path]


@contextmanager
def restrict_cores(core_count: int) -> Iterator[None]:
    """Restricts this thread, and so the processes that it starts, to `core_count` cores."""
    available_cores = os.sched_getaffinity(0)
    if len(available_cores) < core_count:
        raise BenchError(f"{core_count} cores are required, and {len(available_cores)} available")
    os.sched_setaffinity(0, sorted(available_cores)[-core_count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, available_cores)


@dataclass
class Job:
    """A command, with the best times of its runs."""

    command: Command
    #: What the rate counts: the bytes of the input, or of the output if `output_path` is set.
    byte_count: int = 0
    core_count: int = 1
    #: Any other exit status raises `BenchError`.
    expected_statuses: tuple[int, ...] = (0,)
    output_path: Path | None = None
    seconds: float = field(default=float("inf"), init=False)
    cpu_seconds: float = field(default=float("inf"), init=False)

    def run_once(self, *command_prefix: str) -> None:
        with (
            open(self.output_path or os.devnull, "wb") as stdout,
            tempfile.TemporaryFile() as stderr,
            restrict_cores(self.core_count),
        ):
            start_time = time.perf_counter()
            process = subprocess.Popen(
                [*command_prefix, *self.command],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
            _, wait_status, usage = os.wait4(process.pid, 0)
            self.seconds = min(self.seconds, time.perf_counter() - start_time)
            process.returncode = os.waitstatus_to_exitcode(wait_status)
            if process.returncode not in self.expected_statuses:
                stderr.seek(max(0, stderr.tell() - 500))
                raise BenchError(
                    f"{' '.join(map(str, self.command))} exited with {process.returncode}, "
                    f"expected one of {self.expected_statuses}: {stderr.read()!r}"
                )
        self.cpu_seconds = min(self.cpu_seconds, usage.ru_utime + usage.ru_stime)
        if self.output_path:
            self.byte_count = self.output_path.stat().st_size

    def measure_peak_megabytes(self) -> float:
        """Runs the command once, and returns its peak resident memory."""
        # GNU time reports the program's own peak; a child of Python would inherit Python's.
        with tempfile.NamedTemporaryFile("r") as usage_file:
            self.run_once("time", "-qf%M", "-o", usage_file.name)
            return int(usage_file.read()) * 1024 / 1e6

    @property
    def rate(self) -> float:
        """The best throughput, in MB/s."""
        return self.byte_count / 1e6 / self.seconds


def run_alternately(jobs: Iterable[Job], round_count: int) -> None:
    """Runs each job once in each round, so that noise affects them equally."""
    for job in list(jobs) * round_count:
        job.run_once()
