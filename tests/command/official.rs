//! Labelled responses from the directory that `A2UI_DATA` names.

use super::*;

fn get_data_path(name: &str) -> String {
    format!("{}/{name}", std::env::var("A2UI_DATA").expect("A2UI_DATA names the data directory"))
}

const VERDICT_FILES: [&str; 4] =
    ["verdicts/v0.8.jsonl", "verdicts/v0.9.jsonl", "verdicts/v1.0.jsonl", "verdicts/1.0.jsonl"];

#[test]
#[ignore = "needs A2UI_DATA"]
fn labelled_responses_get_their_status_whole_and_streamed() {
    for path in VERDICT_FILES.into_iter().chain(["outputs/genui.jsonl"]).map(get_data_path) {
        let rows: Vec<Json> = String::from_utf8(read_file(&path))
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        for mode in [
            "--threads=2",
            "--chunk-size=1",
            "--chunk-size=7",
            "--chunk-size=40",
            "--chunk-size=1000",
        ] {
            let verdicts = run_command(&["check", "--json", mode, &path]).parse_json_lines();
            assert_eq!(verdicts.len(), rows.len());
            for (row, verdict) in rows.iter().zip(verdicts) {
                assert_eq!(verdict["status"], row["expect"], "{mode}: {verdict}");
            }
        }
    }
}

#[test]
#[ignore = "needs A2UI_DATA"]
fn replayed_labelled_responses_build_the_parsed_state() {
    for path in VERDICT_FILES.map(get_data_path) {
        assert!(replay::assert_replay_builds_parsed_state(&path, "150") > 80);
    }
}

#[test]
#[ignore = "needs A2UI_DATA"]
fn recorded_tool_calls_are_all_read() {
    let outcomes = run_command(&["check", "--json", &get_data_path("outputs/tool_calls.jsonl")])
        .collect_outcomes();
    assert!(
        outcomes.len() > 30
            && outcomes
                .iter()
                .all(|outcome| outcome.starts_with("valid") || outcome.starts_with("invalid")),
        "{outcomes:?}"
    );
}

/// The intervals are from statsmodels, as in `clustered_interval_matches_statsmodels`.
#[test]
#[ignore = "needs A2UI_DATA"]
fn real_models_are_ranked_with_intervals_clustered_by_brief() {
    let [responses, catalog] = ["responses.jsonl.gz", "catalog.json"]
        .map(|name| get_data_path(&format!("outputs/thesys/{name}")));
    let flags =
        ["--group-by=model", "--sample-field=brief", "--metric=tokens", "--metric=complete"];
    let (output, summary) =
        comparing::summarize("", &[&[&responses, "--catalog", &catalog], &flags[..]].concat());
    for heading in ["pass@4", "mean tokens", "clustered by brief (46 tasks)"] {
        assert!(output.stdout.contains(heading), "{}", output.stdout);
    }
    let expected = [
        ("opus48", 0.969750280122, 0.999043641247, 183),
        ("kimi", 0.945445982998, 0.991514372320, 176),
        ("terra", 0.945445982998, 0.991514372320, 173),
        ("gemini", 0.906427001239, 0.980378566505, 175),
    ];
    for (index, (name, lower, upper, complete_count)) in expected.into_iter().enumerate() {
        let group = &summary["groups"][index];
        assert_eq!((&group["group"], &group["pass_at_k"]["4"]), (&json!(name), &json!(1)));
        comparing::assert_close(&group["valid_rate_interval"][0], lower);
        comparing::assert_close(&group["valid_rate_interval"][1], upper);
        assert_eq!(group["metrics"]["complete"]["sum"], complete_count);
    }
}
