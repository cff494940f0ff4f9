"""The rows of the tables of commands, real output, formats, layouts and interfaces."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from . import containers, corpora, layouts
from .context import (
    COUNT_PLACEHOLDER,
    INPUT_PLACEHOLDER,
    THREADS_PLACEHOLDER,
    Bench,
    capture_output,
)
from .responses import build_widget_catalog
from .rows import GeneratedOutput, Input, Row, Size, Target
from .table import NOT_MEASURED, Table
from .table_runner import Measurement, plan_rows
from .timing import Command

CHECK = "check --json"
STREAM = "check --json --stream --chunk-size 40"
FORMATS = ["express", "elemental", "atom"]
ASSERTIONS = {"min_components": 1, "requires_any_component": ["Text", "Card"]}
#: The validators of `ag-ui-a2ui` are slow, so they read one response in this many.
SLOW_BASELINE_LAYOUT = layouts.define_line_layout(
    "sampled-rows", layouts.build_response_rows, sample_step=40
)
PYTHON_SCRIPT = (
    "import sys, a2ui_batch; a2ui_batch.check_files(sys.argv[1], threads=int(sys.argv[2]))"
)


@dataclass
class RowList:
    """The rows of a table, which are compared with the first."""

    bench: Bench
    rows: list[Row] = field(default_factory=list)

    def add_baseline(self, name: str, source: Input, spec_directory: Path | None = None) -> None:
        command = self.bench.build_baseline_command(name, spec_directory)
        reference = self.rows[0] if self.rows else None
        self.rows.append(Row(f"`{name}`", command, source, reference, sizes=Size.CORPUS))

    def add_row(
        self,
        source: Input | GeneratedOutput,
        name: str,
        command: str | Command,
        target_ratio: float = 0,
        sizes: Size = Size.ALL,
        *,
        has_invalid_records: bool = False,
        has_memory_target: bool = True,
    ) -> None:
        """A `command` that is a string is the arguments of the program. A ratio of 0 is none."""
        if isinstance(command, str):
            command = self.bench.build_command(command)
        targets = [Target(target_ratio)] if target_ratio else []
        row = Row(name, command, source, self.rows[0], targets, sizes)
        row.has_invalid_records = has_invalid_records
        row.has_memory_target = has_memory_target
        self.rows.append(row)

    def add_generate_row(self, *flags: str | Path) -> None:
        options = self.bench.options
        command = [options.program, "generate", f"--seed={options.seed}", *flags, "--count"]
        sample_count = 200
        output = GeneratedOutput(len(capture_output([*command, str(sample_count)])) / sample_count)
        command += [COUNT_PLACEHOLDER, "-j", THREADS_PLACEHOLDER]
        self.add_row(output, "`generate`", command, 0.5)


def create_gallery_rows(bench: Bench) -> RowList:
    rows = RowList(bench)
    rows.add_baseline("schema-only", Input(corpora.define_gallery(bench)))
    return rows


def add_valid_rows(bench: Bench, rows: RowList) -> None:
    assertions_path = bench.cache_file("assertions.json", json.dumps(ASSERTIONS).encode)
    assertions_command = bench.build_command(f"{CHECK} --assertions", assertions_path)
    add_row = partial(rows.add_row, Input(corpora.define_gallery(bench)))
    add_row("`check`", CHECK, sizes=Size.SMALL)
    add_row("`check --stream`", STREAM, 1.0)
    add_row("`check --lint`", f"{CHECK} --lint", 1.5)
    add_row("`check --facts`", f"{CHECK} --facts", 1.2)
    add_row("`check --assertions`", assertions_command, 1.2)
    add_row("`check --per-turn`", f"{CHECK} --per-turn", sizes=Size.SMALL)
    add_row("`replay`", "replay --json", 0.8)
    add_row("`render`", "render --json", 1.1)
    add_row("`stats`", "stats --json", 1.2)
    add_row("`fix`", "fix", 0.5)
    add_row("`convert --to-protocol 1.0`", "convert --to-protocol 1.0", 0.5)
    add_row = partial(rows.add_row, Input(corpora.define_gallery(bench, "1.0")))
    add_row("`convert --to express`", "convert --to express", 0.7)
    add_row("`convert --to elemental`", "convert --to elemental", sizes=Size.SMALL)
    add_row("`convert --to atom`", "convert --to atom", sizes=Size.SMALL)
    rows.add_row(Input(corpora.define_distinct(bench)), "`dedupe`", "dedupe", 1.2)


def add_invalid_rows(bench: Bench, rows: RowList) -> None:
    output_flags = " ".join(f"--{flag} /dev/null" for flag in ["keep", "reject", "report", "junit"])
    add_row = partial(rows.add_row, Input(corpora.define_invalid(bench)), has_invalid_records=True)
    add_row("mostly invalid: `check`", CHECK, 1.0)
    add_row("mostly invalid: `check` as text", "check", sizes=Size.SMALL)
    add_row("mostly invalid: `check`, four output files", f"{CHECK} {output_flags}")
    add_row("mostly invalid: `fix`", "fix", 0.5)


def plan_commands(bench: Bench) -> Measurement:
    rows = create_gallery_rows(bench)
    gallery = corpora.define_gallery(bench)
    rows.add_baseline("floor", Input(gallery))
    rows.add_baseline("ag-ui-a2ui", Input(gallery, SLOW_BASELINE_LAYOUT))
    rows.add_baseline("ag-ui-a2ui-stream", Input(gallery, SLOW_BASELINE_LAYOUT))
    add_valid_rows(bench, rows)
    rows.add_generate_row()
    verdicts = Input(corpora.define_verdicts(bench), layouts.RAW_LINES)
    diff_command = [bench.options.program, "diff", "--json", INPUT_PLACEHOLDER, INPUT_PLACEHOLDER]
    rows.add_row(verdicts, "`diff`", diff_command, sizes=Size.SMALL)
    add_invalid_rows(bench, rows)
    catalog_path = bench.cache_file("widgets.json", json.dumps(build_widget_catalog()).encode)
    widgets_command = bench.build_command(f"{CHECK} --catalog", catalog_path)
    rows.add_row(Input(corpora.define_widgets(bench)), "100 custom components", widgets_command)
    huge = Input(corpora.define_huge(bench))
    rows.add_row(
        huge, "50 MB records", CHECK, sizes=Size.CORPUS | Size.LARGE, has_memory_target=False
    )
    return plan_rows(bench, rows.rows)


def plan_real_output(bench: Bench) -> Measurement:
    catalog_path = corpora.get_real_catalog(bench)
    real = Input(corpora.define_real(bench), corpus_bytes=bench.corpus_bytes)
    rows = RowList(bench)
    rows.add_baseline("schema-only", real, corpora.write_real_specification(bench))
    for name, arguments, target_ratio, sizes in [
        ("`check --stream`", STREAM, 1.0, Size.ALL),
        ("`check --lint`", f"{CHECK} --lint", 1.5, Size.SMALL),
        ("`replay`", "replay --json", 0.8, Size.SMALL),
        ("`render`", "render --json", 1.1, Size.SMALL),
    ]:
        command = bench.build_command(f"{arguments} --catalog", catalog_path)
        rows.add_row(real, name, command, target_ratio, sizes, has_invalid_records=True)
    rows.add_generate_row("--catalog", catalog_path)
    rows.rows[-1].sizes = Size.SMALL
    catalog_command = [bench.options.program, "check-catalog", catalog_path]
    rows.add_row(real, "`check-catalog`", catalog_command, sizes=Size.ONE_RECORD)
    return plan_rows(bench, rows.rows)


def plan_formats(bench: Bench) -> Measurement:
    rows = create_gallery_rows(bench)
    for format_name in FORMATS:
        source = Input(corpora.define_compact(bench, format_name))
        title = format_name.title()
        rows.add_row(source, f"{title}: `check`", CHECK, 0.75)
        if format_name == "express":
            rows.add_row(source, f"{title}: `check --stream`", STREAM, 0.3)
        else:
            rows.add_row(source, f"{title}: `check --stream`", STREAM, sizes=Size.SMALL)
        for arguments in ["check --lint", "replay", "render", "convert --to json"]:
            rows.add_row(source, f"{title}: `{arguments}`", f"{arguments} --json", sizes=Size.SMALL)
    return plan_rows(bench, rows.rows)


def plan_layouts(bench: Bench) -> Measurement:
    rows = create_gallery_rows(bench)
    gallery = corpora.define_gallery(bench)
    for name, layout in {
        "chat": layouts.CHAT,
        "recorded chunks": layouts.CHUNKS,
        "tool calls": layouts.TOOL_CALLS,
        "batch results": layouts.BATCH_RESULTS,
        "ADK sessions": layouts.ADK_SESSIONS,
    }.items():
        rows.add_row(Input(gallery, layout), name, CHECK)
    for name, layout in {
        "A2A events": layouts.A2A_EVENTS,
        "AG-UI events": layouts.AG_UI_EVENTS,
        "provider streams": layouts.PROVIDER_STREAMS,
    }.items():
        rows.add_row(Input(gallery, layout), name, CHECK, 1.2, has_memory_target=False)
    for name, layout, container in [
        ("a file for each response", layouts.RESPONSE_FILES, containers.write_directory),
        ("a file for each message log", layouts.MESSAGE_FILES, containers.write_directory),
        ("Inspect `.eval`", layouts.INSPECT_SAMPLES, containers.write_inspect_archive),
        ("Inspect `.json`", layouts.INSPECT_SAMPLES, containers.write_inspect_json),
    ]:
        rows.add_row(Input(gallery, layout, container), name, CHECK, has_memory_target=False)
    return plan_rows(bench, rows.rows)


def plan_interfaces(bench: Bench) -> Measurement:
    gallery = Input(corpora.define_gallery(bench))
    sizes = Size.ONE_RECORD | Size.LARGE
    rows = RowList(bench, [Row("the command", bench.build_command(CHECK), gallery, sizes=sizes)])
    unmeasured_names = []
    example_path = bench.examples_directory / "count_valid"
    if example_path.exists():
        command: Command = [example_path, INPUT_PLACEHOLDER, "-j", THREADS_PLACEHOLDER]
        rows.add_row(gallery, "the library", command, sizes=sizes)
    else:
        unmeasured_names.append("the library")
    if bench.has_python_module("a2ui_batch"):
        command = [
            bench.options.python,
            "-c",
            PYTHON_SCRIPT,
            INPUT_PLACEHOLDER,
            THREADS_PLACEHOLDER,
        ]
        rows.add_row(gallery, "Python", command, 0.8, sizes, has_memory_target=False)
    else:
        unmeasured_names.append("Python")
    measure_rows = plan_rows(bench, rows.rows)

    def measure_interfaces() -> Table:
        table = measure_rows()
        table.rows += [{"job": name, "target": NOT_MEASURED} for name in unmeasured_names]
        return table

    return measure_interfaces
