//! Issues sessions and requests within the limits of a run, and computes their deadlines.
//!
//! At a request rate, an open session takes the next request in advance, and a new session only one
//! that is due. So sessions are finished before more are started.

use super::baseline::Baseline;
use super::concurrency_limit::ConcurrencyLimit;
use super::config::{Plan, RateUnit, Shard};
use super::rate_profile::RateProfile;
use super::statistics::Statistics;
use crate::traffic::pacing::add_seconds;
use std::num::NonZeroU64;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use tokio::time::Instant;

/// Bounds the work of [`Schedule::group_unsent_arrivals`] for each stage, at any rate.
const MAX_UNSENT_GROUP_COUNT: u64 = 1000;

/// How long after the end a request that was due before it may still be sent, at most. Without it,
/// one late timer would fail a short run.
const GRACE_PERIOD: Duration = Duration::from_millis(100);

/// The number of concurrent sessions up to which `Plan::grows_concurrency` goes.
const MAX_AUTOMATIC_CONCURRENCY: usize = 10_000;

pub(super) struct Schedule {
    pub start: Instant,
    end: Option<Instant>,
    grace_period: Duration,
    arrivals: Option<(RateUnit, RateProfile)>,
    pub stage_ends: Vec<Instant>,
    shard: Shard,
    sessions: Quota,
    requests: Quota,
    /// Whether a permit was denied because its request would start at or after `end`.
    has_reached_end: AtomicBool,
    /// Set if a quota ends the arrivals before `end` does.
    quota_end: OnceLock<QuotaEnd>,
    pub baseline: Baseline,
    /// Set if messages are pushed at a request rate.
    pub concurrency_limit: Option<ConcurrencyLimit>,
}

#[derive(Clone, Copy)]
struct QuotaEnd {
    instant: Instant,
    /// How many arrivals the run was behind its rate.
    shortfall: u64,
}

struct Quota {
    /// Includes the attempts that were denied.
    attempt_count: AtomicU64,
    limit: u64,
}

impl Quota {
    fn new(limit: Option<u64>, shard: Shard) -> Self {
        let limit = limit.map_or(u64::MAX, |limit| shard.count_own(limit));
        Quota { attempt_count: AtomicU64::new(0), limit }
    }

    /// Returns the next index without taking it, or `None` if the limit is reached.
    fn peek(&self) -> Option<u64> {
        let index = self.attempt_count.load(Relaxed);
        (index < self.limit).then_some(index)
    }

    /// Takes the next index, or returns `None` if the limit is reached.
    fn try_acquire(&self) -> Option<u64> {
        let index = self.attempt_count.fetch_add(1, Relaxed);
        (index < self.limit).then_some(index)
    }

    fn count_acquired(&self) -> u64 {
        self.attempt_count.load(Relaxed).min(self.limit)
    }
}

/// The answer to a session that asks to send a request.
#[derive(Clone, Copy)]
pub(super) enum RequestPermit {
    /// Send it at this instant, or with `None` as soon as possible.
    Granted(Option<Instant>),
    /// It was due at this instant, but the run has ended.
    Missed(Instant),
    LimitReached,
}

/// A session that may start.
pub(super) struct SessionTicket {
    /// The index of the session among those of all shards.
    pub index: u64,
    /// When it was due, at a session rate.
    pub deadline: Option<Instant>,
    /// The permit of its first request, at a request rate.
    pub first_permit: Option<RequestPermit>,
}

pub(super) enum NextSession {
    Start(SessionTicket),
    /// No session is due before this instant.
    WaitUntil(Instant),
    LimitReached,
}

impl Schedule {
    pub fn start_now(plan: &Plan, record_count: usize) -> Self {
        let start = Instant::now();
        let mut stage_ends = Vec::new();
        for stage in &plan.stages {
            let stage_start = *stage_ends.last().unwrap_or(&start);
            stage_ends.push(add_seconds(stage_start, stage.duration.as_secs_f64()));
        }
        let duration_end = plan.duration.map(|duration| add_seconds(start, duration.as_secs_f64()));
        let end = duration_end.into_iter().chain(stage_ends.last().copied()).min();
        let session_limit = match plan.sessions {
            Some(limit) => Some(limit.get()),
            None if end.is_none() && plan.requests.is_none() => Some(record_count as u64),
            None => None,
        };
        let initial_rate = plan.session_rate.or(plan.rate).unwrap_or(0.0);
        let is_pushed_at_rate =
            plan.client.is_none() && plan.get_rate_unit() == Some(RateUnit::Requests);
        let shard = plan.shard.unwrap_or(Shard::WHOLE);
        Schedule {
            start,
            end,
            grace_period: end.map_or(GRACE_PERIOD, |end| GRACE_PERIOD.min((end - start) / 10)),
            arrivals: plan
                .get_rate_unit()
                .map(|unit| (unit, RateProfile::new(initial_rate, &plan.stages))),
            stage_ends,
            shard,
            sessions: Quota::new(session_limit, shard),
            requests: Quota::new(plan.requests.map(NonZeroU64::get), shard),
            has_reached_end: AtomicBool::new(false),
            quota_end: OnceLock::new(),
            baseline: Baseline::default(),
            concurrency_limit: is_pushed_at_rate.then(ConcurrencyLimit::new),
        }
    }

    pub fn get_rate_unit(&self) -> Option<RateUnit> {
        self.arrivals.as_ref().map(|(unit, _)| *unit)
    }

    /// Returns the quota whose indices are the arrivals.
    fn get_arrival_quota(&self) -> &Quota {
        if self.get_rate_unit() == Some(RateUnit::Sessions) {
            &self.sessions
        } else {
            &self.requests
        }
    }

    /// Returns how many sessions `plan` lets this shard have open.
    pub fn get_max_concurrency(&self, plan: &Plan) -> usize {
        let planned = self.shard.count_own(plan.concurrency.get() as u64).max(1) as usize;
        let is_automatic = plan.grows_concurrency && self.arrivals.is_some();
        if is_automatic { planned.max(MAX_AUTOMATIC_CONCURRENCY) } else { planned }
    }

    /// Returns how many sessions this shard may have open at `now`.
    pub fn get_concurrency_limit(&self, plan: &Plan, now: Instant) -> usize {
        let maximum = self.get_max_concurrency(plan);
        let (Some(limit), Some((_, profile))) = (&self.concurrency_limit, &self.arrivals) else {
            return maximum;
        };
        let elapsed = now - self.start;
        let rate = self.shard.divide_rate(profile.get_rate(elapsed.as_secs_f64()));
        limit.get_limit(rate, elapsed).min(maximum)
    }

    /// Records that no session can start at `now`, because `limit` are open.
    pub fn record_limit_reached(&self, limit: usize, now: Instant) {
        if let Some(concurrency_limit) = &self.concurrency_limit
            && self.compute_deadline(self.requests.count_acquired()).is_some_and(|due| due <= now)
        {
            concurrency_limit.record_wait(limit, now - self.start);
        }
    }

    pub fn try_start_session(&self) -> NextSession {
        let now = Instant::now();
        if self.sessions.peek().is_none() || self.requests.peek().is_none() {
            if self.end.is_none_or(|end| now < end) {
                self.quota_end.get_or_init(|| self.measure_quota_end(now));
            }
            return NextSession::LimitReached;
        }
        let next_deadline = self.compute_deadline(self.get_arrival_quota().count_acquired());
        match self.check_end(next_deadline, now) {
            RequestPermit::Granted(Some(deadline)) if deadline > now => {
                return NextSession::WaitUntil(deadline);
            }
            RequestPermit::Granted(_) => {}
            _ => return NextSession::LimitReached,
        }
        let Some(index) = self.sessions.try_acquire() else { return NextSession::WaitUntil(now) };
        let mut ticket = SessionTicket {
            index: self.shard.to_run_index(index),
            deadline: None,
            first_permit: None,
        };
        match self.get_rate_unit() {
            Some(RateUnit::Sessions) => ticket.deadline = self.compute_deadline(index),
            Some(RateUnit::Requests) => ticket.first_permit = Some(self.acquire_permit(None)),
            None => {}
        }
        NextSession::Start(ticket)
    }

    /// Returns true if every session of the run has been started.
    pub fn has_exhausted_sessions(&self) -> bool {
        self.sessions.peek().is_none()
    }

    fn measure_quota_end(&self, now: Instant) -> QuotaEnd {
        let cutoff = self.get_overrun_limit().and_then(|limit| now.checked_sub(limit));
        let due_count = cutoff.map_or(0, |cutoff| self.count_due(cutoff)) as f64;
        let issued_count = self.get_arrival_quota().count_acquired() as f64;
        // The fraction by which the run is behind, as a number of the arrivals that it has had.
        let shortfall = issued_count * (1.0 - issued_count / due_count.max(issued_count));
        QuotaEnd { instant: now, shortfall: shortfall as u64 }
    }

    /// Returns how many arrivals the run was behind its rate when a quota ended it.
    /// Pushed requests follow the rate until the last session has ended, so that time counts too.
    pub fn get_shortfall(&self) -> u64 {
        match self.quota_end.get() {
            Some(_) if self.concurrency_limit.is_some() => {
                self.measure_quota_end(Instant::now()).shortfall
            }
            quota_end => quota_end.map_or(0, |quota_end| quota_end.shortfall),
        }
    }

    /// At a request rate, request n has its deadline however late the earlier requests were.
    /// Otherwise it is due at `paced_deadline`.
    pub fn acquire_permit(&self, paced_deadline: Option<Instant>) -> RequestPermit {
        let now = Instant::now();
        if self.get_rate_unit() != Some(RateUnit::Requests) {
            return match self.check_end(paced_deadline, now) {
                RequestPermit::Granted(_) if self.requests.try_acquire().is_none() => {
                    RequestPermit::LimitReached
                }
                permit => permit,
            };
        }
        // The requests that no session has taken by now are counted at the end.
        if self.end.is_some_and(|end| now >= end + self.grace_period) {
            return RequestPermit::LimitReached;
        }
        match self.requests.try_acquire() {
            Some(index) => self.check_end(self.compute_deadline(index), now),
            None => RequestPermit::LimitReached,
        }
    }

    /// Returns whether what is due at `deadline` may be started at `now`.
    fn check_end(&self, deadline: Option<Instant>, now: Instant) -> RequestPermit {
        let permit = match self.end {
            Some(end) if deadline.unwrap_or(now) >= end => RequestPermit::LimitReached,
            Some(end) if now >= end + self.grace_period => {
                RequestPermit::Missed(deadline.unwrap_or(now))
            }
            _ => return RequestPermit::Granted(deadline),
        };
        self.has_reached_end.store(true, Relaxed);
        permit
    }

    /// Returns when this shard's arrival `index` is due, or `None` if the run has no rate.
    fn compute_deadline(&self, index: u64) -> Option<Instant> {
        let (_, profile) = self.arrivals.as_ref()?;
        Some(add_seconds(self.start, profile.find_due_seconds(self.shard.to_run_index(index))))
    }

    /// Returns the number of this shard's arrivals that are due before `instant`.
    fn count_due(&self, instant: Instant) -> u64 {
        let Some((_, profile)) = &self.arrivals else { return 0 };
        let count = profile.count_arrivals((instant - self.start).as_secs_f64());
        // The tolerance keeps a rounding error from adding the arrival that is due at `instant`.
        self.shard.count_own((count - 1e-6).ceil() as u64)
    }

    /// Returns the index of the stage that `instant` is in. A run without stages has one.
    pub fn find_stage(&self, instant: Instant) -> usize {
        let last_index = self.stage_ends.len().saturating_sub(1);
        self.stage_ends.partition_point(|end| *end <= instant).min(last_index)
    }

    /// Returns how long after the end of its stage a request may finish, once that is known.
    fn get_overrun_limit(&self) -> Option<Duration> {
        Some(GRACE_PERIOD + 2 * self.baseline.get_longest()?)
    }

    /// Returns true if a request that was due at `deadline`, and finished at `now`, was part of a
    /// backlog at the end of its stage.
    pub fn is_overdue(&self, deadline: Instant, now: Instant) -> bool {
        let stage_end = self.stage_ends.get(self.find_stage(deadline)).copied();
        let quota_end = self.quota_end.get().map(|it| it.instant).filter(|it| deadline <= *it);
        let quota_end = quota_end.filter(|_| self.arrivals.is_some());
        let end = [stage_end, self.end, quota_end].into_iter().flatten().min();
        end.zip(self.get_overrun_limit()).is_some_and(|(end, limit)| now > end + limit)
    }

    /// Returns the scheduled duration of a run that sent `request_count` requests and was not
    /// interrupted. The run exits without waiting through the idle time after its last request,
    /// but its throughput must include that time.
    pub fn compute_nominal_duration(&self, request_count: u64) -> Duration {
        let nominal_end = match self.get_rate_unit() {
            _ if self.has_reached_end.load(Relaxed) => self.end,
            Some(RateUnit::Requests) => {
                self.compute_deadline(request_count).into_iter().chain(self.end).min()
            }
            _ => None,
        };
        nominal_end.map_or(Duration::ZERO, |end| end - self.start)
    }

    /// Returns the arrivals that were due and have not been issued when the run ends at `now`. Each
    /// group is within one stage, and is the deadline of its last arrival and its size.
    pub fn group_unsent_arrivals(&self, now: Instant) -> Vec<(Instant, u64)> {
        if self.quota_end.get().is_some() {
            return Vec::new();
        }
        let interruption = now.checked_sub(self.grace_period).unwrap_or(self.start);
        let cutoff = self.end.filter(|end| *end <= now).unwrap_or(interruption);
        let quota = self.get_arrival_quota();
        let mut next_index = quota.count_acquired();
        let mut groups = Vec::new();
        for stage_end in self.stage_ends.iter().chain([&cutoff]) {
            let due_count = self.count_due(cutoff.min(*stage_end)).min(quota.limit);
            let max_size = due_count.saturating_sub(next_index).div_ceil(MAX_UNSENT_GROUP_COUNT);
            while next_index < due_count {
                let size = max_size.min(due_count - next_index);
                next_index += size;
                groups
                    .extend(self.compute_deadline(next_index - 1).map(|deadline| (deadline, size)));
            }
        }
        groups
    }

    /// Returns the progress towards the nearest limit, from 0 to 1.
    pub fn compute_progress(&self, now: Instant, total: &Statistics) -> f64 {
        let time_fraction =
            self.end.map_or(0.0, |end| (now - self.start).div_duration_f64(end - self.start));
        let ended_session_count = total.completed_session_count + total.error_count();
        let session_fraction = ended_session_count as f64 / self.sessions.limit as f64;
        let request_fraction = total.request_count as f64 / self.requests.limit as f64;
        time_fraction.max(session_fraction).max(request_fraction).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take_deadline(schedule: &Schedule) -> Option<u64> {
        let RequestPermit::Granted(deadline) = schedule.acquire_permit(None) else { return None };
        Some((deadline? - schedule.start).as_secs_f64().round() as u64)
    }

    fn build_slow_plan() -> Plan {
        Plan::new("").with_rate(0.001).with_duration(Duration::from_secs(3000))
    }

    #[test]
    fn fixed_rate_deadlines_are_evenly_spaced_until_the_end() {
        let schedule = Schedule::start_now(&build_slow_plan(), 1);
        assert_eq!(take_deadline(&schedule), Some(0));
        assert_eq!(schedule.group_unsent_arrivals(schedule.start), []);
        let expected = [1000.0, 2000.0].map(|seconds| (add_seconds(schedule.start, seconds), 1));
        assert_eq!(schedule.group_unsent_arrivals(add_seconds(schedule.start, 3000.0)), expected);
        assert_eq!([(); 3].map(|()| take_deadline(&schedule)), [Some(1000), Some(2000), None]);
    }

    #[test]
    fn new_session_takes_only_a_request_that_is_due() {
        let schedule = Schedule::start_now(&build_slow_plan(), 1);
        assert!(matches!(schedule.try_start_session(), NextSession::Start(_)));
        assert!(matches!(schedule.try_start_session(), NextSession::WaitUntil(_)));
        assert_eq!(take_deadline(&schedule), Some(1000));
    }

    #[test]
    fn shards_interleave() {
        let deadlines = [1, 2].map(|number| {
            let plan = build_slow_plan().with_shard(Shard::new(number, 2).unwrap());
            let schedule = Schedule::start_now(&plan, 1);
            Vec::from_iter(std::iter::from_fn(|| take_deadline(&schedule)))
        });
        assert_eq!(deadlines, [vec![0, 2000], vec![1000]]);
    }

    #[test]
    fn request_is_overdue_only_well_after_the_end_of_its_stage() {
        let ten_seconds = Duration::from_secs(10);
        let plan = Plan::new("").with_stage(ten_seconds, 1.0).with_stage(ten_seconds, 2.0);
        let schedule = Schedule::start_now(&plan, 1);
        let is_overdue = |due, finished| {
            schedule
                .is_overdue(add_seconds(schedule.start, due), add_seconds(schedule.start, finished))
        };
        assert!(!is_overdue(9.0, 99.0));
        while schedule.baseline.try_start_sample() {
            schedule.baseline.add_sample(Duration::from_secs(1));
        }
        assert_eq!(
            [is_overdue(9.0, 12.0), is_overdue(9.0, 13.0), is_overdue(10.0, 13.0)],
            [false, true, false]
        );
    }
}
