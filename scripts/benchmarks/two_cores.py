"""The speedup of each container on two cores, and the CPU time of decoding it."""

from contextlib import ExitStack

from . import containers, corpora
from .context import INPUT_PLACEHOLDER, THREADS_PLACEHOLDER, Bench
from .rows import Input, Row, Size, open_instance
from .table import NOT_MEASURED, Table, format_maximum, format_minimum, format_outcome, format_rate
from .table_runner import Measurement, plan_rows
from .tables import CHECK
from .timing import Job, run_alternately

COMPRESSED_CONTAINERS = {
    "gzip": containers.write_gzip,
    "zstd": containers.write_zstd,
    "Parquet": containers.write_parquet,
}
#: The inputs are this many times the size of a corpus, so that start-up is under 2% of a run.
SIZE_FACTOR = 4
MIN_SPEEDUP = 1.8
MAX_CPU_RATIO = 1.15


def create_rows(bench: Bench) -> list[Row]:
    """Returns a row for each container. The first is the plain file."""

    def create_input(container: containers.Container) -> Input:
        corpus_bytes = SIZE_FACTOR * bench.corpus_bytes
        return Input(corpora.define_gallery(bench), container=container, corpus_bytes=corpus_bytes)

    check = bench.build_command(CHECK)
    script = f'cat "$1" | "$0" {CHECK} -j "$2"'
    pipe = ["sh", "-c", script, bench.options.program, INPUT_PLACEHOLDER, THREADS_PLACEHOLDER]
    # `measure_speedups` times the corpus, and the table of interfaces has the plain file.
    sizes = Size.ONE_RECORD | Size.LARGE
    plain = create_input(containers.write_plain)
    rows = [Row("JSON Lines", check, plain, sizes=Size(0)), Row("a pipe", pipe, plain, sizes=sizes)]
    for name, container in (
        {"JSON list": containers.write_json_list} | COMPRESSED_CONTAINERS
    ).items():
        rows.append(Row(name, check, create_input(container), sizes=sizes, has_memory_target=False))
    return rows


def format_cpu_ratio(check_job: Job, decoder_job: Job | None, plain_job: Job) -> str:
    if not decoder_job:
        return NOT_MEASURED
    ratio = check_job.cpu_seconds / (decoder_job.cpu_seconds + plain_job.cpu_seconds)
    return f"{format_maximum(ratio)}, {format_outcome(ratio <= MAX_CPU_RATIO)}"


def measure_speedups(bench: Bench, rows: list[Row]) -> Table:
    decoder_path = bench.examples_directory / "decode_only"
    check_jobs = {}
    decoder_jobs = {}
    with ExitStack() as cleanup:
        for row in rows:
            instance = cleanup.enter_context(open_instance(bench, row.source, Size.CORPUS))
            for core_count in (1, 2):
                check_jobs[row, core_count] = row.create_job(instance, Size.CORPUS, core_count)
            if row.name in COMPRESSED_CONTAINERS and decoder_path.exists():
                decoder_jobs[row] = Job([decoder_path, instance.path])
        run_alternately([*check_jobs.values(), *decoder_jobs.values()], bench.options.rounds)
    table = Table(["job", "one core, MB/s", "speedup on two", "CPU time"])
    for row in rows:
        job = check_jobs[row, 1]
        speedup = job.seconds / check_jobs[row, 2].seconds
        speedup_cell = f"{format_minimum(speedup)}, {format_outcome(speedup >= MIN_SPEEDUP)}"
        cpu_cell = ""
        if row.name in COMPRESSED_CONTAINERS:
            cpu_cell = format_cpu_ratio(job, decoder_jobs.get(row), check_jobs[rows[0], 1])
        table.add_row(row.name, format_rate(job.rate), speedup_cell, cpu_cell)
    return table


def plan_containers(bench: Bench) -> Measurement:
    rows = create_rows(bench)
    measure_other_sizes = plan_rows(bench, rows)

    def measure_containers() -> Table:
        speedups = measure_speedups(bench, rows)
        other_sizes = measure_other_sizes()
        return Table(
            list(dict.fromkeys(speedups.columns + other_sizes.columns)),
            [other | first for first, other in zip(speedups.rows, other_sizes.rows, strict=True)],
        )

    return measure_containers
