//! `replay`: the parts that the stream emits for each response.

use crate::cli::console::{Console, ExitStatus, OutputStyle};
use crate::cli::options::{InputOptions, ProtocolOptions, StreamingOptions};
use crate::cli::run_loop::{VerdictOutput, run_verdict_job};
use crate::diagnostic::escape::replace_control_characters;
use crate::replay::{self, Emit, Step};
use crate::{AfterRejection, Arena, Emitted, Part, Summary, to_a2a_parts};
use anyhow::Result;
use std::fmt::Write;

#[derive(clap::Args)]
pub struct Replay {
    /// Print one JSON line per part, and nothing else
    #[arg(long)]
    json: bool,
    /// The form of the messages
    #[arg(long, value_enum, default_value = "delta")]
    emit: EmitChoice,
    /// Continue after a rejected block
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
    #[command(flatten)]
    streaming: StreamingOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EmitChoice {
    /// Only what a growing message has gained
    Delta,
    /// A growing message whole, each time it grows
    Whole,
    /// Deltas, as A2A parts
    A2a,
}

impl Replay {
    pub fn run(self) -> Result<ExitStatus> {
        let mut replayer = self.streaming.build_replayer(self.protocol.build_checker()?);
        let input = self.input.build_input(&replayer.checker.catalogs)?;
        let emit = match self.emit {
            EmitChoice::Delta => Emit::Delta,
            EmitChoice::Whole => Emit::Whole,
            EmitChoice::A2a => Emit::A2a,
        };
        replayer.options.sparse = emit != Emit::Whole;
        replayer.options.after_rejection =
            if self.keep_going { AfterRejection::Continue } else { AfterRejection::Stop };
        let mut console = Console::new(&input, OutputStyle::from_json_flag(self.json));
        let mut summary = Summary::default();
        run_verdict_job(
            &mut console,
            &input,
            self.input.threads,
            &mut summary,
            |arena, record, sink| {
                if !self.json {
                    _ = writeln!(
                        sink.output.text,
                        "{}",
                        replace_control_characters(&record.name())
                    );
                }
                let verdict = replayer.replay(arena, record, |step| {
                    let VerdictOutput { text, extra: scratch, .. } = &mut sink.output;
                    if self.json {
                        step.write_json(record, emit, scratch, text);
                    } else {
                        write_step(step, emit, text);
                    }
                    sink.flush_if_full();
                });
                let VerdictOutput { text, summary, unknown_layouts, .. } = &mut sink.output;
                if !self.json {
                    unknown_layouts.write_or_collect(record, &verdict, text);
                } else if record.turns.is_err() {
                    replay::write_unreadable(record, &verdict, text);
                }
                summary.add(&verdict);
            },
            |_scratch: Arena, _| Ok(()),
        )?;
        if !self.json {
            console.print_summary(&summary)?;
        }
        Ok(console.finish_with_summary(&summary, ExitStatus::from_passed(summary.passed())))
    }
}

/// Appends one line for each text, message and error of `step`.
fn write_step(step: Step<'_>, emit: Emit, out: &mut String) {
    let mut write_line = |label: &str, text: &str| {
        let text = replace_control_characters(text);
        _ = writeln!(out, "  turn {} chunk {:<4} {label:<5} {text}", step.turn, step.chunk);
    };
    let parts = if emit == Emit::Whole {
        step.emissions.clone().into_parts()
    } else {
        step.emissions.clone().into_deltas()
    };
    for (emitted, part) in step.emissions.clone().zip(parts) {
        match (emitted, &part) {
            (Emitted::Error(error), _) => write_line("error", error.diagnostics()[0].code.name()),
            _ if emit == Emit::A2a => {
                for a2a_part in to_a2a_parts(&[part]) {
                    write_line("part", &a2a_part.to_string());
                }
            }
            (Emitted::Text(text), _) => write_line("text", &format!("{text:?}")),
            (_, Part::Messages(messages)) => {
                for message in messages.value().items() {
                    write_line("a2ui", &message.to_string());
                }
            }
            _ => {}
        }
    }
    if let Some(error) = step.error {
        write_line("error", error.diagnostics()[0].code.name());
    }
}
