//! `stage`, `--require-ui`, `--facts`, `--feedback` and `--per-turn`.

use super::*;
use a2ui_batch::generate::{GenerateOptions, ResponseGenerator};
use a2ui_batch::{Catalogs, Checker, Fingerprint, Protocol};

fn build_message(key: &str, body: Json) -> Json {
    json!({"version": "v0.9", key: body})
}

fn build_deletion() -> Json {
    build_message("deleteSurface", json!({"surfaceId": "s"}))
}

fn build_data_update(value: i64) -> Json {
    build_message("updateDataModel", json!({"surfaceId": "s", "path": "/a", "value": value}))
}

fn format_block(messages: &[Json]) -> String {
    format!("<a2ui-json>{}</a2ui-json>", json!(messages))
}

fn format_conversation(id: &str, turns: &[&str]) -> String {
    let messages = turns.iter().flat_map(|content| {
        [json!({"role": "user", "content": "Next."}), build_assistant_message(content)]
    });
    format!("{}\n", json!({"id": id, "messages": Json::from_iter(messages)}))
}

fn compute_fingerprint(response: &str) -> Option<Fingerprint> {
    let mut checker = Checker::new(Catalogs::basic());
    checker.adds_facts = true;
    checker.check(response).facts.unwrap().fingerprint
}

#[test]
fn each_diagnostic_has_its_stage() {
    let rows = [
        "{\"response\": \n".into(),
        format_conversation("a", &["<a2ui-json>[{} {}]</a2ui-json>"]),
        format_row("b", "huge"),
        format_conversation("c", &["<a2ui>root = Card(absent)</a2ui>"]),
        format_conversation("d", &[&format_block(&[build_data_update(1)])]),
    ];
    let verdicts = run_with_stdin(&["check", "--json"], format_row("z", "body") + &rows.concat());
    let verdicts = verdicts.parse_json_lines();
    let stages: Vec<_> = verdicts[1..].iter().map(|it| &it["errors"][0]["stage"]).collect();
    assert_eq!(stages, ["input", "syntax", "schema", "graph", "lifecycle"]);
}

#[test]
fn require_ui_fails_a_record_that_draws_and_changes_nothing() {
    let surface = build_text_surface("body");
    let (create, components) = (&surface[0], &surface[1]);
    let history = format_block(&[create.clone(), components.clone(), build_data_update(1)]);
    let changed = &build_text_surface("caption")[1];
    for (has_history, messages, expected) in [
        (false, vec![build_deletion()], "no_ui"),
        (false, vec![create.clone(), build_data_update(1)], "no_ui"),
        (false, vec![create.clone(), components.clone(), build_deletion()], "no_ui"),
        (true, vec![components.clone(), build_data_update(1)], "no_ui"),
        (true, vec![changed.clone()], "valid"),
        (true, vec![build_data_update(2)], "valid"),
        (true, vec![build_deletion()], "valid"),
    ] {
        let first_turn = if has_history { &history } else { "Hello" };
        let row = format_conversation("a", &[first_turn, &format_block(&messages)]);
        for flags in [&[][..], &["--stream"]] {
            let arguments = [&["check", "--json", "--per-turn", "--require-ui"], flags].concat();
            assert_eq!(run_with_stdin(&arguments, &row).collect_outcomes()[1], expected, "{row}");
            if !has_history {
                let arguments = [&["check", "--require-ui"], flags].concat();
                let output = run_with_stdin(&arguments, format_row("b", "body") + &row);
                assert_eq!(output.status, 1, "{row}");
            }
        }
        assert_eq!(check_outcomes(&row, &[]), ["valid"]);
    }
}

#[test]
fn facts_list_what_a_record_uses() {
    let response = r#"<a2ui>
$/items = [{price: 2}]
root = Column([List(_template($/items, price)), open, send])
price = Text(formatNumber($price))
open = Button(Text("Open"), "primary", openUrl("https://example.com/"))
send = Button(Text($/label), "primary", Event("send"))
</a2ui>"#;
    let rows = format_conversation("a", &[response]) + &format_row("b", "huge") + "{\n";
    let verdicts = run_with_stdin(&["check", "--facts"], rows).parse_json_lines();
    let mut facts = verdicts[0]["facts"].clone();
    assert_eq!(facts["fingerprint"].take().as_str().unwrap().len(), 32);
    let expected = json!({
        "components": {"Button": 2, "Column": 1, "List": 1, "Text": 3},
        "bindings": ["/items", "/label", "price"], "actions": ["openUrl", "send"],
        "functions": ["formatNumber", "openUrl"], "fingerprint": null,
    });
    assert_eq!(facts, expected);
    assert_eq!(verdicts[1]["facts"]["components"], json!({"Text": 1}));
    assert_eq!(verdicts[1]["facts"]["fingerprint"], Json::Null);
    assert_eq!(verdicts[2]["facts"]["components"], json!({}));
    assert!(get_verdict(&json!({"response": response})).get("facts").is_none());
}

/// Users store fingerprints, so a change of this value needs an entry in the changelog.
#[test]
fn fingerprint_is_stable() {
    let response = "<a2ui>\n$/a = [1, 2.5, true, null]\nroot = Card(Text($/a/0))</a2ui>";
    assert_eq!(
        compute_fingerprint(response).unwrap().to_string(),
        "f3fc77ae9b17cc9a8c29897200bd1a43"
    );
}

#[test]
fn fingerprint_ignores_surrounding_text_format_ids_order_and_version() {
    let expected = compute_fingerprint(
        "<a2ui>\n$/a = 1\n$/b = 2\nroot = Row([x, x, y])\nx = Text(\"x\")\ny = Text($/a)</a2ui>",
    );
    let build_update = |components| {
        build_message("updateComponents", json!({"surfaceId": "s", "components": components}))
    };
    let messages = [
        build_text_surface("body")[0].clone(),
        build_message("updateDataModel", json!({"surfaceId": "s", "path": "/b", "value": 2.0})),
        build_update(json!([
            {"id": "third", "component": "Text", "text": {"path": "/a"}},
            {"id": "x", "component": "Text", "text": "x"},
            {"id": "second", "component": "Text", "text": "x"},
        ])),
        build_data_update(1),
        build_update(
            json!([{"id": "root", "component": "Row", "children": ["x", "second", "third"]}]),
        ),
    ];
    let response = format!("Sure. {} Done.", format_block(&messages));
    assert!(expected.is_some());
    assert_eq!(compute_fingerprint(&response), expected);
    for (old, new) in [
        (r#"["x","second","third"]"#, r#"["x","third","second"]"#),
        (r#""value":1"#, r#""value":"1""#),
        (r#""path":"/b""#, r#""path":"/c""#),
        (r#""text":"x""#, r#""text":"second""#),
        ("Row", "Column"),
    ] {
        let fingerprint = compute_fingerprint(&response.replacen(old, new, 1));
        assert!(fingerprint.is_some() && fingerprint != expected, "{new}");
    }
}

#[test]
fn fingerprint_of_a_generated_response_is_the_same_in_every_format() {
    let generator = ResponseGenerator::new(Catalogs::basic(), GenerateOptions::default()).unwrap();
    let rows: String = (0..30)
        .map(|index| format!("{}\n", json!({"response": generator.generate_response(index).text})))
        .collect();
    let list_fingerprints = |rows: &str| -> Vec<String> {
        let verdicts = run_with_stdin(&["check", "--facts"], rows).parse_json_lines();
        verdicts.iter().map(|it| it["facts"]["fingerprint"].as_str().unwrap().into()).collect()
    };
    let expected = list_fingerprints(&rows);
    assert_eq!(std::collections::BTreeSet::from_iter(&expected).len(), 30);
    for format in ["express", "elemental", "atom"] {
        let converted = run_with_stdin(&["convert", "--to", format], &rows).stdout;
        assert_ne!(converted, rows);
        assert_eq!(list_fingerprints(&converted), expected, "{format}");
    }
}

#[test]
fn fingerprint_of_a_conversation_includes_replaced_surfaces() {
    let [body, caption] = ["body", "caption"].map(format_response);
    let deletion = format_block(&[build_deletion()]);
    let rows = [&[&*body][..], &[&body, &deletion], &[&caption, &body], &[&deletion]];
    let rows = rows.map(|turns| format_conversation("a", turns)).concat();
    for state in ["auto", "chat"] {
        let verdicts = run_with_stdin(&["check", "--facts", "--state", state], &rows);
        let verdicts = verdicts.parse_json_lines();
        let fingerprints: Vec<_> = verdicts.iter().map(|it| &it["facts"]["fingerprint"]).collect();
        assert!(fingerprints[0].is_string() && fingerprints[0] == fingerprints[1]);
        assert!(fingerprints[2].is_string() && fingerprints[0] != fingerprints[2]);
        assert!(fingerprints[3].is_null());
    }
}

#[test]
fn feedback_addresses_the_model() {
    let unknown_catalog =
        format_response("body").replace(Protocol::V0_9.basic_catalog_id(), "shop");
    let responses = [
        &format_response("huge"),
        "<a2ui-json>[{\"version\": \"1.0\"\n  \"a\": 1}]</a2ui-json>",
        "<a2ui-json>[{\"version\": ",
        &unknown_catalog,
        "Hello",
        VALID_RESPONSE,
    ];
    let rows = responses.map(|response| format_conversation("a", &[response])).concat();
    let verdicts = run_with_stdin(&["check", "--feedback"], rows).parse_json_lines();
    let texts: Vec<_> = verdicts.iter().map(|it| it["feedback"].as_str().unwrap()).collect();
    let expected_parts = [
        "\n- component \"root\": Text.variant is \"huge\"; use one of: h1",
        "\"1.0\" \"a\": 1}]",
        "shorten the response",
        "catalogId",
        "draws and changes nothing",
    ];
    for (text, expected) in texts.iter().zip(expected_parts) {
        assert!(text.contains(expected) && !text.contains("--"), "{text}");
    }
    assert_eq!(texts[5], "");
}

fn format_dialogues() -> [String; 2] {
    let [valid, invalid] = ["body", "huge"].map(format_response);
    let update = format_block(&[build_data_update(1)]);
    [
        format_conversation("a", &[&valid, "Anything else?", &update]),
        format_conversation("b", &[&update, &valid, &invalid]),
    ]
}

#[test]
fn per_turn_gives_each_turn_a_verdict_with_carried_state() {
    let rows = format_dialogues().concat() + "{\n";
    for flags in [&[][..], &["--stream"]] {
        let output = run_with_stdin(&[&["check", "--json", "--per-turn"], flags].concat(), &rows);
        #[rustfmt::skip]
        let expected = [
            "valid", "no_ui", "valid", "invalid unknown_surface", "valid", "invalid bad_value",
            "unreadable syntax",
        ];
        assert_eq!(output.collect_outcomes(), expected);
        let verdicts = output.parse_json_lines();
        let collect = |key| Json::from_iter(verdicts.iter().map(|it| it[key].clone()));
        assert_eq!(collect("turn"), json!([0, 1, 2, 0, 1, 2, null]));
        assert_eq!(collect("messages"), json!([2, 0, 1, 1, 2, 2, 0]));
        assert_eq!(collect("score"), json!([1.0, 0.0, 1.0, 0.2, 1.0, 0.5, 0.0]));
        assert_eq!(verdicts[5]["warnings"][0]["code"], "recreated_surface");
        assert_eq!(verdicts[2]["chunks"].is_number(), !flags.is_empty());
    }
    let denied = check_outcomes(&rows, &["--per-turn", "--deny", "recreated_surface"]);
    assert_eq!(denied[4..6], ["valid", "invalid bad_value recreated_surface"]);
}

#[test]
fn per_turn_lists_errors_after_the_limit_of_a_record() {
    let many_errors = format_block(&vec![json!(1); 1001]);
    let row = format_conversation("a", &[&many_errors, INVALID_RESPONSE]);
    assert_eq!(check_outcomes(row, &["--per-turn"])[1], INVALID_OUTCOME);
}

#[test]
fn per_turn_counts_turns_and_keeps_whole_rows() {
    let directory = tempfile::tempdir().unwrap();
    let names = ["--keep", "--reject", "--junit", "--summary", "--report"];
    let paths = names.map(|name| join_path(&directory, name));
    let mut arguments = vec!["check", "--per-turn", "--metric", "tokens"];
    arguments.extend(names.iter().zip(&paths).flat_map(|(name, path)| [*name, path]));
    let rows = format_dialogues().map(|row| row.replacen('{', r#"{"tokens": 10, "#, 1));
    let output = run_with_stdin(&arguments, rows.concat());
    assert!(output.stdout.contains("6 turns: 3 valid, 2 invalid, 1 no_ui"), "{}", output.stdout);
    assert!(output.stdout.contains("id b, turn 0"), "{}", output.stdout);

    let [kept, rejected, junit, summary, report] =
        paths.map(|path| std::fs::read_to_string(path).unwrap());
    assert_eq!([kept, rejected], rows);
    assert!(junit.contains(r#"tests="6" failures="2""#) && junit.contains(r#"name="b (turn 2)""#));
    let summary: Json = serde_json::from_str(&summary).unwrap();
    assert_eq!(
        (&summary["records"], &summary["metrics"]["tokens"]["sum"]),
        (&json!(6), &json!(20))
    );
    assert!(report.contains("Text.variant is") && report.contains("does not exist"));
    assert!(report.contains("b (turn 2)"));
}

#[test]
fn diff_matches_verdicts_by_turn() {
    let directory = tempfile::tempdir().unwrap();
    let [valid, invalid] = ["body", "huge"].map(format_response);
    let paths = [("old", [&*valid, &valid]), ("new", [&valid, &invalid])].map(|(name, turns)| {
        let row = format_conversation("a", &turns);
        let path = join_path(&directory, name);
        std::fs::write(&path, run_with_stdin(&["check", "--json", "--per-turn"], row).stdout)
            .unwrap();
        path
    });
    let changes = run_command(&["diff", "--json", &paths[0], &paths[1]]).parse_json_lines();
    assert_eq!(changes.len(), 1);
    assert_eq!((&changes[0]["change"], &changes[0]["turn"]), (&json!("broke"), &json!(1)));
}
