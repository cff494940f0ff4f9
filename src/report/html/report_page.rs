//! The page of `check --report`: all counts, the ranked groups, and example records.

use super::sampler::{MAX_EXAMPLES_PER_CATEGORY, Sampler};
use super::{PageHeader, render_page};
use crate::batch::{LabelFields, Summary};
use crate::catalog::Catalogs;
use crate::report::number::{format_interval, format_percentage, format_score};
use crate::report::ranking::Ranking;
use crate::report::table::Alignment;
use serde_json::{Value as Json, json};
use std::collections::HashMap;

const TOP_DIAGNOSTIC_COUNT: usize = 8;

/// Returns the report on `summary`, whose labels were read from `fields`.
///
/// # Errors
/// Fails if a template cannot be rendered.
pub fn render_report(
    header: &PageHeader<'_>,
    summary: &Summary,
    fields: &LabelFields,
    catalogs: &Catalogs,
    sampler: &Sampler,
) -> Result<String, minijinja::Error> {
    let total = summary.total();
    let ranking = Ranking::new(summary, fields);
    let group_indices: HashMap<_, _> =
        ranking.groups.iter().enumerate().map(|(index, group)| (group.values, index)).collect();
    let examples = sampler.list_examples().into_iter().map(|example| {
        json!({"record": example.view, "group_index": group_indices.get(&example.group[..])})
    });
    let top_diagnostics = summary.faults().into_iter().take(TOP_DIAGNOSTIC_COUNT);
    let top_diagnostics =
        top_diagnostics.map(|(code, subject, count)| (code.name(), subject, count));
    let codes = summary.codes().into_iter().map(|(code, count)| {
        let is_warning = summary.is_only_warning(code);
        json!({"name": code.name(), "count": count, "is_warning": is_warning, "meaning": code.meaning()})
    });
    let data = json!({
        "catalogs": Vec::from_iter(catalogs.ids()),
        "record_count": summary.records(),
        "unit": if summary.counts_turns { "turns" } else { "records" },
        "valid_count": total.valid_count(),
        "valid_rate": format_percentage(total.valid_rate()),
        "interval": format_interval(total.valid_rate_interval()),
        "mean_score": format_score(total.mean_score()),
        "pass_rate": format_percentage(summary.pass_rate()),
        "rated_count": summary.counts().judged(summary.requires_ui),
        "ranking": (!fields.is_empty()).then(|| build_ranking_data(&ranking)),
        "has_groups": !fields.group_by.is_empty(),
        "codes": Vec::from_iter(codes),
        "top_diagnostics": Vec::from_iter(top_diagnostics),
        "max_examples": MAX_EXAMPLES_PER_CATEGORY,
        "examples": Vec::from_iter(examples),
    });
    render_page("report.html", header, summary, data)
}

/// Returns the table of `ranking`, with the position of each interval on a shared axis.
fn build_ranking_data(ranking: &Ranking<'_>) -> Json {
    let intervals: Vec<_> =
        ranking.groups.iter().map(|it| it.statistics.valid_rate_interval()).collect();
    // The axis starts at a multiple of 20%, so that its five ticks are whole percentages.
    let min_bound = intervals.iter().flatten().map(|it| it.lower).fold(0.99, f64::min);
    let axis_start = (min_bound * 5.0).floor() * 20.0;
    let axis_length = 100.0 - axis_start;
    let find_position =
        |rate: f64| format!("{:.2}", (100.0 * rate - axis_start) / axis_length * 100.0);

    let rows = ranking.groups.iter().zip(intervals).zip(&ranking.table.rows);
    let rows = rows.map(|((group, interval), cells)| {
        let codes = group.statistics.codes().into_iter();
        let code_counts = codes.map(|(code, count)| (code.name().to_owned(), Json::from(count)));
        json!({
            "cells": cells,
            "lower": interval.map(|interval| find_position(interval.lower)),
            "upper": interval.map(|interval| find_position(interval.upper)),
            "rate": group.statistics.valid_rate().map(find_position),
            "code_counts": Json::Object(code_counts.collect()).to_string(),
        })
    });
    let columns = ranking.table.columns.iter().map(|(heading, alignment)| {
        json!({"heading": heading, "is_numeric": *alignment == Alignment::Right})
    });
    let ticks =
        (0..=4).map(|index| format!("{:.0}%", axis_start + axis_length * f64::from(index) / 4.0));
    json!({
        "columns": Vec::from_iter(columns),
        "rows": Vec::from_iter(rows),
        "ticks": Vec::from_iter(ticks),
        "notes": ranking.notes,
    })
}
