"""Times the Python SDK's `parse_response` on a compact format. It runs in the SDK's interpreter.

Usage: sdk_parse.py FORMAT < ROWS. Prints the seconds, and the number of rejected rows, as JSON.
"""

import contextlib
import importlib
import json
import sys
import time
import warnings

PARSERS = {
    "express": ("a2ui.inference_formats.express.parser", "ExpressParser"),
    "elemental": ("a2ui.inference_formats.experimental.elemental.parser", "ElementalParser"),
    "atom": ("a2ui.inference_formats.experimental.atom.parser", "AtomParser"),
}


def main() -> None:
    warnings.simplefilter("ignore")
    module_name, parser_name = PARSERS[sys.argv[1]]
    catalog = importlib.import_module("a2ui.core.basic_catalog.v1_0").BasicCatalog()
    parser = getattr(importlib.import_module(module_name), parser_name)([catalog])
    lines = sys.stdin.buffer.readlines()
    # The first call compiles the schemas.
    with contextlib.suppress(Exception):
        parser.parse_response(json.loads(lines[0])["response"])
    rejected_count = 0
    start_time = time.perf_counter()
    for line in lines:
        try:
            parser.parse_response(json.loads(line)["response"])
        except Exception:  # The SDK's rejections have no common base class.
            rejected_count += 1
    print(json.dumps([time.perf_counter() - start_time, rejected_count]))


if __name__ == "__main__":
    main()
