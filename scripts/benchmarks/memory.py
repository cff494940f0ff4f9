"""The peak memory on rows that need far more memory than their size."""

from limits.runner import MEMORY_OVERHEAD_BYTES
from limits.stress import DEFAULT_LIMIT_BYTES, encode_shape_row
from limits.stress_shapes import SHAPES

from .context import Bench
from .table import Table, format_outcome
from .table_runner import Measurement
from .tables import CHECK
from .timing import Job

THREAD_COUNTS = [2, 32]
#: A shape is at its own size with this many `--records`, and so at ten times that by default.
RECORDS_PER_SIZE = 2000


def plan_memory(bench: Bench) -> Measurement:
    def build_rows() -> bytes:
        # The shapes that have a catalog are small, and stress time alone.
        sizes = [
            (shape, shape.size * bench.options.records // RECORDS_PER_SIZE)
            for shape in SHAPES
            if not shape.catalog
        ]
        return b"".join(encode_shape_row(shape, size) for shape, size in sizes)

    path = bench.cache_file("stress.jsonl", build_rows)

    def measure_memory() -> Table:
        max_megabytes = (DEFAULT_LIMIT_BYTES + MEMORY_OVERHEAD_BYTES) / 1e6
        table = Table(["threads", "peak MB", "target"])
        for thread_count in THREAD_COUNTS:
            command = [bench.options.program, *CHECK.split(), f"-j{thread_count}", path]
            job = Job(command, core_count=2, expected_statuses=(1,))
            megabytes = job.measure_peak_megabytes()
            outcome = f"{max_megabytes:,.0f}, {format_outcome(megabytes <= max_megabytes)}"
            table.add_row(str(thread_count), f"{megabytes:,.0f}", outcome)
        return table

    return measure_memory
