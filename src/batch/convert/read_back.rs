//! Compares a new row, as a reader with default flags gets it, with the row that it replaces.
//!
//! Each block must have the messages that were written into it, and each conversation must end
//! with the same surfaces. After a migration, the surfaces must display the same text instead.
//! Comparing the state after every turn would take quadratic time, and the messages determine it.

use super::error::{ConvertError, Loss};
use crate::batch::conversation::{AppliedTurn, Choice, TurnContext, TurnHandler};
use crate::batch::parsed_turn::ParsedTurn;
use crate::diagnostic::Diagnostic;
use crate::format::Format;
use crate::format::decompile::compare_messages;
use crate::format::decompiler::compare::is_equivalent;
use crate::json::{ArenaVec, Value};
use crate::migrate::displayed_text::list_displayed_texts;
use crate::state::{Surface, SurfaceStore};

/// A turn that has been rewritten.
pub(super) struct ExpectedTurn<'a> {
    /// The index in `Record::turns`.
    pub index: usize,
    /// The messages of each of its blocks.
    pub lists: &'a [&'a [Value<'a>]],
}

/// The state of a surface at the end of a conversation.
pub(super) struct SurfaceSnapshot<'a> {
    id: &'a str,
    /// Each component, with the id of the catalog that defines it.
    components: &'a [(&'a Value<'a>, &'a str)],
    data: Value<'a>,
}

/// What a conversation ends with.
pub(super) enum ExpectedUi<'a> {
    State(&'a [SurfaceSnapshot<'a>]),
    DisplayedTexts(&'a [&'a str]),
}

impl<'a> ExpectedUi<'a> {
    pub fn from_state(store: &SurfaceStore<'a>) -> Self {
        let arena = store.arena();
        let snapshots = store.surfaces().map(|surface| {
            let graph = &surface.graph;
            let entries = graph.defined_nodes.iter().filter_map(|&node| graph.get_entry(node));
            let components = entries.map(|entry| {
                (entry.value, entry.definition.map_or("", |definition| &*definition.catalog_id))
            });
            let components = ArenaVec::from_iter_in(components, arena).into_bump_slice();
            SurfaceSnapshot { id: surface.id(), components, data: surface.data.to_value(arena) }
        });
        ExpectedUi::State(ArenaVec::from_iter_in(snapshots, arena).into_bump_slice())
    }

    pub fn from_displayed_texts(store: &SurfaceStore<'a>) -> Self {
        ExpectedUi::DisplayedTexts(list_displayed_texts(store))
    }
}

impl<'a> SurfaceSnapshot<'a> {
    fn matches_surface(&self, store: &SurfaceStore<'a>, surface: &Surface<'a>) -> bool {
        let has_component = |&(component, catalog_id): &(&Value<'a>, &str)| {
            let node = surface.graph.find_node(component.str_at("id").unwrap_or_default());
            node.and_then(|node| surface.graph.get_entry(node)).is_some_and(|entry| {
                let has_same_catalog = surface.is_implicit()
                    || entry.definition.is_none_or(|it| *it.catalog_id == *catalog_id);
                has_same_catalog && is_equivalent(component, entry.value)
            })
        };
        self.components.len() == surface.components().count()
            && self.components.iter().all(has_component)
            && self.data == surface.data.to_value(store.arena())
    }
}

pub(super) struct ReadBackHandler<'e, 'a> {
    format: Format,
    expected_turns: &'e [ExpectedTurn<'a>],
    expected_uis: &'e [ExpectedUi<'a>],
    /// The first message that differs from what was written.
    pub message_error: Option<Box<Diagnostic>>,
    /// The first surface that differs.
    pub state_error: Option<Box<Diagnostic>>,
    /// The first displayed text that differs.
    pub text_loss: Option<Diagnostic>,
}

impl<'e, 'a> ReadBackHandler<'e, 'a> {
    /// Creates a handler for a record whose `expected_turns` are in `format`.
    pub fn new(
        format: Format,
        expected_turns: &'e [ExpectedTurn<'a>],
        expected_uis: &'e [ExpectedUi<'a>],
    ) -> Self {
        ReadBackHandler {
            format,
            expected_turns,
            expected_uis,
            message_error: None,
            state_error: None,
            text_loss: None,
        }
    }

    fn compare_turn(
        &self,
        store: &SurfaceStore<'a>,
        expected: &ExpectedTurn<'a>,
        actual: &ParsedTurn<'a>,
    ) -> Result<(), Box<Diagnostic>> {
        let mut actual_lists = actual.iter_message_lists();
        for list in expected.lists {
            let actual_list = actual_lists.next().unwrap_or_default();
            match self.format.to_compact() {
                Some(format) => compare_messages(format, store, list, actual_list)?,
                None if *list == actual_list => {}
                None => return Err(ConvertError::DifferentMessages.into()),
            }
        }
        match actual_lists.next() {
            Some(_) => Err(ConvertError::DifferentMessages.into()),
            None => Ok(()),
        }
    }
}

impl<'a> TurnHandler<'a> for ReadBackHandler<'_, 'a> {
    const REPORTS_WARNINGS: bool = false;

    fn after_turn(
        &mut self,
        store: &SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        applied: &AppliedTurn<'a>,
    ) {
        let [expected, later_turns @ ..] = self.expected_turns else { return };
        if expected.index != turn.index || self.message_error.is_some() {
            return;
        }
        self.expected_turns = later_turns;
        let actual = ParsedTurn { content: turn.content, blocks: applied.blocks };
        self.message_error = self.compare_turn(store, expected, &actual).err();
        // The verdict has no errors of a history turn.
        if applied.is_rejected && turn.is_history {
            self.state_error.get_or_insert_with(|| ConvertError::DifferentMessages.into());
        }
    }

    fn after_conversation(&mut self, store: &mut SurfaceStore<'a>, _: Choice) {
        let error = match self.expected_uis.split_off_first() {
            Some(ExpectedUi::State(snapshots)) => find_different_surface(store, snapshots)
                .map(|surface_id| ConvertError::DifferentSurface { surface_id }),
            Some(ExpectedUi::DisplayedTexts(texts)) => {
                let loss = find_different_text(texts, list_displayed_texts(store));
                self.text_loss = self.text_loss.take().or(loss.map(Diagnostic::from));
                None
            }
            None => Some(ConvertError::DifferentMessages),
        };
        self.state_error = self.state_error.take().or(error.map(Box::from));
    }
}

/// Returns the id of the first surface that only one side has, or that differs.
fn find_different_surface<'a>(
    store: &SurfaceStore<'a>,
    snapshots: &[SurfaceSnapshot<'a>],
) -> Option<&'a str> {
    let mut surfaces = store.surfaces();
    for snapshot in snapshots {
        let surface = surfaces.next().filter(|surface| surface.id() == snapshot.id);
        if !surface.is_some_and(|surface| snapshot.matches_surface(store, surface)) {
            return Some(snapshot.id);
        }
    }
    surfaces.next().map(Surface::id)
}

fn find_different_text<'a>(old_texts: &[&'a str], new_texts: &[&'a str]) -> Option<Loss<'a>> {
    let get_pair = |index| (old_texts.get(index).copied(), new_texts.get(index).copied());
    let mut pairs = (0..old_texts.len().max(new_texts.len())).map(get_pair);
    let (old, new) = pairs.find(|(old, new)| old != new)?;
    Some(Loss::DisplayedText { old: old.unwrap_or_default(), new: new.unwrap_or_default() })
}
