//! Compares the validator with the `jsonschema` crate, which reads the same schemas directly.

use a2ui_batch::{Catalog, Catalogs, Code, Diagnostic, Document, Protocol, RendererState};
use fastrand::Rng;
use jsonschema::Validator;
use serde_json::{Value as Json, json};
use std::collections::BTreeSet;

fn choose_item<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

/// Returns the errors of `message` on the surface that `create` creates.
fn collect_errors(catalogs: &Catalogs, create: &Json, message: &Json) -> Vec<Diagnostic> {
    let mut state = RendererState::new(catalogs.clone());
    let to_document = |json: &Json| json.to_string().parse::<Document>().unwrap();
    state.apply(to_document(create).value()).unwrap();
    state
        .apply(to_document(&json!([message])).value())
        .err()
        .map(|error| error.diagnostics().to_vec())
        .unwrap_or_default()
}

/// Returns whether `error` is one that a schema cannot express: ids, references, paths, and calls
/// where any value is allowed.
fn is_beyond_schemas(error: &Diagnostic) -> bool {
    let path = error.path.as_deref().unwrap_or_default();
    matches!(
        error.code,
        Code::UnknownSurface
            | Code::UnknownCatalog
            | Code::DuplicateSurface
            | Code::DuplicateId
            | Code::Cycle
            | Code::BadPath
            | Code::BadPlacement
    ) || error.message.ends_with("is not an identifier")
        || error.message.ends_with(" types")
        || (path.contains("/args/value") && !path.ends_with("/args/value"))
        || (path.ends_with("/args/value") && error.code == Code::MissingProperty)
}

/// Asserts that `oracle` and the validator agree on `message`. Returns whether `oracle` accepts it.
fn assert_agreement(
    oracle: &Validator,
    catalogs: &Catalogs,
    create: &Json,
    message: &Json,
) -> bool {
    let accepted = oracle.is_valid(message);
    let errors = collect_errors(catalogs, create, message);
    assert!(
        if accepted { errors.iter().all(is_beyond_schemas) } else { !errors.is_empty() },
        "the schema's verdict on {message} is {accepted}, and the validator reports {errors:#?}"
    );
    accepted
}

/// Returns the JSON Pointer of every value in `json`, children before their parent.
fn list_pointers(json: &Json) -> Vec<String> {
    let mut pointers = Vec::new();
    collect_pointers(json, String::new(), &mut pointers);
    pointers
}

fn collect_pointers(json: &Json, path: String, pointers: &mut Vec<String>) {
    for (index, item) in json.as_array().into_iter().flatten().enumerate() {
        collect_pointers(item, format!("{path}/{index}"), pointers);
    }
    for (key, value) in json.as_object().into_iter().flatten() {
        let segment = key.replace('~', "~0").replace('/', "~1");
        collect_pointers(value, format!("{path}/{segment}"), pointers);
    }
    pointers.push(path);
}

fn build_sample_values() -> Vec<Json> {
    json!([null, true, 0, 1, -1, 2.5, 3.0, 501, "", "x", "ABC-1", "#00ff00", "2027-01-04", [], ["x"], ["x", "x"], [1], {}, {"x": 1}]).as_array().unwrap().clone()
}

/// Removes, replaces or adds one value somewhere in `message`.
fn mutate_message(rng: &mut Rng, message: &Json, keys: &[String], values: &[Json]) -> Json {
    let mut message = message.clone();
    let pointers = list_pointers(&message);
    let value = if rng.bool() {
        choose_item(rng, values)
    } else {
        message.pointer(&choose_item(rng, &pointers)).unwrap().clone()
    };
    match (message.pointer_mut(&choose_item(rng, &pointers)).unwrap(), rng.u8(..3)) {
        (Json::Object(members), 0) if !members.is_empty() => {
            _ = members.remove(&choose_item(rng, &members.keys().cloned().collect::<Vec<_>>()))
        }
        (Json::Object(members), 1) => _ = members.insert(choose_item(rng, keys), value),
        (Json::Array(items), 0) => _ = items.pop(),
        (target, _) => *target = value,
    }
    message
}

fn build_update(components: Json) -> Json {
    json!({"version": "1.0", "updateComponents": {"surfaceId": "s", "components": components}})
}

fn generate_schema(rng: &mut Rng, depth: u32) -> Json {
    let mut schema = json!({});
    for _ in 0..rng.u8(1..4) {
        let mut generate_nested = || generate_schema(&mut rng.fork(), depth + 1);
        let nested = if depth < 3 {
            [generate_nested(), generate_nested()]
        } else {
            [json!(true), json!(false)]
        };
        let [a, b] = nested;
        let (keyword, value) = match rng.u8(..if depth < 3 { 20 } else { 8 }) {
            0 | 1 => (
                "type",
                choose_item(
                    rng,
                    json!([
                        "string",
                        "number",
                        "integer",
                        "object",
                        "object",
                        "array",
                        ["string", "null"],
                        ["object", "array"]
                    ])
                    .as_array()
                    .unwrap(),
                ),
            ),
            2 => ("enum", choose_item(rng, &[json!(["x", ""]), json!([1, "x"])])),
            3 => ("const", choose_item(rng, &build_sample_values())),
            4 => ("required", choose_item(rng, &[json!(["a"]), json!(["a", "b"])])),
            5 => (
                choose_item(
                    rng,
                    &["minimum", "minItems", "maxItems", "minLength", "maxProperties"],
                ),
                json!(1),
            ),
            6 => (
                choose_item(
                    rng,
                    &["additionalProperties", "unevaluatedProperties", "unevaluatedItems"],
                ),
                json!(false),
            ),
            7 => (
                choose_item(rng, &["anyOf", "oneOf"]),
                json!([{"required": ["a"]}, {"required": ["b"]}]),
            ),
            8..=10 => ("properties", json!({choose_item(rng, &["a", "b"]): a, "c": b})),
            11 | 12 => ("items", a),
            13..=15 => {
                (choose_item(rng, &["allOf", "anyOf", "oneOf", "prefixItems"]), json!([a, b]))
            }
            16 => (
                choose_item(
                    rng,
                    &["not", "if", "then", "additionalProperties", "unevaluatedProperties"],
                ),
                a,
            ),
            17 => ("patternProperties", json!({"^b": a})),
            _ => ("$ref", json!("#/$defs/tree")),
        };
        schema[keyword] = value;
    }
    schema
}

fn generate_value(rng: &mut Rng, depth: u32) -> Json {
    match rng.u8(..if depth < 3 { 5 } else { 2 }) {
        0 | 1 => choose_item(rng, &build_sample_values()),
        2 => (0..rng.u8(..3)).map(|_| generate_value(rng, depth + 1)).collect(),
        _ => [("a", rng.bool()), ("b", rng.bool()), ("c", rng.bool())]
            .into_iter()
            .filter(|(_, present)| *present)
            .map(|(key, _)| (key, generate_value(rng, depth + 1)))
            .collect(),
    }
}

#[test]
fn generated_schemas_agree_with_jsonschema() {
    let create = json!({"version": "1.0", "createSurface": {"surfaceId": "s", "catalogId": "c"}});
    let definitions = json!({"tree": {"properties": {"a": {"$ref": "#/$defs/tree"}, "b": {"type": ["string", "object"]}}}});
    let mut accepted = 0;
    for seed in 0..std::env::var("A2UI_SEEDS").map_or(400, |count| count.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let schema = generate_schema(&mut rng, 0);
        let mut definitions = definitions.clone();
        if rng.bool() {
            let keyword = choose_item(&mut rng, &["anyOf", "oneOf"]);
            definitions["tree"]["properties"]["c"] =
                json!({keyword: [generate_schema(&mut rng, 1), generate_schema(&mut rng, 1)]});
        }
        let oracle =
            jsonschema::draft202012::new(&json!({"allOf": [schema], "$defs": definitions}))
                .unwrap();
        let document = json!({"catalogId": "c", "protocolVersion": "1.0", "components": {"Box": {"properties": {"p": schema}}}, "$defs": definitions});
        let catalogs = Catalogs::new([Catalog::from_json(&document.to_string()).unwrap()]).unwrap();
        for _ in 0..20 {
            let value = generate_value(&mut rng, 0);
            let errors = collect_errors(
                &catalogs,
                &create,
                &build_update(json!([{"id": "a", "component": "Box", "p": value}])),
            );
            assert_eq!(
                errors.is_empty(),
                oracle.is_valid(&value),
                "seed {seed}: {value} against {schema}: {errors:#?}"
            );
            accepted += usize::from(errors.is_empty());
        }
    }
    assert!(accepted > 1000);
}

#[test]
fn mutated_components_agree_with_example_catalog_schema() {
    let text = include_str!("../../examples/garden_catalog.json");
    let document: Json = serde_json::from_str(text).unwrap();
    let catalog = Catalog::from_json(text).unwrap();
    let plant = json!({"allOf": [document["components"]["Plant"]], "properties": {"id": {"type": "string"}}, "required": ["id"], "unevaluatedProperties": false});
    let body = json!({"properties": {"components": {"items": plant}}});
    let oracle = jsonschema::options()
        .should_validate_formats(true)
        .build(&json!({"properties": {"updateComponents": body}, "$defs": document["$defs"]}))
        .unwrap();
    let create =
        json!({"version": "1.0", "createSurface": {"surfaceId": "s", "catalogId": catalog.id()}});
    let catalogs = Catalogs::new([catalog]).unwrap();
    let mut rng = Rng::with_seed(1);
    let keys = ["count", "care", "tags", "kind", "after", "litres", "other"].map(String::from);
    let examples = [
        json!({"id": "a", "component": "Plant", "code": "LEK-4", "count": 30, "care": {"kind": "water", "litres": 2.5}, "tags": ["winter"]}),
        json!({"id": "a", "component": "Plant", "code": "ROS-12", "care": {"kind": "prune", "after": "2027-03-01"}}),
    ];
    let accepted = (0..2000).filter(|index| {
        assert_agreement(
            &oracle,
            &catalogs,
            &create,
            &build_update(json!([mutate_message(
                &mut rng,
                &examples[index % 2],
                &keys,
                &build_sample_values()
            )])),
        )
    });
    assert!((100..1900).contains(&accepted.count()));
}

struct OfficialSchemas {
    oracle: Validator,
    catalog: Json,
    messages: Vec<Json>,
    create: Json,
    /// Every property name, and every enum value, in the catalog of any protocol version.
    keys: Vec<String>,
    enum_values: Vec<Json>,
}

fn load_schema(path: impl AsRef<std::path::Path>) -> Json {
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// Returns the path of the current document `name` of `protocol`: the published catalog, or else a
/// schema that has changed since the release in `spec`, or else the one in `spec`.
fn find_document(data: &std::path::Path, protocol: Protocol, name: &str) -> std::path::PathBuf {
    let published = match (protocol, name) {
        (Protocol::V0_8, "catalog.json") => {
            "specification/v0_8/json/standard_catalog_definition.json"
        }
        (Protocol::V0_9, "catalog.json") => "catalogs/basic/v0_9/catalog.json",
        (Protocol::V1_0, "catalog.json") => "catalogs/basic/v1/catalog.json",
        _ => {
            let changed = data.join("upstream/schemas").join(protocol.name()).join(name);
            return if changed.exists() {
                changed
            } else {
                data.join("spec").join(protocol.name()).join(name)
            };
        }
    };
    data.join("upstream").join(published)
}

/// Makes the 1.0 `envelope` or common types validate components and calls against the catalog,
/// which their published form leaves to the SDKs.
fn link_to_catalog(name: &str, document: &mut Json) {
    let (pointer, union_name) = match name {
        "messages.json" => ("/$defs/Component", "anyComponent"),
        "common_types.json" => ("/$defs/FunctionCall", "anyFunction"),
        _ => return,
    };
    let union = json!({"$ref": format!("catalog.json#/$defs/{union_name}")});
    let schema = document.pointer_mut(pointer).unwrap();
    schema["unevaluatedProperties"] = json!(false);
    match schema.pointer_mut("/allOf/1/oneOf/1") {
        Some(catalog_call) => *catalog_call = union,
        None => schema["allOf"].as_array_mut().unwrap().push(union),
    }
}

fn load_official_schemas(protocol: Protocol) -> OfficialSchemas {
    let data = std::path::PathBuf::from(
        std::env::var("A2UI_DATA").expect("A2UI_DATA names the data directory"),
    );
    let spec = data.join("spec");
    let load_document = |name: &str| {
        let mut document = load_schema(find_document(&data, protocol, name));
        document.as_object_mut().unwrap().remove("$id");
        if protocol == Protocol::V1_0 {
            link_to_catalog(name, &mut document);
        }
        document
    };
    let base = format!(
        "https://a2ui.org/specification/{}/",
        if protocol == Protocol::V0_9 { "v0_9" } else { "v1_0" }
    );
    let mut registry = jsonschema::Registry::new();
    if protocol != Protocol::V0_8 {
        for name in ["common_types.json", "catalog.json"] {
            registry = registry.add(format!("{base}{name}"), load_document(name)).unwrap();
        }
    }
    let registry = registry.prepare().unwrap();
    let mut envelope = load_document(if protocol == Protocol::V0_8 {
        "messages_with_catalog.json"
    } else {
        "messages.json"
    });
    if protocol == Protocol::V0_8 {
        // The catalog has properties that the copy of it in this document lacks.
        let component =
            "/properties/surfaceUpdate/properties/components/items/properties/component/properties";
        *envelope.pointer_mut(component).unwrap() =
            load_document("catalog.json")["components"].clone();
        // The description requires exactly one message in an object, but no keyword does.
        envelope["minProperties"] = json!(1);
        envelope["maxProperties"] = json!(1);
        // The same applies to the alternatives of a child list and of a data entry.
        let pointers = list_pointers(&envelope);
        for (name, count) in [("explicitList", 1), ("valueString", 2)] {
            let parent_pointers = pointers
                .iter()
                .filter_map(|pointer| pointer.strip_suffix(&format!("/properties/{name}")));
            for parent_pointer in parent_pointers {
                let schema = envelope.pointer_mut(parent_pointer).unwrap();
                schema["minProperties"] = json!(count);
                schema["maxProperties"] = json!(count);
            }
        }
    }
    let options = jsonschema::draft202012::options()
        .should_validate_formats(true)
        .with_base_uri(format!("{base}messages.json"));
    let oracle = options.with_registry(&registry).build(&envelope).unwrap();

    let mut keys = BTreeSet::new();
    let mut enum_values = BTreeSet::new();
    for catalog in
        Protocol::ALL.map(|other| load_schema(find_document(&data, other, "catalog.json")))
    {
        for pointer in list_pointers(&catalog) {
            match pointer.rsplit('/').collect::<Vec<_>>()[..] {
                [key, "properties", ..] => _ = keys.insert(key.to_owned()),
                [_, "enum", ..] => enum_values
                    .extend(catalog.pointer(&pointer).unwrap().as_str().map(str::to_owned)),
                _ => {}
            }
        }
    }
    // 1.0 also accepts these keys without their `@`, which its schema does not state.
    let mixins = ["checks", "accessibility", "metadata", "catalogId"]
        .map(|name| format!("{}{name}", if protocol == Protocol::V1_0 { "@" } else { "" }));
    keys.extend(mixins);
    let mut examples: Vec<_> = std::fs::read_dir(spec.join(protocol.name()).join("examples"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    examples.sort();
    let lists = examples
        .iter()
        .map(load_schema)
        .map(|example| example.get("messages").unwrap_or(&example).as_array().unwrap().clone());
    let mut messages: Vec<Json> = lists.flatten().collect();
    for body in
        messages.iter_mut().flat_map(|message| message.as_object_mut().unwrap().values_mut())
    {
        if body.is_object() {
            body["surfaceId"] = json!("s");
        }
    }
    let create = match protocol {
        Protocol::V0_8 => json!({"beginRendering": {"surfaceId": "s", "root": "root"}}),
        _ => {
            json!({"version": protocol.name(), "createSurface": {"surfaceId": "s", "catalogId": protocol.basic_catalog_id()}})
        }
    };
    OfficialSchemas {
        oracle,
        catalog: load_document("catalog.json"),
        messages,
        create,
        keys: keys.into_iter().collect(),
        enum_values: enum_values.into_iter().map(Json::from).collect(),
    }
}

#[test]
#[ignore = "needs A2UI_DATA"]
fn mutated_official_examples_agree_with_official_schemas() {
    for protocol in Protocol::ALL {
        let OfficialSchemas { oracle, messages, create, keys, enum_values, .. } =
            load_official_schemas(protocol);
        let mut rng = Rng::with_seed(2);
        let values = [build_sample_values(), build_sample_values(), enum_values].concat();
        let catalogs = Catalogs::basic();
        let accepted = (0..6000).filter(|index| {
            let message =
                mutate_message(&mut rng, &messages[index % messages.len()], &keys, &values);
            assert_agreement(&oracle, &catalogs, &create, &message)
        });
        assert!((300..5700).contains(&accepted.count()));
    }
}

/// Returns `start` with one of `values` for every required property of `schema`, such that
/// `accepts` returns true.
fn find_minimal_instance(
    schema: &Json,
    start: Json,
    values: &[Json],
    accepts: &impl Fn(&Json) -> bool,
) -> Json {
    let pointers = list_pointers(schema);
    let required_pointers = pointers.iter().filter(|pointer| {
        pointer.ends_with("/required")
            && !pointer.contains("/properties/")
            && !pointer.contains("/anyOf/")
    });
    let names: Vec<_> = required_pointers
        .flat_map(|pointer| schema.pointer(pointer).unwrap().as_array().unwrap())
        .filter_map(Json::as_str)
        .filter(|name| start.get(name).is_none())
        .collect();
    let build_candidates = |mut number: usize| {
        let mut object = start.clone();
        for name in &names {
            object[*name] = values[number % values.len()].clone();
            number /= values.len();
        }
        object["min"] = json!(1);
        let without_min = Json::from_iter(
            object.as_object().unwrap().clone().into_iter().filter(|(key, _)| key != "min"),
        );
        [without_min, object]
    };
    (0..values.len().pow(names.len() as u32))
        .flat_map(build_candidates)
        .find(accepts)
        .unwrap_or_else(|| panic!("nothing satisfies {schema}"))
}

/// Every component and function, with every property name set to every kind of value and every
/// enum value, and with each required property left out.
#[test]
#[ignore = "needs A2UI_DATA"]
fn builtin_catalogs_equal_official_documents() {
    for protocol in Protocol::ALL {
        let OfficialSchemas { oracle, catalog, create, keys, enum_values, .. } =
            load_official_schemas(protocol);
        let catalogs = Catalogs::basic();
        let (path, call) =
            if protocol >= Protocol::V1_0Candidate { ("@path", "@call") } else { ("path", "call") };
        let mut values = build_sample_values();
        values.extend([
            json!("https://example.com/a"),
            json!({path: "/a"}),
            json!({call: "not", "args": {"value": true}}),
            json!({"literalString": "x"}),
            json!({"literalNumber": 1}),
            json!({"literalBoolean": true}),
            json!({"literalArray": ["x"]}),
            json!({"explicitList": ["x"]}),
            json!({"svgPath": "x"}),
            json!({"componentId": "x", "path": "/a"}),
            json!({"event": {"name": "x"}}),
            json!({"name": "x"}),
            json!([true, true]),
            json!([{"title": "x", "child": "x"}]),
            json!([{"label": "x", "value": "x"}]),
            json!([{"condition": {path: "/a"}, "message": "x"}]),
            json!([{"condition": {path: "/a"}}]),
        ]);
        let build_message = |name: &str, properties: &Json| match protocol {
            Protocol::V0_8 => {
                json!({"surfaceUpdate": {"surfaceId": "s", "components": [{"id": "a", "component": {name: properties}}]}})
            }
            _ => {
                json!({"version": protocol.name(), "updateComponents": {"surfaceId": "s", "components": [properties]}})
            }
        };
        let check_every_property = |schema: &Json, start: Json, message: &dyn Fn(&Json) -> Json| {
            let base = find_minimal_instance(schema, start, &values, &|object| {
                oracle.is_valid(&message(object))
            });
            for key in keys.iter().filter(|key| !["id", "component"].contains(&key.as_str())) {
                let build_message_with = |value: Json| {
                    message(&Json::from_iter(
                        base.as_object().unwrap().clone().into_iter().chain([(key.clone(), value)]),
                    ))
                };
                let is_declared = schema.to_string().contains(&format!("\"{key}\":"));
                let mut candidates = values.clone();
                if is_declared {
                    candidates.extend(enum_values.iter().cloned());
                    if protocol == Protocol::V0_8 {
                        candidates.extend(
                            enum_values
                                .iter()
                                .map(|enum_value| json!({"literalString": enum_value})),
                        );
                    }
                }
                for value in candidates {
                    assert_agreement(&oracle, &catalogs, &create, &build_message_with(value));
                }
                assert_agreement(
                    &oracle,
                    &catalogs,
                    &create,
                    &message(
                        &base
                            .as_object()
                            .unwrap()
                            .clone()
                            .into_iter()
                            .filter(|(other, _)| other != key)
                            .collect(),
                    ),
                );
            }
        };
        for (name, schema) in catalog["components"].as_object().unwrap() {
            check_every_property(
                schema,
                if protocol == Protocol::V0_8 {
                    json!({})
                } else {
                    json!({"id": "a", "component": name})
                },
                &|properties| build_message(name, properties),
            );
        }
        for (name, schema) in catalog["functions"].as_object().into_iter().flatten() {
            let build_text = |arguments: &Json| json!({"id": "a", "component": "Text", "text": {call: name, "args": arguments}});
            check_every_property(&schema["properties"]["args"], json!({}), &|arguments| {
                build_message("Text", &build_text(arguments))
            });
        }
    }
}
