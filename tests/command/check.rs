//! The verdicts, exit statuses and terminal output of `check`.

use super::*;
use std::io::Read;

#[test]
fn example_dataset_gets_expected_verdicts() {
    let output = run_command(&["check", "--json", EXAMPLE_DATASET]);
    let valid = ["valid"; 6];
    let others = [
        "no_ui",
        "invalid bad_value",
        "invalid dangling_child",
        "invalid wrong_type unknown_property",
        "invalid truncated",
    ];
    assert_eq!(output.collect_outcomes(), [&valid[..], &others].concat());
    assert_eq!(output.status, 1);
    let first = json!({"id": "train", "source": EXAMPLE_DATASET, "row": 1, "status": "valid", "score": 1.0, "errors": [], "warnings": [],
        "format": "json", "protocol": "v0.9", "turns": 1, "messages": 3, "components": 7, "depth": 4});
    assert_eq!(output.parse_json_lines()[0], first);
}

#[test]
fn diagnostics_are_printed_with_source_line_and_summary() {
    let stdout = run_command(&["check", EXAMPLE_DATASET]).stdout;
    for expected in [
        "error[bad_value]: Text.variant is \"huge\"",
        "transcripts.jsonl:8 (id huge-title, line ",
        "^^^^^^",
        "help: did you mean \"title\"?",
        "11 records: 6 valid (1 repaired), 4 invalid (1 truncated), 1 no_ui, 0 unreadable",
        "pass rate: 60.0%, 6 of 10",
    ] {
        assert!(stdout.contains(expected), "{expected} is not in {stdout}");
    }
}

#[test]
fn output_is_independent_of_thread_count() {
    let data = read_file(EXAMPLE_DATASET).repeat(60);
    for arguments in [
        &["check"][..],
        &["check", "--all-diagnostics"],
        &["check", "--json"],
        &["replay", "--json"],
    ] {
        let [serial, parallel] = ["1", "5"]
            .map(|threads| run_with_stdin(&[arguments, &["-j", threads]].concat(), &data).stdout);
        assert!(serial == parallel && serial.len() > 5_000, "{arguments:?}");
    }
}

#[test]
fn malformed_row_is_unreadable_and_later_rows_are_read() {
    let data = [
        b"{\"id\": \n",
        format_row("a", "body").as_bytes(),
        b"\n{\"response\": \"\xff\"}\n{\"response\": null}\n{\"answer\": 1}\n",
        format_row("b", "body").as_bytes(),
    ]
    .concat();
    let output = run_with_stdin(&["check", "--json"], data);
    let expected = [
        "unreadable syntax",
        "valid",
        "unreadable syntax",
        "unreadable wrong_type",
        "unreadable missing_property",
        "valid",
    ];
    assert_eq!(output.collect_outcomes(), expected);
    assert_eq!(
        output.parse_json_lines().iter().map(|verdict| verdict["row"].clone()).collect::<Vec<_>>(),
        [1, 2, 4, 5, 6, 7]
    );
    assert!(output.stdout.contains("its fields are: answer") && output.stdout.contains("--field"));
}

#[test]
fn exit_status_distinguishes_pass_failure_and_error() {
    assert_eq!(run_with_stdin(&["check"], format_row("a", "body")).status, 0);
    assert_eq!(run_with_stdin(&["check"], format_row("a", "huge")).status, 1);
    assert_eq!(run_with_stdin(&["check"], "Only prose.").status, 1);
    assert_eq!(run_with_stdin(&["check"], "").status, 1);
    let missing = run_command(&["check", "--json", "nowhere.jsonl", EXAMPLE_DATASET]);
    assert_eq!((missing.status, missing.parse_json_lines().len()), (2, 11));
    assert!(missing.stderr.contains("nowhere.jsonl: No such file"), "{}", missing.stderr);
}

#[test]
fn record_over_limit_is_rejected_and_next_is_read() {
    let long = json!({"response": "x".repeat(3_000_000)}).to_string();
    let data = format!("{}{long}\n{}", format_row("a", "body"), format_row("b", "body"));
    assert_eq!(
        check_outcomes(&data, &["--max-record-size", "1M"]),
        ["valid", "unreadable limit", "valid"]
    );
    assert_eq!(check_outcomes(&data, &[]), ["valid", "no_ui", "valid"]);
    let list = format!("[{},{long},{}]", format_row("a", "body"), format_row("b", "body"));
    assert_eq!(
        check_outcomes(list, &["--max-record-size", "1M"]),
        ["valid", "unreadable limit", "valid"]
    );
    let deep = "[".repeat(100_000);
    let nested = format!(
        "{}{{\"response\": {deep}\n{}\n",
        format_row("a", "body"),
        json!({"response": format!("<a2ui-json>{deep}</a2ui-json>")})
    );
    assert_eq!(check_outcomes(nested, &[]), ["valid", "unreadable limit", "invalid limit"]);
}

#[test]
fn catalogs_are_loaded_aliased_and_validated() {
    let catalog = "examples/garden_catalog.json";
    let data = "examples/garden.jsonl";
    assert_eq!(
        run_command(&["check", "--json", data]).collect_outcomes(),
        ["invalid unknown_catalog"]
    );
    assert_eq!(
        run_command(&["check", "--json", "--catalog", catalog, data]).collect_outcomes(),
        ["valid"]
    );
    let renamed = format_row("a", "body").replace("catalogs/basic/catalog", "old");
    assert_eq!(
        check_outcomes(
            renamed,
            &["--catalog-alias", "https://a2ui.org/specification/v0_9/old.json=basic"]
        ),
        ["valid"]
    );
    assert_eq!(
        check_outcomes(format_row("a", "body"), &["--protocol", "1.0"]),
        ["invalid bad_version bad_version"]
    );

    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "bad.json");
    for (text, cause) in [
        ("{", "not JSON"),
        (r#"{"components": {}}"#, "no \"catalogId\""),
        (
            r#"{"catalogId": "x", "components": {"A": {"properties": {"p": {"$ref": "https://example.org/far.json"}}}}}"#,
            "far.json",
        ),
        (
            r#"{"catalogId": "x", "components": {"A": {"properties": {"p": {"pattern": "("}}}}}"#,
            "A: p:",
        ),
    ] {
        std::fs::write(&path, text).unwrap();
        let output = run_command(&["check", "--catalog", &path, EXAMPLE_DATASET]);
        assert!(
            output.status == 2
                && output.stderr.contains("bad.json")
                && output.stderr.contains(cause),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn control_characters_in_model_text_are_escaped() {
    let control_row = json!({"id": "\u{1b}]0;id\u{7}", "response": format!("\u{1b}[2J\u{9b}{}", format_response("\u{1b}[31m\u{202e}").replace('\n', " "))});
    for command in ["check", "replay"] {
        let mut child = build_command(&[command]).env("CLICOLOR_FORCE", "1").spawn().unwrap();
        child.stdin.take().unwrap().write_all(control_row.to_string().as_bytes()).unwrap();
        let stdout = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        assert!(stdout.contains("bad_value"));
        assert!(
            ["\u{1b}]", "\u{1b}[2J", "\u{1b}[31m", "\u{9b}", "\u{202e}", "\u{7}"]
                .iter()
                .all(|sequence| !stdout.contains(sequence)),
            "{stdout:?}"
        );
    }
}

#[test]
fn closed_pipe_ends_run_without_error() {
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "long.jsonl");
    for (variant, status) in [("body", 0), ("huge", 1)] {
        std::fs::write(&path, format_row("a", variant).repeat(5000)).unwrap();
        let mut child = build_command(&["check", "--json", &path]).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(status), &b""[..]));
    }
}

#[test]
fn thresholds_set_exit_status() {
    let get_status =
        |flags: &[&str]| run_command(&[&["check", "-q", EXAMPLE_DATASET], flags].concat()).status;
    assert_eq!(
        [
            get_status(&["--min-valid", "0.6"]),
            get_status(&["--min-valid", "60%"]),
            get_status(&["--min-valid", "61%"])
        ],
        [0, 0, 1]
    );
    assert_eq!(get_status(&["--min-valid", "0.6", "--require-ui"]), 1);
    assert_eq!(get_status(&["--min-valid", "60"]), 2);
    for stream in [&[][..], &["--stream"]] {
        assert_eq!(
            run_command(
                &[&["check", "--json", "--deny", "repaired", EXAMPLE_DATASET], stream].concat()
            )
            .collect_outcomes()[5],
            "invalid repaired"
        );
    }
    let with_text_row = format_row("a", "body") + "{\"response\": \"Hello.\"}\n";
    assert_eq!(
        [
            run_with_stdin(&["check"], &with_text_row).status,
            run_with_stdin(&["check", "--require-ui"], &with_text_row).status
        ],
        [0, 1]
    );
}
