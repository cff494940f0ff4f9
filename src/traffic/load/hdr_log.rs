//! Latencies as an HdrHistogram interval log, with one interval a second.
//!
//! Values are nanoseconds, which the log processor expects. Timestamps are Unix times, so the logs
//! of several machines can be concatenated.

use super::statistics::{Statistics, create_histogram};
use hdrhistogram::Histogram;
use hdrhistogram::serialization::V2DeflateSerializer;
use hdrhistogram::serialization::interval_log::{IntervalLogWriterBuilder, Tag};
use std::io::{self, Write};
use std::time::{Duration, SystemTime};

const INTERVAL: Duration = Duration::from_secs(1);

/// The tag of each histogram of an interval. Tools read the one without a tag by default.
const TAGS: [Option<&str>; 3] = [None, Some("first_message"), Some("first_render")];

pub(super) struct HdrLog {
    writer: Box<dyn Write + Send>,
    start_time: SystemTime,
    /// Measured from `start_time`.
    interval_start: Duration,
    histograms: [Histogram<u64>; TAGS.len()],
}

impl HdrLog {
    pub fn start(mut writer: Box<dyn Write + Send>, start_time: SystemTime) -> io::Result<Self> {
        IntervalLogWriterBuilder::new()
            .add_comment("[Histogram log format version 1.3]")
            .with_start_time(start_time)
            .with_base_time(SystemTime::UNIX_EPOCH)
            .begin_log_with(&mut writer, &mut V2DeflateSerializer::new())?;
        let histograms = TAGS.map(|_| create_histogram(3));
        Ok(HdrLog { writer, start_time, interval_start: Duration::ZERO, histograms })
    }

    /// Adds the `statistics` that were collected `elapsed` after the start.
    pub fn add_statistics(&mut self, elapsed: Duration, statistics: &Statistics) -> io::Result<()> {
        let Statistics { latency, wait_time, first_message, first_render, .. } = statistics;
        for (index, microseconds) in
            [(0, latency), (0, wait_time), (1, first_message), (2, first_render)]
        {
            for value in microseconds.iter_recorded() {
                let nanoseconds = microseconds.median_equivalent(value.value_iterated_to()) * 1000;
                _ = self.histograms[index].record_n(nanoseconds, value.count_at_value());
            }
        }
        if elapsed >= self.interval_start + INTERVAL {
            self.write_interval(elapsed)?;
        }
        Ok(())
    }

    /// Writes the interval that ends `elapsed` after the start.
    pub fn write_interval(&mut self, elapsed: Duration) -> io::Result<()> {
        let unix_start = self.start_time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let mut lines = Vec::new();
        let mut serializer = V2DeflateSerializer::new();
        let mut log = IntervalLogWriterBuilder::new()
            .with_max_value_divisor(1e6)
            .begin_log_with(&mut lines, &mut serializer)?;
        for (histogram, tag) in self.histograms.iter_mut().zip(TAGS) {
            if !histogram.is_empty() {
                let timestamp = unix_start + self.interval_start;
                log.write_histogram(
                    histogram,
                    timestamp,
                    elapsed - self.interval_start,
                    tag.and_then(Tag::new),
                )
                .map_err(io::Error::other)?;
                histogram.reset();
            }
        }
        self.interval_start = elapsed;
        self.writer.write_all(&lines)?;
        self.writer.flush()
    }
}
