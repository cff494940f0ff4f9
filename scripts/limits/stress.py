"""Runs each stress shape between two valid rows, through every command and the Python package.

Every row must get a result, within the record memory limit plus `MEMORY_OVERHEAD_BYTES`. A full run
has the default limit, and also asserts that ten times the size takes time and output in proportion.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .builders import VALID_RESPONSE, build_column, build_surface, dump_json, encode_row
from .runner import (
    CHECK,
    COMMANDS,
    INPUT_PATH,
    MEMORY_OVERHEAD_BYTES,
    MIB,
    OUTPUT_PATH,
    REPLAY,
    Case,
    ProcessResult,
    Runner,
)
from .stress_shapes import SHAPES, Shape, build_dense_data

DEFAULT_LIMIT_BYTES = 1024 * MIB
QUICK_LIMIT_BYTES = 8 * MIB
CATALOG_PATH = Path("catalog")
PYTHON_DRIVER_PATH = Path(__file__).with_name("python_driver.py")
PYTHON_OPERATIONS = ["check", "check_many", "check_files", "parse", "stream"]

QUICK_COMMANDS = [*COMMANDS, "convert --to express", "fix", "stats --json", "dedupe"]
ALL_COMMANDS = [
    *QUICK_COMMANDS,
    f"{CHECK} --chunk-size 1",
    f"{CHECK} --keep keep --reject reject --report report",
    f"{CHECK} --facts",
    "convert --to atom",
    "convert --to elemental",
]

#: The most CPU time that a release build may take for one run.
MAX_CPU_SECONDS = 10
#: Ten times the size may take this many times the time and the output, plus the constants.
MAX_GROWTH_FACTOR = 20
GROWTH_BASE_SECONDS = 1
GROWTH_BASE_BYTES = MIB

#: The CPU time in seconds and the output in bytes of one run.
Cost = tuple[float, int]


def encode_shape_row(shape: Shape, size: int) -> bytes:
    content = shape.build_content(size)
    return encode_row(content, 1) if isinstance(content, str) else b'{"id":1,%b}\n' % content


def write_input(shape: Shape, size: int) -> None:
    row = encode_shape_row(shape, size)
    last_row = encode_row(build_surface(build_column([])), 2)
    INPUT_PATH.write_bytes(encode_row(VALID_RESPONSE) + row + last_row)
    if shape.catalog:
        CATALOG_PATH.write_text(dump_json(shape.catalog))


def assert_within_limit(name: str, result: ProcessResult, limit_bytes: int) -> None:
    max_bytes = limit_bytes + MEMORY_OVERHEAD_BYTES
    assert result.peak_bytes <= max_bytes, (
        f"{name}: peak of {result.peak_bytes // MIB} MiB, over {max_bytes // MIB} MiB"
    )


def assert_three_results(command: str, shape: Shape, result: ProcessResult) -> None:
    """Asserts that the output of `command` has every row, and no error for the outer two."""
    assert result.status != 2, f"{command}: {result.stderr[:200]!r}"
    lines = OUTPUT_PATH.read_bytes().splitlines()
    if command.startswith("stats"):
        assert json.loads(lines[0])["records"] == 3, f"{command}: {lines[0][:200]!r}"
        return
    if command.startswith(REPLAY):
        ids = {line[: line.index(b",")] for line in lines}
        assert len(ids) == 3, f"{command}: has parts for {ids}"
    elif command != "dedupe":
        assert len(lines) == 3, f"{command}: {len(lines)} rows, expected 3"
    for row_id, line in [(0, lines[0]), (2, lines[-1])]:
        row = json.loads(line)
        assert row["id"] == row_id, f"{command}: {line[:200]!r}"
        assert row.get("status", "valid") == "valid", f"{command}: {row}"
        assert "error" not in row, f"{command}: {row}"
    assert not re.search(r": [02]: not ", result.stderr), f"{command}: {result.stderr[:200]!r}"
    if command == CHECK and shape.expected_code is not None:
        codes = [error["code"] for error in json.loads(lines[1])["errors"]]
        assert "".join(codes[:1]) == shape.expected_code, f"{command}: {codes[:3]}"


def measure_command(runner: Runner, shape: Shape, command: str, limit_bytes: int) -> Cost:
    flags = f"--catalog {CATALOG_PATH}" if shape.catalog else ""
    if limit_bytes != DEFAULT_LIMIT_BYTES:
        flags += f" --max-record-memory {limit_bytes}"
    result = runner.run_command(f"{command} {flags} in")
    assert_within_limit(command, result, limit_bytes)
    assert_three_results(command, shape, result)
    return result.cpu_seconds, OUTPUT_PATH.stat().st_size


def measure_python(runner: Runner, shape: Shape, operation: str, limit_bytes: int) -> Cost:
    catalog = CATALOG_PATH if shape.catalog else ""
    result = runner.run_python(f"{PYTHON_DRIVER_PATH} {operation} in {limit_bytes} {catalog}")
    assert result.status == 0, f"Python {operation}: {result.stderr[-200:]!r}"
    assert_within_limit(f"Python {operation}", result, limit_bytes)
    return result.cpu_seconds, 0


def measure_size(runner: Runner, shape: Shape, size: int, limit_bytes: int) -> dict[str, Cost]:
    """Returns the cost of each command and Python operation."""
    write_input(shape, size)
    costs = {}
    for command in ALL_COMMANDS if limit_bytes == DEFAULT_LIMIT_BYTES else QUICK_COMMANDS:
        costs[command] = measure_command(runner, shape, command, limit_bytes)
    for operation in PYTHON_OPERATIONS if runner.program.python_path else []:
        costs[f"Python {operation}"] = measure_python(runner, shape, operation, limit_bytes)
    return costs


def check_quick_size(runner: Runner, shape: Shape) -> None:
    measure_size(runner, shape, shape.quick_size, QUICK_LIMIT_BYTES)


def check_growth(runner: Runner, shape: Shape) -> None:
    small_costs = measure_size(runner, shape, shape.size, DEFAULT_LIMIT_BYTES)
    large_costs = measure_size(runner, shape, 10 * shape.size, DEFAULT_LIMIT_BYTES)
    for name, (seconds, byte_count) in large_costs.items():
        small_seconds, small_byte_count = small_costs[name]
        max_seconds = MAX_GROWTH_FACTOR * small_seconds + GROWTH_BASE_SECONDS
        assert seconds <= min(max_seconds, MAX_CPU_SECONDS), (
            f"{name}: {small_seconds:.2f} s, and {seconds:.2f} s at ten times the size"
        )
        assert byte_count <= MAX_GROWTH_FACTOR * small_byte_count + GROWTH_BASE_BYTES, (
            f"{name}: {small_byte_count} bytes of output, and {byte_count} at ten times the size"
        )


def check_many_threads(runner: Runner, build_response: Callable[[], str], row_count: int) -> None:
    """Each row fits the limit, and a few of them together exceed it and the overhead."""
    limit_bytes = 128 * MIB
    INPUT_PATH.write_bytes(encode_row(build_response()) * row_count)
    for command in [CHECK, "convert --to json"]:
        result = runner.run_command(f"{command} --max-record-memory {limit_bytes} -j64 in")
        assert result.status == 0, f"{command}: status {result.status}: {result.stderr[:200]!r}"
        assert_within_limit(command, result, limit_bytes)


def iter_cases(runner: Runner) -> Iterator[Case]:
    for shape in SHAPES:
        if shape.quick_size:
            yield f"stress: {shape.name}", partial(check_quick_size, runner, shape)
        if runner.program.is_full_run:
            yield f"stress at 1x and 10x: {shape.name}", partial(check_growth, runner, shape)
    yield (
        "stress: dense rows on 64 threads",
        partial(check_many_threads, runner, lambda: build_dense_data("0", 600_000), 24),
    )
    if runner.program.is_full_run:
        yield (
            "stress: long rows on 64 threads",
            partial(check_many_threads, runner, lambda: VALID_RESPONSE + "a" * 10_000_000, 60),
        )
        yield (
            "stress: ordinary rows on 64 threads",
            partial(check_many_threads, runner, lambda: VALID_RESPONSE, 1_500_000),
        )
