//! One catalog, and the conversion of the objects that stand for catalogs in an argument.

use crate::{errors, json};
use a2ui_batch::{CatalogError, Document, Member, Protocol, Value};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString, PyTuple};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One catalog: a JSON Schema document, as a dict or as JSON text.
#[pyclass(frozen, module = "a2ui_batch")]
#[derive(Clone)]
pub struct Catalog {
    pub inner: a2ui_batch::Catalog,
    file_name: Option<PathBuf>,
    /// Whether it was loaded as the SDK loads a catalog, which is for exactly one protocol version.
    has_exact_protocol: bool,
    /// The document without the keys that `from_json` has added to it.
    original_document: Option<Arc<Document>>,
    /// The object that the caller passed for it, which may be a catalog of the SDK.
    object: Option<Arc<Py<PyAny>>>,
}

#[pymethods]
impl Catalog {
    #[new]
    #[pyo3(signature = (document, file_name=None))]
    fn new(document: &Bound<'_, PyAny>, file_name: Option<PathBuf>) -> PyResult<Self> {
        let inner = a2ui_batch::Catalog::from_json(&extract_text(document)?)
            .map_err(|error| create_catalog_error(document.py(), file_name.as_deref(), &error))?;
        Ok(Catalog::from_inner(inner, file_name))
    }

    /// Returns the built-in basic catalog of a protocol version.
    #[staticmethod]
    #[pyo3(signature = (protocol="1.0"))]
    fn basic(protocol: &str) -> PyResult<Self> {
        Ok(Catalog::from_inner(a2ui_batch::Catalog::basic(errors::parse_argument(protocol)?), None))
    }

    /// Reads a catalog from a file. Other catalogs can refer to it by the file's name.
    #[staticmethod]
    fn from_file(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Catalog::new(&read_text(py, &path)?, Some(path))
    }

    /// Loads a document as the SDK does: for exactly one protocol version, v0.9 by default.
    ///
    /// `protocol_version` and `catalog_id` override those of `catalog_schema`.
    #[staticmethod]
    #[pyo3(signature = (catalog_schema, protocol_version=None, catalog_id=None))]
    fn from_json(
        catalog_schema: &Bound<'_, PyMapping>,
        protocol_version: Option<&str>,
        catalog_id: Option<&str>,
    ) -> PyResult<Self> {
        let document = PyDict::new(catalog_schema.py());
        document.update(catalog_schema)?;
        let original_document = Some(Arc::new(json::to_document(&document)?));
        if protocol_version.is_some() || !document.contains("protocolVersion")? {
            document.set_item("protocolVersion", protocol_version.unwrap_or("v0.9"))?;
        }
        if !document.contains("components")? {
            document.set_item("components", PyDict::new(document.py()))?;
        }
        if let Some(catalog_id) = catalog_id {
            document.set_item("catalogId", catalog_id)?;
        }
        Ok(Catalog {
            has_exact_protocol: true,
            original_document,
            ..Catalog::new(&document, None)?
        })
    }

    /// The id by which messages name the catalog.
    #[getter]
    fn catalog_id(&self) -> &str {
        self.inner.id()
    }

    /// The same as `catalog_id`.
    #[getter]
    fn id(&self) -> &str {
        self.inner.id()
    }

    /// The protocol versions that the catalog supports.
    #[getter]
    fn protocols(&self) -> Vec<&'static str> {
        self.inner.protocols().iter().map(|protocol| protocol.name()).collect()
    }

    /// The version that the catalog declares, or else the newest that it supports.
    #[getter]
    fn protocol_version(&self) -> &str {
        self.inner.document().str_at("protocolVersion").unwrap_or(self.get_newest_protocol().name())
    }

    /// The schema of each component that the document defines, by name.
    #[getter]
    fn components<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert_definitions(py, &self.inner.list_components())
    }

    /// The schema of each function that the document defines, by name.
    #[getter]
    fn functions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert_definitions(py, &self.inner.list_functions())
    }

    /// Returns the document as a dict.
    fn to_json<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let original = self.original_document.as_deref().map(Document::value);
        json::to_python(py, original.unwrap_or(self.inner.document()))
    }

    /// Returns a catalog with the same id, and only the components `names`.
    fn retain_components(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Self> {
        self.wrap_pruned(py, self.inner.retain_components(&borrow_strings(&names)))
    }

    /// Returns a catalog with the same id, and only the functions `names`.
    fn retain_functions(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Self> {
        self.wrap_pruned(py, self.inner.retain_functions(&borrow_strings(&names)))
    }

    fn __repr__(&self) -> String {
        format!("<Catalog {}>", self.inner.id())
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let class = py.get_type::<Catalog>();
        if self.has_exact_protocol {
            let arguments = (self.to_json(py)?, self.protocol_version(), self.id());
            return (class.getattr("from_json")?, arguments).into_pyobject(py);
        }
        match self.inner.to_json() {
            Some(text) => (class, (text, &self.file_name)).into_pyobject(py),
            None => (class.getattr("basic")?, (self.protocols()[0],)).into_pyobject(py),
        }
    }
}

impl Catalog {
    pub fn from_inner(mut inner: a2ui_batch::Catalog, file_name: Option<PathBuf>) -> Self {
        if let Some(path) = &file_name {
            inner = inner.with_file_name(path);
        }
        Catalog {
            inner,
            file_name,
            has_exact_protocol: false,
            original_document: None,
            object: None,
        }
    }

    fn wrap_pruned(
        &self,
        py: Python<'_>,
        pruned: Result<a2ui_batch::Catalog, CatalogError>,
    ) -> PyResult<Self> {
        let inner = pruned.map_err(|error| errors::convert_catalog_error(py, error))?;
        Ok(Catalog { inner, original_document: None, object: None, ..self.clone() })
    }

    fn get_newest_protocol(&self) -> Protocol {
        self.inner.protocols().last().copied().unwrap_or(Protocol::V1_0)
    }

    /// Returns the only protocol version that a parser of this catalog accepts, if there is one.
    pub fn get_exact_protocol(&self) -> Option<Protocol> {
        self.has_exact_protocol.then(|| self.get_newest_protocol())
    }

    /// Returns the object that the caller passed for this catalog, or else a new one.
    pub fn into_object(self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        match &self.object {
            Some(object) => Ok(object.clone_ref(py)),
            None => Ok(Py::new(py, self)?.into_any()),
        }
    }
}

pub fn borrow_strings(strings: &[String]) -> Vec<&str> {
    strings.iter().map(String::as_str).collect()
}

fn convert_definitions<'py>(
    py: Python<'py>,
    members: &[Member<'_>],
) -> PyResult<Bound<'py, PyAny>> {
    json::to_python(py, &Value::Object(members))
}

/// Returns `document`, a dict or JSON text, as JSON text.
fn extract_text(document: &Bound<'_, PyAny>) -> PyResult<String> {
    match document.cast::<PyString>() {
        Ok(text) => Ok(text.to_str()?.to_owned()),
        Err(_) => Ok(json::to_document(document)?.to_string()),
    }
}

fn read_text<'py>(py: Python<'py>, path: &Path) -> PyResult<Bound<'py, PyAny>> {
    let bytes = path.into_pyobject(py)?.call_method0("read_bytes")?;
    let encoding = py.import("json")?.call_method1("detect_encoding", (&bytes,))?;
    bytes.call_method1("decode", (encoding,))
}

fn create_catalog_error(
    py: Python<'_>,
    file_name: Option<&Path>,
    error: &a2ui_batch::CatalogError,
) -> PyErr {
    let prefix = file_name.map(|path| format!("{}: ", path.display()));
    errors::create_error(py, "A2uiCatalogError", format!("{}{error}", prefix.unwrap_or_default()))
}

const EXPECTED_SOURCE: &str = "a Catalog, a dict or a path";

/// Loads one catalog source, or an iterable of them.
pub fn load_catalogs(sources: &Bound<'_, PyAny>) -> PyResult<Vec<Catalog>> {
    if let Some(catalogs) = load_source(sources)? {
        return Ok(catalogs);
    }
    let mut catalogs = Vec::new();
    for source in
        sources.try_iter().map_err(|_| errors::create_type_error(EXPECTED_SOURCE, sources))?
    {
        let source = source?;
        let Some(loaded) = load_source(&source)? else {
            return Err(errors::create_type_error(EXPECTED_SOURCE, &source));
        };
        catalogs.extend(loaded);
    }
    Ok(catalogs)
}

/// Returns true if `source` is a `Catalog`, or has the interface of a catalog of the SDK.
pub fn is_catalog_object(source: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(source.hasattr("catalog_id")? && source.hasattr("to_json")?)
}

fn convert_catalog_object(source: &Bound<'_, PyAny>) -> PyResult<Catalog> {
    let catalog = match source.cast::<Catalog>() {
        Ok(catalog) => catalog.get().clone(),
        Err(_) => Catalog::from_json(
            source.call_method0("to_json")?.cast()?,
            Some(source.getattr("protocol_version")?.extract()?),
            Some(source.getattr("catalog_id")?.extract()?),
        )?,
    };
    Ok(Catalog { object: Some(Arc::new(source.clone().unbind())), ..catalog })
}

/// Loads a catalog object, a `CatalogConfig`, or the dict or file of a catalog or of a renderer's
/// capabilities. Returns `None` for any other type.
fn load_source(source: &Bound<'_, PyAny>) -> PyResult<Option<Vec<Catalog>>> {
    if is_catalog_object(source)? {
        return Ok(Some(vec![convert_catalog_object(source)?]));
    }
    if let Some(catalog) = source.getattr_opt("transformed_catalog")? {
        return load_source(&catalog);
    }
    let py = source.py();
    let (document, file_name) = if source.cast::<PyMapping>().is_ok() {
        (source.clone(), None)
    } else if let Ok(path) = source.extract::<PathBuf>() {
        (read_text(py, &path)?, Some(path))
    } else {
        return Ok(None);
    };
    let catalogs = a2ui_batch::Catalog::parse_all(&extract_text(&document)?)
        .map_err(|error| create_catalog_error(py, file_name.as_deref(), &error))?;
    Ok(Some(catalogs.into_iter().map(|it| Catalog::from_inner(it, file_name.clone())).collect()))
}
