//! The protocol's regular expressions: a subset of ECMAScript's syntax that has lookahead, and
//! rejects patterns that could backtrack catastrophically in a browser.
//!
//! The matcher never backtracks. It propagates the set of all candidate positions from the end of
//! the pattern to its start, so a lookahead is one more such set. Every step is charged to the
//! budget, and the syntax tree is matched directly, without compilation.

mod backtracking;
mod cost;
mod syntax;

use super::budget::OutputBudget;
use crate::diagnostic::lint_diagnostic::RegexError;
use regex_syntax::hir::ClassUnicode;

pub(super) const MAX_PATTERN_CHARS: usize = 256;

pub(super) const MAX_INPUT_CHARS: usize = 4096;

enum Node {
    Class(ClassUnicode),
    Start,
    End,
    WordBoundary { is_negated: bool },
    Lookahead { inner: Box<Node>, is_negated: bool },
    Repetition { inner: Box<Node>, min: u16, max: Option<u16> },
    Sequence(Vec<Node>),
    Alternation(Vec<Node>),
}

pub(super) struct Regex(Node);

impl Regex {
    /// Parses `pattern`. Returns an error if renderers reject it.
    pub fn new(pattern: &str) -> Result<Regex, RegexError> {
        if pattern.chars().nth(MAX_PATTERN_CHARS).is_some() {
            return Err(RegexError::TooLong);
        }
        let root = syntax::parse_pattern(pattern)?;
        backtracking::validate_backtracking(&root)?;
        if cost::is_too_costly(&root) {
            return Err(RegexError::TooCostly);
        }
        Ok(Regex(root))
    }

    /// Whether a substring of `input` matches. The result is meaningless if `budget` is exhausted.
    pub fn is_match(&self, input: &[char], budget: &mut OutputBudget) -> bool {
        !Matcher { input, budget }.find_all_starts(&self.0).is_empty()
    }
}

/// Positions between characters, in ascending order.
type PositionSet = Vec<usize>;

struct Matcher<'m> {
    input: &'m [char],
    budget: &'m mut OutputBudget,
}

impl Matcher<'_> {
    /// Returns every position at which a match of `node` starts.
    fn find_all_starts(&mut self, node: &Node) -> PositionSet {
        self.find_starts(node, (0..=self.input.len()).collect())
    }

    /// Returns the start positions of the matches of `node` that end at one of `positions`.
    fn find_starts(&mut self, node: &Node, mut positions: PositionSet) -> PositionSet {
        if positions.is_empty() || !self.budget.try_spend(8 + positions.len()) {
            return PositionSet::new();
        }
        let input = self.input;
        match node {
            Node::Class(class) => positions.retain_mut(|position| {
                *position = position.wrapping_sub(1);
                input.get(*position).is_some_and(|&character| class_contains(class, character))
            }),
            Node::Start => positions.retain(|&position| position == 0),
            Node::End => positions.retain(|&position| position == input.len()),
            Node::WordBoundary { is_negated } => {
                positions.retain(|&position| is_word_boundary(input, position) != *is_negated);
            }
            Node::Lookahead { inner, is_negated } => {
                let starts = self.find_all_starts(inner);
                positions.retain(|position| starts.binary_search(position).is_ok() != *is_negated);
            }
            Node::Repetition { inner, min, max } => {
                positions = self.find_repetition_starts(inner, *min, *max, positions);
            }
            Node::Sequence(nodes) => {
                for node in nodes.iter().rev() {
                    positions = self.find_starts(node, positions);
                }
            }
            Node::Alternation(branches) => {
                let mut starts = PositionSet::new();
                for branch in branches {
                    starts.extend(self.find_starts(branch, positions.clone()));
                }
                starts.sort();
                starts.dedup();
                positions = starts;
            }
        }
        positions
    }

    fn find_repetition_starts(
        &mut self,
        inner: &Node,
        min: u16,
        max: Option<u16>,
        mut positions: PositionSet,
    ) -> PositionSet {
        for _ in 0..min {
            positions = self.find_starts(inner, positions);
            if positions.is_empty() {
                return positions;
            }
        }
        self.budget.try_spend(self.input.len());
        // Revisiting a position, with fewer iterations left, reaches no new position.
        let mut is_visited = vec![false; self.input.len() + 1];
        for _ in 0..=max.map_or(u16::MAX, |max| max - min) {
            positions.retain(|&position| !is_visited[position]);
            for &position in &positions {
                is_visited[position] = true;
            }
            positions = self.find_starts(inner, positions);
            if positions.is_empty() {
                break;
            }
        }
        (0..is_visited.len()).filter(|&position| is_visited[position]).collect()
    }
}

fn is_word_boundary(input: &[char], position: usize) -> bool {
    let is_word_character = |index: usize| {
        input
            .get(index)
            .is_some_and(|&character| character.is_ascii_alphanumeric() || character == '_')
    };
    is_word_character(position.wrapping_sub(1)) != is_word_character(position)
}

fn class_contains(class: &ClassUnicode, character: char) -> bool {
    let ranges = class.ranges();
    let index = ranges.partition_point(|range| range.end() < character);
    ranges.get(index).is_some_and(|range| range.start() <= character)
}
