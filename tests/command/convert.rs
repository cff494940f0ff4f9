//! `convert`, run as a user runs it.

use serde_json::{Value as Json, json};
use std::process::Command;

const EXPRESS: &str = "Hi.\n<a2ui>\nsurface(\"s\")\nroot = Text(\"a\")\n</a2ui> Bye.";
const ATOM: &str = "Hi.\n<a2ui>\n(surface \"s\")\n(Text :text \"a\")\n</a2ui> Bye.";

/// Runs the command on a file `name` with the content `input`. Returns the exit status, standard
/// output and standard error.
fn run_on_file(arguments: &[&str], name: &str, input: impl AsRef<[u8]>) -> (i32, Vec<u8>, String) {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join(name), input).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_a2ui-batch"));
    let output = command.current_dir(&directory).args(arguments).arg(name).output().unwrap();
    (output.status.code().unwrap(), output.stdout, String::from_utf8(output.stderr).unwrap())
}

fn convert_file(target_format: &str, name: &str, input: &str) -> String {
    let (status, rows, stderr) = run_on_file(&["convert", "--to", target_format], name, input);
    assert_eq!(status, 0, "{stderr}");
    String::from_utf8(rows).unwrap()
}

#[test]
fn only_the_blocks_of_a_row_change() {
    let format_row = |response| {
        format!(
            "{{ \"n\": 1.50, \"prompt\": {}, \"response\":  {} , \"é\": \"\\u00e9\"}}\r\n",
            json!(EXPRESS),
            json!(response)
        )
    };
    let (status, rows, stderr) =
        run_on_file(&["convert", "--to", "atom"], "a.jsonl", format_row(EXPRESS));
    assert_eq!((status, String::from_utf8(rows).unwrap()), (0, format_row(ATOM)));
    let sizes = format!("{} bytes before, {} after", EXPRESS.len(), ATOM.len());
    assert!(stderr.contains(&sizes), "{stderr}");
}

#[test]
fn every_format_pair_preserves_rendered_output() {
    let examples = include_str!("../../examples/formats.jsonl").split_inclusive('\n');
    let valid: String = examples.filter(|row| !row.contains("fault")).collect();
    let render_rows = |rows: &str| {
        String::from_utf8(run_on_file(&["render"], "a.jsonl", rows).1)
            .unwrap()
            .replace(", context: {}", "")
    };
    assert!(render_rows(&valid).contains("Sign up"));
    for source_format in ["json", "express", "elemental", "atom"] {
        let rows = convert_file(source_format, "a.jsonl", &valid);
        for target_format in ["json", "express", "elemental", "atom"] {
            assert_eq!(
                render_rows(&convert_file(target_format, "a.jsonl", &rows)),
                render_rows(&valid),
                "{source_format} to {target_format}"
            );
        }
    }
}

#[test]
fn rows_that_cannot_be_converted_pass_through_and_are_reported() {
    let no_root =
        r#"<a2ui-json>[{"version": "1.0", "createSurface": {"surfaceId": "s"}}]</a2ui-json>"#;
    let old = r#"<a2ui-json>[{"deleteSurface": {"surfaceId": "s"}}]</a2ui-json>"#;
    let rows = [
        ("invalid", "<a2ui>(Nope)</a2ui>"),
        ("no-root", no_root),
        ("old", old),
        ("prose", "Hello."),
    ];
    let mut input: Vec<u8> = rows
        .map(|(id, response)| format!("{}\n", json!({"id": id, "response": response})))
        .concat()
        .into();
    input.extend(b"{\"broken\xff\n");
    let (status, output, stderr) = run_on_file(&["convert", "--to", "express"], "a.jsonl", &input);
    assert_eq!((status, output), (1, input));
    for expected in [
        "invalid: not converted: unknown_component",
        "with no root",
        "v0.8",
        "a.jsonl:5",
        "4 not converted",
    ] {
        assert!(stderr.contains(expected), "{expected:?} is not in {stderr}");
    }
}

#[test]
fn chat_is_converted_turn_by_turn() {
    let format_chat = |first, second| {
        let turns =
            [("system", EXPRESS), ("assistant", first), ("user", "Again."), ("assistant", second)];
        json!({"messages": turns.map(|(role, content)| json!({"role": role, "content": content}))})
            .to_string()
            + "\n"
    };
    let update = "<a2ui>\n(updateDataModel \"s\" :path \"/a\" :value 1)\n</a2ui>";
    assert_eq!(
        convert_file(
            "atom",
            "a.jsonl",
            &format_chat(EXPRESS, "<a2ui>surface(\"s\") $/a = 1</a2ui>")
        ),
        format_chat(ATOM, update)
    );
}

#[test]
fn chunks_stay_chunks() {
    let chunks = [&EXPRESS[..9], "", &EXPRESS[9..30], &EXPRESS[30..]];
    let row: Json = serde_json::from_str(&convert_file(
        "atom",
        "a.jsonl",
        &json!({"chunks": chunks}).to_string(),
    ))
    .unwrap();
    let chunks: Vec<_> =
        row["chunks"].as_array().unwrap().iter().map(|chunk| chunk.as_str().unwrap()).collect();
    assert_eq!((chunks.len(), chunks.concat()), (4, ATOM.into()));
}

#[test]
fn records_without_source_line_become_rows() {
    let parse_response =
        |rows: String| serde_json::from_str::<Json>(&rows).unwrap()["response"].clone();
    assert_eq!(parse_response(convert_file("atom", "a.md", EXPRESS)), ATOM);
    let delete = json!([{"version": "v0.9", "deleteSurface": {"surfaceId": "s"}}]);
    for input in [delete.clone(), json!([{"response": delete}])] {
        assert_eq!(
            parse_response(convert_file("express", "a.json", &format!("{input:#}"))),
            "<a2ui>\ndeleteSurface(\"s\")\n</a2ui>"
        );
    }
}

#[test]
fn multi_row_conversation_keeps_its_rows() {
    let format_rows = |response| {
        let rows = [
            json!({"chat": 1, "response": response, "n": 1}),
            json!({"chat": 1, "response": "Bye."}),
        ];
        rows.map(|row| format!("{row}\n")).concat()
    };
    let (status, output, stderr) = run_on_file(
        &["convert", "--to", "atom", "--session-field", "chat"],
        "a.jsonl",
        format_rows(EXPRESS),
    );
    assert_eq!((status, String::from_utf8(output).unwrap()), (0, format_rows(ATOM)), "{stderr}");
}

#[test]
fn nested_message_log_keeps_sibling_fields() {
    let log = json!({"id": 7, "name": "n", "messages": [{"version": "v0.9", "deleteSurface": {"surfaceId": "s"}}]});
    let row: Json =
        serde_json::from_str(&convert_file("atom", "a.json", &log.to_string())).unwrap();
    assert_eq!(
        row,
        json!({"id": 7, "name": "n", "response": "<a2ui>\n(deleteSurface \"s\")\n</a2ui>"})
    );
}

#[test]
fn events_with_data_parts_pass_through() {
    let events = include_str!("../inputs/a2a_0_3.jsonl");
    let (status, output, stderr) = run_on_file(&["convert", "--to", "express"], "a.jsonl", events);
    assert_eq!((status, output.len()), (1, events.len()), "{stderr}");
    assert!(stderr.contains("0 row(s) in express"), "{stderr}");
}
