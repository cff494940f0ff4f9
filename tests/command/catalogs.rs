//! Catalogs as tools generate them, `check-catalog`, and what `render` shows of them.

use super::*;

/// A catalog file that lasts as long as this value.
struct CatalogFile {
    path: String,
    _directory: tempfile::TempDir,
}

fn write_catalog(document: &Json) -> CatalogFile {
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "kit.json");
    std::fs::write(&path, document.to_string()).unwrap();
    CatalogFile { path, _directory: directory }
}

/// Returns a v0.9 catalog with a `Leaf`, and a `Box` that has `properties`.
fn build_catalog(properties: Json) -> Json {
    let build_component = |properties| {
        let common = json!({"$ref": "common_types.json#/$defs/ComponentCommon"});
        json!({"allOf": [common, {"properties": properties}], "unevaluatedProperties": false})
    };
    json!({"catalogId": "kit", "protocolVersion": "v0.9",
        "components": {"Box": build_component(properties), "Leaf": build_component(json!({}))}})
}

fn build_row(components: Json, data: Json) -> String {
    let messages = json!([
        {"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": "kit"}},
        {"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": components}},
        {"version": "v0.9", "updateDataModel": {"surfaceId": "s", "value": data}},
    ]);
    format!("{}\n", json!({"response": format!("<a2ui-json>{messages}</a2ui-json>")}))
}

fn render_row(catalog: &Json, row: String) -> Json {
    let file = write_catalog(catalog);
    let output = run_with_stdin(&["render", "--json", "--catalog", &file.path], row);
    output.parse_json_lines().pop().unwrap_or_else(|| panic!("{}", output.stderr))
}

#[test]
fn children_are_found_without_the_common_types() {
    let text = json!({"type": "string"});
    let list = json!({"type": "array", "items": text});
    let template = json!({"type": "object", "properties": {"componentId": text, "path": text}});
    let template_value = json!({"componentId": "ID", "path": "/items"});
    for (name, schema, value) in [
        ("child", text.clone(), json!("ID")),
        ("child", json!({"type": ["string", "null"], "minLength": 1}), json!("ID")),
        ("child", json!({}), json!("ID")),
        ("children", list.clone(), json!(["ID"])),
        ("children", json!({"type": "array"}), json!(["ID"])),
        ("children", json!({}), template_value.clone()),
        ("cells", json!({"anyOf": [list, template]}), json!(["ID"])),
        ("cells", json!({"anyOf": [list, template]}), template_value),
        (
            "tabs",
            json!({"type": "array", "items": {"type": "object", "properties": {"child": text}}}),
            json!([{"child": "ID"}]),
        ),
        (
            "footer",
            json!({"type": "string", "description": "REF:common_types.json#/$defs/ComponentId|Below."}),
            json!("ID"),
        ),
        ("footer", json!({"$ref": "#/$defs/common_types_ComponentId"}), json!("ID")),
        ("footer", json!({"$ref": "#/$defs/common_types_$defs_ComponentId"}), json!("ID")),
        ("cells", json!({"$ref": "#/$defs/common_types_ChildList_1"}), json!(["ID"])),
    ] {
        let mut catalog = build_catalog(json!({name: schema}));
        catalog["$defs"] = json!({"common_types_ComponentId": text,
            "common_types_$defs_ComponentId": text, "common_types_ChildList_1": list});
        let build_case = |id: &str, others: &[Json]| {
            let value: Json = serde_json::from_str(&value.to_string().replace("ID", id)).unwrap();
            let root = json!({"id": "root", "component": "Box", name: value});
            build_row([&[root], others].concat().into(), json!({"items": [{}]}))
        };
        let valid_row = build_case("leaf", &[json!({"id": "leaf", "component": "Leaf"})]);
        let rows = [valid_row.clone(), build_case("absent", &[]), build_case("root", &[])].concat();
        let outcomes = check_outcomes(rows, &["--catalog", &write_catalog(&catalog).path]);
        assert_eq!(outcomes, ["valid", "invalid dangling_child", "invalid cycle"], "{schema}");
        let children = &render_row(&catalog, valid_row)["surfaces"]["s"]["tree"]["children"];
        assert_eq!(children.as_array().unwrap().len(), 1, "{schema}");
    }
}

#[test]
fn text_is_not_taken_for_a_child() {
    let dynamic = json!({"$ref": "common_types.json#/$defs/DynamicString"});
    for (name, schema, value) in [
        ("child", dynamic, json!("Ada")),
        ("child", json!({"type": "string", "enum": ["Ada"]}), json!("Ada")),
        ("children", json!({"type": "string"}), json!("Ada")),
        ("tags", json!({"type": "array", "items": {"type": "string"}}), json!(["Ada"])),
        (
            "family",
            json!({"type": "object", "properties": {"child": {"type": "string"}}}),
            json!({"child": "Ada"}),
        ),
    ] {
        let file = write_catalog(&build_catalog(json!({name: schema})));
        let row = build_row(json!([{"id": "root", "component": "Box", name: value}]), json!({}));
        assert_eq!(check_outcomes(row, &["--catalog", &file.path]), ["valid"], "{schema}");
    }
}

#[test]
fn reference_may_start_at_its_component_and_inlined_binding_is_read() {
    let binding =
        json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    let catalog = build_catalog(json!({
        "label": {"anyOf": [{"type": "string"}, binding]},
        "value": {"$ref": "#/properties/label"},
    }));
    let render_value = |value| {
        let components = json!([{"id": "root", "component": "Box", "value": value}]);
        render_row(&catalog, build_row(components, json!({"total": "12"})))
    };
    assert_eq!(
        render_value(json!({"path": "/total"}))["surfaces"]["s"]["tree"]["props"]["value"],
        "12"
    );
    assert_eq!(render_value(json!({"path": "/totl"}))["warnings"][0]["code"], "unresolved_binding");
    assert_eq!(render_value(json!(7))["errors"][0]["code"], "wrong_type");
}

#[test]
fn inline_catalogs_of_capabilities_are_loaded() {
    let catalogs = ["other", "kit"].map(|id| json!({"catalogId": id, "components": {"Leaf": {}}}));
    let offer = json!({"supportedCatalogIds": [], "inlineCatalogs": catalogs});
    let capabilities = json!({"v0.9": offer, "v0.9.1": offer});
    let row = build_row(json!([{"id": "root", "component": "Leaf"}]), json!({}));
    for document in [json!({"metadata": {"a2uiClientCapabilities": capabilities}}), capabilities] {
        let file = write_catalog(&document);
        assert_eq!(check_outcomes(&row, &["--catalog", &file.path]), ["valid"]);
        let lines = run_command(&["check-catalog", "--json", &file.path]).parse_json_lines();
        assert_eq!(lines.len(), 2);
        assert_eq!(lines[1]["protocols"], json!(["v0.9"]));
    }
}

#[test]
fn invalid_catalog_error_names_the_reference() {
    let text = "basic_catalog.json#/components/Text";
    for (components, reference) in [
        (json!({"$ref": text}), text),
        (json!({"allOf": [{"$ref": text}]}), text),
        (json!({"Box": {"$ref": "other.json#/components/Box"}}), "other.json#/components/Box"),
        (json!({"Box": {"properties": {"a": {"$ref": "#/properties/b"}}}}), "#/properties/b"),
        (json!({"Box": {"$ref": "#/catalogId"}}), "#/catalogId"),
    ] {
        let file = write_catalog(&json!({"catalogId": "kit", "components": components}));
        let output = run_command(&["check-catalog", &file.path]);
        assert_eq!(output.status, 1);
        assert!(output.stdout.contains(reference), "{}", output.stdout);
        let output = run_command(&["check", "--catalog", &file.path, EXAMPLE_DATASET]);
        assert_eq!(output.status, 2);
        assert!(output.stderr.contains(reference), "{}", output.stderr);
    }
    assert_eq!(run_command(&["check-catalog", "absent.json"]).status, 2);
}

#[test]
fn check_catalog_reports_each_warning() {
    let clean = write_catalog(&build_catalog(json!({"child": {"type": "string"}})));
    assert_eq!(run_command(&["check-catalog", "--strict", &clean.path]).status, 0);

    let child = json!({"$ref": "common_types.json#/$defs/ComponentId"});
    let file = write_catalog(&json!({
        "catalogId": "kit",
        "components": {
            "Page": {"properties": {
                "component": {"const": "Screen"},
                "footer": {"type": "string", "description": "The ID of the component below."},
                "pair": {"type": "array", "prefixItems": [child]},
                "size": {"type": "string", "enums": ["small"], "nullable": true},
            }},
            "Row": {"required": ["gap"], "additionalProperties": false, "allowedParents": ["Pag"]},
            "Draft": {},
        },
        "$defs": {"anyComponent": {"oneOf": [{"$ref": "#/components/Page"}, {"$ref": "#/components/Row"}]}},
    }));
    let output = run_command(&["check-catalog", &file.path]);
    assert_eq!(output.status, 0);
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("catalog_warnings", output.stdout.replace(&file.path, "kit.json"));
    });
    assert_eq!(run_command(&["check-catalog", "--strict", &file.path]).status, 1);
}

#[test]
fn allow_drops_only_that_warning() {
    let block = build_text_surface("body").to_string().replace("\"}]", "\"},]");
    let row = format!("{}\n", json!({"response": format!("Here:\n```json\n{block}\n```")}));
    let collect_warnings = |flags: &[&str]| {
        let verdicts =
            run_with_stdin(&[&["check", "--json"], flags].concat(), &row).parse_json_lines();
        let warnings = verdicts[0]["warnings"].as_array().unwrap().iter();
        warnings.map(|warning| warning["code"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(collect_warnings(&[]).len(), 2);
    assert_eq!(collect_warnings(&["--allow", "untagged"]), ["repaired"]);
    assert_eq!(collect_warnings(&["--allow", "repaired", "--stream"]), ["untagged"]);
    assert_eq!(run_with_stdin(&["check", "--allow", "syntax"], &row).status, 2);
    assert_eq!(run_with_stdin(&["check", "--allow=untagged", "--deny=untagged"], &row).status, 2);
}

#[test]
fn foundation_functions_run_where_the_catalog_declares_them() {
    let call = |name: &str, arguments: Json| json!({"call": name, "args": arguments});
    let lines = json!({"path": "/lines"});
    let cases = [
        (call("add", json!({"a": 1.5, "b": "2"})), json!(3.5)),
        (call("subtract", json!({"a": "", "b": 2})), json!(-2)),
        (call("multiply", json!({"a": 3, "b": 2})), json!(6)),
        (call("divide", json!({"a": 3, "b": 0})), json!(0)),
        (call("round", json!({"value": -2.5, "decimals": 0})), json!(-2)),
        (call("round", json!({"value": 2.346, "decimals": 2})), json!(2.35)),
        (call("clamp", json!({"value": 12, "max": 10})), json!(10)),
        (
            call(
                "aggregate",
                json!({"items": lines, "op": "sum", "field": "price", "weightField": "count"}),
            ),
            json!(14),
        ),
        (call("aggregate", json!({"items": lines, "op": "count", "field": "done"})), json!(1)),
        (call("aggregate", json!({"items": [1, 2], "op": "avg"})), json!(1.5)),
        (call("equals", json!({"a": [1], "b": [1.0]})), json!(true)),
        (call("compare", json!({"a": 2, "b": 10, "op": "gte"})), json!(false)),
        (call("select", json!({"condition": false, "then": "a", "else": "b"})), json!("b")),
        (call("dateEquals", json!({"a": "", "b": ""})), json!(false)),
        (call("dateIsBefore", json!({"a": "2027-01-04", "b": "2027-01-04"})), json!(false)),
        (call("dateIsBeforeOrEqual", json!({"a": "2027-01-04", "b": "2027-01-04"})), json!(true)),
        (call("areComponentsValid", json!({"componentIds": ["root"]})), json!(false)),
    ];
    let mut catalog = build_catalog(json!({"results": {"type": "array"}, "checks": {}}));
    for (call, _) in &cases {
        for parameter in call["args"].as_object().unwrap().keys() {
            catalog["functions"][call["call"].as_str().unwrap()]["parameters"]["properties"]
                [parameter] = json!({});
        }
    }
    let (calls, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let root = json!({"id": "root", "component": "Box", "results": calls, "checks": [{"condition": false}]});
    let data = json!({"lines": [{"price": 2, "count": 3, "done": true}, {"price": 4, "count": 2}]});
    let row = build_row(json!([root]), data);
    let rendering = render_row(&catalog, row.clone());
    assert_eq!(rendering["warnings"], json!([]));
    assert_eq!(rendering["surfaces"]["s"]["tree"]["props"]["results"], json!(expected));

    catalog["functions"]["add"]["parameters"]["properties"]["unit"] = json!({});
    let rendering = render_row(&catalog, row);
    assert_eq!(rendering["surfaces"]["s"]["tree"]["props"]["results"][0], Json::Null);
}

#[test]
fn render_shows_what_it_can_of_an_invalid_record() {
    let catalog = build_catalog(json!({"children": {"type": "array"}}));
    let file = write_catalog(&catalog);
    let render_outline = |row: String| {
        let output = run_with_stdin(&["render", "--catalog", &file.path], row);
        assert_eq!(output.status, 1);
        let lines =
            output.stdout.lines().filter(|line| line.starts_with("    ") && line.contains(" #"));
        lines.map(|line| line[4..].to_owned()).collect::<Vec<_>>()
    };
    let build_box =
        |id: &str, children: Json| json!({"id": id, "component": "Box", "children": children});
    let leaf = json!({"id": "leaf", "component": "Leaf"});
    let unknown = json!({"id": "root", "component": "Stack", "children": ["leaf"]});
    for (components, expected) in [
        (
            json!([build_box("root", json!(["absent", "leaf"])), leaf]),
            ["Box #root", "  Leaf #leaf"],
        ),
        (json!([leaf, build_box("main", json!(["leaf"]))]), ["Box #main", "  Leaf #leaf"]),
        (
            json!([build_box("root", json!(["root", "leaf", "root"])), leaf]),
            ["Box #root", "  Leaf #leaf"],
        ),
        (json!([unknown, leaf]), ["Stack #root", "  Leaf #leaf"]),
    ] {
        assert_eq!(render_outline(build_row(components, json!({}))), expected);
    }

    let valid = format_response("body");
    let truncated = valid.trim_suffix("]</a2ui-json>");
    assert_eq!(render_outline(format!("{}\n", json!({"response": truncated}))).len(), 1);

    let turns = ["huge", "body"].map(|variant| build_assistant_message(&format_response(variant)));
    let user = json!({"role": "user", "content": "Again."});
    let outline = render_outline(format!("{}\n", json!({"messages": [turns[0], user, turns[1]]})));
    assert_eq!(outline, [r#"Text #root "Hé" variant="body""#]);
}
