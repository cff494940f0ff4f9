"""Runs the program under resource limits, in the current directory, and parses its output."""

import json
import os
import re
import resource
import signal
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

MIB = 1 << 20
MAX_ADDRESS_SPACE_BYTES = 2_000_000_000
MAX_FILE_BYTES = 1000 * MIB
#: On any input, peak memory is at most the record memory limit plus this.
MEMORY_OVERHEAD_BYTES = 256_000_000
#: On ordinary rows and text: at most `Program.base_bytes` plus this many times the largest row.
TEXT_MEMORY_FACTOR = 10

CHECK = "check --json"
STREAM = "check --json --stream"
LINT = "check --json --lint"
REPLAY = "replay --json"
RENDER = "render --json"
CONVERT = "convert --to json"
COMMANDS = [CHECK, STREAM, LINT, REPLAY, RENDER, CONVERT]

#: The files of a case, in its temporary directory. Commands name the input file as `in`.
INPUT_PATH = Path("in")
OUTPUT_PATH = Path("out")

#: A name, and a function that raises `AssertionError` if the case fails.
Case = tuple[str, Callable[[], None]]


class ProcessResult(NamedTuple):
    status: int
    peak_bytes: int
    stderr: str
    cpu_seconds: float


@dataclass(frozen=True)
class Program:
    path: Path
    #: Whether the slow cases run too, which requires a release build.
    is_full_run: bool
    #: An interpreter that has the Python package, if that is to be tested too.
    python_path: Path | None = None

    @property
    def max_cpu_seconds(self) -> int:
        return 60 if self.is_full_run else 20

    @property
    def base_bytes(self) -> int:
        """The memory allowed for any input. The code of a debug build is itself larger."""
        return (64 if self.is_full_run else 80) * MIB

    def spawn(
        self, command: str, max_file_bytes: int = MAX_FILE_BYTES, **popen_options: Any
    ) -> subprocess.Popen[bytes]:
        def set_limits() -> None:
            cpu_seconds = self.max_cpu_seconds
            resource.setrlimit(
                resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES)
            )
            resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, max_file_bytes))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds + 1))
            signal.alarm(10 * cpu_seconds)
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        has_default_threads = self.path == self.python_path or command.startswith("diff")
        thread_flags = [] if has_default_threads or " -j" in command else ["-j2"]
        arguments = [str(self.path), *command.split(), *thread_flags]
        return subprocess.Popen(arguments, preexec_fn=set_limits, **popen_options)


def open_closed_pipe() -> int:
    """Returns the write end of a pipe that has no reader."""
    read_end, write_end = os.pipe()
    os.close(read_end)
    return write_end


def measure_process(
    program: Program, directory: Path, command: str, output: Path | None, max_file_bytes: int
) -> ProcessResult:
    os.chdir(directory)
    with open(output or open_closed_pipe(), "wb") as stdout, open("err", "wb") as stderr:
        child = program.spawn(
            command, max_file_bytes, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
        _, wait_status, usage = os.wait4(child.pid, 0)
    status = os.waitstatus_to_exitcode(wait_status)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return ProcessResult(status, usage.ru_maxrss * 1024, Path("err").read_text(), cpu_seconds)


def parse_row_index(record_id: str) -> int:
    """Returns the index of a row from its id, or from `in:LINE` if it has none."""
    return int(record_id[3:]) - 1 if record_id.startswith("in:") else int(record_id)


class Runner:
    def __init__(self, program: Program) -> None:
        self.program = program
        # A child inherits its parent's peak memory, so children are forked from a process that
        # starts now, before any input is built.
        self.launcher = ProcessPoolExecutor(1)
        self.launcher.submit(int).result()

    def run_command(
        self, command: str, output: Path | None = OUTPUT_PATH, max_file_bytes: int = MAX_FILE_BYTES
    ) -> ProcessResult:
        """Asserts that `command` exits normally. If `output` is None, stdout is a closed pipe."""
        arguments = (self.program, Path.cwd(), command, output, max_file_bytes)
        result = self.launcher.submit(measure_process, *arguments).result()
        status, _, stderr, _ = result
        assert status != -signal.SIGXCPU, (
            f"{command}: over {self.program.max_cpu_seconds} s of CPU time"
        )
        assert status in (0, 1, 2), f"{command}: status {status}: {stderr[:100]!r}"
        assert "panicked" not in stderr, stderr[:300]
        return result

    def run_python(self, arguments: str) -> ProcessResult:
        assert self.program.python_path
        interpreter = replace(self.program, path=self.program.python_path)
        job = (interpreter, Path.cwd(), arguments, OUTPUT_PATH, MAX_FILE_BYTES)
        return self.launcher.submit(measure_process, *job).result()

    def collect_diagnostics(self, command: str, row_count: int) -> list[str]:
        """Returns the `code: message` lines of each input row. Row ids must count from 0."""
        result = self.run_command(f"{command} in")
        lines = OUTPUT_PATH.read_bytes().splitlines()
        if not command.startswith(REPLAY):
            assert len(lines) == row_count, f"{command}: {len(lines)} rows, expected {row_count}"
        diagnostics = [""] * row_count
        if command.startswith("convert"):
            pattern = r"a2ui-batch: (\S+): not converted: (.*)"
            for record_id, reason in re.findall(pattern, result.stderr):
                diagnostics[parse_row_index(record_id)] = reason
            return diagnostics
        for line in map(json.loads, lines):
            errors = [line["error"]] if "error" in line else line.get("errors", [])
            for diagnostic in errors + line.get("warnings", []):
                row_index = parse_row_index(str(line["id"]))
                diagnostics[row_index] += f"{diagnostic['code']}: {diagnostic['message']}\n"
            if line.get("status") == "no_ui":
                diagnostics[line["id"]] += "no_ui"
        return diagnostics

    def check_peak_memory(self, command: str, record_bytes: int) -> None:
        """Asserts the bound for ordinary rows and text, of which the largest has `record_bytes`."""
        peak_bytes = self.run_command(command, Path(os.devnull)).peak_bytes
        max_bytes = self.program.base_bytes + TEXT_MEMORY_FACTOR * record_bytes
        assert peak_bytes <= max_bytes, (
            f"{command}: peak of {peak_bytes // MIB} MiB, over {max_bytes // MIB} MiB"
        )
