//! The warnings of `--lint`, the cases that must cause none, and its limits on work.

use a2ui_batch::{Catalog, Catalogs, Checker, Code, Diagnostic, Protocol, StateMode, Status};
use serde_json::{Value as Json, json};

fn create_checker(catalogs: Catalogs) -> Checker {
    let mut checker = Checker::new(catalogs);
    checker.lint = true;
    checker
}

fn collect_warnings(checker: &Checker, messages: Json) -> Vec<Diagnostic> {
    let verdict = checker.check(&format!("<a2ui-json>{messages}</a2ui-json>"));
    assert_eq!(verdict.status, Status::Valid, "{:?}", verdict.errors);
    verdict.warnings
}

fn build_surface(id: &str, catalog: &str, components: Json, data: Json) -> Json {
    json!({"version": "1.0", "createSurface": {"surfaceId": id, "catalogId": catalog, "components": components, "dataModel": data}})
}

fn lint_surface(components: Json, data: Json) -> Vec<Diagnostic> {
    let message = build_surface("s", Protocol::V1_0.basic_catalog_id(), components, data);
    collect_warnings(&create_checker(Catalogs::basic()), json!([message]))
}

fn collect_codes(warnings: &[Diagnostic]) -> Vec<Code> {
    warnings.iter().map(|warning| warning.code).collect()
}

fn build_text(id: &str, text: Json) -> Json {
    json!({"id": id, "component": "Text", "text": text})
}

fn build_call(name: &str, arguments: Json) -> Json {
    json!({"@call": name, "args": arguments})
}

fn build_template(value: &str) -> Json {
    build_call("formatString", json!({"value": value}))
}

/// Returns a list that displays `text_value` for each item of `/items`.
fn build_list(text_value: Json) -> Json {
    json!([{"id": "root", "component": "List", "children": {"componentId": "item", "path": "/items"}}, build_text("item", text_value)])
}

#[test]
fn each_lint_has_code_and_help() {
    let data = json!({"user": {"name": "Ada"}, "when": "tomorrow", "n": 3});
    for (text_value, code, expected_text) in [
        (
            json!({"@path": "/user/nmae"}),
            Code::UnresolvedBinding,
            r#"did you mean "name" under "/user"?"#,
        ),
        (
            build_template("${/usr/name}"),
            Code::UnresolvedBinding,
            r#"did you mean "user" under "/"?"#,
        ),
        (json!({"@path": "/user"}), Code::BindingType, "it needs text"),
        (build_template("${/user}"), Code::BindingType, "displayed as JSON"),
        (
            build_call("formatNumber", json!({"value": {"@path": "/when"}})),
            Code::BindingType,
            "needs a number",
        ),
        (
            build_call("formatDate", json!({"value": {"@path": "/when"}, "format": "E"})),
            Code::BindingType,
            "ISO 8601",
        ),
        (
            build_call("formatCurrency", json!({"value": 1, "currency": "$"})),
            Code::BadExpression,
            "ISO 4217",
        ),
        (build_template("${/n * 2}"), Code::BadExpression, "at character 6"),
        (
            build_template("${formatNumbr(value: 1)}"),
            Code::BadExpression,
            r#"did you mean "formatNumber"?"#,
        ),
        (
            build_template("${formatNumber(value: 1, decimal: 2)}"),
            Code::BadExpression,
            r#"did you mean "decimals"?"#,
        ),
        (
            build_template("${formatCurrency(value: 1)}"),
            Code::BadExpression,
            r#"needs the argument "currency""#,
        ),
        (build_template("${@index()}"), Code::BadExpression, "only inside a list"),
        (
            build_call("regex", json!({"value": "a", "pattern": "(a+)+$"})),
            Code::BadExpression,
            "reject the pattern",
        ),
    ] {
        let warnings = lint_surface(json!([build_text("root", text_value)]), data.clone());
        assert_eq!(collect_codes(&warnings), [code], "{warnings:?}");
        assert!(warnings[0].to_string().contains(expected_text), "{}", warnings[0]);
        assert_eq!(warnings[0].path.as_deref(), Some("/0/createSurface/components/0/text"));
    }
}

#[test]
fn bound_data_is_validated_against_its_property() {
    for (component, valid_data, invalid_data) in [
        (json!({"component": "Icon", "name": {"@path": "/x"}}), json!("mail"), json!("envelope")),
        (
            json!({"component": "Slider", "max": 9, "value": {"@path": "/x"}}),
            json!(3),
            json!("high"),
        ),
        (
            json!({"component": "CheckBox", "label": "", "value": {"@path": "/x"}}),
            json!(true),
            json!("yes"),
        ),
        (
            json!({"component": "ChoicePicker", "options": [], "value": {"@path": "/x"}}),
            json!(["a"]),
            json!("a"),
        ),
        (json!({"component": "Text", "text": {"@path": "/x"}}), json!(3), json!([3])),
    ] {
        let mut components = json!([component]);
        components[0]["id"] = json!("root");
        assert_eq!(lint_surface(components.clone(), json!({"x": valid_data})), []);
        assert_eq!(
            collect_codes(&lint_surface(components, json!({"x": invalid_data}))),
            [Code::BindingType]
        );
    }
}

#[test]
fn path_bound_to_input_is_not_unresolved() {
    let build_form = |context_path: &str| {
        let action =
            json!({"event": {"name": "send", "context": {"form": {"@path": context_path}}}});
        json!([
            {"id": "root", "component": "Column", "children": ["send", "name"]},
            {"id": "send", "component": "Button", "child": "label", "action": action},
            build_text("label", build_template("Greet ${/form/name}")),
            {"id": "name", "component": "TextField", "label": "Name", "value": {"@path": "/form/name"}},
        ])
    };
    assert_eq!(lint_surface(build_form("/form"), json!({})), []);
    assert_eq!(
        collect_codes(&lint_surface(build_form("/form/other"), json!({}))),
        [Code::UnresolvedBinding]
    );
}

#[test]
fn template_is_reported_once_and_may_have_optional_fields() {
    let data = json!({"items": [{}, {"note": "a"}, {}], "title": "T"});
    assert_eq!(lint_surface(build_list(json!({"@path": "note"})), data.clone()), []);
    let warnings = lint_surface(build_list(json!({"@path": "title"})), data);
    assert_eq!(collect_codes(&warnings), [Code::UnresolvedBinding]);
    assert!(warnings[0].to_string().contains(r#"write "/title""#), "{}", warnings[0]);
    let warnings =
        lint_surface(build_list(json!({"@path": "/note"})), json!({"items": [{"note": "a"}]}));
    assert!(warnings[0].to_string().contains(r#"write "note""#), "{}", warnings[0]);
}

#[test]
fn custom_catalog_function_causes_no_warning() {
    let catalog = json!({"catalogId": "shop", "protocolVersion": "1.0", "functions": {"stock": {}},
        "components": {"Text": {"properties": {"text": {"$ref": "common_types.json#/$defs/DynamicString"}}}}});
    let catalogs = Catalogs::new([Catalog::from_json(&catalog.to_string()).unwrap()]).unwrap();
    let message = build_surface(
        "s",
        "shop",
        json!([build_text("root", json!({"@call": "stock"}))]),
        json!({}),
    );
    assert_eq!(collect_warnings(&create_checker(catalogs), json!([message])), []);
}

#[test]
fn implicit_surface_may_have_any_data() {
    let mut checker = create_checker(Catalogs::basic());
    checker.state = StateMode::Payload;
    let update =
        json!({"surfaceId": "s", "components": [build_text("root", json!({"path": "/earlier"}))]});
    assert_eq!(
        collect_warnings(&checker, json!([{"version": "v0.9", "updateComponents": update}])),
        []
    );
}

#[test]
fn list_may_have_1000_children() {
    assert_eq!(lint_surface(build_list(json!("x")), json!({"items": vec![0; 1_000]})), []);
    assert_eq!(
        collect_codes(&lint_surface(build_list(json!("x")), json!({"items": vec![0; 1_001]}))),
        [Code::Expansion]
    );
}

#[test]
fn nested_templates_are_truncated_on_every_surface() {
    let mut components = vec![build_text("c48", json!("leaf"))];
    for level in 0..48 {
        let id = if level == 0 { "root".into() } else { format!("c{level}") };
        let children = json!({"componentId": format!("c{}", level + 1), "path": "/pair"});
        components.push(json!({"id": id, "component": "Row", "children": children}));
    }
    let catalog = Protocol::V1_0.basic_catalog_id();
    let surfaces = (0..200).map(|index| {
        build_surface(&format!("s{index}"), catalog, json!(components), json!({"pair": [0, 1]}))
    });
    let warnings = collect_warnings(&create_checker(Catalogs::basic()), surfaces.collect());
    assert_eq!(collect_codes(&warnings), [Code::Expansion; 200]);
    assert!(warnings[0].message.contains("100,000 nodes"), "{}", warnings[0]);
}

#[test]
fn multiplying_work_exhausts_budget() {
    let items = vec![0; 1_000];
    let doubling = "${formatString(value: /big)}".repeat(2);
    for (text_value, big) in [
        (json!({"@path": "/big"}), "x".repeat(1 << 20)),
        (build_template(&"${/big}".repeat(900)), "x".repeat(1 << 20)),
        (build_template(&doubling), doubling.clone()),
        (
            build_call("regex", json!({"value": {"@path": "/big"}, "pattern": "a{3000}b?"})),
            "a".repeat(4_000),
        ),
    ] {
        let warnings = lint_surface(build_list(text_value), json!({"items": items, "big": big}));
        assert!(collect_codes(&warnings).contains(&Code::Expansion), "{warnings:?}");
    }
}

#[test]
fn many_bindings_into_one_large_object_all_resolve() {
    let iter_keys = || (0..9_000).map(|index| format!("k{index}"));
    let rows: Vec<_> = (0..9).map(|row| format!("r{row}")).collect();
    let mut components = vec![json!({"id": "root", "component": "Column", "children": rows})];
    for (id, children) in rows.iter().zip(iter_keys().collect::<Vec<_>>().chunks(1_000)) {
        components.push(json!({"id": id, "component": "Row", "children": children}));
    }
    components.extend(iter_keys().map(|key| build_text(&key, json!({"@path": key}))));
    assert_eq!(lint_surface(json!(components), iter_keys().map(|key| (key, 1)).collect()), []);
}

#[test]
fn field_in_any_inner_list_item_is_optional() {
    let build_nested_list = |id, path, item_id| json!({"id": id, "component": "List", "children": {"componentId": item_id, "path": path}});
    let components = json!([
        build_nested_list("root", "/groups", "group"),
        build_nested_list("group", "rows", "row"),
        build_text("row", json!({"@path": "note"}))
    ]);
    let with_note = json!({"rows": [{"note": "a"}]});
    let without_note = json!({"rows": [{}]});
    for (groups, count) in [
        ([&without_note, &with_note], 0),
        ([&with_note, &without_note], 0),
        ([&without_note, &without_note], 1),
    ] {
        assert_eq!(
            lint_surface(components.clone(), json!({"groups": groups})).len(),
            count,
            "{groups:?}"
        );
    }
}

#[test]
fn literal_binding_is_reported_only_where_data_is_meant() {
    let data = json!({"name": "Ada", "orders": []});
    for (text, is_reported) in [
        ("/name", true),
        ("$/name", true),
        ("{{name}}", true),
        ("Hi ${name}", true),
        ("Hi ${/absent}", true),
        ("${/name + 1}", true),
        ("${formatNumber(value: 1)}", true),
        ("name", false),
        ("/month", false),
        ("/", false),
        ("$12 {each}", false),
        ("echo ${HOME}", false),
        ("alert(`Hi ${name}`)", false),
        ("`${items.map(format)}`", false),
    ] {
        let warnings = lint_surface(json!([build_text("root", json!(text))]), data.clone());
        let expected = if is_reported { &[Code::LiteralBinding][..] } else { &[] };
        assert_eq!(collect_codes(&warnings), expected, "{text}");
    }

    let plural = build_call("pluralize", json!({"value": 2, "other": "${/name} items"}));
    let lint_text = |text| lint_surface(json!([build_text("root", text)]), data.clone()).len();
    assert_eq!(lint_text(plural.clone()), 1);
    assert_eq!(lint_text(build_call("formatString", json!({"value": plural}))), 0);

    let context = json!({"note": "/note", "route": "/orders", "file": {"path": "/tmp/a"}});
    let components = json!([
        {"id": "root", "component": "Button", "child": "field", "action": {"event": {"name": "save", "context": context}}},
        {"id": "field", "component": "TextField", "label": "Note", "value": {"@path": "/note"}},
    ]);
    let warnings = lint_surface(components, data);
    assert_eq!(collect_codes(&warnings), [Code::LiteralBinding]);
    assert!(warnings[0].message.contains("/note"));
}

#[test]
fn sparse_list_is_reported_for_a_displayed_list() {
    let picker = json!([{"id": "root", "component": "ChoicePicker", "options": [], "value": {"@path": "/items"}}]);
    let list = build_list(json!({"@path": ""}));
    let hidden = json!([build_text("root", json!("Hi"))]);
    for (components, path, value, is_reported) in [
        (&list, "/items/0", Json::Null, true),
        (&list, "/items/3", json!("d"), true),
        (&list, "/items/2", json!("c"), false),
        (&picker, "/items/0", Json::Null, true),
        (&hidden, "/items/0", Json::Null, false),
    ] {
        let catalog_id = Protocol::V1_0.basic_catalog_id();
        let messages = json!([
            build_surface("s", catalog_id, components.clone(), json!({"items": ["a", "b"]})),
            {"version": "1.0", "updateDataModel": {"surfaceId": "s", "path": path, "value": value}},
        ]);
        let warnings = collect_warnings(&create_checker(Catalogs::basic()), messages);
        let expected = if is_reported { &[Code::SparseList][..] } else { &[] };
        assert_eq!(collect_codes(&warnings), expected, "{path} in {components}");
    }
}

#[test]
fn date_input_takes_only_iso_8601() {
    let valid =
        ["", "2027-01-04", "10:30", "10:30:00Z", "2027-01-04T10:30", "2027-01-04T10:30:00.5+02:00"];
    let invalid =
        ["2027-02-30", "2027-1-4", "20270104", "2027-01-04 10:30", "9:30", "10:30 PM", "25:00"];
    for value in valid.into_iter().chain(invalid) {
        let input = json!([{"id": "root", "component": "DateTimeInput", "value": value}]);
        assert_eq!(lint_surface(input, json!({})).is_empty(), valid.contains(&value), "{value}");
    }
}

#[test]
fn template_of_an_empty_list_is_linted_but_not_its_data() {
    let lint_template = |template| {
        collect_codes(&lint_surface(build_list(build_template(template)), json!({"items": []})))
    };
    assert_eq!(lint_template("${price * 2}"), [Code::BadExpression]);
    assert_eq!(lint_template("${@index()}: ${formatCurrency(value: price, currency: unit)}"), []);
}
