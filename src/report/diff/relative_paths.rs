//! Finds which file of one run corresponds to which file of another.
//!
//! A verdict names its file but not the directory that was checked. Each run's root is therefore
//! inferred, as the directory under which the most relative paths of the two runs agree.

use super::StoredVerdict;
use std::collections::{HashMap, HashSet};

/// How far above the directory that all files of a run share its root may be.
const MAX_ROOT_HEIGHT: usize = 16;

/// For each source of a run, its path components below the root.
pub(super) type RelativePaths<'s> = HashMap<&'s str, Vec<&'s str>>;

/// Returns the relative paths of `old` and of `new`. If each has one file, both paths are empty.
pub(super) fn find_relative_paths<'s>(
    old: &'s [StoredVerdict],
    new: &'s [StoredVerdict],
) -> [RelativePaths<'s>; 2] {
    let mut runs = [old, new].map(split_sources);
    if runs.iter().all(|paths| paths.len() == 1) {
        return runs.map(|paths| paths.into_keys().map(|source| (source, Vec::new())).collect());
    }
    let [old_paths, new_paths] = &runs;
    let new_depths = list_root_depths(new_paths);
    let mut best_depths = [0, 0];
    let mut best_match_count = 0;
    for old_depth in list_root_depths(old_paths) {
        let old_suffixes: HashSet<_> = old_paths.values().map(|path| &path[old_depth..]).collect();
        for new_depth in new_depths.clone() {
            let new_suffixes = new_paths.values().map(|path| &path[new_depth..]);
            let match_count = new_suffixes.filter(|suffix| old_suffixes.contains(suffix)).count();
            if match_count > best_match_count {
                best_match_count = match_count;
                best_depths = [old_depth, new_depth];
            }
        }
    }
    for (paths, depth) in runs.iter_mut().zip(best_depths) {
        for path in paths.values_mut() {
            path.drain(..depth);
        }
    }
    runs
}

/// Returns the components of each distinct source. The run may be from another operating system.
fn split_sources(verdicts: &[StoredVerdict]) -> RelativePaths<'_> {
    let mut paths = HashMap::new();
    for StoredVerdict { source, .. } in verdicts {
        paths.entry(source.as_str()).or_insert_with(|| {
            source.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect()
        });
    }
    paths
}

/// Returns the number of components of each directory that could be the root of `paths`.
fn list_root_depths(paths: &RelativePaths<'_>) -> std::ops::RangeInclusive<usize> {
    let directories = paths.values().map(|path| &path[..path.len().saturating_sub(1)]);
    let shared_directory = directories.reduce(|shared, directory| {
        let length = shared.iter().zip(directory).take_while(|(a, b)| a == b).count();
        &shared[..length]
    });
    let max_depth = shared_directory.map_or(0, <[_]>::len);
    max_depth.saturating_sub(MAX_ROOT_HEIGHT)..=max_depth
}
