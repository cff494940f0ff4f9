//! `load --client`, tested against the mock agent, directly and through faulty relays.

use crate::load::{CommandOutput, run_command, run_load};
use crate::relay::start_relay;
use crate::serve::Agent;
use crate::{DATASET_PATH, build_command, write_dataset};
use serde_json::{Value, json};
use std::sync::Arc;

#[tokio::test]
async fn every_protocol_plays_and_verifies_each_turn() {
    for (event_kind, client, path, flags, request_count) in [
        ("activity", "a2a", "/", &[][..], 5),
        ("activity", "a2a", "/", &["-H", "A2A-Version: 1.0"], 5),
        ("activity", "sse", "/stream", &[], 3),
        ("activity", "sse", "/stream?context={{session}}", &[], 3),
        (
            "activity",
            "sse",
            "/v1/chat/completions",
            &["--body", r#"{"messages": [], "stream": true}"#],
            3,
        ),
        ("activity", "ag-ui", "/ag-ui", &[], 5),
        ("tool-call", "ag-ui", "/ag-ui", &[], 5),
        ("text", "ag-ui", "/ag-ui", &[], 5),
    ] {
        let agent = Agent::start(&[DATASET_PATH, "--fresh-ids", "--ag-ui-events", event_kind]);
        let flags = [flags, &["--client", client]].concat();
        let CommandOutput { status, report, text } =
            run_load(&agent.format_url(path), &flags).await;
        assert_eq!(status, 0, "{event_kind} {flags:?}: {text}");
        assert_eq!(
            [&report["requests"], &report["sessions_completed"]],
            [request_count, 3],
            "{text}"
        );
        assert_eq!(
            report["time_to_first_message_ms"]["count"], request_count,
            "{event_kind} {path}"
        );
        assert_eq!(
            report["time_to_first_render_ms"]["count"], request_count,
            "{event_kind} {path}"
        );
        let times = ["time_to_first_message_ms", "time_to_first_render_ms", "latency_ms"];
        assert!(times.map(|key| report[key]["max"].as_f64().unwrap()).is_sorted(), "{text}");
    }
}

#[tokio::test]
async fn injected_faults_are_errors() {
    for (fault, cause) in
        [("--malformed", "invalid_stream"), ("--drop", "connection closed before the reply")]
    {
        let agent = Agent::start(&[DATASET_PATH, fault, "1"]);
        for (client, path) in [("a2a", "/"), ("ag-ui", "/ag-ui"), ("sse", "/stream")] {
            let output = run_load(&agent.format_url(path), &["--client", client]).await;
            assert_eq!(output.report["errors_by_cause"], json!({cause: 3}), "{client}");
        }
    }
}

/// Two turns in which every message, and the order of the data updates, affects the final UI.
fn write_counter_dataset() -> tempfile::NamedTempFile {
    let catalog_id = "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json";
    let build_update = |path: &str, value: &str| json!({"updateDataModel": {"surfaceId": "s", "path": path, "value": value}});
    let root = json!({"id": "root", "component": "Text", "text": {"path": "/a"}});
    let turns = [
        vec![
            json!({"createSurface": {"surfaceId": "s", "catalogId": catalog_id, "theme": {"primaryColor": "#112233"}}}),
            json!({"updateComponents": {"surfaceId": "s", "components": [root]}}),
            build_update("/a", "first"),
            build_update("/a", "second"),
        ],
        vec![build_update("/b", "third")],
    ];
    let messages = turns.map(|mut turn| {
        for message in &mut turn {
            message["version"] = "v0.9".into();
        }
        json!({"role": "assistant", "content": format!("<a2ui-json>{}</a2ui-json>", json!(turn))})
    });
    write_dataset(&[json!({"id": "counter", "messages": messages})])
}

fn replace_text(events: &mut [Value], old: &str, new: &str) {
    for event in events {
        *event = event.to_string().replace(old, new).parse().unwrap();
    }
}

fn remove_containing(events: &mut Vec<Value>, text: &str) {
    events.retain(|event| !event.to_string().contains(text));
}

#[tokio::test]
async fn lost_reordered_and_corrupted_messages_are_caught() {
    let data = write_counter_dataset();
    let path = data.path().to_str().unwrap();
    let agent = Arc::new(Agent::start(&[path]));
    type Edit = fn(&mut Vec<Value>);
    let swap_updates: Edit = |events| {
        for (old, new) in [("first", "swapped"), ("second", "first"), ("swapped", "second")] {
            replace_text(events, old, new);
        }
    };
    let fail_at_end: Edit = |events| {
        events.retain(|event| event["type"] != "RUN_FINISHED" && event["result"]["final"] != true);
        events.push(json!({"error": {"message": "overloaded"}}));
    };
    let cases: [(Edit, Value); 7] = [
        (|_| {}, json!({})),
        (|events| remove_containing(events, "second"), json!({"state_mismatch": 1})),
        (swap_updates, json!({"state_mismatch": 1})),
        (|events| replace_text(events, "third", "thirD"), json!({"state_mismatch": 1})),
        (|events| replace_text(events, "#112233", "#112234"), json!({"state_mismatch": 1})),
        (|events| replace_text(events, "\"Text\"", "\"Txet\""), json!({"invalid_stream": 1})),
        (fail_at_end, json!({"invalid_stream": 1})),
    ];
    let run_client = async |url: String, client| {
        run_command(build_command(&["load", &url, path, "--json", "--client", client])).await
    };
    for (index, (edit, expected)) in cases.into_iter().enumerate() {
        let url = start_relay(&agent, edit).await;
        for (client, route) in [("a2a", "/"), ("ag-ui", "/ag-ui"), ("sse", "/stream")] {
            let output = run_client(format!("{url}{route}"), client).await;
            assert_eq!(output.report["errors_by_cause"], expected, "case {index}, {client}");
            assert_eq!(output.status, i32::from(index > 0));
        }
    }
    // The UI is then that of a recorded turn, but not of the second.
    let lose_second_turn: Edit = |events| remove_containing(events, "third");
    let lose_final_event: Edit = |events| _ = events.pop();
    for (edit, cause) in
        [(lose_second_turn, "state_mismatch"), (lose_final_event, "invalid_stream")]
    {
        let url = start_relay(&agent, edit).await;
        for (client, route) in [("a2a", "/"), ("ag-ui", "/ag-ui")] {
            let output = run_client(format!("{url}{route}"), client).await;
            assert_eq!(output.report["errors_by_cause"], json!({cause: 1}), "{client}");
        }
    }
}

#[tokio::test]
async fn lost_deletion_is_invalid_over_a2a() {
    let agent = Arc::new(Agent::start(&[DATASET_PATH]));
    let url = start_relay(&agent, |events| {
        for parts in
            events.iter_mut().filter_map(|it| it.pointer_mut("/result/status/message/parts"))
        {
            remove_containing(parts.as_array_mut().unwrap(), "deleteSurface");
        }
    })
    .await;
    let log = tempfile::NamedTempFile::new().unwrap();
    let flags = ["--client", "a2a", "--sessions", "1", "--error-log", log.path().to_str().unwrap()];
    let output = run_load(&format!("{url}/?record=table"), &flags).await;
    assert_eq!(output.report["errors_by_cause"], json!({"invalid_stream": 1}));
    let entry: Value = std::fs::read_to_string(log).unwrap().parse().unwrap();
    assert!(entry["detail"].as_str().unwrap().starts_with("duplicate_surface"), "{entry}");
    assert!(
        entry["turn"] == 1
            && entry["request"]["body"]["params"]["message"]["contextId"].is_string()
    );
}

#[tokio::test]
async fn backend_without_context_passes() {
    let agent = Agent::start(&[DATASET_PATH]);
    let flags = ["--client", "ag-ui", "--body", "{}", "-c", "1"];
    let output = run_load(&agent.format_url("/ag-ui"), &flags).await;
    assert_eq!(output.status, 0, "{}", output.text);
}
