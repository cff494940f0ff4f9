#!/usr/bin/env python3
"""Fails if ten times the response takes over 12 times the instructions or the memory to stream.

Requires Linux, Valgrind and PyYAML. The default sizes suit a debug build.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.scaling import load_cases, measure_growth
from benchmarks.table import BenchError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("filters", nargs="*", help="run the cases whose names contain one of these")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the size of each response")
    options = parser.parse_intermixed_args()
    cases = [
        case
        for case in load_cases()
        if not options.filters or any(substring in case.name for substring in options.filters)
    ]
    if not cases:
        sys.exit(f"no case name contains any of {options.filters}")
    try:
        table = measure_growth(options.program.absolute(), cases, options.scale)
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    print(table.format_markdown())
    if table.failed_row_names:
        sys.exit(f"the growth exceeds the limit in: {'; '.join(table.failed_row_names)}")


if __name__ == "__main__":
    main()
