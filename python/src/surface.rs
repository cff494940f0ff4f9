//! Reads one surface of a state, for the views of `a2ui_batch._surface`.

use crate::state::RendererState;
use crate::{errors, json};
use a2ui_batch::{Document, Value};
use pyo3::prelude::*;

/// A component, the id of its catalog, and the ids of its children.
type ComponentFields<'py> = (Bound<'py, PyAny>, Option<String>, Vec<String>);

/// Returns the component `component_id` of a surface, or all its components if that is `None`.
#[pyfunction]
pub fn read_components<'py>(
    py: Python<'py>,
    state: &RendererState,
    surface_id: &str,
    component_id: Option<&str>,
) -> PyResult<Vec<ComponentFields<'py>>> {
    let copies: Vec<_> = state.shared.read_state(|state| {
        let Some(surface) = state.surface(surface_id) else { return Vec::new() };
        let copy_fields = |component: &Value<'_>| {
            let id = component.str_at("id").unwrap_or_default();
            let child_ids: Vec<_> = surface.child_ids(id).into_iter().map(String::from).collect();
            (
                Document::from(component),
                surface.component_catalog_id(id).map(String::from),
                child_ids,
            )
        };
        match component_id {
            Some(id) => surface.component(id).into_iter().map(copy_fields).collect(),
            None => surface.components().map(copy_fields).collect(),
        }
    });
    let mut components = Vec::new();
    for (component, catalog_id, child_ids) in copies {
        components.push((json::to_python(py, component.value())?, catalog_id, child_ids));
    }
    Ok(components)
}

/// Returns whether the data model of a surface has a value at `path`, which may be null.
#[pyfunction]
pub fn has_data_path(
    py: Python<'_>,
    state: &RendererState,
    surface_id: &str,
    path: &str,
) -> PyResult<bool> {
    let found = state.shared.read_state(|state| Some(state.surface(surface_id)?.data_at(path)));
    let found = found.transpose().map_err(|error| errors::convert_path_error(py, path, error))?;
    Ok(found.flatten().is_some())
}
