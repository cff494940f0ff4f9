//! A provider's result with several choices: each is checked in a state of its own.

use super::*;

const UPDATE_RESPONSE: &str = r#"<a2ui>surface("main", update=true) root = Text("b")</a2ui>"#;

fn build_choices(texts: &[&str]) -> Json {
    texts.iter().map(|text| json!({"message": build_assistant_message(text)})).collect()
}

/// Returns a verdict's status and number of turns, and the turn of each error and warning.
fn summarize_verdict(verdict: &Json) -> Json {
    let collect_turns = |key: &str| -> Json {
        verdict[key]
            .as_array()
            .unwrap()
            .iter()
            .map(|diagnostic| diagnostic["turn"].clone())
            .collect()
    };
    json!([verdict["status"], verdict["turns"], collect_turns("errors"), collect_turns("warnings")])
}

/// Returns the same choices as each provider stores or streams them.
fn format_layouts(texts: &[&str]) -> [String; 4] {
    let build_candidate = |text: &str| json!({"content": {"parts": [{"text": text}]}});
    let format_stream = |event: &dyn Fn(usize, &str) -> Json| {
        let halves = [0, 1].into_iter().flat_map(|half| {
            let chunks = texts.iter().map(move |text| <[_; 2]>::from(text.split_at(9))[half]);
            chunks.enumerate()
        });
        halves.map(|(index, chunk)| format!("data: {}\n\n", event(index, chunk))).collect()
    };
    let candidates: Json = texts.iter().map(|text| build_candidate(text)).collect();
    [
        json!({"custom_id": "a", "response": {"body": {"choices": build_choices(texts)}}})
            .to_string(),
        json!({"key": "a", "response": {"candidates": candidates}}).to_string(),
        format_stream(&|index, chunk| {
            let choice = json!({"index": index, "delta": {"content": chunk}});
            json!({"id": "a", "object": "chat.completion.chunk", "choices": [choice]})
        }),
        format_stream(&|index, chunk| {
            let mut candidate = build_candidate(chunk);
            candidate["index"] = index.into();
            json!({"responseId": "a", "candidates": [candidate]})
        }),
    ]
}

#[test]
fn each_choice_is_checked_independently() {
    for (texts, expected) in [
        ([VALID_RESPONSE, VALID_RESPONSE, VALID_RESPONSE], json!(["valid", 3, [], []])),
        ([VALID_RESPONSE, "Nothing to show.", INVALID_RESPONSE], json!(["invalid", 3, [2], []])),
        (["Nothing to show.", VALID_RESPONSE, UPDATE_RESPONSE], json!(["invalid", 3, [2], []])),
    ] {
        for file in format_layouts(&texts) {
            for flags in [&["check", "--json"][..], &["check", "--json", "--stream"]] {
                let verdicts = run_with_stdin(flags, &file).parse_json_lines();
                assert_eq!(
                    (verdicts.len(), &summarize_verdict(&verdicts[0])),
                    (1, &expected),
                    "{file}"
                );
            }
        }
    }
}

#[test]
fn blocked_choice_makes_the_record_unreadable() {
    let blocked = json!({"finishReason": "SAFETY"});
    let valid = json!({"content": build_assistant_message(VALID_RESPONSE)});
    for candidates in [json!([blocked, valid]), json!([valid, blocked]), json!([blocked, blocked])]
    {
        let row = json!({"response": {"candidates": candidates}});
        assert_eq!(check_outcomes(row.to_string(), &[]), ["unreadable request_failed"]);
    }
}

#[test]
fn each_choice_starts_from_transcript_state() {
    let row = json!({"messages": [build_assistant_message(VALID_RESPONSE)], "choices": build_choices(&[UPDATE_RESPONSE, UPDATE_RESPONSE])});
    assert_eq!(summarize_verdict(&get_verdict(&row)), json!(["valid", 4, [], []]));
    let last =
        run_with_stdin(&["check", "--json", "--last-turn"], row.to_string()).parse_json_lines();
    assert_eq!(summarize_verdict(&last[0]), json!(["invalid", 2, [0, 1], []]));
    // This transcript already ends with the first choice, which the second replaces.
    let row = json!({"messages": [build_assistant_message(VALID_RESPONSE)], "choices": build_choices(&[VALID_RESPONSE, UPDATE_RESPONSE])});
    assert_eq!(summarize_verdict(&get_verdict(&row)), json!(["invalid", 2, [1], []]));
}

#[test]
fn session_continues_from_first_choice() {
    let rows = [
        build_choices(&[VALID_RESPONSE, UPDATE_RESPONSE]),
        build_choices(&[UPDATE_RESPONSE, UPDATE_RESPONSE]),
    ];
    let rows = rows.map(|choices| format!("{}\n", json!({"s": 1, "choices": choices}))).concat();
    let verdicts =
        run_with_stdin(&["check", "--json", "--session-field", "s"], rows).parse_json_lines();
    assert_eq!(summarize_verdict(&verdicts[0]), json!(["invalid", 5, [2], []]));
}

#[test]
fn transcript_size_counts_once_per_choice() {
    let row = json!({"messages": [build_assistant_message(&"x".repeat(1000))], "choices": build_choices(&[VALID_RESPONSE; 5])});
    let check_with_limit = |limit| check_outcomes(row.to_string(), &["--max-record-size", limit]);
    assert_eq!(
        [check_with_limit("5000"), check_with_limit("4000")],
        [["valid"], ["unreadable limit"]]
    );
}

#[test]
fn convert_rewrites_every_choice_and_render_shows_the_first() {
    let texts = [VALID_RESPONSE, r#"<a2ui>root = Text("b")</a2ui>"#];
    let repeated = json!({"messages": [build_assistant_message(VALID_RESPONSE)], "choices": build_choices(&texts)}).to_string();
    for file in format_layouts(&texts).into_iter().chain([repeated]) {
        let converted = run_with_stdin(&["convert", "--to", "atom"], &file);
        assert!(converted.status == 0 && !converted.stdout.contains("root ="), "{file}");
        let verdicts = run_with_stdin(&["check", "--json", "--format", "atom"], converted.stdout)
            .parse_json_lines();
        assert_eq!(summarize_verdict(&verdicts[0]), json!(["valid", 2, [], []]), "{file}");
        let rendered = run_with_stdin(&["render", "--json"], &file).parse_json_lines();
        assert_eq!(rendered[0]["surfaces"]["main"]["tree"]["props"]["text"], "a");
    }
}
