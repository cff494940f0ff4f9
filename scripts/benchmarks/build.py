"""Release builds, and the time of a cold one."""

import subprocess
import tempfile
import time
from pathlib import Path

from .context import Bench
from .table import Table, format_outcome
from .table_runner import Measurement
from .timing import ROOT, restrict_cores

MAX_BUILD_SECONDS = 240


def build_release(crate_directory: Path, target_directory: Path, *flags: str) -> Path:
    """Builds the crate, and returns the directory of its executables."""
    command = ["cargo", "build", "--release", "--locked", f"--target-dir={target_directory}"]
    subprocess.run([*command, *flags], cwd=crate_directory, check=True)
    return target_directory / "release"


def measure_cold_build(bench: Bench) -> float:
    """Returns the seconds of a build into an empty directory, without the downloads."""
    subprocess.run(["cargo", "fetch", "--locked"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory(dir=bench.work_directory) as directory, restrict_cores(2):
        start_time = time.perf_counter()
        build_release(ROOT, Path(directory))
        return time.perf_counter() - start_time


def plan_build(bench: Bench) -> Measurement:
    def measure_build() -> Table:
        seconds = bench.options.build_seconds or measure_cold_build(bench)
        outcome = f"{MAX_BUILD_SECONDS}, {format_outcome(seconds <= MAX_BUILD_SECONDS)}"
        table = Table(["job", "seconds", "target"])
        table.add_row("a cold `cargo build --release` on two cores", f"{seconds:.0f}", outcome)
        return table

    return measure_build
