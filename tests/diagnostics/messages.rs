//! Diagnostics of messages: envelopes, catalogs, properties, data and topology.

use super::case::{Case, format_block, format_components, format_surface};
use a2ui_batch::Code::*;
use a2ui_batch::Protocol;
use serde_json::json;

const TEST_CATALOG: &str = "--catalog catalog.json";

/// Returns a response whose only component has these `members` beside its id.
fn format_root(members: &str) -> String {
    format_components(&format!(r#"{{"id": "root", {members}}}"#))
}

/// Returns a response with `components` of the catalog in `catalog.json`.
fn format_custom(components: &str) -> String {
    format_components(components).replace(Protocol::V1_0.basic_catalog_id(), "test")
}

fn format_v0_9_create(surface_id: &str) -> String {
    let body = json!({"surfaceId": surface_id, "catalogId": Protocol::V0_9.basic_catalog_id()});
    format!(r#"{{"version": "v0.9", "createSurface": {body}}}"#)
}

/// Returns a response that creates the v0.9 surface "s" and then sends `message`.
fn format_v0_9(kind: &str, members: &str) -> String {
    let message =
        format!("{{\"version\": \"v0.9\", \"{kind}\": {{\"surfaceId\": \"s\",\n{members}\n}}}}");
    format_block(&format!("{},\n{message}", format_v0_9_create("s")))
}

fn format_v0_9_text(text: &str) -> String {
    let components =
        format!(r#""components": [{{"id": "root", "component": "Text", "text": {text}}}]"#);
    format_v0_9("updateComponents", &components)
}

fn format_v0_8(component: &str) -> String {
    format_block(&format!(
        r#"{{"beginRendering": {{"surfaceId": "s", "root": "root"}}}},
{{"surfaceUpdate": {{"surfaceId": "s", "components": [
{{"id": "root", "component": {component}}}
]}}}}"#
    ))
}

fn format_card(id: &str, child_id: &str) -> String {
    format!(r#"{{"id": "{id}", "component": "Card", "child": "{child_id}"}}"#)
}

fn join_lines(count: usize, format_item: impl Fn(usize) -> String) -> String {
    (0..count).map(format_item).collect::<Vec<_>>().join(",\n")
}

pub fn build_cases() -> Vec<Case> {
    [build_envelope_cases(), build_property_cases(), build_topology_cases(), build_limit_cases()]
        .into_iter()
        .flatten()
        .collect()
}

#[rustfmt::skip]
fn build_envelope_cases() -> Vec<Case> {
    let divider = format_root(r#""component": "Divider""#);
    let legacy_id = format_v0_9_text("\"a\"").replace("catalogs/basic/catalog.json", "basic_catalog.json");
    let answer = json!({"role": "assistant", "content": divider});
    let recreated = json!({"messages": [answer, {"role": "user", "content": "Again."}, answer]}).to_string();
    let misspelled_surface = format!("{},\n{}", format_v0_9_create("order"), r#"{"version": "v0.9", "updateDataModel": {"surfaceId": "ordr"}}"#);
    vec![
        Case::new("misspelled message", UnknownMessage, format_block(r#"{"version": "v0.9", "deleteSurfce": {}}"#)),
        Case::new("message of another version", UnknownMessage, format_block(r#"{"version": "v0.9", "beginRendering": {}}"#)).with_flags("--protocol v0.9"),
        Case::new("message is not an object", UnknownMessage, format_block("42")),
        Case::new("two messages in one object", UnknownMessage, format_block(r#"{"version": "v0.9", "deleteSurface": {"surfaceId": "s"}, "updateDataModel": {}}"#)),
        Case::new("missing version", BadVersion, format_block(r#"{"createSurface": {"surfaceId": "s"}}"#)),
        Case::new("unknown version", BadVersion, format_block(r#"{"version": "v7", "deleteSurface": {"surfaceId": "s"}}"#)),
        Case::new("wrong version", BadVersion, format_block(r#"{"version": "v0.9", "deleteSurface": {"surfaceId": "s"}}"#)).with_flags("--protocol 1.0"),
        Case::new("version in v0.8", BadVersion, format_block(r#"{"version": "v0.9", "deleteSurface": {"surfaceId": "s"}}"#)).with_flags("--protocol v0.8"),
        Case::new("unknown catalog", UnknownCatalog, format_custom(r#"{"id": "root", "component": "Box"}"#)),
        Case::new("catalog of another version", UnknownCatalog, format_block(r#"{"version": "v0.9", "createSurface": {"surfaceId": "s", "catalogId": "test"}}"#)).with_flags(TEST_CATALOG),
        Case::new("no catalog", UnknownCatalog, format_block(r#"{"version": "1.0", "createSurface": {"surfaceId": "s", "components": [{"id": "root", "component": "Box"}]}}"#)).with_flags(TEST_CATALOG),
        Case::new("legacy catalog id", LegacyCatalogId, legacy_id),
        Case::new("unknown surface", UnknownSurface, format_block(r#"{"version": "v0.9", "updateDataModel": {"surfaceId": "s"}}"#)),
        Case::new("misspelled surface", UnknownSurface, format_block(&misspelled_surface)),
        Case::new("surface never rendered", UnknownSurface, format_block(r#"{"dataModelUpdate": {"surfaceId": "s", "contents": []}}"#)),
        Case::new("duplicate surface", DuplicateSurface, format_block(&join_lines(2, |_| format_v0_9_create("s")))),
        Case::new("recreated surface", RecreatedSurface, recreated),
        Case::new("empty surface", EmptySurface, format_block(&format_v0_9_create("s"))),
    ]
}

#[rustfmt::skip]
fn build_property_cases() -> Vec<Case> {
    let write_through_scalar = format_block(r#"{"beginRendering": {"surfaceId": "s", "root": "root"}},
{"dataModelUpdate": {"surfaceId": "s", "contents": [{"key": "a", "valueNumber": 1},
{"key": "a/b", "valueNumber": 2}]}}"#);
    let write_with_empty_key = format_block(r#"{"beginRendering": {"surfaceId": "s", "root": "root"}},
{"dataModelUpdate": {"surfaceId": "s", "contents": [{"key": "a", "valueNumber": 1}]}},
{"dataModelUpdate": {"surfaceId": "s", "path": "/a/b", "contents": [{"key": "", "valueNumber": 2}]}}"#);
    vec![
        Case::new("misspelled component", UnknownComponent, format_root(r#""component": "Txet""#)),
        Case::new("unknown component", UnknownComponent, format_root(r#""component": "Carousel""#)),
        Case::new("unknown function", UnknownFunction, format_root(r#""component": "Text", "text": {"@call": "formatStrng"}"#)),
        Case::new("missing property", MissingProperty, format_root(r#""component": "Text""#)),
        Case::new("missing one of", MissingProperty, format_v0_8(r#"{"Row": {"children": {}}}"#)),
        Case::new("more than one of", BadValue, format_custom(r#"{"id": "root", "component": "Image", "url": "a", "data": "b"}"#)).with_flags(TEST_CATALOG),
        Case::new("misspelled property", UnknownProperty, format_root(r#""component": "Divider", "axes": "vertical""#)),
        Case::new("unknown property", UnknownProperty, format_root(r#""component": "Divider", "colour": "red""#)),
        Case::new("key with and without prefix", UnknownProperty, format_root(r#""component": "Divider", "accessibility": {}, "@accessibility": {}"#)),
        Case::new("reserved key", UnknownProperty, format_root(r#""component": "Text", "text": {"@call": "required", "args": {"value": {"@type": 1}}}"#)),
        Case::new("wrong type", WrongType, format_root(r#""component": "Divider", "weight": "2""#)),
        Case::new("list for one child", WrongType, format_root(r#""component": "Card", "child": ["a", "b"]"#)),
        Case::new("not a dynamic value", WrongType, format_root(r#""component": "Text", "text": 42"#)),
        Case::new("wrong return type", WrongType, format_v0_9_text(r#"{"call": "required", "args": {"value": 1}, "returnType": "boolean"}"#)),
        Case::new("misspelled enum value", BadValue, format_root(r#""component": "Divider", "axis": "vertcal""#)),
        Case::new("unknown enum value", BadValue, format_root(r#""component": "Divider", "axis": "diagonal""#)),
        Case::new("too few items", BadValue, format_root(r#""component": "Tabs", "tabs": []"#)),
        Case::new("two component types", BadValue, format_v0_8(r#"{"Divider": {}, "Text": {}}"#)),
        Case::new("id is not an identifier", BadValue, format_components(&format!(r#"{}, {{"id": "a-1", "component": "Divider"}}"#, format_card("root", "a-1")))),
        Case::new("ambiguous value", BadValue, format_custom(r#"{"id": "root", "component": "Box", "size": {}}"#)).with_flags(TEST_CATALOG),
        Case::new("forbidden property", BadValue, format_custom(r#"{"id": "root", "component": "Box", "removed": 1}"#)).with_flags(TEST_CATALOG),
        Case::new("schema keyword", BadValue, format_custom(r#"{"id": "root", "component": "Box", "count": 0}"#)).with_flags(TEST_CATALOG),
        Case::new("agent-only function", BadPlacement, format_custom(r#"{"id": "root", "component": "Box", "label": {"@call": "lookUp"}}"#)).with_flags(TEST_CATALOG),
        Case::new("malformed path", BadPath, format_root(r#""component": "Text", "text": {"@path": "/a~2"}"#)),
        Case::new("forbidden path", BadPath, format_v0_9("updateDataModel", r#""path": "/__proto__/a", "value": 1"#)),
        Case::new("relative update path", BadPath, format_v0_9("updateDataModel", r#""path": "user/name", "value": 1"#)),
        Case::new("forbidden key in inline data", BadPath, format_surface(r#""dataModel": {"constructor": 1, "a": {"prototype": 2}}"#)),
        Case::new("child is not an identifier", BadValue, format_components(&format_card("root", "a-1"))),
        Case::new("URL without a scheme", BadValue, format_components(r#"{"id": "root", "component": "Button", "child": "a", "action": {"functionCall": {"@call": "openUrl", "args": {"url": "example.com"}}}}, {"id": "a", "component": "Divider"}"#)),
        Case::new("index outside a template", BadPlacement, format_root(r#""component": "Text", "text": {"@call": "@index"}"#)),
        Case::new("write through a scalar", BadPath, write_through_scalar),
        Case::new("write with an empty key", BadPath, write_with_empty_key),
    ]
}

#[rustfmt::skip]
fn build_topology_cases() -> Vec<Case> {
    let format_divider = |id: &str| format!(r#"{{"id": "{id}", "component": "Divider"}}"#);
    let format_pair = |first: String, second: String| format_components(&format!("{first},\n{second}"));
    let format_parent = |members: &str, child_type: &str| {
        format_custom(&format!("{{\"id\": \"root\", {members}}},\n{{\"id\": \"a\", \"component\": \"{child_type}\"}}"))
    };
    vec![
        Case::new("duplicate id", DuplicateId, format_pair(format_divider("root"), format_divider("root"))),
        Case::new("missing root, one top", MissingRoot, format_components(&format_divider("main"))),
        Case::new("missing root, two tops", MissingRoot, format_pair(format_divider("a"), format_divider("b"))),
        Case::new("dangling child", DanglingChild, format_components(&format_card("root", "body"))),
        Case::new("misspelled child", DanglingChild, format_pair(format_card("root", "titel"), format_divider("title"))),
        Case::new("unreachable", Unreachable, format_pair(format_divider("root"), format_divider("extra"))),
        Case::new("named but not as a child", Unreachable, format_parent(r#""component": "Box", "target": "a""#, "Box")).with_flags(TEST_CATALOG),
        Case::new("cycle", Cycle, format_pair(format_card("root", "a"), format_card("a", "root"))),
        Case::new("forbidden parent", BadPlacement, format_parent(r#""component": "Box", "child": "a""#, "MenuItem")).with_flags(TEST_CATALOG),
        Case::new("forbidden child", BadPlacement, format_parent(r#""component": "Menu", "child": "a""#, "Box")).with_flags(TEST_CATALOG),
    ]
}

#[rustfmt::skip]
fn build_limit_cases() -> Vec<Case> {
    let deep_data = format!("\"dataModel\": {}1{}", "{\"a\":\n".repeat(60), "}\n".repeat(60));
    let chain = join_lines(60, |level| format_card(&format!("c{level}"), &format!("c{}", level + 1)));
    let deep_tree = format!(r#"{}, {chain}, {{"id": "c60", "component": "Divider"}}"#, format_card("root", "c0"));
    let doubling = join_lines(14, |level| format!(r#"{{"id": "c{level}", "component": "Row", "children": ["c{0}", "c{0}"]}}"#, level + 1));
    let large_tree = format!(r#"{}, {doubling}, {{"id": "c14", "component": "Divider"}}"#, format_card("root", "c0"));
    let arguments = join_lines(1001, |index| format!("\"a{index}\": 1"));
    let format_update = |components: String| format!(r#"{{"version": "v0.9", "updateComponents": {{"surfaceId": "s", "components": [{components}]}}}}"#);
    let padding = join_lines(7, |index| format!(r#"{{"version": "v0.9", "updateDataModel": {{"surfaceId": "s", "path": "/k{index}/9999/9999", "value": 1}}}}"#));
    // Each update replaces the child at the end of a long chain, which is searched again for cycles.
    let long_chain = join_lines(4000, |level| format_card(&format!("c{level}"), &format!("c{}", level + 1)));
    let moves = join_lines(1500, |index| format_update(format_card("c4000", ["a", "b"][index % 2])));
    let branches = [format_card("a", "leaf"), format_card("b", "leaf")].join(", ");
    let rewiring = [format_v0_9_create("s"), format_update(long_chain), format_update(branches), moves].join(",\n");
    vec![
        Case::new("message too deep", Limit, format_surface(&deep_data)),
        Case::new("tree too deep", Limit, format_components(&deep_tree)),
        Case::new("tree too large", Limit, format_components(&large_tree)),
        Case::new("too many arguments", Limit, format_root(&format!("\"component\": \"Text\", \"text\": {{\"@call\": \"formatString\", \"args\": {{\n{arguments}}}}}"))),
        Case::new("too much work", Limit, format_block(&rewiring)),
        Case::new("too many errors", Limit, format_block(&join_lines(1001, |_| "42".into()))),
        Case::new("list index too large", Limit, format_v0_9("updateDataModel", r#""path": "/list/99999", "value": 1"#)),
        Case::new("too much padding", Limit, format_block(&format!("{},\n{padding}", format_v0_9_create("s")))),
    ]
}
