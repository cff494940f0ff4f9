"""A program written for `a2ui-agent-sdk`. `test_sdk.py` runs it with either package as `agent`.

Its catalogs, message models and `except` clauses stay those of `a2ui.core`, as in a program that
has changed only its import of `a2ui.agent`. Each scenario yields what it observes, as plain data.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from a2ui import core
from a2ui.core.basic_catalog import v0_8, v0_9, v1_0
from a2ui.core.schema import v0_8 as schema_v0_8
from a2ui.core.schema import v0_9 as schema_v0_9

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

Observations = Iterator[Any]

CATALOG_V0_8 = v0_8.BasicCatalog()
CATALOG_V0_9 = v0_9.BasicCatalog()
CATALOG_1_0 = v1_0.BasicCatalog()
SHOP = core.Catalog.from_json(SHOP_CATALOG)

EXPRESS = 'root = Column([title, note])\ntitle = Text("Good morning")\nnote = Text($/note)'
EXPRESS_RESPONSE = f'Here.\n<a2ui>\n$/note = "Hi"\n{EXPRESS}\n</a2ui>\nDone.'
DANGLING_RESPONSE = build_block(build_create(), build_update(build_column("missing")))
V0_8_MESSAGES = [
    {
        "surfaceUpdate": {
            "surfaceId": "s",
            "components": [{"id": "top", "component": {"Text": {"text": {"path": "/name"}}}}],
        }
    },
    {"dataModelUpdate": {"surfaceId": "s", "contents": [{"key": "name", "valueString": "Ada"}]}},
    {"beginRendering": {"surfaceId": "s", "root": "top"}},
]


def describe_error(agent: Any, error: Exception) -> dict[str, Any]:
    classes = (core.A2uiParseError, core.A2uiValidationError, core.A2uiIntegrityError)
    return {
        "classes": [it.__name__ for it in classes if isinstance(error, it)],
        "code": error.code,
        "partial_results": describe_parts(agent, getattr(error, "partial_results", [])),
    }


def describe_parts(agent: Any, parts: list[Any]) -> list[Any]:
    described = []
    for part in parts:
        assert isinstance(part, agent.StreamPart)
        if isinstance(part, agent.TextPart):
            described.append(part.text)
        elif isinstance(part, agent.A2uiPart):
            described.append(agent.to_message_dicts(part.a2ui))
        else:
            described.append(describe_error(agent, part.error))
    return described


def observe_call(agent: Any, call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Returns the result of `call`, or the description of its error."""
    try:
        result = call(*arguments, **options)
    except core.A2uiError as error:
        return describe_error(agent, error)
    is_parts = isinstance(result, list) and any(isinstance(it, agent.StreamPart) for it in result)
    return describe_parts(agent, result) if is_parts else result


def describe_state(state: Any) -> dict[str, Any]:
    described = {}
    for surface_id in sorted(state.surface_ids):
        surface = state.get_surface(surface_id)
        components = surface.components_model
        described[surface.id] = {
            "root": surface.root_id,
            # The SDK's catalogs compare by identity.
            "catalog": surface.default_catalog,
            "data": surface.data_model.get("/"),
            "has_note": surface.data_model.has_path("/note"),
            "size": len(components),
            "components": [
                (it.id, it.type, it.properties, it.component_tree) for it in components.values
            ],
            # In the SDK, their order depends on the hash seed.
            "child_ids": [sorted(components.get_child_ids(id)) for id in components.keys],
        }
    return described


def parse_with_the_default_format(agent: Any) -> Observations:
    for catalog in (CATALOG_V0_9, CATALOG_1_0):
        processor = agent.A2uiRequestProcessor([catalog])
        yield processor.active_catalogs == [catalog]
        yield observe_call(agent, processor.parse_response, EXPRESS_RESPONSE)
        yield observe_call(agent, processor.parse_response, EXPRESS, False)
        yield observe_call(agent, processor.parse_response, f"Here.\n{EXPRESS}\n</a2ui>")
        yield observe_call(agent, processor.parse_response, "Only prose.")
        yield agent.to_message_dicts(processor.parser.compile(EXPRESS))
        yield processor.parser.has_format_content(EXPRESS_RESPONSE, complete=True)
        yield processor.parser.wrap(processor.parser.unwrap(EXPRESS_RESPONSE))


def parse_json(agent: Any) -> Observations:
    parser = agent.DirectJsonParser([CATALOG_V0_9, SHOP])
    yield isinstance(parser, agent.Parser), parser.supports_streaming, parser.progressive_keys
    yield [catalog.catalog_id for catalog in parser.catalogs], parser.flush()
    for response in (
        VALID_RESPONSE,
        PRICE_RESPONSE,
        FOLLOW_UP_RESPONSE,
        EXPRESS_RESPONSE,
        VALID_RESPONSE[:-30],
        "Before. " + INVALID_RESPONSE,
        VALID_RESPONSE + " And: " + build_block(build_update(build_text(7))) + " After.",
        f"Before. {DANGLING_RESPONSE} After.",
        VALID_RESPONSE.replace('"v0.9"', '"1.0"'),
    ):
        yield observe_call(agent, parser.parse_response, response)
    yield observe_call(agent, parser.compile, json.dumps([build_create()]), is_final=False)
    yield observe_call(agent, parser.compile, '[{"version": "v0.9", "createSurface": {}}]')
    messages = parser.compile(json.dumps([build_create(), build_update(build_text())]))
    yield parser.decompile(messages), agent.DirectJsonDecompiler().decompile(messages)
    yield parser.wrap_decompiled_blocks(["[]", "[]"])
    create = {"version": "v1.0", "createSurface": {"surfaceId": "s"}}
    parser = agent.DirectJsonParser([CATALOG_1_0])
    yield observe_call(agent, parser.parse_response, build_block(create))


def parse_express(agent: Any) -> Observations:
    parser = agent.ExpressParser([CATALOG_1_0], surface_id="chat")
    yield parser.surface_id, parser.version, parser.progressive_keys
    yield observe_call(agent, parser.parse_response, EXPRESS_RESPONSE)
    truncated = EXPRESS[: EXPRESS.index("morning")]
    yield observe_call(agent, parser.parse_response, "<a2ui>" + truncated)
    yield agent.to_message_dicts(parser.compile(truncated, is_final=False))
    for content in ('root = Text("a", variant="huge")', "root = Text(", 'root = Text("a", size=1)'):
        try:
            parser.parse_response(f"Before. <a2ui>{content}</a2ui>")
        except agent.A2uiCompilationError as error:
            is_parse_error = isinstance(error, agent.A2uiCompilationParseError)
            is_validation_error = isinstance(error, agent.A2uiCompilationValidationError)
            yield is_parse_error, is_validation_error, error.raw_content
            yield describe_error(agent, error)
    try:
        parser.parse_response('<a2ui>surface("s")</a2ui>')
    except agent.A2uiCompilationParseError as error:
        yield error.raw_content
    messages = parser.compile(EXPRESS)
    text = agent.ExpressDecompiler([CATALOG_1_0]).decompile(messages)
    yield parser.compile(text) == messages


def read_message_models(agent: Any) -> Observations:
    call = {"@call": "formatString", "catalogId": "c", "args": {"value": "a"}}
    messages = agent.to_message_models(
        [
            build_create(),
            build_update(build_text()),
            build_message("updateDataModel", path="/a", value={"b": None}),
            build_message("deleteSurface"),
            {"version": "1.0", "createSurface": {"surfaceId": "s", "dataModel": {"a": 1}}},
            {"version": "1.0", "updateDataModel": {"surfaceId": "s", "value": None}},
            {
                "version": "1.0",
                "callRendererFunction": {"functionCallId": "1", "callFunction": call},
            },
            {"version": "1.0", "agentFunctionResponse": {"functionCallId": "1", "value": 2}},
            *V0_8_MESSAGES,
        ]
    )
    for message in messages:
        yield type(message).__name__, message.version, hasattr(message, "create_surface")
        yield message.model_dump()
        yield message.model_dump(mode="json", by_alias=True, exclude_none=True)
        yield message.model_dump(by_alias=True, exclude_unset=True)
        yield json.loads(message.model_dump_json(by_alias=True))
    yield messages[0].create_surface.catalog_id, messages[0].create_surface.theme
    yield messages[1].update_components.components[0]["text"]
    yield messages[6].call_renderer_function.call_function.call
    yield messages[-2].data_model_update.contents[0].value_string
    duplicate = messages[0].model_copy(deep=True)
    duplicate.create_surface.surface_id = "other"
    yield agent.to_message_dicts([duplicate, *messages])
    yield observe_call(agent, agent.to_message_models, build_message("updateComponents"))


def pass_message_models(agent: Any) -> Observations:
    create = schema_v0_9.CreateSurfaceMessage(
        create_surface={"surface_id": "s", "catalog_id": BASIC_CATALOG_ID}
    )
    state = agent.RendererState([CATALOG_V0_9])
    yield agent.to_message_dicts(create)
    yield state.commit(message for message in (create, build_update(build_text())))
    yield describe_state(state)
    yield agent.validate_payload(
        [CATALOG_V0_9], schema_v0_9.A2uiMessageListWrapper(messages=[create])
    )
    begin = schema_v0_8.BeginRenderingMessage.model_validate(V0_8_MESSAGES[2])
    state = agent.RendererState([CATALOG_V0_8])
    yield state.commit([*V0_8_MESSAGES[:2], begin]), describe_state(state)


def stream_responses(agent: Any) -> Observations:
    two_texts = build_update(build_column("a", "b"), build_text("One", "a"), build_text("Two", "b"))
    long_response = "So. " + build_block(build_create(), two_texts) + " Bye. <a2"
    for parser, response in (
        (agent.DirectJsonParser([CATALOG_V0_9]), long_response),
        (agent.DirectJsonParser([CATALOG_V0_9], {"text"}), long_response),
        (agent.DirectJsonParser([CATALOG_V0_9], buffer_incomplete_components=True), long_response),
        (agent.ExpressParser([CATALOG_1_0]), EXPRESS_RESPONSE),
        (agent.A2uiRequestProcessor([CATALOG_1_0]), EXPRESS_RESPONSE),
    ):
        stream = parser.open_stream()
        yield isinstance(stream, agent.ResponseStream)
        for offset in range(0, len(response), 9):
            yield observe_call(agent, stream.feed, response[offset : offset + 9])
            yield stream.is_in_block, describe_state(stream.state)
        yield observe_call(agent, stream.close), stream.close(), stream.is_in_block
    stream = agent.A2uiRequestProcessor([CATALOG_1_0]).open_stream(wrapped=False)
    for character in EXPRESS:
        stream.feed(character)
    stream.close()
    yield describe_state(stream.state)


def stream_rejected_blocks(agent: Any) -> Observations:
    parser = agent.DirectJsonParser([CATALOG_V0_9])
    rejected = build_block(build_update(build_text(7)))
    for after_rejected_block in ("end", "continue"):
        stream = parser.open_stream(after_rejected_block=after_rejected_block)
        yield observe_call(agent, stream.feed, VALID_RESPONSE + rejected + FOLLOW_UP_RESPONSE)
        yield stream.close(), describe_state(stream.state)
        stream = parser.open_stream(after_rejected_block=after_rejected_block)
        stream.feed("<a2ui-json>[")
        yield observe_call(agent, stream.close)
        try:
            stream.feed("]")
        except ValueError:
            yield "ended"


def keep_state(agent: Any) -> Observations:
    state = agent.RendererState([CATALOG_V0_9])
    yield state.catalogs == [CATALOG_V0_9], state.get_surface("a")
    yield state.apply([build_create("b"), build_create("a"), build_message("deleteSurface", "c")])
    yield state.apply(build_update(build_text(), build_text(id="orphan"), surface="a"))
    yield state.apply(build_update(build_column("late"), surface="b"))
    for surface_ids in ([], ["unknown"], ["a"], ["b"]):
        yield observe_call(agent, state.check_topology, surface_ids)
    state.mark_checked(["b"])
    yield observe_call(agent, state.check_topology, ["a"])
    yield observe_call(agent, state.check_topology, ["b"])
    yield observe_call(agent, state.commit, build_update(build_text(id="late"), surface="b"))
    yield observe_call(agent, state.commit, build_update(build_column("missing"), surface="b"))
    try:
        with state.transaction() as same_state:
            same_state.mark_checked(iter(["a"]))
            yield state.check_topology(["a"])
            state.apply(build_create("a"))
    except core.A2uiIntegrityError as error:
        yield error.code, isinstance(error.message, str)
    yield observe_call(agent, state.check_topology, ["a"])
    yield state.surface_catalogs, describe_state(state)


def assume_surfaces(agent: Any) -> Observations:
    catalogs = [CATALOG_V0_9, SHOP]
    update = build_update(build_column("elsewhere"))
    for catalog_ids in (None, {"s": BASIC_CATALOG_ID}, {"s": "shop"}, {"s": None}):
        options = {"surface_catalog_ids": catalog_ids}
        state = agent.RendererState(catalogs, assume_unknown_surfaces=True, **options)
        yield observe_call(agent, state.commit, update), state.surface_catalogs
        yield observe_call(agent, agent.validate_payload, catalogs, update, **options)
    state = agent.RendererState(
        [CATALOG_1_0], assume_unknown_surfaces=True, surface_catalog_ids={"s": None}
    )
    data = {"version": "1.0", "updateDataModel": {"surfaceId": "s", "value": {"a": 1}}}
    yield state.commit(data), state.surface_catalogs
    yield observe_call(agent, state.commit, update | {"version": "1.0"})


def negotiate_catalogs(agent: Any) -> Observations:
    pruning = agent.ComponentPruningTransformer(["Text"])
    shop = agent.InMemoryCatalogProvider(SHOP_CATALOG).load()
    configs = [agent.CatalogConfig(CATALOG_V0_9, [pruning]), agent.CatalogConfig(shop)]
    metadata = {
        "a2uiClientCapabilities": {"v0.9": {"supportedCatalogIds": ["shop", BASIC_CATALOG_ID]}}
    }
    capabilities = agent.read_renderer_capabilities(metadata, "v0.9")
    yield capabilities, agent.read_renderer_capabilities(metadata)
    catalogs = agent.resolve_catalogs(configs, capabilities)
    yield [(it.catalog_id, it.protocol_version, list(it.components)) for it in catalogs]
    yield shop.to_json()
    generator = agent.A2uiGenerator(configs, None, agent.DirectJsonFormatFactory())
    state = generator.create_processor(capabilities).create_state()
    processor = generator.create_processor(capabilities, state=state)
    yield isinstance(processor.format, agent.DirectJsonFormat), processor.state is state
    yield isinstance(processor.parser, agent.DirectJsonParser), processor.examples
    for response in (DANGLING_RESPONSE, VALID_RESPONSE, FOLLOW_UP_RESPONSE):
        yield observe_call(agent, processor.parse_response, response)
    yield describe_state(state)["s"]["components"]
    yield processor.accepts_state(agent.RendererState([CATALOG_V0_9]))
    for call in (
        lambda: generator.create_processor(None),
        lambda: generator.create_processor({"v0.9": {"supportedCatalogIds": ["other"]}}),
        lambda: agent.RendererState([CATALOG_V0_9, CATALOG_1_0]),
        lambda: agent.DirectJsonParser([]),
        lambda: agent.InMemoryCatalogProvider(SHOP_CATALOG, catalog_id="other").load(),
        lambda: agent.InMemoryCatalogProvider(SHOP_CATALOG, "1.0").load(),
        lambda: agent.CatalogConfig.from_path("no-such-catalog.json"),
    ):
        try:
            call()
        except core.A2uiCatalogError as error:
            yield error.code


SCENARIOS = [
    parse_with_the_default_format,
    parse_json,
    parse_express,
    read_message_models,
    pass_message_models,
    stream_responses,
    stream_rejected_blocks,
    keep_state,
    assume_surfaces,
    negotiate_catalogs,
]
