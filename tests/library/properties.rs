//! The properties of Direct JSON on seeded input, and the work that the scaling cases take.

use crate::support;
use a2ui_batch::{Catalogs, Format, Parser, RendererState, StreamOptions, work_done};
use support::generate::Generator;
use support::properties::{self, MAX_WORK_RATIO};
use support::scaling_cases::{ScalingCase, ScalingSuite};

/// Calls `property` with the choices of each seed, and names the seed that fails. `A2UI_SEEDS`
/// overrides `default_count`.
fn for_each_seed(default_count: u64, mut property: impl FnMut(&[u8])) {
    let count = std::env::var("A2UI_SEEDS").map_or(default_count, |count| count.parse().unwrap());
    for seed in 0..count {
        let mut choices = vec![0; 6000];
        fastrand::Rng::with_seed(seed).fill(&mut choices);
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| property(&choices)));
        assert!(result.is_ok(), "seed {seed} fails");
    }
}

#[test]
fn mutated_responses_cause_no_panic() {
    const REPLACEMENTS: &[u8] = b"\"\\{}[],:<`\xff\n";
    for_each_seed(150, |choices| {
        let mut bytes = Generator::new(choices).generate_response().into_bytes();
        for mutation in choices.chunks(3).take(usize::from(choices[0] % 4)) {
            if let Some(last_offset) = bytes.len().checked_sub(1) {
                let offset = usize::from(mutation[0]) * last_offset / 255;
                bytes[offset] = REPLACEMENTS[usize::from(mutation[1]) % REPLACEMENTS.len()];
            }
        }
        properties::assert_no_panic(&bytes);
    });
}

#[test]
fn stream_agrees_with_whole_parse() {
    let mut valid_count = 0;
    for_each_seed(150, |choices| valid_count += properties::assert_stream_equals_whole(choices));
    assert!(valid_count > 60, "only {valid_count} generated turns were valid");
}

/// The choices generate an oversized tree, and a later block that replaces its root.
#[test]
fn only_a_stream_rejects_a_tree_that_is_too_large_between_blocks() {
    let choices = b"\x00\x21\x60\x4a\x21\xff\xcc\x60\x4a\x21\xff\xcc\xcc\xcc\xdd\xef\xff\xef\xff\x23\xef\x2b\x23\xef";
    assert_eq!(properties::assert_stream_equals_whole(choices), 0);
}

#[test]
fn failed_transaction_restores_state() {
    for_each_seed(60, properties::assert_rollback_restores_state);
}

#[test]
fn work_is_linear_in_generated_responses() {
    for_each_seed(40, properties::assert_cost_is_linear);
}

/// Returns the work of streaming the turns of `case` at `size`.
fn measure_case(suite: &ScalingSuite, case: &ScalingCase, size: usize, chunk_size: usize) -> usize {
    let parser = Parser::new(Format::Json, Catalogs::basic());
    let work_before = work_done();
    let mut state = RendererState::new(Catalogs::basic());
    let mut is_valid = true;
    for turn in suite.build_turns(case, size) {
        let mut stream = parser.open_stream_with(state, StreamOptions::default());
        is_valid &= turn.as_bytes().chunks(chunk_size).all(|chunk| stream.feed(chunk).is_ok())
            && stream.close().is_ok();
        state = stream.into_state();
    }
    assert_eq!(is_valid, !case.is_invalid, "{}", case.name);
    work_done() - work_before
}

#[test]
fn work_is_linear_in_scaling_cases() {
    let suite = ScalingSuite::load();
    for case in &suite.json_cases {
        for chunk_size in [1, 16, usize::MAX] {
            let [small_work, large_work] =
                [150, 1500].map(|size| measure_case(&suite, case, size, chunk_size));
            assert!(
                large_work <= MAX_WORK_RATIO * small_work,
                "{} in chunks of {chunk_size}: {small_work} then {large_work} units of work",
                case.name
            );
        }
    }
}

/// Shows that both guards on work can fail: a stream that scans all received text again on every
/// chunk exceeds the limit and the ratio.
#[test]
fn rescan_on_every_chunk_fails_both_work_guards() {
    let parser = Parser::new(Format::Json, Catalogs::basic());
    let measure_rescan = |byte_count: usize, chunk_size: usize| {
        let response = format!("<a2ui-json>[\"{}", "x".repeat(byte_count));
        let work_before = work_done();
        for length in (0..byte_count).step_by(chunk_size) {
            _ = parser.open_stream().feed(&response[..length]);
        }
        work_done() - work_before
    };
    for (byte_count, chunk_size) in [(4_000, 1), (15_000, 16)] {
        let limit = properties::compute_work_limit(byte_count, byte_count.div_ceil(chunk_size));
        let work = measure_rescan(byte_count, chunk_size);
        assert!(work > limit, "{work} units of work are within the limit of {limit}");
        assert!(work > MAX_WORK_RATIO * measure_rescan(byte_count / 10, chunk_size));
    }
}

#[test]
fn partial_entry_spends_padding_budget_once() {
    let entry = format!(r#"{{"key": "9999/9999", "valueString": "{}"}}"#, "word ".repeat(12));
    let update = format!(r#"{{"dataModelUpdate": {{"surfaceId": "s", "contents": [{entry}]}}}}"#);
    let begin = r#"{"beginRendering": {"surfaceId": "s", "root": "root"}}"#;
    let response = format!("<a2ui-json>[{begin}, {update}]</a2ui-json>");
    let parser = Parser::new(Format::Json, Catalogs::basic());
    let mut options = StreamOptions::default();
    options.progressive_keys = ["valueString".into()].into();
    let state = RendererState::new(parser.catalogs().clone());
    let mut stream = parser.open_stream_with(state, options);
    let emission_counts = response.bytes().map(|byte| stream.feed([byte]).unwrap().count());
    assert!(emission_counts.sum::<usize>() > 50);
    stream.close().unwrap();
}
