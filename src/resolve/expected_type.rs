//! Queries on a catalog's shapes: which branch of a union a value matches, and which type bound
//! data must have.

use super::coerce;
use crate::catalog::MatchMemo;
use crate::catalog::shape::{LiteralType, PropertyTable, Shape};
use crate::diagnostic::lint_diagnostic::ValueRequirement;
use crate::json::{Member, TypeSet, Value};
use crate::protocol::Protocol;

/// The type that a property expects of bound data.
#[derive(Clone, Copy)]
pub(super) enum ExpectedType<'a> {
    Literal(LiteralType),
    Enum(&'a [Box<str>]),
}

impl ExpectedType<'_> {
    pub const ANY: Self = ExpectedType::Literal(LiteralType::Any);

    /// Returns the type of a v0.8 bound value, from the one `literal…` property in its `table`.
    /// An enum there constrains only the literal: v0.8's own examples bind other icon names.
    pub fn from_v0_8_table(table: &PropertyTable) -> Self {
        let mut keys = table.iter().map(|(key, _)| key).filter(|key| key.starts_with("literal"));
        ExpectedType::Literal(match (keys.next(), keys.next()) {
            (Some("literalString"), None) => LiteralType::String,
            (Some("literalNumber"), None) => LiteralType::Number,
            (Some("literalBoolean"), None) => LiteralType::Boolean,
            (Some("literalArray"), None) => LiteralType::StringList,
            _ => LiteralType::Any,
        })
    }

    /// Returns the type of the literals among the `branches` of a union, if they have only one.
    pub fn from_branches<'b>(branches: impl Iterator<Item = &'b Shape>) -> Self {
        let types = branches.map(Shape::accepted_types).fold(TypeSet::NONE, TypeSet::union);
        ExpectedType::Literal(match types.difference(TypeSet::OBJECT) {
            TypeSet::STRING => LiteralType::String,
            TypeSet::NUMBER | TypeSet::INTEGER => LiteralType::Number,
            TypeSet::BOOLEAN => LiteralType::Boolean,
            _ => LiteralType::Any,
        })
    }

    /// Returns the requirement that `data` violates, if it would not be displayed as intended.
    /// Blank data satisfies every type, and any scalar is acceptable as text.
    pub fn find_violation(self, data: &Value<'_>) -> Option<ValueRequirement> {
        if coerce::is_blank(data) {
            return None;
        }
        let (is_satisfied, requirement) = match self {
            Self::Literal(LiteralType::Any) => return None,
            Self::Literal(LiteralType::String) => {
                (!matches!(data, Value::List(_) | Value::Object(_)), ValueRequirement::Text)
            }
            Self::Literal(LiteralType::Number) => (
                !matches!(data, Value::Bool(_)) && coerce::to_number(data).is_some(),
                ValueRequirement::Number,
            ),
            Self::Literal(LiteralType::Boolean) => {
                let flag = data.get("valid").unwrap_or(data);
                let is_boolean = matches!(flag, Value::Bool(_) | Value::Str("true" | "false"));
                (is_boolean, ValueRequirement::Boolean)
            }
            Self::Literal(LiteralType::StringList) => (
                matches!(data, Value::List([] | [Value::Str(_) | Value::Null, ..])),
                ValueRequirement::StringList,
            ),
            Self::Enum(names) => {
                (data.is_object() || is_enum_member(names, data), ValueRequirement::EnumMember)
            }
        };
        (!is_satisfied).then_some(requirement)
    }
}

/// Returns the shape of the property `key`, or `Shape::Any` if `table` does not constrain it.
#[inline(always)]
pub(super) fn get_property_shape<'a>(table: Option<&'a PropertyTable>, key: &str) -> &'a Shape {
    let Some(table) = table else { return &Shape::Any };
    let shape =
        table.get(key).map(|property| &property.shape).or(table.additional_properties.as_ref());
    shape.map_or(&Shape::Any, |shape| shape)
}

pub(super) fn get_enum_names(shape: &Shape) -> Option<&[Box<str>]> {
    if let Shape::Enum(names) = shape { Some(names) } else { None }
}

fn is_enum_member(names: &[Box<str>], value: &Value<'_>) -> bool {
    names.iter().any(|name| Some(&**name) == value.as_str())
}

/// Whether `value`, which is known to be valid for a union, belongs to its `branch`.
pub(super) fn matches_branch(branch: &Shape, value: &Value<'_>, protocol: Protocol) -> bool {
    matches_shape(branch, value, protocol, &mut MatchMemo::default())
}

fn matches_shape(
    shape: &Shape,
    value: &Value<'_>,
    protocol: Protocol,
    memo: &mut MatchMemo,
) -> bool {
    shape.matches(value, memo, &|leaf, memo| matches_leaf(leaf, value, protocol, memo))
}

fn matches_leaf(
    branch: &Shape,
    value: &Value<'_>,
    protocol: Protocol,
    memo: &mut MatchMemo,
) -> bool {
    if !value.has_type(branch.accepted_types()) {
        return false;
    }
    match branch {
        Shape::Binding => value.get(protocol.path_key()).is_some() && value.members().len() == 1,
        Shape::Call => value.get(protocol.call_key()).is_some(),
        Shape::Dynamic(literal) if value.is_object() && *literal != LiteralType::Any => {
            matches_branch(&Shape::Binding, value, protocol)
                || matches_branch(&Shape::Call, value, protocol)
        }
        Shape::Enum(names) => is_enum_member(names, value),
        Shape::List { item, .. } => {
            value.items().first().is_none_or(|first| matches_shape(item, first, protocol, memo))
        }
        Shape::Object(table) => {
            let is_allowed = |member: &Member<'_>| match table.get(member.key) {
                Some(property) => {
                    get_enum_names(&property.shape).is_none()
                        || matches_branch(&property.shape, &member.value, protocol)
                }
                None => table.additional_properties.is_some(),
            };
            value.members().iter().all(is_allowed)
                && table
                    .iter()
                    .all(|(name, property)| !property.is_required || value.get(name).is_some())
        }
        _ => true,
    }
}
