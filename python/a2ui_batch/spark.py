"""Checks a Spark DataFrame. Each worker needs this package; catalogs are pickled with the job."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import ArrayType, StructType

from ._checker import DEFAULT_CHECKER, Checker
from ._options import Options

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["check_batches", "check_dataframe", "verdict_schema"]

#: The column that has the assertions of each row of a conversation.
_TURN_ASSERTIONS_COLUMN = "turn_assertions"


def verdict_schema(
    schema: StructType,
    column: str = "response",
    *,
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> StructType:
    """Returns the output schema of `check_batches` for input rows with `schema`."""
    if column not in schema.names:
        raise KeyError(f"no column is named {column!r}; there are: {', '.join(schema.names)}")
    empty_table = _configure_checker(checker, options).check_arrow([], progress=None)
    # With `per_turn`, the other columns repeat for each turn, and take the place of `row`.
    verdict_fields = [it for it in from_arrow_schema(pa.schema(empty_table)) if it.name != "row"]
    verdict_names = {field.name for field in verdict_fields}
    other_fields = [field for field in schema if field.name != column]
    if conflicts := [field.name for field in other_fields if field.name in verdict_names]:
        raise ValueError(f"rename or drop these columns, which verdicts also have: {conflicts}")
    return StructType([*other_fields, *verdict_fields])


def check_batches(
    column: str = "response", *, checker: Checker | None = None, **options: Unpack[Options]
) -> Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]]:
    """Returns a function for `mapInArrow` that replaces `column` with its verdicts' columns.

    A cell is an item. Spark runs a task on each core, so a task takes one thread by default.
    """
    options.setdefault("threads", 1)
    task_checker = _configure_checker(checker, options)

    def check_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            table = pa.Table.from_batches([batch]).drop_columns(column)
            verdicts = pa.table(task_checker.check_arrow(batch, column))
            if "row" in verdicts.column_names:
                table = table.take(pc.subtract(verdicts["row"], 1))
                verdicts = verdicts.drop_columns("row")
            columns = table.columns + verdicts.columns
            schema = [*table.schema, *verdicts.schema]
            yield from pa.Table.from_arrays(columns, schema=pa.schema(schema)).to_batches()

    return check_partition


def check_dataframe(
    frame: DataFrame,
    column: str = "response",
    *,
    session_column: str | None = None,
    order_column: str | None = None,
    checker: Checker | None = None,
    **options: Unpack[Options],
) -> DataFrame:
    """Returns the verdicts on `column`, together with the other columns.

    With `session_column`, the rows that share its value are one conversation, in the order of
    `order_column`, wherever they are stored. The result then has that column and one verdict for
    each conversation. A row with a null there is a conversation of its own.
    """
    if (session_column is None) != (order_column is None):
        raise ValueError("give session_column and order_column together: Spark keeps no row order")
    checker = _configure_checker(checker, options)
    temporary_columns = []
    if session_column is not None and order_column is not None:
        assertions_column = checker._options.get("assertions_field")
        frame = _group_conversations(frame, column, session_column, order_column, assertions_column)
        if assertions_column is not None:
            checker = checker.with_options(assertions_field=f"{_TURN_ASSERTIONS_COLUMN}[]")
            temporary_columns.append(_TURN_ASSERTIONS_COLUMN)
    schema = verdict_schema(frame.schema, column, checker=checker)
    check_partition = check_batches(column, checker=checker, threads=options.get("threads", 1))
    return frame.mapInArrow(check_partition, schema).drop(*temporary_columns)


def _configure_checker(checker: Checker | None, options: Options) -> Checker:
    checker = (checker or DEFAULT_CHECKER).with_options(**options)
    checker._reject_item_assertions()
    return checker


def _group_conversations(
    frame: DataFrame, column: str, session: str, order: str, assertions: str | None
) -> DataFrame:
    fields = [frame[order].alias("sort_key"), frame[column].alias("item")]
    if assertions is not None:
        fields.append(frame[assertions].alias("assertions"))
    # Inside a struct a null response survives `collect_list`, and is then reported.
    rows = frame.select(frame[session].alias("session"), F.struct(*fields).alias("turn"))
    single_turns = rows.where(rows.session.isNull()).select(
        "session", F.array("turn").alias("turns")
    )
    grouped = rows.where(rows.session.isNotNull()).groupBy("session")
    conversations = grouped.agg(F.sort_array(F.collect_list("turn")).alias("turns"))
    items = F.col("turns.item")
    if isinstance(frame.select(frame[column]).schema[0].dataType, ArrayType):
        items = F.flatten(items)
    columns = [F.col("session").alias(session.rpartition(".")[2]), items.alias(column)]
    if assertions is not None:
        columns.append(F.col("turns.assertions").alias(_TURN_ASSERTIONS_COLUMN))
    return conversations.union(single_turns).select(*columns)
