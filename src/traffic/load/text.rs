//! The report as text for a terminal, and the formatted values that the HTML page also shows.

use super::config::RateUnit;
use super::report::{Bottleneck, Generator, Latency, Report, SATURATION_THRESHOLD, StageReport};
use super::statistics::LATE_THRESHOLD;
use crate::diagnostic::escape::replace_control_characters;
use std::fmt;

/// The length of the longest histogram bar, in characters.
const BAR_WIDTH: usize = 40;

/// One bucket of the latency histogram.
pub(super) struct HistogramBar {
    pub upper_bound: String,
    /// The requests that finished.
    pub count: u64,
    /// The requests that were unsent or unanswered at the end.
    pub waiting_count: u64,
    /// `count` divided by the largest count.
    pub relative_size: f64,
}

/// Rows of cells, of which the first is the header.
pub(super) struct Table {
    pub title: &'static str,
    pub rows: Vec<Vec<String>>,
}

/// Formats `milliseconds` with up to three significant digits, in µs, ms or s.
pub(super) fn format_duration(milliseconds: f64) -> String {
    let (value, unit) = match milliseconds {
        0.0 => return "0".into(),
        ..1.0 => (milliseconds * 1e3, "µs"),
        1e3.. => (milliseconds / 1e3, "s"),
        _ => (milliseconds, "ms"),
    };
    let scale = 10f64.powi((2.0 - value.log10().floor()).clamp(0.0, 2.0) as i32);
    format!("{} {unit}", (value * scale).round() / scale)
}

impl Latency {
    /// Returns each statistic with its label.
    pub(super) fn format_values(&self) -> [(&'static str, String); 6] {
        let Latency { mean, p50, p90, p99, p99_9, max, .. } = *self;
        [("p50", p50), ("p90", p90), ("p99", p99), ("p99.9", p99_9), ("max", max), ("mean", mean)]
            .map(|(label, value)| (label, format_duration(value)))
    }
}

impl Report {
    /// Returns the labeled rows at the top of both the text and the HTML report.
    pub(super) fn format_overview(&self) -> Vec<(&'static str, String)> {
        let Report { requests, errors, sessions, sessions_completed, concurrency, .. } = self;
        let duration = format_duration(self.seconds * 1e3);
        let interruption = match self.unanswered {
            _ if !self.interrupted => String::new(),
            0 => ", then interrupted".into(),
            count => format!(", then interrupted with {count} unanswered"),
        };
        let target_rate = self.rate.filter(|_| self.stages.is_empty());
        let target_rate =
            target_rate.map(|rate| format!(" (asked for {rate})")).unwrap_or_default();
        let throughput = format!(
            "{:.1} requests/s{target_rate}, {:.1} messages/s, {:.2} MB/s",
            self.requests_per_second,
            self.messages as f64 / self.seconds,
            self.bytes as f64 / 1e6 / self.seconds
        );
        let sessions = format!(
            "{sessions} begun, {sessions_completed} completed, up to {concurrency} at once"
        );
        let mut rows = vec![("target", self.target.clone()), ("date", self.started_at.clone())];
        rows.extend(self.dataset.clone().map(|dataset| ("dataset", dataset)));
        rows.extend([
            ("asked for", self.format_requested_load()),
            ("requests", format!("{requests} in {duration}{interruption}")),
            ("errors", format!("{errors} ({:.2}%)", self.error_rate() * 100.0)),
            ("sessions", sessions),
            ("throughput", throughput),
            ("generator", self.format_generator_status()),
        ]);
        if !self.stages.is_empty() {
            let limit = self.highest_passing_rate.map_or_else(
                || "no stage met the thresholds".into(),
                |rate| {
                    format!(
                        "{} is the highest stage that met the thresholds",
                        self.format_rate(rate)
                    )
                },
            );
            rows.push(("limit", limit));
        }
        rows
    }

    fn format_rate(&self, rate: f64) -> String {
        let unit = if self.rate_unit == Some(RateUnit::Sessions) { "sessions" } else { "requests" };
        format!("{} {unit}/s", rate as f32)
    }

    fn format_requested_load(&self) -> String {
        let highest_stage_rate = self.stages.iter().map(|stage| stage.rate).reduce(f64::max);
        let load = match (highest_stage_rate, self.session_rate.or(self.rate)) {
            (Some(rate), _) => {
                format!("{} stage(s), up to {}", self.stages.len(), self.format_rate(rate))
            }
            (None, Some(rate)) => self.format_rate(rate),
            (None, None) => format!("{} sessions at once, at no fixed rate", self.concurrency),
        };
        match self.shard {
            Some(shard) => format!("{load}, as shard {shard}"),
            None => load,
        }
    }

    fn format_generator_status(&self) -> String {
        let Generator { bottleneck, late, unsent, overdue, max_lag_ms, busy, .. } = self.generator;
        let utilization = format!("{:.0}% busy", busy * 100.0);
        let diagnosis = match bottleneck {
            None if busy >= SATURATION_THRESHOLD => {
                return format!("{utilization}, so it may be the limit and not the backend");
            }
            None => return format!("kept up, {utilization}"),
            Some(Bottleneck::Generator) => "so it needs more cores, or more machines with --shard",
            Some(Bottleneck::Backend) => "so most likely the backend is the limit",
            Some(Bottleneck::Sessions) => {
                "and replies did not slow down, so most likely it ran out of sessions: give --duration"
            }
            Some(Bottleneck::Concurrency) => {
                "and replies did not slow down, so most likely no session was free: raise --concurrency"
            }
        };
        let max_lag = format_duration(max_lag_ms);
        format!(
            "fell behind: {late} requests were sent over {LATE_THRESHOLD:?} late (at worst {max_lag}), \
            {unsent} never, and {overdue} were overdue; it was {utilization}, {diagnosis}"
        )
    }

    /// Returns the tables that have rows: a client's times, the message types and the stages.
    pub(super) fn build_tables(&self) -> Vec<Table> {
        let client_times = [
            ("first message", self.time_to_first_message_ms),
            ("first render", self.time_to_first_render_ms),
            ("completion", self.client.and(self.latency_ms)),
        ];
        let client_times = client_times.into_iter().filter_map(|(name, time)| Some((name, time?)));
        let type_latencies = self.latency_by_message_type_ms.iter().map(|(name, it)| (*name, *it));
        let stage_header =
            ["stage", "rate", "requests", "errors", "unsent", "overdue", "p50", "p99", "result"];
        let stage_rows =
            self.stages.iter().enumerate().map(|(index, stage)| self.format_stage(index, stage));
        let mut tables = vec![
            build_latency_table("What users waited for", "time to", client_times),
            build_latency_table("Latency by message type", "message type", type_latencies),
            Table {
                title: "Stages",
                rows: [stage_header.map(String::from).to_vec()]
                    .into_iter()
                    .chain(stage_rows)
                    .collect(),
            },
        ];
        tables.retain(|table| table.rows.len() > 1);
        tables
    }

    fn format_stage(&self, index: usize, stage: &StageReport) -> Vec<String> {
        let mut cells = vec![(index + 1).to_string(), self.format_rate(stage.rate)];
        cells.extend(
            [stage.requests, stage.errors, stage.unsent, stage.overdue].map(|it| it.to_string()),
        );
        cells.extend(match stage.latency_ms {
            Some(latency) => [latency.p50, latency.p99].map(format_duration),
            None => ["-"; 2].map(String::from),
        });
        let result = match stage.passed {
            Some(true) => "passed",
            Some(false) => "failed",
            None => "incomplete",
        };
        cells.push(result.into());
        cells
    }

    /// Returns how the counts of the histogram add up to those of the overview.
    pub(super) fn format_histogram_total(&self) -> String {
        let measured_count: u64 = self.iter_histogram_bars().map(|bar| bar.count).sum();
        let mut text = format!("{measured_count} of {} requests", self.requests);
        if measured_count < self.requests {
            text += "; the others failed without a reply";
        }
        let waiting_count: u64 = self.histogram_waiting.iter().sum();
        if waiting_count > 0 {
            text += &format!("; the percentiles also count {waiting_count} unsent or unanswered");
        }
        text
    }

    /// Returns the error causes with their counts, the most frequent first.
    pub(super) fn rank_error_causes(&self) -> Vec<(&str, u64)> {
        let mut causes: Vec<_> =
            self.errors_by_cause.iter().map(|(cause, count)| (cause.as_str(), *count)).collect();
        causes.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        causes
    }

    pub(super) fn iter_histogram_bars(&self) -> impl Iterator<Item = HistogramBar> {
        let buckets = self.histogram.iter().zip(&self.histogram_waiting);
        let max_count =
            buckets.clone().map(|((_, count), waiting)| count - waiting).fold(1, u64::max);
        buckets.map(move |(&(bound, count), &waiting_count)| HistogramBar {
            upper_bound: format_duration(bound),
            count: count - waiting_count,
            waiting_count,
            relative_size: (count - waiting_count) as f64 / max_count as f64,
        })
    }
}

fn build_latency_table(
    title: &'static str,
    first_label: &str,
    latencies: impl Iterator<Item = (&'static str, Latency)>,
) -> Table {
    let mut rows =
        vec![[first_label, "count", "p50", "p90", "p99", "max"].map(String::from).to_vec()];
    for (name, Latency { count, p50, p90, p99, max, .. }) in latencies {
        let mut cells = vec![name.to_owned(), count.to_string()];
        cells.extend([p50, p90, p99, max].map(format_duration));
        rows.push(cells);
    }
    Table { title, rows }
}

/// Aligns the first column to the left, and the others to the right.
impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let measure_column =
            |index: usize| self.rows.iter().map(|row| row[index].chars().count()).max();
        for row in &self.rows {
            for (index, cell) in row.iter().enumerate() {
                let width = measure_column(index).unwrap_or(0);
                match index {
                    0 => write!(out, "{cell:<width$}")?,
                    _ => write!(out, "  {cell:>width$}")?,
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, value) in self.format_overview() {
            writeln!(out, "{label:<11} {}", replace_control_characters(&value))?;
        }
        if let Some(latency) = self.latency_ms {
            let values = latency.format_values().map(|(label, value)| format!("{label} {value}"));
            writeln!(out, "\n{:<11} {}", "latency", values.join(", "))?;
        }
        for HistogramBar { upper_bound, count, waiting_count, relative_size } in
            self.iter_histogram_bars()
        {
            let bar = "█".repeat((relative_size * BAR_WIDTH as f64).ceil() as usize);
            let waiting = if waiting_count > 0 {
                format!(" (+{waiting_count} waiting)")
            } else {
                String::new()
            };
            writeln!(out, "  ≤ {upper_bound:>6}  {bar:<BAR_WIDTH$} {count}{waiting}")?;
        }
        if self.latency_ms.is_some_and(|latency| latency.count != self.requests) {
            writeln!(out, "  {}", self.format_histogram_total())?;
        }
        for table in self.build_tables() {
            write!(out, "\n{table}")?;
        }
        if self.errors > 0 {
            writeln!(out, "\nerrors by cause")?;
        }
        for (cause, count) in self.rank_error_causes() {
            writeln!(out, "{count:>10}  {cause}")?;
        }
        Ok(())
    }
}
