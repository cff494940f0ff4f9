//! `stats`: one summary of what a dataset uses.

use crate::Status;
use crate::batch::Sink;
use crate::cli::console::{Console, ExitStatus, NO_UI_NOTE, OutputStyle, print_note};
use crate::cli::options::{InputOptions, ProtocolOptions};
use crate::cli::run_loop::run_job;
use crate::report::stats::format_stats;
use crate::stats;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Stats {
    /// Print one line of JSON, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
}

impl Stats {
    pub fn run(self) -> Result<ExitStatus> {
        let checker = self.protocol.build_checker()?;
        let input = self.input.build_input(&checker.catalogs)?;
        let mut console = Console::new(&input, OutputStyle::from_json_flag(self.json));
        let mut stats = stats::Stats::default();
        run_job(
            &mut console,
            &input,
            self.input.threads,
            |arena, record, sink: &mut Sink<stats::Stats>| {
                sink.output.add_record(&checker, arena, record);
            },
            |_| 0,
            |_, batch_stats, _| {
                stats.merge(batch_stats);
                Ok(())
            },
        )?;
        console.clear_progress();
        if self.json {
            let mut json = String::new();
            stats.write_json(&checker.catalogs, &mut json);
            console.print_output(json + "\n")?;
        } else {
            console.print_output(format_stats(&stats, &checker.catalogs))?;
        }
        let counts = stats.counts();
        let has_ui = counts.of(Status::Valid) + counts.of(Status::Invalid) > 0;
        let unreadable_count = counts.of(Status::Unreadable);
        let status = console.finish_run(ExitStatus::from_passed(has_ui && unreadable_count == 0));
        if status == ExitStatus::Failed && unreadable_count > 0 {
            print_note(&format!(
                "the statistics omit {unreadable_count} unreadable record(s); `a2ui-batch check` \
                shows the error of each"
            ));
        } else if status == ExitStatus::Failed {
            print_note(NO_UI_NOTE);
        }
        Ok(status)
    }
}
