//! `render` and `check --lint`, run as a user runs them.

use a2ui_batch::Protocol;
use serde_json::{Value as Json, json};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Runs the command on `path`. Returns the exit status, standard output and standard error.
fn run_on_path(arguments: &[&str], path: &Path) -> (i32, String, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_a2ui-batch")).args(arguments).arg(path).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

fn run_on_rows(arguments: &[&str], rows: &[Json]) -> (i32, String, String) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("rows.jsonl");
    std::fs::write(&path, rows.iter().map(|row| format!("{row}\n")).collect::<String>()).unwrap();
    run_on_path(arguments, &path)
}

fn parse_json_lines(text: &str) -> Vec<Json> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn format_response(surface: &str, components: Json, data: Json) -> String {
    let messages = json!([
        {"version": "v0.9", "createSurface": {"surfaceId": surface, "catalogId": Protocol::V0_9.basic_catalog_id()}},
        {"version": "v0.9", "updateComponents": {"surfaceId": surface, "components": components}},
        {"version": "v0.9", "updateDataModel": {"surfaceId": surface, "value": data}},
    ]);
    format!("<a2ui-json>{messages}</a2ui-json>")
}

fn build_order_row() -> Json {
    let price = json!({"call": "formatString", "args": {"value": "${name}: ${formatCurrency(value: price, currency: 'EUR')}"}});
    let rule = json!({"condition": {"call": "email", "args": {"value": {"path": "/mail"}}}, "message": "Not an address."});
    let components = json!([
        {"id": "root", "component": "Column", "align": "center", "children": ["lines", "mail"]},
        {"id": "lines", "component": "List", "children": {"componentId": "line", "path": "/lines"}},
        {"id": "line", "component": "Text", "text": price},
        {"id": "mail", "component": "TextField", "label": "Email", "value": {"path": "/mail"}, "checks": [rule]},
    ]);
    let data = json!({"mail": "a@", "lines": [{"name": "Tea", "price": 3.5}, {"name": "Urn", "price": 1200}]});
    json!({"id": "r1", "response": format_response("order", components, data)})
}

#[test]
fn outline_shows_resolved_values() {
    let expected = r#"r1 (valid)
  surface order
    Column #root
      List #lines
        Text #line "Tea: €3.50"
        Text #line "Urn: €1,200.00"
      TextField #mail "Email" value="a@"
        ! error: Not an address.

"#;
    assert_eq!(run_on_rows(&["render"], &[build_order_row()]), (0, expected.into(), String::new()));
}

#[test]
fn json_output_has_data_and_localized_tree() {
    let (status, stdout, _) =
        run_on_rows(&["render", "--json", "--locale", "de-DE"], &[build_order_row()]);
    let surface = &parse_json_lines(&stdout)[0]["surfaces"]["order"];
    let node = json!({"id": "line", "component": "Text", "props": {"text": "Urn: 1.200,00\u{a0}€"}, "children": []});
    assert_eq!((status, &surface["data"]["mail"]), (0, &json!("a@")));
    assert_eq!(surface["tree"]["props"], json!({"align": "center"}));
    assert_eq!(surface["tree"]["children"][0]["children"][1], node);
}

#[test]
fn every_row_is_reported_and_invalid_row_fails_run() {
    let rows = [
        json!({"response": "Only prose."}),
        json!({"response": "<a2ui-json>[{"}),
        build_order_row(),
    ];
    let (status, stdout, _) = run_on_rows(&["render", "--json"], &rows);
    let statuses: Vec<_> =
        parse_json_lines(&stdout).iter().map(|row| row["status"].clone()).collect();
    assert_eq!((status, json!(statuses)), (1, json!(["no_ui", "invalid", "valid"])));
    assert_eq!(parse_json_lines(&stdout)[1]["surfaces"], json!({}));
}

#[test]
fn chat_mode_renders_surfaces_of_every_turn() {
    let build_turn = |surface, text| {
        let components = json!([{"id": "root", "component": "Text", "text": text}]);
        json!({"role": "assistant", "content": format_response(surface, components, json!({}))})
    };
    let row = json!({"messages": [build_turn("a", "old"), build_turn("b", "other"), build_turn("a", "new")]});
    let (_, stdout, _) = run_on_rows(&["render", "--json", "--state", "chat"], &[row]);
    let get_text =
        |id: &str| parse_json_lines(&stdout)[0]["surfaces"][id]["tree"]["props"]["text"].clone();
    assert_eq!([get_text("a"), get_text("b")], ["new", "other"]);
}

#[test]
fn unknown_locale_is_usage_error() {
    let (status, stdout, stderr) =
        run_on_rows(&["render", "--locale", "klingon!"], &[build_order_row()]);
    assert_eq!((status, stdout.as_str()), (2, ""));
    assert!(stderr.contains("--locale") && stderr.contains("en-US"), "{stderr}");
}

#[test]
fn control_characters_in_model_text_are_escaped() {
    let control_text = "a\u{1b}[2J\u{9b}31m\u{7f}\u{202e}\r\nb";
    let components = json!([
        {"id": "root", "component": "Column", "children": [control_text]},
        {"id": control_text, "component": "TextField", "label": control_text, "value": "",
            "checks": [{"condition": {"path": control_text}, "message": control_text}]},
    ]);
    let rows = [
        json!({"id": control_text, "response": format_response(control_text, components, json!({}))}),
    ];
    let outline = run_on_rows(&["render"], &rows).1;
    let json = run_on_rows(&["render", "--json"], &rows).1;
    for stdout in [&outline, &json] {
        assert!(
            !stdout.contains(|c: char| c == '\u{202e}' || (c.is_control() && c != '\n')),
            "{stdout:?}"
        );
    }
    assert!(outline.contains(r#""a\u001b[2J\u009b31m\u007f\u202e\r\nb""#), "{outline}");
    assert_eq!(
        parse_json_lines(&json)[0]["surfaces"][control_text]["tree"]["children"][0]["props"]["label"],
        control_text
    );
}

fn get_data_directory() -> PathBuf {
    std::env::var_os("A2UI_DATA").expect("A2UI_DATA names the data directory").into()
}

#[test]
#[ignore = "needs A2UI_DATA"]
fn official_examples_have_no_warning() {
    for protocol in Protocol::ALL {
        let examples = get_data_directory().join("spec").join(protocol.name()).join("examples");
        let verdicts = parse_json_lines(&run_on_path(&["check", "--lint", "--json"], &examples).1);
        assert!(verdicts.len() >= 30, "{protocol}");
        for verdict in verdicts {
            assert_eq!(verdict["warnings"], json!([]), "{}", verdict["source"]);
        }
    }
}

#[test]
#[ignore = "needs A2UI_DATA"]
fn reported_errors_get_expected_verdicts() {
    let path = get_data_directory().join("../cases/field_faults.jsonl");
    let rows = parse_json_lines(&std::fs::read_to_string(&path).unwrap());
    let verdicts = parse_json_lines(&run_on_path(&["check", "--lint", "--json"], &path).1);
    assert_eq!(verdicts.len(), rows.len());
    let matches_row = |row: &Json, verdict: &Json| {
        let has_all = |key: &str| {
            let diagnostics = verdict[key].as_array().unwrap();
            row[key]
                .as_array()
                .unwrap()
                .iter()
                .all(|code| diagnostics.iter().any(|diagnostic| diagnostic["code"] == *code))
        };
        verdict["status"] == row["expect"]
            && has_all("errors")
            && has_all("warnings")
            && (row["warnings"] != json!([]) || verdict["warnings"] == json!([]))
    };
    // `cases/responses.jsonl` expects that a legacy id of the basic catalog is accepted, and that a
    // tree that expands past 10,000 nodes is not.
    let is_superseded =
        |row: &Json| row["id"] == "old_catalog_id" || row["id"] == "shared_children";
    let pairs = rows.iter().zip(&verdicts);
    let mismatches =
        pairs.filter(|(row, verdict)| !is_superseded(row) && !matches_row(row, verdict));
    assert_eq!(mismatches.map(|(_, verdict)| verdict).collect::<Vec<_>>(), [&Json::Null; 0]);
}

#[test]
fn last_v0_8_data_delta_is_complete_and_dotted_path_resolves() {
    let text = json!({"id": "r", "component": {"Text": {"text": {"path": "user.c"}}}});
    let entries = json!(["c", "d", "e"].map(|key| json!({"key": key, "valueString": key})));
    let tree = json!({"surfaceUpdate": {"surfaceId": "s", "components": [text]}});
    let begin = json!({"beginRendering": {"surfaceId": "s", "root": "r"}});
    let data = format!(r#"{{"surfaceId":"s","path":"/user","contents":{entries}}}"#);
    let block = format!(r#"<a2ui-json>[{tree},{begin},{{"dataModelUpdate":{data}}}]</a2ui-json>"#);
    let rows = [json!({"response": block})];
    let parts = parse_json_lines(&run_on_rows(&["replay", "--json", "--chunk-size", "1"], &rows).1);
    let updates = parts.iter().filter_map(|part| part["a2ui"][0].get("dataModelUpdate"));
    let updates: Vec<_> = updates.map(|update| &update["contents"]).collect();
    assert_eq!(updates[0], &json!([entries[0]]));
    assert_eq!(updates.last(), Some(&&entries));
    let surface =
        &parse_json_lines(&run_on_rows(&["render", "--json"], &rows).1)[0]["surfaces"]["s"];
    assert_eq!(surface["tree"]["props"]["text"], "c");
}
