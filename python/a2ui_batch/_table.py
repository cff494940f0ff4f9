"""Verdicts as a table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._native import NativeTable

if TYPE_CHECKING:
    import polars


class VerdictTable:
    """Verdicts as an Arrow table, in the order of the items.

    Any library that reads the Arrow PyCapsule interface takes it, such as `pyarrow.table`. If the
    items were a pandas object, the table has their index, so a join matches the right rows.
    """

    def __init__(self, table: NativeTable, pandas_index: Any = None) -> None:
        self._table = table
        self._pandas_index = pandas_index

    def to_pandas(self) -> Any:
        """Returns a `pandas.DataFrame`, with the index of the items. It needs pyarrow."""
        import pyarrow

        frame = pyarrow.table(self._table).to_pandas()
        if self._pandas_index is not None:
            frame.index = self._select_labels()
        return frame

    def to_polars(self) -> polars.DataFrame:
        """Returns a `polars.DataFrame`."""
        import polars

        return polars.DataFrame(self._table)

    def _select_labels(self) -> Any:
        """Returns the label of the item of each verdict. With `per_turn`, labels repeat."""
        import pyarrow

        table = pyarrow.table(self._table)
        if "row" not in table.column_names:
            return self._pandas_index
        return self._pandas_index.take(table["row"].to_numpy() - 1)

    def _attach_index(self) -> Any:
        """Returns the table with the index, stored as pandas itself stores one in Arrow."""
        import pandas
        import pyarrow

        table = pyarrow.table(self._table)
        labels = self._select_labels()
        labels = labels.set_names([None if it in table.column_names else it for it in labels.names])
        index_table = pyarrow.Table.from_pandas(pandas.DataFrame({"status": ""}, index=labels))
        for name in index_table.column_names[1:]:
            table = table.append_column(name, index_table[name])
        return table.replace_schema_metadata(index_table.schema.metadata)

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        table = self._table if self._pandas_index is None else self._attach_index()
        return table.__arrow_c_stream__(requested_schema)

    def __arrow_c_schema__(self) -> object:
        schema = self._table if self._pandas_index is None else self._attach_index().schema
        return schema.__arrow_c_schema__()

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"<VerdictTable of {len(self)} rows>"
