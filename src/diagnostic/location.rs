//! Locates the values that raw diagnostics refer to, by their addresses.
//!
//! One traversal of the messages locates all diagnostics, so validation need not track a path.

use super::kind::RawDiagnostic;
use super::message::build_diagnostic;
use super::message_location::MessageLocation;
use super::report::Diagnostic;
use crate::json::Value;
use crate::json::spans::PathSegment;

/// Returns the address of `value`, which identifies it within its arena.
pub(crate) fn get_address(value: &Value<'_>) -> usize {
    std::ptr::from_ref(value).addr()
}

/// Returns the location of the value of each of `diagnostics`, in the first of `message_lists` that
/// contains it. The path is empty if none does.
pub(crate) fn locate_diagnostics<'a>(
    diagnostics: &[RawDiagnostic<'a>],
    message_lists: impl Iterator<Item = &'a [Value<'a>]>,
) -> Vec<MessageLocation<'a>> {
    let mut locations = vec![MessageLocation::default(); diagnostics.len()];
    let mut targets: Vec<_> = diagnostics
        .iter()
        .enumerate()
        .filter_map(|(index, raw)| {
            Some(Target { address: get_address(raw.anchor.value()?), index })
        })
        .collect();
    if targets.is_empty() {
        return locations;
    }
    targets.sort_unstable_by_key(|target| target.address);
    let mut search = TargetSearch {
        targets: &targets,
        remaining_count: targets.len(),
        locations: &mut locations,
        list_index: 0,
        messages: &[],
        path: Vec::with_capacity(16),
    };
    for (list_index, messages) in message_lists.enumerate() {
        search.list_index = list_index;
        search.messages = messages;
        search.search_container(&Value::List(messages));
    }
    locations
}

/// Formats `diagnostics` whose values were not parsed from a text, and so have no line or column.
pub(crate) fn build_diagnostics<'a>(
    diagnostics: &[RawDiagnostic<'a>],
    message_lists: impl Iterator<Item = &'a [Value<'a>]>,
) -> Vec<Diagnostic> {
    diagnostics
        .iter()
        .zip(locate_diagnostics(diagnostics, message_lists))
        .map(|(raw, location)| build_diagnostic(raw, &location))
        .collect()
}

/// The address of a value to find, and the index of its diagnostic.
struct Target {
    address: usize,
    index: usize,
}

/// A depth-first search for targets, which ends when all have a location.
struct TargetSearch<'s, 'a> {
    /// Sorted by address.
    targets: &'s [Target],
    remaining_count: usize,
    /// By the index of the diagnostic.
    locations: &'s mut [MessageLocation<'a>],
    /// The list of messages that is being searched, and its index.
    messages: &'a [Value<'a>],
    list_index: usize,
    /// The path from `messages` to the current container.
    path: Vec<PathSegment<'a>>,
}

impl<'a> TargetSearch<'_, 'a> {
    fn search_container(&mut self, container: &Value<'a>) {
        match *container {
            Value::List(items) => self.search_children(
                items.iter().enumerate().map(|(index, item)| (PathSegment::Index(index), item)),
            ),
            Value::Object(members) => self.search_children(
                members.iter().map(|member| (PathSegment::Key(member.key), &member.value)),
            ),
            _ => {}
        }
    }

    /// Searches `children` and their descendants. Their addresses increase, as they are in one slice.
    #[inline(always)]
    fn search_children(
        &mut self,
        children: impl Iterator<Item = (PathSegment<'a>, &'a Value<'a>)>,
    ) {
        let mut targets = self.targets;
        for (segment, child) in children {
            if self.remaining_count == 0 {
                return;
            }
            let address = get_address(child);
            if targets.first().is_some_and(|target| target.address < address) {
                targets = &targets[targets.partition_point(|target| target.address < address)..];
            }
            for target in targets.iter().take_while(|target| target.address == address) {
                self.record_location(target.index, segment);
            }
            if matches!(child, Value::List(_) | Value::Object(_)) {
                self.path.push(segment);
                self.search_container(child);
                self.path.pop();
            }
        }
    }

    /// Locates the diagnostic at `index` at `segment` of the current container, unless it has a
    /// location.
    fn record_location(&mut self, index: usize, segment: PathSegment<'a>) {
        if self.locations[index].path.is_empty() {
            self.path.push(segment);
            self.locations[index] =
                MessageLocation::new(self.list_index, self.messages, &self.path);
            self.path.pop();
            self.remaining_count -= 1;
        }
    }
}
