"""The required targets: `check` against `schema-only` on the gallery, real output and chat rows."""

from . import corpora
from .context import Bench, MissingRequirementError
from .layouts import RAW_LINES
from .rows import Input, Row, Size, Target
from .table import NOT_MEASURED, Table
from .table_runner import Measurement, plan_rows

VERSIONS = ["v0.8", "v0.9", "v1.0", "1.0"]
GALLERY_TARGETS = [Target(2.2, is_required=True), Target(2.6)]
REAL_TARGETS = [Target(2.1, is_required=True), Target(2.6)]
CHAT_TARGETS = [Target(12, is_required=True)]
#: The inputs are this many times the size of a corpus, so that start-up is under 2% of a run.
SIZE_FACTOR = 4
CHAT_SIZE_FACTOR = 16


def create_real_rows(bench: Bench, gallery_baseline: Row) -> list[Row]:
    check = bench.build_command("check --catalog", corpora.get_real_catalog(bench))
    real = Input(corpora.define_real(bench), corpus_bytes=SIZE_FACTOR * bench.corpus_bytes)
    chat_bytes = CHAT_SIZE_FACTOR * bench.corpus_bytes
    chat = Input(corpora.define_real_chat(bench), RAW_LINES, corpus_bytes=chat_bytes)
    command = bench.build_baseline_command("schema-only", corpora.write_real_specification(bench))
    baseline = Row("`schema-only`, real output", command, real, sizes=Size.CORPUS)
    return [
        Row("chat rows", check, chat, gallery_baseline, CHAT_TARGETS, has_invalid_records=True),
        baseline,
        Row("real output", check, real, baseline, REAL_TARGETS, has_invalid_records=True),
    ]


def plan_headline(bench: Bench) -> Measurement:
    def create_gallery_input(version: str) -> Input:
        corpus = corpora.define_gallery(bench, version)
        return Input(corpus, corpus_bytes=SIZE_FACTOR * bench.corpus_bytes)

    command = bench.build_baseline_command("schema-only")
    baseline = Row("`schema-only`, v0.9", command, create_gallery_input("v0.9"), sizes=Size.CORPUS)
    rows = [baseline]
    unmeasured_names = []
    for version in VERSIONS:
        name = f"gallery, {version}"
        try:
            source = create_gallery_input(version)
        except MissingRequirementError:
            unmeasured_names.append(name)
        else:
            rows.append(Row(name, bench.build_command("check"), source, baseline, GALLERY_TARGETS))
    try:
        rows += create_real_rows(bench, baseline)
    except MissingRequirementError:
        unmeasured_names += ["chat rows", "real output"]
    # These targets are required, so they get more rounds.
    measure_rows = plan_rows(bench, rows, 2 * bench.options.rounds + 1)

    def measure_headline() -> Table:
        table = measure_rows()
        table.rows += [{"job": name, "target": NOT_MEASURED} for name in unmeasured_names]
        table.failed_row_names += unmeasured_names
        return table

    return measure_headline
