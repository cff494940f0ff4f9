//! `diff`: matching records, regressions and significance.

use super::comparing::assert_close;
use super::*;

/// The files of a dataset: each relative path with its rows.
type Files<'f> = &'f [(&'f str, &'f str)];

/// Checks the directories `old` and `new` with `check_flags`, and compares their verdicts with
/// `diff_flags`. Returns the output and the summary of `diff`.
fn diff_runs(
    runs: [Files<'_>; 2],
    check_flags: &[&str],
    diff_flags: &[&str],
) -> (CommandOutput, Json) {
    let directory = tempfile::tempdir().unwrap();
    let [old, new, summary] =
        ["old.jsonl", "new.jsonl", "summary"].map(|it| join_path(&directory, it));
    for (files, verdict_path) in runs.into_iter().zip([&old, &new]) {
        let root = verdict_path.trim_end_matches(".jsonl");
        for (name, rows) in files {
            let path = Path::new(root).join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, rows).unwrap();
        }
        let output = run_command(&[&["check", "--json", root], check_flags].concat());
        std::fs::write(verdict_path, output.stdout).unwrap();
    }
    let output = run_command(&[&["diff", &old, &new, "--summary", &summary], diff_flags].concat());
    let summary = std::fs::read(summary).map(|json| serde_json::from_slice(&json).unwrap());
    (output, summary.unwrap_or_default())
}

fn get_counts(summary: &Json) -> Json {
    ["broke", "fixed", "changed", "added", "removed"].iter().map(|it| summary[it].clone()).collect()
}

#[test]
fn files_are_matched_by_relative_path_and_missing_valid_record_fails() {
    let with_ids = (format_row("1", "body"), format_row("1", "huge"));
    for (valid, invalid) in [(VALID_RESPONSE, INVALID_RESPONSE), (&with_ids.0, &with_ids.1)] {
        let old = [("a/r.txt", valid), ("b/r.txt", invalid), ("c/r.txt", valid)];
        for (new, removed_count) in [(&old[1..], 1), (&old[1..2], 2), (&old[2..], 2)] {
            let (output, summary) = diff_runs([&old, new], &[], &[]);
            assert_eq!(get_counts(&summary), json!([0, 0, 0, 0, removed_count]));
            assert!(output.status == 1 && output.stderr.contains("--allow-removed"));
            assert_eq!(diff_runs([&old, new], &[], &["--allow-removed"]).0.status, 0);
        }
        assert_eq!(diff_runs([&old, &[old[0], old[2]]], &[], &[]).0.status, 0);
        let (output, summary) = diff_runs([&old, &[old[1], old[2], ("d/r.txt", valid)]], &[], &[]);
        assert_eq!((output.status, get_counts(&summary)), (1, json!([0, 0, 0, 1, 1])));
    }
}

#[test]
fn record_is_followed_to_another_file() {
    let [a, b] = ["a", "b"].map(|id| format_row(id, "body"));
    let (output, summary) = diff_runs(
        [&[("1.jsonl", &a), ("2.jsonl", &b)], &[("1.jsonl", &(b.clone() + &a))]],
        &[],
        &[],
    );
    assert_eq!((output.status, &summary["matched"]), (0, &json!(2)));
}

#[test]
fn record_that_lost_its_id_is_a_regression() {
    let [a, b] = ["a", "b"].map(|id| format_row(id, "body"));
    let diff_second_row = |row: &str, flags| {
        let [old, new] = [&b, row].map(|row| a.clone() + row);
        let (output, summary) = diff_runs([&[("r.jsonl", &old)], &[("r.jsonl", &new)]], &[], flags);
        (output.status, get_counts(&summary))
    };
    assert_eq!(
        diff_second_row(&b.replacen("\"id\"", "\"name\"", 1), &[]),
        (1, json!([0, 0, 0, 1, 1]))
    );
    assert_eq!(diff_second_row(&b[..20], &["--allow-removed"]), (1, json!([1, 0, 0, 0, 0])));
}

/// The expected value is SciPy's `binomtest(3, 15).pvalue`.
#[test]
fn p_value_counts_only_changes_of_validity() {
    let format_run = |valid_ids: std::ops::Range<usize>, last_response| {
        let get_variant = |id| if valid_ids.contains(&id) { "body" } else { "huge" };
        let rows: String = (0..20).map(|id| format_row(&id.to_string(), get_variant(id))).collect();
        format!("{rows}{}\n", json!({"id": "last", "response": last_response}))
    };
    let [old, new] = [format_run(0..5, "Hello"), format_run(3..17, INVALID_RESPONSE)];
    let (output, summary) = diff_runs([&[("r.jsonl", &old)], &[("s.jsonl", &new)]], &[], &[]);
    assert_eq!(get_counts(&summary), json!([4, 12, 0, 0, 0]));
    assert_eq!([&summary["improved"], &summary["worsened"]], [12, 3]);
    assert_close(&summary["p_value"], 0.03515625);
    let expected = "23.8% -> 66.7%, significantly better (exact paired p = 0.0352)";
    assert!(output.stdout.contains(expected), "{}", output.stdout);
}

#[test]
fn diff_classifies_each_change() {
    let directory = tempfile::tempdir().unwrap();
    let write_verdicts = |name: &str, rows: &[String]| {
        let data = join_path(&directory, &format!("{name}.jsonl"));
        let path = join_path(&directory, name);
        std::fs::write(&data, rows.concat()).unwrap();
        std::fs::write(&path, run_command(&["check", "--json", &data]).stdout).unwrap();
        path
    };
    let format_row_without_id =
        |variant| format!("{}\n", json!({"response": format_response(variant)}));
    let old = write_verdicts(
        "old",
        &[
            format_row("a", "body"),
            format_row("b", "huge"),
            format_row("c", "huge"),
            format_row("gone", "body"),
            format_row_without_id("huge"),
        ],
    );
    let new = write_verdicts(
        "new",
        &[
            format_row_without_id("body"),
            format_row("c", "body").replace("Text", "Txt"),
            format_row("b", "body"),
            format_row("a", "huge"),
            format_row("new", "body"),
        ],
    );
    let changes = run_command(&["diff", "--json", &old, &new]);
    let kinds: Vec<_> =
        changes.parse_json_lines().iter().map(|change| change["change"].clone()).collect();
    assert_eq!(
        (kinds, changes.status),
        (["fixed", "changed", "fixed", "broke", "added", "removed"].map(Json::from).to_vec(), 1)
    );
    assert!(
        run_command(&["diff", &old, &new])
            .stdout
            .contains("broke    a: valid -> invalid (bad_value)")
    );
    assert_eq!(run_command(&["diff", &new, &new]).status, 0);
    assert_eq!(run_command(&["diff", EXAMPLE_DATASET, &new]).status, 2);
}

/// Verdict files that users have stored must open in every later release.
#[test]
fn verdict_file_of_0_1_is_readable() {
    let changes = run_with_stdin(
        &["diff", "tests/baselines/verdicts_0_1.jsonl", "-"],
        run_command(&["check", "--json", EXAMPLE_DATASET]).stdout,
    );
    assert_eq!(
        (&*changes.stdout, changes.status),
        ("0 broke, 0 fixed, 0 changed, 0 added, 0 removed\n", 0)
    );
}

#[test]
fn turns_are_paired_within_their_record_which_counts_once() {
    let format_chat = |responses: &[&str]| {
        let messages = responses.iter().flat_map(|response| {
            [json!({"role": "user", "content": "Hi"}), build_assistant_message(response)]
        });
        format!("{}\n", json!({"messages": Vec::from_iter(messages)}))
    };
    let last_chat = format_chat(&[VALID_RESPONSE, VALID_RESPONSE, INVALID_RESPONSE]);
    let old = format_chat(&[VALID_RESPONSE; 3]) + &last_chat;
    let new = format_chat(&[INVALID_RESPONSE; 2]) + &last_chat;
    let runs = [&[("r.jsonl", &*old)][..], &[("r.jsonl", &*new)]];
    let (output, summary) = diff_runs(runs, &["--per-turn"], &["--json"]);
    let turns: Json =
        output.parse_json_lines().iter().map(|change| change["turn"].clone()).collect();
    assert_eq!((turns, get_counts(&summary)), (json!([0, 1, 2]), json!([2, 0, 0, 0, 1])));
    assert_eq!([&summary["matched"], &summary["worsened"]], [5, 1]);

    let per_turn = run_command(&["check", "--json", "--per-turn", EXAMPLE_DATASET]).stdout;
    let output = run_with_stdin(&["diff", "tests/baselines/verdicts_0_1.jsonl", "-"], per_turn);
    assert!(output.status == 2 && output.stderr.contains("--per-turn"), "{}", output.stderr);
}
