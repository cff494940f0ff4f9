//! The compact formats put each value in the property that the model meant, in any catalog.

use a2ui_batch::{Catalog, Catalogs, Format, Parser};
use serde_json::{Value as Json, json};

/// Returns the properties of the root that `content` compiles to, in order.
fn compile_root(format: Format, content: &str) -> String {
    let build_ref = |name: &str| json!({"$ref": format!("common_types.json#/$defs/{name}")});
    let build_type_or_auto = |kind| json!({"anyOf": [{"type": kind}, {"enum": ["auto"]}]});
    let components = json!({
        "Leaf": {"properties": {"a": {"type": "string"}, "b": {"type": "string"}}},
        "Page": {"properties": {"head": build_ref("ComponentId"), "left": build_ref("ChildList"), "right": build_ref("ChildList")}},
        "Grid": {"properties": {"onRow": build_ref("Action"), "onSort": build_ref("Action")}},
        "Loop": {"properties": {"children": build_ref("ChildList"), "items": build_ref("DynamicValue")}},
        "Mark": {"properties": {"size": {"enum": [1, 2]}, "wide": build_type_or_auto("number"), "on": build_type_or_auto("boolean"), "slot": {"type": "string"}}},
    });
    let catalog = json!({"catalogId": "c", "protocolVersion": "1.0", "components": components});
    let catalogs = Catalogs::new([Catalog::from_json(&catalog.to_string()).unwrap()]).unwrap();
    let messages = Parser::new(format, catalogs).compile(content).unwrap();
    let components = messages.value().items()[0].get("createSurface").unwrap().get("components");
    let root = components.unwrap().items().iter().find(|it| it.str_at("id") == Some("root"));
    let properties =
        root.unwrap().members().iter().filter(|it| !matches!(it.key, "id" | "component"));
    properties.map(|it| format!("{}={}", it.key, it.value)).collect::<Vec<_>>().join(" ")
}

#[test]
fn atom_assigns_positional_value_to_unset_property() {
    assert_eq!(compile_root(Format::Atom, r#"(Leaf :a "x" "y")"#), r#"a="x" b="y""#);
    assert_eq!(compile_root(Format::Atom, r#"(Leaf "y" :a "x")"#), r#"b="y" a="x""#);
    let build_event = |name: &str| -> Json { json!({"event": {"name": name}}) };
    let expected = format!("onRow={} onSort={}", build_event("r"), build_event("s"));
    assert_eq!(compile_root(Format::Atom, r#"(Grid (Event "r") (Event "s"))"#), expected);
}

#[test]
fn atom_assigns_children_to_named_property() {
    let [a, b, c] = ["a", "b", "c"].map(|id| format!("(Leaf :id \"{id}\")"));
    let format_template = |path, id| format!(r#"{{"componentId":"{id}","path":"{path}"}}"#);
    for (content, expected) in [
        (
            format!("(Page (:right {a}) (:left {b}) (:head {c}))"),
            r#"right=["a"] left=["b"] head="c""#.into(),
        ),
        (format!("(Page :left [{a}] :right [{b}])"), r#"left=["a"] right=["b"]"#.into()),
        (
            format!("(Page :left (template :items $/x {a}) :right (template :items $/y {b}))"),
            format!("left={} right={}", format_template("/x", "a"), format_template("/y", "b")),
        ),
        (
            format!("(Loop :items $/x (template {a}))"),
            format!(r#"items={{"@path":"/x"}} children={}"#, format_template("/x", "a")),
        ),
    ] {
        assert_eq!(compile_root(Format::Atom, &content), expected, "{content}");
    }
}

#[test]
fn elemental_parses_attribute_by_property_type() {
    let compile_mark = |attributes| {
        compile_root(
            Format::Elemental,
            &format!(r#"<body><ui-mark id="root" {attributes}/></body>"#),
        )
    };
    assert_eq!(compile_mark(r#"size="2" wide="3" on="true""#), "size=2 wide=3 on=true");
    assert_eq!(compile_mark(r#"wide="auto" slot="1""#), r#"wide="auto" slot="1""#);
}
