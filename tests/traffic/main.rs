//! `serve` and `load` as a user runs them, against clients and backends on loopback.

#![cfg(all(feature = "cli", feature = "traffic"))]

mod agent;
mod backend;
mod client;
mod limit;
mod load;
mod relay;
mod serve;

use serde_json::Value;
use std::collections::BTreeMap;
use std::process::{Child, Command};

/// Three records: `parcel` and `table` have two turns, and `forecast` has one.
const DATASET_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/traffic.jsonl");

fn build_command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_a2ui-batch"));
    command.args(arguments);
    command
}

/// Returns the messages that `replay` prints, by record id and turn.
fn replay_messages(flags: &[&str]) -> BTreeMap<String, Vec<Vec<Value>>> {
    let output = build_command(&["replay", "--json", DATASET_PATH]).args(flags).output().unwrap();
    let mut records = BTreeMap::<_, Vec<Vec<Value>>>::new();
    for line in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let line = line.unwrap();
        let turns = records.entry(line["id"].as_str().unwrap().to_owned()).or_default();
        turns.resize(line["turn"].as_u64().unwrap() as usize + 1, Vec::new());
        turns.last_mut().unwrap().extend(line["a2ui"].as_array().into_iter().flatten().cloned());
    }
    records
}

/// Returns what `serve` and `load` send: `table` creates its surface twice, so it needs a deletion.
fn list_sent_messages() -> BTreeMap<String, Vec<Vec<Value>>> {
    let mut records = replay_messages(&[]);
    let deletion =
        serde_json::json!({"version": "v0.9", "deleteSurface": {"surfaceId": "booking"}});
    records.get_mut("table").unwrap()[1].insert(0, deletion);
    records
}

/// Returns the body of `message`, of any kind.
fn get_body_mut(message: &mut Value) -> &mut Value {
    message.as_object_mut().unwrap().values_mut().find(|value| value.is_object()).unwrap()
}

/// Removes the suffix from the surface id of `message`, and returns the suffix.
fn strip_surface_suffix(message: &mut Value) -> String {
    let id = &mut get_body_mut(message)["surfaceId"];
    let suffixed_id = id.as_str().unwrap().to_owned();
    let (original, suffix) = suffixed_id.split_once('-').unwrap();
    *id = original.into();
    suffix.to_owned()
}

fn write_dataset(rows: &[Value]) -> tempfile::NamedTempFile {
    let file = tempfile::Builder::new().suffix(".jsonl").tempfile().unwrap();
    std::fs::write(&file, rows.iter().map(|row| format!("{row}\n")).collect::<String>()).unwrap();
    file
}

#[cfg(unix)]
fn send_sigint(child: &Child) {
    let kill = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// Polls until `condition` returns true. The limit only keeps a failing test from hanging.
async fn wait_until(mut condition: impl AsyncFnMut() -> bool) {
    for _ in 0..12_000 {
        if condition().await {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
    panic!("the condition was still false after 60 seconds");
}
