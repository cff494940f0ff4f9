"""Verdicts on responses and files, and the command."""

import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

import a2ui_batch as a2ui
from a2ui_batch import Checker, check, check_files, check_many
from samples import (
    COMMAND,
    FOLLOW_UP_RESPONSE,
    INVALID_RESPONSE,
    MIXED_RESPONSES,
    MIXED_STATUSES,
    PRICE_RESPONSE,
    SHOP_CATALOG,
    VALID_RESPONSE,
    build_block,
    build_create,
    build_text,
    build_update,
    normalize_verdict,
    run_check_command,
    write_rows,
)


def test_verdict_attributes_match_json_fields() -> None:
    verdict = check(INVALID_RESPONSE)
    (error,) = verdict.errors
    assert (verdict.status, verdict.code, bool(verdict)) == ("invalid", "bad_value", False)
    assert (error.line, error.component, error.subject) == (1, "root", "Text.variant")
    for name, value in json.loads(verdict.to_json()).items():
        found = getattr(verdict, name)
        assert ([item.to_dict() for item in found] if isinstance(found, list) else found) == value
    assert pickle.loads(pickle.dumps(verdict)) == verdict


def test_options_survive_pickling() -> None:
    def get_status(response: object, **options: object) -> str:
        return pickle.loads(pickle.dumps(Checker(**options))).check(response).status

    assert get_status([VALID_RESPONSE, FOLLOW_UP_RESPONSE]) == "valid"
    assert get_status([VALID_RESPONSE, FOLLOW_UP_RESPONSE], state="chat") == "invalid"
    assert get_status(VALID_RESPONSE, protocol="1.0") == "invalid"
    assert (
        get_status(VALID_RESPONSE, catalogs=[SHOP_CATALOG])
        == get_status(PRICE_RESPONSE, catalogs=[SHOP_CATALOG])
        == "valid"
    )
    assert (
        get_status(
            PRICE_RESPONSE.replace("shop", "old"), catalogs=SHOP_CATALOG, aliases={"old": "shop"}
        )
        == "valid"
    )
    unbound = build_block(build_create(), build_update(build_text({"path": "/nothing"})))
    assert [item.code for item in Checker(lint=True).check(unbound).warnings] == [
        "unresolved_binding"
    ]
    assert get_status(unbound, deny=["unresolved_binding"]) == "invalid"
    assert not Checker(lint=True, allow="unresolved_binding").check(unbound).warnings
    assert Checker(chunk_size=1).check(VALID_RESPONSE).chunks == len(VALID_RESPONSE)


@pytest.mark.parametrize("threads", [1, 3, None])
def test_check_many_preserves_order(threads: int | None) -> None:
    verdicts = check_many((item + " " * 2000 for item in MIXED_RESPONSES * 300), threads=threads)
    assert [verdict.status for verdict in verdicts] == MIXED_STATUSES * 300
    assert [verdict.row for verdict in verdicts] == list(range(1, 1801))


def test_null_and_invalid_unicode_are_unreadable() -> None:
    verdicts = check_many([None, "\ud800", [VALID_RESPONSE, None], VALID_RESPONSE])
    assert [verdict.status for verdict in verdicts] == ["unreadable"] * 3 + ["valid"]
    assert "Unicode" in verdicts[1].errors[0].message
    assert check_many([]) == []


def yield_responses_then_raise() -> Iterator[str]:
    yield from [VALID_RESPONSE] * 5000
    raise ConnectionError


@pytest.mark.parametrize(
    ("call", "exception_class"),
    [
        (lambda: check(b"bytes"), TypeError),
        (lambda: check_many(VALID_RESPONSE), TypeError),
        (lambda: check_many(7), TypeError),
        (lambda: check_many([VALID_RESPONSE, 7]), TypeError),
        (lambda: check_many([VALID_RESPONSE], threads=0), ValueError),
        (lambda: check_many(yield_responses_then_raise()), ConnectionError),
        (lambda: check_files("no-such-file.jsonl"), FileNotFoundError),
        (lambda: check_files([7]), TypeError),
        (lambda: check_files(__file__, field="a[b"), ValueError),
        (lambda: Checker(state="paper"), ValueError),
        (lambda: Checker(aliases={"a": "b"}), a2ui.A2uiCatalogError),
    ],
)
def test_bad_arguments_raise(call: Callable[[], object], exception_class: type[Exception]) -> None:
    with pytest.raises(exception_class):
        call()


def test_check_files_matches_command_output(tmp_path: Path) -> None:
    rows = [
        {"key": n, "out": {"raw": item}} for n, item in enumerate([*MIXED_RESPONSES, None] * 400)
    ]
    write_rows(tmp_path / "a.jsonl", rows)
    (tmp_path / "b.jsonl").write_text('{"out": {"raw": ""}}\n{not json\n')
    verdicts = check_files(tmp_path, field="out.raw", id_field="key")
    expected = run_check_command(tmp_path, "--field", "out.raw", "--id-field", "key")
    assert [verdict.to_dict() for verdict in verdicts] == expected
    assert len(verdicts) == len(rows) + 2


def test_rows_of_one_session_are_one_conversation(tmp_path: Path) -> None:
    turns = [("a", VALID_RESPONSE), ("b", FOLLOW_UP_RESPONSE), ("a", FOLLOW_UP_RESPONSE)]
    path = write_rows(
        tmp_path / "a.jsonl", [{"chat": chat, "response": item} for chat, item in turns]
    )
    verdicts = check_files(path, session_field="chat")
    assert [(item.status, item.turns) for item in verdicts] == [("valid", 2), ("invalid", 1)]
    assert [item.to_dict() for item in verdicts] == run_check_command(
        path, "--session-field", "chat"
    )


def test_unreadable_file_does_not_stop_the_run(tmp_path: Path) -> None:
    (tmp_path / "a.jsonl").symlink_to(tmp_path / "nowhere")
    (tmp_path / "b.txt").write_text(VALID_RESPONSE, encoding="utf-8")
    found = [(Path(item.source).name, item.status) for item in check_files([tmp_path])]
    assert found == [("a.jsonl", "unreadable"), ("b.txt", "valid")]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_forked_process_can_check() -> None:
    expected = check_many(MIXED_RESPONSES)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(check_many, (MIXED_RESPONSES,)).get(120) == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_iterator_created_before_fork_raises_in_child(tmp_path: Path) -> None:
    (tmp_path / "one.txt").write_text(VALID_RESPONSE, encoding="utf-8")
    verdicts = a2ui.iter_files(tmp_path)
    child = multiprocessing.get_context("fork").Process(target=list, args=(verdicts,))
    child.start()
    child.join(120)
    assert (child.exitcode, [item.status for item in verdicts]) == (1, ["valid"])


def test_command_returns_exit_status(tmp_path: Path) -> None:
    def run_command(*arguments: str, stdin_text: str = "") -> int:
        command = [COMMAND, *arguments]
        return subprocess.run(
            command, input=stdin_text.encode(), capture_output=True, cwd=tmp_path
        ).returncode

    assert [
        run_command("check", stdin_text=item) for item in (VALID_RESPONSE, INVALID_RESPONSE)
    ] == [0, 1]
    assert run_command("check", "--no-such-flag") == 2
    assert a2ui.__version__ in subprocess.check_output([COMMAND, "--version"], text=True)


# No Python runs between the items of these iterables, so only the package can notice the signal.
ENDLESS_CHECK_SCRIPT = """
import itertools, a2ui_batch
first = map(print, ["ready"])
a2ui_batch.check_many(itertools.chain(first, itertools.repeat("prose " * 1000)))
"""


def interrupt_and_read_stderr(process: subprocess.Popen[bytes]) -> bytes:
    process.send_signal(signal.SIGINT)
    try:
        assert process.wait(60) in (-signal.SIGINT, 130)
        return process.stderr.read()
    finally:
        process.kill()


def start_process(*command: object) -> subprocess.Popen[bytes]:
    def restore_sigint_handler() -> None:
        # A shell starts background jobs, such as a CI step, with the signal ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=restore_sigint_handler
    )


def test_ctrl_c_stops_check_many() -> None:
    with start_process(sys.executable, "-uc", ENDLESS_CHECK_SCRIPT) as process:
        assert process.stdout.readline() == b"ready\n"
        assert b"KeyboardInterrupt" in interrupt_and_read_stderr(process)


@pytest.mark.parametrize("entry_point", ["check_files", "command"])
def test_ctrl_c_stops_a_read_that_blocks(entry_point: str, tmp_path: Path) -> None:
    os.mkfifo(pipe := tmp_path / "rows.jsonl")
    script = "import sys, a2ui_batch; a2ui_batch.check_files(sys.argv[1])"
    command = (COMMAND, "check") if entry_point == "command" else (sys.executable, "-c", script)
    # Opening the pipe waits until the child process opens it for reading.
    with start_process(*command, pipe) as process, pipe.open("w"):
        assert (b"KeyboardInterrupt" in interrupt_and_read_stderr(process)) == (
            entry_point == "check_files"
        )


@pytest.mark.skipif(not os.environ.get("A2UI_DATA"), reason="A2UI_DATA is not set")
@pytest.mark.parametrize("protocol", ["v0.8", "v0.9", "v1.0", "1.0"])
def test_labelled_verdicts_match_at_every_entry_point(protocol: str) -> None:
    path = Path(os.environ["A2UI_DATA"], "verdicts", f"{protocol}.jsonl")
    rows = [json.loads(command) for command in path.read_bytes().splitlines()]
    responses, expected = [row["response"] for row in rows], [row["expect"] for row in rows]
    parser = a2ui.Parser()

    def parse_streamed(response: str) -> None:
        stream = parser.open_stream()
        for start in range(0, len(response), 97):
            stream.feed(response[start : start + 97])
        stream.close()

    def get_status(parse: Callable[[str], object], response: str) -> str:
        try:
            parse(response)
        except a2ui.A2uiError:
            return "invalid"
        return "valid"

    command_verdicts = run_check_command(path)
    assert [verdict["status"] for verdict in command_verdicts] == expected
    assert [verdict.to_dict() for verdict in check_files(path)] == command_verdicts
    assert normalize_verdict(
        [json.loads(item.to_json()) for item in check_many(responses)]
    ) == normalize_verdict(command_verdicts)
    for parse in (parser.parse_response, parse_streamed):
        assert [get_status(parse, response) for response in responses] == expected


def test_only_a_warning_can_be_denied() -> None:
    with pytest.raises(ValueError, match="an error already"):
        Checker(deny=["syntax"])


def test_skipped_files_are_counted(tmp_path: Path) -> None:
    (tmp_path / "rows.csv").write_text("a,b")
    with pytest.warns(UserWarning, match="passed over 1 file"):
        assert check_files(tmp_path) == []


def test_tool_call_in_raw_text_is_checked() -> None:
    def call(variant: str) -> str:
        messages = json.dumps([build_create(), build_update(build_text() | {"variant": variant})])
        body = {"name": "send_a2ui_json_to_client", "arguments": {"a2ui_json": messages}}
        return f"<tool_call>\n{json.dumps(body)}\n</tool_call>"

    for stream in [False, True]:
        verdicts = Checker(stream=stream).check_many([call("body"), call("huge")])
        assert [item.status for item in verdicts] == ["valid", "invalid"]
    assert check(call("huge")).code == "bad_value"


def test_record_over_the_memory_limit_gets_a_verdict(tmp_path: Path) -> None:
    large = f"<a2ui>(Column {'a ' * 50_000})</a2ui>"
    responses = ['<a2ui>(Text "a")</a2ui>', large, '<a2ui>(Text "b")</a2ui>']
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps({"response": it}) + "\n" for it in responses))
    checker = pickle.loads(pickle.dumps(Checker(max_record_memory=1 << 20)))
    for verdicts in [
        checker.check_many(responses),
        checker.check_files(path),
        [checker.check(response) for response in responses],
    ]:
        assert [verdict.status for verdict in verdicts] == ["valid", "unreadable", "valid"]
        assert verdicts[1].errors[0].code == "limit"
        assert "max_record_memory=" in str(verdicts[1].errors[0].help)


def test_parser_and_stream_raise_over_the_memory_limit() -> None:
    large = f"<a2ui>(Column {'a ' * 50_000})</a2ui>"
    parser = pickle.loads(pickle.dumps(a2ui.Parser(format="atom", max_record_memory=1 << 20)))
    state = parser.create_state()
    calls: list[Callable[[], object]] = [
        lambda: parser.parse_response(large, state=state),
        lambda: parser.open_stream(state=state).feed(large),
        lambda: parser.compile(large.removeprefix("<a2ui>").removesuffix("</a2ui>")),
    ]
    for parse in calls:
        with pytest.raises(a2ui.A2uiError, match=r"limit: .* bytes of memory"):
            parse()
    assert state.surface_ids == []
    parser.parse_response('<a2ui>(Text "a")</a2ui>', state=state)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_import_reserves_little_address_space() -> None:
    script = "import a2ui_batch; print(open('/proc/self/statm').read().split()[0])"
    page_count = int(subprocess.check_output([sys.executable, "-c", script]))
    assert page_count * os.sysconf("SC_PAGE_SIZE") < 512 << 20


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_import_keeps_huge_pages_of_the_process() -> None:
    script = """
import ctypes
# A process inherits the setting, and the parent has imported the package.
PR_SET_THP_DISABLE = 41
assert ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, *[ctypes.c_ulong(0)] * 4) == 0
def read_setting():
    return [line for line in open("/proc/self/status") if line.startswith("THP_enabled")]
before = read_setting()
import a2ui_batch
a2ui_batch.check_many(["Hi"])
print(before == read_setting())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


def test_pickles_of_earlier_release_load():
    path = Path(__file__).parents[2] / "tests/baselines/python_0_1.pickle"
    checker, (valid, invalid) = pickle.loads(path.read_bytes())
    verdict = checker.check(PRICE_RESPONSE)
    assert verdict.valid
    assert verdict.chunks == -(-len(PRICE_RESPONSE) // 7)
    assert (bool(valid), valid.format, valid.feedback()) == (True, "express", "")
    assert (bool(invalid), invalid.code) == (False, "bad_value")
    assert "huge" in invalid.feedback()
