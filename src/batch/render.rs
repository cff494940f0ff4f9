//! Resolves the surfaces of a record to the trees that a renderer displays.

use super::checker::Checker;
use super::conversation::{AppliedTurn, Choice, TurnContext, TurnHandler, apply_turns};
use super::rejected_surfaces::{collect_surface_ids, resolve_rejected_turn};
use super::verdict::Verdict;
use crate::diagnostic::escape::escape_controls_as_json;
use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::input::Record;
use crate::json::memory_limit::charge_serialization;
use crate::json::write::{self, ObjectWriter};
use crate::json::{ArenaVec, Member, Value};
use crate::resolve::{OutputBudget, Resolver, outline, resolve_surface};
use crate::state::SurfaceStore;
use bumpalo::Bump;

/// Output up to about this many bytes is not charged to the memory limit, which would take a pass.
const MAX_UNCHARGED_UNITS: usize = 64 << 10;

/// Checks records as a [`Checker`] does, and resolves the surfaces that exist after the last turn.
///
/// ```
/// use a2ui_batch::render::Renderer;
/// use a2ui_batch::{Arena, Catalogs, Checker, Record, Turn, resolve::Resolver};
///
/// let turns = [Turn::Text(r#"{"version": "1.0", "createSurface": {"surfaceId": "s",
///     "catalogId": "https://a2ui.org/specification/v1_0/catalogs/basic/catalog.json",
///     "components": [{"id": "root", "component": "Text", "text": "Hello"}]}}"#)];
/// let (renderer, arena) = (Renderer::new(Checker::new(Catalogs::basic()), Resolver::new()), Arena::new());
/// let mut text = String::new();
/// renderer.render_record(&arena, &Record::new(&turns)).write_outline(0, &mut text);
/// assert_eq!(text, "surface s\n  Text #root \"Hello\"\n");
/// ```
#[derive(Clone, Debug)]
pub struct Renderer {
    checker: Checker,
    resolver: Resolver,
}

/// What one record displays after its last turn. A surface that a rejected turn was the last to
/// name is shown as far as that turn can be applied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendering<'a> {
    /// The verdict, with the lint warnings.
    pub verdict: Verdict,
    /// `{ID: {"data", "tree"}}`, oldest first.
    pub surfaces: Value<'a>,
}

impl Renderer {
    /// Creates a renderer. It always lints, whatever `checker.lint` is.
    pub fn new(mut checker: Checker, resolver: Resolver) -> Self {
        // Resolving finds the same warnings as the checker's lint pass.
        checker.lint = false;
        Renderer { checker, resolver }
    }

    /// Returns what `record` displays, allocated in `arena`.
    ///
    /// If each turn starts with no surfaces, the result has the surfaces of all turns, and of two
    /// with the same id the later one. All of a provider's choices are checked, and the first is
    /// displayed.
    pub fn render_record<'a>(&'a self, arena: &'a Bump, record: &Record<'a>) -> Rendering<'a> {
        self.render_turns(arena, record, RejectedTurnMode::DisplayLatest)
    }

    /// Like `render_record`, but displays the first rejected turn even if a later one replaces it.
    pub(crate) fn render_with_rejected_turn<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
    ) -> Rendering<'a> {
        self.render_turns(arena, record, RejectedTurnMode::DisplayFirst)
    }

    fn render_turns<'a>(
        &'a self,
        arena: &'a Bump,
        record: &Record<'a>,
        rejected_turn_mode: RejectedTurnMode,
    ) -> Rendering<'a> {
        let total_turn_count = record.turns.as_ref().map_or(0, |turns| turns.len());
        let mut handler = RenderHandler {
            resolver: &self.resolver,
            rejected_turn_mode,
            budget: OutputBudget::INITIAL,
            surfaces: ArenaVec::new_in(arena),
            rejected_surfaces: Vec::new(),
            rejected_budget: OutputBudget::INITIAL,
            rejected_turn_count: 0,
            turn_count: record.restarts.first().copied().unwrap_or(total_turn_count),
        };
        let verdict = apply_turns(&self.checker, arena, record, &mut handler);
        let mut surfaces = handler.surfaces;
        surfaces.extend(handler.rejected_surfaces);
        Rendering { verdict, surfaces: Value::from_members(arena, surfaces.into_bump_slice_mut()) }
    }
}

/// How many rejected turns are resolved before the last turn. Each costs the size of its surfaces.
const MAX_RESOLVED_REJECTED_TURNS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum RejectedTurnMode {
    DisplayLatest,
    DisplayFirst,
}

struct RenderHandler<'a> {
    resolver: &'a Resolver,
    rejected_turn_mode: RejectedTurnMode,
    /// Shared by all conversations of the record.
    budget: OutputBudget,
    surfaces: ArenaVec<'a, Member<'a>>,
    /// What rejected turns would have displayed. These take the place of those in `surfaces`.
    rejected_surfaces: Vec<Member<'a>>,
    /// Separate from `budget`, so that a rejected turn cannot cause a lint of another.
    rejected_budget: OutputBudget,
    rejected_turn_count: usize,
    /// The number of turns of the first choice.
    turn_count: usize,
}

impl<'a> TurnHandler<'a> for RenderHandler<'a> {
    fn after_turn(
        &mut self,
        store: &SurfaceStore<'a>,
        turn: &TurnContext<'a>,
        applied: &AppliedTurn<'a>,
    ) {
        let is_settled = match self.rejected_turn_mode {
            RejectedTurnMode::DisplayLatest => turn.index >= self.turn_count,
            RejectedTurnMode::DisplayFirst => self.rejected_turn_count > 0,
        };
        if is_settled {
            return;
        }
        if !applied.is_rejected {
            if !self.rejected_surfaces.is_empty() {
                let ids = collect_surface_ids(turn, applied);
                self.rejected_surfaces.retain(|surface| !ids.contains(surface.key));
            }
            return;
        }
        let is_last = turn.index + 1 == self.turn_count;
        if !turn.is_history && (is_last || self.rejected_turn_count < MAX_RESOLVED_REJECTED_TURNS) {
            self.rejected_turn_count += 1;
            let budget = &mut self.rejected_budget;
            let surfaces = resolve_rejected_turn(self.resolver, store, turn, applied, budget);
            for surface in &surfaces {
                charge_serialization(store.arena(), &surface.value, 0);
            }
            self.rejected_surfaces.extend(surfaces);
        }
    }

    fn after_conversation(&mut self, store: &mut SurfaceStore<'a>, choice: Choice) {
        let previous_count = self.surfaces.len();
        let lints = resolve_surfaces(self.resolver, store, &mut self.budget, &mut self.surfaces);
        for (value, kind) in lints {
            store.diagnostics_mut().add_at_value(value, kind);
        }
        // An alternative choice is resolved only for its lints.
        if choice == Choice::Alternative {
            self.surfaces.truncate(previous_count);
        }
    }
}

/// Appends `ID: {"data", "tree"}` to `surfaces` for each surface of `store`. Returns the lints,
/// each with the value that it refers to.
fn resolve_surfaces<'a>(
    resolver: &'a Resolver,
    store: &SurfaceStore<'a>,
    budget: &mut OutputBudget,
    surfaces: &mut ArenaVec<'a, Member<'a>>,
) -> Vec<(&'a Value<'a>, DiagnosticKind<'a>)> {
    let arena = store.arena();
    let mut lints = Vec::new();
    for surface in store.surfaces() {
        let resolved = resolve_surface(resolver, arena, store, surface, budget);
        let value = Value::from_pairs(arena, [("data", resolved.data), ("tree", resolved.tree)]);
        if budget.spent_units() > MAX_UNCHARGED_UNITS {
            charge_serialization(arena, &value, 0);
        }
        surfaces.push(Member { key: surface.id(), value });
        lints.extend(resolved.lints.iter().map(|finding| finding.to_warning(arena)));
    }
    lints
}

impl Rendering<'_> {
    /// Appends `{"id", "surfaces", "status", "errors", "warnings"}` for `record`.
    pub fn write_json(&self, record: &Record<'_>, out: &mut String) {
        let start = out.len();
        let mut fields = ObjectWriter::new(out);
        record.write_id(fields.write_key("id"));
        write::write_compact(fields.write_key("surfaces"), &self.surfaces);
        fields.write_literal("status", self.verdict.status.name());
        fields.write_list("errors", &self.verdict.errors, Diagnostic::write_json);
        fields.write_list("warnings", &self.verdict.warnings, Diagnostic::write_json);
        fields.finish();
        escape_controls_as_json(out, start);
    }

    /// Appends a line for each surface and node, indented by `indent` levels. The text has no control
    /// character but its line endings, and is not escaped for HTML.
    pub fn write_outline(&self, indent: usize, out: &mut String) {
        for Member { key, value } in self.surfaces.members() {
            outline::write_surface(out, key, value.get("tree").unwrap_or(&Value::Null), indent);
        }
    }
}
