//! The warnings of `--lint`.

use super::case::{Case, format_surface};
use a2ui_batch::Code::{self, *};
use serde_json::json;

const DATA: &str = r#"{"user": {"name": "Ada"}, "title": "Tea", "items": [{"note": "a"}]}"#;

/// Returns the case whose surface has `components` and the data model `data`.
fn build_case(name: &'static str, code: Code, components: &str, data: &str) -> Case {
    let members = format!("\"dataModel\": {data},\n\"components\": [\n{components}\n]");
    Case::new(name, code, format_surface(&members)).with_flags("--lint")
}

/// Returns the case whose only component is a `Text` that displays the JSON value `text`.
fn build_text_case(name: &'static str, code: Code, text: &str) -> Case {
    let component = format!("{{\"id\": \"root\", \"component\": \"Text\", \"text\":\n{text}}}");
    build_case(name, code, &component, DATA)
}

fn build_template_case(name: &'static str, code: Code, template: &str) -> Case {
    let call = json!({"@call": "formatString", "args": {"value": template}});
    build_text_case(name, code, &call.to_string())
}

fn build_pattern_case(name: &'static str, pattern: &str) -> Case {
    let call = json!({"@call": "regex", "args": {"value": "a", "pattern": pattern}});
    build_text_case(name, BadExpression, &call.to_string())
}

/// Returns a list over `list_path` whose items display `item_path`.
fn format_list(list_path: &str, item_path: &str) -> String {
    format!(
        r#"{{"id": "root", "component": "List", "children": {{"componentId": "item", "path": "{list_path}"}}}},
{{"id": "item", "component": "Text", "text": {{"@path": "{item_path}"}}}}"#
    )
}

/// Returns a tree of `depth` levels in which each component is a template over the same list.
fn format_nested_templates(depth: usize) -> String {
    let format_id = |level| if level == 0 { "root".into() } else { format!("c{level}") };
    let rows = (0..depth).map(|level| {
        let children = json!({"componentId": format_id(level + 1), "path": "/pair"});
        format!("{},\n", json!({"id": format_id(level), "component": "Row", "children": children}))
    });
    rows.collect::<String>() + &json!({"id": format_id(depth), "component": "Divider"}).to_string()
}

#[rustfmt::skip]
pub fn build_cases() -> Vec<Case> {
    let long_list = json!({"items": vec![json!({"note": "a"}); 1001]}).to_string();
    let large_string = json!({"items": vec![0; 1000], "text": "x".repeat(1 << 18)}).to_string();
    let recursive = r#"{"id": "root", "component": "Text", "text": {"@call": "formatString", "args": {"value": {"@path": "/a"}}}}"#;
    vec![
        build_text_case("missing data", UnresolvedBinding, r#"{"@path": "/weather"}"#),
        build_text_case("misspelled path", UnresolvedBinding, r#"{"@path": "/user/nmae"}"#),
        build_case("path should be absolute", UnresolvedBinding, &format_list("/items", "title"), DATA),
        build_case("path should be relative", UnresolvedBinding, &format_list("/items", "/note"), DATA),
        build_text_case("object as text", BindingType, r#"{"@path": "/user"}"#),
        build_case("template over a string", BindingType, &format_list("/title", "note"), DATA),
        build_case("data outside an enum", BindingType, r#"{"id": "root", "component": "Icon", "name": {"@path": "/title"}}"#, DATA),
        build_case("string as a list", BindingType, r#"{"id": "root", "component": "ChoicePicker", "options": [], "value": {"@path": "/title"}}"#, DATA),
        build_case("date that is not ISO 8601", BindingType, r#"{"id": "root", "component": "DateTimeInput", "value": "03/04/2027", "min": {"@path": "/title"}}"#, DATA),
        build_text_case("path as text", LiteralBinding, r#""/user/name""#),
        build_text_case("expression as text", LiteralBinding, r#""Hi ${/user/name}""#),
        build_case("v0.9 keys as data", LiteralBinding, r#"{"id": "root", "component": "Button", "child": "a", "action": {"event": {"name": "save", "context":
{"a": {"path": "/title"}, "b": {"call": "not", "args": {}}}}}}, {"id": "a", "component": "Divider"}"#, DATA),
        build_case("empty index", SparseList, &format_list("/items", "note"), r#"{"items": [null]}"#),
        build_template_case("object in a template", BindingType, "${/user}"),
        build_template_case("string as a number", BindingType, "${formatNumber(value: /title)}"),
        build_template_case("string as a date", BindingType, "${formatDate(value: /title, format: 'E')}"),
        build_template_case("unknown date field", BadExpression, "${formatDate(value: '2026-01-16', format: 'YYYY')}"),
        build_template_case("bad currency", BadExpression, "${formatCurrency(value: 1, currency: '$')}"),
        build_template_case("too many decimals", BadExpression, "${formatNumber(value: 1, decimals: 101)}"),
        build_template_case("unknown function", BadExpression, "${formatNumbr(value: 1)}"),
        build_template_case("unknown argument", BadExpression, "${formatNumber(value: 1, decimal: 2)}"),
        build_template_case("missing argument", BadExpression, "${formatCurrency(value: 1)}"),
        build_template_case("too few operands", BadExpression, "${and(values: true)}"),
        build_template_case("index outside a list", BadExpression, "${@index()}"),
        build_template_case("forbidden path", BadExpression, "${/__proto__}"),
        build_template_case("forbidden URL scheme", BadExpression, "${openUrl(url: 'ftp://example.com')}"),
        build_template_case("arithmetic", BadExpression, "${/title + 1}"),
        build_template_case("unclosed expression", BadExpression, "${/title"),
        build_template_case("unclosed string", BadExpression, "${'a}"),
        build_template_case("malformed number", BadExpression, "${1.2.3}"),
        build_template_case("positional argument", BadExpression, "${formatNumber(1)}"),
        build_case("recursive template", BadExpression, recursive, r#"{"a": "${formatString(value: /a)}"}"#),
        build_pattern_case("nested repetition", "(a+)+"),
        build_pattern_case("overlapping branches", "(a|ab)*"),
        build_pattern_case("adjacent repetitions", r"\d+\d+"),
        build_pattern_case("repeated optional group", "^(a?){2}"),
        build_pattern_case("cubic pattern", r"^\S+@\S+\.\S+$"),
        build_pattern_case("lookbehind", "(?<=a)b"),
        build_pattern_case("backreference", r"(a)\1"),
        build_pattern_case("unclosed group", "(a"),
        build_pattern_case("reversed range", "[z-a]"),
        build_case("long list", Expansion, &format_list("/items", "note"), &long_list),
        build_case("large tree", Expansion, &format_nested_templates(17), r#"{"pair": [0, 1]}"#),
        build_case("output budget", Expansion, &format_list("/items", "/text"), &large_string),
    ]
}
