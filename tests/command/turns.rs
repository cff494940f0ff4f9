//! Every command interprets the turns of a record as `check` does, and help names options as
//! the caller's interface does.

use crate::{
    INVALID_RESPONSE, VALID_RESPONSE, build_assistant_message, build_command, build_text_surface,
    check_outcomes, run_with_stdin,
};
use a2ui_batch::{Catalogs, Checker, Diagnostic, Input, ReplayOptions, Source, Status};
use serde_json::{Value as Json, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

/// Returns a chat whose first turn is `history`, and whose second is `response`.
fn build_chat(history: &str, response: &str) -> String {
    let messages = json!([
        {"role": "assistant", "source": "input", "content": history},
        {"role": "assistant", "content": response},
    ]);
    format!("{}\n", json!({"messages": messages}))
}

#[test]
fn convert_leaves_an_invalid_history_turn_unchanged() {
    let row = build_chat(INVALID_RESPONSE, VALID_RESPONSE);
    assert_eq!(check_outcomes(&row, &[]), ["valid"]);

    let output = run_with_stdin(&["convert", "--to", "json"], &row);
    assert_eq!(output.status, 0, "{}", output.stderr);
    let messages = &output.parse_json_lines()[0]["messages"];
    assert_eq!(messages[0]["content"], INVALID_RESPONSE);
    assert!(messages[1]["content"].as_str().unwrap().starts_with("<a2ui-json>"));
    assert_eq!(check_outcomes(&output.stdout, &[]), ["valid"]);
}

#[test]
fn convert_reports_the_error_that_check_reports() {
    let row = build_chat(r#"<a2ui>root = Text("a"</a2ui>"#, INVALID_RESPONSE);
    assert_eq!(check_outcomes(&row, &[]), ["invalid unknown_component"]);

    let output = run_with_stdin(&["convert", "--to", "json"], &row);
    assert_eq!(output.status, 1);
    assert_eq!(output.stdout, row);
    assert!(output.stderr.contains("not converted: unknown_component"), "{}", output.stderr);
}

/// Stops the server, also when an assertion fails.
struct ServerProcess(Child);

impl Drop for ServerProcess {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn serve_includes_an_invalid_record_of_an_event_log() {
    let path = "tests/inputs/a2a_0_3.jsonl";
    let mut command = build_command(&["serve", "--json", "--port", "0", "--include-invalid", path]);
    let mut server = ServerProcess(command.spawn().unwrap());
    let mut first_line = String::new();
    BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut first_line).unwrap();
    let status: Json = serde_json::from_str(&first_line).unwrap();
    let address = status["url"].as_str().unwrap().strip_prefix("http://").unwrap();

    let mut connection = TcpStream::connect(address).unwrap();
    let request =
        format!("GET /stream?record=bad HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\n\r\n");
    connection.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    connection.read_to_string(&mut response).unwrap();
    assert!(response.starts_with("HTTP/1.1 200"), "{response}");
    assert!(response.contains(r#""variant":"huge""#), "{response}");
}

#[test]
fn checker_streams_if_its_stream_option_is_set() {
    let mut checker = Checker::new(Catalogs::basic());
    assert_eq!(checker.check(VALID_RESPONSE).stream, None);

    checker.stream = Some(ReplayOptions::new(1.try_into().ok()));
    let verdict = checker.check(VALID_RESPONSE);
    assert_eq!(verdict.status, Status::Valid);
    assert_eq!(verdict.stream.unwrap().chunks, VALID_RESPONSE.len());
    assert!(checker.check(INVALID_RESPONSE).errors[0].chunk.is_some());
}

const UNKNOWN_CATALOG: &str =
    r#"{"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": "shop"}}"#;

#[test]
fn library_help_names_fields_and_methods() {
    let checker = Checker::new(Catalogs::basic());
    let help = checker.check(UNKNOWN_CATALOG).errors.remove(0).help.unwrap();
    let expected = "load it with Catalogs::with_basic, or map it with Catalogs::alias to one of: ";
    assert!(help.starts_with(expected), "{help}");

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "{\"unknown_key\": 1}\n").unwrap();
    let mut errors = Vec::new();
    a2ui_batch::run(
        &Input::new(vec![Source::File(file.path().into())]),
        None,
        |arena, record, errors: &mut Vec<Diagnostic>| {
            errors.extend(checker.check_record(arena, record).errors);
        },
        |batch| {
            errors.extend(batch.output);
            batch.failure.map_or(Ok(()), Err)
        },
    )
    .unwrap();
    assert!(errors[0].help.as_ref().unwrap().ends_with("with Input::field"), "{errors:?}");
}

#[test]
fn help_of_every_command_names_flags() {
    let response = format!("<a2ui-json>[{UNKNOWN_CATALOG}]</a2ui-json>");
    let rows = format!("{}\n{{\"unknown_key\": 1}}\n", json!({"response": response}));
    for arguments in [
        &["check"][..],
        &["check", "--json", "--stream"],
        &["replay"],
        &["replay", "--json"],
        &["replay", "--json", "--keep-going"],
        &["render", "--json"],
        &["convert", "--to", "express"],
    ] {
        let output = run_with_stdin(arguments, &rows);
        let text = output.stdout + &output.stderr;
        for expected in ["with --catalog, or map it with --catalog-alias to", "with --field"] {
            assert!(text.contains(expected), "{arguments:?}: {text}");
        }
    }
}

#[test]
fn repeated_begin_rendering_keeps_the_components_of_its_turn() {
    let build_row = |later_component: Json| {
        let first_component = json!({"Text": {"text": {"literalString": "one"}}});
        let messages = [first_component, later_component].map(|component| {
            let components = json!([{"id": "root", "component": component}]);
            let block = json!([
                {"surfaceUpdate": {"surfaceId": "s", "components": components}},
                {"beginRendering": {"surfaceId": "s", "root": "root"}},
            ]);
            let answer = build_assistant_message(&format!("<a2ui-json>{block}</a2ui-json>"));
            [json!({"role": "user", "content": "q"}), answer]
        });
        format!("{}\n", json!({"messages": messages.concat()}))
    };
    let dangling = build_row(json!({"Card": {"child": "missing"}}));
    assert_eq!(check_outcomes(dangling, &[]), ["invalid dangling_child"]);

    let row = build_row(json!({"Text": {"text": {"literalString": "two"}}}));
    let migrated = run_with_stdin(&["convert", "--to-protocol", "1.0"], &row);
    assert_eq!(migrated.status, 0, "{}", migrated.stderr);
    for row in [row, migrated.stdout] {
        assert!(run_with_stdin(&["render"], row).stdout.contains("\"two\""));
    }
}

#[test]
fn log_that_is_written_as_a_row_stays_a_log() {
    let [create, update] = [0, 1].map(|index| build_text_surface("body")[index].clone());
    let action = json!({"version": "v0.9", "action": {"name": "go", "surfaceId": "s"}});
    let messages = json!([create, update, action, update]);
    for log in [format!("{create}\n{update}\n{action}\n{update}\n"), format!("{messages:#}")] {
        for command in ["fix", "dedupe"] {
            let output = run_with_stdin(&[command], &log);
            assert_eq!(output.parse_json_lines()[0]["messages"], messages);
            assert_eq!(check_outcomes(output.stdout, &[]), ["valid"]);
        }
    }
}
