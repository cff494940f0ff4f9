//! Snapshots of every diagnostic, as `a2ui-batch check` prints it.
//!
//! To cover a new diagnostic, add one case to a file of `tests/diagnostics/`, and record it with
//! `INSTA_UPDATE=always cargo test --test diagnostics`. A case also names its code, so recording a
//! snapshot cannot hide that the input has stopped causing the diagnostic.

#![cfg(feature = "cli")]

mod diagnostics {
    pub mod case;
    pub mod formats;
    pub mod input;
    pub mod lints;
    pub mod messages;
    pub mod response;
    pub mod version_mixes;
}

use a2ui_batch::Code;
use diagnostics::case::Case;
use diagnostics::{formats, input, lints, messages, response};
use std::process::Command;

/// A case with more diagnostics than this records only its first and its last.
const MAX_DIAGNOSTIC_COUNT: usize = 5;

fn assert_snapshot_matches(snapshot_name: &str, cases: Vec<Case>) {
    let mut snapshot = String::new();
    let mut mismatches = Vec::new();
    for case in cases {
        let codes = collect_codes(&case);
        let output = format_diagnostics(&case);
        if !codes.contains(&case.code) {
            mismatches.push(format!("{}: expected {}, got:\n{output}", case.name, case.code));
        }
        snapshot += &format!("=== {} ({}) ===\n{output}\n\n", case.name, case.code);
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n\n"));
    insta::with_settings!({
        snapshot_path => "diagnostics/snapshots",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(snapshot_name, snapshot);
    });
}

/// Runs `check` on `case` with `extra_flags`, and returns its standard output.
fn run_check(case: &Case, extra_flags: &[&str]) -> String {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("input"), &case.input).unwrap();
    std::fs::write(directory.path().join("catalog.json"), include_str!("diagnostics/catalog.json"))
        .unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_a2ui-batch"))
        .current_dir(&directory)
        .env_remove("CLICOLOR_FORCE")
        .args(["check", "--threads=1", "input"])
        .args(case.flags.split_whitespace())
        .args(extra_flags)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{}", case.name);
    String::from_utf8(output.stdout).unwrap()
}

/// Returns the codes of all errors and warnings of `case`.
fn collect_codes(case: &Case) -> Vec<Code> {
    let mut codes = Vec::new();
    for line in run_check(case, &["--json"]).lines() {
        let verdict: serde_json::Value = serde_json::from_str(line).unwrap();
        for diagnostic in
            ["errors", "warnings"].iter().flat_map(|key| verdict[key].as_array().unwrap())
        {
            codes.push(diagnostic["code"].as_str().unwrap().parse().unwrap());
        }
    }
    codes
}

/// Returns the diagnostics that `check` prints for `case`, without the summary.
fn format_diagnostics(case: &Case) -> String {
    let stdout = run_check(case, &[]);
    let mut paragraphs: Vec<_> = stdout
        .split("\n\n")
        .filter(|paragraph| paragraph.starts_with("error[") || paragraph.starts_with("warning["))
        .collect();
    if paragraphs.len() > MAX_DIAGNOSTIC_COUNT {
        paragraphs.drain(1..paragraphs.len() - 1);
    }
    paragraphs.join("\n\n")
}

/// Defines a test for each `snapshot_name => build_cases`, and `build_all_cases`.
macro_rules! define_snapshot_tests {
    ($($snapshot_name:ident => $build_cases:path,)*) => {
        $(#[test]
        fn $snapshot_name() {
            assert_snapshot_matches(stringify!($snapshot_name), $build_cases());
        })*

        fn build_all_cases() -> impl Iterator<Item = Case> {
            [$($build_cases()),*].into_iter().flatten()
        }
    };
}

define_snapshot_tests! {
    input_errors => input::build_cases,
    response_diagnostics => response::build_cases,
    message_diagnostics => messages::build_cases,
    express_diagnostics => formats::build_express_cases,
    elemental_diagnostics => formats::build_elemental_cases,
    atom_diagnostics => formats::build_atom_cases,
    version_mixes => diagnostics::version_mixes::build_cases,
    lint_diagnostics => lints::build_cases,
}

#[test]
fn every_code_has_a_case() {
    let mut covered: Vec<_> = build_all_cases().map(|case| case.code).collect();
    // No input causes it; `tests/command/memory.rs` has a job that panics.
    covered.push(Code::InternalError);
    let missing: Vec<_> = Code::ALL.iter().filter(|code| !covered.contains(code)).collect();
    assert!(missing.is_empty(), "no case has the codes {missing:?}");
}
