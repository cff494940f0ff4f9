"""Converts the objects in an item that are not JSON values or pydantic models.

It imports no library: only a caller who has imported one can hold its objects.
"""

import dataclasses
import datetime
import decimal
import enum
import os
import sys
import types
import uuid
from collections.abc import Mapping
from typing import Any

_TEXT_TYPES = (datetime.date, datetime.time, datetime.timedelta, uuid.UUID, os.PathLike)


def convert_to_builtin(value: Any) -> Any:
    """Returns a dict, a list or a scalar with the content of `value`, or raises `TypeError`."""
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if pandas and isinstance(value, pandas.Series):
        return value.tolist() if value.index.inferred_type == "integer" else value.to_dict()
    if isinstance(value, Mapping):
        is_dataset_row = type(value).__module__.startswith("datasets.")
        return {key: drop_nulls(value[key]) for key in value} if is_dataset_row else dict(value)
    if hasattr(value, "as_py"):
        return drop_nulls(value.as_py())
    if hasattr(value, "tolist"):
        # pandas holds the lists of an Arrow or Parquet column as NumPy arrays.
        return drop_nulls(value.tolist())
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, _TEXT_TYPES):
        return str(value)
    if isinstance(value, types.SimpleNamespace):
        return vars(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"expected a JSON value or a pydantic model, not {type(value).__name__}")


def drop_nulls(value: Any) -> Any:
    """Returns `value` without the keys whose value is `None`, at any depth.

    A dict that was read from Arrow has every key that any dict of its column has.
    """
    if isinstance(value, dict):
        return {key: drop_nulls(child) for key, child in value.items() if child is not None}
    if isinstance(value, list):
        return [drop_nulls(child) for child in value]
    return value
