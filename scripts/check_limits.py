#!/usr/bin/env python3
"""Tests the documented limits, decompression bombs, peak memory, I/O errors and signals.

Every process runs under limits on memory (2 GB) and CPU time. Requires Linux.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from limits import content_limits, io_errors, memory, record_size, stress
from limits.runner import Case, Program, Runner


def run_case(case: Case) -> bool:
    """Runs `case` in a new temporary directory, prints its outcome, and returns if it passed."""
    name, check = case
    start_time = time.monotonic()
    failure = None
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        try:
            check()
        except AssertionError as error:
            failure = error
    outcome, detail = ("FAIL", f": {failure}") if failure else ("ok", "")
    print(f"{outcome:4} {name} ({time.monotonic() - start_time:.1f} s){detail}", flush=True)
    return failure is None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("filters", nargs="*", help="run the cases whose names contain one of these")
    parser.add_argument(
        "--full", action="store_true", help="add the slow cases; for release builds"
    )
    parser.add_argument(
        "--python", type=Path, help="an interpreter with the package, to test it too"
    )
    options = parser.parse_intermixed_args()

    python_path = options.python and options.python.absolute()
    runner = Runner(Program(options.program.absolute(), options.full, python_path))
    cases = [
        (name, check)
        for module in (content_limits, record_size, memory, stress, io_errors)
        for name, check in module.iter_cases(runner)
        if not options.filters or any(substring in name for substring in options.filters)
    ]
    if not cases:
        sys.exit(f"no case name contains any of {options.filters}")
    counts = Counter(map(run_case, cases))
    print(f"{counts[True]} passed, {counts[False]} failed")
    sys.exit(1 if counts[False] else 0)


if __name__ == "__main__":
    main()
