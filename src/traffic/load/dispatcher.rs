//! Starts the sessions of one thread when the schedule allows, and reuses their connections.

use super::SharedRunState;
use super::schedule::NextSession;
use super::worker::{IdleConnections, SessionOutcome, run_session};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout_at};

/// The concurrency limit and the quotas also change while no session of this thread ends.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Runs sessions until the run reaches a limit and the last of them has ended.
pub(super) async fn dispatch_sessions(state: Arc<SharedRunState>, thread_index: usize) {
    let SharedRunState { plan, schedule, thread_statistics, .. } = &*state;
    let mut sessions = JoinSet::new();
    // A stack, so that no more connections stay in use than the load needs.
    let mut idle_connections: Vec<IdleConnections> = Vec::new();
    // Without a rate, a session that reaches the end is not replaced, as the next would too.
    let mut retired_count = 0;
    let mut peak_count = 0;
    loop {
        let now = Instant::now();
        let shard_limit = schedule.get_concurrency_limit(plan, now);
        let limit = shard_limit.saturating_sub(thread_index).div_ceil(thread_statistics.len());
        let mut wake_time = now + POLL_INTERVAL;
        if sessions.len() + retired_count < limit {
            match schedule.try_start_session() {
                NextSession::Start(ticket) => {
                    let connections = idle_connections.pop().unwrap_or_default();
                    sessions.spawn(run_session(state.clone(), thread_index, ticket, connections));
                    if sessions.len() > peak_count {
                        peak_count += 1;
                        state.peak_session_count.fetch_add(1, Relaxed);
                    }
                    continue;
                }
                NextSession::WaitUntil(deadline) => wake_time = wake_time.min(deadline),
                NextSession::LimitReached => break,
            }
        } else if sessions.is_empty() && retired_count > 0 {
            break;
        } else {
            schedule.record_limit_reached(shard_limit, now);
        }
        let mut ended = match timeout_at(wake_time, sessions.join_next()).await {
            Ok(None) => {
                sleep_until(wake_time).await;
                None
            }
            result => result.ok().flatten(),
        };
        while let Some(result) = ended {
            let (outcome, connections) =
                result.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            idle_connections.push(connections);
            let has_rate = schedule.get_rate_unit().is_some();
            retired_count += usize::from(outcome == SessionOutcome::LimitReached && !has_rate);
            ended = sessions.try_join_next();
        }
    }
    drop(idle_connections);
    while let Some(result) = sessions.join_next().await {
        result.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
    }
}
