//! Reads a renderer's capabilities, and selects the catalogs for them.

use crate::catalogs::{self, Catalog, Catalogs};
use crate::errors::Operation;
use crate::{errors, json, messages};
use a2ui_batch::{Arena, Document, Format, GeneratorError, Interface};
use pyo3::prelude::*;

/// Selects catalogs from a renderer's capabilities, and validates examples against them.
#[pyclass(frozen, module = "a2ui_batch._native")]
pub struct Generator {
    inner: a2ui_batch::Generator,
    offered: Vec<Catalog>,
}

#[pymethods]
impl Generator {
    #[new]
    fn new(
        catalogs: &Bound<'_, PyAny>,
        examples: Vec<Bound<'_, PyAny>>,
        accepts_inline_catalogs: bool,
    ) -> PyResult<Self> {
        let offered = catalogs::load_catalogs(catalogs)?;
        let inner_catalogs = offered.iter().map(|catalog| catalog.inner.clone());
        let mut inner = a2ui_batch::Generator::new(Format::Json, inner_catalogs)
            .accept_inline_catalogs(accepts_inline_catalogs);
        for example in examples {
            inner = inner.example(Document::from(&messages::from_python(&Arena::new(), &example)?));
        }
        Ok(Generator { inner, offered })
    }

    /// Returns the catalogs for a renderer with `capabilities`.
    fn negotiate_catalogs(
        &self,
        py: Python<'_>,
        capabilities: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Catalogs> {
        let capabilities = capabilities.map(json::to_document).transpose()?;
        match self.inner.create_processor(capabilities.as_ref().map(|document| document.value())) {
            Ok(processor) => {
                Catalogs::from_negotiated(py, processor.parser().catalogs().clone(), &self.offered)
            }
            Err(GeneratorError::Catalog(error)) => Err(errors::convert_catalog_error(py, error)),
            Err(GeneratorError::Capabilities(error)) => {
                let message = error.to_string();
                Err(errors::convert_error_with_message(py, &error, message, Operation::Validate))
            }
            Err(GeneratorError::Example { index, error }) => {
                let error = error.for_interface(Interface::Python);
                let message = GeneratorError::Example { index, error: error.clone() }.to_string();
                Err(errors::convert_error_with_message(py, &error, message, Operation::Validate))
            }
        }
    }
}

/// Returns the renderer's capabilities for `version` in the `metadata` of an A2A message, as
/// `{VERSION: ENTRY}`, or `None` if it has none.
#[pyfunction]
#[pyo3(signature = (metadata, version="1.0"))]
pub fn read_renderer_capabilities<'py>(
    metadata: &Bound<'py, PyAny>,
    version: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let py = metadata.py();
    let protocol =
        version.parse().map_err(|error| errors::create_error(py, "A2uiCatalogError", error))?;
    let metadata = json::to_document(metadata)?;
    let capabilities = a2ui_batch::read_renderer_capabilities(metadata.value(), protocol);
    json::optional_to_python(
        py,
        capabilities.map_err(|error| errors::convert_catalog_error(py, error))?,
    )
}
