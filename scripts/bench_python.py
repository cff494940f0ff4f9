#!/usr/bin/env python3
"""Measures the Python package beside the command and `a2ui-agent-sdk`, in one run.

Run it on a JSONL file of valid v0.9 responses, with a release wheel installed. The SDK rows
are skipped unless `a2ui-agent-sdk` is installed too, and the Arrow rows unless pyarrow is.
"""

import argparse
import contextlib
import gc
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import a2ui_batch

SYSTEM_PROMPT_BYTES = 50_000
#: The least rate of a batch call, relative to the command.
BATCH_TARGET_RATIO = 0.8

#: Builds new input, and returns the function to time.
Case = Callable[[], Callable[[], object]]


def compare_cases(
    title: str, cases: dict[str, tuple[int, Case]], rounds: int, target_ratio: float = 0
) -> None:
    """Prints each case's best rate, and its ratio to the first's. The cases run alternately.

    Each later case is marked as meeting or missing `target_ratio`, unless that is 0.
    """
    rates = dict.fromkeys(cases, 0.0)
    for _ in range(rounds):
        for name, (size, prepare_case) in cases.items():
            run_case = prepare_case()
            start_time = time.perf_counter()
            result = run_case()
            rates[name] = max(rates[name], size / 1e6 / (time.perf_counter() - start_time))
            # Freeing the result is not timed.
            del result
    print(f"\n| {title} | MB/s | ratio |\n|---|---|---|")
    baseline_rate = next(iter(rates.values()))
    for index, (name, rate) in enumerate(rates.items()):
        ratio = rate / baseline_rate
        ratio_cell = f"{ratio:.4g}"
        if index and target_ratio:
            ratio_cell += f" ({target_ratio}, {'met' if ratio >= target_ratio else 'missed'})"
        print(f"| {name} | {rate:.4g} | {ratio_cell} |", flush=True)


def build_batch_cases(corpus: Path, command: Path, column: str) -> dict[str, tuple[int, Case]]:
    """Returns a case for each way to check `column` of `corpus`. Rates use the size of the file."""

    def run_command() -> None:
        subprocess.run([command, "check", "--json", corpus], stdout=subprocess.DEVNULL, check=True)

    def load_items() -> list[Any]:
        return [json.loads(line)[column] for line in corpus.read_bytes().splitlines()]

    def prepare_check_many() -> Callable[[], object]:
        # Python caches the UTF-8 encoding of a string, so each round gets new strings.
        items = load_items()
        # Otherwise the timed call would pay for the first collection of these objects.
        gc.collect()
        return lambda: a2ui_batch.check_many(items)

    items = load_items()
    if not all(a2ui_batch.check_many(items)):
        sys.exit(f"{corpus}: check_many finds a record that is not valid")
    cases: dict[str, Case] = {
        "`a2ui-batch check --json`": lambda: run_command,
        "`check_many`": prepare_check_many,
        "`check_files`": lambda: lambda: a2ui_batch.check_files(corpus),
    }
    if find_spec("pyarrow"):
        import pyarrow

        # Arrow cannot hold A2UI as structs: a property has several types.
        with contextlib.suppress(pyarrow.ArrowInvalid, pyarrow.ArrowTypeError):
            array = pyarrow.array(items)
            cases["`check_arrow`"] = lambda: lambda: a2ui_batch.check_arrow(array)
    return {name: (corpus.stat().st_size, case) for name, case in cases.items()}


def build_chat(system_prompt: str, answer: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"role": "system", "content": system_prompt},
        {"role": "user", "content": "Show me my bookings for next week."},
        {"role": "assistant", **answer},
    ]


def build_tool_call(response: str) -> dict[str, Any]:
    """Returns the fields of a message that sends the A2UI of `response` in a call, as dicts."""
    blocks = load_messages(a2ui_batch.Parser().parse_response(response))
    arguments = {"a2ui_json": [message for block in blocks for message in block]}
    function = {"name": "send_a2ui_json_to_client", "arguments": arguments}
    return {"tool_calls": [{"type": "function", "function": function}]}


def compare_chat_cases(responses: list[str], command: Path, rounds: int) -> None:
    """Compares the batch calls on chats that are made from `responses`."""
    # A character outside ASCII makes Python encode the prompt, if it is read.
    sentence = 'Answer in A2UI \u2014 for example: {"component": "Text"}\n'
    long_prompt = sentence * (SYSTEM_PROMPT_BYTES // len(sentence))
    chat_sets = {
        "chats": (build_chat(sentence, {"content": text}) for text in responses),
        "chats with a 50 KB system prompt": (
            build_chat(long_prompt, {"content": text}) for text in responses[: len(responses) // 5]
        ),
        "chats with A2UI dicts in a tool call": (
            build_chat(sentence, build_tool_call(text)) for text in responses
        ),
    }
    with tempfile.TemporaryDirectory() as directory:
        corpus = Path(directory, "chats.jsonl")
        for title, chats in chat_sets.items():
            with corpus.open("w", encoding="utf-8") as file:
                for chat in chats:
                    row = json.dumps({"messages": chat}, ensure_ascii=False, separators=(",", ":"))
                    print(row, file=file)
            compare_cases(
                title, build_batch_cases(corpus, command, "messages"), rounds, BATCH_TARGET_RATIO
            )


def build_per_response_case(
    responses: list[str], read_response: Callable[[Any], object], chunk_size: int = 0
) -> tuple[int, Case]:
    """Returns the input size and a case that calls `read_response` on each response.

    If `chunk_size` is not 0, `read_response` gets a list of chunks of that many characters.
    """

    def prepare_case() -> Callable[[], object]:
        inputs: list[Any] = [response.encode().decode() for response in responses]
        if chunk_size:
            inputs = [
                [text[offset : offset + chunk_size] for offset in range(0, len(text), chunk_size)]
                for text in inputs
            ]

        def run_case() -> None:
            for item in inputs:
                read_response(item)

        return run_case

    return sum(len(response.encode()) for response in responses), prepare_case


def load_messages(parts: Sequence[a2ui_batch.StreamPart]) -> list[Any]:
    """Returns the messages of `parts` as dicts."""
    return [part.a2ui for part in parts if isinstance(part, a2ui_batch.A2uiPart)]


def create_stream_reader(
    on_parts: Callable[[Any], object], *, deltas: bool = False
) -> Callable[[list[str]], None]:
    """Returns a function that streams chunks, and calls `on_parts` on each result with parts."""
    parser = a2ui_batch.Parser()

    def read_response(chunks: list[str]) -> None:
        stream = parser.open_stream(deltas=deltas)
        for chunk in chunks:
            parts = stream.feed(chunk)
            if parts:
                on_parts(parts)
        on_parts(stream.close())

    return read_response


def create_feeder(parser: Any) -> Callable[[list[str]], None]:
    """Returns a function that streams chunks through `parser`, which is of either package."""

    def feed_chunks(chunks: list[str]) -> None:
        stream = parser.open_stream()
        for chunk in chunks:
            stream.feed(chunk)
        stream.close()

    return feed_chunks


def build_sdk_cases(responses: list[str], chunk_size: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the SDK's cases on whole responses and on chunks; none if it is not installed."""
    if not find_spec("a2ui"):
        return {}, {}
    from a2ui.core.basic_catalog.v0_9 import BasicCatalog
    from a2ui.inference_formats.direct_json.parser import DirectJsonParser

    parser = DirectJsonParser([BasicCatalog()], progressive_keys={"text"})

    whole = build_per_response_case(responses, parser.parse_response)
    streamed = build_per_response_case(responses[:30], create_feeder(parser), chunk_size)
    return {"SDK `parse_response`": whole}, {"SDK `feed`": streamed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    script = Path(sys.executable).with_name("a2ui-batch")
    parser.add_argument("--command", type=Path, default=script, help="the program to compare with")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chunk-size", type=int, default=40)
    options = parser.parse_args()
    rounds = options.rounds
    chunk_size = options.chunk_size
    responses = [json.loads(line)["response"] for line in options.corpus.read_bytes().splitlines()]

    batch_cases = build_batch_cases(options.corpus, options.command, "response")
    compare_cases("strings", batch_cases, 3 * rounds, BATCH_TARGET_RATIO)
    compare_chat_cases(responses, options.command, 2 * rounds)
    # The SDK is slow, so it gets few responses. The package gets the same ones, many times over.
    sample = responses[:150]
    parse = a2ui_batch.Parser().parse_response
    whole, streamed = build_sdk_cases(sample, chunk_size)
    whole["`parse_response`"] = build_per_response_case(sample * 20, parse)
    whole["`parse_response`, reading `.a2ui`"] = build_per_response_case(
        sample * 20, lambda text: load_messages(parse(text))
    )
    compare_cases("one call at a time", whole, rounds)
    sample = sample[:30] * 20
    feed_chunks = create_feeder(a2ui_batch.Parser())
    streamed["`feed`"] = build_per_response_case(sample, feed_chunks, chunk_size)
    streamed["`feed`, reading `.a2ui`"] = build_per_response_case(
        sample, create_stream_reader(load_messages), chunk_size
    )
    streamed["`feed` with `deltas`, reading `.a2ui`"] = build_per_response_case(
        sample, create_stream_reader(load_messages, deltas=True), chunk_size
    )
    compare_cases(f"chunks of {chunk_size} characters", streamed, rounds)


if __name__ == "__main__":
    main()
