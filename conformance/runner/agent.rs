//! The actions of the `agent` suites: responses through a parser.

use crate::case::{Case, CaseResult, as_list, ensure, ensure_equal, to_document, to_json};
use crate::error_kinds::check_expected_error;
use a2ui_batch::{
    Checker, Diagnostic, Document, Error, Parser, Part, RawPart, RendererState, Turn,
    validate_payload,
};
use serde_json::{Value as Json, json};

fn compile_checked(parser: &Parser, content: &str) -> Result<Document, Error> {
    let messages = parser.compile(content)?;
    validate_payload(parser.catalogs(), messages.value()).map(|()| messages)
}

pub fn run_compile(case: &Case) -> CaseResult {
    let compiled = check_expected_error(
        case,
        &case.json,
        compile_checked(&case.create_parser(), case.get_str("input")),
    )?;
    let Some(mut messages) = compiled.map(to_json) else { return Ok(()) };
    // These must be there, with any value.
    for pointer in as_list(&case.json["expect_present"]).iter().filter_map(Json::as_str) {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let removed =
            messages.pointer_mut(parent).and_then(|parent| parent.as_object_mut()?.remove(key));
        ensure(removed.is_some(), || format!("nothing is at {pointer}"))?;
    }
    ensure_equal(&messages, &case.json["expect"])
}

fn check_fragments(case: &Case, text: &str) -> CaseResult {
    let mut fragments = as_list(&case.json["expect_contains"]).iter().filter_map(Json::as_str);
    fragments.try_for_each(|fragment| {
        ensure(text.contains(fragment), || format!("{fragment:?} is not in {text:?}"))
    })?;
    let mut absent = as_list(&case.json["expect_absent"]).iter().filter_map(Json::as_str);
    ensure(!absent.any(|fragment| text.contains(fragment)), || {
        format!("{text:?} contains a fragment of expect_absent")
    })?;
    case.json.get("expect_output").map_or(Ok(()), |output| ensure_equal(&json!(text), output))
}

pub fn run_decompile(case: &Case) -> CaseResult {
    let parser = case.create_parser();
    let Some(text) = check_expected_error(
        case,
        &case.json,
        parser.decompile(case.read_ordered_value("messages").value()),
    )?
    else {
        return Ok(());
    };
    check_fragments(case, &text)?;
    let round_trip = (case.json["expect_round_trip"] == true).then_some(&case.json["messages"]);
    if let Some(expected) = case.json.get("expect_recompiled").or(round_trip) {
        ensure_equal(
            &to_json(compile_checked(&parser, &text).map_err(|error| format!("{text}: {error}"))?),
            expected,
        )?;
    }
    Ok(())
}

fn parse_raw_parts(parts: &Json) -> Vec<RawPart<'_>> {
    let parts = as_list(parts).iter().map(|part| match part["text"].as_str() {
        Some(text) => RawPart::Text(text),
        None => RawPart::Block {
            content: part["a2ui_raw"].as_str().unwrap(),
            is_final: part["is_final"] != false,
        },
    });
    parts.collect()
}

fn check_unwrapped_parts(case: &Case, response: &str, parts: &Json) -> CaseResult {
    let actual = case.create_parser().unwrap(response);
    ensure(actual == parse_raw_parts(parts), || format!("got {actual:?}"))
}

pub fn run_unwrap(case: &Case) -> CaseResult {
    check_unwrapped_parts(case, case.get_str("input"), &case.json["expect"])
}

pub fn run_wrap(case: &Case) -> CaseResult {
    let response = case.create_parser().wrap(&parse_raw_parts(&case.json["parts"]));
    check_fragments(case, &response)?;
    check_unwrapped_parts(case, &response, &case.json["parts"])
}

pub fn run_has_format_content(case: &Case) -> CaseResult {
    let is_complete = case.get_setting("complete") == true;
    let actual = case.create_parser().has_format_content(case.get_str("input"), is_complete);
    ensure_equal(&json!(actual), &case.json["expect"])
}

pub fn parts_to_json(parts: &[Part]) -> Json {
    let convert_part = |part: &Part| match part {
        Part::Text(text) => json!({"text": text}),
        Part::Messages(messages) => json!({"a2ui": messages}),
        Part::Error(error) => {
            json!({"error": {"category": crate::case::get_category_name(error.category())}})
        }
        other => panic!("unexpected {other:?}"),
    };
    parts.iter().map(convert_part).collect()
}

pub fn run_parse_response(case: &Case) -> CaseResult {
    let parts = check_expected_error(
        case,
        &case.json,
        case.create_parser().parse_response(case.get_str("input")),
    )?;
    parts.map_or(Ok(()), |parts| ensure_equal(&parts_to_json(&parts), &case.json["expect"]))
}

/// `expect_touched` is the list with which an SDK notifies its host, and is not compared.
pub fn run_turns(case: &Case) -> CaseResult {
    let mut state = RendererState::new(case.load_catalogs());
    if case.json["assumeUnknownSurfaces"] == true {
        let pairs = case.json["surfaceCatalogIds"].as_object().into_iter().flatten();
        state = state.assume_unknown_surfaces(
            pairs.map(|(surface, catalog)| (surface.as_str(), catalog.as_str().unwrap())),
        );
    }
    for (index, turn) in as_list(&case.json["turns"]).iter().enumerate() {
        run_turn(case, turn, &mut state).map_err(|reason| format!("turn {index}: {reason}"))?;
    }
    Ok(())
}

fn run_turn(case: &Case, turn: &Json, state: &mut RendererState) -> CaseResult {
    let before = state.snapshot();
    let result = match turn["response"].as_str() {
        Some(response) => {
            case.create_parser_for(&turn["format"]).parse_response_with(state, response).map(drop)
        }
        None => state.transaction(|state| {
            state.apply(to_document(&turn["payload"]).value())?;
            state.check_topology()
        }),
    };
    if check_expected_error(case, turn, result)?.is_none() {
        ensure(state.snapshot() == before, || format!("a rejected turn left {state:?}"))?;
    }
    if let Some(expected) = turn.get("expect_surface_catalogs") {
        let actual = state.surfaces().map(|surface| (surface.id(), surface.catalog_id()));
        ensure_equal(&actual.collect(), expected)?;
    }
    crate::core::check_surfaces(case, state, &turn["expect_surfaces"])
}

/// The project's own action: compares all diagnostics of a conversation. An expected diagnostic is
/// its code, or a map of the fields that it must have.
pub fn run_check(case: &Case) -> CaseResult {
    let mut checker = Checker::new(case.load_catalogs());
    checker.state = case.json["state"]
        .as_str()
        .unwrap_or("auto")
        .parse::<a2ui_batch::StateMode>()
        .map_err(|error| error.to_string())?;
    let format_turn = |turn: &Json| {
        turn.as_str().map_or_else(|| format!("<a2ui-json>{turn}</a2ui-json>"), str::to_owned)
    };
    let texts: Vec<_> = case
        .json
        .get("response")
        .into_iter()
        .chain(as_list(&case.json["turns"]))
        .map(format_turn)
        .collect();
    let verdict =
        checker.check_turns(&texts.iter().map(|text| Turn::Text(text)).collect::<Vec<_>>());
    for (key, actual) in [("errors", &verdict.errors), ("warnings", &verdict.warnings)] {
        let expected = as_list(&case.json[key]);
        let matches_expected = |(actual, expected): (&Diagnostic, &Json)| {
            let mut text = String::new();
            actual.write_json(&mut text);
            let actual: Json = serde_json::from_str(&text).unwrap();
            expected.as_object().map_or(actual["code"] == *expected, |fields| {
                fields.iter().all(|(field, value)| actual[field] == *value)
            })
        };
        ensure(
            actual.len() == expected.len() && actual.iter().zip(expected).all(matches_expected),
            || format!("{key} are {actual:#?}"),
        )?;
    }
    let default_status = if verdict.errors.is_empty() { "valid" } else { "invalid" };
    ensure_equal(
        &json!(verdict.status.name()),
        case.json.get("status").unwrap_or(&json!(default_status)),
    )
}
