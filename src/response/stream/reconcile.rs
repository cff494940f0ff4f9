//! Computes the messages that remain to be emitted for an Express surface, from its final messages
//! and the provisional messages that have been applied.

use crate::format::express::incremental::{EmissionKind, EmittedSurface};
use crate::json::{ArenaVec, ShortKey, Value, create_arena_map};
use crate::protocol::message::{Message, MessageKind};
use crate::state::SurfaceStore;

/// Returns the messages that change `store`, to which the `emitted` messages have been applied, to
/// the state that `final_messages` alone would produce.
pub(super) fn compute_remaining_messages<'a>(
    store: &SurfaceStore<'a>,
    emitted: &EmittedSurface<'_>,
    final_messages: &'a [Value<'a>],
) -> &'a [Value<'a>] {
    let (Some(surface), Some(first)) = (store.find_surface(emitted.id), final_messages.first())
    else {
        return final_messages;
    };
    let arena = store.arena();
    let version = *first.get("version").unwrap_or(&Value::Null);
    let id_member = ("surfaceId", Value::Str(surface.id()));
    let build_message = |name, body| Value::from_pairs(arena, [("version", version), (name, body)]);

    // Deletions and renderer calls follow the surface's own messages.
    let own_count = final_messages
        .iter()
        .map_while(Message::from_value)
        .take_while(|message| !matches!(message.kind, MessageKind::Delete | MessageKind::Call))
        .count();
    let (own_values, trailing_values) = final_messages.split_at(own_count);
    let own_messages = || own_values.iter().filter_map(Message::from_value);

    let mut final_ids = create_arena_map(arena);
    final_ids.reserve(own_messages().map(|message| message.components().len()).sum());
    let mut has_duplicate_id = false;
    let mut existing_count = 0;
    let mut changed_components = ArenaVec::new_in(arena);
    for component in own_messages().flat_map(|message| message.components()) {
        let id = component.str_at("id").unwrap_or_default();
        let previous = final_ids.insert(ShortKey(id), ());
        has_duplicate_id |= previous.is_some();
        let existing = surface.graph.find_node(id).and_then(|node| surface.graph.get_entry(node));
        existing_count += usize::from(existing.is_some());
        if existing.is_none_or(|existing| !are_components_equal(existing.value, component)) {
            changed_components.push(*component);
        }
    }
    let was_created = emitted.kind == EmissionKind::Creation;
    let is_creation = own_messages().any(|message| message.kind == MessageKind::Create);
    let has_retracted_component = was_created && existing_count < surface.components().count();

    let mut remaining = ArenaVec::new_in(arena);
    if emitted.has_reassignment
        || has_duplicate_id
        || has_retracted_component
        || is_creation != was_created
    {
        // An update cannot remove a component, so the surface is deleted and created again.
        if was_created {
            remaining.push(build_message("deleteSurface", Value::from_pairs(arena, [id_member])));
        }
        remaining.extend_from_slice(final_messages);
        return remaining.into_bump_slice();
    }
    if !changed_components.is_empty() {
        let components = ("components", Value::List(changed_components.into_bump_slice()));
        remaining.push(build_message(
            "updateComponents",
            Value::from_pairs(arena, [id_member, components]),
        ));
    }
    if is_creation {
        let data = own_messages()
            .find_map(|message| message.body.get("dataModel").or(message.body.get("value")));
        let data = *data.unwrap_or(&Value::Object(&[]));
        if surface.data.to_value(arena) != data {
            let body =
                Value::from_pairs(arena, [id_member, ("path", Value::Str("/")), ("value", data)]);
            remaining.push(build_message("updateDataModel", body));
        }
    } else {
        let data_updates = own_values.iter().filter(|value| {
            Message::from_value(value).is_some_and(|message| message.kind == MessageKind::Data)
        });
        remaining.extend(data_updates.skip(emitted.path_assignment_count));
    }
    remaining.extend_from_slice(trailing_values);
    remaining.into_bump_slice()
}

/// The final messages share most components with the provisional ones, and those need no comparison.
fn are_components_equal(left: &Value<'_>, right: &Value<'_>) -> bool {
    std::ptr::eq(left.members(), right.members()) || left == right
}
