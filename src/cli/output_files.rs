//! The files that `check` writes in addition to its verdicts.
//!
//! Workers fill [`OutputBuffers`] through an [`OutputCollector`], and the main thread appends them
//! to the [`OutputFiles`] in input order.

use super::atomic_file::{AtomicFile, check_output_paths, install_cleanup_handler};
use super::row_output::{RowBatch, RowJoiner};
use crate::batch::render::Renderer;
use crate::batch::{Checker, LabelFields, Status, Summary, Verdict};
use crate::catalog::Catalogs;
use crate::input::{Input, Record};
use crate::report::html::{self, ExampleBatch, PageHeader, Sampler};
use crate::report::{junit, markdown};
use crate::resolve::Resolver;
use anyhow::{Context, Result};
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

const JUNIT_BUFFER_CONTEXT: &str = "a temporary file for --junit";

#[derive(clap::Args)]
#[command(next_help_heading = "Files to write")]
pub struct OutputOptions {
    /// The rows that pass
    #[arg(long, value_name = "FILE")]
    keep: Option<PathBuf>,
    /// The rows that fail
    #[arg(long, value_name = "FILE")]
    reject: Option<PathBuf>,
    /// One self-contained HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The title of the HTML page
    #[arg(long, value_name = "TEXT", default_value = "A2UI check", requires = "report")]
    title: String,
    /// JUnit XML, with a test case for each record
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// The summary as JSON
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// The summary as Markdown tables
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

/// The output of one batch.
#[derive(Default)]
pub struct OutputBuffers {
    kept_rows: RowBatch,
    rejected_rows: RowBatch,
    test_cases: String,
    examples: ExampleBatch,
}

pub struct OutputCollector<'o> {
    options: &'o OutputOptions,
    sampler: Option<Sampler>,
    label_fields: &'o LabelFields,
    requires_ui: bool,
}

pub struct OutputFiles<'o> {
    keep: Option<RowFile<'o>>,
    reject: Option<RowFile<'o>>,
    report: Option<AtomicFile>,
    junit: Option<JunitFile>,
    summary: Option<AtomicFile>,
    markdown: Option<AtomicFile>,
}

struct RowFile<'o> {
    file: AtomicFile,
    joiner: RowJoiner<'o>,
}

struct JunitFile {
    file: AtomicFile,
    /// A temporary file for the test cases, since the header before them needs the final counts.
    test_cases: File,
}

impl OutputOptions {
    fn list_paths(&self) -> Vec<&Path> {
        [&self.keep, &self.reject, &self.report, &self.junit, &self.summary, &self.markdown]
            .into_iter()
            .filter_map(Option::as_deref)
            .collect()
    }

    pub fn writes_files(&self) -> bool {
        !self.list_paths().is_empty()
    }

    /// Makes `input` read as much of each row as the files need.
    pub fn configure_input(&self, input: &mut Input) {
        input.whole_rows = self.keep.is_some() || self.reject.is_some();
        if self.report.is_some() {
            input.include_prompt_columns();
        }
    }

    /// Creates the requested files under temporary names.
    ///
    /// # Errors
    ///
    /// Returns an error if a path is used twice, is one of `input_paths`, or cannot be created.
    pub fn create_files<'o, 'p>(
        &'o self,
        input: &'o Input,
        input_paths: impl Iterator<Item = &'p Path>,
        checker: &Checker,
        label_fields: &'o LabelFields,
        requires_ui: bool,
    ) -> Result<(OutputCollector<'o>, OutputFiles<'o>)> {
        check_output_paths(&self.list_paths(), input_paths)?;
        if self.writes_files() {
            install_cleanup_handler();
        }
        let create = |path: &Option<PathBuf>| path.as_deref().map(AtomicFile::create).transpose();
        let add_joiner = |file| RowFile { file, joiner: RowJoiner::new(input) };
        let files = OutputFiles {
            junit: self.junit.as_deref().map(JunitFile::create).transpose()?,
            keep: create(&self.keep)?.map(add_joiner),
            reject: create(&self.reject)?.map(add_joiner),
            report: create(&self.report)?,
            summary: create(&self.summary)?,
            markdown: create(&self.markdown)?,
        };
        let create_sampler = || {
            Sampler::new(Renderer::new(checker.clone(), Resolver::default()), label_fields.clone())
        };
        let sampler = self.report.is_some().then(create_sampler);
        Ok((OutputCollector { options: self, sampler, label_fields, requires_ui }, files))
    }
}

impl OutputCollector<'_> {
    /// Appends to `buffers` what each requested file contains about `record`. If it has
    /// `verdicts` on several turns, its row is kept only if all of them pass.
    #[inline]
    pub fn collect_record(
        &self,
        record: &Record<'_>,
        verdicts: &[Verdict],
        buffers: &mut OutputBuffers,
    ) {
        let passes = verdicts.iter().all(|verdict| {
            verdict.counts_as_valid() || (verdict.status == Status::NoUi && !self.requires_ui)
        });
        let (path, rows) = if passes {
            (&self.options.keep, &mut buffers.kept_rows)
        } else {
            (&self.options.reject, &mut buffers.rejected_rows)
        };
        if path.is_some() {
            rows.add_record(record, |bytes| record.write_row(bytes));
        }
        for verdict in verdicts {
            if self.options.junit.is_some() {
                junit::write_test_case(record, verdict, self.requires_ui, &mut buffers.test_cases);
            }
            if let Some(sampler) = &self.sampler {
                sampler.collect_record(record, verdict, &mut buffers.examples);
            }
        }
    }
}

impl OutputFiles<'_> {
    /// Appends `buffers` to the files. `overflow` continues the last rejected row.
    pub fn write_batch(
        &mut self,
        collector: &OutputCollector<'_>,
        buffers: OutputBuffers,
        overflow: &[u8],
    ) -> Result<()> {
        if let Some(file) = &mut self.keep {
            file.write_rows(&buffers.kept_rows, &[])?;
        }
        if let Some(file) = &mut self.reject {
            file.write_rows(&buffers.rejected_rows, overflow)?;
        }
        if let Some(junit) = &mut self.junit {
            junit
                .test_cases
                .write_all(buffers.test_cases.as_bytes())
                .context(JUNIT_BUFFER_CONTEXT)?;
        }
        if let Some(sampler) = &collector.sampler {
            sampler.add_batch(buffers.examples);
        }
        Ok(())
    }

    /// Completes and flushes every file before it renames any, so a write error replaces none.
    pub fn commit_all(
        mut self,
        collector: &OutputCollector<'_>,
        summary: &Summary,
        catalogs: &Catalogs,
        command_line: &str,
    ) -> Result<()> {
        let fields = collector.label_fields;
        if let (Some(file), Some(sampler)) = (&mut self.report, &collector.sampler) {
            let header = PageHeader { title: &collector.options.title, command_line };
            let page = html::render_report(&header, summary, fields, catalogs, sampler)?;
            file.write_all(page.as_bytes())?;
        }
        if let Some(file) = &mut self.summary {
            let mut json = String::new();
            summary.write_json(catalogs, &mut json);
            json.push('\n');
            file.write_all(json.as_bytes())?;
        }
        if let Some(file) = &mut self.markdown {
            file.write_all(markdown::format_summary(summary, fields).as_bytes())?;
        }
        let junit = self.junit.map(|junit| junit.write_document(summary)).transpose()?;
        let keep = self.keep.map(|rows| rows.file);
        let reject = self.reject.map(|rows| rows.file);
        let mut files: Vec<_> = [keep, reject, self.report, self.summary, self.markdown, junit]
            .into_iter()
            .flatten()
            .collect();
        for file in &mut files {
            file.flush()?;
        }
        for file in files {
            file.commit()?;
        }
        Ok(())
    }
}

impl RowFile<'_> {
    fn write_rows(&mut self, batch: &RowBatch, overflow: &[u8]) -> Result<()> {
        for bytes in self.joiner.join_rows(batch, overflow) {
            self.file.write_all(&bytes)?;
        }
        Ok(())
    }
}

impl JunitFile {
    fn create(path: &Path) -> Result<Self> {
        let file = AtomicFile::create(path)?;
        let test_cases = tempfile::tempfile().context(JUNIT_BUFFER_CONTEXT)?;
        Ok(JunitFile { file, test_cases })
    }

    /// Writes the header, the buffered test cases and the footer, and returns the uncommitted file.
    fn write_document(self, summary: &Summary) -> Result<AtomicFile> {
        let JunitFile { mut file, mut test_cases } = self;
        file.write_all(junit::format_header(summary).as_bytes())?;
        test_cases.rewind()?;
        let mut reader = BufReader::new(test_cases);
        while let chunk @ [_, ..] = reader.fill_buf()? {
            let length = chunk.len();
            file.write_all(chunk)?;
            reader.consume(length);
        }
        file.write_all(junit::FOOTER.as_bytes())?;
        Ok(file)
    }
}
