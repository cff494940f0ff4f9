//! Standard output, standard error, the progress bar and the exit status.

use crate::diagnostic::escape::replace_control_characters;
use crate::diagnostic::escape::{escape_lines_as_json, has_unescaped_control};
use crate::report::terminal::write_summary;
use crate::{Batch, Input, LabelFields, Status, Summary};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, IsTerminal, Write};

pub const NO_UI_NOTE: &str =
    "no record holds any UI; if the model's output is in another field, name it with --field";

const ESCAPE_BYTE: u8 = 0x1b;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Passed = 0,
    Failed = 1,
    /// The run could not be completed.
    Error = 2,
}

impl ExitStatus {
    pub fn from_passed(passed: bool) -> Self {
        if passed { ExitStatus::Passed } else { ExitStatus::Failed }
    }
}

/// The kind of text that a command writes to standard output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputStyle {
    /// Sanitized text with color codes, which are stripped unless the output is a terminal.
    Colored,
    /// Lines of JSON, in which control characters are escaped.
    Json,
    /// Rows with the input's characters unchanged. Control characters are escaped if the
    /// output is a terminal.
    Raw,
}

impl OutputStyle {
    pub fn from_json_flag(json: bool) -> Self {
        if json { OutputStyle::Json } else { OutputStyle::Colored }
    }
}

/// Prints `message` to standard error, after the program's name.
pub fn print_note(message: &str) {
    _ = writeln!(io::stderr(), "a2ui-batch: {}", replace_control_characters(message));
}

pub fn print_text(text: &str) -> Result<()> {
    io::stdout().write_all(text.as_bytes()).context("standard output")
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print_text(&(escape_lines_as_json(&serde_json::to_vec(value)?) + "\n"))
}

/// Prints `error` and returns the exit status. A broken pipe is not reported, since it means that
/// the reader needs no more output.
pub fn report_error(error: &anyhow::Error) -> ExitStatus {
    if is_broken_pipe(error) {
        return ExitStatus::Passed;
    }
    print_note(&format!("{error:#}"));
    ExitStatus::Error
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Returns a bar if the size of `input` is known, or else a spinner. It is hidden unless standard
/// error is a terminal.
fn create_progress_bar(input: &Input) -> ProgressBar {
    if !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match input.sources.iter().map(|source| source.size()).sum() {
        Some(total_bytes) => (
            ProgressBar::new(total_bytes),
            "{wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}",
        ),
        None => (ProgressBar::new_spinner(), "{spinner} {bytes} {bytes_per_sec}"),
    };
    let style = ProgressStyle::with_template(template);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// The output of a run over a dataset.
pub struct Console {
    progress: ProgressBar,
    style: OutputStyle,
    is_stdout_terminal: bool,
    has_failed_source: bool,
    /// Whether the run continues after standard output is closed. Set it if files or the exit
    /// status depend on all records.
    pub ignores_broken_pipe: bool,
    was_stopped_early: bool,
}

impl Console {
    pub fn new(input: &Input, style: OutputStyle) -> Self {
        Console {
            progress: create_progress_bar(input),
            style,
            is_stdout_terminal: io::stdout().is_terminal(),
            has_failed_source: false,
            ignores_broken_pipe: false,
            was_stopped_early: false,
        }
    }

    /// Advances the progress bar, and reports the source that `batch` failed to read, if any.
    pub fn record_progress<T>(&mut self, batch: &Batch<T>) {
        self.progress.inc(batch.bytes as u64);
        if let Some(error) = &batch.failure {
            self.progress.suspend(|| print_note(&error.to_string()));
            self.has_failed_source = true;
        }
    }

    pub fn print_output(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        let mut bytes = text.as_ref();
        let escaped;
        if (self.style == OutputStyle::Raw && self.is_stdout_terminal)
            || (self.style == OutputStyle::Json && has_unescaped_control(bytes))
        {
            escaped = escape_lines_as_json(bytes);
            bytes = escaped.as_bytes();
        }
        let write = || {
            // Text from the input is sanitized, so any escape sequence is one of our color codes.
            if self.style == OutputStyle::Colored && bytes.contains(&ESCAPE_BYTE) {
                anstream::stdout().write_all(bytes)
            } else {
                io::stdout().write_all(bytes)
            }
        };
        let overwrites_progress =
            self.is_stdout_terminal && !bytes.is_empty() && !self.progress.is_hidden();
        let result = if overwrites_progress { self.progress.suspend(write) } else { write() };
        match result {
            Err(error) if self.ignores_broken_pipe && error.kind() == io::ErrorKind::BrokenPipe => {
                Ok(())
            }
            result => result.context("standard output"),
        }
    }

    /// Returns `result`, or `Ok` if it is a broken pipe on standard output, so that the records
    /// checked so far still determine the exit status. Later output ignores a broken pipe.
    pub fn handle_run_result(&mut self, result: Result<()>) -> Result<()> {
        self.was_stopped_early =
            !self.ignores_broken_pipe && result.as_ref().is_err_and(is_broken_pipe);
        self.ignores_broken_pipe = true;
        if self.was_stopped_early { Ok(()) } else { result }
    }

    /// Returns true if the run stopped because standard output was closed.
    pub fn was_stopped_early(&self) -> bool {
        self.was_stopped_early
    }

    pub fn has_failed_source(&self) -> bool {
        self.has_failed_source
    }

    pub fn clear_progress(&self) {
        self.progress.finish_and_clear();
    }

    /// Clears the progress bar and prints `summary`, unless the run was stopped early.
    pub fn print_summary(&mut self, summary: &Summary) -> Result<()> {
        self.print_labelled_summary(summary, &LabelFields::default())
    }

    /// Like [`print_summary`](Self::print_summary), for labels that were read from `fields`.
    pub fn print_labelled_summary(
        &mut self,
        summary: &Summary,
        fields: &LabelFields,
    ) -> Result<()> {
        self.clear_progress();
        if self.was_stopped_early {
            return Ok(());
        }
        let mut text = String::new();
        write_summary(summary, fields, &mut text);
        self.print_output(&text)
    }

    /// Clears the progress bar. Returns `status`, or [`ExitStatus::Error`] if a source failed.
    pub fn finish_run(&self, status: ExitStatus) -> ExitStatus {
        self.clear_progress();
        if self.has_failed_source { ExitStatus::Error } else { status }
    }

    /// Like [`finish_run`](Self::finish_run), and adds a note if the run failed because no record
    /// has UI. A run that was stopped early ignores `status`, and fails only if a record failed.
    pub fn finish_with_summary(&self, summary: &Summary, status: ExitStatus) -> ExitStatus {
        if self.was_stopped_early {
            let passed = summary.pass_rate().is_none_or(|rate| rate == 1.0);
            return self.finish_run(ExitStatus::from_passed(passed));
        }
        let status = self.finish_run(status);
        if status == ExitStatus::Failed && summary.count(Status::NoUi) == summary.records() {
            print_note(NO_UI_NOTE);
        }
        status
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_characters_are_escaped_except_line_terminators() {
        let escaped =
            super::escape_lines_as_json("\"a\u{9b}2J\u{202e}é\"\r\nb\x1b\rc\n".as_bytes());
        assert_eq!(escaped, "\"a\\u009b2J\\u202eé\"\r\nb\\u001b\\u000dc\n");
    }
}
