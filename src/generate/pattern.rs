//! Writes a string that matches the `pattern` of a schema.

use super::vocabulary::choose_item;
use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

/// How many more times than its minimum a repetition may match.
const MAX_EXTRA_REPETITIONS: u32 = 6;

/// How many nodes of a pattern are visited for one string, since repetitions multiply.
const MAX_STEP_COUNT: usize = 10_000;

/// Returns a string that matches `pattern`, except that assertions such as `\b` are ignored.
/// Returns `None` if `pattern` has lookaround or a backreference, or needs too long a string.
pub(super) fn sample_pattern(rng: &mut Rng, pattern: &str) -> Option<String> {
    let mut sampler = PatternSampler { rng, text: String::new(), remaining_steps: MAX_STEP_COUNT };
    sampler.write_match(&regex_syntax::parse(pattern).ok()?)?;
    Some(sampler.text)
}

struct PatternSampler<'r> {
    rng: &'r mut Rng,
    text: String,
    remaining_steps: usize,
}

impl PatternSampler<'_> {
    fn write_match(&mut self, node: &Hir) -> Option<()> {
        self.remaining_steps = self.remaining_steps.checked_sub(1)?;
        match node.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => self.text.push_str(str::from_utf8(&literal.0).ok()?),
            HirKind::Class(class) => {
                let character = choose_character(self.rng, class)?;
                self.text.push(character);
            }
            HirKind::Repetition(repetition) => {
                let limit = repetition.min.saturating_add(MAX_EXTRA_REPETITIONS);
                let max = repetition.max.map_or(limit, |max| max.min(limit));
                for _ in 0..self.rng.u32(repetition.min..=max) {
                    self.write_match(&repetition.sub)?;
                }
            }
            HirKind::Capture(capture) => self.write_match(&capture.sub)?,
            HirKind::Concat(parts) => {
                for part in parts {
                    self.write_match(part)?;
                }
            }
            HirKind::Alternation(branches) => {
                let index = self.rng.u32(..branches.len() as u32);
                self.write_match(&branches[index as usize])?;
            }
        }
        Some(())
    }
}

/// Prefers an ASCII letter or digit, on which the dialects of regular expressions agree.
fn choose_character(rng: &mut Rng, class: &Class) -> Option<char> {
    let Class::Unicode(class) = class else { return None };
    let ranges = class.ranges();
    let printable = ranges.iter().flat_map(|range| range.start().max(' ')..=range.end().min('~'));
    let alphanumeric: Vec<_> = printable.clone().filter(char::is_ascii_alphanumeric).collect();
    if alphanumeric.is_empty() {
        return printable.chain(ranges.first().map(|range| range.start())).next();
    }
    Some(choose_item(rng, &alphanumeric))
}
