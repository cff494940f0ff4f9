//! A set of catalogs. It stores its constructor arguments, so that it can be pickled and sent to
//! worker processes.

use crate::catalog::is_catalog_object;
pub use crate::catalog::{Catalog, load_catalogs};
use crate::errors;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList, PyMapping, PyTuple};
use std::hash::BuildHasher;

/// Catalogs in order of preference, compiled once. The basic ones follow unless `basic` is false.
///
/// `aliases` maps one catalog id to another, and `protocol` rejects every other version. It is a
/// sequence of the catalog objects that it was given.
#[pyclass(frozen, sequence, module = "a2ui_batch")]
#[derive(Clone)]
pub struct Catalogs {
    pub inner: a2ui_batch::Catalogs,
    user_catalogs: Vec<Catalog>,
    includes_basic: bool,
    aliases: Vec<(String, String)>,
}

#[pymethods]
impl Catalogs {
    #[new]
    #[pyo3(signature = (catalogs=None, *, basic=true, aliases=None, protocol=None))]
    fn new(
        py: Python<'_>,
        catalogs: Option<&Bound<'_, PyAny>>,
        basic: bool,
        aliases: Option<&Bound<'_, PyMapping>>,
        protocol: Option<&str>,
    ) -> PyResult<Self> {
        let user_catalogs = catalogs.map(load_catalogs).transpose()?.unwrap_or_default();
        let aliases: Vec<(String, String)> =
            aliases.map(|aliases| aliases.items()?.extract()).transpose()?.unwrap_or_default();
        let inner_catalogs = user_catalogs.iter().map(|catalog| catalog.inner.clone());
        let set = if !basic {
            a2ui_batch::Catalogs::new(inner_catalogs)
        } else if user_catalogs.is_empty() {
            Ok(a2ui_batch::Catalogs::basic())
        } else {
            a2ui_batch::Catalogs::with_basic(inner_catalogs)
        };
        let convert_error = |error| errors::convert_catalog_error(py, error);
        let mut inner = set.map_err(convert_error)?;
        for (alias, target) in &aliases {
            inner = inner.alias(alias, target).map_err(convert_error)?;
        }
        if let Some(protocol) = protocol {
            inner = inner.demand(errors::parse_argument(protocol)?);
        } else if !basic {
            inner = require_exact_protocol(py, inner, &user_catalogs)?;
        }
        Ok(Catalogs { inner, user_catalogs, includes_basic: basic, aliases })
    }

    /// The catalogs' ids, in order.
    #[getter]
    fn ids(&self) -> Vec<&str> {
        self.inner.ids().collect()
    }

    /// The only protocol version that is accepted, if one was set.
    #[getter]
    fn protocol(&self) -> Option<&'static str> {
        self.inner.demanded().map(|protocol| protocol.name())
    }

    fn __len__(&self) -> usize {
        self.inner.ids().count()
    }

    fn __getitem__<'py>(&self, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.list_objects(index.py())?.as_any().get_item(index)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.list_objects(py)?.try_iter()
    }

    fn __eq__(&self, other: &Bound<'_, PyAny>) -> PyResult<bool> {
        let Ok(other) = other.cast::<Catalogs>() else {
            return self.list_objects(other.py())?.eq(other);
        };
        let other = other.get();
        let mut pairs = self.inner.iter_catalogs().zip(other.inner.iter_catalogs());
        Ok(self.inner.matches(&other.inner)
            && self.protocol() == other.protocol()
            && self.aliases == other.aliases
            && pairs.all(|(left, right)| left.document() == right.document()))
    }

    fn __hash__(&self) -> u64 {
        foldhash::fast::FixedState::default().hash_one(self.ids())
    }

    fn __repr__(&self) -> String {
        format!("<Catalogs {}>", self.ids().join(", "))
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<((Vec<Catalog>,), Bound<'py, PyDict>)> {
        let options = PyDict::new(py);
        options.set_item("basic", self.includes_basic)?;
        options.set_item("aliases", py.get_type::<PyDict>().call1((self.aliases.clone(),))?)?;
        options.set_item("protocol", self.protocol())?;
        Ok(((self.user_catalogs.clone(),), options))
    }
}

impl Catalogs {
    /// Converts a `catalogs` argument. `None` means the basic catalogs, and a list means only the
    /// listed ones.
    pub fn from_argument(
        py: Python<'_>,
        argument: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Catalogs> {
        let Some(argument) = argument else { return Catalogs::new(py, None, true, None, None) };
        if let Ok(catalogs) = argument.cast::<Catalogs>() {
            return Ok(catalogs.get().clone());
        }
        // A program passes the same immutable objects for each parser, state and payload.
        if let Some(objects) = collect_catalog_objects(argument)? {
            let module = py.import("a2ui_batch._catalog_config")?;
            let compiled = module.call_method1("compile_catalogs", (objects,))?;
            return Ok(compiled.cast::<Catalogs>()?.get().clone());
        }
        Catalogs::new(py, Some(argument), false, None, None)
    }

    /// Wraps a set that was negotiated from `offered` and a renderer's inline catalogs.
    pub fn from_negotiated(
        py: Python<'_>,
        mut inner: a2ui_batch::Catalogs,
        offered: &[Catalog],
    ) -> PyResult<Catalogs> {
        let user_catalogs = wrap_catalogs(&inner, offered);
        if inner.demanded().is_none() {
            inner = require_exact_protocol(py, inner, &user_catalogs)?;
        }
        Ok(Catalogs { inner, user_catalogs, includes_basic: false, aliases: Vec::new() })
    }

    fn list_objects<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let catalogs = wrap_catalogs(&self.inner, &self.user_catalogs).into_iter();
        PyList::new(py, catalogs.map(|it| it.into_object(py)).collect::<PyResult<Vec<_>>>()?)
    }
}

/// Returns the items of `argument` if it is a list or a tuple of only catalog objects.
fn collect_catalog_objects<'py>(
    argument: &Bound<'py, PyAny>,
) -> PyResult<Option<Bound<'py, PyTuple>>> {
    if !argument.is_instance_of::<PyList>() && !argument.is_instance_of::<PyTuple>() {
        return Ok(None);
    }
    let items: Vec<Bound<'py, PyAny>> = argument.extract()?;
    for item in &items {
        if !is_catalog_object(item)? {
            return Ok(None);
        }
    }
    PyTuple::new(argument.py(), items).map(Some)
}

/// Returns each catalog of `set`, as the one of `known` that has its document if there is one.
fn wrap_catalogs(set: &a2ui_batch::Catalogs, known: &[Catalog]) -> Vec<Catalog> {
    let wrap_catalog = |inner: &a2ui_batch::Catalog| {
        let found = known.iter().find(|it| std::ptr::eq(it.inner.document(), inner.document()));
        found.cloned().unwrap_or_else(|| Catalog::from_inner(inner.clone(), None))
    };
    set.iter_catalogs().map(wrap_catalog).collect()
}

/// Restricts `set` to the protocol version of those of its `catalogs` that have exactly one.
fn require_exact_protocol(
    py: Python<'_>,
    set: a2ui_batch::Catalogs,
    catalogs: &[Catalog],
) -> PyResult<a2ui_batch::Catalogs> {
    let mut protocols = catalogs.iter().filter_map(Catalog::get_exact_protocol);
    let Some(protocol) = protocols.next() else { return Ok(set) };
    if let Some(other) = protocols.find(|other| *other != protocol) {
        let message =
            format!("the catalogs are for different protocol versions: {protocol} and {other}");
        return Err(errors::create_error(py, "A2uiCatalogError", message));
    }
    Ok(set.demand(protocol))
}
