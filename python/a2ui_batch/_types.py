"""The types of arguments that several modules take."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Protocol, TypeAlias

from ._native import Catalogs


class CatalogObject(Protocol):
    """A `Catalog`, or a catalog of the SDK."""

    @property
    def catalog_id(self) -> str: ...
    @property
    def protocol_version(self) -> str: ...
    def to_json(self) -> dict[str, Any]: ...


class CatalogConfigObject(Protocol):
    """A `CatalogConfig` of this package or of the SDK."""

    @property
    def transformed_catalog(self) -> CatalogObject: ...


StrPath: TypeAlias = str | PathLike[str]
CatalogSource: TypeAlias = CatalogObject | CatalogConfigObject | Mapping[str, Any] | StrPath
CatalogSources: TypeAlias = CatalogSource | Iterable[CatalogSource]
CatalogsLike: TypeAlias = Catalogs | CatalogSources


class PydanticModel(Protocol):
    @property
    def model_dump(self) -> Callable[..., Any]: ...


#: One response, the model's turns in one conversation, or a row. `None` is unreadable.
Item: TypeAlias = str | Sequence[Any] | Mapping[str, Any] | PydanticModel | None
