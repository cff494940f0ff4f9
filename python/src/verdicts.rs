//! Passes verdicts to Python. Each is serialized as the line that `check --json` prints, so the two
//! cannot differ, and `a2ui_batch.Verdict` parses the line lazily.

use a2ui_batch::{Record, Status, Verdict};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyString, PyType};

/// Enough for a verdict with no diagnostics.
const INITIAL_JSON_BYTES: usize = 256;

/// What a worker prepares of an `a2ui_batch.Verdict`.
pub struct SerializedVerdict {
    json: String,
    status: Status,
    counts_as_valid: bool,
    requires_ui: bool,
    /// It quotes the turns, which are gone by the time that Python asks for it.
    feedback: String,
}

impl SerializedVerdict {
    pub fn new(record: &Record<'_>, verdict: &Verdict) -> Self {
        let mut json = String::with_capacity(INITIAL_JSON_BYTES);
        verdict.write_json(record, &mut json);
        SerializedVerdict {
            json,
            status: verdict.status,
            counts_as_valid: verdict.counts_as_valid(),
            requires_ui: verdict.requires_ui,
            feedback: verdict.format_feedback(record.turns.as_deref().unwrap_or_default()),
        }
    }

    /// Returns the `a2ui_batch.Verdict`.
    pub fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        static STATUS_NAMES: PyOnceLock<[Py<PyString>; 4]> = PyOnceLock::new();
        let class = CLASS.import(py, "a2ui_batch._verdict", "Verdict")?;
        let status_names = STATUS_NAMES.get_or_init(py, || {
            Status::ALL.map(|status| PyString::intern(py, status.name()).unbind())
        });
        let status = &status_names[self.status as usize];
        let fields = (self.json, status, self.counts_as_valid, self.feedback, self.requires_ui);
        let verdict = class.call1(fields)?;
        // A verdict holds only strings and parsed JSON, so it is in no cycle. Traversing a growing
        // list of them took the garbage collector 5% of a batch call.
        // SAFETY: `Verdict` has slots, so it is a GC type, and its deallocator accepts an untracked
        // object.
        #[expect(unsafe_code)]
        unsafe {
            pyo3::ffi::PyObject_GC_UnTrack(verdict.as_ptr().cast());
        }
        Ok(verdict)
    }
}
