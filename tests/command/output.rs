//! Which part of a model's raw output is its answer, and the help for common errors in it.

use super::*;

/// Returns the outcome of `response`, which must be the same whole and streamed.
fn check_response(response: &str) -> String {
    let row = json!({"response": response}).to_string();
    let mut whole = check_outcomes(&row, &[]);
    assert_eq!(whole, check_outcomes(&row, &["--stream", "--chunk-size", "3"]), "{response}");
    whole.remove(0)
}

#[test]
fn reasoning_before_answer_is_not_checked() {
    for (response, expected) in [
        (format!("<think>Use <a2ui> tags.</think>{VALID_RESPONSE}"), "valid"),
        (format!("\n<thinking>{VALID_RESPONSE}</thinking> Sorry."), "no_ui"),
        (format!("A draft: {VALID_RESPONSE}\n</think>\n\n{INVALID_RESPONSE}"), INVALID_OUTCOME),
        (format!("<think>{INVALID_RESPONSE}</think>{}", build_text_surface("body")), "valid"),
        (format!("<think>never closed {VALID_RESPONSE}"), "invalid truncated"),
        (r#"<a2ui>root = Txt("</think> is a tag")</a2ui>"#.into(), INVALID_OUTCOME),
    ] {
        assert_eq!(check_response(&response), expected, "{response}");
    }
    let untagged = get_verdict(
        &json!({"response": format!("<think>Hm.</think>{}", build_text_surface("body"))}),
    );
    assert_eq!(untagged["warnings"], json!([]));
    let located =
        get_verdict(&json!({"response": format!("<think>\nHm.\n</think>\n{INVALID_RESPONSE}")}));
    assert_eq!(located["errors"][0]["line"], 4);
}

#[test]
fn untagged_messages_are_found_after_a_colon_and_in_any_json_fence() {
    let invalid_messages = build_text_surface("huge");
    for response in [
        format!("Here: {invalid_messages} Bye."),
        format!("Here.\n```jsonc\n{invalid_messages}\n```"),
    ] {
        assert_eq!(check_response(&response), "invalid bad_value", "{response}");
    }
    assert_eq!(check_response(r#"Your data: {"name": "Ada"}"#), "no_ui");
}

#[test]
fn empty_block_is_no_ui() {
    assert_eq!(check_response("<a2ui-json>[]</a2ui-json>"), "no_ui");
}

#[test]
fn compact_syntax_error_uses_format_specific_message() {
    for (block, message, help) in [
        (r#"main = Text("a")"#, "does not exist", "to `root`"),
        (r#"root = Card(Text("a"), Text("b"))"#, "Card.weight is given a component", "Column(["),
        (
            r#"<body><ui-card id="root"><ui-divider/><ui-divider/></ui-card></body>"#,
            "a list",
            "one child",
        ),
    ] {
        let error =
            &get_verdict(&json!({"response": format!("<a2ui>{block}</a2ui>")}))["errors"][0];
        assert!(error["message"].as_str().unwrap().contains(message), "{error}");
        assert!(error["help"].as_str().unwrap().contains(help), "{error}");
    }
}

#[test]
fn hyphenated_path_and_guessed_key_are_reported() {
    let get_message = |block: &str, list: &str| {
        let verdict = get_verdict(&json!({"response": format!("<a2ui>{block}</a2ui>")}));
        verdict[list][0]["message"].as_str().unwrap().to_owned()
    };
    assert!(get_message("root = Text($/first-name)", "errors").starts_with("a path holds only"));
    let options = r#"(ChoicePicker :value $/v :options [(Option :id "a" :label "Apple")])"#;
    assert!(get_message(options, "warnings").contains("a key that the catalog lacks"));
}

#[test]
fn inspect_input_turns_set_up_state_and_are_not_checked() {
    let build_history_message =
        |content| json!({"role": "assistant", "content": content, "source": "input"});
    let update = r#"<a2ui>surface("main", update=true) root = Text("b")</a2ui>"#;
    for (messages, output, expected) in [
        (
            json!([build_history_message(VALID_RESPONSE), build_assistant_message("Sorry.")]),
            "Sorry.",
            "no_ui",
        ),
        (
            json!([
                build_history_message(INVALID_RESPONSE),
                build_history_message(VALID_RESPONSE),
                build_assistant_message(update)
            ]),
            update,
            "valid",
        ),
        (json!([build_history_message(VALID_RESPONSE)]), INVALID_RESPONSE, INVALID_OUTCOME),
        (json!([{"role": "user", "content": "Hi"}]), VALID_RESPONSE, "valid"),
    ] {
        let output = json!({"choices": [{"message": build_assistant_message(output)}]});
        let row = json!({"epoch": 1, "messages": messages, "output": output}).to_string();
        assert_eq!(
            [&[][..], &["--stream"]].map(|flags| check_outcomes(&row, flags)),
            [[expected]; 2],
            "{row}"
        );
    }
}

#[test]
fn summary_does_not_label_denied_code_as_warning() {
    let get_summary = |flags: &[&str]| {
        run_with_stdin(
            &[&["check", "-q"], flags].concat(),
            format!("Hi.\n{}", build_text_surface("body")),
        )
        .stdout
    };
    assert!(get_summary(&[]).contains("untagged (warning)"));
    assert!(get_summary(&["--deny", "untagged"]).contains("untagged\n"));
}

#[test]
fn json_output_escapes_c1_controls_and_bidirectional_overrides() {
    let text = "a\u{9b}2J\u{202e}\u{7f}é";
    let response = format!("{text}<a2ui>root = Text(\"{text}\", \"{text}\")</a2ui>");
    let row = format!("{}\n", json!({"id": text, "response": response}));
    for command in ["check", "replay", "render"] {
        let output = run_with_stdin(&[command, "--json"], &row);
        assert!(!output.stdout.contains(['\u{9b}', '\u{202e}', '\u{7f}']), "{}", output.stdout);
        assert_eq!(output.parse_json_lines()[0]["id"], text);
    }
}
