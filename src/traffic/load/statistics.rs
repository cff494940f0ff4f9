//! Counts and histograms whose size does not depend on the number of requests.

use super::request_error::RequestError;
use hdrhistogram::Histogram;
use std::collections::BTreeMap;
use std::mem::take;
use std::time::Duration;

/// When the timeline has this many buckets, adjacent pairs are merged.
const MAX_BUCKET_COUNT: usize = 64;

/// A request that is sent more than this after its deadline is late. Timers alone add up to 2 ms.
pub(super) const LATE_THRESHOLD: Duration = Duration::from_millis(10);

/// The request in which an error occurred.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RequestStage {
    #[default]
    Message,
    /// The session's setup request. The message was not sent.
    Setup,
}

impl RequestStage {
    /// Returns the key of `error` in the report's `errors_by_cause`.
    pub fn format_cause(self, error: RequestError) -> String {
        match self {
            RequestStage::Message => error.to_string(),
            RequestStage::Setup => format!("setup: {error}"),
        }
    }
}

/// The measurements of one request.
#[derive(Default)]
pub(super) struct Sample {
    pub starts_session: bool,
    /// Measured from the deadline, if the request had one.
    pub latency: Duration,
    /// The time from the deadline to sending, if the request had a deadline.
    pub lag: Option<Duration>,
    /// This and `byte_count` are 0 unless the backend replied.
    pub message_count: usize,
    pub byte_count: usize,
    pub error: Option<RequestError>,
    pub stage: RequestStage,
    /// The duration of the setup, if the plan has one and this is the first request of its session.
    pub setup_duration: Option<Duration>,
    /// The index of the plan's stage in which the request was due.
    pub stage_index: usize,
    /// The type of the messages that it pushed.
    pub type_name: Option<&'static str>,
    /// The time from sending to the reply, or for a client to the head of the reply.
    pub service_time: Duration,
    pub is_overdue: bool,
    /// Measured like `latency`, by a client.
    pub first_message: Option<Duration>,
    pub first_render: Option<Duration>,
}

/// Returns a histogram for microseconds. Its size is logarithmic in the largest value.
pub(super) fn create_histogram(significant_digits: u8) -> Histogram<u64> {
    Histogram::new(significant_digits).expect("up to five digits are supported")
}

fn record_duration(histogram: &mut Histogram<u64>, duration: Duration, count: u64) {
    _ = histogram.record_n(duration.as_micros() as u64, count);
}

fn drain_histogram(target: &mut Histogram<u64>, source: &mut Histogram<u64>) {
    if !source.is_empty() {
        _ = target.add(&*source);
        source.reset();
    }
}

/// The requests and sessions that were due in one stage.
pub(super) struct StageStatistics {
    pub request_count: u64,
    pub error_count: u64,
    pub unsent_count: u64,
    pub overdue_count: u64,
    pub due_session_count: u64,
    pub late_session_count: u64,
    /// Includes the time that unsent requests have waited.
    pub latency: Histogram<u64>,
    pub first_render: Histogram<u64>,
}

impl StageStatistics {
    pub fn new() -> Self {
        StageStatistics {
            request_count: 0,
            error_count: 0,
            unsent_count: 0,
            overdue_count: 0,
            due_session_count: 0,
            late_session_count: 0,
            latency: create_histogram(3),
            first_render: create_histogram(3),
        }
    }

    /// Adds the counts of `other`, and not its histograms.
    pub fn add_counts(&mut self, other: &StageStatistics) {
        self.request_count += other.request_count;
        self.error_count += other.error_count;
        self.unsent_count += other.unsent_count;
        self.overdue_count += other.overdue_count;
        self.due_session_count += other.due_session_count;
        self.late_session_count += other.late_session_count;
    }
}

pub(super) struct Statistics {
    pub request_count: u64,
    pub message_count: u64,
    pub byte_count: u64,
    pub session_count: u64,
    pub completed_session_count: u64,
    pub unanswered_count: u64,
    pub late_count: u64,
    pub max_lag: Duration,
    /// Of the requests that were answered or timed out.
    pub latency: Histogram<u64>,
    /// The time that unsent and unanswered requests had waited at the end.
    pub wait_time: Histogram<u64>,
    pub first_message: Histogram<u64>,
    pub first_render: Histogram<u64>,
    /// These two cover the requests of `latency`.
    pub total_service_time: Duration,
    pub min_service_time: Duration,
    pub error_counts: BTreeMap<(RequestStage, RequestError), u64>,
    /// These two are collected only at the end of the run, by `drain_breakdowns_from`.
    pub stages: Vec<StageStatistics>,
    pub latency_by_type: BTreeMap<&'static str, Histogram<u64>>,
}

impl Statistics {
    pub fn new() -> Self {
        Statistics {
            request_count: 0,
            message_count: 0,
            byte_count: 0,
            session_count: 0,
            completed_session_count: 0,
            unanswered_count: 0,
            late_count: 0,
            max_lag: Duration::ZERO,
            latency: create_histogram(3),
            wait_time: create_histogram(3),
            first_message: create_histogram(3),
            first_render: create_histogram(3),
            total_service_time: Duration::ZERO,
            min_service_time: Duration::MAX,
            error_counts: BTreeMap::new(),
            stages: Vec::new(),
            latency_by_type: BTreeMap::new(),
        }
    }

    pub fn error_count(&self) -> u64 {
        self.error_counts.values().sum()
    }

    pub fn get_stage_mut(&mut self, stage_index: usize) -> &mut StageStatistics {
        if self.stages.len() <= stage_index {
            self.stages.resize_with(stage_index + 1, StageStatistics::new);
        }
        &mut self.stages[stage_index]
    }

    fn get_type_latency(&mut self, type_name: &'static str) -> &mut Histogram<u64> {
        self.latency_by_type.entry(type_name).or_insert_with(|| create_histogram(3))
    }

    pub fn record_sample(&mut self, sample: &Sample) {
        self.request_count += 1;
        self.message_count += sample.message_count as u64;
        self.byte_count += sample.byte_count as u64;
        self.session_count += u64::from(sample.starts_session);
        let stage = self.get_stage_mut(sample.stage_index);
        stage.request_count += 1;
        stage.overdue_count += u64::from(sample.is_overdue);
        if let Some(lag) = sample.lag {
            self.late_count += u64::from(lag > LATE_THRESHOLD);
            self.max_lag = self.max_lag.max(lag);
        }
        if let Some(error) = sample.error {
            self.record_error(sample.stage_index, sample.stage, error);
        }
        if sample.stage == RequestStage::Message
            && sample.error.is_none_or(|error| error.has_latency())
        {
            self.record_times(sample);
        }
    }

    fn record_times(&mut self, sample: &Sample) {
        record_duration(&mut self.latency, sample.latency, 1);
        record_duration(&mut self.get_stage_mut(sample.stage_index).latency, sample.latency, 1);
        if let Some(type_name) = sample.type_name {
            record_duration(self.get_type_latency(type_name), sample.latency, 1);
        }
        if let Some(time) = sample.first_message {
            record_duration(&mut self.first_message, time, 1);
        }
        if let Some(time) = sample.first_render {
            record_duration(&mut self.first_render, time, 1);
            record_duration(&mut self.get_stage_mut(sample.stage_index).first_render, time, 1);
        }
        self.total_service_time += sample.service_time;
        self.min_service_time = self.min_service_time.min(sample.service_time);
    }

    pub fn record_error(&mut self, stage_index: usize, stage: RequestStage, error: RequestError) {
        *self.error_counts.entry((stage, error)).or_default() += 1;
        self.get_stage_mut(stage_index).error_count += 1;
    }

    /// Records a request that had been in flight for `elapsed` when the run was stopped.
    pub fn record_unanswered_request(&mut self, elapsed: Duration) {
        self.unanswered_count += 1;
        record_duration(&mut self.wait_time, elapsed, 1);
    }

    /// Records `count` requests that had been due for `elapsed` when the run ended.
    pub fn record_unsent_requests(&mut self, stage_index: usize, elapsed: Duration, count: u64) {
        record_duration(&mut self.wait_time, elapsed, count);
        let stage = self.get_stage_mut(stage_index);
        stage.unsent_count += count;
        record_duration(&mut stage.latency, elapsed, count);
    }

    pub fn record_due_sessions(&mut self, stage_index: usize, count: u64, is_late: bool) {
        let stage = self.get_stage_mut(stage_index);
        stage.due_session_count += count;
        stage.late_session_count += if is_late { count } else { 0 };
    }

    /// Adds `other` to `self` and resets it, except for its breakdowns.
    pub fn drain_from(&mut self, other: &mut Statistics) {
        self.request_count += take(&mut other.request_count);
        self.message_count += take(&mut other.message_count);
        self.byte_count += take(&mut other.byte_count);
        self.session_count += take(&mut other.session_count);
        self.completed_session_count += take(&mut other.completed_session_count);
        self.unanswered_count += take(&mut other.unanswered_count);
        self.late_count += take(&mut other.late_count);
        self.max_lag = self.max_lag.max(other.max_lag);
        self.total_service_time += take(&mut other.total_service_time);
        self.min_service_time = self.min_service_time.min(other.min_service_time);
        drain_histogram(&mut self.latency, &mut other.latency);
        drain_histogram(&mut self.wait_time, &mut other.wait_time);
        drain_histogram(&mut self.first_message, &mut other.first_message);
        drain_histogram(&mut self.first_render, &mut other.first_render);
        for (cause, count) in take(&mut other.error_counts) {
            *self.error_counts.entry(cause).or_default() += count;
        }
    }

    /// Moves the statistics by stage and by message type from `other` to `self`.
    pub fn drain_breakdowns_from(&mut self, other: &mut Statistics) {
        for (stage_index, mut source) in take(&mut other.stages).into_iter().enumerate() {
            let stage = self.get_stage_mut(stage_index);
            stage.add_counts(&source);
            drain_histogram(&mut stage.latency, &mut source.latency);
            drain_histogram(&mut stage.first_render, &mut source.first_render);
        }
        for (type_name, mut latency) in take(&mut other.latency_by_type) {
            drain_histogram(self.get_type_latency(type_name), &mut latency);
        }
    }
}

/// The requests that finished in one interval of the run.
pub(super) struct TimeBucket {
    /// Measured from the start of the run.
    pub end: Duration,
    pub request_count: u64,
    pub error_count: u64,
    pub latency: Histogram<u64>,
    tick_count: u64,
}

impl TimeBucket {
    fn new() -> Self {
        TimeBucket {
            end: Duration::ZERO,
            request_count: 0,
            error_count: 0,
            latency: create_histogram(2),
            tick_count: 0,
        }
    }

    fn add_requests(&mut self, request_count: u64, error_count: u64, latency: &Histogram<u64>) {
        self.request_count += request_count;
        self.error_count += error_count;
        _ = self.latency.add(latency);
    }
}

/// The statistics of a run so far, in total and by interval.
pub(super) struct Timeline {
    pub total: Statistics,
    pub buckets: Vec<TimeBucket>,
    ticks_per_bucket: u64,
}

impl Timeline {
    pub fn new() -> Self {
        Timeline { total: Statistics::new(), buckets: Vec::new(), ticks_per_bucket: 1 }
    }

    /// Drains `statistics` into the total and into the bucket that ends at `elapsed`.
    pub fn record_tick(&mut self, elapsed: Duration, statistics: &mut Statistics) {
        let open_bucket = self.buckets.pop_if(|last| last.tick_count < self.ticks_per_bucket);
        let mut bucket = open_bucket.unwrap_or_else(TimeBucket::new);
        bucket.end = elapsed;
        bucket.tick_count += 1;
        bucket.add_requests(
            statistics.request_count,
            statistics.error_count(),
            &statistics.latency,
        );
        self.total.drain_from(statistics);
        if self.buckets.len() == MAX_BUCKET_COUNT {
            self.merge_bucket_pairs();
        }
        self.buckets.push(bucket);
    }

    fn merge_bucket_pairs(&mut self) {
        let mut buckets = take(&mut self.buckets).into_iter();
        while let (Some(first), Some(mut second)) = (buckets.next(), buckets.next()) {
            second.add_requests(first.request_count, first.error_count, &first.latency);
            second.tick_count += first.tick_count;
            self.buckets.push(second);
        }
        self.ticks_per_bucket *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_run_counts_every_request_in_bounded_buckets() {
        let mut timeline = Timeline::new();
        let mut statistics = Statistics::new();
        for tick in 1..=1000 {
            let error = (tick % 10 == 0).then_some(RequestError::Timeout);
            let latency = Duration::from_micros(tick);
            statistics.record_sample(&Sample { latency, error, ..Sample::default() });
            timeline.record_tick(Duration::from_secs(tick), &mut statistics);
            assert!(timeline.buckets.len() <= MAX_BUCKET_COUNT);
        }
        let sum = |count: fn(&TimeBucket) -> u64| timeline.buckets.iter().map(count).sum::<u64>();
        assert_eq!(sum(|bucket| bucket.request_count), 1000);
        assert_eq!(sum(|bucket| bucket.latency.len()), 1000);
        assert_eq!(sum(|bucket| bucket.error_count), 100);
        assert_eq!(timeline.total.error_count(), 100);
        assert_eq!(timeline.total.latency.value_at_quantile(0.99), 990);
    }

    #[test]
    fn latency_includes_timeouts_and_excludes_connection_errors() {
        let mut statistics = Statistics::new();
        for error in
            [RequestError::Io(std::io::ErrorKind::ConnectionRefused), RequestError::Timeout]
        {
            statistics.record_sample(&Sample { error: Some(error), ..Sample::default() });
        }
        assert_eq!(statistics.request_count, 2);
        assert_eq!(statistics.latency.len(), 1);
    }
}
