"""The time to stream one response, by its number of components."""

from .context import Bench
from .corpora import generate_shape
from .table import Table
from .table_runner import Measurement
from .tables import STREAM
from .timing import Job, run_alternately

SHAPES = {"wide": "one message of n components", "many": "n messages of one component"}
COMPONENT_COUNTS = [100, 200, 400]
#: The files have one record for this many of a corpus.
SAMPLE_STEP = 40


def plan_latency(bench: Bench) -> Measurement:
    record_count = max(1, bench.options.records // SAMPLE_STEP)
    command = [bench.options.program, *STREAM.split(), "-j1"]
    jobs = {
        (shape, count): Job([*command, generate_shape(bench, shape, "1.0", record_count, count)])
        for shape in SHAPES
        for count in COMPONENT_COUNTS
    }

    def measure_latency() -> Table:
        run_alternately(jobs.values(), bench.options.rounds)
        table = Table(["response", *(f"n = {count}, µs" for count in COMPONENT_COUNTS)])
        for shape, name in SHAPES.items():
            seconds = [jobs[shape, count].seconds / record_count for count in COMPONENT_COUNTS]
            table.add_row(name, *(f"{duration * 1e6:.0f}" for duration in seconds))
        return table

    return measure_latency
