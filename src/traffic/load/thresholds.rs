//! The limits that a run, and each of its stages, must stay within to pass.

use super::statistics::StageStatistics;
use std::time::Duration;

/// When a run or a stage fails.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Thresholds {
    /// The maximum 99th percentile of latency.
    pub max_p99: Option<Duration>,
    /// The maximum fraction of the requests that fail. The default is 0.
    pub max_error_rate: f64,
    /// The maximum fraction of the due requests that are unsent or overdue, and of the due sessions
    /// that are. The default is 0.01.
    pub max_late_rate: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Thresholds { max_p99: None, max_error_rate: 0.0, max_late_rate: 0.01 }
    }
}

impl Thresholds {
    /// Returns one message for each threshold that `statistics`, with the p99 `p99_ms`, violate.
    pub(super) fn list_violations(
        &self,
        statistics: &StageStatistics,
        p99_ms: Option<f64>,
    ) -> Vec<String> {
        let &Thresholds { max_p99, max_error_rate, max_late_rate } = self;
        let &StageStatistics { request_count, error_count, unsent_count, overdue_count, .. } =
            statistics;
        let exceeds =
            |count: u64, total: u64, limit: f64| count as f64 / total.max(1) as f64 > limit;
        let mut violations = Vec::new();
        if exceeds(error_count, request_count, max_error_rate) {
            violations.push(format!(
                "{error_count} of {request_count} requests failed; --max-error-rate is {max_error_rate}"
            ));
        }
        let due_count = request_count + unsent_count;
        if exceeds((unsent_count + overdue_count).min(due_count), due_count, max_late_rate) {
            violations.push(format!(
                "of {due_count} due requests, {unsent_count} were never sent and {overdue_count} \
                were overdue; --max-late-rate is {max_late_rate}"
            ));
        }
        let &StageStatistics { due_session_count, late_session_count, .. } = statistics;
        if exceeds(late_session_count, due_session_count, max_late_rate) {
            violations.push(format!(
                "{late_session_count} of {due_session_count} due sessions did not begin in time; \
                --max-late-rate is {max_late_rate}"
            ));
        }
        match (max_p99, p99_ms) {
            (Some(_), None) => {
                violations.push("no request was answered, so there is no p99".into())
            }
            (Some(max_p99), Some(p99)) if p99 > max_p99.as_secs_f64() * 1e3 => {
                violations.push(format!("p99 is {p99} ms; --max-p99 is {max_p99:?}"));
            }
            _ => {}
        }
        violations
    }
}
