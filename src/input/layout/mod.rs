//! Finds the model's turns in a row, or in the rows of one conversation.
//!
//! To add a layout, implement a trait of [`interface`] in a file of its own, add it to the
//! registry in [`rows`] or [`events`], and add a fixture to `tests/inputs/`.

mod activities;
mod answer;
mod built_turn;
mod call_log;
mod content;
mod copies;
mod embedded;
mod events;
mod failure;
mod fields;
mod finish;
mod fragment;
mod interface;
mod json_patch;
mod outcome;
mod output_shape;
mod prompt;
mod reading;
mod registry;
mod rows;
mod speaker;
mod stream_items;
mod streamed_choices;
mod tagged_tool_calls;
mod task_output;
#[cfg(test)]
mod testing;
mod tool_calls;
mod tool_results;
mod transcript;
mod turn_builder;
mod unread;
mod value_hash;

#[cfg(feature = "traffic")]
pub(super) use activities::is_surface as is_surface_activity;
pub(super) use fields::{TRANSCRIPT_FIELDS, is_messages, is_output_column};
pub(super) use prompt::{PROMPT_FIELDS, extract_prompts};
pub(super) use reading::{find_id, holds_rows, read_conversation, read_nested_row, read_row};
pub(super) use registry::{
    EVENT_PROBE_ROW_COUNT, NESTED_ROWS_KEY, detect_framing, find_membership,
    find_nested_conversation, has_layout, is_read_column, is_separate_row, needs_grouping,
};
pub(super) use rows::inspect::{is_log_entry, is_sample_entry};
pub(super) use speaker::is_system_name;
pub(super) use unread::NON_OUTPUT_KEYS;
#[cfg(feature = "traffic")]
pub(crate) use value_hash::hash_value;
