//! The table of names that differ between protocol versions.
//!
//! Diagnostics, fixes and migration all read this one table. Its rows on components describe the
//! basic catalogs. The names of messages are in the version table, [`Protocol::message_keys`].

use super::Protocol;
use crate::json::Value;
use foldhash::HashMap;
use std::sync::LazyLock;

/// What a name denotes. A component type is given by its name in any version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NameKind<'a> {
    ComponentType,
    /// A property of a component of this type.
    Property(&'a str),
    /// A value of the enum `property`, by its name in any version, of `component_type`.
    EnumValue {
        component_type: &'a str,
        property: &'a str,
    },
    /// A key that the protocol defines for every component.
    CommonProperty,
    /// A key of a binding or a call.
    DynamicKey,
    /// A key of a child template.
    TemplateKey,
    /// A key of the message that creates a surface.
    SurfaceKey,
}

/// One thing, with its name in each protocol version.
#[derive(Debug)]
pub(crate) struct VersionedName {
    kind: NameKind<'static>,
    /// Indexed by [`Protocol`]. Empty in a version that has no equivalent.
    names: [&'static str; Protocol::ALL.len()],
}

const fn property(component_type: &'static str, names: [&'static str; 4]) -> VersionedName {
    VersionedName { kind: NameKind::Property(component_type), names }
}

const fn enum_value(
    component_type: &'static str,
    property: &'static str,
    names: [&'static str; 4],
) -> VersionedName {
    VersionedName { kind: NameKind::EnumValue { component_type, property }, names }
}

/// Returns the names of something that v0.9 renamed.
const fn renamed(v0_8: &'static str, later: &'static str) -> [&'static str; 4] {
    [v0_8, later, later, later]
}

/// Returns the names of something that `v1.0` removed.
const fn before_v1(name: &'static str) -> [&'static str; 4] {
    [name, name, "", ""]
}

/// Returns the names of something that `v1.0` added.
const fn since_v1(name: &'static str) -> [&'static str; 4] {
    ["", "", name, name]
}

/// The kind of each row has the latest names of its component type and property.
static VERSIONED_NAMES: &[VersionedName] = &[
    VersionedName {
        kind: NameKind::ComponentType,
        names: renamed("MultipleChoice", "ChoicePicker"),
    },
    property("Text", renamed("usageHint", "variant")),
    property("Image", renamed("usageHint", "variant")),
    property("Image", renamed("altText", "description")),
    property("Video", since_v1("posterUrl")),
    property("Row", renamed("distribution", "justify")),
    property("Row", renamed("alignment", "align")),
    property("Column", renamed("distribution", "justify")),
    property("Column", renamed("alignment", "align")),
    property("List", renamed("alignment", "align")),
    property("List", ["", "listStyle", "", ""]),
    property("Tabs", renamed("tabItems", "tabs")),
    property("Modal", renamed("entryPointChild", "trigger")),
    property("Modal", renamed("contentChild", "content")),
    // These two are not one row, as the value changes too: `true` is the variant `primary`.
    property("Button", renamed("primary", "")),
    property("Button", renamed("", "variant")),
    property("TextField", renamed("text", "value")),
    property("TextField", renamed("textFieldType", "variant")),
    property("TextField", before_v1("validationRegexp")),
    property("TextField", since_v1("placeholder")),
    property("ChoicePicker", renamed("selections", "value")),
    property("ChoicePicker", renamed("variant", "displayStyle")),
    property("ChoicePicker", renamed("maxAllowedSelections", "")),
    property("ChoicePicker", renamed("", "variant")),
    property("ChoicePicker", renamed("", "label")),
    property("Slider", renamed("minValue", "min")),
    property("Slider", renamed("maxValue", "max")),
    property("Slider", since_v1("steps")),
    property("DateTimeInput", renamed("", "min")),
    property("DateTimeInput", renamed("", "max")),
    property("DateTimeInput", renamed("", "label")),
    enum_value("Text", "variant", before_v1("h1")),
    enum_value("Text", "variant", before_v1("h2")),
    enum_value("Text", "variant", before_v1("h3")),
    enum_value("Text", "variant", before_v1("h4")),
    enum_value("Text", "variant", before_v1("h5")),
    enum_value("Image", "fit", renamed("scale-down", "scaleDown")),
    enum_value("Row", "justify", renamed("", "stretch")),
    enum_value("Column", "justify", renamed("", "stretch")),
    enum_value("TextField", "variant", renamed("date", "")),
    VersionedName { kind: NameKind::CommonProperty, names: ["", "checks", "checks", "@checks"] },
    VersionedName {
        kind: NameKind::CommonProperty,
        names: ["", "accessibility", "accessibility", "@accessibility"],
    },
    VersionedName { kind: NameKind::CommonProperty, names: ["", "", "catalogId", "@catalogId"] },
    VersionedName { kind: NameKind::CommonProperty, names: ["", "", "metadata", "@metadata"] },
    VersionedName { kind: NameKind::DynamicKey, names: ["path", "path", "@path", "@path"] },
    VersionedName { kind: NameKind::DynamicKey, names: ["", "call", "@call", "@call"] },
    VersionedName { kind: NameKind::DynamicKey, names: ["", "returnType", "", ""] },
    VersionedName { kind: NameKind::TemplateKey, names: renamed("dataBinding", "path") },
    VersionedName { kind: NameKind::SurfaceKey, names: ["styles", "theme", "", ""] },
    VersionedName { kind: NameKind::SurfaceKey, names: renamed("root", "") },
    VersionedName { kind: NameKind::SurfaceKey, names: renamed("", "sendDataModel") },
    VersionedName { kind: NameKind::SurfaceKey, names: since_v1("components") },
    VersionedName { kind: NameKind::SurfaceKey, names: since_v1("dataModel") },
    VersionedName { kind: NameKind::SurfaceKey, names: since_v1("metadata") },
];

/// The rows that have each name in any version, in the order of the table.
static ROWS_BY_NAME: LazyLock<HashMap<&str, Vec<&VersionedName>>> = LazyLock::new(|| {
    let mut rows_by_name = HashMap::<_, Vec<_>>::default();
    for row in VERSIONED_NAMES {
        for name in row.names {
            rows_by_name.entry(name).or_default().push(row);
        }
    }
    rows_by_name
});

impl VersionedName {
    /// Returns the row of what `protocol` calls `name`, or `None` if the table has no such row. A
    /// name that no row has is the same in every version that has it.
    pub fn find(
        kind: NameKind<'_>,
        name: &str,
        protocol: Protocol,
    ) -> Option<&'static VersionedName> {
        let rows = ROWS_BY_NAME.get(name)?;
        let kind = kind.to_latest_names();
        rows.iter().copied().find(|row| row.get_name(protocol) == Some(name) && row.kind == kind)
    }

    /// Returns the row of what a version other than `protocol` calls `name`, with the nearest such
    /// version. Returns `None` if `protocol` has that name too.
    pub fn find_in_other_version(
        kind: NameKind<'_>,
        name: &str,
        protocol: Protocol,
    ) -> Option<(&'static VersionedName, Protocol)> {
        if VersionedName::find(kind, name, protocol).is_some() {
            return None;
        }
        // Of `v1.0` and `1.0`, which share most names, users know the current one.
        let versions = [Protocol::V0_9, Protocol::V0_8, Protocol::V1_0, Protocol::V1_0Candidate];
        versions
            .into_iter()
            .find_map(|other| Some((VersionedName::find(kind, name, other)?, other)))
    }

    /// Returns the name in `protocol`, or `None` if that version has no equivalent.
    pub fn get_name(&self, protocol: Protocol) -> Option<&'static str> {
        Some(self.names[protocol as usize]).filter(|name| !name.is_empty())
    }
}

impl<'a> NameKind<'a> {
    fn to_latest_names(self) -> Self {
        let get_latest_name = |kind, name: &'a str| {
            let row = VersionedName::find(kind, name, Protocol::V0_8);
            row.and_then(|row| row.get_name(Protocol::V1_0)).unwrap_or(name)
        };
        match self {
            NameKind::Property(name) => {
                NameKind::Property(get_latest_name(NameKind::ComponentType, name))
            }
            NameKind::EnumValue { component_type, property } => NameKind::EnumValue {
                component_type: get_latest_name(NameKind::ComponentType, component_type),
                property: get_latest_name(NameKind::Property(component_type), property),
            },
            _ => self,
        }
    }
}

/// Returns the key under which v0.8 wraps the literal `value`. Later versions write it bare.
pub(crate) fn get_literal_key(value: &Value<'_>) -> Option<&'static str> {
    match value {
        Value::Str(_) => Some("literalString"),
        Value::Int(_) | Value::Float(_) => Some("literalNumber"),
        Value::Bool(_) => Some("literalBoolean"),
        Value::List(_) => Some("literalArray"),
        Value::Null | Value::Object(_) => None,
    }
}

/// Returns the key under which v0.8 wraps `value` as the `property` of a basic component, or `None`
/// if that property takes no such literal. `property` may also be a key inside a property.
pub(crate) fn find_literal_key(
    component_type: &str,
    property: &str,
    value: &Value<'_>,
) -> Option<&'static str> {
    let key = get_literal_key(value)?;
    let expected_key = match (component_type, property) {
        ("CheckBox", "value") => "literalBoolean",
        ("Slider", "value") => "literalNumber",
        (_, "selections") => "literalArray",
        // The value of an entry in an action's context.
        (_, "value") if component_type != "DateTimeInput" && key != "literalArray" => key,
        (_, "text" | "url" | "altText" | "name" | "description" | "title" | "label" | "value") => {
            "literalString"
        }
        _ => return None,
    };
    (key == expected_key).then_some(key)
}

/// Returns the literal in `value`, if that is a v0.8 wrapper such as `{"literalString": "a"}`.
pub(crate) fn unwrap_literal<'a>(value: &Value<'a>) -> Option<&'a Value<'a>> {
    let [member] = value.members() else { return None };
    (get_literal_key(&member.value) == Some(member.key)).then_some(&member.value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_name_by_the_component_type_of_any_version() {
        for component_type in ["MultipleChoice", "ChoicePicker"] {
            let row =
                VersionedName::find(NameKind::Property(component_type), "variant", Protocol::V0_8);
            assert_eq!(row.unwrap().get_name(Protocol::V1_0), Some("displayStyle"));
        }
        let kind = NameKind::EnumValue { component_type: "Text", property: "usageHint" };
        let row = VersionedName::find(kind, "h1", Protocol::V0_8).unwrap();
        assert_eq!(row.get_name(Protocol::V1_0), None);
    }

    #[test]
    fn finds_only_foreign_names_in_other_versions() {
        let find = |name, protocol| {
            let kind = NameKind::Property("Slider");
            let (row, version) = VersionedName::find_in_other_version(kind, name, protocol)?;
            Some((row.get_name(protocol)?, version))
        };
        assert_eq!(find("min", Protocol::V0_8), Some(("minValue", Protocol::V0_9)));
        assert_eq!(find("minValue", Protocol::V1_0), Some(("min", Protocol::V0_8)));
        assert_eq!(find("min", Protocol::V1_0), None);
    }
}
