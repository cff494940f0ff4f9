//! The basic catalog from v0.9 on: its components and functions.
//!
//! The order of properties is significant: positional arguments fill them in that order.

use super::schema_builder::*;
use crate::protocol::Protocol;

/// The icon names that every protocol version has, separated by spaces.
pub(super) const ICON_NAMES: &str = "accountCircle add arrowBack arrowForward attachFile \
    calendarToday call camera check close delete download edit event error favorite favoriteOff \
    folder help home info locationOn lock lockOpen mail menu moreVert moreHoriz notificationsOff \
    notifications payment person phone photo print refresh search send settings share \
    shoppingCart star starHalf starOff upload visibility visibilityOff warning";

const MEDIA_ICON_NAMES: &str = "fastForward pause play rewind skipNext skipPrevious stop \
    volumeDown volumeMute volumeOff volumeUp";

const URI_FORMAT: &str = r#""format":"uri""#;

pub(super) fn build_catalog(protocol: Protocol) -> String {
    let theme = open_object(&[
        optional("primaryColor", COLOR),
        optional("iconUrl", add_keywords(STRING, URI_FORMAT)),
        optional("agentDisplayName", STRING),
    ]);
    let weight = open_object(&[optional("weight", NUMBER)]);
    json_object([
        ("catalogId", format!("\"{}\"", protocol.basic_catalog_id())),
        ("components", build_components(protocol)),
        ("functions", build_functions(protocol)),
        (
            "$defs",
            json_object([
                ("theme", theme),
                ("CatalogComponentCommon", weight),
                ("Weight", NUMBER.into()),
            ]),
        ),
    ])
}

fn build_components(protocol: Protocol) -> String {
    let is_v1 = protocol.is_v1();
    let component = |name: &'static str, mixins: &[&str], fields: &[Field]| {
        let own_schema = open_object(
            &[&[required("component", string_const(name))], fields, &[optional("weight", NUMBER)]]
                .concat(),
        );
        let mixins = mixins.iter().map(|mixin| common_ref(mixin));
        let parts: Vec<_> =
            [common_ref("ComponentCommon")].into_iter().chain(mixins).chain([own_schema]).collect();
        (name, format!(r#"{{"allOf":[{}],"unevaluatedProperties":false}}"#, parts.join(",")))
    };
    let display_component = |name, fields: &[Field]| component(name, &[], fields);
    let input_component = |name, fields: &[Field]| component(name, &["Checkable"], fields);

    let text = &common_ref("DynamicString");
    let child = &common_ref("ComponentId");
    let children = || required("children", common_ref("ChildList"));
    let align = || optional("align", string_enum("start center end stretch"));
    let row_or_column = [
        children(),
        optional(
            "justify",
            string_enum("start center end spaceAround spaceBetween spaceEvenly stretch"),
        ),
        align(),
    ];
    let svg = closed_object(&[required("svgPath", if is_v1 { text } else { STRING })]);
    let icon = one_of(&[
        &string_enum(&format!("{ICON_NAMES} {MEDIA_ICON_NAMES}")),
        &svg,
        &common_ref("DataBinding"),
    ]);
    let date_time_formats =
        one_of(&[r#"{"format":"date"}"#, r#"{"format":"time"}"#, r#"{"format":"date-time"}"#]);
    let date_time = &add_keywords(text, &format!(r#""if":{STRING},"then":{date_time_formats}"#));
    json_object([
        display_component(
            "Text",
            &[
                required("text", text),
                optional(
                    "variant",
                    string_enum(if is_v1 { "caption body" } else { "h1 h2 h3 h4 h5 caption body" }),
                ),
            ],
        ),
        display_component(
            "Image",
            &[
                required("url", text),
                optional("description", text),
                optional("fit", string_enum("contain cover fill none scaleDown")),
                optional(
                    "variant",
                    string_enum("icon avatar smallFeature mediumFeature largeFeature header"),
                ),
            ],
        ),
        display_component("Icon", &[required("name", icon)]),
        display_component(
            "Video",
            &[required("url", text), optional("posterUrl", text).included_if(is_v1)],
        ),
        display_component("AudioPlayer", &[required("url", text), optional("description", text)]),
        display_component("Row", &row_or_column),
        display_component("Column", &row_or_column),
        display_component(
            "List",
            &[
                children(),
                optional("direction", string_enum("vertical horizontal")),
                align(),
                optional("listStyle", string_enum("ordered unordered none")).included_if(!is_v1),
            ],
        ),
        display_component("Card", &[required("child", child)]),
        display_component(
            "Tabs",
            &[required(
                "tabs",
                list_of(&closed_object(&[required("title", text), required("child", child)]), 1),
            )],
        ),
        display_component("Modal", &[required("trigger", child), required("content", child)]),
        display_component("Divider", &[optional("axis", string_enum("horizontal vertical"))]),
        input_component(
            "Button",
            &[
                required("child", child),
                optional("variant", string_enum("default primary borderless")),
                required("action", common_ref("Action")),
            ],
        ),
        input_component(
            "TextField",
            &[
                required("label", text),
                optional("value", text).required_if(protocol == Protocol::V1_0),
                optional("placeholder", text).included_if(is_v1),
                optional("variant", string_enum("longText number shortText obscured")),
                optional("validationRegexp", STRING).included_if(!is_v1),
            ],
        ),
        input_component(
            "CheckBox",
            &[required("label", text), required("value", common_ref("DynamicBoolean"))],
        ),
        input_component(
            "ChoicePicker",
            &[
                optional("label", text),
                optional("variant", string_enum("multipleSelection mutuallyExclusive")),
                required(
                    "options",
                    list_of(
                        &closed_object(&[required("label", text), required("value", STRING)]),
                        0,
                    ),
                ),
                required("value", common_ref("DynamicStringList")),
                optional("displayStyle", string_enum("checkbox chips")),
                optional("filterable", BOOLEAN),
            ],
        ),
        input_component(
            "Slider",
            &[
                optional("label", text),
                optional("min", NUMBER),
                required("max", NUMBER),
                required("value", common_ref("DynamicNumber")),
                optional("steps", r#"{"type":"integer","minimum":1}"#).included_if(is_v1),
            ],
        ),
        input_component(
            "DateTimeInput",
            &[
                required("value", text),
                optional("enableDate", BOOLEAN),
                optional("enableTime", BOOLEAN),
                optional("min", date_time),
                optional("max", date_time),
                optional("label", text),
            ],
        ),
    ])
}

fn build_functions(protocol: Protocol) -> String {
    let is_v1 = protocol.is_v1();
    let function = |name: &'static str, return_type: &str, arguments: String| {
        let call = open_object(&[
            required(protocol.call_key(), string_const(name)),
            required("args", arguments),
            optional("returnType", string_const(return_type)).included_if(!is_v1),
        ]);
        (name, add_keywords(&call, &format!(r#""returnType":"{return_type}""#)))
    };
    let check_type = if is_v1 { "validationResult" } else { "boolean" };
    let text = &common_ref("DynamicString");
    let number = &common_ref("DynamicNumber");
    let boolean = &common_ref("DynamicBoolean");
    let range_arguments = |value: &str, bound: &str| {
        require_either(
            &closed_object(&[
                required("value", value),
                optional("min", bound),
                optional("max", bound),
            ]),
            "anyOf",
            "min",
            "max",
        )
    };
    let number_options = [optional("decimals", number), optional("grouping", boolean)];
    let plural_forms = ["zero", "one", "two", "few", "many", "other"]
        .map(|form| optional(form, text).required_if(form == "other"));
    let text_or_list = one_of(&[text, r#"{"type":"array"}"#]);
    let measured = if protocol == Protocol::V1_0 { &text_or_list } else { text };
    let operands = || closed_object(&[required("values", list_of(boolean, 2))]);
    json_object([
        function("required", check_type, closed_object(&[required("value", ANY)])),
        function(
            "regex",
            check_type,
            closed_object(&[required("value", text), required("pattern", STRING)]),
        ),
        function(
            "length",
            check_type,
            range_arguments(measured, r#"{"type":"integer","minimum":0}"#),
        ),
        function("numeric", check_type, range_arguments(number, NUMBER)),
        function("email", check_type, closed_object(&[required("value", text)])),
        function("formatString", "string", closed_object(&[required("value", text)])),
        function(
            "formatNumber",
            "string",
            closed_object(&[&[required("value", number)], &number_options[..]].concat()),
        ),
        function(
            "formatCurrency",
            "string",
            closed_object(
                &[&[required("value", number), required("currency", text)], &number_options[..]]
                    .concat(),
            ),
        ),
        function(
            "formatDate",
            "string",
            closed_object(&[
                required("value", common_ref("DynamicValue")),
                required("format", text),
            ]),
        ),
        function(
            "pluralize",
            "string",
            closed_object(&[&[required("value", number)], &plural_forms[..]].concat()),
        ),
        function(
            "openUrl",
            "void",
            closed_object(&[required(
                "url",
                add_keywords(if is_v1 { text } else { STRING }, URI_FORMAT),
            )]),
        ),
        function("and", "boolean", operands()),
        function("or", "boolean", operands()),
        function("not", "boolean", closed_object(&[required("value", boolean)])),
    ])
}
