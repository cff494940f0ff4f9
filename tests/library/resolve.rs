//! The resolver as a library: values, the registry, pointers, the push parser and check rules.

use a2ui_batch::resolve::{
    MessageParser, Resolved, Resolver, Scope, delete_by_pointer, get_by_pointer, is_function_call,
    is_path_ref, parse_template, set_by_pointer,
};
use a2ui_batch::{Catalogs, Code, Document, PathError, Protocol, RendererState, Value};
use serde_json::{Value as Json, json};

fn to_document(json: Json) -> Document {
    json.to_string().parse().unwrap()
}

fn resolve_in_model(resolver: &Resolver, value: Json, scope: &Scope) -> Resolved {
    let model = to_document(
        json!({"name": "Ada", "items": [{"name": "Bo"}], "loop": "${formatString(value: /loop)}"}),
    );
    resolver.resolve_dynamic(to_document(value).value(), model.value(), scope)
}

fn resolve_value(value: Json, scope: &Scope) -> Option<Document> {
    resolve_in_model(&Resolver::new(), value, scope).value
}

fn build_template(text: &str) -> Json {
    json!({"call": "formatString", "args": {"value": text}})
}

fn create_state(components: Json, data: Json) -> RendererState {
    let catalog = Protocol::V1_0.basic_catalog_id();
    let surface = json!({"surfaceId": "s", "catalogId": catalog, "components": components, "dataModel": data});
    let mut state = RendererState::new(Catalogs::basic());
    state.apply(to_document(json!({"version": "1.0", "createSurface": surface})).value()).unwrap();
    state
}

#[test]
fn paths_start_at_the_scope_unless_absolute() {
    let root = Scope::default();
    let item = Scope::at("/items/0");
    for (value, scope, expected) in [
        (json!({"path": "name"}), &root, Some(json!("Ada"))),
        (json!({"path": "name"}), &item, Some(json!("Bo"))),
        (json!({"@path": "/name"}), &item, Some(json!("Ada"))),
        (json!({"path": "name"}), &Scope::at("/items/7"), None),
        (json!({"@call": "@index", "args": {"offset": 1}}), &item, Some(json!(1))),
        (json!([2, {"path": "/name"}]), &root, Some(json!([2, "Ada"]))),
        (json!({"other": {"path": "/name"}}), &root, Some(json!({"other": {"path": "/name"}}))),
        (
            json!({"call": "not", "path": "/name", "args": {"value": true}}),
            &root,
            Some(json!(false)),
        ),
    ] {
        assert_eq!(resolve_value(value.clone(), scope), expected.map(to_document), "{value}");
    }
}

#[test]
fn custom_function_replaces_builtin_and_gets_unresolved_arguments() {
    let resolver =
        Resolver::new().with_locale("de").unwrap().with_function("email", |arguments, call| {
            let resolved = call.resolve(arguments.get("value").unwrap());
            Ok(Some(to_document(json!([
                arguments,
                resolved,
                call.locale(),
                call.scope().base_path
            ]))))
        });
    let call = json!({"call": "email", "args": {"value": {"path": "name"}}});
    let expected = json!([{"value": {"path": "name"}}, "Bo", "de", "/items/0"]);
    assert_eq!(
        resolve_in_model(&resolver, call, &Scope::at("/items/0")).value,
        Some(to_document(expected))
    );
    assert_eq!(resolver.function_names().count(), 15);
}

#[test]
fn unknown_function_resolves_to_nothing_and_warns_once_per_name() {
    let resolved = resolve_in_model(
        &Resolver::new(),
        build_template("[${a()}${b()}${a()}]"),
        &Scope::default(),
    );
    assert_eq!(resolved.value, Some(to_document(json!("[]"))));
    let messages: Vec<_> = resolved.warnings.iter().map(|warning| &warning.message).collect();
    assert_eq!(messages, [r#"there is no function "a""#, r#"there is no function "b""#]);
    assert_eq!(resolve_value(json!({"call": "a"}), &Scope::default()), None);
}

#[test]
fn recursive_template_terminates() {
    let resolved = resolve_in_model(
        &Resolver::new(),
        build_template("${formatString(value: /loop)}"),
        &Scope::default(),
    );
    assert_eq!(resolved.warnings[0].code, Code::BadExpression);
}

#[test]
fn unknown_locale_is_rejected() {
    for tag in ["", "not a tag", "xx", "und"] {
        assert!(Resolver::new().with_locale(tag).is_err(), "{tag}");
    }
    assert_eq!(Resolver::new().with_locale("pt_br").unwrap().locale(), "pt-BR");
}

#[test]
fn pointers_follow_the_protocol() {
    let model = to_document(json!({"a/b": {"~": 1}, "list": [1, 2]}));
    let model = model.value();
    assert_eq!(get_by_pointer(model, "/a~1b/~0"), Ok(Some(Value::Int(1))));
    assert_eq!(get_by_pointer(model, "/"), Ok(Some(*model)));
    assert_eq!(get_by_pointer(model, "/list/2"), Ok(None));
    assert_eq!(get_by_pointer(model, "/constructor"), Err(PathError::Forbidden));
    assert_eq!(set_by_pointer(model, "", &Value::Int(1)), Ok(to_document(json!(1))));
    assert_eq!(set_by_pointer(model, "/list/0/x", &Value::Null), Err(PathError::ThroughScalar));
    assert_eq!(set_by_pointer(model, "/list/99999", &Value::Null), Err(PathError::IndexTooLarge));
    assert_eq!(delete_by_pointer(model, "/"), Ok(to_document(json!({}))));
    assert_eq!(delete_by_pointer(model, "/no/parent").unwrap().value(), model);
    assert_eq!(delete_by_pointer(model, "/a~1b"), Ok(to_document(json!({"list": [1, 2]}))));
}

#[test]
fn type_guards_require_string() {
    for (value, expected) in [
        (json!({"path": "/a"}), (true, false)),
        (json!({"@call": "f"}), (false, true)),
        (json!({"path": 1, "call": null}), (false, false)),
        (json!("path"), (false, false)),
    ] {
        let value = to_document(value);
        assert_eq!(
            (is_path_ref(value.value()), is_function_call(value.value())),
            expected,
            "{value}"
        );
    }
}

#[test]
fn push_parser_output_is_independent_of_chunk_size() {
    let text = concat!(
        "{\"deleteSurface\":{},\"createSurface\":{\"surfaceId\":\"é\"}}\r\n\n  \n{oops\n[1]\n",
        "{\"callRendererFunction\":{}}\n{\"updateDataModel\":null}\n",
        "{\"version\":\"1.0\",\"deleteSurface\":{}}\n{\"deleteSurface\":{}}",
    );
    let expected = [
        json!({"version": "v0.9", "createSurface": {"surfaceId": "é"}}),
        json!({"version": "1.0", "deleteSurface": {}}),
    ];
    for size in 1..=text.len() {
        let mut parser = MessageParser::new();
        let messages: Vec<_> =
            text.as_bytes().chunks(size).flat_map(|chunk| parser.push(chunk)).collect();
        assert_eq!(messages, expected.clone().map(to_document));
        assert_eq!((parser.skipped().malformed, parser.skipped().unknown), (1, 3));
    }
}

#[test]
fn push_parser_skips_oversized_line() {
    let mut parser = MessageParser::new();
    let spaces = vec![b' '; 1 << 20];
    for _ in 0..65 {
        assert!(parser.push(&spaces).is_empty());
    }
    assert_eq!(parser.push("{\"deleteSurface\":{}}\n{\"deleteSurface\":{}}\n").len(), 1);
    assert_eq!(parser.skipped().malformed, 1);
}

#[test]
fn failed_check_produces_renderer_error_message() {
    let rule = json!({"condition": {"@call": "required", "args": {"value": {"@path": "name"}}}, "message": "Name it."});
    let components = json!([
        {"id": "root", "component": "List", "children": {"componentId": "name", "path": "/people"}},
        {"id": "name", "component": "TextField", "label": "Name", "value": {"@path": "name"}, "@checks": [rule]},
    ]);
    let state = create_state(components, json!({"people": [{"name": "Ada"}, {"name": ""}]}));
    let error = json!({"code": "VALIDATION_FAILED", "surfaceId": "s", "path": "/people/1/name", "message": "Name it."});
    let surfaces = Resolver::new().surfaces(&state);
    assert_eq!(surfaces[0].failed_checks, [to_document(json!({"version": "1.0", "error": error}))]);
}

#[test]
fn action_is_not_run() {
    let action = json!({"functionCall": {"@call": "openUrl", "args": {"url": {"@path": "/url"}}}});
    let components =
        json!([{"id": "root", "component": "Button", "child": "later", "action": action}]);
    let resolver = Resolver::new().with_function("openUrl", |_, _| panic!("the action was run"));
    let surfaces =
        resolver.surfaces(&create_state(components, json!({"url": "https://example.com"})));
    let url = get_by_pointer(surfaces[0].tree.value(), "/props/action/functionCall/args/url");
    assert_eq!(url, Ok(Some(Value::Str("https://example.com"))));
}

#[test]
fn unchecked_tree_is_truncated_at_depth_limit() {
    let format_id = |level: usize| if level == 0 { "root".into() } else { format!("c{level}") };
    let chain = (0..5_000).map(
        |level| json!({"id": format_id(level), "component": "Card", "child": format_id(level + 1)}),
    );
    let surfaces = Resolver::new().surfaces(&create_state(chain.collect(), json!({})));
    assert_eq!(surfaces[0].outline().lines().count(), 52);
    assert_eq!(surfaces[0].warnings[0].code, Code::Expansion);
}

/// Appends a random expression to `output`, and returns the value that it must parse to.
fn generate_expression(rng: &mut fastrand::Rng, depth: u32, output: &mut String) -> Json {
    output.push_str(["", " ", "\n"][rng.usize(..3)]);
    let leaves = [
        ("/a/b", json!({"path": "/a/b"})),
        ("größe", json!({"path": "größe"})),
        (r"'}\'${'", json!("}'${")),
        ("-1.5e1", json!(-15)),
        ("true", json!(true)),
    ];
    match rng.usize(..leaves.len() + if depth < 6 { 4 } else { 0 }) {
        leaf if leaf < leaves.len() => {
            output.push_str(leaves[leaf].0);
            leaves[leaf].1.clone()
        }
        5 => {
            output.push_str("${");
            let inner = generate_expression(rng, depth + 1, output);
            output.push('}');
            inner
        }
        _ => {
            output.push_str("f(");
            let mut arguments = json!({});
            for name in &["x", "y", "値"][..rng.usize(..4)] {
                output.extend([name, ":"]);
                arguments[name] = generate_expression(rng, depth + 1, output);
                output.push(',');
            }
            output.push(')');
            json!({"call": "f", "args": arguments})
        }
    }
}

#[test]
fn generated_templates_parse_and_mutated_ones_fail_cleanly() {
    for seed in 0..2_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut text = String::from("é$ ${");
        let expected = json!(["é$ ", generate_expression(&mut rng, 0, &mut text)]);
        text.push('}');
        assert_eq!(parse_template(&text, Protocol::V0_9), Ok(to_document(expected)), "seed {seed}");

        let offset = text.floor_char_boundary(rng.usize("é$ ${".len()..text.len()));
        assert!(parse_template(&text[..offset], Protocol::V0_9).is_err(), "seed {seed}");
        text.insert(offset, rng.choice("${}()'\"\\:,@.-e ".chars().collect::<Vec<_>>()).unwrap());
        if let Err(error) = parse_template(&text, Protocol::V0_9) {
            assert!(error.column <= text.chars().count() + 1, "seed {seed}");
        }
    }
}
