"""The reward, called as TRL 1.21's `GRPOTrainer._calculate_rewards` calls it."""

import pickle
import subprocess
import sys
from collections.abc import Callable

import datasets
import pytest

from a2ui_batch import check
from a2ui_batch.trl import Reward, reward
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
)


def call_reward(function: Callable, completions: list, **columns: list) -> list[float]:
    """Passes every argument by keyword, and each column as `datasets` returns it."""
    rows = list(datasets.Dataset.from_dict({"prompt": ["Hi"] * len(completions), **columns}))
    keywords = {key: [row[key] for row in rows] for key in rows[0] if key != "prompt"}
    return pickle.loads(pickle.dumps(function))(
        prompts=[row["prompt"] for row in rows],
        completions=completions,
        completion_ids=[[1]] * len(rows),
        trainer_state=object(),
        log_extra=print,
        log_metric=print,
        **keywords,
    )


def test_plain_and_conversational_completions() -> None:
    texts = [VALID_RESPONSE, INVALID_RESPONSE, "Only prose.", ""]
    expected = [1.0, check(INVALID_RESPONSE).score, 0.0, 0.0]
    # A column is never an option, whatever its name.
    assert call_reward(reward, texts, format=["csv"] * 4) == reward(texts) == expected
    assert 0 < expected[1] < 1
    completions = [[{"role": "assistant", "content": text}] for text in texts]
    call = build_call_message(build_create(), build_update(build_text()), as_text=False)
    result = {"role": "tool", "name": "send_a2ui_json_to_client", "content": "ok"}
    completions.append([call, result, {"role": "assistant", "content": "Done."}])
    prompts = [[{"role": "user", "content": "Hi"}]] * 5
    assert call_reward(reward, completions, prompt=prompts) == [*expected, 1.0]


def test_turns_of_the_prompt_only_set_up_the_state() -> None:
    call = build_call_message(build_create(), build_update(build_text()), as_text=False)
    histories = [VALID_RESPONSE, call, VALID_RESPONSE, call, INVALID_RESPONSE]
    answers = [FOLLOW_UP_RESPONSE, FOLLOW_UP_RESPONSE, "Only prose.", call, VALID_RESPONSE]
    prompts = [[*build_chat(item), {"role": "user", "content": "More."}] for item in histories]
    completions = [build_chat(answer)[-1:] for answer in answers]
    assert call_reward(reward, completions, prompt=prompts) == [1, 1, 0, 1, 1]


def test_assertions_come_from_a_column() -> None:
    data = build_message("updateDataModel", value={"a": 1})
    response = build_block(build_create(), build_update(build_text()), data)
    entries = [
        {"required_data_values": {"/a": 1}},
        {"required_data_values": {"/b": 2}},
        {"required_components": ["Button"]},
        None,
    ]
    assert call_reward(reward, [response] * 4, assertions=entries) == [1, 0.8, 0.8, 1]
    configured = Reward(assertions_column="checks", assertions={"min_components": 2})
    assert call_reward(configured, [response] * 4, checks=entries) == [1, 0.8, 0.8, 0.8]
    with pytest.raises(KeyError, match="checks"):
        call_reward(configured, [response])
    with pytest.raises(ValueError, match="min_component"):
        call_reward(reward, [response], assertions=[{"min_component": 2}])


def test_options_and_name() -> None:
    configured = Reward(catalogs=[SHOP_CATALOG], name="shop")
    assert call_reward(configured, [PRICE_RESPONSE]) == [1] != call_reward(reward, [PRICE_RESPONSE])
    assert (reward.__name__, pickle.loads(pickle.dumps(configured)).__name__) == ("reward", "shop")


def test_module_needs_no_other_package() -> None:
    script = (
        "import sys; before = set(sys.modules); import a2ui_batch.trl;"
        "print({it.split('.')[0] for it in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'a2ui_batch'}\n"
