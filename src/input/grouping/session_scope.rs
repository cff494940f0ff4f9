//! Separates the conversations that share a session id, such as those of two models.
//!
//! A row's *scope* is its values of [`Input::session_scope_fields`]. A row may lack some of them,
//! as a user's message names no model. It then stays with the latest conversation of its session.

use crate::input::source::Input;
use crate::json::cursor::JsonRef;
use bumpalo::Bump;
use foldhash::HashMap;
use std::sync::Arc;

/// The JSON text of each scope field of a row, or `None` where it has no value.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct SessionScope(Vec<Option<String>>);

impl SessionScope {
    /// Returns the scope of `row`, or `None` if `input` does not divide sessions.
    pub fn read<'a>(arena: &'a Bump, input: &Input, row: JsonRef<'a>) -> Option<Self> {
        if input.session_field.is_none() || input.session_scope_fields.is_empty() {
            return None;
        }
        let values = input.session_scope_fields.iter().map(|field| {
            let value = field.find_first(row).filter(|value| !value.is_null())?;
            Some(value.to_value(arena).to_string())
        });
        Some(SessionScope(values.collect()))
    }

    fn conflicts_with(&self, other: &SessionScope) -> bool {
        let mut pairs = self.0.iter().zip(&other.0);
        pairs.any(|(first, second)| first.is_some() && second.is_some() && first != second)
    }

    fn fill_missing_values(&mut self, other: &SessionScope) {
        for (value, other_value) in self.0.iter_mut().zip(&other.0) {
            if value.is_none() {
                value.clone_from(other_value);
            }
        }
    }
}

struct ScopedConversation {
    /// Its index among the groups of the source.
    index: usize,
    scope: SessionScope,
}

/// The conversations of one session id.
struct Session {
    latest: ScopedConversation,
    /// The indices of the others.
    earlier: HashMap<SessionScope, usize>,
}

/// The conversations of a source, by session id and scope.
#[derive(Default)]
pub(super) struct ScopedSessions(HashMap<Arc<str>, Session>);

impl ScopedSessions {
    /// Returns the index of the conversation of a row with `id` and `scope`. If there is none, it
    /// registers and returns `next_index`.
    pub fn find_or_add(&mut self, id: &str, scope: SessionScope, next_index: usize) -> usize {
        let Some(Session { latest, earlier }) = self.0.get_mut(id) else {
            let latest = ScopedConversation { index: next_index, scope };
            self.0.insert(id.into(), Session { latest, earlier: HashMap::default() });
            return next_index;
        };
        let earlier_index = earlier.remove(&scope);
        if earlier_index.is_none() && !latest.scope.conflicts_with(&scope) {
            latest.scope.fill_missing_values(&scope);
            return latest.index;
        }
        let index = earlier_index.unwrap_or(next_index);
        let previous = std::mem::replace(latest, ScopedConversation { index, scope });
        earlier.insert(previous.scope, previous.index);
        index
    }
}
