//! Estimates the steps that a backtracking matcher needs for the longest input.
//!
//! Renderers reject a pattern that is worse than quadratic, such as `^\S+@\S+\.\S+$`. The estimate
//! is never above theirs, so it rejects no pattern that they accept.

use super::backtracking::{MatchPosition, can_match_empty, classes_intersect, collect_characters};
use super::{MAX_INPUT_CHARS, Node};
use regex_syntax::hir::ClassUnicode;

const INPUT_LENGTH: f64 = MAX_INPUT_CHARS as f64;

const MAX_STEP_COUNT: f64 = 4.0 * INPUT_LENGTH * INPUT_LENGTH;

#[derive(Clone, Copy)]
struct Cost {
    /// The steps of one attempt to match a node.
    step_count: f64,
    /// How often one attempt makes the matcher try the rest of the pattern.
    retry_count: f64,
}

/// What can come after a node.
#[derive(Clone)]
struct Successors {
    characters: ClassUnicode,
    has_lookahead: bool,
}

impl Successors {
    fn none() -> Self {
        Successors { characters: ClassUnicode::empty(), has_lookahead: false }
    }

    fn add_node(&mut self, node: &Node) {
        self.characters.union(&collect_characters(node, MatchPosition::First));
        self.has_lookahead |= matches!(node, Node::Lookahead { .. });
    }

    /// Returns whether they can match a character that `node` has at `position` and gives back.
    fn overlaps_node(&self, node: &Node, position: MatchPosition) -> bool {
        self.has_lookahead
            || classes_intersect(&collect_characters(node, position), &self.characters)
    }
}

/// Returns whether renderers reject the pattern `root` for its cost.
pub(super) fn is_too_costly(root: &Node) -> bool {
    let start_count = if is_anchored(root) { 1.0 } else { INPUT_LENGTH };
    start_count * estimate_cost(root, &Successors::none()).step_count > MAX_STEP_COUNT
}

fn is_anchored(node: &Node) -> bool {
    match node {
        Node::Start => true,
        Node::Sequence(nodes) => nodes.first().is_some_and(is_anchored),
        Node::Alternation(branches) => branches.iter().all(is_anchored),
        Node::Repetition { inner, min: 1.., .. } => is_anchored(inner),
        _ => false,
    }
}

fn estimate_cost(node: &Node, successors: &Successors) -> Cost {
    match node {
        Node::Sequence(nodes) => estimate_sequence(nodes, successors.clone()),
        Node::Alternation(branches) => estimate_alternation(node, branches, successors),
        Node::Repetition { inner, min, max } if *max != Some(0) => {
            estimate_repetition(inner, *min, *max, successors.clone())
        }
        Node::Lookahead { inner, .. } => {
            let step_count = estimate_cost(inner, &Successors::none()).step_count;
            Cost { step_count, retry_count: 1.0 }
        }
        // The steps of single characters are negligible, however often they are tried.
        _ => Cost { step_count: 0.0, retry_count: 1.0 },
    }
}

fn estimate_sequence(nodes: &[Node], mut successors: Successors) -> Cost {
    let mut suffix = Cost { step_count: 0.0, retry_count: 1.0 };
    for node in nodes.iter().rev() {
        let cost = estimate_cost(node, &successors);
        suffix.step_count = cost.step_count + cost.retry_count * suffix.step_count;
        suffix.retry_count *= cost.retry_count;
        if !can_match_empty(node) {
            successors = Successors::none();
        }
        successors.add_node(node);
    }
    // This one step decides for a pattern that is exactly at the limit without it.
    if nodes.iter().any(|node| matches!(node, Node::Class(_))) {
        suffix.step_count += 1.0;
    }
    suffix
}

/// If the next character does not select one of `branches`, each of them is tried.
fn estimate_alternation(alternation: &Node, branches: &[Node], successors: &Successors) -> Cost {
    let is_ambiguous = super::backtracking::has_overlapping_branches(alternation)
        || (can_match_empty(alternation)
            && successors.overlaps_node(alternation, MatchPosition::First));
    let combine = if is_ambiguous { std::ops::Add::add } else { f64::max };
    let mut total = Cost { step_count: 0.0, retry_count: 0.0 };
    for branch in branches {
        let cost = estimate_cost(branch, successors);
        total.step_count = combine(total.step_count, cost.step_count);
        total.retry_count = combine(total.retry_count, cost.retry_count);
    }
    total
}

fn estimate_repetition(
    inner: &Node,
    min: u16,
    max: Option<u16>,
    mut successors: Successors,
) -> Cost {
    let gives_back = successors.overlaps_node(inner, MatchPosition::Any);
    if max != Some(1) {
        successors.add_node(inner);
    }
    let body = estimate_cost(inner, &successors);
    let max_count = max.map_or(INPUT_LENGTH, |max| f64::from(max).min(INPUT_LENGTH));
    let length_count = match max {
        _ if !gives_back => 1.0,
        Some(max) => (f64::from(max - min) + 1.0).min(INPUT_LENGTH),
        None => INPUT_LENGTH,
    };
    // Each iteration multiplies the ways in which an ambiguous body can match.
    let path_count = body.retry_count.powf(max_count).min(2.0 * MAX_STEP_COUNT);
    let iteration_count = if body.retry_count > 1.0 { path_count } else { max_count };
    Cost {
        step_count: iteration_count * body.step_count.max(1.0),
        retry_count: path_count * length_count,
    }
}
