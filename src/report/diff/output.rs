//! A comparison of two runs as text and as JSON.

use super::{Change, ChangeKind, Comparison, StoredVerdict};
use crate::diagnostic::escape::{escape_controls_as_json, replace_control_characters};
use crate::json::Value;
use crate::json::write::{self, ObjectWriter};
use crate::report::number::{format_number, format_percentage};
use std::fmt::Write;

/// A change with a smaller p-value is called significant.
const SIGNIFICANCE_LEVEL: f64 = 0.05;

impl ChangeKind {
    /// In the order of the text output.
    const ALL: [ChangeKind; 5] = [
        ChangeKind::Broke,
        ChangeKind::Fixed,
        ChangeKind::Changed,
        ChangeKind::Added,
        ChangeKind::Removed,
    ];

    fn name(self) -> &'static str {
        match self {
            ChangeKind::Broke => "broke",
            ChangeKind::Fixed => "fixed",
            ChangeKind::Changed => "changed",
            ChangeKind::Added => "added",
            ChangeKind::Removed => "removed",
        }
    }
}

impl Change<'_> {
    /// Returns the verdict that names the record: the new one, unless only the old one has an id.
    fn get_named_verdict(&self) -> &StoredVerdict {
        let new_with_id = self.new.filter(|new| new.has_own_id);
        let old_with_id = self.old.filter(|old| old.has_own_id);
        new_with_id.or(old_with_id).or(self.new).or(self.old).expect("a change has a verdict")
    }

    fn find_turn(&self) -> Option<usize> {
        [self.new, self.old].into_iter().flatten().find_map(|verdict| verdict.turn)
    }

    fn write_json(&self, out: &mut String) {
        let start = out.len();
        let mut fields = ObjectWriter::new(out);
        let verdict = self.get_named_verdict();
        fields.write_key("id").push_str(&verdict.id_json);
        fields.write_text("source", verdict.source.as_str());
        fields.write_count("turn", self.find_turn());
        fields.write_text("change", self.kind.name());
        write_verdict_json(self.old, fields.write_key("old"));
        write_verdict_json(self.new, fields.write_key("new"));
        fields.finish();
        escape_controls_as_json(out, start);
        out.push('\n');
    }

    fn write_text(&self, has_several_sources: bool, out: &mut String) {
        let verdict = self.get_named_verdict();
        let mut name = verdict.id_json.trim_matches('"').to_owned();
        if has_several_sources && verdict.has_own_id {
            _ = write!(name, " in {}", verdict.source);
        }
        if let Some(turn) = self.find_turn() {
            _ = write!(name, ", turn {turn}");
        }
        let name = replace_control_characters(&name);
        let statuses: Vec<_> = self.old.into_iter().chain(self.new).map(format_status).collect();
        _ = writeln!(out, "{:<8} {name}: {}", self.kind.name(), statuses.join(" -> "));
        if self.kind == ChangeKind::Broke
            && let Some(StoredVerdict { first_error: Some(error), .. }) = self.new
        {
            _ = writeln!(out, "{:<8} {}", "", replace_control_characters(error));
        }
    }
}

fn format_status(verdict: &StoredVerdict) -> String {
    if verdict.codes.is_empty() {
        return verdict.status.name().into();
    }
    format!("{} ({})", verdict.status.name(), replace_control_characters(&verdict.codes.join(", ")))
}

fn write_verdict_json(verdict: Option<&StoredVerdict>, out: &mut String) {
    let Some(verdict) = verdict else { return out.push_str("null") };
    let mut fields = ObjectWriter::new(out);
    fields.write_text("status", verdict.status.name());
    fields.write_list("codes", &verdict.codes, |code, out| write::write_string(out, code));
    fields.finish();
}

impl Comparison<'_> {
    /// Appends one line of JSON for each change.
    pub fn write_json_lines(&self, out: &mut String) {
        for change in &self.changes {
            change.write_json(out);
        }
    }

    /// Appends the changes grouped by kind, then the result of the significance test if any record
    /// improved or worsened, and then the count of each kind.
    pub fn write_text(&self, out: &mut String) {
        for kind in ChangeKind::ALL {
            for change in self.changes.iter().filter(|change| change.kind == kind) {
                change.write_text(self.has_several_sources, out);
            }
        }
        if self.improved_count + self.worsened_count > 0 {
            self.write_significance(out);
        }
        let totals =
            ChangeKind::ALL.map(|kind| format!("{} {}", self.count_changes(kind), kind.name()));
        _ = writeln!(out, "{}", totals.join(", "));
    }

    /// Returns the valid rate of the matched verdicts in the old run and in the new one.
    fn compute_valid_rates(&self) -> [f64; 2] {
        [self.old_valid_count, self.new_valid_count]
            .map(|count| count as f64 / self.matched_count as f64)
    }

    fn write_significance(&self, out: &mut String) {
        let [old_rate, new_rate] = self.compute_valid_rates().map(Some).map(format_percentage);
        let p_value = self.compute_p_value();
        let conclusion = if p_value >= SIGNIFICANCE_LEVEL {
            "no significant change"
        } else if self.improved_count > self.worsened_count {
            "significantly better"
        } else {
            "significantly worse"
        };
        _ = writeln!(
            out,
            "\nvalid rate of the {} in both runs: {old_rate} -> {new_rate}, {conclusion} (exact paired p = {})",
            self.matched_count,
            format_number(Some(p_value))
        );
    }

    /// Appends the counts and the p-value as one JSON object.
    pub fn write_summary_json(&self, out: &mut String) {
        let mut fields = ObjectWriter::new(out);
        for kind in ChangeKind::ALL {
            fields.write_count(kind.name(), self.count_changes(kind));
        }
        fields.write_count("removed_valid", self.count_removed_valid());
        fields.write_count("matched", self.matched_count);
        fields.write_count("improved", self.improved_count);
        fields.write_count("worsened", self.worsened_count);
        let [old_rate, new_rate] = self.compute_valid_rates();
        for (key, number) in [
            ("old_valid_rate", old_rate),
            ("new_valid_rate", new_rate),
            ("p_value", self.compute_p_value()),
        ] {
            write::write_compact(fields.write_key(key), &Value::Float(number));
        }
        fields.finish();
    }
}
