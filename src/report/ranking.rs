//! The ranked table of groups, which the terminal, Markdown and HTML all show.

use super::number::{format_interval, format_number, format_percentage, format_score};
use super::table::{Alignment, Table};
use crate::batch::{LabelFields, Metric, RankedGroup, RecordStatistics, Status, Summary};
use crate::diagnostic::escape_and_truncate;

/// How many groups a table lists. The JSON summary has all.
const MAX_GROUP_COUNT: usize = 500;

/// How many error codes a row names.
const TOP_ERROR_COUNT: usize = 3;

pub(super) struct Ranking<'s> {
    /// The groups that have a row in `table`, in the same order.
    pub groups: Vec<RankedGroup<'s>>,
    /// The first columns are the rank, the name and the valid rate.
    pub table: Table,
    /// Sentences that explain the table.
    pub notes: Vec<String>,
}

impl<'s> Ranking<'s> {
    /// Ranks the groups of `summary`, whose labels were read from `fields`. If it has no group, the
    /// table has one row for all records.
    pub fn new(summary: &'s Summary, fields: &LabelFields) -> Self {
        let mut groups = summary.rank_groups();
        let omitted_count = groups.len().saturating_sub(MAX_GROUP_COUNT);
        groups.truncate(MAX_GROUP_COUNT);
        if groups.is_empty() {
            groups.push(RankedGroup {
                rank: 1,
                name: "all",
                values: &[],
                statistics: summary.total(),
            });
        }
        // One k for all groups, so that the column can be compared.
        let k = groups.iter().filter_map(|group| group.statistics.max_k()).min();
        let mut table = create_table(summary, fields, k);
        table.rows.extend(groups.iter().map(|group| format_row(summary, group, k)));

        let mut notes = vec![describe_intervals(summary, fields)];
        if let Some(k) = k
            && groups.iter().any(|group| group.statistics.max_k() > Some(k))
        {
            notes.push(format!("pass@{k} is shown as some task has no more than {k} sample(s)."));
        }
        if omitted_count > 0 {
            notes.push(format!("{omitted_count} more group(s) are listed only by --summary."));
        }
        Ranking { groups, table, notes }
    }
}

fn create_table(summary: &Summary, fields: &LabelFields, k: Option<usize>) -> Table {
    let group_fields: Vec<_> = fields.group_by.iter().map(|field| field.as_str()).collect();
    let group_heading = if group_fields.is_empty() { "group" } else { &group_fields.join(" / ") };
    let mut table = Table::default();
    table.add_column("rank", Alignment::Right);
    table.add_column(escape_and_truncate(group_heading), Alignment::Left);
    table.add_column("valid rate", Alignment::Right);
    table.add_column("95% interval", Alignment::Right);
    table.add_column("valid", Alignment::Right);
    if let Some(k) = k {
        table.add_column(format!("pass@{k}"), Alignment::Right);
    }
    table.add_column("mean score", Alignment::Right);
    for metric in summary.total().metrics() {
        table.add_column(format!("mean {}", escape_and_truncate(metric.name())), Alignment::Right);
    }
    table.add_column("most frequent failures", Alignment::Left);
    table
}

fn format_row(summary: &Summary, group: &RankedGroup<'_>, k: Option<usize>) -> Vec<String> {
    let statistics = group.statistics;
    let mut cells = vec![
        group.rank.to_string(),
        escape_and_truncate(group.name),
        format_percentage(statistics.valid_rate()),
        format_interval(statistics.valid_rate_interval()),
        format!("{} of {}", statistics.valid_count(), statistics.counts().records()),
    ];
    cells.extend(k.map(|k| format_percentage(statistics.pass_at_k(k))));
    cells.push(format_score(statistics.mean_score()));
    for name in summary.total().metrics().iter().map(Metric::name) {
        let metric = statistics.metrics().iter().find(|metric| metric.name() == name);
        cells.push(format_number(metric.and_then(Metric::mean)));
    }
    cells.push(format_top_failures(summary, statistics));
    cells
}

/// Returns the most frequent reasons why a record of `statistics` is not valid, each with its count.
fn format_top_failures(summary: &Summary, statistics: &RecordStatistics) -> String {
    let counts = statistics.counts();
    let errors = statistics.codes().into_iter().filter(|(code, _)| !summary.is_only_warning(*code));
    let mut failures: Vec<_> = errors.map(|(code, count)| (code.name(), count)).collect();
    let expected_no_ui_count = statistics.valid_count() - counts.of(Status::Valid);
    failures.push((Status::NoUi.name(), counts.of(Status::NoUi) - expected_no_ui_count));
    failures.push((Status::Unreadable.name(), counts.of(Status::Unreadable)));
    failures.retain(|(_, count)| *count > 0);
    failures.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    failures.truncate(TOP_ERROR_COUNT);
    let texts: Vec<_> = failures.iter().map(|(name, count)| format!("{name} {count}")).collect();
    texts.join(", ")
}

fn describe_intervals(summary: &Summary, fields: &LabelFields) -> String {
    let task_count = summary.total().task_count();
    match &fields.sample_field {
        Some(field) if task_count > 0 => format!(
            "Wilson intervals, clustered by {} ({task_count} task{}).",
            escape_and_truncate(field.as_str()),
            if task_count == 1 { "" } else { "s" }
        ),
        _ if summary.counts_turns => {
            "Wilson intervals, with every turn taken as independent.".into()
        }
        _ => "Wilson intervals, with every record taken as independent.".into(),
    }
}
