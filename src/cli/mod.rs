//! The command line: one file per command. It is part of the library so that the Python
//! package can offer the same program.

mod atomic_file;
mod catalog_files;
mod command_line;
mod commands;
mod console;
mod evaluation_options;
mod help;
mod options;
mod output_files;
mod own_output;
mod playback_options;
mod row_output;
mod run_loop;
mod signals;
mod summary_options;
mod value_parsers;

use clap::{CommandFactory, Parser};
use command_line::format_command_line;
use commands::{check, check_catalog, convert, diff, fix, generate, load, render, replay, serve};
use std::ffi::OsString;
use std::io::Write;

/// Check, replay and load-test what language models write in A2UI.
// `defer` builds only the flags of the command that runs. A doc comment on a struct of flags would
// then replace that command's description, so those structs have none.
#[derive(Parser)]
#[command(
    name = "a2ui-batch",
    bin_name = "a2ui-batch",
    version,
    defer = true,
    after_help = help::PROGRAM
)]
enum Command {
    /// Validate every record, show each error with its location and fix, and print a summary
    #[command(after_help = help::CHECK)]
    Check(check::Check),
    /// Validate catalogs, and warn about definitions that cause wrong verdicts
    #[command(after_help = help::CHECK_CATALOG)]
    CheckCatalog(check_catalog::CheckCatalog),
    /// Stream every response in chunks, and print what a renderer would receive
    #[command(after_help = help::REPLAY)]
    Replay(replay::Replay),
    /// Print each row, with the errors repaired that have only one possible fix
    ///
    /// A row changes only if it is then valid. One that stays invalid is printed unchanged and reported
    /// on standard error, and the exit status is 1.
    #[command(after_help = help::FIX)]
    Fix(fix::Fix),
    /// Print each row with the model's blocks rewritten in another format or a later version
    ///
    /// Each new row is read back with default flags, and must be valid and have the same UI. Any other
    /// row is printed unchanged and reported on standard error, and the exit status is 1.
    #[command(after_help = help::CONVERT)]
    Convert(convert::Convert),
    /// Show what every record displays, with bindings, functions and templates evaluated
    #[command(after_help = help::RENDER)]
    Render(render::Render),
    /// List what was fixed, what broke and what changed between two `check --json` files, or compare two `load --json` reports
    #[command(after_help = help::DIFF)]
    Diff(diff::Diff),
    /// Print the rows without duplicates; rows are duplicates if they display the same UI
    ///
    /// A row that is invalid or unreadable cannot be compared. It is printed and reported on standard
    /// error, and the exit status is 1. A row that displays nothing is printed and counted.
    #[command(after_help = help::DEDUPE)]
    Dedupe(commands::dedupe::Dedupe),
    /// Count the components, properties and functions that a dataset uses, and list the unused ones
    #[command(after_help = help::STATS)]
    Stats(commands::stats::Stats),
    /// Generate sample responses for a catalog, without a model
    ///
    /// The responses use the first --catalog, or else the basic catalog. Components that cannot be
    /// satisfied are left out, and reported on standard error.
    #[command(after_help = help::GENERATE)]
    Generate(generate::Generate),
    /// Play the records as a mock agent, over A2A, AG-UI, server-sent events, WebSocket and OpenAI's chat API
    #[command(after_help = help::SERVE)]
    Serve(serve::Serve),
    /// Push the records' messages at a backend or act as its users, and report throughput, latency and errors
    ///
    /// With none of --duration, --stage, --requests and --sessions, each record is sent once.
    ///
    /// A body may contain {{message}}, or {{messages}} for a list of one chunk's messages, and
    /// {{surface}}, {{turn}} and {{sequence}}. It, the headers and the URL's path and query may also
    /// contain {{session}}, {{record}}, {{setup.FIELD}} and {{env.NAME}}. A client's body has no
    /// messages, and may contain {{context}}.
    #[command(after_help = help::LOAD)]
    Load(load::Load),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

/// Runs the program and returns its exit status. The first of `arguments` is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    // Huge pages add about 5 MB of resident memory for each thread.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    let arguments: Vec<_> = arguments.into_iter().collect();
    let command = match Command::try_parse_from(&arguments) {
        Ok(command) => command,
        Err(error) => {
            _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let result = match command {
        Command::Check(check) => check.run(&format_command_line(&arguments)),
        Command::CheckCatalog(check_catalog) => check_catalog.run(),
        Command::Replay(replay) => replay.run(),
        Command::Convert(convert) => convert.run(),
        Command::Render(render) => render.run(&format_command_line(&arguments)),
        Command::Diff(diff) => diff.run(),
        Command::Fix(fix) => fix.run(),
        Command::Generate(generate) => generate.run(),
        Command::Dedupe(dedupe) => dedupe.run(),
        Command::Stats(stats) => stats.run(),
        Command::Completions { shell } => print_completions(shell),
        Command::Serve(serve) => serve.run(),
        Command::Load(load) => load.run(),
    };
    result.unwrap_or_else(|error| console::report_error(&error)) as u8
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<console::ExitStatus> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "a2ui-batch", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(console::ExitStatus::Passed)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the arguments of each example in the help of `command`, without any redirection.
    fn list_examples(command: &clap::Command) -> Vec<Vec<String>> {
        let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let lines = text.lines().map(str::trim).filter(|line| line.starts_with("a2ui-batch "));
        let split_arguments = |line: &str| -> Vec<String> {
            line.split(' ').take_while(|word| *word != ">").map(String::from).collect()
        };
        lines.map(split_arguments).collect()
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        for command in Command::command().get_subcommands() {
            let examples = list_examples(command);
            assert!(!examples.is_empty(), "{} has no example", command.get_name());
            for arguments in examples {
                assert_eq!(arguments[1], command.get_name());
                if let Err(error) = Command::try_parse_from(&arguments) {
                    panic!("{arguments:?}: {error}");
                }
            }
        }
    }
}
