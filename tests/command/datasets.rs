//! `dedupe` and `stats`.

use super::*;

fn format_text_row(id: usize, text: usize) -> String {
    let response = format!("Answer {id}. <a2ui>root = Text(\"{text}\")</a2ui>");
    format!("{}\n", json!({"id": id, "response": response, "padding": "x".repeat(2000)}))
}

#[test]
fn dedupe_keeps_the_first_row_at_any_thread_count() {
    // Several buffers, so that duplicates are in other batches than their first rows.
    let rows: Vec<_> = (0..1500).map(|id| format_text_row(id, id * id % 701)).collect();
    for threads in ["1", "3"] {
        let output = run_with_stdin(&["dedupe", "-j", threads], rows.concat());
        assert_eq!(output.status, 0);
        assert!(output.stdout == rows[..351].concat());
        assert!(output.stderr.contains("351 distinct row(s) kept, 1149 duplicate(s) dropped"));
    }
}

#[test]
fn dedupe_keeps_and_reports_rows_without_a_fingerprint() {
    let valid = format_row("a", "body").replace('\n', "\r\n");
    let others = [format_row("b", "huge"), "{\"response\": \"Hello\"}\n".into(), "{\"a\n".into()];
    let oversized = format_row(&"c".repeat(3000), "body");
    let kept = valid + &others.concat().repeat(2) + &oversized;
    let input = format!("{kept}{}", format_row("d", "body").trim_end());
    let output = run_with_stdin(&["dedupe", "--max-record-size", "2k"], input);
    assert_eq!((output.status, output.stdout), (1, kept));
    for expected in
        ["b: not compared: bad_value", "5 row(s) are invalid", "2 row(s) display nothing"]
    {
        assert!(output.stderr.contains(expected), "{}", output.stderr);
    }
}

#[test]
fn dedupe_drops_what_a_test_set_has() {
    let directory = tempfile::tempdir().unwrap();
    let [tests, prose, absent] = ["tests", "prose", "absent"].map(|it| join_path(&directory, it));
    std::fs::write(&tests, json!({"response": r#"<a2ui>(Text "1")</a2ui>"#}).to_string()).unwrap();
    std::fs::write(&prose, r#"{"response": "Hello"}"#).unwrap();
    let rows = [(0, 1), (1, 2), (2, 1), (3, 2)].map(|(id, text)| format_text_row(id, text));
    let output = run_with_stdin(&["dedupe", "--against", &tests], rows.concat());
    assert_eq!((output.status, &output.stdout), (0, &rows[1]));
    assert!(output.stderr.contains("1 duplicate(s) dropped, 2 dropped as found in --against"));
    for path in [&prose, &absent, "-"] {
        let output = run_with_stdin(&["dedupe", "--against", path], rows.concat());
        assert_eq!((output.status, output.stdout.as_str()), (2, ""), "{path}");
    }
}

fn format_stats_rows() -> String {
    let button =
        r#"<a2ui>root = Button(Text(formatNumber(1)), "primary", Event("go\u001b"))</a2ui>"#;
    let responses = [VALID_RESPONSE, VALID_RESPONSE, INVALID_RESPONSE, button, "Hello"];
    responses.map(|it| format!("{}\n", json!({"response": it}))).concat() + &format_row("a", "body")
}

#[test]
fn stats_counts_what_is_used_and_lists_the_rest() {
    let output = run_with_stdin(&["stats", "--json"], format_stats_rows());
    assert_eq!((output.status, output.stdout.lines().count()), (0, 1));
    let stats = output.parse_json_lines().remove(0);
    let expected = json!({
        "records": 6, "valid": 4, "invalid": 1, "no_ui": 1, "distinct": 3, "duplicates": 1,
        "protocols": {"1.0": 4, "v0.9": 1}, "formats": {"express": 4, "json": 1},
        "components": {"Text": 4, "Button": 1, "Txt": 1}, "undeclared_components": ["Txt"],
        "functions": {"formatNumber": 1}, "depths": {"1": 3, "2": 1},
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&stats[key], value, "{key}");
    }
    assert_eq!(stats["properties"]["Text"], json!({"text": 4, "variant": 1}));
    assert_eq!(stats["unused_properties"], json!({"Button": ["checks"]}));
    assert_eq!(stats["sizes"]["components"]["mean"], 1.25);
    assert_eq!(stats["unused_components"].as_array().unwrap().len(), 16);
    let unused_functions = stats["unused_functions"].as_array().unwrap();
    assert!(
        unused_functions.contains(&json!("email"))
            && !unused_functions.contains(&json!("formatNumber"))
    );
}

#[test]
fn stats_prints_proportional_bars() {
    let text = run_with_stdin(&["stats"], format_stats_rows()).stdout;
    let bars = format!("  Text    4  {}\n  Button  1  {}▌\n", "█".repeat(30), "█".repeat(7));
    assert!(text.contains(&format!("components (2 of the 18 declared types):\n{bars}")), "{text}");
    assert!(!text.contains('\u{1b}'));
    assert_eq!(run_with_stdin(&["stats"], r#"{"response": "Hello"}"#).status, 1);
}

#[test]
fn stats_fails_if_a_record_is_unreadable() {
    let output = run_with_stdin(&["stats", "--json"], format_stats_rows() + "{\"response\": \n");
    assert_eq!(output.status, 1);
    assert_eq!(output.parse_json_lines()[0]["unreadable"], 1);
    assert!(output.stderr.contains("omit 1 unreadable record(s)"), "{}", output.stderr);
}

#[test]
fn stats_merges_batches() {
    let rows: String = (0..1500).map(|id| format_text_row(id, id % 700)).collect();
    let stats = run_with_stdin(&["stats", "--json", "-j", "3"], rows).parse_json_lines().remove(0);
    assert_eq!((&stats["distinct"], &stats["duplicates"]), (&json!(700), &json!(800)));
    assert_eq!(stats["properties"], json!({"Text": {"text": 1500}}));
}
