//! The server's settings and its fixed limits.

use crate::traffic::Pacing;
use std::time::Duration;

/// The timeout for reading a request's head, and separately for its body.
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// The most that a connection buffers in each direction, in addition to one event.
pub(super) const BUFFER_BYTES: usize = 32 << 10;

/// The configuration of the mock agent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The output speed.
    pub pacing: Pacing,
    /// The faults to inject.
    pub faults: Faults,
    /// Whether each conversation gets unique surface ids.
    pub fresh_ids: bool,
    /// The maximum number of open streams. Further requests get status 503.
    pub max_streams: u64,
    /// The origins whose pages may read the agent, besides those on loopback. `*` is every origin.
    pub cors_origins: Vec<String>,
    /// How UI is sent over AG-UI.
    pub ag_ui_events: AgUiEvents,
}

/// The AG-UI events that carry the UI of a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AgUiEvents {
    /// Cumulative `a2ui-surface` activity snapshots, as a frontend receives them.
    #[default]
    Activity,
    /// Tool calls, as A2UI middleware receives them.
    ToolCall,
    /// Text messages with the response as the model wrote it.
    Text,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            pacing: Pacing::default(),
            faults: Faults::default(),
            fresh_ids: false,
            max_streams: 50_000,
            cors_origins: Vec::new(),
            ag_ui_events: AgUiEvents::default(),
        }
    }
}

/// The fraction of streams into which each fault is injected. A stream gets at most one fault.
#[derive(Clone, Copy, Debug)]
pub struct Faults {
    /// The connection is dropped before one of the messages.
    pub drop: f64,
    /// Nothing is sent for `stall_for`, and then the stream continues.
    pub stall: f64,
    /// The duration of a stall.
    pub stall_for: Duration,
    /// The JSON of one event is truncated to half its length, and the stream continues.
    pub malformed: f64,
}

impl Default for Faults {
    fn default() -> Self {
        Faults { drop: 0.0, stall: 0.0, stall_for: Duration::from_secs(30), malformed: 0.0 }
    }
}
