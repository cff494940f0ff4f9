"""The keywords that every function shares, and their conversion for the native checker."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict

from ._files import read_text_file
from ._native import Catalogs
from ._types import CatalogsLike, StrPath

#: The key under which the native checker finds the assertions of one item.
ITEM_ASSERTIONS_KEY = "assertions"

_CATALOG_OPTIONS = frozenset({"catalogs", "aliases", "protocol"})
_COUNT_OPTIONS = ("chunk_size", "max_record_size", "max_record_memory", "threads")
_LIST_OPTIONS = ("deny", "allow", "progressive_keys")


class Options(TypedDict, total=False):
    """The flags of `a2ui-batch check`, as keywords. `None` selects an option's default."""

    #: Catalogs, their documents or their paths. The basic ones stay available.
    catalogs: CatalogsLike | None
    #: Maps catalog ids to other ids. The target `basic` means the basic catalog.
    aliases: Mapping[str, str] | None
    #: The only protocol version to accept.
    protocol: str | None
    #: The format of every block. By default it is detected for each block.
    format: str | None
    #: The renderer's state at the start of each turn.
    state: Literal["auto", "chat", "canvas", "payload"] | None
    #: Also warn about what is valid but renders incorrectly.
    lint: bool
    #: Codes of warnings that make a record invalid. A lint's code turns `lint` on.
    deny: Iterable[str] | None
    #: Codes of warnings to leave out of verdicts.
    allow: Iterable[str] | None
    #: Give the status `no_ui` to a record that draws and changes nothing.
    require_ui: bool
    #: Check through the stream, a chunk at a time.
    stream: bool
    #: Characters per chunk. It implies `stream`.
    chunk_size: int | None
    #: Keys under which a stream closes a string early. It implies `stream`.
    progressive_keys: Iterable[str] | None
    #: What responses must contain: a dict or its JSON, the path of a file, or one dict per item.
    assertions: Mapping[str, Any] | StrPath | Iterable[Mapping[str, Any] | str | None] | None
    #: The field of a row, or the column of a table, that has its assertions.
    assertions_field: str | None
    #: Add what each record uses, and its fingerprint, to its verdict.
    facts: bool
    #: Add the text of `Verdict.feedback()` to JSON verdicts and to tables.
    feedback: bool
    #: Give each turn its own verdict.
    per_turn: bool
    #: Where the model's output is in each row, such as `turns[].raw_output`.
    field: str | None
    #: Where the id is in each row.
    id_field: str | None
    #: Where the conversation is named, if each of its turns is a row of a file.
    session_field: str | None
    #: Read only the last turn of each conversation.
    last_turn: bool
    #: A record of more bytes gets `limit`. The default is 64 MiB.
    max_record_size: int | None
    #: A record that needs more bytes of memory gets `limit`. The default is 1 GiB.
    max_record_memory: int | None
    #: How many threads a call uses. The default is one per core.
    threads: int | None
    #: `True` counts records on standard error. A function is called with each increment.
    progress: bool | Callable[[int], object] | None


def merge_options(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Returns `base`, a result of this function, with `overrides`.

    In the result the catalogs are compiled and files have been read, so it can be pickled.
    `assertions` is then the text of a file, or a list with an entry for each item.
    """
    if unknown_names := sorted(overrides.keys() - Options.__annotations__.keys()):
        known_names = ", ".join(Options.__annotations__)
        raise TypeError(f"unknown option {unknown_names[0]!r}; the options are: {known_names}")
    changes = {name: value for name, value in overrides.items() if name not in _CATALOG_OPTIONS}
    if "catalogs" not in base or not _CATALOG_OPTIONS.isdisjoint(overrides):
        changes["catalogs"] = _compile_catalogs(base.get("catalogs"), overrides)
    for name in _COUNT_OPTIONS:
        if isinstance(count := changes.get(name), int) and count < 1:
            raise ValueError(f"{name}: expected a number of 1 or more, not {count}")
    for name in _LIST_OPTIONS:
        if (names := changes.get(name)) is not None:
            changes[name] = [names] if isinstance(names, str) else list(names)
    if "assertions" in changes:
        changes["assertions"] = _load_assertions(changes["assertions"])
    if changes.get("assertions") is not None:
        if changes.setdefault("assertions_field", None) is not None:
            raise TypeError("pass assertions or assertions_field, not both")
    elif changes.get("assertions_field") is not None:
        changes["assertions"] = None
    return {name: value for name, value in {**base, **changes}.items() if value is not None}


def select_native_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the keywords of `NativeChecker` for `options`, a result of `merge_options`."""
    selected = {name: options[name] for name in options.keys() - {"threads", "progress"}}
    if isinstance(selected.get("assertions"), list):
        del selected["assertions"]
        selected["assertions_field"] = ITEM_ASSERTIONS_KEY
    return selected


def _compile_catalogs(current: Catalogs | None, overrides: Mapping[str, Any]) -> Catalogs:
    sources = overrides.get("catalogs")
    if isinstance(sources, Catalogs):
        if overrides.get("aliases") is not None or overrides.get("protocol") is not None:
            raise TypeError("pass aliases and protocol to Catalogs(), not beside a Catalogs object")
        return sources
    keywords = {name: overrides[name] for name in ("aliases", "protocol") if name in overrides}
    if current is None or "catalogs" in overrides:
        protocol = None if current is None else current.protocol
        return Catalogs(sources, **{"protocol": protocol, **keywords})
    arguments, current_keywords = current.__getnewargs_ex__()
    return Catalogs(*arguments, **{**current_keywords, **keywords})


def _load_assertions(assertions: Any) -> str | list[Any] | None:
    # It imports several standard modules that a check without assertions does not need.
    from ._objects import convert_to_builtin, drop_nulls

    if isinstance(assertions, Mapping):
        return json.dumps(drop_nulls(dict(assertions)), default=convert_to_builtin)
    if isinstance(assertions, str) and assertions.lstrip()[:1] in ("", "{"):
        return assertions.strip() or None
    if isinstance(assertions, str | os.PathLike):
        return read_text_file(assertions)
    if isinstance(assertions, Iterable):
        return [drop_nulls(entry) for entry in assertions]
    # pandas represents a missing cell as NaN.
    if assertions is None or assertions != assertions:
        return None
    raise TypeError(f"assertions: expected a dict, a path or a list, not {assertions!r}")
