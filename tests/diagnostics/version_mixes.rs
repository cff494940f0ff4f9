//! The errors that are the correct form of another protocol version.

use super::case::{Case, format_block, format_components};
use a2ui_batch::Code::{self, *};
use a2ui_batch::Protocol;

/// Returns the case of a v0.8 surface whose root has `members`.
fn build_v0_8_case(name: &'static str, code: Code, members: &str) -> Case {
    let messages = format!(
        r#"{{"beginRendering": {{"surfaceId": "s", "root": "root"}}}},
{{"surfaceUpdate": {{"surfaceId": "s", "components": [
{{"id": "root", {members}}}
]}}}}"#
    );
    Case::new(name, code, format_block(&messages))
}

/// Returns the case of a v0.9 surface whose root has `members`.
fn build_v0_9_case(name: &'static str, code: Code, members: &str) -> Case {
    let catalog_id = Protocol::V0_9.basic_catalog_id();
    let messages = format!(
        r#"{{"version": "v0.9", "createSurface": {{"surfaceId": "s", "catalogId": "{catalog_id}"}}}},
{{"version": "v0.9", "updateComponents": {{"surfaceId": "s", "components": [
{{"id": "root", {members}}}
]}}}}"#
    );
    Case::new(name, code, format_block(&messages))
}

/// Returns the case of a 1.0 surface whose root has `members`.
fn build_v1_case(name: &'static str, code: Code, members: &str) -> Case {
    Case::new(name, code, format_components(&format!(r#"{{"id": "root", {members}}}"#)))
}

#[rustfmt::skip]
pub fn build_cases() -> Vec<Case> {
    vec![
        build_v0_8_case("flat properties", WrongType, r#""component": "Text", "text": "Hi", "variant": "h1""#),
        build_v0_8_case("property beside the wrapper", UnknownProperty, r#""component": {"Divider": {}}, "axis": "vertical""#),
        build_v0_8_case("bare string", WrongType, r#""component": {"Text": {"text": "Hi"}}"#),
        build_v0_8_case("number for text is no mix", WrongType, r#""component": {"Text": {"text": 7}}"#),
        build_v0_8_case("bare children", WrongType, r#""component": {"Row": {"children": []}}"#),
        build_v0_8_case("later template", UnknownProperty, r#""component": {"List": {"children": {"componentId": "a", "path": "/a"}}}"#),
        build_v0_8_case("later property", UnknownProperty, r#""component": {"Slider": {"value": {"literalNumber": 1}, "min": 0}}"#),
        build_v0_8_case("later component", UnknownComponent, r#""component": {"ChoicePicker": {}}"#),
        build_v0_8_case("later enum value", BadValue, r#""component": {"Image": {"url": {"path": "/a"}, "fit": "scaleDown"}}"#),
        build_v0_8_case("later binding", UnknownProperty, r#""component": {"Text": {"text": {"@path": "/a"}}}"#),
        build_v0_8_case("call", UnknownProperty, r#""component": {"Text": {"text": {"call": "now"}}}"#),
        Case::new("later data update", UnknownProperty, format_block(r#"{"beginRendering": {"surfaceId": "s", "root": "root"}},
{"dataModelUpdate": {"surfaceId": "s", "value": {}}}"#)),
        build_v0_9_case("nested properties", WrongType, r#""component": {"Text": {"text": {"literalString": "Hi"}, "usageHint": "h1"}}"#),
        build_v0_9_case("wrapped literal", WrongType, r#""component": "Text", "text": {"literalString": "Hi"}"#),
        build_v0_9_case("wrapped children", UnknownProperty, r#""component": "Row", "children": {"explicitList": []}"#),
        build_v0_9_case("earlier property", UnknownProperty, r#""component": "Slider", "value": 1, "maxValue": 9"#),
        build_v0_9_case("earlier action", UnknownProperty, r#""component": "Button", "child": "a", "primary": true, "action": {"name": "save"}"#),
        build_v0_9_case("1.0 binding", WrongType, r#""component": "Text", "text": {"@path": "/a"}"#),
        build_v0_9_case("1.0 checks", UnknownProperty, r#""component": "TextField", "label": "a", "@checks": []"#),
        build_v0_9_case("1.0 property", UnknownProperty, r#""component": "TextField", "label": "a", "placeholder": "b""#),
        build_v1_case("v0.9 binding", WrongType, r#""component": "Text", "text": {"path": "/a"}"#),
        build_v1_case("v0.9 call", WrongType, r#""component": "Text", "text": {"call": "formatString", "args": {"value": "a"}}"#),
        build_v1_case("v0.9 return type", UnknownProperty, r#""component": "Text", "text": {"@call": "formatString", "args": {"value": "a"}, "returnType": "string"}"#),
        build_v1_case("heading variant", BadValue, r#""component": "Text", "text": "Hi", "variant": "h1""#),
        build_v1_case("wrapped icon name", UnknownProperty, r#""component": "Icon", "name": {"literalString": "add"}"#),
    ]
}
