//! [`Catalogs`]: the catalogs in use, in order of preference, and the ids that resolve to them.

use super::definitions::CompiledCatalog;
use super::document::Catalog;
use super::error::{CatalogError, CatalogErrorKind, SchemaError};
use super::refs::SchemaId;
use super::shape::Shape;
use crate::protocol::Protocol;
use std::sync::{Arc, OnceLock};

/// Former ids of the v0.9 basic catalog, which middleware still writes.
pub(crate) const LEGACY_BASIC_IDS: [&str; 2] = [
    "https://a2ui.org/specification/v0_9/basic_catalog.json",
    "https://a2ui.org/specification/v0_9/standard_catalog.json",
];

/// The name that represents the basic catalogs in an alias.
const BASIC_NAME: &str = "basic";

/// An ordered set of catalogs. Cloning it is cheap, and it is `Send + Sync`.
///
/// ```
/// use a2ui_batch::{Catalog, Catalogs, Protocol};
///
/// let shop = Catalog::from_json(r#"{"catalogId": "shop", "components": {"Price": {}}}"#)?;
/// let catalogs = Catalogs::with_basic([shop])?.alias("shop/v1", "shop")?.demand(Protocol::V1_0);
/// assert_eq!(catalogs.ids().next(), Some("shop"));
/// # Ok::<(), a2ui_batch::CatalogError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Catalogs {
    entries: Arc<[CatalogEntry]>,
    aliases: Arc<[Alias]>,
    required_protocol: Option<Protocol>,
}

#[derive(Clone, Debug)]
struct Alias {
    name: String,
    target_id: String,
}

#[derive(Debug)]
struct CatalogEntry {
    catalog: Catalog,
    /// Indexed by [`Protocol`].
    compiled: [OnceLock<CompiledCatalog>; Protocol::ALL.len()],
}

impl CatalogEntry {
    /// Compiles a user-provided `catalog` immediately, so that its errors are reported when it is
    /// loaded. A built-in one is compiled on first use.
    fn new(catalog: &Catalog, peers: &[Catalog]) -> Result<Self, SchemaError> {
        let mut entry = CatalogEntry { catalog: catalog.clone(), compiled: Default::default() };
        if !catalog.is_built_in() {
            for &protocol in catalog.protocols() {
                entry.compiled[protocol as usize] =
                    CompiledCatalog::new(catalog, peers, protocol)?.into();
            }
        }
        Ok(entry)
    }

    #[inline]
    fn get_compiled(&self, protocol: Protocol) -> &CompiledCatalog {
        self.compiled[protocol as usize].get_or_init(|| {
            CompiledCatalog::new(&self.catalog, &[], protocol).expect("a basic catalog compiles")
        })
    }
}

impl Catalogs {
    /// Returns the set of the basic catalogs of all protocol versions.
    pub fn basic() -> Catalogs {
        static BASIC: OnceLock<Catalogs> = OnceLock::new();
        BASIC
            .get_or_init(|| Catalogs::with_basic([]).expect("the basic catalogs are distinct"))
            .clone()
    }

    /// Returns the set of `catalogs`, followed by the basic catalogs that they do not replace.
    ///
    /// # Errors
    /// Fails if two of `catalogs` have the same id for one protocol version, or if one has an
    /// invalid schema or an unresolved reference.
    pub fn with_basic(
        catalogs: impl IntoIterator<Item = Catalog>,
    ) -> Result<Catalogs, CatalogError> {
        let mut catalogs: Vec<_> = catalogs.into_iter().collect();
        for basic in [Protocol::V0_8, Protocol::V0_9, Protocol::V1_0].map(Catalog::basic) {
            if !catalogs.iter().any(|catalog| catalog.conflicts_with(&basic)) {
                catalogs.push(basic);
            }
        }
        Catalogs::new(catalogs)
    }

    /// Returns the set of only `catalogs`. They may reference each other and the basic catalogs.
    ///
    /// # Errors
    /// Fails if `catalogs` is empty, and otherwise as [`with_basic`](Self::with_basic) does.
    pub fn new(catalogs: impl IntoIterator<Item = Catalog>) -> Result<Catalogs, CatalogError> {
        let catalogs: Vec<_> = catalogs.into_iter().collect();
        Catalogs::with_peers(&catalogs, &catalogs)
    }

    /// Returns the set of `catalogs`, whose references may name `peers`.
    pub(crate) fn with_peers(
        catalogs: &[Catalog],
        peers: &[Catalog],
    ) -> Result<Catalogs, CatalogError> {
        if catalogs.is_empty() {
            return Err(CatalogErrorKind::EmptySet.into());
        }
        let mut entries = Vec::with_capacity(catalogs.len());
        for (index, catalog) in catalogs.iter().enumerate() {
            let id = catalog.id();
            if catalogs[..index].iter().any(|earlier| earlier.conflicts_with(catalog)) {
                return Err(CatalogErrorKind::DuplicateId { id: id.into(), index }.into());
            }
            let entry = CatalogEntry::new(catalog, peers)
                .map_err(|cause| CatalogErrorKind::InvalidSchema { id: id.into(), index, cause })?;
            entries.push(entry);
        }
        Ok(Catalogs { entries: entries.into(), aliases: Arc::new([]), required_protocol: None })
    }

    /// Lets messages use `other` as an alias of the catalog `id`. The id `basic` represents the
    /// basic catalog of each message's protocol version.
    ///
    /// # Errors
    /// Fails if no catalog has the id `id`.
    pub fn alias(self, other: &str, id: &str) -> Result<Catalogs, CatalogError> {
        let mut target_ids = Vec::new();
        if self.ids().any(|known_id| known_id == id) {
            target_ids.push(id);
        } else if id == BASIC_NAME {
            target_ids.extend(
                self.iter_catalogs().filter(|catalog| catalog.is_built_in()).map(Catalog::id),
            );
        }
        if target_ids.is_empty() {
            let known_ids = self.ids().map(String::from).collect();
            return Err(CatalogErrorKind::UnknownAliasTarget { id: id.into(), known_ids }.into());
        }
        let mut aliases = self.aliases.to_vec();
        for target_id in target_ids {
            aliases.push(Alias { name: other.into(), target_id: target_id.into() });
        }
        Ok(Catalogs { aliases: aliases.into(), ..self })
    }

    /// Rejects messages of any version other than `protocol`.
    pub fn demand(self, protocol: Protocol) -> Catalogs {
        Catalogs { required_protocol: Some(protocol), ..self }
    }

    /// Reverts [`demand`](Self::demand).
    pub(crate) fn accept_any_protocol(self) -> Catalogs {
        Catalogs { required_protocol: None, ..self }
    }

    /// Returns the protocol version that was passed to [`demand`](Self::demand), if any.
    pub fn demanded(&self) -> Option<Protocol> {
        self.required_protocol
    }

    /// Returns the ids of the catalogs, in order.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.iter_catalogs().map(Catalog::id)
    }

    /// Returns whether both sets have the same ids and protocol versions in the same order, and
    /// do not require different versions.
    pub fn matches(&self, other: &Catalogs) -> bool {
        let required_protocols = self.required_protocol.zip(other.required_protocol);
        let other_protocols = other.iter_catalogs().map(Catalog::protocols);
        self.ids().eq(other.ids())
            && self.iter_catalogs().map(Catalog::protocols).eq(other_protocols)
            && required_protocols.is_none_or(|(left, right)| left == right)
    }

    /// Returns the catalogs, in order.
    pub fn iter_catalogs(&self) -> impl Iterator<Item = &Catalog> {
        self.entries.iter().map(|entry| &entry.catalog)
    }

    pub(crate) fn iter_user_catalogs(&self) -> impl Iterator<Item = &Catalog> {
        self.iter_catalogs().filter(|catalog| !catalog.is_built_in())
    }

    /// Returns whether any catalog supports `protocol`.
    #[inline]
    pub(crate) fn supports_protocol(&self, protocol: Protocol) -> bool {
        self.iter_catalogs().any(|catalog| catalog.supports_protocol(protocol))
    }

    /// Returns the newest protocol version that a user-provided catalog with `id` supports.
    pub(crate) fn find_user_catalog_protocol(&self, id: &str) -> Option<Protocol> {
        let catalogs = self.iter_user_catalogs().filter(|catalog| catalog.id() == id);
        catalogs.flat_map(Catalog::protocols).copied().max()
    }

    /// Returns the required protocol version, or else the newest that a catalog supports.
    pub(crate) fn default_protocol(&self) -> Protocol {
        let newest_supported =
            Protocol::ALL.into_iter().rfind(|&protocol| self.supports_protocol(protocol));
        self.required_protocol.or(newest_supported).unwrap_or(Protocol::V1_0)
    }

    /// Returns the catalogs that support `protocol`, compiled for it, in order.
    pub(crate) fn iter_compiled(
        &self,
        protocol: Protocol,
    ) -> impl Iterator<Item = &CompiledCatalog> + Clone {
        self.entries
            .iter()
            .filter(move |entry| entry.catalog.supports_protocol(protocol))
            .map(move |entry| entry.get_compiled(protocol))
    }

    /// Returns the shape that `Shape::Recursive(id)` refers to, in a catalog of this set that was
    /// compiled for `protocol`.
    pub(crate) fn get_recursive_shape(&self, protocol: Protocol, id: SchemaId) -> &Shape {
        let mut catalogs =
            self.entries.iter().filter_map(|entry| entry.compiled[protocol as usize].get());
        let shape = catalogs.find_map(|catalog| catalog.recursive_shapes.get(id));
        shape.expect("a compiled catalog has the shapes that it refers to")
    }

    /// Returns whether any catalog has a component called `name`.
    pub(crate) fn has_component(&self, name: &str) -> bool {
        let mut catalogs =
            Protocol::ALL.into_iter().flat_map(|protocol| self.iter_compiled(protocol));
        name.starts_with(char::is_uppercase)
            && catalogs.any(|catalog| catalog.components.get(name).is_some())
    }

    /// Returns the id of the catalog for a tool call that names none: the target of the alias
    /// `basic`, or else the only user-provided catalog. `None` means the basic catalog.
    pub(crate) fn find_default_id(&self) -> Option<&str> {
        let mut user_ids = self.iter_user_catalogs().map(Catalog::id);
        if let Some(alias) = self.aliases.iter().find(|alias| alias.name == BASIC_NAME) {
            return user_ids.find(|id| *id == alias.target_id);
        }
        let first_id = user_ids.next()?;
        user_ids.all(|id| id == first_id).then_some(first_id)
    }

    /// Returns whether a compact block that names the catalog `id` is meant as v0.9: no later version
    /// has that catalog, or it states no version and defines a theme, which later versions lack.
    pub(crate) fn implies_v0_9(&self, id: &str) -> bool {
        let Some(catalog) = self.find_catalog(Protocol::V0_9, id) else { return false };
        self.find_catalog(Protocol::V1_0, id).is_none_or(|later| {
            later.id == catalog.id && !matches!(*catalog.theme, Shape::Deferred)
        })
    }

    /// Returns whether `id` is a former id of the basic catalog that no catalog or alias uses.
    pub(crate) fn is_legacy_id(&self, protocol: Protocol, id: &str) -> bool {
        protocol == Protocol::V0_9
            && LEGACY_BASIC_IDS.contains(&id)
            && self.find_by_id_or_alias(protocol, id).is_none()
    }

    /// Returns the catalog that `id` names in `protocol`, as an alias, an id or a legacy id.
    pub(crate) fn find_catalog(&self, protocol: Protocol, id: &str) -> Option<&CompiledCatalog> {
        if self.is_legacy_id(protocol, id) {
            return self.find_by_id_or_alias(protocol, protocol.basic_catalog_id());
        }
        self.find_by_id_or_alias(protocol, id)
    }

    fn find_by_id_or_alias(&self, protocol: Protocol, id: &str) -> Option<&CompiledCatalog> {
        let find_by_id = |id: &str| self.iter_compiled(protocol).find(|catalog| &*catalog.id == id);
        let mut aliases = self.aliases.iter().filter(|alias| alias.name == id);
        aliases.find_map(|alias| find_by_id(&alias.target_id)).or_else(|| find_by_id(id))
    }
}
