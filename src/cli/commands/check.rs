//! `check`: a verdict for every record.

use crate::cli::console::{Console, ExitStatus, OutputStyle, print_note};
use crate::cli::evaluation_options::{EvaluationOptions, verify_assertions_applied};
use crate::cli::options::{InputOptions, ProtocolOptions, StreamingOptions};
use crate::cli::output_files::{OutputBuffers, OutputOptions};
use crate::cli::run_loop::{VerdictOutput, run_verdict_job};
use crate::cli::summary_options::{FieldFlags, FoundFields, SummaryOptions, report_missing_labels};
use crate::cli::value_parsers::parse_fraction;
use crate::{AssertionUsage, Code, Record, Status, Summary, Verdict};
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Check {
    /// Print one JSON verdict per record, and nothing else
    #[arg(long)]
    json: bool,
    /// Print only the summary
    #[arg(short, long, conflicts_with = "json")]
    quiet: bool,
    /// Also resolve each surface, and warn about valid UI that displays incorrectly
    #[arg(long)]
    lint: bool,
    /// Feed each response to the streaming parser, one chunk at a time
    #[arg(long)]
    stream: bool,
    /// Make this warning an error; a lint's code turns --lint on (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    deny: Vec<Code>,
    /// Drop this warning (repeatable)
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    allow: Vec<Code>,
    /// Fail a record that neither creates nor changes any UI
    #[arg(long)]
    require_ui: bool,
    /// Pass if the pass rate is at least this, such as 0.95 or 95%
    #[arg(long, value_name = "RATE", value_parser = parse_fraction)]
    min_valid: Option<f64>,
    /// Print every diagnostic, and not only the first few of one that repeats
    #[arg(long, conflicts_with_all = ["json", "quiet"])]
    all_diagnostics: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
    #[command(flatten)]
    streaming: StreamingOptions,
    #[command(flatten)]
    evaluation: EvaluationOptions,
    #[command(flatten)]
    summary: SummaryOptions,
    #[command(flatten)]
    outputs: OutputOptions,
}

/// What a worker collects for `check` in addition to text and counts.
#[derive(Default)]
struct CheckOutput {
    files: OutputBuffers,
    found_fields: FoundFields,
}

impl Check {
    pub fn run(mut self, command_line: &str) -> Result<ExitStatus> {
        self.json |= self.evaluation.adds_json_fields();
        let mut checker = self.protocol.build_checker()?;
        let mut input = self.input.build_input(&checker.catalogs)?;
        checker.lint = self.lint;
        checker.requires_ui = self.require_ui;
        for code in &self.deny {
            checker.deny_warning(*code).map_err(anyhow::Error::msg).context("--deny")?;
        }
        self.evaluation.configure_checker(&mut checker, &mut input)?;
        for code in &self.allow {
            checker.allow_warning(*code).context("--allow")?;
        }
        self.outputs.configure_input(&mut input);
        let label_fields = self.summary.build_label_fields(&mut input);
        if self.stream || self.streaming.has_any_flag() {
            checker = self.streaming.build_replayer(checker).into_checker();
        }
        let input_paths = input.files().chain(self.protocol.iter_catalog_paths());
        let input_paths = input_paths.chain(self.evaluation.get_assertions_path());
        let (collector, mut files) = self.outputs.create_files(
            &input,
            input_paths,
            &checker,
            &label_fields,
            self.require_ui,
        )?;
        let mut console = Console::new(&input, OutputStyle::from_json_flag(self.json));
        console.ignores_broken_pipe = self.outputs.writes_files() || self.min_valid.is_some();
        let mut summary = Summary::default();
        summary.requires_ui = self.require_ui;
        summary.counts_turns = self.evaluation.per_turn;
        let field_flags = FieldFlags::new(&input);
        let assertion_usage = AssertionUsage::new(checker.assertions.as_ref());
        let mut found_fields = FoundFields::default();
        run_verdict_job(
            &mut console,
            &input,
            self.input.threads,
            &mut summary,
            |arena, record, sink| {
                let (whole, turns);
                let verdicts = if self.evaluation.per_turn {
                    turns = checker.check_each_turn(arena, record);
                    &turns[..]
                } else {
                    whole = checker.check_record(arena, record);
                    std::slice::from_ref(&whole)
                };
                let output = &mut sink.output;
                if label_fields.is_empty() {
                    for verdict in verdicts {
                        output.summary.add(verdict);
                    }
                } else {
                    let labels = label_fields.read_labels(&input, record);
                    output.summary.add_turns(verdicts, labels);
                }
                for verdict in verdicts {
                    self.write_verdict(record, verdict, output);
                }
                let CheckOutput { files, found_fields } = &mut output.extra;
                field_flags.mark_found_fields(record, found_fields);
                assertion_usage.mark_record(record);
                collector.collect_record(record, verdicts, files);
            },
            |output: CheckOutput, overflow| {
                found_fields.merge(output.found_fields);
                files.write_batch(&collector, output.files, overflow)
            },
        )?;
        field_flags.report_missing_fields(&found_fields);
        report_missing_labels(&summary, &label_fields);
        if !console.was_stopped_early() {
            console.clear_progress();
            verify_assertions_applied(&assertion_usage)?;
        }
        // If an input is missing, the files would be incomplete without any sign of it.
        if !console.has_failed_source() {
            files.commit_all(&collector, &summary, &checker.catalogs, command_line)?;
        } else if self.outputs.writes_files() {
            print_note("no file was written, as an input could not be read");
        }
        let status = match self.min_valid {
            Some(min_rate) => check_pass_rate(&summary, min_rate),
            None => ExitStatus::from_passed(summary.passed()),
        };
        if !self.json {
            console.print_labelled_summary(&summary, &label_fields)?;
        }
        Ok(console.finish_with_summary(&summary, status))
    }

    #[inline]
    fn write_verdict(
        &self,
        record: &Record<'_>,
        verdict: &Verdict,
        output: &mut VerdictOutput<CheckOutput>,
    ) {
        if self.json {
            verdict.write_json(record, &mut output.text);
            output.text.push('\n');
        } else if self.all_diagnostics {
            output.unknown_layouts.write_or_collect(record, verdict, &mut output.text);
        } else if !self.quiet {
            output.write_diagnostic_examples(record, verdict);
        }
    }
}

/// Passes if a record has UI and the pass rate reaches `min_rate`. Prints a note if it is lower.
fn check_pass_rate(summary: &Summary, min_rate: f64) -> ExitStatus {
    let Some(rate) = summary.pass_rate() else { return ExitStatus::from_passed(summary.passed()) };
    if rate < min_rate {
        print_note(&format!("the pass rate {rate:.4} is below --min-valid {min_rate}"));
        return ExitStatus::Failed;
    }
    ExitStatus::from_passed(summary.count(Status::NoUi) < summary.records())
}
