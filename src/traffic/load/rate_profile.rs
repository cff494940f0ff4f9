//! The arrival rate over time, which is linear within each stage, and when each arrival is due.

use super::config::Stage;

struct Segment {
    start_seconds: f64,
    start_rate: f64,
    /// The change of the rate per second.
    slope: f64,
    /// The number of arrivals before `start_seconds`.
    start_count: f64,
}

/// After the last stage, the rate stays constant.
pub(super) struct RateProfile {
    segments: Vec<Segment>,
}

impl RateProfile {
    pub fn new(initial_rate: f64, stages: &[Stage]) -> Self {
        let mut segments = Vec::new();
        let mut next =
            Segment { start_seconds: 0.0, start_rate: initial_rate, slope: 0.0, start_count: 0.0 };
        for stage in stages.iter().filter(|stage| !stage.duration.is_zero()) {
            let seconds = stage.duration.as_secs_f64();
            let segment = Segment { slope: (stage.rate - next.start_rate) / seconds, ..next };
            next.start_seconds += seconds;
            next.start_count += seconds * next.start_rate.midpoint(stage.rate);
            next.start_rate = stage.rate;
            segments.push(segment);
        }
        segments.push(next);
        RateProfile { segments }
    }

    fn find_last_segment(&self, has_started: impl Fn(&Segment) -> bool) -> &Segment {
        &self.segments[self.segments.partition_point(has_started).saturating_sub(1)]
    }

    pub fn get_rate(&self, seconds: f64) -> f64 {
        let segment = self.find_last_segment(|segment| segment.start_seconds <= seconds);
        segment.start_rate + segment.slope * (seconds - segment.start_seconds)
    }

    /// Returns the integral of the rate up to `seconds`.
    pub fn count_arrivals(&self, seconds: f64) -> f64 {
        let segment = self.find_last_segment(|segment| segment.start_seconds <= seconds);
        let mean_rate = segment.start_rate.midpoint(self.get_rate(seconds));
        segment.start_count + (seconds - segment.start_seconds) * mean_rate
    }

    /// Returns the seconds at which the arrival `index` is due, which is infinite if it never is.
    pub fn find_due_seconds(&self, index: u64) -> f64 {
        let segment = self.find_last_segment(|segment| segment.start_count <= index as f64);
        let count = index as f64 - segment.start_count;
        if count == 0.0 {
            return segment.start_seconds;
        }
        let end_rate = (segment.start_rate.powi(2) + 2.0 * segment.slope * count).max(0.0).sqrt();
        segment.start_seconds + count / segment.start_rate.midpoint(end_rate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn arrivals_follow_the_ramps() {
        let stages =
            [100.0, 100.0, 0.0, 0.0, 50.0].map(|rate| Stage::new(Duration::from_secs(2), rate));
        let profile = RateProfile::new(0.0, &stages);
        let counts = [1.0, 2.0, 4.0, 6.0, 8.0, 10.0].map(|seconds| profile.count_arrivals(seconds));
        assert_eq!(counts, [25.0, 100.0, 300.0, 400.0, 400.0, 450.0]);
        assert_eq!(
            [0, 25, 200, 375, 400].map(|it| profile.find_due_seconds(it)),
            [0.0, 1.0, 3.0, 5.0, 8.0]
        );
        for index in 0..450 {
            assert!(
                (profile.count_arrivals(profile.find_due_seconds(index)) - index as f64).abs()
                    < 1e-9
            );
        }
    }
}
