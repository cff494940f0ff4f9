//! `--assertions` and `--assertions-field`.

use super::{
    CommandOutput, INVALID_RESPONSE, VALID_RESPONSE, check_outcomes, join_path, run_with_stdin,
};
use serde_json::{Value as Json, json};

const EXPRESS_FORM: &str = r#"<a2ui>
$/user/name = "Ada"
$/secret = "unbound"
root = Column([name, send])
name = Text($/user/name, "caption")
send = Button(Text("Send it"), "primary", Event("submit"))
</a2ui>"#;

/// Returns the form of `EXPRESS_FORM` in every format and protocol version.
fn build_form_rows() -> String {
    let v0_8 = json!([
        {"surfaceUpdate": {"surfaceId": "s", "components": [
            {"id": "root", "component": {"Column": {"children": {"explicitList": ["name", "send"]}}}},
            {"id": "name", "component": {"Text": {"text": {"path": "/user/name"}, "usageHint": "caption"}}},
            {"id": "send", "component": {"Button": {"child": "label", "action": {"name": "submit"}}}},
            {"id": "label", "component": {"Text": {"text": {"literalString": "Send it"}}}},
        ]}},
        {"dataModelUpdate": {"surfaceId": "s", "contents": [
            {"key": "user", "valueMap": [{"key": "name", "valueString": "Ada"}]},
            {"key": "secret", "valueString": "unbound"},
        ]}},
        {"beginRendering": {"surfaceId": "s", "root": "root"}},
    ]);
    let row = format!("{}\n", json!({"response": EXPRESS_FORM}));
    let mut rows = format!("{row}{}\n", json!({"response": v0_8.to_string()}));
    for (format, protocol) in
        [("json", "v0.9"), ("json", "v1.0"), ("json", "1.0"), ("atom", "1.0"), ("elemental", "1.0")]
    {
        let output = run_with_stdin(&["convert", "--to", format, "--protocol", protocol], &row);
        assert_eq!(output.status, 0, "{}", output.stderr);
        rows += &output.stdout;
    }
    rows
}

fn check_with_file(assertions: impl AsRef<[u8]>, rows: &str, flags: &[&str]) -> CommandOutput {
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "expected");
    std::fs::write(&path, assertions).unwrap();
    run_with_stdin(&[&["check", "--json", "--assertions", &path], flags].concat(), rows)
}

fn format_rows(rows: &[Json]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn list_failed_keys(verdict: &Json) -> Vec<&str> {
    let errors = verdict["errors"].as_array().unwrap();
    errors.iter().map(|error| error["subject"].as_str().unwrap()).collect()
}

#[test]
fn every_key_passes_and_fails_in_every_format_and_version() {
    let rows = build_form_rows();
    let satisfied = json!({
        "required_components": ["Text", "Button"], "forbidden_components": ["Card"],
        "requires_any_component": ["Slider", "Button"], "min_components": 4,
        "required_bindings": ["/user/name", "/secret"], "required_actions": ["submit"],
        "requires_action": true, "required_data_values": {"/user/name": "Ada"},
        "message_types": ["createSurface", "updateComponents", "updateDataModel"],
        "catalog_ids": [a2ui_batch::Protocol::V1_0.basic_catalog_id()],
        "expect_no_ui": false, "required_text": ["Ada", "Send"],
    });
    // Each key, its value, and what the message of its failure must name.
    let violated = [
        ("required_components", json!(["Text", "Slider"]), ": Slider"),
        ("forbidden_components", json!(["Card", "Button"]), ": Button"),
        ("requires_any_component", json!(["Slider", "Card"]), "Slider, Card"),
        ("min_components", json!(5), "is 4"),
        ("required_bindings", json!(["/user", "/user/age"]), ": /user/age"),
        ("required_actions", json!(["submit", "cancel"]), ": cancel"),
        ("required_data_values", json!(["Ada", "Bob"]), ": \"Bob\""),
        ("message_types", json!(["updateComponents", "updateDataModel"]), "not allowed"),
        ("catalog_ids", json!(["shop"]), "shop"),
        ("expect_no_ui", json!(true), "none is expected"),
        // Unbound data, an enum value, an id and an event name are not displayed.
        (
            "required_text",
            json!(["Ada", "unbound", "caption", "send", "submit"]),
            r#": "unbound", "caption", "send", "submit""#,
        ),
    ];
    let object = Json::from_iter(violated.iter().map(|(key, value, _)| (*key, value.clone())));
    for flags in [&[][..], &["--stream"], &["--per-turn"]] {
        assert_eq!(
            check_with_file(satisfied.to_string(), &rows, flags).collect_outcomes(),
            ["valid"; 7]
        );
        let output = check_with_file(object.to_string(), &rows, flags);
        assert_eq!((output.status, output.stdout.lines().count()), (1, 7));
        for verdict in output.parse_json_lines() {
            assert_eq!(list_failed_keys(&verdict), violated.each_ref().map(|(key, ..)| *key));
            for (error, (.., expected)) in
                verdict["errors"].as_array().unwrap().iter().zip(&violated)
            {
                assert!(error["message"].as_str().unwrap().contains(expected), "{error}");
                assert_eq!(
                    (&error["code"], &error["stage"]),
                    (&json!("assertion_failed"), &json!("assertion"))
                );
            }
        }
    }
}

#[test]
fn text_and_counts_are_read_as_other_tools_write_them() {
    let rows = format_rows(&[json!({"response": "<a2ui>root = Text(\"Krak\u{f3}w\")</a2ui>"})]);
    let assertions = json!({"required_text": ["Krako\u{301}w"], "min_components": 1.0});
    assert_eq!(check_with_file(assertions.to_string(), &rows, &[]).collect_outcomes(), ["valid"]);
}

#[test]
fn data_keys_and_history_satisfy_no_assertion() {
    let data = r#"<a2ui>
$/item = {event: {name: "submit"}, component: "Card"}
root = Text("a")</a2ui>"#;
    let assertions = json!({"required_components": ["Card"], "requires_action": true}).to_string();
    let card = r#"<a2ui>root = Card(Button(Text("a"), "primary", Event("submit")))</a2ui>"#;
    let user = json!({"role": "user", "content": "Next."});
    let rows = format_rows(&[
        json!({"response": data}),
        json!({"messages": [user, super::build_assistant_message(card), user, super::build_assistant_message(VALID_RESPONSE)]}),
    ]);
    for verdict in check_with_file(&assertions, &rows, &["--last-turn"]).parse_json_lines() {
        assert_eq!(list_failed_keys(&verdict), ["required_components", "requires_action"]);
    }
    assert_eq!(check_with_file(&assertions, &rows, &[]).collect_outcomes()[1], "valid");
}

#[test]
fn every_choice_must_satisfy_the_assertions() {
    let choices = [r#"<a2ui>root = Card(Text("a"))</a2ui>"#, VALID_RESPONSE]
        .map(|content| json!({"message": {"role": "assistant", "content": content}}));
    let rows = format_rows(&[json!({"choices": choices})]);
    let assertions = r#"{"required_components": ["Card"]}"#;
    let verdicts = check_with_file(assertions, &rows, &[]).parse_json_lines();
    assert_eq!(list_failed_keys(&verdicts[0]), ["required_components"]);
    assert_eq!(verdicts[0]["errors"][0]["turn"], 1);
    let outcomes = check_with_file(assertions, &rows, &["--per-turn"]).collect_outcomes();
    assert_eq!(outcomes, ["valid", "invalid assertion_failed"]);
}

#[test]
fn invalid_response_has_no_cascading_assertion_errors() {
    let rows = format_rows(&[json!({"response": INVALID_RESPONSE}), json!({"response": "Hello"})]);
    let output = check_with_file(r#"{"required_components": ["Text"]}"#, &rows, &[]);
    assert_eq!(
        output.collect_outcomes(),
        ["invalid unknown_component", "invalid assertion_failed"]
    );
}

#[test]
fn entries_are_matched_by_id_in_each_file_syntax() {
    let rows = format_rows(&["a", "b"].map(|id| json!({"id": id, "response": VALID_RESPONSE})));
    let rows = rows + &format_rows(&[json!({"id": 7, "response": VALID_RESPONSE})]);
    let entries = [
        json!({"id": "a", "assertions": {"required_text": ["a"]}}),
        json!({"id": 7, "assertions": {"requires_action": true}, "prompt": "A button."}),
    ];
    let yaml = "# Samples\n- name: a\n  description: A text.\n- name: 7\n  assertions:\n    \
        required_components:\n      - Button\n";
    let lines = format_rows(&entries);
    let utf16: Vec<_> =
        format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}\r\n", lines.replace('\n', "\r\n"));
    for file in
        [lines.into(), format!("{:#}", json!(entries)).into(), yaml.into(), utf16, windows.into()]
    {
        let output = check_with_file(file, &rows, &[]);
        assert_eq!(output.collect_outcomes(), ["valid", "valid", "invalid assertion_failed"]);
    }
}

#[test]
fn malformed_file_is_named_with_its_line() {
    let entry = r#"{"id": "a", "assertions": {}}"#;
    for (file, expected) in [
        (
            "{\n\"required_text\": [],\n\"required_component\": []}".into(),
            ["required_component`", "line 3"],
        ),
        ("{\n\"required_text\": \"Total\"}".into(), ["sequence", "line 2"]),
        ("{\"min_components\": -1}".into(), ["-1", "line 1"]),
        ("{}\n{}".into(), ["trailing", "line 2"]),
        (format!("{entry}\n\n{{\"id\": \"b\", }}"), ["comma", "line 3"]),
        (format!("{entry}\n{{\"id\": \"b\", \"asserts\": {{}}}}"), ["`assertions`", "line 2"]),
        (format!("{entry}\n{{\"id\": \"b\", \"assertions\": []}}"), ["an object", "line 2"]),
        (format!("{entry}\n{{\"id\": \"a\", \"assertions\": null}}"), ["repeats", "entry 2"]),
        ("- name: a\n  assertions:\n    text: [a]\n".into(), ["`text`", "line 3"]),
        ("- name: a\n".into(), ["no entry", "assertions"]),
        ("```json\n{}\n```".into(), ["not YAML", "line 1"]),
        (String::new(), ["no assertions", ""]),
    ] {
        let output = check_with_file(&file, "", &[]);
        assert_eq!((output.status, output.stdout.as_str()), (2, ""), "{file}");
        for part in expected.iter().chain(&["expected: "]) {
            assert!(output.stderr.contains(part), "{part} is not in {}", output.stderr);
        }
    }
}

#[test]
fn undeclared_name_is_an_error_of_the_assertions() {
    for (key, name, expected) in [
        ("forbidden_components", "Buton", r#"did you mean "Button"?"#),
        ("required_components", "TEXT", r#"did you mean "Text"?"#),
        ("requires_any_component", "Plant", "load its catalog"),
        ("message_types", "updateComponent", "use one of: createSurface"),
    ] {
        let assertions = json!({key: [name]});
        let row = json!({"id": "a", "response": VALID_RESPONSE, "assertions": assertions});
        let rows = format!("{row}\n");
        for file in [assertions.to_string(), row.to_string()] {
            let output = check_with_file(file, &rows, &[]);
            assert_eq!((output.status, output.stdout.as_str()), (2, ""), "{key}");
            assert!(output.stderr.contains(expected), "{}", output.stderr);
        }
        let outcomes = check_outcomes(&rows, &["--assertions-field", "assertions"]);
        assert_eq!(outcomes, ["unreadable bad_value"], "{key}");
    }
}

#[test]
fn name_may_be_declared_by_any_catalog_of_any_version() {
    let rows = format_rows(&[json!({"response": VALID_RESPONSE})]);
    let assertions = r#"{"forbidden_components": ["Plant", "MultipleChoice", "ChoicePicker"]}"#;
    let output = check_with_file(assertions, &rows, &["--catalog", "examples/garden_catalog.json"]);
    assert_eq!(output.collect_outcomes(), ["valid"]);
}

#[test]
fn assertions_that_find_no_record_fail_the_run() {
    let format_file = |ids: &[&str]| -> String {
        ids.iter().map(|id| format!("{}\n", json!({"id": id, "assertions": {}}))).collect()
    };
    let rows = format_rows(&["a", "b"].map(|id| json!({"id": id, "response": VALID_RESPONSE})));
    for (ids, expected_status) in [(&["x"][..], 2), (&["a", "x"], 2), (&["a", "b", "x"], 0)] {
        let output = check_with_file(format_file(ids), &rows, &[]);
        assert_eq!(output.status, expected_status, "{ids:?}");
        assert!(output.stderr.contains("match no record: x"), "{}", output.stderr);
    }
    let output = run_with_stdin(&["check", "--assertions-field", "absent"], &rows);
    assert_eq!(output.status, 2);
}

#[test]
fn field_has_an_object_or_its_text() {
    let values = [
        json!({"requires_action": true, "required_text": null}),
        json!(r#"{"required_text": ["a"]}"#),
        json!(null),
        json!({"required_txt": ["a"]}),
    ];
    let rows = values.map(|it| json!({"response": VALID_RESPONSE, "meta": {"expected": it}}));
    let flags = ["check", "--json", "--assertions-field", "meta.expected"];
    let output = run_with_stdin(&flags, format_rows(&rows));
    let expected = ["invalid assertion_failed", "valid", "valid", "unreadable bad_value"];
    assert_eq!(output.collect_outcomes(), expected);
    assert!(output.stdout.contains("unknown field `required_txt`"));
}

#[test]
fn turns_have_their_own_assertions() {
    let turns = json!([
        {"output": "Which size?", "expected": {"expect_no_ui": true}},
        {"output": VALID_RESPONSE, "expected": {"required_text": ["a"]}},
    ]);
    let rows = format_rows(&[json!({"steps": turns, "final": {"requires_action": true}})]);
    let check = |flags: &[&str]| {
        let common = ["check", "--json", "--field", "steps[].output", "--assertions-field"];
        run_with_stdin(&[&common, flags].concat(), &rows).collect_outcomes()
    };
    assert_eq!(check(&["steps[].expected", "--per-turn"]), ["no_ui", "valid"]);
    assert_eq!(check(&["steps[].expected"]), ["unreadable bad_value"]);
    assert_eq!(check(&["final", "--per-turn"]), ["no_ui", "invalid assertion_failed"]);
}

#[test]
fn expected_text_passes_and_counts_as_valid() {
    let directory = tempfile::tempdir().unwrap();
    let [summary, junit, keep] = ["summary", "junit", "keep"].map(|it| join_path(&directory, it));
    let rows = format_rows(&[json!({"response": "Hello"})]);
    for gate in [&[][..], &["--require-ui"], &["--min-valid", "1"]] {
        let flags = [&["--summary", &summary, "--junit", &junit, "--keep", &keep], gate].concat();
        let output = check_with_file(r#"{"expect_no_ui": true}"#, &rows, &flags);
        assert_eq!((output.status, output.stderr.as_str()), (0, ""));
        assert_eq!(output.parse_json_lines()[0]["score"], 1.0);
        let summary: Json = serde_json::from_slice(&super::read_file(&summary)).unwrap();
        assert_eq!((&summary["valid_rate"], &summary["no_ui"]), (&json!(1), &json!(1)));
        assert!(
            std::fs::read_to_string(&junit)
                .unwrap()
                .contains(r#"failures="0" errors="0" skipped="0""#)
        );
        assert_eq!(super::read_file(&keep), rows.as_bytes());
    }
}

#[test]
fn required_text_ignores_markdown_markers() {
    let response = r#"<a2ui>root = Text("**Total** due")</a2ui>"#;
    for (text, expected) in [("Total due", "valid"), ("Total paid", "invalid assertion_failed")] {
        let row = json!({"response": response, "expected": {"required_text": [text]}});
        let outcomes = check_outcomes(format!("{row}\n"), &["--assertions-field", "expected"]);
        assert_eq!(outcomes, [expected]);
    }
}
