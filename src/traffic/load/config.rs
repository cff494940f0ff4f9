//! The configuration of a load test.

use super::client::Client;
use super::thresholds::Thresholds;
use crate::traffic::Pacing;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

/// The body of a plan that sets none.
pub(super) const DEFAULT_BODY: &str = "{{message}}";

/// The target, the requests and the intensity of a load test. It may contain secrets, so it does
/// not implement `Debug`.
///
/// ```
/// use a2ui_batch::traffic::load::Plan;
/// use std::time::Duration;
///
/// let plan = Plan::new("http://127.0.0.1:8000/messages")
///     .with_header("X-Session: {{session}}")
///     .with_rate(200.0)
///     .with_duration(Duration::from_secs(30));
/// assert_eq!(plan.rate, Some(200.0));
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Plan {
    /// The URL of the backend. Its path and query are a template.
    pub url: String,
    /// The HTTP method.
    pub method: String,
    /// Headers as `Name: value`. Each value is a template.
    pub headers: Vec<String>,
    /// The JSON template of a request body or WebSocket frame. With a `client`, the default
    /// stands for that client's own request.
    pub body: String,
    /// A URL, or a path on the backend, to post to before each session.
    pub setup: Option<String>,
    /// The JSON template of the setup request's body.
    pub setup_body: String,
    /// A PEM file of certificates to trust instead of the system's.
    pub certificates: Option<PathBuf>,
    /// What completes a request over WebSocket.
    pub ack: Ack,
    /// A reply that contains this text counts as an error.
    pub error_if: Option<String>,
    /// The timeout of one request, including the time to connect.
    pub timeout: Duration,
    /// The number of concurrent sessions.
    pub concurrency: NonZeroUsize,
    /// Whether a run with a rate opens more sessions than `concurrency` if the rate needs them.
    pub grows_concurrency: bool,
    /// Requests per second, over all sessions. It overrides `pacing`.
    pub rate: Option<f64>,
    /// New sessions per second, each of which follows `pacing`. It overrides `rate`.
    pub session_rate: Option<f64>,
    /// Each stage ramps to its rate from the one before, and the first from `session_rate`, `rate`
    /// or 0. They count sessions if `session_rate` is set. The run ends with the last stage.
    pub stages: Vec<Stage>,
    /// The part of the run that this generator does. Rates and limits are those of the whole run.
    pub shard: Option<Shard>,
    /// If set, a session starts runs and verifies their replies, instead of pushing messages.
    pub client: Option<Client>,
    /// When the run fails.
    pub thresholds: Thresholds,
    /// The name of the records, for the report.
    pub dataset: Option<String>,
    /// The simulated output speed of each session's model.
    pub pacing: Pacing,
    /// No request starts after this time. If `duration`, `requests` and `sessions` are all `None`,
    /// each record is sent once.
    pub duration: Option<Duration>,
    /// The maximum number of requests.
    pub requests: Option<NonZeroU64>,
    /// The maximum number of sessions.
    pub sessions: Option<NonZeroU64>,
    /// The number of sending threads. The default is one per core.
    pub threads: Option<NonZeroUsize>,
}

impl Plan {
    /// Returns a plan that posts each record to `url` once, with one message per request.
    pub fn new(url: impl Into<String>) -> Self {
        Plan {
            url: url.into(),
            method: "POST".into(),
            headers: Vec::new(),
            body: DEFAULT_BODY.into(),
            setup: None,
            setup_body: "{}".into(),
            certificates: None,
            ack: Ack::default(),
            error_if: None,
            timeout: Duration::from_secs(10),
            concurrency: NonZeroUsize::MIN,
            grows_concurrency: false,
            rate: None,
            session_rate: None,
            stages: Vec::new(),
            shard: None,
            client: None,
            thresholds: Thresholds::default(),
            dataset: None,
            pacing: Pacing::default(),
            duration: None,
            requests: None,
            sessions: None,
            threads: None,
        }
    }

    /// Sets [`method`](Self::method).
    #[must_use]
    pub fn with_method(self, method: impl Into<String>) -> Self {
        Plan { method: method.into(), ..self }
    }

    /// Appends `header` to [`headers`](Self::headers).
    #[must_use]
    pub fn with_header(mut self, header: impl Into<String>) -> Self {
        self.headers.push(header.into());
        self
    }

    /// Sets [`body`](Self::body).
    #[must_use]
    pub fn with_body(self, body: impl Into<String>) -> Self {
        Plan { body: body.into(), ..self }
    }

    /// Sets [`setup`](Self::setup).
    #[must_use]
    pub fn with_setup(self, setup: impl Into<String>) -> Self {
        Plan { setup: Some(setup.into()), ..self }
    }

    /// Sets [`setup_body`](Self::setup_body).
    #[must_use]
    pub fn with_setup_body(self, setup_body: impl Into<String>) -> Self {
        Plan { setup_body: setup_body.into(), ..self }
    }

    /// Sets [`certificates`](Self::certificates).
    #[must_use]
    pub fn with_certificates(self, certificates: impl Into<PathBuf>) -> Self {
        Plan { certificates: Some(certificates.into()), ..self }
    }

    /// Sets [`ack`](Self::ack).
    #[must_use]
    pub fn with_ack(self, ack: Ack) -> Self {
        Plan { ack, ..self }
    }

    /// Sets [`error_if`](Self::error_if).
    #[must_use]
    pub fn with_error_if(self, error_if: impl Into<String>) -> Self {
        Plan { error_if: Some(error_if.into()), ..self }
    }

    /// Sets [`timeout`](Self::timeout).
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Plan { timeout, ..self }
    }

    /// Sets [`concurrency`](Self::concurrency).
    #[must_use]
    pub fn with_concurrency(self, concurrency: NonZeroUsize) -> Self {
        Plan { concurrency, ..self }
    }

    /// Sets [`rate`](Self::rate).
    #[must_use]
    pub fn with_rate(self, rate: f64) -> Self {
        Plan { rate: Some(rate), ..self }
    }

    /// Sets [`session_rate`](Self::session_rate).
    #[must_use]
    pub fn with_session_rate(self, session_rate: f64) -> Self {
        Plan { session_rate: Some(session_rate), ..self }
    }

    /// Appends a stage to [`stages`](Self::stages).
    #[must_use]
    pub fn with_stage(mut self, duration: Duration, rate: f64) -> Self {
        self.stages.push(Stage::new(duration, rate));
        self
    }

    /// Sets [`shard`](Self::shard).
    #[must_use]
    pub fn with_shard(self, shard: Shard) -> Self {
        Plan { shard: Some(shard), ..self }
    }

    /// Sets [`client`](Self::client), and for [`Client::Sse`] the method `GET`.
    #[must_use]
    pub fn with_client(self, client: Client) -> Self {
        let method = if client == Client::Sse { "GET".into() } else { self.method };
        Plan { client: Some(client), method, ..self }
    }

    /// Sets [`thresholds`](Self::thresholds).
    #[must_use]
    pub fn with_thresholds(self, thresholds: Thresholds) -> Self {
        Plan { thresholds, ..self }
    }

    /// Returns what the rates count, or `None` if the plan has no rate.
    pub(super) fn get_rate_unit(&self) -> Option<RateUnit> {
        if self.session_rate.is_some() {
            return Some(RateUnit::Sessions);
        }
        (self.rate.is_some() || !self.stages.is_empty()).then_some(RateUnit::Requests)
    }

    /// Sets [`pacing`](Self::pacing).
    #[must_use]
    pub fn with_pacing(self, pacing: Pacing) -> Self {
        Plan { pacing, ..self }
    }

    /// Sets [`duration`](Self::duration).
    #[must_use]
    pub fn with_duration(self, duration: Duration) -> Self {
        Plan { duration: Some(duration), ..self }
    }

    /// Sets [`requests`](Self::requests).
    #[must_use]
    pub fn with_requests(self, requests: NonZeroU64) -> Self {
        Plan { requests: Some(requests), ..self }
    }

    /// Sets [`sessions`](Self::sessions).
    #[must_use]
    pub fn with_sessions(self, sessions: NonZeroU64) -> Self {
        Plan { sessions: Some(sessions), ..self }
    }

    /// Sets [`threads`](Self::threads).
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Plan { threads: Some(threads), ..self }
    }
}

/// What a rate counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RateUnit {
    /// Requests per second.
    Requests,
    /// New sessions per second.
    Sessions,
}

/// A period in which the rate changes linearly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stage {
    /// The length of the period.
    pub duration: Duration,
    /// The rate at its end, per second.
    pub rate: f64,
}

impl Stage {
    /// Returns the stage that reaches `rate` after `duration`.
    pub fn new(duration: Duration, rate: f64) -> Self {
        Stage { duration, rate }
    }
}

/// One of several generators that make a run together. It has every nth session and request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    pub(super) const WHOLE: Shard = Shard { number: 1, count: 1 };

    /// Returns shard `number` of `count`, or `None` unless `number` is from 1 to `count`.
    pub fn new(number: u32, count: u32) -> Option<Self> {
        (1..=count).contains(&number).then_some(Shard { number, count })
    }

    /// Returns the index in the whole run of this shard's item `index`.
    pub(super) fn to_run_index(self, index: u64) -> u64 {
        index.saturating_mul(self.count.into()).saturating_add(u64::from(self.number - 1))
    }

    /// Returns how many of the first `run_count` items of the whole run are this shard's.
    pub(super) fn count_own(self, run_count: u64) -> u64 {
        run_count.saturating_sub(u64::from(self.number - 1)).div_ceil(self.count.into())
    }

    pub(super) fn divide_rate(self, run_rate: f64) -> f64 {
        run_rate / f64::from(self.count)
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

/// What completes a request over WebSocket, which has no request-reply pairing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ack {
    /// The pong for a ping sent after the message, which shows that the backend has read it.
    #[default]
    Pong,
    /// The next message from the backend.
    Reply,
    /// The request is complete when the message has been written.
    None,
}
