//! Runs work without the GIL. Threads last for one call, so a forked process never depends on a
//! thread of its parent. Only the calling thread runs Python code, and it checks for Ctrl-C
//! whenever it waits.

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded, unbounded};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::thread;
use std::time::Duration;

/// How many jobs may wait for each thread.
const QUEUE_DEPTH_PER_THREAD: usize = 4;

/// For less text than this, reacquiring the GIL can take longer than the work.
const MIN_DETACH_BYTES: usize = 1 << 15;

/// Runs `work`, which processes `byte_count` bytes. Releases the GIL unless that is small.
pub fn detach_if_large<T: Send>(
    py: Python<'_>,
    byte_count: usize,
    work: impl FnOnce() -> T + Send,
) -> T {
    if byte_count < MIN_DETACH_BYTES { work() } else { py.detach(work) }
}

/// Returns the next message of `receiver`, or `None` once it is disconnected. Raises if a signal
/// handler does.
pub fn receive_interruptibly<T: Send>(
    py: Python<'_>,
    receiver: &Receiver<T>,
) -> PyResult<Option<T>> {
    loop {
        py.check_signals()?;
        if let Ok(message) = receiver.try_recv() {
            return Ok(Some(message));
        }
        match py.detach(|| receiver.recv_timeout(Duration::from_millis(50))) {
            Err(RecvTimeoutError::Timeout) => {}
            received => return Ok(received.ok()),
        }
    }
}

/// Returns `threads`, or by default the number of cores.
pub fn resolve_thread_count(threads: Option<NonZeroUsize>) -> NonZeroUsize {
    threads.or_else(|| thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
}

/// Runs `work` on each job in parallel, and passes the results to `consume` in order. The number of
/// queued jobs is bounded, so memory does not grow with the input.
pub fn run_in_order<J: Send, T: Send>(
    py: Python<'_>,
    thread_count: NonZeroUsize,
    jobs: impl Iterator<Item = PyResult<J>>,
    work: impl Fn(J) -> T + Sync,
    mut consume: impl FnMut(T) -> PyResult<()>,
) -> PyResult<()> {
    let thread_count = thread_count.get();
    let (job_sender, job_receiver) = unbounded::<(J, crossbeam_channel::Sender<T>)>();
    let run_worker = || {
        for (job, result_sender) in &job_receiver {
            _ = result_sender.send(work(job));
        }
    };
    let mut collect_result = |result_receiver: Receiver<T>| {
        consume(
            receive_interruptibly(py, &result_receiver)?
                .ok_or_else(|| PyRuntimeError::new_err("a worker thread failed"))?,
        )
    };
    thread::scope(|scope| {
        let mut workers = Vec::new();
        let mut pending_results = VecDeque::new();
        let submit_jobs = || {
            for job in jobs {
                let (result_sender, result_receiver) = bounded(1);
                _ = job_sender.send((job?, result_sender));
                pending_results.push_back(result_receiver);
                if workers.len() < thread_count {
                    workers.push(thread::Builder::new().spawn_scoped(scope, run_worker)?);
                }
                if pending_results.len() > thread_count.saturating_mul(QUEUE_DEPTH_PER_THREAD) {
                    // Collect several results at a time, since each wait wakes this thread and
                    // acquires the GIL.
                    pending_results.drain(..thread_count).try_for_each(&mut collect_result)?;
                }
            }
            pending_results.drain(..).try_for_each(&mut collect_result)
        };
        let result = { submit_jobs }();
        drop(job_sender);
        // After an error, discard the jobs that no worker has started.
        while job_receiver.try_recv().is_ok() {}
        // A worker that drops an Arrow buffer may need the GIL to release it.
        py.detach(|| {
            for worker in workers {
                _ = worker.join();
            }
        });
        result
    })
}
