//! The result of a load test. The field names are the keys that `load --json` prints.

use super::SharedRunState;
use super::client::Client;
use super::config::{RateUnit, Shard};
use super::statistics::{StageStatistics, Statistics, Timeline};
use hdrhistogram::Histogram;
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

/// The generator fell behind if more than this fraction of the requests was late or unsent.
const MAX_LATE_FRACTION: f64 = 0.01;

/// A thread with at least this utilization has no spare capacity.
pub(super) const SATURATION_THRESHOLD: f64 = 0.9;

/// The backend is queueing requests if their mean service time exceeds the shortest by half, and by
/// at least this much.
const MIN_QUEUEING_TIME: Duration = Duration::from_millis(5);

/// The result of a run. `Display` formats it as text, and `Serialize` as `load --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether the run, and each of its stages, met the plan's thresholds.
    pub passed: bool,
    /// One message for each threshold that was not met.
    pub missed: Vec<String>,
    /// The URL, without credentials or query.
    pub target: String,
    /// The start of the run, in RFC 3339 and UTC.
    pub started_at: String,
    /// The plan's name for the records.
    pub dataset: Option<String>,
    /// The protocol in which the sessions acted as users.
    pub client: Option<Client>,
    /// The part of a larger run that this was. Every rate and count is that of this part.
    pub shard: Option<Shard>,
    /// The duration of the run, including any scheduled idle time after its last request.
    pub seconds: f64,
    /// Whether the run was stopped before it reached a limit.
    pub interrupted: bool,
    /// The maximum number of concurrent sessions: the plan's, or as far as it has grown.
    pub concurrency: usize,
    /// The requested number of requests per second.
    pub rate: Option<f64>,
    /// The requested number of new sessions per second.
    pub session_rate: Option<f64>,
    /// What the rates of the stages count, or `None` if the run had no rate.
    pub rate_unit: Option<RateUnit>,
    /// Finished requests, including failed ones. A setup request counts only if it failed.
    pub requests: u64,
    /// Failed requests.
    pub errors: u64,
    /// Failed requests by cause.
    pub errors_by_cause: BTreeMap<String, u64>,
    /// Requests that were in flight when the run was stopped.
    pub unanswered: u64,
    /// `requests` divided by `seconds`.
    pub requests_per_second: f64,
    /// A2UI messages in the requests that were answered, or in a client's valid replies.
    pub messages: u64,
    /// The total body size of the requests that were answered, or of a client's replies.
    pub bytes: u64,
    /// Sessions started.
    pub sessions: u64,
    /// Sessions that sent their last message without an error.
    pub sessions_completed: u64,
    /// The latency of the requests that were answered, timed out or were still waiting at the end,
    /// or `None` if there were none. For a client it is the time to completion.
    pub latency_ms: Option<Latency>,
    /// A client's time until its first A2UI message, over the replies that had one.
    pub time_to_first_message_ms: Option<Latency>,
    /// A client's time until it could render a root, over the replies with which it could.
    pub time_to_first_render_ms: Option<Latency>,
    /// The latency of pushed requests, by the type of their messages.
    pub latency_by_message_type_ms: BTreeMap<&'static str, Latency>,
    /// Latency buckets: the inclusive upper bound in milliseconds, and the number of requests.
    pub histogram: Vec<(f64, u64)>,
    /// How many requests in each bucket of `histogram` were unsent or unanswered at the end.
    pub histogram_waiting: Vec<u64>,
    /// The plan's stages.
    pub stages: Vec<StageReport>,
    /// The highest rate of a stage that met the thresholds.
    pub highest_passing_rate: Option<f64>,
    /// The run in at most 64 intervals.
    pub timeline: Vec<Interval>,
    /// Whether the generator produced the requested load.
    pub generator: Generator,
}

/// Latencies in milliseconds.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Latency {
    /// The number of values.
    pub count: u64,
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 90th percentile.
    pub p90: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The 99.9th percentile.
    #[serde(rename = "p99.9")]
    pub p99_9: f64,
    /// The maximum.
    pub max: f64,
}

/// The requests that were due in one stage.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StageReport {
    /// The rate at the end of the stage.
    pub rate: f64,
    /// The duration of the stage.
    pub seconds: f64,
    /// Whether it met the thresholds, or `None` if the run ended first or nothing was due in it.
    pub passed: Option<bool>,
    /// One message for each threshold that it did not meet.
    pub missed: Vec<String>,
    /// Finished requests, including failed ones.
    pub requests: u64,
    /// Failed requests.
    pub errors: u64,
    /// Requests that were never sent.
    pub unsent: u64,
    /// Requests that finished long after the end of the stage.
    pub overdue: u64,
    /// Sessions that were due, at a session rate.
    pub sessions: u64,
    /// As in the [`Report`].
    pub latency_ms: Option<Latency>,
    /// As in the [`Report`].
    pub time_to_first_render_ms: Option<Latency>,
}

/// Why a run fell behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Bottleneck {
    /// Its replies became slower, or were slower than the pacing.
    Backend,
    /// The replies did not become slower, and no session was free.
    Concurrency,
    /// The replies did not become slower, and the run had too few sessions for its rate.
    Sessions,
    /// A thread of the generator was saturated.
    Generator,
}

/// One interval of a run.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// The end of the interval, in seconds from the start of the run.
    pub until: f64,
    /// Requests that finished in the interval.
    pub requests: u64,
    /// Requests that failed in the interval.
    pub errors: u64,
    /// The latency of its requests, to two significant digits.
    pub latency_ms: Option<Latency>,
}

/// The performance of the load generator itself.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Generator {
    /// Whether over 1% of the requests were late, overdue or unsent.
    pub fell_behind: bool,
    /// The most likely cause, if it fell behind.
    pub bottleneck: Option<Bottleneck>,
    /// Requests that were sent over 10 ms after their deadline.
    pub late: u64,
    /// Requests that were due but not yet sent at the end of the run.
    pub unsent: u64,
    /// Requests that finished long after the end of their stage, or of the run.
    pub overdue: u64,
    /// The maximum time from a request's deadline to its sending.
    pub max_lag_ms: f64,
    /// The utilization of the busiest thread, from 0 to 1.
    pub busy: f64,
}

/// The measurements from which a [`Report`] is computed.
pub(super) struct RunOutcome {
    pub timeline: Timeline,
    pub started_at: SystemTime,
    pub elapsed: Duration,
    /// The busy time of the busiest thread.
    pub max_busy_time: Duration,
    pub interrupted: bool,
}

impl Report {
    pub(super) fn new(state: &SharedRunState, outcome: RunOutcome) -> Self {
        let RunOutcome { timeline, started_at, elapsed, max_busy_time, interrupted } = outcome;
        let SharedRunState { plan, schedule, .. } = state;
        let Timeline { mut total, buckets, .. } = timeline;
        let duration = if interrupted {
            elapsed
        } else {
            elapsed.max(schedule.compute_nominal_duration(total.request_count))
        };
        let seconds = duration.as_secs_f64();
        let intervals = buckets.iter().map(|bucket| Interval {
            until: bucket.end.as_secs_f64(),
            requests: bucket.request_count,
            errors: bucket.error_count,
            latency_ms: Latency::from_histogram(&bucket.latency),
        });
        let latency = total.latency.clone() + &total.wait_time;
        let latency_ms = Latency::from_histogram(&latency);
        let (histogram, histogram_waiting) = build_latency_buckets(&latency, &total.wait_time);
        let stages = build_stage_reports(state, &mut total, duration);
        let counts = sum_stage_counts(state, &total);
        let missed = list_violations(state, &counts, latency_ms, &stages, interrupted);
        let passing_stages = stages.iter().filter(|stage| stage.passed == Some(true));
        let busy = max_busy_time.div_duration_f64(elapsed).min(1.0);
        let shard = plan.shard.unwrap_or(Shard::WHOLE);
        let planned_concurrency = shard.count_own(plan.concurrency.get() as u64) as usize;
        let started_at = jiff::Timestamp::try_from(started_at).unwrap_or_default();
        Report {
            passed: missed.is_empty(),
            missed,
            target: state.template.target.redacted_url.clone(),
            started_at: format!("{started_at:.0}"),
            dataset: plan.dataset.clone(),
            client: plan.client,
            shard: plan.shard,
            seconds,
            interrupted,
            concurrency: planned_concurrency.max(state.peak_session_count.load(Relaxed)),
            rate: plan.rate.map(|rate| shard.divide_rate(rate)),
            session_rate: plan.session_rate.map(|rate| shard.divide_rate(rate)),
            rate_unit: schedule.get_rate_unit(),
            requests: total.request_count,
            errors: total.error_count(),
            errors_by_cause: count_errors_by_cause(&total),
            unanswered: total.unanswered_count,
            requests_per_second: total.request_count as f64 / seconds,
            messages: total.message_count,
            bytes: total.byte_count,
            sessions: total.session_count,
            sessions_completed: total.completed_session_count,
            latency_ms,
            time_to_first_message_ms: Latency::from_histogram(&total.first_message),
            time_to_first_render_ms: Latency::from_histogram(&total.first_render),
            latency_by_message_type_ms: total
                .latency_by_type
                .iter()
                .filter_map(|(name, latency)| Some((*name, Latency::from_histogram(latency)?)))
                .collect(),
            histogram,
            histogram_waiting,
            highest_passing_rate: passing_stages.map(|stage| stage.rate).reduce(f64::max),
            stages,
            timeline: intervals.collect(),
            generator: Generator::new(state, &total, &counts, busy),
        }
    }

    /// Returns the fraction of the requests that failed.
    pub fn error_rate(&self) -> f64 {
        self.errors as f64 / self.requests.max(1) as f64
    }
}

impl Generator {
    fn new(
        state: &SharedRunState,
        total: &Statistics,
        counts: &StageStatistics,
        busy: f64,
    ) -> Self {
        let &StageStatistics { unsent_count, overdue_count, late_session_count, .. } = counts;
        let delayed_count =
            total.late_count.max(overdue_count).max(late_session_count) + unsent_count;
        let fell_behind = delayed_count as f64 > MAX_LATE_FRACTION * total.request_count as f64;
        let peak_count = state.peak_session_count.load(Relaxed);
        let has_used_all_sessions = state.schedule.get_rate_unit().is_some()
            && peak_count >= state.schedule.get_max_concurrency(&state.plan);
        let is_short_of_sessions = state.schedule.get_rate_unit() == Some(RateUnit::Requests)
            && state.schedule.has_exhausted_sessions();
        let bottleneck = if busy >= SATURATION_THRESHOLD {
            Bottleneck::Generator
        } else if is_backend_queueing(total) || total.error_count() > 0 {
            Bottleneck::Backend
        } else if has_used_all_sessions {
            Bottleneck::Concurrency
        } else if is_short_of_sessions {
            Bottleneck::Sessions
        } else {
            Bottleneck::Backend
        };
        Generator {
            fell_behind,
            bottleneck: fell_behind.then_some(bottleneck),
            late: total.late_count,
            unsent: unsent_count,
            overdue: overdue_count,
            max_lag_ms: total.max_lag.as_micros() as f64 / 1e3,
            busy,
        }
    }
}

fn is_backend_queueing(total: &Statistics) -> bool {
    let mean_time = total.total_service_time.div_f64(total.latency.len().max(1) as f64);
    let queueing_time = mean_time.saturating_sub(total.min_service_time);
    queueing_time > MIN_QUEUEING_TIME.max(total.min_service_time / 2)
}

/// Returns the counts of the whole run.
fn sum_stage_counts(state: &SharedRunState, total: &Statistics) -> StageStatistics {
    let mut counts = StageStatistics::new();
    for stage in &total.stages {
        counts.add_counts(stage);
    }
    let late_count = match state.schedule.get_rate_unit() {
        Some(RateUnit::Sessions) => &mut counts.late_session_count,
        _ => &mut counts.overdue_count,
    };
    *late_count = state.schedule.get_shortfall().max(*late_count);
    counts
}

fn build_stage_reports(
    state: &SharedRunState,
    total: &mut Statistics,
    duration: Duration,
) -> Vec<StageReport> {
    let SharedRunState { plan, schedule, .. } = state;
    let mut reports = Vec::new();
    for (index, (stage, end)) in plan.stages.iter().zip(&schedule.stage_ends).enumerate() {
        let statistics = total.get_stage_mut(index);
        let latency_ms = Latency::from_histogram(&statistics.latency);
        let has_requests = statistics.request_count + statistics.unsent_count > 0;
        let mut missed = Vec::new();
        if has_requests {
            missed = plan.thresholds.list_violations(statistics, latency_ms.map(|it| it.p99));
        }
        let is_complete = has_requests && *end - schedule.start <= duration;
        reports.push(StageReport {
            rate: plan.shard.unwrap_or(Shard::WHOLE).divide_rate(stage.rate),
            seconds: stage.duration.as_secs_f64(),
            passed: (is_complete || !missed.is_empty()).then_some(missed.is_empty()),
            missed,
            requests: statistics.request_count,
            errors: statistics.error_count,
            unsent: statistics.unsent_count,
            overdue: statistics.overdue_count,
            sessions: statistics.due_session_count,
            latency_ms,
            time_to_first_render_ms: Latency::from_histogram(&statistics.first_render),
        });
    }
    reports
}

/// Returns one message for each reason why the run has failed.
fn list_violations(
    state: &SharedRunState,
    counts: &StageStatistics,
    latency: Option<Latency>,
    stages: &[StageReport],
    interrupted: bool,
) -> Vec<String> {
    let mut violations = Vec::new();
    if counts.request_count == 0 {
        let message = if interrupted {
            "no request ended before the run did"
        } else {
            "no request was due within --duration"
        };
        violations.push(message.to_owned());
    }
    violations.extend(state.plan.thresholds.list_violations(counts, latency.map(|it| it.p99)));
    if let Some(index) = stages.iter().position(|stage| !stage.missed.is_empty()) {
        violations.push(format!(
            "stage {} was the first to fail: {}",
            index + 1,
            stages[index].missed[0]
        ));
    }
    violations
}

impl Latency {
    fn from_histogram(microseconds: &Histogram<u64>) -> Option<Latency> {
        let quantile_ms = |quantile| microseconds.value_at_quantile(quantile) as f64 / 1e3;
        (!microseconds.is_empty()).then(|| Latency {
            count: microseconds.len(),
            mean: microseconds.mean().round() / 1e3,
            p50: quantile_ms(0.5),
            p90: quantile_ms(0.9),
            p99: quantile_ms(0.99),
            p99_9: quantile_ms(0.999),
            max: quantile_ms(1.0),
        })
    }
}

fn count_errors_by_cause(statistics: &Statistics) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for ((stage, error), count) in &statistics.error_counts {
        *counts.entry(stage.format_cause(*error)).or_default() += count;
    }
    counts
}

/// Returns buckets with bounds at 1, 2 and 5 times each power of ten, from the first non-empty
/// bucket to the last. Also returns the count in each of `waiting`, which is part of `microseconds`.
fn build_latency_buckets(
    microseconds: &Histogram<u64>,
    waiting: &Histogram<u64>,
) -> (Vec<(f64, u64)>, Vec<u64>) {
    let mut values = microseconds.iter_recorded().peekable();
    let mut buckets = Vec::new();
    let mut waiting_counts = Vec::new();
    for bound in (1..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power))) {
        let mut count = 0;
        let mut waiting_count = 0;
        while let Some(value) = values.next_if(|value| value.value_iterated_to() <= bound) {
            count += value.count_at_value();
            if !waiting.is_empty() && value.value_iterated_to() <= waiting.max() {
                waiting_count += waiting.count_at(value.value_iterated_to());
            }
        }
        if count > 0 || (!buckets.is_empty() && values.peek().is_some()) {
            buckets.push((bound as f64 / 1e3, count));
            waiting_counts.push(waiting_count);
        }
    }
    (buckets, waiting_counts)
}
