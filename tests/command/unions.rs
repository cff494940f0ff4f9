//! Catalogs whose unions are recursive or share references. Each case has over a billion paths
//! through its schema, so it ends only if validation is polynomial.

use super::*;

const DEPTH: usize = 21;

/// Runs `arguments` on one `Table` whose property `filter` has the schema `#/$defs/Filter`, and on
/// the `Label` with the id `label` if `filter` names it. Returns the line of output.
fn run_on_filter(arguments: &[&str], definitions: &Json, filter: Json) -> Json {
    let table = json!({"type": "object", "properties": {"filter": build_reference("Filter")}});
    let components = json!({"Table": table, "Label": {"type": "object"}});
    let catalog = json!({"catalogId": "c", "components": components, "$defs": definitions});
    let directory = tempfile::tempdir().unwrap();
    let path = join_path(&directory, "catalog.json");
    std::fs::write(&path, catalog.to_string()).unwrap();

    let mut components = vec![json!({"id": "root", "component": "Table", "filter": filter})];
    if filter.to_string().contains("\"label\"") {
        components.push(json!({"id": "label", "component": "Label"}));
    }
    let messages = json!([
        {"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": "c"}},
        {"version": "v0.9", "updateComponents": {"surfaceId": "s", "components": components}},
    ]);
    let row = json!({"response": format!("<a2ui-json>{messages}</a2ui-json>")});
    let arguments = [arguments, &["--json", "--catalog", &path]].concat();
    let output = run_with_stdin(&arguments, format!("{row}\n"));
    output.parse_json_lines().pop().unwrap_or_else(|| panic!("{}", output.stderr))
}

fn check_filter(definitions: &Json, filter: Json) -> Vec<Json> {
    let verdict = run_on_filter(&["check", "--lint"], definitions, filter);
    let errors = verdict["errors"].as_array().unwrap().clone();
    assert_eq!(verdict["status"], if errors.is_empty() { "valid" } else { "invalid" });
    errors
}

fn build_reference(name: &str) -> Json {
    json!({"$ref": format!("#/$defs/{name}")})
}

/// Returns an and/or/not filter. Each branch also gets the keywords in `extra_keywords`.
fn build_filter_definitions(keyword: &str, extra_keywords: Json) -> Json {
    let operands = json!({"type": "array", "items": build_reference("Filter")});
    let child = json!({"$ref": "common_types.json#/$defs/ComponentId"});
    let leaf = json!({"op": {"const": "eq"}, "field": {"type": "string"}, "child": child});
    let operators = ["and", "or", "not"].map(|op| json!({"args": operands, "op": {"const": op}}));
    let build_branch = |properties: &Json| {
        let mut branch = json!({"type": "object", "properties": properties, "required": ["op"]});
        branch.as_object_mut().unwrap().extend(extra_keywords.as_object().unwrap().clone());
        branch
    };
    let branches: Vec<_> = operators.iter().chain([&leaf]).map(build_branch).collect();
    json!({"Filter": {keyword: branches}})
}

fn nest_filter(leaf: Json) -> Json {
    (0..DEPTH).fold(leaf, |inner, _| json!({"args": [inner], "op": "not"}))
}

#[test]
fn recursive_union_reports_the_innermost_error() {
    let delegated = json!({"patternProperties": {"^x": true}, "additionalProperties": false});
    for keyword in ["oneOf", "anyOf"] {
        for extra_keywords in [json!({}), delegated.clone()] {
            let definitions = build_filter_definitions(keyword, extra_keywords);
            let check_leaf = |leaf| check_filter(&definitions, nest_filter(leaf));
            assert_eq!(check_leaf(json!({"op": "eq", "field": "a"})), [] as [Json; 0]);

            let errors = check_leaf(json!({"op": "eq", "field": 1}));
            assert_eq!((errors.len(), &errors[0]["code"]), (1, &json!("wrong_type")));
            assert!(errors[0]["path"].as_str().unwrap().ends_with("/args/0/field"));

            let errors = check_leaf(json!({"op": "between"}));
            assert_eq!((errors.len(), &errors[0]["code"]), (1, &json!("bad_value")));
            let text = errors[0]["help"].as_str().unwrap();
            assert!(["and", "or", "not", "eq"].iter().all(|name| text.contains(name)), "{text}");
        }
    }
}

#[test]
fn child_inside_recursive_schema_is_found() {
    let definitions = build_filter_definitions("oneOf", json!({}));
    let build_filter = |id| nest_filter(json!({"op": "eq", "child": id}));
    assert_eq!(check_filter(&definitions, build_filter("label")), [] as [Json; 0]);
    assert_eq!(check_filter(&definitions, build_filter("other"))[0]["code"], "dangling_child");
    let rendered = run_on_filter(&["render"], &definitions, build_filter("label"));
    assert!(rendered.to_string().contains("\"Label\""), "{rendered}");
}

#[test]
fn recursive_union_without_discriminator_is_polynomial() {
    let operands = json!({"type": "array", "items": build_reference("Filter")});
    let build_branch = |key| json!({"properties": {"args": operands}, "required": [key]});
    let branches = ["a", "b", "c", "op"].map(build_branch);
    let union = json!({"type": "object", "oneOf": branches});
    let delegated = json!({"not": {"not": union}});
    let overlapping = json!({"properties": {"args": operands}, "anyOf": [build_branch("op")]});
    for filter in [union.clone(), delegated, overlapping] {
        let definitions = json!({"Filter": filter});
        assert_eq!(check_filter(&definitions, nest_filter(json!({"op": 1}))), [] as [Json; 0]);
        assert!(!check_filter(&definitions, nest_filter(json!({}))).is_empty());
    }
}

#[test]
fn nested_unions_over_shared_references_are_polynomial() {
    for bottom in [json!({"type": "string", "minLength": 2}), json!({"required": ["a"]})] {
        let mut definitions = json!({"Level40": bottom});
        for level in 0..40 {
            let next = build_reference(&format!("Level{}", level + 1));
            let branches = json!([{"allOf": [next, {"maxLength": 9}]}, next]);
            definitions[format!("Level{level}")] = json!({"anyOf": branches});
        }
        let (valid, invalid) = if bottom["type"] == "string" {
            (json!("ab"), json!("a"))
        } else {
            (json!({"a": 1}), json!({"b": 1}))
        };
        let top = build_reference("Level0");
        let conditional = json!({"if": true, "then": top});
        let last_branch = json!({"anyOf": [top, {"enum": [invalid]}]});
        for (filter, is_accepted) in [(top, false), (conditional, false), (last_branch, true)] {
            definitions["Filter"] = filter;
            assert_eq!(check_filter(&definitions, valid.clone()), [] as [Json; 0]);
            assert_eq!(check_filter(&definitions, invalid.clone()).is_empty(), is_accepted);
        }
    }
}

#[test]
fn cycle_that_stays_on_one_value_ends() {
    let definitions = json!({
        "Filter": {"anyOf": [{"type": "array", "items": build_reference("B")}, build_reference("B")]},
        "B": {"type": ["string", "array"], "anyOf": [{"type": "string"}, build_reference("Filter")]},
    });
    assert_eq!(check_filter(&definitions, json!([["a"], "b"])), [] as [Json; 0]);
    assert!(!check_filter(&definitions, json!(1)).is_empty());
}
