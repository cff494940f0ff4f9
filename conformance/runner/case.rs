//! One case: its catalogs, and the comparisons that all actions share.

use a2ui_batch::{Catalog, CatalogError, Catalogs, Category, Document, Format, Parser, Protocol};
use serde_json::{Value as Json, json};
use serde_yaml_ng::Value as Yaml;
use std::path::{Path, PathBuf};

/// `Err` has the reason why a case fails.
pub type CaseResult = Result<(), String>;

/// What a path to a published basic catalog loads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BasicCatalog {
    Published,
    BuiltIn,
}

#[derive(Clone)]
pub struct Case {
    pub json: Json,
    /// The same case with its keys in the order written, which `json` has sorted. That order
    /// matters in a catalog, since arguments may be positional.
    pub yaml: Yaml,
    /// The suite's path within `directory`.
    pub suite: String,
    pub directory: PathBuf,
    pub basic_catalog: BasicCatalog,
}

/// The ids by which cases mean the basic catalog, or else the first that they load.
const PLACEHOLDER_IDS: [&str; 8] = [
    "basic",
    "standard",
    "test-catalog",
    "test-catalog-v10",
    "v08-cat",
    "v09-cat",
    "https://a2ui.org/basic-catalog",
    "https://a2ui.org/catalogs/basic/v1/catalog.json",
];

/// The ids by which a lenient case means a catalog that accepts its components.
const OPEN_CATALOG_IDS: [&str; 3] = ["test-catalog", "test-catalog-v10", "v08-cat"];

impl Case {
    pub fn new(yaml: Yaml, suite: &str, directory: &Path) -> Case {
        Case {
            json: to_json(&yaml),
            yaml,
            suite: suite.into(),
            directory: directory.into(),
            basic_catalog: BasicCatalog::Published,
        }
    }

    pub fn get_str(&self, key: &str) -> &str {
        self.json[key].as_str().unwrap_or_default()
    }

    /// Returns a setting, which some suites put under `args`.
    pub fn get_setting(&self, key: &str) -> &Json {
        self.json["args"].get(key).unwrap_or(&self.json[key])
    }

    /// Returns the value of `key`, with its keys in the order written.
    pub fn read_ordered_value(&self, key: &str) -> Document {
        to_document(&self.yaml[key])
    }

    /// Returns the version that the case or its inline catalog declares.
    pub fn get_protocol(&self) -> Option<Protocol> {
        let version = self.json.get("protocolVersion");
        version.or(self.json["catalog"].get("protocolVersion"))?.as_str()?.parse().ok()
    }

    /// Returns the text of the file `path`, which is relative to the suites or to their parent.
    pub fn read_file(&self, path: &str) -> String {
        let mut candidates =
            [self.directory.join(path), self.directory.join("..").join(path)].into_iter();
        let file = candidates.find(|file| file.exists());
        std::fs::read_to_string(file.unwrap_or_else(|| panic!("no file {path}"))).unwrap()
    }

    /// Returns the document of `source`: a path, an inline catalog, or a map that has either under
    /// `catalog` or `catalogSchema`.
    pub fn read_catalog_document(&self, source: &Yaml) -> Yaml {
        let mut document = match (source.as_str(), source.get("catalog")) {
            (Some(path), _) => serde_json::from_str(&self.read_file(path)).unwrap(),
            (_, Some(inner)) => return self.read_catalog_document(inner),
            _ => source.get("catalogSchema").unwrap_or(source).clone(),
        };
        let members = document.as_mapping_mut().unwrap();
        // A file keeps its own version, which may differ from that of the case.
        let version = source.get("protocolVersion").or(self.yaml.get("protocolVersion"));
        if let Some(version) = version.filter(|_| !source.is_string()) {
            members.entry("protocolVersion".into()).or_insert(version.clone());
        }
        document
    }

    /// Loads the catalog `source`. Returns `None` if it only declares the version of the case.
    pub fn load_catalog(&self, source: &Yaml) -> Option<Catalog> {
        let mut document = self.read_catalog_document(source);
        if document.get("components").or(document.get("functions")).is_none() {
            document.get("catalogId")?;
            document["components"] = self.build_open_components();
        }
        let catalog = parse_catalog(&document).unwrap();
        let protocol = catalog.protocols()[0];
        let is_basic = source.is_string() && catalog.id() == protocol.basic_catalog_id();
        if is_basic && self.basic_catalog == BasicCatalog::BuiltIn {
            return Some(Catalog::basic(protocol));
        }
        Some(catalog)
    }

    /// Returns a definition that accepts any properties for each component type that the case uses.
    /// Cases about state and not about schemas expect that of a catalog that they do not spell out.
    fn build_open_components(&self) -> Yaml {
        let mut types = Json::Object(Default::default());
        let mut pending = vec![&self.json];
        while let Some(value) = pending.pop() {
            let component = &value["component"];
            let nested_type = || component.as_object()?.keys().next().map(String::as_str);
            if let Some(name) = component.as_str().or_else(nested_type) {
                types[name] = json!({"additionalProperties": true});
            }
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(|members| members.values()));
        }
        serde_yaml_ng::to_value(types).unwrap()
    }

    /// Returns whether the case turns off the SDK's validation of components.
    pub fn is_lenient(&self) -> bool {
        let is_default_lenient = self.get_str("action") == "process_messages";
        self.json["strictMode"].as_bool().map_or(is_default_lenient, |is_strict| !is_strict)
            && self.json.get("validationConfig").is_none()
    }

    /// Loads the catalogs that the setting `key` names: one, or a list of them.
    pub fn load_catalog_list(&self, key: &str) -> Vec<Catalog> {
        let sources = match self.yaml["args"].get(key).unwrap_or(&self.yaml[key]) {
            Yaml::Sequence(sources) => sources,
            Yaml::Null => &[][..],
            source => std::slice::from_ref(source),
        };
        sources.iter().filter_map(|source| self.load_catalog(source)).collect()
    }

    pub fn load_catalogs(&self) -> Catalogs {
        let keys = ["catalog", "catalogPath", "catalogPaths", "catalogs"];
        let mut loaded: Vec<_> = keys.iter().flat_map(|key| self.load_catalog_list(key)).collect();
        if self.is_lenient() && !self.json.to_string().contains("expectError") {
            for id in OPEN_CATALOG_IDS {
                if loaded.iter().all(|catalog| catalog.id() != id) {
                    let stub = json!({"catalogId": id, "components": self.build_open_components()});
                    loaded.push(parse_catalog(&stub).unwrap());
                }
            }
        }
        let first_id = loaded.first().map(|catalog| catalog.id().to_owned());
        // A v0.8 surface that names no catalog must get the case's own.
        let is_core_suite =
            self.suite.starts_with("core/") && self.get_protocol() != Some(Protocol::V0_8);
        let mut catalogs = if is_core_suite || loaded.is_empty() {
            Catalogs::with_basic(loaded).unwrap()
        } else {
            Catalogs::new(loaded).unwrap()
        };
        let basic_ids = Protocol::ALL.iter().map(|protocol| protocol.basic_catalog_id());
        let mut targets: Vec<_> =
            basic_ids.filter(|id| catalogs.ids().any(|known| known == *id)).collect();
        if targets.is_empty() {
            targets.extend(first_id.as_deref());
        }
        for placeholder in PLACEHOLDER_IDS {
            if catalogs.ids().any(|id| id == placeholder) {
                continue;
            }
            for target in &targets {
                catalogs = catalogs.alias(placeholder, target).unwrap();
            }
        }
        match self.json["demand"].as_str() {
            Some(version) => catalogs.demand(version.parse().unwrap()),
            None => catalogs,
        }
    }

    pub fn create_parser_for(&self, format: &Json) -> Parser {
        Parser::new(parse_format(format).unwrap_or(Format::Json), self.load_catalogs())
            .wrapped(self.get_setting("wrapped") != &json!(false))
    }

    pub fn create_parser(&self) -> Parser {
        self.create_parser_for(self.get_setting("format"))
    }
}

/// Returns the items of a list, none for `null`, or else the one value.
pub fn as_list(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        Json::Null => &[],
        item => std::slice::from_ref(item),
    }
}

pub fn parse_format(name: &Json) -> Option<Format> {
    Some(name.as_str()?.trim_start_matches("direct_").parse().unwrap())
}

pub fn parse_catalog(document: &impl serde::Serialize) -> Result<Catalog, CatalogError> {
    Catalog::from_json(&serde_json::to_string(document).unwrap())
}

pub fn to_document(value: &impl serde::Serialize) -> Document {
    serde_json::to_string(value).unwrap().parse().unwrap()
}

pub fn to_json(value: impl serde::Serialize) -> Json {
    serde_json::to_value(value).unwrap()
}

/// Compares numbers by value, and objects regardless of order.
pub fn ensure_equal(actual: &Json, expected: &Json) -> CaseResult {
    let is_equal = to_document(&json!([actual])) == to_document(&json!([expected]));
    ensure(is_equal, || format!("got {actual}, expected {expected}"))
}

pub fn ensure(condition: bool, format_reason: impl FnOnce() -> String) -> CaseResult {
    if condition { Ok(()) } else { Err(format_reason()) }
}

pub fn get_category_name(category: Category) -> &'static str {
    match category {
        Category::Parse => "ParseError",
        Category::Validation => "ValidationError",
        Category::Catalog => "CatalogError",
    }
}
