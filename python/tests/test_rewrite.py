"""`convert` and `fix`: equal to the command, in the shape of their argument."""

import copy
import datetime
import json

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pydantic
import pytest

import a2ui_batch as a2ui
from commands import EXAMPLES, read_rows, run_json_command
from samples import (
    INVALID_RESPONSE,
    VALID_RESPONSE,
    build_block,
    build_create,
    build_message,
    build_text,
    build_update,
)

RAW = EXAMPLES / "raw.jsonl"
BROKEN_MESSAGES = [build_create(), build_update(build_text(variant="Caption"))]
FIXED_MESSAGES = [build_create(), build_update(build_text(variant="caption"))]
BROKEN = "Voilà. " + build_block(*BROKEN_MESSAGES)
FIXED = "Voilà. " + build_block(*FIXED_MESSAGES)

IMAGE = object()


class ChatMessage(pydantic.BaseModel):
    role: str
    content: str


SHAPES = {
    "text": lambda text: text,
    "turns": lambda text: ["Prose.", text],
    "tuple": lambda text: (text,),
    "message": lambda text: {"role": "assistant", "content": text},
    "chat": lambda text: [
        {"role": "system", "content": "Use A2UI."},
        {"role": "user", "content": "Hi", "name": None},
        {"role": "assistant", "content": [{"type": "text", "text": text}]},
    ],
    "models": lambda text: [
        ChatMessage(role="user", content="Hi"),
        ChatMessage(role="assistant", content=text),
    ],
    "row_with_image": lambda text: {"image": IMAGE, "response": text},
    "row": lambda text: {"day": datetime.date(2026, 1, 2), "big": 2**70 + 1, "response": text},
}


@pytest.mark.parametrize("wrap", SHAPES.values(), ids=SHAPES)
def test_result_has_shape_of_argument(wrap):
    item = wrap(BROKEN)
    assert a2ui.fix(item) == wrap(FIXED)
    assert [result.response for result in a2ui.fix_many([item])] == [wrap(FIXED)]
    assert item == wrap(BROKEN)
    express = a2ui.convert(FIXED, to="express")
    assert express.startswith("Voilà. <a2ui>")
    assert a2ui.convert(wrap(FIXED), to="express") == wrap(express)


def test_messages_stay_messages_unless_format_is_compact():
    messages = copy.deepcopy(BROKEN_MESSAGES)
    assert a2ui.fix(messages) == FIXED_MESSAGES
    assert a2ui.fix({"messages": messages, "n": 1}) == {"messages": FIXED_MESSAGES, "n": 1}
    assert messages == BROKEN_MESSAGES
    migrated = a2ui.convert(FIXED_MESSAGES, to_protocol="1.0")
    assert {message["version"] for message in migrated} == {"1.0"}
    assert a2ui.convert(FIXED_MESSAGES, to="express").startswith("<a2ui>")


@pytest.mark.parametrize("build_table", [pd.DataFrame, pl.DataFrame, datasets.Dataset.from_dict])
def test_column_gives_its_cells(build_table):
    table = build_table({"text": [BROKEN, None, "Prose."], "n": [1, 2, 3]})
    for results in (a2ui.fix_many(table, "text"), a2ui.fix_many(table["text"])):
        assert [results[0].response, results[2].response] == [FIXED, "Prose."]
        assert [it.verdict.status for it in results] == ["valid", "unreadable", "no_ui"]
    row = a2ui.fix_many(table, field="text")[0].response
    assert row == {"text": FIXED, "n": 1}


def test_arrow_cells_keep_their_types():
    build_chat = SHAPES["chat"]
    stream = pa.table({"chat": [[SHAPES["message"](BROKEN)]], "n": [1]}).to_reader()
    assert a2ui.fix_many(stream, "chat")[0].response == [SHAPES["message"](FIXED)]
    (result,) = a2ui.fix_many(pa.array([json.dumps(build_chat(BROKEN))], pa.json_()))
    assert json.loads(result.response) == build_chat(FIXED)


@pytest.mark.parametrize("flags", [[], ["--unsafe"]])
def test_fix_many_equals_command(flags, tmp_path):
    expected_rows = run_json_command("fix", RAW, "--changes", tmp_path / "changes", *flags)
    results = a2ui.fix_many(read_rows(RAW), unsafe=bool(flags))
    assert [result.response for result in results] == expected_rows
    expected_changes = [{**it, "source": "<python>"} for it in read_rows(tmp_path / "changes")]
    assert [change for result in results for change in result.changes] == expected_changes
    assert [bool(result) for result in results] == [result.error is None for result in results]


def test_convert_many_equals_command():
    results = a2ui.convert_many(read_rows(RAW), to="express", to_protocol="1.0")
    expected_rows = run_json_command("convert", RAW, "--to", "express", "--to-protocol", "1.0")
    assert [result.response for result in results] == expected_rows
    assert {result.status for result in results} == {"converted", "failed"}


def test_item_that_needs_no_change_is_returned():
    for text, status in [(VALID_RESPONSE, "unchanged"), ("Prose.", "no_ui")]:
        assert a2ui.fix(text) is text
        assert a2ui.convert(text, to="json") is text
        assert a2ui.convert_many([text], to="json")[0].status == status


@pytest.mark.parametrize("item", [INVALID_RESPONSE, None])
def test_failure_raises(item):
    with pytest.raises(a2ui.A2uiRewriteError, match="not fixed") as raised:
        a2ui.fix(item)
    assert raised.value.diagnostics[0].code == a2ui.check(item).code
    with pytest.raises(a2ui.A2uiRewriteError, match="not converted"):
        a2ui.convert(item, to="atom")


def test_loss_raises_or_warns():
    lossy = VALID_RESPONSE + build_block(
        {"version": "v0.9", "updateDataModel": {"surfaceId": "s", "value": {"n": 2**70 + 1}}}
    )
    with pytest.raises(a2ui.A2uiRewriteError, match="allow_loss=True"):
        a2ui.convert(lossy, to="express")
    with pytest.warns(a2ui.A2uiWarning, match="would be rounded"):
        a2ui.convert(lossy, to="express", allow_loss=True)


def test_convert_needs_a_known_target():
    with pytest.raises(TypeError, match="to="):
        a2ui.convert(VALID_RESPONSE)
    with pytest.raises(ValueError, match="yaml"):
        a2ui.convert(VALID_RESPONSE, to="yaml")
    with pytest.raises(a2ui.A2uiRewriteError):
        a2ui.convert(VALID_RESPONSE, to_protocol="v0.8")


def test_integer_over_64_bits_is_not_rounded():
    update = build_message("updateDataModel", value={"total": 10**30 + 1})
    messages = [build_create(), build_update(build_text()), update]
    with pytest.raises(ValueError, match=f"{10**30 + 1} would be rounded"):
        a2ui.convert(messages, "express")
    row = {"hash": 2**64 - 1, "response": VALID_RESPONSE}
    assert a2ui.convert(row, "express")["hash"] == 2**64 - 1
