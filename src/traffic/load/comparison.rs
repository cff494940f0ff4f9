//! Compares the JSON reports of two load tests.

use super::text::format_duration;
use serde::Serialize;
use serde_json::Value as Json;
use std::fmt;
use std::io::Read;
use std::path::Path;

/// A report has at most 64 intervals, so a larger file is not one.
const MAX_REPORT_BYTES: u64 = 4 << 20;

/// Smaller changes of latency or throughput are common between two runs of one backend.
const NOISE_FRACTION: f64 = 0.25;
const NOISE_MILLISECONDS: f64 = 5.0;

/// The keys whose values must be equal for throughput and latency to be comparable.
const SETTING_KEYS: [&str; 4] = ["client", "rate", "session_rate", "shard"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum MetricKind {
    Passed,
    ErrorRate,
    Throughput,
    HighestRate,
    MedianLatency,
    /// Varies too much between runs to be judged without a threshold.
    TailLatency,
}

/// The name of each metric, which is also its path in a report.
const METRICS: [(&str, MetricKind); 12] = [
    ("passed", MetricKind::Passed),
    ("error_rate", MetricKind::ErrorRate),
    ("requests_per_second", MetricKind::Throughput),
    ("highest_passing_rate", MetricKind::HighestRate),
    ("latency_ms.p50", MetricKind::MedianLatency),
    ("latency_ms.p90", MetricKind::TailLatency),
    ("latency_ms.p99", MetricKind::TailLatency),
    ("latency_ms.max", MetricKind::TailLatency),
    ("time_to_first_message_ms.p50", MetricKind::MedianLatency),
    ("time_to_first_message_ms.p99", MetricKind::TailLatency),
    ("time_to_first_render_ms.p50", MetricKind::MedianLatency),
    ("time_to_first_render_ms.p99", MetricKind::TailLatency),
];

/// A report that `load --json` printed.
#[derive(Clone, Debug)]
pub struct StoredReport(Json);

impl StoredReport {
    /// Returns `None` unless `text` is one report.
    pub fn from_json(text: &str) -> Option<Self> {
        let mut report: Json = serde_json::from_str(text).ok()?;
        report.get("errors_by_cause")?;
        let error_rate = report["errors"].as_f64()? / report["requests"].as_f64()?.max(1.0);
        report["error_rate"] = error_rate.into();
        Some(StoredReport(report))
    }

    /// Returns `None` unless `path` is a regular file with one report. A pipe is left unread.
    pub fn from_file(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_REPORT_BYTES)?;
        let mut text = String::new();
        let file = std::fs::File::open(path).ok()?;
        let mut decoder =
            encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        decoder.read_to_string(&mut text).ok()?;
        Self::from_json(&text)
    }

    fn get_metric(&self, name: &str) -> &Json {
        name.split('.').fold(&self.0, |value, key| &value[key])
    }

    fn list_stage_rates(&self) -> Vec<&Json> {
        self.0["stages"].as_array().into_iter().flatten().map(|stage| &stage["rate"]).collect()
    }
}

/// One metric of two runs. The field names are the keys that `diff --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MetricChange {
    /// The metric's path in a report.
    pub metric: &'static str,
    /// Its value in the earlier run, or null.
    pub old: Json,
    /// Its value in the later run, or null.
    pub new: Json,
    /// Whether it is worse by more than runs commonly differ.
    pub regressed: bool,
}

/// The differences between two load tests. `Display` formats them as a table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Each metric that either report has.
    pub metrics: Vec<MetricChange>,
    /// Whether both runs asked for the same load. If not, speed is shown but not judged.
    pub has_same_load: bool,
}

impl Comparison {
    /// Compares the later run `new` with the earlier run `old`.
    pub fn new(old: &StoredReport, new: &StoredReport) -> Self {
        let has_same_rate = SETTING_KEYS.iter().all(|key| old.0[key] == new.0[key])
            && old.list_stage_rates() == new.list_stage_rates();
        // With a rate, the number of sessions follows the latency.
        let has_rate = !old.0["rate"].is_null() || !old.0["rate_unit"].is_null();
        let has_same_load =
            has_same_rate && (has_rate || old.0["concurrency"] == new.0["concurrency"]);
        let mut metrics = Vec::new();
        for (metric, kind) in METRICS {
            let old = old.get_metric(metric).clone();
            let new = new.get_metric(metric).clone();
            if !old.is_null() || !new.is_null() {
                let is_compared =
                    has_same_load || matches!(kind, MetricKind::Passed | MetricKind::ErrorRate);
                let regressed = is_compared && kind.is_regression(&old, &new);
                metrics.push(MetricChange { metric, old, new, regressed });
            }
        }
        Comparison { metrics, has_same_load }
    }

    /// Returns true if any metric has regressed.
    pub fn has_regression(&self) -> bool {
        self.metrics.iter().any(|change| change.regressed)
    }
}

impl MetricKind {
    fn is_regression(self, old: &Json, new: &Json) -> bool {
        let Some(old_number) = old.as_f64() else { return *old == true && *new == false };
        let new_number = new.as_f64().unwrap_or(0.0);
        match self {
            MetricKind::ErrorRate => new_number > old_number * (1.0 + NOISE_FRACTION),
            MetricKind::Throughput => new_number < old_number * (1.0 - NOISE_FRACTION),
            MetricKind::HighestRate => new_number < old_number,
            MetricKind::MedianLatency => {
                new_number - old_number > NOISE_MILLISECONDS.max(old_number * NOISE_FRACTION)
            }
            MetricKind::Passed | MetricKind::TailLatency => false,
        }
    }
}

fn format_value(metric: &str, value: &Json) -> String {
    match (value.as_f64(), value.as_bool()) {
        (Some(number), _) if metric.contains("_ms") => format_duration(number),
        (Some(number), _) if metric == "error_rate" => format!("{:.2}%", number * 100.0),
        (Some(number), _) => format!("{number:.1}"),
        (_, Some(passed)) => passed.to_string(),
        _ => "-".into(),
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:<28} {:>10} {:>10} {:>8}", "", "old", "new", "change")?;
        for MetricChange { metric, old, new, regressed } in &self.metrics {
            let change = match old.as_f64().zip(new.as_f64()) {
                Some((old, new)) if old > 0.0 => format!("{:+.0}%", (new / old - 1.0) * 100.0),
                _ => String::new(),
            };
            let [old, new] = [old, new].map(|value| format_value(metric, value));
            let verdict = if *regressed { "regressed" } else { "" };
            let line = format!("{metric:<28} {old:>10} {new:>10} {change:>8}  {verdict}");
            writeln!(out, "{}", line.trim_end())?;
        }
        if !self.has_same_load {
            writeln!(out, "\nThe runs asked for different loads, so their speed is not judged.")?;
        }
        Ok(())
    }
}
