//! Assertions: what a valid response must contain, and where a record's assertions come from.

mod data_values;
mod evaluation;
mod failure;
mod file;
mod names;
mod source;
mod usage;

pub(crate) use evaluation::Observation;
pub(crate) use source::RecordAssertions;
pub use source::{AssertionSource, AssertionsById};
pub use usage::{AssertionUsage, UnusedAssertions};

use crate::diagnostic::escape::escape_and_truncate_to;
use crate::diagnostic::{Code, Diagnostic, Stage};
use data_values::DataValues;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::fmt;
use std::str::FromStr;

/// Enough for the message on an unknown key, which lists the known ones.
const MAX_CAUSE_CHARS: usize = 400;

/// What the messages of a record must contain. `docs/scoring.md` describes the keys. An empty
/// or `null` value asserts nothing.
///
/// ```
/// use a2ui_batch::{AssertionSource, Catalogs, Checker};
///
/// let mut checker = Checker::new(Catalogs::basic());
/// let assertions = r#"{"required_components": ["Button"]}"#.parse()?;
/// checker.assertions = Some(AssertionSource::All(assertions));
/// let verdict = checker.check(r#"<a2ui>root = Text("Hello")</a2ui>"#);
/// assert_eq!(verdict.errors[0].subject.as_deref(), Some("required_components"));
/// # Ok::<(), a2ui_batch::AssertionsError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assertions(Box<Fields>);

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    required_components: Option<Vec<String>>,
    forbidden_components: Option<Vec<String>>,
    requires_any_component: Option<Vec<String>>,
    required_bindings: Option<Vec<String>>,
    required_actions: Option<Vec<String>>,
    requires_action: Option<bool>,
    required_data_values: Option<DataValues>,
    message_types: Option<Vec<String>>,
    catalog_ids: Option<Vec<String>>,
    expect_no_ui: Option<bool>,
    #[serde(default, deserialize_with = "deserialize_count")]
    min_components: Option<usize>,
    required_text: Option<Vec<String>>,
}

/// Also accepts `4.0` and `NaN`, which is how pandas writes a column of counts with missing values.
fn deserialize_count<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<usize>, D::Error> {
    match Option::<f64>::deserialize(deserializer)? {
        Some(number) if number >= 0.0 && number.fract() == 0.0 => Ok(Some(number as usize)),
        Some(number) if !number.is_nan() => {
            Err(D::Error::custom(format!("min_components is {number}, which is not a count")))
        }
        _ => Ok(None),
    }
}

impl<'de> Deserialize<'de> for Assertions {
    // A derived implementation would also accept a list, as the values of the keys in order.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(AssertionsVisitor)
    }
}

struct AssertionsVisitor;

impl<'de> Visitor<'de> for AssertionsVisitor {
    type Value = Assertions;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object of assertions")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Assertions, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Assertions)
    }
}

impl FromStr for Assertions {
    type Err = AssertionsError;

    /// Parses one JSON object.
    fn from_str(text: &str) -> Result<Self, AssertionsError> {
        serde_json::from_str(text).map_err(AssertionsError::from_cause)
    }
}

/// Why assertions are malformed. For a text, the message has the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct AssertionsError {
    message: String,
}

impl AssertionsError {
    fn from_cause(cause: impl fmt::Display) -> Self {
        AssertionsError { message: cause.to_string() }
    }

    /// Returns the error of a record whose row has these malformed assertions in `field`.
    fn to_diagnostic(&self, field: &impl fmt::Display) -> Diagnostic {
        let cause = escape_and_truncate_to(&self.message, MAX_CAUSE_CHARS);
        let message = format!("the assertions in {field} are malformed: {cause}");
        Diagnostic { stage: Stage::Input, ..Diagnostic::new(Code::BadValue, message, None) }
    }
}
