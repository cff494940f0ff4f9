//! `generate`: seeded responses for a catalog.

use crate::cli::console::{ExitStatus, print_note, print_text};
use crate::cli::options::ProtocolOptions;
use crate::cli::value_parsers::parse_fraction;
use crate::generate::{GenerateOptions, ResponseGenerator};
use crate::{Format, Interface};
use anyhow::Result;
use indicatif::ProgressBar;
use std::io::IsTerminal;
use std::num::{NonZeroU64, NonZeroUsize};

#[derive(clap::Args)]
#[command(mut_arg("state", |flag| flag.hide(true)),
    mut_arg("format", |flag| flag.help("The format to write; auto is json")),
    mut_arg("protocol", |flag| flag.help("The version to write: v0.8, v0.9, v1.0 or 1.0 [default: the catalog's]")))]
pub struct Generate {
    /// How many rows to print
    #[arg(long, value_name = "N")]
    count: NonZeroU64,
    /// The same seed gives the same rows
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// The fraction of rows that get one error, whose code is in `expected_code`
    #[arg(long, value_name = "RATE", default_value = "0", value_parser = parse_fraction)]
    invalid_rate: f64,
    /// How many threads to use [default: every core]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    protocol: ProtocolOptions,
}

impl Generate {
    pub fn run(self) -> Result<ExitStatus> {
        let checker = self.protocol.build_checker()?;
        let format = checker.format.unwrap_or(Format::Json);
        let options = GenerateOptions { format, seed: self.seed, invalid_rate: self.invalid_rate };
        let generator = ResponseGenerator::new(checker.catalogs, options)?;
        for note in generator.list_notes(Interface::Command) {
            print_note(&note);
        }
        // Rows on a terminal are progress enough. The bar hides itself without a terminal.
        let progress = if std::io::stdout().is_terminal() {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(self.count.get())
        };
        let result = generator.write_rows(self.count.get(), self.threads, |rows| {
            progress.inc(memchr::memchr_iter(b'\n', rows.as_bytes()).count() as u64);
            print_text(rows)
        });
        progress.finish_and_clear();
        result.map(|()| ExitStatus::Passed)
    }
}
