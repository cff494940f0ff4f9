//! The actions that negotiate catalogs from a renderer's capabilities. What they expect of a prompt
//! is not compared.

use crate::agent::parts_to_json;
use crate::case::{Case, CaseResult, as_list, ensure_equal, parse_format, to_document, to_json};
use crate::catalog::check_definitions;
use crate::error_kinds::{check_catalog_error, check_expected_error};
use crate::stream::check_stream;
use a2ui_batch::{Format, Generator, GeneratorError, StreamOptions, read_renderer_capabilities};
use serde_json::{Value as Json, json};

pub fn run_read_capabilities(case: &Case) -> CaseResult {
    let protocol = case.get_setting("version").as_str().unwrap().parse().unwrap();
    let metadata = to_document(case.get_setting("metadata"));
    match check_catalog_error(case, read_renderer_capabilities(metadata.value(), protocol))? {
        Some(capabilities) => ensure_equal(&to_json(capabilities), &case.json["expect"]),
        None => Ok(()),
    }
}

pub fn run_create_processor(case: &Case) -> CaseResult {
    let args = &case.json["args"];
    let format = parse_format(args.get("format_override").unwrap_or(&args["format"]));
    let generator =
        Generator::new(format.unwrap_or(Format::Express), case.load_catalog_list("catalogs"))
            .accept_inline_catalogs(args["accepts_inline_catalogs"] == true);
    // Only `resolve_catalogs` may go without capabilities.
    let is_required = case.get_str("action") == "create_processor";
    let capabilities = to_document(&case.yaml["args"]["renderer_capabilities"]);
    let is_given = is_required || args.get("renderer_capabilities").is_some();
    let mut processor = match generator.create_processor(is_given.then(|| capabilities.value())) {
        Ok(processor) => check_catalog_error(case, Ok(processor))?.unwrap(),
        Err(GeneratorError::Catalog(error)) => {
            return check_catalog_error::<()>(case, Err(error)).map(drop);
        }
        Err(GeneratorError::Example { error, .. } | GeneratorError::Capabilities(error)) => {
            return check_expected_error::<()>(case, &case.json, Err(error)).map(drop);
        }
    };
    let parser = processor.parser().clone();
    let expected = &case.json["expect"];
    let ids: Vec<_> = parser.catalogs().ids().collect();
    ensure_equal(&json!(ids), &expected["active_catalog_ids"])?;
    for catalog in as_list(&expected["catalogs"]) {
        let target =
            (catalog["catalog_id"].as_str().unwrap(), parser.catalogs().demanded().unwrap());
        for section in ["components", "functions"] {
            check_definitions(parser.catalogs(), target, section, &catalog[section], &Json::Null)?;
        }
    }
    if let Some(step) = case.json.get("then_parse") {
        let result = processor.parse_response(step["input"].as_str().unwrap());
        if let Some(parts) = check_expected_error(case, step, result)? {
            ensure_equal(&parts_to_json(&parts), &step["expect"])?;
        }
    }
    match case.json.get("then_stream") {
        Some(scenario) => check_stream(case, scenario, &parser, StreamOptions::default()),
        None => Ok(()),
    }
}
