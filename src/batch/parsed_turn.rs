//! Locates raw diagnostics in the turns that they refer to.

use crate::diagnostic::{Diagnostic, RawDiagnostic, build_diagnostic, location};
use crate::format::Format;
use crate::input::Turn;
use crate::json::Value;
use crate::json::memory_limit::charge_memory;
use crate::response::blocks::TaggedBlock;
use crate::response::diagnostic_spans::build_located_diagnostics;
use crate::response::fixes::FixFinder;
use crate::state::SurfaceStore;
use bumpalo::Bump;

/// An estimate of the heap that a diagnostic takes, in the verdict and as output.
const BYTES_PER_DIAGNOSTIC: usize = 2048;

const NULL_PADDING_HELP: &str = "remove it; an export from Arrow, such as Hugging Face's to_json, \
    pads objects with null, and then the Parquet file has what the model wrote";

/// A turn and its blocks, kept so that warnings found after later turns can be located in it.
pub(super) struct ParsedTurn<'a> {
    pub content: Turn<'a>,
    pub blocks: &'a [TaggedBlock<'a>],
}

impl<'a> ParsedTurn<'a> {
    /// Returns the messages of each block, or else the one list that the turn was stored as.
    pub fn iter_message_lists(&self) -> impl Iterator<Item = &'a [Value<'a>]> + use<'a> {
        let stored = match self.content {
            Turn::Messages(messages) => Some(messages),
            Turn::Text(_) | Turn::Chunks(..) => None,
        };
        self.blocks.iter().map(|(_, block)| block.messages).chain(stored)
    }

    /// Returns whether the turn may define components that an error kept from reaching `store`.
    #[cold]
    pub fn has_unapplied_components(&self, store: &SurfaceStore<'_>) -> bool {
        // A compact format omits the components that fail to compile.
        let is_compact = self.blocks.iter().any(|(_, block)| block.format != Format::Json);
        store.diagnostics().are_cascading_errors_suppressed()
            && (is_compact || self.iter_message_lists().flatten().any(contains_component))
    }

    /// Formats and locates `raw_diagnostics`, and sets the turn of each to `turn_number`.
    pub fn build_diagnostics(
        &self,
        arena: &Bump,
        raw_diagnostics: &[RawDiagnostic<'a>],
        turn_number: usize,
    ) -> Vec<Diagnostic> {
        charge_memory(arena, BYTES_PER_DIAGNOSTIC * raw_diagnostics.len());
        let mut diagnostics = match self.content.text() {
            Some(text) => build_located_diagnostics(arena, raw_diagnostics, text, self.blocks),
            None => self.build_stored_diagnostics(raw_diagnostics),
        };
        for diagnostic in &mut diagnostics {
            diagnostic.turn = Some(turn_number);
        }
        diagnostics
    }

    /// Messages that were stored as JSON may have been exported from a table, which adds nulls.
    fn build_stored_diagnostics(&self, raw_diagnostics: &[RawDiagnostic<'a>]) -> Vec<Diagnostic> {
        let locations = location::locate_diagnostics(raw_diagnostics, self.iter_message_lists());
        let messages = self.iter_message_lists().next().unwrap_or_default();
        let mut fixes = FixFinder::new(messages.iter());
        let mut diagnostics = Vec::with_capacity(raw_diagnostics.len());
        for (raw, location) in raw_diagnostics.iter().zip(&locations) {
            let diagnostic = diagnostics.push_mut(build_diagnostic(raw, location));
            diagnostic.fix = fixes.find_in_messages(raw, location, messages);
            if matches!(raw.anchor.value(), Some(Value::Null)) {
                diagnostic.help = Some(NULL_PADDING_HELP.into());
                diagnostic.option_help = None;
            }
        }
        diagnostics
    }
}

/// Returns whether `value`, which need not be a message, has a component at any depth.
fn contains_component(value: &Value<'_>) -> bool {
    value.get("component").is_some()
        || value.get("components").is_some_and(|components| components.children().next().is_some())
        || value.children().any(contains_component)
}

/// Adds the warnings that `store` got after its last turn to `warnings`, each under the one of
/// `turns` that contains its value. `first_number` is the number of the first of `turns`.
pub(super) fn add_conversation_warnings<'a>(
    store: &SurfaceStore<'a>,
    turns: &[ParsedTurn<'a>],
    first_number: usize,
    warnings: &mut Vec<Diagnostic>,
) {
    let mut turn_index_by_list = Vec::new();
    for (turn_index, turn) in turns.iter().enumerate() {
        turn_index_by_list.extend(turn.iter_message_lists().map(|_| turn_index));
    }
    let raw_warnings = &store.diagnostics().warnings;
    let locations = location::locate_diagnostics(
        raw_warnings,
        turns.iter().flat_map(ParsedTurn::iter_message_lists),
    );
    let mut warnings_by_turn: Vec<_> = locations
        .iter()
        .map(|location| turn_index_by_list.get(location.list_index).copied().unwrap_or(0))
        .zip(raw_warnings.iter().copied())
        .collect();
    warnings_by_turn.sort_by_key(|(turn_index, _)| *turn_index);
    for group in warnings_by_turn.chunk_by(|left, right| left.0 == right.0) {
        let turn_index = group[0].0;
        let turn_warnings: Vec<_> = group.iter().map(|(_, warning)| *warning).collect();
        let number = first_number + turn_index;
        warnings.extend(turns[turn_index].build_diagnostics(store.arena(), &turn_warnings, number));
    }
    warnings.sort_by_key(|warning| warning.turn);
}
