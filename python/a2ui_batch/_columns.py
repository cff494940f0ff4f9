"""Finds the items in an iterable, or in a column or table of a data frame library.

It imports no library: only a caller who has imported one can hold its objects.
"""

import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

#: Takes the names of a table's columns, and returns those that are read beside the items.
SelectColumns = Callable[[list[str]], list[str]]


class Items(NamedTuple):
    """The items of one call, as the native module takes them."""

    #: An iterable of items, or an exporter of Arrow data.
    data: Any
    #: Whether `data` is an Arrow table, and not a column of structs.
    is_table: bool = False
    #: The column of `data` that has the items. Without it, the items of a table are its rows.
    column: str | None = None
    #: A dict for each item, with further fields of its record.
    side_rows: Iterable[Mapping[str, Any]] | None = None
    threads: int | None = None
    #: It is called with each number of newly finished items.
    on_progress: Callable[[int], object] | None = None


def find_items(
    data: Any, column: str | None, select_side_columns: SelectColumns, *, has_field: bool
) -> Items:
    """Returns the items in `data`, or in its column `column`.

    A table's only column needs no name, unless the option `field` gives a path into each row.
    """
    if _is_instance(data, "pandas", "DataFrame"):
        if column is None and len(data.columns) == 1 and not has_field:
            column = data.columns[0]
        return _find_pandas_items(data, column, select_side_columns)
    if _is_instance(data, "pandas", "Series") and column is None:
        return Items(_convert_pandas_column(data))
    if _is_instance(data, "datasets", "Dataset"):
        return _find_dataset_items(data, column, select_side_columns)
    if _is_instance(data, "datasets", "Column"):
        return _find_dataset_column_items(data, column)
    if _is_instance(data, "polars", "DataFrame"):
        if column is not None:
            data = data.select(_list_columns(data.columns, column, select_side_columns))
        types = {name: _replace_null_type(dtype) for name, dtype in data.schema.items()}
        return Items(data.cast(types), is_table=True, column=column)
    if _is_instance(data, "polars", "Series"):
        return Items(data.cast(_replace_null_type(data.dtype)), column=column)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return Items(data, is_table=not hasattr(data, "type"), column=column)
    type_name = type(data).__name__
    if isinstance(data, str | bytes | Mapping) or hasattr(type(data), "model_dump"):
        raise TypeError(f"expected an iterable of items, not one {type_name}; see check()")
    if column is not None:
        raise TypeError(f"column={column!r} needs a table, not a {type_name}; see field=")
    return Items(data)


def get_pandas_index(data: Any) -> Any:
    """Returns the index of `data` if it is a pandas object, and otherwise `None`."""
    is_pandas = _is_instance(data, "pandas", "DataFrame") or _is_instance(data, "pandas", "Series")
    return data.index if is_pandas else None


def _is_instance(data: Any, module_name: str, class_name: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module_name), class_name, ()))


def _list_columns(names: list[Any], column: str, select_side_columns: SelectColumns) -> list[str]:
    """Returns `column`, followed by the others of `names` that are read."""
    if column not in names:
        raise KeyError(f"no column is named {column!r}; there are: {', '.join(map(str, names))}")
    other_names = [name for name in names if isinstance(name, str) and name != column]
    return [column, *select_side_columns(other_names)]


def _find_pandas_items(frame: Any, column: str | None, select_side_columns: SelectColumns) -> Items:
    if column is None:
        return Items(_iter_pandas_rows(frame))
    _, *side_columns = _list_columns(list(frame.columns), column, select_side_columns)
    side_rows = _iter_pandas_rows(frame[side_columns]) if side_columns else None
    return Items(_convert_pandas_column(frame[column]), side_rows=side_rows)


def _convert_pandas_column(series: Any) -> Any:
    # Arrow needs one type for all cells, which dicts rarely have. Other dtypes are not copied.
    is_arrow = series.dtype != object and "pyarrow" in sys.modules
    return series if is_arrow else iter(series)


def _iter_pandas_rows(frame: Any) -> Iterable[dict[str, Any]]:
    names = list(frame.columns)
    return (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def _find_dataset_items(dataset: Any, column: str | None, select: SelectColumns) -> Items:
    if dataset.format["type"] == "custom":
        # The rows have transformed values, not the stored ones.
        if column is None:
            return Items(iter(dataset))
        return Items((row[column] for row in dataset), side_rows=_iter_side_rows(dataset, select))
    if column is not None:
        dataset = dataset.select_columns(_list_columns(dataset.column_names, column, select))
    # The formatted view reflects `filter` and `shuffle`; the underlying table does not.
    return Items(dataset.with_format("arrow")[:], is_table=True, column=column)


def _iter_side_rows(
    rows: Any, select_side_columns: SelectColumns
) -> Iterable[dict[str, Any]] | None:
    names = select_side_columns(list(rows[0])) if len(rows) else []
    return ({name: row[name] for name in names} for row in rows) if names else None


def _find_dataset_column_items(data: Any, column: str | None) -> Items:
    from pyarrow.compute import struct_field

    source = data.source
    if isinstance(source, type(data)):
        parent = _find_dataset_column_items(source, None).data
        is_struct = hasattr(parent, "type") and parent.type.num_fields > 0
        cells = struct_field(parent, data.column_name) if is_struct else iter(data)
    elif source.format["type"] == "custom":
        cells = iter(data)
    else:
        cells = source.with_format("arrow")[data.column_name]
    return Items(cells, column=column)


def _replace_null_type(dtype: Any) -> Any:
    """polars exports its null type with a buffer that the Arrow format does not define."""
    polars = sys.modules["polars"]
    if dtype == polars.Null:
        return polars.String
    if isinstance(dtype, polars.List):
        return polars.List(_replace_null_type(dtype.inner))
    if isinstance(dtype, polars.Array):
        return polars.Array(_replace_null_type(dtype.inner), dtype.size)
    if isinstance(dtype, polars.Struct):
        return polars.Struct(
            {field.name: _replace_null_type(field.dtype) for field in dtype.fields}
        )
    return dtype
