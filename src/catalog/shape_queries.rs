//! Queries on shapes, with which the compact formats decide how to interpret an argument.

use super::definitions::FunctionDefinition;
use super::shape::{LiteralType, PropertyTable, Shape};
use crate::json::{TypeSet, Value};

/// The results of [`Shape::matches`] for nested unions, under the addresses of the union and the
/// value. Branches that share a union would otherwise take exponential time.
pub(crate) type MatchMemo = foldhash::HashMap<(usize, usize), bool>;

impl Shape {
    /// Returns whether `value` matches all parts of each intersection and any branch of each union
    /// in this shape. `matches_leaf` decides for every other shape.
    pub fn matches(
        &self,
        value: &Value<'_>,
        memo: &mut MatchMemo,
        matches_leaf: &impl Fn(&Shape, &mut MatchMemo) -> bool,
    ) -> bool {
        match self {
            Shape::All(parts) => parts.iter().all(|part| part.matches(value, memo, matches_leaf)),
            Shape::Union { branches, .. } => {
                let key = (std::ptr::from_ref(self).addr(), std::ptr::from_ref(value).addr());
                if let Some(&is_match) = memo.get(&key) {
                    return is_match;
                }
                let is_match = branches.iter().any(|it| it.matches(value, memo, matches_leaf));
                memo.insert(key, is_match);
                is_match
            }
            _ => matches_leaf(self, memo),
        }
    }

    /// Returns the first result of `query` on this shape, or on the shapes that it combines.
    #[inline]
    fn find_map<'s, T>(&'s self, query: &impl Fn(&'s Shape) -> Option<T>) -> Option<T> {
        match self {
            Shape::All(parts) | Shape::Union { leaves: parts, .. } => {
                parts.iter().find_map(|part| part.find_map(query))
            }
            _ => query(self),
        }
    }

    /// Returns whether `predicate` holds for this shape, or for any of the shapes that it combines.
    pub fn has_leaf(&self, predicate: impl Fn(&Shape) -> bool) -> bool {
        self.find_map(&|shape| predicate(shape).then_some(())).is_some()
    }

    /// Returns the shape of the items of a list that has this shape.
    pub fn item_shape(&self) -> &Shape {
        let item = self.find_map(&|shape| match shape {
            Shape::List { item, .. } => Some(&**item),
            _ => None,
        });
        item.unwrap_or(&Shape::Any)
    }

    /// Returns the properties of an object that has this shape.
    pub fn property_table(&self) -> Option<&PropertyTable> {
        self.find_map(&|shape| if let Shape::Object(table) = shape { Some(table) } else { None })
    }

    /// Returns the shape of the member `key` of an object that has this shape.
    pub fn member_shape(&self, key: &str) -> &Shape {
        let declared = self.find_map(&|shape| match shape {
            Shape::Object(table) => table.get(key).map(|property| &*property.shape),
            _ => None,
        });
        declared
            .or_else(|| self.property_table()?.additional_properties.as_deref())
            .unwrap_or(&Shape::Any)
    }

    /// Returns the values of the first enum in this shape.
    pub fn enum_values(&self) -> Option<&[Box<str>]> {
        self.find_map(&|shape| if let Shape::Enum(values) = shape { Some(&**values) } else { None })
    }

    /// Returns whether this shape accepts a reference to one child.
    #[inline]
    pub fn accepts_child(&self) -> bool {
        self.has_leaf(|shape| matches!(shape, Shape::Child))
    }

    /// Returns whether this shape accepts a list of child references.
    pub fn accepts_children(&self) -> bool {
        self.item_shape().accepts_child()
    }

    /// Returns whether this shape is an action, in which a call is nested under `functionCall`.
    pub fn accepts_action(&self) -> bool {
        let find_function_call = |shape: &Shape| match shape {
            Shape::Object(table) => table.find_index("functionCall"),
            _ => None,
        };
        self.find_map(&find_function_call).is_some()
    }

    /// Returns whether this shape may accept a literal of one of `types`.
    pub fn accepts_literal(&self, types: TypeSet) -> bool {
        match self {
            Shape::Dynamic(literal) if *literal != LiteralType::Any => {
                literal.json_types().intersects(types)
            }
            _ => self.accepted_types().intersects(types),
        }
    }
}

impl FunctionDefinition {
    /// Returns the name and shape of each parameter, in the order of their declaration.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &Shape)> + Clone {
        let properties = self.arguments.property_table().into_iter().flat_map(PropertyTable::iter);
        properties.map(|(name, property)| (name, &*property.shape))
    }

    /// Returns whether the function has a parameter called `name`.
    pub fn has_parameter(&self, name: &str) -> bool {
        self.parameters().any(|(parameter, _)| parameter == name)
    }
}
