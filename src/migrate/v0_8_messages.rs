//! Flattens v0.8 messages to the structure of v0.9.
//!
//! v0.8 begins rendering after a surface has its components, whereas later versions create it first.
//! So the creation moves to the surface's first message, which may be in an earlier block. It keeps
//! its `root` and its v0.8 catalog id for the upgrade that follows.

use super::error::MigrationError;
use super::ids::ROOT_ID;
use super::object_builder::ObjectBuilder;
use super::v0_8_components::ComponentFlattener;
use super::v0_8_paths::PathResolver;
use crate::diagnostic::Diagnostic;
use crate::json::{ArenaVec, Value, pointer};
use crate::protocol::Protocol;
use crate::protocol::message::{Message, MessageKind};
use crate::state::{Budget, build_data_model, decode_entry_value};
use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

/// The key under which the value of one update is built, so that it can also be a list.
const HOLDER_KEY: &str = "value";

/// The messages of one surface from its first message until it is deleted.
#[derive(Default)]
struct SurfaceLifetime<'a> {
    /// The body of its last `beginRendering`, which a surface that is only updated lacks.
    creation: Option<&'a Value<'a>>,
    /// Each message with its index in the conversation.
    messages: Vec<(usize, Message<'a>)>,
}

/// Returns one flattened list for each of `lists`, and appends what is dropped to `losses`.
pub(super) fn flatten_lists<'a>(
    arena: &'a Bump,
    lists: &[&'a [Value<'a>]],
    losses: &mut Vec<Diagnostic>,
) -> Result<&'a [&'a [Value<'a>]], MigrationError<'a>> {
    let values = || lists.iter().copied().flatten();
    // The new messages in the position of each old one.
    let mut replacements: Vec<_> = values().map(|_| ArenaVec::new_in(arena)).collect();
    let mut lifetimes = Vec::<SurfaceLifetime>::new();
    let mut open_lifetimes = HashMap::<&str, usize>::default();
    for (index, value) in values().enumerate() {
        let message = Message::from_value(value);
        let surface_id = message.and_then(|message| message.surface_id()).unwrap_or_default();
        let Some(message) = message.filter(|message| message.kind != MessageKind::Delete) else {
            open_lifetimes.remove(surface_id);
            let action = value.get("userAction").map(|body| build_message(arena, "action", *body));
            replacements[index].push(action.unwrap_or(*value));
            continue;
        };
        let is_creation = message.kind == MessageKind::Create;
        let lifetime_index = match open_lifetimes.get(surface_id) {
            Some(&open) => open,
            None => {
                open_lifetimes.insert(surface_id, lifetimes.len());
                lifetimes.push(SurfaceLifetime::default());
                lifetimes.len() - 1
            }
        };
        lifetimes[lifetime_index].messages.push((index, message));
        if is_creation {
            lifetimes[lifetime_index].creation = Some(message.body);
        }
    }
    for lifetime in &lifetimes {
        flatten_surface(arena, lifetime, &mut replacements, losses)?;
    }
    let mut replacements = replacements.into_iter();
    Ok(arena.alloc_slice_fill_iter(lists.iter().map(|list| {
        let messages = replacements.by_ref().take(list.len()).flatten();
        ArenaVec::from_iter_in(messages, arena).into_bump_slice()
    })))
}

fn build_message<'a>(arena: &'a Bump, key: &'a str, body: Value<'a>) -> Value<'a> {
    Value::from_pairs(arena, [(key, body)])
}

fn flatten_surface<'a>(
    arena: &'a Bump,
    lifetime: &SurfaceLifetime<'a>,
    replacements: &mut [ArenaVec<'a, Value<'a>>],
    losses: &mut Vec<Diagnostic>,
) -> Result<(), MigrationError<'a>> {
    let (first_index, first_message) = lifetime.messages[0];
    let surface_id = first_message.surface_id().unwrap_or_default();
    let standard_id = Protocol::V0_8.basic_catalog_id();
    let catalog_id = lifetime.creation.and_then(|body| body.str_at("catalogId"));
    if let Some(creation) = lifetime.creation {
        let mut body = ObjectBuilder::new(arena, creation.members());
        body.set("catalogId", Value::Str(catalog_id.unwrap_or(standard_id)));
        if let Some(styles) = body.remove("styles") {
            body.push("theme", styles);
        }
        replacements[first_index].push(build_message(arena, "createSurface", body.finish()));
    }

    let mut paths = PathResolver::new(arena);
    for (_, message) in &lifetime.messages {
        for component in message.components() {
            paths.add_component(component);
        }
        for (segments, value) in list_writes(arena, message.body) {
            paths.data.add_write(segments, value.unwrap_or_default());
        }
    }
    paths
        .resolve_tree(lifetime.creation.and_then(|body| body.str_at("root")).unwrap_or(ROOT_ID))?;

    // The data comes first, as it determines the indices in the paths of bindings.
    let updates = DataUpdates { arena, surface_id, is_created: lifetime.creation.is_some() };
    for (index, message) in &lifetime.messages {
        if message.kind == MessageKind::Data {
            updates.flatten_update(message.body, &mut paths, &mut replacements[*index])?;
        }
    }
    let mut flattener = ComponentFlattener {
        arena,
        paths: &paths,
        is_standard_catalog: catalog_id.is_none_or(|id| id == standard_id),
        initial_values: Vec::new(),
        losses,
    };
    let mut initialized_paths = HashSet::default();
    let last_data_index = lifetime.messages.iter().rfind(|(_, it)| it.kind == MessageKind::Data);
    for (index, message) in &lifetime.messages {
        if message.kind != MessageKind::Components {
            continue;
        }
        let components = message.components().iter().map(|it| flattener.flatten_component(it));
        let components = ("components", Value::List(arena.alloc_slice_fill_iter(components)));
        let body = Value::from_pairs(arena, [("surfaceId", Value::Str(surface_id)), components]);
        replacements[*index].push(build_message(arena, "updateComponents", body));
        // An earlier position could be overwritten by an update of a whole object.
        let data_index = last_data_index.map_or(*index, |(last_index, _)| *last_index.max(index));
        for (path, value) in flattener.initial_values.drain(..) {
            if initialized_paths.insert(path) {
                replacements[data_index].push(updates.build_update(path, Some(value)));
            }
        }
    }
    Ok(())
}

fn split_path<'a>(arena: &'a Bump, body: &Value<'a>) -> ArenaVec<'a, &'a str> {
    let path = body.str_at("path").unwrap_or_default();
    ArenaVec::from_iter_in(pointer::split_segments_in(arena, path), arena)
}

/// Returns the segments and the value of each entry of a `dataModelUpdate`. `None` deletes.
fn list_writes<'a>(
    arena: &'a Bump,
    body: &'a Value<'a>,
) -> impl Iterator<Item = (&'a [&'a str], Option<Value<'a>>)> {
    let base_segments = split_path(arena, body);
    body.get("contents").map_or(&[][..], Value::items).iter().map(move |entry| {
        let key = entry.str_at("key").filter(|key| *key != ".").unwrap_or_default();
        let mut segments = base_segments.clone();
        segments.extend(pointer::split_segments_in(arena, key));
        (segments.into_bump_slice(), decode_entry_value(arena, entry))
    })
}

/// Writes the `updateDataModel` messages of one surface.
struct DataUpdates<'a> {
    arena: &'a Bump,
    surface_id: &'a str,
    /// Whether the conversation creates the surface, so that all of its data is known.
    is_created: bool,
}

impl<'a> DataUpdates<'a> {
    /// Appends the messages for the `dataModelUpdate` `body`. v0.8 merges entries into the data,
    /// and later versions replace it, so they are one message only where there is no data yet.
    fn flatten_update(
        &self,
        body: &'a Value<'a>,
        paths: &mut PathResolver<'a>,
        out: &mut ArenaVec<'a, Value<'a>>,
    ) -> Result<(), MigrationError<'a>> {
        let base_segments = split_path(self.arena, body);
        let is_first_write = self.is_created && paths.data.is_empty_at(&base_segments);
        let mut base_path = "";
        let mut writes = Vec::new();
        for (segments, value) in list_writes(self.arena, body) {
            let (segments, new_value) =
                paths.data.convert_write(segments, value.unwrap_or_default());
            if !is_first_write || value.is_none() {
                out.push(
                    self.build_update(self.join_path("", &segments), value.and(Some(new_value))),
                );
                continue;
            }
            let (new_base, relative) = segments.split_at(base_segments.len());
            base_path = self.join_path("", new_base);
            writes.push((self.join_path(HOLDER_KEY, relative), new_value));
        }
        if !writes.is_empty() {
            let mut budget = Budget::INITIAL;
            let holder = build_data_model(self.arena, &mut budget, writes.into_iter())
                .map_err(|_| MigrationError::UnwritableData { surface_id: self.surface_id })?;
            out.push(self.build_update(base_path, holder.get(HOLDER_KEY).copied()));
        }
        Ok(())
    }

    fn join_path(&self, prefix: &str, segments: &[&str]) -> &'a str {
        let mut path = String::from(prefix);
        for segment in segments {
            pointer::push_segment(&mut path, segment);
        }
        self.arena.alloc_str(&path)
    }

    fn build_update(&self, path: &'a str, value: Option<Value<'a>>) -> Value<'a> {
        let mut body = ObjectBuilder::new(self.arena, &[]);
        body.push("surfaceId", Value::Str(self.surface_id));
        if !path.is_empty() {
            body.push("path", Value::Str(path));
        }
        if let Some(value) = value {
            body.push("value", value);
        }
        build_message(self.arena, "updateDataModel", body.finish())
    }
}
