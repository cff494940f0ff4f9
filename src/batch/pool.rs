//! Runs a job over every record on a pool of threads, and delivers the results in input order.
//!
//! Each worker reads its own next buffer, so the bytes are in the cache of the core that needs
//! them. While it holds the reader's lock it also queues a channel for its results, which fixes
//! the order. That queue is bounded, so memory is proportional to the buffers in flight.

use super::sink::{Batch, Sink};
use super::worker::Worker;
use crate::input::{Input, InputReader, MemoryBudget, Record, RowBuffer};
use bumpalo::Bump;
use crossbeam_channel::bounded;
use std::io;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// Each thread has buffers of its own, so a bound on memory needs one on threads.
const MAX_THREAD_COUNT: usize = 32;

/// A file of up to this size is one buffer, unless it is compressed, so a second thread has no work.
const MAX_SINGLE_THREAD_FILE_BYTES: u64 = 64 << 10;

/// How many results per thread may be queued behind the one that the consumer waits for.
const QUEUE_DEPTH_PER_THREAD: usize = 4;
const MAX_QUEUE_DEPTH: usize = 40;

/// A worker flushes its output above this size, since a row can print far more than its own size.
const MAX_FLUSH_THRESHOLD_BYTES: usize = 2 << 20;

/// The sum of the flush thresholds of all threads, at most.
const TOTAL_FLUSH_THRESHOLD_BYTES: usize = 32 << 20;

/// The sum of the input buffers of all threads, at most, apart from those of large rows.
const TOTAL_BUFFER_BYTES: usize = 64 << 20;

/// Calls `job` for each record of `input`, on `threads` threads (by default one per core, and at
/// most 32), and `consume` on this thread for each batch, in input order.
///
/// If `job` panics or exceeds [`Input::max_record_memory`] in its arena, it is called with an
/// unreadable record in that record's place. To recover, and to give a large record more memory, the
/// pool discards an output and calls `job` again for the records in it. So `job` should have no
/// effect other than on its output.
///
/// # Errors
///
/// Returns the first error from `consume`, which ends the run, or an error if the threads cannot be
/// started.
///
/// ```no_run
/// use a2ui_batch::{Catalogs, Checker, Input, Source, Summary};
///
/// let (checker, mut summary) = (Checker::new(Catalogs::basic()), Summary::default());
/// a2ui_batch::run(
///     &Input::new(vec![Source::File("run.jsonl".into())]),
///     None,
///     |arena, record, part: &mut Summary| part.add(&checker.check_record(arena, record)),
///     |batch| {
///         summary.merge(batch.output);
///         batch.failure.map_or(Ok(()), Err)
///     },
/// )?;
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn run<T: Default + Send, E: From<io::Error>>(
    input: &Input,
    threads: Option<NonZeroUsize>,
    job: impl for<'a> Fn(&'a Bump, &Record<'a>, &mut T) + Sync,
    consume: impl FnMut(Batch<T>) -> Result<(), E>,
) -> Result<(), E> {
    run_with_flush(
        input,
        threads,
        |arena, record, sink| job(arena, record, &mut sink.output),
        |_| 0,
        consume,
    )
}

/// Starts `threads` threads, or by default one per core, but at most `MAX_THREAD_COUNT`.
pub(crate) fn create_thread_pool(threads: Option<NonZeroUsize>) -> io::Result<rayon::ThreadPool> {
    let threads = threads.or(std::thread::available_parallelism().ok());
    let thread_count = threads.map_or(1, NonZeroUsize::get).min(MAX_THREAD_COUNT);
    rayon::ThreadPoolBuilder::new()
        .num_threads(thread_count)
        .build()
        .map_err(|cause| io::Error::other(format!("cannot start {thread_count} threads: {cause}")))
}

/// Returns a thread count of 1 if `input` is one small file.
fn choose_single_thread(input: &Input) -> Option<NonZeroUsize> {
    let [source] = &input.sources[..] else { return None };
    (source.size()? <= MAX_SINGLE_THREAD_FILE_BYTES).then_some(NonZeroUsize::MIN)
}

/// Like [`run`], but an output is sent as soon as `get_buffered_size`, the number of bytes that it
/// has buffered, is large.
pub(crate) fn run_with_flush<T: Default + Send, E: From<io::Error>>(
    input: &Input,
    threads: Option<NonZeroUsize>,
    job: impl for<'a> Fn(&'a Bump, &Record<'a>, &mut Sink<'_, T>) + Sync,
    get_buffered_size: impl Fn(&T) -> usize + Sync,
    mut consume: impl FnMut(Batch<T>) -> Result<(), E>,
) -> Result<(), E> {
    let pool = create_thread_pool(threads.or_else(|| choose_single_thread(input)))?;
    let thread_count = NonZeroUsize::new(pool.current_num_threads()).unwrap_or(NonZeroUsize::MIN);
    let budget = &MemoryBudget::new(input.max_record_memory, thread_count);
    let flush_threshold_bytes =
        MAX_FLUSH_THRESHOLD_BYTES.min(TOTAL_FLUSH_THRESHOLD_BYTES / thread_count);
    let reader = &Mutex::new(InputReader::new(input, budget));
    let has_stopped = &AtomicBool::new(false);
    let job = &job;
    let get_buffered_size = &get_buffered_size;
    let (queue_sender, queue) =
        bounded(MAX_QUEUE_DEPTH.min(thread_count.get() * QUEUE_DEPTH_PER_THREAD));
    pool.in_place_scope(|scope| {
        // The closure owns `queue_sender`, so that `queue` ends when the last worker returns.
        scope.spawn_broadcast(move |_, _| {
            let mut buffer = RowBuffer::default();
            let mut arena = Bump::new();
            loop {
                let (batch_sender, batch_receiver) = bounded(1);
                // The consumer closes this channel when it starts to wait for this work item.
                let (start_sender, start_receiver) = bounded::<()>(0);
                let wait_until_oldest = &|| _ = start_receiver.recv();
                let Ok(mut locked_reader) = reader.lock() else { return };
                if has_stopped.load(Ordering::Relaxed) {
                    return;
                }
                // Queued before the read, so that the consumer is not woken once more for it.
                let Ok(()) = queue_sender.send((batch_receiver, start_sender)) else { return };
                let Some(work_item) = locked_reader.next_work_item(&mut buffer) else { return };
                // Waiting with the lock keeps the other workers from reading large rows too.
                if buffer.len() > TOTAL_BUFFER_BYTES / thread_count.get().max(4) {
                    wait_until_oldest();
                }
                drop(locked_reader);

                let send = &|batch| _ = batch_sender.send(batch);
                let sink = Sink::new(flush_threshold_bytes, get_buffered_size, send);
                let worker = Worker { input, budget, job, sink, has_stopped, wait_until_oldest };
                worker.run_work_item(work_item, &mut buffer, &mut arena);
                buffer.clear();
            }
        });
        let result = queue.iter().try_for_each(|(batch_receiver, start_sender)| {
            drop(start_sender);
            batch_receiver.into_iter().try_for_each(&mut consume)
        });
        has_stopped.store(true, Ordering::Relaxed);
        // A worker may be blocked on a channel that is still queued.
        for channels in &queue {
            drop(channels);
        }
        result
    })
}
