//! A view of one node of a resolved tree. A property is looked up under a list of names, as
//! protocol versions spell it differently.

use crate::json::Value;
use std::borrow::Cow;

pub(super) struct Node<'a> {
    pub type_name: &'a str,
    pub props: Value<'a>,
    pub children: &'a [Value<'a>],
}

/// Returns `value` as a renderer displays it: `null` as nothing, and a container as JSON.
pub(super) fn format_value<'a>(value: Option<&Value<'a>>) -> Cow<'a, str> {
    match value {
        None | Some(Value::Null) => "".into(),
        Some(Value::Str(text)) => (*text).into(),
        Some(other) => other.to_string().into(),
    }
}

impl<'a> Node<'a> {
    pub fn new(node: &Value<'a>) -> Self {
        Node {
            type_name: node.str_at("component").unwrap_or_default(),
            props: node.get("props").copied().unwrap_or_default(),
            children: node.get("children").map_or(&[], Value::items),
        }
    }

    pub fn get_value(&self, names: &[&str]) -> Option<&'a Value<'a>> {
        names.iter().find_map(|name| self.props.get(name))
    }

    pub fn get_text(&self, names: &[&str]) -> Cow<'a, str> {
        format_value(self.get_value(names))
    }

    pub fn get_number(&self, names: &[&str]) -> Option<f64> {
        let value = self.get_value(names)?;
        value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
    }

    pub fn get_items(&self, names: &[&str]) -> &'a [Value<'a>] {
        self.get_value(names).map_or(&[], Value::items)
    }

    pub fn is_true(&self, name: &str) -> bool {
        matches!(self.props.get(name), Some(Value::Bool(true)))
    }

    /// Returns whether the node has the property `name` and no children.
    pub fn is_leaf_with(&self, name: &str) -> bool {
        self.children.is_empty() && self.props.get(name).is_some()
    }

    /// Returns the child whose id is the value of the property `names`.
    pub fn find_child(&self, names: &[&str]) -> Option<&'a Value<'a>> {
        let id = self.get_value(names)?;
        self.children.iter().find(|child| child.get("id") == Some(id))
    }

    /// Returns the severity and the message of each check rule that fails.
    pub fn list_failed_checks(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let checks = self.get_items(&["checks"]).iter();
        checks.filter_map(|check| check.str_at("severity").zip(check.str_at("message")))
    }
}
