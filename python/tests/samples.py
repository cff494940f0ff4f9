"""Sample responses and helpers that the tests share."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

BASIC_CATALOG_ID = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json"
SHOP_CATALOG = {
    "catalogId": "shop",
    "protocolVersion": "v0.9",
    "components": {"Price": {"properties": {"cents": {"type": "integer"}}}},
}
COMMAND = Path(sys.executable).with_name("a2ui-batch")
Json = dict[str, Any]


def build_message(kind: str, surface: str = "s", **body: Any) -> Json:
    return {"version": "v0.9", kind: {"surfaceId": surface, **body}}


def build_create(surface: str = "s", catalog: str = BASIC_CATALOG_ID) -> Json:
    return build_message("createSurface", surface, catalogId=catalog)


def build_update(*components: Json, surface: str = "s") -> Json:
    return build_message("updateComponents", surface, components=list(components))


def build_text(value: Any = "Hello", id: str = "root", **properties: Any) -> Json:
    return {"id": id, "component": "Text", "text": value, **properties}


def build_column(*children: str) -> Json:
    return {"id": "root", "component": "Column", "children": list(children)}


def build_block(*messages: Json) -> str:
    return f"<a2ui-json>{json.dumps(messages, ensure_ascii=False)}</a2ui-json>"


VALID_RESPONSE = "Voilà. " + build_block(build_create(), build_update(build_text()))
INVALID_RESPONSE = build_block(build_create(), build_update(build_text(variant="huge")))
FOLLOW_UP_RESPONSE = build_block(build_update(build_text("Again")))
PRICE_RESPONSE = build_block(
    build_create(catalog="shop"), build_update({"id": "root", "component": "Price", "cents": 5})
)
MIXED_RESPONSES = [
    VALID_RESPONSE,
    INVALID_RESPONSE,
    "Only prose.",
    VALID_RESPONSE[:-30],
    FOLLOW_UP_RESPONSE,
    "",
]
MIXED_STATUSES = ["valid", "invalid", "no_ui", "invalid", "invalid", "invalid"]


def build_call_message(*messages: Json, as_text: bool = True) -> Json:
    """Returns a message of the assistant that sends `messages` in a tool call."""
    arguments = {"a2ui_json": list(messages)}
    function = {
        "name": "send_a2ui_json_to_client",
        "arguments": json.dumps(arguments) if as_text else arguments,
    }
    call = {"id": "call_1", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def build_chat(*answers: str | Json) -> list[Json]:
    """Returns a chat whose system prompt has an invalid example, which must not be judged."""
    chat = [{"role": "system", "content": f"Never write {INVALID_RESPONSE}"}]
    for answer in answers:
        message = {"role": "assistant", "content": answer} if isinstance(answer, str) else answer
        chat += [{"role": "user", "content": "Go on."}, message]
    return chat


def write_rows(path: Path, rows: list[Json]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def run_check_command(*arguments: object) -> list[Json]:
    run = subprocess.run([COMMAND, "check", "--json", *map(str, arguments)], capture_output=True)
    assert run.returncode in (0, 1), run.stderr
    output = run.stdout
    # Where the command's help names a flag, the package's names a keyword.
    output = output.replace(b"with --field", b"with field=")
    output = output.replace(b"with --catalog-alias", b"with aliases=")
    output = output.replace(b"with --catalog", b"with catalogs=")
    return [json.loads(line) for line in output.splitlines()]


def normalize_verdict(verdict: Any) -> Any:
    """Returns a verdict from JSON or from a table, without its origin, fixes and nulls."""
    if isinstance(verdict, list):
        return [normalize_verdict(item) for item in verdict]
    if not isinstance(verdict, dict):
        return verdict
    ignored_keys = ("id", "source", "row", "code") if "status" in verdict else ("fix",)
    return {
        k: normalize_verdict(v)
        for k, v in verdict.items()
        if v is not None and k not in ignored_keys
    }
