//! `generate`: valid responses for any catalog, version and format, and labelled errors.

use crate::{Json, check_outcomes, json, run_command};
use a2ui_batch::generate::{GenerateError, GenerateOptions, ResponseGenerator};
use a2ui_batch::{Catalog, Catalogs, Checker, Format, Protocol, ReplayOptions, Status};
use std::collections::BTreeSet;

fn create_generator(
    catalogs: &Catalogs,
    format: Format,
) -> Result<ResponseGenerator, GenerateError> {
    let mut options = GenerateOptions::default();
    options.format = format;
    ResponseGenerator::new(catalogs.clone(), options)
}

fn build_catalogs(components: Json) -> Catalogs {
    let document = json!({"catalogId": "test", "protocolVersion": "1.0", "components": components});
    Catalogs::with_basic([Catalog::from_json(&document.to_string()).unwrap()]).unwrap()
}

/// Returns the components of the first `count` responses, after asserting that they have no
/// error and no lint.
fn generate_components(catalogs: &Catalogs, count: u64) -> Vec<Json> {
    let generator = create_generator(catalogs, Format::Json).unwrap();
    let mut checker = Checker::new(catalogs.clone());
    checker.lint = true;
    let mut components = Vec::new();
    for index in 0..count {
        let text = generator.generate_response(index).text;
        let verdict = checker.check(&text);
        assert_eq!((verdict.status, &verdict.warnings[..]), (Status::Valid, &[][..]), "{text}");
        let block = &text[text.find('[').unwrap()..=text.rfind(']').unwrap()];
        let messages: Json = serde_json::from_str(block).unwrap();
        components
            .extend(messages[1]["updateComponents"]["components"].as_array().unwrap().clone());
    }
    components
}

fn collect_types(components: &[Json]) -> BTreeSet<&str> {
    components.iter().map(|component| component["component"].as_str().unwrap()).collect()
}

#[test]
fn every_version_and_format_is_valid_without_lints() {
    for protocol in Protocol::ALL {
        let catalogs = Catalogs::basic().demand(protocol);
        let mut checker = Checker::new(catalogs.clone());
        checker.lint = true;
        for &format in Format::ALL {
            if protocol == Protocol::V0_8 && format != Format::Json {
                assert_eq!(
                    create_generator(&catalogs, format).err(),
                    Some(GenerateError::UnsupportedFormat(format))
                );
                continue;
            }
            let generator = create_generator(&catalogs, format).unwrap();
            assert_eq!(generator.unsatisfiable_components(), []);
            for index in 0..18 {
                let text = generator.generate_response(index).text;
                let verdict = checker.check(&text);
                assert_eq!(
                    (verdict.status, verdict.format),
                    (Status::Valid, Some(format)),
                    "{text}"
                );
                assert_eq!(verdict.warnings, [], "{text}");
            }
        }
    }
}

#[test]
fn seed_displays_the_same_in_every_format_and_in_a_stream() {
    let mut checker = Checker::new(Catalogs::basic());
    checker.adds_facts = true;
    let mut streaming_checker = checker.clone();
    streaming_checker.stream = Some(ReplayOptions::default());
    let list_fingerprints = |checker: &Checker, format| {
        let generator = create_generator(&Catalogs::basic(), format).unwrap();
        let check_response = |index| checker.check(&generator.generate_response(index).text);
        Vec::from_iter(
            (0..18).map(|index| check_response(index).facts.unwrap().fingerprint.unwrap()),
        )
    };
    let expected = list_fingerprints(&checker, Format::Json);
    for &format in Format::ALL {
        assert_eq!(list_fingerprints(&streaming_checker, format), expected, "{format}");
    }
}

#[test]
fn responses_use_every_component_and_each_kind_of_dynamic_value() {
    assert_eq!(collect_types(&generate_components(&Catalogs::basic(), 18)).len(), 18);
    let text = Json::from(generate_components(&Catalogs::basic(), 60)).to_string();
    for key in ["@path", "@call", "componentId", "event", "functionCall", "@checks"] {
        assert!(text.contains(&format!("\"{key}\":")), "no {key}");
    }
}

#[test]
fn values_are_within_their_bounds() {
    let properties = json!({
        "level": {"type": "integer", "minimum": 1000, "exclusiveMaximum": 1020, "multipleOf": 5},
        "ratio": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        "code": {"type": "string", "pattern": "^[A-Z]{3}-\\d{4}$"},
        "note": {"type": "string", "minLength": 70, "maxLength": 72},
        "day": {"type": "string", "format": "date"},
        "size": {"enum": [8, 16]},
        "tags": {"type": "array", "items": {"enum": ["a", "b", "c"]}, "minItems": 2, "maxItems": 2, "uniqueItems": true},
        "point": {"type": "array", "prefixItems": [{"type": "number"}, {"type": "boolean"}], "minItems": 2},
        "tree": {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"},
            "items": {"type": "array", "items": {"$ref": "#/components/Gauge/properties/tree"}}}},
    });
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    let catalogs = build_catalogs(
        json!({"Gauge": {"type": "object", "properties": properties, "required": required}}),
    );
    let gauges = generate_components(&catalogs, 30);
    for gauge in &gauges {
        assert!([1000, 1005, 1010, 1015].contains(&gauge["level"].as_i64().unwrap()), "{gauge}");
        assert_eq!(gauge["code"].as_str().unwrap().len(), 8);
        assert_eq!(gauge["note"].as_str().unwrap().chars().count(), 70);
        assert_ne!(gauge["tags"][0], gauge["tags"][1]);
    }
    assert!(gauges.iter().any(|gauge| gauge["tree"]["items"][0]["name"].is_string()));
}

#[test]
fn placement_rules_are_obeyed_and_unsatisfiable_components_are_named() {
    let build_container = |rules: Json| {
        let mut schema = rules;
        schema["properties"] = json!({"child": {"$ref": "common_types.json#/$defs/ComponentId"}});
        schema["required"] = json!(["child"]);
        schema
    };
    let catalogs = build_catalogs(json!({
        "Page": build_container(json!({"allowedParents": ["Surface"], "allowedChildren": ["Table", "Loop"]})),
        "Table": build_container(json!({"allowedParents": ["Page"]})),
        "Cell": {"allowedParents": ["Table"]},
        "Loop": build_container(json!({"allowedChildren": ["Loop"]})),
        "Orphan": {"allowedParents": ["Cell"]},
        "Empty": {"properties": {"size": {"type": "integer", "minimum": 2, "maximum": 1}}, "required": ["size"]},
        "Huge": {"properties": {"rows": {"type": "array", "minItems": 1_000_000_000}}, "required": ["rows"]},
    }));
    assert_eq!(collect_types(&generate_components(&catalogs, 3)), ["Cell", "Page", "Table"].into());
    let generator = create_generator(&catalogs, Format::Json).unwrap();
    let mut reasons: Vec<_> = generator
        .unsatisfiable_components()
        .iter()
        .map(|it| format!("{}: {}", it.name, it.reason))
        .collect();
    reasons.sort();
    assert_eq!(
        reasons,
        [
            "Empty: no value was found for its property \"size\"",
            "Huge: no value was found for its property \"rows\"",
            "Loop: it requires a child, and no allowed child ends the tree",
            "Orphan: the placement rules allow no path to it from a root",
        ]
    );
    let result = create_generator(&build_catalogs(json!({"Never": {"not": {}}})), Format::Json);
    assert!(matches!(result, Err(GenerateError::Unsatisfiable(_))));
}

#[test]
fn rows_depend_on_the_seed_and_not_on_the_thread_count() {
    let generate =
        |seed, threads| run_command(&["generate", "--count", "100", "--seed", seed, "-j", threads]);
    let output = generate("1", "1");
    assert_eq!((output.status, output.stdout.lines().count()), (0, 100));
    assert_eq!(output.stdout, generate("1", "3").stdout);
    let rows = [output, generate("2", "2")].map(|it| it.parse_json_lines()).concat();
    let responses: BTreeSet<_> = rows.iter().map(|row| row["response"].to_string()).collect();
    assert_eq!(responses.len(), 200);
}

#[test]
fn invalid_row_has_exactly_the_error_of_its_label() {
    for (format, min_code_count) in [("json", 13), ("express", 5)] {
        let output = run_command(&[
            "generate",
            "--count",
            "120",
            "--invalid-rate",
            "0.75",
            "--format",
            format,
        ]);
        let format_outcome = |row: &Json| {
            row["expected_code"].as_str().map_or("valid".into(), |code| format!("invalid {code}"))
        };
        let expected: Vec<String> = output.parse_json_lines().iter().map(format_outcome).collect();
        assert_eq!(check_outcomes(&output.stdout, &[]), expected);
        assert!((15..=45).contains(&expected.iter().filter(|it| *it == "valid").count()));
        let outcomes: BTreeSet<_> = expected.iter().collect();
        assert!(outcomes.len() > min_code_count, "{outcomes:?}");
    }
}

#[test]
#[ignore = "needs A2UI_DATA"]
fn rows_for_the_thesys_catalog_use_all_its_components() {
    let path = std::env::var("A2UI_DATA").unwrap() + "/outputs/thesys/catalog.json";
    let catalog = Catalog::from_json(&std::fs::read_to_string(path).unwrap()).unwrap();
    let components = generate_components(&Catalogs::with_basic([catalog]).unwrap(), 500);
    assert_eq!(collect_types(&components).len(), 70);
}

#[test]
fn compact_v0_9_rows_are_valid_without_flags() {
    for format in ["express", "elemental", "atom"] {
        let arguments = ["generate", "--count", "20", "--protocol", "v0.9", "--format", format];
        assert_eq!(check_outcomes(run_command(&arguments).stdout, &[]), ["valid"; 20], "{format}");
    }
}
