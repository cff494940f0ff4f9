//! `convert --to-protocol`.

use super::*;
use a2ui_batch::Protocol;

/// Returns a chat in which each of `turns` is a response with one block of those messages.
fn format_chat(turns: &[Json]) -> String {
    let messages = turns.iter().flat_map(|messages| {
        let response = format!("Here.\n<a2ui-json>{messages}</a2ui-json>");
        [json!({"role": "user", "content": "Go."}), build_assistant_message(&response)]
    });
    format!("{}\n", json!({"messages": Json::from_iter(messages)}))
}

fn run_migration(turns: &[Json], version: &str, flags: &[&str]) -> CommandOutput {
    run_with_stdin(&[&["convert", "--to-protocol", version], flags].concat(), format_chat(turns))
}

/// Returns the bodies of the messages of each turn after a migration that must succeed.
fn migrate_turns(turns: &[Json], version: &str) -> Vec<Vec<Json>> {
    let output = run_migration(turns, version, &[]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    assert_eq!(check_outcomes(&output.stdout, &["--protocol", version]), ["valid"]);
    let row = output.parse_json_lines().remove(0);
    let parse_bodies = |turn: &Json| {
        let response = turn["content"].as_str()?.strip_prefix("Here.\n<a2ui-json>")?;
        let messages: Vec<Json> =
            serde_json::from_str(response.trim_suffix("</a2ui-json>")).ok()?;
        let get_body = |message: &Json| {
            message.as_object().unwrap().values().find(|it| it.is_object()).unwrap().clone()
        };
        Some(messages.iter().map(get_body).collect())
    };
    row["messages"].as_array().unwrap().iter().filter_map(parse_bodies).collect()
}

fn build_v0_8_update(components: &[(&str, Json)]) -> Json {
    let components = components.iter().map(|(id, body)| json!({"id": id, "component": body}));
    json!({"surfaceUpdate": {"surfaceId": "s", "components": Json::from_iter(components)}})
}

fn build_v0_8_data(path: &str, contents: Json) -> Json {
    json!({"dataModelUpdate": {"surfaceId": "s", "path": path, "contents": contents}})
}

fn build_v0_8_begin(root_id: &str) -> Json {
    json!({"beginRendering": {"surfaceId": "s", "root": root_id}})
}

fn build_v0_9_surface(components: Json) -> Json {
    let mut messages = build_text_surface("body");
    messages[1]["updateComponents"]["components"] = components;
    messages
}

#[test]
fn v0_8_components_get_the_names_of_v0_9() {
    let label = json!({"literalString": "L"});
    let options = json!([{"label": label, "value": "a"}, {"label": label, "value": "b"}]);
    let context =
        json!([{"key": "n", "value": {"literalNumber": 1}}, {"key": "p", "value": {"path": "/p"}}]);
    let children = json!({"explicitList": ["root", "pick", "slide", "day", "pic"]});
    let update = build_v0_8_update(&[
        ("top", json!({"Row": {"children": children, "distribution": "end"}})),
        (
            "root",
            json!({"Button": {"child": "t", "primary": true, "action": {"name": "go", "context": context}}}),
        ),
        (
            "t",
            json!({"Text": {"text": {"path": "/p", "literalString": "first"}, "usageHint": "h1"}}),
        ),
        (
            "pick",
            json!({"MultipleChoice": {"selections": {"literalArray": ["a"]}, "options": options, "maxAllowedSelections": 1, "variant": "chips"}}),
        ),
        ("slide", json!({"Slider": {"value": {"literalNumber": 5}, "minValue": 1}})),
        ("day", json!({"TextField": {"label": label, "textFieldType": "date"}})),
        ("pic", json!({"Image": {"url": label, "altText": label, "fit": "scale-down"}})),
    ]);
    let bodies = migrate_turns(&[json!([update, build_v0_8_begin("top")])], "v0.9").remove(0);
    assert_eq!(
        bodies[0],
        json!({"surfaceId": "s", "catalogId": Protocol::V0_9.basic_catalog_id()})
    );
    let options = json!([{"label": "L", "value": "a"}, {"label": "L", "value": "b"}]);
    let event = json!({"name": "go", "context": {"n": 1, "p": {"path": "/p"}}});
    let expected = json!([
        {"id": "root", "component": "Row", "children": ["root_2", "pick", "slide", "day", "pic"], "justify": "end"},
        {"id": "root_2", "component": "Button", "child": "t", "variant": "primary", "action": {"event": event}},
        {"id": "t", "component": "Text", "text": {"path": "/p"}, "variant": "h1"},
        {"id": "pick", "component": "ChoicePicker", "value": ["a"], "options": options, "variant": "mutuallyExclusive", "displayStyle": "chips"},
        {"id": "slide", "component": "Slider", "value": 5, "min": 1, "max": 100},
        {"id": "day", "component": "DateTimeInput", "label": "L", "value": "", "enableDate": true},
        {"id": "pic", "component": "Image", "url": "L", "description": "L", "fit": "scaleDown"},
    ]);
    assert_eq!(bodies[1]["components"], expected);
    assert_eq!(bodies[2], json!({"surfaceId": "s", "path": "/p", "value": "first"}));
}

#[test]
fn v0_8_map_under_a_template_becomes_a_list_in_every_turn() {
    let template = |path, id| json!({"template": {"dataBinding": path, "componentId": id}});
    let update = build_v0_8_update(&[
        ("top", json!({"Column": {"children": {"explicitList": ["list", "last"]}}})),
        ("list", json!({"List": {"children": template("/dogs", "row")}})),
        ("row", json!({"Row": {"children": {"explicitList": ["name", "title", "tags"]}}})),
        ("name", json!({"Text": {"text": {"path": "/name"}}})),
        ("title", json!({"Text": {"text": {"path": "/title"}}})),
        ("tags", json!({"Row": {"children": template("tags", "tag")}})),
        ("tag", json!({"Text": {"text": {"path": "."}}})),
        ("last", json!({"Text": {"text": {"path": "dogs.fido.name"}}})),
    ]);
    let build_dog = |key, name| {
        let tags = json!({"key": "tags", "valueString": "[\"a\"]"});
        json!({"key": key, "valueMap": [{"key": "name", "valueString": name}, tags]})
    };
    let turns = migrate_turns(
        &[
            json!([
                update,
                build_v0_8_data("/", json!([{"key": "title", "valueString": "Dogs"}])),
                build_v0_8_data("/dogs", json!([build_dog("rex", "Rex")])),
                build_v0_8_begin("top"),
            ]),
            json!([build_v0_8_data("/dogs", json!([build_dog("fido", "Fido")]))]),
            json!([build_v0_8_data("/dogs/rex", json!([{"key": "name", "valueString": "Max"}]))]),
        ],
        "1.0",
    );
    let components = &turns[0][1]["components"];
    let paths = [3, 4, 6, 7].map(|index| components[index]["text"]["@path"].as_str().unwrap());
    assert_eq!(paths, ["name", "/title", "", "/dogs/1/name"]);
    let get_write = |body: &Json| json!([body["path"], body["value"]]);
    assert_eq!(get_write(&turns[0][3]), json!(["/dogs", [{"name": "Rex", "tags": ["a"]}]]));
    assert_eq!(get_write(&turns[1][0]), json!(["/dogs/1", {"name": "Fido", "tags": ["a"]}]));
    assert_eq!(get_write(&turns[2][0]), json!(["/dogs/0/name", "Max"]));
}

#[test]
fn v0_9_gets_identifiers_headings_and_the_keys_of_1_0() {
    let price = json!({"call": "formatCurrency", "args": {"value": {"path": "/n"}, "currency": "EUR"}, "returnType": "string"});
    let first = build_v0_9_surface(json!([
        {"id": "root", "component": "Column", "children": ["a-b", "2", "zip"]},
        {"id": "a-b", "component": "Text", "text": "a-b", "variant": "h2"},
        {"id": "2", "component": "Text", "text": price, "variant": "h1", "accessibility": {"label": {"path": "/n"}}},
        {"id": "zip", "component": "TextField", "label": "Zip", "validationRegexp": "^1"},
    ]));
    let components = json!([
        {"id": "root", "component": "Column", "children": ["a-b", "a_b"]},
        {"id": "a_b", "component": "Text", "text": {"path": "/n"}, "variant": "h3"},
    ]);
    let second = json!([
        {"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": components}},
        {"version": "v0.9", "updateDataModel": {"surfaceId": "s", "path": "/n", "value": {"path": "kept"}}},
        {"version": "v0.9", "updateDataModel": {"surfaceId": "s", "path": "/n"}},
    ]);
    let turns = migrate_turns(&[first, second], "1.0");
    let format_string = |template| json!({"@call": "formatString", "args": {"value": template}});
    let price = format_string("# ${formatCurrency(currency: 'EUR', value: ${/n})}");
    let regex = json!({"@call": "regex", "args": {"value": "", "pattern": "^1"}});
    let expected = json!([
        {"id": "root", "component": "Column", "children": ["a_b_2", "c_2", "zip"]},
        {"id": "a_b_2", "component": "Text", "text": "## a-b"},
        {"id": "c_2", "component": "Text", "text": price, "@accessibility": {"label": {"@path": "/n"}}},
        {"id": "zip", "component": "TextField", "label": "Zip", "value": "", "@checks": [{"condition": regex}]},
    ]);
    assert_eq!(turns[0][1]["components"], expected);
    assert_eq!(turns[1][0]["components"][0]["children"], json!(["a_b_2", "a_b"]));
    assert_eq!(turns[1][0]["components"][1]["text"], format_string("### ${/n}"));
    assert_eq!(turns[1][1], json!({"surfaceId": "s", "path": "/n", "value": {"path": "kept"}}));
    assert_eq!(turns[1][2], json!({"surfaceId": "s", "path": "/n", "value": null}));
}

#[test]
fn v1_0_gets_the_prefixes_of_1_0() {
    let checks = json!([{"condition": {"@path": "/ok"}}]);
    let component = json!({"id": "root", "component": "TextField", "label": "L", "checks": checks});
    let body = json!({"surfaceId": "s", "catalogId": Protocol::V1_0.basic_catalog_id(), "components": [component]});
    let turns = migrate_turns(&[json!([{"version": "v1.0", "createSurface": body}])], "1.0");
    let expected = json!({"id": "root", "component": "TextField", "label": "L", "@checks": checks, "value": ""});
    assert_eq!(turns[0][0]["components"][0], expected);
}

#[test]
fn what_has_no_equivalent_leaves_the_row_unchanged() {
    let mut themed = build_text_surface("body");
    themed[0]["createSurface"]["theme"] = json!({"primaryColor": "#102030"});
    let list = json!([{"id": "root", "component": "List", "children": [], "listStyle": "ordered"}]);
    let heading =
        json!([{"id": "root", "component": "Text", "text": {"path": "/a b"}, "variant": "h1"}]);
    for (messages, key) in [
        (themed, "theme"),
        (build_v0_9_surface(list), "listStyle"),
        (build_v0_9_surface(heading), "variant"),
    ] {
        let turns = [messages];
        let refused = run_migration(&turns, "1.0", &[]);
        assert_eq!((refused.status, refused.stdout), (1, format_chat(&turns)));
        assert!(refused.stderr.contains(&format!("\"{key}\" of")), "{}", refused.stderr);
        let allowed = run_migration(&turns, "1.0", &["--allow-loss"]);
        assert_eq!(check_outcomes(&allowed.stdout, &["--protocol", "1.0"]), ["valid"]);
        assert!(allowed.stderr.contains("1 row(s) lost content"), "{}", allowed.stderr);
    }
}

#[test]
fn row_that_would_be_invalid_or_display_other_text_is_rejected() {
    let tabs = build_v0_8_update(&[("top", json!({"Tabs": {"tabItems": []}}))]);
    let output = run_migration(&[json!([tabs, build_v0_8_begin("top")])], "1.0", &["--allow-loss"]);
    assert!(output.status == 1 && output.stderr.contains("would be invalid"), "{}", output.stderr);

    // Only one item has a `name`, so the other displays that of the root.
    let template = json!({"template": {"dataBinding": "/list", "componentId": "name"}});
    let update = build_v0_8_update(&[
        ("top", json!({"List": {"children": template}})),
        ("name", json!({"Text": {"text": {"path": "/name"}}})),
    ]);
    let list = json!({"key": "list", "valueString": r#"[{"name": "own"}, {}]"#});
    let data = build_v0_8_data("/", json!([list, {"key": "name", "valueString": "outer"}]));
    let output = run_migration(&[json!([update, data, build_v0_8_begin("top")])], "1.0", &[]);
    assert!(output.stderr.contains("instead of \"outer\""), "{}", output.stderr);
    assert_eq!(output.status, 1);
}

#[test]
fn log_stays_a_log_with_the_actions_of_its_renderer() {
    let text = json!({"Text": {"text": {"literalString": "a"}}});
    let action = json!({"name": "go", "surfaceId": "s", "sourceComponentId": "my-text"});
    let log = [
        build_v0_8_update(&[("my-text", text)]),
        build_v0_8_begin("my-text"),
        json!({"userAction": action}),
    ];
    let log = log.map(|message| format!("{message}\n")).concat();
    let output = run_with_stdin(&["convert", "--to-protocol", "1.0"], log);
    assert_eq!(check_outcomes(&output.stdout, &[]), ["valid"], "{}", output.stderr);
    let action = json!({"name": "go", "surfaceId": "s", "sourceComponentId": "root"});
    let expected = json!({"version": "1.0", "action": action});
    assert_eq!(output.parse_json_lines()[0]["messages"][2], expected);
}

#[test]
fn v0_8_reaches_a_compact_format_and_a_compact_row_keeps_its_own() {
    let text = json!({"Text": {"text": {"literalString": "a"}, "usageHint": "h1"}});
    let [update, begin] = [build_v0_8_update(&[("t", text)]), build_v0_8_begin("t")];
    let response = format!("<a2ui-json>{update}</a2ui-json>\n<a2ui-json>{begin}</a2ui-json>\nBye.");
    let row = json!({"response": response}).to_string();
    let v0_9 = run_with_stdin(&["convert", "--to-protocol", "v0.9", "--to", "express"], row);
    let v1 = run_with_stdin(&["convert", "--to-protocol", "1.0"], &v0_9.stdout);
    let expected = "<a2ui>\nsurface(\"s\")\nroot = Text(\"# a\")\n</a2ui>\nBye.";
    assert_eq!(v1.parse_json_lines()[0]["response"], expected, "{}", v0_9.stderr);

    let older = run_with_stdin(&["convert", "--to-protocol", "v0.9"], &v1.stdout);
    assert_eq!((older.status, &older.stdout), (1, &v1.stdout));
    let same = run_with_stdin(&["convert", "--to-protocol", "1.0"], &v1.stdout);
    assert_eq!((same.status, &same.stdout), (0, &v1.stdout));
}
