"""The parser, the state, the processor and the errors."""

import copy
import json
import pickle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import a2ui_batch as a2ui
from a2ui_batch import A2uiPart, Catalog, Parser, RendererState, TextPart
from samples import (
    BASIC_CATALOG_ID,
    FOLLOW_UP_RESPONSE,
    INVALID_RESPONSE,
    PRICE_RESPONSE,
    SHOP_CATALOG,
    VALID_RESPONSE,
    build_block,
    build_column,
    build_create,
    build_message,
    build_text,
    build_update,
)

parser = Parser()


def test_parse_response_returns_text_and_messages() -> None:
    parts = parser.parse_response(VALID_RESPONSE + " Bye.")
    assert json.loads(parts[1].to_json()) == [build_create(), build_update(build_text())]
    assert parts == [
        TextPart("Voilà."),
        A2uiPart([build_create(), build_update(build_text())]),
        TextPart("Bye."),
    ]
    assert pickle.loads(pickle.dumps(parts)) == parts


def test_value_types_survive_a_round_trip() -> None:
    data = {"n": [1, -2.5, 2**62, True, None], "é😀": {"long": "x" * 100, "": ""}}
    messages = [build_create(), build_message("updateDataModel", value=data)]
    (part,) = parser.parse_response(parser.decompile(messages), wrapped=False)
    assert repr(part.a2ui) == repr(messages)


@pytest.mark.parametrize("format", ["json", "express", "elemental", "atom"])
def test_formats_are_selected_by_name(format: str) -> None:
    body = {"surfaceId": "s", "catalogId": Catalog.basic().catalog_id, "components": [build_text()]}
    format_parser, whole = Parser(format=format), RendererState()
    content = format_parser.decompile([{"version": "1.0", "createSurface": body}])
    response = format_parser.wrap([a2ui.RawA2uiPart(content)])
    format_parser.parse_response(response, state=whole)
    stream = format_parser.open_stream()
    for character in response:
        stream.feed(character)
    stream.close()
    assert whole.snapshot()["s"]["components"] == [build_text()]
    assert stream.state.snapshot() == whole.snapshot()
    assert a2ui.check(response).format == format


def test_unwrap_and_compile_do_not_validate() -> None:
    raw = parser.unwrap("Hi " + INVALID_RESPONSE + "<a2ui-json>[")
    assert [part.is_final for part in raw] == [True, True, False]
    assert parser.compile(raw[1].part.a2ui_raw)[1] == build_update(build_text(variant="huge"))
    assert parser.unwrap(parser.wrap(raw[:2])) == raw[:2]
    assert parser.has_format_content("<a2ui-json>[")
    assert not parser.has_format_content("<a2ui-json>[", complete=True)


@pytest.mark.parametrize(
    ("response", "exception_class", "code"),
    [
        ("<a2ui-json>[{", a2ui.A2uiParseError, "truncated"),
        (INVALID_RESPONSE, a2ui.A2uiValidationError, "bad_value"),
        (FOLLOW_UP_RESPONSE, a2ui.A2uiIntegrityError, "unknown_surface"),
        (PRICE_RESPONSE, a2ui.A2uiCatalogError, "unknown_catalog"),
        (PRICE_RESPONSE, a2ui.A2uiValidationError, "unknown_catalog"),
        (
            build_block(build_create(), build_update(build_column("gone"))),
            a2ui.A2uiIntegrityError,
            "dangling_child",
        ),
        (
            build_block(build_create(), build_update(build_column("root"))),
            a2ui.A2uiRecursionError,
            "cycle",
        ),
    ],
)
def test_errors_have_a_class_and_diagnostics(
    response: str, exception_class: type, code: str
) -> None:
    with pytest.raises(exception_class) as caught:
        parser.parse_response(response)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.diagnostics[0].code, error.line) == (caught.type, code, 1)
    assert str(error) == str(error.diagnostics[0])


def test_state_persists_and_is_unchanged_by_a_failure() -> None:
    state = RendererState()
    parser.parse_response(VALID_RESPONSE, state=state)
    before = copy.deepcopy(state)
    with pytest.raises(a2ui.A2uiValidationError):
        parser.parse_response(
            FOLLOW_UP_RESPONSE + build_block(build_update(build_text(7))), state=state
        )
    assert state.snapshot() == before.snapshot()
    parser.parse_response(FOLLOW_UP_RESPONSE, state=state)
    assert state.snapshot()["s"]["components"] == [build_text("Again")]
    assert before.snapshot()["s"]["components"] == [build_text()]


def test_transactions_nest() -> None:
    state = RendererState()

    def create_then_fail() -> None:
        with state.transaction():
            state.apply(build_create("undone"))
            raise KeyError

    with state.transaction():
        state.apply(build_create("kept"))
        with pytest.raises(KeyError):
            create_then_fail()
    assert state.surface_ids == ["kept"]


def test_interleaved_transactions_are_rolled_back() -> None:
    state = RendererState()
    first, second = state.transaction(), state.transaction()
    first.__enter__().apply(build_create("a"))
    second.__enter__().apply(build_create("b"))
    for transaction in (first, second):
        with pytest.raises(a2ui.A2uiStateError):
            transaction.__exit__(None, None, None)
    assert state.surface_ids == []


def test_topology_is_checked_on_request() -> None:
    state = RendererState()
    state.apply(
        [
            build_create(),
            build_update(build_column("late")),
            build_message("updateDataModel", value={"a": [1]}),
        ]
    )
    with pytest.raises(a2ui.A2uiIntegrityError):
        state.check_topology()
    state.mark_checked()
    state.check_topology()
    assert (state.data("s", "/a/0"), state.data("s", "/b"), state.protocol) == (1, None, "v0.9")


def test_state_memory_does_not_grow_with_turn_count() -> None:
    state, peak_bytes = RendererState(), 0
    parser.parse_response(VALID_RESPONSE, state=state)
    for turn in range(100_000):
        response = FOLLOW_UP_RESPONSE.replace("Again", f"Turn {turn}")
        if turn % 10:
            parser.parse_response(response, state=state)
        else:
            parser.open_stream(state=state).feed(response)
        peak_bytes = max(peak_bytes, state.arena_bytes)
    assert state.snapshot()["s"]["components"] == [build_text("Turn 99999")]
    assert peak_bytes < 4 << 20


def test_threads_share_a_state() -> None:
    state = RendererState()
    responses = [
        build_block(build_create(f"s{n}"), build_update(build_text("x" * 50_000), surface=f"s{n}"))
        for n in range(40)
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda response: parser.parse_response(response, state=state), responses))
    assert len(state.surface_ids) == 40


def test_validate_payload_assumes_updated_surfaces() -> None:
    a2ui.validate_payload(None, build_update(build_column("elsewhere")))
    with pytest.raises(a2ui.A2uiValidationError, match="huge"):
        a2ui.validate_payload([Catalog.basic("v0.9")], [build_update(build_text(variant="huge"))])


def test_pydantic_models_are_converted_to_json() -> None:
    pydantic = pytest.importorskip("pydantic")

    class Delete(pydantic.BaseModel):
        version: str = "v0.9"
        body: dict = pydantic.Field({"surfaceId": "s"}, alias="deleteSurface")
        absent: int | None = None

    assert json.loads(parser.decompile([Delete()])) == [build_message("deleteSurface")]


def test_catalogs_load_from_documents_and_files(tmp_path: Path) -> None:
    path = tmp_path / "shop.json"
    path.write_text(json.dumps(SHOP_CATALOG), encoding="utf-16")
    for source in (SHOP_CATALOG, [path], str(path), Catalog(json.dumps(SHOP_CATALOG))):
        unpickled = pickle.loads(pickle.dumps(Parser(source)))
        assert unpickled.catalogs.ids == ["shop"]
        assert len(unpickled.parse_response(PRICE_RESPONSE)) == 1
    path.write_text("{")
    with pytest.raises(a2ui.A2uiCatalogError, match=r"shop\.json"):
        Parser([path])


def test_processor_binds_a_state_for_its_own_catalogs() -> None:
    generator = a2ui.A2uiGenerator([SHOP_CATALOG, Catalog.basic("v0.9")])
    capabilities = {"v0.9": {"supportedCatalogIds": [BASIC_CATALOG_ID, "other", "shop"]}}
    state = generator.create_processor(capabilities).create_state()
    processor = generator.create_processor(capabilities, state=state)
    assert processor.active_catalogs.ids == [BASIC_CATALOG_ID, "shop"]
    processor.parse_response(VALID_RESPONSE)
    processor.open_stream().feed(FOLLOW_UP_RESPONSE)
    assert state.snapshot()["s"]["components"] == [build_text("Again")]
    assert not processor.accepts_state(RendererState())
    with pytest.raises(a2ui.A2uiCatalogError):
        processor.parse_response(VALID_RESPONSE, state=RendererState())
    with pytest.raises(a2ui.A2uiCatalogError):
        generator.create_processor({"v0.9": {"supportedCatalogIds": ["other"]}})


def test_generator_validates_examples_and_accepts_inline_catalogs_only_if_allowed() -> None:
    basic = [Catalog.basic("v0.9")]
    with pytest.raises(a2ui.A2uiValidationError, match="example 0"):
        a2ui.A2uiGenerator(basic, [[build_update(build_text(7))]]).create_processor()
    capabilities = {
        "v0.9": {"supportedCatalogIds": [BASIC_CATALOG_ID], "inlineCatalogs": [SHOP_CATALOG]}
    }
    for allowed, ids in ((False, [BASIC_CATALOG_ID]), (True, [BASIC_CATALOG_ID, "shop"])):
        generator = a2ui.A2uiGenerator(basic, accepts_inline_catalogs=allowed)
        assert generator.create_processor(capabilities).active_catalogs.ids == ids


CYCLIC_LIST: list[object] = []
CYCLIC_LIST.append(CYCLIC_LIST)


@pytest.mark.parametrize(
    ("call", "exception_class"),
    [
        (lambda: parser.parse_response(None), TypeError),
        (lambda: parser.parse_response(VALID_RESPONSE, state={}), TypeError),
        (lambda: parser.parse_response("\ud800"), UnicodeEncodeError),
        (lambda: parser.compile("[{"), a2ui.A2uiCompilationError),
        (lambda: parser.wrap([1]), TypeError),
        (lambda: Parser(format="yaml"), ValueError),
        (lambda: Parser(progressive_keys="text"), TypeError),
        (lambda: Parser(7), TypeError),
        (lambda: Parser([]), a2ui.A2uiCatalogError),
        (lambda: Parser("no-such-catalog.json"), FileNotFoundError),
        (lambda: RendererState().apply("[]"), TypeError),
        (lambda: RendererState().apply({1: 2}), TypeError),
        (lambda: RendererState().apply([{"a": {1}}]), TypeError),
        (lambda: RendererState().apply([float("nan")]), ValueError),
        (lambda: RendererState().apply([10**400]), OverflowError),
        (lambda: RendererState().apply(CYCLIC_LIST), a2ui.A2uiRecursionError),
        (lambda: RendererState().data("s"), KeyError),
    ],
)
def test_bad_arguments_raise(call: Callable[[], object], exception_class: type[Exception]) -> None:
    with pytest.raises(exception_class):
        call()


def test_model_deletes_data_with_an_explicit_none() -> None:
    pydantic = pytest.importorskip("pydantic")

    class Update(pydantic.BaseModel):
        surfaceId: str = "s"
        path: str = "/a"
        value: int | None = None

    class Message(pydantic.BaseModel):
        version: str = "1.0"
        updateDataModel: Update

    a2ui.validate_payload(None, [Message(updateDataModel=Update(value=None))])
    with pytest.raises(a2ui.A2uiValidationError):
        a2ui.validate_payload(None, [Message(updateDataModel=Update())])


@pytest.mark.parametrize("format", ["json", "express", "elemental", "atom"])
@pytest.mark.parametrize("wrapped", [True, False])
def test_format_is_detected_unless_it_is_named(format: str, wrapped: bool) -> None:
    body = {"surfaceId": "s", "catalogId": Catalog.basic().catalog_id, "components": [build_text()]}
    named = Parser(format=format)
    content = named.decompile([{"version": "1.0", "createSurface": body}])
    response = named.wrap([TextPart("So."), a2ui.RawA2uiPart(content)]) if wrapped else content
    expected_state = RendererState()
    expected = named.parse_response(response, wrapped, state=expected_state)
    processor = a2ui.A2uiRequestProcessor([Catalog.basic()])
    assert processor.parse_response(response, wrapped) == expected
    assert parser.compile(content) == expected[-1].a2ui
    assert parser.wrap(parser.unwrap(response)) == response.strip()
    stream = processor.open_stream(wrapped)
    for character in response:
        stream.feed(character)
    stream.close()
    assert stream.state.snapshot() == expected_state.snapshot() != {}


def test_each_block_has_its_own_format() -> None:
    response = VALID_RESPONSE + '<a2ui>surface("s", update=true)\nroot = Text("Again")</a2ui>'
    assert parser.parse_response(response)[2].a2ui == [build_update(build_text("Again"))]


@pytest.mark.parametrize(
    ("parser_class", "content"),
    [
        (a2ui.ExpressParser, 'root = Text("a")'),
        (a2ui.AtomParser, '(Text "a")'),
        (a2ui.ElementalParser, '<body><ui-text id="root" text="a" /></body>'),
    ],
)
def test_default_surface_id_belongs_to_the_parser(parser_class: type[Parser], content: str) -> None:
    state = RendererState()
    chat_parser = pickle.loads(pickle.dumps(parser_class(surface_id="chat")))
    assert type(chat_parser) is parser_class
    chat_parser.open_stream(state=state).feed(f"<a2ui>{content}</a2ui>")
    parser.parse_response(f"<a2ui>{content}</a2ui>", state=state)
    assert state.surface_ids == ["chat", "main"]


@pytest.mark.parametrize("protocol", ["v0.8", "v0.9", "1.0"])
@pytest.mark.parametrize("names", [[], ["Text", "required", "unknown"]])
def test_pruned_basic_catalog_compiles_and_pickles(protocol: str, names: list[str]) -> None:
    transformers = [a2ui.ComponentPruningTransformer(names), a2ui.FunctionPruningTransformer(names)]
    config = a2ui.CatalogConfig(Catalog.basic(protocol), transformers)
    (catalog,) = pickle.loads(pickle.dumps(Parser([config]))).catalogs
    assert list(catalog.components) == names[:1]
    assert list(catalog.functions) == ([] if protocol == "v0.8" else names[1:2])
    assert catalog.catalog_id == config.catalog.catalog_id


def test_catalog_that_includes_another_cannot_be_pruned() -> None:
    included = {"$ref": f"{BASIC_CATALOG_ID}#/components"}
    with pytest.raises(a2ui.A2uiCatalogError, match="cannot be pruned"):
        Catalog(SHOP_CATALOG | {"components": included}).retain_components(["Text"])


def test_modified_messages_are_serialized() -> None:
    _, part = parser.parse_response(VALID_RESPONSE)
    part.a2ui[0].create_surface.surface_id = "other"
    del part.a2ui[1]
    assert json.loads(part.to_json()) == [build_create("other")]
    assert a2ui.to_a2a_parts([part])[0]["data"] == build_create("other")
