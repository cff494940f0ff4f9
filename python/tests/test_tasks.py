"""Compares `render`, `generate`, `dedupe`, `stats` and `check_catalog` with the command."""

import json
import pickle

import pandas as pd
import pytest

import a2ui_batch as a2ui
from commands import EXAMPLES, read_rows, run_command, run_json_command
from samples import (
    INVALID_RESPONSE,
    PRICE_RESPONSE,
    SHOP_CATALOG,
    VALID_RESPONSE,
    build_block,
    build_create,
    build_text,
    build_update,
)

TRANSCRIPTS = EXAMPLES / "transcripts.jsonl"


def test_render_many_equals_command():
    renderings = a2ui.render_many(read_rows(TRANSCRIPTS))
    actual = [(it.verdict.status, it.surfaces) for it in renderings]
    expected = run_json_command("render", "--json", TRANSCRIPTS)
    assert actual == [(it["status"], it["surfaces"]) for it in expected]


def test_render_takes_text_chat_and_messages():
    messages = [build_create(), build_update(build_text())]
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": VALID_RESPONSE}]
    for item in (VALID_RESPONSE, chat, messages):
        rendering = a2ui.render(item)
        assert rendering
        assert str(rendering) == 'surface s\n  Text #root "Hello"'
        assert pickle.loads(pickle.dumps(rendering)) == rendering


def test_render_reports_invalid_and_unreadable_items():
    assert not a2ui.render(INVALID_RESPONSE)
    assert a2ui.render(INVALID_RESPONSE).verdict.code == "bad_value"
    assert a2ui.render(None).verdict.status == "unreadable"


def test_render_takes_locale_and_catalogs():
    number = {"call": "formatNumber", "args": {"value": 1234.5}}
    response = build_block(build_create(), build_update(build_text(number)))
    assert "1.234,5" in a2ui.render(response, locale="de-DE").outline
    assert a2ui.render(PRICE_RESPONSE, catalogs=[SHOP_CATALOG])
    with pytest.raises(ValueError, match="not a locale"):
        a2ui.render(response, locale="not a locale")


def test_option_with_no_effect_is_rejected():
    with pytest.raises(TypeError, match="per_turn"):
        a2ui.render(VALID_RESPONSE, per_turn=True)


def test_gallery_warns_when_it_omits_items():
    with pytest.warns(a2ui.A2uiWarning, match="last 2 item"):
        page = a2ui.gallery([VALID_RESPONSE] * 1002)
    assert page.to_html().count('<details class="record"') == 1000


@pytest.mark.parametrize("format", ["json", "express"])
def test_generate_equals_command(format):
    flags = ("--count", 5, "--seed", 7, "--format", format, "--protocol", "v0.9")
    expected = run_json_command("generate", *flags)
    assert a2ui.generate(5, seed=7, format=format, protocol="v0.9") == expected


def test_generate_labels_every_row():
    rows = a2ui.generate(12, invalid_rate=0.5)
    expected_codes = [row["expected_code"] for row in rows]
    assert [verdict.code for verdict in a2ui.check_many(rows)] == expected_codes
    assert None in expected_codes
    assert any(expected_codes)


def test_generate_reports_what_it_cannot_do():
    impossible = {"properties": {"size": {"type": "integer", "minimum": 2, "maximum": 1}}}
    components = {**SHOP_CATALOG["components"], "Broken": {**impossible, "required": ["size"]}}
    with pytest.warns(a2ui.A2uiWarning, match='cannot satisfy "Broken"'):
        a2ui.generate(1, catalogs=[{**SHOP_CATALOG, "components": components}])
    with pytest.raises(ValueError, match="invalid_rate is 2"):
        a2ui.generate(1, invalid_rate=2)
    with pytest.raises(ValueError, match="must not be negative"):
        a2ui.generate(-1)


def test_dedupe_classifies_each_item():
    other = build_block(build_create(), build_update(build_text("Other")))
    responses = [VALID_RESPONSE, "Prose.", f"Again. {VALID_RESPONSE}", INVALID_RESPONSE, other]
    expected = a2ui.DedupeResult(kept=[0, 1, 3], duplicates=[2], excluded=[4], failed=[3])
    assert a2ui.dedupe(responses, against=[other]) == expected
    frame = pd.DataFrame({"text": responses})
    assert a2ui.dedupe(frame, "text", against=frame[4:]) == expected


def test_dedupe_reports_test_items_that_cannot_be_compared():
    with pytest.warns(a2ui.A2uiWarning, match="1 item"):
        a2ui.dedupe([VALID_RESPONSE], against=[VALID_RESPONSE, INVALID_RESPONSE])
    with pytest.raises(ValueError, match="no item of `against`"):
        a2ui.dedupe([VALID_RESPONSE], against=[INVALID_RESPONSE])


def test_stats_equal_command():
    stats = a2ui.stats(read_rows(TRANSCRIPTS))
    assert [stats] == run_json_command("stats", "--json", TRANSCRIPTS)
    assert f"{stats}\n" == run_command("stats", TRANSCRIPTS)


def test_stats_warns_of_unreadable_items():
    with pytest.warns(a2ui.A2uiWarning, match="omit 1 unreadable"):
        stats = a2ui.stats([VALID_RESPONSE, None])
    assert (stats.valid, stats.unreadable) == (1, 1)


def test_check_catalog_rejects_a_file_descriptor():
    with pytest.raises(TypeError, match="not int"):
        a2ui.check_catalog(999)


def test_check_catalog_equals_command(tmp_path):
    path = tmp_path / "shop.json"
    path.write_text(json.dumps(SHOP_CATALOG), encoding="utf-16")
    results = a2ui.check_catalog(path)
    assert results == run_json_command("check-catalog", "--json", path)
    assert [warning["code"] for warning in results[0].warnings] == ["open_component"]
    statuses = [it.status for it in a2ui.check_catalog(SHOP_CATALOG, {"catalogId": "empty"})]
    assert statuses == ["valid", "invalid"]
