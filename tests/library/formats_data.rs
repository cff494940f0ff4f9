//! The compact formats against the protocol's examples and against recorded model output.

use crate::format_support::normalize;
use a2ui_batch::{
    Catalog, Catalogs, Checker, Document, Format, Parser, Protocol, RawPart, RendererState,
    StateMode, Status,
};
use serde_json::{Value as Json, json};
use std::path::PathBuf;

fn get_data_path(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("A2UI_DATA").expect("A2UI_DATA names the data directory"))
        .join(path)
}

/// Returns `value` with each child id replaced by its component, so that ids and the order of
/// `components` do not affect a comparison.
fn inline_children(value: &Json, components: &[Json]) -> Json {
    match value {
        Json::Array(items) => items.iter().map(|item| inline_children(item, components)).collect(),
        Json::Object(members) => {
            let kept = members
                .iter()
                .filter(|(key, _)| *key != "id" || !members.contains_key("component"));
            kept.map(|(key, inner)| match key.as_str() {
                "child" | "children" | "componentId" | "trigger" | "content" => {
                    (key, inline_references(inner, components))
                }
                _ => (key, inline_children(inner, components)),
            })
            .collect()
        }
        other => other.clone(),
    }
}

/// Returns the components that `references`, the value of a child property, names.
fn inline_references(references: &Json, components: &[Json]) -> Json {
    match references {
        Json::String(id) => {
            let component = components.iter().find(|component| component["id"] == *id);
            inline_children(component.unwrap_or(&Json::Null), components)
        }
        Json::Array(items) => {
            items.iter().map(|item| inline_references(item, components)).collect()
        }
        other => inline_children(other, components),
    }
}

/// Returns `value` without the SDK's two misreadings of Atom: the prefix `item/` of a relative
/// path, and the braces and keywords of a map as items of a list.
fn correct_sdk_output(value: &Json, format: Format) -> Json {
    let correct = |inner: &Json| correct_sdk_output(inner, format);
    match value {
        _ if format != Format::Atom => value.clone(),
        Json::Object(members) => match value["@path"].as_str() {
            Some(path) => json!({"@path": path.trim_prefix("item/")}),
            None => members.iter().map(|(key, inner)| (key, correct(inner))).collect(),
        },
        Json::Array(items) if items.first() == Some(&json!("{")) => {
            let build_map = |words: &[Json]| -> Json {
                let pairs = words[1..].as_chunks::<2>().0.iter();
                pairs.map(|pair| (&pair[0].as_str().unwrap()[1..], correct(&pair[1]))).collect()
            };
            items.split_inclusive(|item| item == "}").map(build_map).collect()
        }
        Json::Array(items) => items.iter().map(correct).collect(),
        _ => value.clone(),
    }
}

/// Returns the tree and data of each surface of `messages`. A surface that they only update is
/// created first.
fn build_surface_trees(messages: &Json) -> Document {
    let mut state = RendererState::new(Catalogs::basic());
    for message in messages.as_array().unwrap() {
        if let Some(update) = message
            .get("updateDataModel")
            .filter(|update| state.surface(update["surfaceId"].as_str().unwrap()).is_none())
        {
            let create =
                json!({"version": "v1.0", "createSurface": {"surfaceId": update["surfaceId"]}});
            state.apply(create.to_string().parse::<Document>().unwrap().value()).unwrap();
        }
        state.apply(message.to_string().parse::<Document>().unwrap().value()).unwrap();
    }
    let surface = |surface: a2ui_batch::SurfaceView<'_>| {
        let components: Vec<Json> =
            surface.components().map(|component| json!(component)).collect();
        json!([inline_references(&json!("root"), &components), surface.data()])
    };
    Json::from_iter(state.surfaces().map(surface)).to_string().parse().unwrap()
}

#[test]
#[ignore = "needs A2UI_DATA"]
fn recorded_output_compiles_as_the_python_sdk_compiles_it() {
    let catalogs = Catalogs::basic().demand(Protocol::V1_0Candidate);
    let mut checker = Checker::new(catalogs.clone());
    checker.state = StateMode::Payload;
    let mut mismatches = Vec::new();
    let mut row_count = 0;
    for name in ["express", "atom", "express_gallery", "atom_gallery", "elemental_gallery"] {
        let format: Format = name.trim_end_matches("_gallery").parse().unwrap();
        let parser = Parser::new(format, catalogs.clone());
        for line in std::fs::read_to_string(get_data_path(&format!("outputs/{name}.jsonl")))
            .unwrap()
            .lines()
        {
            let row: Json = serde_json::from_str(line).unwrap();
            let response = row["response"].as_str().unwrap();
            let id = &row["id"];
            let verdict = checker.check(response);
            row_count += 1;
            if verdict.status.name() != row["expect"] || verdict.format != Some(format) {
                mismatches.push(format!(
                    "{id} is {:?}: {:?}",
                    verdict.status,
                    verdict.errors.first().map(ToString::to_string)
                ));
            } else if verdict.status == Status::Valid {
                let compile = |part| match part {
                    RawPart::Block { content, .. } => {
                        json!(parser.compile(content).unwrap()).as_array().cloned()
                    }
                    RawPart::Text(_) => None,
                };
                let compiled: Json =
                    parser.unwrap(response).into_iter().filter_map(compile).flatten().collect();
                let actual = build_surface_trees(&compiled);
                let expected = build_surface_trees(&correct_sdk_output(&row["compiled"], format));
                if actual != expected {
                    mismatches.push(format!("{id} compiles to\n{actual}, expected\n{expected}"));
                }
            }
        }
    }
    assert!(
        mismatches.is_empty() && row_count > 200,
        "{} of {row_count} rows differ:\n{}",
        mismatches.len(),
        mismatches.join("\n")
    );
}

#[test]
#[ignore = "needs A2UI_DATA"]
fn every_official_example_round_trips_in_every_format() {
    let mut round_trip_count = 0;
    for protocol in &Protocol::ALL[1..] {
        for entry in std::fs::read_dir(get_data_path(&format!("spec/{protocol}/examples"))).unwrap()
        {
            let path = entry.unwrap().path();
            let example: Document = std::fs::read_to_string(&path).unwrap().parse().unwrap();
            let messages = example.value().get("messages").unwrap_or(example.value());
            // One example uses components of its own, and comes with no catalog for them.
            let catalogs = if path.to_string_lossy().contains("native-grid") {
                Catalogs::new([build_native_catalog(*protocol, messages)]).unwrap()
            } else {
                Catalogs::basic()
            };
            let catalogs = catalogs.demand(*protocol);
            let apply_messages = |messages| {
                let mut state = RendererState::new(catalogs.clone());
                state
                    .apply(Document::value(&messages))
                    .unwrap_or_else(|error| panic!("{path:?}: {error}"));
                normalize::normalize_state(&state)
            };
            for format in [Format::Express, Format::Elemental, Format::Atom] {
                let parser = Parser::new(format, catalogs.clone());
                let content =
                    parser.decompile(messages).unwrap_or_else(|error| panic!("{path:?}: {error}"));
                assert_eq!(
                    apply_messages(parser.compile(&content).unwrap()),
                    apply_messages(messages.into()),
                    "{path:?} in {format}"
                );
                round_trip_count += 1;
            }
        }
    }
    println!("{round_trip_count} round trips");
    assert!(round_trip_count > 300);
}

/// Returns the basic catalog, with an open component for each unknown type in `messages`.
fn build_native_catalog(protocol: Protocol, messages: &a2ui_batch::Value<'_>) -> Catalog {
    let mut catalog: Json = serde_json::from_str(
        &std::fs::read_to_string(get_data_path(&format!("spec/{protocol}/catalog.json"))).unwrap(),
    )
    .unwrap();
    // The added components are not in this union, which would exclude them.
    catalog["$defs"].as_object_mut().unwrap().remove("anyComponent");
    let bodies =
        messages.items().iter().flat_map(|message| message.members()).map(|member| member.value);
    for component in bodies.filter_map(|body| body.get("components")).flat_map(|list| list.items())
    {
        let open = json!({"type": "object", "additionalProperties": true});
        catalog["components"]
            .as_object_mut()
            .unwrap()
            .entry(component.str_at("component").unwrap())
            .or_insert(open);
    }
    Catalog::from_json(&catalog.to_string()).unwrap()
}
