"""Compares the package with `a2ui-agent-sdk`: its names, its signatures and its results."""

import inspect
import json
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from a2ui import agent as sdk
from a2ui import core

import a2ui_batch
import sdk_program
from samples import INVALID_RESPONSE, PRICE_RESPONSE, VALID_RESPONSE, build_block

MANUAL = Path(__file__).parents[2] / "docs" / "python-sdk.md"
SHARED_NAMES = [name for name in sdk.__all__ if hasattr(a2ui_batch, name)]


@pytest.mark.parametrize("scenario", sdk_program.SCENARIOS)
def test_program_has_equal_results(scenario: Callable[[Any], sdk_program.Observations]) -> None:
    expected = list(scenario(sdk))
    assert len(expected) > 3
    assert list(scenario(a2ui_batch)) == expected


@pytest.mark.skipif(not os.environ.get("A2UI_DATA"), reason="A2UI_DATA is not set")
@pytest.mark.parametrize("version", ["v0.8", "v0.9", "1.0"])
def test_published_examples_have_equal_results(version: str) -> None:
    catalogs = [sdk_program.CATALOG_V0_8, sdk_program.CATALOG_V0_9, sdk_program.CATALOG_1_0]
    (catalog,) = [it for it in catalogs if it.protocol_version == version]
    paths = sorted(Path(os.environ["A2UI_DATA"], "spec", version, "examples").rglob("*.json"))
    assert paths

    def observe_example(agent: Any, response: str) -> Any:
        state = agent.RendererState([catalog])
        parse = agent.DirectJsonParser([catalog]).parse_response
        result = sdk_program.observe_call(agent, parse, response, state=state)
        return result, sdk_program.describe_state(state)

    for path in paths:
        example = json.loads(path.read_bytes())
        response = build_block(*(example["messages"] if isinstance(example, dict) else example))
        assert observe_example(a2ui_batch, response) == observe_example(sdk, response), path.name


def test_manual_lists_exactly_the_missing_names() -> None:
    section = MANUAL.read_text(encoding="utf-8").split("### Not included")[1].split("\n#")[0]
    listed_names = set(re.findall(r"`(\w+)`", section)) & set(sdk.__all__)
    assert listed_names == set(sdk.__all__) - set(SHARED_NAMES)


#: What the manual lists as missing from the classes that the package has.
MISSING_MEMBERS = {"prompt_generator", "prompt_snippet", "drop_provisional_component"}


def assert_accepts_parameters(actual: Any, expected: Any) -> None:
    expected_parameters = inspect.signature(expected).parameters
    actual_names = list(inspect.signature(actual).parameters)
    for index, (name, parameter) in enumerate(expected_parameters.items()):
        if parameter.kind is parameter.KEYWORD_ONLY:
            assert name in actual_names, expected
        elif name != "use_keyword_args":
            assert actual_names[index : index + 1] == [name], expected


@pytest.mark.parametrize("name", SHARED_NAMES)
def test_name_has_the_same_methods_and_parameters(name: str) -> None:
    expected, actual = getattr(sdk, name), getattr(a2ui_batch, name)
    if inspect.isfunction(expected):
        assert_accepts_parameters(actual, expected)
    elif inspect.isclass(expected):
        # A program gets streams and errors from calls, and does not construct them.
        if not issubclass(expected, sdk.ResponseStream | Exception):
            assert_accepts_parameters(actual, expected)
        for member_name, member in inspect.getmembers(expected, inspect.isfunction):
            if not member_name.startswith("_") and member_name not in MISSING_MEMBERS:
                assert_accepts_parameters(getattr(actual, member_name), member)
    else:
        assert callable(actual) == callable(expected) or name.endswith("Part")


def test_error_is_an_instance_of_both_packages_classes_after_pickling() -> None:
    with pytest.raises(core.A2uiValidationError) as caught:
        a2ui_batch.Parser().parse_response("So. " + INVALID_RESPONSE)
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, a2ui_batch.A2uiValidationError)
    assert isinstance(error, core.A2uiValidationError)
    assert (error.details[0].surface_id, error.surface_id) == ("s", "s")
    assert error.partial_results == [a2ui_batch.TextPart("So.")]


def test_sdk_format_factory_is_rejected() -> None:
    with pytest.raises(TypeError, match="format factory of a2ui_batch"):
        a2ui_batch.A2uiRequestProcessor([sdk_program.CATALOG_1_0], None, sdk.ExpressFormatFactory())


def test_package_imports_neither_the_sdk_nor_pydantic() -> None:
    program = f"""
import sys, a2ui_batch
parser = a2ui_batch.DirectJsonParser()
parser.parse_response({VALID_RESPONSE!r})[1].a2ui[0].model_dump()
try:
    parser.parse_response({INVALID_RESPONSE!r})
except a2ui_batch.A2uiError as error:
    print(type(error) is a2ui_batch.A2uiValidationError, {{"a2ui", "pydantic"}} & set(sys.modules))
try:
    parser.parse_response({PRICE_RESPONSE!r})
except a2ui_batch.A2uiCatalogError as error:
    print(isinstance(error, a2ui_batch.A2uiValidationError))
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "True set()\nTrue\n", run.stderr
