"""A dict in wire format that can also be read as a pydantic model of the SDK.

The dict is the only storage, so a change through an attribute or through a key is seen by both.
"""

from __future__ import annotations

import copy
import json
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

_ModelT = TypeVar("_ModelT", bound="Model")


class Field:
    """A descriptor for the key `alias`. An object under it, or in its list, becomes a `model`."""

    def __init__(self, alias: str, model: type[Model] | None = None, default: Any = None) -> None:
        self.alias = alias
        self.model = model
        self.default = default

    def select_model(self, parent: Model) -> type[Model] | None:
        """Returns the class of the field's objects in `parent`."""
        return self.model

    def __get__(self, parent: Model | None, owner: type) -> Any:
        if parent is None:
            return self
        value = parent.get(self.alias, self.default)
        model = self.select_model(parent)
        if model is None:
            return value
        if type(value) is dict:
            value = parent[self.alias] = model(value)
        elif isinstance(value, list):
            value[:] = [model(item) if type(item) is dict else item for item in value]
        return value

    def __set__(self, parent: Model, value: Any) -> None:
        parent[self.alias] = value


class Model(dict[str, Any]):
    """A dict whose keys are also attributes, under their names in snake case."""

    __slots__ = ()
    _fields: ClassVar[dict[str, Field]] = {}

    def __init_subclass__(cls) -> None:
        own_fields = {name: it for name, it in vars(cls).items() if isinstance(it, Field)}
        cls._fields = cls._fields | own_fields

    @property
    def model_fields_set(self) -> set[str]:
        """The names of the fields whose keys are present."""
        return {name for name, field in self._fields.items() if field.alias in self}

    def model_dump(
        self,
        *,
        mode: str = "python",
        by_alias: bool | None = False,
        exclude_unset: bool = False,
        exclude_none: bool = False,
    ) -> dict[str, Any]:
        """Returns a deep copy as plain dicts, as pydantic does. Every `mode` gives JSON values."""

        def dump_value(value: Any) -> Any:
            if isinstance(value, Model):
                return value.model_dump(
                    by_alias=by_alias, exclude_unset=exclude_unset, exclude_none=exclude_none
                )
            if isinstance(value, list):
                return [dump_value(item) for item in value]
            return copy.deepcopy(value)

        dumped = {}
        for name, field in self._fields.items():
            value = getattr(self, name)
            is_omitted = exclude_unset and field.alias not in self
            if not is_omitted and not (exclude_none and value is None):
                dumped[field.alias if by_alias else name] = dump_value(value)
        aliases = {field.alias for field in self._fields.values()}
        return dumped | {key: dump_value(self[key]) for key in self if key not in aliases}

    def model_dump_json(self, *, indent: int | None = None, **options: Any) -> str:
        """Returns `model_dump(**options)` as JSON text."""
        separators = (",", ":") if indent is None else None
        dumped = self.model_dump(**options)
        return json.dumps(dumped, indent=indent, separators=separators, ensure_ascii=False)

    def model_copy(
        self: _ModelT, *, update: Mapping[str, Any] | None = None, deep: bool = False
    ) -> _ModelT:
        """Returns a copy in which the fields named in `update` have new values."""
        duplicate = copy.deepcopy(self) if deep else copy.copy(self)
        for name, value in (update or {}).items():
            setattr(duplicate, name, value)
        return duplicate
