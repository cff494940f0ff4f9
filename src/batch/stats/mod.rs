//! What a dataset uses: components, properties, functions, actions, sizes, versions and formats.
//!
//! Names are counted in every message that could be parsed, valid or not, of the first choice.
//! Sizes are those of the valid records, as those of a truncated one would mislead.
//!
//! ```
//! use a2ui_batch::stats::Stats;
//! use a2ui_batch::{Arena, Catalogs, Checker, Record, Turn};
//!
//! let checker = Checker::new(Catalogs::basic());
//! let mut stats = Stats::default();
//! let turns = [Turn::Text(r#"<a2ui>root = Text("Hello")</a2ui>"#)];
//! stats.add_record(&checker, &Arena::new(), &Record::new(&turns));
//! assert_eq!(stats.list_components(), [("Text", 1)]);
//! assert!(stats.compare_with_catalogs(&checker.catalogs).unused_components.contains(&"Button"));
//! ```

mod coverage;
mod json;
mod name_counts;

pub use coverage::Coverage;

use super::checker::Checker;
use super::dedupe::Deduplicator;
use super::evaluation::{FingerprintMode, ObservedRecord};
use super::summary::{Counts, Metric};
use super::verdict::{Status, Verdict};
use crate::evaluate::Inventory;
use crate::input::Record;
use crate::protocol::Protocol;
use bumpalo::Bump;
use name_counts::{NameCounts, NameTable};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The name of each size, and the function that reads it from a verdict.
type Size = (&'static str, fn(&Verdict) -> usize);

const SIZES: [Size; 4] = Verdict::COUNT_FIELDS;

/// The statistics of a dataset.
#[derive(Clone, Debug)]
pub struct Stats {
    counts: Counts,
    protocols: NameCounts,
    formats: NameCounts,
    components: NameCounts,
    /// By component type.
    properties: NameTable<NameCounts>,
    functions: NameCounts,
    actions: NameCounts,
    catalogs: BTreeSet<(Protocol, Arc<str>)>,
    /// One for each of `SIZES`, and then the bytes of the responses.
    sizes: Vec<Metric>,
    counts_by_depth: BTreeMap<usize, usize>,
    fingerprints: Deduplicator,
    fingerprint_count: usize,
}

impl Default for Stats {
    fn default() -> Self {
        let size_names = SIZES.iter().map(|(name, _)| *name).chain(["bytes"]);
        Stats {
            counts: Counts::default(),
            protocols: NameCounts::default(),
            formats: NameCounts::default(),
            components: NameCounts::default(),
            properties: NameTable::default(),
            functions: NameCounts::default(),
            actions: NameCounts::default(),
            catalogs: BTreeSet::new(),
            sizes: size_names.map(Metric::new).collect(),
            counts_by_depth: BTreeMap::new(),
            fingerprints: Deduplicator::default(),
            fingerprint_count: 0,
        }
    }
}

impl Stats {
    /// Checks `record` with `checker`, and counts it. Working memory is allocated in `arena`.
    pub fn add_record<'a>(&mut self, checker: &'a Checker, arena: &'a Bump, record: &Record<'a>) {
        let ObservedRecord { verdict, first_choice, .. } =
            checker.observe_record(arena, record, None, FingerprintMode::Compute);
        self.counts.add_verdict(&verdict);
        if let Some(format) = verdict.format {
            self.formats.add_name(format.name());
        }
        let inventory = first_choice.build_inventory(checker);
        self.add_names(&inventory);
        if let Some(protocol) = verdict.protocol {
            self.protocols.add_name(protocol.name());
            self.add_catalogs(checker, protocol, &inventory);
        }
        if verdict.status != Status::Valid {
            return;
        }
        self.add_sizes(record, &verdict);
        if let Some(fingerprint) = first_choice.get_fingerprint() {
            self.fingerprints.add_fingerprint(fingerprint);
            self.fingerprint_count += 1;
        }
    }

    fn add_names(&mut self, inventory: &Inventory<'_>) {
        for component in &inventory.components {
            self.components.add_name(component.type_name);
            let Some(properties) = self.properties.find_or_add(component.type_name) else {
                continue;
            };
            for member in component.properties.members() {
                if !matches!(member.key, "id" | "component") {
                    properties.add_name(member.key.trim_prefix('@'));
                }
            }
        }
        for name in &inventory.functions {
            self.functions.add_name(name);
        }
        for name in &inventory.actions {
            self.actions.add_name(name);
        }
    }

    fn add_catalogs(&mut self, checker: &Checker, protocol: Protocol, inventory: &Inventory<'_>) {
        let catalogs = &checker.catalogs;
        let named =
            inventory.catalog_ids.iter().filter_map(|id| catalogs.find_catalog(protocol, id));
        // An update does not name the catalog of its surface.
        let default =
            catalogs.iter_compiled(protocol).take(inventory.catalog_ids.is_empty().into());
        for catalog in named.chain(default) {
            // Cloning the id for each record would make the threads contend for its count.
            if !self.catalogs.iter().any(|known| known.0 == protocol && known.1 == catalog.id) {
                self.catalogs.insert((protocol, catalog.id.clone()));
            }
        }
    }

    fn add_sizes(&mut self, record: &Record<'_>, verdict: &Verdict) {
        let turns = record.turns.as_deref().unwrap_or_default();
        let checked_turns = turns.get(record.given..).unwrap_or_default();
        // `None` if messages were stored as JSON, as they have no text to measure.
        let byte_count: Option<usize> =
            checked_turns.iter().map(|turn| turn.text().map(str::len)).sum();
        let counts = SIZES.iter().map(|(_, get_count)| Some(get_count(verdict)));
        for (metric, count) in self.sizes.iter_mut().zip(counts.chain([byte_count])) {
            if let Some(count) = count {
                metric.add_value(count as f64);
            }
        }
        *self.counts_by_depth.entry(verdict.depth).or_default() += 1;
    }

    /// Adds the records of `other`.
    pub fn merge(&mut self, other: Stats) {
        self.counts.add_counts(other.counts);
        self.protocols.add_counts(other.protocols);
        self.formats.add_counts(other.formats);
        self.components.add_counts(other.components);
        self.properties.merge(other.properties, NameCounts::add_counts);
        self.functions.add_counts(other.functions);
        self.actions.add_counts(other.actions);
        self.catalogs.extend(other.catalogs);
        for (metric, other_metric) in self.sizes.iter_mut().zip(other.sizes) {
            metric.merge(other_metric);
        }
        for (depth, count) in other.counts_by_depth {
            *self.counts_by_depth.entry(depth).or_default() += count;
        }
        self.fingerprints.merge_seen(other.fingerprints);
        self.fingerprint_count += other.fingerprint_count;
    }

    /// Returns the number of records with each status.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Returns the number of distinct fingerprints among the valid records.
    pub fn distinct_count(&self) -> usize {
        self.fingerprints.distinct_count()
    }

    /// Returns the number of records that [`dedupe`](crate::dedupe) would drop.
    pub fn duplicate_count(&self) -> usize {
        self.fingerprint_count - self.distinct_count()
    }

    /// Returns each protocol version with its number of records. In this and the other lists of
    /// names, the most frequent is first.
    pub fn list_protocols(&self) -> Vec<(&str, usize)> {
        self.protocols.list_by_frequency()
    }

    /// Returns each format with its number of records.
    pub fn list_formats(&self) -> Vec<(&str, usize)> {
        self.formats.list_by_frequency()
    }

    /// Returns each component type with its number of definitions.
    pub fn list_components(&self) -> Vec<(&str, usize)> {
        self.components.list_by_frequency()
    }

    /// Returns each property of `component_type`, without any `@`, with its number of uses.
    pub fn list_properties(&self, component_type: &str) -> Vec<(&str, usize)> {
        self.properties.get(component_type).map_or(Vec::new(), NameCounts::list_by_frequency)
    }

    /// Returns each function with its number of calls.
    pub fn list_functions(&self) -> Vec<(&str, usize)> {
        self.functions.list_by_frequency()
    }

    /// Returns the name of each action's event or function, with its number of uses.
    pub fn list_actions(&self) -> Vec<(&str, usize)> {
        self.actions.list_by_frequency()
    }

    /// Returns the distributions of the `turns`, `messages`, `components`, `depth` and response
    /// `bytes` of the valid records.
    pub fn sizes(&self) -> &[Metric] {
        &self.sizes
    }

    /// Returns each depth with its number of valid records, the smallest first.
    pub fn iter_depths(&self) -> impl Iterator<Item = (usize, usize)> {
        self.counts_by_depth.iter().map(|(depth, count)| (*depth, *count))
    }
}
