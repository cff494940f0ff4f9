//! A renderer state that Python shares between its caller and a stream.
//!
//! The library's stream owns its state, so while a stream is open the handle stores the stream.
//! Reads go through the stream. Any other modification first ends the stream and reclaims the
//! state.

use crate::catalog::borrow_strings;
use crate::catalogs::Catalogs;
use crate::{errors, json, messages};
use a2ui_batch::{Arena, Error, RendererState as State, ResponseStream as Stream, Value};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyMapping, PyString};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A handle on a state, or on the stream that owns it.
pub struct SharedState(Mutex<StateOwner>);

/// Exactly one of `state` and `stream` is `Some`.
struct StateOwner {
    state: Option<State>,
    stream: Option<Stream>,
    /// The last id that was assigned to a stream or transaction.
    last_id: u64,
    stream_id: u64,
    /// The ids of the open transactions, outermost first.
    transaction_ids: Vec<u64>,
}

impl StateOwner {
    /// Ends any open stream, and returns the state.
    fn reclaim_state(&mut self) -> &mut State {
        if let Some(stream) = self.stream.take() {
            self.state = Some(stream.into_state());
        }
        self.state.as_mut().expect("`state` is set whenever `stream` is not")
    }

    fn allocate_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

impl SharedState {
    pub fn new(state: State) -> Self {
        SharedState(Mutex::new(StateOwner {
            state: Some(state),
            stream: None,
            last_id: 0,
            stream_id: 0,
            transaction_ids: Vec::new(),
        }))
    }

    fn lock(&self) -> MutexGuard<'_, StateOwner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls `read` with the state, including all that an open stream has emitted. `read` must not
    /// run Python code.
    pub fn read_state<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        let mut owner = self.lock();
        match &owner.stream {
            Some(stream) => read(&stream.state()),
            None => read(owner.reclaim_state()),
        }
    }

    /// Ends any open stream, and calls `modify` with the state. `modify` must not run Python code.
    pub fn modify_state<T>(&self, modify: impl FnOnce(&mut State) -> T) -> T {
        modify(self.lock().reclaim_state())
    }

    /// Moves the state into the stream that `open` returns. Returns the id of that stream.
    pub fn open_stream(&self, open: impl FnOnce(State) -> Stream) -> u64 {
        let mut owner = self.lock();
        owner.reclaim_state();
        owner.stream = owner.state.take().map(open);
        owner.stream_id = owner.allocate_id();
        owner.stream_id
    }

    /// Calls `callback` with the stream `stream_id`, or returns `None` if that stream has ended.
    pub fn with_stream<T>(
        &self,
        stream_id: u64,
        callback: impl FnOnce(&mut Stream) -> T,
    ) -> Option<T> {
        let mut owner = self.lock();
        if owner.stream_id != stream_id {
            return None;
        }
        let stream = owner.stream.as_mut()?;
        let result = callback(stream);
        if stream.has_ended() {
            owner.reclaim_state();
        }
        Some(result)
    }

    /// Ends the stream `stream_id`, if it is still open.
    pub fn end_stream(&self, stream_id: u64) {
        let mut owner = self.lock();
        if owner.stream_id == stream_id && owner.stream.is_some() {
            owner.reclaim_state();
        }
    }
}

/// A renderer's state: surfaces, their components in order, and their data models.
///
/// Its memory is proportional to its content, not to the number of turns applied.
///
/// With `assume_unknown_surfaces` it accepts updates to surfaces that another agent created.
/// `surface_catalog_ids` maps those to their catalogs.
#[pyclass(frozen, module = "a2ui_batch")]
pub struct RendererState {
    pub shared: SharedState,
    pub catalogs: Catalogs,
}

#[pymethods]
impl RendererState {
    #[new]
    #[pyo3(signature = (catalogs=None, *, assume_unknown_surfaces=false, surface_catalog_ids=None))]
    fn new(
        py: Python<'_>,
        catalogs: Option<&Bound<'_, PyAny>>,
        assume_unknown_surfaces: bool,
        surface_catalog_ids: Option<&Bound<'_, PyMapping>>,
    ) -> PyResult<Self> {
        let catalogs = Catalogs::from_argument(py, catalogs)?;
        let mut state = State::new(catalogs.inner.clone());
        if assume_unknown_surfaces {
            let catalog_ids = extract_catalog_ids(surface_catalog_ids)?;
            state = state.assume_unknown_surfaces(
                catalog_ids.iter().map(|(surface, id)| (&**surface, &**id)),
            );
        }
        Ok(RendererState { shared: SharedState::new(state), catalogs })
    }

    /// The catalogs that messages are checked against.
    #[getter]
    fn catalogs(&self) -> Catalogs {
        self.catalogs.clone()
    }

    /// The protocol version of the messages applied so far.
    #[getter]
    fn protocol(&self) -> Option<&'static str> {
        self.shared.read_state(State::protocol).map(|protocol| protocol.name())
    }

    /// The ids of the surfaces, oldest first.
    #[getter]
    fn surface_ids(&self) -> Vec<String> {
        self.shared
            .read_state(|state| state.surfaces().map(|surface| surface.id().into()).collect())
    }

    /// The number of bytes that the state has allocated.
    #[getter]
    fn arena_bytes(&self) -> usize {
        let mut owner = self.shared.lock();
        let stream_bytes = owner.stream.as_ref().map(Stream::arena_bytes);
        stream_bytes.unwrap_or_else(|| owner.reclaim_state().arena_bytes())
    }

    /// The id of the default catalog of each surface, or `None` if it has none.
    #[getter]
    fn surface_catalogs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let pairs: Vec<_> = self.shared.read_state(|state| {
            state
                .surfaces()
                .map(|it| (it.id().to_owned(), it.catalog_id().map(String::from)))
                .collect()
        });
        pairs.into_py_dict(py)
    }

    /// Returns a read-only view of the surface `surface_id`, or `None` if there is none.
    fn get_surface<'py>(
        this: &Bound<'py, Self>,
        surface_id: &str,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let header = this.get().shared.read_state(|state| {
            let surface = state.surface(surface_id)?;
            Some((surface.root_id().to_owned(), surface.catalog_id().map(String::from)))
        });
        let Some((root_id, catalog_id)) = header else { return Ok(None) };
        let module = this.py().import("a2ui_batch._surface")?;
        module.call_method1("SurfaceModel", (this, surface_id, root_id, catalog_id)).map(Some)
    }

    /// Applies a message, or an iterable of them, atomically. Trees are not checked.
    ///
    /// Returns the ids of the surfaces that the messages create, update or delete.
    fn apply(&self, payload: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
        self.apply_with(payload, State::apply)
    }

    /// As `apply`, but also checks the trees of those surfaces. On failure the state is unchanged.
    fn commit(&self, payload: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
        self.apply_with(payload, State::apply_and_check)
    }

    /// Checks the trees of `surface_ids`, or else every tree that changed since its last check.
    #[pyo3(signature = (surface_ids=None))]
    fn check_topology(
        &self,
        py: Python<'_>,
        surface_ids: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let surface_ids = surface_ids.map(extract_surface_ids).transpose()?;
        let checked = self.shared.modify_state(|state| match &surface_ids {
            Some(surface_ids) => state.check_surfaces(&borrow_strings(surface_ids)),
            None => state.check_topology(),
        });
        checked.map_err(|error| errors::convert_error(py, &error))
    }

    /// Marks the changes of `surface_ids`, or else of every surface, as checked.
    #[pyo3(signature = (surface_ids=None))]
    fn mark_checked(&self, surface_ids: Option<&Bound<'_, PyAny>>) -> PyResult<()> {
        let surface_ids = surface_ids.map(extract_surface_ids).transpose()?;
        self.shared.modify_state(|state| match &surface_ids {
            Some(surface_ids) => state.mark_surfaces_checked(&borrow_strings(surface_ids)),
            None => state.mark_checked(),
        });
        Ok(())
    }

    /// Returns a context manager that rolls back its block's changes if the block raises.
    /// Transactions nest.
    fn transaction(this: Py<Self>) -> Transaction {
        Transaction { state: this, open_ids: Vec::new() }
    }

    /// Returns a copy of all surfaces: `{SURFACE: {"catalogId", "root", "components", "data"}}`.
    fn snapshot<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        json::to_python(py, self.shared.read_state(State::snapshot).value())
    }

    /// Returns the value of a surface's data model at `path`, or `None`.
    #[pyo3(signature = (surface_id, path="/"))]
    fn data<'py>(
        &self,
        py: Python<'py>,
        surface_id: &str,
        path: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let found = self.shared.read_state(|state| Some(state.surface(surface_id)?.data_at(path)));
        let found = found.ok_or_else(|| PyKeyError::new_err(surface_id.to_owned()))?;
        json::optional_to_python(
            py,
            found.map_err(|error| errors::convert_path_error(py, path, error))?,
        )
    }

    /// Returns an independent state with the same surfaces, and no open transaction or stream.
    fn copy(&self) -> Self {
        let shared = SharedState::new(self.shared.read_state(State::clone));
        RendererState { shared, catalogs: self.catalogs() }
    }

    fn __copy__(&self) -> Self {
        self.copy()
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        self.copy()
    }

    fn __contains__(&self, surface_id: &str) -> bool {
        self.shared.read_state(|state| state.surface(surface_id).is_some())
    }

    fn __repr__(&self) -> String {
        format!("<RendererState with surfaces {:?}>", self.surface_ids())
    }
}

impl RendererState {
    /// Calls `apply` with `payload`, and returns the ids of the surfaces that it names.
    fn apply_with(
        &self,
        payload: &Bound<'_, PyAny>,
        apply: fn(&mut State, &Value<'_>) -> Result<(), Error>,
    ) -> PyResult<Vec<String>> {
        let arena = Arena::new();
        let messages = messages::from_python(&arena, payload)?;
        let applied = self.shared.modify_state(|state| apply(state, &messages));
        applied.map_err(|error| errors::convert_error(payload.py(), &error))?;
        Ok(a2ui_batch::list_surface_ids(&messages).into_iter().map(String::from).collect())
    }
}

fn extract_surface_ids(surface_ids: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    if surface_ids.is_instance_of::<PyString>() {
        return Err(errors::create_type_error("an iterable of surface ids", surface_ids));
    }
    surface_ids.try_iter()?.map(|id| id?.extract()).collect()
}

/// Returns the items of a `surface_catalog_ids` argument. `None` becomes the empty catalog id.
pub fn extract_catalog_ids(
    mapping: Option<&Bound<'_, PyMapping>>,
) -> PyResult<Vec<(String, String)>> {
    let Some(mapping) = mapping else { return Ok(Vec::new()) };
    let pairs: Vec<(String, Option<String>)> = mapping.items()?.extract()?;
    Ok(pairs.into_iter().map(|(surface, catalog)| (surface, catalog.unwrap_or_default())).collect())
}

/// The context manager that `RendererState.transaction` returns.
#[pyclass(module = "a2ui_batch._native")]
pub struct Transaction {
    state: Py<RendererState>,
    /// One id for each `__enter__` that has had no `__exit__` yet.
    open_ids: Vec<u64>,
}

#[pymethods]
impl Transaction {
    fn __enter__(&mut self, py: Python<'_>) -> Py<RendererState> {
        let mut owner = self.state.get().shared.lock();
        owner.reclaim_state().begin();
        let id = owner.allocate_id();
        owner.transaction_ids.push(id);
        self.open_ids.push(id);
        self.state.clone_ref(py)
    }

    #[pyo3(signature = (exception_type, _error, _traceback, /))]
    fn __exit__(
        &mut self,
        exception_type: &Bound<'_, PyAny>,
        _error: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let outcome = if exception_type.is_none() {
            TransactionOutcome::Commit
        } else {
            TransactionOutcome::RollBack
        };
        let was_innermost = self.end_transaction(outcome);
        if was_innermost {
            return Ok(());
        }
        let message = "transactions on one state must end in the reverse order of their start";
        Err(errors::create_error(exception_type.py(), "A2uiStateError", message))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum TransactionOutcome {
    Commit,
    RollBack,
}

impl Transaction {
    /// Returns whether this was the innermost transaction. If not, two tasks interleaved their
    /// transactions, and this one is rolled back together with all that began after it.
    fn end_transaction(&mut self, outcome: TransactionOutcome) -> bool {
        let Some(id) = self.open_ids.pop() else { return false };
        let mut owner = self.state.get().shared.lock();
        let Some(index) = owner.transaction_ids.iter().rposition(|open_id| *open_id == id) else {
            return false;
        };
        let ended_count = owner.transaction_ids.len() - index;
        owner.transaction_ids.truncate(index);
        let is_innermost = ended_count == 1;
        let state = owner.reclaim_state();
        if is_innermost && outcome == TransactionOutcome::Commit {
            state.commit();
        } else {
            for _ in 0..ended_count {
                state.roll_back();
            }
        }
        is_innermost
    }
}
