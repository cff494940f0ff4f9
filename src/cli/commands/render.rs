//! `render`: the resolved surfaces of every record.

use crate::cli::atomic_file::{AtomicFile, check_output_paths, install_cleanup_handler};
use crate::cli::console::{Console, ExitStatus, OutputStyle, print_note};
use crate::cli::options::{InputOptions, ProtocolOptions};
use crate::cli::run_loop::{VerdictOutput, run_verdict_job};
use crate::diagnostic::escape::replace_control_characters;
use crate::render::Renderer;
use crate::report::html::{Gallery, PageHeader};
use crate::resolve::Resolver;
use crate::{Input, Summary};
use anyhow::{Context, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Render {
    /// Print one JSON object per record, with the data and tree of each surface
    #[arg(long)]
    json: bool,
    /// Also draw the records on one HTML page that needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The title of the HTML page
    #[arg(long, value_name = "TEXT", default_value = "A2UI gallery", requires = "html")]
    title: String,
    /// Format numbers, money, dates and plurals for this BCP 47 tag
    #[arg(long, value_name = "TAG", default_value = "en-US")]
    locale: String,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    protocol: ProtocolOptions,
}

impl Render {
    pub fn run(self, command_line: &str) -> Result<ExitStatus> {
        let resolver = Resolver::new().with_locale(&self.locale).context("--locale")?;
        let checker = self.protocol.build_checker()?;
        let mut input = self.input.build_input(&checker.catalogs)?;
        let html_file = self.create_html_file(&mut input)?;
        let gallery = Gallery::default();
        let renderer = Renderer::new(checker, resolver);
        let mut console = Console::new(&input, OutputStyle::from_json_flag(self.json));
        console.ignores_broken_pipe = self.html.is_some();
        let mut summary = Summary::default();
        run_verdict_job(
            &mut console,
            &input,
            self.input.threads,
            &mut summary,
            |arena, record, sink| {
                let VerdictOutput { text, summary, unknown_layouts, extra: views, .. } =
                    &mut sink.output;
                let rendering = renderer.render_record(arena, record);
                summary.add(&rendering.verdict);
                if self.html.is_some() {
                    gallery.collect_record(arena, record, &rendering, views);
                }
                if self.json {
                    rendering.write_json(record, text);
                } else {
                    let status = rendering.verdict.status.name();
                    text.extend([&replace_control_characters(&record.name()), " (", status, ")\n"]);
                    rendering.write_outline(1, text);
                    unknown_layouts.write_or_collect(record, &rendering.verdict, text);
                }
                if !text.ends_with("\n\n") {
                    text.push('\n');
                }
            },
            |views, _| {
                gallery.add_batch(views);
                Ok(())
            },
        )?;
        console.clear_progress();
        match html_file {
            Some(_) if console.has_failed_source() => {
                print_note("no file was written, as an input could not be read");
            }
            Some(file) => {
                let header = PageHeader { title: &self.title, command_line };
                write_gallery(gallery, &header, &summary, file)?;
            }
            None => {}
        }
        Ok(console.finish_with_summary(&summary, ExitStatus::from_passed(summary.passed())))
    }

    fn create_html_file(&self, input: &mut Input) -> Result<Option<AtomicFile>> {
        let Some(path) = &self.html else { return Ok(None) };
        check_output_paths(&[path], input.files().chain(self.protocol.iter_catalog_paths()))?;
        input.include_prompt_columns();
        install_cleanup_handler();
        AtomicFile::create(path).map(Some)
    }
}

fn write_gallery(
    gallery: Gallery,
    header: &PageHeader<'_>,
    summary: &Summary,
    mut file: AtomicFile,
) -> Result<()> {
    let (page, omitted_count) = gallery.into_page(header, summary)?;
    file.write_all(page.as_bytes())?;
    if omitted_count > 0 {
        let drawn_count = summary.records() - omitted_count;
        print_note(&format!(
            "--html: the page is full after {drawn_count} of {} records",
            summary.records()
        ));
    }
    file.commit()
}
