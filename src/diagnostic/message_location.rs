//! The surface, component and path of a value in a list of messages, and their text forms.

use super::escape::{escape_and_truncate, truncate_name};
use crate::json::spans::PathSegment;
use crate::json::{Value, pointer};
use crate::protocol::Protocol;
use crate::protocol::message::{Message, get_component_type};
use core::fmt::NumBuffer;
use std::fmt::Write;

/// The path length of a message: `/0`.
const MESSAGE_DEPTH: usize = 1;
/// The path length of a message's body: `/0/updateComponents`.
const BODY_DEPTH: usize = 2;
/// The path length of a component: `/0/updateComponents/components/3`.
const COMPONENT_DEPTH: usize = 4;
/// The path length of a v0.8 component's properties: `/0/surfaceUpdate/components/3/component/Text`.
const WRAPPED_COMPONENT_DEPTH: usize = 6;

/// The location of a value in one of several lists of messages.
#[derive(Clone, Debug, Default)]
pub(crate) struct MessageLocation<'a> {
    /// The index of the list that contains the value.
    pub list_index: usize,
    /// Empty if no list contains the value.
    pub path: Vec<PathSegment<'a>>,
    pub surface: Option<&'a str>,
    pub component: Option<&'a str>,
    /// The component type or the message name that the value belongs to.
    owner: Option<&'a str>,
    /// How many segments of `path` lead to the owner.
    owner_depth: usize,
    /// The version that the message names, if it is a known one.
    pub(super) protocol: Option<Protocol>,
    messages: &'a [Value<'a>],
    is_in_component: bool,
}

impl<'a> MessageLocation<'a> {
    /// Creates the location of the value at `path` in `messages`, the list at `list_index`.
    pub(super) fn new(
        list_index: usize,
        messages: &'a [Value<'a>],
        path: &[PathSegment<'a>],
    ) -> Self {
        use PathSegment::{Index, Key};
        let mut location = MessageLocation {
            list_index,
            path: path.to_vec(),
            owner_depth: MESSAGE_DEPTH,
            messages,
            ..MessageLocation::default()
        };
        let [Index(message_index), in_message @ ..] = path else { return location };
        let Some(message) = Message::from_value(&messages[*message_index]) else { return location };
        location.surface = message.surface_id();
        if in_message.first() != Some(&Key(message.key)) {
            return location;
        }
        location.protocol = match messages[*message_index].get("version") {
            Some(_) => Protocol::from_message(&messages[*message_index]),
            None => Protocol::V0_8.find_message_kind(message.key).map(|_| Protocol::V0_8),
        };
        location.owner = Some(message.key);
        location.owner_depth = BODY_DEPTH;
        if let [_, Key("components"), Index(component_index), in_component @ ..] = in_message {
            let component = &message.components()[*component_index];
            location.is_in_component = true;
            location.component = component.str_at("id");
            location.owner =
                Some(get_component_type(component).map_or("component", |(name, _)| name));
            location.owner_depth = match in_component {
                [Key("component"), _, ..] => WRAPPED_COMPONENT_DEPTH,
                _ => COMPONENT_DEPTH,
            };
        }
        location
    }

    /// Returns the path as a JSON Pointer, or `None` if it is empty.
    pub(super) fn format_pointer(&self) -> Option<String> {
        if self.path.is_empty() {
            return None;
        }
        let mut text = String::with_capacity(64);
        for segment in &self.path {
            match segment {
                PathSegment::Key(key) => pointer::push_segment(&mut text, &truncate_name(key)),
                PathSegment::Index(index) => {
                    text.extend(["/", index.format_into(&mut NumBuffer::new())])
                }
            }
        }
        Some(text)
    }

    /// Returns the key of the value, or `""` if it is not a member of an object.
    pub(super) fn get_key(&self) -> &'a str {
        self.get_ancestor_key(0)
    }

    /// Returns the key of the value's ancestor `levels_up` levels above it, or `""`.
    pub(super) fn get_ancestor_key(&self, levels_up: usize) -> &'a str {
        let segment = self.path.iter().nth_back(levels_up);
        if let Some(PathSegment::Key(key)) = segment { key } else { "" }
    }

    /// Returns the value's ancestor `levels_up` levels above it, within its message.
    pub(super) fn get_ancestor(&self, levels_up: usize) -> Option<&'a Value<'a>> {
        let end = self.path.len().checked_sub(levels_up)?;
        let [PathSegment::Index(index), rest @ ..] = &self.path[..end] else { return None };
        rest.iter().try_fold(self.messages.get(*index)?, |parent, segment| match segment {
            PathSegment::Key(key) => parent.get(key),
            PathSegment::Index(index) => parent.items().get(*index),
        })
    }

    /// Returns the type of the component that contains the value.
    pub(super) fn get_component_type(&self) -> Option<&'a str> {
        if self.is_in_component { self.owner } else { None }
    }

    /// Returns whether the value is a member of a component's outermost object.
    pub(super) fn is_component_member(&self) -> bool {
        self.is_in_component && self.path.len() == COMPONENT_DEPTH + 1
    }

    /// Returns whether the value is a property of a component, or a member of a message's body.
    pub(super) fn is_owner_member(&self) -> bool {
        self.path.len() == self.owner_depth + 1
    }

    /// Returns whether the ancestor `levels_up` levels above the value is at or below a property
    /// of a component.
    pub(super) fn is_in_property(&self, levels_up: usize) -> bool {
        self.is_in_component && self.path.len() > self.owner_depth + levels_up
    }

    /// Returns a name such as `Tabs.tabs[0].title` for the value, or for its ancestor `levels_up`
    /// levels above it.
    pub fn format_label(&self, levels_up: usize) -> String {
        let mut text = escape_and_truncate(self.owner.unwrap_or("message"));
        let end = self.path.len().saturating_sub(levels_up);
        for segment in self.path.get(self.owner_depth..end).unwrap_or_default() {
            _ = match segment {
                PathSegment::Key(key) => write!(text, ".{}", escape_and_truncate(key)),
                PathSegment::Index(index) => write!(text, "[{index}]"),
            };
        }
        text
    }

    /// Returns `Owner.property` for the property that contains the value, or else for
    /// `missing_property`. Returns `None` if the value has no owner.
    pub(super) fn format_subject(&self, missing_property: Option<&str>) -> Option<String> {
        let property = match self.path.get(self.owner_depth) {
            Some(PathSegment::Key(key)) => Some(*key),
            _ => missing_property,
        };
        let mut text = escape_and_truncate(self.owner?);
        if let Some(property) = property {
            text.extend([".", &escape_and_truncate(property)]);
        }
        Some(text)
    }
}
