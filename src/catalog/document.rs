//! [`Catalog`]: an uncompiled catalog document, with its id and the protocol versions it supports.

use super::builtin::get_basic_catalog;
use super::capabilities::{InlineCatalog, find_inline_catalogs};
use super::error::{CatalogError, CatalogErrorKind};
use super::v1_rules;
use crate::json::{Document, Member, Value};
use crate::protocol::Protocol;
use std::path::Path;
use std::sync::Arc;

/// One catalog document. Cloning it is cheap.
///
/// ```
/// let catalog = a2ui_batch::Catalog::from_json(
///     r#"{"catalogId": "shop", "protocolVersion": "1.0",
///         "components": {"Price": {"properties": {"cents": {"type": "integer"}}}}}"#,
/// )?;
/// assert_eq!(catalog.id(), "shop");
/// # Ok::<(), a2ui_batch::CatalogError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Catalog {
    id: Arc<str>,
    /// `None` for a basic catalog, whose document is generated on first use.
    document: Option<Arc<Document>>,
    protocols: &'static [Protocol],
    file_name: Option<Arc<str>>,
}

impl Catalog {
    /// Returns the built-in basic catalog of `protocol`. `v1.0` and `1.0` share one catalog and id.
    pub fn basic(protocol: Protocol) -> Catalog {
        Catalog {
            id: protocol.basic_catalog_id().into(),
            document: None,
            protocols: get_compatible_protocols(protocol),
            file_name: None,
        }
    }

    /// Parses the JSON Schema document `text`. Its references are resolved, and its schemas
    /// compiled, when it is added to a [`Catalogs`](super::Catalogs).
    ///
    /// # Errors
    /// Fails if `text` is not JSON, has neither `components` nor `functions`, has no id, has an
    /// invalid `protocolVersion`, or breaks a rule for catalogs of version 1.0. A renderer's
    /// capabilities must have exactly one inline catalog.
    pub fn from_json(text: &str) -> Result<Catalog, CatalogError> {
        match <[Catalog; 1]>::try_from(Catalog::parse_all(text)?) {
            Ok([catalog]) => Ok(catalog),
            Err(all) => Err(CatalogErrorKind::SeveralInlineCatalogs { count: all.len() }.into()),
        }
    }

    /// Returns the catalog `text`, or, if `text` is a renderer's capabilities, their inline
    /// catalogs. One without a `protocolVersion` gets the version that it is listed under.
    ///
    /// ```
    /// let catalogs = a2ui_batch::Catalog::parse_all(
    ///     r#"{"v0.9": {"supportedCatalogIds": [],
    ///         "inlineCatalogs": [{"catalogId": "shop", "components": {}}]}}"#,
    /// )?;
    /// assert_eq!(catalogs[0].protocols(), [a2ui_batch::Protocol::V0_9]);
    /// # Ok::<(), a2ui_batch::CatalogError>(())
    /// ```
    ///
    /// # Errors
    /// Fails if a catalog is invalid, as in [`from_json`](Self::from_json), or if there is none.
    pub fn parse_all(text: &str) -> Result<Vec<Catalog>, CatalogError> {
        let text = text.trim_start_matches('\u{feff}');
        let document: Document = text.parse().map_err(CatalogErrorKind::InvalidJson)?;
        let Some(inline_catalogs) = find_inline_catalogs(document.value()) else {
            return Ok(vec![Catalog::from_document(document)?]);
        };
        let mut catalogs = Vec::<Catalog>::new();
        for (index, inline) in inline_catalogs.iter().enumerate() {
            let catalog = Catalog::from_document(copy_with_version(inline))
                .map_err(|cause| CatalogErrorKind::InvalidInlineCatalog { index, cause })?;
            // A renderer lists the same catalog under both `v0.9` and `v0.9.1`.
            if !catalogs.iter().any(|earlier| earlier.document == catalog.document) {
                catalogs.push(catalog);
            }
        }
        if catalogs.is_empty() {
            return Err(CatalogErrorKind::NoInlineCatalogs.into());
        }
        Ok(catalogs)
    }

    /// Records the file name of `path`, so that a `$ref` in another catalog can use that name.
    pub fn with_file_name(self, path: &Path) -> Catalog {
        Catalog { file_name: path.file_name().map(|name| name.to_string_lossy().into()), ..self }
    }

    pub(crate) fn from_document(document: Document) -> Result<Catalog, CatalogError> {
        let root = document.value();
        if root.get("components").is_none() && root.get("functions").is_none() {
            return Err(CatalogErrorKind::NoDefinitions.into());
        }
        let has_v0_8_styles = root.get("styles").is_some();
        let id = match root.str_at("catalogId").or(root.str_at("$id")) {
            Some(id) if !id.is_empty() => id,
            // The standard catalog of v0.8 is published without an id.
            None if has_v0_8_styles => Protocol::V0_8.basic_catalog_id(),
            _ => return Err(CatalogErrorKind::MissingId.into()),
        };
        let protocol = match root.get("protocolVersion") {
            Some(version) => Some(parse_protocol_version(version)?),
            None if has_v0_8_styles => Some(Protocol::V0_8),
            None => infer_protocol(root),
        };
        if protocol == Some(Protocol::V1_0) {
            v1_rules::validate_structure(root).map_err(CatalogErrorKind::from)?;
            // An inferred version may also be `v1.0`, in which a catalog may extend another.
            if root.get("protocolVersion").is_some() {
                v1_rules::validate_references(root).map_err(CatalogErrorKind::from)?;
            }
        }
        let protocols = protocol.map_or(&Protocol::ALL[..], get_compatible_protocols);
        Ok(Catalog {
            id: id.into(),
            document: Some(Arc::new(document)),
            protocols,
            file_name: None,
        })
    }

    /// Returns the id by which messages name the catalog.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Returns the protocol versions that it supports: those of its `protocolVersion`, or else
    /// those that its references and functions allow.
    pub fn protocols(&self) -> &'static [Protocol] {
        self.protocols
    }

    /// Returns the document as JSON, or `None` for a basic catalog.
    pub fn to_json(&self) -> Option<String> {
        self.document.as_ref().map(ToString::to_string)
    }

    /// Returns a catalog with the same id, versions and file name, and with `document`.
    pub(super) fn with_document(&self, document: Document) -> Catalog {
        Catalog { document: Some(Arc::new(document)), ..self.clone() }
    }

    pub(super) fn is_built_in(&self) -> bool {
        self.document.is_none()
    }

    #[inline]
    pub(super) fn supports_protocol(&self, protocol: Protocol) -> bool {
        self.protocols.contains(&protocol)
    }

    /// Returns whether both catalogs have the same id and a protocol version in common.
    pub(super) fn conflicts_with(&self, other: &Catalog) -> bool {
        self.id == other.id
            && self.protocols.iter().any(|&protocol| other.supports_protocol(protocol))
    }

    /// Returns the root of the document. That of a basic catalog depends on `protocol`.
    pub(super) fn get_root(&self, protocol: Protocol) -> &Value<'_> {
        match &self.document {
            Some(document) => document.value(),
            None => get_basic_catalog(protocol),
        }
    }

    /// Returns whether `uri`, the part of a `$ref` before `#`, is the id or `$id` of this catalog,
    /// or a relative path that ends in its file name.
    pub(super) fn matches_uri(&self, uri: &str) -> bool {
        let schema_id = self.document.as_ref().and_then(|document| document.value().str_at("$id"));
        let matches_file_name = |name| !uri.contains("://") && uri.rsplit('/').next() == Some(name);
        uri == &*self.id
            || schema_id == Some(uri)
            || self.file_name.as_deref().is_some_and(matches_file_name)
    }
}

/// Copies the document of `inline`, with the version that it is listed under unless it has its own.
pub(super) fn copy_with_version(inline: &InlineCatalog<'_>) -> Document {
    let mut members = inline.document.members().to_vec();
    if let Some(protocol) = inline.protocol
        && inline.document.get("protocolVersion").is_none()
    {
        members.push(Member { key: "protocolVersion", value: Value::Str(protocol.name()) });
    }
    Document::from(&Value::Object(&members))
}

/// Returns the protocol versions that share their catalogs with `protocol`.
fn get_compatible_protocols(protocol: Protocol) -> &'static [Protocol] {
    match protocol {
        Protocol::V0_8 => &[Protocol::V0_8],
        Protocol::V0_9 => &[Protocol::V0_9],
        Protocol::V1_0Candidate | Protocol::V1_0 => &[Protocol::V1_0Candidate, Protocol::V1_0],
    }
}

fn parse_protocol_version(version: &Value<'_>) -> Result<Protocol, CatalogErrorKind> {
    let Value::Str(name) = version else {
        return Err(CatalogErrorKind::VersionNotString { found: version.to_string() });
    };
    name.parse::<Protocol>().map_err(|error| CatalogErrorKind::UnknownVersion(error.to_string()))
}

/// Returns the protocol version that the first versioned reference or `@call` in `value` implies.
fn infer_protocol(value: &Value<'_>) -> Option<Protocol> {
    let reference = value.str_at("$ref").unwrap_or("");
    if reference.contains("/v0_9") {
        Some(Protocol::V0_9)
    } else if reference.contains("/v1_0/") || value.get("@call").is_some_and(Value::is_object) {
        Some(Protocol::V1_0)
    } else {
        value.children().find_map(infer_protocol)
    }
}
