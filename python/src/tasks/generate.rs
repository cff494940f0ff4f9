//! `generate`.

use super::create_value_error;
use crate::checker::NativeChecker;
use a2ui_batch::generate::{GenerateOptions, ResponseGenerator};
use a2ui_batch::{Format, Interface};
use pyo3::prelude::*;
use std::num::NonZeroUsize;

/// Returns `count` rows as JSON Lines, and the notes that the command prints.
#[pyfunction]
pub fn generate_rows(
    py: Python<'_>,
    native_checker: &NativeChecker,
    count: u64,
    seed: u64,
    invalid_rate: f64,
    threads: Option<NonZeroUsize>,
) -> PyResult<(String, Vec<String>)> {
    let checker = &native_checker.checker;
    let mut options = GenerateOptions::default();
    options.format = checker.format.unwrap_or(Format::Json);
    options.seed = seed;
    options.invalid_rate = invalid_rate;
    py.detach(|| {
        let generator = ResponseGenerator::new(checker.catalogs.clone(), options)
            .map_err(create_value_error)?;
        let mut lines = String::new();
        generator.write_rows(count, threads, |rows| {
            lines.push_str(rows);
            Python::attach(|py| py.check_signals())
        })?;
        Ok((lines, generator.list_notes(Interface::Python)))
    })
}
