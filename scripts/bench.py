#!/usr/bin/env python3
"""Measures every table of docs/speed.md, prints it with its targets, and writes it to that page.

Requires Linux, two cores, GNU time, Valgrind, the packages of benches/requirements.txt and the
protocol's data; see benches/README.md. A table whose data or tool is absent is skipped.

Exit status: 1 if a required target is missed or not measured; 2 if a measurement failed.
"""

import argparse
import re
import shutil
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import scaling, tables
from benchmarks.build import build_release, plan_build
from benchmarks.context import Bench, MissingRequirementError
from benchmarks.headline import plan_headline
from benchmarks.latency import plan_latency
from benchmarks.memory import plan_memory
from benchmarks.python_tables import plan_python, plan_sdk_formats
from benchmarks.table import Table, replace_section
from benchmarks.table_runner import Measurement
from benchmarks.timing import ROOT
from benchmarks.traffic import plan_traffic
from benchmarks.two_cores import plan_containers

DEFAULT_RECORD_COUNT = 20_000
#: The responses of the scaling table are at scale 1 for this many `--records`.
RECORDS_PER_SCALE = 4000


def plan_scaling(bench: Bench) -> Measurement:
    scale = max(1, bench.options.records // RECORDS_PER_SCALE)

    def measure_scaling() -> Table:
        table = scaling.measure_growth(bench.options.program, scaling.load_cases(), scale)
        # The target is required at scale 1, where `check_scaling.py` enforces it.
        return Table(table.columns, table.rows)

    return measure_scaling


def plan_official_scaling(bench: Bench) -> Measurement:
    directory = bench.get_data_path("upstream/conformance")
    return partial(scaling.measure_official_suites, bench.options.program, directory)


#: Each function generates the inputs of a table, and returns the function that measures it.
TABLES: dict[str, Callable[[Bench], Callable[[], Table | str]]] = {
    "headline": plan_headline,
    "commands": tables.plan_commands,
    "real-output": tables.plan_real_output,
    "formats": tables.plan_formats,
    "containers": plan_containers,
    "layouts": tables.plan_layouts,
    "interfaces": tables.plan_interfaces,
    "python": plan_python,
    "sdk-formats": plan_sdk_formats,
    "latency": plan_latency,
    "traffic": plan_traffic,
    "scaling": plan_scaling,
    "official-scaling": plan_official_scaling,
    "memory": plan_memory,
    "build": plan_build,
}


def parse_table_names(text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in TABLES:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(TABLES)}")
    return names


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"Tables: {', '.join(TABLES)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )

    def parse_path(text: str) -> Path:
        return Path(text).absolute()

    add_path = partial(parser.add_argument, type=parse_path, metavar="PATH")
    add_names = partial(
        parser.add_argument,
        type=parse_table_names,
        action="extend",
        default=[],
        metavar="TABLE,...",
    )
    add_path("--data", required=True, help="the directory with spec/")
    add_path("--program", help="use this build, with examples/ next to it")
    add_path("--baselines", help="use this build of benches/baselines")
    add_path("--python", default=sys.executable, help="an interpreter with the package and the SDK")
    add_path("--work", default=ROOT / "target/bench", help="the directory for generated data")
    add_path("--page", default=ROOT / "docs/speed.md", help="the page to write the tables to")
    add_names("--only", help="measure only these tables")
    add_names("--skip", help="do not measure these tables")
    parser.add_argument("--prepare", action="store_true", help="only generate and cache the inputs")
    parser.add_argument(
        "--records",
        type=int,
        default=DEFAULT_RECORD_COUNT,
        help="the records of a corpus, at least 100; the other sizes are in proportion",
    )
    parser.add_argument("--rounds", type=int, default=3, help="the runs of each job on a corpus")
    parser.add_argument("--large", type=float, default=1e9, help="bytes of a large run; 0 for none")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument(
        "--build-seconds", type=float, help="the time of a cold build that you made on two cores"
    )
    options = parser.parse_args()
    if options.records < 100 or options.rounds < 1:
        parser.error("--records must be at least 100, and --rounds at least 1")
    for name in ["time", "valgrind"]:
        if not shutil.which(name):
            parser.error(f"the program {name} is required, and is not in PATH")
    return options


def build_missing_programs(options: argparse.Namespace) -> None:
    if not options.program:
        executables = build_release(ROOT, ROOT / "target", "--bins", "--examples")
        options.program = executables / "a2ui-batch"
    if not options.baselines:
        executables = build_release(ROOT / "benches/baselines", ROOT / "target/baselines")
        options.baselines = executables / "baselines"


def describe_run(options: argparse.Namespace) -> str:
    match = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = match[1] if match else "unknown processor"
    flags = f"--seed {options.seed} --rounds {options.rounds}"
    if options.records != DEFAULT_RECORD_COUNT:
        flags += f" --records {options.records}"
    return f"<sub>{processor}; `{flags}`</sub>"


def run_table(bench: Bench, name: str) -> list[str]:
    """Measures, prints and writes the table `name`. Returns its rows that miss a requirement."""
    start_time = time.monotonic()
    measure_table = TABLES[name](bench)
    if bench.options.prepare:
        return []
    result = measure_table()
    markdown = result if isinstance(result, str) else result.format_markdown()
    print(f"\n## {name} ({time.monotonic() - start_time:.0f} s)\n\n{markdown}", flush=True)
    replace_section(bench.options.page, name, f"{markdown}\n\n{describe_run(bench.options)}")
    return [] if isinstance(result, str) else result.failed_row_names


def main() -> int:
    options = parse_options()
    build_missing_programs(options)
    bench = Bench(options)
    status = 0
    notices = []
    for name in options.only or TABLES:
        if name in options.skip:
            continue
        try:
            failed_row_names = run_table(bench, name)
        except MissingRequirementError as error:
            notices.append(f"skipped {name}: {error}")
            # Without the data of the first table, no required target is known to be met.
            status = max(status, int(name == "headline"))
        except Exception:  # A failure in one table must not lose the minutes of the others.
            traceback.print_exc()
            notices.append(f"failed to measure {name}")
            status = 2
        else:
            notices += [f"required target not met: {name}: {row}" for row in failed_row_names]
            status = max(status, int(bool(failed_row_names)))
    for notice in notices:
        print(notice, file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
