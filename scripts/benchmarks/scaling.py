"""How the instructions and the memory of `check --chunk-size` grow with the size of a response.

Neither is a time, so the results do not depend on the processor or on its load. Both are read from
a long-lived process, one record at a time, so start-up is in neither.
"""

import fcntl
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from .table import BenchError, Table, format_maximum, format_outcome
from .timing import ROOT, Command

SIZE_FACTOR = 10
MAX_GROWTH = 12
#: Less growth than this means that the count of instructions does not include the response.
MIN_GROWTH = 5
#: For each chunk size, the bytes that the larger response adds under Valgrind, at scale 1.
INSTRUCTION_RESPONSE_BYTES = {1: 5_000, 16: 25_000}
#: A stream emits a short string more often than a long one, so the base response has this size.
INSTRUCTION_BASE_BYTES = 1_400
#: The bytes that the larger response adds when memory is measured, at scale 1.
MEMORY_RESPONSE_BYTES = 200_000
#: A record reuses about this much of the memory that start-up has freed, with no increase in pages.
REUSED_MEMORY_BYTES = 64 << 10
#: A row that fits the pipe is read in one call, so its instructions do not depend on scheduling.
PIPE_BYTES = 1 << 20
#: After this much input the program enlarges its read buffer, once, whatever the size of a row.
PROBE_BYTES = 64 << 10
BLANK_LINE_BYTES = 1 << 10
FIRST_ID = 10_000
OFFICIAL_SUITES = [
    "agent/direct_json/scaling.yaml",
    "agent/express/scaling.yaml",
    "core/message_processor_scaling.yaml",
]


@dataclass(frozen=True)
class ScalingCase:
    name: str
    #: The segments that `tests/support/scaling_cases.yaml` describes.
    payload: list[Any]
    fragments: dict[str, str]
    is_invalid: bool = False
    min_size: int = 1
    max_size: int = sys.maxsize

    def expand_fragments(self, text: str) -> str:
        for name, fragment in self.fragments.items():
            text = text.replace(f"{{{name}}}", fragment)
        return text

    def expand_segment(self, segment: Any, size: int) -> str:
        if isinstance(segment, str):
            return self.expand_fragments(segment)
        template = self.expand_fragments(segment["repeat"])
        separator: str = segment.get("separator", "")
        return separator.join(
            template.replace("{i}", str(index))
            .replace("{id}", str(FIRST_ID + index))
            .replace("{next_id}", str(FIRST_ID + index + 1))
            for index in range(size)
        )

    def build_text(self, size: int) -> str:
        text = "".join(self.expand_segment(segment, size) for segment in self.payload)
        return text.replace("{end_id}", str(FIRST_ID + size))

    def choose_sizes(self, base_bytes: int, added_bytes: int) -> list[int]:
        """Returns a base size, and two sizes that exceed it by one and by `SIZE_FACTOR` steps."""
        item_bytes = len(self.build_text(2)) - len(self.build_text(1))
        base_size = max(self.min_size, base_bytes // item_bytes)
        step = max(1, min(added_bytes // item_bytes, self.max_size - base_size) // SIZE_FACTOR)
        return [base_size, base_size + step, base_size + SIZE_FACTOR * step]


def load_cases() -> list[ScalingCase]:
    suite = yaml.safe_load((ROOT / "tests/support/scaling_cases.yaml").read_bytes())
    cases = suite["json_cases"] + suite["compact_cases"]
    return [ScalingCase(fragments=suite["fragments"], **case) for case in cases]


class CheckProcess:
    """A running `check --json`, which prints the verdict of each row before it gets the next."""

    def __init__(self, process: subprocess.Popen[bytes], dump_directory: Path) -> None:
        self.process = process
        self.dump_directory = dump_directory

    def check_case(self, case: ScalingCase, size: int) -> None:
        """Sends `case` at `size`, and waits for its verdict, which must not be a failure."""
        assert self.process.stdin
        assert self.process.stdout
        turns = [{"response": text} for text in case.build_text(size).split("{turn}")]
        row = json.dumps({"id": size, "turns": turns}, ensure_ascii=False)
        self.process.stdin.write(f"{row}\n".encode())
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        if not line:
            raise BenchError(f"{case.name}: the program exited at size {size}")
        status = json.loads(line)["status"]
        if status == "unreadable" or (status == "invalid" and not case.is_invalid):
            raise BenchError(f"{case.name} is {status} at size {size}: {line[:400]!r}")

    def fill_read_buffer(self, case: ScalingCase) -> None:
        """Sends blank lines, so that the program's read buffer is a part of its start-up.

        A worker enlarges the buffer while another thread prints a verdict, so scheduling would
        decide which record its instructions are counted to.
        """
        assert self.process.stdin
        self.check_case(case, 1)
        for _ in range(PROBE_BYTES // BLANK_LINE_BYTES + 1):
            self.process.stdin.write(b"\n".rjust(BLANK_LINE_BYTES))
        self.check_case(case, 1)

    def count_instructions(self, case: ScalingCase, size: int) -> int:
        """Returns the instructions from the previous verdict to that of `case` at `size`."""
        self.check_case(case, size)
        instruction_count = 0
        for path in self.dump_directory.glob("callgrind.*"):
            instruction_count += int(path.read_bytes().rpartition(b"\ntotals:")[2])
            path.unlink()
        if not instruction_count:
            raise BenchError(f"{case.name}: Callgrind wrote no profile at the call of `write`")
        return instruction_count

    def measure_memory(self, case: ScalingCase, size: int) -> int:
        """Returns the bytes of anonymous memory that the process has touched, after `case`."""
        self.check_case(case, size)
        usage = Path(f"/proc/{self.process.pid}/smaps_rollup").read_text()
        return 1024 * int(re.findall(r"^Anonymous: +(\d+)", usage, re.MULTILINE)[0])


@contextmanager
def start_check(
    program: Path, flags: Sequence[str | Path], *, counts_instructions: bool
) -> Iterator[CheckProcess]:
    with tempfile.TemporaryDirectory() as directory:
        command: Command = [program, "check", "--json", "-j1", *flags]
        if counts_instructions:
            # The program calls `write` once for a verdict, which ends the profile of that record.
            output_flag = f"--callgrind-out-file={directory}/callgrind"
            command[:0] = ["valgrind", "-q", "--tool=callgrind", "--dump-before=write", output_flag]
        # The allocator then keeps every page, so the memory after a record includes its peak.
        # A huge page that start-up has touched would hide the growth of 2 MB.
        environment = os.environ | {"MIMALLOC_PURGE_DELAY": "-1", "MIMALLOC_ALLOW_THP": "0"}
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        ) as process:
            assert process.stdin
            fcntl.fcntl(process.stdin, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
            try:
                yield CheckProcess(process, Path(directory))
            finally:
                process.kill()


def count_added_instructions(
    check: CheckProcess, case: ScalingCase, sizes: Sequence[int]
) -> list[int]:
    """Returns the instructions at each size after the first, less those at the first."""
    # These records run the lazy initialization, and the cleanup of the previous case.
    for _ in range(2):
        check.count_instructions(case, 1)
    base_count, *counts = (check.count_instructions(case, size) for size in sizes)
    return [count - base_count for count in counts]


def measure_instruction_growth(
    program: Path, cases: list[ScalingCase], chunk_size: int, scale: int
) -> list[float]:
    ratios = []
    added_bytes = scale * INSTRUCTION_RESPONSE_BYTES[chunk_size]
    with start_check(program, [f"--chunk-size={chunk_size}"], counts_instructions=True) as check:
        check.fill_read_buffer(cases[0])
        for case in cases:
            sizes = case.choose_sizes(INSTRUCTION_BASE_BYTES, added_bytes)
            small_count, large_count = count_added_instructions(check, case, sizes)
            if small_count <= 0 or large_count < MIN_GROWTH * small_count:
                raise BenchError(
                    f"{case.name}: sizes {sizes} add {small_count} and {large_count} instructions, "
                    f"expected a growth of at least {MIN_GROWTH}"
                )
            ratios.append(large_count / small_count)
    return ratios


def measure_added_memory(program: Path, case: ScalingCase, chunk_size: int, size: int) -> int:
    """Returns the bytes that `case` at `size` adds to a new process that has checked size 1."""
    with start_check(program, [f"--chunk-size={chunk_size}"], counts_instructions=False) as check:
        check.fill_read_buffer(case)
        base_bytes = check.measure_memory(case, 1)
        return check.measure_memory(case, size) - base_bytes + REUSED_MEMORY_BYTES


def measure_memory_growth(
    program: Path, cases: list[ScalingCase], chunk_size: int, scale: int
) -> list[float]:
    ratios = []
    for case in cases:
        _, *sizes = case.choose_sizes(0, scale * MEMORY_RESPONSE_BYTES)
        small_bytes, large_bytes = (
            measure_added_memory(program, case, chunk_size, size) for size in sizes
        )
        ratios.append(large_bytes / small_bytes)
    return ratios


def measure_growth(program: Path, cases: list[ScalingCase], scale: int) -> Table:
    """Returns a row for each case, on responses of `scale` times the default bytes."""
    measures = {"instructions": measure_instruction_growth, "memory": measure_memory_growth}
    with ThreadPoolExecutor(len(INSTRUCTION_RESPONSE_BYTES)) as executor:
        futures = {
            f"{name}, chunks of {chunk_size}": executor.submit(
                measure, program, cases, chunk_size, scale
            )
            for name, measure in measures.items()
            for chunk_size in INSTRUCTION_RESPONSE_BYTES
        }
    table = Table(["response", *futures, "target"])
    for case, *ratios in zip(cases, *(future.result() for future in futures.values()), strict=True):
        is_met = max(ratios) <= MAX_GROWTH
        outcome = f"{MAX_GROWTH}, {format_outcome(is_met)}"
        table.add_row(case.name, *map(format_maximum, ratios), outcome)
        if not is_met:
            table.failed_row_names.append(case.name)
    return table


def count_official_case(
    program: Path, directory: Path, definition: Any, operation: str, sizes: list[int]
) -> list[int]:
    """Returns the instructions of `operation` at each of `sizes`, less those at size 1."""
    arguments = definition["args"]
    # The agent suites write paths from their own directory, and the core suites from its parent.
    catalog_path = arguments.get("catalog") or f"../{definition['catalogPaths'][0]}"
    is_express = arguments.get("format") == "express"
    tag = "a2ui" if is_express else "a2ui-json"
    case = ScalingCase(definition["name"], [f"<{tag}>", *definition["payload"], f"</{tag}>"], {})
    flags: Command = ["--catalog", directory / catalog_path]
    if not is_express and "createSurface" not in case.build_text(1):
        flags.append("--state=payload")
    if operation == "parse_chunk":
        flags.append(f"--chunk-size={definition['chunk_size']}")
    if "progressive_keys" in arguments:
        flags.append(f"--progressive-keys={','.join(arguments['progressive_keys'])}")
    with start_check(program, flags, counts_instructions=True) as check:
        check.fill_read_buffer(case)
        return count_added_instructions(check, case, [1, *sizes])


def measure_official_case(program: Path, directory: Path, definition: Any) -> float:
    """Returns the growth between the sizes of a case, or its cost relative to its baseline."""
    if "sizes" in definition:
        runs = [(definition["operation"], definition["sizes"])]
    else:
        runs = [(definition[key], [definition["size"]]) for key in ("baseline", "operation")]
    first_count, second_count = (
        count
        for operation, sizes in runs
        for count in count_official_case(program, directory, definition, operation, sizes)
    )
    return second_count / first_count


def measure_official_suites(program: Path, directory: Path) -> Table:
    """Returns a row for each timing case of the conformance suites in `directory`."""
    definitions = [
        definition
        for suite in OFFICIAL_SUITES
        for definition in yaml.safe_load((directory / suite).read_bytes())
    ]
    with ThreadPoolExecutor(2) as executor:
        futures = [
            executor.submit(measure_official_case, program, directory, definition)
            for definition in definitions
        ]
    table = Table(["case", "ratio of instructions", "target"])
    for definition, future in zip(definitions, futures, strict=True):
        name = f"`{definition['name'].removeprefix('test_scaling_')}`"
        is_met = future.result() <= definition["max_ratio"]
        outcome = f"{definition['max_ratio']}, {format_outcome(is_met)}"
        table.add_row(name, format_maximum(future.result()), outcome)
        if not is_met:
            table.failed_row_names.append(name)
    return table
