//! The state of a renderer: surfaces, their components and their data models.
//!
//! [`SurfaceStore`] allocates in a borrowed arena, and collects diagnostics instead of stopping at
//! the first error. [`RendererState`] wraps a store together with its arena.

mod apply;
mod assumed_surfaces;
mod budget;
mod compaction;
mod data_model;
mod envelope;
mod expansion;
pub(crate) mod graph;
mod implicit_surfaces;
mod index;
mod partial_update;
mod renderer_state;
mod selected_surfaces;
mod standalone_envelopes;
mod store;
mod store_parts;
mod surface;
mod surface_assumptions;
mod topology;
mod turn_effect;
mod undo_log;

pub(crate) use apply::UpdateTarget;
pub(crate) use apply::decode_entry_value;
pub(crate) use budget::Budget;
pub(crate) use data_model::write_at_path;
pub(crate) use partial_update::HealedItem;
pub use renderer_state::{RendererState, SurfaceView};
pub use selected_surfaces::list_surface_ids;
pub use standalone_envelopes::validate_envelopes;
pub(crate) use store::{DEFAULT_SURFACE_ID, SurfaceStore};
pub(crate) use store_parts::{SurfaceLookup, build_data_model};
pub(crate) use surface::Surface;
pub(crate) use topology::ROOT_PARENT_NAME;
pub use turn_effect::UiEffect;
pub(crate) use undo_log::Checkpoint;
