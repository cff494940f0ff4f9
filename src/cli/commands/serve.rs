//! `serve`: a mock agent that plays the records until it is interrupted.

use crate::cli::console::{ExitStatus, print_json, print_text};
use crate::cli::playback_options::PlaybackOptions;
use crate::cli::signals::{SignalSet, listen_for_signals};
use crate::cli::value_parsers::{parse_duration, parse_fraction, parse_nonzero_duration};
use crate::traffic::Recorder;
use crate::traffic::serve::{AgUiEvents, Faults, Server, Settings};
use anyhow::{Context, Result, ensure};
use std::net::ToSocketAddrs;
use std::num::NonZeroU64;
use std::time::Duration;

const ROUTE_TABLE: &str = "  A2A        POST /, with its card at /.well-known/agent-card.json
  AG-UI      POST /ag-ui
  SSE        GET /stream
  WebSocket  GET /ws
  OpenAI     POST /v1/chat/completions
  counters   GET /stats
";

#[derive(clap::Args)]
pub struct Serve {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 for any that is free
    #[arg(long, default_value = "10002")]
    port: u16,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long, value_name = "TIME", value_parser = parse_nonzero_duration)]
    duration: Option<Duration>,
    /// Give each conversation surface ids of its own
    #[arg(long)]
    fresh_ids: bool,
    /// Reject a request while this many streams are open
    #[arg(long, value_name = "N", default_value = "50000")]
    max_streams: NonZeroU64,
    /// Let pages of this origin read the agent, or of any with '*'; loopback origins always may (repeatable)
    #[arg(long, value_name = "ORIGIN", value_parser = parse_origin)]
    cors_origin: Vec<String>,
    /// How UI is sent over AG-UI
    #[arg(long, value_enum, value_name = "KIND", default_value = "activity")]
    ag_ui_events: AgUiEventsChoice,
    /// Print the address, and at the end the counters, as JSON lines
    #[arg(long)]
    json: bool,
    /// Drop the connection of this fraction of the streams, such as 0.05 or 5%
    #[arg(long, value_name = "FRACTION", default_value = "0", value_parser = parse_fraction, help_heading = "Faults")]
    drop: f64,
    /// Pause this fraction of the streams
    #[arg(long, value_name = "FRACTION", default_value = "0", value_parser = parse_fraction, help_heading = "Faults")]
    stall: f64,
    /// How long such a pause lasts
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_duration, help_heading = "Faults")]
    stall_for: Duration,
    /// Truncate the JSON of one event in this fraction of the streams
    #[arg(long, value_name = "FRACTION", default_value = "0", value_parser = parse_fraction, help_heading = "Faults")]
    malformed: f64,
    #[command(flatten)]
    playback: PlaybackOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AgUiEventsChoice {
    /// Activity snapshots, as a frontend receives them
    Activity,
    /// Tool calls, as A2UI middleware receives them
    ToolCall,
    /// Text messages with the response as the model wrote it
    Text,
}

/// Returns the origin of `text` as a browser writes it.
fn parse_origin(text: &str) -> Result<String> {
    if text == "*" || text == "null" {
        return Ok(text.to_owned());
    }
    let url = url::Url::parse(text).ok().filter(url::Url::has_host);
    let url = url.context("expected an origin such as https://app.example:8443, or *")?;
    Ok(format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort]))
}

impl Serve {
    pub fn run(self) -> Result<ExitStatus> {
        let settings = self.build_settings()?;
        let Serve { ref host, port, .. } = self;
        let bind_context = || format!("cannot listen on {host}, port {port}");
        let mut addresses = (host.as_str(), port).to_socket_addrs().with_context(bind_context)?;
        let address = addresses.next().with_context(bind_context)?;
        let (recording, record_counts) = self.playback.record_input(Recorder::for_serve, &[])?;
        let played_count = recording.len();

        let mut builder = tokio::runtime::Builder::new_multi_thread();
        if let Some(thread_count) = self.playback.input.threads {
            builder.worker_threads(thread_count.get());
        }
        let counters = builder.enable_all().build()?.block_on(async {
            let signal = listen_for_signals(SignalSet::Shutdown)?;
            let server = Server::bind(address, recording, settings).with_context(bind_context)?;
            let url = format!("http://{}", server.address());
            if self.json {
                print_json(&serde_json::json!({"url": url, "records": record_counts}))?;
            } else {
                print_text(&format!("Playing {played_count} record(s) at {url}\n{ROUTE_TABLE}"))?;
            }
            let duration = self.duration.unwrap_or(Duration::MAX);
            let stop = async { _ = tokio::time::timeout(duration, signal).await };
            anyhow::Ok(server.run(stop).await)
        })?;
        if self.json {
            print_json(&counters)?;
        } else {
            print_text(&format!("\n{counters}"))?;
        }
        Ok(ExitStatus::Passed)
    }

    fn build_settings(&self) -> Result<Settings> {
        let &Serve { drop, stall, stall_for, malformed, .. } = self;
        // The tolerance allows for rounding in the sum.
        ensure!(
            drop + stall + malformed <= 1.0 + 1e-9,
            "the sum of --drop, --stall and --malformed must not exceed 1, as a stream gets at most one fault"
        );
        Ok(Settings {
            pacing: self.playback.build_pacing(),
            faults: Faults { drop, stall, stall_for, malformed },
            fresh_ids: self.fresh_ids,
            max_streams: self.max_streams.get(),
            cors_origins: self.cors_origin.clone(),
            ag_ui_events: match self.ag_ui_events {
                AgUiEventsChoice::Activity => AgUiEvents::Activity,
                AgUiEventsChoice::ToolCall => AgUiEvents::ToolCall,
                AgUiEventsChoice::Text => AgUiEvents::Text,
            },
        })
    }
}
