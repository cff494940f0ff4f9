//! [`RendererState`]: a [`SurfaceStore`] that owns its arena, and so can be stored, moved and sent.

use super::store::SurfaceStore;
use super::surface::Surface;
use super::undo_log::Checkpoint;
use crate::catalog::Catalogs;
use crate::catalog::validate::DefaultCatalog;
use crate::diagnostic::{Diagnostic, Error, location};
use crate::json::memory_limit::catch_out_of_memory;
use crate::json::pointer::{self, PathError};
use crate::json::{ArenaVec, Document, Member, Value};
use crate::protocol::Protocol;
use crate::protocol::message::as_message_list;
use bumpalo::Bump;
use self_cell::self_cell;

/// An arena is compacted when it exceeds twice its compacted size by this many bytes.
const COMPACTION_THRESHOLD_BYTES: usize = 1 << 20;

self_cell!(
    struct StoreCell {
        owner: (Bump, Catalogs),
        #[covariant]
        dependent: SurfaceStore,
    }
);

// SAFETY: `SurfaceStore` is not `Send` only because it contains references to a `Bump`. All of
// them refer to the `Bump` in the same cell, which moves with it, and none outlives a borrow of
// the cell. Collections in the arena let a worker check a record without a heap allocation.
#[expect(unsafe_code)]
unsafe impl Send for StoreCell {}

/// The state of a renderer: surfaces, their components in order, and their data models.
///
/// It is `Send + 'static`. Its memory use depends on its contents, not on the number of turns.
///
/// ```
/// use a2ui_batch::{Catalogs, Document, RendererState};
///
/// let create: Document = r#"{"version": "1.0", "createSurface": {"surfaceId": "s"}}"#.parse()?;
/// let mut state = RendererState::new(Catalogs::basic());
/// let result = state.transaction(|state| {
///     state.apply(create.value())?;
///     state.apply(create.value())
/// });
/// assert!(result.is_err());
/// assert!(state.surface("s").is_none());
/// # Ok::<(), a2ui_batch::JsonError>(())
/// ```
pub struct RendererState {
    cell: StoreCell,
    /// The start of each open transaction, outermost first.
    transactions: Vec<Checkpoint>,
    /// The size of the arena when it last had little garbage; 0 before the first commit.
    compacted_bytes: usize,
}

impl RendererState {
    /// Returns a state with no surfaces that validates messages against `catalogs`.
    pub fn new(catalogs: Catalogs) -> Self {
        let cell = StoreCell::new((Bump::new(), catalogs), |(arena, catalogs)| {
            SurfaceStore::new(arena, catalogs)
        });
        RendererState { cell, transactions: Vec::new(), compacted_bytes: 0 }
    }

    /// Accepts updates to surfaces that this state has not seen created or deleted, as a sub-agent
    /// sends them to another agent's surface. The tree of such a surface is never validated.
    ///
    /// `catalog_ids` has pairs of a surface id and the id of its catalog. Any other surface gets
    /// the first catalog that accepts its first update. An empty catalog id means, from
    /// `v1.0` on, that the surface has no default catalog. This has no effect in v0.8.
    pub fn assume_unknown_surfaces<'i>(
        mut self,
        catalog_ids: impl IntoIterator<Item = (&'i str, &'i str)>,
    ) -> Self {
        self.with_store_mut(|store| store.assume_unknown_surfaces(catalog_ids.into_iter()));
        self
    }

    /// Returns the catalogs that messages are validated against.
    pub fn catalogs(&self) -> &Catalogs {
        &self.cell.borrow_owner().1
    }

    /// Returns the protocol version of the messages applied so far.
    pub fn protocol(&self) -> Option<Protocol> {
        self.store().protocol()
    }

    /// Applies `messages`, which is one message or a list of them. Component trees are not
    /// validated, since a child may still arrive; see [`check_topology`](Self::check_topology).
    ///
    /// # Errors
    /// Returns every error in `messages`. The state is then unchanged.
    pub fn apply(&mut self, messages: &Value<'_>) -> Result<(), Error> {
        self.run_in_transaction(|store| {
            let arena = store.arena();
            let messages = as_message_list(arena.alloc(messages.copy_to(arena)));
            for message in messages {
                store.apply_message(message);
            }
            Error::fail_if_any(location::build_diagnostics(
                &store.diagnostics().errors,
                [messages].into_iter(),
            ))
        })
    }

    /// Validates every component tree that changed since the last check.
    ///
    /// # Errors
    /// Fails if a tree has no root, a reference does not resolve, a placement is not allowed, or a
    /// new or replaced component is unreachable. The changes then remain unchecked.
    pub fn check_topology(&mut self) -> Result<(), Error> {
        self.run_in_transaction(|store| {
            store.validate_topology();
            store.mark_checked();
            Error::fail_if_any(build_topology_diagnostics(store))
        })
    }

    /// Marks all pending topology changes as checked, without validating them.
    pub fn mark_checked(&mut self) {
        self.begin();
        self.with_store_mut(|store| {
            store.start_turn();
            store.mark_checked();
        });
        self.commit();
    }

    /// Runs `work` in a transaction. Transactions nest.
    ///
    /// # Errors
    /// Returns the error of `work`, after undoing all of its changes.
    pub fn transaction<T, E>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        self.begin();
        let result = work(self);
        if result.is_ok() {
            self.commit();
        } else {
            self.roll_back();
        }
        result
    }

    /// Opens a transaction, for callers that cannot use a closure. It copies nothing.
    pub fn begin(&mut self) {
        self.transactions.push(self.store().checkpoint());
    }

    /// Closes the innermost transaction, if there is one, and keeps its changes.
    pub fn commit(&mut self) {
        self.transactions.pop();
        if self.transactions.is_empty() {
            self.with_store_mut(|store| store.commit_changes());
            self.compact_if_needed();
        }
    }

    /// Closes the innermost transaction, if there is one, and undoes its changes.
    pub fn roll_back(&mut self) {
        if let Some(&checkpoint) = self.transactions.last() {
            self.with_store_mut(|store| store.restore(checkpoint));
            self.commit();
        }
    }

    /// Returns the surfaces, oldest first.
    pub fn surfaces(&self) -> impl Iterator<Item = SurfaceView<'_>> {
        self.store().surfaces().map(SurfaceView)
    }

    /// Returns the surface `id`, if it exists.
    pub fn surface(&self, id: &str) -> Option<SurfaceView<'_>> {
        self.store().find_surface(id).map(SurfaceView)
    }

    /// Returns all surfaces as `{SURFACE: {"catalogId", "root", "components", "data"}}`.
    pub fn snapshot(&self) -> Document {
        Document::build(|arena| self.store().build_snapshot(arena))
    }

    /// Returns the number of bytes that the arena has allocated on the heap.
    pub fn arena_bytes(&self) -> usize {
        self.cell.borrow_owner().0.allocated_bytes()
    }

    pub(crate) fn store(&self) -> &SurfaceStore<'_> {
        self.cell.borrow_dependent()
    }

    pub(crate) fn with_store_mut<T>(
        &mut self,
        work: impl for<'a> FnOnce(&mut SurfaceStore<'a>) -> T,
    ) -> T {
        self.cell.with_dependent_mut(|_, store| work(store))
    }

    /// Runs `work` in a transaction, with empty diagnostics.
    pub(crate) fn run_in_transaction<T, E>(
        &mut self,
        work: impl for<'a> FnOnce(&mut SurfaceStore<'a>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.transaction(|state| {
            state.with_store_mut(|store| {
                store.start_turn();
                work(store)
            })
        })
    }

    /// Like `run_in_transaction`, but `work` may take only `byte_count` bytes of memory. Returns
    /// `None`, with the state unchanged, if it needs more.
    pub(crate) fn run_with_memory_limit<T, E>(
        &mut self,
        byte_count: usize,
        work: impl for<'a> FnOnce(&mut SurfaceStore<'a>) -> Result<T, E>,
    ) -> Option<Result<T, E>> {
        let result = self.run_in_transaction(|store| {
            store.set_memory_limit(byte_count);
            let Some(result) = catch_out_of_memory(|| work(store)) else {
                store.recover_from_memory_limit();
                return Err(None);
            };
            store.remove_memory_limit();
            result.map_err(Some)
        });
        match result {
            Ok(value) => Some(Ok(value)),
            Err(Some(error)) => Some(Err(error)),
            Err(None) => {
                self.compact();
                None
            }
        }
    }

    /// Frees what the arena has allocated and the state no longer uses, unless a transaction is open.
    pub(crate) fn compact(&mut self) {
        if self.transactions.is_empty() {
            *self = self.clone();
        }
    }

    fn compact_if_needed(&mut self) {
        // Nearly everything that the first transaction allocates is live, so a copy gains nothing.
        if self.compacted_bytes == 0 {
            self.compacted_bytes = self.arena_bytes();
        } else if self.arena_bytes() > 2 * self.compacted_bytes + COMPACTION_THRESHOLD_BYTES {
            self.compact();
        }
    }
}

/// Returns the errors of `store`, which are anchored in stored components. Their messages are no
/// longer available, so each surface is wrapped in a synthetic update, and no path is reported.
pub(super) fn build_topology_diagnostics(store: &SurfaceStore<'_>) -> Vec<Diagnostic> {
    if store.diagnostics().error_count() == 0 {
        return Vec::new();
    }
    let arena = store.arena();
    let updates = store.surfaces().map(|surface| {
        let components = ArenaVec::from_iter_in(surface.components().copied(), arena);
        let components = Value::List(components.into_bump_slice());
        let id = Value::Str(surface.id());
        let body = Value::from_pairs(arena, [("surfaceId", id), ("components", components)]);
        Value::from_pairs(arena, [("updateComponents", body)])
    });
    let updates = ArenaVec::from_iter_in(updates, arena).into_bump_slice();
    let mut diagnostics =
        location::build_diagnostics(&store.diagnostics().errors, [updates].into_iter());
    for diagnostic in &mut diagnostics {
        diagnostic.path = None;
    }
    diagnostics
}

/// The copy has the same surfaces and no open transaction.
impl Clone for RendererState {
    fn clone(&self) -> Self {
        let owner = (Bump::new(), self.catalogs().clone());
        let cell = StoreCell::new(owner, |(arena, catalogs)| self.store().copy_to(arena, catalogs));
        let compacted_bytes = cell.borrow_owner().0.allocated_bytes();
        RendererState { cell, transactions: Vec::new(), compacted_bytes }
    }
}

impl std::fmt::Debug for RendererState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "RendererState({})", self.snapshot())
    }
}

impl SurfaceStore<'_> {
    /// Returns a copy of all surfaces in `arena`, in the format of [`RendererState::snapshot`].
    fn build_snapshot<'b>(&self, arena: &'b Bump) -> Value<'b> {
        let mut members = Vec::new();
        for surface in self.surfaces() {
            let components: Vec<_> = surface.components().copied().collect();
            let catalog_id = SurfaceView(surface).catalog_id().map_or(Value::Null, Value::Str);
            let fields = [
                ("catalogId", catalog_id),
                ("root", Value::Str(surface.header.root_id)),
                ("components", Value::List(&components)),
                ("data", surface.data.to_value(arena)),
            ];
            let value = Value::from_pairs(arena, fields).copy_to(arena);
            members.push(Member { key: arena.alloc_str(surface.id()), value });
        }
        Value::Object(arena.alloc_slice_copy(&members))
    }
}

/// One surface of a [`RendererState`].
#[derive(Clone, Copy)]
pub struct SurfaceView<'s>(pub(crate) &'s Surface<'s>);

impl<'s> SurfaceView<'s> {
    /// Returns the id of the surface.
    pub fn id(self) -> &'s str {
        self.0.id()
    }

    /// Returns the id of the default catalog, if the surface has one.
    pub fn catalog_id(self) -> Option<&'s str> {
        if let DefaultCatalog::Known(catalog) = self.0.header.default_catalog {
            Some(&catalog.id)
        } else {
            None
        }
    }

    /// Returns the id of the root component: `root`, or in v0.8 the id in `beginRendering`.
    pub fn root_id(self) -> &'s str {
        self.0.header.root_id
    }

    /// Returns the components in the order of their first definition.
    pub fn components(self) -> impl Iterator<Item = &'s Value<'s>> {
        self.0.components()
    }

    /// Returns the component `id`, if it is defined.
    pub fn component(self, id: &str) -> Option<&'s Value<'s>> {
        Some(self.0.graph.find_entry(id)?.value)
    }

    /// Returns the id of the catalog that the component `id` was validated against.
    pub fn component_catalog_id(self, id: &str) -> Option<&'s str> {
        Some(&self.0.graph.find_entry(id)?.definition?.catalog_id)
    }

    /// Returns a copy of the data model.
    pub fn data(self) -> Document {
        Document::build(|arena| self.0.data.to_value(arena).copy_to(arena))
    }

    /// Returns a copy of the value at `path` in the data model, or `None` if there is none.
    ///
    /// # Errors
    /// Fails if `path` is not a valid data path.
    pub fn data_at(self, path: &str) -> Result<Option<Document>, PathError> {
        pointer::validate_path(path)?;
        Ok(self.0.data.get(&Bump::new(), path).as_ref().map(Document::from))
    }
}
