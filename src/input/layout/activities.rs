//! The `a2ui-surface` activities of an AG-UI thread. An activity holds all its operations so far,
//! and each snapshot or patch replaces them.

use super::failure::TurnFailure;
use super::json_patch::{PatchError, apply_patch, measure_json, to_owned_json};
use super::outcome::describe_error;
use super::turn_builder::TurnBuilder;
use crate::json::cursor::{self, JsonRef, LazyValue};
use crate::json::{Value, parse};
use crate::protocol::message::as_message_list;
use foldhash::HashMap;
use serde_json::Value as OwnedJson;

const SURFACE_TYPE: &str = "a2ui-surface";

enum ActivityContent<'a> {
    Snapshot(JsonRef<'a>),
    Patched(OwnedJson),
}

struct Activity<'a> {
    content: ActivityContent<'a>,
    /// The operations that have been returned.
    read_operations: &'a [Value<'a>],
    is_changed: bool,
}

pub(super) struct Activities<'a> {
    activities: Vec<Activity<'a>>,
    indexes: HashMap<&'a str, usize>,
    changed_indexes: Vec<usize>,
    /// How many more bytes patches may copy.
    budget_bytes: usize,
}

/// Returns whether the activity that `holder`, an event or a message, is about may be a surface.
pub(in crate::input) fn is_surface(holder: JsonRef<'_>) -> bool {
    holder
        .get_any(&["activityType", "activity_type"])
        .as_str()
        .is_none_or(|name| name == SURFACE_TYPE)
}

impl<'a> Activities<'a> {
    pub fn new(budget_bytes: usize) -> Self {
        Activities {
            activities: Vec::new(),
            indexes: HashMap::default(),
            changed_indexes: Vec::new(),
            budget_bytes,
        }
    }

    fn mark_changed(&mut self, id: &'a str) -> &mut Activity<'a> {
        let index = *self.indexes.entry(id).or_insert(self.activities.len());
        if index == self.activities.len() {
            let content = ActivityContent::Patched(OwnedJson::Object(Default::default()));
            self.activities.push(Activity { content, read_operations: &[], is_changed: false });
        }
        let activity = &mut self.activities[index];
        if !activity.is_changed {
            activity.is_changed = true;
            self.changed_indexes.push(index);
        }
        activity
    }

    /// Sets the content of the activity `id` to that of `holder`, a snapshot event or a message.
    pub fn set_content(
        &mut self,
        turns: &mut TurnBuilder<'_, 'a>,
        id: &'a str,
        holder: JsonRef<'a>,
    ) {
        let content = holder.get("content");
        if !is_surface(holder) {
            return turns.fail_if_a2ui(content);
        }
        if holder.get("replace").as_bool() == Some(false) && self.indexes.contains_key(id) {
            return;
        }
        self.mark_changed(id).content = ActivityContent::Snapshot(content);
    }

    pub fn apply_delta(
        &mut self,
        turns: &mut TurnBuilder<'_, 'a>,
        id: &'a str,
        event: JsonRef<'a>,
    ) {
        let patch = event.get("patch");
        if !is_surface(event) {
            return turns.fail_if_a2ui(patch);
        }
        let mut budget_bytes = self.budget_bytes;
        let activity = self.mark_changed(id);
        let mut document = match std::mem::replace(
            &mut activity.content,
            ActivityContent::Snapshot(&LazyValue::NULL),
        ) {
            ActivityContent::Snapshot(content) => to_owned_json(turns.arena, content),
            ActivityContent::Patched(document) => document,
        };
        match apply_patch(
            turns.arena,
            &mut document,
            to_owned_json(turns.arena, patch),
            &mut budget_bytes,
        ) {
            Ok(()) => activity.content = ActivityContent::Patched(document),
            Err(PatchError::Invalid(cause)) => {
                turns.fail(TurnFailure::BadPatch { patch, cause: turns.arena.alloc_str(&cause) })
            }
            Err(PatchError::TooLarge) => {
                turns.fail(TurnFailure::TooLarge { limit: turns.max_record_bytes })
            }
        }
        self.budget_bytes = budget_bytes;
    }

    /// Hides the changes so far from `take_new_operations`, until they are passed to `resume_changes`.
    pub fn suspend_changes(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.changed_indexes)
    }

    pub fn resume_changes(&mut self, mut indexes: Vec<usize>) {
        indexes.append(&mut self.changed_indexes);
        self.changed_indexes = indexes;
    }

    /// Returns the operations that each changed activity has gained, or all of them if it has
    /// changed an earlier one.
    pub fn take_new_operations(&mut self, turns: &mut TurnBuilder<'_, 'a>) -> Vec<&'a [Value<'a>]> {
        let mut all_operations = Vec::new();
        for index in std::mem::take(&mut self.changed_indexes) {
            let activity = &mut self.activities[index];
            activity.is_changed = false;
            let content = match &activity.content {
                ActivityContent::Snapshot(content) => *content,
                ActivityContent::Patched(document) => {
                    let Some(remaining_bytes) =
                        self.budget_bytes.checked_sub(measure_json(document).0)
                    else {
                        turns.fail(TurnFailure::TooLarge { limit: turns.max_record_bytes });
                        break;
                    };
                    self.budget_bytes = remaining_bytes;
                    let text = turns.arena.alloc_str(&document.to_string());
                    cursor::parse(turns.arena, text, None).unwrap_or(&LazyValue::NULL)
                }
            };
            let operations = read_operations(turns, content);
            let new_operations =
                operations.strip_prefix(activity.read_operations).unwrap_or(operations);
            if !new_operations.is_empty() {
                activity.read_operations = operations;
                all_operations.push(new_operations);
            }
        }
        all_operations
    }
}

fn read_operations<'a>(turns: &mut TurnBuilder<'_, 'a>, content: JsonRef<'a>) -> &'a [Value<'a>] {
    // The middleware has given up after its retries.
    if content.get("status").text() == "failed" {
        turns.fail(TurnFailure::RequestFailed(describe_error(turns, content)));
    }
    let operations = content.get("a2ui_operations");
    if operations.is_null() {
        turns.fail_if_a2ui(content);
        return &[];
    }
    match operations.as_str().map(|text| parse::parse_messages(turns.arena, text)) {
        Some(Ok((messages, _))) => messages,
        _ => as_message_list(turns.arena.alloc(operations.to_value(turns.arena))),
    }
}
