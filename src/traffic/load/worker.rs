//! The loop that plays a session, for every transport and client.
//!
//! A session ends at its first error, because its later requests would fail as a consequence.

use super::SharedRunState;
use super::connection::{Connection, HttpConnection, ReplyPolicy};
use super::reply_reader::ReplyReader;
use super::request_error::RequestError;
use super::request_log::Failure;
use super::request_template::RequestHead;
use super::schedule::{RequestPermit, SessionTicket};
use super::statistics::{RequestStage, Sample, Statistics};
use super::template::{RequestValues, SessionValues};
use super::verifier::NextStep;
use crate::traffic::mutex::lock;
use crate::traffic::pacing::TurnSchedule;
use crate::traffic::recording::Conversation;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{Instant, sleep};

/// Without this delay, a backend that is down would be called as fast as it refuses connections.
const CONNECTION_ERROR_BACKOFF: Duration = Duration::from_millis(10);

/// The HTTP connections that one session leaves to another.
#[derive(Default)]
pub(super) struct IdleConnections {
    backend: Option<HttpConnection>,
    setup: Option<HttpConnection>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SessionOutcome {
    Completed,
    /// A request failed, and its error has been recorded.
    Failed,
    /// The backend rejected a request that had been recorded as successful.
    Rejected(RequestError),
    LimitReached,
}

/// Plays the session of `ticket` over `connections`, and returns those that are still open.
pub(super) async fn run_session(
    state: Arc<SharedRunState>,
    thread_index: usize,
    ticket: SessionTicket,
    connections: IdleConnections,
) -> (SessionOutcome, IdleConnections) {
    let mut worker = Worker::new(&state, thread_index, ticket.index, connections);
    if let Some(deadline) = ticket.deadline {
        let stage_index = state.schedule.find_stage(deadline);
        let is_late = state.schedule.is_overdue(deadline, Instant::now());
        lock(worker.statistics).record_due_sessions(stage_index, 1, is_late);
    }
    let outcome = worker.play_session(ticket).await;
    let close_result = worker.connection.end_session().await;
    match (close_result, outcome) {
        (Err(error), _) | (_, SessionOutcome::Rejected(error)) => {
            let stage_index = state.schedule.find_stage(Instant::now());
            lock(worker.statistics).record_error(stage_index, RequestStage::Message, error);
            worker.log_failure(RequestStage::Message, error);
        }
        (_, SessionOutcome::Completed) => lock(worker.statistics).completed_session_count += 1,
        (_, SessionOutcome::Failed | SessionOutcome::LimitReached) => {}
    }
    let setup = worker.setup_connection.and_then(|connection| connection.http);
    (outcome, IdleConnections { backend: worker.connection.http, setup })
}

/// Records the elapsed time of a request whose future is dropped because the run is stopped.
struct InFlightGuard<'r> {
    statistics: &'r Mutex<Statistics>,
    start: Instant,
}

impl InFlightGuard<'_> {
    fn disarm(self) {
        std::mem::forget(self);
    }
}

impl Drop for InFlightGuard<'_> {
    fn drop(&mut self) {
        lock(self.statistics).record_unanswered_request(self.start.elapsed());
    }
}

struct Worker<'r> {
    state: &'r SharedRunState,
    statistics: &'r Mutex<Statistics>,
    connection: Connection<'r>,
    setup_connection: Option<Connection<'r>>,
    conversation: &'r Conversation,
    values: SessionValues<'r>,
    /// Rendered after the setup, for the first request.
    head: Option<RequestHead>,
    /// The request that was last sent.
    request: RequestValues<'r>,
    /// Only a client reads replies.
    reader: Option<Box<ReplyReader<'r>>>,
}

impl<'r> Worker<'r> {
    fn new(
        state: &'r SharedRunState,
        thread_index: usize,
        session_index: u64,
        idle: IdleConnections,
    ) -> Self {
        let SharedRunState { plan, template, recording, run_id, verifier, .. } = state;
        let conversation = recording.get_wrapping(session_index as usize);
        // A client's reader has the whole reply, so its start is kept only for the log.
        let is_unused = verifier.is_some() && state.error_log.is_none();
        let reply_policy = if is_unused { ReplyPolicy::Discard } else { ReplyPolicy::KeepStart };
        let setup = template.setup.as_ref();
        Worker {
            state,
            statistics: &state.thread_statistics[thread_index],
            connection: Connection::new(&template.target, plan, reply_policy, idle.backend),
            setup_connection: setup.map(|setup| {
                Connection::new(&setup.target, plan, ReplyPolicy::KeepSetup, idle.setup)
            }),
            conversation,
            values: SessionValues::new(run_id, session_index, &conversation.id),
            head: None,
            request: RequestValues::default(),
            reader: verifier.as_ref().map(|verifier| Box::new(ReplyReader::new(verifier))),
        }
    }

    async fn play_session(&mut self, mut ticket: SessionTicket) -> SessionOutcome {
        let SharedRunState { plan, template, schedule, .. } = self.state;
        let mut rng = plan.pacing.create_rng(ticket.index);
        let start = ticket.deadline.unwrap_or_else(Instant::now);
        let mut turn_schedule = TurnSchedule::start_at(start, plan.pacing, &mut rng);
        let mut turn_index = 0;
        let mut outcome = SessionOutcome::Completed;
        for (request, position) in template.iter_requests(self.conversation) {
            if request.turn_index != turn_index {
                turn_index = request.turn_index;
                turn_schedule = TurnSchedule::start_at(Instant::now(), plan.pacing, &mut rng);
            }
            let paced_deadline = turn_schedule.advance_to(position).or(ticket.deadline.take());
            let permit = ticket
                .first_permit
                .take()
                .unwrap_or_else(|| schedule.acquire_permit(paced_deadline));
            let deadline = match permit {
                RequestPermit::Granted(deadline) => deadline,
                // The later requests of this turn may have been due as well.
                RequestPermit::Missed(deadline) => {
                    lock(self.statistics).record_unsent_requests(
                        schedule.find_stage(deadline),
                        deadline.elapsed(),
                        1,
                    );
                    outcome = SessionOutcome::LimitReached;
                    continue;
                }
                RequestPermit::LimitReached => return SessionOutcome::LimitReached,
            };
            if let Err(error) = self.wait_for_deadline(deadline).await {
                return SessionOutcome::Rejected(error);
            }
            self.request = request;
            let (sample, next_step) = self.measure_request(deadline).await;
            lock(self.statistics).record_sample(&sample);
            if let Some(error) = sample.error {
                self.log_failure(sample.stage, error);
                if deadline.is_none() && !error.has_latency() {
                    sleep(CONNECTION_ERROR_BACKOFF).await;
                }
                return SessionOutcome::Failed;
            }
            if next_step == Some(NextStep::EndSession) {
                break;
            }
            if let Some(setup_duration) = sample.setup_duration {
                turn_schedule.add_delay(setup_duration);
            }
            if let Some(reader) = &self.reader {
                self.values.context_id = reader.context_id().map(String::from);
            }
        }
        outcome
    }

    async fn wait_for_deadline(&mut self, deadline: Option<Instant>) -> Result<(), RequestError> {
        match deadline {
            // A timer rounds up to the next millisecond, even if its deadline has passed.
            Some(deadline) if deadline > Instant::now() => {
                self.connection.wait_until(deadline).await
            }
            _ => Ok(()),
        }
    }

    /// Sends `self.request`, preceded by the setup request if it is the first of the session.
    /// Returns its measurements, and what a client does next.
    async fn measure_request(&mut self, deadline: Option<Instant>) -> (Sample, Option<NextStep>) {
        let schedule = &self.state.schedule;
        let mut start = Instant::now();
        let mut sample = Sample {
            starts_session: self.request.request_index == 0,
            stage_index: schedule.find_stage(deadline.unwrap_or(start)),
            type_name: self.request.find_type_name(),
            lag: deadline.map(|deadline| start - deadline),
            ..Sample::default()
        };
        if sample.starts_session && self.setup_connection.is_some() {
            if let Err(error) = Box::pin(self.run_setup()).await {
                return (Sample { stage: RequestStage::Setup, error: Some(error), ..sample }, None);
            }
            // The setup does not count towards the latency of the message.
            sample.setup_duration = Some(start.elapsed());
            start = Instant::now();
        }
        let latency_start = start - sample.lag.unwrap_or_default();
        if let Some(reader) = &mut self.reader {
            reader.start_reply(latency_start);
        }
        let is_baseline_sample = schedule.baseline.try_start_sample();
        let guard = InFlightGuard { statistics: self.statistics, start: latency_start };
        let mut result = self.send_request(&mut sample).await.map(|()| None);
        guard.disarm();
        let end = Instant::now();
        if is_baseline_sample {
            schedule.baseline.add_sample(end - start);
        }
        if let Some(limit) = &schedule.concurrency_limit
            && result.is_ok()
        {
            limit.record_reply(end - start);
        }
        sample.latency = end - latency_start;
        sample.service_time = self.connection.head_arrival.take().unwrap_or(end) - start;
        let overdue_check_time = end - sample.setup_duration.unwrap_or_default();
        sample.is_overdue = deadline.is_some_and(|it| schedule.is_overdue(it, overdue_check_time));
        if let Some(reader) = &mut self.reader {
            if result.is_ok() {
                result = reader.verify_reply().map(Some);
                sample.latency = reader.times.completion;
                sample.first_message = reader.times.first_message;
                sample.first_render = reader.times.first_render;
            }
            sample.message_count = reader.message_count;
            sample.byte_count = reader.byte_count;
        }
        sample.error = result.err();
        (sample, result.ok().flatten())
    }

    /// Renders and sends `self.request`. Sets the counts of `sample` if the backend replies.
    async fn send_request(&mut self, sample: &mut Sample) -> Result<(), RequestError> {
        let template = &self.state.template;
        let head = match &mut self.head {
            Some(head) => head,
            empty => empty.insert(template.render_head(&self.values)?),
        };
        let body = template.body.render_for_request(&self.values, &self.request)?;
        let byte_count = body.len();
        let result = self.connection.send_request(head, body, self.reader.as_deref_mut()).await;
        if result.as_ref().err().is_none_or(RequestError::has_reply) {
            sample.message_count = self.request.iter_messages().count();
            sample.byte_count = byte_count;
        }
        result
    }

    /// Sends the setup request, if the plan has one, and stores its reply.
    async fn run_setup(&mut self) -> Result<(), RequestError> {
        let template = &self.state.template;
        let (Some(connection), Some(setup)) = (&mut self.setup_connection, &template.setup) else {
            return Ok(());
        };
        let head = template.render_setup_head(setup, &self.values)?;
        connection.send_request(&head, setup.body.render_for_session(&self.values)?, None).await?;
        // A reply that is not JSON is an error only when a template refers to one of its fields.
        self.values.setup_reply =
            serde_json::from_slice(&connection.reply.body).unwrap_or_default();
        Ok(())
    }

    #[cold]
    fn log_failure(&self, stage: RequestStage, error: RequestError) {
        let Some(error_log) = &self.state.error_log else { return };
        let setup_connection =
            self.setup_connection.as_ref().filter(|_| stage == RequestStage::Setup);
        error_log.write_failure(&Failure {
            session: &self.values,
            request: &self.request,
            stage,
            error,
            detail: self.reader.as_ref().and_then(|reader| reader.failure_detail.as_deref()),
            reply: &setup_connection.unwrap_or(&self.connection).reply,
        });
    }
}
