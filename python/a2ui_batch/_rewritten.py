"""Gives the JSON of a rewritten item the shape and the types of the original.

The original is never modified. The parts of it that did not change are shared with the result.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from ._objects import convert_to_builtin

#: The JSON row before and after. There is no old row if the item is only the model's output.
RowEdit: TypeAlias = tuple[bytes | None, bytes]

#: Matches the JSON of every number outside the range of a 64-bit integer.
_LARGE_NUMBER = re.compile(rb"\d{19}|\de\+?\d\d")


def apply_row_edit(item: Any, edit: RowEdit | None) -> Any:
    """Returns `item` with `edit` applied.

    Raises:
        ValueError: The result would have a float in place of an integer of over 64 bits.
    """
    if edit is None:
        return item
    result = _build_result(item, *edit)
    if _LARGE_NUMBER.search(edit[1]):
        rounded = set(_iter_large_integers(item)) - set(_iter_large_integers(result))
        if rounded:
            raise ValueError(f"the integer {min(rounded)} would be rounded; store it as a string")
    return result


def _iter_large_integers(value: Any) -> Iterator[int]:
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for child in value.values() if isinstance(value, Mapping) else value:
            yield from _iter_large_integers(child)


def _build_result(item: Any, old_json: bytes | None, new_json: bytes) -> Any:
    new_row = json.loads(new_json)
    if old_json is None:
        return _unwrap_output(item, new_row)
    old_row = json.loads(old_json)
    if isinstance(old_row, dict) and "id" not in old_row:
        # The library gives a generated id to a row that it writes anew.
        new_row.pop("id", None)
    return _merge_value(item, old_row, new_row)


def _unwrap_output(item: Any, row: dict[str, Any]) -> Any:
    if "response" in row:
        return row["response"]
    messages = row["messages"]
    if isinstance(item, str):
        return json.dumps(messages, ensure_ascii=False)
    if isinstance(item, tuple):
        return tuple(messages)
    is_one_message = isinstance(item, Mapping) or hasattr(item, "model_dump")
    return messages[0] if is_one_message and len(messages) == 1 else messages


def _merge_value(original: Any, old: Any, new: Any) -> Any:
    """Returns `original`, whose JSON is `old`, changed so that its JSON is `new`."""
    if old == new:
        return original
    if isinstance(original, str) and not isinstance(old, str):
        return _merge_text(original, old, new)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        values = [_merge_value(*versions) for versions in zip(original, old, new, strict=True)]
        return tuple(values) if isinstance(original, tuple) else values
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    if isinstance(original, Mapping):
        return _merge_mapping(original, old, new)
    if hasattr(type(original), "model_dump"):
        return _merge_model(original, old, new)
    return _merge_value(convert_to_builtin(original), old, new)


def _merge_text(original: str, old: Any, new: Any) -> Any:
    """Returns the new text of a turn that was read as a chat message, or of an Arrow JSON cell."""
    if old == {"role": "assistant", "content": original}:
        return new["content"]
    return json.dumps(new, ensure_ascii=False)


def _merge_mapping(
    original: Mapping[str, Any], old: dict[str, Any], new: dict[str, Any]
) -> dict[str, Any]:
    merged = {key: value for key, value in original.items() if key in new or key not in old}
    for key, value in new.items():
        is_kept = key in old and key in original
        merged[key] = _merge_value(original[key], old[key], value) if is_kept else value
    return merged


def _merge_model(original: Any, old: dict[str, Any], new: dict[str, Any]) -> Any:
    """Returns a copy of the pydantic model `original`, or `new` if its class cannot hold that."""
    changed_keys = [key for key in new if old.get(key) != new[key]]
    field_names = getattr(type(original), "model_fields", {})
    if old.keys() != new.keys() or not all(key in field_names for key in changed_keys):
        return new
    update = {key: _merge_value(getattr(original, key), old[key], new[key]) for key in changed_keys}
    return original.model_copy(update=update)
