//! The state of an A2A task, which outlives its stream so that a client can get or cancel it.

use crate::traffic::Recording;
use crate::traffic::mutex::lock;
use crate::traffic::recording::RecordedTurn;
use std::sync::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TaskPhase {
    /// A stream is playing the task.
    Streaming,
    /// The task has no stream, and ends when its turn would have.
    Detached,
    Finished,
    Canceled,
}

pub(super) struct TaskHandle {
    pub context_id: String,
    /// Appended to every surface id.
    pub suffix: String,
    pub record_index: usize,
    pub turn_index: usize,
    /// The deadline of the turn's last chunk.
    pub end_time: Instant,
    pub phase: Mutex<TaskPhase>,
    pub cancellation: Notify,
}

impl TaskHandle {
    pub fn get_turn<'r>(&self, recording: &'r Recording) -> &'r RecordedTurn {
        &recording.conversations[self.record_index].turns[self.turn_index]
    }

    pub fn get_phase(&self) -> TaskPhase {
        let mut phase = lock(&self.phase);
        if *phase == TaskPhase::Detached && Instant::now() >= self.end_time {
            *phase = TaskPhase::Finished;
        }
        *phase
    }

    /// Moves to `next` unless the task has ended. Returns whether it moved.
    pub fn try_advance(&self, next: TaskPhase) -> bool {
        self.get_phase();
        let mut phase = lock(&self.phase);
        let is_running = matches!(*phase, TaskPhase::Streaming | TaskPhase::Detached);
        if is_running {
            *phase = next;
        }
        if is_running && next == TaskPhase::Canceled {
            self.cancellation.notify_one();
        }
        is_running
    }
}
