"""Lists the items of a call as Python objects, which `fix_many` and `convert_many` give back."""

from typing import Any

from ._columns import Items


def list_originals(data: Any, items: Items, has_field: bool) -> tuple[list[Any], Items]:
    """Returns the objects of `items`, which were found in `data`, and `items` to be read again.

    `has_field` is whether the option `field` is set, which makes every row of a table an item.
    """
    if not any(hasattr(items.data, name) for name in ("__arrow_c_stream__", "__arrow_c_array__")):
        originals = list(items.data)
        return originals, items._replace(data=originals)
    if not items.is_table:
        # The cells of a pandas frame's column are not `data` itself.
        cells = _convert_to_list(items.data if hasattr(data, "iloc") else data)
        if items.column is not None:
            cells = [cell and cell.get(items.column) for cell in cells]
        return cells, items
    if not hasattr(data, "__getitem__") or not hasattr(data, "shape"):
        import pyarrow

        # A stream can be read only once.
        data = pyarrow.table(data)
        items = items._replace(data=data)
    names = data.column_names if hasattr(data, "column_names") else data.columns
    column = names[0] if len(names) == 1 and not has_field else items.column
    return _convert_to_list(data if column is None else data[column]), items


def _convert_to_list(data: Any) -> list[Any]:
    for method_name in ("to_pylist", "to_dicts"):
        if hasattr(data, method_name):
            return list(getattr(data, method_name)())
    # Iterating over a polars column of lists would give a column for each cell.
    is_column = hasattr(data, "dtype") and hasattr(data, "to_list")
    return list(data.to_list() if is_column else data)
