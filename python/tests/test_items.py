"""Chats, tool calls, messages and rows as Python objects, and the options of a call."""

import dataclasses
import datetime
import json
import pickle
import sys
from collections.abc import Callable
from pathlib import Path

import pydantic
import pytest

from a2ui_batch import Checker, Options, check, check_files, check_many, check_turns
from samples import (
    FOLLOW_UP_RESPONSE,
    INVALID_RESPONSE,
    PRICE_RESPONSE,
    SHOP_CATALOG,
    VALID_RESPONSE,
    build_block,
    build_call_message,
    build_chat,
    build_create,
    build_message,
    build_text,
    build_update,
    normalize_verdict,
    write_rows,
)

REPOSITORY = Path(__file__).parents[2]
VALID_MESSAGES = [build_create(), build_update(build_text())]
INVALID_MESSAGES = [build_create(), build_update(build_text(variant="huge"))]


@pytest.mark.parametrize(
    "build_item",
    [
        lambda messages: messages,
        lambda messages: tuple(messages),
        lambda messages: build_call_message(*messages),
        lambda messages: build_call_message(*messages, as_text=False)["tool_calls"][0],
        lambda messages: build_chat(build_block(*messages)),
        lambda messages: {"messages": build_chat(build_call_message(*messages))},
        lambda messages: {"prompt": INVALID_RESPONSE, "response": build_block(*messages)},
        lambda messages: {"choices": [{"message": build_call_message(*messages)}]},
    ],
)
def test_each_kind_of_item_is_checked(build_item: Callable[[list], object]) -> None:
    items = [build_item(VALID_MESSAGES), build_item(INVALID_MESSAGES)]
    for verdicts in (check_many(items), [check(item) for item in items]):
        assert [(item.status, item.code) for item in verdicts] == [
            ("valid", None),
            ("invalid", "bad_value"),
        ]


def test_items_get_the_verdicts_of_their_files() -> None:
    compared_count = 0
    for path in sorted((REPOSITORY / "tests" / "inputs").glob("*.jsonl")):
        rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
        expected = [verdict.to_dict() for verdict in check_files(path)]
        # In a file of events, a record spans rows.
        if len(expected) == len(rows):
            found = [json.loads(verdict.to_json()) for verdict in check_many(rows)]
            assert normalize_verdict(found) == normalize_verdict(expected), path.name
            compared_count += 1
    assert compared_count >= 10


def test_models_and_other_objects_are_converted() -> None:
    class Message(pydantic.BaseModel):
        role: str
        content: str | None
        tool_calls: list[dict] | None = None

    @dataclasses.dataclass
    class Row:
        response: str
        created: datetime.date = datetime.date.min
        image: object = dataclasses.field(default_factory=object)

    message = Message(**build_call_message(*INVALID_MESSAGES))
    items = [message, [Message(role="user", content="Hi"), message], Row(INVALID_RESPONSE)]
    assert [verdict.code for verdict in check_many(items)] == ["bad_value"] * 3
    for item in ({"response": object()}, [{"role": "assistant", "content": object()}], Path("a")):
        with pytest.raises(TypeError):
            check(item)


def test_bad_data_is_unreadable() -> None:
    cyclic = {"role": "assistant"}
    cyclic["content"] = [cyclic]
    exponential = ["x"]
    for _ in range(60):
        exponential = [exponential, exponential]
    two_rows = [{"response": VALID_RESPONSE}] * 2
    items = [cyclic, exponential, "x" * 20_000, two_rows, {"answer": 1}, {"response": float("nan")}]
    verdicts = check_many(items, max_record_size=10_000)
    assert {verdict.status for verdict in verdicts} == {"unreadable"}
    assert [verdict.code for verdict in verdicts[:4]] == ["limit", "limit", "limit", "wrong_type"]
    assert check([{"role": "user", "content": "\ud83d"}, *build_chat(VALID_RESPONSE)]).valid


def test_prompts_are_not_encoded() -> None:
    prompt = "é" * 50_000
    size = sys.getsizeof(prompt)
    chat = [{"role": "system", "content": prompt}, {"role": "assistant", "content": VALID_RESPONSE}]
    assert all(check_many([chat, {"messages": chat}, {"prompt": prompt, "output": VALID_RESPONSE}]))
    # Python keeps the UTF-8 form of a string once it has been asked for.
    assert sys.getsizeof(prompt) == size


def test_what_looks_like_a_prompt_is_read_where_it_is_output() -> None:
    data = build_message("updateDataModel", value={"log": [{"role": "system", "content": "Up"}]})
    assert check([*VALID_MESSAGES, data], assertions={"required_data_values": ["Up"]}).valid
    chat = build_chat(VALID_RESPONSE)
    assert check({"messages": chat}, field="messages[0].content").code == "bad_value"
    assert check({"prompt": INVALID_RESPONSE}, field="prompt").code == "bad_value"


def test_options_apply_to_one_call() -> None:
    chat = build_chat(VALID_RESPONSE, FOLLOW_UP_RESPONSE)
    assert check(chat).valid
    assert not check(chat, state="chat").valid
    assert check(chat, last_turn=True).code == check(chat[-1:]).code == "unknown_surface"
    assert check([INVALID_RESPONSE, VALID_RESPONSE], last_turn=True).valid
    assert check(build_chat(INVALID_RESPONSE, VALID_RESPONSE), given=1).valid
    assert check(build_create(), require_ui=True).status != "valid"
    assert check(PRICE_RESPONSE, catalogs=[SHOP_CATALOG]).valid
    checker = Checker([SHOP_CATALOG], state="chat")
    assert checker.check(PRICE_RESPONSE.replace("shop", "old"), aliases={"old": "shop"}).valid
    assert (checker.check(chat).valid, checker.check(chat, state=None).valid) == (False, True)
    with pytest.raises(TypeError, match="unknown option 'lints'"):
        check(chat, lints=True)
    with pytest.raises(TypeError, match="session_field"):
        check_many([chat], session_field="id")


def test_every_option_is_documented() -> None:
    manual = (REPOSITORY / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in Options.__annotations__ if f"`{name}`" not in manual] == []


def test_assertions_for_all_items_and_for_each(tmp_path: Path) -> None:
    def get_codes(items: list[object], **options: object) -> list[str | None]:
        return [
            item.code for item in pickle.loads(pickle.dumps(Checker(**options))).check_many(items)
        ]

    failing, passing = {"required_components": ["Button"]}, {"required_text": ["Hello"]}
    rows = [
        {"id": "a", "response": VALID_RESPONSE, "checks": failing},
        {"id": "b", "response": VALID_RESPONSE},
    ]
    file = write_rows(tmp_path / "checks.jsonl", [{"id": "a", "assertions": failing}])
    expected = ["assertion_failed", None]
    assert get_codes(rows, assertions=failing) == ["assertion_failed"] * 2
    assert get_codes([VALID_RESPONSE] * 2, assertions=[failing, json.dumps(passing)]) == expected
    assert (
        get_codes(rows, assertions_field="checks") == get_codes(rows, assertions=file) == expected
    )
    path = write_rows(tmp_path / "rows.jsonl", rows)
    for options in ({"assertions": file}, {"assertions_field": "checks"}):
        assert [verdict.code for verdict in check_files(path, **options)] == expected
    verdict = check("Only prose.", assertions={"expect_no_ui": True})
    assert (bool(verdict), verdict.valid, verdict.score) == (True, False, 1)


def test_assertions_that_do_not_apply_raise(tmp_path: Path) -> None:
    row = {"id": "a", "response": VALID_RESPONSE}
    path = write_rows(tmp_path / "rows.jsonl", [row])
    file = write_rows(tmp_path / "ids.jsonl", [{"id": "b", "assertions": {"min_components": 2}}])
    for options, message in [
        ({"assertions_field": "checks"}, "has the field checks"),
        ({"assertions": file}, "id_field="),
        ({"assertions": {"min_component": 2}}, "unknown field"),
        ({"assertions": {"forbidden_components": ["Buton"]}}, "Buton"),
    ]:
        with pytest.raises(ValueError, match=message):
            check_many([row], **options)
        with pytest.raises(ValueError, match=message):
            check_files(path, **options)
    for entries, message in [([], "fewer"), ([None, None], "more")]:
        with pytest.raises(ValueError, match=message):
            check_many([row], assertions=entries)


def test_feedback_facts_and_turns(tmp_path: Path) -> None:
    broken = VALID_RESPONSE.replace('"id":', '"id" ~')
    chat = build_chat(VALID_RESPONSE, broken)
    path = write_rows(tmp_path / "chat.jsonl", [{"messages": chat}])
    first, second = check_turns(chat, facts=True)
    assert [(it.turn, it.status) for it in (first, second)] == [(0, "valid"), (1, "invalid")]
    assert (first.feedback(), first.facts["components"]) == ("", {"Text": 1})
    assert "near `" in pickle.loads(pickle.dumps(second)).feedback()
    from_file = check_files(path, per_turn=True, feedback=True)
    assert [it.to_dict()["feedback"] for it in from_file] == ["", second.feedback()]
    assert [it.row for it in check_many([chat, chat], per_turn=True)] == [1, 1, 2, 2]
    with pytest.raises(TypeError, match="check_turns"):
        check(chat, per_turn=True)


def test_progress_counts_records(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    increments = []
    check_many(["x" * 100_000] * 12, progress=increments.append)
    assert (sum(increments), len(increments) > 1) == (12, True)
    check_many(["x"] * 1200, progress=True)
    assert capsys.readouterr().err.endswith("\r1,200 of 1,200 records\n")
    check_files(write_rows(tmp_path / "rows.jsonl", [{"response": "x"}] * 3), progress=True)
    assert capsys.readouterr().err.endswith("\r3 records\n")
