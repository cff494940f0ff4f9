//! Builds values and records the source span of each.
//!
//! Validation sees only values. Each container is recorded by its address, with the spans of its
//! entries, so that an error found after compilation can be located in the model's text.

use super::ast::Span;
use super::cursor::new_stack;
use crate::json::spans::PathSegment;
use crate::json::{
    ArenaVec, MAX_LINEAR_SEARCH_MEMBERS, Member, Value, create_arena_map, keys_equal,
};
use bumpalo::Bump;

pub(crate) type SpannedValue<'a> = (Value<'a>, Span);

/// The spans of the key and the value of each entry of one container.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SourceMapEntry<'a> {
    address: usize,
    spans: &'a [[Span; 2]],
}

/// The index of an open container's first entry in the stack of a [`ValueBuilder`].
#[derive(Clone, Copy)]
pub(crate) struct ContainerStart(usize);

/// Whether a [`ValueBuilder`] records a source map.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SourceMapMode {
    Record,
    /// For a stream, which compiles a block again to locate its errors.
    Omit,
}

/// An entry of an open container, with the spans of its key and its value.
#[derive(Clone, Copy)]
struct OpenEntry<'a> {
    member: Member<'a>,
    spans: [Span; 2],
}

pub(crate) struct ValueBuilder<'a> {
    arena: &'a Bump,
    /// The entries of all open containers.
    entries: ArenaVec<'a, OpenEntry<'a>>,
    source_map_mode: SourceMapMode,
    /// The number of finished containers that are not empty.
    pub container_count: usize,
    pub source_map: ArenaVec<'a, SourceMapEntry<'a>>,
    /// The total length of the keys and strings that have been added. A shared string counts each
    /// time, as it does when the values are validated or serialized.
    pub string_bytes: usize,
    /// The span of a string literal whose keys are to be recorded in `tracked_keys`.
    pub tracked_span: Option<Span>,
    /// The keys of the object members whose value is the literal at `tracked_span`.
    pub tracked_keys: ArenaVec<'a, &'a str>,
}

impl<'a> ValueBuilder<'a> {
    /// Creates a builder with capacity for about `text_length` bytes of text.
    #[inline(always)]
    pub fn new(arena: &'a Bump, text_length: usize, source_map_mode: SourceMapMode) -> Self {
        let source_map = match source_map_mode {
            SourceMapMode::Record => ArenaVec::with_capacity_in(text_length / 20, arena),
            SourceMapMode::Omit => ArenaVec::new_in(arena),
        };
        ValueBuilder {
            arena,
            entries: new_stack(arena, text_length, 32),
            source_map_mode,
            container_count: 0,
            source_map,
            string_bytes: 0,
            tracked_span: None,
            tracked_keys: ArenaVec::new_in(arena),
        }
    }

    /// Starts a container. Pass the result to `finish_object` or `finish_list`.
    #[inline(always)]
    pub fn start_container(&self) -> ContainerStart {
        ContainerStart(self.entries.len())
    }

    /// Adds a member whose `key` appears in the text at `key_span`.
    #[inline(always)]
    pub fn add_keyed(&mut self, key: &'a str, key_span: Span, value: Value<'a>, span: Span) {
        self.string_bytes += key.len() + value.as_str().map_or(0, str::len);
        self.entries.push(OpenEntry { member: Member { key, value }, spans: [key_span, span] });
    }

    /// Adds a member whose `key` does not appear in the text.
    #[inline(always)]
    pub fn add_member(&mut self, key: &'a str, value: Value<'a>, span: Span) {
        self.add_keyed(key, span, value, span);
    }

    #[inline(always)]
    pub fn add_item(&mut self, value: Value<'a>, span: Span) {
        self.add_member("", value, span);
    }

    /// Returns the value of the first member named `key` of the open object.
    pub fn find_member(&self, start: ContainerStart, key: &str) -> Option<Value<'a>> {
        let entry = self.entries[start.0..].iter().find(|entry| entry.member.key == key)?;
        Some(entry.member.value)
    }

    /// Returns the first repeated key of the open object, and the span of the repetition.
    #[inline]
    pub fn find_duplicate_key(&self, start: ContainerStart) -> Option<(&'a str, Span)> {
        let entries = &self.entries[start.0..];
        let index = if entries.len() <= MAX_LINEAR_SEARCH_MEMBERS {
            (1..entries.len()).find(|&index| {
                let key = entries[index].member.key;
                entries[..index].iter().any(|other| keys_equal(other.member.key, key))
            })
        } else {
            let mut seen = create_arena_map(self.arena);
            entries.iter().position(|entry| seen.insert(entry.member.key, ()).is_some())
        }?;
        Some((entries[index].member.key, entries[index].spans[0]))
    }

    #[inline]
    pub fn finish_object(&mut self, start: ContainerStart) -> Value<'a> {
        if self.tracked_span.is_some() {
            self.record_tracked_keys(start);
        }
        let members = self.copy_entries(start, |entry| entry.member);
        self.pop_container(start, members.as_ptr().addr());
        Value::from_members(self.arena, members)
    }

    #[inline]
    pub fn finish_list(&mut self, start: ContainerStart) -> Value<'a> {
        let items = self.copy_entries(start, |entry| entry.member.value);
        self.pop_container(start, items.as_ptr().addr());
        Value::List(items)
    }

    /// Returns a slice in the arena with the `field` of each entry of the open container.
    #[inline(always)]
    fn copy_entries<T>(
        &self,
        start: ContainerStart,
        field: impl Fn(&OpenEntry<'a>) -> T,
    ) -> &'a mut [T] {
        let entries = &self.entries[start.0..];
        self.arena.alloc_slice_fill_with(entries.len(), |index| field(&entries[index]))
    }

    /// Returns the list of `items`, and empties it.
    #[inline]
    pub fn take_list(&mut self, items: &mut ArenaVec<'a, SpannedValue<'a>>) -> Value<'a> {
        let start = self.start_container();
        for &(item, span) in items.iter() {
            self.add_item(item, span);
        }
        items.clear();
        self.finish_list(start)
    }

    /// Returns the object `{key: value}`.
    pub fn wrap_in_object(&mut self, key: &'a str, value: Value<'a>, span: Span) -> Value<'a> {
        let start = self.start_container();
        self.add_member(key, value, span);
        self.finish_object(start)
    }

    /// Returns `{label: text, value: text}`. It needs no source map entry, because both members
    /// have the `span` of the enclosing list item.
    pub fn build_option(&mut self, text: Value<'a>, span: Span) -> Value<'a> {
        if self.tracked_span == Some(span) {
            self.tracked_keys.extend(["label", "value"]);
        }
        Value::from_pairs(self.arena, [("label", text), ("value", text)])
    }

    #[cold]
    fn record_tracked_keys(&mut self, start: ContainerStart) {
        for OpenEntry { member, spans: [_, span] } in &self.entries[start.0..] {
            if self.tracked_span == Some(*span) && member.value.as_str().is_some() {
                self.tracked_keys.push(member.key);
            }
        }
    }

    #[inline(always)]
    fn pop_container(&mut self, start: ContainerStart, address: usize) {
        if start.0 < self.entries.len() {
            self.container_count += 1;
            if self.source_map_mode == SourceMapMode::Record {
                let spans = self.copy_entries(start, |entry| entry.spans);
                self.source_map.push(SourceMapEntry { address, spans });
            }
        }
        self.entries.truncate(start.0);
    }
}

/// The source map entries of a block, sorted by address.
pub(crate) struct SourceMap<'a>(Vec<SourceMapEntry<'a>>);

impl<'a> SourceMap<'a> {
    pub fn new(entries: &[SourceMapEntry<'a>]) -> Self {
        let mut sorted = entries.to_vec();
        sorted.sort_unstable_by_key(|entry| entry.address);
        SourceMap(sorted)
    }

    /// Returns the spans of the key and the value at `path` in `messages`. For a generated value,
    /// returns those of the nearest ancestor that appears in the text.
    pub fn find_spans(
        &self,
        messages: &[Value<'_>],
        path: &[PathSegment<'_>],
    ) -> Option<[Span; 2]> {
        let mut container = Value::List(messages);
        let mut spans = None;
        for segment in path {
            let (address, index, child) = match *segment {
                PathSegment::Index(index) => {
                    let items = container.items();
                    (items.as_ptr().addr(), index, *items.get(index)?)
                }
                PathSegment::Key(key) => {
                    let members = container.members();
                    let index = members.iter().position(|member| member.key == key)?;
                    (members.as_ptr().addr(), index, members[index].value)
                }
            };
            if let Ok(entry_index) = self.0.binary_search_by_key(&address, |entry| entry.address) {
                spans = self.0[entry_index].spans.get(index).copied().or(spans);
            }
            container = child;
        }
        spans
    }
}
