"""`summarize`, `report` and `diff`: equal to the command on the same data."""

import json
import pickle
import re

import datasets
import pandas as pd
import polars as pl
import pytest

import a2ui_batch as a2ui
from commands import EXAMPLES, read_rows, run_command, run_json_command
from samples import (
    INVALID_RESPONSE,
    VALID_RESPONSE,
    write_rows,
)

ROWS = [row for path in sorted(EXAMPLES.glob("models/*/*")) for row in read_rows(path)]
LABELS = {"group_by": "model", "sample_field": "id", "metrics": ["tokens"]}
LABEL_FLAGS = ["--group-by", "model", "--sample-field", "id", "--metric", "tokens"]


def run_summary_command(directory, rows, *flags):
    """Returns the summary as a dict, as Markdown and as text."""
    path = write_rows(directory / "rows.jsonl", rows)
    summary, markdown = directory / "summary.json", directory / "summary.md"
    text = run_command("check", "-q", path, "--summary", summary, "--markdown", markdown, *flags)
    return json.loads(summary.read_text()), markdown.read_text(), text


def list_forms(summary):
    return summary, summary.to_markdown(), f"{summary}\n"


def test_summary_and_report_equal_command(tmp_path):
    assertions = EXAMPLES / "model_assertions.jsonl"
    expected = run_summary_command(tmp_path, ROWS, *LABEL_FLAGS, "--assertions", assertions)
    verdicts = a2ui.check_many(ROWS, assertions=assertions)
    for rows in (ROWS, pd.DataFrame(ROWS), pl.DataFrame(ROWS), datasets.Dataset.from_list(ROWS)):
        assert list_forms(a2ui.summarize(verdicts, rows, **LABELS)) == expected
    assert list_forms(a2ui.report(ROWS, assertions=assertions, **LABELS).summary) == expected


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--per-turn"], {"per_turn": True}),
        (["--require-ui", "--lint"], {"require_ui": True, "lint": True}),
        (["--stream"], {"stream": True}),
        (["--assertions-field", "expected"], {"assertions_field": "expected"}),
    ],
)
def test_summary_equals_command_with_options(flags, options, tmp_path):
    rows = read_rows(EXAMPLES / "transcripts.jsonl") + read_rows(EXAMPLES / "raw.jsonl")
    rows.append({"id": "prose", "response": "No.", "expected": {"expect_no_ui": True}})
    rows = [{**row, "model": index % 2, "tokens": index} for index, row in enumerate(rows)]
    expected = run_summary_command(tmp_path, rows, *LABEL_FLAGS, *flags)
    checker = a2ui.Checker(**options)
    verdicts = checker.check_files(tmp_path / "rows.jsonl")
    assert list_forms(a2ui.summarize(verdicts, rows, checker=checker, **LABELS)) == expected
    assert list_forms(a2ui.report(rows, checker=checker, **LABELS).summary) == expected


def test_summary_takes_require_ui_from_verdicts():
    responses = [VALID_RESPONSE, "Only prose."]
    assert a2ui.summarize(a2ui.check_many(responses)).pass_rate == 1
    verdicts = pickle.loads(pickle.dumps(a2ui.check_many(responses, require_ui=True)))
    assert a2ui.summarize(iter(verdicts)).pass_rate == 0.5


def test_report_page_equals_command(tmp_path):
    path = write_rows(tmp_path / "rows.jsonl", ROWS)
    run_command("check", "-q", path, "--report", tmp_path / "expected.html", *LABEL_FLAGS)
    a2ui.report(pd.DataFrame(ROWS), **LABELS).save(tmp_path / "actual.html")

    def read_content(name):
        page = (tmp_path / name).read_text(encoding="utf-8")
        return re.sub(r'<time>.*|<div class="muted">.*:\d+</div>', "", page)

    assert read_content("actual.html") == read_content("expected.html")


def test_rows_may_have_one_column_or_objects_that_are_not_json():
    verdicts = a2ui.check_many([VALID_RESPONSE, INVALID_RESPONSE])
    for build_table in (pd.DataFrame, pl.DataFrame):
        summary = a2ui.summarize(verdicts, build_table({"model": ["a", "b"]}), group_by="model")
        assert [group["group"] for group in summary.groups] == ["a", "b"]
    assert a2ui.report([{"image": object(), "response": VALID_RESPONSE}]).summary.valid == 1


def test_fields_come_from_verdicts_without_rows():
    verdicts = a2ui.check_files(EXAMPLES / "models")
    summary = a2ui.summarize(verdicts, group_by="directory", sample_field="id")
    assert [(group["records"], group["tasks"]) for group in summary.groups] == [(32, 8)] * 3
    stored = [verdict.to_json() for verdict in verdicts]
    assert a2ui.summarize(stored) == a2ui.summarize(map(json.loads, stored))
    assert list_forms(pickle.loads(pickle.dumps(summary))) == list_forms(summary)


def test_summarize_rejects_what_would_mislabel_verdicts():
    verdicts = a2ui.check_many([VALID_RESPONSE, INVALID_RESPONSE])
    rows = [{"model": "a"}, {"model": "b"}]
    with pytest.raises(ValueError, match=r"group_by: no row has the field model; .* rows="):
        a2ui.summarize(verdicts, group_by="model")
    with pytest.raises(ValueError, match="sample_field: no row has the field id"):
        a2ui.summarize(verdicts, sample_field="id")
    with pytest.raises(ValueError, match="rows has 1 row"):
        a2ui.summarize(verdicts, rows[:1], group_by="model")
    with pytest.warns(a2ui.A2uiWarning, match="no row has a number in the field cost"):
        a2ui.summarize(verdicts, rows, metrics="cost")
    with pytest.raises(TypeError, match="names of fields, not Series"):
        a2ui.summarize(verdicts, group_by=pd.Series(["a", "b"]))
    with pytest.raises(TypeError, match="check_many"):
        a2ui.summarize(verdicts[0])
    with pytest.raises(ValueError, match="not a verdict"):
        a2ui.summarize([VALID_RESPONSE])
    assert a2ui.summarize([], group_by="model").valid_rate is None


def test_diff_equals_command(tmp_path):
    paths = [tmp_path / "cedar", tmp_path / "alder"]
    for path in paths:
        path.write_text(run_command("check", "--json", EXAMPLES / "models" / path.name))
    changes = run_json_command("diff", "--json", *paths, "--summary", tmp_path / "summary")
    result = a2ui.diff(*(a2ui.check_files(EXAMPLES / "models" / path.name) for path in paths))
    assert (result.changes, [result]) == (changes, read_rows(tmp_path / "summary"))
    assert f"{result}\n" == run_command("diff", *paths)


def test_diff_pairs_items_without_ids_by_order():
    old = a2ui.check_many([VALID_RESPONSE, INVALID_RESPONSE])
    new = a2ui.check_many([INVALID_RESPONSE, VALID_RESPONSE])
    assert [change["change"] for change in a2ui.diff(old, new).changes] == ["broke", "fixed"]
    single_verdicts = [a2ui.check(INVALID_RESPONSE), a2ui.check(VALID_RESPONSE)]
    assert a2ui.diff(old, single_verdicts) == a2ui.diff(old, new)
    with pytest.raises(ValueError, match="new has no verdicts"):
        a2ui.diff(old, [])
