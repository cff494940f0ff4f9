//! Model output is validated or reported, and never skipped.

use super::*;

/// Returns the outcome of `row`, which must be the same when it is streamed.
fn check_row(row: Json, flags: &[&str]) -> String {
    let outcomes = check_outcomes(row.to_string(), flags);
    assert_eq!(
        outcomes,
        check_outcomes(row.to_string(), &[flags, &["--stream"]].concat()),
        "{row}"
    );
    outcomes.join(", ")
}

#[test]
fn every_block_outside_reasoning_is_checked() {
    let invalid_json = build_text_surface("huge");
    for (response, expected) in [
        (
            format!(
                "{}\n```js\nconst ui = {};\n```",
                format_response("body"),
                json!([{"updateDataModel": {}}])
            ),
            "invalid bad_version missing_property",
        ),
        (format!("<json>{invalid_json}</json>"), "invalid bad_value"),
        (
            format!(
                "{VALID_RESPONSE}<a2ui_express>surface(\"b\") root = Txt(\"a\")</a2ui_express>"
            ),
            INVALID_OUTCOME,
        ),
        ("```python\nroot = Column([a])\na = Txt(\"a\")\n```".into(), INVALID_OUTCOME),
        (invalid_json.to_string().replace('"', "'"), "invalid syntax"),
        (format!("{INVALID_RESPONSE}\n<think>\nChecking.\n</think>\nDone."), INVALID_OUTCOME),
        (format!("<think>a</think>{VALID_RESPONSE}<think>{INVALID_RESPONSE}</think>"), "valid"),
        (format!("{VALID_RESPONSE} I skipped the <think> step.\n(Note: nothing else.)"), "valid"),
        (format!("{VALID_RESPONSE} Send `{{\"deleteSurface\": {{...}}}}` to close it."), "valid"),
        (format!("Send `{invalid_json}` first."), "unreadable unknown_message"),
    ] {
        assert_eq!(check_row(json!({"response": response}), &[]), expected, "{response}");
    }
    assert_eq!(
        check_row(json!({"response": VALID_RESPONSE}), &["--format", "json"]),
        "invalid syntax"
    );
}

#[test]
fn a2ui_in_no_block_is_named_by_its_path() {
    let row = json!({"messages": [build_assistant_message(VALID_RESPONSE), build_assistant_message("Try this.\nsurface(\"s\")\nand so on")]});
    let error = &get_verdict(&row)["errors"][0];
    assert!(error["message"].as_str().unwrap().starts_with("messages[1].content: "), "{error}");
    assert_eq!((&error["turn"], &error["line"]), (&json!(1), &json!(2)));
}

#[test]
fn stop_at_the_token_limit_is_truncated_unless_the_output_is_usable() {
    for (text, finish_reason, expected) in [
        ("Here is".into(), "length", "invalid truncated"),
        ("Here is".into(), "stop", "no_ui"),
        ("".into(), "length", "invalid truncated"),
        (" \n".into(), "stop", "invalid empty_response"),
        ("<think>Hm.</think>".into(), "stop", "invalid empty_response"),
        (format!("{VALID_RESPONSE} Enjoy y"), "length", "valid"),
        (format!("{VALID_RESPONSE}<a2ui-js"), "stop", "invalid truncated"),
        (format!("{VALID_RESPONSE}\n<think>Hm"), "stop", "invalid truncated"),
    ] {
        let row = json!({"choices": [{"message": build_assistant_message(&text), "finish_reason": finish_reason}]});
        assert_eq!(check_row(row.clone(), &[]), expected, "{text}");
        assert_eq!(check_row(row, &["--field", "choices[0].message.content"]), expected, "{text}");
    }
}

#[test]
fn answer_is_empty_only_if_all_its_messages_are() {
    let user = json!({"role": "user", "content": "Hi"});
    let search =
        json!({"role": "assistant", "content": "", "tool_calls": [{"name": "search", "args": {}}]});
    assert_eq!(
        check_row(
            json!({"messages": [search, build_assistant_message(VALID_RESPONSE), build_assistant_message("")]}),
            &[]
        ),
        "valid"
    );
    assert_eq!(
        check_row(
            json!({"messages": [build_assistant_message(VALID_RESPONSE), user, build_assistant_message("")]}),
            &[]
        ),
        "invalid empty_response"
    );
}

#[test]
fn empty_file_is_a_record() {
    for content in ["", " \n", "[]"] {
        assert_eq!(check_outcomes(content, &[]), ["invalid empty_response"], "{content:?}");
    }
}

#[test]
fn failed_http_response_is_quoted() {
    let output =
        run_with_stdin(&["check", "--json"], "HTTP/2 429\r\n\r\n{\"error\": \"slow down\"}");
    assert_eq!(output.collect_outcomes(), ["unreadable request_failed"]);
    assert!(output.stdout.contains("429") && output.stdout.contains("slow down"));
}

#[test]
fn last_turn_flag_ignores_errors_in_earlier_turns() {
    let row = json!({"turns": [{"parsed": null}, {"parsed": {"text": VALID_RESPONSE}}]});
    let flags = ["--field", "turns[].parsed.text", "--last-turn"];
    assert_eq!(check_row(row.clone(), &flags[..2]), "unreadable missing_property");
    assert_eq!(check_row(row, &flags), "valid");
}

#[test]
fn wrapper_object_is_read_with_no_warning_and_is_not_converted() {
    for key in ["a2ui", "a2ui_messages", "messages"] {
        let wrapper = json!({"text_response": "Hi", key: build_text_surface("body")});
        for response in [wrapper.to_string(), format!("```json\n{wrapper:#}\n```")] {
            let row = json!({"response": response});
            let verdict = get_verdict(&row);
            assert_eq!(
                (&verdict["status"], &verdict["warnings"]),
                (&json!("valid"), &json!([])),
                "{row}"
            );
            assert_eq!(check_row(row.clone(), &[]), "valid");
            assert_eq!(run_with_stdin(&["convert", "--to", "atom"], row.to_string()).status, 1);
        }
    }
}

#[test]
fn unknown_layout_is_shown_once_with_the_paths_of_its_a2ui() {
    let rows = format!("{}\n", json!({"steps": [{"ui": VALID_RESPONSE}]})).repeat(50);
    for command in ["check", "replay", "render"] {
        let output = run_with_stdin(&[command], &rows);
        assert_eq!(
            (output.status, output.stdout.matches("steps[].ui").count()),
            (1, 1),
            "{command}"
        );
        assert!(output.stdout.contains("49 more row(s)"), "{command}");
    }
    assert_eq!(check_outcomes(&rows, &["--field", "steps[].ui"]), ["valid"; 50]);
}

#[test]
fn call_without_catalog_uses_loaded_or_aliased_catalog() {
    let directory = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|id| {
        let path = join_path(&directory, id);
        std::fs::write(&path, json!({"catalogId": id, "components": {id: {}}}).to_string())
            .unwrap();
        format!("--catalog={path}")
    });
    let arguments =
        json!({"surfaceId": "s", "components": [{"id": "root", "component": "second"}]});
    let call = json!({"name": "render_a2ui", "arguments": arguments});
    for row in [call.clone(), json!({"response": format!("<tool_call>{call}</tool_call>")})] {
        assert_eq!(check_row(row.clone(), &[&second]), "valid");
        assert_eq!(check_row(row.clone(), &[&first, &second]), INVALID_OUTCOME);
        assert_eq!(check_row(row, &[&first, &second, "--catalog-alias=basic=second"]), "valid");
    }
}

#[test]
fn legacy_basic_catalog_ids_are_read_with_warning() {
    for name in ["basic_catalog.json", "standard_catalog.json"] {
        let row = json!({"response": format_response("body").replace("catalogs/basic/catalog.json", name)});
        assert_eq!(get_verdict(&row)["warnings"][0]["code"], "legacy_catalog_id");
        assert_eq!(check_row(row.clone(), &[]), "valid");
        assert_eq!(check_row(row, &["--deny", "legacy_catalog_id"]), "invalid legacy_catalog_id");
    }
}

#[test]
fn convert_rewrites_partial_events_and_their_aggregate() {
    let converted =
        run_command(&["convert", "--to", "atom", "tests/inputs/adk_events.jsonl"]).stdout;
    assert_eq!(check_outcomes(&converted, &[]), ["valid", "invalid bad_value", "no_ui"]);
    assert_eq!(
        run_with_stdin(&["check", "--json"], converted).parse_json_lines()[0]["format"],
        "atom"
    );
}

#[test]
fn edited_recording_is_not_checked_as_model_text() {
    let recording = std::fs::read_to_string("tests/inputs/a2a_task_list.json").unwrap();
    let recording = format!("{:#}", recording.parse::<serde_json::Value>().unwrap());
    let check = |text: String| run_with_stdin(&["check", "--json"], text).collect_outcomes();
    let expected = check(recording.clone());
    assert_eq!(check(format!("```json\n{recording}\n```\n")), expected);
    assert_eq!(check(format!("// saved from ListTasks\n{recording}")), expected);
    let unclosed = recording.trim_end().strip_suffix('}').unwrap();
    assert_eq!(check(format!("{unclosed},\n}}")), ["unreadable syntax"]);
}

#[test]
fn events_after_other_rows_are_grouped_or_unreadable() {
    let events = String::from_utf8(read_file("tests/inputs/ag_ui_activity.jsonl")).unwrap();
    let expected = check_outcomes(&events, &[]);
    let log_lines = "{\"level\": \"info\", \"msg\": \"starting\"}\n".repeat(20);
    assert!(check_outcomes(log_lines + &events, &[]).ends_with(&expected));

    let outcomes = check_outcomes(format_row("a", "body").repeat(16) + &events, &[]);
    assert_eq!(outcomes[16..], vec!["unreadable bad_value"; events.lines().count()]);
}
