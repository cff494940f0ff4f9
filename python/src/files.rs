//! Checks files. The library's pool runs on a background thread, so that Ctrl-C is handled even
//! while a read blocks. The thread stops when its `FileRun` is dropped.

use crate::checker::NativeChecker;
use crate::pool;
use crate::verdicts::SerializedVerdict;
use a2ui_batch::{
    Arena, AssertionUsage, Batch, Checker, Code, Diagnostic, Input, Record, UnusedAssertions,
};
use crossbeam_channel::{Receiver, Sender, bounded};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// What the background thread sends. If it ends with neither of the last two, it has panicked.
enum RunEvent {
    Verdicts(Vec<SerializedVerdict>),
    Finished(Option<UnusedAssertions>),
    Failed(io::Error),
}

/// A run over files, which returns its verdicts in batches.
#[pyclass(frozen, module = "a2ui_batch._native")]
pub struct FileRun {
    events: Receiver<RunEvent>,
}

#[pymethods]
impl FileRun {
    #[new]
    fn new(
        py: Python<'_>,
        native_checker: &NativeChecker,
        paths: Vec<PathBuf>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Self> {
        let mut input = native_checker.build_input();
        add_paths(py, &mut input, &paths)?;
        let native_checker = native_checker.clone();
        let (sender, events) = bounded(4);
        std::thread::Builder::new().spawn(move || {
            let result = check_files(&native_checker, &input, threads, &sender);
            _ = sender.send(result.map_or_else(RunEvent::Failed, RunEvent::Finished));
        })?;
        Ok(FileRun { events })
    }

    /// Returns the next verdicts, or `None` after the last.
    fn next_batch<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyList>>> {
        match pool::receive_interruptibly(py, &self.events)? {
            Some(RunEvent::Verdicts(batch)) => {
                let verdicts = PyList::empty(py);
                for verdict in batch {
                    verdicts.append(verdict.into_python(py)?)?;
                }
                Ok(Some(verdicts))
            }
            Some(RunEvent::Finished(None)) => Ok(None),
            Some(RunEvent::Finished(Some(unused))) => report_unused(py, unused).map(|()| None),
            Some(RunEvent::Failed(error)) => Err(error.into()),
            None => Err(PyRuntimeError::new_err("the run has ended")),
        }
    }
}

/// Adds the files that `paths` name to `input`, and warns of those that are passed over.
pub fn add_paths(py: Python<'_>, input: &mut Input, paths: &[PathBuf]) -> PyResult<()> {
    for path in paths {
        if let Some(warning) = input.add_path(path) {
            emit_warning(py, &warning)?;
        }
    }
    Ok(())
}

fn emit_warning(py: Python<'_>, message: &str) -> PyResult<()> {
    py.import("warnings")?.call_method1("warn", (message,)).map(drop)
}

fn report_unused(py: Python<'_>, unused: UnusedAssertions) -> PyResult<()> {
    let message = match unused {
        UnusedAssertions::MissingField(cause) => format!("assertions_field: {cause}"),
        UnusedAssertions::UnmatchedIds(cause) => {
            format!(
                "assertions: {cause}; correct them, or name the field of the ids with id_field="
            )
        }
        UnusedAssertions::OtherShards(cause) => {
            return emit_warning(py, &format!("assertions: {cause}"));
        }
    };
    Err(PyValueError::new_err(message))
}

/// Sends the verdicts on `input` to `sender`, and returns the assertions that found no record.
fn check_files(
    native_checker: &NativeChecker,
    input: &Input,
    threads: Option<NonZeroUsize>,
    sender: &Sender<RunEvent>,
) -> io::Result<Option<UnusedAssertions>> {
    let checker = &native_checker.checker;
    let usage = AssertionUsage::new(checker.assertions.as_ref());
    a2ui_batch::run(
        input,
        threads,
        |arena, record, output: &mut Vec<SerializedVerdict>| {
            usage.mark_record(record);
            let serialize = |verdict| SerializedVerdict::new(record, &verdict);
            if native_checker.per_turn {
                output.extend(checker.check_each_turn(arena, record).into_iter().map(serialize));
            } else {
                output.push(serialize(checker.check_record(arena, record)));
            }
        },
        |batch| {
            let sent = sender.send(RunEvent::Verdicts(collect_verdicts(checker, batch)));
            sent.map_err(|_| io::Error::from(io::ErrorKind::Interrupted))
        },
    )?;
    Ok(usage.find_unused())
}

/// Returns the verdicts of `batch`. A read error becomes one more verdict, since an exception would
/// discard the verdicts on the other files.
fn collect_verdicts(
    checker: &Checker,
    mut batch: Batch<Vec<SerializedVerdict>>,
) -> Vec<SerializedVerdict> {
    if let Some(failure) = batch.failure {
        let mut record = Record::new(&[]);
        record.turns = Err(Diagnostic::new(Code::Syntax, failure.to_string(), None).into());
        record.source = &batch.failed_source;
        record.row = 0;
        let verdict = checker.check_record(&Arena::new(), &record);
        batch.output.push(SerializedVerdict::new(&record, &verdict));
    }
    batch.output
}
