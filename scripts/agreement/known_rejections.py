"""The known kinds of input that the program rejects and a reference accepts.

A rule classifies one of the program's errors, and verifies it independently: it finds the defect in
the input, or requires that the official schema or the other reference rejects it too.
The first rule that matches names the kind.
"""

import re
from typing import Any

from mismatch import BOTH, SDK, WEB_CORE, Mismatch, MismatchKind, Rule
from spec import detect_version

FORBIDDEN_SEGMENTS = {"__proto__", "constructor", "prototype"}
#: Numbers and booleans of the basic catalogs and the envelopes.
COERCED_KEY_SUFFIXES = (
    "weight",
    "sendDataModel",
    "Number",
    "Boolean",
    "primary",
    "min",
    "max",
    "filterable",
)


def with_code(code: str, rule: Rule) -> Rule:
    return lambda mismatch: mismatch.error["code"] == code and rule(mismatch)


def with_schema_rejection(rule: Rule) -> Rule:
    return lambda mismatch: mismatch.is_confirmed_by_schema and rule(mismatch)


def split_path(path: Any) -> list[str]:
    return path.removeprefix("/").split("/") if isinstance(path, str) else []


def is_surface_never_created(mismatch: Mismatch) -> bool:
    created = mismatch.find_values("createSurface") + mismatch.find_values("beginRendering")
    (body,) = (value for key, value in mismatch.invalid_message.items() if key != "version")
    return all(creation.get("surfaceId") != body["surfaceId"] for creation in created)


def is_agent_call_to_basic_function(mismatch: Mismatch) -> bool:
    pattern = r"/\d+/callRendererFunction/callFunction(/args/.+)?/@call"
    is_callee = re.fullmatch(pattern, mismatch.error_path) is not None
    return is_callee and mismatch.error["code"] == "bad_placement"


def has_long_path(mismatch: Mismatch) -> bool:
    # A v0.8 update writes each entry below the path of its message.
    base = mismatch.invalid_message.get("dataModelUpdate", {}).get("path")
    return len(split_path(mismatch.error_value)) > 50 or len(split_path(base)) >= 50


def is_removal_at_invalid_path(mismatch: Mismatch) -> bool:
    """The SDK reads a v0.9 `null` as a removal, and does not validate its path."""
    return (
        mismatch.error["code"] in ("bad_path", "limit")
        and mismatch.case.version == "v0.9"
        and mismatch.error_path.endswith("/updateDataModel/path")
        and mismatch.error_container.get("value", 0) is None
        and (mismatch.reasons[WEB_CORE] or "").startswith("A2uiDataError")
    )


def is_empty_reference(mismatch: Mismatch) -> bool:
    if "" in mismatch.find_values("id"):
        return False
    if mismatch.error["code"] == "dangling_child":
        return bool(mismatch.error_value == "")
    return mismatch.error["code"] == "missing_root" and "" in mismatch.find_values("root")


def is_malformed_binding(mismatch: Mismatch) -> bool:
    """The schema lets `required` take any value, even a binding whose path is no string."""
    call = re.fullmatch(r"(.*)/args/value/@path", mismatch.error_path)
    return (
        call is not None
        and mismatch.resolve_pointer(f"{call[1]}/@call") == "required"
        and not isinstance(mismatch.error_value, str)
    )


def is_number_for_boolean(mismatch: Mismatch) -> bool:
    is_literal_replaced = mismatch.case.mutation_name == "unusual_literal"
    return is_literal_replaced and isinstance(mismatch.error_value, bool)


def has_other_version(mismatch: Mismatch) -> bool:
    """Returns whether the message's `version` is one that the case's schema does not allow."""
    return isinstance(mismatch.invalid_message, dict) and (
        detect_version(mismatch.invalid_message) != mismatch.case.version
        or mismatch.invalid_message.get("version") == "v0.8"
    )


def has_snake_case_key(mismatch: Mismatch) -> bool:
    return mismatch.case.mutation_name == "misspell_key" and any(
        "_" in error.get("path", "").rpartition("/")[2] for error in mismatch.verdict["errors"]
    )


def is_unknown_callee_catalog(mismatch: Mismatch) -> bool:
    is_callee_catalog = mismatch.error_path.endswith("/callFunction/catalogId")
    return is_callee_catalog and not mismatch.error_value.startswith("https://a2ui")


def has_bad_escape(mismatch: Mismatch) -> bool:
    escapes = re.findall(r"\\(u[0-9a-fA-F]{4}|.)", mismatch.case.response)
    return any(len(escape) == 1 and escape not in '"\\/bfnrt' for escape in escapes)


def lacks_single_alternative(mismatch: Mismatch) -> bool:
    """Returns whether v0.8 children or a v0.8 data entry have no form of value, or several."""
    forms = {"explicitList", "template", "valueString", "valueNumber", "valueBoolean", "valueMap"}
    has_alternatives = re.search(r"/children$|/(contents|valueMap)/\d+$", mismatch.error_path)
    return (
        mismatch.case.version == "v0.8"
        and bool(has_alternatives)
        and len(forms & {*mismatch.error_value}) != 1
    )


KINDS = [
    # Rules of the protocol or of the program that a schema cannot express.
    MismatchKind(
        "update to an empty surface id",
        (WEB_CORE,),
        lambda mismatch: (
            mismatch.error.get("surface") == ""
            and (is_surface_never_created(mismatch) or mismatch.is_confirmed_by_schema)
        ),
    ),
    MismatchKind("agent calls a renderer's function", (WEB_CORE,), is_agent_call_to_basic_function),
    MismatchKind(
        "agent calls on an unknown surface",
        (WEB_CORE,),
        with_code(
            "unknown_surface",
            lambda mismatch: (
                mismatch.error_path.endswith("/callRendererFunction/surfaceId")
                and mismatch.reasons[SDK] is not None
            ),
        ),
    ),
    MismatchKind(
        "forbidden path segment",
        BOTH,
        with_code(
            "bad_path", lambda mismatch: FORBIDDEN_SEGMENTS & {*split_path(mismatch.error_value)}
        ),
    ),
    MismatchKind(
        "agent calls into an unknown catalog",
        BOTH,
        with_code("unknown_catalog", is_unknown_callee_catalog),
    ),
    MismatchKind("null at an impossible path", (SDK,), is_removal_at_invalid_path),
    MismatchKind("empty child or root", BOTH, is_empty_reference),
    MismatchKind("path over 50 segments", BOTH, with_code("limit", has_long_path)),
    MismatchKind(
        "@index outside a template",
        (WEB_CORE,),
        with_code(
            "bad_placement",
            lambda mismatch: mismatch.error_value == "@index" and mismatch.reasons[SDK] is not None,
        ),
    ),
    MismatchKind(
        "URL of no URI",
        (WEB_CORE,),
        with_schema_rejection(
            lambda mismatch: (
                mismatch.error_path.endswith("/args/url") and mismatch.reasons[SDK] is not None
            )
        ),
    ),
    MismatchKind("malformed binding in a free argument", BOTH, is_malformed_binding),
    MismatchKind("v0.8 alternatives", (SDK,), lacks_single_alternative),
    # Text
    MismatchKind(
        "raw control character",
        (SDK,),
        with_code("syntax", lambda mismatch: "\x01" in mismatch.case.response),
    ),
    MismatchKind("bad escape", (SDK,), with_code("syntax", has_bad_escape)),
    MismatchKind("coerced scalar", (SDK,), with_code("wrong_type", is_number_for_boolean)),
    # Input that the official schema rejects too.
    MismatchKind("mixed or needless version", BOTH, has_other_version),
    MismatchKind(
        "bad function message",
        BOTH,
        with_schema_rejection(lambda mismatch: "/callRendererFunction" in mismatch.error_path),
    ),
    MismatchKind(
        "bad theme",
        BOTH,
        with_schema_rejection(
            lambda mismatch: re.match(r"/\d+/\w+/(theme|styles)", mismatch.error_path)
        ),
    ),
    MismatchKind(
        "bad date bound",
        BOTH,
        with_schema_rejection(
            lambda mismatch: re.fullmatch(
                r"DateTimeInput\.m(in|ax)", mismatch.error.get("subject", "")
            )
        ),
    ),
    MismatchKind(
        "v0.8 component of two types",
        (SDK,),
        with_schema_rejection(
            lambda mismatch: (
                mismatch.error_path.endswith("/component")
                and isinstance(mismatch.error_value, dict)
                and len(mismatch.error_value) > 1
            )
        ),
    ),
    MismatchKind(
        "empty function name",
        BOTH,
        with_schema_rejection(
            with_code("unknown_function", lambda mismatch: mismatch.error_value == "")
        ),
    ),
    MismatchKind("snake_case key", (SDK,), with_schema_rejection(has_snake_case_key)),
    MismatchKind(
        "coerced scalar",
        (SDK,),
        with_schema_rejection(
            with_code(
                "wrong_type",
                lambda mismatch: (
                    isinstance(mismatch.error_value, str | int | float)
                    and mismatch.error_path.endswith(COERCED_KEY_SUFFIXES)
                ),
            )
        ),
    ),
    MismatchKind(
        "extra property",
        BOTH,
        with_schema_rejection(lambda mismatch: mismatch.error["code"] == "unknown_property"),
    ),
    MismatchKind(
        "missing property",
        BOTH,
        with_schema_rejection(lambda mismatch: mismatch.error["code"] == "missing_property"),
    ),
    MismatchKind(
        "wrong shape",
        BOTH,
        with_schema_rejection(
            lambda mismatch: mismatch.error["code"] in ("wrong_type", "unknown_message")
        ),
    ),
]
