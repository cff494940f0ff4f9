"""Runs Spark on two local cores, and compares its verdicts with those of the command."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from pyspark.sql import DataFrame, SparkSession

from a2ui_batch import Checker
from a2ui_batch.spark import check_dataframe
from samples import (
    FOLLOW_UP_RESPONSE,
    MIXED_RESPONSES,
    PRICE_RESPONSE,
    SHOP_CATALOG,
    VALID_RESPONSE,
    build_call_message,
    build_chat,
    build_create,
    build_text,
    build_update,
    normalize_verdict,
    run_check_command,
    write_rows,
)


@pytest.fixture(scope="module")
def spark() -> Iterator[SparkSession]:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.driver.host", "127.0.0.1")
    builder = builder.config("spark.sql.execution.arrow.maxRecordsPerBatch", 3)
    with builder.config("spark.sql.shuffle.partitions", 2).getOrCreate() as session:
        yield session


def collect_rows(frame: DataFrame) -> list[dict]:
    return [row.asDict(recursive=True) for row in frame.orderBy("id").collect()]


def test_rows_with_a_catalog_that_only_the_driver_has(spark: SparkSession, tmp_path: Path) -> None:
    rows = [
        {"id": n, "response": item} for n, item in enumerate([*MIXED_RESPONSES, PRICE_RESPONSE] * 5)
    ]
    path, catalog = write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "shop.json"
    catalog.write_text(json.dumps(SHOP_CATALOG))
    expected, checker = run_check_command(path, "--catalog", catalog), Checker([catalog])
    catalog.unlink()
    found = collect_rows(
        check_dataframe(spark.read.json(str(path)).repartition(2), checker=checker)
    )
    assert normalize_verdict(found) == normalize_verdict(expected)
    assert (found[-1]["id"], found[-1]["status"]) == (34, "valid")


def test_rows_are_grouped_by_session(spark: SparkSession, tmp_path: Path) -> None:
    conversations = [
        [VALID_RESPONSE, FOLLOW_UP_RESPONSE, "Bye."],
        [FOLLOW_UP_RESPONSE, VALID_RESPONSE],
        [VALID_RESPONSE, VALID_RESPONSE],
        MIXED_RESPONSES,
    ] * 3
    rows = [
        (n, turn, item) for n, turns in enumerate(conversations) for turn, item in enumerate(turns)
    ]
    path = write_rows(
        tmp_path / "turns.jsonl", [{"chat": n, "output": item} for n, _, item in rows]
    )
    expected = run_check_command(path, "--session-field", "chat")
    rows += [
        (None, 0, VALID_RESPONSE),
        (None, 0, VALID_RESPONSE),
        (99, 0, VALID_RESPONSE),
        (99, 1, None),
    ]
    frame = spark.createDataFrame(rows[::-1], "id int, turn int, output string").repartition(4)
    found = collect_rows(check_dataframe(frame, "output", session_column="id", order_column="turn"))
    assert normalize_verdict(found[2:-1]) == normalize_verdict(expected)
    assert [(item["status"], item["turns"]) for item in found[:2]] == [("valid", 1)] * 2
    assert found[-1]["status"] == "unreadable"


def test_invalid_arguments_raise_on_the_driver(spark: SparkSession) -> None:
    frame = spark.createDataFrame([], "status string, response string")
    with pytest.raises(KeyError, match="status, response"):
        check_dataframe(frame, "output")
    with pytest.raises(ValueError, match="rename"):
        check_dataframe(frame)
    with pytest.raises(ValueError, match="order_column"):
        check_dataframe(frame, session_column="status")


def test_session_may_be_a_field_of_a_struct(spark: SparkSession) -> None:
    rows = [(("a", 2), FOLLOW_UP_RESPONSE), (("a", 1), VALID_RESPONSE)]
    frame = spark.createDataFrame(rows, "meta struct<id: string, turn: int>, response string")
    (found,) = collect_rows(
        check_dataframe(frame, session_column="meta.id", order_column="meta.turn")
    )
    assert (found["id"], found["status"], found["turns"]) == ("a", "valid", 2)


def test_chats_with_assertions_and_a_verdict_per_turn(spark: SparkSession, tmp_path: Path) -> None:
    call = build_call_message(build_create(), build_update(build_text()), as_text=False)
    rows = [
        {"id": 1, "step": 1, "messages": build_chat(call), "checks": {"min_components": 2}},
        {"id": 1, "step": 2, "messages": build_chat(FOLLOW_UP_RESPONSE)},
    ]
    frame = spark.read.json(str(write_rows(tmp_path / "chats.jsonl", rows)))
    options = {"assertions_field": "checks", "per_turn": True, "facts": True}
    sessions = {"session_column": "id", "order_column": "step"}
    found = check_dataframe(frame, "messages", **options).collect()
    assert sorted((row.step, row.code) for row in found) == [
        (1, "assertion_failed"),
        (2, "unknown_surface"),
    ]
    found = check_dataframe(frame, "messages", **sessions, **options).collect()
    assert [(row.id, row.turn, row.code) for row in found] == [
        (1, 0, "assertion_failed"),
        (1, 1, None),
    ]
    assert found[1].facts.components[0].type == "Text"
