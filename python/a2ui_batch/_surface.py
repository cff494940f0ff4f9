"""Read-only views of a surface of a `RendererState`, with the interface of the SDK's models.

A view stores no content: each call reads the state, and returns a copy.
"""

from __future__ import annotations

from collections.abc import ItemsView, KeysView, ValuesView
from dataclasses import dataclass
from typing import Any

from . import _native
from ._native import RendererState

#: The keys of a component that are not among its `properties`.
_ENVELOPE_KEYS = ("id", "component", "@catalogId", "@metadata")


def _find_catalog(state: RendererState, catalog_id: str | None) -> Any:
    return next((catalog for catalog in state.catalogs if catalog.catalog_id == catalog_id), None)


@dataclass(frozen=True)
class ComponentModel:
    """A copy of one component."""

    id: str
    type: str
    catalog: Any
    properties: dict[str, Any]
    metadata: dict[str, Any] | None

    @property
    def component_tree(self) -> dict[str, Any]:
        """The properties, with the id, the type and any metadata."""
        metadata = {} if self.metadata is None else {"@metadata": self.metadata}
        return {**self.properties, "id": self.id, "component": self.type, **metadata}


class SurfaceComponentsModel:
    """The components of a surface, in the order of their first definition."""

    def __init__(self, state: RendererState, surface_id: str) -> None:
        self._state = state
        self._surface_id = surface_id

    def _read_components(self, component_id: str | None) -> dict[str, ComponentModel]:
        catalogs = {catalog.catalog_id: catalog for catalog in self._state.catalogs}
        models = {}
        for component, catalog_id, _ in _native.read_components(
            self._state, self._surface_id, component_id
        ):
            type_name = component["component"]
            if isinstance(type_name, dict):
                # v0.8 nests the properties under the type.
                type_name, properties = next(iter(type_name.items()))
            else:
                properties = {key: it for key, it in component.items() if key not in _ENVELOPE_KEYS}
            models[component["id"]] = ComponentModel(
                component["id"],
                type_name,
                catalogs.get(catalog_id),
                properties,
                component.get("@metadata"),
            )
        return models

    def get(self, component_id: str) -> ComponentModel | None:
        """Returns the component `component_id`, or `None`."""
        return self._read_components(component_id).get(component_id)

    def get_all(self) -> dict[str, ComponentModel]:
        """Returns every component by its id."""
        return self._read_components(None)

    def get_child_ids(self, component_id: str) -> list[str]:
        """Returns the ids that the component `component_id` references as children."""
        found = _native.read_components(self._state, self._surface_id, component_id)
        return found[0][2] if found else []

    def has(self, component_id: str) -> bool:
        """Whether the surface has the component `component_id`."""
        return self.get(component_id) is not None

    def __len__(self) -> int:
        return len(self.get_all())

    __contains__ = has
    size = property(__len__, doc="The number of components.")
    components_map = property(get_all, doc="Every component by its id.")

    @property
    def keys(self) -> KeysView[str]:
        """The ids of the components."""
        return self.get_all().keys()

    @property
    def values(self) -> ValuesView[ComponentModel]:
        """The components."""
        return self.get_all().values()

    @property
    def entries(self) -> ItemsView[str, ComponentModel]:
        """The pairs of an id and its component."""
        return self.get_all().items()


class DataModel:
    """The data model of a surface."""

    def __init__(self, state: RendererState, surface_id: str) -> None:
        self._state = state
        self._surface_id = surface_id

    def get(self, path: str) -> Any:
        """Returns the value at `path`, or `None`. Raises `KeyError` if the surface is deleted."""
        return self._state.data(self._surface_id, path)

    def has_path(self, path: str) -> bool:
        """Whether there is a value at `path`, which may be null."""
        return _native.has_data_path(self._state, self._surface_id, path)


class SurfaceModel:
    """One surface. `RendererState.get_surface` returns it."""

    def __init__(
        self, state: RendererState, surface_id: str, root_id: str, catalog_id: str | None
    ) -> None:
        self.id = surface_id
        self.root_id = root_id
        self.protocol_version = state.protocol
        self.default_catalog = _find_catalog(state, catalog_id)
        self.catalog = self.default_catalog
        self.components_model = SurfaceComponentsModel(state, surface_id)
        self.data_model = DataModel(state, surface_id)

    def __repr__(self) -> str:
        return f"<SurfaceModel {self.id}>"
