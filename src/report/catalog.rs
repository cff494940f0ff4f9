//! The results of checking catalog documents, as text and as JSON.

use crate::catalog::{Catalog, CatalogError, CatalogReport};
use crate::diagnostic::CatalogWarning;
use crate::diagnostic::escape::{escape_controls_as_json, replace_control_characters};
use std::path::{Path, PathBuf};

/// The result for one catalog, or for a document that holds none.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct CatalogResult {
    source: String,
    id: Option<String>,
    status: &'static str,
    protocols: Vec<&'static str>,
    components: usize,
    functions: usize,
    /// Why the catalog cannot be used.
    pub error: Option<String>,
    /// What in it will make verdicts wrong.
    pub warnings: Vec<CatalogWarning>,
}

/// Checks the catalogs in `documents`, in order. Each document is a file name and its JSON text,
/// and may refer to the others.
pub fn check_catalogs(documents: &[(PathBuf, String)]) -> Vec<CatalogResult> {
    let mut peers = Vec::new();
    let mut loaded_ranges = Vec::new();
    for (path, text) in documents {
        loaded_ranges.push(Catalog::parse_all(text).map(|catalogs| {
            let start = peers.len();
            peers.extend(catalogs.into_iter().map(|catalog| catalog.with_file_name(path)));
            start..peers.len()
        }));
    }
    let mut results = Vec::new();
    for ((path, _), loaded_range) in documents.iter().zip(loaded_ranges) {
        match loaded_range {
            Ok(range) => {
                for catalog in &peers[range] {
                    results.push(CatalogResult::new(path, Some(catalog), catalog.check(&peers)));
                }
            }
            Err(error) => results.push(CatalogResult::new(path, None, Err(error))),
        }
    }
    results
}

impl CatalogResult {
    fn new(
        path: &Path,
        catalog: Option<&Catalog>,
        report: Result<CatalogReport, CatalogError>,
    ) -> Self {
        let protocols = catalog.map_or(&[][..], Catalog::protocols);
        let result = CatalogResult {
            source: path.display().to_string(),
            id: catalog.map(|catalog| catalog.id().to_owned()),
            protocols: protocols.iter().map(|protocol| protocol.name()).collect(),
            ..CatalogResult::default()
        };
        match report {
            Ok(report) => CatalogResult {
                status: "valid",
                components: report.component_count,
                functions: report.function_count,
                warnings: report.warnings,
                ..result
            },
            Err(error) => {
                CatalogResult { status: "invalid", error: Some(error.to_string()), ..result }
            }
        }
    }

    /// Returns the result as one JSON object.
    pub fn format_json(&self) -> String {
        let mut text = serde_json::to_string(self).expect("every key is a string");
        escape_controls_as_json(&mut text, 0);
        text
    }

    /// Returns a line for the result, and two for each warning.
    pub fn format_text(&self) -> String {
        let source = &self.source;
        let mut lines = vec![match &self.error {
            Some(error) => format!("{source}: invalid: {error}"),
            None => format!(
                "{source}: valid: {:?} for {}; components: {}, functions: {}",
                self.id.as_deref().unwrap_or_default(),
                self.protocols.join(", "),
                self.components,
                self.functions
            ),
        }];
        for CatalogWarning { code, subject, message, help } in &self.warnings {
            let prefix = subject.as_ref().map(|subject| format!("{subject}: ")).unwrap_or_default();
            lines.push(format!("  warning[{code}]: {prefix}{message}"));
            lines.push(format!("    help: {help}"));
        }
        lines.iter().map(|line| format!("{}\n", replace_control_characters(line))).collect()
    }
}
