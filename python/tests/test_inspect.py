"""The scorer, in a real `inspect eval` with the mock model."""

import json
import os
import subprocess
import sys
from pathlib import Path

from inspect_ai.log import read_eval_log

from a2ui_batch import check_files
from samples import (
    FOLLOW_UP_RESPONSE,
    INVALID_RESPONSE,
    VALID_RESPONSE,
    build_create,
    build_text,
    build_update,
)

VALID_CALL = json.dumps([build_create(), build_update(build_text())])
INVALID_CALL = json.dumps([build_create(), build_update(build_text(variant="huge"))])

TASK = f"""
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ContentText
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool
from a2ui_batch.inspect import a2ui

@tool
def send_a2ui_json_to_client():
    async def execute(a2ui_json: str):
        '''Displays UI.

        Args:
            a2ui_json: The messages.
        '''
        return "Displayed."
    return execute

def echo(messages, *_):
    text = messages[-1].text
    if text.startswith("["):
        arguments = dict(a2ui_json=text)
        output = ModelOutput.for_tool_call("mockllm", "send_a2ui_json_to_client", arguments)
    else:
        output = ModelOutput.from_content("mockllm", [ContentText(text=it) for it in text])
    output.usage = ModelUsage(total_tokens=5000 if text == "Too long." else 1)
    return output

@task
def interfaces():
    history = ChatMessageAssistant(content={VALID_RESPONSE!r})
    canvas = [history, ChatMessageUser(content={FOLLOW_UP_RESPONSE!r})]
    example = [history, ChatMessageUser(content="Only prose.")]
    inputs = [{VALID_RESPONSE!r}, {INVALID_RESPONSE!r}, example, canvas]
    inputs += [{VALID_CALL!r}, {INVALID_CALL!r}, "Too long."]
    return Task(
        dataset=[
            *(Sample(input=item) for item in inputs),
            Sample({VALID_RESPONSE!r}, metadata=dict(assertions=dict(min_components=2))),
            Sample("Only prose.", metadata=dict(assertions=dict(expect_no_ui=True))),
        ],
        solver=[use_tools(send_a2ui_json_to_client()), generate()],
        scorer=[a2ui(), a2ui(require_ui=False), a2ui(require_ui=False, last_turn=True)],
        model=get_model("mockllm/model", custom_outputs=echo),
        token_limit=1000,
        epochs=2,
    )
"""


def test_eval_agrees_with_its_log_and_explains_each_failure(tmp_path: Path) -> None:
    (tmp_path / "task.py").write_text(TASK, encoding="utf-8")
    command = [Path(sys.executable).with_name("inspect"), "eval", "task.py", "--display", "plain"]
    environment = {**os.environ, "XDG_DATA_HOME": str(tmp_path), "INSPECT_LOG_DIR": "logs"}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    (path,) = (tmp_path / "logs").glob("*.eval")
    log = read_eval_log(path)
    assert log.status == "success", log.error
    samples = [sample for sample in log.samples if sample.epoch == 1]
    strict, lenient, last = zip(*(sample.scores.values() for sample in samples), strict=True)
    assert [score.answer for score in strict] == [
        *("valid", "bad_value", "no_ui", "valid"),
        *("valid", "bad_value", "truncated"),
        *("assertion_failed", "no_ui"),
    ]
    verdicts = check_files(path, assertions_field="metadata.assertions", require_ui=True)
    from_log = {verdict.id: verdict.to_dict() for verdict in verdicts}
    for sample, score in zip(samples, strict, strict=True):
        assert score.metadata == {key: from_log[sample.id][key] for key in score.metadata}
    assert "".join(score.value for score in strict) == "CIICCIIIC"
    assert "".join(score.value for score in lenient) == "CICCCIIIC"
    assert "".join(score.value for score in last[:4]) == "CICI"
    assert '"huge"' in strict[1].explanation
    assert "caption" in strict[1].explanation
    assert strict[1].metadata["errors"][0]["component"] == "root"
    results = [result for result in log.results.scores if result.name == "a2ui"]
    metrics = {name: item.value for result in results for name, item in result.metrics.items()}
    assert (metrics["accuracy"], metrics["bad_value"], metrics["no_ui"]) == (4 / 9, 2 / 9, 2 / 9)
