//! The load generator, tested against working and failing backends.

use crate::backend::{Backend, CertificateKind, ROOM_ID, ReceivedRequest, create_tls_acceptor};
use crate::{DATASET_PATH, build_command, list_sent_messages, strip_surface_suffix, write_dataset};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};

pub struct CommandOutput {
    pub status: i32,
    pub report: Value,
    /// Standard output and standard error.
    pub text: String,
}

pub async fn run_command(mut command: Command) -> CommandOutput {
    let output = tokio::task::spawn_blocking(move || command.output()).await.unwrap().unwrap();
    CommandOutput {
        status: output.status.code().unwrap(),
        report: serde_json::from_slice(&output.stdout).unwrap_or_default(),
        text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    }
}

pub async fn run_load(url: &str, flags: &[&str]) -> CommandOutput {
    run_command(build_command(&[&["load", url, DATASET_PATH, "--json"], flags].concat())).await
}

/// Asserts that `received` contains each of the three records `repeat_count` times, with its
/// messages in order and with unique surface ids.
fn assert_sessions(received: Vec<ReceivedRequest>, repeat_count: usize) {
    let mut sessions = BTreeMap::<_, Vec<Value>>::new();
    for ReceivedRequest { body, .. } in received {
        for mut message in body.as_array().cloned().unwrap_or_else(|| vec![body]) {
            sessions.entry(strip_surface_suffix(&mut message)).or_default().push(message);
        }
    }
    let records = list_sent_messages();
    assert_eq!(sessions.len(), 3 * repeat_count);
    for (suffix, messages) in sessions {
        let session_index: usize = suffix.rsplit('-').next().unwrap().parse().unwrap();
        assert_eq!(messages, records[["parcel", "table", "forecast"][session_index % 3]].concat());
    }
}

#[tokio::test]
async fn every_transport_delivers_each_session_in_order() {
    let directory = tempfile::tempdir().unwrap();
    let cleartext_backend = Backend::start(None).await;
    let tls_backend = Backend::start(Some(create_tls_acceptor(
        directory.path(),
        "127.0.0.1",
        CertificateKind::EndEntity,
    )))
    .await;
    let certificate = directory.path().join("cert.pem");
    let cacert_flags = ["--cacert", certificate.to_str().unwrap()];
    for (backend, scheme, path, flags) in [
        (&cleartext_backend, "http", "", &[][..]),
        (&cleartext_backend, "http", "/closing", &["--body", "{{messages}}"]),
        (&cleartext_backend, "http", "/", &["--rate", "5000", "--max-late-rate", "1"]),
        (&cleartext_backend, "http", "/", &["--tokens-per-second", "20000", "--jitter", "1"]),
        (&cleartext_backend, "ws", "/ws/silent", &[]),
        (&cleartext_backend, "ws", "/ws/silent", &["--ack", "none"]),
        (&cleartext_backend, "ws", "/ws/replying", &["--ack", "reply"]),
        (&tls_backend, "https", "/", &cacert_flags),
        (&tls_backend, "wss", "/ws/replying", &cacert_flags),
    ] {
        let flags = [flags, &["--sessions", "12", "-c", "5", "-j", "2"]].concat();
        let output = run_load(&backend.format_url(scheme, path), &flags).await;
        let received = backend.take_requests();
        assert_eq!(output.status, 0, "{scheme} {flags:?}: {}", output.text);
        assert_eq!(output.report["requests"], received.len());
        assert_eq!(output.report["sessions_completed"], 12);
        assert_sessions(received, 4);
    }
}

#[tokio::test]
async fn certificate_must_be_in_cacert_and_match_host() {
    let server_directory = tempfile::tempdir().unwrap();
    let other_directory = tempfile::tempdir().unwrap();
    create_tls_acceptor(other_directory.path(), "127.0.0.1", CertificateKind::Authority);
    for (address, trusted_directory, errors) in [
        ("127.0.0.1", &server_directory, json!({})),
        (
            "127.0.0.2",
            &server_directory,
            json!({"TLS certificate has no subjectAltName for this host": 3}),
        ),
        ("127.0.0.1", &other_directory, json!({"TLS certificate not trusted for this host": 3})),
    ] {
        for kind in [CertificateKind::EndEntity, CertificateKind::Authority] {
            let backend =
                Backend::start(Some(create_tls_acceptor(server_directory.path(), address, kind)))
                    .await;
            let file = trusted_directory.path().join("cert.pem");
            let output =
                run_load(&backend.format_url("https", "/"), &["--cacert", file.to_str().unwrap()])
                    .await;
            assert_eq!(output.report["errors_by_cause"], errors, "{address} {kind:?}");
            assert_eq!(backend.take_requests().is_empty(), errors != json!({}));
        }
    }
}

#[tokio::test]
async fn every_run_stops_at_its_limit() {
    let backend = Backend::start(None).await;
    let url = backend.format_url("http", "/");
    assert_eq!(run_load(&url, &[]).await.report["sessions"], 3);
    assert_sessions(backend.take_requests(), 1);
    assert_eq!(run_load(&url, &["--requests", "137"]).await.report["requests"], 137);
    assert_eq!(backend.take_requests().len(), 137);
    assert_eq!(
        run_load(&url, &["--duration", "200ms"]).await.report["requests"],
        backend.take_requests().len()
    );
    // The run does not wait for a request that is due after its end.
    let output = run_load(&url, &["--duration", "1h", "--first-delay", "2h"]).await;
    assert_eq!((output.status, &output.report["requests"]), (1, &json!(0)));
    assert!(output.report["seconds"] == 3600.0 && output.text.contains("no request was due"));
    let output = run_load(&url, &["--rate", "0.001", "--duration", "1m30s"]).await;
    assert_eq!(output.report["requests_per_second"], 1.0 / 90.0);
}

#[tokio::test]
async fn unsent_requests_count_towards_latency() {
    let backend = Backend::start(None).await;
    let flags = ["--rate", "10000", "-c", "1", "--duration", "500ms", "--timeout", "600ms"];
    let report = run_load(&backend.format_url("http", "/silent"), &flags).await.report;
    let buckets = report["histogram"].as_array().unwrap().iter();
    assert_eq!(buckets.map(|bucket| bucket[1].as_u64().unwrap()).sum::<u64>(), 5000);
    assert!(report["latency_ms"]["p50"].as_f64().unwrap() > 340.0);
}

#[tokio::test]
async fn setup_time_is_excluded_from_latency() {
    let backend = Backend::start(None).await;
    let flags = ["--setup", "/slow_setup", "--tokens-per-second", "20000"];
    let output = run_load(&backend.format_url("http", "/"), &flags).await;
    assert_eq!(output.status, 0, "{}", output.text);
    // A session's setup, of at least 2 s, and each of its latencies are disjoint intervals of the
    // run, however slow the machine is. The histogram rounds up by less than 0.1%.
    let max_latency_ms = output.report["latency_ms"]["max"].as_f64().unwrap();
    let run_ms = output.report["seconds"].as_f64().unwrap() * 1e3;
    assert!(2000.0 + max_latency_ms * 0.999 <= run_ms, "{}", output.text);
}

/// Runs `load` on one conversation with the given turns.
async fn run_load_with_turns(url: &str, turns: &[Value], flags: &[&str]) -> CommandOutput {
    let build_assistant_message =
        |turn| json!({"role": "assistant", "content": format!("<a2ui-json>{turn}</a2ui-json>")});
    let data = write_dataset(&[
        json!({"messages": turns.iter().map(build_assistant_message).collect::<Value>()}),
    ]);
    run_command(build_command(
        &[&["load", url, data.path().to_str().unwrap(), "--json"], flags].concat(),
    ))
    .await
}

fn build_create_surface() -> Value {
    json!({"version": "1.0", "createSurface": {"surfaceId": "s"}})
}

#[tokio::test]
async fn websocket_rejection_of_last_message_is_counted() {
    let backend = Backend::start(None).await;
    for (path, cause) in [
        ("/ws/replying", "reply marked as an error"),
        ("/ws/closing", "WebSocket closed with code 1008"),
    ] {
        let flags = ["--ack", "none", "--error-if", "ok"];
        let output = run_load_with_turns(
            &backend.format_url("ws", path),
            &[json!([build_create_surface()])],
            &flags,
        )
        .await;
        assert_eq!(output.report["errors_by_cause"], json!({cause: 1}));
        assert_eq!((output.status, &output.report["sessions_completed"]), (1, &json!(0)));
    }
}

#[tokio::test]
async fn idle_websocket_answers_pings() {
    let backend = Backend::start(None).await;
    // The second message is due in 1,000 seconds. The backend's reply to the pong ends the wait.
    let flags =
        ["--rate", "0.001", "-c", "1", "-n", "2", "--ack", "reply", "--error-if", "pong received"];
    let output = run_load(&backend.format_url("ws", "/ws/pinging"), &flags).await;
    assert_eq!(output.report["errors_by_cause"], json!({"reply marked as an error": 1}));
    assert_eq!(backend.take_requests()[1].body, "pong");
}

#[tokio::test]
async fn deletion_is_inserted_only_for_surface_from_earlier_turn() {
    let backend = Backend::start(None).await;
    let turns = [
        json!([build_create_surface()]),
        json!([build_create_surface(), build_create_surface()]),
        json!([build_create_surface()]),
    ];
    run_load_with_turns(&backend.format_url("http", "/"), &turns, &["--include-invalid"]).await;
    let received = backend.take_requests();
    let deletes = received.iter().map(|received| received.body.get("deleteSurface").is_some());
    assert_eq!(Vec::from_iter(deletes), [false, true, false, false, true, false]);
}

#[tokio::test]
async fn latency_is_measured_from_deadline() {
    let backend = Backend::start(None).await;
    let flags = ["--rate", "1000000", "-c", "1", "-n", "10", "--max-p99", "150ms"];
    let output = run_load(&backend.format_url("http", "/slow"), &flags).await;
    // All ten are due at once, and the last has to wait for ten replies of at least 20 ms.
    assert!(output.report["latency_ms"]["max"].as_f64().unwrap() > 199.0);
    assert_eq!(output.report["generator"]["fell_behind"], true);
    assert_eq!((output.status, &output.report["errors"]), (1, &json!(0)));
}

/// Starts a server that answers each request with `reply` and closes the connection, or resets it
/// if `reply` is empty. Returns its URL.
async fn start_misbehaving_server(reply: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            // Closing a socket with unread bytes causes a reset.
            _ = socket.read(&mut vec![0; if reply.is_empty() { 1 } else { 1 << 16 }]).await;
            _ = socket.write_all(reply.as_bytes()).await;
        }
    });
    url
}

#[tokio::test]
async fn errors_are_counted_by_cause() {
    let backend = Backend::start(None).await;
    // Bound but not listening, so connections to it are refused.
    let unlistening_socket = TcpSocket::new_v4().unwrap();
    unlistening_socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let http = |path| backend.format_url("http", path);
    let truncated_reply = "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nshort";
    for (url, flags, cause) in [
        (
            format!("http://{}", unlistening_socket.local_addr().unwrap()),
            &[][..],
            "connection refused",
        ),
        (start_misbehaving_server("").await, &[], "connection reset"),
        (start_misbehaving_server("hello\r\n\r\n").await, &[], "reply breaks the protocol"),
        (
            start_misbehaving_server(truncated_reply).await,
            &[],
            "connection closed before the reply",
        ),
        (http("/silent"), &["--timeout", "50ms"], "timed out"),
        (http("/busy"), &[], "HTTP 503"),
        (http("/rejecting"), &[], "reply marked as an error"),
        (http("/error_text"), &["--error-if", "\"error\""], "reply marked as an error"),
        (http("/late_error_text"), &["--error-if", "error"], "reply marked as an error"),
        (http("/"), &["--setup", "/busy"], "setup: HTTP 503"),
        (
            http("/{{setup.x}}"),
            &["--setup", "/setup"],
            "setup reply lacks a field that a template names",
        ),
        (
            http("/"),
            &["--setup", "/setup", "-H", "a: {{setup.lines}}"],
            "value does not fit in a header or URL",
        ),
        (
            backend.format_url("ws", "/ws/silent"),
            &["--ack", "reply", "--timeout", "50ms"],
            "timed out",
        ),
        (backend.format_url("ws", "/ws/closing"), &[], "WebSocket closed with code 1008"),
    ] {
        let output = run_load(&url, &[flags, &["-n", "4"]].concat()).await;
        assert_eq!(output.report["errors_by_cause"], json!({cause: 4}), "{}", output.text);
        assert_eq!((output.status, &output.report["requests"]), (1, &json!(4)));
    }
    assert_eq!(run_load(&http("/busy"), &["--max-error-rate", "100%"]).await.status, 0);
}

#[tokio::test]
async fn template_values_are_escaped_for_their_context() {
    let backend = Backend::start(None).await;
    let body = r#"{"room": {{setup.room}}, "note": "\"{{ setup.room.id }}!", "at": [{{turn}}, {{sequence}}],
        "surface": {{surface}}, "session": {{session}}, "text": "{{message}}", "message": {{message}}}"#;
    let url = backend.format_url("http", "/rooms/{{setup.room.id}}?r={{record}}");
    let mut command = build_command(&[
        "load",
        &url,
        DATASET_PATH,
        "--sessions",
        "1",
        "--body",
        body,
        "-X",
        "put",
    ]);
    command.args(["--setup", "/setup", "--setup-body", r#"{"for": {{record}}}"#]);
    command
        .args(["-H", "X-Token: Bearer {{setup.token}}", "-H", "X-Key: {{env.KEY}}"])
        .env("KEY", "k");
    assert_eq!(run_command(command).await.status, 0);

    let received = backend.take_requests();
    let (setup, requests) = received.split_first().unwrap();
    assert_eq!(setup.body, json!({"for": "parcel"}));
    assert!(setup.headers["x-key"] == "k" && !setup.headers.contains_key("x-token"));
    for (sequence, ReceivedRequest { uri, headers, body }) in requests.iter().enumerate() {
        assert_eq!(uri, "/rooms/a%22%7D%2C%5C%20%2F%3F%26%C3%A9%7B%7Brecord%7D%7D?r=parcel");
        assert_eq!(headers["x-token"], "Bearer t0");
        assert_eq!(
            (&body["room"]["id"], &body["note"]),
            (&json!(ROOM_ID), &json!(format!("\"{ROOM_ID}!")))
        );
        assert_eq!(body["at"][1], sequence);
        assert_eq!(body["surface"], format!("parcel-{}", body["session"].as_str().unwrap()));
        assert_eq!(body["text"].as_str().unwrap().parse::<Value>().unwrap(), body["message"]);
    }
    assert_eq!(requests.last().unwrap().body["at"][0], 1);
}

#[tokio::test]
async fn secrets_reach_the_backend_and_no_report() {
    let backend = Backend::start(None).await;
    let page = tempfile::NamedTempFile::new().unwrap();
    let url = format!("http://me:s3cret@127.0.0.1:{}/busy?key=s3cret", backend.port);
    for flag in ["--json", "--seed=0"] {
        let path = page.path().to_str().unwrap();
        let output = run_command(build_command(&[
            "load",
            &url,
            DATASET_PATH,
            "-H",
            "X-Key: s3cret",
            "--report",
            path,
            flag,
        ]))
        .await;
        let all_text = output.text + &std::fs::read_to_string(path).unwrap();
        assert_eq!(all_text.matches("HTTP 503").count(), 2);
        assert!(!all_text.contains("s3cret") && !all_text.contains("bWU6czNjcmV0"));
    }
    let ReceivedRequest { uri, headers, .. } = &backend.take_requests()[0];
    assert!(uri == "/busy?key=s3cret" && headers["authorization"] == "Basic bWU6czNjcmV0");
}

#[tokio::test]
async fn html_report_escapes_url() {
    let backend = Backend::start(None).await;
    let page = tempfile::NamedTempFile::new().unwrap();
    let flags = ["--report", page.path().to_str().unwrap()];
    assert_eq!(run_load(&backend.format_url("http", "/a&copy;'"), &flags).await.status, 0);
    let page = std::fs::read_to_string(page).unwrap();
    assert!(page.contains("a&amp;copy;") && page.contains("<polyline") && !page.contains("NaN"));
}

#[tokio::test]
async fn invalid_plan_is_rejected_without_revealing_secrets() {
    let backend = Backend::start(None).await;
    let url = backend.format_url("http", "/?key=s3cret");
    for (url, flags, expected_error) in [
        (&url[7..], &[][..], "must begin with http://"),
        ("http://me:s3cret/x@127.0.0.1", &[], "host or port"),
        (&format!("{url} s3cret"), &[], "percent-encoded"),
        (&format!("{url}{{{{turn}}}}"), &[], "no value yet"),
        (&url, &["-H", "Bearer s3cret"], "header 1"),
        (&url, &["-H", "X-Key: s3cret\nX: y"], "invalid character"),
        (&url, &["-H", "X-Key: {{setup.key}}"], "without a setup"),
        (&url, &["--body", r#"{"s3cret": {{message}}"#], "not JSON"),
        (&url, &["--body", r#"["s3cret\{{message}}"]"#], "backslash"),
        (&url, &["--body", "[{{mesage}}]"], "the names are"),
        (&url, &["--body", "{}"], "needs {{message}}"),
        (&url, &["--client", "a2a", "--body", "[{{message}}]"], "a client sends no messages"),
        (&url, &["--stage", "10s"], "DURATION:RATE"),
        (&url, &["--stage", "1s:5", "--first-delay", "1s"], "add --session-rate"),
        (&url, &["--shard", "0/2"], "from 1 to N"),
        (&url, &["--rate", "0"], "greater than 0"),
        (&url, &["--duration", "9000h"], "a year"),
        (&url, &["--duration", "soon"], "1m30s"),
        (&url, &["--report", "no/such/directory/page.html"], "page.html"),
    ] {
        let CommandOutput { status, text, .. } = run_load(url, flags).await;
        assert!(
            status == 2 && text.contains(expected_error) && !text.contains("s3cret"),
            "{flags:?}: {text}"
        );
    }
    assert!(backend.take_requests().is_empty());
}

#[tokio::test]
async fn invalid_records_are_sent_only_with_include_invalid() {
    let create = json!({"version": "1.0", "createSurface": {"surfaceId": "s"}});
    let components = json!({"surfaceId": "s", "components": [{"id": "root", "component": "Txet"}]});
    let invalid_messages = json!([create, {"version": "1.0", "updateComponents": components}]);
    let rows =
        [create.to_string(), format!("<a2ui-json>{invalid_messages}</a2ui-json>"), "Hello.".into()];
    let data = write_dataset(&rows.map(|response| json!({"response": response})));
    let backend = Backend::start(None).await;
    let path = data.path().to_str().unwrap();
    for (flag, played) in [("--seed=0", 1), ("--include-invalid", 2)] {
        let output = run_command(build_command(&[
            "load",
            &backend.format_url("http", "/"),
            path,
            "--json",
            flag,
        ]))
        .await;
        let counts = json!({"played": played, "left_out": 3 - played, "invalid": 2 - played, "unreadable": 0, "no_ui": 1});
        assert_eq!(output.report["records"], counts);
        let has_invalid_message = backend
            .take_requests()
            .iter()
            .any(|received| received.body.to_string().contains("Txet"));
        assert_eq!(has_invalid_message, played == 2);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn sigint_prints_report() {
    let backend = Backend::start(None).await;
    let url = backend.format_url("http", "/silent");
    let mut command = build_command(&["load", &url, DATASET_PATH, "--json", "--timeout", "1h"]);
    let child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    crate::wait_until(async || !backend.take_requests().is_empty()).await;
    crate::send_sigint(&child);
    let report: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!((&report["interrupted"], &report["errors"]), (&json!(true), &json!(0)));
    assert!(report["unanswered"].as_u64() >= Some(1) && report["latency_ms"]["max"].is_number());
}
