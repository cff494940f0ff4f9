//! The A2A agent card, which lists the protocol versions and catalogs of a recording.

use crate::traffic::Recording;
use serde_json::{Value as Json, json};
use std::collections::{BTreeMap, BTreeSet};

/// Returns one card for clients of both A2A 0.3 and 1.0. Each ignores the fields of the other.
pub(super) fn build_agent_card(recording: &Recording, url: &str) -> Json {
    let mut catalogs = BTreeMap::<_, BTreeSet<&str>>::new();
    let mut modes = BTreeSet::from(["text/plain"]);
    for (extension, catalog_ids) in &recording.catalogs {
        let supported_ids = catalogs.entry(extension.format_uri()).or_default();
        supported_ids.extend(catalog_ids.iter().map(String::as_str));
        if catalog_ids.is_empty() {
            supported_ids.insert(extension.protocol().basic_catalog_id());
        }
        modes.insert(extension.mime_type());
    }
    let extensions = catalogs.iter().map(|(uri, ids)| {
        json!({
            "uri": uri,
            "description": "Answers with A2UI messages",
            "required": false,
            "params": {"supportedCatalogIds": ids, "acceptsInlineCatalogs": false},
        })
    });
    let interfaces = ["1.0", "0.3"].map(
        |version| json!({"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}),
    );
    json!({
        "name": "a2ui-batch",
        "description": "A mock agent that plays recorded responses",
        "version": env!("CARGO_PKG_VERSION"),
        "url": url,
        "protocolVersion": "0.3.0",
        "preferredTransport": "JSONRPC",
        "supportedInterfaces": interfaces,
        "capabilities": {"streaming": true, "extensions": extensions.collect::<Vec<_>>()},
        "defaultInputModes": modes,
        "defaultOutputModes": modes,
        "skills": [{
            "id": "replay",
            "name": "Replay",
            "description": "Answers any message with the next recorded turn",
            "tags": ["a2ui", "mock"],
        }],
    })
}
