//! Runs conformance suites, and prints how many cases of each passed, were skipped and failed.
//!
//! It always runs `conformance/cases`. With `A2UI_DATA` set it also runs the official suites and the
//! specification's own cases in that directory's `upstream`; see `docs/testing.md`. An argument
//! selects the suites whose path contains it.

mod agent;
mod case;
mod catalog;
mod core;
mod error_kinds;
mod named_kinds;
mod nodes;
mod processor;
mod resolve;
mod skips;
mod specification;
mod stream;

use case::{BasicCatalog, Case, CaseResult};
use serde_yaml_ng::Value as Yaml;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

fn run_action(case: &Case) -> CaseResult {
    match case.get_str("action") {
        "validate" | "process_messages" => core::run_validate(case),
        "select_catalog" => core::run_select_catalog(case),
        "data_model" => core::run_data_model(case),
        "handle_rpc" => core::run_handle_rpc(case),
        "from_json" => catalog::run_from_json(case),
        "round_trip" => catalog::run_round_trip(case),
        "validate_common_type" => catalog::run_validate_common_type(case),
        "compile" => agent::run_compile(case),
        "decompile" => agent::run_decompile(case),
        "unwrap" => agent::run_unwrap(case),
        "wrap" => agent::run_wrap(case),
        "has_format_content" => agent::run_has_format_content(case),
        "parse_response" => agent::run_parse_response(case),
        "renderer_state_turns" => agent::run_turns(case),
        "check" => agent::run_check(case),
        "parse_chunk" => stream::run_parse_chunk(case),
        "stream_answer" => stream::run_stream_answer(case),
        "create_format" => stream::run_probe_chunks(case),
        "resolve_catalogs" | "create_processor" => processor::run_create_processor(case),
        "read_renderer_capabilities" => processor::run_read_capabilities(case),
        "resolve_nodes" => nodes::run_resolve_nodes(case),
        specification::ACTION => specification::run_schema_case(case),
        _ => resolve::run_action(case),
    }
}

/// Runs `case`. One that loads a published basic catalog must also pass with the built-in one.
fn run_case(mut case: Case) -> CaseResult {
    run_action(&case)?;
    if case.json.to_string().contains("catalogs/basic/v") {
        case.basic_catalog = BasicCatalog::BuiltIn;
        run_action(&case).map_err(|reason| format!("with the built-in catalog: {reason}"))?;
    }
    Ok(())
}

/// Returns the files with `extension` under `directory`, except for fixtures.
fn list_suite_paths(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(directory).sort_by_file_name().into_iter();
    let paths = entries
        .filter_entry(|entry| entry.file_name() != "test_data")
        .map(|entry| entry.expect("the directory of suites is readable").into_path());
    paths.filter(|path| path.extension().is_some_and(|actual| actual == extension)).collect()
}

/// Returns the root directory and the path of every suite.
fn list_suites() -> Vec<(PathBuf, PathBuf)> {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("conformance/cases");
    let mut groups = vec![(own.clone(), list_suite_paths(&own, "yaml"))];
    if let Some(data) = std::env::var_os("A2UI_DATA") {
        let repository = Path::new(&data).join("upstream");
        let suites = repository.join("conformance");
        groups.push((suites.clone(), list_suite_paths(&suites, "yaml")));
        let specification = repository.join("specification");
        let mut paths = list_suite_paths(&specification, "json");
        paths.retain(|path| path.parent().is_some_and(|parent| parent.ends_with("test/cases")));
        groups.push((specification, paths));
    }
    let mut suites = Vec::new();
    for (directory, paths) in groups {
        assert!(!paths.is_empty(), "{directory:?} has no suites");
        suites.extend(paths.into_iter().map(|path| (directory.clone(), path)));
    }
    suites
}

fn load_cases(path: &Path) -> Vec<Yaml> {
    let text = std::fs::read_to_string(path).unwrap();
    if path.extension().is_some_and(|extension| extension == "json") {
        return specification::parse_cases(&text);
    }
    // The suites leave it to a harness to configure this id for the SDKs' default, `main`.
    serde_yaml_ng::from_str(&text.replace("default_surface", "main")).unwrap()
}

#[derive(Default)]
struct CaseCounts {
    passed: usize,
    skipped: usize,
    failed: usize,
}

/// Runs `suite`, a path within `directory`. Prints its counts, skip reasons and failures.
fn run_suite(directory: &Path, suite: &str, totals: &mut CaseCounts) {
    let cases = load_cases(&directory.join(suite));
    assert!(!cases.is_empty(), "{suite} has no cases");
    let case_count = cases.len();
    let mut skip_counts = BTreeMap::<_, usize>::new();
    let mut failures = Vec::new();
    for yaml in cases {
        let case = Case::new(yaml, suite, directory);
        let name = case.get_str("name").to_owned();
        if let Some(reason) = skips::find_skip_reason(&case) {
            *skip_counts.entry(reason).or_default() += 1;
            continue;
        }
        let result = std::panic::catch_unwind(|| run_case(case));
        if let Err(reason) = result.unwrap_or_else(|_| Err("it panicked".into())) {
            failures.push(format!("{name}: {reason}"));
        }
    }
    let skipped: usize = skip_counts.values().sum();
    let failed = failures.len();
    let passed = case_count - skipped - failed;
    println!("{suite:<56} passed {passed:>3}  skipped {skipped:>3}  failed {failed:>3}");
    for (reason, count) in skip_counts {
        println!("    skipped {count}: {reason}");
    }
    for failure in failures {
        println!("    FAILED {failure}");
    }
    totals.passed += passed;
    totals.skipped += skipped;
    totals.failed += failed;
}

fn main() -> ExitCode {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let mut totals = CaseCounts::default();
    for (directory, path) in list_suites() {
        let suite = path.strip_prefix(&directory).unwrap().to_string_lossy();
        if filter.as_ref().is_some_and(|filter| !suite.contains(filter)) {
            continue;
        }
        match skips::find_suite_skip_reason(&suite) {
            Some(reason) => println!("{suite:<56} not run: {reason}"),
            None => run_suite(&directory, &suite, &mut totals),
        }
    }
    let CaseCounts { passed, skipped, failed } = totals;
    println!("conformance: {passed} passed, {failed} failed, {skipped} skipped");
    if failed == 0 && (passed > 0 || filter.is_some()) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
