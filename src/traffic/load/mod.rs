//! A load generator. It pushes a recording to a backend over HTTP, HTTPS or WebSocket, or acts as
//! the backend's users and verifies that they receive the recording.
//!
//! A session sends a request only after the previous one has been answered. Each thread runs a
//! subset of the sessions on its own runtime. Requests are aggregated and not stored, so memory does
//! not depend on the length of a run.

mod baseline;
mod client;
mod comparison;
mod concurrency_limit;
mod config;
mod connection;
mod dispatcher;
mod error;
mod hdr_log;
mod html;
mod rate_profile;
mod reply_reader;
mod report;
mod request_error;
mod request_log;
mod request_template;
mod schedule;
mod secrets;
mod statistics;
mod target;
mod template;
mod text;
mod thresholds;
mod tls;
mod ui_hash;
mod url_encoding;
mod verifier;
mod worker;

pub use client::Client;
pub use comparison::{Comparison, MetricChange, StoredReport};
pub use config::{Ack, Plan, RateUnit, Shard, Stage};
pub use error::LoadError;
pub use report::{Bottleneck, Generator, Interval, Latency, Report, StageReport};
pub use request_log::LoggedRequest;
pub use thresholds::Thresholds;

use super::Recording;
use super::mutex::lock;
use super::process::{generate_run_id, raise_open_file_limit};
use error::LoadErrorKind;
use hdr_log::HdrLog;
use report::RunOutcome;
use request_log::{ErrorLog, RequestDescriber};
use request_template::RequestTemplate;
use schedule::Schedule;
use statistics::{Statistics, Timeline};
use std::io::{self, Write};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use template::SessionValues;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;
use verifier::Verifier;

/// How often the threads' statistics are collected.
const TICK_INTERVAL: Duration = Duration::from_millis(100);

/// The state of a run in progress.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The progress towards the nearest limit, from 0 to 1.
    pub done: f64,
    /// The number of finished requests.
    pub requests: u64,
    /// The number of failed requests.
    pub errors: u64,
    /// The time since the start.
    pub elapsed: Duration,
    /// The 99th percentile of latency so far.
    pub p99: Duration,
}

/// A validated [`Plan`] whose host has been resolved.
pub struct Load {
    plan: Plan,
    template: RequestTemplate,
    error_writer: Option<Box<dyn Write + Send>>,
    hdr_writer: Option<Box<dyn Write + Send>>,
}

/// The state that all sessions share.
struct SharedRunState {
    plan: Plan,
    template: RequestTemplate,
    recording: Recording,
    schedule: Schedule,
    run_id: String,
    /// Set if the plan has a client.
    verifier: Option<Verifier>,
    error_log: Option<ErrorLog>,
    /// The sum over the threads of the most sessions that each has had open.
    peak_session_count: AtomicUsize,
    /// One entry per thread.
    thread_statistics: Vec<Mutex<Statistics>>,
}

/// Moves the threads' statistics into the timeline and the HDR log.
struct Collector {
    timeline: Timeline,
    /// The log, or its first error.
    hdr_log: Option<io::Result<HdrLog>>,
}

impl Collector {
    /// Returns the time since the start.
    fn collect_tick(&mut self, state: &SharedRunState) -> Duration {
        let elapsed = state.schedule.start.elapsed();
        let mut statistics = Statistics::new();
        for thread_statistics in &state.thread_statistics {
            statistics.drain_from(&mut lock(thread_statistics));
        }
        if let Some(Ok(log)) = &mut self.hdr_log
            && let Err(error) = log.add_statistics(elapsed, &statistics)
        {
            self.hdr_log = Some(Err(error));
        }
        self.timeline.record_tick(elapsed, &mut statistics);
        elapsed
    }

    /// Adds what was never sent, and closes the logs. Returns the timeline and its duration.
    fn finish(mut self, state: &SharedRunState) -> Result<(Timeline, Duration), LoadError> {
        let schedule = &state.schedule;
        let now = Instant::now();
        for (deadline, count) in schedule.group_unsent_arrivals(now) {
            let stage_index = schedule.find_stage(deadline);
            let mut statistics = lock(&state.thread_statistics[0]);
            statistics.record_unsent_requests(stage_index, now - deadline, count);
            if schedule.get_rate_unit() == Some(RateUnit::Sessions) {
                statistics.record_due_sessions(stage_index, count, true);
            }
        }
        let elapsed = self.collect_tick(state);
        for thread_statistics in &state.thread_statistics {
            self.timeline.total.drain_breakdowns_from(&mut lock(thread_statistics));
        }
        let wrap_error = |name, cause| LoadError(LoadErrorKind::LogWrite { name, cause });
        if let Some(log) = self.hdr_log {
            log.and_then(|mut log| log.write_interval(elapsed))
                .map_err(|cause| wrap_error("HDR", cause))?;
        }
        if let Some(log) = &state.error_log {
            log.finish().map_err(|cause| wrap_error("error", cause))?;
        }
        Ok((self.timeline, elapsed))
    }
}

impl Load {
    /// Validates `plan` and resolves its host. Sends nothing.
    ///
    /// # Errors
    ///
    /// Returns an error if a URL, header, method or template is invalid, if a host cannot be
    /// resolved, or if TLS is needed and no certificate can be loaded.
    pub fn new(plan: Plan) -> Result<Self, LoadError> {
        Ok(Load {
            template: RequestTemplate::new(&plan)?,
            plan,
            error_writer: None,
            hdr_writer: None,
        })
    }

    /// Writes each failed request to `writer` as a JSON line, with its reply and without secrets.
    #[must_use]
    pub fn with_error_log(self, writer: impl Write + Send + 'static) -> Self {
        Load { error_writer: Some(Box::new(writer)), ..self }
    }

    /// Writes the latencies to `writer` as an HdrHistogram interval log, in nanoseconds.
    #[must_use]
    pub fn with_hdr_log(self, writer: impl Write + Send + 'static) -> Self {
        Load { hdr_writer: Some(Box::new(writer)), ..self }
    }

    /// Returns the requests of the first session without their secrets, and sends nothing.
    ///
    /// # Errors
    ///
    /// Returns an error if `recording` is empty, or a value does not fit in a header or URL.
    pub fn describe_session(
        mut self,
        recording: &Recording,
    ) -> Result<Vec<LoggedRequest>, LoadError> {
        if recording.is_empty() {
            return Err(LoadError(LoadErrorKind::EmptyRecording));
        }
        self.template.add_client_headers(&self.plan, recording);
        let describer = RequestDescriber::new(&self.template);
        let session_index = self.plan.shard.unwrap_or(Shard::WHOLE).to_run_index(0);
        let conversation = recording.get_wrapping(session_index as usize);
        let session = SessionValues::new(&generate_run_id(), session_index, &conversation.id);
        let turn_count =
            if self.plan.client == Some(Client::Sse) { 1 } else { conversation.turns.len() };
        let mut requests = Vec::from_iter(describer.describe_setup(&session));
        for (request, _) in self.template.iter_requests(conversation) {
            if request.turn_index >= turn_count {
                break;
            }
            let request = describer.describe_request(&session, &request);
            requests.push(request.map_err(|_| LoadError(LoadErrorKind::InvalidCharacter))?);
        }
        Ok(requests)
    }

    /// Sends until a limit is reached or `stop` completes, and calls `progress` ten times per
    /// second. Requests that are in flight at `stop` count only towards the latency.
    ///
    /// # Errors
    ///
    /// Returns an error if `recording` is empty, a thread cannot be started or a log cannot be
    /// written. Failed requests are counted in the [`Report`].
    pub async fn run(
        self,
        recording: Recording,
        stop: impl Future<Output = ()>,
        mut progress: impl FnMut(Progress),
    ) -> Result<Report, LoadError> {
        let Load { plan, mut template, error_writer, hdr_writer } = self;
        if recording.is_empty() {
            return Err(LoadError(LoadErrorKind::EmptyRecording));
        }
        raise_open_file_limit();
        template.add_client_headers(&plan, &recording);
        let verifier = plan.client.map(|client| Verifier::new(client, &recording));
        let started_at = SystemTime::now();
        let schedule = Schedule::start_now(&plan, recording.len());
        let max_threads = plan.threads.or(std::thread::available_parallelism().ok());
        let concurrency = schedule.get_concurrency_limit(&plan, schedule.start);
        let thread_count = max_threads.map_or(1, |count| count.get().min(concurrency));
        let mut collector = Collector {
            timeline: Timeline::new(),
            hdr_log: hdr_writer.map(|writer| HdrLog::start(writer, started_at)),
        };
        let state = Arc::new(SharedRunState {
            thread_statistics: (0..thread_count).map(|_| Mutex::new(Statistics::new())).collect(),
            run_id: generate_run_id(),
            error_log: error_writer.map(|writer| ErrorLog::new(&template, writer)),
            peak_session_count: AtomicUsize::new(0),
            schedule,
            verifier,
            plan,
            template,
            recording,
        });

        // Dropping `cancel_sender` stops the threads, also when this future is dropped.
        let (cancel_sender, cancel_receiver) = watch::channel(());
        let (busy_sender, mut busy_receiver) = mpsc::channel(thread_count);
        for thread_index in 0..thread_count {
            spawn_thread(state.clone(), thread_index, cancel_receiver.clone(), busy_sender.clone())
                .map_err(|cause| LoadError(LoadErrorKind::ThreadSpawn(cause)))?;
        }
        drop(busy_sender);

        let mut cancel_sender = Some(cancel_sender);
        let mut stop = std::pin::pin!(stop);
        let mut ticks =
            tokio::time::interval_at(state.schedule.start + TICK_INTERVAL, TICK_INTERVAL);
        let mut busy_times = Vec::new();
        loop {
            tokio::select! {
                () = &mut stop, if cancel_sender.is_some() => cancel_sender = None,
                busy_time = busy_receiver.recv() => match busy_time {
                    Some(busy_time) => busy_times.push(busy_time),
                    None => break,
                },
                _ = ticks.tick() => {
                    let elapsed = collector.collect_tick(&state);
                    let total = &collector.timeline.total;
                    progress(Progress {
                        done: state.schedule.compute_progress(Instant::now(), total),
                        requests: total.request_count,
                        errors: total.error_count(),
                        elapsed,
                        p99: Duration::from_micros(total.latency.value_at_quantile(0.99)),
                    });
                }
            }
        }
        if busy_times.len() < thread_count {
            return Err(LoadError(LoadErrorKind::ThreadPanic));
        }
        let max_busy_time = busy_times.into_iter().max().unwrap_or_default();
        let (timeline, elapsed) = collector.finish(&state)?;
        let interrupted = cancel_sender.is_none();
        Ok(Report::new(
            &state,
            RunOutcome { timeline, started_at, elapsed, max_busy_time, interrupted },
        ))
    }
}

/// Starts a thread that runs its subset of the sessions. On exit it sends its total busy time.
fn spawn_thread(
    state: Arc<SharedRunState>,
    thread_index: usize,
    mut cancel_receiver: watch::Receiver<()>,
    busy_sender: mpsc::Sender<Duration>,
) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let run_workers = async move {
        tokio::select! {
            () = dispatcher::dispatch_sessions(state, thread_index) => {}
            _ = cancel_receiver.changed() => {}
        }
    };
    std::thread::Builder::new().name("load".into()).spawn(move || {
        runtime.block_on(run_workers);
        let busy_time = runtime.metrics().worker_total_busy_duration(0);
        // This drops the cancelled workers, which then record their in-flight requests.
        drop(runtime);
        _ = busy_sender.try_send(busy_time);
    })?;
    Ok(())
}
