"""Runs the command on the examples, to give the tests their expected results."""

import json
import subprocess
from pathlib import Path

from samples import COMMAND, Json

EXAMPLES = Path(__file__).parents[2] / "examples"


def read_rows(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def run_command(*arguments: object) -> str:
    run = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert run.returncode in (0, 1), run.stderr
    return run.stdout


def run_json_command(*arguments: object) -> list[Json]:
    return [json.loads(line) for line in run_command(*arguments).splitlines()]
