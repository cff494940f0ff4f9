"""The responses that the tables read. Each corpus is generated once for a seed, and then cached."""

import gzip
import json
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from .context import Bench, capture_output
from .layouts import COPY_PLACEHOLDER, dump_json, extract_block
from .responses import generate_widget_response, inject_error
from .timing import ROOT

REAL_DATASET = "outputs/thesys"
#: With the default number of records, a data model of about 50 MB.
HUGE_ITEMS_PER_RECORD = 25


@dataclass(frozen=True)
class Corpus:
    #: Identifies the corpus in the cache.
    name: str
    load_texts: Callable[[], list[str]] = field(compare=False)


@cache
def load_responses(path: Path) -> list[str]:
    return [json.loads(line)["response"] for line in path.read_bytes().splitlines()]


def generate_shape(bench: Bench, shape: str, version: str, record_count: int, size: int) -> Path:
    """Returns the path of a file of `make_corpus.py`."""
    bench.get_data_path(f"spec/{version}")
    flags = {
        "data": bench.options.data,
        "version": version,
        "records": record_count,
        "size": size,
        "seed": bench.options.seed,
    }
    arguments = [f"--{name}={value}" for name, value in flags.items()]
    return bench.cache_file(
        f"{shape}-{version}-{record_count}-{size}.jsonl",
        lambda: capture_output(
            [sys.executable, ROOT / "benches/make_corpus.py", shape, *arguments]
        ),
    )


def generate_gallery(bench: Bench, version: str = "v0.9") -> Path:
    return generate_shape(bench, "gallery", version, bench.options.records, 0)


def convert_gallery(bench: Bench, format_name: str) -> Path:
    """Returns the path of the 1.0 gallery in a compact format."""
    command = [
        bench.options.program,
        "convert",
        "--to",
        format_name,
        generate_gallery(bench, "1.0"),
    ]
    return bench.cache_file(f"{format_name}.jsonl", lambda: capture_output(command))


def define_gallery(bench: Bench, version: str = "v0.9") -> Corpus:
    path = generate_gallery(bench, version)
    return Corpus(f"gallery-{version}", lambda: load_responses(path))


def define_compact(bench: Bench, format_name: str) -> Corpus:
    path = convert_gallery(bench, format_name)
    return Corpus(format_name, lambda: load_responses(path))


def derive_from_gallery(bench: Bench, name: str, derive_text: Callable[[str], str]) -> Corpus:
    gallery = define_gallery(bench)
    return Corpus(name, lambda: [derive_text(response) for response in gallery.load_texts()])


def define_invalid(bench: Bench) -> Corpus:
    rng = Random(bench.options.seed)
    return derive_from_gallery(bench, "invalid", lambda response: inject_error(response, rng))


def define_widgets(bench: Bench) -> Corpus:
    rng = Random(bench.options.seed)
    return derive_from_gallery(
        bench, "widgets", lambda _: generate_widget_response(rng, rng.randint(4, 24))
    )


def define_distinct(bench: Bench) -> Corpus:
    """Returns the gallery with a text that differs in each copy, which is then no duplicate."""
    pattern = re.compile(r'"text": ?"')
    return derive_from_gallery(
        bench, "distinct", lambda response: pattern.sub(rf"\g<0>{COPY_PLACEHOLDER}", response, 1)
    )


def define_huge(bench: Bench) -> Corpus:
    """Returns one very large response, followed by a tenth of the gallery."""

    def load_texts() -> list[str]:
        item_count = HUGE_ITEMS_PER_RECORD * min(bench.options.records, 20_000)
        (response,) = load_responses(generate_shape(bench, "data", "v0.9", 1, item_count))
        # Serialized again, because the indentation of some seeds exceeds the limit on record size.
        block = dump_json(json.loads(extract_block(response)))
        return [f"<a2ui-json>{block}</a2ui-json>", *define_gallery(bench).load_texts()[::10]]

    return Corpus("huge", load_texts)


def define_verdicts(bench: Bench) -> Corpus:
    """Returns the lines that `check --json` prints for the gallery, ten times with distinct ids."""

    def load_texts() -> list[str]:
        command = [bench.options.program, "check", "--json", generate_gallery(bench)]
        verdicts = [json.loads(line) for line in capture_output(command).splitlines()]
        return [
            dump_json(verdict | {"id": f"{COPY_PLACEHOLDER}{index}", "source": "run.jsonl"})
            for index, verdict in enumerate(verdicts * 10)
        ]

    return Corpus("verdicts", load_texts)


def load_real_rows(bench: Bench) -> list[Any]:
    with gzip.open(bench.get_data_path(f"{REAL_DATASET}/responses.jsonl.gz")) as file:
        return [json.loads(line) for line in file]


def join_blocks(response: str) -> str | None:
    """Returns `response` as one list, which `schema-only` needs; `None` if it is not JSON."""
    items = []
    for block in re.findall(r"<a2ui-json>(.*?)</a2ui-json>", response, re.DOTALL):
        try:
            is_list = isinstance(json.loads(block), list)
        except ValueError:
            return None
        items.append(block.strip()[1:-1] if is_list else block.strip())
    return f"<a2ui-json>[{','.join(items)}]</a2ui-json>" if items else None


def define_real(bench: Bench) -> Corpus:
    def load_texts() -> list[str]:
        responses = (join_blocks(row["response"]) for row in load_real_rows(bench))
        return [response for response in responses if response]

    return Corpus("real", load_texts)


def define_real_chat(bench: Bench) -> Corpus:
    """Returns whole rows: each real response after the dataset's system prompt and its request."""

    def format_row(row: Any, system_prompt: str) -> str:
        contents = {"system": system_prompt, "user": row["brief"], "assistant": row["response"]}
        messages = [{"role": role, "content": content} for role, content in contents.items()]
        return dump_json({"id": row["id"], "messages": messages})

    def load_texts() -> list[str]:
        prompt = bench.get_data_path(f"{REAL_DATASET}/system_prompt.txt").read_text("utf-8")
        return [format_row(row, prompt) for row in load_real_rows(bench)]

    return Corpus("real-chat", load_texts)


def get_real_catalog(bench: Bench) -> Path:
    return bench.get_data_path(f"{REAL_DATASET}/catalog.json")


def write_real_specification(bench: Bench) -> Path:
    """Returns a directory with the v0.9 schemas and the catalog of the real output."""
    directory = bench.cache_directory / "specification"
    directory.mkdir(exist_ok=True)
    for name in ["messages.json", "common_types.json"]:
        shutil.copyfile(bench.get_data_path(f"spec/v0.9/{name}"), directory / name)
    catalog = json.loads(get_real_catalog(bench).read_bytes())
    catalog["$defs"]["anyFunction"] = False
    (directory / "catalog.json").write_text(json.dumps(catalog))
    return directory
