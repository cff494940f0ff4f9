"""The tables that run in the interpreter of `--python`: the package, and the protocol's SDK."""

import json
from collections.abc import Callable
from pathlib import Path

from . import corpora
from .context import Bench, MissingRequirementError, capture_output
from .table import Table, format_rate
from .table_runner import Measurement
from .tables import CHECK, FORMATS
from .timing import ROOT, Job, restrict_cores, run_alternately

#: The SDK is slow, so it reads one row for this many of a corpus.
SDK_SAMPLE_STEP = 100


def require_module(bench: Bench, name: str) -> None:
    if not bench.has_python_module(name):
        raise MissingRequirementError(f"{bench.options.python} has no module {name}")


def plan_python(bench: Bench) -> Callable[[], str]:
    """Returns a function that returns the Markdown tables of `bench_python.py`."""
    require_module(bench, "a2ui_batch")
    options = bench.options
    command = [options.python, ROOT / "scripts/bench_python.py", corpora.generate_gallery(bench)]
    command += ["--command", options.program, "--rounds", str(max(1, options.rounds // 2))]

    def measure_python() -> str:
        with restrict_cores(2):
            return capture_output(command).decode().strip()

    return measure_python


def compare_with_sdk(bench: Bench, format_name: str, path: Path) -> list[str]:
    """Returns the cells of the SDK's rate, its rejections, and the ratio of `check` to it."""
    job = Job([bench.options.program, *CHECK.split(), "-j1", path], path.stat().st_size)
    run_alternately([job], bench.options.rounds)
    lines = path.read_bytes().splitlines(keepends=True)[::SDK_SAMPLE_STEP]
    sample = b"".join(lines)
    # With -I, the directory of the script is not searched for modules.
    command = [bench.options.python, "-I", Path(__file__).with_name("sdk_parse.py"), format_name]
    seconds, rejected_count = json.loads(capture_output(command, sample))
    sdk_rate = len(sample) / 1e6 / seconds
    rejections = f"{rejected_count} of {len(lines)}" if rejected_count else ""
    return [format_rate(sdk_rate), rejections, f"{job.rate / sdk_rate:,.0f}"]


def plan_sdk_formats(bench: Bench) -> Measurement:
    require_module(bench, "a2ui")
    paths = {format_name: corpora.convert_gallery(bench, format_name) for format_name in FORMATS}

    def measure_sdk_formats() -> Table:
        table = Table(["format", "SDK, MB/s", "rows that it rejects", "`check`, times the SDK"])
        for format_name, path in paths.items():
            table.add_row(format_name.title(), *compare_with_sdk(bench, format_name, path))
        return table

    return measure_sdk_formats
