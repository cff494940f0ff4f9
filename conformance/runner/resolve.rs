//! The actions that resolve values, and what the `core` suites expect of resolved surfaces.

use crate::case::{Case, CaseResult, as_list, ensure, ensure_equal, to_document, to_json};
use crate::error_kinds::{check_error_message, check_expected_error};
use a2ui_batch::resolve::{Resolved, Resolver, Scope, parse_template};
use a2ui_batch::{Code, Protocol, RendererState};
use serde_json::{Map, Value as Json, json};
use std::collections::HashMap;

pub fn run_action(case: &Case) -> CaseResult {
    match case.get_str("action") {
        "evaluate_function" => run_evaluate_function(case),
        "parse_expression_template" => run_parse_template(case),
        "resolve_path" => {
            let get_setting = |key| case.get_setting(key).as_str().unwrap_or_default();
            ensure_equal(
                &json!(Scope::at(get_setting("contextPath")).absolute(get_setting("path"))),
                &case.json["expect"],
            )
        }
        other => Err(format!("the runner has no action {other:?}")),
    }
}

fn run_parse_template(case: &Case) -> CaseResult {
    let parts =
        match (parse_template(case.get_str("input"), Protocol::V0_9), case.json.get("expect")) {
            (Ok(parts), Some(_)) => to_json(parts),
            (Err(error), None) => {
                let expected = case.json["expect_error"]["message"].as_str().unwrap_or_default();
                return check_error_message(expected, &error.to_string());
            }
            (other, _) => return Err(format!("got {other:?}")),
        };
    let mut merged: Vec<Json> = Vec::new();
    for part in as_list(&parts) {
        match (merged.last_mut(), part) {
            (Some(Json::String(text)), Json::String(more)) => text.push_str(more),
            _ => merged.push(part.clone()),
        }
    }
    // A call in a template states no return type, which the suite writes as `any`.
    let expected = case.json["expect"].to_string().replace(r#","returnType":"any""#, "");
    ensure_equal(&json!(merged), &serde_json::from_str(&expected).unwrap())
}

fn run_evaluate_function(case: &Case) -> CaseResult {
    let protocol: Protocol = case.get_str("protocolVersion").parse().unwrap_or(Protocol::V0_9);
    let mut call = json!({"args": case.json["args"], "catalogId": case.json["catalogId"]});
    call[if protocol == Protocol::V0_9 { "call" } else { "@call" }] = case.json["function"].clone();
    let call = to_document(&call);
    let data = case.json.get("dataModel").cloned().unwrap_or(json!({}));
    let mut resolver = Resolver::new();
    if let Some(locale) = case.json["locale"].as_str() {
        resolver = resolver.with_locale(locale).unwrap();
    }
    let resolved = match case.json.get("surface") {
        None => {
            resolver.resolve_dynamic(call.value(), to_document(&data).value(), &Scope::default())
        }
        Some(surface) => {
            let mut state = RendererState::new(case.load_catalogs());
            let mut surface = surface.clone();
            surface["surfaceId"] = json!("s");
            let messages = json!([
                {"version": protocol.name(), "createSurface": surface},
                {"version": protocol.name(), "updateDataModel": {"surfaceId": "s", "value": data}},
            ]);
            state.apply(to_document(&messages).value()).map_err(|error| error.to_string())?;
            resolver.resolve_on(&state, "s", call.value(), &Scope::default()).unwrap()
        }
    };
    let Resolved { value, warnings, .. } = resolved;
    let codes: Vec<_> = warnings.iter().map(|warning| warning.code).collect();
    let expected = match case.json["expectError"]["category"].as_str() {
        Some("CatalogError") => Code::UnknownCatalog,
        Some(_) => Code::BadExpression,
        None => return ensure_subset(&to_json(value), &case.json["expect"]),
    };
    let message = case.json["expectError"]["message"].as_str().unwrap_or_default();
    if let Some(warning) = warnings.first() {
        check_error_message(message, &warning.message)?;
    }
    ensure(codes == [expected], || format!("expected {expected}, got {value:?} and {warnings:?}"))
}

/// Compares `actual` with `expected`, but allows further keys in an object.
pub fn ensure_subset(actual: &Json, expected: &Json) -> CaseResult {
    match expected.as_object() {
        Some(expected) => {
            expected.iter().try_for_each(|(key, value)| ensure_equal(&actual[key], value))
        }
        None => ensure_equal(actual, expected),
    }
}

/// Compares `result` with the error that `step` expects. An expression that cannot be evaluated is
/// an error in the suites, and a warning in this crate.
pub fn check_step_result(
    case: &Case,
    step: &Json,
    result: Result<(), a2ui_batch::Error>,
    state: &RendererState,
) -> CaseResult {
    let has_expression_warning = || {
        let surfaces = Resolver::new().surfaces(state);
        surfaces
            .iter()
            .flat_map(|surface| &surface.warnings)
            .any(|warning| warning.code == Code::BadExpression)
    };
    let message = step["expectError"]["message"].as_str().unwrap_or_default();
    let expects_expression_error = ["Unclosed interpolation", "Max recursion depth"]
        .iter()
        .any(|start| message.starts_with(start));
    if result.is_ok() && expects_expression_error && has_expression_warning() {
        return Ok(());
    }
    check_expected_error(case, step, result).map(drop)
}

/// Returns the resolved components of a surface by id. The instances of a template are also named
/// `ID_0`, `ID_1` and so on.
pub fn resolve_components(state: &RendererState, surface: &str) -> Map<String, Json> {
    let surfaces = Resolver::new().surfaces(state);
    let tree = to_json(&surfaces.iter().find(|resolved| resolved.id == surface).unwrap().tree);
    let mut components = Map::new();
    let mut instance_counts = HashMap::new();
    let mut stack: Vec<_> = as_list(&tree).iter().collect();
    while let Some(node) = stack.pop() {
        let id = node["id"].as_str().unwrap();
        let mut component = node["props"].clone();
        component["component"] = node["component"].clone();
        let instance_index = instance_counts.entry(id).and_modify(|count| *count += 1).or_insert(0);
        components.insert(format!("{id}_{instance_index}"), component.clone());
        components.insert(id.into(), component);
        stack.extend(as_list(&node["children"]).iter().rev());
    }
    components
}

/// Compares the check rule results of `components` with `expected`, the expectation of a surface.
pub fn check_rule_results(components: &Map<String, Json>, expected: &Json) -> CaseResult {
    for key in ["isValid", "validationErrors", "validationResults", "validationResult"] {
        for (id, expected) in expected[key].as_object().into_iter().flatten() {
            let failed: Vec<_> = as_list(&components[id]["checks"])
                .iter()
                .filter(|check| check["valid"] == false)
                .collect();
            let errors: Vec<_> = failed
                .iter()
                .filter(|check| check["severity"] == "error")
                .map(|check| &check["message"])
                .collect();
            let actual = match key {
                "isValid" => json!(errors.is_empty()),
                "validationErrors" => json!(errors),
                "validationResults" => json!(failed),
                _ => json!(failed.first()),
            };
            ensure_subset(&actual, expected)
                .map_err(|reason| format!("{key} of {id}: {reason}"))?;
        }
    }
    Ok(())
}
