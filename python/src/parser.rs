//! The stateless parser, and `validate_payload`.

use crate::catalogs::Catalogs;
use crate::errors::Operation;
use crate::parts::{self, OwnedRawPart};
use crate::state::{self, RendererState, SharedState};
use crate::stream::ResponseStream;
use crate::{errors, messages, pool};
use a2ui_batch::{AfterRejection, Arena, Error, Format, Processor, Rejection, StreamOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFrozenSet, PyList, PyMapping, PyString};
use std::num::NonZeroUsize;

/// Reads and writes responses. It holds no state, and threads can share it.
///
/// Without a `format`, it detects that of each block, and `decompile` writes JSON. `surface_id` is
/// the surface of a compact block that names none.
///
/// A call or a stream that needs more than `max_record_memory` bytes raises with the code `limit`.
#[pyclass(frozen, subclass, module = "a2ui_batch")]
pub struct Parser {
    inner: a2ui_batch::Parser,
    catalogs: Catalogs,
    options: StreamOptions,
}

#[pymethods]
impl Parser {
    #[new]
    #[pyo3(signature = (catalogs=None, *, format=None, progressive_keys=None, max_record_memory=None, surface_id=None, buffer_incomplete_components=false))]
    fn new(
        py: Python<'_>,
        catalogs: Option<&Bound<'_, PyAny>>,
        format: Option<&str>,
        progressive_keys: Option<&Bound<'_, PyAny>>,
        max_record_memory: Option<NonZeroUsize>,
        surface_id: Option<&str>,
        buffer_incomplete_components: bool,
    ) -> PyResult<Self> {
        let catalogs = Catalogs::from_argument(py, catalogs)?;
        let mut options = StreamOptions::default();
        options.buffers_components = buffer_incomplete_components;
        if let Some(keys) = progressive_keys {
            if keys.is_instance_of::<PyString>() {
                return Err(errors::create_type_error("a collection of progressive keys", keys));
            }
            options.progressive_keys =
                keys.try_iter()?.map(|key| key?.extract::<String>()).collect::<PyResult<_>>()?;
        }
        let format: Option<Format> = format.map(errors::parse_argument).transpose()?;
        let mut inner =
            a2ui_batch::Parser::new(format.unwrap_or(Format::Json), catalogs.inner.clone());
        if format.is_none() {
            inner = inner.with_format_detection();
        }
        if let Some(byte_count) = max_record_memory {
            inner = inner.with_max_record_memory(byte_count.into());
        }
        if let Some(surface_id) = surface_id {
            inner = inner.with_default_surface_id(surface_id);
        }
        Ok(Parser { inner, catalogs, options })
    }

    /// The name of the format, or `None` if it is detected.
    #[getter]
    fn format(&self) -> Option<&'static str> {
        (!self.inner.detects_format()).then(|| self.inner.format().name())
    }

    /// The id of the surface of a compact block that names none.
    #[getter]
    fn surface_id(&self) -> &str {
        self.inner.default_surface_id()
    }

    /// The keys under which a stream emits a string that is still arriving.
    #[getter]
    fn progressive_keys<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyFrozenSet>> {
        PyFrozenSet::new(py, self.options.progressive_keys.iter())
    }

    /// Whether a stream of JSON emits a component only once it has closed, also before 1.0.
    #[getter]
    fn buffer_incomplete_components(&self) -> bool {
        self.options.buffers_components
    }

    /// Always true: every format can be streamed.
    #[getter]
    fn supports_streaming(&self) -> bool {
        true
    }

    /// Returns no parts, as a parser buffers nothing. A stream's `close` returns what it buffers.
    fn flush<'py>(&self, py: Python<'py>) -> Bound<'py, PyList> {
        PyList::empty(py)
    }

    /// The catalogs.
    #[getter]
    fn catalogs(&self) -> Catalogs {
        self.catalogs.clone()
    }

    /// Whether `content` opens a block, or with `complete`, also closes it.
    #[pyo3(signature = (content, complete=false))]
    fn has_format_content(&self, content: &str, complete: bool) -> bool {
        self.inner.has_format_content(content, complete)
    }

    /// Splits a response into text and blocks, without compiling them.
    fn unwrap<'py>(&self, py: Python<'py>, content: &str) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.inner.unwrap(content).into_iter().map(|part| parts::raw_to_python(py, part)).collect()
    }

    /// Joins text and blocks into a response, with tags around each block.
    fn wrap(&self, blocks: &Bound<'_, PyAny>) -> PyResult<String> {
        let raw_parts = blocks
            .try_iter()?
            .map(|part| OwnedRawPart::from_python(&part?))
            .collect::<PyResult<Vec<_>>>()?;
        Ok(self.inner.wrap(&raw_parts.iter().map(OwnedRawPart::as_raw_part).collect::<Vec<_>>()))
    }

    /// Translates the content of one block to messages, without checking them.
    ///
    /// `is_final` is false if the block has no close tag, which only Express can compile.
    #[pyo3(signature = (format_content, *, is_final=true))]
    fn compile<'py>(
        &self,
        py: Python<'py>,
        format_content: &str,
        is_final: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let compile = if is_final {
            a2ui_batch::Parser::compile
        } else {
            a2ui_batch::Parser::compile_truncated
        };
        match pool::detach_if_large(py, format_content.len(), || {
            compile(&self.inner, format_content)
        }) {
            Ok(messages) => messages::to_python(py, messages.value()),
            Err(error) => {
                let error = errors::convert_operation_error(py, &error, Operation::Compile);
                error.value(py).setattr("raw_content", format_content)?;
                Err(error)
            }
        }
    }

    /// Translates messages to the content of one block.
    fn decompile(&self, a2ui_payload: &Bound<'_, PyAny>) -> PyResult<String> {
        let content = self.inner.decompile(&messages::from_python(&Arena::new(), a2ui_payload)?);
        content.map_err(|error| errors::convert_error(a2ui_payload.py(), &error))
    }

    /// Compiles a response, applies it to `state` or to an empty one, and checks its trees.
    ///
    /// On failure the state is unchanged, and the error's `partial_results` are the parts before
    /// the invalid block.
    #[pyo3(signature = (content, wrapped=true, *, state=None))]
    fn parse_response<'py>(
        &self,
        py: Python<'py>,
        content: &str,
        wrapped: bool,
        state: Option<&RendererState>,
    ) -> PyResult<Bound<'py, PyList>> {
        let parser = self.inner.clone().wrapped(wrapped);
        let parsed = pool::detach_if_large(py, content.len(), || match state {
            Some(state) => state.shared.modify_state(|state| {
                let parsed = parser.parse_response_with(state, content);
                parsed.map_err(|error| (error, parser.inspect_rejection(state, content)))
            }),
            None => parser.parse_response(content).map_err(|error| {
                let mut state = a2ui_batch::RendererState::new(self.catalogs.inner.clone());
                (error, parser.inspect_rejection(&mut state, content))
            }),
        });
        match parsed {
            Ok(parsed) => parts::to_python(py, parsed),
            Err((error, rejection)) => Err(convert_rejection(py, &error, rejection)?),
        }
    }

    /// Opens a stream for one response, into `state` or into an empty one.
    ///
    /// With `deltas`, a partial message contains only what is new since its last emission. With
    /// `after_rejected_block="continue"` or `keep_going`, a rejected block yields an `ErrorPart` and
    /// the stream continues.
    #[pyo3(signature = (wrapped=true, *, state=None, after_rejected_block="end", deltas=false, keep_going=false))]
    fn open_stream(
        &self,
        py: Python<'_>,
        wrapped: bool,
        state: Option<Py<RendererState>>,
        after_rejected_block: &str,
        deltas: bool,
        keep_going: bool,
    ) -> PyResult<ResponseStream> {
        if !matches!(after_rejected_block, "end" | "continue") {
            return Err(PyValueError::new_err(format!(
                "after_rejected_block must be \"end\" or \"continue\", not {after_rejected_block:?}"
            )));
        }
        let state = state.map_or_else(|| Py::new(py, self.create_state()), Ok)?;
        let mut options = self.options.clone();
        options.sparse = deltas;
        if keep_going || after_rejected_block == "continue" {
            options.after_rejection = AfterRejection::Continue;
        }
        Ok(ResponseStream::open(state, &self.inner.clone().wrapped(wrapped), options))
    }

    /// Returns an empty state for this parser's catalogs.
    fn create_state(&self) -> RendererState {
        let state = a2ui_batch::RendererState::new(self.catalogs.inner.clone());
        RendererState { shared: SharedState::new(state), catalogs: self.catalogs.clone() }
    }

    /// Raises `A2uiCatalogError` unless `state` has the same catalogs in the same order.
    fn require_state(&self, py: Python<'_>, state: &RendererState) -> PyResult<()> {
        let empty_state = a2ui_batch::RendererState::new(state.catalogs.inner.clone());
        let accepted = Processor::new(self.inner.clone()).accepts(&empty_state);
        accepted.map_err(|error| errors::convert_catalog_error(py, error))
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<((Catalogs,), Bound<'py, PyDict>)> {
        let options = PyDict::new(py);
        options.set_item("format", self.format())?;
        options.set_item("progressive_keys", &*self.options.progressive_keys)?;
        options.set_item("max_record_memory", self.inner.max_record_memory())?;
        options.set_item("surface_id", self.surface_id())?;
        options.set_item("buffer_incomplete_components", self.options.buffers_components)?;
        Ok(((self.catalogs(),), options))
    }
}

/// Returns the exception for a response that `parse_response` has rejected with `error`.
fn convert_rejection(py: Python<'_>, error: &Error, rejection: Rejection) -> PyResult<PyErr> {
    let (format, content) = rejection.block.unzip();
    let exception = errors::convert_operation_error(py, error, Operation::from_format(format));
    let value = exception.value(py);
    value.setattr("partial_results", parts::to_python(py, rejection.preceding_parts)?)?;
    value.setattr("raw_content", content.unwrap_or_default())?;
    Ok(exception)
}

/// Checks a message, or an iterable of them, with no history.
///
/// A surface that they only update is assumed to exist, and its tree is not checked.
/// `surface_catalog_ids` maps such a surface to its catalog, or to `None` if it has no default one.
#[pyfunction]
#[pyo3(signature = (catalogs, payload, *, surface_catalog_ids=None))]
pub fn validate_payload(
    py: Python<'_>,
    catalogs: Option<&Bound<'_, PyAny>>,
    payload: &Bound<'_, PyAny>,
    surface_catalog_ids: Option<&Bound<'_, PyMapping>>,
) -> PyResult<()> {
    let catalogs = Catalogs::from_argument(py, catalogs)?;
    let catalog_ids = state::extract_catalog_ids(surface_catalog_ids)?;
    let catalog_ids: Vec<_> = catalog_ids.iter().map(|(surface, id)| (&**surface, &**id)).collect();
    let arena = Arena::new();
    let messages = messages::from_python(&arena, payload)?;
    a2ui_batch::validate_payload_with_catalog_ids(&catalogs.inner, &messages, &catalog_ids)
        .map_err(|error| errors::convert_error(py, &error))
}
