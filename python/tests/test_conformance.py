"""Runs the protocol's conformance suites through the names of the SDK. It needs `A2UI_DATA`.

An error is compared by its class. The Rust runner also compares its kind.
"""

import json
from typing import Any

import pytest

import a2ui_batch as a2ui
from conformance_cases import (
    convert_parts,
    create_factory,
    create_processor,
    expect_outcome,
    find_file,
    get_setting,
    load_cases,
    load_catalogs,
    load_configs,
    merge_text_parts,
)
from samples import Json

#: The ids by which the validator suites also name the catalog of a case.
PLACEHOLDER_IDS = (
    "basic",
    "standard",
    "test-catalog",
    "https://a2ui.org/catalogs/basic/v1/catalog.json",
)
STALE_COMPONENT = "it leaves a healed component in the renderer, unlike a whole parse"

#: The cases whose result differs by design. `conformance/runner/skips.rs` has them too.
KNOWN_DIFFERENCES = {
    "test_express_stream_progressive_heal_followed_by_explicit_id_override": STALE_COMPONENT,
    "test_express_stream_update_surface_heals_reassigned_custom_id_without_dropping_baseline": (
        STALE_COMPONENT
    ),
    "test_express_compile_unannotated_call_not_in_surface_catalog_fails": "its messages are valid",
}


def compile_and_validate(parser: a2ui.Parser, content: str) -> list[Json]:
    messages = parser.compile(content)
    a2ui.validate_payload(parser.catalogs, messages)
    return a2ui.to_message_dicts(messages)


def run_compile(case: Json) -> None:
    with expect_outcome(case):
        messages = compile_and_validate(create_processor(case).parser, case["input"])
        for pointer in case.get("expect_present", ()):
            assert a2ui.get_by_pointer(messages, pointer) is not None
            messages = a2ui.delete_by_pointer(messages, pointer)
        assert messages == case.get("expect")


def assert_fragments(case: Json, text: str) -> None:
    assert [it for it in case.get("expect_contains", ()) if it not in text] == []
    assert [it for it in case.get("expect_absent", ()) if it in text] == []
    assert text == case.get("expect_output", text)


def run_decompile(case: Json) -> None:
    parser = create_processor(case).parser
    with expect_outcome(case):
        text = parser.decompile(a2ui.to_message_models(case["messages"]))
        assert_fragments(case, text)
        if case.get("expect_round_trip") or "expect_recompiled" in case:
            expected = case.get("expect_recompiled", case["messages"])
            assert compile_and_validate(parser, text) == expected


def build_raw_parts(parts: list[Json]) -> list[a2ui.RawResponsePart]:
    return [
        a2ui.RawResponsePart(
            a2ui.TextPart(part["text"]) if "text" in part else a2ui.RawA2uiPart(part["a2ui_raw"]),
            part.get("is_final", True),
        )
        for part in parts
    ]


def run_unwrap(case: Json) -> None:
    assert create_processor(case).parser.unwrap(case["input"]) == build_raw_parts(case["expect"])


def run_wrap(case: Json) -> None:
    parser = create_processor(case).parser
    parts = build_raw_parts(case["parts"])
    assert_fragments(case, parser.wrap(parts))
    assert parser.unwrap(parser.wrap(parts)) == parts


def run_has_format_content(case: Json) -> None:
    complete = get_setting(case, "complete", False)
    actual = create_processor(case).parser.has_format_content(case["input"], complete)
    assert actual == case["expect"]


def assert_parsed(processor: a2ui.A2uiRequestProcessor, step: Json) -> None:
    with expect_outcome(step):
        parts = processor.parse_response(step["input"], get_setting(step, "wrapped", True))
        assert convert_parts(parts) == step.get("expect")


def run_parse_response(case: Json) -> None:
    assert_parsed(create_processor(case), case)


def assert_streamed(processor: a2ui.A2uiRequestProcessor, scenario: Json) -> None:
    wrapped = get_setting(scenario, "wrapped", True)
    after_rejected_block = get_setting(scenario, "after_rejected_block", "end")
    stream = processor.open_stream(wrapped=wrapped, after_rejected_block=after_rejected_block)
    all_parts = []
    for step in scenario["steps"]:
        with expect_outcome(step) as caught:
            parts = stream.feed(step["input"])
            assert convert_parts(parts) == step.get("expect")
            all_parts += parts
        if "expect_partial_results" in step:
            assert convert_parts(caught.value.partial_results) == step["expect_partial_results"]
        if "expect_in_block" in step:
            assert stream.is_in_block == step["expect_in_block"]
    # A case that says nothing of the end may stop inside a block.
    if {"expect_close", "expect_error", "expect_matches_single_shot"}.isdisjoint(scenario):
        return
    with expect_outcome(scenario):
        parts = stream.close()
        if "expect_close" in scenario:
            assert convert_parts(parts) == scenario["expect_close"]
        all_parts += parts
    if scenario.get("expect_matches_single_shot"):
        response = "".join(step["input"] for step in scenario["steps"])
        whole_parts = processor.parse_response(response, wrapped)
        assert merge_text_parts(all_parts) == merge_text_parts(whole_parts)


def run_parse_chunk(case: Json) -> None:
    assert_streamed(create_processor(case), case)


def summarize_answer(parts: list[a2ui.StreamPart]) -> list[Json]:
    """Returns `parts` with the messages replaced by the surfaces that remain."""
    summary: list[Json] = []
    for part in merge_text_parts(parts):
        if "a2ui" not in part:
            summary.append({"text": part["text"].strip()} if "text" in part else part)
        for message in a2ui.to_message_models(part.get("a2ui", [])):
            if isinstance(message, a2ui.CreateSurfaceMessage):
                summary.append({"surface": message.create_surface.surface_id})
            elif isinstance(message, a2ui.DeleteSurfaceMessage):
                summary.remove({"surface": message.delete_surface.surface_id})
    return summary


def run_stream_answer(case: Json) -> None:
    processor = create_processor(case)
    state = a2ui.RendererState(load_configs(case, "renderer_catalogs") or processor.active_catalogs)
    with expect_outcome(case):
        stream = processor.open_stream(state=state, after_rejected_block="continue")
        parts = []
        for step in case.get("steps", ()):
            parts += stream.feed(step["input"])
            assert summarize_answer(parts) == step["expect_parts"]
            if "expect_in_block" in step:
                assert stream.is_in_block == step["expect_in_block"]
        if "expect_close" in case:
            assert summarize_answer(parts + stream.close()) == case["expect_close"]


def assert_surfaces(state: a2ui.RendererState, expected: Json) -> None:
    assert set(state.surface_ids) == set(expected)
    for surface_id, fields in expected.items():
        surface = state.get_surface(surface_id)
        for key in fields.keys() & {"data", "dataModel"}:
            assert surface.data_model.get("/") == fields[key]
        if "components" in fields:
            assert set(surface.components_model.keys) == set(fields["components"])
        for component_id, properties in fields.get("components", {}).items():
            tree = surface.components_model.get(component_id).component_tree
            assert {key: tree[key] for key in properties} == properties


def run_renderer_state_turns(case: Json) -> None:
    state = a2ui.RendererState(
        load_catalogs(case),
        assume_unknown_surfaces=case.get("assumeUnknownSurfaces", False),
        surface_catalog_ids=case.get("surfaceCatalogIds"),
    )
    for turn in case["turns"]:
        with expect_outcome(turn):
            if "response" in turn:
                create_processor(case, turn["format"]).parse_response(turn["response"], state=state)
            else:
                touched = state.commit(turn["payload"])
                assert touched == turn.get("expect_touched", touched)
        if "expect_surface_catalogs" in turn:
            assert state.surface_catalogs == turn["expect_surface_catalogs"]
        if "expect_surfaces" in turn:
            assert_surfaces(state, turn["expect_surfaces"])


def run_read_renderer_capabilities(case: Json) -> None:
    with expect_outcome(case):
        assert a2ui.read_renderer_capabilities(**case["args"]) == case.get("expect")


def assert_catalogs(catalogs: Any, expected: Json) -> None:
    by_id = {catalog.catalog_id: catalog for catalog in catalogs}
    assert list(by_id) == expected.get("active_catalog_ids")
    for entry in expected.get("catalogs", ()):
        for section in entry.keys() & {"components", "functions"}:
            assert set(getattr(by_id[entry["catalog_id"]], section)) == set(entry[section])


def run_resolve_catalogs(case: Json) -> None:
    configs = load_configs(case)
    with expect_outcome(case):
        catalogs = a2ui.resolve_catalogs(
            configs,
            get_setting(case, "renderer_capabilities"),
            get_setting(case, "accepts_inline_catalogs", False),
        )
        assert_catalogs(catalogs, case.get("expect", {}))


def run_create_processor(case: Json) -> None:
    paths = [find_file(path) for path in get_setting(case, "examples", ())]
    if not all(path.exists() for path in paths):
        pytest.skip("A2UI_DATA lacks its examples")
    configs = load_configs(case)
    generator = a2ui.A2uiGenerator(
        configs,
        [json.loads(path.read_bytes()) for path in paths],
        create_factory(case, get_setting(case, "format")),
        accepts_inline_catalogs=get_setting(case, "accepts_inline_catalogs", False),
    )
    with expect_outcome(case):
        processor = generator.create_processor(
            get_setting(case, "renderer_capabilities"),
            create_factory(case, get_setting(case, "format_override")),
        )
        assert_catalogs(processor.active_catalogs, case.get("expect", {}))
        assert generator.catalogs == configs
        if "then_parse" in case:
            assert_parsed(processor, case["then_parse"])
        if "then_stream" in case:
            assert_streamed(processor, case["then_stream"])


def run_create_format(case: Json) -> None:
    if not case.get("expect", {}).get("parsers_are_distinct"):
        pytest.skip("it is about prompts")
    format = create_processor(case).format
    first, second = format.create_parser(), format.create_parser()
    assert first is not second
    chunks = get_setting(case, "probe_chunks", [])
    results = []
    for stream in (first.open_stream(), second.open_stream()):
        results.append([stream.feed(chunk) for chunk in chunks])
    assert results[0] == results[1]


def run_validate(case: Json) -> None:
    catalogs = load_catalogs(case)
    aliases = dict.fromkeys(PLACEHOLDER_IDS, catalogs[0].catalog_id)
    state = a2ui.RendererState(a2ui.Catalogs(catalogs, basic=False, aliases=aliases))
    for step in case["steps"]:
        with expect_outcome(step):
            state.commit(step["messages"])


ACTIONS = {name.removeprefix("run_"): it for name, it in globals().items() if name[:4] == "run_"}


@pytest.mark.parametrize("case", load_cases())
def test_case(case: Json, request: pytest.FixtureRequest) -> None:
    if case["action"] in ("measure_growth", "measure_overhead"):
        pytest.skip("it is timed, so the scaling benchmark runs it")
    if case["name"] in KNOWN_DIFFERENCES:
        request.applymarker(pytest.mark.xfail(reason=KNOWN_DIFFERENCES[case["name"]], strict=True))
    ACTIONS[case["action"]](case)
