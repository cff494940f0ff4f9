//! Groups, intervals, pass@k and metrics in the summary, and the limit on repeated diagnostics.

use super::*;

/// Runs `check` with `flags` on `input`, and returns its output and its JSON summary.
pub fn summarize(input: impl AsRef<[u8]>, flags: &[&str]) -> (CommandOutput, Json) {
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "summary.json");
    let output = run_with_stdin(&[&["check", "-q", "--summary", &path], flags].concat(), input);
    (output, serde_json::from_slice(&read_file(&path)).unwrap())
}

fn format_rows(rows: impl IntoIterator<Item = Json>) -> String {
    rows.into_iter().map(|row| format!("{row}\n")).collect()
}

fn collect_group_values(summary: &Json, key: &str) -> Json {
    summary["groups"].as_array().unwrap().iter().map(|group| group[key].clone()).collect()
}

#[track_caller]
pub fn assert_close(actual: &Json, expected: f64) {
    assert!((actual.as_f64().unwrap() - expected).abs() < 1e-9, "{actual} is not {expected}");
}

#[test]
fn groups_are_ranked_by_valid_rate_over_all_records() {
    let rows = [
        ("silent", VALID_RESPONSE),
        ("silent", "Hello"),
        ("silent", "Hello"),
        ("wrong", VALID_RESPONSE),
        ("wrong", INVALID_RESPONSE),
        ("tied", VALID_RESPONSE),
        ("tied", "Hello"),
    ];
    let rows = rows.map(|(model, response)| json!({"model": model, "response": response}));
    let (output, summary) = summarize(format_rows(rows), &["--group-by=model"]);
    assert_eq!(collect_group_values(&summary, "group"), json!(["tied", "wrong", "silent"]));
    assert_eq!(collect_group_values(&summary, "rank"), json!([1, 1, 3]));
    assert_eq!(collect_group_values(&summary, "pass_rate"), json!([1, 0.5, 1]));
    assert_eq!(collect_group_values(&summary, "codes"), json!([{}, {"unknown_component": 1}, {}]));
    assert_close(&summary["groups"][2]["mean_score"], 1.0 / 3.0);
    assert_close(&summary["valid_rate"], 3.0 / 7.0);
    assert!(summary.get("pass_at_k").is_none() && summary.get("metrics").is_none());
    assert!(
        output.stdout.ends_with(
            "0.333  no_ui 2\n  Wilson intervals, with every record taken as independent.\n"
        ),
        "{}",
        output.stdout
    );
}

#[test]
fn records_are_grouped_by_directory_and_by_several_fields() {
    let directory = tempfile::tempdir().unwrap();
    for (model, name, variant) in [("a", "1", "huge"), ("a", "2", "body"), ("b", "1", "body")] {
        std::fs::create_dir_all(directory.path().join(model)).unwrap();
        let path = join_path(&directory, &format!("{model}/{name}.jsonl"));
        std::fs::write(path, format_row(name, variant)).unwrap();
    }
    let [root, a, b] = ["", "a", "b"].map(|name| join_path(&directory, name));
    let (output, summary) = summarize("", &[&root, "--group-by=directory"]);
    assert_eq!((collect_group_values(&summary, "group"), &*output.stderr), (json!([b, a]), ""));
    let (_, summary) = summarize("", &[&root, "--group-by=directory", "--group-by=id"]);
    assert_eq!(collect_group_values(&summary, "values"), json!([[a, "2"], [b, "1"], [a, "1"]]));
    assert_eq!(summary["groups"][0]["group"], format!("{a} / 2"));
}

/// The interval is the first case of `clustered_interval_matches_statsmodels`.
#[test]
fn samples_produce_pass_at_k_and_a_clustered_interval() {
    let rows = (0..4).flat_map(|sample| {
        [4, 4, 0, 3, 4, 1].into_iter().enumerate().map(move |(task, valid_count)| {
            let response = if sample < valid_count { VALID_RESPONSE } else { INVALID_RESPONSE };
            json!({"model": "m", "task": task, "response": response})
        })
    });
    let flags = ["--group-by=model", "--sample-field=task"];
    let (output, summary) = summarize(format_rows(rows), &flags);
    for statistics in [&summary, &summary["groups"][0]] {
        assert_close(&statistics["valid_rate_interval"][0], 0.3200189954926112);
        assert_close(&statistics["valid_rate_interval"][1], 0.8947286202178417);
        assert_close(&statistics["pass_at_k"]["1"], 16.0 / 24.0);
        assert_close(&statistics["pass_at_k"]["2"], 4.5 / 6.0);
        assert_close(&statistics["pass_at_k"]["4"], 5.0 / 6.0);
        assert_eq!((&statistics["tasks"], statistics["pass_at_k"].get("5")), (&json!(6), None));
    }
    assert!(output.stdout.contains("pass@4") && output.stdout.contains("by task (6 tasks)"));
}

#[test]
fn metric_leaves_out_records_without_a_number() {
    let rows = [("a", json!(10)), ("a", json!("30")), ("a", json!("NaN")), ("b", Json::Null)].map(
        |(model, tokens)| json!({"model": model, "usage": {"tokens": tokens}, "response": "Hi"}),
    );
    let flags = ["--group-by=model", "--metric=usage.tokens", "--metric=model"];
    let (output, summary) = summarize(format_rows(rows), &flags);
    assert_eq!(
        summary["groups"][0]["metrics"]["usage.tokens"],
        json!({"count": 2, "sum": 40, "mean": 20, "min": 10, "p50": 10, "p95": 30, "max": 30})
    );
    assert_eq!(summary["groups"][1]["metrics"]["usage.tokens"]["mean"], Json::Null);
    assert!(output.stderr.contains("--metric: no row has a number in the field model\n"));
}

#[test]
fn models_that_share_a_session_id_have_separate_conversations() {
    let [create, update] = [0, 1].map(|index| build_text_surface("body")[index].to_string());
    let format_turn = |model, content: &str| json!({"chat": "c", "model": model, "tokens": 5, "role": "assistant", "content": content});
    let user_message = json!({"chat": "c", "role": "user", "content": "Hi"});
    let rows = [
        user_message.clone(),
        format_turn("a", &create),
        user_message.clone(),
        format_turn("b", &update),
        user_message,
        format_turn("a", &update),
    ];
    let flags = ["--session-field=chat", "--group-by=model", "--metric=tokens"];
    let (_, summary) = summarize(format_rows(rows), &flags);
    assert_eq!(collect_group_values(&summary, "group"), json!(["a", "b"]));
    assert_eq!(collect_group_values(&summary, "records"), json!([1, 1]));
    assert_eq!(collect_group_values(&summary, "codes"), json!([{}, {"unknown_surface": 1}]));
    assert_eq!(summary["groups"][0]["metrics"]["tokens"]["sum"], 10);
}

#[test]
fn markdown_has_the_ranked_table_and_the_codes() {
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "summary.md");
    let rows = [("a|<b>", VALID_RESPONSE), ("c", INVALID_RESPONSE)]
        .map(|(model, response)| json!({"model": model, "response": response}));
    run_with_stdin(&["check", "--group-by=model", "--markdown", &path], format_rows(rows));
    let markdown = String::from_utf8(read_file(&path)).unwrap();
    for expected in [
        "**Valid rate: 50.0%, 1 of 2 (95% interval 9.5% to 90.5%)**\n",
        "| 1 | `a\\|<b>` | 100% | 20.7% to 100% | 1 of 1 | 1.000 |  |\n",
        "| unknown_component | error | 1 |\n",
    ] {
        assert!(markdown.contains(expected), "{expected} is not in {markdown}");
    }
}

#[test]
fn repeated_diagnostic_is_shown_five_times_and_then_counted() {
    let rare_row = format_rows([json!({"response": INVALID_RESPONSE})]);
    // Rows of about 10 KB fill several batches.
    let data = format_row(&"a".repeat(10_000), "huge").repeat(300) + &rare_row;
    let stdout = run_with_stdin(&["check"], &data).stdout;
    assert_eq!(stdout.matches("error[bad_value]").count(), 5);
    assert!(stdout.contains("<stdin>:5 ") && stdout.contains("error[unknown_component]"));
    assert!(stdout.contains("\n      295  more bad_value\n"), "{stdout}");
    let stdout = run_with_stdin(&["check", "--all-diagnostics"], &data).stdout;
    assert_eq!(stdout.matches("error[bad_value]").count(), 300);
}

/// The walkthrough in `docs/evaluating.md` shows this table.
#[test]
fn documented_table_is_the_output_on_the_example_models() {
    let assertions = "--assertions=examples/model_assertions.jsonl";
    let flags =
        ["examples/models", assertions, "--group-by=model", "--sample-field=id", "--metric=tokens"];
    let stdout = summarize("", &flags).0.stdout;
    let table = stdout.split_once("valid rate by group:").unwrap().1;
    let page = String::from_utf8(read_file("docs/evaluating.md")).unwrap();
    assert!(table.contains("alder") && page.contains(table), "{table}");
}
