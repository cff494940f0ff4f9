"""Tests each documented limit on the content of a record, at the limit and one above it."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from .builders import (
    DOUBLING_VARIABLES,
    ELEMENTAL_LEAF,
    VALID_RESPONSE,
    build_atom,
    build_call,
    build_check_box,
    build_column,
    build_elemental,
    build_express,
    build_padded_lists,
    build_surface,
    build_text,
    build_unknown_properties,
    build_wide_surface,
    encode_row,
    encode_rows,
    generate_ids,
    nest_text,
    wrap_compact,
)
from .runner import CHECK, COMMANDS, INPUT_PATH, LINT, OUTPUT_PATH, RENDER, STREAM, Case, Runner


class LimitCase(NamedTuple):
    name: str
    maximum: int
    #: Returns a response of the given size.
    build_response: Callable[[int], str]
    #: Matches the diagnostics at `maximum + 1`, and not those at `maximum`.
    error_pattern: str
    #: Matches the diagnostics at `maximum`. For limits at which no response is valid.
    allowed_pattern: str = "^$"
    commands: list[str] = COMMANDS


class ExpansionCase(NamedTuple):
    """A small response that expands to far more work, and must be rejected."""

    name: str
    response: str
    error_pattern: str
    commands: list[str] = COMMANDS


MESSAGE_DEPTH = "limit: the message nests more than 50"
TREE_DEPTH = "limit: the tree is more than 50"
BLOCK_DEPTH = "limit: .*over 200 deep"
SEGMENT_COUNT = "limit: .*50 segments"
LIST_INDEX = "limit: .*10,?000"
BAD_EXPRESSION = "bad_expression: "

#: Calls have no limit of their own. Each takes two of the levels below its component.
MAX_CALL_DEPTH = 23

RESOLVING_COMMANDS = [LINT, RENDER]
V0_9_COMMANDS = [f"{command} --protocol v0.9" for command in COMMANDS]


def build_deep_tree(depth: int) -> str:
    """Returns a response whose tree has `depth` levels below the root."""
    ids = ["root", *generate_ids(depth)]
    columns = (build_column(ids[index + 1 : index + 2], ids[index]) for index in range(len(ids)))
    return build_surface(*columns)


def build_shared_tree(node_count: int) -> str:
    """Returns three components that expand to `node_count` nodes, which is at least 9,991."""
    root = build_column(["row"] * 10 + ["cell"] * (node_count - 9_991))
    return build_surface(root, build_column(["cell"] * 998, "row"), build_text("a", "cell"))


def build_template_tree(node_count: int) -> str:
    """Returns a tree that resolves to `node_count` nodes, which is at least 99,902."""
    root = build_column(["list"] + ["cell"] * (node_count - 99_902))
    rows = build_column([], "list") | {"children": {"componentId": "row", "path": "/items"}}
    row = build_column(["cell"] * 998, "row")
    return build_surface(root, rows, row, build_text("a", "cell"), data={"items": [0] * 100})


def build_elemental_cards(inner_card_count: int) -> str:
    inner_cards = nest_text(inner_card_count, "<ui-card>", ELEMENTAL_LEAF, "</ui-card>")
    return build_elemental(root=f'<ui-card id="root">{inner_cards}</ui-card>')


def build_json_calls(depth: int) -> str:
    call = nest_text(depth, '{"call":"not","args":{"value":', "true", "}}")
    return build_surface(build_check_box(json.loads(call)))


def build_elemental_calls(depth: int) -> str:
    call = nest_text(depth, "not(value: ", "true", ")")
    return build_elemental(root=f'<ui-check-box id="root" label="a" value="{{{call}}}"/>')


def build_many_arguments(count: int) -> str:
    call = build_call("not", **dict.fromkeys(generate_ids(count), 0))
    return build_surface(build_check_box(call))


def build_many_attributes(count: int) -> str:
    attributes = " ".join(generate_ids(count - 2))
    return build_elemental(root=f'<ui-text id="root" text="a" {attributes}/>')


def build_template(template: str) -> str:
    return build_surface(build_text(build_call("formatString", value=template)), data={"a": "x"})


def build_regex_check(pattern: str, value: str = "a") -> str:
    rule = {"condition": build_call("regex", value=value, pattern=pattern), "message": "no match"}
    return build_surface(build_check_box(True, checks=[rule]))


LIMIT_CASES = [
    # The message is level 0 and its body level 1. A data model is one level deeper than a value.
    LimitCase(
        "message depth, JSON",
        48,
        lambda depth: build_surface(data=json.loads(nest_text(depth)), path="/a"),
        MESSAGE_DEPTH,
    ),
    LimitCase(
        "message depth, Express",
        47,
        lambda depth: build_express(f"$/a = {nest_text(depth)}"),
        MESSAGE_DEPTH,
    ),
    LimitCase(
        "message depth, Atom",
        47,
        lambda depth: build_atom(f"(data $/a {nest_text(depth)})"),
        MESSAGE_DEPTH,
    ),
    LimitCase(
        "message depth, Elemental",
        47,
        lambda depth: build_elemental(f'<script path="/a">{nest_text(depth)}</script>'),
        MESSAGE_DEPTH,
    ),
    # The protocol counts the levels below the root.
    LimitCase("tree depth, JSON", 50, build_deep_tree, TREE_DEPTH),
    LimitCase(
        "tree depth, Express",
        50,
        lambda depth: wrap_compact("root = " + nest_text(depth, "Card(", 'Text("a")', ")")),
        TREE_DEPTH,
    ),
    LimitCase(
        "tree depth, Atom",
        50,
        lambda depth: wrap_compact(nest_text(depth, "(Card ", '(Text "a")', ")")),
        TREE_DEPTH,
    ),
    LimitCase(
        "tree depth, Elemental", 50, lambda depth: build_elemental_cards(depth - 1), TREE_DEPTH
    ),
    LimitCase("calls, JSON", MAX_CALL_DEPTH, build_json_calls, MESSAGE_DEPTH),
    LimitCase(
        "calls, Express",
        MAX_CALL_DEPTH,
        lambda depth: wrap_compact(
            f'root = CheckBox("a", {nest_text(depth, "not(", "true", ")")})'
        ),
        MESSAGE_DEPTH,
        commands=V0_9_COMMANDS,
    ),
    LimitCase(
        "calls, Atom",
        MAX_CALL_DEPTH,
        lambda depth: wrap_compact(
            f'(CheckBox :label "a" :value {nest_text(depth, "(not ", "true", ")")})'
        ),
        MESSAGE_DEPTH,
        commands=V0_9_COMMANDS,
    ),
    LimitCase(
        "calls, Elemental",
        MAX_CALL_DEPTH,
        build_elemental_calls,
        MESSAGE_DEPTH,
        commands=V0_9_COMMANDS,
    ),
    LimitCase(
        "arguments", 1000, build_many_arguments, "limit: .*more than 1,?000 arguments", "_property"
    ),
    LimitCase(
        "path segments, JSON",
        50,
        lambda count: build_surface(data=1, path="/a" * count),
        SEGMENT_COUNT,
    ),
    # These formats inline their data in the message that creates the surface, which then exceeds
    # the limit on message depth.
    LimitCase(
        "path segments, Express",
        50,
        lambda count: build_express(f"${'/a' * count} = 1"),
        SEGMENT_COUNT,
        f"^$|{MESSAGE_DEPTH}",
    ),
    LimitCase(
        "path segments, Atom",
        50,
        lambda count: build_atom(f"(data ${'/a' * count} 1)"),
        SEGMENT_COUNT,
        MESSAGE_DEPTH,
    ),
    LimitCase(
        "path segments, Elemental",
        50,
        lambda count: build_elemental(f'<script path="{"/a" * count}">1</script>'),
        SEGMENT_COUNT,
        MESSAGE_DEPTH,
    ),
    LimitCase(
        "list index, JSON",
        10_000,
        lambda index: build_surface(data=1, path=f"/a/{index}"),
        LIST_INDEX,
    ),
    LimitCase(
        "list index, Express", 10_000, lambda index: build_express(f"$/a/{index} = 1"), LIST_INDEX
    ),
    LimitCase(
        "list index, Atom", 10_000, lambda index: build_atom(f"(data $/a/{index} 1)"), LIST_INDEX
    ),
    LimitCase(
        "list index, Elemental",
        10_000,
        lambda index: build_elemental(f'<script path="/a/{index}">1</script>'),
        LIST_INDEX,
    ),
    LimitCase(
        "tag length",
        256,
        lambda length: VALID_RESPONSE.replace(">", f' a="{"x" * (length - 16)}">', 1),
        "limit: .*256|untagged: ",
        commands=[CHECK, STREAM],
    ),
    LimitCase(
        "diagnostics",
        1000,
        build_unknown_properties,
        "limit: the response has more than 1,?000 ",
        "unknown_property",
        [CHECK, STREAM, RENDER],
    ),
    LimitCase(
        "block depth, Express",
        200,
        lambda depth: build_express(f"v = {nest_text(depth)}"),
        BLOCK_DEPTH,
    ),
    LimitCase(
        "block depth, Atom",
        200,
        lambda depth: build_atom(f"(data $/a {nest_text(depth - 1)})"),
        BLOCK_DEPTH,
        MESSAGE_DEPTH,
    ),
    LimitCase(
        "block depth, Elemental",
        200,
        lambda depth: build_elemental_cards(depth - 2),
        BLOCK_DEPTH,
        TREE_DEPTH,
    ),
    LimitCase(
        "attributes", 256, build_many_attributes, "limit: .*256 attributes", "unknown_property"
    ),
    LimitCase(
        "template length",
        10_000,
        lambda length: build_template("é" * length),
        BAD_EXPRESSION,
        commands=RESOLVING_COMMANDS,
    ),
    LimitCase(
        "template parts",
        1000,
        lambda count: build_template("${/a}" * count),
        BAD_EXPRESSION,
        commands=RESOLVING_COMMANDS,
    ),
    LimitCase(
        "template depth",
        100,
        lambda depth: build_template(nest_text(depth, "${", "/a", "}")),
        BAD_EXPRESSION,
        commands=RESOLVING_COMMANDS,
    ),
    LimitCase(
        "pattern length",
        256,
        lambda length: build_regex_check("é" * length),
        BAD_EXPRESSION,
        commands=RESOLVING_COMMANDS,
    ),
    LimitCase("children", 1000, build_wide_surface, "expansion: ", commands=RESOLVING_COMMANDS),
    LimitCase("nodes", 10_000, build_shared_tree, "limit: the tree expands"),
    LimitCase(
        "resolved nodes", 100_000, build_template_tree, "expansion: ", commands=RESOLVING_COMMANDS
    ),
]

EXPANSION_CASES = [
    ExpansionCase("doubling variables", build_express(DOUBLING_VARIABLES), "limit: .*expands"),
    ExpansionCase("padded lists", build_padded_lists(100, "/9999/9999"), "limit: "),
    ExpansionCase(
        "shared text",
        build_surface(build_column(["a"] * 999), build_text("x" * 100_000, "a")),
        "expansion: ",
        [LINT],
    ),
]


def check_limit(runner: Runner, case: LimitCase) -> None:
    responses = [case.build_response(case.maximum), case.build_response(case.maximum + 1)]
    INPUT_PATH.write_bytes(encode_rows(*responses, VALID_RESPONSE))
    for command in case.commands:
        at_limit, above_limit, next_row = runner.collect_diagnostics(command, 3)
        failure = f"{command}, at the limit: {at_limit[:150]!r}"
        assert re.search(case.allowed_pattern, at_limit), failure
        assert not re.search(case.error_pattern, at_limit), failure
        assert re.search(case.error_pattern, above_limit), (
            f"{command}, above the limit: {above_limit[:150]!r}"
        )
        assert not next_row, f"{command}, the next row: {next_row[:150]!r}"


def check_expansion(runner: Runner, case: ExpansionCase) -> None:
    INPUT_PATH.write_bytes(encode_rows(case.response, VALID_RESPONSE))
    for command in case.commands:
        diagnostics, next_row = runner.collect_diagnostics(command, 2)
        assert re.search(case.error_pattern, diagnostics), f"{command}: {diagnostics[:150]!r}"
        assert not next_row, f"{command}, the next row: {next_row[:150]!r}"
        runner.check_peak_memory(f"{command} in", len(case.response))


def check_row_depth(runner: Runner) -> None:
    rows = [
        encode_row(VALID_RESPONSE, index)[:-2] + f',"a":{nest_text(depth)}}}\n'.encode()
        for index, depth in enumerate([127, 128])
    ]
    INPUT_PATH.write_bytes(b"".join(rows))
    for command in COMMANDS:
        at_limit, above_limit = runner.collect_diagnostics(command, 2)
        assert not at_limit, f"{command}, at the limit: {at_limit!r}"
        assert above_limit.startswith("limit:"), f"{command}, above the limit: {above_limit!r}"


def check_regex_value_length(runner: Runner) -> None:
    for length, is_valid in [(4096, True), (4097, False)]:
        INPUT_PATH.write_bytes(encode_row(build_regex_check("^é+$", "é" * length)))
        runner.run_command(f"{RENDER} in")
        tree = json.loads(OUTPUT_PATH.read_bytes())["surfaces"]["s"]["tree"]
        assert tree["props"]["checks"][0]["valid"] == is_valid, f"{length} characters"


def iter_cases(runner: Runner) -> Iterator[Case]:
    for limit in LIMIT_CASES:
        yield f"limit: {limit.name}", partial(check_limit, runner, limit)
    for expansion in EXPANSION_CASES:
        yield f"limit: {expansion.name}", partial(check_expansion, runner, expansion)
    yield "limit: row depth", partial(check_row_depth, runner)
    yield "limit: regex value length", partial(check_regex_value_length, runner)
