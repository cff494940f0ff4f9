//! Migrates the messages of a conversation to a later protocol version.
//!
//! A conversation is migrated as a whole, because an id or a data path must change in the same way
//! in every turn. v0.8 is first flattened to the structure of v0.9; one upgrade then serves every
//! pair of versions. Whatever has no equivalent is dropped and reported as a loss, never in silence.
//!
//! This module only translates. [`Converter`](crate::convert::Converter) also validates the result
//! and compares the text that it displays.

mod basic_components;
mod data_tree;
pub(crate) mod displayed_text;
mod error;
mod heading;
mod ids;
mod object_builder;
mod upgrade;
mod v0_8_components;
mod v0_8_messages;
mod v0_8_paths;

use crate::catalog::Catalogs;
use crate::diagnostic::Diagnostic;
use crate::json::{ArenaVec, Document, Value};
use crate::protocol::Protocol;
use crate::protocol::message::{Message, as_message_list};
use bumpalo::Bump;
use error::MigrationError;
use upgrade::Upgrader;

/// The result of [`migrate_messages`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migrated {
    /// The list of messages in the target version.
    pub messages: Document,
    /// What the target version has no equivalent of. It is missing from `messages`.
    pub losses: Vec<Diagnostic>,
}

/// Returns `messages`, all the valid messages of one conversation, in the version `target`.
///
/// # Errors
///
/// Fails if `messages` are newer than `target`, or if `catalogs` has no catalog for one of their
/// surfaces in `target`.
///
/// ```
/// use a2ui_batch::{Catalogs, Document, Protocol, migrate::migrate_messages};
///
/// let old: Document = r#"[
///     {"surfaceUpdate": {"surfaceId": "s", "components": [{"id": "page-title", "component":
///         {"Text": {"text": {"literalString": "Hi"}, "usageHint": "h2"}}}]}},
///     {"beginRendering": {"surfaceId": "s", "root": "page-title"}}]"#.parse()?;
/// let new = migrate_messages(&Catalogs::basic(), old.value(), Protocol::V1_0).unwrap();
/// let component = r###"{"id":"root","component":"Text","text":"## Hi"}"###;
/// assert!(new.messages.to_string().contains(component) && new.losses.is_empty());
/// # Ok::<(), a2ui_batch::JsonError>(())
/// ```
pub fn migrate_messages(
    catalogs: &Catalogs,
    messages: &Value<'_>,
    target: Protocol,
) -> Result<Migrated, Box<Diagnostic>> {
    let arena = Bump::new();
    let mut losses = Vec::new();
    let lists = [as_message_list(messages)];
    let migrated = migrate_lists(&arena, catalogs, &lists, target, &mut losses)?;
    Ok(Migrated { messages: Document::from(&Value::List(migrated[0])), losses })
}

/// Returns one list in the version `target` for each of `lists`, which are the blocks of one
/// conversation. A list may become empty. Appends what is dropped to `losses`.
///
/// # Errors
///
/// Fails as [`migrate_messages`] does.
pub(crate) fn migrate_lists<'a>(
    arena: &'a Bump,
    catalogs: &'a Catalogs,
    lists: &[&'a [Value<'a>]],
    target: Protocol,
    losses: &mut Vec<Diagnostic>,
) -> Result<&'a [&'a [Value<'a>]], Box<Diagnostic>> {
    let mut lists = &*arena.alloc_slice_copy(lists);
    let first = lists.iter().copied().flatten().find(|it| Message::from_value(it).is_some());
    let Some(first) = first else { return Ok(lists) };
    let source = Protocol::from_message(first).unwrap_or(Protocol::V0_8);
    if source > target {
        return Err(MigrationError::NewerSource { source, target }.into());
    }
    if source == target {
        return Ok(lists);
    }
    if source == Protocol::V0_8 {
        lists = v0_8_messages::flatten_lists(arena, lists, losses)?;
    }
    let mut upgrader = Upgrader::new(arena, catalogs, source, target, lists, losses);
    let mut migrated = ArenaVec::with_capacity_in(lists.len(), arena);
    for list in lists {
        let mut messages = ArenaVec::with_capacity_in(list.len(), arena);
        for message in *list {
            messages.push(upgrader.upgrade_message(message)?);
        }
        migrated.push(messages.into_bump_slice());
    }
    Ok(migrated.into_bump_slice())
}
