//! Compares the names that a dataset uses with those that its catalogs declare.

use super::Stats;
use crate::catalog::{Catalogs, CompiledCatalog};
use std::collections::{BTreeMap, BTreeSet};

/// The keys that the protocol gives every component. They are not reported as unused.
const COMMON_PROPERTIES: [&str; 6] =
    ["id", "component", "accessibility", "catalogId", "metadata", "weight"];

/// How much of its catalogs a dataset uses. Each list is sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage<'s> {
    /// The ids of the catalogs that the records use.
    pub catalog_ids: Vec<&'s str>,
    /// The component types that these declare, and that no record has.
    pub unused_components: Vec<&'s str>,
    /// Each component type that is used, with its declared properties that are not, if it has any.
    pub unused_properties: Vec<(&'s str, Vec<&'s str>)>,
    /// The functions that these declare, and that no record calls.
    pub unused_functions: Vec<&'s str>,
    /// The component types that records have, and that none of these declares.
    pub undeclared_components: Vec<&'s str>,
}

impl Stats {
    /// Compares the dataset with those of `catalogs` that its records use.
    pub fn compare_with_catalogs<'s>(&'s self, catalogs: &'s Catalogs) -> Coverage<'s> {
        let find_catalog = |(protocol, id): &(_, std::sync::Arc<str>)| {
            catalogs.iter_compiled(*protocol).find(|catalog| catalog.id == *id)
        };
        let used_catalogs: Vec<_> = self.catalogs.iter().filter_map(find_catalog).collect();
        let declared_components = collect_declared_properties(&used_catalogs);
        let functions = used_catalogs.iter().flat_map(|catalog| &catalog.functions.names);
        let unused_functions = functions.filter(|name| self.functions.get(name).is_none());
        let used_components = self.list_components().into_iter().map(|(name, _)| name);

        let mut coverage = Coverage {
            catalog_ids: sort_names(used_catalogs.iter().map(|catalog| &*catalog.id)),
            unused_functions: sort_names(unused_functions.map(|name| &**name)),
            undeclared_components: sort_names(
                used_components.filter(|name| !declared_components.contains_key(name)),
            ),
            ..Coverage::default()
        };
        for (type_name, declared) in declared_components {
            let Some(used) = self.properties.get(type_name) else {
                coverage.unused_components.push(type_name);
                continue;
            };
            let unused: Vec<_> = declared.into_iter().filter(|it| used.get(it).is_none()).collect();
            if !unused.is_empty() {
                coverage.unused_properties.push((type_name, unused));
            }
        }
        coverage
    }
}

/// Returns the properties of each component type that any of `catalogs` declares.
fn collect_declared_properties<'c>(
    catalogs: &[&'c CompiledCatalog],
) -> BTreeMap<&'c str, BTreeSet<&'c str>> {
    let mut declared = BTreeMap::<_, BTreeSet<_>>::new();
    for catalog in catalogs {
        for definition in
            catalog.components.names.iter().filter_map(|it| catalog.components.get(it))
        {
            let names = definition.table.iter().map(|(name, _)| name.trim_prefix('@'));
            let own_names = names.filter(|name| !COMMON_PROPERTIES.contains(name));
            declared.entry(&*definition.name).or_default().extend(own_names);
        }
    }
    declared
}

fn sort_names<'n>(names: impl Iterator<Item = &'n str>) -> Vec<&'n str> {
    BTreeSet::from_iter(names).into_iter().collect()
}
