//! Loads the Direct JSON cases of `scaling_cases.yaml`, which describes the format.

use serde::Deserialize;
use std::collections::BTreeMap;

const FIRST_ID: usize = 10_000;

#[derive(Deserialize)]
#[serde(untagged)]
enum Segment {
    Text(String),
    Repetition {
        repeat: String,
        #[serde(default)]
        separator: String,
    },
}

#[derive(Deserialize)]
pub struct ScalingCase {
    pub name: String,
    #[serde(default)]
    pub is_invalid: bool,
    payload: Vec<Segment>,
}

#[derive(Deserialize)]
pub struct ScalingSuite {
    fragments: BTreeMap<String, String>,
    pub json_cases: Vec<ScalingCase>,
}

impl ScalingSuite {
    pub fn load() -> ScalingSuite {
        serde_yaml_ng::from_str(include_str!("scaling_cases.yaml")).unwrap()
    }

    /// Returns the turns of a conversation whose length is proportional to `size`.
    pub fn build_turns(&self, case: &ScalingCase, size: usize) -> Vec<String> {
        let text: String =
            case.payload.iter().map(|segment| self.expand_segment(segment, size)).collect();
        let text = text.replace("{end_id}", &(FIRST_ID + size).to_string());
        text.split("{turn}").map(str::to_owned).collect()
    }

    fn expand_segment(&self, segment: &Segment, size: usize) -> String {
        match segment {
            Segment::Text(text) => self.expand_fragments(text),
            Segment::Repetition { repeat, separator } => {
                let template = self.expand_fragments(repeat);
                let format_item = |index: usize| {
                    template
                        .replace("{i}", &index.to_string())
                        .replace("{id}", &(FIRST_ID + index).to_string())
                        .replace("{next_id}", &(FIRST_ID + index + 1).to_string())
                };
                (0..size).map(format_item).collect::<Vec<String>>().join(separator.as_str())
            }
        }
    }

    fn expand_fragments(&self, template: &str) -> String {
        let mut text = template.to_owned();
        for (name, fragment) in &self.fragments {
            text = text.replace(&format!("{{{name}}}"), fragment);
        }
        text
    }
}
