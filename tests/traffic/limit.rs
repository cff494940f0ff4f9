//! Rates, stages and shards, and the logs and reports of a run.
//!
//! A slow machine only makes a run fall further behind, so a test either expects a failure, or
//! asserts what is due and not what was achieved.

use crate::backend::Backend;
use crate::load::{run_command, run_load};
use crate::{build_command, strip_surface_suffix};
use hdrhistogram::serialization::interval_log::{IntervalLogIterator, LogEntry};
use hdrhistogram::{Histogram, serialization::Deserializer};
use serde_json::{Value, json};
use std::collections::BTreeSet;

fn count_due(counts: &Value, unsent: &Value) -> u64 {
    counts["requests"].as_u64().unwrap() + unsent["unsent"].as_u64().unwrap()
}

#[tokio::test]
async fn run_that_misses_its_rate_fails() {
    let backend = Backend::start(None).await;
    let page = tempfile::NamedTempFile::new().unwrap();
    let url = backend.format_url("http", "/serial");
    let flags = ["--rate", "300", "--duration", "1s", "-c", "16", "--timeout", "1m"];
    let page_flags = ["--report", page.path().to_str().unwrap()];
    let output = run_load(&url, &[&flags[..], &page_flags].concat()).await;
    assert_eq!((output.status, &output.report["errors"]), (1, &json!(0)));
    assert_eq!(count_due(&output.report, &output.report["generator"]), 300);
    assert!(output.text.contains("never sent"), "{}", output.text);
    assert_ne!(output.report["generator"]["bottleneck"], "concurrency");
    let page = std::fs::read_to_string(page).unwrap();
    let total = format!("{0} of {0} requests", output.report["requests"]);
    let date = output.report["started_at"].as_str().unwrap();
    for expected in [">failed<", &total, date, "traffic.jsonl", "300 requests", "createSurface"] {
        assert!(page.contains(expected), "{expected}");
    }
    assert_eq!(run_load(&url, &[&flags[..], &["--max-late-rate", "1"]].concat()).await.status, 0);
}

#[tokio::test]
async fn run_that_a_count_ends_must_hold_its_rate_too() {
    let backend = Backend::start(None).await;
    let flags = ["--rate", "1000", "-c", "1", "--sessions", "9"];
    let output = run_load(&backend.format_url("http", "/slow"), &flags).await;
    assert!(output.status == 1 && output.text.contains("were overdue"), "{}", output.text);
}

#[tokio::test]
async fn stages_are_evaluated_separately() {
    let backend = Backend::start(None).await;
    let flags = ["--stage", "500ms:8", "--stage", "500ms:0", "--stage", "500ms:2000", "-c", "2"];
    let output = run_load(&backend.format_url("http", "/serial"), &flags).await;
    let stages = output.report["stages"].as_array().unwrap();
    assert_eq!(Vec::from_iter(stages.iter().map(|stage| count_due(stage, stage))), [2, 2, 500]);
    assert_eq!((output.status, &stages[2]["passed"]), (1, &json!(false)));
    let first_passing_stage = stages.iter().find(|stage| stage["passed"] == true);
    assert_eq!(
        output.report["highest_passing_rate"],
        first_passing_stage.map_or(json!(null), |it| it["rate"].clone())
    );
}

#[tokio::test]
async fn session_rate_starts_paced_sessions() {
    let backend = Backend::start(None).await;
    let flags = ["--session-rate", "50", "--sessions", "6", "--tokens-per-second", "5000"];
    let report = run_load(&backend.format_url("http", "/"), &flags).await.report;
    assert_eq!([&report["sessions_completed"], &report["errors"]], [6, 0]);
    assert!(report["seconds"].as_f64().unwrap() >= 0.1);

    let flags = ["--session-rate", "100", "--stage", "300ms:100", "-c", "1", "--timeout", "500ms"];
    let output = run_load(&backend.format_url("http", "/silent"), &flags).await;
    assert_eq!(output.report["stages"][0]["sessions"], 30);
    assert!(output.text.contains("due sessions did not begin"), "{}", output.text);
}

#[tokio::test]
async fn shards_divide_the_sessions_and_their_hdr_logs_merge() {
    let backend = Backend::start(None).await;
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut merged = Histogram::<u64>::new(3).unwrap();
    let mut max_latency_ms = 0.0_f64;
    for shard in ["1/3", "2/3", "3/3"] {
        let flags =
            ["--shard", shard, "--sessions", "7", "--hdr-log", log.path().to_str().unwrap()];
        let report = run_load(&backend.format_url("http", "/"), &flags).await.report;
        max_latency_ms = max_latency_ms.max(report["latency_ms"]["max"].as_f64().unwrap());
        for entry in IntervalLogIterator::new(&std::fs::read(&log).unwrap()) {
            let LogEntry::Interval(interval) = entry.unwrap() else { continue };
            let bytes =
                data_encoding::BASE64.decode(interval.encoded_histogram().as_bytes()).unwrap();
            merged += Deserializer::new().deserialize::<u64, _>(&mut &bytes[..]).unwrap();
        }
    }
    let mut requests = backend.take_requests();
    assert_eq!(merged.len(), requests.len() as u64);
    assert!((merged.max() as f64 / 1e6 / max_latency_ms - 1.0).abs() < 0.005);
    let suffixes: BTreeSet<_> =
        requests.iter_mut().map(|it| strip_surface_suffix(&mut it.body)).collect();
    let mut indices: Vec<_> =
        suffixes.iter().map(|suffix| suffix.rsplit('-').next().unwrap()).collect();
    indices.sort();
    assert_eq!(indices, ["0", "1", "2", "3", "4", "5", "6"]);
}

#[tokio::test]
async fn error_log_and_dry_run_show_requests_without_secrets() {
    let backend = Backend::start(None).await;
    let log = tempfile::NamedTempFile::new().unwrap();
    let url =
        format!("http://me:s3cret1@127.0.0.1:{}/echo?key=s3cret2&r={{{{record}}}}", backend.port);
    let body =
        r#"{"password": "s3cret3", "a": {{env.KEY}}, "b": {{setup.room.id}}, "m": {{message}} }"#;
    let run = async |flags: &[&str]| {
        let mut command =
            build_command(&["load", &url, crate::DATASET_PATH, "--json", "--body", body]);
        command.args([
            "-H",
            "X-Key: Bearer s3cret4",
            "-H",
            "Cookie: a=s3cret5; b=1",
            "--setup",
            "/setup",
        ]);
        command.args(["--sessions", "1"]).args(flags).env("KEY", "s3cret6\"/");
        run_command(command).await
    };
    let dry_run = run(&["--dry-run"]).await;
    assert!(dry_run.status == 0 && backend.take_requests().is_empty());
    assert_eq!(
        dry_run.text.lines().count(),
        1 + crate::replay_messages(&[])["parcel"].concat().len()
    );

    run(&["--error-log", log.path().to_str().unwrap()]).await;
    let log = std::fs::read_to_string(log).unwrap();
    let entry: Value = log.parse().unwrap();
    assert_eq!([&entry["record"], &entry["cause"]], ["parcel", "HTTP 400"]);
    assert!(entry["request"]["url"].as_str().unwrap().ends_with("/echo?key=REDACTED&r=parcel"));
    assert!(entry["request"]["body"]["m"]["createSurface"].is_object());
    assert!(entry["reply"]["body"].as_str().unwrap().contains("createSurface"));
    for text in [&log, &dry_run.text] {
        assert!(["s3cret", "bWU6", "?&é"].iter().all(|secret| !text.contains(secret)), "{text}");
    }
}

#[tokio::test]
async fn diff_compares_two_reports() {
    let backend = Backend::start(None).await;
    let mut report = run_load(&backend.format_url("http", "/"), &[]).await.report;
    let directory = tempfile::tempdir().unwrap();
    let write_report = |name: &str, report: &Value| {
        let path = directory.path().join(name);
        std::fs::write(&path, format!("\u{feff}{report:#}")).unwrap();
        path.to_str().unwrap().to_owned()
    };
    report["latency_ms"]["p50"] = 10.into();
    let fast = write_report("fast.json", &report);
    report["latency_ms"]["p50"] = 30.into();
    let slow = write_report("slow.json", &report);
    for (old, new, status, expected) in [
        (&*fast, &*fast, 0, "+0%"),
        (&fast, &slow, 1, "+200%  regressed"),
        (&slow, &fast, 0, "-67%"),
        (&fast, crate::DATASET_PATH, 2, "traffic.jsonl: not a file with one report"),
    ] {
        let output = run_command(build_command(&["diff", old, new])).await;
        assert!(output.status == status && output.text.contains(expected), "{}", output.text);
    }
}
