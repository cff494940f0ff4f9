//! The score of a verdict, from 0 to 1, for use as a training reward.
//!
//! Errors fall into tiers, and the lowest tier that has one decides the score. An error can hide
//! only errors of higher tiers, or others that its tier counts together with it. So fixing one
//! never lowers the score. No term counts valid content, so padding never raises it.

use crate::diagnostic::{Diagnostic, Stage};
use std::fmt::Write;

/// The number of `/` in the pointer of a component, such as `/1/updateComponents/components/2`.
const COMPONENT_POINTER_DEPTH: usize = 4;

/// A score in thousandths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Score(u16);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// Nothing is known of what the response would draw.
    Unparsed,
    /// An error outside any component. It can hide every error of a surface.
    Message,
    /// A schema error in a component. It can hide others in that component, and graph errors.
    Component,
    /// A graph error. It can hide other graph errors.
    Graph,
    /// A failed assertion or a denied warning.
    Requirement,
}

impl Tier {
    fn from_error(error: &Diagnostic) -> Tier {
        if error.code.is_warning() {
            return Tier::Requirement;
        }
        match error.stage {
            // The errors that are not listed may be of any tier.
            _ if error.is_overflow_notice => Tier::Unparsed,
            Stage::Input | Stage::Syntax => Tier::Unparsed,
            Stage::Schema if error.component.is_some() => Tier::Component,
            Stage::Schema | Stage::Lifecycle => Tier::Message,
            Stage::Graph => Tier::Graph,
            Stage::Assertion => Tier::Requirement,
        }
    }
}

impl Score {
    pub const MIN: Score = Score(0);
    pub const MAX: Score = Score(1000);

    /// Returns the score of a response that draws something and has `errors`.
    pub fn from_errors(errors: &[Diagnostic]) -> Score {
        let Some(tier) = errors.iter().map(Tier::from_error).min() else { return Score::MAX };
        let tier_errors = errors.iter().filter(|error| Tier::from_error(error) == tier);
        Score(match tier {
            Tier::Unparsed => 0,
            Tier::Message => 200,
            Tier::Component => 300 + (200 / count_components(tier_errors)) as u16,
            Tier::Graph => 600,
            Tier::Requirement => 700 + (100 / count_requirements(errors)) as u16,
        })
    }

    /// Returns the score nearest to `value`, or `None` if that is not from 0 to 1.
    pub fn from_f64(value: f64) -> Option<Score> {
        (0.0..=1.0).contains(&value).then(|| Score((value * 1000.0).round() as u16))
    }

    pub fn to_thousandths(self) -> u16 {
        self.0
    }

    pub fn to_f64(self) -> f64 {
        f64::from(self.0) / 1000.0
    }

    /// Appends the score as a JSON number. It always has a decimal point, so that a reader which
    /// infers the type of a column from its first rows infers a float.
    pub fn write_json(self, out: &mut String) {
        match self {
            Score::MAX => out.push_str("1.0"),
            _ => _ = write!(out, "{:?}", self.to_f64()),
        }
    }
}

/// Returns the number of distinct components that `errors` are in. The pointer distinguishes
/// components that share an id.
fn count_components<'e>(errors: impl Iterator<Item = &'e Diagnostic>) -> usize {
    let build_key = |error: &'e Diagnostic| {
        let path = error.path.as_deref().unwrap_or_default();
        let end = path.match_indices('/').nth(COMPONENT_POINTER_DEPTH);
        let pointer = &path[..end.map_or(path.len(), |(index, _)| index)];
        (error.turn, &error.surface, &error.component, pointer)
    };
    let mut keys: Vec<_> = errors.map(build_key).collect();
    keys.sort_unstable();
    keys.dedup();
    keys.len()
}

/// Returns the number of failed assertions, plus one if a warning is denied. One lint can hide
/// others, so they count together.
fn count_requirements(errors: &[Diagnostic]) -> usize {
    let assertion_count = errors.iter().filter(|error| error.stage == Stage::Assertion).count();
    assertion_count + usize::from(assertion_count < errors.len())
}
