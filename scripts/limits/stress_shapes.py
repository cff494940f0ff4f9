"""Rows whose memory, time or output is far larger than the row."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .builders import (
    CATALOG_ID,
    DOUBLING_VARIABLES,
    ELEMENTAL_LEAF,
    VALID_RESPONSE,
    build_block,
    build_column,
    build_elemental,
    build_express,
    build_message,
    build_surface,
    build_text,
    build_update,
    build_wide_surface,
    dump_json,
    generate_ids,
    nest_text,
    wrap_compact,
)

#: A valid response with a warning for every two bytes.
EXTRA_ARGUMENTS = wrap_compact(f"root = Divider(_, _, _{',1' * 500})")

#: A response, or the fields of a row as JSON text.
Content = str | bytes


class Shape(NamedTuple):
    name: str
    #: Returns the content for a size, which is about its number of bytes, or its depth.
    build_content: Callable[[int], Content]
    size: int
    #: The size of the quick case. With 0 the shape has none.
    quick_size: int = 0
    catalog: Any = None
    #: The code of the row's first error in `check` at every size, or "" if it has none.
    expected_code: str | None = None


def repeat_to_size(unit: str, byte_count: int) -> str:
    return unit * (byte_count // len(unit))


def fill_placeholder(response: str, json: str) -> str:
    return response.replace('"PLACEHOLDER"', json)


def build_dense_data(unit: str, size: int, depth: int = 1) -> str:
    items = nest_text(depth, innermost=repeat_to_size(f"{unit},", size) + unit)
    return fill_placeholder(build_surface(data={"a": "PLACEHOLDER"}), items)


def build_empty_components(size: int) -> str:
    return fill_placeholder(build_surface("PLACEHOLDER"), repeat_to_size("{},", size) + "{}")


def build_express_long_binding(size: int) -> str:
    checks = repeat_to_size("?required,", size // 2)
    return wrap_compact(f'root = TextField("a", $/{"x" * (size // 2)}, {checks})')


def build_atom_long_binding(size: int) -> str:
    checks = repeat_to_size("(required)", size // 2)
    return wrap_compact(f'(TextField :label "a" :value $/{"x" * (size // 2)} :checks [{checks}])')


def build_elemental_long_binding(size: int) -> str:
    checks = repeat_to_size("required(),", size // 2)
    attributes = f'value="{{$/{"x" * (size // 2)}}}" checks="{{[{checks}]}}"'
    return build_elemental(root=f'<ui-text-field id="root" label="a" {attributes}/>')


def build_express_long_surface_id(size: int) -> str:
    assignments = "".join(f"$/{key} = 1\n" for key in generate_ids(size // 26))
    return wrap_compact(f'surface("{"x" * (size // 2)}")\nroot = Text("a")\n{assignments}')


def build_json_long_surface_id(size: int) -> str:
    response = build_wide_surface(size // 120)
    return response.replace('"surfaceId":"s"', f'"surfaceId":"{"x" * (size // 4)}"')


def build_long_data_key(size: int) -> str:
    return build_surface(data={"x" * (size // 2): dict.fromkeys(generate_ids(size // 24), 0)})


def build_repeated_text(size: int) -> str:
    """Each item of a list displays one long string, which JSON escapes to six times its length."""
    column = build_column([]) | {"children": {"path": "/items", "componentId": "t"}}
    data = {"items": [0] * 900, "text": repeat_to_size("\x01", size // 6)}
    return build_surface(column, build_text({"path": "/text"}, "t"), data=data)


def build_many_surfaces(size: int) -> str:
    ids = generate_ids(size // 140)
    create = (build_message("createSurface", surfaceId=id, catalogId=CATALOG_ID) for id in ids)
    return build_block(*create)


def build_turns(turn: str, size: int) -> bytes:
    message = dump_json({"role": "assistant", "content": turn})
    messages = repeat_to_size(f'{message},{{"role":"user","content":"a"}},', size)
    return f'"messages":[{messages}{message}]'.encode()


def build_rejected_turns(size: int) -> bytes:
    """Each turn replaces the root of a wide surface, and is rolled back."""
    turns = [build_block(build_update(build_column(["z"])))] * (size // 400)
    messages = [
        {"role": "assistant", "content": it} for it in [build_wide_surface(size // 140), *turns]
    ]
    return f'"messages":{dump_json(messages)}'.encode()


def build_stored_messages(size: int) -> bytes:
    block = build_dense_data("0", size)
    return f'"response":{block.removeprefix("<a2ui-json>").removesuffix("</a2ui-json>")}'.encode()


def build_patched_activity(size: int) -> bytes:
    activity = {"messageId": "m", "activityType": "a2ui-surface"}
    content = {"a2ui_operations": [], "a": "PLACEHOLDER"}
    patch = [{"op": "copy", "from": "/a", "path": "/b"}]
    events = [
        {"type": "ACTIVITY_SNAPSHOT", **activity, "content": content},
        {"type": "ACTIVITY_DELTA", **activity, "patch": patch},
    ]
    items = "[" + repeat_to_size('{"a":0},', size) + "0]"
    return f'"events":{fill_placeholder(dump_json(events), items)}'.encode()


def build_catalog(definitions: dict[str, Any]) -> Any:
    table = {"type": "object", "properties": {"filter": {"$ref": "#/$defs/d0"}}}
    return {"catalogId": "filters", "components": {"Table": table}, "$defs": definitions}


def build_recursive_catalog() -> Any:
    def build_branch(operator: str, key: str, schema: Any) -> Any:
        properties = {"op": {"const": operator}, key: schema}
        return {"type": "object", "properties": properties, "required": ["op", key]}

    operands = {"type": "array", "items": {"$ref": "#/$defs/d0"}}
    branches = [build_branch(operator, "args", operands) for operator in ("and", "or", "not")]
    leaf = build_branch("eq", "field", {"type": "string"})
    return build_catalog({"d0": {"oneOf": [*branches, leaf]}})


def build_nested_any_of_catalog() -> Any:
    """Each branch validates the child before it fails on a missing key."""
    branches = [
        {"type": "object", "properties": {"child": {"$ref": "#/$defs/d0"}}, "required": [key]}
        for key in "abc"
    ]
    return build_catalog({"d0": {"anyOf": branches}})


def build_tables(condition: Any, count: int) -> str:
    create = build_message("createSurface", catalogId="filters")
    update = build_update({"id": "root", "component": "Table", "filter": condition})
    return build_block(create, *[update] * count)


def build_recursive_filter(count: int) -> str:
    condition: Any = {"op": "eq", "field": 1}
    for _ in range(20):
        condition = {"op": "not", "args": [condition]}
    return build_tables(condition, count)


def build_nested_children(count: int) -> str:
    condition: Any = {"c": 1}
    for _ in range(40):
        condition = {"child": condition, "c": 1}
    return build_tables(condition, count)


SHAPES = [
    Shape(
        "recursive oneOf", build_recursive_filter, 100, 1, build_recursive_catalog(), "wrong_type"
    ),
    Shape("nested anyOf", build_nested_children, 100, 1, build_nested_any_of_catalog(), ""),
    Shape("Express, long binding", build_express_long_binding, 300_000, 100_000, None, "limit"),
    Shape("Atom, long binding", build_atom_long_binding, 300_000, 100_000, None, "limit"),
    Shape("Elemental, long binding", build_elemental_long_binding, 300_000, 100_000, None, "limit"),
    Shape("Express, long surface id", build_express_long_surface_id, 400_000, 100_000),
    Shape("JSON, long surface id", build_json_long_surface_id, 400_000, 100_000),
    Shape("long data key", build_long_data_key, 400_000, 100_000),
    Shape(
        "doubling variables",
        lambda size: build_express(f"#{'x' * size}\n{DOUBLING_VARIABLES}"),
        300_000,
        300_000,
        expected_code="limit",
    ),
    Shape("repeated text", build_repeated_text, 3_000_000, 300_000),
    Shape(
        "dense Atom",
        lambda size: wrap_compact(f"(Column {repeat_to_size('a ', size)})"),
        800_000,
        2_000_000,
    ),
    Shape(
        "dense Express",
        lambda size: wrap_compact("root = Column([" + repeat_to_size('Text("a"),', size) + "])"),
        400_000,
        2_000_000,
    ),
    Shape(
        "dense Elemental",
        lambda size: build_elemental(
            root=f'<ui-column id="root">{repeat_to_size(ELEMENTAL_LEAF, size)}</ui-column>'
        ),
        2_000_000,
    ),
    Shape(
        "Express statements",
        lambda size: build_express("".join(f"{name}=1\n" for name in generate_ids(size // 10))),
        1_000_000,
    ),
    Shape("empty components", build_empty_components, 2_000_000, 6_000_000),
    Shape("zeros", lambda size: build_dense_data("0", size), 2_000_000, 10_000_000),
    Shape("deeply nested zeros", lambda size: build_dense_data("0", size, 45), 2_000_000),
    Shape("small objects", lambda size: build_dense_data('{"a":0}', size), 2_000_000),
    Shape("many components", lambda size: build_wide_surface(size // 70), 5_000_000),
    Shape("many surfaces", build_many_surfaces, 5_000_000),
    Shape("many blocks", lambda size: repeat_to_size(wrap_compact('(Text "a")'), size), 1_000_000),
    Shape("many turns", lambda size: build_turns(VALID_RESPONSE, size), 5_000_000),
    Shape("many warnings", lambda size: build_turns(EXTRA_ARGUMENTS, size), 5_000_000),
    Shape("rejected turns", build_rejected_turns, 5_000_000),
    Shape("stored zeros", build_stored_messages, 5_000_000, 10_000_000),
    Shape("patched activity", build_patched_activity, 2_000_000, 4_000_000),
]
