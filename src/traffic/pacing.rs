//! The deadline of each chunk of a turn. Deadlines are absolute, so a late chunk delays no other.

use std::time::Duration;
use tokio::time::Instant;

/// A common estimate. Recordings do not contain token boundaries.
pub(super) const BYTES_PER_TOKEN: f64 = 4.0;

/// Longer than any run, and short enough to add to any instant.
const MAX_DELAY: Duration = Duration::from_secs(1 << 28);

/// The simulated output speed of the model. The default adds no delay.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pacing {
    /// The delay before a turn starts.
    pub first_delay: Duration,
    /// The output speed, at four bytes per token.
    pub tokens_per_second: Option<f64>,
    /// Each delay varies at random by up to this fraction of it, from 0 to 1.
    pub jitter: f64,
    /// The seed for the jitter and for the mock agent's fault injection.
    pub seed: u64,
}

impl Pacing {
    fn has_delays(&self) -> bool {
        !self.first_delay.is_zero() || self.tokens_per_second.is_some()
    }

    /// Returns the generator of one stream or session. It depends only on the seed and `index`.
    pub(super) fn create_rng(&self, index: u64) -> fastrand::Rng {
        let mixed_seed = fastrand::Rng::with_seed(self.seed).u64(..);
        fastrand::Rng::with_seed(mixed_seed ^ index).fork()
    }
}

/// Where a chunk ends in its turn.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ChunkPosition {
    /// The byte offset in the response.
    pub end_offset: usize,
    /// The seconds since the start of the turn, if the turn is paced by its own timestamps.
    pub recorded_seconds: Option<f64>,
}

/// The deadlines of one turn.
#[derive(Clone)]
pub(super) struct TurnSchedule {
    pacing: Pacing,
    rng: fastrand::Rng,
    deadline: Instant,
    /// The position in the turn at `deadline`.
    position: ChunkPosition,
}

impl TurnSchedule {
    pub fn start_at(start: Instant, pacing: Pacing, rng: &mut fastrand::Rng) -> Self {
        let position = ChunkPosition::default();
        let mut schedule = TurnSchedule { pacing, rng: rng.fork(), deadline: start, position };
        schedule.add_jittered_delay(pacing.first_delay.as_secs_f64());
        schedule
    }

    /// Returns the instant at which the turn reaches `position`, or `None` if it is not paced.
    pub fn advance_to(&mut self, position: ChunkPosition) -> Option<Instant> {
        let previous = std::mem::replace(&mut self.position, position);
        if let Some(seconds) = position.recorded_seconds {
            self.add_jittered_delay((seconds - previous.recorded_seconds.unwrap_or(0.0)).max(0.0));
            return Some(self.deadline);
        }
        if let Some(rate) = self.pacing.tokens_per_second {
            let byte_count = position.end_offset.saturating_sub(previous.end_offset);
            self.add_jittered_delay(byte_count as f64 / BYTES_PER_TOKEN / rate);
        }
        self.pacing.has_delays().then_some(self.deadline)
    }

    /// Delays all remaining deadlines by `delay`, without jitter.
    pub fn add_delay(&mut self, delay: Duration) {
        self.deadline = add_seconds(self.deadline, delay.as_secs_f64());
    }

    fn add_jittered_delay(&mut self, seconds: f64) {
        let factor = 1.0 + self.pacing.jitter.clamp(0.0, 1.0) * (2.0 * self.rng.f64() - 1.0);
        self.deadline = add_seconds(self.deadline, seconds * factor);
    }
}

/// Returns `start + seconds`. Uses [`MAX_DELAY`] if `seconds` is larger, negative or NaN.
pub(super) fn add_seconds(start: Instant, seconds: f64) -> Instant {
    let delay = Duration::try_from_secs_f64(seconds).unwrap_or(MAX_DELAY).min(MAX_DELAY);
    start.checked_add(delay).unwrap_or(start)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_intervals(pacing: Pacing, stream_index: u64) -> Vec<Duration> {
        let mut rng = pacing.create_rng(stream_index);
        let mut schedule = TurnSchedule::start_at(Instant::now(), pacing, &mut rng);
        let positions =
            (0..50).map(|index| ChunkPosition { end_offset: index * 40, recorded_seconds: None });
        let deadlines: Vec<_> =
            positions.map(|position| schedule.advance_to(position).unwrap()).collect();
        deadlines.array_windows().map(|&[earlier, later]| later - earlier).collect()
    }

    #[test]
    fn intervals_depend_on_rate_and_jitter_depends_on_seed() {
        let constant = Pacing { tokens_per_second: Some(80.0), ..Pacing::default() };
        assert_eq!(compute_intervals(constant, 0), [Duration::from_millis(125); 49]);

        let jittered = Pacing { jitter: 0.2, ..constant };
        let intervals = compute_intervals(jittered, 0);
        assert!(intervals.iter().all(|interval| (100..=150).contains(&interval.as_millis())));
        assert_eq!(intervals, compute_intervals(jittered, 0));
        assert_ne!(intervals, compute_intervals(jittered, 1));
        assert_ne!(intervals, compute_intervals(Pacing { seed: 1, ..jittered }, 0));
    }

    #[test]
    fn tiny_rate_saturates_at_max_delay() {
        let pacing = Pacing { tokens_per_second: Some(1e-300), ..Pacing::default() };
        assert_eq!(compute_intervals(pacing, 0)[0], MAX_DELAY);
    }
}
