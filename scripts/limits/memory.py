"""Tests peak memory and CPU time on inputs that are within every limit."""

import itertools
import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .builders import (
    VALID_RESPONSE,
    build_block,
    build_call,
    build_column,
    build_padded_lists,
    build_surface,
    build_text,
    build_unknown_properties,
    build_update,
    build_wide_surface,
    encode_chat,
    encode_row,
    generate_ids,
)
from .runner import (
    CHECK,
    COMMANDS,
    INPUT_PATH,
    MIB,
    RENDER,
    REPLAY,
    Case,
    Runner,
)


class MemoryCase(NamedTuple):
    name: str
    #: Returns the input file. Its longest line counts as its largest record.
    build_input: Callable[[], bytes]
    commands: list[str]


def encode_among_small_rows(response: str) -> bytes:
    small_rows = encode_row(VALID_RESPONSE) * 1000
    return small_rows + encode_row(response) + small_rows


def build_long_text(byte_count: int) -> str:
    return build_surface(build_text("a b " * (byte_count // 4)))


def encode_errors_at_long_path() -> bytes:
    context = {"k" * 100_000: build_call("and", values=[0] * 999)}
    action = {"event": {"name": "a", "context": context}}
    button = {"id": "root", "component": "Button", "child": "t", "action": action}
    return encode_row(build_surface(button, build_text("a", "t")))


def encode_long_dangling_ids() -> bytes:
    texts = (build_text("a", text_id) for text_id in generate_ids(200, "y" * 90))
    return encode_row(build_surface(build_column(generate_ids(999, "z" * 90)), *texts)) * 10


FAST_CASES = [
    MemoryCase("long text", lambda: encode_among_small_rows(build_long_text(400_000)), COMMANDS),
    MemoryCase(
        "errors that repeat a long id",
        lambda: encode_row(build_unknown_properties(999, "r" * 100_000)),
        [CHECK],
    ),
    MemoryCase("errors that repeat a long path", encode_errors_at_long_path, [CHECK]),
    MemoryCase(
        "errors in every turn", lambda: encode_chat(*[build_block(*[0] * 1000)] * 120), [CHECK]
    ),
    MemoryCase("suggestions for long ids", encode_long_dangling_ids, [CHECK]),
    MemoryCase(
        "parts that repeat a long id",
        lambda: encode_row(build_wide_surface(3000), "i" * 100_000),
        [REPLAY],
    ),
    MemoryCase("tiny unreadable rows", lambda: b"{}\n" * 200_000, [CHECK]),
    MemoryCase("rendered padding", lambda: encode_row(build_padded_lists(1500, "/2000")), [RENDER]),
    MemoryCase(
        "many invalid compact blocks", lambda: encode_row("<a2ui>x=(</a2ui>" * 20_000), [CHECK]
    ),
]

SLOW_CASES = [
    MemoryCase(
        "50 MB of text", lambda: encode_among_small_rows(build_long_text(50_000_000)), COMMANDS
    ),
]


def check_memory(runner: Runner, case: MemoryCase) -> None:
    content = case.build_input()
    INPUT_PATH.write_bytes(content)
    record_bytes = max(map(len, content.splitlines()))
    for command in case.commands:
        runner.check_peak_memory(f"{command} in", record_bytes)


def check_many_conversations(runner: Runner, megabytes: int) -> None:
    """Each conversation has a row in both halves of the file, so all are open at once."""
    conversation_count = megabytes * 50
    padding = "x" * 10_000
    turns = [VALID_RESPONSE, build_block(build_update(build_text("b")))]
    with INPUT_PATH.open("w") as file:
        for response, index in itertools.product(turns, range(conversation_count)):
            print(json.dumps({"id": index, "notes": padding, "response": response}), file=file)
    result = runner.run_command("check -q --session-field id --summary summary --keep keep in")
    summary = json.loads(Path("summary").read_bytes())
    assert summary["records"] == summary["valid"] == conversation_count, summary
    assert Path("keep").stat().st_size == INPUT_PATH.stat().st_size, "--keep dropped rows"
    max_bytes = runner.program.base_bytes + 256 * conversation_count
    assert result.peak_bytes <= max_bytes, f"peak of {result.peak_bytes // MIB} MiB"


def check_many_files(runner: Runner, file_count: int) -> None:
    """The program lists all paths before it reads any, so each is allowed 128 bytes."""
    for index in range(file_count):
        directory_index, file_index = divmod(index, 1000)
        first_path = Path(f"files/{directory_index}/0.json")
        if file_index == 0:
            first_path.parent.mkdir(parents=True)
            first_path.write_bytes(encode_row(VALID_RESPONSE))
        else:
            # A hard link takes no disk block.
            os.link(first_path, first_path.with_stem(str(file_index)))
    result = runner.run_command("check -q --summary summary files")
    summary = json.loads(Path("summary").read_bytes())
    assert summary["valid"] == file_count, summary
    assert result.peak_bytes <= 64 * MIB + 128 * file_count, (
        f"peak of {result.peak_bytes // MIB} MiB"
    )


def iter_cases(runner: Runner) -> Iterator[Case]:
    is_full_run = runner.program.is_full_run
    for case in FAST_CASES + SLOW_CASES if is_full_run else FAST_CASES:
        yield f"memory: {case.name}", partial(check_memory, runner, case)
    yield (
        "memory: many conversations",
        partial(check_many_conversations, runner, 900 if is_full_run else 120),
    )
    yield (
        "memory: many files",
        partial(check_many_files, runner, 1_000_000 if is_full_run else 3000),
    )
