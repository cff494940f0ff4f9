//! The JSON form of a summary.

use super::{Metric, RecordStatistics, Summary};
use crate::batch::verdict::Status;
use crate::catalog::Catalogs;
use crate::diagnostic::Safety;
use crate::diagnostic::escape::escape_controls_as_json;
use crate::json::Value;
use crate::json::write::{self, ObjectWriter, write_map};

/// How many of the most frequent pairs of code and subject are listed.
const MAX_LISTED_SUBJECTS: usize = 100;

impl Summary {
    /// Appends the summary as one JSON object, with this crate's version and the ids of `catalogs`.
    pub fn write_json(&self, catalogs: &Catalogs, out: &mut String) {
        let start = out.len();
        let mut fields = ObjectWriter::new(out);
        fields.write_text("version", env!("CARGO_PKG_VERSION"));
        let catalog_ids: Vec<_> = catalogs.ids().collect();
        fields.write_list("catalogs", &catalog_ids, |id, out| write::write_string(out, id));
        self.write_statistics(self.total(), &mut fields);
        fields.write_count("repaired", self.repaired());
        fields.write_count("truncated", self.truncated());
        fields.write_count("safe_fixes", self.fixable_count(Safety::Safe));
        fields.write_count("unsafe_fixes", self.fixable_count(Safety::Unsafe));

        let mut subjects = self.faults();
        subjects.truncate(MAX_LISTED_SUBJECTS);
        fields.write_list("faults", &subjects, |(code, subject, count), out| {
            let mut subject_fields = ObjectWriter::new(out);
            subject_fields.write_text("code", code.name());
            subject_fields.write_text("subject", *subject);
            subject_fields.write_count("records", *count);
            subject_fields.finish();
        });

        fields.write_list("groups", &self.rank_groups(), |group, out| {
            let mut group_fields = ObjectWriter::new(out);
            group_fields.write_text("group", group.name);
            group_fields.write_list("values", group.values, |it, out| write::write_string(out, it));
            group_fields.write_count("rank", group.rank);
            self.write_statistics(group.statistics, &mut group_fields);
            group_fields.finish();
        });
        fields.finish();
        escape_controls_as_json(out, start);
    }

    fn write_statistics(&self, statistics: &RecordStatistics, fields: &mut ObjectWriter<'_>) {
        let counts = statistics.counts();
        fields.write_count("records", counts.records());
        for status in Status::ALL {
            fields.write_count(status.name(), counts.of(status));
        }
        write_number(counts.pass_rate(self.requires_ui), fields.write_key("pass_rate"));
        write_number(statistics.valid_rate(), fields.write_key("valid_rate"));
        match statistics.valid_rate_interval() {
            Some(interval) => {
                let bounds = [Some(interval.lower), Some(interval.upper)];
                fields.write_list("valid_rate_interval", &bounds, |it, out| write_number(*it, out));
            }
            None => fields.write_key("valid_rate_interval").push_str("null"),
        }
        write_number(statistics.mean_score(), fields.write_key("mean_score"));

        let mut code_fields = ObjectWriter::new(fields.write_key("codes"));
        for (code, count) in statistics.codes() {
            code_fields.write_count(code.name(), count);
        }
        code_fields.finish();

        if self.total().max_k().is_some() {
            fields.write_count("tasks", statistics.task_count());
            let entries = list_reported_k(statistics.max_k().unwrap_or(0))
                .map(|k| (k.to_string(), statistics.pass_at_k(k)));
            write_map(entries, write_number, fields.write_key("pass_at_k"));
        }
        if !statistics.metrics().is_empty() {
            let entries = statistics.metrics().iter().map(|metric| (metric.name(), metric));
            write_map(entries, write_metric, fields.write_key("metrics"));
        }
    }
}

/// Returns the values of k that are in common use, up to and including `max_k`.
fn list_reported_k(max_k: usize) -> impl Iterator<Item = usize> {
    (1..=max_k).filter(move |&k| {
        k <= 10 || k == max_k || k.is_power_of_two() || matches!(k, 20 | 50 | 100 | 1000)
    })
}

pub(in crate::batch) fn write_metric(metric: &Metric, out: &mut String) {
    let mut fields = ObjectWriter::new(out);
    fields.write_count("count", metric.count());
    write_number(Some(metric.sum()), fields.write_key("sum"));
    write_number(metric.mean(), fields.write_key("mean"));
    for (key, percent) in [("min", 0), ("p50", 50), ("p95", 95), ("max", 100)] {
        write_number(metric.find_percentile(percent), fields.write_key(key));
    }
    fields.finish();
}

fn write_number(number: Option<f64>, out: &mut String) {
    write::write_compact(out, &number.map_or(Value::Null, Value::Float));
}
