//! The protocol's common types and message bodies, for each protocol version.
//!
//! The validator implements dynamic values, bindings, calls and child references itself. Their
//! schemas here are for catalogs that reference them in a subschema delegated to `jsonschema`.

use super::schema_builder::*;
use crate::protocol::{INDEX_FUNCTION_NAME, Protocol};

/// Returns the document that a reference to `common_types.json` resolves to.
pub(super) fn build_common_types(protocol: Protocol) -> String {
    let is_v1 = protocol.is_v1();
    let prefix = protocol.mixin_prefix();
    let binding = common_ref("DataBinding");
    let call = common_ref("FunctionCall");
    let text = common_ref("DynamicString");
    let dynamic = |literal: &str| format!(r#"{{"anyOf":[{literal},{binding},{call}]}}"#);
    let accessibility = [
        optional("label", &text),
        optional("description", &text),
        optional("live", string_enum("off polite assertive")).included_if(is_v1),
        optional("hidden", common_ref("DynamicBoolean")).included_if(is_v1),
    ];
    let component_common = [
        required("id", STRING),
        optional(&format!("{prefix}catalogId"), STRING).included_if(is_v1),
        optional(&format!("{prefix}accessibility"), common_ref("AccessibilityAttributes")),
        optional(&format!("{prefix}metadata"), build_metadata()).included_if(is_v1),
    ];
    let condition = if is_v1 { one_of(&[&binding, &call]) } else { common_ref("DynamicBoolean") };
    let context =
        add_keywords(OBJECT, &format!(r#""additionalProperties":{}"#, common_ref("DynamicValue")));
    let event = closed_object(&[
        required("name", STRING),
        optional("userMessage", &text).included_if(is_v1),
        optional("context", context),
    ]);
    let action = closed_object(&[optional("event", event), optional("functionCall", &call)]);
    let template = closed_object(&[
        required("componentId", common_ref("ComponentId")),
        required("path", STRING),
    ]);
    let object_type = if is_v1 { r#","object""# } else { "" };
    let definitions = json_object([
        ("ComponentId", STRING.into()),
        ("Child", STRING.into()),
        ("CallId", STRING.into()),
        ("Extensions", OBJECT.into()),
        ("ChildList", one_of(&[&list_of(&common_ref("ComponentId"), 0), &template])),
        ("DataBinding", closed_object(&[required(protocol.path_key(), STRING)])),
        (
            "FunctionCall",
            open_object(&[required(protocol.call_key(), STRING), optional("args", OBJECT)]),
        ),
        (
            "FunctionCommon",
            open_object(&[required(protocol.call_key(), STRING), optional("catalogId", STRING)]),
        ),
        (
            "DynamicValue",
            dynamic(&format!(r#"{{"type":["string","number","boolean","array"{object_type}]}}"#)),
        ),
        ("DynamicString", dynamic(STRING)),
        ("DynamicNumber", dynamic(NUMBER)),
        ("DynamicBoolean", dynamic(BOOLEAN)),
        ("DynamicStringList", dynamic(&list_of(STRING, 0))),
        (
            "AccessibilityAttributes",
            if is_v1 { closed_object(&accessibility) } else { open_object(&accessibility) },
        ),
        ("ComponentCommon", open_object(&component_common)),
        (
            "CheckRule",
            closed_object(&[
                required("condition", condition),
                required("message", STRING).required_if(!is_v1),
            ]),
        ),
        (
            "Checkable",
            open_object(&[optional(
                &format!("{prefix}checks"),
                list_of(&common_ref("CheckRule"), 0),
            )]),
        ),
        ("Action", require_either(&action, "oneOf", "event", "functionCall")),
        ("IndexArguments", closed_object(&[optional("offset", common_ref("DynamicNumber"))])),
        (
            "IndexSystemFunction",
            closed_object(&[
                required("@call", string_const(INDEX_FUNCTION_NAME)),
                optional("args", common_ref("IndexArguments")),
            ]),
        ),
        (
            "Surface",
            closed_object(&[
                optional("component", string_const("Surface")),
                optional("child", string_const("root")),
            ]),
        ),
        ("FunctionResponse", build_function_response()),
    ]);
    json_object([("$defs", definitions)])
}

fn build_function_response() -> String {
    let error = closed_object(&[required("code", STRING), required("message", STRING)]);
    let response = closed_object(&[
        required("functionCallId", STRING),
        optional("value", common_ref("Data")),
        optional("error", error),
    ]);
    require_either(&response, "oneOf", "value", "error")
}

fn build_metadata() -> String {
    closed_object(&[optional("extensions", common_ref("Extensions"))])
}

/// Returns a list of the schemas of message bodies, in the order of `MessageKind`. `Deferred` marks
/// values that are validated against a catalog, and `Data` marks application data.
pub(super) fn build_message_bodies(protocol: Protocol) -> String {
    let is_v1 = protocol.is_v1();
    let surface = || required("surfaceId", STRING);
    let deferred = common_ref("Deferred");
    let data = common_ref("Data");
    let components = list_of(&deferred, 1);
    let data_model = format!(r#"{{"allOf":[{OBJECT},{data}]}}"#);
    let create = match protocol {
        Protocol::V0_8 => closed_object(&[
            surface(),
            optional("catalogId", STRING),
            required("root", STRING),
            optional("styles", &data_model),
        ]),
        _ => closed_object(&[
            surface(),
            required("catalogId", STRING).required_if(!is_v1),
            optional("theme", &data_model).included_if(!is_v1),
            optional("sendDataModel", BOOLEAN),
            optional("components", &components).included_if(is_v1),
            optional("dataModel", &data_model).included_if(is_v1),
            optional("metadata", build_metadata()).included_if(is_v1),
        ]),
    };
    let entry = [
        required("key", STRING),
        optional("valueString", STRING),
        optional("valueNumber", NUMBER),
        optional("valueBoolean", BOOLEAN),
    ];
    let value = match protocol {
        Protocol::V0_8 => required(
            "contents",
            list_of(
                &closed_object(
                    &[&entry[..], &[optional("valueMap", list_of(&closed_object(&entry), 0))]]
                        .concat(),
                ),
                0,
            ),
        ),
        _ => required("value", &data).required_if(is_v1),
    };
    let bodies = [
        create,
        closed_object(&[surface(), required("components", &components)]),
        closed_object(&[surface(), optional("path", common_ref("Path")), value]),
        closed_object(&[surface()]),
        closed_object(&[
            optional("surfaceId", STRING),
            required("functionCallId", STRING),
            required("callFunction", &deferred),
        ]),
        build_function_response(),
    ];
    format!("[{}]", bodies.join(","))
}
