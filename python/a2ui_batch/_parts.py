"""The parts of a response, except `A2uiPart`, which is native, and `ErrorPart`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

Message: TypeAlias = dict[str, Any]


@dataclass(slots=True)
class TextPart:
    """Text outside blocks. In a stream, it continues the preceding `TextPart`."""

    text: str


@dataclass(slots=True)
class RawA2uiPart:
    """The uncompiled content of a block."""

    a2ui_raw: str


@dataclass(slots=True)
class RawResponsePart:
    """Text or a block. `is_final` is false if the response ends before the close tag."""

    part: TextPart | RawA2uiPart
    is_final: bool = True
