//! Converts the raw diagnostics of a response to diagnostics with a span, a position and a fix.

use super::blocks::TaggedBlock;
use super::fixes::FixFinder;
use super::span_index::{SpanIndex, widen_to_characters};
use crate::diagnostic::{
    Anchor, Diagnostic, DiagnosticKind, ExpressHint, MessageLocation, RawDiagnostic,
    build_diagnostic, location,
};
use crate::json::Value;
use crate::json::position::Position;
use bumpalo::Bump;

/// Returns the diagnostics for `raw_diagnostics`, without duplicates and in the order of `text`.
/// `blocks` are the blocks of `text`.
pub(crate) fn build_located_diagnostics<'a>(
    arena: &Bump,
    raw_diagnostics: &[RawDiagnostic<'a>],
    text: &str,
    blocks: &[TaggedBlock<'a>],
) -> Vec<Diagnostic> {
    let locations = location::locate_diagnostics(
        raw_diagnostics,
        blocks.iter().map(|(_, block)| block.messages),
    );
    let mut spans = SpanIndex::new(arena, text, blocks);
    let mut fixes = FixFinder::new(blocks.iter().flat_map(|(_, block)| block.messages));
    let mut diagnostics = Vec::with_capacity(raw_diagnostics.len());
    for (raw, location) in raw_diagnostics.iter().zip(&locations) {
        let mut diagnostic = build_diagnostic(raw, location);
        let block = (!location.path.is_empty()).then(|| &blocks[location.list_index].1);
        let is_at_key = matches!(raw.anchor, Anchor::Key(_));
        diagnostic.span = match (raw.anchor, block) {
            (Anchor::Offset(offset), _) => Some(widen_to_characters(text, offset..offset + 1)),
            (_, None) => None,
            (_, Some(_)) => spans
                .find_spans(location.list_index, &location.path)
                .map(|member| if is_at_key { member.key } else { member.value }),
        };
        diagnostic.fix = fixes.find_in_text(raw, location, &mut spans);
        if block.is_some_and(|block| block.format.has_express_hints()) {
            add_express_hint(&mut diagnostic, raw, location, text);
        }
        diagnostics.push(diagnostic);
    }
    diagnostics
        .sort_by_key(|diagnostic| diagnostic.span.as_ref().map_or(usize::MAX, |span| span.start));
    diagnostics.dedup();
    set_positions(&mut diagnostics, text);
    diagnostics
}

/// Sets the line and column of `diagnostics`, which must be sorted by offset, in one pass over
/// `text`.
fn set_positions(diagnostics: &mut [Diagnostic], text: &str) {
    let mut position = Position::START;
    for diagnostic in diagnostics {
        if let Some(span) = &diagnostic.span {
            position = position.advance_to(text.as_bytes(), span.start);
            diagnostic.line = Some(position.line);
            diagnostic.column = Some(position.column);
        }
    }
}

/// Rewrites `diagnostic` if it would describe the compiler's output and not the model's.
fn add_express_hint(
    diagnostic: &mut Diagnostic,
    raw: &RawDiagnostic<'_>,
    location: &MessageLocation<'_>,
    text: &str,
) {
    let source = diagnostic.span.clone().map_or("", |span| &text[span]);
    let is_call = source.starts_with(char::is_alphabetic) && source.ends_with(')');
    // A call compiles to a string only if it is an inline component, which is replaced by its id.
    let is_inline_component = is_call && matches!(raw.anchor.value(), Some(Value::Str(_)));
    match raw.kind {
        DiagnosticKind::UnknownSurface { existing_ids: [], .. } => {
            ExpressHint::RootNotAssigned.apply_to(diagnostic);
        }
        DiagnosticKind::WrongType(_) | DiagnosticKind::InvalidEnumValue(_)
            if is_inline_component =>
        {
            let property_label = &location.format_label(0);
            ExpressHint::ComponentAsArgument { property_label }.apply_to(diagnostic);
        }
        _ => {}
    }
}
