//! The Python class for a response stream. The library's stream is stored in the state's handle,
//! and this class refers to it by id.
//!
//! `feed` runs once for every few tokens. Unless it emits text or an error it runs no Python code,
//! and if it emits nothing it only creates an empty list.

use crate::errors::{self, Operation};
use crate::parts::{self, MessageSource, OwnedPart};
use crate::state::RendererState;
use a2ui_batch::{
    Emissions, Emitted, EmittedMessage, Parser, ResponseStream as Stream, StreamError,
    StreamOptions,
};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// The number of bytes by which the JSON of a part is expected to exceed that of the previous one.
const EXPECTED_GROWTH_BYTES: usize = 256;

/// Parses one response as it arrives. Its state contains exactly the messages that it has emitted,
/// even if the response fails or the stream is abandoned.
#[pyclass(frozen, generic, module = "a2ui_batch")]
pub struct ResponseStream {
    state: Py<RendererState>,
    stream_id: u64,
    emits_deltas: bool,
    /// Whether `close` or an error has ended the stream, as opposed to a change of its state.
    has_finished: AtomicBool,
    previous_json_length: AtomicUsize,
}

impl ResponseStream {
    /// Opens a stream that applies its messages to `state`.
    pub fn open(state: Py<RendererState>, parser: &Parser, options: StreamOptions) -> Self {
        let emits_deltas = options.sparse;
        let stream_id =
            state.get().shared.open_stream(|state| parser.open_stream_with(state, options));
        ResponseStream {
            state,
            stream_id,
            emits_deltas,
            has_finished: AtomicBool::new(false),
            previous_json_length: AtomicUsize::new(0),
        }
    }

    fn with_stream<T>(&self, callback: impl FnOnce(&mut Stream) -> T) -> Option<T> {
        self.state.get().shared.with_stream(self.stream_id, callback)
    }

    /// Calls `advance`, which is `feed` or `close`, and returns the parts that it emits.
    fn advance_stream<'py>(
        &self,
        py: Python<'py>,
        advance: impl FnOnce(&mut Stream) -> Result<Emissions<'_>, StreamError>,
    ) -> PyResult<Bound<'py, PyList>> {
        let mut emitted = Vec::new();
        let result = self.with_stream(|stream| {
            let result = advance(stream).map(|emissions| self.copy_parts(emissions, &mut emitted));
            self.has_finished.store(stream.has_ended(), Relaxed);
            (result.map_err(Box::new), Operation::from_format(stream.format()))
        });
        let Some((result, operation)) = result else { return Err(create_ended_error(py)) };
        if let Err(failure) = result {
            let error = errors::convert_operation_error(py, &failure.error, operation);
            error.value(py).setattr("partial_results", parts::to_python(py, failure.partial)?)?;
            return Err(error);
        }
        let mut emitted = emitted.into_iter().map(|part| part.into_python(py, operation));
        // A list of a known size needs one allocation, and most chunks emit at most one part.
        let Some(first) = emitted.next() else { return Ok(PyList::empty(py)) };
        let list = PyList::new(py, [first?])?;
        for part in emitted {
            list.append(part?)?;
        }
        Ok(list)
    }

    fn copy_parts(&self, emissions: Emissions<'_>, parts: &mut Vec<OwnedPart>) {
        for emitted in emissions {
            parts.push(match emitted {
                Emitted::Text(text) => OwnedPart::Text(text.into()),
                Emitted::Messages(messages) => {
                    OwnedPart::Messages(MessageSource::Json(self.format_messages(&messages)))
                }
                Emitted::Error(error) => OwnedPart::Error(Box::new(error.clone())),
            });
        }
    }

    /// Returns `messages` as a JSON list.
    fn format_messages(&self, messages: &[EmittedMessage<'_>]) -> String {
        let capacity = self.previous_json_length.load(Relaxed) + EXPECTED_GROWTH_BYTES;
        let mut json = String::with_capacity(capacity);
        json.push('[');
        for (index, message) in messages.iter().enumerate() {
            if index > 0 {
                json.push(',');
            }
            if self.emits_deltas {
                message.write_gained(&mut json);
            } else {
                message.write_whole(&mut json);
            }
        }
        json.push(']');
        self.previous_json_length.store(json.len(), Relaxed);
        json
    }
}

#[cold]
fn create_ended_error(py: Python<'_>) -> PyErr {
    let message =
        "the stream has ended: it was closed, it failed, or something else changed its state";
    errors::create_error(py, "A2uiStateError", message)
}

#[pymethods]
impl ResponseStream {
    /// Parses `chunk`, and returns the parts that it completes. An error ends the stream.
    fn feed<'py>(&self, chunk: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        parts::with_chunk_bytes(chunk, |bytes| {
            self.advance_stream(chunk.py(), |stream| stream.feed(bytes))
        })?
    }

    /// Ends the response. Returns any buffered text, and raises if a block is still open.
    ///
    /// After an earlier `close` or an error, it returns no parts.
    fn close<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        if self.has_finished.load(Relaxed) {
            return Ok(PyList::empty(py));
        }
        self.advance_stream(py, Stream::close)
    }

    /// The state, which contains what has been emitted.
    #[getter]
    fn state(&self, py: Python<'_>) -> Py<RendererState> {
        self.state.clone_ref(py)
    }

    /// Whether the stream has ended.
    #[getter]
    fn closed(&self) -> bool {
        self.with_stream(|_| ()).is_none()
    }

    /// Whether the stream is open, and the text so far ends inside a block.
    #[getter]
    fn is_in_block(&self) -> bool {
        self.with_stream(|stream| stream.in_block()).unwrap_or(false)
    }

    /// The same as `is_in_block`.
    #[getter]
    fn in_block(&self) -> bool {
        self.is_in_block()
    }
}

impl Drop for ResponseStream {
    fn drop(&mut self) {
        self.state.get().shared.end_stream(self.stream_id);
    }
}
