//! One stream, independent of its protocol: pacing, fault injection and counting.

use super::encoder::{EventEncoder, ResponseMode};
use super::session_table::TurnAssignment;
use super::task::{TaskHandle, TaskPhase};
use super::{Counters, Faults, ServerState};
use crate::traffic::mutex::lock;
use crate::traffic::pacing::{TurnSchedule, add_seconds};
use crate::traffic::recording::{RecordedPart, RecordedTurn, Track};
use std::sync::{Arc, Mutex, MutexGuard};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

/// The caller must drop the connection without ending the response.
#[derive(Debug, thiserror::Error)]
#[error("connection dropped by fault injection")]
pub(super) struct ConnectionDropped;

#[derive(Clone, Copy)]
enum InjectedFault {
    Drop,
    Stall,
    Malformed,
}

/// One of the `max_streams` slots. Dropping the permit releases the slot.
pub(super) struct StreamPermit {
    state: Arc<ServerState>,
    pub stream_index: u64,
    /// Whether the server ended the stream. Otherwise it counts as abandoned by the client.
    has_ended: bool,
}

impl StreamPermit {
    /// Returns `None`, and counts the rejection, if `max_streams` streams are open.
    pub fn try_acquire(state: &Arc<ServerState>) -> Option<StreamPermit> {
        let mut counters = lock(&state.counters);
        if counters.open >= state.settings.max_streams {
            counters.refused += 1;
            return None;
        }
        let stream_index = counters.streams;
        counters.streams += 1;
        counters.open += 1;
        counters.peak_open = counters.peak_open.max(counters.open);
        Some(StreamPermit { state: state.clone(), stream_index, has_ended: false })
    }

    fn lock_counters(&self) -> MutexGuard<'_, Counters> {
        lock(&self.state.counters)
    }
}

impl Drop for StreamPermit {
    fn drop(&mut self) {
        let mut counters = self.lock_counters();
        counters.open -= 1;
        if !self.has_ended {
            counters.abandoned += 1;
        }
    }
}

pub(super) struct Playback {
    permit: StreamPermit,
    encoder: Box<dyn EventEncoder>,
    /// `assignment.turns` are the turns that remain, starting with the current one.
    assignment: TurnAssignment,
    /// Appended to every surface id.
    suffix: String,
    /// The next chunk of the current turn, or `None` before the start events.
    chunk_index: Option<usize>,
    rng: fastrand::Rng,
    schedule: TurnSchedule,
    /// The fault to inject, and the number of chunks with messages to send before it.
    pending_fault: Option<(InjectedFault, usize)>,
    truncates_next_event: bool,
    task: Option<Arc<TaskHandle>>,
}

impl Drop for Playback {
    fn drop(&mut self) {
        // A task continues when its client disconnects.
        if let Some(task) = &self.task {
            task.try_advance(TaskPhase::Detached);
        }
    }
}

impl Playback {
    pub fn new(
        permit: StreamPermit,
        assignment: TurnAssignment,
        encoder: impl EventEncoder + 'static,
    ) -> Self {
        let ServerState { recording, settings, run_id, .. } = &*permit.state;
        let turns =
            &recording.conversations[assignment.record_index].turns[assignment.turns.clone()];
        let mut rng = settings.pacing.create_rng(permit.stream_index);
        let pending_fault = sample_fault(&settings.faults, turns, encoder.track(), &mut rng);
        let schedule = TurnSchedule::start_at(Instant::now(), settings.pacing, &mut rng);
        let suffix = if settings.fresh_ids || assignment.is_context_reused {
            format!("-{run_id}-{}", assignment.conversation_number)
        } else {
            String::new()
        };
        Playback {
            permit,
            encoder: Box::new(encoder),
            assignment,
            suffix,
            chunk_index: None,
            rng,
            schedule,
            pending_fault,
            truncates_next_event: false,
            task: None,
        }
    }

    /// Makes the one turn of this playback an A2A task, which other requests can get and cancel.
    pub fn register_task(&mut self, task_id: &str, context_id: String) -> Arc<TaskHandle> {
        let state = &self.permit.state;
        let record_index = self.assignment.record_index;
        let turn_index = self.assignment.turns.start;
        let turn = &state.recording.conversations[record_index].turns[turn_index];
        let mut schedule = self.schedule.clone();
        let deadlines = turn.chunks.iter().filter_map(|chunk| schedule.advance_to(chunk.position));
        let task = Arc::new(TaskHandle {
            context_id,
            suffix: self.suffix.clone(),
            record_index,
            turn_index,
            end_time: deadlines.max().unwrap_or_else(Instant::now),
            phase: Mutex::new(TaskPhase::Streaming),
            cancellation: Notify::new(),
        });
        lock(&state.tasks).insert(task_id, task.clone());
        self.task.insert(task).clone()
    }

    /// Ends the stream without playing it. Its task continues.
    pub fn detach_task(mut self) {
        self.permit.lock_counters().completed += 1;
        self.permit.has_ended = true;
    }

    pub fn response_mode(&self) -> ResponseMode {
        self.encoder.response_mode()
    }

    /// Waits until more events are due and returns them. Returns `None` at the end of the stream.
    pub async fn next_events(&mut self) -> Option<Result<Vec<String>, ConnectionDropped>> {
        let mut events = Vec::new();
        let mut message_count = 0;
        while events.is_empty() && !self.permit.has_ended {
            match self.play_step(&mut events).await {
                Ok(count) => message_count += count as u64,
                Err(error) => return Some(Err(error)),
            }
        }
        let mut counters = self.permit.lock_counters();
        if self.truncates_next_event
            && let Some(event) = events.last_mut()
        {
            event.truncate(event.floor_char_boundary(event.len() / 2));
            self.truncates_next_event = false;
            counters.malformed += 1;
        }
        counters.messages += message_count;
        counters.bytes += events.iter().map(|event| event.len() as u64).sum::<u64>();
        (!events.is_empty()).then_some(Ok(events))
    }

    /// Plays the start of the stream, one chunk, or the end of a turn. Returns the number of
    /// messages played.
    async fn play_step(&mut self, events: &mut Vec<String>) -> Result<usize, ConnectionDropped> {
        let ServerState { recording, settings, .. } = &*self.permit.state;
        let conversation = &recording.conversations[self.assignment.record_index];
        let turn = &conversation.turns[self.assignment.turns.start];
        let Some(chunk_index) = self.chunk_index else {
            self.encoder.encode_start(events);
            self.chunk_index = Some(0);
            return Ok(0);
        };
        let track = self.encoder.track();
        let chunk = turn.get_chunk(track, chunk_index);
        let is_canceled = self.task.as_ref().is_some_and(|task| match chunk {
            Some(_) => task.get_phase() == TaskPhase::Canceled,
            None => !task.try_advance(TaskPhase::Finished),
        });
        if is_canceled {
            self.encoder.encode_cancellation(events);
            self.permit.lock_counters().canceled += 1;
            self.permit.has_ended = true;
            return Ok(0);
        }
        let counts_deltas =
            self.response_mode() == ResponseMode::Streaming && track == Track::Parts;
        let Some((position, has_a2ui)) = chunk else {
            self.assignment.turns.start += 1;
            self.chunk_index = Some(0);
            self.schedule = TurnSchedule::start_at(Instant::now(), settings.pacing, &mut self.rng);
            if self.assignment.turns.is_empty() {
                self.encoder.encode_end(turn, &self.suffix, events);
                self.permit.lock_counters().completed += 1;
                self.permit.has_ended = true;
            }
            let whole_messages = turn.unstreamed_parts.iter().filter_map(RecordedPart::as_message);
            return Ok(if counts_deltas { 0 } else { whole_messages.count() });
        };
        if let Some(deadline) = self.schedule.advance_to(position)
            && !sleep_unless_canceled(deadline, self.task.as_deref()).await
        {
            return Ok(0);
        }
        let fault = if has_a2ui { take_due_fault(&mut self.pending_fault) } else { None };
        match fault {
            None => {}
            Some(InjectedFault::Malformed) => self.truncates_next_event = true,
            Some(InjectedFault::Stall) => {
                self.permit.lock_counters().stalled += 1;
                self.schedule.add_delay(settings.faults.stall_for);
                let deadline = add_seconds(Instant::now(), settings.faults.stall_for.as_secs_f64());
                if !sleep_unless_canceled(deadline, self.task.as_deref()).await {
                    return Ok(0);
                }
            }
            Some(InjectedFault::Drop) => {
                // The connection flushes the earlier events only when this future is pending.
                tokio::task::yield_now().await;
                self.permit.lock_counters().dropped += 1;
                self.permit.has_ended = true;
                return Err(ConnectionDropped);
            }
        }
        self.chunk_index = Some(chunk_index + 1);
        self.encoder.encode_chunk(turn, chunk_index, &self.suffix, events);
        Ok(if counts_deltas { turn.chunks[chunk_index].iter_messages().count() } else { 0 })
    }
}

/// Waits until `deadline` and returns true, or returns false when `task` is canceled.
async fn sleep_unless_canceled(deadline: Instant, task: Option<&TaskHandle>) -> bool {
    let Some(task) = task else {
        sleep_until(deadline).await;
        return true;
    };
    tokio::time::timeout_at(deadline, task.cancellation.notified()).await.is_err()
}

/// Takes the pending fault if its countdown is 0, and otherwise decrements the countdown.
fn take_due_fault(pending_fault: &mut Option<(InjectedFault, usize)>) -> Option<InjectedFault> {
    let (fault, countdown) = pending_fault.take()?;
    if countdown == 0 {
        return Some(fault);
    }
    *pending_fault = Some((fault, countdown - 1));
    None
}

/// Returns a random fault, or none, with the number of chunks with messages to send before it.
fn sample_fault(
    faults: &Faults,
    turns: &[RecordedTurn],
    track: Track,
    rng: &mut fastrand::Rng,
) -> Option<(InjectedFault, usize)> {
    let mut remainder = rng.f64();
    for (fault, probability) in [
        (InjectedFault::Drop, faults.drop),
        (InjectedFault::Stall, faults.stall),
        (InjectedFault::Malformed, faults.malformed),
    ] {
        remainder -= probability;
        if remainder < 0.0 {
            let chunks = turns.iter().flat_map(|turn| turn.iter_chunks(track));
            let chunk_count = chunks.filter(|(_, has_a2ui)| *has_a2ui).count();
            return Some((fault, rng.choice(0..chunk_count)?));
        }
    }
    None
}
