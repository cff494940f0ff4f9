//! The streaming action: a response fed a step at a time.

use crate::agent::parts_to_json;
use crate::case::{Case, CaseResult, as_list, ensure, ensure_equal, to_json};
use crate::error_kinds::{check_catalog_error, check_expected_error};
use a2ui_batch::{AfterRejection, Catalogs, Parser, Part, Processor, RendererState, StreamOptions};
use serde_json::{Value as Json, json};

pub fn run_parse_chunk(case: &Case) -> CaseResult {
    let parser = case.create_parser();
    let mut options = StreamOptions::default();
    if let Some(keys) = case.get_setting("progressive_keys").as_array() {
        options.progressive_keys =
            keys.iter().map(|key| key.as_str().unwrap().to_owned()).collect();
    }
    if case.get_setting("after_rejected_block") == "continue" {
        options.after_rejection = AfterRejection::Continue;
    }
    check_stream(case, &case.json, &parser, options)
}

/// Feeds the `steps` of `scenario` to a stream of `parser`, and compares what it emits.
pub fn check_stream(
    case: &Case,
    scenario: &Json,
    parser: &Parser,
    options: StreamOptions,
) -> CaseResult {
    let mut stream =
        parser.open_stream_with(RendererState::new(parser.catalogs().clone()), options);
    let mut renderer = RendererState::new(parser.catalogs().clone());
    let mut response = String::new();
    let mut all_parts = Vec::new();
    for (index, step) in as_list(&scenario["steps"]).iter().enumerate() {
        let chunk = step["input"].as_str().unwrap();
        response.push_str(chunk);
        let (parts, result) = match stream.feed(chunk) {
            Ok(emissions) => (emissions.into_parts(), Ok(())),
            Err(failure) => (failure.partial, Err(failure.error)),
        };
        let mut check_step = || {
            let has_failed = check_expected_error(case, step, result.clone())?.is_none();
            step.get(if has_failed { "expect_partial_results" } else { "expect" })
                .map_or(Ok(()), |expected| ensure_equal(&parts_to_json(&parts), expected))?;
            step.get("expect_in_block")
                .map_or(Ok(()), |expected| ensure_equal(&json!(stream.in_block()), expected))?;
            for part in &parts {
                if let Part::Messages(messages) = part {
                    renderer
                        .apply(messages.value())
                        .map_err(|error| format!("a renderer rejects what was emitted: {error}"))?;
                }
            }
            ensure(stream.state().snapshot() == renderer.snapshot(), || {
                format!("{:?} is not what was emitted", stream.state())
            })
        };
        check_step().map_err(|reason| format!("step {index}: {reason}"))?;
        all_parts.extend(parts);
    }
    // A case that says nothing of the end may stop inside a block.
    if stream.has_ended()
        || ["expect_close", "expect_error", "expect_matches_single_shot"]
            .iter()
            .all(|key| scenario.get(key).is_none())
    {
        return Ok(());
    }
    let closing =
        stream.close().map(|emissions| emissions.into_parts()).map_err(|failure| failure.error);
    let Some(closing) = check_expected_error(case, scenario, closing)? else { return Ok(()) };
    scenario
        .get("expect_close")
        .map_or(Ok(()), |expected| ensure_equal(&parts_to_json(&closing), expected))?;
    if scenario["expect_matches_single_shot"] == true {
        all_parts.extend(closing);
        ensure_equal(
            &merge_text_parts(&all_parts),
            &merge_text_parts(
                &parser.parse_response(&response).map_err(|error| error.to_string())?,
            ),
        )?;
    }
    Ok(())
}

/// Returns `parts` with adjacent text joined.
fn merge_text_parts(parts: &[Part]) -> Json {
    let mut joined = Vec::new();
    for part in parts {
        match (joined.last_mut(), part) {
            (Some(Part::Text(before)), Part::Text(more)) => before.push_str(more),
            _ => joined.push(part.clone()),
        }
    }
    parts_to_json(&joined)
}

/// Checks that a stream is not affected by another one of the same parser that is half finished.
pub fn run_probe_chunks(case: &Case) -> CaseResult {
    let parser = case.create_parser();
    let chunks: Vec<_> =
        as_list(case.get_setting("probe_chunks")).iter().filter_map(Json::as_str).collect();
    let read_chunks = |chunks: &[&str]| {
        let state = RendererState::new(parser.catalogs().clone());
        let mut stream = parser.open_stream_with(state, StreamOptions::default());
        let parts: Vec<_> =
            chunks.iter().flat_map(|chunk| stream.feed(chunk).unwrap().into_parts()).collect();
        (stream, parts_to_json(&parts))
    };
    let (_, expected) = read_chunks(&chunks);
    let _unfinished = read_chunks(&chunks[..1]);
    ensure(!as_list(&expected).is_empty(), || "the chunks give no parts".into())?;
    ensure_equal(&read_chunks(&chunks).1, &expected)
}

/// An answer is the text, the surfaces and the errors of a stream that continues after a rejection.
pub fn run_stream_answer(case: &Case) -> CaseResult {
    let mut processor = Processor::new(case.create_parser());
    let renderer_catalogs = case.load_catalog_list("renderer_catalogs");
    if !renderer_catalogs.is_empty() {
        let state = RendererState::new(Catalogs::new(renderer_catalogs).unwrap());
        return check_catalog_error(case, processor.accepts(&state)).map(drop);
    }
    let mut options = StreamOptions::default();
    options.after_rejection = AfterRejection::Continue;
    let mut stream = processor.open_stream(options);
    let mut parts = Vec::new();
    for step in as_list(&case.json["steps"]) {
        let emissions = stream.feed(step["input"].as_str().unwrap());
        parts.extend(emissions.map_err(|failure| failure.error.to_string())?.into_parts());
        ensure_equal(&summarize_answer(&parts), &step["expect_parts"])?;
        if let Some(expected) = step.get("expect_in_block") {
            ensure_equal(&json!(stream.in_block()), expected)?;
        }
    }
    let Some(expected) = case.json.get("expect_close") else { return Ok(()) };
    parts.extend(stream.close().map_err(|failure| failure.error.to_string())?.into_parts());
    ensure_equal(&summarize_answer(&parts), expected)
}

/// Returns `parts` with the messages replaced by the surfaces that they create and do not delete.
fn summarize_answer(parts: &[Part]) -> Json {
    let mut summary = Vec::new();
    for part in as_list(&merge_text_parts(parts)) {
        match (part["text"].as_str(), part.get("a2ui")) {
            (Some(text), _) => summary.push(json!({"text": text.trim()})),
            (_, Some(messages)) => {
                for message in as_list(messages) {
                    if let Some(body) = message.get("createSurface") {
                        summary.push(json!({"surface": body["surfaceId"]}));
                    } else if let Some(body) = message.get("deleteSurface") {
                        summary.retain(|entry| entry["surface"] != body["surfaceId"]);
                    }
                }
            }
            _ => summary.push(part.clone()),
        }
    }
    to_json(summary)
}
