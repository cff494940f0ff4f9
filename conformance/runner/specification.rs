//! The specification's own cases: values that one of its schemas accepts or rejects.

use crate::case::{Case, CaseResult, ensure, parse_catalog, to_document};
use crate::error_kinds::{check_catalog_error, check_expected_error};
use a2ui_batch::{Catalogs, Protocol, RendererState, read_renderer_capabilities};
use serde_json::json;
use serde_yaml_ng::Value as Yaml;

pub const ACTION: &str = "validate_with_schema";

/// Returns the tests in the file `text` in the form of suite cases.
pub fn parse_cases(text: &str) -> Vec<Yaml> {
    let file: Yaml = serde_json::from_str(text).unwrap();
    let mut cases = file["tests"].as_sequence().unwrap().clone();
    for case in &mut cases {
        case["name"] = case["description"].clone();
        case["action"] = ACTION.into();
        case["schema"] = file["schema"].clone();
        case["catalogFile"] = file["catalog"].clone();
        if case["valid"] == false {
            let is_message = ["agent_to_renderer.json", "server_to_client.json"]
                .iter()
                .any(|name| file["schema"] == *name);
            let category = if is_message { "ValidationError" } else { "CatalogError" };
            case["expectError"]["category"] = category.into();
        }
    }
    cases
}

pub fn run_schema_case(case: &Case) -> CaseResult {
    let version = case.suite.split('/').next().unwrap();
    let protocol = if version == "v1_0" { Protocol::V1_0 } else { Protocol::V0_9 };
    match case.get_str("schema") {
        "agent_to_renderer.json" | "server_to_client.json" => run_message(case, version, protocol),
        "catalog_definition.json" => {
            let mut document = case.yaml["data"].clone();
            document["protocolVersion"] = protocol.name().into();
            let result = parse_catalog(&document).and_then(|catalog| Catalogs::new([catalog]));
            check_catalog_error(case, result).map(drop)
        }
        "client_capabilities.json" => {
            let metadata = to_document(&json!({"a2uiClientCapabilities": case.json["data"]}));
            let result = read_renderer_capabilities(metadata.value(), protocol);
            let capabilities = check_catalog_error(case, result)?;
            ensure(!matches!(capabilities, Some(None)), || "no entry was read".into())
        }
        other => Err(format!("the runner has no schema {other:?}")),
    }
}

/// A schema sees one message, so its surface is assumed to exist and its tree is not validated.
fn run_message(case: &Case, version: &str, protocol: Protocol) -> CaseResult {
    let mut catalogs = Vec::new();
    if let Some(file) = case.json["catalogFile"].as_str() {
        // The cases name the file's catalog by the id of the basic one, which it replaces.
        let mut document = case.read_catalog_document(&format!("{version}/test/{file}").into());
        document["catalogId"] = protocol.basic_catalog_id().into();
        // A schema cannot express who may call a function.
        for function in document["functions"].as_mapping_mut().unwrap().values_mut() {
            function["allowedCallers"] = "rendererOrAgent".into();
        }
        catalogs.push(parse_catalog(&document).unwrap());
    }
    let mut catalogs = Catalogs::with_basic(catalogs).unwrap().demand(protocol);
    let mut message = case.yaml["data"].clone();
    // A schema has one catalog, whichever the message names. In 1.0 it need not name any.
    if let Some(body) = message.get_mut("createSurface") {
        match body["catalogId"].as_str() {
            Some(id) => catalogs = catalogs.alias(id, protocol.basic_catalog_id()).unwrap(),
            None if protocol == Protocol::V1_0 && body.get("catalogId").is_none() => {
                body["catalogId"] = protocol.basic_catalog_id().into();
            }
            None => {}
        }
    }
    let mut state = RendererState::new(catalogs).assume_unknown_surfaces([]);
    check_expected_error(case, &case.json, state.apply(to_document(&message).value())).map(drop)
}
