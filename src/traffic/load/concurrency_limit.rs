//! How many sessions a request rate may use. Beyond what the backend can serve at once, another
//! session would only lengthen its queue and slow down the sessions that are open.
//!
//! The limit starts from Little's law, and doubles for as long as that raises the throughput.

use crate::traffic::mutex::lock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

const MIN_LIMIT: usize = 16;

/// Throughput is measured over at least this time, and over at least one reply for each session.
const MIN_WINDOW: Duration = Duration::from_millis(200);

/// A window is discarded if no request has had to wait for this long.
const MAX_WINDOW_GAP: Duration = Duration::from_millis(100);

/// The factor by which throughput must have risen for the limit to be doubled again.
const MIN_GAIN: f64 = 1.25;

/// A period in which requests wait for the limit. Times are measured from the start of the run.
#[derive(Default)]
struct Window {
    start: Duration,
    start_reply_count: u64,
    last_update: Duration,
    last_limit: usize,
    /// The throughput that led to the last doubling.
    previous_throughput: f64,
}

pub(super) struct ConcurrencyLimit {
    probed_limit: AtomicUsize,
    reply_count: AtomicU64,
    min_service_nanoseconds: AtomicU64,
    window: Mutex<Window>,
}

impl ConcurrencyLimit {
    pub fn new() -> Self {
        ConcurrencyLimit {
            probed_limit: AtomicUsize::new(MIN_LIMIT),
            reply_count: AtomicU64::new(0),
            min_service_nanoseconds: AtomicU64::new(u64::MAX),
            window: Mutex::default(),
        }
    }

    pub fn record_reply(&self, service_time: Duration) {
        self.reply_count.fetch_add(1, Relaxed);
        self.min_service_nanoseconds.fetch_min(service_time.as_nanos() as u64, Relaxed);
    }

    /// Returns the limit for `rate`, at `elapsed` after the start of the run.
    pub fn get_limit(&self, rate: f64, elapsed: Duration) -> usize {
        let service_time = Duration::from_nanos(self.min_service_nanoseconds.load(Relaxed));
        let needed = 2.0 * rate * service_time.min(elapsed).as_secs_f64();
        self.probed_limit.load(Relaxed).max(needed as usize)
    }

    /// Records that a due request waits, at `elapsed`, because `limit` sessions are open.
    pub fn record_wait(&self, limit: usize, elapsed: Duration) {
        let mut window = lock(&self.window);
        let reply_count = self.reply_count.load(Relaxed);
        let is_continuous = elapsed.saturating_sub(window.last_update) <= MAX_WINDOW_GAP
            // The throughput at a higher limit is no reference for doubling this one.
            && limit >= window.last_limit;
        window.last_limit = limit;
        window.last_update = elapsed;
        if is_continuous {
            let duration = elapsed.saturating_sub(window.start);
            let window_reply_count = reply_count - window.start_reply_count;
            if duration < MIN_WINDOW || window_reply_count < limit as u64 {
                return;
            }
            let throughput = window_reply_count as f64 / duration.as_secs_f64();
            if throughput > MIN_GAIN * window.previous_throughput {
                window.previous_throughput = throughput;
                self.probed_limit.store(limit.saturating_mul(2), Relaxed);
            }
        }
        window.start = elapsed;
        window.start_reply_count = reply_count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the limit after 10 s of overload of a backend that serves `capacity` requests at once.
    fn simulate_overload(capacity: usize) -> usize {
        let concurrency = ConcurrencyLimit::new();
        let mut limit = 0;
        for tick in 1..=200 {
            let elapsed = Duration::from_millis(50 * tick);
            limit = concurrency.get_limit(1000.0, elapsed);
            for _ in 0..limit.min(capacity) {
                concurrency.record_reply(Duration::from_millis(1));
            }
            concurrency.record_wait(limit, elapsed);
        }
        limit
    }

    #[test]
    fn limit_doubles_only_while_throughput_rises() {
        assert_eq!([1, 16, 100, 1000].map(simulate_overload), [32, 32, 256, 2048]);
    }

    #[test]
    fn limit_follows_littles_law() {
        let concurrency = ConcurrencyLimit::new();
        assert_eq!(concurrency.get_limit(100.0, Duration::from_secs(3)), 600);
        concurrency.record_reply(Duration::from_millis(500));
        assert_eq!(concurrency.get_limit(100.0, Duration::from_secs(3)), 100);
    }
}
