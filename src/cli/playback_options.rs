//! The flags that `serve` and `load` share, and the recording of their input.

use super::atomic_file::check_output_paths;
use super::console::{Console, OutputStyle, print_note};
use super::options::{InputOptions, ProtocolOptions, StreamingOptions};
use super::run_loop::run_job;
use super::value_parsers::{parse_duration, parse_fraction, parse_positive_number};
use crate::batch::Sink;
use crate::replay::Replayer;
use crate::traffic::{Pacing, Recorder, Recording};
use crate::{Record, Status, Verdict};
use anyhow::{Result, bail, ensure};
use std::path::Path;
use std::time::Duration;

// What to play, and how fast.
#[derive(clap::Args)]
pub struct PlaybackOptions {
    /// Wait this long before each turn, such as 500ms or 20s
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = "Pacing")]
    first_delay: Option<Duration>,
    /// Write at this speed; 70 gives a chunk about every 140 ms [default: no waiting]
    #[arg(long, value_name = "N", value_parser = parse_positive_number, help_heading = "Pacing")]
    tokens_per_second: Option<f64>,
    /// Pace by the timestamps of the recorded events, SPEED times as fast [default: 1]
    #[arg(long, value_name = "SPEED", num_args = 0..=1, default_missing_value = "1", value_parser = parse_speed, help_heading = "Pacing")]
    recorded_timing: Option<f64>,
    /// Make each wait longer or shorter by up to this fraction, such as 0.3 or 30%
    #[arg(long, value_name = "FRACTION", default_value = "0", value_parser = parse_fraction, help_heading = "Pacing")]
    jitter: f64,
    /// The seed of the random number generator
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Pacing")]
    seed: u64,
    /// Also play invalid records, with their errors
    #[arg(long, help_heading = "Input")]
    include_invalid: bool,
    #[command(flatten)]
    pub input: InputOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
    #[command(flatten)]
    streaming: StreamingOptions,
}

fn parse_speed(text: &str) -> Result<f64> {
    parse_positive_number(text)
        .map_err(|error| anyhow::anyhow!("{error}; paths go before this flag"))
}

/// How many records are played, and why the others are not. The field names are JSON keys, and the
/// last three add up to `left_out`.
#[derive(Default, serde::Serialize)]
pub struct RecordCounts {
    played: usize,
    left_out: usize,
    invalid: usize,
    unreadable: usize,
    no_ui: usize,
    /// The first error of the first record that was left out for one.
    #[serde(skip)]
    first_error: Option<String>,
}

impl RecordCounts {
    fn add_omitted_record(&mut self, record: &Record<'_>, verdict: &Verdict) {
        self.left_out += 1;
        match verdict.status {
            Status::Invalid => self.invalid += 1,
            Status::Unreadable => self.unreadable += 1,
            _ => self.no_ui += 1,
        }
        if self.first_error.is_none()
            && let Some(error) = verdict.errors.first()
        {
            let help = error.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
            let name = record.name();
            self.first_error = Some(format!("{name} has {}: {}{help}", error.code, error.message));
        }
    }

    fn merge(&mut self, other: RecordCounts) {
        self.left_out += other.left_out;
        self.invalid += other.invalid;
        self.unreadable += other.unreadable;
        self.no_ui += other.no_ui;
        self.first_error = self.first_error.take().or(other.first_error);
    }

    fn describe_omissions(&self) -> String {
        let RecordCounts { played, left_out, invalid, unreadable, no_ui, .. } = self;
        let total = played + left_out;
        let reason = match &self.first_error {
            Some(error) => format!("; {error}; `a2ui-batch check --stream` lists all errors"),
            None => String::new(),
        };
        format!(
            "left out {left_out} of {total} record(s): {invalid} invalid, {unreadable} unreadable, \
            {no_ui} without UI{reason}"
        )
    }
}

impl PlaybackOptions {
    /// Returns true if a flag sets the speed at which a turn is written.
    pub fn has_output_speed(&self) -> bool {
        self.tokens_per_second.is_some() || self.recorded_timing.is_some()
    }

    pub fn build_pacing(&self) -> Pacing {
        Pacing {
            first_delay: self.first_delay.unwrap_or_default(),
            tokens_per_second: self.tokens_per_second,
            jitter: self.jitter,
            seed: self.seed,
        }
    }

    /// Records all of the input, and prints the number of omitted records to standard error.
    ///
    /// # Errors
    ///
    /// Returns an error if one of `output_paths` is an input, a source cannot be read, or no
    /// record can be played.
    pub fn record_input(
        &self,
        create_recorder: fn(Replayer) -> Recorder,
        output_paths: &[&Path],
    ) -> Result<(Recording, RecordCounts)> {
        let checker = self.protocol.build_checker()?;
        let mut input = self.input.build_input(&checker.catalogs)?;
        input.whole_rows = self.recorded_timing.is_some();
        let mut recorder = create_recorder(self.streaming.build_replayer(checker));
        recorder.include_invalid = self.include_invalid;
        recorder.recorded_speed = self.recorded_timing;
        let input_paths = input.files().chain(self.protocol.iter_catalog_paths());
        check_output_paths(output_paths, input_paths)?;

        let mut console = Console::new(&input, OutputStyle::Raw);
        let mut recording = Recording::default();
        let mut counts = RecordCounts::default();
        run_job(
            &mut console,
            &input,
            self.input.threads,
            |arena, record, sink: &mut Sink<(Recording, RecordCounts)>| {
                let (recording, counts) = &mut sink.output;
                let previous_count = recording.len();
                let verdict = recorder.record(arena, record, recording);
                if recording.len() == previous_count {
                    counts.add_omitted_record(record, &verdict);
                }
            },
            |_| 0,
            |_, (batch_recording, batch_counts), _| {
                recording.append(batch_recording);
                counts.merge(batch_counts);
                Ok(())
            },
        )?;
        console.clear_progress();
        ensure!(!console.has_failed_source(), "not all of the input could be read");

        counts.played = recording.len();
        if counts.played == 0 {
            ensure!(counts.left_out > 0, "there is nothing to play: the input has no record");
            bail!("there is nothing to play: {}", counts.describe_omissions());
        }
        if counts.left_out > 0 {
            print_note(&counts.describe_omissions());
        }
        if self.recorded_timing.is_some() {
            let untimed_count = counts.played - recording.count_timed_records();
            ensure!(
                untimed_count < counts.played,
                "--recorded-timing: no record has events with different timestamps; \
                use --tokens-per-second"
            );
            if untimed_count > 0 {
                print_note(&format!(
                    "{untimed_count} record(s) have no timestamps, and are paced by --tokens-per-second"
                ));
            }
        }
        Ok((recording, counts))
    }
}
