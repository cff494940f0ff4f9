//! The names that messages use: components, bindings, actions, functions and catalogs.
//!
//! Application data is never searched, so a data key such as `event` or `path` is only data. The
//! messages need not be valid.

use crate::json::{ArenaVec, Value};
use crate::protocol::Protocol;
use crate::protocol::message::{Message, MessageKind, get_component_type};
use bumpalo::Bump;

/// One definition of a component in a message.
pub(crate) struct ComponentUse<'a> {
    pub surface_id: Option<&'a str>,
    pub id: Option<&'a str>,
    pub type_name: &'a str,
    /// The object that has its properties. From v0.9 it also has `id` and `component`.
    pub properties: &'a Value<'a>,
}

/// Every use of a name, in the order of the messages.
pub(crate) struct Inventory<'a> {
    pub components: ArenaVec<'a, ComponentUse<'a>>,
    /// The paths of bindings and templates, as they are written.
    pub bindings: ArenaVec<'a, &'a str>,
    /// The name of the event or the function of each action.
    pub actions: ArenaVec<'a, &'a str>,
    pub functions: ArenaVec<'a, &'a str>,
    pub catalog_ids: ArenaVec<'a, &'a str>,
}

impl<'a> Inventory<'a> {
    /// Lists what `messages`, which are of `protocol`, use.
    pub fn from_messages(arena: &'a Bump, messages: &[Message<'a>], protocol: Protocol) -> Self {
        let mut inventory = Inventory {
            components: ArenaVec::new_in(arena),
            bindings: ArenaVec::new_in(arena),
            actions: ArenaVec::new_in(arena),
            functions: ArenaVec::new_in(arena),
            catalog_ids: ArenaVec::new_in(arena),
        };
        for message in messages {
            inventory.add_message(message, protocol);
        }
        inventory
    }

    fn add_message(&mut self, message: &Message<'a>, protocol: Protocol) {
        match (message.kind, message.body.str_at("catalogId")) {
            (_, Some(id)) => self.catalog_ids.push(id),
            (MessageKind::Create, None) if protocol == Protocol::V0_8 => {
                self.catalog_ids.push(protocol.basic_catalog_id());
            }
            (MessageKind::Call, None) => self.add_value(message.body, protocol),
            _ => {}
        }
        let surface_id = message.surface_id();
        self.components.reserve(message.components().len());
        for component in message.components() {
            let Some((type_name, properties)) = get_component_type(component) else { continue };
            let id = component.str_at("id");
            self.components.push(ComponentUse { surface_id, id, type_name, properties });
            if protocol.is_v1() {
                let own_id = component.str_at("@catalogId").or(component.str_at("catalogId"));
                self.catalog_ids.extend(own_id);
            }
            self.add_members(properties, protocol);
        }
    }

    fn add_members(&mut self, object: &Value<'a>, protocol: Protocol) {
        for member in object.members() {
            match (member.key, &member.value) {
                ("metadata" | "@metadata", _) if protocol.is_v1() => {}
                (key, value @ (Value::Object(_) | Value::List(_))) => {
                    self.actions.extend(find_action_name(key, value, protocol));
                    self.add_value(value, protocol);
                }
                _ => {}
            }
        }
    }

    fn add_value(&mut self, value: &Value<'a>, protocol: Protocol) {
        for item in value.items() {
            self.add_value(item, protocol);
        }
        if !value.is_object() {
            return;
        }
        let path_key = match (value.get("componentId"), protocol) {
            (Some(_), Protocol::V0_8) => "dataBinding",
            (Some(_), _) => "path",
            (None, _) => protocol.path_key(),
        };
        self.bindings.extend(value.str_at(path_key));
        if let Some(name) = value.str_at(protocol.call_key()) {
            self.functions.push(name);
            self.catalog_ids.extend(value.str_at("catalogId"));
        }
        self.add_members(value, protocol);
    }
}

/// Returns the name of the event or function, if the member `key` with `value` is an action's.
fn find_action_name<'a>(key: &str, value: &Value<'a>, protocol: Protocol) -> Option<&'a str> {
    match key {
        "event" => value.str_at("name"),
        "functionCall" => value.str_at(protocol.call_key()),
        "action" if protocol == Protocol::V0_8 => value.str_at("name"),
        _ => None,
    }
}
