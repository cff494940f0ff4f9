//! `dedupe` and `stats`.

use super::create_value_error;
use crate::checker::NativeChecker;
use crate::run::{Items, run_items};
use a2ui_batch::Fingerprint;
use a2ui_batch::dedupe::{Deduplicator, NoFingerprint, Occurrence};
use a2ui_batch::report::stats::format_stats;
use a2ui_batch::stats::Stats;
use pyo3::prelude::*;

/// The indices of the items of each class.
#[derive(Default, IntoPyObject)]
pub struct Classification {
    kept: Vec<usize>,
    duplicates: Vec<usize>,
    excluded: Vec<usize>,
    failed: Vec<usize>,
    failed_against: Vec<usize>,
}

/// Passes the index and the fingerprint of each of `items` to `consume`, in order.
fn visit_fingerprints(
    native_checker: &NativeChecker,
    items: &Items<'_>,
    mut consume: impl FnMut(usize, Result<Fingerprint, NoFingerprint>),
) -> PyResult<()> {
    let mut index = 0;
    run_items(
        items,
        &native_checker.build_input(),
        |arena, record| native_checker.checker.compute_fingerprint(arena, record),
        |fingerprint| {
            consume(index, fingerprint);
            index += 1;
            Ok(())
        },
    )
}

/// Classifies `items` by what they display. `against` is a test set, with the checker that reads it.
#[pyfunction]
pub fn classify_duplicates(
    native_checker: &NativeChecker,
    items: Items<'_>,
    against: Option<(PyRef<'_, NativeChecker>, Items<'_>)>,
) -> PyResult<Classification> {
    let mut deduplicator = Deduplicator::default();
    let mut classes = Classification::default();
    if let Some((test_checker, test_items)) = against {
        let mut has_ui = false;
        visit_fingerprints(&test_checker, &test_items, |index, result| match result {
            Ok(fingerprint) => {
                deduplicator.exclude_fingerprint(fingerprint);
                has_ui = true;
            }
            Err(NoFingerprint::Failed(_)) => classes.failed_against.push(index),
            Err(NoFingerprint::NoUi) => {}
        })?;
        if !has_ui {
            return Err(create_value_error("no item of `against` is valid and has UI"));
        }
    }
    visit_fingerprints(native_checker, &items, |index, result| {
        match result.map(|fingerprint| deduplicator.add_fingerprint(fingerprint)) {
            Ok(Occurrence::First) | Err(NoFingerprint::NoUi) => classes.kept.push(index),
            Ok(Occurrence::Duplicate) => classes.duplicates.push(index),
            Ok(Occurrence::Excluded) => classes.excluded.push(index),
            Err(NoFingerprint::Failed(_)) => {
                classes.kept.push(index);
                classes.failed.push(index);
            }
        }
    })?;
    Ok(classes)
}

/// Returns the statistics of `items` as JSON and as text.
#[pyfunction]
pub fn compute_stats(
    native_checker: &NativeChecker,
    items: Items<'_>,
) -> PyResult<(String, String)> {
    let checker = &native_checker.checker;
    let mut stats = Stats::default();
    run_items(
        &items,
        &native_checker.build_input(),
        |arena, record| {
            let mut record_stats = Stats::default();
            record_stats.add_record(checker, arena, record);
            record_stats
        },
        |record_stats| {
            stats.merge(record_stats);
            Ok(())
        },
    )?;
    let mut json = String::new();
    stats.write_json(&checker.catalogs, &mut json);
    Ok((json, format_stats(&stats, &checker.catalogs)))
}
