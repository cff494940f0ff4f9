//! The duration of a request before a backlog can have formed, from the first requests of a run.

use crate::traffic::mutex::lock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

const SAMPLE_COUNT: u64 = 16;

#[derive(Default)]
pub(super) struct Baseline {
    started_count: AtomicU64,
    /// The number of sampled requests that have finished, and the longest of them.
    finished: Mutex<(u64, Duration)>,
    longest: OnceLock<Duration>,
}

impl Baseline {
    /// Returns true if the request that starts now is sampled, and must be passed to `add_sample`.
    pub fn try_start_sample(&self) -> bool {
        self.longest.get().is_none() && self.started_count.fetch_add(1, Relaxed) < SAMPLE_COUNT
    }

    pub fn add_sample(&self, duration: Duration) {
        let (count, longest) = &mut *lock(&self.finished);
        *count += 1;
        *longest = duration.max(*longest);
        if *count == SAMPLE_COUNT {
            _ = self.longest.set(*longest);
        }
    }

    /// Returns the longest duration of the sampled requests, or `None` until all have finished.
    pub fn get_longest(&self) -> Option<Duration> {
        self.longest.get().copied()
    }
}
