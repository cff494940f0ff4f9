"""Checks catalogs themselves."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from . import _native
from ._files import read_text_file
from ._objects import convert_to_builtin
from ._output import CommandOutput
from ._types import StrPath


class CatalogResult(CommandOutput):
    """A line of `check-catalog --json`, with keys such as `status`, `error` and `warnings`."""


def _read_document(catalog: Mapping[str, Any] | StrPath) -> tuple[StrPath, str]:
    if isinstance(catalog, Mapping):
        return "<python>", json.dumps(catalog, default=convert_to_builtin)
    return catalog, read_text_file(catalog)


def check_catalog(
    catalog: Mapping[str, Any] | StrPath, *others: Mapping[str, Any] | StrPath
) -> list[CatalogResult]:
    """Validates catalogs, given as dicts or paths, and warns of what will misjudge responses.

    They may refer to each other. Returns one result for each catalog, of which a renderer's
    capabilities may hold several.
    """
    documents = [_read_document(source) for source in (catalog, *others)]
    return [CatalogResult(*forms) for forms in _native.check_catalogs(documents)]
