"""The memory and the rates of `serve` and `load`, over loopback."""

import itertools
import json
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .backends import BACKEND_CAPACITY, build_taskset_prefix, start_limited_backend, start_nginx
from .context import Bench, MissingRequirementError, capture_output
from .corpora import generate_shape
from .stream_client import build_request, fetch_replies, parse_messages
from .table import BenchError, Table, format_minimum, format_outcome
from .table_runner import Measurement
from .timing import Command, Job

RECORD_COUNT = 500
#: `serve` holds one stream, and `load` one client, for this many `--records`.
RECORDS_PER_STREAM = 2
RECORDS_PER_CLIENT = 4
MAX_PEAK_MEGABYTES = 512
STAGE_STEP = 100
CONNECTION_COUNT = 64
MIN_WRK_RATIO = 0.8
#: The timeline of `load` is full after 6.4 seconds, so the first sample is taken after that.
MEMORY_SAMPLE_SECONDS = (8, 24)
MAX_MEMORY_GROWTH = 1.1
STREAM_PROTOCOLS = {"sse": "SSE", "a2a": "A2A", "ws": "WebSocket"}
CLIENT_PATHS = {"a2a": "/", "ag-ui": "/ag-ui"}


class Result(NamedTuple):
    name: str
    value: str
    target: str
    is_met: bool


def read_peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def create_memory_result(name: str, count: int, open_count: int, megabytes: float) -> Result:
    """`open_count` is how many of the `count` streams were open at the same time."""
    return Result(
        name,
        f"{open_count:,} at once in {megabytes:.0f} MB",
        f"{count:,} in {MAX_PEAK_MEGABYTES} MB",
        open_count == count and megabytes < MAX_PEAK_MEGABYTES,
    )


@dataclass
class Server:
    """A running `serve`."""

    process: subprocess.Popen[bytes]

    def read_line(self) -> Any:
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())

    def stop(self) -> int:
        """Returns the most streams that were open at the same time."""
        self.process.terminate()
        return int(self.read_line()["peak_open"])


@dataclass
class TrafficBench:
    program: Path
    dataset: Path
    directory: Path

    @contextmanager
    def start_server(self, first_delay: str) -> Iterator[tuple[Server, str]]:
        """Yields the server and its URL. `first_delay` must outlast the start of all streams."""
        pacing = ["--first-delay", first_delay, "--tokens-per-second", "700", "--jitter", "0.2"]
        command: Command = [self.program, "serve", "--json", "--port", "0", "--duration", "5m"]
        with subprocess.Popen([*command, *pacing, self.dataset], stdout=subprocess.PIPE) as process:
            try:
                server = Server(process)
                yield server, server.read_line()["url"]
            finally:
                process.terminate()

    def run_load(self, url: str, *flags: str) -> tuple[Any, float]:
        """Returns the report of `load`, and its peak resident memory in megabytes."""
        report_path = self.directory / "report.json"
        command: Command = [self.program, "load", "--json", url, self.dataset, *flags]
        job = Job(command, core_count=2, expected_statuses=(0, 1), output_path=report_path)
        megabytes = job.measure_peak_megabytes()
        return json.loads(report_path.read_bytes()), megabytes

    def measure_open_streams(self, protocol: str, stream_count: int) -> Result:
        expected: dict[str, list[Any]] = {}
        for line in capture_output([self.program, "replay", "--json", self.dataset]).splitlines():
            part = json.loads(line)
            expected.setdefault(str(part["id"]), []).extend(part.get("a2ui", []))
        records = list(itertools.islice(itertools.cycle(expected), stream_count))
        requests = [build_request(protocol, record) for record in records]
        with self.start_server("5s") as (server, url):
            replies = fetch_replies(int(url.rpartition(":")[2]), requests)
            megabytes = read_peak_megabytes(server.process.pid)
            open_count = server.stop()
        for reply, record in zip(replies, records, strict=True):
            if parse_messages(protocol, bytes(reply)) != expected[record]:
                raise BenchError(f"the {protocol} stream of {record} differs from `replay`")
        name = f"`serve`, streams over {STREAM_PROTOCOLS[protocol]}"
        return create_memory_result(name, stream_count, open_count, megabytes)

    def measure_clients(self, client: str, client_count: int) -> Result:
        flags = ["--client", client, "-c", str(client_count), "--sessions", str(client_count)]
        with self.start_server("3s") as (server, url):
            report, megabytes = self.run_load(url + CLIENT_PATHS[client], *flags)
            open_count = server.stop()
        if report["sessions_completed"] != client_count:
            raise BenchError(f"`load --client {client}` failed: {report['errors_by_cause']}")
        name = f"`load --client {client}`, clients"
        return create_memory_result(name, client_count, open_count, megabytes)

    def find_capacity(self) -> Result:
        """Uses the default thresholds and concurrency."""
        stages = [f"--stage=2s:{number * STAGE_STEP}" for number in range(1, 8)]
        with start_limited_backend() as url:
            report, _ = self.run_load(url, *stages)
        rate = report["highest_passing_rate"] or 0
        return Result(
            f"`load --stage`, on a backend that sustains {BACKEND_CAPACITY} requests/s",
            f"{rate:.0f} requests/s",
            f"within a step of {STAGE_STEP}",
            abs(rate - BACKEND_CAPACITY) <= STAGE_STEP,
        )

    def build_push_command(self, url: str, seconds: int) -> Command:
        flags = ["--json", "-j", "1", "-c", str(CONNECTION_COUNT), "--duration", f"{seconds}s"]
        return [*build_taskset_prefix(0), self.program, "load", url, self.dataset, *flags]

    def measure_wrk_rate(self, url: str, body_bytes: int) -> float:
        script_path = self.directory / "post.lua"
        script_path.write_text(
            f'wrk.method = "POST"\nwrk.body = string.rep("x", {body_bytes})\n'
            'wrk.headers["Content-Type"] = "application/json"\n'
        )
        flags: Command = ["-t1", f"-c{CONNECTION_COUNT}", "-d2s", "-s", script_path]
        output = capture_output([*build_taskset_prefix(0), "wrk", *flags, url])
        return float(output.partition(b"Requests/sec:")[2].split()[0])

    def compare_with_wrk(self, url: str, round_count: int) -> Result:
        rates = []
        ratios = []
        for _ in range(round_count):
            report = json.loads(capture_output(self.build_push_command(url, 2)))
            wrk_rate = self.measure_wrk_rate(url, round(report["bytes"] / report["requests"]))
            rates.append(report["requests_per_second"])
            ratios.append(report["requests_per_second"] / wrk_rate)
        ratio = statistics.median(ratios)
        value = f"{statistics.median(rates):,.0f} requests/s, {format_minimum(ratio)} times `wrk`"
        return Result("`load`, one thread", value, f"{MIN_WRK_RATIO} times", ratio >= MIN_WRK_RATIO)

    def measure_memory_growth(self, url: str) -> Result:
        first_seconds, last_seconds = MEMORY_SAMPLE_SECONDS
        command = self.build_push_command(url, last_seconds + 1)
        with subprocess.Popen(command, stdout=subprocess.PIPE) as load:
            time.sleep(first_seconds)
            first_peak = read_peak_megabytes(load.pid)
            time.sleep(last_seconds - first_seconds)
            last_peak = read_peak_megabytes(load.pid)
            request_count = json.loads(load.communicate()[0])["requests"]
        return Result(
            f"`load`, {request_count:,} requests",
            f"{first_peak:.1f} MB after {first_seconds} s, {last_peak:.1f} after {last_seconds} s",
            f"{MAX_MEMORY_GROWTH} times",
            last_peak < first_peak * MAX_MEMORY_GROWTH,
        )


def iter_results(bench: Bench, traffic: TrafficBench) -> Iterator[Result]:
    for protocol in STREAM_PROTOCOLS:
        yield traffic.measure_open_streams(protocol, bench.options.records // RECORDS_PER_STREAM)
    for client in CLIENT_PATHS:
        yield traffic.measure_clients(client, bench.options.records // RECORDS_PER_CLIENT)
    yield traffic.find_capacity()
    with start_nginx(traffic.directory) as url:
        yield traffic.compare_with_wrk(url, bench.options.rounds)
        yield traffic.measure_memory_growth(url)


def plan_traffic(bench: Bench) -> Measurement:
    for name in ["nginx", "wrk"]:
        if not shutil.which(name):
            raise MissingRequirementError(f"{name} is not in PATH")
    dataset = generate_shape(bench, "gallery", "v0.9", RECORD_COUNT, 0)

    def measure_traffic() -> Table:
        _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
        table = Table(["job", "result", "target"])
        with tempfile.TemporaryDirectory() as directory:
            traffic = TrafficBench(bench.options.program, dataset, Path(directory))
            for name, value, target, is_met in iter_results(bench, traffic):
                table.add_row(name, value, f"{target}, {format_outcome(is_met)}")
        return table

    return measure_traffic
