//! Runs a function of the library on the records of Python items: one, or many in parallel.
//!
//! Every item is one record, and gives one result. The function runs within the memory limit, and
//! may be called again for the same item, so it must have no side effects.

use crate::items::ObjectJob;
use crate::job::Job;
use crate::{arrow, json, pool};
use a2ui_batch::{Arena, Document, Input, Member, MemoryBudget, Record, Value};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyIterator;
use std::num::NonZeroUsize;

/// The `source` of a record that is not from a file.
const SOURCE: &str = "<python>";

/// The items of one call. It is extracted from `a2ui_batch._columns.Items`, which has the docs.
#[derive(FromPyObject)]
pub struct Items<'py> {
    pub data: Bound<'py, PyAny>,
    pub is_table: bool,
    pub column: Option<String>,
    side_rows: Option<Bound<'py, PyAny>>,
    threads: Option<NonZeroUsize>,
    on_progress: Option<Bound<'py, PyAny>>,
}

/// A job, and what its items need from outside it.
struct PositionedJob<J> {
    job: J,
    /// The index of its first item among all items.
    first_index: usize,
    /// A list with an object for each item.
    side_rows: Option<Document>,
}

/// Returns the result of `process` on the record of `item`. Releases the GIL if `item` is large.
pub fn run_item<R: Send>(
    item: &Bound<'_, PyAny>,
    input: &Input,
    process: impl for<'a> Fn(&'a Arena, &Record<'a>) -> R + Sync,
) -> PyResult<R> {
    let job = ObjectJob::take_items(input, &mut std::iter::once(Ok(item.clone())))?;
    let byte_count = job.byte_count;
    let job = PositionedJob { job, first_index: 0, side_rows: None };
    let budget = MemoryBudget::new(input.max_record_memory, NonZeroUsize::MIN);
    Ok(pool::detach_if_large(item.py(), byte_count, || {
        job.process_item(0, input, &budget, &mut create_arena(), &process)
    }))
}

/// Calls `process` on the record of each of `items`, in parallel and without the GIL, and passes
/// the results to `consume` in order.
pub fn run_items<R: Send>(
    items: &Items<'_>,
    input: &Input,
    process: impl for<'a> Fn(&'a Arena, &Record<'a>) -> R + Sync,
    consume: impl FnMut(R) -> PyResult<()>,
) -> PyResult<()> {
    if arrow::is_arrow_exporter(&items.data)? {
        return run_jobs(items, input, arrow::split_into_jobs(items, input)?, process, consume);
    }
    let mut objects = items.data.try_iter()?.fuse();
    let jobs = std::iter::from_fn(|| match ObjectJob::take_items(input, &mut objects) {
        Ok(job) if job.item_count() == 0 => None,
        result => Some(result),
    });
    run_jobs(items, input, jobs, process, consume)
}

fn run_jobs<J: Job, R: Send>(
    items: &Items<'_>,
    input: &Input,
    jobs: impl Iterator<Item = PyResult<J>>,
    process: impl for<'a> Fn(&'a Arena, &Record<'a>) -> R + Sync,
    mut consume: impl FnMut(R) -> PyResult<()>,
) -> PyResult<()> {
    let thread_count = pool::resolve_thread_count(items.threads);
    let budget = MemoryBudget::new(input.max_record_memory, thread_count);
    let mut side_rows = items.side_rows.as_ref().map(|rows| rows.try_iter()).transpose()?;
    let mut item_count = 0;
    let positioned_jobs = jobs.map(|job| {
        let job = job?;
        let first_index = item_count;
        item_count += job.item_count();
        let side_rows = side_rows.as_mut().map(|rows| take_side_rows(rows, job.item_count()));
        Ok(PositionedJob { job, first_index, side_rows: side_rows.transpose()? })
    });
    let process_job = |job: PositionedJob<J>| -> Vec<R> {
        let mut arena = create_arena();
        let indexes = 0..job.job.item_count();
        indexes.map(|index| job.process_item(index, input, &budget, &mut arena, &process)).collect()
    };
    pool::run_in_order(items.data.py(), thread_count, positioned_jobs, process_job, |results| {
        let result_count = results.len();
        results.into_iter().try_for_each(&mut consume)?;
        if let Some(on_progress) = &items.on_progress {
            on_progress.call1((result_count,))?;
        }
        Ok(())
    })?;
    match side_rows.and_then(|mut rows| rows.next()).transpose()? {
        Some(_) => Err(PyValueError::new_err("assertions has more entries than there are items")),
        None => Ok(()),
    }
}

fn create_arena() -> Arena {
    Arena::with_capacity(1 << 15)
}

fn take_side_rows(rows: &mut Bound<'_, PyIterator>, row_count: usize) -> PyResult<Document> {
    Document::try_build(|arena| {
        let values = arena.alloc_slice_fill_copy(row_count, Value::Null);
        for value in values.iter_mut() {
            let row = rows.next().ok_or_else(|| {
                PyValueError::new_err("assertions has fewer entries than there are items")
            })?;
            *value = json::row_from_python(arena, &row?)?;
        }
        Ok(Value::List(values))
    })
}

impl<J: Job> PositionedJob<J> {
    fn process_item<R>(
        &self,
        index: usize,
        input: &Input,
        budget: &MemoryBudget,
        arena: &mut Arena,
        process: &impl for<'a> Fn(&'a Arena, &Record<'a>) -> R,
    ) -> R {
        let process_record = |arena: &Arena, mut record: Record<'_>| {
            record.source = SOURCE;
            record.row = self.first_index + index + 1;
            process(arena, &record)
        };
        let result = budget.run_record(arena, |arena| {
            let item = self.job.read_item(arena, index);
            process_record(arena, input.decode_item(arena, item, self.read_columns(arena, index)))
        });
        result.unwrap_or_else(|error| {
            let mut record = Record::new(&[]);
            record.turns = Err(error);
            process_record(&Arena::new(), record)
        })
    }

    fn read_columns<'a>(&'a self, arena: &'a Arena, index: usize) -> &'a [Member<'a>] {
        let columns = self.job.read_columns(arena, index);
        match &self.side_rows {
            Some(rows) => {
                arena.alloc_slice_copy(&[columns, rows.value().items()[index].members()].concat())
            }
            None => columns,
        }
    }
}
