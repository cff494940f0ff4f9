"""The classes of messages, with the attributes of the SDK's models, and conversions to and from
them. They describe names only: the Rust library validates.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._model import Field, Model


class CreateSurfaceV09(Model):
    surface_id = Field("surfaceId")
    catalog_id = Field("catalogId")
    theme = Field("theme")
    send_data_model = Field("sendDataModel")


class SurfaceMetadata(Model):
    extensions = Field("extensions")


class CreateSurface(Model):
    surface_id = Field("surfaceId")
    catalog_id = Field("catalogId")
    send_data_model = Field("sendDataModel")
    components = Field("components")
    data_model = Field("dataModel")
    metadata = Field("metadata", SurfaceMetadata)


class _CreateSurfaceField(Field):
    def select_model(self, parent: Model) -> type[Model]:
        return CreateSurfaceV09 if parent.get("version") in ("v0.9", "v0.9.1") else CreateSurface


class UpdateComponents(Model):
    surface_id = Field("surfaceId")
    components = Field("components")


class UpdateDataModel(Model):
    surface_id = Field("surfaceId")
    path = Field("path")
    value = Field("value")


class DeleteSurface(Model):
    surface_id = Field("surfaceId")


class FunctionCall(Model):
    call = Field("@call")
    args = Field("args")
    catalog_id = Field("catalogId")


class CallRendererFunction(Model):
    surface_id = Field("surfaceId")
    function_call_id = Field("functionCallId")
    call_function = Field("callFunction", FunctionCall)


class FunctionResponseError(Model):
    code = Field("code")
    message = Field("message")


class FunctionResponse(Model):
    function_call_id = Field("functionCallId")
    value = Field("value")
    error = Field("error", FunctionResponseError)


class BeginRendering(Model):
    surface_id = Field("surfaceId")
    catalog_id = Field("catalogId")
    root = Field("root")
    styles = Field("styles")


class ComponentEntry(Model):
    id = Field("id")
    weight = Field("weight")
    component = Field("component")


class SurfaceUpdate(Model):
    surface_id = Field("surfaceId")
    components = Field("components", ComponentEntry)


class ScalarEntry(Model):
    key = Field("key")
    value_string = Field("valueString")
    value_number = Field("valueNumber")
    value_boolean = Field("valueBoolean")


class DataEntry(ScalarEntry):
    value_map = Field("valueMap", ScalarEntry)


class DataModelUpdate(Model):
    surface_id = Field("surfaceId")
    path = Field("path")
    contents = Field("contents", DataEntry)


class AgentToRendererMessage(Model):
    """A message: a dict in wire format, with the attributes of the SDK's model."""

    version = Field("version", default="v0.8")


class CreateSurfaceMessage(AgentToRendererMessage):
    """Creates a surface."""

    create_surface = _CreateSurfaceField("createSurface")


class UpdateComponentsMessage(AgentToRendererMessage):
    """Adds or replaces components."""

    update_components = Field("updateComponents", UpdateComponents)


class UpdateDataModelMessage(AgentToRendererMessage):
    """Writes to a data model."""

    update_data_model = Field("updateDataModel", UpdateDataModel)


class DeleteSurfaceMessage(AgentToRendererMessage):
    """Deletes a surface."""

    delete_surface = Field("deleteSurface", DeleteSurface)


class CallRendererFunctionMessage(AgentToRendererMessage):
    """Calls a function of the renderer."""

    call_renderer_function = Field("callRendererFunction", CallRendererFunction)


class AgentFunctionResponseMessage(AgentToRendererMessage):
    """Answers the renderer's call to a function of the agent."""

    agent_function_response = Field("agentFunctionResponse", FunctionResponse)


class BeginRenderingMessage(AgentToRendererMessage):
    """Creates a surface in v0.8."""

    begin_rendering = Field("beginRendering", BeginRendering)


class SurfaceUpdateMessage(AgentToRendererMessage):
    """Adds or replaces components in v0.8."""

    surface_update = Field("surfaceUpdate", SurfaceUpdate)


class DataModelUpdateMessage(AgentToRendererMessage):
    """Writes to a data model in v0.8."""

    data_model_update = Field("dataModelUpdate", DataModelUpdate)


#: The key that names each kind of message, and its class. The native module reads this.
MESSAGE_CLASSES = [
    ("createSurface", CreateSurfaceMessage),
    ("updateComponents", UpdateComponentsMessage),
    ("updateDataModel", UpdateDataModelMessage),
    ("deleteSurface", DeleteSurfaceMessage),
    ("callRendererFunction", CallRendererFunctionMessage),
    ("agentFunctionResponse", AgentFunctionResponseMessage),
    ("beginRendering", BeginRenderingMessage),
    ("surfaceUpdate", SurfaceUpdateMessage),
    ("dataModelUpdate", DataModelUpdateMessage),
]


def _merge_dumps(base: Any, explicit: Any) -> Any:
    """Returns the JSON value `base` with the keys that only `explicit` has, at any depth."""
    if isinstance(base, dict) and isinstance(explicit, dict):
        return base | {key: _merge_dumps(base.get(key), value) for key, value in explicit.items()}
    if isinstance(base, list) and isinstance(explicit, list):
        return [_merge_dumps(*pair) for pair in zip(base, explicit, strict=True)]
    return explicit


def _dump_model(model: Any) -> dict[str, Any]:
    """Returns the wire form of a pydantic `model`. It has a null only where one was set."""
    message: dict[str, Any] = _merge_dumps(
        model.model_dump(mode="json", by_alias=True, exclude_none=True),
        model.model_dump(mode="json", by_alias=True, exclude_unset=True),
    )
    # The SDK's models state this version, which the wire format does not have.
    if message.get("version") == "v0.8":
        del message["version"]
    return message


def _is_model(value: Any) -> bool:
    return hasattr(value, "model_dump") and not isinstance(value, Mapping)


def dump_messages(payload: Any) -> list[Any]:
    """Returns the items of `payload` with each model as a dict. The native module calls this."""
    if _is_model(payload) and isinstance(getattr(payload, "messages", None), list):
        payload = payload.messages
    elif _is_model(payload) or isinstance(payload, Mapping):
        payload = [payload]
    elif isinstance(payload, str | bytes) or not isinstance(payload, Iterable):
        raise TypeError(f"expected a message or a list of messages, not {type(payload).__name__}")
    return [_dump_model(item) if _is_model(item) else item for item in payload]


def _convert_to_dicts(value: Any) -> Any:
    """Returns `value` with each `Model` that an attribute access has created as a plain dict."""
    if isinstance(value, list):
        return [_convert_to_dicts(item) for item in value]
    if isinstance(value, Model):
        return {key: _convert_to_dicts(item) for key, item in value.items()}
    return value


def to_message_dicts(messages: Any) -> list[dict[str, Any]]:
    """Returns a message, or an iterable of them, as plain dicts in wire format."""
    dumped = dump_messages(messages)
    for message in dumped:
        if not isinstance(message, Mapping):
            raise TypeError(f"expected a message, not {type(message).__name__}")
    return [dict(_convert_to_dicts(message)) for message in dumped]


def to_message_models(messages: Any) -> list[AgentToRendererMessage]:
    """Returns a message, or an iterable of them, as instances of the message classes.

    Raises `A2uiValidationError` for an invalid envelope. Components are not checked.
    """
    return _native.load_messages(dump_messages(messages))
