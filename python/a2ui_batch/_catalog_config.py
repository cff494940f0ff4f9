"""Loads, transforms and selects catalogs, with the classes of the SDK.

A catalog here is a `Catalog` or a catalog of the SDK. Neither is ever modified.
"""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from . import _native
from ._errors import create_error
from ._native import Catalog, Catalogs
from ._types import CatalogObject, CatalogSources, StrPath

Sequence.register(Catalogs)


@lru_cache(maxsize=32)
def compile_catalogs(catalogs: tuple[CatalogObject, ...]) -> Catalogs:
    """Returns the set of only `catalogs`, which is compiled once. The native module calls this."""
    return Catalogs(catalogs, basic=False)


class CatalogProvider(ABC):
    """A source of one catalog."""

    @abstractmethod
    def load(self) -> CatalogObject:
        """Returns the catalog."""


def _load_document(document: Any, protocol_version: str | None, catalog_id: str | None) -> Catalog:
    """Loads `document`. Each argument is the default for its key, and must not contradict it."""
    if not isinstance(document, Mapping):
        raise create_error("A2uiCatalogError", "the catalog document is not a JSON object")
    declared_version = document.get("protocolVersion")
    if declared_version is None and protocol_version is None:
        message = 'the catalog has no "protocolVersion"; pass protocol_version='
        raise create_error("A2uiCatalogError", message)
    declared_id = document.get("catalogId")
    if None not in (declared_id, catalog_id) and declared_id != catalog_id:
        message = f"the catalog has the id {declared_id!r}, but catalog_id is {catalog_id!r}"
        raise create_error("A2uiCatalogError", message)
    catalog = Catalog.from_json(document, protocol_version, catalog_id)
    if None not in (declared_version, protocol_version):
        declared_protocols = Catalog.from_json(document, None, catalog_id).protocols
        if declared_protocols != catalog.protocols:
            message = (
                f"the catalog has the version {declared_version!r}, "
                f"but protocol_version is {catalog.protocol_version!r}"
            )
            raise create_error("A2uiCatalogError", message)
    return catalog


@dataclass
class InMemoryCatalogProvider(CatalogProvider):
    """Loads the document `catalog`. The other arguments supply what it does not state."""

    catalog: Mapping[str, Any]
    protocol_version: str | None = None
    catalog_id: str | None = None

    def load(self) -> Catalog:
        """Returns the catalog, or raises `A2uiCatalogError`."""
        return _load_document(self.catalog, self.protocol_version, self.catalog_id)


@dataclass
class FileSystemCatalogProvider(CatalogProvider):
    """As `InMemoryCatalogProvider`, for the document at a path or a `file://` URL."""

    path: StrPath
    protocol_version: str | None = None
    catalog_id: str | None = None

    def load(self) -> Catalog:
        """Returns the catalog, or raises `A2uiCatalogError`."""
        path = os.fspath(self.path)
        if path.startswith("file://"):
            # This module takes long to import, and few programs need it.
            from urllib.request import url2pathname

            path = url2pathname(urlsplit(path).path)
        try:
            document = json.loads(Path(path).read_bytes())
        except (OSError, ValueError) as error:
            message = f"cannot read the catalog {path}: {error}"
            raise create_error("A2uiCatalogError", message) from error
        return _load_document(document, self.protocol_version, self.catalog_id)


class CatalogTransformer(ABC):
    """Derives a catalog from another."""

    @abstractmethod
    def transform(self, catalog: Any) -> CatalogObject:
        """Returns the derived catalog, and leaves `catalog` unchanged."""


def _collect_names(names: Iterable[str] | None, parameter: str) -> frozenset[str]:
    if isinstance(names, str):
        raise TypeError(f"{parameter} must be a collection of names, not str")
    return frozenset(names or ())


class ComponentPruningTransformer(CatalogTransformer):
    """Keeps only `allowed_components`. Unknown names are ignored, and `None` keeps none."""

    def __init__(self, allowed_components: Iterable[str] | None = None) -> None:
        self.allowed_components = _collect_names(allowed_components, "allowed_components")

    def transform(self, catalog: Any) -> Any:
        """Returns a catalog of the same class as `catalog`."""
        if isinstance(catalog, Catalog):
            return catalog.retain_components(list(self.allowed_components))
        entries = catalog.components.items()
        return catalog.copy_with(
            components=[entry for name, entry in entries if name in self.allowed_components]
        )


class FunctionPruningTransformer(CatalogTransformer):
    """Keeps only `allowed_functions`. Unknown names are ignored, and `None` keeps none."""

    def __init__(self, allowed_functions: Iterable[str] | None = None) -> None:
        self.allowed_functions = _collect_names(allowed_functions, "allowed_functions")

    def transform(self, catalog: Any) -> Any:
        """Returns a catalog of the same class as `catalog`."""
        if isinstance(catalog, Catalog):
            return catalog.retain_functions(list(self.allowed_functions))
        entries = catalog.functions.items()
        return catalog.copy_with(
            functions=[entry for name, entry in entries if name in self.allowed_functions]
        )


@dataclass(frozen=True)
class CatalogConfig:
    """A catalog, and the transformers that are applied to it in order."""

    catalog: CatalogObject
    transformers: Sequence[CatalogTransformer] | None = None

    @cached_property
    def transformed_catalog(self) -> CatalogObject:
        """The catalog after all transformers. It is computed once."""
        catalog = self.catalog
        for transformer in self.transformers or ():
            catalog = transformer.transform(catalog)
        return catalog

    @classmethod
    def from_path(
        cls,
        catalog_path: StrPath,
        transformers: Sequence[CatalogTransformer] | None = None,
        protocol_version: str | None = None,
        catalog_id: str | None = None,
    ) -> CatalogConfig:
        """Loads the catalog with a `FileSystemCatalogProvider`."""
        provider = FileSystemCatalogProvider(catalog_path, protocol_version, catalog_id)
        return cls(provider.load(), transformers)


def resolve_catalogs(
    catalogs: CatalogSources, renderer_capabilities: Any, accepts_inline_catalogs: bool = False
) -> list[Any]:
    """Returns those of `catalogs` that the renderer lists, in its order, and then its inline ones.

    If `renderer_capabilities` is `None`, returns all of `catalogs`.
    """
    if renderer_capabilities is None and not catalogs:
        return []
    generator = _native.Generator(catalogs, [], accepts_inline_catalogs)
    return list(generator.negotiate_catalogs(renderer_capabilities))
