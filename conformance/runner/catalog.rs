//! The actions that load a catalog document, and validate values against it.

use crate::case::{
    Case, CaseResult, as_list, ensure, ensure_equal, parse_catalog, to_document, to_json,
};
use crate::error_kinds::{check_catalog_error, check_expected_error};
use a2ui_batch::{Catalog, Catalogs, Code, Error, Protocol, RendererState};
use serde_json::{Value as Json, json};
use serde_yaml_ng::Value as Yaml;

/// Before 1.0 only a component can make a call, so a catalog with none gets this one.
const CALLER_TYPE: &str = "Caller";

/// Returns the case's document, with the id and the version that the case passes to the loader.
fn read_document(case: &Case) -> Yaml {
    let source = case.yaml.get("catalogPath").unwrap_or(&case.yaml["catalog"]);
    let mut document = case.read_catalog_document(source);
    if let Some(version) = case.yaml.get("protocolVersion") {
        document
            .as_mapping_mut()
            .unwrap()
            .entry("protocolVersion".into())
            .or_insert(version.clone());
    }
    if let Some(id) = case.yaml.get("catalogId") {
        document["catalogId"] = id.clone();
    }
    document
}

/// Applies `component` to a surface of `catalog_id`. Its children need not exist.
fn apply_component(
    catalogs: &Catalogs,
    catalog_id: &str,
    protocol: Protocol,
    component: &Json,
) -> Result<(), Error> {
    let messages = if protocol == Protocol::V0_8 {
        json!([
            {"beginRendering": {"surfaceId": "s", "root": "root", "catalogId": catalog_id}},
            {"surfaceUpdate": {"surfaceId": "s", "components": [component]}},
        ])
    } else {
        json!([
            {"version": protocol.name(), "createSurface": {"surfaceId": "s", "catalogId": catalog_id}},
            {"version": protocol.name(), "updateComponents": {"surfaceId": "s", "components": [component]}},
        ])
    };
    RendererState::new(catalogs.clone()).apply(to_document(&messages).value())
}

fn has_code(result: &Result<(), Error>, code: Code) -> bool {
    result.as_ref().is_err_and(|error| error.diagnostics().iter().any(|it| it.code == code))
}

/// Checks that the catalog `id` defines each of the names in `expected` under `section`, which is
/// `components` or `functions`, and none of the other `candidates`.
pub fn check_definitions(
    catalogs: &Catalogs,
    (id, protocol): (&str, Protocol),
    section: &str,
    expected: &Json,
    candidates: &Json,
) -> CaseResult {
    let list_names = |names: &Json| match names.as_object() {
        Some(map) => map.keys().cloned().collect(),
        None => {
            as_list(names).iter().map(|name| name.as_str().unwrap().to_owned()).collect::<Vec<_>>()
        }
    };
    let expected = list_names(expected);
    for name in expected.iter().chain(&list_names(candidates)) {
        let is_defined = if section == "components" {
            let component = json!({"id": "root", "component": name});
            !has_code(&apply_component(catalogs, id, protocol, &component), Code::UnknownComponent)
        } else {
            defines_function(catalogs, id, protocol, name)
        };
        ensure(is_defined == expected.contains(name), || {
            format!("{name}: defined is {is_defined}")
        })?;
    }
    Ok(())
}

/// Returns whether the catalog `id` has the function `name`, by validating a call to it.
fn defines_function(catalogs: &Catalogs, id: &str, protocol: Protocol, name: &str) -> bool {
    if protocol == Protocol::V0_9 {
        let call = json!({"call": name, "args": {}});
        let component = json!({"id": "root", "component": CALLER_TYPE, "value": call});
        let result = apply_component(catalogs, id, protocol, &component);
        assert!(!has_code(&result, Code::UnknownComponent), "{id} has no {CALLER_TYPE}");
        return !has_code(&result, Code::UnknownFunction);
    }
    let call = json!({"functionCallId": "c", "callFunction": {"@call": name, "catalogId": id}});
    let message = to_document(&json!({"version": protocol.name(), "callRendererFunction": call}));
    !has_code(&RendererState::new(catalogs.clone()).apply(message.value()), Code::UnknownFunction)
}

/// `selfContained` holds for every catalog that loads, since loading resolves each reference.
pub fn run_from_json(case: &Case) -> CaseResult {
    let mut document = read_document(case);
    if document.get("components").is_none() {
        document["components"][CALLER_TYPE] = Yaml::Mapping(Default::default());
    }
    let loaded = parse_catalog(&document)
        .and_then(|catalog| Ok((Catalogs::new([catalog.clone()])?, catalog)));
    let Some((catalogs, catalog)) = check_catalog_error(case, loaded)? else { return Ok(()) };
    let expected = &case.json["expect"];
    let document = to_json(document);
    let protocol = case.get_protocol().unwrap_or(Protocol::V0_9);
    if let Some(id) = expected.get("catalogId") {
        ensure_equal(&json!(catalog.id()), id)?;
    }
    if let Some(version) = expected["protocolVersion"].as_str() {
        ensure(catalog.protocols().contains(&version.parse().unwrap()), || {
            format!("not {version}")
        })?;
    }
    for section in ["components", "functions"] {
        if let Some(names) = expected.get(section) {
            check_definitions(
                &catalogs,
                (catalog.id(), protocol),
                section,
                names,
                &document[section],
            )?;
        }
    }
    let saved: Json = serde_json::from_str(&catalog.to_json().unwrap()).unwrap();
    for (name, metadata) in expected["componentMetadata"].as_object().into_iter().flatten() {
        ensure_equal(&saved["components"][name]["metadata"], metadata)?;
    }
    if expected["matchesBuiltinCatalog"] == true {
        check_built_in_catalog(&catalogs, protocol, &document)?;
    }
    for (key, is_valid) in [("validComponents", true), ("invalidComponents", false)] {
        for component in as_list(&expected[key]) {
            let result = apply_component(&catalogs, catalog.id(), protocol, component);
            // A valid component may call into another catalog, which is not loaded here.
            let errors = result.as_ref().err().map_or(&[][..], Error::diagnostics);
            let is_expected = if is_valid {
                errors.iter().all(|error| error.code == Code::UnknownCatalog)
            } else {
                !errors.is_empty()
            };
            ensure(is_expected, || format!("{component}: {result:?}"))?;
        }
    }
    Ok(())
}

/// Compares the errors of an empty component of each type in `document` under `published` and under
/// the built-in catalog. `tests/oracle.rs` compares every property.
fn check_built_in_catalog(published: &Catalogs, protocol: Protocol, document: &Json) -> CaseResult {
    let built_in = Catalogs::new([Catalog::basic(protocol)]).unwrap();
    for name in document["components"].as_object().unwrap().keys() {
        let component_type =
            if protocol == Protocol::V0_8 { json!({name: {}}) } else { json!(name) };
        let component = json!({"id": "root", "component": component_type});
        let [expected, actual] = [published, &built_in].map(|catalogs| {
            apply_component(catalogs, protocol.basic_catalog_id(), protocol, &component)
        });
        ensure(actual == expected, || format!("got {actual:?}, expected {expected:?}"))?;
    }
    Ok(())
}

pub fn run_round_trip(case: &Case) -> CaseResult {
    let document = read_document(case);
    let catalog = parse_catalog(&document).map_err(|error| error.to_string())?;
    Catalogs::new([catalog.clone()]).map_err(|error| error.to_string())?;
    ensure_equal(&serde_json::from_str(&catalog.to_json().unwrap()).unwrap(), &to_json(document))
}

/// Validates each value as a property whose schema is the common type of the case.
pub fn run_validate_common_type(case: &Case) -> CaseResult {
    let protocol = case.get_protocol().unwrap();
    let reference = format!("common_types.json#/$defs/{}", case.get_str("definition"));
    for step in as_list(&case.json["steps"]) {
        let mut functions = json!({});
        let name = step["value"].get("functionCall").unwrap_or(&step["value"]);
        let name = name.get("@call").unwrap_or(&name["call"]).as_str().unwrap_or("unused");
        if !name.starts_with('@') {
            functions[name] = json!({});
        }
        let document = json!({
            "catalogId": "c",
            "protocolVersion": protocol.name(),
            "components": {"Holder": {"properties": {"value": {"$ref": reference}}}},
            "functions": functions,
        });
        let catalogs = parse_catalog(&document).and_then(|catalog| Catalogs::new([catalog]));
        let catalogs = catalogs.map_err(|error| error.to_string())?;
        let component = json!({"id": "holder", "component": "Holder", "value": step["value"]});
        check_expected_error(case, step, apply_component(&catalogs, "c", protocol, &component))
            .map_err(|reason| format!("{}: {reason}", step["value"]))?;
    }
    Ok(())
}
