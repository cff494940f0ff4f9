//! One pass over the text of a turn: selects fixes that do not overlap, and applies them.

use super::change::Change;
use crate::diagnostic::{Code, Diagnostic, Edit, Fix, Safety, Stage};
use crate::json::position::Position;
use std::collections::BTreeMap;

/// Returns those of `diagnostics` to fix in this pass. They have the least safety of any, up to
/// `max_safety`. Syntax and versions go first, as other errors may only follow from them.
pub(super) fn select_diagnostics<'d>(
    diagnostics: impl Iterator<Item = &'d Diagnostic>,
    max_safety: Safety,
) -> Vec<(&'d Diagnostic, &'d Fix)> {
    let compute_priority = |(diagnostic, fix): &(&Diagnostic, &Fix)| {
        (fix.safety, diagnostic.stage != Stage::Syntax, diagnostic.code != Code::BadVersion)
    };
    let with_fixes =
        diagnostics.filter_map(|diagnostic| Some((diagnostic, diagnostic.fix.as_ref()?)));
    let mut selected: Vec<_> = with_fixes.filter(|(_, fix)| fix.safety <= max_safety).collect();
    let first_priority = selected.iter().map(compute_priority).min();
    selected.retain(|entry| Some(compute_priority(entry)) == first_priority);
    selected
}

/// Returns `text` with `fixes` applied, and appends their edits to `changes`. A fix that overlaps
/// an earlier one is left for the next pass.
pub(super) fn apply_fixes(
    text: &str,
    fixes: &[(&Diagnostic, &Fix)],
    pass: usize,
    changes: &mut Vec<Change>,
) -> String {
    let mut edits_by_start: BTreeMap<usize, (&Edit, &Diagnostic, Safety)> = BTreeMap::new();
    for &(diagnostic, fix) in fixes {
        let is_free = |Edit { span, .. }: &Edit| {
            let previous = edits_by_start.range(..span.end.max(span.start + 1)).next_back();
            previous.is_none_or(|(&start, (other, ..))| {
                start < span.start && other.span.end <= span.start
            })
        };
        if fix.edits.iter().all(is_free) {
            for edit in &fix.edits {
                edits_by_start.insert(edit.span.start, (edit, diagnostic, fix.safety));
            }
        }
    }
    let mut fixed = String::with_capacity(text.len() + 64);
    let mut copied_offset = 0;
    let mut position = Position::START;
    for (start, (edit, diagnostic, safety)) in edits_by_start {
        fixed.push_str(&text[copied_offset..start]);
        fixed.push_str(&edit.text);
        copied_offset = edit.span.end;
        position = position.advance_to(text.as_bytes(), start);
        changes.push(Change {
            turn: diagnostic.turn.unwrap_or(0),
            pass,
            code: diagnostic.code,
            message: diagnostic.message.clone(),
            safety,
            edit: edit.clone(),
            line: position.line,
            column: position.column,
            old_text: text[edit.span.clone()].into(),
        });
    }
    fixed.push_str(&text[copied_offset..]);
    fixed
}
