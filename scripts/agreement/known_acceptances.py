"""The known kinds of input that the program accepts and a reference rejects.

A rule matches the reference's reason, and also finds the cause in the input.
"""

import re
from collections.abc import Callable

from mismatch import BOTH, SDK, WEB_CORE, Mismatch, MismatchKind, Rule
from spec import iter_slots

RETURN_TYPES = {"openUrl": "void"} | dict.fromkeys(
    ("formatString", "formatNumber", "formatCurrency", "formatDate", "pluralize"), "string"
)


def with_reason(pattern: str, cause: Callable[..., object]) -> Rule:
    """Returns a rule that matches `pattern` in the reason and calls `cause(mismatch, *groups)`."""

    def apply_rule(mismatch: Mismatch) -> object:
        match = re.search(pattern, mismatch.reason)
        return match and cause(mismatch, *match.groups())

    return apply_rule


def is_sent_separately(mismatch: Mismatch, child: str) -> bool:
    """Returns whether `child` exists and the components span several messages."""
    return child in mismatch.find_values("id") and len(mismatch.find_values("components")) > 1


def has_children_in_other_message(mismatch: Mismatch) -> bool:
    children = re.findall(r"non-existent component ID '([^']*)'", mismatch.reason)
    return mismatch.case.version == "v0.8" and all(
        is_sent_separately(mismatch, child) for child in children
    )


def is_path_only_in_data(mismatch: Mismatch, path: str) -> bool:
    pointers = [
        pointer
        for pointer, container, key in iter_slots(mismatch.case.messages)
        if container[key] == path
    ]
    return bool(pointers) and all(
        re.match(r"/\d+/updateDataModel/value/", pointer) for pointer in pointers
    )


def has_undeclared_return_type(mismatch: Mismatch, name: str, received: str) -> bool:
    return received == RETURN_TYPES.get(name, "boolean") and any(
        key == "call" and container[key] == name and "returnType" not in container
        for _, container, key in iter_slots(mismatch.case.messages)
    )


def has_hint_equal_to_id(mismatch: Mismatch) -> bool:
    ids = mismatch.find_values("id")
    return mismatch.case.version == "v0.8" and any(
        hint in ids for hint in mismatch.find_values("usageHint")
    )


KINDS = [
    MismatchKind(
        "no tags",
        (SDK,),
        with_reason("^no block$", lambda mismatch: mismatch.case.mutation_name == "no_tags"),
    ),
    MismatchKind(
        "no list around messages",
        (SDK,),
        with_reason(
            "text after the JSON",
            lambda mismatch: (
                mismatch.case.mutation_name == "no_list" and mismatch.has_warning("repaired")
            ),
        ),
    ),
    MismatchKind(
        "curly quotes around an escaped quote",
        (SDK,),
        with_reason(
            "is not JSON|unclosed",
            lambda mismatch: (
                mismatch.case.mutation_name == "curly_quotes" and '\\"' in mismatch.case.response
            ),
        ),
    ),
    MismatchKind(
        "v0.8 child in another message",
        (WEB_CORE,),
        with_reason("non-existent component ID", has_children_in_other_message),
    ),
    MismatchKind(
        "v0.8 hint that is also an id",
        (SDK,),
        with_reason("Circular reference", has_hint_equal_to_id),
    ),
    MismatchKind(
        "v0.8 weight",
        (WEB_CORE,),
        with_reason(
            r"\(([^()]*)\): root: Unrecognized key\(s\) in object: 'weight'$",
            lambda mismatch, name: (
                mismatch.case.version == "v0.8"
                and any(
                    part["id"] == name and "weight" in part for part in mismatch.get_components()
                )
            ),
        ),
    ),
    MismatchKind(
        "child key in accessibility",
        (SDK,),
        with_reason(
            r"non-existent component '(.*)' in field 'accessibility\.(\w+)'",
            lambda mismatch, text, key: any(
                "child" in part and part.get(key) == text
                for part in mismatch.find_values("accessibility")
            ),
        ),
    ),
    MismatchKind(
        "path key in data", BOTH, with_reason("Invalid path syntax: '(.*)'$", is_path_only_in_data)
    ),
    MismatchKind(
        "v0.9 call of the wrong type",
        (WEB_CORE,),
        with_reason(
            r"function '(\w+)': Expected returnType '\w+', received '(\w+)'",
            has_undeclared_return_type,
        ),
    ),
]
