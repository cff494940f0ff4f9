//! The actions of the `core` suites: messages applied to a renderer state.

use crate::case::{Case, CaseResult, as_list, ensure, ensure_equal, to_document, to_json};
use crate::error_kinds::check_expected_error;
use crate::resolve;
use a2ui_batch::{Catalog, Catalogs, Code, Diagnostic, Error, Protocol, RendererState};
use serde_json::{Value as Json, json};

/// The keys of a validation config, and the error that each allows.
const ALLOWANCES: [(&str, Code); 3] = [
    ("allowOrphanComponents", Code::Unreachable),
    ("allowDanglingReferences", Code::DanglingChild),
    ("allowMissingRoot", Code::MissingRoot),
];

/// Validates the changed trees of `state`, except for what the case or its `step` allows.
fn check_trees(case: &Case, step: &Json, state: &mut RendererState) -> Result<(), Error> {
    let config = step.get("validationConfig").unwrap_or(&case.json["validationConfig"]);
    let is_allowed = |error: &Diagnostic| {
        let is_all_allowed = config == "relaxed" || (config.is_null() && case.is_lenient());
        ALLOWANCES
            .iter()
            .any(|(key, code)| *code == error.code && (is_all_allowed || config[key] == true))
    };
    match state.check_topology() {
        Err(error) if error.diagnostics().iter().all(is_allowed) => {
            state.mark_checked();
            Ok(())
        }
        result => result,
    }
}

pub fn run_validate(case: &Case) -> CaseResult {
    let mut state = RendererState::new(case.load_catalogs());
    let steps = as_list(case.json.get("steps").unwrap_or(&case.json));
    for (index, step) in steps.iter().enumerate() {
        let messages = step.get("messages").unwrap_or(&step["payload"]);
        let messages = to_document(messages.get("messages").unwrap_or(messages));
        let result = state.transaction(|state| {
            state.apply(messages.value())?;
            check_trees(case, step, state)
        });
        let is_last = index + 1 == steps.len();
        let expectation =
            if is_last && step.get("expectError").is_none() { &case.json } else { step };
        resolve::check_step_result(case, expectation, result, &state)
            .and_then(|()| check_surfaces(case, &state, &step["expect"]["surfaces"]))
            .map_err(|reason| format!("step {index}: {reason}"))?;
    }
    check_surfaces(case, &state, &case.json["expect"]["surfaces"])
}

/// Compares `state` with `expected`, a map from surface id to its data and components.
pub fn check_surfaces(case: &Case, state: &RendererState, expected: &Json) -> CaseResult {
    let Some(expected) = expected.as_object() else { return Ok(()) };
    let expected: Vec<_> =
        expected.iter().filter(|(_, surface)| surface["exists"] != false).collect();
    ensure(state.surfaces().count() == expected.len(), || format!("the state is {state:?}"))?;
    for (id, expected) in expected {
        let surface = state.surface(id).ok_or(format!("no surface {id}"))?;
        if let Some(data) = expected.get("dataModel").or(expected.get("data")) {
            ensure_equal(&to_json(surface.data()), data)?;
        }
        let resolved = resolve::resolve_components(state, id);
        resolve::check_rule_results(&resolved, expected)?;
        let Some(components) = expected.get("components") else { continue };
        // Outside the agent suites, a map names only some components, or instances of a template.
        let pairs: Vec<_> = match components.as_object() {
            Some(by_id) => by_id.iter().map(|(id, component)| (id.as_str(), component)).collect(),
            None => as_list(components).iter().map(|it| (it["id"].as_str().unwrap(), it)).collect(),
        };
        if components.is_array() || case.suite.starts_with("agent/") {
            ensure(surface.components().count() == pairs.len(), || {
                format!("the state is {state:?}")
            })?;
        }
        for (id, expected) in pairs {
            let stored = surface.component(id).map(to_json);
            check_component(stored.as_ref(), resolved.get(id), expected)
                .map_err(|reason| format!("{id}: {reason}"))?;
        }
    }
    Ok(())
}

/// Checks that a component has each property in `expected`, as it is `stored` or as it is
/// `resolved`. The suites write the keys of the protocol with their `@`, however they were sent.
fn check_component(stored: Option<&Json>, resolved: Option<&Json>, expected: &Json) -> CaseResult {
    ensure(stored.or(resolved).is_some(), || "there is no such component".into())?;
    for (key, value) in expected.as_object().unwrap() {
        let mut results = [stored, resolved].into_iter().flatten().map(|component| {
            ensure_equal(component.get(key).unwrap_or(&component[key.trim_prefix('@')]), value)
        });
        let first = results.next().unwrap();
        first.or_else(|reason| results.next().unwrap_or(Err(reason)))?;
    }
    Ok(())
}

/// Every catalog gets every component, and only the expected one gets the function, so that the
/// message passes only if the choice is right.
pub fn run_select_catalog(case: &Case) -> CaseResult {
    let args = &case.json["args"];
    let selected = case.get_str("expectSelected");
    let mut components = Vec::new();
    for (id, component) in args["components"].as_object().into_iter().flatten() {
        components.push(component.clone());
        components.last_mut().unwrap()["id"] = json!(id);
    }
    let call = &args["functionCall"];
    if call.is_object() {
        components.push(json!({"id": "caller", "component": "Any", "value": {"@call": call["@call"], "catalogId": call["catalogId"], "args": call["args"]}}));
    }
    let ids = args["catalogs"].as_object().into_iter().flatten().enumerate();
    components.extend(ids.map(|(index, (id, _))| json!({"id": format!("from_{index}"), "component": "Any", "catalogId": id})));

    let types: Json = components
        .iter()
        .map(|component| {
            (component["component"].as_str().unwrap(), json!({"additionalProperties": true}))
        })
        .collect();
    let catalogs = as_list(&args["surface"]["supportedCatalogIds"]).iter().map(|id| {
let mut functions = json!({});
if id == selected && let Some(name) = call["@call"].as_str() { functions[name] = json!({}); }
let version = args["catalogs"][id.as_str().unwrap()].get("protocolVersion").cloned().unwrap_or("1.0".into());
let catalog = json!({"catalogId": id, "protocolVersion": version, "components": types, "functions": functions});
Catalog::from_json(&catalog.to_string()).unwrap()
});
    let mut state = RendererState::new(Catalogs::new(catalogs).unwrap());
    let body = json!({"surfaceId": "s", "catalogId": args["surface"]["defaultCatalogId"], "components": components});
    let applied = check_expected_error(
        case,
        &case.json,
        state.apply(to_document(&json!({"version": "1.0", "createSurface": body})).value()),
    )?;
    if applied.is_some() && !call.is_object() {
        let last = components.last().unwrap()["id"].as_str().unwrap();
        ensure_equal(
            &json!(state.surface("s").unwrap().component_catalog_id(last)),
            &json!(selected),
        )?;
    }
    Ok(())
}

pub fn run_data_model(case: &Case) -> CaseResult {
    let mut state = RendererState::new(Catalogs::basic());
    let create = json!({"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": Protocol::V0_9.basic_catalog_id()}});
    state.apply(to_document(&create).value()).unwrap();
    let write_data = |state: &mut RendererState, path: &Json, value: Option<&Json>| {
        // A data model reads a relative path from its root, whereas a message must not have one.
        let path = format!("/{}", path.as_str().unwrap().trim_prefix('/'));
        let mut message =
            json!({"version": "v0.9", "updateDataModel": {"surfaceId": "s", "path": path}});
        if let Some(value) = value {
            message["updateDataModel"]["value"] = value.clone();
        }
        state.apply(to_document(&message).value())
    };
    let read_data = |state: &RendererState, path: &str| {
        state.surface("s").unwrap().data_at(path).map(|actual| actual.map(to_json))
    };
    write_data(&mut state, &json!("/"), case.json.get("initial")).unwrap();
    for step in as_list(&case.json["steps"]) {
        let expects_error = step.get("expect_error").is_some();
        match step["op"].as_str().unwrap() {
            "set" | "delete" => {
                let result = write_data(&mut state, &step["path"], step.get("value"));
                check_expected_error(case, step, result)
                    .map_err(|reason| format!("{step}: {reason}"))?;
            }
            "get" => match read_data(&state, step["path"].as_str().unwrap()) {
                Ok(None) => ensure(step["expect_absent"] == true, || format!("{step}: absent"))?,
                Ok(Some(actual)) if step["expect_type"] == "list" => {
                    ensure(actual.is_array(), || format!("{step}: {actual}"))?
                }
                Ok(Some(actual)) if step["expect_type"] == "object" => {
                    ensure(actual.is_object(), || format!("{step}: {actual}"))?
                }
                Ok(Some(actual)) => {
                    ensure_equal(&actual, step.get("expect").ok_or(format!("{step}: {actual}"))?)?
                }
                Err(error) => ensure(expects_error, || format!("{step}: {error}"))?,
            },
            // One ends a live renderer's notifications, and the other changes a value already copied.
            "dispose" | "mutate_input" => {}
            other => return Err(format!("the runner has no operation {other:?}")),
        }
        for (path, value) in step["expect_values"].as_object().into_iter().flatten() {
            ensure_equal(&json!(read_data(&state, path).unwrap()), value)?;
        }
    }
    Ok(())
}

/// Compares our verdict on an inbound message with a renderer's reply to it, which is
/// `INVALID_FUNCTION_CALL` if it refuses the call. What a function returns is not compared.
pub fn run_handle_rpc(case: &Case) -> CaseResult {
    let args = &case.json["args"];
    let version = args.get("catalogVersion").cloned().unwrap_or("1.0".into());
    let functions = args
        .get("functionMetadata")
        .cloned()
        .unwrap_or(json!({"playMedia": {"allowedCallers": "agentOnly"}}));
    let ids = ["basic", "media_catalog", "system_catalog", "helper_catalog", "v0_9_cat"];
    let catalogs = ids.map(|id| {
        let version = if args["catalogId"] == id { version.clone() } else { "1.0".into() };
        let catalog = json!({"catalogId": id, "protocolVersion": version, "functions": functions});
        Catalog::from_json(&catalog.to_string()).unwrap()
    });
    let mut state = RendererState::new(Catalogs::new(catalogs).unwrap());
    if let Some(id) = args.get("surfaceId") {
        let create = json!({"version": "1.0", "createSurface": {"surfaceId": id}});
        state.apply(to_document(&create).value()).unwrap();
    }
    let expect = &case.json["expect"];
    let error =
        expect.get("error").unwrap_or(&expect["response"]["rendererFunctionResponse"]["error"]);
    let message = error["message"].as_str().unwrap_or_default();
    // Of the errors in running a function, only `@index` outside a template is known beforehand.
    let is_refused = !error.is_null() && (error["code"] != "EXECUTION_ERROR" || message == "index");
    let expectation =
        if is_refused { json!({"expectError": {"message": message}}) } else { json!({}) };
    check_expected_error(case, &expectation, state.apply(to_document(&args["message"]).value()))
        .map(drop)
}
