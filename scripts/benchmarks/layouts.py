"""Formats the same responses in each input layout, as a template that a container repeats."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .timing import ROOT

#: Returns the rows of one record, from its id and its response.
RowBuilder = Callable[[str, str], list[Any]]
#: Appears in every id, and is replaced by the index of the copy.
COPY_PLACEHOLDER = "@copy@"
#: Separates the files or the samples in a template.
FILE_SEPARATOR = "\0"


@dataclass(frozen=True)
class Layout:
    #: Identifies the layout in the cache.
    name: str
    #: Returns the text of one record, from its id and its response.
    format_record: Callable[[str, str], str] = field(compare=False)
    separator: str = ""
    #: One response in this many is used, so that a verbose layout has about the size of the others.
    sample_step: int = 1

    def build_template(self, responses: list[str]) -> bytes:
        return self.separator.join(
            self.format_record(f"{COPY_PLACEHOLDER}{index}", response)
            for index, response in enumerate(responses[:: self.sample_step])
        ).encode()


def dump_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def define_line_layout(
    name: str, build_rows: RowBuilder, line_template: str = "{}\n", sample_step: int = 1
) -> Layout:
    def format_record(record_id: str, response: str) -> str:
        rows = build_rows(record_id, response)
        return "".join(line_template.format(dump_json(row)) for row in rows)

    return Layout(name, format_record, sample_step=sample_step)


def build_response_rows(record_id: str, response: str) -> list[Any]:
    return [{"id": record_id, "response": response}]


def split_chunks(response: str) -> list[str]:
    return [response[offset : offset + 40] for offset in range(0, len(response), 40)]


def extract_block(response: str) -> str:
    return response[response.index("<a2ui-json>") + 11 : response.rindex("</a2ui-json>")]


def build_assistant_message(response: str) -> Any:
    return {"role": "assistant", "content": response}


def build_chat_rows(record_id: str, response: str) -> list[Any]:
    return [
        {
            "id": record_id,
            "messages": [
                {"role": "user", "content": "Show it."},
                build_assistant_message(response),
            ],
        }
    ]


def build_tool_call_rows(record_id: str, response: str) -> list[Any]:
    call = {
        "name": "send_a2ui_json_to_client",
        "arguments": dump_json({"a2ui_json": extract_block(response)}),
    }
    return [
        {"id": record_id, "messages": [{"role": "assistant", "tool_calls": [{"function": call}]}]}
    ]


def build_batch_result_rows(record_id: str, response: str) -> list[Any]:
    return [
        {
            "custom_id": record_id,
            "response": {"body": {"choices": [{"message": build_assistant_message(response)}]}},
        }
    ]


def build_provider_events(record_id: str, response: str) -> list[Any]:
    head = {"id": record_id, "object": "chat.completion.chunk"}
    return [head | {"choices": [{"delta": {"content": chunk}}]} for chunk in split_chunks(response)]


def build_a2a_events(record_id: str, response: str) -> list[Any]:
    def build_event(message: Any) -> Any:
        part = {"kind": "data", "data": message, "metadata": {"mimeType": "application/json+a2ui"}}
        status = {"state": "working", "message": {"role": "agent", "parts": [part]}}
        return {"contextId": record_id, "taskId": "t", "status": status}

    return [build_event(message) for message in json.loads(extract_block(response))]


def build_ag_ui_events(record_id: str, response: str) -> list[Any]:
    run = {"threadId": record_id, "runId": "r"}
    text = {"type": "TEXT_MESSAGE_CONTENT", "messageId": "m"}
    deltas = [text | {"delta": chunk} for chunk in split_chunks(response)]
    return [{"type": "RUN_STARTED"} | run, *deltas, {"type": "RUN_FINISHED"} | run]


def build_adk_rows(record_id: str, response: str) -> list[Any]:
    content = {"role": "model", "parts": [{"text": response}]}
    return [
        {"id": record_id, "events": [{"author": "agent", "invocationId": "i", "content": content}]}
    ]


def build_chunk_rows(record_id: str, response: str) -> list[Any]:
    return [{"id": record_id, "chunks": split_chunks(response)}]


def format_inspect_sample(record_id: str, response: str) -> str:
    """Returns a sample that Inspect wrote, with `response` as its answer."""
    sample = json.loads((ROOT / "tests/inputs/inspect.json").read_bytes())["samples"][0]
    sample["id"] = record_id
    sample["events"] *= 8
    sample["messages"][-1]["content"] = response
    return json.dumps(sample, indent=2)


JSON_LINES = define_line_layout("rows", build_response_rows)
#: For a corpus whose texts are already whole rows.
RAW_LINES = Layout("lines", lambda _, line: f"{line}\n")
CHAT = define_line_layout("chat", build_chat_rows)
CHUNKS = define_line_layout("chunks", build_chunk_rows)
TOOL_CALLS = define_line_layout("tool-calls", build_tool_call_rows)
BATCH_RESULTS = define_line_layout("batch-results", build_batch_result_rows)
ADK_SESSIONS = define_line_layout("adk", build_adk_rows)
A2A_EVENTS = define_line_layout("a2a", build_a2a_events)
AG_UI_EVENTS = define_line_layout("ag-ui", build_ag_ui_events, sample_step=3)
PROVIDER_STREAMS = define_line_layout("streams", build_provider_events, "data: {}\n\n", 3)
RESPONSE_FILES = Layout("response-files", lambda _, response: response, FILE_SEPARATOR)
MESSAGE_FILES = Layout("message-files", lambda _, response: extract_block(response), FILE_SEPARATOR)
INSPECT_SAMPLES = Layout("inspect", format_inspect_sample, FILE_SEPARATOR, sample_step=30)
