//! End-to-end tests of the `a2ui-batch` command, and the helpers that they share.

mod assertions;
mod catalogs;
mod changing_files;
mod check;
mod choices;
mod chunk_sizes;
mod comparing;
mod convert;
mod datasets;
mod diff;
mod evaluation;
mod exports;
mod fail_closed;
mod fix;
mod fix_mutations;
mod generate;
mod html;
mod inputs;
mod memory;
mod migrate;
mod nesting;
mod official;
mod output;
mod read_back;
mod recordings;
mod render;
mod replay;
mod reports;
mod rows;
mod score;
mod turns;
mod unions;

use serde_json::{Value as Json, json};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const EXAMPLE_DATASET: &str = "examples/transcripts.jsonl";
const VALID_RESPONSE: &str = r#"<a2ui>root = Text("a")</a2ui>"#;
const INVALID_RESPONSE: &str = r#"<a2ui>root = Txt("a")</a2ui>"#;
/// The outcome of `INVALID_RESPONSE`.
const INVALID_OUTCOME: &str = "invalid unknown_component";

struct CommandOutput {
    status: i32,
    stdout: String,
    stderr: String,
}

impl CommandOutput {
    fn parse_json_lines(&self) -> Vec<Json> {
        self.stdout
            .lines()
            .map(|line| {
                serde_json::from_str(line).unwrap_or_else(|error| panic!("{line}: {error}"))
            })
            .collect()
    }

    /// Returns the outcome of each verdict: its status, followed by the codes of its errors.
    fn collect_outcomes(&self) -> Vec<String> {
        let format_outcome = |verdict: &Json| {
            let codes = verdict["errors"]
                .as_array()
                .unwrap()
                .iter()
                .map(|error| error["code"].as_str().unwrap());
            [verdict["status"].as_str().unwrap()]
                .into_iter()
                .chain(codes)
                .collect::<Vec<_>>()
                .join(" ")
        };
        self.parse_json_lines().iter().map(format_outcome).collect()
    }
}

fn build_command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_a2ui-batch"));
    command
        .args(arguments)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn run_with_stdin(arguments: &[&str], input: impl AsRef<[u8]>) -> CommandOutput {
    let mut child = build_command(arguments).spawn().unwrap();
    let input = input.as_ref().to_vec();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    CommandOutput {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn run_command(arguments: &[&str]) -> CommandOutput {
    run_with_stdin(arguments, "")
}

/// Returns the outcomes of `check` with `flags` on `input`.
fn check_outcomes(input: impl AsRef<[u8]>, flags: &[&str]) -> Vec<String> {
    run_with_stdin(&[&["check", "--json"], flags].concat(), input).collect_outcomes()
}

/// Reads `path`, which is absolute or relative to the repository.
fn read_file(path: impl AsRef<Path>) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn join_path(directory: &tempfile::TempDir, name: &str) -> String {
    directory.path().join(name).to_str().unwrap().into()
}

/// Returns the messages of a surface with one `Text`. The `variant` "body" is valid, and "huge" is not.
fn build_text_surface(variant: &str) -> Json {
    json!([
        {"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": a2ui_batch::Protocol::V0_9.basic_catalog_id()}},
        {"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": [{"id": "root", "component": "Text", "text": "Hé", "variant": variant}]}},
    ])
}

fn format_response(variant: &str) -> String {
    format!("Sure.\n<a2ui-json>{}</a2ui-json>", build_text_surface(variant))
}

fn format_row(id: &str, variant: &str) -> String {
    format!("{}\n", json!({"id": id, "response": format_response(variant)}))
}

fn build_assistant_message(content: &str) -> Json {
    json!({"role": "assistant", "content": content})
}

fn get_verdict(row: &Json) -> Json {
    run_with_stdin(&["check", "--json"], format!("{row}\n")).parse_json_lines().remove(0)
}
