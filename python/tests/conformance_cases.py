"""Loads the cases of the protocol's conformance suites, and the objects that a case describes."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
import yaml

import a2ui_batch as a2ui
from samples import Json

DIRECTORY = Path(os.environ.get("A2UI_DATA", ""), "upstream", "conformance")
#: The suites of the agent SDK, and those of its validator. The others describe a renderer.
SUITE_PATTERNS = ("agent/**/*.yaml", "core/validator_*.yaml")

FACTORY_CLASSES = {
    "direct_json": a2ui.DirectJsonFormatFactory,
    "express": a2ui.ExpressFormatFactory,
    "atom": a2ui.AtomFormatFactory,
    "elemental": a2ui.ElementalFormatFactory,
}
TRANSFORMER_CLASSES = {
    "component_pruning": a2ui.ComponentPruningTransformer,
    "function_pruning": a2ui.FunctionPruningTransformer,
}


def load_cases() -> list[Any]:
    """Returns a pytest parameter for each case, or none unless `A2UI_DATA` is set."""
    if not os.environ.get("A2UI_DATA"):
        return []
    parameters = []
    for pattern in SUITE_PATTERNS:
        paths = sorted(DIRECTORY.glob(pattern))
        assert paths, f"{DIRECTORY} has no {pattern}"
        for path in paths:
            suite = path.relative_to(DIRECTORY).as_posix()
            for case in yaml.load(path.read_bytes(), yaml.CSafeLoader):
                parameters.append(pytest.param(case, id=f"{suite}:{case['name']}"))
    return parameters


def find_file(path: str) -> Path:
    """Returns the file `path`, which is relative to the suites or to their parent."""
    return DIRECTORY / path if (DIRECTORY / path).exists() else DIRECTORY.parent / path


def get_setting(case: Json, key: str, default: Any = None) -> Any:
    """Returns a setting, which some suites put under `args`."""
    return case.get("args", {}).get(key, case.get(key, default))


def load_config(case: Json, source: Any) -> a2ui.CatalogConfig:
    """Loads `source`: a path, a document, or a map that has either beside its transformers."""
    if isinstance(source, str):
        document = json.loads(find_file(source).read_bytes())
        version = document.get("protocolVersion", case.get("protocolVersion"))
        return a2ui.CatalogConfig.from_path(find_file(source), protocol_version=version)
    inner = source.get("catalog", source.get("catalogSchema"))
    if inner is None:
        version = source.get("protocolVersion", case.get("protocolVersion", "v0.9"))
        return a2ui.CatalogConfig(a2ui.InMemoryCatalogProvider(source, version).load())
    transformers = [
        TRANSFORMER_CLASSES[name](names)
        for entry in source.get("transformers", ())
        for name, names in entry.items()
    ]
    return a2ui.CatalogConfig(load_config(case | source, inner).catalog, transformers)


def load_configs(case: Json, *keys: str) -> list[a2ui.CatalogConfig]:
    configs = []
    for key in keys or ("catalog", "catalogs", "catalogPaths"):
        sources = get_setting(case, key, [])
        for source in sources if isinstance(sources, list) else [sources]:
            configs.append(load_config(case, source))
    return configs


def load_catalogs(case: Json) -> list[Any]:
    return [it.transformed_catalog for it in load_configs(case)] or [a2ui.Catalog.basic()]


def create_factory(case: Json, name: str | None) -> a2ui.InferenceFormatFactory | None:
    if name is None:
        return None
    options: Json = {} if name == "direct_json" else {"surface_id": "default_surface"}
    if get_setting(case, "progressive_keys") is not None:
        options["progressive_keys"] = get_setting(case, "progressive_keys")
    return FACTORY_CLASSES[name](**options)


def create_processor(case: Json, name: str | None = None) -> a2ui.A2uiRequestProcessor:
    factory = create_factory(case, name or get_setting(case, "format"))
    return a2ui.A2uiRequestProcessor(load_catalogs(case), format_factory=factory)


@contextmanager
def expect_outcome(step: Json) -> Iterator[Any]:
    """Requires the block to raise the class of error that `step` expects, or else to succeed."""
    expected = step.get("expect_error", step.get("expectError"))
    if expected is None:
        yield None
        return
    category = expected.get("category") if isinstance(expected, dict) else None
    with pytest.raises(getattr(a2ui, f"A2ui{category or 'Error'}")) as caught:
        yield caught


def convert_parts(parts: list[a2ui.StreamPart]) -> list[Json]:
    """Returns `parts` as the suites write them."""
    converted: list[Json] = []
    for part in parts:
        match part:
            case a2ui.TextPart(text):
                converted.append({"text": text})
            case a2ui.A2uiPart(messages):
                converted.append({"a2ui": a2ui.to_message_dicts(messages)})
            case a2ui.ErrorPart(a2ui.A2uiParseError()):
                converted.append({"error": {"category": "ParseError"}})
            case a2ui.ErrorPart(a2ui.A2uiValidationError()):
                converted.append({"error": {"category": "ValidationError"}})
            case _:
                pytest.fail(f"unexpected part {part!r}")
    return converted


def merge_text_parts(parts: list[a2ui.StreamPart]) -> list[Json]:
    """As `convert_parts`, with adjacent text joined."""
    merged: list[Json] = []
    for part in convert_parts(parts):
        if "text" in part and merged and "text" in merged[-1]:
            merged[-1]["text"] += part["text"]
        else:
            merged.append(part)
    return merged
