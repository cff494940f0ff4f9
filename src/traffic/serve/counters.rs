//! The server's statistics, as `/stats` and the final report show them.

use std::fmt;

/// Totals since the mock agent started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Streams started. A response that is not streamed counts as one stream.
    pub streams: u64,
    /// Streams that are still open.
    pub open: u64,
    /// The maximum number of streams that were open at the same time.
    pub peak_open: u64,
    /// Streams played to their end.
    pub completed: u64,
    /// Streams from which the client disconnected early.
    pub abandoned: u64,
    /// Streams whose A2A task the client canceled.
    pub canceled: u64,
    /// Streams with an injected connection drop.
    pub dropped: u64,
    /// Streams with an injected stall.
    pub stalled: u64,
    /// Streams with an injected malformed event.
    pub malformed: u64,
    /// Requests rejected because `max_streams` streams were open.
    pub refused: u64,
    /// A2UI messages played. Those in raw text count at the end of their turn.
    pub messages: u64,
    /// Bytes of events, without the transport's framing.
    pub bytes: u64,
}

impl fmt::Display for Counters {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counters { streams, open, peak_open, completed, abandoned, refused, .. } = self;
        let Counters { canceled, dropped, stalled, malformed, messages, bytes, .. } = self;
        writeln!(
            out,
            "streams  {streams}: {completed} completed, {abandoned} left by the client, \
            {canceled} canceled, {open} open"
        )?;
        writeln!(out, "at once  {peak_open} at most, {refused} refused")?;
        writeln!(out, "faults   {dropped} dropped, {stalled} stalled, {malformed} malformed")?;
        writeln!(out, "sent     {messages} messages, {bytes} bytes")
    }
}
