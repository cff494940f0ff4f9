//! Detects the forms of pattern that renderers reject because of catastrophic backtracking.

use super::Node;
use crate::diagnostic::lint_diagnostic::RegexError;
use regex_syntax::hir::ClassUnicode;

pub(super) fn validate_backtracking(node: &Node) -> Result<(), RegexError> {
    match node {
        Node::Repetition { inner, max: None | Some(2..), .. }
            if has_unbounded_repetition(inner) =>
        {
            Err(RegexError::NestedUnboundedRepetition)
        }
        Node::Repetition { inner, max: None, .. } if has_overlapping_branches(inner) => {
            Err(RegexError::OverlappingBranches)
        }
        Node::Repetition { inner, max: None | Some(2..), .. }
            if can_match_empty(inner)
                && !collect_characters(inner, MatchPosition::First).ranges().is_empty() =>
        {
            Err(RegexError::RepeatedOptionalGroup)
        }
        Node::Sequence(nodes) if has_overlapping_repetitions(nodes) => {
            Err(RegexError::OverlappingRepetitions)
        }
        _ => get_children(node).iter().try_for_each(validate_backtracking),
    }
}

fn get_children(node: &Node) -> &[Node] {
    match node {
        Node::Lookahead { inner, .. } | Node::Repetition { inner, .. } => {
            std::slice::from_ref(inner)
        }
        Node::Sequence(nodes) | Node::Alternation(nodes) => nodes,
        _ => &[],
    }
}

fn has_unbounded_repetition(node: &Node) -> bool {
    matches!(node, Node::Repetition { max: None, .. })
        || get_children(node).iter().any(has_unbounded_repetition)
}

pub(super) fn can_match_empty(node: &Node) -> bool {
    match node {
        Node::Class(_) => false,
        Node::Repetition { inner, min, .. } => *min == 0 || can_match_empty(inner),
        Node::Sequence(nodes) => nodes.iter().all(can_match_empty),
        Node::Alternation(nodes) => nodes.iter().any(can_match_empty),
        _ => true,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MatchPosition {
    First,
    Any,
}

/// Returns the characters that a match of `node` can have at `position`.
pub(super) fn collect_characters(node: &Node, position: MatchPosition) -> ClassUnicode {
    let mut characters = ClassUnicode::empty();
    match node {
        Node::Class(class) => characters.union(class),
        Node::Lookahead { .. } | Node::Repetition { max: Some(0), .. } => {}
        _ => {
            for child in get_children(node) {
                characters.union(&collect_characters(child, position));
                if position == MatchPosition::First
                    && matches!(node, Node::Sequence(_))
                    && !can_match_empty(child)
                {
                    break;
                }
            }
        }
    }
    characters
}

pub(super) fn classes_intersect(left: &ClassUnicode, right: &ClassUnicode) -> bool {
    let mut intersection = left.clone();
    intersection.intersect(right);
    !intersection.ranges().is_empty()
}

/// Whether `node` is an alternation in which two branches can start with the same character.
pub(super) fn has_overlapping_branches(node: &Node) -> bool {
    let Node::Alternation(branches) = node else { return false };
    let mut earlier_characters = ClassUnicode::empty();
    for branch in branches {
        let first_characters = collect_characters(branch, MatchPosition::First);
        if classes_intersect(&earlier_characters, &first_characters) {
            return true;
        }
        earlier_characters.union(&first_characters);
    }
    false
}

/// Whether two unbounded repetitions in `nodes` can be adjacent and match the same character.
fn has_overlapping_repetitions(nodes: &[Node]) -> bool {
    // The characters of the unbounded repetitions that can directly precede `node`.
    let mut preceding_characters = ClassUnicode::empty();
    for node in nodes {
        let characters = match node {
            Node::Repetition { max: None, .. } => collect_characters(node, MatchPosition::Any),
            _ => ClassUnicode::empty(),
        };
        if classes_intersect(&characters, &preceding_characters) {
            return true;
        }
        if can_match_empty(node) {
            preceding_characters.union(&characters);
        } else {
            preceding_characters = characters;
        }
    }
    false
}
