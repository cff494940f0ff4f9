"""Loads the protocol's examples and schemas from the data directory."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

VERSIONS = ("v0.8", "v0.9", "v1.0", "1.0")
V0_8_CATALOG_ID = "https://a2ui.org/specification/v0_8/standard_catalog_definition.json"
#: The published basic catalogs, in a checkout of the protocol's repository. It has none for v1.0.
CATALOG_PATHS = {
    "v0.8": "upstream/specification/v0_8/json/standard_catalog_definition.json",
    "v0.9": "upstream/catalogs/basic/v0_9/catalog.json",
    "v1.0": "spec/v1.0/catalog.json",
    "1.0": "upstream/catalogs/basic/v1/catalog.json",
}


def load_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


class Spec:
    """The schemas and examples of one protocol version."""

    def __init__(self, data_directory: Path, version: str) -> None:
        directory = data_directory / "spec" / version
        self.version = version
        self.is_v0_8 = version == "v0.8"
        self.is_v1 = version.endswith("1.0")
        self.catalog = load_json(data_directory / CATALOG_PATHS[version])
        self.catalog_id = self.catalog.get("catalogId", V0_8_CATALOG_ID)
        schema_name = "messages_with_catalog.json" if self.is_v0_8 else "messages.json"
        self.message_schema = load_json(directory / schema_name)
        self.common_types = {} if self.is_v0_8 else load_json(directory / "common_types.json")
        examples = map(load_json, sorted((directory / "examples").glob("*.json")))
        #: Each example as a serialized list of messages, which is faster to copy than a list.
        self.examples = [
            json.dumps(example if self.is_v0_8 else example["messages"]) for example in examples
        ]

    def resolve_ref(self, reference: str) -> Any:
        """Returns the schema that a `$ref` names. Names are unique across a version's documents."""
        section, name = reference.split("/")[-2:]
        return next(
            document[section][name]
            for document in (self.message_schema, self.catalog, self.common_types)
            if name in document.get(section, {})
        )


def detect_version(message: Any) -> str | None:
    """Returns the member of `VERSIONS` that the `version` of `message` selects, if any."""
    if not isinstance(message, dict):
        return None
    version = message.get("version", "v0.8")
    if version == "v0.9.1":
        return "v0.9"
    return version if version in VERSIONS else None


def iter_slots(value: Any, pointer: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yields the JSON Pointer, the container and the key of every value nested in `value`."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            child_pointer = f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"
            yield child_pointer, value, key
            yield from iter_slots(value[key], child_pointer)
