//! Finds the inline catalogs in the document with which a renderer announces its capabilities.

use crate::json::Value;
use crate::protocol::Protocol;

/// The keys under which an A2A message or request carries the capabilities.
const WRAPPER_KEYS: [&str; 5] =
    ["a2uiClientCapabilities", "a2uiRendererCapabilities", "metadata", "message", "params"];

/// One item of `inlineCatalogs`.
pub(super) struct InlineCatalog<'a> {
    pub document: &'a Value<'a>,
    /// The version key that it is listed under, if there is one.
    pub protocol: Option<Protocol>,
}

/// Returns the inline catalogs of `document` in order, or `None` if it has no capabilities.
pub(super) fn find_inline_catalogs<'a>(document: &Value<'a>) -> Option<Vec<InlineCatalog<'a>>> {
    let versioned_offers = document.members().iter().filter_map(|member| {
        let protocol = member.key.parse::<Protocol>().ok()?;
        Some((Some(protocol), &member.value))
    });
    let mut offers = [(None, document)].into_iter().chain(versioned_offers).filter(|(_, offer)| {
        offer.get("supportedCatalogIds").is_some() || offer.get("inlineCatalogs").is_some()
    });
    let Some(first_offer) = offers.next() else {
        return WRAPPER_KEYS.iter().find_map(|key| find_inline_catalogs(document.get(key)?));
    };
    let mut catalogs = Vec::new();
    for (protocol, offer) in [first_offer].into_iter().chain(offers) {
        let documents = offer.get("inlineCatalogs").map_or(&[][..], Value::items);
        catalogs.extend(documents.iter().map(|document| InlineCatalog { document, protocol }));
    }
    Some(catalogs)
}
