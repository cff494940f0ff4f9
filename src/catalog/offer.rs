//! Reads and validates the capabilities of a renderer: which catalogs it offers for each protocol
//! version.
//!
//! An entry is validated whole, including inline catalogs that the agent will not use, so that a
//! malformed request fails in the same way on every agent.

use super::capabilities::InlineCatalog;
use super::document::{Catalog, copy_with_version};
use super::error::CatalogError;
use super::set::Catalogs;
use crate::json::{Document, Value};
use crate::protocol::Protocol;

const IDS_KEY: &str = "supportedCatalogIds";
const INLINE_KEY: &str = "inlineCatalogs";

/// The catalogs that a renderer supports in one protocol version, in its order of preference.
pub(crate) struct CatalogOffer<'a> {
    pub protocol: Protocol,
    pub ids: Vec<&'a str>,
    pub inline_catalogs: Vec<Catalog>,
}

#[derive(Debug, thiserror::Error)]
enum OfferError {
    #[error("it is not an object")]
    NotAnObject,
    #[error("\"supportedCatalogIds\" must be a list of strings")]
    InvalidIds,
    #[error("\"inlineCatalogs\" must be a list of catalogs")]
    InvalidInlineList,
    #[error("it has the unknown key {0:?}")]
    UnknownKey(String),
    #[error("inline catalog {0:?} is for another protocol version")]
    VersionMismatch(String),
    #[error("inline catalog {index}: {cause}")]
    InvalidInlineCatalog { index: usize, cause: CatalogError },
}

/// Returns the offers of `capabilities`, a map from protocol version to entry. Inline catalogs may
/// reference `peers`.
pub(crate) fn parse_offers<'a>(
    capabilities: &Value<'a>,
    peers: &[Catalog],
) -> Result<Vec<CatalogOffer<'a>>, CatalogError> {
    if !capabilities.is_object() {
        return Err(CatalogError::new("the renderer's capabilities are not an object".into()));
    }
    let parse_entry = |(protocol, entry)| {
        parse_offer(protocol, entry, peers).map_err(|error| {
            CatalogError::new(format!("the renderer's capabilities for {protocol}: {error}"))
        })
    };
    iter_entries(capabilities).map(parse_entry).collect()
}

/// Returns the protocol version and the value of each entry of `capabilities`.
fn iter_entries<'c, 'a>(
    capabilities: &'c Value<'a>,
) -> impl Iterator<Item = (Protocol, &'c Value<'a>)> {
    let members = capabilities.members().iter();
    let keyed = members.filter_map(|member| Some((member.key.parse().ok()?, &member.value)));
    // A v0.8 renderer does not nest its capabilities under a version key.
    keyed.chain(capabilities.get(IDS_KEY).map(|_| (Protocol::V0_8, capabilities)))
}

fn parse_offer<'a>(
    protocol: Protocol,
    entry: &Value<'a>,
    peers: &[Catalog],
) -> Result<CatalogOffer<'a>, OfferError> {
    if !entry.is_object() {
        return Err(OfferError::NotAnObject);
    }
    let mut keys = entry.members().iter().map(|member| member.key);
    if protocol == Protocol::V1_0
        && let Some(key) = keys.find(|key| !matches!(*key, IDS_KEY | INLINE_KEY))
    {
        return Err(OfferError::UnknownKey(key.into()));
    }
    let Some(Value::List(ids)) = entry.get(IDS_KEY) else { return Err(OfferError::InvalidIds) };
    let ids = ids.iter().map(Value::as_str).collect::<Option<_>>().ok_or(OfferError::InvalidIds)?;
    let documents = match entry.get(INLINE_KEY) {
        None => &[][..],
        Some(Value::List(documents)) => documents,
        Some(_) => return Err(OfferError::InvalidInlineList),
    };
    let mut inline_catalogs = Vec::new();
    for (index, document) in documents.iter().enumerate() {
        let catalog = Catalog::from_document(copy_with_version(&InlineCatalog {
            document,
            protocol: Some(protocol),
        }))
        .map_err(|cause| OfferError::InvalidInlineCatalog { index, cause })?;
        if !catalog.supports_protocol(protocol) {
            return Err(OfferError::VersionMismatch(catalog.id().into()));
        }
        inline_catalogs.push(catalog);
    }
    let peers = [peers, &inline_catalogs].concat();
    for (index, catalog) in inline_catalogs.iter().enumerate() {
        Catalogs::with_peers(std::slice::from_ref(catalog), &peers)
            .map_err(|cause| OfferError::InvalidInlineCatalog { index, cause })?;
    }
    Ok(CatalogOffer { protocol, ids, inline_catalogs })
}

/// Returns the renderer's capabilities for `protocol` in the `metadata` of an A2A message, as
/// `{VERSION: ENTRY}`, or `None` if it has none.
///
/// ```
/// use a2ui_batch::{Document, Protocol, read_renderer_capabilities};
///
/// let metadata: Document =
///     r#"{"a2uiRendererCapabilities": {"1.0": {"supportedCatalogIds": ["shop"]}}}"#.parse()?;
/// assert!(read_renderer_capabilities(metadata.value(), Protocol::V1_0)?.is_some());
/// assert!(read_renderer_capabilities(metadata.value(), Protocol::V0_9)?.is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// Fails if the capabilities, or one of their inline catalogs, are malformed.
pub fn read_renderer_capabilities(
    metadata: &Value<'_>,
    protocol: Protocol,
) -> Result<Option<Document>, CatalogError> {
    let key = if protocol.is_v1() { "a2uiRendererCapabilities" } else { "a2uiClientCapabilities" };
    let capabilities = match metadata.get(key) {
        None | Some(Value::Null) => return Ok(None),
        Some(capabilities) => capabilities,
    };
    parse_offers(capabilities, &[])?;
    let entry = iter_entries(capabilities).find(|(version, _)| *version == protocol);
    Ok(entry.map(|(_, entry)| {
        Document::build(|arena| Value::from_pairs(arena, [(protocol.name(), entry.copy_to(arena))]))
    }))
}
