//! Writes the new content of one turn: its prose as it was, around blocks in the target format.

use super::error::ConvertError;
use crate::batch::parsed_turn::ParsedTurn;
use crate::batch::rewrite::TurnContent;
use crate::diagnostic::Diagnostic;
use crate::format::decompile::{CatalogNaming, UnportableForm, write_messages};
use crate::format::{Format, tags};
use crate::json::{ArenaMap, ArenaVec, Value, create_arena_map, write};
use crate::protocol::message::{Message, MessageKind};
use crate::response::blocks::TaggedBlock;
use crate::state::SurfaceStore;
use std::ops::Range;

/// Spare capacity of a rewritten response, for its tags.
const TAG_CAPACITY_BYTES: usize = 64;

pub(super) struct TurnWriter<'s, 'a> {
    store: &'s SurfaceStore<'a>,
    format: Format,
    catalog_naming: CatalogNaming,
    /// The messages of each block that has been written.
    pub written_lists: ArenaVec<'a, &'a [Value<'a>]>,
    pub unportable_form: Option<UnportableForm>,
}

/// The surfaces that a run of blocks creates, each with whether it has its root.
struct CreatedSurfaces<'a> {
    has_root_by_id: ArenaMap<'a, &'a str, bool>,
    rootless_count: usize,
}

impl<'a> CreatedSurfaces<'a> {
    fn add_messages(&mut self, messages: &'a [Value<'a>]) {
        for message in messages.iter().filter_map(Message::from_value) {
            let id = message.surface_id().unwrap_or_default();
            if message.kind == MessageKind::Create {
                let had_root = self.has_root_by_id.insert(id, false);
                self.rootless_count += usize::from(had_root != Some(false));
            }
            let is_root = |component: &Value<'_>| component.str_at("id") == Some("root");
            if let Some(has_root @ false) = self.has_root_by_id.get_mut(id)
                && (message.kind == MessageKind::Delete || message.components().iter().any(is_root))
            {
                *has_root = true;
                self.rootless_count -= 1;
            }
        }
    }

    fn is_updated_by(&self, messages: &[Value<'a>]) -> bool {
        messages.first().and_then(Message::from_value).is_some_and(|message| {
            matches!(message.kind, MessageKind::Components | MessageKind::Data)
                && message.surface_id().is_some_and(|id| self.has_root_by_id.contains_key(id))
        })
    }
}

impl<'s, 'a> TurnWriter<'s, 'a> {
    /// Creates a writer for the turn that has last been applied to `store`.
    pub fn new(store: &'s SurfaceStore<'a>, format: Format, catalog_naming: CatalogNaming) -> Self {
        let written_lists = ArenaVec::new_in(store.arena());
        TurnWriter { store, format, catalog_naming, written_lists, unportable_form: None }
    }

    /// Returns the content of `turn` with `lists` in place of its own lists of messages. JSON stays
    /// a value of the row if the turn was stored as one, or if it `is_plain_log`.
    ///
    /// # Errors
    ///
    /// Fails if the format cannot express the messages.
    pub fn write_turn(
        &mut self,
        turn: &ParsedTurn<'a>,
        lists: &[&'a [Value<'a>]],
        is_plain_log: bool,
    ) -> Result<TurnContent, Box<Diagnostic>> {
        if let Some(text) = turn.content.text().filter(|_| !is_plain_log) {
            return self.write_response(text, turn.blocks, lists).map(TurnContent::Text);
        }
        let messages = self.concatenate_lists(lists);
        let mut content = String::with_capacity(TAG_CAPACITY_BYTES);
        if self.format == Format::Json {
            self.write_json(messages, &mut content);
            return Ok(TurnContent::Messages(content));
        }
        self.write_block(messages, &mut content)?;
        Ok(TurnContent::Text(content))
    }

    fn concatenate_lists(&self, lists: &[&'a [Value<'a>]]) -> &'a [Value<'a>] {
        if let [only] = lists {
            return only;
        }
        let messages = lists.iter().copied().flatten().copied();
        ArenaVec::from_iter_in(messages, self.store.arena()).into_bump_slice()
    }

    /// Returns `text` with each of `blocks` replaced by its entry in `lists`. A block is removed if
    /// its messages go into a later one.
    fn write_response(
        &mut self,
        text: &str,
        blocks: &[TaggedBlock<'a>],
        lists: &[&'a [Value<'a>]],
    ) -> Result<String, Box<Diagnostic>> {
        let mut response = String::with_capacity(text.len() + TAG_CAPACITY_BYTES);
        let has_root_by_id = create_arena_map(self.store.arena());
        let mut created = CreatedSurfaces { has_root_by_id, rootless_count: 0 };
        let mut copied_offset = 0;
        let mut first_pending_index = 0;
        for (index, tagged @ (open_tag, block)) in blocks.iter().enumerate() {
            if block.is_in_wrapper {
                if self.format != Format::Json {
                    return Err(ConvertError::MessagesInWrapper.into());
                }
                response.push_str(&text[copied_offset..block.range.content.start]);
                let messages = self.concatenate_lists(&lists[first_pending_index..=index]);
                self.write_json(messages, &mut response);
                copied_offset = block.range.content.end;
                first_pending_index = index + 1;
                continue;
            }
            let replaced = find_replaced_range(text, copied_offset, tagged);
            response.push_str(&text[copied_offset..replaced.start]);
            copied_offset = replaced.end;
            let following_text = text[copied_offset..].trim_start();
            let next_offset = text.len() - following_text.len();
            let is_removed = match blocks.get(index + 1) {
                None => {
                    first_pending_index > 0
                        && lists[first_pending_index..].iter().all(|it| it.is_empty())
                }
                Some(_) if lists[index].is_empty() => true,
                Some(_) if self.format == Format::Json => false,
                // A compact format creates a surface together with its components.
                Some((next_tag, _)) => {
                    created.add_messages(lists[index]);
                    created.rootless_count > 0
                        || (next_tag.start == next_offset
                            && created.is_updated_by(lists[index + 1]))
                }
            };
            if is_removed {
                let next_start = blocks.get(index + 1).map_or(text.len(), |(tag, _)| tag.start);
                copied_offset = next_offset.min(next_start);
                continue;
            }
            let messages = self.concatenate_lists(&lists[first_pending_index..=index]);
            self.write_block(messages, &mut response)?;
            first_pending_index = index + 1;
            created.has_root_by_id = create_arena_map(self.store.arena());
            if open_tag.is_empty() && text[..copied_offset].ends_with('\n') {
                response.push('\n');
            }
        }
        response.push_str(&text[copied_offset..]);
        Ok(response)
    }

    fn write_json(&mut self, messages: &'a [Value<'a>], out: &mut String) {
        write::write_compact(out, &Value::List(messages));
        self.written_lists.push(messages);
    }

    /// Appends `messages` as a tagged block.
    fn write_block(
        &mut self,
        messages: &'a [Value<'a>],
        out: &mut String,
    ) -> Result<(), Box<Diagnostic>> {
        let tag = self.format.tag().name();
        out.extend(["<", tag, ">\n"]);
        match self.format.to_compact() {
            None => self.write_json(messages, out),
            Some(format) => {
                let form = write_messages(format, self.store, messages, self.catalog_naming, out)?;
                self.unportable_form = self.unportable_form.or(form);
                self.written_lists.push(messages);
            }
        }
        out.extend(["\n</", tag, ">"]);
        Ok(())
    }
}

/// Returns the range of `text`, from `min_start` on, of a block with its tags or its fence.
fn find_replaced_range(
    text: &str,
    min_start: usize,
    (open_tag, block): &TaggedBlock<'_>,
) -> Range<usize> {
    let range = open_tag.start..block.range.end.unwrap_or(text.len());
    if open_tag.is_empty() { tags::extend_over_fence(text, min_start, range) } else { range }
}
