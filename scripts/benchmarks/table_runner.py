"""Measures a table whose rows each run on one record, on a corpus and on a large input."""

from collections.abc import Callable
from contextlib import ExitStack

from .context import Bench
from .rows import Row, Size, open_instance
from .table import Table, format_minimum, format_outcome, format_rate
from .timing import Job, run_alternately

#: Returned by the function that generates the inputs of a table. It makes the measurements.
Measurement = Callable[[], Table]

MAX_PEAK_MEGABYTES = 64
#: A run on one record is short and its time varies most, so it has this many times the rounds.
ONE_RECORD_ROUND_FACTOR = 4


def measure_small_size(
    bench: Bench, rows: list[Row], size: Size, core_count: int, round_count: int
) -> dict[Row, Job]:
    rows = [row for row in rows if size in row.sizes]
    with ExitStack() as cleanup:
        instances = {
            source: cleanup.enter_context(open_instance(bench, source, size))
            for source in {row.source for row in rows}
        }
        jobs = {row: row.create_job(instances[row.source], size, core_count) for row in rows}
        run_alternately(jobs.values(), round_count)
    return jobs


def measure_large_size(bench: Bench, rows: list[Row]) -> tuple[dict[Row, Job], dict[Row, float]]:
    """Returns the job and the peak megabytes of each row. One input exists at a time."""
    rows = [row for row in rows if Size.LARGE in row.sizes and bench.options.large]
    jobs = {}
    peaks = {}
    for source in dict.fromkeys(row.source for row in rows):
        with open_instance(bench, source, Size.LARGE) as instance:
            for row in rows:
                if row.source == source:
                    jobs[row] = row.create_job(instance, Size.LARGE, core_count=2)
                    peaks[row] = jobs[row].measure_peak_megabytes()
    return jobs, peaks


def format_peak(row: Row, megabytes: float) -> str:
    if not row.has_memory_target:
        return f"{megabytes:,.0f}"
    return f"{megabytes:,.0f}, {format_outcome(megabytes < MAX_PEAK_MEGABYTES)}"


def compare_with_reference(table: Table, row: Row, jobs: dict[Row, Job]) -> list[str]:
    """Returns the cells of the ratio and the targets, and records a missed required target."""
    if row not in jobs or row.reference not in jobs:
        return ["", ""]
    ratio = jobs[row].rate / jobs[row.reference].rate
    outcomes = []
    for target in row.targets:
        is_met = ratio >= target.ratio
        qualifier = " required" if target.is_required else ""
        outcomes.append(f"{target.ratio:g}{qualifier}, {format_outcome(is_met)}")
        if target.is_required and not is_met:
            table.failed_row_names.append(row.name)
    return [format_minimum(ratio), "; ".join(outcomes)]


def measure_rows(bench: Bench, rows: list[Row], round_count: int) -> Table:
    one_record_rounds = ONE_RECORD_ROUND_FACTOR * bench.options.rounds
    one_record_jobs = measure_small_size(bench, rows, Size.ONE_RECORD, 2, one_record_rounds)
    corpus_jobs = measure_small_size(bench, rows, Size.CORPUS, 1, round_count)
    large_jobs, peaks = measure_large_size(bench, rows)
    large_name = f"{bench.options.large / 1e9:g} GB"
    large_columns = [f"{large_name} on two cores, MB/s", "peak MB"]
    table = Table(["job", "one core, MB/s", "ratio", "target", "one record, ms", *large_columns])
    for row in rows:
        table.add_row(
            row.name,
            format_rate(corpus_jobs[row].rate) if row in corpus_jobs else "",
            *compare_with_reference(table, row, corpus_jobs if row in corpus_jobs else large_jobs),
            f"{one_record_jobs[row].seconds * 1e3:.1f}" if row in one_record_jobs else "",
            format_rate(large_jobs[row].rate) if row in large_jobs else "",
            format_peak(row, peaks[row]) if row in peaks else "",
        )
    return table


def plan_rows(bench: Bench, rows: list[Row], round_count: int = 0) -> Measurement:
    """Generates the inputs of `rows`. A `round_count` of 0 means that of `--rounds`."""
    for row in rows:
        row.source.prepare(bench)
    return lambda: measure_rows(bench, rows, round_count or bench.options.rounds)
