//! Resolves the name of a component or function to its definition in a catalog.
//!
//! If only one catalog is loaded, or the block names one, it is the surface's default catalog.
//! Otherwise, from v1.0, the surface has no default, and each name gets the explicit id of the
//! first catalog that defines it. In v0.9, the default is the first catalog that defines the
//! surface's first component.

use super::ast::{Call, Element, Expr, ResolvedName};
use crate::catalog::shape::Shape;
use crate::catalog::{
    Catalogs, CompiledCatalog, ComponentDefinition, FunctionDefinition, get_protocol_shapes,
};
use crate::diagnostic::find_intended_name;
use crate::protocol::Protocol;

#[derive(Clone, Copy)]
pub(crate) struct CatalogLookup<'a> {
    catalogs: &'a Catalogs,
    protocol: Protocol,
    /// The default catalog of the surface.
    pub default_catalog: Option<&'a CompiledCatalog>,
}

impl<'a> CatalogLookup<'a> {
    #[inline]
    pub fn new(catalogs: &'a Catalogs, protocol: Protocol) -> Self {
        let mut loaded = catalogs.iter_compiled(protocol);
        let first = loaded.next();
        let default_catalog = if loaded.next().is_none() { first } else { None };
        CatalogLookup { catalogs, protocol, default_catalog }
    }

    /// Returns the default catalog, or else the first one that is loaded.
    pub fn get_default_or_first(&self) -> Option<&'a CompiledCatalog> {
        self.default_catalog.or_else(|| self.catalogs.iter_compiled(self.protocol).next())
    }

    /// Resolves the component `name`, in the catalog `catalog_id` if that is `Some`. In v0.9, a
    /// match sets the default catalog if there is none.
    #[inline]
    pub fn resolve_component(
        &mut self,
        name: &str,
        catalog_id: Option<&'a str>,
    ) -> ResolvedName<'a, ComponentDefinition> {
        let (resolved, catalog) =
            self.resolve_name(catalog_id, |catalog| catalog.components.get(name));
        if !self.protocol.is_v1() && resolved.definition.is_some() {
            self.default_catalog = self.default_catalog.or(catalog);
        }
        resolved
    }

    /// Returns the component that `call` creates, or `None` if it calls a function. A name that no
    /// catalog defines is a component if it is capitalized or if `shape` expects a child.
    #[inline]
    pub fn resolve_component_call(
        &mut self,
        call: &Call<'a>,
        shape: &Shape,
    ) -> Option<Element<'a>> {
        if call.name.starts_with('@') {
            return None;
        }
        let catalog_id = call.get("catalogId").and_then(Expr::as_str);
        let resolved = self.resolve_component(call.name, catalog_id);
        let is_component = resolved.definition.is_some()
            || ((shape.accepts_child() || call.name.starts_with(char::is_uppercase))
                && self.resolve_function(call.name, catalog_id).definition.is_none());
        is_component.then_some(Element { call: *call, resolved })
    }

    /// Returns the component that `call` creates if its name is no function, and is a misspelled
    /// component type such as `text`. Validation then reports the name, with a fix.
    pub fn resolve_misspelled_component_call(&mut self, call: &Call<'a>) -> Option<Element<'a>> {
        let element = self.resolve_component_call(call, &Shape::Child)?;
        find_intended_name(call.name, self.component_names()).map(|_| element)
    }

    /// Resolves the function `name`, in the catalog `catalog_id` if that is `Some`.
    pub fn resolve_function(
        &self,
        name: &str,
        catalog_id: Option<&'a str>,
    ) -> ResolvedName<'a, FunctionDefinition> {
        if name == "@index" && self.protocol.is_v1() {
            let definition = Some(&get_protocol_shapes(self.protocol).index_function);
            return ResolvedName { definition, explicit_catalog_id: catalog_id };
        }
        self.resolve_name(catalog_id, |catalog| catalog.functions.get(name)).0
    }

    /// Returns the component names of the default catalog, or of all catalogs if there is none.
    pub fn component_names(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let other_count = if self.default_catalog.is_some() { 0 } else { usize::MAX };
        let others = self.catalogs.iter_compiled(self.protocol).take(other_count);
        let catalogs = self.default_catalog.into_iter().chain(others);
        catalogs.flat_map(|catalog| catalog.components.names.iter().map(|name| &**name))
    }

    #[inline]
    fn resolve_name<T>(
        &self,
        catalog_id: Option<&'a str>,
        get_definition: impl Fn(&'a CompiledCatalog) -> Option<&'a T>,
    ) -> (ResolvedName<'a, T>, Option<&'a CompiledCatalog>) {
        let (catalog, explicit_id) = match (catalog_id, self.default_catalog) {
            (None, Some(default_catalog)) => (Some(default_catalog), None),
            (Some(id), _) => (self.catalogs.find_catalog(self.protocol, id), catalog_id),
            (None, None) => {
                // An unknown name is assigned to the first catalog, so that validation reports it.
                let mut loaded = self.catalogs.iter_compiled(self.protocol);
                let catalog = loaded
                    .find(|catalog| get_definition(catalog).is_some())
                    .or(self.get_default_or_first());
                let id = catalog.map(|catalog| &*catalog.id);
                (catalog, if self.protocol.is_v1() { id } else { None })
            }
        };
        (
            ResolvedName {
                definition: catalog.and_then(get_definition),
                explicit_catalog_id: explicit_id,
            },
            catalog,
        )
    }
}
