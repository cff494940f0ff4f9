"""A row of a table of rates: a command, its input at each size, and its targets."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Flag, auto
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from .containers import Container, write_plain
from .context import COUNT_PLACEHOLDER, INPUT_PLACEHOLDER, THREADS_PLACEHOLDER, Bench
from .corpora import Corpus
from .layouts import JSON_LINES, Layout
from .timing import Command, Job


class Size(Flag):
    ONE_RECORD = auto()
    #: Timed on one core, in several rounds.
    CORPUS = auto()
    #: `--large` bytes, timed once on two cores.
    LARGE = auto()
    SMALL = ONE_RECORD | CORPUS
    ALL = ONE_RECORD | CORPUS | LARGE


class Target(NamedTuple):
    """The least ratio of a row's rate to that of its reference."""

    ratio: float
    is_required: bool = False


class Instance(NamedTuple):
    """An input at one size."""

    path: Path
    byte_count: int
    #: For a command that generates its records.
    record_count: int = 0


@dataclass(frozen=True)
class Input:
    corpus: Corpus
    layout: Layout = JSON_LINES
    container: Container = write_plain
    #: At `Size.CORPUS`, the template is repeated to about this many bytes.
    corpus_bytes: int = 0

    def cache_template(self, bench: Bench, size: Size) -> Path:
        name = f"{self.corpus.name}.{self.layout.name}"
        record_count = None
        if size == Size.ONE_RECORD:
            name += ".first"
            record_count = 1
        return bench.cache_file(
            name, lambda: self.layout.build_template(self.corpus.load_texts()[:record_count])
        )

    def prepare(self, bench: Bench) -> None:
        for size in (Size.ONE_RECORD, Size.CORPUS):
            self.cache_template(bench, size)

    def write_instance(self, bench: Bench, size: Size, path: Path) -> Instance:
        template = self.cache_template(bench, size).read_bytes()
        requested_bytes = {Size.CORPUS: self.corpus_bytes, Size.LARGE: bench.options.large}
        copy_count = max(1, round(requested_bytes.get(size, 0) / len(template)))
        self.container(path, template, copy_count)
        return Instance(path, copy_count * len(template))


@dataclass(frozen=True)
class GeneratedOutput:
    """Replaces the input of a command that writes records, and whose rate counts its output."""

    #: The mean bytes of a record.
    record_bytes: float

    def prepare(self, bench: Bench) -> None:
        pass

    def write_instance(self, bench: Bench, size: Size, path: Path) -> Instance:
        requested_bytes = {Size.CORPUS: bench.corpus_bytes, Size.LARGE: bench.options.large}
        return Instance(path, 0, max(1, round(requested_bytes.get(size, 0) / self.record_bytes)))


@contextmanager
def open_instance(bench: Bench, source: Input | GeneratedOutput, size: Size) -> Iterator[Instance]:
    """Writes `source` at `size`, and deletes it afterwards."""
    directory = Path(mkdtemp(dir=bench.work_directory))
    try:
        yield source.write_instance(bench, size, directory / "input")
    finally:
        shutil.rmtree(directory)


@dataclass(eq=False)
class Row:
    name: str
    command: Command
    source: Input | GeneratedOutput
    reference: "Row | None" = None
    targets: list[Target] = field(default_factory=list)
    sizes: Size = Size.ALL
    has_invalid_records: bool = False
    #: Whether the input is JSON Lines of ordinary rows, for which the peak memory has a target.
    has_memory_target: bool = True

    def create_job(self, instance: Instance, size: Size, core_count: int) -> Job:
        replacements: dict[str | Path, str | Path] = {
            INPUT_PLACEHOLDER: instance.path,
            THREADS_PLACEHOLDER: str(core_count),
            COUNT_PLACEHOLDER: str(instance.record_count),
        }
        command = [replacements.get(argument, argument) for argument in self.command]
        job = Job(command, instance.byte_count, core_count)
        if self.has_invalid_records:
            job.expected_statuses = (0, 1) if size == Size.ONE_RECORD else (1,)
        if instance.record_count:
            job.output_path = instance.path
        return job
