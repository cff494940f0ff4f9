//! `convert`: every row unchanged, except that the model's blocks are in another format or version.

use crate::cli::console::{Console, ExitStatus, NO_UI_NOTE, OutputStyle, print_note};
use crate::cli::options::{InputOptions, ProtocolOptions};
use crate::cli::run_loop::{RowOutput, run_row_job};
use crate::convert::{Conversion, ConversionReport, Converter};
use crate::{Format, Protocol, Record};
use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::collections::BTreeMap;

#[derive(clap::Args)]
pub struct Convert {
    /// The format to write [default with --to-protocol: that of each row]
    #[arg(long, value_name = "FORMAT", required_unless_present = "to_protocol",
        value_parser = PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name())).try_map(|name| name.parse::<Format>()))]
    to: Option<Format>,
    /// Migrate the messages to this later version: v0.9, v1.0 or 1.0
    #[arg(long, value_name = "VERSION")]
    to_protocol: Option<Protocol>,
    /// Convert a row although content is dropped or changed, and report what
    #[arg(long)]
    allow_loss: bool,
    /// Changes nothing, as the rows are JSON Lines already
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
}

impl RowOutput<Totals> {
    fn add_report(&mut self, record: &Record<'_>, report: &ConversionReport) {
        let totals = &mut self.extra;
        match &report.conversion {
            Conversion::Done(protocol) => {
                totals.converted_count += 1;
                if let Some(read_as) = report.read_back_protocol.filter(|it| it != protocol) {
                    *totals.version_change_counts.entry((*protocol, read_as)).or_default() += 1;
                }
            }
            Conversion::Unchanged => totals.unchanged_count += 1,
            Conversion::NoUi => totals.no_ui_count += 1,
            Conversion::Refused(reason) => {
                self.notes.push(format!("{}: not converted: {reason}", record.name()));
                totals.failed_count += 1;
            }
        }
        totals.old_bytes += report.old_bytes;
        totals.new_bytes += report.new_bytes;
        totals.lossy_count += usize::from(!report.losses.is_empty());
        for loss in &report.losses {
            self.notes.push(format!("{}: converted with loss: {loss}", record.name()));
        }
        if let Some(note) = &report.portability_note {
            self.notes.push(format!("{}: converted, but {}", record.name(), note.message));
        }
    }
}

#[derive(Default)]
struct Totals {
    converted_count: usize,
    /// How many of the converted rows lost content.
    lossy_count: usize,
    unchanged_count: usize,
    failed_count: usize,
    no_ui_count: usize,
    /// The size of the model's turns in the converted rows.
    old_bytes: usize,
    new_bytes: usize,
    /// The converted rows that are read back as another version, by their own version and that.
    version_change_counts: BTreeMap<(Protocol, Protocol), usize>,
}

impl Totals {
    fn merge(&mut self, other: &Totals) {
        self.converted_count += other.converted_count;
        self.lossy_count += other.lossy_count;
        self.unchanged_count += other.unchanged_count;
        self.failed_count += other.failed_count;
        self.no_ui_count += other.no_ui_count;
        self.old_bytes += other.old_bytes;
        self.new_bytes += other.new_bytes;
        for (versions, count) in &other.version_change_counts {
            *self.version_change_counts.entry(*versions).or_default() += count;
        }
    }

    fn has_ui(&self) -> bool {
        self.converted_count + self.unchanged_count + self.failed_count > 0
    }
}

impl Convert {
    pub fn run(self) -> Result<ExitStatus> {
        if self.to_protocol == Some(Protocol::V0_8) {
            bail!("--to-protocol: no version is earlier than v0.8; use v0.9, v1.0 or 1.0");
        }
        let checker = self.protocol.build_checker()?;
        let mut input = self.input.build_input(&checker.catalogs)?;
        input.whole_rows = true;
        let mut converter = Converter::with_targets(checker, self.to, self.to_protocol);
        converter.allows_loss = self.allow_loss;
        let mut console = Console::new(&input, OutputStyle::Raw);
        let mut totals = Totals::default();
        run_row_job(
            &mut console,
            &input,
            self.input.threads,
            |arena, record, output: &mut RowOutput<Totals>| {
                let convert = |rows: &mut _| converter.convert_and_report(arena, record, rows);
                let report = output.rows.add_record(record, convert);
                output.add_report(record, &report);
            },
            |_| 0,
            |batch_totals, _| {
                totals.merge(&batch_totals);
                Ok(())
            },
        )?;
        if console.was_stopped_early() {
            return Ok(console.finish_run(ExitStatus::from_passed(totals.failed_count == 0)));
        }
        let passed = totals.failed_count == 0 && totals.has_ui();
        let status = console.finish_run(ExitStatus::from_passed(passed));
        self.print_totals(&totals);
        if !totals.has_ui() && status == ExitStatus::Failed {
            print_note(NO_UI_NOTE);
        }
        Ok(status)
    }

    fn print_totals(&self, totals: &Totals) {
        let &Totals { converted_count, lossy_count, unchanged_count, failed_count, .. } = totals;
        let &Totals { no_ui_count, old_bytes, new_bytes, .. } = totals;
        let names = [self.to_protocol.map(Protocol::name), self.to.map(Format::name)];
        let target = names.into_iter().flatten().collect::<Vec<_>>().join(" ");
        print_note(&format!("{converted_count} row(s) in {target}, {failed_count} not converted"));
        if lossy_count > 0 {
            print_note(&format!("{lossy_count} row(s) lost content"));
        }
        if unchanged_count > 0 {
            print_note(&format!(
                "{unchanged_count} other row(s) were in {target} already, and were printed unchanged"
            ));
        }
        if no_ui_count > 0 {
            print_note(&format!("{no_ui_count} row(s) hold no UI, and were printed unchanged"));
        }
        if old_bytes > 0 {
            let percentage = 100.0 * new_bytes as f64 / old_bytes as f64;
            print_note(&format!(
                "size of the converted responses: {old_bytes} bytes before, {new_bytes} after ({percentage:.1}%)"
            ));
        }
        for ((own, read_as), count) in &totals.version_change_counts {
            print_note(&format!(
                "{count} row(s) in {own} name no catalog that only {own} has, so they are read \
                 back as {read_as}, with the same UI; --protocol {own} reads them as {own}"
            ));
        }
    }
}
