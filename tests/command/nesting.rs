//! Rows from several sources, written to one output, read back as the same records.

use super::*;

/// Returns the status, the error codes, and the turn and message counts of each record of `paths`.
fn list_verdicts(paths: &[&str], flags: &[&str]) -> Vec<String> {
    let output = run_command(&[&["check", "--json"], flags, paths].concat());
    let verdicts = output.parse_json_lines();
    let add_counts = |(verdict, outcome): (&Json, String)| {
        format!("{outcome} {} {}", verdict["turns"], verdict["messages"])
    };
    verdicts.iter().zip(output.collect_outcomes()).map(add_counts).collect()
}

/// Asserts that the output of each command on `paths` has the verdicts of `paths`.
fn assert_reads_back(paths: &[&str], flags: &[&str]) {
    let directory = tempfile::tempdir().unwrap();
    let output_path = join_path(&directory, "output.jsonl");
    let expected = list_verdicts(paths, flags);
    assert!(expected.len() >= paths.len(), "{expected:?}");
    for command in [&["fix"][..], &["convert", "--to", "express"]] {
        let output = run_command(&[command, flags, paths].concat());
        std::fs::write(&output_path, output.stdout).unwrap();
        let get_status = |verdict: &String| verdict.split(' ').next().unwrap().to_owned();
        let statuses: Vec<_> =
            list_verdicts(&[&output_path], flags).iter().map(get_status).collect();
        let is_at_least_as_valid =
            |(new, old): (&String, &String)| new == "valid" || *new == get_status(old);
        assert_eq!(statuses.len(), expected.len(), "{command:?}");
        assert!(statuses.iter().zip(&expected).all(is_at_least_as_valid), "{command:?}");
    }
    let rejected_path = join_path(&directory, "rejected.jsonl");
    let split_flags = ["check", "--keep", &output_path, "--reject", &rejected_path];
    run_command(&[&split_flags[..], flags, paths].concat());
    let (kept, rejected): (Vec<_>, Vec<_>) =
        expected.into_iter().partition(|it| it.starts_with("valid") || it.starts_with("no_ui"));
    assert_eq!(list_verdicts(&[&output_path], flags), kept);
    if rejected.is_empty() {
        assert_eq!(read_file(&rejected_path), b"");
    } else {
        assert_eq!(list_verdicts(&[&rejected_path], flags), rejected);
    }
}

fn write_file(directory: &tempfile::TempDir, name: &str, text: impl AsRef<[u8]>) -> String {
    let path = join_path(directory, name);
    std::fs::write(&path, text).unwrap();
    path
}

#[test]
fn every_layout_reads_back_from_one_output() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs");
    let mut paths: Vec<_> = std::fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path().to_str().unwrap().to_owned())
        .collect();
    paths.sort();
    // The second copy repeats every id, and the two orders start with different syntaxes.
    let mut paths: Vec<_> = paths.iter().chain(&paths).map(String::as_str).collect();
    assert_reads_back(&paths, &[]);
    paths.rotate_left(1);
    assert_reads_back(&paths, &[]);
    paths.reverse();
    assert_reads_back(&paths, &[]);
}

#[test]
fn nested_conversation_keeps_its_id_and_is_not_nested_again() {
    let path = "tests/inputs/ag_ui_activity.jsonl";
    let list_ids = |paths: &[&str]| -> Vec<Json> {
        let verdicts = run_command(&[&["check", "--json"], paths].concat()).parse_json_lines();
        verdicts.iter().map(|verdict| verdict["id"].clone()).collect()
    };
    let nested = run_command(&["fix", path, path]).stdout;
    let directory = tempfile::tempdir().unwrap();
    let nested_path = write_file(&directory, "nested.jsonl", &nested);
    assert_eq!(list_ids(&[&nested_path]), list_ids(&[path, path]));
    assert_eq!(run_command(&["fix", &nested_path, &nested_path]).stdout, nested.repeat(2));
}

#[test]
fn session_is_nested_only_if_an_earlier_source_has_it() {
    let format_session = |session: &str| {
        let question = json!({"session": session, "role": "user", "content": "Hi"});
        let answer =
            json!({"session": session, "role": "assistant", "content": format_response("body")});
        format!("{question}\n{answer}\n")
    };
    let directory = tempfile::tempdir().unwrap();
    let first = write_file(&directory, "first.jsonl", format_session("a"));
    let second = write_file(&directory, "second.jsonl", format_session("b") + &format_session("a"));
    let flags = ["--session-field", "session"];
    assert_reads_back(&[&first, &second], &flags);
    assert_reads_back(&[&first, &first], &flags);

    let output = run_command(&["fix", "--session-field", "session", &first, &second]).stdout;
    let nested = output.strip_prefix(&(format_session("a") + &format_session("b"))).unwrap();
    let nested: Json = serde_json::from_str(nested).unwrap();
    assert_eq!(nested["id"], "a");
    assert_eq!(nested["conversation_rows"].as_array().unwrap().len(), 2);
}

#[test]
fn events_are_nested_if_dropped_rows_would_hide_them() {
    let format_log = |thread: &str, variant: &str| {
        let start = json!({"type": "RUN_STARTED", "threadId": thread, "runId": thread});
        let text = json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": thread, "delta": format_response(variant)});
        let end = json!({"type": "RUN_FINISHED", "threadId": thread, "runId": thread});
        format!("{start}\n{text}\n{end}\n")
    };
    let rows = format_row("row", "body").repeat(20);
    let log = format_log("first", "huge") + &rows + &format_log("second", "body");
    let directory = tempfile::tempdir().unwrap();
    assert_reads_back(&[&write_file(&directory, "log.jsonl", log)], &[]);
}

#[test]
fn error_event_stays_a_failure() {
    let directory = tempfile::tempdir().unwrap();
    let mut log = read_file("tests/inputs/anthropic.sse");
    log.extend(b"event: error\ndata: upstream timed out\n\n");
    let path = write_file(&directory, "log.sse", log);
    assert!(list_verdicts(&[&path], &[]).iter().any(|it| it.contains("request_failed")));
    assert_reads_back(&[&path, &path], &[]);
}

#[test]
fn malformed_lines_are_written_unchanged() {
    let row = format_row("a", "body");
    let text = format!("{row}{row}{row}id: 1\n: comment\ndata: {row}{row}");
    let directory = tempfile::tempdir().unwrap();
    let path = write_file(&directory, "rows.jsonl", &text);
    assert_eq!(run_command(&["fix", &path, &path]).stdout, text.repeat(2));
}

#[test]
fn output_beside_nested_rows_is_checked() {
    let rows = json!([{"response": VALID_RESPONSE}]);
    let nested = json!({"id": "a", "conversation_rows": rows});
    assert_eq!(check_outcomes(format!("{nested}\n"), &[]), ["valid"]);
    let with_response = json!({"conversation_rows": rows, "response": INVALID_RESPONSE});
    assert_eq!(check_outcomes(format!("{with_response}\n"), &[]), [INVALID_OUTCOME]);
    let with_field = json!({"conversation_rows": rows, "ui": INVALID_RESPONSE});
    assert_eq!(check_outcomes(format!("{with_field}\n"), &["--field", "ui"]), [INVALID_OUTCOME]);
}
