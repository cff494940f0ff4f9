//! The mock agent, tested over each of its protocols.

use crate::{
    DATASET_PATH, build_command, list_sent_messages, replay_messages, strip_surface_suffix,
    wait_until, write_dataset,
};
use futures_util::{SinkExt, StreamExt};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;

pub struct Agent {
    child: Child,
    address: String,
    #[cfg_attr(not(unix), allow(dead_code))]
    output: Lines<BufReader<ChildStdout>>,
}

impl Drop for Agent {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// An HTTP response, whose body is truncated if the connection was dropped.
pub struct Reply {
    pub status: u16,
    pub headers: hyper::HeaderMap,
    pub text: String,
    is_complete: bool,
}

impl Reply {
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    /// Returns the server-sent events, with `null` for one that is not JSON.
    pub fn parse_events(&self) -> Vec<Value> {
        let events =
            self.text.split_terminator("\n\n").filter_map(|event| event.strip_prefix("data: "));
        events.map(|data| serde_json::from_str(data).unwrap_or_default()).collect()
    }
}

impl Agent {
    pub fn start(arguments: &[&str]) -> Agent {
        let mut command = build_command(&["serve", "--json", "--port", "0"]);
        let mut child = command.args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        let first: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
        let address = first["url"].as_str().unwrap().strip_prefix("http://").unwrap().to_owned();
        assert!(address.starts_with("127.0.0.1:"));
        Agent { child, address, output }
    }

    /// Sends a POST with `body`, or a GET if it is empty. Does not read the response's body.
    pub async fn send_request(&self, path: &str, body: &str) -> Response<Incoming> {
        self.send_with_headers(path, body, &[]).await
    }

    async fn send_with_headers(
        &self,
        path: &str,
        body: &str,
        headers: &[(&str, &str)],
    ) -> Response<Incoming> {
        let io = TokioIo::new(TcpStream::connect(&self.address).await.unwrap());
        let (mut sender, connection) = hyper::client::conn::http1::handshake(io).await.unwrap();
        tokio::spawn(connection);
        let request = if body.is_empty() { Request::get(path) } else { Request::post(path) };
        let mut request = request.header("host", &self.address);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        sender.send_request(request.body(body.to_owned()).unwrap()).await.unwrap()
    }

    pub async fn fetch_reply(&self, path: &str, body: &str) -> Reply {
        self.fetch_with_headers(path, body, &[]).await
    }

    pub async fn fetch_with_headers(
        &self,
        path: &str,
        body: &str,
        headers: &[(&str, &str)],
    ) -> Reply {
        read_reply(self.send_with_headers(path, body, headers).await).await
    }

    pub fn format_url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub async fn get_counter(&self, name: &str) -> u64 {
        self.fetch_reply("/stats", "").await.parse_json()[name].as_u64().unwrap()
    }
}

pub async fn read_reply(mut response: Response<Incoming>) -> Reply {
    let mut bytes = Vec::new();
    let mut is_complete = true;
    while is_complete && let Some(frame) = response.frame().await {
        is_complete = frame.is_ok();
        bytes.extend(frame.ok().and_then(|frame| frame.into_data().ok()).unwrap_or_default());
    }
    let text = String::from_utf8(bytes).unwrap();
    let headers = response.headers().clone();
    Reply { status: response.status().as_u16(), headers, text, is_complete }
}

pub fn build_a2a_request(method: &str, context: Option<&str>) -> String {
    let message = json!({"contextId": context, "parts": []});
    json!({"jsonrpc": "2.0", "id": "c\"1", "method": method, "params": {"message": message}})
        .to_string()
}

/// Returns the A2UI messages in a task or a status update.
pub fn extract_messages(event: &Value) -> Vec<Value> {
    let parts = event["status"]["message"]["parts"].as_array().into_iter().flatten();
    parts.filter_map(|part| part.get("data").cloned()).collect()
}

/// Writes a dataset with one response that sets `count` values of `size` bytes each.
fn write_large_dataset(count: usize, size: usize) -> tempfile::NamedTempFile {
    let create = json!({"version": "1.0", "createSurface": {"surfaceId": "s"}});
    let updates = (0..count).map(|index| {
        let body =
            json!({"surfaceId": "s", "path": format!("/v{index}"), "value": "x".repeat(size)});
        json!({"version": "1.0", "updateDataModel": body})
    });
    write_dataset(&[
        json!({"response": Value::from_iter([create].into_iter().chain(updates)).to_string()}),
    ])
}

#[tokio::test]
async fn sse_and_websocket_match_replay_output() {
    let agent = Agent::start(&[DATASET_PATH]);
    let records = list_sent_messages();
    for id in ["parcel", "table", "forecast", "parcel"] {
        assert_eq!(agent.fetch_reply("/stream", "").await.parse_events(), records[id].concat());
    }
    for turn in &records["table"] {
        assert_eq!(
            agent.fetch_reply("/stream?record=table&context=c", "").await.parse_events(),
            *turn
        );
    }

    let io = TcpStream::connect(&agent.address).await.unwrap();
    let url = format!("ws://{}/ws?record=parcel", agent.address);
    let (mut socket, _) = tokio_tungstenite::client_async(url, io).await.unwrap();
    socket.send(Message::text("ignored")).await.unwrap();
    for expected in records["parcel"].concat() {
        let frame = socket.next().await.unwrap().unwrap().into_data();
        assert_eq!(serde_json::from_slice::<Value>(&frame).unwrap(), expected);
    }
    assert!(socket.next().await.unwrap().unwrap().is_close());
}

#[tokio::test]
async fn context_advances_through_turns_then_gets_new_surface_ids() {
    let agent = Agent::start(&[DATASET_PATH]);
    let records = replay_messages(&[]);
    let first =
        agent.fetch_reply("/", &build_a2a_request("message/stream", None)).await.parse_events();
    assert!(first.iter().all(|event| event["id"] == "c\"1"));
    let first: Vec<_> = first.iter().map(|event| &event["result"]).collect();
    assert_eq!(first[0]["kind"], "task");
    assert_eq!(first.iter().position(|event| event["final"] == true), Some(first.len() - 1));
    assert_eq!(
        first.iter().copied().flat_map(extract_messages).collect::<Vec<_>>(),
        records["parcel"][0]
    );

    let context = first[0]["contextId"].as_str();
    let second = agent
        .fetch_reply("/", &build_a2a_request("SendStreamingMessage", context))
        .await
        .parse_events();
    let second = second.iter().flat_map(|event| extract_messages(&event["result"]["statusUpdate"]));
    assert_eq!(second.collect::<Vec<_>>(), records["parcel"][1]);

    let third =
        agent.fetch_reply("/", &build_a2a_request("SendMessage", context)).await.parse_json();
    assert_eq!(third["result"]["task"]["status"]["state"], "TASK_STATE_COMPLETED");
    let mut third = extract_messages(&third["result"]["task"]);
    for message in &mut third {
        strip_surface_suffix(message);
    }
    assert_eq!(third, replay_messages(&["--chunk-size", "99999"])["table"][0]);
}

#[tokio::test]
async fn agent_card_and_response_list_extensions() {
    let agent = Agent::start(&[DATASET_PATH]);
    let card = agent.fetch_reply("/.well-known/agent-card.json", "").await.parse_json();
    assert_eq!(card["url"], format!("http://{}/", agent.address));
    let extensions = card["capabilities"]["extensions"].as_array().unwrap();
    let uris: Vec<_> =
        extensions.iter().map(|extension| extension["uri"].as_str().unwrap()).collect();
    assert_eq!(uris, ["v0.9", "v1.0"].map(|v| format!("https://a2ui.org/a2a-extension/a2ui/{v}")));
    let headers =
        [("x-a2a-extensions", &*format!("https://example.org/other, {}", uris.join(", ")))];
    let reply =
        agent.fetch_with_headers("/", &build_a2a_request("message/send", None), &headers).await;
    assert_eq!(Vec::from_iter(reply.headers.get_all("x-a2a-extensions")), [uris[0]]);
}

#[tokio::test]
async fn invalid_requests_return_errors_and_start_no_stream() {
    let agent = Agent::start(&[DATASET_PATH]);
    let no_message = r#"{"jsonrpc": "2.0", "id": 1, "method": "message/send"}"#;
    let unknown_method = build_a2a_request("tasks/list", None);
    let too_deep = "[".repeat(100_000);
    for (body, code) in [
        ("{", -32700),
        (&too_deep, -32700),
        ("[]", -32600),
        (&unknown_method, -32601),
        (no_message, -32602),
    ] {
        assert_eq!(agent.fetch_reply("/", body).await.parse_json()["error"]["code"], code);
    }
    let long_context = build_a2a_request("message/send", Some(&"c".repeat(257)));
    for (path, body, status) in [
        ("/", &*long_context, 400),
        ("/", &" ".repeat((8 << 20) + 1), 413),
        ("/ag-ui", "7", 400),
        ("/stream?record=none", "", 404),
        ("/ws", "", 400),
        ("/unknown", "", 404),
    ] {
        assert_eq!(agent.fetch_reply(path, body).await.status, status, "{path}");
    }
    assert_eq!(agent.get_counter("streams").await, 0);
}

#[tokio::test]
async fn ag_ui_final_snapshot_is_complete_and_total_size_is_linear() {
    let data = write_large_dataset(400, 4000);
    let agent = Agent::start(&[data.path().to_str().unwrap(), "--chunk-size", "4000"]);
    let run = agent.fetch_reply("/ag-ui", r#"{"threadId": "t\"", "runId": "r"}"#).await;
    let [first, .., snapshot, last] = &run.parse_events()[..] else { panic!("too few events") };
    assert_eq!(*first, json!({"type": "RUN_STARTED", "threadId": "t\"", "runId": "r"}));
    assert_eq!(last["type"], "RUN_FINISHED");
    let sse = agent.fetch_reply("/stream", "").await;
    assert_eq!(snapshot["content"]["a2ui_operations"], Value::from(sse.parse_events()));
    assert!(run.text.len() < 8 * sse.text.len());
}

#[tokio::test]
async fn fault_injection_matches_counters_and_depends_on_seed() {
    let expected = replay_messages(&[])["parcel"].concat();
    let mut runs = Vec::new();
    for seed in ["1", "1", "2"] {
        let faults = ["--drop", "25%", "--stall", "0.25", "--malformed", "0.25"];
        let agent = Agent::start(
            &[&[DATASET_PATH, "--stall-for", "1ms", "--seed", seed], &faults[..]].concat(),
        );
        let mut texts = Vec::new();
        let mut dropped_count = 0;
        let mut malformed_count = 0;
        for _ in 0..40 {
            let reply = agent.fetch_reply("/stream?record=parcel", "").await;
            let events = reply.parse_events();
            assert!(
                events
                    .iter()
                    .zip(&expected)
                    .all(|(actual, expected)| actual.is_null() || actual == expected)
            );
            assert_eq!(events.len() == expected.len(), reply.is_complete);
            dropped_count += u64::from(!reply.is_complete);
            malformed_count += events.iter().filter(|event| event.is_null()).count() as u64;
            texts.push(events);
        }
        assert!(dropped_count > 0 && malformed_count > 0 && agent.get_counter("stalled").await > 0);
        assert_eq!(agent.get_counter("dropped").await, dropped_count);
        assert_eq!(agent.get_counter("malformed").await, malformed_count);
        assert_eq!(agent.get_counter("completed").await, 40 - dropped_count);
        runs.push(texts);
    }
    assert!(runs[0] == runs[1] && runs[0] != runs[2]);
}

#[tokio::test]
async fn blocked_client_does_not_delay_other_streams() {
    // Much larger than the socket buffers.
    let data = write_large_dataset(300, 100_000);
    let agent = Agent::start(&[data.path().to_str().unwrap(), "--chunk-size", "100000"]);
    let idle = agent.send_request("/stream", "").await;
    let other = agent.fetch_reply("/stream", "").await;
    assert!(other.is_complete);
    assert_eq!((agent.get_counter("completed").await, agent.get_counter("open").await), (1, 1));
    assert!(read_reply(idle).await.text.lines().skip(1).eq(other.text.lines().skip(1)));
}

#[tokio::test]
async fn disconnect_during_delay_releases_stream_permit() {
    let agent = Agent::start(&[DATASET_PATH, "--first-delay", "1h", "--max-streams", "1"]);
    let waiting = agent.send_request("/stream", "").await;
    assert_eq!(agent.fetch_reply("/stream", "").await.status, 503);
    drop(waiting);
    wait_until(async || agent.get_counter("abandoned").await == 1).await;
    assert_eq!(agent.send_request("/stream", "").await.status(), 200);
    assert_eq!((agent.get_counter("messages").await, agent.get_counter("refused").await), (0, 1));
}

#[tokio::test]
async fn truncated_response_fails_its_task() {
    let truncated = r#"<a2ui-json>[{"version": "1.0", "createSurface": {"surfaceId": "s"}}, {"ver"#;
    let data = write_dataset(&[json!({"response": truncated})]);
    let path = data.path().to_str().unwrap();
    let output = build_command(&["serve", "--port", "0", path]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("has truncated: "));

    let agent = Agent::start(&[path, "--include-invalid"]);
    let events =
        agent.fetch_reply("/", &build_a2a_request("message/stream", None)).await.parse_events();
    assert_eq!(extract_messages(&events[1]["result"])[0]["createSurface"]["surfaceId"], "s");
    assert_eq!(events.last().unwrap()["result"]["status"]["state"], "failed");
    assert_eq!(
        agent.fetch_reply("/ag-ui", "{}").await.parse_events().last().unwrap()["type"],
        "RUN_ERROR"
    );
}

#[tokio::test]
async fn invalid_turn_is_played_with_its_text_and_invalid_messages() {
    let valid_start =
        r#"Hi. <a2ui-json>[{"version": "1.0", "createSurface": {"surfaceId": "s"}}]</a2ui-json>"#;
    for (rest, state, expected_texts) in [
        (r#"<a2ui-json>[{"ver"#, "failed", &["Hi.", "createSurface"][..]),
        (
            r#"<a2ui-json>[{"version": "1.0", "odd": {}}]</a2ui-json> Bye."#,
            "completed",
            &["Hi.", "odd", "Bye."],
        ),
    ] {
        let data = write_dataset(&[json!({"response": format!("{valid_start}{rest}")})]);
        let agent = Agent::start(&[data.path().to_str().unwrap(), "--include-invalid"]);
        let reply = agent.fetch_reply("/", &build_a2a_request("message/stream", None)).await;
        assert_eq!(reply.parse_events().last().unwrap()["result"]["status"]["state"], state);
        assert!(expected_texts.iter().all(|text| reply.text.contains(text)), "{}", reply.text);
    }
}

#[tokio::test]
async fn unary_response_counts_complete_messages() {
    let agent = Agent::start(&[DATASET_PATH]);
    let reply: Value = agent
        .fetch_reply("/", &build_a2a_request("message/send", None))
        .await
        .text
        .parse()
        .unwrap();
    assert_eq!(
        agent.get_counter("messages").await,
        extract_messages(&reply["result"]).len() as u64
    );
}

#[cfg(unix)]
#[tokio::test]
async fn sigint_prints_counters() {
    let mut agent = Agent::start(&[DATASET_PATH, "--tokens-per-second", "20000", "--jitter", "1"]);
    let reply = agent.fetch_reply("/stream", "").await;
    crate::send_sigint(&agent.child);
    let last: Value = serde_json::from_str(&agent.output.next().unwrap().unwrap()).unwrap();
    let event_count = reply.parse_events().len();
    assert_eq!((&last["completed"], &last["messages"]), (&json!(1), &json!(event_count)));
    assert_eq!(
        last["bytes"],
        reply
            .text
            .lines()
            .filter_map(|line| line.strip_prefix("data: "))
            .map(str::len)
            .sum::<usize>()
    );
    assert!(agent.child.wait().unwrap().success());
}

#[tokio::test]
async fn events_have_exact_key_order_and_escapes() {
    let message = r#"{"version":"1.0","createSurface":{"surfaceId":"s"}}"#;
    let response = format!("a\u{8}b<a2ui-json>[{message}]</a2ui-json>");
    let data = write_dataset(&[json!({"response": response})]);
    let agent = Agent::start(&[data.path().to_str().unwrap(), "--chunk-size", "999"]);

    let reply = agent.fetch_reply("/", &build_a2a_request("message/send", Some("c"))).await;
    let task_id = reply.parse_json()["result"]["id"].as_str().unwrap().to_owned();
    let expected = concat!(
        r#"{"jsonrpc":"2.0","id":"c\"1","result":{"kind":"task","id":"ID","contextId":"c","#,
        r#""status":{"state":"completed","message":{"kind":"message","role":"agent","#,
        r#""messageId":"ID-0","taskId":"ID","contextId":"c","parts":["#,
        r#"{"kind":"text","text":"a\u0008b"},{"kind":"data","data":MESSAGE,"#,
        r#""metadata":{"mimeType":"application/a2ui+json"}}]}}}}"#,
    );
    assert_eq!(reply.text.replace(&task_id, "ID").replace(message, "MESSAGE"), expected);
}
