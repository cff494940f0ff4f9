//! `load`: pushes the records to a backend or acts as its users, and compares the result with thresholds.

use crate::cli::atomic_file::{AtomicFile, check_output_paths};
use crate::cli::console::{ExitStatus, print_json, print_note, print_text};
use crate::cli::playback_options::{PlaybackOptions, RecordCounts};
use crate::cli::signals::{SignalSet, listen_for_signals};
use crate::cli::value_parsers::{
    parse_duration_with_unit, parse_fraction, parse_nonzero_duration, parse_positive_number,
};
use crate::traffic::load::{self, Ack, Client, Plan, Progress, Report, Shard, Stage, Thresholds};
use crate::traffic::{Recorder, Recording};
use anyhow::{Context, Result, ensure};
use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use std::fs::File;
use std::io::Read;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

const PROGRESS_STEP_COUNT: u64 = 1000;
const DEFAULT_CONCURRENCY: NonZeroUsize = NonZeroUsize::new(16).unwrap();
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// A client's request lasts as long as the agent writes.
const DEFAULT_CLIENT_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Load {
    /// The backend: http://, https://, ws:// or wss://
    url: String,
    /// Act as the backend's users: start runs, and verify that each ends in the UI of a recorded turn
    #[arg(long, value_enum, value_name = "PROTOCOL")]
    client: Option<ClientChoice>,
    /// The most sessions that are open at once [default: 16, or as many as a rate needs]
    #[arg(short, long, value_name = "N",
        value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000).try_map(NonZeroUsize::try_from))]
    concurrency: Option<NonZeroUsize>,
    /// Requests per second; latency then counts from when each was due [default: as fast as answered]
    #[arg(long, value_name = "N", value_parser = parse_positive_number, conflicts_with_all = ["first_delay", "tokens_per_second", "recorded_timing"])]
    rate: Option<f64>,
    /// New sessions per second, each at the given pacing; stages then count sessions
    #[arg(long, value_name = "N", value_parser = parse_positive_number, conflicts_with = "rate")]
    session_rate: Option<f64>,
    /// Ramp to this rate over this time, such as 30s:500, from the rate before (repeatable)
    #[arg(long, value_name = "DURATION:RATE", value_parser = parse_stage)]
    stage: Vec<Stage>,
    /// Do part I of a run that N generators share, such as 1/4; give each the same other flags
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<Shard>,
    /// Print the requests of one session, without secrets, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Begin no request after this long, such as 30s or 5m
    #[arg(long, value_name = "TIME", value_parser = parse_nonzero_duration)]
    duration: Option<Duration>,
    /// Stop after this many requests
    #[arg(short = 'n', long, value_name = "N")]
    requests: Option<NonZeroU64>,
    /// Stop after this many sessions, of one record each
    #[arg(long, value_name = "N")]
    sessions: Option<NonZeroU64>,
    /// Count a request as failed after this long [default: 10s, or 2m with --client]
    #[arg(long, value_name = "TIME", value_parser = parse_nonzero_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    request: RequestOptions,
    #[command(flatten)]
    result: ResultOptions,
    #[command(flatten)]
    playback: PlaybackOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Request")]
struct RequestOptions {
    /// The HTTP method [default: POST, or GET for --client sse without --body]
    #[arg(short = 'X', long)]
    method: Option<String>,
    /// A header, as 'Name: value' (repeatable)
    #[arg(short = 'H', long, value_name = "HEADER")]
    header: Vec<String>,
    /// The JSON of each request or frame, or @FILE [default: {{message}}, or the client's request]
    #[arg(long, value_name = "TEMPLATE")]
    body: Option<String>,
    /// Post to this URL or path before each session; its JSON reply is {{setup}}
    #[arg(long, value_name = "URL")]
    setup: Option<String>,
    /// The JSON of that request, or @FILE
    #[arg(long, value_name = "TEMPLATE", default_value = "{}", requires = "setup")]
    setup_body: String,
    /// Trust the certificates in this PEM file, instead of the system's
    #[arg(long, value_name = "FILE")]
    cacert: Option<PathBuf>,
    /// What ends a request over WebSocket
    #[arg(long, value_enum, default_value = "pong")]
    ack: AckChoice,
    /// Count a reply that contains this text as an error
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    error_if: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ClientChoice {
    /// A2A 0.3 over JSON-RPC, or 1.0 with -H 'A2A-Version: 1.0'
    A2a,
    /// AG-UI runs
    AgUi,
    /// One request, whose reply is server-sent events
    Sse,
}

fn parse_stage(text: &str) -> Result<Stage> {
    let (duration, rate) =
        text.rsplit_once(':').context("expected DURATION:RATE, such as 30s:500")?;
    let rate = rate.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate >= 0.0);
    let rate = rate.context("expected a rate of at least 0 after the colon")?;
    Ok(Stage::new(parse_nonzero_duration(duration)?, rate))
}

fn parse_shard(text: &str) -> Result<Shard> {
    let parse_parts =
        |(number, count): (&str, &str)| Shard::new(number.parse().ok()?, count.parse().ok()?);
    text.split_once('/')
        .and_then(parse_parts)
        .context("expected I/N with I from 1 to N, such as 1/4")
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AckChoice {
    /// The pong for a ping sent after the message
    Pong,
    /// The backend's next message
    Reply,
    /// Nothing: only writing is timed
    None,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Result")]
struct ResultOptions {
    /// Print the report as one JSON line, and nothing else
    #[arg(long)]
    json: bool,
    /// Also write the report as one HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Fail if the 99th percentile of latency is longer, such as 250ms
    #[arg(long, value_name = "TIME", value_parser = parse_duration_with_unit)]
    max_p99: Option<Duration>,
    /// Fail if a larger fraction of the requests fails, such as 0.01 or 1%
    #[arg(long, value_name = "FRACTION", default_value = "0", value_parser = parse_fraction)]
    max_error_rate: f64,
    /// Fail if a larger fraction of the due requests is left unsent or overdue
    #[arg(long, value_name = "FRACTION", default_value = "1%", value_parser = parse_fraction)]
    max_late_rate: f64,
    /// Write each failure as a JSON line, with its record, request and reply, and without secrets
    #[arg(long, value_name = "FILE")]
    error_log: Option<PathBuf>,
    /// Write the latencies as an HdrHistogram interval log
    #[arg(long, value_name = "FILE")]
    hdr_log: Option<PathBuf>,
}

/// The output of `--json`. The field names are its keys.
#[derive(serde::Serialize)]
struct JsonReport<'r> {
    records: RecordCounts,
    #[serde(flatten)]
    report: &'r Report,
}

impl Load {
    pub fn run(self) -> Result<ExitStatus> {
        let mut load = load::Load::new(self.build_plan()?)?;
        let ResultOptions { report: html_path, error_log, hdr_log, .. } = &self.result;
        let output_paths = [html_path, error_log, hdr_log].into_iter().flatten();
        let output_paths: Vec<_> = output_paths.map(PathBuf::as_path).collect();
        check_output_paths(&output_paths, self.request.iter_input_paths())?;
        let (recording, records) = self.playback.record_input(Recorder::for_load, &output_paths)?;
        if self.dry_run {
            return self.print_session(load, &recording);
        }
        // Created before the run, so that an invalid path fails early.
        let html_file = html_path.as_deref().map(AtomicFile::create).transpose()?;
        let create_log =
            |path: &Path| File::create(path).with_context(|| path.display().to_string());
        if let Some(path) = error_log {
            load = load.with_error_log(create_log(path)?);
        }
        if let Some(path) = hdr_log {
            load = load.with_hdr_log(create_log(path)?);
        }

        let report = run_with_progress_bar(load, recording)?;

        let print_result = if self.result.json {
            print_json(&JsonReport { records, report: &report })
        } else {
            print_text(&report.to_string())
        };
        if let Some(mut file) = html_file {
            file.write_all(report.html(&report.missed).as_bytes())?;
            file.commit()?;
        }
        for violation in &report.missed {
            print_note(violation);
        }
        if report.errors > 0 && error_log.is_none() && !self.result.json {
            print_note("--error-log FILE shows each failed request with its reply");
        }
        // Checked before `print_result`, because a broken pipe exits with status 0.
        if !report.passed {
            return Ok(ExitStatus::Failed);
        }
        print_result?;
        Ok(ExitStatus::Passed)
    }

    fn print_session(&self, load: load::Load, recording: &Recording) -> Result<ExitStatus> {
        for request in load.describe_session(recording)? {
            if self.result.json {
                print_json(&request)?;
            } else {
                print_text(&format!("{request}\n"))?;
            }
        }
        Ok(ExitStatus::Passed)
    }

    fn build_plan(&self) -> Result<Plan> {
        let request = &self.request;
        let client = self.client.map(|client| match client {
            ClientChoice::A2a => Client::A2a,
            ClientChoice::AgUi => Client::AgUi,
            ClientChoice::Sse => Client::Sse,
        });
        let pacing = self.playback.build_pacing();
        let has_output_speed = self.playback.has_output_speed();
        if client.is_some() && has_output_speed {
            print_note(
                "the agent sets the speed of a client's replies; give the pacing flags to `serve`",
            );
        }
        let is_paced = !pacing.first_delay.is_zero() || (has_output_speed && client.is_none());
        ensure!(
            self.stage.is_empty() || self.session_rate.is_some() || !is_paced,
            "--stage counts requests, which cannot also be paced; add --session-rate to count sessions"
        );
        let is_get = client == Some(Client::Sse) && request.body.is_none();
        let default_timeout =
            if client.is_some() { DEFAULT_CLIENT_TIMEOUT } else { DEFAULT_TIMEOUT };
        let &ResultOptions { max_p99, max_error_rate, max_late_rate, .. } = &self.result;
        Ok(Plan {
            url: self.url.clone(),
            method: request.method.as_deref().unwrap_or(if is_get { "GET" } else { "POST" }).into(),
            headers: request.header.clone(),
            body: read_template(request.body.as_deref().unwrap_or("{{message}}"))?,
            setup: request.setup.clone(),
            setup_body: read_template(&request.setup_body)?,
            certificates: request.cacert.clone(),
            ack: match request.ack {
                AckChoice::Pong => Ack::Pong,
                AckChoice::Reply => Ack::Reply,
                AckChoice::None => Ack::None,
            },
            error_if: request.error_if.clone(),
            timeout: self.timeout.unwrap_or(default_timeout),
            concurrency: self.concurrency.unwrap_or(DEFAULT_CONCURRENCY),
            grows_concurrency: self.concurrency.is_none(),
            rate: self.rate,
            session_rate: self.session_rate,
            stages: self.stage.clone(),
            shard: self.shard,
            client,
            thresholds: Thresholds { max_p99, max_error_rate, max_late_rate },
            dataset: Some(self.playback.input.format_paths()),
            pacing,
            duration: self.duration,
            requests: self.requests,
            sessions: self.sessions,
            threads: self.playback.input.threads,
        })
    }
}

impl RequestOptions {
    fn iter_input_paths(&self) -> impl Iterator<Item = &Path> {
        let templates = self.body.iter().chain([&self.setup_body]);
        let template_paths = templates.filter_map(|argument| argument.strip_prefix('@'));
        template_paths.map(Path::new).chain(self.cacert.as_deref())
    }
}

/// Returns `argument`, or the contents of FILE if it is `@FILE`. The file is UTF-8 unless it starts
/// with a byte order mark.
fn read_template(argument: &str) -> Result<String> {
    let Some(path) = argument.strip_prefix('@') else { return Ok(argument.to_owned()) };
    let file = File::open(path).with_context(|| path.to_owned())?;
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    let mut text = String::new();
    decoder.read_to_string(&mut text).with_context(|| path.to_owned())?;
    Ok(text)
}

/// Runs `load` until it reaches a limit or the process receives a shutdown signal.
fn run_with_progress_bar(load: load::Load, recording: Recording) -> Result<Report> {
    // The bar is hidden unless standard error is a terminal.
    let style = ProgressStyle::with_template("{bar:24} {percent:>3}% {wide_msg}")?;
    let bar = ProgressBar::new(PROGRESS_STEP_COUNT).with_style(style);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        let signal = listen_for_signals(SignalSet::Shutdown)?;
        Ok(load.run(recording, signal, |progress| update_progress_bar(&bar, progress)).await?)
    });
    bar.finish_and_clear();
    result
}

fn update_progress_bar(bar: &ProgressBar, progress: Progress) {
    let Progress { done, requests, errors, elapsed, p99 } = progress;
    let rate = requests as f64 / elapsed.as_secs_f64();
    bar.set_message(format!("{requests} requests, {rate:.0}/s, {errors} errors, p99 {p99:.1?}"));
    bar.set_position((done * PROGRESS_STEP_COUNT as f64) as u64);
}
