//! What the mock agent does beyond playing turns: versions, tasks, CORS, raw text and timing.

use crate::backend::Backend;
use crate::load::run_command;
use crate::serve::{Agent, build_a2a_request, extract_messages};
use crate::{DATASET_PATH, build_command, write_dataset};
use serde_json::{Value, json};

const URI_PREFIX: &str = "https://a2ui.org/a2a-extension/a2ui/";

fn build_surface(version: &str, catalog_id: &str) -> Value {
    let root = json!({"id": "root", "component": "Text", "text": "old"});
    json!([
        {"version": version, "createSurface": {"surfaceId": "s", "catalogId": catalog_id}},
        {"version": version, "updateComponents": {"surfaceId": "s", "components": [root]}},
    ])
}

#[tokio::test]
async fn confirmed_extension_is_that_of_the_messages() {
    let rows = ["v0.9", "v0.9.1", "1.0"]
        .map(|version| json!({"response": build_surface(version, "old").to_string()}));
    let data = write_dataset(&rows);
    let agent = Agent::start(&[data.path().to_str().unwrap(), "--catalog-alias", "old=basic"]);
    for (name, version, mime_type) in [
        ("v1.0", "1.0", "application/a2ui+json"),
        ("v0.9.1", "v0.9.1", "application/a2ui+json"),
        ("v0.9", "v0.9", "application/json+a2ui"),
    ]
    .repeat(2)
    {
        let uri = format!("{URI_PREFIX}{name}");
        let list = format!("{URI_PREFIX}v0.8, {uri}");
        let request = build_a2a_request("message/send", None);
        let reply = agent.fetch_with_headers("/", &request, &[("a2a-extensions", &list)]).await;
        assert_eq!(reply.headers["a2a-extensions"], uri);
        let part = &reply.parse_json()["result"]["status"]["message"]["parts"][0];
        assert_eq!([&part["data"]["version"], &part["metadata"]["mimeType"]], [version, mime_type]);
        assert!(
            part["data"]["createSurface"]["catalogId"]
                .as_str()
                .unwrap()
                .ends_with("basic/catalog.json")
        );
    }
    // The alias is replaced in raw text too, and only as a catalog id.
    let reply = agent.fetch_reply("/v1/chat/completions", r#"{"messages": []}"#).await.parse_json();
    let text = reply["choices"][0]["message"]["content"].as_str().unwrap();
    assert!(text.contains("basic/catalog.json") && text.matches("\"old\"").count() == 1, "{text}");
}

#[tokio::test]
async fn task_can_be_read_and_canceled() {
    let call = async |agent: &Agent, method: &str, id: &Value| {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"id": id}});
        agent.fetch_reply("/", &request.to_string()).await.parse_json()
    };
    let agent = Agent::start(&[DATASET_PATH]);
    let task = &agent.fetch_reply("/", &build_a2a_request("message/send", None)).await.parse_json()
        ["result"];
    assert_eq!(call(&agent, "tasks/get", &task["id"]).await["result"], *task);
    assert_eq!(
        extract_messages(&call(&agent, "GetTask", &task["id"]).await["result"]),
        extract_messages(task)
    );
    assert_eq!(call(&agent, "tasks/cancel", &task["id"]).await["error"]["code"], -32002);
    assert_eq!(call(&agent, "GetTask", &json!("none")).await["error"]["code"], -32001);

    let agent = Agent::start(&[DATASET_PATH, "--first-delay", "1h"]);
    let mut stream = agent.send_request("/", &build_a2a_request("message/stream", None)).await;
    let first =
        http_body_util::BodyExt::frame(&mut stream).await.unwrap().unwrap().into_data().unwrap();
    let id = &serde_json::from_slice::<Value>(&first["data: ".len()..]).unwrap()["result"]["id"];
    assert_eq!(call(&agent, "tasks/get", id).await["result"]["status"]["state"], "working");
    assert_eq!(
        call(&agent, "CancelTask", id).await["result"]["status"]["state"],
        "TASK_STATE_CANCELED"
    );
    let [last] = &crate::serve::read_reply(stream).await.parse_events()[..] else {
        panic!("not one event")
    };
    assert!(last["result"]["final"] == true && last["result"]["status"]["state"] == "canceled");
    assert_eq!(agent.get_counter("canceled").await, 1);
}

#[tokio::test]
async fn only_loopback_and_listed_origins_are_allowed() {
    let agent = Agent::start(&[DATASET_PATH, "--cors-origin", "https://App.example/"]);
    for (origin, is_allowed) in [
        ("http://localhost:5173", true),
        ("http://[::1]:1", true),
        ("https://app.example", true),
        ("http://app.example", false),
        ("http://localhost.example", false),
        ("null", false),
    ] {
        let reply = agent.fetch_with_headers("/stats", "", &[("origin", origin)]).await;
        let allowed =
            reply.headers.get("access-control-allow-origin").map(|it| it.to_str().unwrap());
        assert_eq!(allowed, is_allowed.then_some(origin));
        let reply = agent
            .fetch_with_headers("/ws", "", &[("origin", origin), ("upgrade", "websocket")])
            .await;
        assert_eq!(reply.status == 403, !is_allowed);
    }
}

#[tokio::test]
async fn event_source_reconnection_is_declined() {
    let agent = Agent::start(&[DATASET_PATH]);
    let text = agent.fetch_reply("/stream", "").await.text;
    let id = text.lines().next().unwrap().strip_prefix("id: ").unwrap();
    assert_eq!(agent.fetch_with_headers("/stream", "", &[("last-event-id", id)]).await.status, 204);
    assert_eq!(agent.get_counter("streams").await, 1);
}

#[tokio::test]
async fn recorded_timestamps_set_the_deadlines() {
    // A turn with a message after 1 s and one after 1,000 s, in three layouts.
    let messages =
        build_surface("v0.9", "https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json");
    let texts = [format!("<a2ui-json>[{},", messages[0]), format!("{}]</a2ui-json>", messages[1])];
    let build_text = |index: usize, time: u64| json!({"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": texts[index], "timestamp": time});
    let ag_ui = [
        json!({"type": "RUN_STARTED", "threadId": "t", "timestamp": 0}),
        build_text(0, 1000),
        build_text(1, 1_000_000),
    ];
    let build_status = |parts: Value, time: &str| {
        let status = json!({"state": "working", "timestamp": format!("2026-01-01T00:{time}Z"), "message": {"role": "agent", "parts": parts}});
        json!({"jsonrpc": "2.0", "result": {"taskId": "t", "contextId": "c", "status": status}})
    };
    let build_parts =
        |index: usize| json!([{"data": messages[index], "mediaType": "application/a2ui+json"}]);
    let a2a = [
        build_status(json!([]), "00:00"),
        build_status(build_parts(0), "00:01"),
        build_status(build_parts(1), "16:40"),
    ];
    let backend = Backend::start(None).await;
    let url = backend.format_url("http", "/");
    for rows in [&ag_ui[..], &a2a, &[json!({"events": ag_ui})]] {
        let data = write_dataset(rows);
        let run = async |flags: &[&str]| {
            let mut command = build_command(&[
                "load",
                &url,
                data.path().to_str().unwrap(),
                "--json",
                "--sessions",
                "1",
            ]);
            command.args(flags);
            run_command(command).await
        };
        // A run does not wait for what is due after its end.
        let output = run(&["--recorded-timing", "10", "--duration", "99s"]).await;
        assert_eq!(output.report["requests"], 1, "{}", output.text);
        let output = run(&["--recorded-timing", "0.01", "--duration", "99s"]).await;
        assert_eq!(output.report["requests"], 0, "{}", output.text);
        assert_eq!(run(&["--recorded-timing", "1e5"]).await.report["requests"], 2);
    }
    let output =
        run_command(build_command(&["load", &url, DATASET_PATH, "--recorded-timing"])).await;
    assert!(
        output.status == 2
            && output.text.contains("no record has events with different timestamps")
    );
}
