//! Reassembles the text and the tool calls of a stream, whose deltas may interleave.

use super::fragment::{TurnFragment, concatenate};
use super::tool_calls::{ToolCall, add_call, allocate_string};
use super::turn_builder::TurnBuilder;
use crate::json::cursor::{JsonRef, SourceSpan};
use foldhash::HashMap;

/// What tells the items of one stream apart: an id, an index, or both.
pub(super) type ItemKey<'a> = (&'a str, i64);

#[derive(Default)]
pub(super) struct TextItem<'a> {
    pub deltas: Vec<JsonRef<'a>>,
    /// Each time that the stream gave the whole text, in its parts. The last counts.
    pub aggregates: Vec<Vec<JsonRef<'a>>>,
}

#[derive(Default)]
pub(super) struct CallItem<'a> {
    pub name: &'a str,
    pub id: &'a str,
    pub argument_deltas: Vec<&'a str>,
    /// The whole arguments, if the stream gave them.
    pub arguments: Option<JsonRef<'a>>,
}

pub(super) enum StreamItem<'a> {
    Text(TextItem<'a>),
    Call(CallItem<'a>),
    /// A value that the layout handles when the items are flushed.
    Other(JsonRef<'a>),
}

/// The items of one turn, in the order in which they started.
#[derive(Default)]
pub(super) struct StreamItems<'a> {
    items: Vec<StreamItem<'a>>,
    text_indexes: HashMap<ItemKey<'a>, usize>,
    call_indexes: HashMap<ItemKey<'a>, usize>,
    /// The entry of `text_indexes` that was used last, which the next delta nearly always has.
    last_text: Option<(ItemKey<'a>, usize)>,
}

impl<'a> StreamItems<'a> {
    pub fn get_text(&mut self, key: ItemKey<'a>) -> &mut TextItem<'a> {
        let index = match self.last_text {
            Some((last_key, index)) if last_key == key => index,
            _ => *self.text_indexes.entry(key).or_insert(self.items.len()),
        };
        self.last_text = Some((key, index));
        if index == self.items.len() {
            self.items.push(StreamItem::Text(TextItem::default()));
        }
        let StreamItem::Text(text) = &mut self.items[index] else {
            unreachable!("index of a text")
        };
        text
    }

    /// Makes later text under `key` a new item.
    pub fn close_text(&mut self, key: ItemKey<'a>) {
        self.text_indexes.remove(&key);
        self.last_text = None;
    }

    /// Returns the call under `key`. A different non-empty `id` starts a new call, as some providers
    /// give every call the same index.
    pub fn get_call(&mut self, key: ItemKey<'a>, id: &'a str, name: &'a str) -> &mut CallItem<'a> {
        let index = self.call_indexes.entry(key).or_insert(self.items.len());
        if let Some(StreamItem::Call(call)) = self.items.get(*index)
            && !id.is_empty()
            && !name.is_empty()
            && !call.id.is_empty()
            && call.id != id
        {
            *index = self.items.len();
        }
        let index = *index;
        if index == self.items.len() {
            self.items.push(StreamItem::Call(CallItem::default()));
        }
        let StreamItem::Call(call) = &mut self.items[index] else {
            unreachable!("index of a call")
        };
        if !id.is_empty() {
            call.id = id;
        }
        if !name.is_empty() {
            call.name = name;
        }
        call
    }

    pub fn push_other(&mut self, value: JsonRef<'a>) {
        self.items.push(StreamItem::Other(value));
    }

    pub fn take_items(&mut self) -> Vec<StreamItem<'a>> {
        std::mem::take(self).items
    }

    /// Adds the items to the current turn, each other value through `add_other`.
    pub fn flush<'i>(
        &mut self,
        turns: &mut TurnBuilder<'i, 'a>,
        add_other: fn(&mut TurnBuilder<'i, 'a>, JsonRef<'a>),
    ) {
        for item in self.take_items() {
            match item {
                StreamItem::Text(text) => text.add_to(turns),
                StreamItem::Call(call) => add_call(turns, call.assemble(turns)),
                StreamItem::Other(value) => add_other(turns, value),
            }
        }
    }
}

impl<'a> TextItem<'a> {
    /// Returns the final text.
    pub fn assemble(&self, turns: &TurnBuilder<'_, 'a>) -> &'a str {
        let strings = self.aggregates.last().unwrap_or(&self.deltas);
        concatenate(turns.arena, strings.iter().map(|string| string.text()))
    }

    /// Adds the deltas as chunks, unless the aggregate differs from them and so replaces them.
    pub fn add_to(mut self, turns: &mut TurnBuilder<'_, 'a>) {
        let mut strings = self.deltas.iter().map(|delta| delta.text());
        let is_replaced = !self.aggregates.is_empty()
            && strings.try_fold(self.assemble(turns), |rest, delta| rest.strip_prefix(delta))
                != Some("");
        if is_replaced {
            for string in self.aggregates.pop().unwrap_or_default() {
                turns.add_text(string);
            }
            if !self.deltas.is_empty() {
                // The deltas cannot be rewritten, so the turn must not be one stored string.
                turns.add_fragment(TurnFragment::Text("", SourceSpan::default()));
            }
        } else {
            for delta in self.deltas {
                turns.add_chunk(delta);
            }
        }
        for string in self.aggregates.into_iter().flatten() {
            turns.add_copy(string);
        }
    }
}

impl<'a> CallItem<'a> {
    pub fn assemble(&self, turns: &TurnBuilder<'_, 'a>) -> ToolCall<'a> {
        let arguments = self.arguments.unwrap_or_else(|| {
            allocate_string(
                turns.arena,
                concatenate(turns.arena, self.argument_deltas.iter().copied()),
            )
        });
        ToolCall::new(self.name, arguments, self.id)
    }
}
