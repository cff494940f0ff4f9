"""The programs that a run times, and the directory that caches its generated data."""

import argparse
import subprocess
from collections.abc import Callable
from pathlib import Path

from .table import BenchError
from .timing import Command

#: The arguments of a command that a row replaces: the path of its input, the number of its cores,
#: and the number of records to generate.
INPUT_PLACEHOLDER = "FILE"
THREADS_PLACEHOLDER = "THREADS"
COUNT_PLACEHOLDER = "COUNT"
#: About the mean size of a row of the gallery.
RECORD_BYTES = 3000


class MissingRequirementError(Exception):
    """A table is skipped, as it needs data or a package that is absent."""


def capture_output(command: Command, input_bytes: bytes = b"") -> bytes:
    """Returns the standard output of `command`, which must exit with 0."""
    process = subprocess.run(command, input=input_bytes, capture_output=True, check=False)
    if process.returncode:
        raise BenchError(
            f"{' '.join(map(str, command))} exited with {process.returncode}: "
            f"{process.stderr[-500:].decode(errors='replace')}"
        )
    return process.stdout


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.examples_directory: Path = options.program.parent / "examples"
        self.work_directory: Path = options.work
        self.cache_directory: Path = self.work_directory / f"cache-{options.seed}-{options.records}"
        self.cache_directory.mkdir(parents=True, exist_ok=True)
        self.corpus_bytes: int = options.records * RECORD_BYTES

    def cache_file(self, name: str, build_content: Callable[[], bytes]) -> Path:
        """Returns the path of the cached file `name`. Calls `build_content` if it is absent."""
        path = self.cache_directory / name
        if not path.exists():
            # An interrupted run must not leave a partial file under the final name.
            partial_path = path.with_name(f"{name}.partial")
            partial_path.write_bytes(build_content())
            partial_path.rename(path)
        return path

    def get_data_path(self, relative_path: str) -> Path:
        """Raises `MissingRequirementError` if the data directory has no `relative_path`."""
        path = Path(self.options.data, relative_path)
        if not path.exists():
            raise MissingRequirementError(f"--data has no {relative_path}")
        return path

    def has_python_module(self, name: str) -> bool:
        """Returns whether the interpreter of `--python` finds the module `name`."""
        script = f"from importlib.util import find_spec; print(bool(find_spec({name!r})))"
        return capture_output([self.options.python, "-c", script]).strip() == b"True"

    def build_command(self, arguments: str, *paths: str | Path) -> Command:
        """Returns a command of the program with `arguments`, which are split at spaces."""
        thread_flags = ["-j", THREADS_PLACEHOLDER]
        return [self.options.program, *arguments.split(), *paths, *thread_flags, INPUT_PLACEHOLDER]

    def build_baseline_command(self, name: str, spec_directory: Path | None = None) -> Command:
        spec_directory = spec_directory or self.get_data_path("spec/v0.9")
        return [self.options.baselines, name, INPUT_PLACEHOLDER, spec_directory]
