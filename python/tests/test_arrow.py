"""Columns of pyarrow, polars, pandas and `datasets`, in and out."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from a2ui_batch import Checker, check, check_arrow, check_files, check_many
from samples import (
    FOLLOW_UP_RESPONSE,
    INVALID_RESPONSE,
    MIXED_RESPONSES,
    MIXED_STATUSES,
    VALID_RESPONSE,
    build_call_message,
    build_chat,
    build_create,
    build_text,
    build_update,
    normalize_verdict,
)

CELLS, EXPECTED = [*MIXED_RESPONSES, None], [*MIXED_STATUSES, "unreadable"]
ROWS = {"n": list(range(len(CELLS))), "response": CELLS}


def get_statuses(*arguments: object) -> list[str]:
    return pa.table(check_arrow(*arguments))["status"].to_pylist()


@pytest.mark.parametrize(
    "column",
    [
        *(
            pa.array(CELLS, data_type)
            for data_type in (pa.string(), pa.large_string(), pa.string_view())
        ),
        *(
            pa.array(CELLS, data_type)
            for data_type in (pa.binary(), pa.large_binary(), pa.binary_view())
        ),
        pa.array(CELLS).dictionary_encode(),
        pa.array([None, VALID_RESPONSE, *CELLS, VALID_RESPONSE])[2:-1],
        pa.chunked_array([CELLS[:2], [], CELLS[2:]], pa.string()),
        pa.table({"only": CELLS}),
        pd.DataFrame({"only": CELLS}, dtype=object),
        pl.Series(CELLS),
        pl.Series(CELLS, dtype=pl.Categorical),
        pd.Series(CELLS),
        pd.Series(CELLS, dtype=object),
        datasets.Dataset.from_dict(ROWS)["response"],
        datasets.Dataset.from_dict({"out": [{"raw": item} for item in CELLS]})["out"]["raw"],
    ],
    ids=lambda column: type(column).__name__,
)
def test_every_column_type_is_checked(column: object) -> None:
    assert get_statuses(column) == [verdict.status for verdict in check_many(column)] == EXPECTED


@pytest.mark.parametrize(
    "table",
    [
        pa.table(ROWS),
        pa.record_batch(ROWS),
        pa.table(ROWS).to_reader(max_chunksize=2),
        pl.DataFrame(ROWS),
        pd.DataFrame({**ROWS, "not_arrow": [object()] * len(CELLS)}),
        datasets.Dataset.from_dict(ROWS),
    ],
    ids=lambda table: type(table).__name__,
)
def test_every_table_type_is_checked(table: object) -> None:
    assert get_statuses(table, "response") == EXPECTED


def test_dataset_selection_order_is_preserved() -> None:
    selected = datasets.Dataset.from_dict(ROWS).select([2, 0])
    assert (
        get_statuses(selected, "response")
        == get_statuses(selected["response"])
        == ["no_ui", "valid"]
    )


@pytest.mark.parametrize("create_column", [pa.array, pl.Series])
def test_list_is_a_conversation(create_column: type) -> None:
    cells = [
        ["cut"],
        [VALID_RESPONSE, FOLLOW_UP_RESPONSE],
        [FOLLOW_UP_RESPONSE],
        [],
        None,
        [VALID_RESPONSE, None],
    ]
    assert get_statuses(create_column(cells)[1:]) == [
        "valid",
        "invalid",
        "no_ui",
        "unreadable",
        "unreadable",
    ]


@pytest.mark.parametrize("checker", [Checker(), Checker(stream=True)])
def test_verdict_table_matches_verdicts(checker: Checker) -> None:
    cells = [*CELLS, VALID_RESPONSE.replace("}}]", "}},]")]
    table, verdicts = checker.check_arrow(pa.array(cells)), checker.check_many(cells)
    assert normalize_verdict(pa.table(table).to_pylist()) == normalize_verdict(
        [json.loads(item.to_json()) for item in verdicts]
    )
    assert pl.DataFrame(table)["code"].to_list() == [verdict.code for verdict in verdicts]
    assert len(pd.DataFrame.from_arrow(table)) == len(table) == len(cells)
    assert pa.schema(table) == pa.schema(checker.check_arrow(pa.array([], pa.string())))


def test_long_column_preserves_order() -> None:
    assert (
        get_statuses(pa.array(["a", None, "a"] * 30_000))
        == ["no_ui", "unreadable", "no_ui"] * 30_000
    )


def test_cells_that_are_not_text_are_unreadable() -> None:
    not_utf8 = pa.array([b"\xed\xa0\x80", VALID_RESPONSE.encode()]).view(pa.string())
    assert get_statuses(not_utf8) == ["unreadable", "valid"]
    for empty in (pa.nulls(2), pl.Series([None, None]), pd.Series([float("nan")] * 2)):
        assert get_statuses(empty) == ["unreadable"] * 2


def test_non_text_column_raises() -> None:
    for data in (
        pa.array([1]),
        pa.chunked_array([], pa.int8()),
        pa.table({"n": [1], "other": [VALID_RESPONSE]}),
        VALID_RESPONSE,
        None,
    ):
        with pytest.raises(TypeError):
            check_arrow(data)
    with pytest.raises(KeyError, match="n, response"):
        check_arrow(pa.table(ROWS).to_reader(), "output")


def test_capsules_cannot_be_used_twice() -> None:
    capsules = pa.array([VALID_RESPONSE]).__arrow_c_array__()

    class ReusedCapsules:
        def __arrow_c_array__(self) -> object:
            return capsules

    assert get_statuses(ReusedCapsules()) == ["valid"]
    with pytest.raises(ValueError, match="used before"):
        check_arrow(ReusedCapsules())


MEASURE_MEMORY_SCRIPT = """
import resource, sys, pyarrow as pa, a2ui_batch
def get_peak_rss(): return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
pa.repeat("x", 1)
start = get_peak_rss()
column = pa.repeat("x" * 50_000, 4000)
allocated = get_peak_rss()
a2ui_batch.check_arrow(column, threads=2)
print((get_peak_rss() - allocated) / (allocated - start))
"""


def test_strings_are_not_copied() -> None:
    # A child inherits the peak RSS of its parent, so it is started from a small shell.
    command = ["sh", "-c", '"$0" -c "$1"; :', sys.executable, MEASURE_MEMORY_SCRIPT]
    assert float(subprocess.check_output(command)) < 0.25


def test_invalid_pandas_cell_does_not_affect_other_cells() -> None:
    cells = pd.Series(
        [VALID_RESPONSE, "x\ud800", [VALID_RESPONSE, FOLLOW_UP_RESPONSE], pd.NA], dtype=object
    )
    assert [item.status for item in check_many(cells)] == ["valid", "unreadable"] * 2
    assert [item.status for item in check_many(pd.Series([VALID_RESPONSE, None]).tolist())] == [
        "valid",
        "unreadable",
    ]


def test_polars_null_and_array_columns() -> None:
    assert get_statuses(pl.Series([[], []])) == ["no_ui"] * 2
    assert get_statuses(pl.DataFrame({"r": [None]})) == ["unreadable"]
    assert get_statuses(pl.DataFrame({"r": [VALID_RESPONSE], "n": [None]}).to_struct(), "r") == [
        "valid"
    ]
    pairs = pl.Series(
        [[FOLLOW_UP_RESPONSE, VALID_RESPONSE], [VALID_RESPONSE, FOLLOW_UP_RESPONSE]],
        dtype=pl.Array(pl.String, 2),
    )
    assert (get_statuses(pairs), get_statuses(pairs[1:])) == (["invalid", "valid"], ["valid"])


def test_dataset_transforms_and_decoding_are_applied() -> None:
    stored = datasets.Dataset.from_dict({"r": ["Prose."]})
    changed = stored.with_transform(lambda rows: {"r": [VALID_RESPONSE for _ in rows["r"]]})
    features = datasets.Features({"r": datasets.Json()})
    for dataset in (
        changed,
        datasets.Dataset.from_dict({"r": [VALID_RESPONSE]}, features=features),
    ):
        assert get_statuses(dataset["r"]) == get_statuses(dataset, "r") == ["valid"]


CHATS = [
    build_chat(VALID_RESPONSE, FOLLOW_UP_RESPONSE),
    build_chat(build_call_message(build_create(), build_update(build_text()), as_text=False)),
    build_chat(
        build_call_message(build_create(), build_update(build_text(variant="huge")), as_text=False)
    ),
    build_chat("Only prose."),
]
CHAT_STATUSES = ["valid", "valid", "invalid", "no_ui"]


@pytest.mark.parametrize(
    "create_table",
    [
        pa.table,
        pd.DataFrame,
        lambda columns: pl.from_arrow(pa.table(columns)),
        lambda columns: pa.table(columns).to_pandas(),
        datasets.Dataset.from_dict,
    ],
    ids=["pyarrow", "pandas", "polars", "pandas from Arrow", "datasets"],
)
def test_nested_columns_and_whole_rows(create_table: Callable[[dict], Any]) -> None:
    checks = [{"required_text": ["Again"]}, {"min_components": 2}, None, {"expect_no_ui": True}]
    table = create_table({"key": list("abcd"), "messages": CHATS, "checks": checks})
    assert get_statuses(table["messages"]) == CHAT_STATUSES
    for column in ("messages", None):
        assert get_statuses(table, column) == CHAT_STATUSES
        verdicts = check_many(table, column, assertions_field="checks", id_field="key")
        assert [(item.id, item.code, bool(item)) for item in verdicts] == [
            ("a", None, True),
            ("b", "assertion_failed", False),
            ("c", "bad_value", False),
            ("d", None, True),
        ]
    with pytest.raises(ValueError, match="no item has the field chekcs"):
        check_arrow(table, "messages", assertions_field="chekcs")


def test_maps_json_and_null_fields() -> None:
    message = [("role", "assistant"), ("content", INVALID_RESPONSE)]
    maps = pa.array([[], [message]], pa.list_(pa.map_(pa.string(), pa.string())))
    assert get_statuses(maps[1:]) == ["invalid"]
    assert get_statuses(pa.array(map(json.dumps, CHATS), pa.json_())) == CHAT_STATUSES
    mixed = [*CHATS, build_chat(build_call_message(build_create(), build_update(build_text())))]
    dataset = datasets.Dataset.from_dict({"messages": mixed}, on_mixed_types="use_json")
    assert get_statuses(dataset, "messages") == [*CHAT_STATUSES, "valid"]
    chat = [{"role": "assistant", "content": VALID_RESPONSE, "tool_calls": None}]
    assert get_statuses(pl.DataFrame({"messages": [chat], "note": [None]})) == ["valid"]
    messages = [build_create(), build_update(build_text())]
    assert get_statuses(pa.array([messages])) == ["valid"]
    assert get_statuses(pa.array(messages)) == [check(item).status for item in messages]


def test_table_matches_its_parquet_file(tmp_path: Path) -> None:
    dates = pa.array([0, 1, 2, 3], pa.date32())
    table = pa.table({"id": [5, 6, 7, 8], "messages": CHATS, "date": dates})
    parquet.write_table(table, path := tmp_path / "chats.parquet")
    expected = [item.to_dict() | {"source": "<python>"} for item in check_files(path)]
    assert [json.loads(item.to_json()) for item in check_many(table)] == expected


@pytest.mark.parametrize("index", [[0, 1, 2, 3], list("wxyz"), [3, 1, 2, 0]])
def test_join_onto_a_filtered_frame_matches_rows(index: list[object]) -> None:
    responses = ["Prose.", INVALID_RESPONSE, "Prose.", VALID_RESPONSE]
    frame = pd.DataFrame({"response": responses}, index=index)
    for selected in (frame[frame.response != "Prose."], frame.iloc[1::2]):
        for table in (check_arrow(selected, "response"), check_arrow(selected["response"])):
            for verdicts in (table.to_pandas(), pd.DataFrame.from_arrow(table)):
                assert selected.join(verdicts)["status"].tolist() == ["invalid", "valid"]
            assert table.to_polars()["status"].to_list() == ["invalid", "valid"]
            assert pa.schema(table) == pa.table(table).schema
    assert len(check_arrow(frame.iloc[:0], "response").to_pandas()) == 0


def test_turns_facts_and_feedback_are_columns() -> None:
    chats = pd.Series([[VALID_RESPONSE, INVALID_RESPONSE], None], index=["a", "b"])
    checker = Checker(per_turn=True, facts=True, feedback=True)
    table, verdicts = checker.check_arrow(chats), checker.check_many(chats)
    assert table.to_pandas().index.tolist() == ["a", "a", "b"]
    rows = table.to_polars().to_dicts()
    assert [(row["row"], row["turn"]) for row in rows] == [(1, 0), (1, 1), (2, None)]
    assert [row["feedback"] for row in rows] == [verdict.feedback() for verdict in verdicts]
    assert rows[0]["facts"] == verdicts[0].facts | {"components": [{"type": "Text", "count": 1}]}


@pytest.mark.parametrize("options", [{}, {"stream": True, "facts": True, "feedback": True}])
@pytest.mark.parametrize("first_response", [VALID_RESPONSE, "Only prose."], ids=["valid", "prose"])
def test_dataset_map_keeps_columns_and_types(first_response: str, options: dict) -> None:
    repaired = VALID_RESPONSE.replace("}}]", "}},]")
    chats = [build_chat(it) for it in [first_response] * 2 + [*MIXED_RESPONSES, repaired]]
    dataset = datasets.Dataset.from_dict({"id": list(range(len(chats))), "messages": chats})
    checker = Checker(**options)
    # `datasets` takes the types from the first batch that it writes.
    mapped = dataset.map(lambda row: checker.check(row).to_dict(), writer_batch_size=2)
    assert (list(mapped["id"]), list(mapped["messages"])) == (list(dataset["id"]), chats)
    assert list(mapped["status"])[2:] == [*MIXED_STATUSES, "valid"]
    assert json.loads(mapped[3]["errors"][0])["code"] == "bad_value"
    assert check(INVALID_RESPONSE).to_dict("a2ui_")["a2ui_errors"][0]["code"] == "bad_value"


def test_padding_in_a_dataset_row_is_not_the_models() -> None:
    dataset = datasets.Dataset.from_dict({"messages": CHATS})
    assert list(dataset.map(lambda row: check(row).to_dict())["status"]) == CHAT_STATUSES
